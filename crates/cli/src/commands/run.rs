//! `run`: one example.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use crate::outcome::Outcome;
use crate::{catalogue, checkout};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The example, then its flags: --explain, --json, --full, --help and its own
    #[arg(value_name = "NAME [FLAGS]", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub(super) fn run(Args { mut words }: Args) -> Result<Outcome> {
    let name = words.remove(0).to_string_lossy().into_owned();
    let experiment = catalogue::example(&name)?;
    // Cargo needs a `--` before the flags, and the habit does no harm here.
    if words.first().is_some_and(|word| word == "--") {
        words.remove(0);
    }
    if experiment.built_in().is_none() {
        let build = checkout::build_examples(&[experiment.name])?.remove(experiment.name);
        let program = build.with_context(|| format!("examples/{name}.rs is missing"))?;
        let program = program.map_err(|errors| anyhow!("{name} does not compile:\n{errors}"))?;
        return Err(Command::new(program).args(words).exec().into());
    }
    Ok(match experiment.run(words) {
        0 => Outcome::Fine,
        1 => Outcome::CheckFailed,
        _ => Outcome::Error,
    })
}
