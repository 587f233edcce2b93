//! What a student waits for after cloning: the first `cargo run --example cow`, and the first
//! `cargo xtask verify`. The measure is CPU time, from an empty target folder, with the sources
//! already downloaded. The two builds take turns, and each figure is a median.
//!
//! `bench-build LISTING` compares the example with `LISTING`, a program that needs only nix and
//! anyhow. `bench-build LISTING CHECKOUT` also compares `verify` with that of another checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use oslab_bench::{Run, Runs, checkout, run};
use oslab_sys::Scratch;

const MANIFEST: &str = r#"
[package]
name = "listing"
edition = "2024"

[[bin]]
name = "listing"
path = "listing.rs"

[dependencies]
anyhow = "1"
nix = { version = "0.31", features = ["feature", "mman", "process", "resource"] }

[workspace]
"#;

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let listing = arguments.next().context("usage: bench-build LISTING [CHECKOUT]")?;
    let project = Scratch::new()?;
    fs::write(project.path().join("Cargo.toml"), MANIFEST)?;
    fs::copy(listing, project.path().join("listing.rs"))?;
    fs::copy(checkout().join("Cargo.lock"), project.path().join("Cargo.lock"))?;

    let (ours, example) = (checkout(), ["run", "--example", "cow"]);
    println!("cargo run --example cow");
    compare(5, || Ok([first(&ours, &example)?, first(project.path(), &["run"])?]))?;
    if let Some(other) = arguments.next() {
        let verify = ["xtask", "verify"];
        println!("cargo xtask verify");
        compare(1, || Ok([first(&ours, &verify)?, first(&other, &verify)?]))?;
    }
    Ok(())
}

fn first(folder: &Path, arguments: &[&str]) -> Result<Run> {
    let cargo = || Command::new(env!("CARGO"));
    run(cargo().current_dir(folder).arg("fetch"))?;
    let target = Scratch::new()?;
    run(cargo().current_dir(folder).args(arguments).env("CARGO_TARGET_DIR", target.path()))
}

/// Prints the times of the two builds that `both` makes, ours first.
fn compare(turns: usize, both: impl Fn() -> Result<[Run; 2]>) -> Result<()> {
    let pairs = (0..turns).map(|_| both()).collect::<Result<Vec<_>>>()?;
    let print = |measure: &str, time: fn(&Run) -> Duration| {
        let runs_of = |side: usize| Runs::of(pairs.iter().map(|it| time(&it[side]).as_secs_f64()));
        let (ours, theirs) = (runs_of(0), runs_of(1));
        let ratio = ours.median / theirs.median;
        println!("  {measure:8}{ours} s against {theirs} s: {ratio:.2} times as much");
    };
    print("CPU", |run| run.cpu_time);
    print("elapsed", |run| run.elapsed);
    Ok(())
}
