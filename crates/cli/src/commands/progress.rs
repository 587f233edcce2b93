//! `progress`: a student's labs and problems at a glance, and what to do next.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_course::Assignment;
use oslab_grader::Catalogue;
use oslab_report::{Check, CheckKind, Status, printable};

use crate::folders::default_answers;
use crate::invocation::{Invocation, quoted};
use crate::outcome::Outcome;
use crate::{Builder, answers, catalogue, student};

const BAR: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only what this assignment sets, for its points
    #[arg(long, value_name = "FILE", value_parser = crate::folders::here_or_at_the_top)]
    assignment: Option<PathBuf>,
    /// A folder of more labs; an assignment names its own in `lab_folders`
    #[arg(long, value_name = "DIR", conflicts_with = "assignment")]
    labs: Vec<PathBuf>,
    #[command(flatten)]
    student: student::Options,
}

pub(super) fn run(args: Args, builder: Option<Builder>) -> Result<Outcome> {
    let folder = args.student.answers();
    let exists = folder == default_answers() || folder.is_dir();
    ensure!(exists, "there is no folder of answers at {}", folder.display());
    let assignment = args.assignment.as_deref().map(Assignment::read).transpose()?;
    let lab_folders = assignment.as_ref().map_or(&args.labs[..], Assignment::lab_folders);

    let (checks, mut text) = match &assignment {
        Some(assignment) => {
            let checks = answers::to_assignment(assignment, &args.student)?;
            let text = of_assignment(assignment, &checks);
            (checks, text)
        }
        None => {
            let labs = Catalogue::load(lab_folders)?;
            let all = catalogue::everything(&labs)?;
            let mut checks = answers::to_labs(&all, &labs, &args.student)?;
            checks.extend(answers::to_practice(&all, &args.student)?);
            let text = by_topic(&checks);
            (checks, text)
        }
    };
    let tally = |kind| {
        let all = || checks.iter().filter(move |check| check.kind == kind);
        let done = all().filter(|check| check.status == Status::Pass).count();
        all().next().map(|_| format!("{done} of {} {kind}s", all().count()))
    };
    let tallies: Vec<_> =
        [CheckKind::Lab, CheckKind::Problem].into_iter().filter_map(tally).collect();
    if !tallies.is_empty() {
        text += &format!("\nDone: {}, with {} points.\n", tallies.join(" and "), points(&checks));
    }
    let invocation = Invocation::new(builder, folder, lab_folders);
    text += &format!("Next: {}", next_step(&checks, &args, &invocation));
    writeln!(anstream::stdout(), "{}", printable(&text))?;
    Ok(Outcome::Fine)
}

/// A line for each topic, and below it the work that is begun but not finished.
fn by_topic(checks: &[Check]) -> String {
    let mut topics: Vec<&str> = Vec::new();
    for check in checks {
        if !topics.contains(&check.topic.as_str()) {
            topics.push(&check.topic);
        }
    }
    let mut text = String::new();
    for topic in topics {
        let own: Vec<Check> = checks.iter().filter(|it| it.topic == topic).cloned().collect();
        let done = own.iter().filter(|check| check.status == Status::Pass).count();
        text += &format!("{topic:<20} {} {done} of {} done\n", bar(&own), own.len());
        let is_open = |check: &&Check| !matches!(check.status, Status::Pass | Status::NotStarted);
        text.extend(own.iter().filter(is_open).map(line));
    }
    text
}

fn of_assignment(assignment: &Assignment, checks: &[Check]) -> String {
    let due = assignment.due().map(|due| format!(", due {due}")).unwrap_or_default();
    let mut text = format!("{}{due}\n", assignment.name());
    text.extend(checks.iter().map(line));
    for (item, points) in assignment.manual_items() {
        text += &format!("  {item:<18} a person marks this, out of {points}\n");
    }
    text
}

fn line(check: &Check) -> String {
    let (alone, reason) =
        (std::slice::from_ref(check), check.reason.as_deref().unwrap_or_default());
    let state = match check.status {
        Status::Pass => format!("{}, done", points(alone)),
        Status::NotStarted => "not started".into(),
        // After its count, a lab's reason quotes the first case.
        Status::Fail => {
            format!("{}, {}", points(alone), reason.split("; ").next().unwrap_or(reason))
        }
        _ => format!("not judged: {reason}"),
    };
    format!("  {:<18} {} {state}\n", check.name, bar(alone))
}

fn points(checks: &[Check]) -> String {
    let sum = |of: fn(&Check) -> f64| (100.0 * checks.iter().map(of).sum::<f64>()).round() / 100.0;
    format!("{}/{}", sum(|check| check.score) + 0.0, sum(|check| check.max_score))
}

/// Each check fills an equal share, and only full marks fill the bar.
fn bar(checks: &[Check]) -> String {
    let shares = checks.iter().filter(|it| it.max_score > 0.0).map(|it| it.score / it.max_score);
    let filled = ((BAR as f64 * shares.sum::<f64>() / checks.len() as f64) as usize).min(BAR);
    format!("[{}{}]", "#".repeat(filled), ".".repeat(BAR - filled))
}

/// Finish what is begun, then begin what is next, and then hand in.
fn next_step(checks: &[Check], args: &Args, invocation: &Invocation) -> String {
    let first = |status| checks.iter().find(|check| check.status == status);
    let (program, answers) = (invocation.program, args.student.answers());
    let assignment = args.assignment.as_ref().map(|path| format!(" --assignment {}", quoted(path)));
    let folder = (answers != default_answers()).then(|| format!(" --answers {}", quoted(answers)));
    let flags = assignment.clone().unwrap_or_default() + &folder.unwrap_or_default();
    let Some(next) = first(Status::Fail).or(first(Status::NotStarted)) else {
        return format!("{program} pack{flags}");
    };
    match (next.kind, next.status, assignment) {
        (CheckKind::Lab, Status::Fail, _) => invocation.lab(format!("watch {}", next.name)),
        (CheckKind::Lab, ..) => invocation.lab(format!("start {}", next.name)),
        (_, Status::Fail, _) => format!("{program} verify {}{flags}", next.name),
        (.., Some(_)) => format!("{program} problem start{flags} --student YOUR-ID"),
        (.., None) => format!("{program} problem start {}{flags}", next.name),
    }
}
