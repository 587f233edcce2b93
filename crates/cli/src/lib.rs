//! The commands of `oslab` and `cargo xtask`.
//!
//! A command reads its flags, calls the crate that does the work, and prints.

mod answers;
#[cfg(feature = "book")]
mod book;
mod catalogue;
mod checkout;
mod commands;
mod example_project;
mod examples;
mod folders;
mod invocation;
mod outcome;
mod progress;
mod student;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use nix::sys::signal::{SigSet, Signal};

#[doc(hidden)]
pub use checkout::build_examples;
pub use checkout::{Build, Builder};

/// Runs the command on this process's command line.
///
/// A checkout passes a `builder`, so that `verify` judges the example programs
/// as they are on the disk. Without one, it judges those inside this program.
pub fn main(builder: Option<Builder>) -> ExitCode {
    let command = commands::Cli::parse();
    let run = || {
        // A write past `ulimit -f` then fails with an error that names its file, and kills nothing.
        SigSet::from(Signal::SIGXFSZ).thread_block()?;
        command.run(builder)
    };
    oslab_sys::guard::run(|| match run() {
        Ok(outcome) => outcome as u8,
        // Whoever was reading, such as `head`, has seen enough.
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            outcome::Outcome::Error as u8
        }
    })
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = cause.downcast_ref().and_then(serde_json::Error::io_error_kind);
        from_json.or(cause.downcast_ref().map(io::Error::kind)) == Some(io::ErrorKind::BrokenPipe)
    })
}
