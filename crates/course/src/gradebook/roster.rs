//! The students that a table lists, and the ids by which each is known.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use oslab_table::{Row, Table};

use super::worksheet::{Worksheet, participant};
use crate::id::{comparable, id_in_cell, is_number, letters, words};
use crate::submissions::Platform;

/// The columns that hold an id, with the one that stands for a student first.
const IDS: [&str; 16] = [
    "ID",
    "Student ID",
    "github_username",
    "Username",
    "Login",
    "NetID",
    "User ID",
    "SIS Login ID",
    "SIS User ID",
    "ID number",
    "OrgDefinedId",
    "Identifier",
    "roster_identifier",
    "student_repository_name",
    "Email",
    "Email address",
];
const NAMES: [&str; 4] = ["Student", "Full name", "Name", "Student name"];
/// Where a platform's own export says when work came in. Any other column may be an assignment's.
const EXPORTED_TIMES: [&str; 2] = ["Last modified (submission)", "submission_timestamp"];
const TIMES: [&str; 5] =
    ["Submitted", "Submitted at", EXPORTED_TIMES[0], EXPORTED_TIMES[1], "Time"];

/// A table with a row for each student.
pub(crate) struct Roster {
    pub(super) table: Table,
    pub students: Vec<RosterRow>,
    /// Its columns, if this is Moodle's grading worksheet.
    pub(super) worksheet: Option<Worksheet>,
    pub(super) file: String,
    /// The titles by which its header was found.
    pub(super) titles: Vec<String>,
    pub(super) name_columns: Vec<usize>,
    /// The columns that hold ids, with the main one first.
    pub(super) id_columns: Vec<usize>,
    /// Whether a submission's id can only be in the main column.
    has_main_id: bool,
    /// The places in `students` of those who have each id.
    by_id: BTreeMap<String, Vec<usize>>,
}

/// One student's row.
#[derive(Debug, serde::Serialize)]
pub(crate) struct RosterRow {
    pub id: String,
    /// Every id in the row, in lower case, with the main column's first.
    pub(super) ids: Vec<String>,
    pub name: String,
    /// When the platform received the submission, as the table writes it.
    pub submitted: Option<String>,
    #[serde(skip)]
    pub line: usize,
}

impl Roster {
    /// Reads a table whose rows are to be matched with submissions from `platform`.
    pub(crate) fn read(path: &Path, platform: Platform, id_column: Option<&str>) -> Result<Self> {
        Self::with_times(path, platform, id_column, &EXPORTED_TIMES)
    }

    /// Reads a table of when `platform` received each submission.
    pub(crate) fn read_times(path: &Path, platform: Platform) -> Result<Self> {
        let times = Self::with_times(path, platform, None, &TIMES)?;
        let has_times = times.students.iter().any(|row| row.submitted.is_some());
        ensure!(has_times, "{} has no times in a column called `submitted`", times.file);
        Ok(times)
    }

    fn with_times(
        path: &Path,
        platform: Platform,
        id_column: Option<&str>,
        time_titles: &[&str],
    ) -> Result<Self> {
        let expected = [&IDS[..], &NAMES, id_column.as_slice()].concat();
        let table = Table::read(path, &expected)?;
        let layout = table.layout();
        let worksheet = Worksheet::find(&table, platform)?;
        let (participants, is_worksheet) =
            (worksheet.map(|it| it.participant), worksheet.is_some());
        let main_id = match (id_column, platform) {
            (Some(name), _) => Some(layout.require(&[name])?),
            _ if is_worksheet => participants,
            (None, Platform::Canvas) => {
                let column = layout.require(&["ID", "User ID", "Canvas user ID"]);
                Some(column.context("a Canvas zip needs a table with Canvas's own ids")?)
            }
            (None, Platform::Moodle) => {
                let column = layout.require(&["Identifier", "ID"]);
                Some(column.context("a Moodle zip needs that assignment's grading worksheet")?)
            }
            (None, Platform::Blackboard) => {
                layout.column(&["Username"])?.or(blackboard_username(&table))
            }
            (None, Platform::Folders) => blackboard_username(&table)
                .filter(|_| layout.column(&IDS).is_ok_and(|it| it.is_none())),
            (None, Platform::Brightspace) => None,
        };
        let mut id_columns = Vec::from_iter(main_id);
        for name in IDS {
            id_columns.extend(layout.column(&[name])?.filter(|&column| Some(column) != main_id));
        }
        let file = path.display().to_string();
        ensure!(!id_columns.is_empty(), "{file} has no column of ids: name it with --id-column");
        let name_columns = name_columns(&table, is_worksheet)?;
        let time_column = layout.column(time_titles)?.or(worksheet.and_then(|it| it.submitted));

        let listed = |row: &Row| {
            let mut ids =
                id_columns.iter().map(|&column| id_in_cell(row.cell(column))).collect_vec();
            if participants == Some(id_columns[0]) {
                ids[0] = participant(ids[0])?;
            }
            let id = *ids.iter().find(|id| !id.is_empty())?;
            // Moodle's headers are translated, but an address looks the same in any language.
            ids.extend(row.cells().filter(|cell| is_worksheet && cell.contains('@')).take(1));
            let logins = ids.iter().filter_map(|id| Some(id.split_once('@')?.0)).collect_vec();
            let submitted = time_column.map(|column| row.cell(column));
            Some(RosterRow {
                id: id.into(),
                ids: ids.iter().chain(&logins).map(|id| id.to_lowercase()).collect(),
                name: name_columns.iter().map(|&column| row.cell(column)).join(" "),
                submitted: submitted.filter(|time| !matches!(*time, "" | "-")).map(Into::into),
                line: row.line(),
            })
        };
        let rows = table.rows().iter().filter(|row| !is_points_possible(row));
        let students = rows.filter_map(listed).collect_vec();
        ensure!(!students.is_empty(), "{file} lists no student with an id");

        let mut by_id: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (place, student) in students.iter().enumerate() {
            for id in student.ids.iter().map(|id| comparable(id)).unique() {
                by_id.entry(id).or_default().push(place);
            }
        }
        let has_main_id = main_id.is_some();
        let titles = expected.into_iter().map(Into::into).collect();
        Ok(Self {
            table,
            students,
            worksheet,
            file,
            titles,
            name_columns,
            id_columns,
            has_main_id,
            by_id,
        })
    }

