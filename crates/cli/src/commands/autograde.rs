//! `autograde`: what a platform's bundle runs for each upload.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use oslab_course::{Assignment, Marker};
use oslab_grader::Grader;
use oslab_report::Verdict;

use crate::outcome::Outcome;

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(super) struct Args {
    #[command(flatten)]
    upload: Option<Upload>,
    /// Only build the crates that answers may use, so that grading needs no network later
    #[arg(long, exclusive = true)]
    prepare: bool,
}

#[derive(clap::Args)]
struct Upload {
    /// One student's folder, archive or answer
    submission: PathBuf,
    /// The assignment file
    #[arg(long, value_name = "FILE")]
    assignment: PathBuf,
    /// Whose result to write
    #[arg(long, value_enum)]
    format: Format,
    /// Write the result to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// An id of the sender's, which problems.txt must name [default: believe problems.txt]
    #[arg(long, value_name = "ID")]
    student: Vec<String>,
    /// Take the sender's ids from Gradescope's submission_metadata.json
    #[arg(long, value_name = "FILE", conflicts_with = "student")]
    metadata: Option<PathBuf>,
    /// Run the answers even where this kernel cannot confine them fully
    #[arg(long)]
    allow_unconfined: bool,
    /// The labs and oslab are closed to other users, so root can do without Landlock
    #[arg(long)]
    labs_are_closed: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Gradescope,
    Classroom50,
    Autolab,
}

/// Whatever the score, a result that was written is a success: platforms take any other exit
/// status for a broken autograder.
pub(super) fn run(args: Args) -> Result<Outcome> {
    let Some(upload) = args.upload else {
        Grader::new()?.prepare()?;
        return Ok(Outcome::Fine);
    };
    let assignment = Assignment::read(&upload.assignment)?;
    let senders = match &upload.metadata {
        Some(metadata) => oslab_course::gradescope_senders(metadata)?,
        None => upload.student,
    };
    let marker = Marker::new(&assignment)?;
    let mark = match upload.format {
        Format::Gradescope => Marker::mark_upload_despite_slips,
        Format::Classroom50 | Format::Autolab => Marker::mark_upload,
    };
    let is_safe = upload.labs_are_closed && marker.grader().has_users_for_landlock();
    let checks = mark(&marker, &upload.submission, &senders, upload.allow_unconfined || is_safe)?;

    let verdict = Verdict::new(oslab_sys::host::facts(), checks);
    let result = match upload.format {
        Format::Gradescope => oslab_report::gradescope(&verdict),
        Format::Classroom50 => {
            if let Some(path) =
                upload.output.as_ref().map(|it| it.with_file_name("release-body.md"))
            {
                // The student may have committed a link of this name.
                let _ = std::fs::remove_file(&path);
                oslab_report::save(&path, oslab_report::classroom50_release(&verdict))?;
            }
            oslab_report::classroom50(&verdict, |name| std::env::var(name).ok())?
        }
        Format::Autolab => oslab_report::autolab(&verdict),
    };
    match &upload.output {
        Some(path) => {
            oslab_report::save(path, result)?;
            // For the platform's log, which is all that shows of a result without a score.
            anstream::eprint!("{}", oslab_report::text(&verdict));
        }
        None => io::stdout().write_all(result.as_bytes())?,
    }
    Ok(Outcome::Fine)
}
