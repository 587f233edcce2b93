//! `race`: explores the schedules of one threaded program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use oslab_race::{Options, explore_file};

use crate::checkout::Builder;
use crate::invocation::Invocation;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A whole program, in a .rs or .c file
    file: PathBuf,
    /// How many schedules to try [default: 100000, or fewer for a long program]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    schedules: Option<u64>,
    /// Run only the schedule that an earlier report named
    #[arg(long, value_name = "TOKEN")]
    replay: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(args: Args, builder: Option<Builder>) -> Result<Outcome> {
    let Args { file, schedules, replay, format, args } = args;
    let mut options = Options::default();
    (options.schedules, options.replay, options.args) = (schedules, replay, args);
    let report = explore_file(&oslab_grader::race_toolchain(&file)?, &file, &options)?;
    let mut out = io::stdout().lock();
    match (format, &report.failure) {
        (Format::Json, _) => writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?,
        (Format::Text, Some(failure)) if options.replay.is_none() => {
            let mut words =
                vec![file.to_string_lossy(), "--replay".into(), (&failure.replay).into()];
            words.extend((!options.args.is_empty()).then_some("--".into()));
            words.extend(options.args.iter().map(|arg| arg.to_string_lossy()));
            let words = shlex::try_join(words.iter().map(|word| &**word))?;
            let oslab = Invocation::new(builder, "answers".as_ref(), &[]).program;
            writeln!(out, "{report}\nTo run this schedule again: {oslab} race {words}")?;
        }
        (Format::Text, _) => write!(out, "{report}")?,
    }
    Ok(if report.found { Outcome::CheckFailed } else { Outcome::Fine })
}
