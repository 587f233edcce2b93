//! `lab watch`: grades an answer each time that it is saved, and shows one screen of the verdict.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::Result;
use oslab_grader::{Answer, Grader, Lab};
use oslab_report::{Case, Check, CheckKind, Status, Verdict};

use super::workspace::Workspace;
use crate::outcome::Outcome;

/// The answer is read this often. That works on every file system, even
/// WSL's /mnt/c, where inotify is silent, and with every way that editors save.
const LOOK_EVERY: Duration = Duration::from_millis(40);
/// While an editor saves, the file may be missing for a moment, but not for this many looks.
const PATIENCE: u32 = 25;
/// The first failure waits this long for the whole verdict, so that a quick lab shows one screen.
const FLICKER: Duration = Duration::from_millis(200);
/// What is left for the compiler on a terminal of 24 lines.
const COMPILER_LINES: usize = 14;
/// What is left for a warning below a failed case.
const WARNING_LINES: usize = 6;

pub(super) fn run(work: &Workspace, name: Option<&str>) -> Result<Outcome> {
    let current = || {
        let lab = work.chosen(name)?;
        anyhow::Ok((lab, work.answer_to(lab)?))
    };
    let (mut lab, mut answer) = current()?;
    let grader = Grader::new()?;
    loop {
        if io::stdout().is_terminal() {
            writeln!(io::stdout(), "Checking {}...", lab.name())?;
        }
        let is_stale = || current().is_ok_and(|now| now.0.name() != lab.name() || now.1 != answer);
        if let Some(check) = grade(work, &grader, lab, &answer, is_stale)? {
            show(&screen(work, check))?;
        } else {
            (lab, answer) = current().unwrap_or((lab, answer));
            continue;
        }
        let mut failed_looks = 0;
        (lab, answer) = loop {
            sleep(LOOK_EVERY);
            match current() {
                Ok(now) if now.0.name() != lab.name() || now.1 != answer => break now,
                Ok(now) if failed_looks >= PATIENCE => break now,
                Ok(_) => failed_looks = 0,
                Err(error) => {
                    failed_looks += 1;
                    if failed_looks == PATIENCE {
                        show(&format!("error: {error:#}"))?;
                    }
                }
            }
        };
    }
}

/// Grades `answer`, and shows its first failure meanwhile. `None` if it `is_stale` before the end.
fn grade(
    work: &Workspace,
    grader: &Grader,
    lab: &Lab,
    answer: &Answer,
    is_stale: impl Fn() -> bool,
) -> Result<Option<Check>> {
    thread::scope(|scope| {
        // The grader stops when the receiver is gone.
        let (sender, results) = mpsc::channel();
        let grading = thread::Builder::new().spawn_scoped(scope, move || {
            let tell = |case| if sender.send(case).is_ok() { Continue(()) } else { Break(()) };
            grader.grade_with_progress(lab, answer, &tell)
        })?;
        let (mut failure, mut is_shown) = (None, false);
        loop {
            match results.recv_timeout(LOOK_EVERY) {
                Ok(case) if case.status == Status::Pass => {}
                Ok(case) => drop(failure.get_or_insert((case, Instant::now()))),
                Err(RecvTimeoutError::Timeout) if is_stale() => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if let Some((case, _)) =
                failure.as_ref().filter(|it| !is_shown && it.1.elapsed() > FLICKER)
            {
                show(&early_screen(work, lab, case.clone()))?;
                is_shown = true;
            }
        }
        Ok(Some(grading.join().unwrap_or_else(|it| std::panic::resume_unwind(it))))
    })
}

fn early_screen(work: &Workspace, lab: &Lab, failure: Case) -> String {
    let mut check = Check::new(lab.name(), CheckKind::Lab, lab.topic());
    check.cases.push(failure);
    check.write_replays(|replay| work.invocation.lab(replay));
    format!(
        "{}\n\nStill checking the other cases of {}...",
        oslab_report::details(&check),
        lab.name()
    )
}

fn show(text: &str) -> io::Result<()> {
    if io::stdout().is_terminal() {
        io::stdout().write_all(b"\x1b[2J\x1b[H")?;
    }
    writeln!(anstream::stdout(), "{text}\nWatching for a save; Ctrl-C ends.")
}

/// The first thing wrong, and what to do next.
fn screen(work: &Workspace, mut check: Check) -> String {
    let first_failure = check.cases.iter().position(|case| case.status != Status::Pass);
    let stuck_in = match first_failure.and_then(|index| check.cases[index].stage.as_ref()) {
        Some(stage) if !check.name.contains(':') => format!("{}:{stage}", check.name),
        _ => check.name.clone(),
    };
    let advice = match (check.status, work.next()) {
        (Status::Pass, Some(next)) => {
            format!("Next: {}", work.invocation.lab(format!("start {}", next.name())))
        }
        (Status::Pass, None) => "Every lab is started.".into(),
        (Status::Fail, _) => {
            format!("Stuck? {}", work.invocation.lab(format!("hint {stuck_in}")))
        }
        _ => format!("To see what this host lacks: {} doctor", work.invocation.program),
    };
    check.write_replays(|replay| work.invocation.lab(replay));
    // The reason above the first failure counts them all.
    for case in check.cases.iter_mut().skip(first_failure.map_or(0, |index| index + 1)) {
        case.feedback = None;
    }

    // Later errors often follow from the first, and would push it off the screen.
    let room = if check.cases.is_empty() { COMPILER_LINES } else { WARNING_LINES };
    let first_error = check.output.split("\n\n").next().unwrap_or_default().lines();
    let mut shown: Vec<&str> = first_error.take(room).collect();
    let more = format!("(for the rest: {})", work.invocation.verify(&check.name));
    if check.output.lines().count() > shown.len() {
        shown.push(&more);
    }
    check.output = shown.join("\n");
    oslab_report::text(&Verdict::new(Default::default(), vec![check])) + &advice
}
