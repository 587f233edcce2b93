//! One file for each command. Those behind a feature have a stand-in without it: see `rebuild`.

mod copy;
mod doctor;
mod lab;
mod list;
mod progress;
mod race;
mod report;
mod run;
mod verify;

#[cfg(feature = "all-commands")]
mod autograde;
#[cfg(feature = "all-commands")]
mod completions;
#[cfg(feature = "all-commands")]
mod grade;
#[cfg(feature = "all-commands")]
mod pack;
#[cfg(feature = "all-commands")]
mod problem;
#[cfg(feature = "all-commands")]
mod sim;

#[cfg(feature = "book")]
mod book;
#[cfg(feature = "book")]
mod handout;
#[cfg(feature = "book")]
mod init;

#[cfg(not(feature = "book"))]
mod rebuild;
#[cfg(not(feature = "all-commands"))]
use rebuild::with_all_commands::{
    self as autograde, self as completions, self as grade, self as pack, self as problem,
    self as sim,
};
#[cfg(not(feature = "book"))]
use rebuild::with_book::{self as book, self as handout, self as init};

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::checkout::Builder;
use crate::outcome::Outcome;

/// An operating-systems course that runs on your own Linux kernel.
///
/// Exit status: 0 fine, 1 a check failed, 2 bad usage, bad input or an error of ours.
#[derive(Parser)]
#[command(name = "oslab", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the examples, labs and problems
    List(list::Args),
    /// Write the course book, as pages for a browser
    Book(book::Args),
    /// Run one example
    Run(run::Args),
    /// Copy one example into a Cargo project of your own
    Copy(copy::Args),
    /// Run a threaded program under many schedules, to find its races
    Race(race::Args),
    /// Check every example and every started lab
    Verify(verify::Args),
    /// Start, watch and write labs
    Lab(lab::Args),
    /// Show what you have done, and what comes next
    Progress(progress::Args),
    /// Pack your answers into one zip to hand in
    Pack(pack::Args),
    /// Say what this host can show, and how to get the rest
    Doctor(doctor::Args),
    /// Write one page of this machine's results
    Report(report::Args),
    /// Simulate a scheduler or a cache
    Sim(sim::Args),
    /// Start, print or solve paper problems
    Problem(problem::Args),
    /// Make a student's workspace, with every lab's task
    Init(init::Args),
    /// Export an assignment for students, or for a grading platform
    Handout(handout::Args),
    /// Grade a class's submissions, and fill in the gradebook
    Grade(grade::Args),
    /// Grade one upload, as a platform's bundle does
    Autograde(autograde::Args),
    /// Print a shell's completions for oslab
    Completions(completions::Args),
}

impl Cli {
    pub(crate) fn run(self, builder: Option<Builder>) -> Result<Outcome> {
        match self.command {
            Command::List(args) => list::run(args),
            Command::Run(args) => run::run(args),
            Command::Book(args) => book::run(args),
            Command::Copy(args) => copy::run(args),
            Command::Verify(args) => verify::run(args, builder),
            Command::Lab(args) => lab::run(args, builder),
            Command::Progress(args) => progress::run(args, builder),
            Command::Pack(args) => pack::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Race(args) => race::run(args, builder),
            Command::Report(args) => report::run(args, builder),
            Command::Sim(args) => sim::run(args),
            Command::Problem(args) => problem::run(args),
            Command::Init(args) => init::run(args),
            Command::Handout(args) => handout::run(args),
            Command::Grade(args) => grade::run(args),
            Command::Autograde(args) => autograde::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
