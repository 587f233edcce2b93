//! The files of the course book.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use oslab_report::folder::Files;
use oslab_sys::Scratch;

use crate::{catalogue, checkout, examples};

/// The book, with the examples' output on this machine if `is_measured`, by relative path.
pub(crate) fn files(is_measured: bool) -> Result<Files> {
    let measure = || {
        let options = examples::Options { untimed: false, time_limit: examples::TIME_LIMIT };
        let checks =
            examples::check_all(&catalogue::experiments().collect::<Vec<_>>(), options, None);
        checks.map(|checks| oslab_report::Verdict::new(oslab_sys::host::facts(), checks))
    };
    let simulate = |words: &[String]| {
        let scratch = Scratch::new()?;
        let page = scratch.path().join("page.html");
        let mut oslab = Command::new(std::env::current_exe()?);
        run(oslab.args(words).arg("--html").arg(&page).stderr(Stdio::null()))?;
        Ok(std::fs::read(page)?)
    };
    oslab_book::build(&oslab_book::Course {
        docs: oslab_docs::files(),
        source_of: &|name| checkout::source_of(catalogue::example(name)?),
        simulate: &simulate,
        measured: is_measured.then(measure).transpose()?,
    })
}

fn run(command: &mut Command) -> Result<()> {
    let status =
        command.stdout(Stdio::null()).status().with_context(|| format!("starting {command:?}"))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}
