//! One search: the request that goes to a built program, and the meaning of its reply.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use oslab_sys::child;

use crate::frames::Source;
use crate::names::{self, Symbols};
use crate::report::{Failure, Kind};
use crate::steps::{self, Step};
use crate::story::Story;
use crate::wire::{Bytes, End, MAX_THREADS, Outcome, Reply, Request, Wire};
use crate::{runtime, token};

/// A program that was linked with the runtime, and what to ask of it.
#[derive(Debug)]
pub struct Search {
    pub(crate) request: Request,
    sources: Vec<Source>,
    symbols: Symbols,
}

/// How a search ended.
#[derive(Debug)]
pub enum Ending {
    /// The program came to an end under every schedule. If it is judged, these are its outputs.
    Held(Vec<Output>),
    /// It failed under one, or that one was asked for.
    Failed(Failure),
    /// It could not be explored.
    Refused(Refusal),
}

/// What the program did under some schedules.
#[derive(Debug)]
pub struct Output {
    /// The number of the first of those schedules.
    pub schedule: u64,

    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
    /// How many bytes it had printed at each step that it lived to see.
    pub printed_by_step: Vec<usize>,
}

/// Why a program could not be explored.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It went past a limit, which the text names.
    Limit(String),
    /// It does something that the runtime cannot take over.
    Unsupported(String),
    /// It reads standard input, and none was given.
    WantsInput,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(what) | Self::Unsupported(what) => write!(f, "it {what}"),
            Self::WantsInput => f.write_str("it waits for standard input"),
        }
    }
}

impl Search {
    /// A search of `schedules` schedules. The first of `sources` is the main file.
    pub fn new(program: &Path, sources: Vec<Source>, schedules: u64) -> Result<Self> {
        let symbols =
            Symbols::of(&std::fs::read(program)?).context("reading the program's symbols")?;
        let hides_order = |it: &Source| it.is_rust() || it.mentions(&["asm", "__asm", "__asm__"]);
        let request = Request {
            schedules,
            max_ticks: 800_000_000,
            max_cpu_ms: 10_000,
            max_output: 16 << 20,
            sees_accesses: runtime::sees_accesses(&sources),
            sees_all_order: !sources.iter().any(hides_order),
            park: symbols.park.iter().map(|it| vec![it.start, it.end]).collect(),
            ..Request::default()
        };
        Ok(Self { request, sources, symbols })
    }

    /// Leaves it to the caller to judge the outputs, and sets a case's exit status and limits.
    ///
    /// A host that is `slowdown` times as slow gets more time, but no more operations.
    pub fn judge_outputs(&mut self, status: i32, cpu_seconds: f64, slowdown: u32, max_output: u64) {
        const TICKS_A_SECOND: f64 = 4e7;
        /// About a millisecond. An answer that needs more gets fewer schedules.
        const WORK_A_SCHEDULE: u64 = 100_000;
        (self.request.judged, self.request.status) = (true, status.into());
        self.request.work = Some(self.request.schedules * WORK_A_SCHEDULE);
        self.request.fewest = 200;
        self.request.max_ticks = (cpu_seconds * TICKS_A_SECOND).min(6e8) as u32;
        self.request.max_cpu_ms = (cpu_seconds * 2000.0) as u64 * u64::from(slowdown);
        self.request.max_output = max_output;
    }

    /// Gives the program all its input at once.
    pub fn give_input(&mut self, input: Vec<u8>) {
        self.request.input = Some(Bytes(input));
    }

    /// Adds what to send the next time that all threads are blocked. `None` closes the input.
    pub fn add_step(&mut self, send: Option<Vec<u8>>) {
        self.request.steps.push(send.map(Bytes));
    }

    /// Asks for the story of the [`Output`] with this `schedule`.
    pub fn explain(&mut self, schedule: u64) {
        self.request.suspect = Some(schedule);
    }

    /// What the program must be given as its standard input.
    pub fn request(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.request.put(&mut bytes);
        bytes
    }

    /// The meaning of what the program then printed, unless that is no reply.
    pub fn ending(&self, printed: &[u8]) -> Option<Ending> {
        Some(self.ending_of(Reply::find_in(printed)?))
    }

    pub(crate) fn ending_of(&self, reply: Reply) -> Ending {
        let Some(outcome) = &reply.failure else {
            let output = |it: Outcome| Output {
                schedule: it.number,

                stdout: it.stdout.0,
                stderr: it.stderr.0,
                printed_by_step: it.printed_by_step,
            };
            return Ending::Held(reply.outputs.into_iter().map(output).collect());
        };
        // The reply comes from the program's own process, which could have made up any of it.
        let is_sane =
            reply.events.len() < 100_000 && reply.events.iter().all(|it| it.thread <= MAX_THREADS);
        let limit = |what: String| Ending::Refused(Refusal::Limit(what));
        match outcome.end {
            _ if !is_sane => limit("has overwritten memory that is not its own".into()),
            End::TooManyThreads => {
                limit(format!("starts too many threads: the limit is {MAX_THREADS} in one run"))
            }
            End::TooMuchMemory => limit("allocates more than 2 GiB".into()),
            End::TooMuchOutput => limit(format!(
                "prints more than {} KiB in one run, and perhaps never ends",
                self.request.max_output >> 10
            )),
            End::Unsupported => Ending::Refused(Refusal::Unsupported(text(&outcome.note))),
            End::WantsInput => Ending::Refused(Refusal::WantsInput),
            _ => Ending::Failed(
                self.failure(outcome, Story::new(&reply, &self.sources, &self.symbols)),
            ),
        }
    }

