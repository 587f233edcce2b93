//! `completions`: a script that teaches a shell our commands and flags.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    // Into memory first, because `generate` panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "oslab", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Outcome::Fine)
}
