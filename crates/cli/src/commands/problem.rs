//! `problem`: the paper problems of one student, and the instructor's key.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_course::{Assignment, ClassList};
use oslab_problems::Sheet;
use oslab_report::CheckKind;

use crate::outcome::Outcome;
use crate::{catalogue, student};

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the questions to answers/problems.txt, each with a blank for its answer
    Start {
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        student: student::Options,
        /// Give practice problems that you have started new numbers
        #[arg(long, conflicts_with = "assignment")]
        again: bool,
    },
    /// Show the worked solutions of your practice problems
    Solve {
        /// Only these
        #[arg(value_name = "NAME or TOPIC")]
        names: Vec<String>,
        #[command(flatten)]
        student: student::Options,
    },
    /// Print the questions, for one student or for a class
    Sheet(Paper),
    /// Print the questions with their worked solutions
    Key(Paper),
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// Practice problems [default: all]
    #[arg(value_name = "NAME or TOPIC", conflicts_with = "assignment")]
    names: Vec<String>,
    /// The problems of this assignment
    #[arg(long, value_name = "FILE", value_parser = crate::folders::here_or_at_the_top)]
    assignment: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Paper {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    student: student::Options,
    /// A sheet for each row of this table, such as a gradebook's export
    #[arg(long, value_name = "FILE", conflicts_with = "student")]
    roster: Option<PathBuf>,
    /// The roster's column of the ids that students use [default: `id`, or a usual name]
    #[arg(long, value_name = "NAME", requires = "roster")]
    id_column: Option<String>,
    /// Write one printable page here instead of text
    #[arg(long, value_name = "FILE.html")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    match args.action {
        Action::Start { choice, student, again } => start(&choice, &student, again)?,
        Action::Solve { names, student } => {
            let choice = Choice { names, assignment: None };
            print(&Paper { choice, student, roster: None, id_column: None, output: None }, true)?;
        }
        Action::Sheet(paper) => print(&paper, false)?,
        Action::Key(paper) => print(&paper, true)?,
    }
    Ok(Outcome::Fine)
}

fn start(choice: &Choice, student: &student::Options, again: bool) -> Result<()> {
    let only = |assignment: Option<&str>| Ok(vec![(student.id(assignment)?, String::new())]);
    let (sheet, typed) = (choice.sheets(only)?.remove(0), student.typed_answers()?);
    let typed = typed.as_deref();
    let sheet = if again { sheet.with_new_numbers(typed) } else { sheet.continued(typed) };
    let text = sheet.add_blanks(typed)?;
    std::fs::create_dir_all(student.answers())?;
    let file = student.answers().join(oslab_problems::FILE_NAME);
    oslab_report::save(&file, text)?;
    writeln!(
        io::stdout(),
        "{}\nType your answers into {}, then run `verify`.",
        sheet.to_text(false),
        file.display()
    )?;
    Ok(())
}

fn print(paper: &Paper, is_key: bool) -> Result<()> {
    paper.output.as_deref().map(oslab_report::page::check_name).transpose()?;
    let mut sheets = paper.choice.sheets(|assignment| {
        let Some(roster) = &paper.roster else {
            return Ok(vec![(paper.student.id(assignment)?, String::new())]);
        };
        let class = ClassList::read(roster, paper.id_column.as_deref())?;
        for warning in &class.warnings {
            let _ = writeln!(io::stderr(), "warning: {}", oslab_report::printable(warning));
        }
        Ok(class.students)
    })?;
    if paper.roster.is_none() {
        let typed = paper.student.typed_answers()?;
        sheets = sheets.into_iter().map(|sheet| sheet.continued(typed.as_deref())).collect();
    }
    if let Some(page) = &paper.output {
        return oslab_report::save(page, oslab_problems::pages(&sheets, is_key)?);
    }
    sheets.iter().try_for_each(|sheet| Ok(writeln!(io::stdout(), "{}", sheet.to_text(is_key))?))
}

impl Choice {
    /// A sheet for each of the `students` of the assignment, or of practice. Each student is an
    /// id and a name.
    fn sheets(
        &self,
        students: impl Fn(Option<&str>) -> Result<Vec<(String, String)>>,
    ) -> Result<Vec<Sheet>> {
        let Some(path) = &self.assignment else {
            let chosen = catalogue::select(catalogue::problems(), &self.names)?;
            let names: Vec<&str> = chosen.iter().map(|entry| entry.name.as_str()).collect();
            return students(None)?
                .iter()
                .map(|(id, name)| Ok(Sheet::practice(id, &names)?.named(name)))
                .collect();
        };
        let assignment = Assignment::read(path)?;
        let known: Vec<&str> = oslab_problems::all().iter().map(|problem| problem.name).collect();
        assignment.require_known(CheckKind::Problem, &known)?;
        let (title, names) = (assignment.name(), assignment.names(CheckKind::Problem));
        ensure!(!names.is_empty(), "{} lists no problems", path.display());
        students(Some(title))?
            .iter()
            .map(|(id, name)| Ok(Sheet::new(title, id, &names)?.named(name)))
            .collect()
    }
}