    fn failure(&self, outcome: &Outcome, mut story: Story<'_>) -> Failure {
        let stderr = text(&outcome.stderr);
        // In a lab, a panic may be part of the case, so it is blamed only for a wrong exit status.
        let is_exit = outcome.end == End::Exited && outcome.code != self.request.status;
        let panicked =
            outcome.panicked && (is_exit || !self.request.judged) || outcome.end == End::Assertion;
        let fault = if panicked { story.faults.first() } else { story.faults.last() }.copied();
        let culprit = fault
            .map_or("The program".into(), |index| capital(&who_and_where(&story.steps[index])));
        let mut threads = |first: &str| {
            [first.into()].into_iter().chain(story.last_words()).collect::<Vec<_>>().join("\n  ")
        };
        let (kind, mut message) = match outcome.end {
            End::DataRace => (Kind::DataRace, data_race(&story)),
            _ if panicked => (Kind::Panic, format!("{culprit} {}", panic_message(&stderr))),
            End::Deadlock => (Kind::Deadlock, threads("No thread can go on:")),
            End::Livelock => (
                Kind::Livelock,
                threads(
                    "The last steps repeat. The program did not end in millions of them, though every\n\
                 thread had its turns. (If it is only long, make its loops shorter.) At the end:",
                ),
            ),
            End::Computes => (
                Kind::Livelock,
                format!(
                    "{culprit} seems never to end: it computed for {} s without using anything shared.",
                    self.request.max_cpu_ms as f64 / 1000.0
                ),
            ),
            End::StackOverflow => (Kind::Exit, format!("{culprit} overflowed its stack.")),
            End::Misuse => (Kind::Exit, format!("{culprit} {}.", text(&outcome.note))),
            End::Signal => (
                Kind::Exit,
                format!("{culprit} was {}.", child::Ending::Killed(outcome.code as i32)),
            ),
            _ => (Kind::Exit, format!("The program exited with status {}.", outcome.code)),
        };
        if outcome.is_unrepeatable {
            message += "\nThere are no steps to show, as it did something else under the same schedule. \
                        Does it\nuse a file, its process id, or a variable that it never set?";
        }
        match (kind, fault) {
            // What follows a panic is only its consequences.
            (Kind::Panic, Some(index)) => story.steps.truncate(index + 1),
            (Kind::Livelock, Some(index)) => story.steps[index].action = "keeps computing".into(),
            (Kind::Livelock, None) => story.steps = steps::without_endless_tail(&story.steps),
            (_, Some(index)) if outcome.end == End::Misuse => {
                story.steps[index].action = text(&outcome.note)
            }
            _ => {}
        }
        let (replay, steps) = (token::write(&outcome.choices), steps::shorten(&story.steps));
        // Rust's panics are in the message already.
        let stderr = if panicked { before_the_panic(&stderr).into() } else { stderr };
        Failure { kind, replay, message, steps, stdout: text(&outcome.stdout), stderr }
    }
}

fn text(bytes: &Bytes) -> String {
    String::from_utf8_lossy(&bytes.0).into()
}

fn capital(text: &str) -> String {
    text.strip_prefix("thread")
        .map_or(text.replacen("main", "The main thread", 1), |rest| format!("Thread{rest}"))
}

fn who_and_where(step: &Step) -> String {
    let place = step.source.as_ref().map(|_| format!(", at line {},", step.place()));
    names::thread(step.thread) + &place.unwrap_or_default()
}

fn data_race(story: &Story<'_>) -> String {
    let told = |&index: &usize| {
        let step = &story.steps[index];
        format!("{} {} at line {}", names::thread(step.thread), step.action, step.place())
    };
    format!(
        "{}.\nNo lock, atomic or join puts one of these after the other, so they can happen at once.",
        capital(&story.accesses.iter().map(told).collect::<Vec<_>>().join(", and "))
    )
}

fn before_the_panic(stderr: &str) -> &str {
    let start = stderr.find("\nthread '").or_else(|| stderr.rfind("assertion failed: "));
    &stderr[..start.unwrap_or(stderr.len())]
}

/// What the first panic said, without Rust's advice on backtraces.
fn panic_message(stderr: &str) -> String {
    let rest = &stderr[before_the_panic(stderr).len()..];
    if let Some(claim) = rest.strip_prefix("assertion failed: ") {
        return format!("failed the assertion `{}`.", steps::cut(claim.trim_end(), 200));
    }
    let is_its_own = |line: &&str| !line.is_empty() && !line.contains("RUST_BACKTRACE");
    let lines = rest.lines().skip(2).take_while(is_its_own).take(12);
    lines.fold("panicked:".into(), |all, line| format!("{all}\n  {}", steps::cut(line, 200)))
}
