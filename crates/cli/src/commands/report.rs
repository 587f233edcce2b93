//! `report`: one offline page of this machine's results, fit to hand in.

use std::path::PathBuf;

use anyhow::Result;
use oslab_report::Verdict;

use crate::outcome::Outcome;
use crate::{Builder, catalogue, examples};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these examples
    #[arg(value_name = "NAME or TOPIC")]
    names: Vec<String>,
    /// The page to write
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// A name to put under the title
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    #[command(flatten)]
    examples: examples::Options,
}

pub(super) fn run(args: Args, builder: Option<Builder>) -> Result<Outcome> {
    let chosen = catalogue::select(catalogue::examples(), &args.names)?;
    oslab_report::page::check_name(&args.output)?;
    oslab_report::check_writable(&args.output)?;
    let timing = if args.examples.untimed { "left out (--untimed)" } else { "measured" };
    let checks = examples::check_all(&catalogue::experiments_in(&chosen), args.examples, builder)?;
    let mut facts = oslab_sys::host::facts();
    facts.insert("timed_claims".into(), timing.into());
    let verdict = Verdict::new(facts, checks);
    oslab_report::save(&args.output, oslab_report::html(&verdict, args.author.as_deref())?)?;
    anstream::eprintln!("{}\nwrote {}", oslab_report::summary(&verdict), args.output.display());
    Ok(verdict.checks.iter().map(|check| check.status.into()).max().unwrap_or(Outcome::Fine))
}
