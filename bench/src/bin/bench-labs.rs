//! From a saved answer to its verdict, beside a bare `rustc` of the same file.
//!
//! Each built-in lab is answered with its solution, and the two commands take turns.
//! The caches are warm, as they are from a student's second save on. The bare compiler
//! is told of the answers' crates only if the solution needs them, and compiles a lab's driver
//! and its answer as one program. Labs that try many schedules have a median of their own.
//!
//! `OSLAB=$PWD/target/debug/xtask` measures the smaller program that `cargo xtask` builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use oslab_bench::{Runs, checkout, names_of, oslab, run, rustc};
use oslab_sys::{Scratch, Usage, child};

const TURNS: usize = 5;
const CRATES: [&str; 4] = ["anyhow", "libc", "nix", "rustix"];

fn main() -> Result<()> {
    let (oslab, scratch) = (oslab()?, Scratch::new()?);
    let (answers, cache) = (scratch.path(), scratch.path().join("cache"));
    run(Command::new(&oslab).args(["autograde", "--prepare"]).env("OSLAB_CACHE", &cache))?;

    println!("{:<16} {:>9} {:>9} {:>6} {:>5}", "lab", "verdict s", "rustc s", "ratio", "MB");
    let mut results = [Vec::new(), Vec::new()];
    for lab in names_of("lab", &oslab)? {
        let answer = answers.join(format!("{lab}.rs"));
        let solution = checkout().join(format!("labs/{lab}/private/solution.rs"));
        // A project's solution is a folder, and `bench-projects` measures those.
        if !solution.exists() {
            continue;
        }
        fs::copy(solution, &answer)?;
        let mut verify = Command::new(&oslab);
        verify.args(["verify", &lab, "--answers"]).arg(answers).env("OSLAB_CACHE", &cache);
        let folder = checkout().join("labs").join(&lab);
        let mut bare = bare_rustc(&with_driver(&answer, &folder)?, &cache)?;

        // In a child of its own, because the peak of all children never goes down.
        let [bytes] =
            child::ask(|| run(&mut verify).map(|_| [Usage::of_children().peak_resident_bytes]))?;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..TURNS {
            ours.push(run(&mut verify)?.elapsed.as_secs_f64());
            theirs.push(run(&mut bare)?.elapsed.as_secs_f64());
        }
        let (ours, theirs) = (Runs::of(ours).median, Runs::of(theirs).median);
        println!("{lab:<16} {ours:9.3} {theirs:9.3} {:6.2} {:5}", ours / theirs, bytes / 1_000_000);
        let has_schedules = fs::read_to_string(folder.join("lab.toml"))?.contains("\nschedules =");
        results[usize::from(has_schedules)].push((ours, ours / theirs));
    }
    for (kind, labs) in ["median", "with schedules"].into_iter().zip(results) {
        let (times, ratios): (Vec<f64>, Vec<f64>) = labs.into_iter().unzip();
        let (time, ratio) = (Runs::of(times).median, Runs::of(ratios).median);
        println!("{kind:<16} {time:9.3} {:9} {ratio:6.2}", "");
    }
    Ok(())
}

/// The file that has the program's `main`.
fn with_driver(answer: &Path, lab: &Path) -> Result<PathBuf> {
    let Ok(driver) = fs::read_to_string(lab.join("driver/main.rs")) else {
        return Ok(answer.into());
    };
    let whole = answer.with_file_name("driver.rs");
    fs::write(&whole, format!("{driver}\n#[path = {answer:?}]\nmod answer;\n"))?;
    Ok(whole)
}

fn bare_rustc(answer: &Path, cache: &Path) -> Result<Command> {
    let mut command = rustc()?;
    command.arg("--edition=2024").arg(answer).arg("-o").arg(answer.with_extension("out"));
    let source = fs::read_to_string(answer)?;
    let built = cache.join("crates").read_dir()?.next().context("no crates were built")??;
    for name in CRATES.into_iter().filter(|name| source.contains(name)) {
        // By its path, because the compiler has a libc of its own.
        let mut files = built.path().read_dir()?.flatten().map(|file| file.path());
        let library = files.find(|file| file.to_string_lossy().contains(&format!("/lib{name}-")));
        let library = library.with_context(|| format!("{name} was not built"))?;
        command.arg(format!("--extern={name}={}", library.display())).arg("-L").arg(built.path());
    }
    Ok(command)
}
