//! `lab check`: a lab is tried on its own starter, solution and wrong answers.

use std::ops::ControlFlow;

use anyhow::Result;
use itertools::Itertools;
use oslab_report::{Check, Status};
use oslab_sys::Unavailable;

use crate::answer::Answer;
use crate::grader::Grader;
use crate::lab::{CASE_MAKER, Lab};
use crate::language::Language;
use crate::{hidden, programs, tree};

/// One thing that must be true of a lab, and whether it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proof {
    /// What must be true.
    pub claim: String,
    /// `pass` or `fail`; `skip` or `error` if it could not be tried.
    pub status: Status,
    /// The score, and the feedback that a student would get.
    pub evidence: String,
}

impl Proof {
    fn new(claim: impl Into<String>, holds: bool, evidence: impl Into<String>) -> Self {
        let status = if holds { Status::Pass } else { Status::Fail };
        Self { claim: claim.into(), status, evidence: evidence.into() }
    }

    fn of_score(claim: String, check: &Check, holds: bool) -> Self {
        let evidence =
            format!("{}/{}: {}", check.score, check.max_score, oslab_report::details(check));
        let compiles = !check.cases.is_empty();
        let mut proof = Self::new(claim, holds && compiles, evidence.trim_end_matches(": "));
        if matches!(check.status, Status::Skip | Status::Error) {
            proof.status = check.status;
        }
        proof
    }
}

impl Grader {
    /// Tries `lab` on its own programs. Each must get the same score `repeats` times over.
    pub fn prove(&self, lab: &Lab, repeats: u32) -> Result<Vec<Proof>> {
        let (solutions, wrong) = (programs::solutions(lab), programs::wrong_answers(lab));
        let has_hints = !lab.manifest.hints.is_empty()
            || lab.manifest.stages.iter().all(|stage| !stage.hints.is_empty());
        let solution =
            if lab.is_project() { "" } else { &format!(".{}", lab.languages()[0].extension()) };
        let mut proofs = vec![
            Proof::new("it has hints", has_hints, ""),
            Proof::new(
                "it has hidden cases",
                lab.has_hidden_points() && !lab.lacks_hidden_cases(),
                "",
            ),
            Proof::new(format!("it has private/solution{solution}"), !solutions.is_empty(), ""),
            Proof::new("it has two wrong answers in private/wrong", wrong.len() >= 2, ""),
        ];
        // Grading will not say what is wrong with a private program, so find that out first.
        if let Some(failure) = self.broken_part(lab)? {
            proofs.push(failure);
            return Ok(proofs);
        }
        if lab.file(CASE_MAKER).is_some() {
            let same =
                hidden::run_maker(&self.pipeline, lab)? == hidden::run_maker(&self.pipeline, lab)?;
            proofs.push(Proof::new(format!("{CASE_MAKER} always prints the same"), same, ""));
        }
        let grade = |answer: &Answer| self.grade_for_the_author(lab, answer);
        let mut best = None;
        for (path, solution) in &solutions {
            let check = grade(solution);
            let holds = check.status == Status::Pass;
            proofs.push(Proof::of_score(format!("{path} scores full marks"), &check, holds));
            proofs.extend(self.steadiness(lab, path, solution, &check, repeats)?);
            best.get_or_insert(check);
        }
        for (name, answer) in programs::starters(lab).into_iter().chain(idle_program(lab)) {
            let check = grade(&answer);
            let mut proof = Proof::of_score(format!("{name} scores 0"), &check, check.score == 0.0);
            if let Some(case) = check.cases.iter().find(|case| case.score > 0.0) {
                proof.evidence = format!("it earns points in case {}", case.name);
            }
            proofs.push(proof);
        }
        // A wrong answer need not be wrong in every stage.
        let is_whole = lab.name() == lab.answer_name();
        for (path, answer) in wrong.iter().filter(|_| is_whole) {
            let names = Some(cases_named_in(answer)).filter(|names| !names.is_empty());
            let bound = comments(answer, "// Earns at most:").next();
            let mut part = lab.clone();
            // A bound on its score needs every case.
            part.only_cases = names.clone().filter(|_| bound.is_none());
            let (claim, check) =
                (format!("{path} loses points"), self.grade_for_the_author(&part, answer));
            proofs.push(match &names {
                Some(names) => fails_each(claim, names, &check, best.as_ref()),
                None => scores_less(claim, &check, best.as_ref()),
            });
            proofs.extend(bound.map(|bound| earns_at_most(path, bound, &check)));
            proofs.extend(self.steadiness(&part, path, answer, &check, repeats)?);
        }
        Ok(proofs)
    }

