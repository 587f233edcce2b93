//! `lab`: a student's loop of start, watch and hint, and an author's new and check.

mod check;
mod watch;
mod workspace;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use oslab_grader::{Answer, Catalogue, Grader};
use oslab_report::Verdict;

use crate::Builder;
use crate::invocation::{Invocation, quoted};
use crate::outcome::Outcome;
use workspace::Workspace;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The folder of your answers
    #[arg(long, global = true, value_name = "DIR", default_value_os_t = crate::folders::default_answers())]
    answers: PathBuf,
    /// A folder of more labs; OSLAB_LABS names such folders too
    #[arg(long, global = true, value_name = "DIR", value_parser = crate::folders::here_or_at_the_top)]
    labs: Vec<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a lab's task, and copy its starter to the answers
    Start {
        /// The lab; by default the next that is not started
        name: Option<String>,
        /// Answer in C
        #[arg(long)]
        c: bool,
    },
    /// Check an answer each time that it is saved
    Watch {
        /// The lab; by default the one that was saved last
        name: Option<String>,
    },
    /// Show one more hint
    Hint {
        /// The lab; by default the one that was saved last
        name: Option<String>,
    },
    /// Go back to the starter, and keep the answer as a backup
    Reset {
        /// The lab
        name: String,
    },
    /// Run one case, and show its input, calls and output
    Replay {
        /// The lab
        name: String,
        /// The case
        case: String,
        /// Run this file or folder in place of your answer
        #[arg(long)]
        file: Option<PathBuf>,
    },
    /// Run a lab's cases on a program that is already built
    Try {
        /// The lab
        name: String,
        /// The program's path, and any arguments that come before a case's own
        #[arg(last = true, required = true, value_name = "PROGRAM")]
        command: Vec<String>,
    },
    /// Make the skeleton of a new lab
    New {
        /// Its folder, whose last part is its name
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Prove that starters score 0, solutions all, and wrong answers less
    Check {
        /// Only these; by default every lab
        #[arg(value_name = "NAME or DIR")]
        labs_to_check: Vec<String>,
        /// Grade each solution and wrong answer this many times, and compare the scores
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        repeat: u32,
        /// Show the feedback that each wrong answer gets
        #[arg(long, short)]
        verbose: bool,
    },
}

pub(super) fn run(args: Args, builder: Option<Builder>) -> Result<Outcome> {
    let work = Workspace {
        catalogue: Catalogue::load(&args.labs)?,
        invocation: Invocation::new(builder, &args.answers, &args.labs),
        answers: args.answers,
    };
    let mut outcome = Outcome::Fine;
    let message = match args.command {
        Command::Start { name, c } => {
            let task = work.start(name.as_deref(), c)?;
            if builder.is_some() {
                work.offer_xtask()?;
            }
            task
        }
        Command::Watch { name } => return watch::run(&work, name.as_deref()),
        Command::Hint { name } => work.hint(name.as_deref())?,
        Command::Reset { name } => {
            let lab = work.catalogue.find(&name)?;
            oslab_grader::workspace::started(&work.answers, lab)?
                .with_context(|| work.not_started(lab))?;
            let backup = oslab_grader::workspace::reset(&work.answers, lab)?;
            format!("{name} is back at its starter.\nYour answer is kept in {}.", backup.display())
        }
        Command::Replay { name, case, file } => {
            let lab = work.catalogue.find(&name)?;
            let answer = file.map_or_else(|| work.answer_to(lab), |file| Answer::read(&file))?;
            let replay = Grader::new()?.replay(lab, &answer, &case)?;
            if replay.feedback.is_some() {
                outcome = Outcome::CheckFailed;
            }
            let verdict = replay.feedback.map_or("pass".into(), |it| format!("fail: {it}"));
            replay.story + &verdict
        }
        Command::Try { name, command } => {
            let (program, args) = command.split_first().context("name a program after `--`")?;
            let mut check =
                Grader::new()?.try_program(work.catalogue.find(&name)?, program.as_ref(), args)?;
            // Those commands would replay the student's answer, and not this program.
            check.cases.iter_mut().for_each(|case| case.replay = None);
            outcome = check.status.into();
            let details = oslab_report::details(&check);
            let summary = oslab_report::summary(&Verdict::new(Default::default(), vec![check]));
            format!("{details}\n{summary}").trim_start().into()
        }
        Command::New { folder } => {
            oslab_grader::workspace::new_lab(&folder)?;
            let (program, word) = (work.invocation.program, quoted(&folder));
            format!(
                "Made {}. Change it, and try it with\n  {program} lab check {word}",
                folder.display()
            )
        }
        Command::Check { labs_to_check, repeat, verbose } => {
            return check::run(&check::select(&work.catalogue, &labs_to_check)?, repeat, verbose);
        }
    };
    writeln!(anstream::stdout(), "{message}")?;
    Ok(outcome)
}
