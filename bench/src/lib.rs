//! What the benchmarks share: our program, a stopwatch for commands, and spreads.
//!
//! Each file in `src/bin/` measures one part of oslab beside its peer, in the
//! same run. Run one with `cargo run --bin bench-NAME`, on an idle machine.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use oslab_experiment::timing::Sample;
use oslab_sys::Usage;
use serde_json::Value;

/// The root of the checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The `oslab` to measure: the one that `OSLAB` names, such as an installed
/// release build, or else this checkout's, with all of its commands.
pub fn oslab() -> Result<PathBuf> {
    if let Some(program) = std::env::var_os("OSLAB") {
        return Ok(program.into());
    }
    run(Command::new(env!("CARGO")).current_dir(checkout()).args(["build", "--bin", "oslab"]))?;
    Ok(std::env::current_exe()?.with_file_name("oslab"))
}

/// The names that `oslab list` gives for one `kind`: `example`, `lab` or `problem`.
pub fn names_of(kind: &str, oslab: &Path) -> Result<Vec<String>> {
    let list = run(Command::new(oslab).args(["list", "--format", "json"]))?.stdout;
    let list: Vec<Value> = serde_json::from_str(&list)?;
    let entries = list.iter().filter(|entry| entry["kind"] == kind);
    entries
        .map(|entry| Ok(entry["name"].as_str().context("an entry has no name")?.into()))
        .collect()
}

/// The compiler itself, and not rustup's stand-in for it.
pub fn rustc() -> Result<Command> {
    let sysroot = run(Command::new("rustc").args(["--print", "sysroot"]))?.stdout;
    Ok(Command::new(Path::new(sysroot.trim()).join("bin/rustc")))
}

/// The microseconds for one operation of `perf bench`.
pub fn perf_bench(arguments: &[&str]) -> Result<f64> {
    let table = run(Command::new("perf").arg("bench").args(arguments))?.stdout;
    let us = table.lines().find_map(|line| line.trim().strip_suffix(" usecs/op"));
    Ok(us.context("perf printed no usecs/op")?.parse()?)
}

/// One finished command.
pub struct Run {
    /// What it printed.
    pub stdout: String,
    /// What it complained of.
    pub stderr: String,
    /// From its start to its end.
    pub elapsed: Duration,
    /// Of itself and of the children that it waited for, in both modes.
    pub cpu_time: Duration,
}

/// Runs `command`, which must succeed. Run one at a time: the CPU time is all children's.
pub fn run(command: &mut Command) -> Result<Run> {
    let (before, start) = (Usage::of_children(), Instant::now());
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("starting {command:?}"))?;
    let (elapsed, cpu_time) = (start.elapsed(), (Usage::of_children() - before).cpu_time());
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{command:?} failed ({}):\n{stdout}{stderr}", output.status);
    Ok(Run { stdout, stderr, elapsed, cpu_time })
}

/// The value of the figure called `label` in an example's `--json` report.
pub fn figure(report: &str, label: &str) -> Result<f64> {
    let report: Value = serde_json::from_str(report)?;
    let mut figures = report["figures"].as_array().into_iter().flatten();
    let value =
        figures.find(|figure| figure["label"] == label).and_then(|figure| figure["value"].as_f64());
    value.with_context(|| {
        format!("{} has no figure {label:?}: {}", report["name"], report["reason"])
    })
}

/// One figure over several runs.
#[derive(Clone, Copy)]
pub struct Runs {
    /// The middle run.
    pub median: f64,
    /// The highest run less the lowest, as a fraction of the median.
    pub spread: f64,
}

impl Runs {
    /// Sums up `values`.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let sample: Sample = values.into_iter().collect();
        let median = sample.median();
        Self { median, spread: (sample.quantile(1.0) - sample.quantile(0.0)) / median }
    }
}

impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.3} ({:.1} %)", self.median, 100.0 * self.spread))
    }
}
