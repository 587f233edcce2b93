//! The file that a student types answers into.
//!
//! ```text
//! version = 1
//!
//! [hw1]
//! student = 1234567
//! # The question, as a comment.
//! table-size.a = 16 KiB
//! ```
//!
//! It has a section for each assignment, and one for practice.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::typed::plain;

/// The file's name in the folder of answers.
pub const FILE_NAME: &str = "problems.txt";

pub(crate) const HEAD: &str = "\
# Type each answer after its \"=\". Units, 0x and decimal commas are understood.
# A measure is right within 1 %; a count or an address must be exact.
version = 1
";

/// The name of the section for practice.
pub(crate) const PRACTICE: &str = "practice sheet";

/// The student whose sheet the section for `assignment` answers; `None` is the practice sheet.
pub fn student_in(text: &str, assignment: Option<&str>) -> Result<Option<String>> {
    let section = Section::read(text, assignment.unwrap_or(PRACTICE))?;
    Ok(section.values("student").last().map(|(_, student)| student.clone()))
}

/// The `key = value` lines of one section: by key, each with its line number.
#[derive(Debug, Default)]
pub(crate) struct Section {
    lines: BTreeMap<String, Vec<(usize, String)>>,
    /// For a key that has a value under another heading, the line and that heading.
    elsewhere: BTreeMap<String, (usize, String)>,
}

impl Section {
    /// Lines above the first heading count for every section, so a file typed
    /// from nothing needs no heading. Any other text is the student's own notes.
    pub(crate) fn read(text: &str, name: &str) -> Result<Self> {
        let (mut section, mut is_inside, mut last_heading) = (Self::default(), true, None);
        // Answers on another sheet are for other numbers, so they have not strayed.
        let (mut student_above, mut is_a_sheet) = (Vec::new(), false);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, number) in text.split(['\n', '\r']).zip(1..) {
            let line = line.trim();
            let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            let is_ours = |heading: &&str| without_gaps(heading) == without_gaps(name);
            if let Some(heading) = heading.filter(|it| is_ours(it) || !is_chart(it)) {
                (is_inside, is_a_sheet) = (is_ours(&heading), heading == PRACTICE);
                last_heading = Some(heading);
            } else if let Some((key, value)) =
                uncommented(line).split_once(['=', ':', '\t', '＝', '：'])
            {
                let value = value
                    .trim_start_matches(['=', ':', ' ', '\t'])
                    .trim_matches(['"', '“', '”'])
                    .trim();
                let key = normal_key(key);
                // `Version: final` is a note of the student's.
                if key == "version" && value.parse().is_ok_and(|version: u32| version > 1) {
                    bail!(
                        "{FILE_NAME}:{number}: this is version {value}, and this oslab reads version 1; update oslab"
                    );
                }
                if key == "student" && last_heading.is_none() {
                    student_above.push((number, value.to_owned()));
                } else if is_inside {
                    section.lines.entry(key).or_default().push((number, value.to_owned()));
                } else if key == "student" {
                    is_a_sheet = true;
                } else if let Some(heading) =
                    last_heading.filter(|_| !value.is_empty() && !is_a_sheet)
                {
                    section.elsewhere.insert(key, (number, heading.into()));
                }
            }
        }
        // `Student: Alex Doe` at the top is only a title, if the section has an id of its own.
        if section.values("student").is_empty() {
            section.lines.insert("student".into(), student_above);
        }
        Ok(section)
    }

    /// What was typed for `key`, with the blanks left out.
    pub(crate) fn values(&self, key: &str) -> Vec<&(usize, String)> {
        let lines = self.lines.get(&normal_key(key)).into_iter().flatten();
        lines.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// Words to add where `key` has no answer here, if it has one under another heading.
    pub(crate) fn stray(&self, key: &str) -> Option<String> {
        let (line, heading) = self.elsewhere.get(&normal_key(key))?;
        Some(format!("line {line} does not count, because it is under the heading [{heading}]"))
    }

    /// The line on which `problem` last got new numbers, and how often it has been drawn.
    pub(crate) fn round(&self, problem: &str) -> (usize, u32) {
        let lines = self.values(&format!("{problem}.round")).into_iter();
        lines
            .filter_map(|(line, round)| Some((*line, round.parse().ok()?)))
            .next_back()
            .unwrap_or((0, 1))
    }

    /// Whether it has a line for `key`, even a blank one.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.lines.contains_key(&normal_key(key))
    }
}

/// Whether `[inside]` is a student's chart, such as `[A 0-13] [B 13-17]`.
fn is_chart(inside: &str) -> bool {
    let has_digit = |bar: &str| bar.contains(|c: char| c.is_ascii_digit());
    inside.contains(']') && inside.split(']').all(has_digit)
}

fn without_gaps(heading: &str) -> String {
    plain(heading).replace(' ', "")
}

fn uncommented(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}

/// `Table-Size (a)` is the same key as `table-size.a`.
fn normal_key(key: &str) -> String {
    plain(key).chars().filter(|c| c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_its_own_section_however_it_was_saved() {
        let text = "\u{feff}My answers\r\n\r\n[HW1]\r\nTable Size (A):\t 16 KiB # sure\r\n[hw2]\rtable-size.a = 3";
        assert_eq!(
            Section::read(text, "hw1").unwrap().values("table-size.a"),
            [&(4, "16 KiB".into())]
        );
        assert_eq!(Section::read(text, "hw2").unwrap().values("table-size.a"), [&(6, "3".into())]);
    }

    #[test]
    fn a_title_is_neither_a_version_nor_the_id() {
        let text = "Student: Alex Doe\nVersion: final\n[HW 1]\nstudent = adoe\n";
        assert_eq!(Section::read(text, "hw1").unwrap().values("student"), [&(4, "adoe".into())]);
        assert_eq!(student_in("student = adoe\n[hw1]", Some("hw1")).unwrap().unwrap(), "adoe");
    }

    #[test]
    fn a_note_in_brackets_hides_no_answer_in_silence() {
        let section =
            Section::read("[hw1]\n[A 0-3] [B 3-7]\na = 1\n[notes]\nb = 2", "hw1").unwrap();
        assert_eq!(section.values("a"), [&(3, "1".into())]);
        assert!(section.stray("b").unwrap().contains("line 5 does not count"));
    }

    #[test]
    fn a_draft_and_another_sheet_do_not_count() {
        let text = "[hw1]\na = 1\n[old try] [ignore]\na = 2\n[hw2]\nstudent = adoe\nb = 3";
        let section = Section::read(text, "hw1").unwrap();
        assert_eq!((section.values("a"), section.stray("b")), (vec![&(2, "1".into())], None));
    }

    #[test]
    fn a_later_version_is_refused_by_line() {
        let refusal = Section::read("\nversion = 2", "hw1").unwrap_err().to_string();
        assert!(refusal.starts_with("problems.txt:2:"), "{refusal}");
    }
}
