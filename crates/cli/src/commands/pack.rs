//! `pack`: one small zip with exactly what a student should hand in.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use oslab_course::Assignment;
use oslab_report::printable;

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Pack what this assignment asks for [default: every answer]
    #[arg(long, value_name = "FILE", value_parser = crate::folders::here_or_at_the_top)]
    assignment: Option<PathBuf>,
    /// The folder of answers
    #[arg(long, value_name = "DIR", default_value_os_t = crate::folders::default_answers())]
    answers: PathBuf,
    /// The zip to write
    #[arg(long, value_name = "FILE.zip", default_value = "handin.zip")]
    output: PathBuf,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (output, folder) = (&args.output, args.answers.display());
    let is_zip = output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    ensure!(is_zip, "this writes a zip, so name it {}", output.with_extension("zip").display());
    ensure!(args.answers.is_dir(), "there is no folder of answers at {folder}");
    let parent = std::path::absolute(output)?.with_file_name("").canonicalize().unwrap_or_default();
    ensure!(
        !parent.starts_with(args.answers.canonicalize()?),
        "write the zip outside {folder}, or it would be taken for one of your answers"
    );
    let assignment = args.assignment.as_deref().map(Assignment::read).transpose()?;
    let packed = oslab_course::pack(&args.answers, assignment.as_ref())?;
    oslab_report::save(output, &packed.zip)?;

    for warning in &packed.warnings {
        let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
    }
    let (size, files) =
        (HumanBytes(packed.zip.len() as u64), printable(&packed.files.join("\n  ")));
    writeln!(io::stdout(), "Hand in {} ({size}). It holds:\n  {files}", output.display())?;
    Ok(Outcome::Fine)
}
