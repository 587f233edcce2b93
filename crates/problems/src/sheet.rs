//! One student's problems: the questions, the marks and the key.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use oslab_report::{Case, Check, CheckKind, Status, printable};

use crate::answer::Mismatch;
use crate::draw::Random;
use crate::form::{self, FILE_NAME, PRACTICE, Section};
use crate::kinds::all;
use crate::problem::Problem;
use crate::question::{Part, Question};
use crate::typed::plain;

/// The problems of one assignment, or of practice, with one student's numbers.
pub struct Sheet {
    /// `None` for practice.
    assignment: Option<String>,
    pub(crate) student: String,
    /// The student's name, for paper; empty if it is not known.
    pub(crate) name: String,
    /// How often each problem has been drawn, if more than once.
    rounds: BTreeMap<&'static str, u32>,
    pub(crate) questions: Vec<(&'static Problem, Question)>,
}

impl Sheet {
    /// The sheet of `student` for `assignment`. Letter case does not matter in either.
    pub fn new(assignment: &str, student: &str, problems: &[&str]) -> Result<Self> {
        Self::draw(Some(assignment), student, problems)
    }

    /// A sheet whose feedback leads on to the worked solution. Its numbers are not any assignment's.
    pub fn practice(student: &str, problems: &[&str]) -> Result<Self> {
        Self::draw(None, student, problems)
    }

    fn draw(assignment: Option<&str>, student: &str, names: &[&str]) -> Result<Self> {
        let (section, id) = (plain(assignment.unwrap_or(PRACTICE)), plain(student));
        let pose = |name: &&str| {
            let problem = all().iter().find(|problem| problem.name == *name);
            let problem = problem.with_context(|| format!("there is no problem `{name}`"))?;
            Ok((problem, (problem.pose)(&mut Random::seeded_by(&[&section, &id, name]))))
        };
        Ok(Self {
            assignment: assignment.map(str::to_owned),
            student: student.trim().to_owned(),
            name: String::new(),
            rounds: BTreeMap::new(),
            questions: names.iter().map(pose).collect::<Result<_>>()?,
        })
    }

    /// The same sheet, with the student's name to print beside the id.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.trim().into(), ..self }
    }

    /// The same practice sheet, with the numbers that `typed`, the answers file, was last given.
    #[must_use]
    pub fn continued(self, typed: Option<&str>) -> Self {
        self.redrawn(typed, 0)
    }

    /// The same practice sheet, with numbers that `typed` has not been given yet.
    #[must_use]
    pub fn with_new_numbers(self, typed: Option<&str>) -> Self {
        self.redrawn(typed, 1)
    }

    fn redrawn(mut self, typed: Option<&str>, more: u32) -> Self {
        let section = Section::read(typed.unwrap_or_default(), PRACTICE).unwrap_or_default();
        for (problem, question) in self.questions.iter_mut().filter(|_| self.assignment.is_none()) {
            let is_started = section.has(&key(problem, 'a'));
            let round = section.round(problem.name).1.saturating_add(more * u32::from(is_started));
            if round > 1 {
                let seed =
                    [&plain(PRACTICE), &plain(&self.student), problem.name, &round.to_string()];
                *question = (problem.pose)(&mut Random::seeded_by(&seed));
                self.rounds.insert(problem.name, round);
            }
        }
        self
    }

    pub(crate) fn section(&self) -> &str {
        self.assignment.as_deref().unwrap_or(PRACTICE)
    }

    /// `typed`, the text of the answers file, with a blank for each part that it lacks.
    pub fn add_blanks(&self, typed: Option<&str>) -> Result<String> {
        let mut text = typed.unwrap_or(form::HEAD).to_owned();
        let section = self.own_section(&text)?;
        let is_new = |problem: &Problem| {
            self.rounds
                .get(problem.name)
                .is_some_and(|round| *round > section.round(problem.name).1)
        };
        let is_missing = |problem| !section.has(&key(problem, 'a')) || is_new(problem);
        let missing = self.questions.iter().filter(|(problem, _)| is_missing(problem));
        for (index, (problem, question)) in missing.enumerate() {
            if index == 0 {
                text += &format!("\n[{}]\nstudent = {}\n", self.section(), self.student);
            }
            if let Some(round) = self.rounds.get(problem.name) {
                text += &format!("\n{}.round = {round}", problem.name);
            }
            text += &format!("\n{}", wrapped(&question.statement, "# "));
            for (letter, part) in question.lettered() {
                text += &format!(
                    "{}{} = \n",
                    wrapped(&format!("({letter}) {}", part.asks), "# "),
                    key(problem, letter)
                );
            }
        }
        Ok(text)
    }

    /// The questions as text, and if `is_worked`, the solutions too.
    pub fn to_text(&self, is_worked: bool) -> String {
        let problem_text = |(problem, question): &(&Problem, Question)| {
            let mut text = format!("{}\n{}", problem.name, wrapped(&question.statement, "  "));
            for (letter, part) in question.lettered() {
                text += &wrapped(&format!("({letter}) {}", part.asks), "  ");
                if is_worked {
                    text += &wrapped(&solution(part), "      ");
                }
            }
            text
        };
        let name = if self.name.is_empty() { "" } else { &format!("\n{}", self.name) };
        let title = printable(&format!("{}, for {}{name}", self.section(), self.student));
        format!("{title}\n\n{}", self.questions.iter().map(problem_text).join("\n"))
    }

