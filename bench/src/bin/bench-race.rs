//! `oslab race` on the buggy programs of `bench/races/`, beside plain runs and shuttle.
//!
//! Each program is its own repaired twin when it is given the argument `fixed`.
//! Name some programs to measure only those. shuttle is built in `target/shuttle`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use oslab_bench::{checkout, oslab, run, rustc};
use oslab_sys::{Scratch, Usage};
use serde_json::Value;

const PLAIN_RUNS: usize = 1000;
/// The schedules over which a twin's speed is measured.
const TIMED: u32 = 20_000;

/// shuttle has no C, and cannot take over `futex` or see a plain access.
const NOT_FOR_SHUTTLE: [&str; 2] = ["futex_mutex", "unsafe_cell"];

fn main() -> Result<()> {
    let (oslab, wanted) = (oslab()?, std::env::args().skip(1).collect::<Vec<_>>());
    let entries = fs::read_dir(checkout().join("bench/races"))?;
    let mut programs = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    programs.sort();
    let shuttle = build_shuttle(&programs)?;
    programs.retain(|path| wanted.is_empty() || wanted.contains(&stem(path)));

    println!("Tries up to the first failure, and schedules a CPU-second on the twin.\n");
    println!(
        "| program | kind | race | plain | shuttle PCT | shuttle random | race/s | shuttle/s |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for path in &programs {
        let race = |flags: &[&str]| {
            let mut command = Command::new(&oslab);
            let (output, seconds) =
                timed(command.arg("race").arg(path).arg("--format=json").args(flags))?;
            let report: Value = serde_json::from_slice(&output.stdout)
                .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
            anyhow::Ok((report, seconds))
        };
        let (name, (bug, _)) = (path.file_name().unwrap_or_default().display(), race(&[])?);
        let kind = bug["kind"].as_str().with_context(|| format!("no bug found in {name}"))?;
        ensure!(fs::read_to_string(path)?.contains(&format!("Finds: {kind}")), "{name}: {kind}");
        let (again, _) = race(&["--replay", bug["replay"].as_str().unwrap_or_default()])?;
        ensure!(again["kind"] == kind, "the token does not replay {name}");
        ensure!(race(&["--", "fixed"])?.0["found"] == false, "the twin of {name} is blamed");

        let seconds =
            |count: u32| anyhow::Ok(race(&["--schedules", &count.to_string(), "--", "fixed"])?.1);
        let rate = f64::from(TIMED) / (seconds(TIMED + 1)? - seconds(1)?);
        let [pct, random, their_rate] = match is_for_shuttle(path) {
            true => with_shuttle(&shuttle, &stem(path))?,
            false => Default::default(),
        };
        let (found, plain) = (&bug["schedules"], plain_runs(path)?);
        println!(
            "| `{name}` | {kind} | {found} | {plain} | {pct} | {random} | {rate:.0} | {their_rate} |"
        );
    }
    Ok(())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs")
}

fn is_for_shuttle(path: &Path) -> bool {
    is_rust(path) && !NOT_FOR_SHUTTLE.contains(&&stem(path)[..])
}

/// What `command` did, and its CPU time in seconds.
fn timed(command: &mut Command) -> Result<(Output, f64)> {
    let before = Usage::of_children();
    let output = command.stdin(Stdio::null()).output()?;
    Ok((output, (Usage::of_children() - before).cpu_time().as_secs_f64()))
}

/// How many runs on the kernel's own threads it takes to fail, or to hang for two seconds.
fn plain_runs(source: &Path) -> Result<String> {
    let folder = Scratch::new()?;
    let program = folder.path().join("program");
    let mut compiler = if is_rust(source) { rustc()? } else { Command::new("cc") };
    let flag = if is_rust(source) { "--edition=2024" } else { "-pthread" };
    run(compiler.arg(flag).arg(source).arg("-o").arg(&program))?;
    let fails = |_: &usize| run(Command::new("timeout").arg("2").arg(&program)).is_err();
    Ok((1..=PLAIN_RUNS).find(fails).map_or("none".into(), |count| count.to_string()))
}

/// Builds one program that holds them all, with shuttle's threads and locks in place of Rust's.
fn build_shuttle(programs: &[PathBuf]) -> Result<PathBuf> {
    let package = checkout().join("target/shuttle");
    fs::create_dir_all(package.join("src"))?;
    let mut main = include_str!("../../peers/shuttle_main.rs").to_owned();
    let mut list = String::new();
    for path in programs.iter().filter(|path| is_for_shuttle(path)) {
        let mut source = fs::read_to_string(path)?
            .replace("fn main()", "pub fn main(fixed: bool)")
            .replace("let fixed = std::env::args().any(|arg| arg == \"fixed\");", "")
            .replace("std::process::exit(3)", "panic!()");
        for module in ["sync", "thread", "hint"] {
            source = source.replace(&format!("std::{module}"), &format!("shuttle::{module}"));
        }
        main += &format!("mod {} {{\n{source}}}\n", stem(path));
        list += &format!("({0:?}, {0}::main),", stem(path));
    }
    main += &format!("const PROGRAMS: &[(&str, fn(bool))] = &[{list}];\n");
    let manifest = "[workspace]\n[package]\nname = 'races'\nedition = '2024'\n[dependencies]\nshuttle = '0.9'\n";
    for (file, text) in [("src/main.rs", &main[..]), ("Cargo.toml", manifest)] {
        if fs::read_to_string(package.join(file)).ok().as_deref() != Some(text) {
            fs::write(package.join(file), text)?;
        }
    }
    let build = ["build", "--release", "--target-dir=target"];
    run(Command::new(env!("CARGO")).current_dir(&package).args(build))?;
    Ok(package.join("target/release/races"))
}

/// The schedules that PCT and a random walk take to find the bug, and the better of their speeds.
fn with_shuttle(shuttle: &Path, name: &str) -> Result<[String; 3]> {
    let (mut found, mut rate) = (Vec::new(), None::<f64>);
    for scheduler in ["pct", "random"] {
        let (bug, _) = timed(Command::new(shuttle).args([name, scheduler, "100000"]))?;
        let first = String::from_utf8_lossy(&bug.stdout).lines().next().map(String::from);
        found.push(first.unwrap_or("none".into()));
        let twin = [name, scheduler, &TIMED.to_string(), "fixed"];
        match timed(Command::new(shuttle).args(twin))? {
            (twin, seconds) if twin.status.success() => {
                rate = Some(rate.unwrap_or(0.0).max(f64::from(TIMED) / seconds));
            }
            _ => found.last_mut().into_iter().for_each(|it| *it += ", blames the twin"),
        }
    }
    Ok([found.remove(0), found.remove(0), rate.map(|it| format!("{it:.0}")).unwrap_or_default()])
}