    /// The rows of a submission that goes by `ids`. Exactly one is what we hope for.
    pub(crate) fn find(&self, ids: &[String]) -> Vec<&RosterRow> {
        let with_id = |id: &String| {
            let id = comparable(id);
            let rows = self.by_id.get(&id).into_iter().flatten().map(|&at| &self.students[at]);
            // A platform's number may be another student's matriculation number by chance.
            let is_main = |row: &RosterRow| {
                let (whole, login) = (&*row.ids[0], row.ids[0].split('@').next());
                [whole].into_iter().chain(login).any(|main| comparable(main) == id)
            };
            rows.filter(|row| !self.has_main_id || is_main(row)).collect_vec()
        };
        ids.iter().map(with_id).find(|rows| !rows.is_empty()).unwrap_or_default()
    }

    /// The rows that have `id` in any of their columns of ids.
    pub(crate) fn with_any_id(&self, id: &str) -> Vec<&RosterRow> {
        let places = self.by_id.get(&comparable(id)).into_iter().flatten();
        places.map(|&at| &self.students[at]).collect()
    }

    /// The rows that `name` fits, for Brightspace, whose downloads have no id that its exports
    /// have. Some institutions put the username before the name.
    pub(crate) fn with_name(&self, name: &str) -> Vec<&RosterRow> {
        let by_id = name.split([' ', ',']).map(|word| self.with_any_id(word));
        let name = words(name);
        let fits = |row: &&RosterRow| words(&row.name).is_subset(&name);
        let mut by_id = by_id.map(|rows| rows.into_iter().filter(fits).collect_vec());
        let by_name = || self.students.iter().filter(|row| words(&row.name) == name).collect();
        by_id.find(|rows| !rows.is_empty()).unwrap_or_else(by_name)
    }

    /// The rows of a Moodle worksheet whose column of groups says `group`.
    pub(crate) fn in_group(&self, group: &str) -> Vec<&RosterRow> {
        let columns = 2..self.worksheet.and_then(|it| it.grade).unwrap_or(0);
        let group = letters(group);
        let has_group = |row: &&Row| columns.clone().any(|at| letters(row.cell(at)) == group);
        let rows = self.table.rows().iter().filter(|_| !group.is_empty()).filter(has_group);
        rows.filter_map(|row| self.on_line(row.line())).collect()
    }

    pub(super) fn on_line(&self, line: usize) -> Option<&RosterRow> {
        let found = self.students.binary_search_by_key(&line, |student| student.line);
        found.ok().map(|at| &self.students[at])
    }

    /// The start of an error message about `student`'s row.
    pub(crate) fn place(&self, student: &RosterRow) -> String {
        format!("{}, line {}", self.file, student.line)
    }

    /// The ids in `student`'s row that are in no other row.
    pub(crate) fn own_ids<'a>(
        &'a self,
        student: &'a RosterRow,
    ) -> impl Iterator<Item = &'a String> {
        student.ids.iter().filter(|id| !id.is_empty() && self.by_id[&comparable(id)].len() == 1)
    }
}

impl RosterRow {
    /// Canvas and Blackboard add a student through whose eyes an instructor can see the course.
    pub(crate) fn is_test_student(&self) -> bool {
        matches!(self.name.as_str(), "Student, Test" | "Test Student")
            || self.id.ends_with("_previewuser")
    }
}

fn has_points_row(table: &Table) -> bool {
    table.rows().iter().take(2).any(|row| !row.cell(0).is_empty() && row.cell(1).is_empty())
}

/// Canvas's row of each column's possible points.
pub(super) fn is_points_possible(row: &Row) -> bool {
    row.cells().any(|cell| cell.to_lowercase().split_whitespace().eq(["points", "possible"]))
}

/// In any language, Blackboard's export starts with the last name, the first name and the
/// username, and the title of a column of grades ends like ` |90001`.
fn blackboard_username(table: &Table) -> Option<usize> {
    let has_number = |title: &str| title.rsplit_once(" |").is_some_and(|it| is_number(it.1));
    table.layout().header().cells().skip(3).any(has_number).then_some(2)
}

fn name_columns(table: &Table, is_worksheet: bool) -> Result<Vec<usize>> {
    let layout = table.layout();
    let first = layout.column(&["First name", "Given name"])?;
    let last = layout.column(&["Last name", "Surname", "Family name"])?;
    Ok(match (layout.column(&NAMES)?, first, last) {
        (Some(whole), ..) => vec![whole],
        // A translated worksheet. Under blind marking its second column is the status, which repeats.
        (None, None, None) if is_worksheet && layout.column(&["Identifier"])?.is_none() => {
            let different = table.rows().iter().map(|row| row.cell(1)).unique().count();
            if 2 * different > table.rows().len() { vec![1] } else { vec![] }
        }
        (None, None, None) if blackboard_username(table).is_some() => vec![1, 0],
        // Canvas's export in another language.
        (None, None, None) if layout.column(&["ID"])? == Some(1) && has_points_row(table) => {
            vec![0]
        }
        (None, first, last) => first.into_iter().chain(last).collect(),
    })
}
