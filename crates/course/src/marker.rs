//! Scores one student's answers. `verify` and `grade` both come here, so they always agree.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use oslab_grader::{Answer, Catalogue, Grader, Lab};
use oslab_problems::Sheet;
use oslab_report::{Check, CheckKind, Status};
use oslab_sys::Scratch;

use crate::assignment::Assignment;

/// An assignment whose labs have been found, and a grader for them.
pub struct Marker<'a> {
    pub(crate) assignment: &'a Assignment,
    pub(crate) grader: Grader,
    labs: Vec<Lab>,
    catalogue: Catalogue,
}

impl<'a> Marker<'a> {
    /// Fails, with the file and the line, if the assignment names something that does not exist.
    pub fn new(assignment: &'a Assignment) -> Result<Self> {
        let catalogue = Catalogue::load(assignment.lab_folders())?;
        let known: Vec<&str> =
            catalogue.labs().iter().chain(catalogue.stages()).map(Lab::name).collect();
        assignment.require_known(CheckKind::Lab, &known)?;
        let known: Vec<&str> = oslab_problems::all().iter().map(|problem| problem.name).collect();
        assignment.require_known(CheckKind::Problem, &known)?;
        let lab = |name| {
            let lab = catalogue.get(name)?;
            Some(assignment.secret.as_ref().map_or_else(|| lab.clone(), |it| lab.with_secret(it)))
        };
        let labs = assignment.names(CheckKind::Lab).into_iter().filter_map(lab).collect();
        Ok(Self { assignment, grader: Grader::new()?, labs, catalogue })
    }

    /// What judges the labs.
    pub fn grader(&self) -> &Grader {
        &self.grader
    }

    /// The assignment's labs, in its order.
    pub fn labs(&self) -> impl Iterator<Item = &Lab> {
        self.labs.iter()
    }

    /// One check for each lab and problem, worth the points that the assignment gives it.
    ///
    /// `answers` is a folder of answers, and `student` the id that picks the paper problems.
    pub fn mark(&self, answers: &Path, student: &str) -> Result<Vec<Check>> {
        self.mark_with(answers, student, |lab, answer| Ok(self.grader.grade(lab, answer)))
    }

    /// The same, with `judge` standing in for the grader, so that it can remember verdicts.
    pub(crate) fn mark_with(
        &self,
        answers: &Path,
        student: &str,
        judge: impl Fn(&Lab, &Answer) -> Result<Check>,
    ) -> Result<Vec<Check>> {
        let check_lab = |lab: &Lab| match Answer::find(answers, lab) {
            Ok(Some(answer)) => judge(lab, &answer),
            Ok(None) => Ok(lab.not_started()),
            Err(cause) => Ok(lab.not_started().ending_in(Status::Error, format!("{cause:#}"))),
        };
        let mut checks = self.labs().map(check_lab).collect::<Result<Vec<Check>>>()?;
        checks.extend(self.sheet(student)?.check(typed_answers(answers)?.as_deref()));
        self.assignment.apply_points(&mut checks);
        Ok(checks)
    }

    /// Each project whose folder in `answers` the grader refuses to read, and the cause.
    pub(crate) fn refused_projects(&self, answers: &Path) -> Vec<(&str, String)> {
        let refused = self.labs().filter(|lab| lab.is_project()).filter_map(|lab| {
            let cause = format!("{:#}", Answer::find(answers, lab).err()?);
            Some((lab.name(), cause.replace(&format!("{}/", answers.display()), "")))
        });
        refused.collect()
    }

    /// The checks of a student who did nothing, which show what each item is worth.
    pub(crate) fn unanswered(&self) -> Result<Vec<Check>> {
        self.mark(Scratch::new()?.path(), "nobody")
    }

    /// The same, for an autograder, which must have something to mark.
    pub(crate) fn blank(&self) -> Result<Vec<Check>> {
        let checks = self.unanswered()?;
        let is_marked = checks.iter().any(|check| check.max_score > 0.0);
        ensure!(is_marked, "{} is worth no points", self.assignment.path().display());
        Ok(checks)
    }

    /// What to look for in a submission.
    #[cfg(feature = "class")]
    pub(crate) fn expected(&self) -> crate::submissions::ExpectedFiles {
        crate::submissions::ExpectedFiles {
            labs: crate::submissions::ExpectedLab::all(self.labs()),
            problems: !self.assignment.names(CheckKind::Problem).is_empty(),
            manual: self.assignment.manual_items().iter().map(|item| item.0.clone()).collect(),
            assignment: self.assignment.name().into(),
            all_labs: self.catalogue.labs().iter().map(|lab| lab.name().into()).collect(),
        }
    }

    pub(crate) fn sheet(&self, student: &str) -> Result<Sheet> {
        Sheet::new(self.assignment.name(), student, &self.assignment.names(CheckKind::Problem))
    }
}

/// The text of the file of answers to the paper problems, if the folder `answers` has one.
pub fn typed_answers(answers: &Path) -> Result<Option<String>> {
    let path = answers.join(oslab_problems::FILE_NAME);
    match fs::read(&path) {
        Ok(bytes) => Ok(Some(oslab_table::text(&bytes))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}
