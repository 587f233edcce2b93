//! `lab check`: tries each lab on its own starter, solution and wrong answers.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use oslab_grader::{Catalogue, Grader, Lab, Proof};
use oslab_report::Status;

use crate::outcome::Outcome;
use crate::{catalogue, progress};

/// The labs that `words` name, each by its name or its folder; with no word, all of them.
pub(super) fn select(catalogue: &Catalogue, words: &[String]) -> Result<Vec<Lab>> {
    let mut labs = if words.is_empty() { catalogue.labs().to_vec() } else { Vec::new() };
    for word in words {
        if Path::new(word).is_dir() || word.contains('/') {
            labs.extend(Catalogue::labs_in(word.as_ref())?);
        } else {
            labs.push(catalogue.find(word)?.clone());
        }
    }
    if let Some(lab) =
        labs.iter().find(|lab| catalogue::experiments().any(|it| it.name == lab.name()))
    {
        bail!("{} is the name of an example; give the lab's folder another", lab.name());
    }
    Ok(labs)
}

pub(super) fn run(labs: &[Lab], repeat: u32, verbose: bool) -> Result<Outcome> {
    let (grader, bar) = (Grader::new()?, progress::bar(labs.len()));
    let mut statuses = Vec::new();
    for lab in labs {
        bar.set_message(lab.name().to_owned());
        let proofs =
            grader.prove(lab, repeat).with_context(|| format!("checking {}", lab.name()))?;
        let has = |status: &Status| proofs.iter().any(|proof| proof.status == *status);
        let status = [Status::Error, Status::Fail, Status::Skip]
            .into_iter()
            .find(has)
            .unwrap_or(Status::Pass);
        let shown = proofs.iter().filter(|proof| verbose || proof.status != Status::Pass);
        let details: String = shown.map(describe).collect();
        bar.suspend(|| write!(io::stdout(), "{:<6}{}\n{details}", status.to_string(), lab.name()))?;
        statuses.push(status);
        bar.inc(1);
    }
    bar.finish_and_clear();
    let proved = statuses.iter().filter(|&&status| status == Status::Pass).count();
    writeln!(io::stdout(), "{proved} of {} labs passed their check", labs.len())?;
    Ok(if statuses.contains(&Status::Error) {
        Outcome::Error
    } else if statuses.contains(&Status::Fail) {
        Outcome::CheckFailed
    } else {
        Outcome::Fine
    })
}

fn describe(proof: &Proof) -> String {
    let evidence: String =
        proof.evidence.lines().map(|line| format!("          {line}\n")).collect();
    format!("  {:<6}{}\n{evidence}", proof.status.to_string(), proof.claim)
}
