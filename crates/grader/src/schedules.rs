//! Tries an answer on a case under many schedules of its threads.
//!
//! The race engine runs inside the answer's process, and hands back each distinct output that
//! it saw. Those are judged here, by the same rules as the output of an ordinary run.

use anyhow::{Context, Result, bail};
use oslab_race::confined::{Ending, Output, Refusal, Search};
use oslab_race::{Failure, Kind};
use oslab_sys::child;

use crate::build::{Instrumented, Program};
use crate::checker::{self, Record};
use crate::difference::{first_difference, mind_stray_lines};
use crate::finding::Finding;
use crate::format::{Case, Content, Sources, Step};
use crate::judge::judge_streams;
use crate::lab::Lab;
use crate::pipeline::Pipeline;
use crate::run::Searcher;
use crate::text;

/// The first thing wrong under any of the case's schedules. An error is never the answer's doing.
pub(crate) fn try_schedules(
    pipeline: &Pipeline,
    lab: &Lab,
    program: &Program,
    case: &Case,
) -> Result<Option<Finding>> {
    let Some(count) = case.schedules else { return Ok(None) };
    // A program that came ready-built has no source to instrument.
    let Some(built) = pipeline.compilers.instrumented(&pipeline.confinement, program)? else {
        return Ok(None);
    };
    let searcher = Searcher::new(&pipeline.confinement, case, &lab.contents)?;
    let mut search = search_of(pipeline, built, case, count.get().into(), searcher.sources())?;
    let outputs = match searcher.run(built, &search)? {
        Ok(Ending::Held(outputs)) if !outputs.is_empty() => outputs,
        Ok(Ending::Failed(failure)) => return Ok(Some(finding_of(&failure))),
        Ok(Ending::Refused(Refusal::Unsupported(what))) => {
            // `what` comes from the answer's process, and a hidden case shows the root cause.
            let cause = anyhow::anyhow!("the answer cannot be run under chosen schedules");
            return Err(cause.context(format!("it {what}")));
        }
        Ok(Ending::Refused(refusal)) => {
            return Ok(Some(Finding::new(
                "stopped: over a limit, under some schedule",
                refusal.to_string(),
            )));
        }
        Ok(Ending::Held(_)) => return Ok(Some(Finding::new("it ran under no schedule", ""))),
        Err(finding) => return Ok(Some(finding)),
    };
    for output in &outputs {
        let mut finding = judge_output(case, output, searcher.sources())?;
        if let (None, Some(args)) = (&finding, &case.checker) {
            let tools = pipeline.tools(lab)?;
            let program = tools.checker.as_ref().context("the lab has no checker")?;
            let record =
                Record::of_streams(case, searcher.sources(), &output.stdout, &output.stderr)?;
            finding = checker::check(pipeline, lab, program, args, &[record])?.err();
        }
        if let Some(mut finding) = finding {
            search.explain(output.schedule);
            if let Ok(Ending::Failed(failure)) = searcher.run(built, &search)? {
                add_schedule(&mut finding, &failure);
            }
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

fn search_of(
    pipeline: &Pipeline,
    built: &Instrumented,
    case: &Case,
    count: u64,
    sources: Sources<'_>,
) -> Result<Search> {
    let mut search = Search::new(&built.program.path, built.sources.clone(), count)?;
    let child::Ending::Exited(status) = case.exit.ending() else { bail!("a signal is expected") };
    let (limits, slowdown) = (&case.limits, pipeline.confinement.slowdown);
    search.judge_outputs(status, limits.cpu_seconds, slowdown, limits.output.0);
    if case.steps.is_empty() {
        search.give_input(case.stdin.as_ref().unwrap_or(&Content::default()).bytes(sources)?);
    }
    for step in &case.steps {
        search.add_step(match step {
            Step::Send(content) => Some(content.bytes(sources)?),
            Step::Close(_) => None,
            _ => Some(Vec::new()),
        });
    }
    Ok(search)
}

fn judge_output(case: &Case, output: &Output, sources: Sources<'_>) -> Result<Option<Finding>> {
    for (index, step) in case.steps.iter().enumerate() {
        let number = index + 1;
        let printed = output.printed_by_step.get(index).and_then(|&it| output.stdout.get(..it));
        let Some(printed) = printed else {
            return Ok(Some(Finding::new(
                "it ended too early",
                format!("step {number} was still to come"),
            )));
        };
        let Step::Stdout(expected) = step else { continue };
        let expected = expected.bytes(sources)?;
        if let Some(difference) = first_difference(&expected, printed) {
            let kind = "wrong output by the time it went to sleep";
            let finding = Finding::new(kind, format!("at step {number}, {difference}"));
            return Ok(Some(mind_stray_lines(finding, &expected, printed)));
        }
    }
    judge_streams(case, &output.stdout, &output.stderr, sources)
}

fn finding_of(failure: &Failure) -> Finding {
    let kind = match failure.kind {
        Kind::Panic => "it panicked",
        Kind::Deadlock => "it can deadlock",
        Kind::Livelock => "it can run for ever (does it spin, or poll?)",
        Kind::DataRace => "it has a data race",
        _ => "it can crash, or exit with a wrong status",
    };
    let mut finding = Finding::new(kind, text::excerpt(failure.message.as_bytes(), 30));
    add_schedule(&mut finding, failure);
    finding
}

fn add_schedule(finding: &mut Finding, failure: &Failure) {
    if !failure.steps.is_empty() {
        let table = text::excerpt(failure.table().to_string().as_bytes(), 100);
        finding.add_detail(format!("This is the schedule of its threads that shows it:\n{table}"));
    }
}
