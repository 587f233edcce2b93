//! `handout`: a workspace for students, or a bundle for a grading platform.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use oslab_course::{Assignment, Changes, Handout, Service};
use oslab_report::CheckKind;

use crate::outcome::Outcome;
use crate::{book, catalogue};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The assignment file
    #[arg(long, value_name = "FILE")]
    assignment: PathBuf,
    /// A new folder, or an earlier handout to update
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Make this platform's bundle
    #[arg(long = "for", value_enum, value_name = "PLATFORM")]
    platform: Option<Platform>,
    /// The checkout of oslab to copy [default: the one around here, or that this was built from]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// How many jobs share the class in github-actions' matrix and Slurm array
    #[arg(long, value_name = "N", default_value_t = Handout::default().shards, value_parser = clap::value_parser!(u16).range(1..=256))]
    shards: u16,
    /// Let the bundle grade where the platform cannot confine answers fully
    #[arg(long, requires = "platform")]
    allow_unconfined: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Platform {
    Gradescope,
    Classroom50,
    Autolab,
    GithubActions,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let assignment = Assignment::read(&args.assignment)?;
    let examples: Vec<&str> = catalogue::experiments().map(|example| example.name).collect();
    assignment.require_known(CheckKind::Example, &examples)?;

    let mut handout = Handout::default();
    handout.service = args.platform.map(|platform| match platform {
        Platform::Gradescope => Service::Gradescope,
        Platform::Classroom50 => Service::Classroom50,
        Platform::Autolab => Service::Autolab,
        Platform::GithubActions => Service::GithubActions,
    });
    handout.source = args.source;
    handout.shards = args.shards;
    handout.allow_unconfined = args.allow_unconfined;
    // What a grading platform gets has no reader.
    if matches!(args.platform, None | Some(Platform::GithubActions)) {
        handout.book = book::files(false)?;
    }
    for example in catalogue::experiments().filter_map(|example| example.built_in()) {
        handout.examples.insert(example.name.into(), example.source.into());
    }
    tell(&handout.write(&assignment, &args.out)?, &args.out)?;
    writeln!(io::stdout(), "{} says what to do next.", args.out.join("README.md").display())?;
    Ok(Outcome::Fine)
}

/// Says what happened to `folder`.
pub(super) fn tell(changes: &Changes, folder: &Path) -> Result<()> {
    for warning in &changes.warnings {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
    let Changes { written, removed, .. } = changes;
    writeln!(io::stdout(), "{}: {written} files written, {removed} removed.", folder.display())?;
    for backup in &changes.backups {
        writeln!(io::stdout(), "An edited file had to give way, and is now {}", backup.display())?;
    }
    Ok(())
}