    /// Marks the text of the answers file, if there is one. Each problem is out of 1.
    pub fn check(&self, typed: Option<&str>) -> Vec<Check> {
        let section = self.own_section(typed.unwrap_or_default());
        let check = |(problem, question): &(&Problem, Question)| {
            let mut check = Check::new(problem.name, CheckKind::Problem, problem.topic);
            check.max_score = 1.0;
            match &section {
                Ok(section) => self.mark(check, problem, question, section),
                Err(error) => check.ending_in(Status::Error, error.to_string()),
            }
        };
        self.questions.iter().map(check).collect()
    }

    /// Answers to another student's numbers would all be wrong, for a cause that nobody could see.
    fn own_section(&self, typed: &str) -> Result<Section> {
        let section = Section::read(typed, self.section())?;
        if let Some((line, other)) =
            section.values("student").into_iter().find(|(_, id)| plain(id) != plain(&self.student))
        {
            anyhow::bail!(
                "{FILE_NAME}:{line}: these answers are for the sheet of {other:?}, not of {:?}",
                self.student
            );
        }
        Ok(section)
    }

    fn mark(
        &self,
        mut check: Check,
        problem: &Problem,
        question: &Question,
        section: &Section,
    ) -> Check {
        // The answers above the last `round` line are for earlier numbers.
        let start =
            if self.rounds.contains_key(problem.name) { section.round(problem.name).0 } else { 0 };
        let typed = |letter: char| {
            section
                .values(&key(problem, letter))
                .into_iter()
                .filter(|it| it.0 > start)
                .collect_vec()
        };
        let stray = |letter: char| section.stray(&key(problem, letter));
        if question.lettered().all(|(letter, _)| typed(letter).is_empty()) {
            let advice = question.lettered().find_map(|(letter, _)| stray(letter));
            let advice = advice.unwrap_or("run `problem start`".into());
            return check.ending_in(
                Status::NotStarted,
                format!("{FILE_NAME} has no answer to it; {advice}"),
            );
        }
        let (parts, mut first_wrong) = (question.parts.len() as f64, None);
        for (letter, part) in question.lettered() {
            let lines = typed(letter);
            let fault =
                stray(letter).filter(|_| lines.is_empty()).or_else(|| fault_in(&lines, part));
            let status = if fault.is_some() { Status::Fail } else { Status::Pass };
            let mut case = Case::new(letter, status, 1.0 / parts);
            // Later steps often build on this one, so only the first wrong one is explained.
            case.feedback = fault.map(|fault| match first_wrong {
                Some(_) => fault,
                None if self.assignment.is_some() => {
                    wrapped(&format!("{fault}\n{}", part.method), "")
                }
                None => {
                    let (name, hint) = (problem.name, part.method);
                    let offers = format!(
                        "If you are stuck, `problem solve {name}` shows the worked solution, and \
                         `problem start {name} --again` gives you new numbers."
                    );
                    wrapped(&format!("{fault}\nHint: {hint}\n{offers}"), "")
                }
            });
            first_wrong = first_wrong.or(case.feedback.as_ref().map(|_| letter));
            check.cases.push(case);
        }
        check.score =
            check.cases.iter().filter(|case| case.status == Status::Pass).count() as f64 / parts;
        match first_wrong {
            Some(letter) => {
                check.ending_in(Status::Fail, format!("the first wrong step is ({letter})"))
            }
            None => check,
        }
    }
}

/// What is wrong with the lines typed for `part`, if anything is.
fn fault_in(lines: &[&(usize, String)], part: &Part) -> Option<String> {
    let Some(&&(line, ref text)) = lines.first() else { return Some("no answer yet".into()) };
    let cause = if let Some((other, _)) = lines.iter().find(|(_, other)| other != text) {
        format!("line {other} gives another answer to the same part; keep one")
    } else {
        let shown: String = text.chars().take(60).collect();
        match part.answer.compare(text).err()? {
            Mismatch::Unreadable(cause) => cause,
            Mismatch::Wrong => format!("{shown:?} is not right"),
            Mismatch::WrongFrom(item) => format!("{shown:?} goes wrong at item {item}"),
        }
    };
    Some(format!("{FILE_NAME}:{line}: {cause}"))
}

fn key(problem: &Problem, letter: char) -> String {
    format!("{}.{letter}", problem.name)
}

pub(crate) fn solution(part: &Part) -> String {
    format!("{}\n{}\nAnswer: {}", part.method, part.working.trim_end(), part.answer)
}

/// Each line after `lead`, wrapped unless it starts with a space, as a table's rows do.
fn wrapped(text: &str, lead: &str) -> String {
    let options = textwrap::Options::new(80).initial_indent(lead).subsequent_indent(lead);
    let line = |line: &str| {
        if line.starts_with(' ') { format!("{lead}{line}") } else { textwrap::fill(line, &options) }
    };
    text.lines().map(|text| format!("{}\n", line(text).trim_end())).collect()
}

#[cfg(test)]
mod tests;
