//! An example's entry in the course: its name, its flags, and what judges it.

use std::process::ExitCode;

use anyhow::Result;

use crate::evidence::Evidence;
use crate::findings::{Findings, Observation};
use crate::{Parameter, Settings};

/// An experiment as a function. [`oslab_sys::Unavailable`] as its error is a skip.
pub type Program = fn(&Settings) -> Result<Box<dyn Observation>>;

/// Makes sense of what an example printed and noted.
pub(crate) type Reader = fn(&Evidence) -> Result<Box<dyn Findings>>;

/// One example of the course.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Experiment {
    /// The lecture topic, which is also its crate's folder.
    pub topic: &'static str,
    /// The name after `cargo run --example`.
    pub name: &'static str,
    /// One line on what it shows.
    pub summary: &'static str,
    /// Whether it measures time, and so must run alone.
    pub is_timed: bool,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) body: Body,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Body {
    Function(Program),
    /// A file in `examples/`, which may be among its topic's built-in programs.
    File(Reader, &'static [BuiltIn]),
}

/// A file of `examples/`, compiled into its topic's library.
#[derive(Debug)]
pub struct BuiltIn {
    /// The file's name without `.rs`.
    pub name: &'static str,
    /// Its `main`.
    pub main: fn() -> ExitCode,
    /// Its text.
    pub source: &'static str,
    /// Its topic's `Cargo.toml`.
    pub manifest: &'static str,
}

/// A lecture topic, as `topic!` declares it.
#[derive(Debug)]
pub struct Topic {
    name: &'static str,
    built_in: &'static [BuiltIn],
}

impl Topic {
    /// The topic whose crate is in the folder `name`.
    pub const fn new(name: &'static str, built_in: &'static [BuiltIn]) -> Self {
        Self { name, built_in }
    }

    /// The program `examples/NAME.rs`. It measures no time and has no parameters.
    pub const fn example(
        &self,
        name: &'static str,
        summary: &'static str,
        read: Reader,
    ) -> Experiment {
        let body = Body::File(read, self.built_in);
        Experiment { topic: self.name, name, summary, is_timed: false, parameters: &[], body }
    }
}

impl Experiment {
    /// An experiment that measures no time and has no parameters.
    pub const fn new(
        topic: &'static str,
        name: &'static str,
        summary: &'static str,
        program: Program,
    ) -> Self {
        let body = Body::Function(program);
        Self { topic, name, summary, is_timed: false, parameters: &[], body }
    }

    /// Marks it as one that measures time.
    pub const fn timed(self) -> Self {
        Self { is_timed: true, ..self }
    }

    /// Gives it flags of its own.
    pub const fn with(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    /// Its file, unless this is a checkout's build, which leaves the examples on the disk.
    #[doc(hidden)]
    pub fn built_in(&self) -> Option<&'static BuiltIn> {
        let Body::File(_, programs) = self.body else { return None };
        programs.iter().find(|program| program.name == self.name)
    }
}
