//! `verify`: checks the examples and the answers, and gives one verdict.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_course::Assignment;
use oslab_grader::{Catalogue, Grader};
use oslab_report::{Check, CheckKind, Status, Verdict};

use crate::catalogue::{self, Entry};
use crate::folders::{default_answers, here_or_at_the_top};
use crate::invocation::Invocation;
use crate::outcome::Outcome;
use crate::{Builder, answers, examples, student};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these
    #[arg(value_name = "NAME or TOPIC")]
    names: Vec<String>,
    /// How to write the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write the result to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 when a timed claim differs, too
    #[arg(long)]
    strict: bool,
    /// Check what this assignment sets, for its points
    #[arg(long, value_name = "FILE", value_parser = here_or_at_the_top)]
    assignment: Option<PathBuf>,
    /// A folder of more labs; an assignment names its own in `lab_folders`
    #[arg(long, value_name = "DIR", conflicts_with = "assignment", value_parser = here_or_at_the_top)]
    labs: Vec<PathBuf>,
    #[command(flatten)]
    student: student::Options,
    #[command(flatten)]
    examples: examples::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
    Gradescope,
    Classroom50,
    Autolab,
}

pub(super) fn run(args: Args, builder: Option<Builder>) -> Result<Outcome> {
    if args.student.answers().is_dir() {
        Grader::warm_up();
    }
    let assignment = args.assignment.as_deref().map(Assignment::read).transpose()?;
    let lab_folders = assignment.as_ref().map_or(&args.labs[..], Assignment::lab_folders);
    let labs =
        Catalogue::load_for(if assignment.is_some() { &[] } else { &args.names }, lab_folders)?;
    let mut offered = catalogue::everything(&labs)?;
    if let Some(assignment) = &assignment {
        offered.extend(catalogue::stages(&labs, &assignment.names(CheckKind::Lab)));
        offered = set_by(assignment, offered)?;
    } else {
        for name in args.names.iter().filter(|name| name.contains(':')) {
            offered.extend(catalogue::stages(&labs, &[labs.find(name)?.name()]));
        }
    }
    let chosen = catalogue::select(offered, &args.names)?;
    if let Some(path) = &args.output {
        oslab_report::check_writable(path)?;
    }
    // A slip in typing the folder must not look like a student who did nothing.
    let (folder, is_default) =
        (args.student.answers(), args.student.answers() == default_answers());
    ensure!(is_default || folder.is_dir(), "there is no folder of answers at {}", folder.display());

    let mut checks =
        examples::check_all(&catalogue::experiments_in(&chosen), args.examples, builder)?;
    if let Some(assignment) = &assignment {
        checks.extend(answers::to_assignment(assignment, &args.student)?);
        checks.retain(|check| chosen.iter().any(|entry| entry.name == check.name));
    } else {
        checks.extend(answers::to_labs(&chosen, &labs, &args.student)?);
        let practice = answers::to_practice(&chosen, &args.student)?.into_iter();
        checks.extend(practice.filter(|it| it.status != Status::NotStarted || args.demands(it)));
    }

    let invocation = Invocation::new(builder, folder, lab_folders);
    // On a platform, our folders are not the student's.
    if matches!(args.format, Format::Text | Format::Json | Format::Junit) {
        for check in &mut checks {
            check.write_replays(|replay| invocation.lab(replay));
        }
    }
    let verdict = Verdict::new(oslab_sys::host::facts(), checks);
    write(&verdict, &args, &invocation)?;
    Ok(verdict.checks.iter().map(|check| args.outcome(check)).max().unwrap_or(Outcome::Fine))
}

/// Those of `entries` that `assignment` sets. A name that is not among them is an error.
fn set_by(assignment: &Assignment, mut entries: Vec<Entry>) -> Result<Vec<Entry>> {
    for kind in [CheckKind::Example, CheckKind::Lab, CheckKind::Problem] {
        assignment.require_known(kind, &catalogue::names_in(&entries, kind))?;
    }
    entries.retain(|entry| assignment.names(entry.kind).contains(&entry.name.as_str()));
    Ok(entries)
}

impl Args {
    /// Whether `check` was assigned or asked for by name, and did not just come along.
    fn demands(&self, check: &Check) -> bool {
        self.assignment.is_some() || self.names.contains(&check.name)
    }

    fn outcome(&self, check: &Check) -> Outcome {
        match check.status {
            Status::Differs if self.strict => Outcome::CheckFailed,
            Status::NotStarted if self.demands(check) => Outcome::CheckFailed,
            // Points hang on it, and exit status 0 would pass for full marks.
            Status::Skip if check.max_score > 0.0 && self.demands(check) => Outcome::Error,
            status => status.into(),
        }
    }
}

fn write(verdict: &Verdict, args: &Args, invocation: &Invocation) -> Result<()> {
    let result = match args.format {
        Format::Text => oslab_report::text(verdict) + &next_step(verdict, invocation),
        Format::Json => serde_json::to_string_pretty(verdict)? + "\n",
        Format::Junit => {
            oslab_report::junit(verdict, |check| args.outcome(check) != Outcome::Fine)?
        }
        Format::Gradescope => oslab_report::gradescope(verdict),
        Format::Classroom50 => oslab_report::classroom50(verdict, |it| std::env::var(it).ok())?,
        Format::Autolab => oslab_report::autolab(verdict),
    };
    if let Some(path) = &args.output {
        oslab_report::save(path, anstream::adapter::strip_str(&result).to_string())?;
        anstream::eprintln!("{}", oslab_report::summary(verdict));
    } else if let Err(error) = anstream::stdout().write_all(result.as_bytes())
        // A reader that leaves early must not turn a failure into exit status 0.
        && error.kind() != ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    Ok(())
}

/// The lab to finish, or else the one to begin.
fn next_step(verdict: &Verdict, invocation: &Invocation) -> String {
    let step = |(status, verb): (Status, &str)| {
        let mut labs = verdict.checks.iter().filter(|check| check.kind == CheckKind::Lab);
        let lab = labs.find(|check| check.status == status)?;
        Some(format!("Next: {}\n", invocation.lab(format!("{verb} {}", lab.name))))
    };
    let steps = [(Status::Fail, "watch"), (Status::NotStarted, "start")];
    steps.into_iter().find_map(step).unwrap_or_default()
}
