//! `doctor`: what this host can show, and how to get the rest.
//!
//! By default it asks the kernel a few questions, and grades one lab. `--thorough` tries every
//! example and lab and collects their skips, so it cannot disagree with `verify`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use oslab_grader::{Answer, Catalogue, Grader, Lab, Language};
use oslab_report::{Check, Status};
use oslab_sys::trace::require_ptrace;
use oslab_sys::{Scratch, page_cache};
use rayon::prelude::*;

use crate::outcome::Outcome;
use crate::{catalogue, examples};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Try every example and every lab, which takes minutes
    #[arg(long)]
    thorough: bool,
}

pub(super) fn run(Args { thorough }: Args) -> Result<Outcome> {
    let mut out = io::stdout();
    writeln!(out, "This host")?;
    for (name, value) in oslab_sys::host::facts() {
        writeln!(out, "  {:<20} {value}", name.replace('_', " "))?;
    }
    writeln!(out, "  {:<20} {}", "scratch folder", Scratch::root().display())?;

    writeln!(out, "\nExamples")?;
    if thorough {
        try_examples()?
    } else {
        probe_the_kernel()?
    }

    writeln!(out, "\nLabs")?;
    let grader = Grader::new()?;
    match grader.compiler_version() {
        Ok(version) => writeln!(out, "  {}", version.lines().next().unwrap_or_default())?,
        Err(cause) => writeln!(out, "  - {cause:#}")?,
    }
    if grader.missing_layers().is_empty() {
        writeln!(out, "  answers are confined by Landlock, seccomp and the tracer")?;
    }
    for layer in grader.missing_layers() {
        writeln!(out, "  - {layer}")?;
    }
    let catalogue = Catalogue::load(&[])?;
    for remark in grader.remarks_on_the_host(catalogue.labs()) {
        writeln!(out, "  - {remark}")?;
    }
    if thorough {
        try_labs(&grader, catalogue.labs())?;
    } else {
        try_one_lab(&grader, catalogue.labs())?;
        writeln!(
            out,
            "\nTo try every example and lab, and to build the crates that answers may use, add --thorough."
        )?;
    }
    Ok(Outcome::Fine)
}

/// Asks for the few things that many examples need.
fn probe_the_kernel() -> Result<()> {
    let on_a_disk = || page_cache::require_disk(&Scratch::new()?);
    let cachestat = || page_cache::cachestat(&Scratch::new()?.create("probe")?).map(drop);
    let probes = [
        ("system calls can be traced", require_ptrace()),
        ("the scratch folder is on a disk, and shows the page cache", on_a_disk()),
        ("the kernel can count a file's dirty pages", cachestat()),
    ];
    for (ability, outcome) in probes {
        match outcome {
            Ok(()) => writeln!(io::stdout(), "  {ability}")?,
            Err(cause) => writeln!(io::stdout(), "  - {cause:#}")?,
        }
    }
    Ok(())
}

fn try_examples() -> Result<()> {
    let experiments: Vec<_> = catalogue::experiments().collect();
    let options = examples::Options { untimed: true, time_limit: examples::TIME_LIMIT };
    let checks = examples::check_all(&experiments, options, None)?;
    tell(&checks, "shown", |check| {
        let skipped = check.claims.iter().filter(|claim| claim.status == Status::Skip);
        skipped.map(|claim| claim.observed.as_str()).chain(check.reason.as_deref()).collect()
    })
}

/// Grades the first solution that needs no crate, because building those takes a minute.
fn try_one_lab(grader: &Grader, labs: &[Lab]) -> Result<()> {
    let needs_a_crate =
        |text: &str| ["anyhow", "libc", "nix", "rustix"].iter().any(|it| text.contains(it));
    let solved = labs.iter().filter(|lab| !lab.is_project()).find_map(|lab| {
        let solution = Answer::solution_of(lab)?;
        solution.files().iter().all(|(_, text)| !needs_a_crate(text)).then_some((lab, solution))
    });
    let Some((lab, solution)) = solved else { return Ok(()) };
    match grader.grade(lab, &solution).reason {
        None => writeln!(io::stdout(), "  the solution of {} earns full marks", lab.name())?,
        Some(reason) => writeln!(io::stdout(), "  - {}: {reason}", lab.name())?,
    }
    Ok(())
}

fn try_labs(grader: &Grader, labs: &[Lab]) -> Result<()> {
    match grader.prepare() {
        Ok(()) => writeln!(io::stdout(), "  the crates that answers may use are built")?,
        Err(cause) => writeln!(io::stdout(), "  - {cause:#}")?,
    }
    // Without a solution, an empty program shows whether each case can be judged.
    let empty = || Answer::new(Language::Rust, b"fn main() {}");
    let grade = |lab| grader.grade(lab, &Answer::solution_of(lab).unwrap_or_else(empty));
    let checks: Vec<Check> = labs.par_iter().map(grade).collect();
    tell(&checks, "judged", |check| {
        let unjudged = |status| matches!(status, Status::Skip | Status::Error);
        let cases = check.cases.iter().filter(|case| unjudged(case.status));
        let first = cases.filter_map(|case| case.feedback.as_deref()).next();
        Vec::from_iter(first.or(check.reason.as_deref().filter(|_| unjudged(check.status))))
    })
}

/// Counts the `checks` that met no obstacle, and lists the others by their obstacle.
fn tell(checks: &[Check], done: &str, obstacles: fn(&Check) -> Vec<&str>) -> Result<()> {
    let mut out = io::stdout();
    let whole = checks.iter().filter(|check| obstacles(check).is_empty()).count();
    writeln!(out, "  {whole} of {} can be {done} in full", checks.len())?;
    let mut hindered: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for check in checks {
        for obstacle in obstacles(check) {
            hindered.entry(obstacle).or_default().push(&check.name);
        }
    }
    for (obstacle, mut names) in hindered {
        names.dedup();
        writeln!(out, "  - {obstacle}\n    affects: {}", names.join(", "))?;
    }
    Ok(())
}
