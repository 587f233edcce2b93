//! `sim`: the two simulators.

mod cache;
mod sched;

use anyhow::Result;

use crate::outcome::Outcome;

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(super) struct Args {
    #[command(subcommand)]
    simulator: Simulator,
}

#[derive(clap::Subcommand)]
enum Simulator {
    /// Run page-replacement policies on a trace
    Cache(cache::Args),
    /// Schedule jobs under a policy
    Sched(sched::Args),
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    match args.simulator {
        Simulator::Cache(args) => cache::run(args),
        Simulator::Sched(args) => sched::run(args),
    }
}