    /// Whether `answer` scores as it did at `first`, in `runs` runs in all. It is compiled once.
    fn steadiness(
        &self,
        lab: &Lab,
        path: &str,
        answer: &Answer,
        first: &Check,
        runs: u32,
    ) -> Result<Option<Proof>> {
        if runs < 2 || first.cases.is_empty() {
            return Ok(None);
        }
        let claim = format!("{path} scores {} in each of {runs} runs", first.score);
        let (Ok(hidden), Ok(program)) = (self.hidden_cases(lab), self.pipeline.build(lab, answer)?)
        else {
            return Ok(Some(Proof::new(claim, false, "it did not compile a second time")));
        };
        let score = |_| self.score(lab, &program, &hidden, None, &|_| ControlFlow::Continue(()));
        let other =
            (1..runs).map(score).find(|it| (it.score, it.status) != (first.score, first.status));
        Ok(Some(match other {
            Some(other) => Proof::of_score(claim, &other, false),
            None => Proof::new(claim, true, ""),
        }))
    }

    /// The first of the lab's own programs that does not compile, or cases that cannot be made.
    fn broken_part(&self, lab: &Lab) -> Result<Option<Proof>> {
        let failure = |claim: &str, evidence: String| Ok(Some(Proof::new(claim, false, evidence)));
        if let Err(error) = self.pipeline.tools(lab)
            && !error.is::<Unavailable>()
        {
            return failure("its helpers and its checker compile", format!("{error:#}"));
        }
        if let Some(Err(message)) = hidden::build_maker(&self.pipeline, lab)? {
            return failure(&format!("{CASE_MAKER} compiles"), message);
        }
        if let Some((path, solution)) = programs::solutions(lab).first()
            && let Err(message) = self.pipeline.build(lab, solution)?
        {
            return failure(&format!("{path} compiles"), message);
        }
        match hidden::cases(&self.pipeline, lab) {
            Err(error) if !error.is::<Unavailable>() => {
                failure("its hidden cases can be made", format!("{error:#}"))
            }
            _ => Ok(None),
        }
    }
}

/// A program that does nothing, unless the lab's driver would need functions of it.
fn idle_program(lab: &Lab) -> Option<(String, Answer)> {
    let has_driver = lab.driver().keys().any(|it| it == "main.rs" || tree::is_c_unit(it));
    let language = lab.languages()[0];
    let source: &[u8] =
        if language == Language::C { b"int main(void) {}" } else { b"fn main() {}" };
    (!has_driver).then(|| ("a program that does nothing".into(), Answer::new(language, source)))
}

/// The cases that a wrong answer says it fails, in comments such as `// Fails: one, two`.
fn cases_named_in(answer: &Answer) -> Vec<String> {
    let lists = comments(answer, "// Fails:");
    lists.flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty()).map_into().collect()
}

/// Whether `check` has failed each case of these `names`, all of which the `solution` has passed.
fn fails_each(claim: String, names: &[String], check: &Check, solution: Option<&Check>) -> Proof {
    let those_without = |status: Status, check: &Check| {
        let has_it = |name| check.cases.iter().any(|it| it.name == name && it.status == status);
        names.iter().filter(|name| !has_it(name.as_str())).join(", ")
    };
    let unfailed = those_without(Status::Fail, check);
    let tied = solution.map(|it| those_without(Status::Pass, it)).unwrap_or_default();
    let mut proof = Proof::of_score(claim, check, unfailed.is_empty() && tied.is_empty());
    // Its score is that of these cases alone, and would mislead.
    proof.evidence = oslab_report::details(check);
    if !unfailed.is_empty() {
        proof.evidence.insert_str(0, &format!("it does not fail {unfailed}, as it says it does\n"));
    } else if !tied.is_empty() {
        proof.evidence.insert_str(0, &format!("the solution does not pass {tied} either\n"));
    }
    proof
}

fn scores_less(claim: String, check: &Check, solution: Option<&Check>) -> Proof {
    let to_beat = solution.map_or(check.max_score, |solution| solution.score);
    let mut proof = Proof::of_score(claim, check, check.score < to_beat);
    if check.score >= to_beat && to_beat < check.max_score {
        proof.evidence.insert_str(0, &format!("the solution scores no more: {to_beat}\n"));
    }
    proof
}

/// Whether the wrong answer at `path` keeps within the `bound` that it states, in points.
fn earns_at_most(path: &str, bound: &str, check: &Check) -> Proof {
    let claim = format!("{path} earns at most {bound}");
    match bound.parse::<f64>() {
        Ok(most) => Proof::of_score(claim, check, check.score <= most),
        Err(_) => Proof::new(claim, false, "`// Earns at most:` takes only a number of points"),
    }
}

/// The rest of each line of `answer` that begins with `label`.
fn comments<'a>(answer: &'a Answer, label: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = answer.files().into_iter().flat_map(|(_, text)| text.lines());
    lines.filter_map(move |line| line.trim().strip_prefix(label)).map(str::trim)
}
