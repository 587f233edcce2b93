//! Stands in for the commands that this build has left out.
//!
//! `cargo xtask` starts without them, so that a student's first `verify` does not wait for the
//! simulators, the grading of a class or mdBook. The first use of one has cargo build it.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::checkout;
use crate::outcome::Outcome;

/// Anything at all. The real command reads it, and answers `--help`.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    /// Give --help to see them
    _words: Vec<OsString>,
}

#[cfg(not(feature = "all-commands"))]
pub(super) mod with_all_commands {
    pub(in crate::commands) use super::Args;

    pub(in crate::commands) fn run(_: Args) -> anyhow::Result<super::Outcome> {
        super::again_with("oslab/all-commands")
    }
}

pub(super) mod with_book {
    pub(in crate::commands) use super::Args;

    pub(in crate::commands) fn run(_: Args) -> anyhow::Result<super::Outcome> {
        super::again_with("oslab/book")
    }
}

/// Becomes a cargo that runs this command line, in this folder. It returns only if that fails.
fn again_with(feature: &str) -> Result<Outcome> {
    let mut cargo = checkout::cargo("run");
    cargo.args(["--no-default-features", "--features", feature, "--bin", "xtask", "--"]);
    let error = cargo.args(env::args_os().skip(1)).exec();
    Err(error).context("this oslab was built without that command, and cannot start cargo")
}
