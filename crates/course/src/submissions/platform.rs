//! How each platform writes a student's id into the names in its download.

use serde::{Deserialize, Serialize};

use super::names::archive;
use crate::id::is_number;

/// Where a class's submissions came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Platform {
    Canvas,
    Moodle,
    Blackboard,
    Brightspace,
    /// A folder or an archive for each student, named by the student's id.
    Folders,
}

/// What a name at the top of a download says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ParsedName<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// The student's own name for the file; empty where the platform chose all of it.
    pub file: &'a str,
    /// A number that is higher for a later upload.
    pub upload: Option<u64>,
    /// Whether the platform calls it late, if it says.
    pub late: Option<bool>,
    /// When the platform received it, if it says.
    pub time: Option<String>,
}

impl Platform {
    /// The platform that wrote most of these names, each given with whether it is a folder.
    pub(super) fn of(names: &[(&str, bool)]) -> Self {
        let votes = |platform: Self| {
            let fits = |name: &&(&str, bool)| platform.parse(name.0, name.1).is_some();
            // Almost any name will do for `Folders`, so it gets half a vote.
            names.iter().filter(fits).count() * if platform == Self::Folders { 1 } else { 2 }
        };
        // Of equals the last wins.
        let all = [Self::Folders, Self::Canvas, Self::Brightspace, Self::Blackboard, Self::Moodle];
        let cast = all.into_iter().filter(|platform| votes(*platform) > 0);
        cast.max_by_key(|platform| votes(*platform)).unwrap_or(Self::Folders)
    }

    /// Reads `name`, or gives `None` if it belongs to no student.
    pub(super) fn parse(self, name: &str, is_folder: bool) -> Option<ParsedName<'_>> {
        match self {
            Self::Canvas | Self::Blackboard if is_folder => None,
            Self::Canvas => canvas_readings(name).next(),
            Self::Moodle => moodle(name),
            Self::Blackboard => blackboard(name),
            Self::Brightspace => brightspace(name),
            Self::Folders if is_folder => {
                Some(ParsedName { id: name, name, ..ParsedName::default() })
            }
            Self::Folders => {
                let (id, _) = archive(name)?;
                Some(ParsedName { id, name: id, file: name, ..ParsedName::default() })
            }
        }
    }
}

/// `doejane[_LATE]_4711_90210_copy.rs`, or `[LATE_]anon_aB3xZ_90210_copy.rs` when marking is
/// anonymous. Text typed into the page ends in `_4711_text.html`.
///
/// Both the sender's name and the file's may hold underscores and numbers, so there can be
/// several readings. They come from the left.
pub(super) fn canvas_readings(whole: &str) -> impl Iterator<Item = ParsedName<'_>> {
    whole.match_indices('_').filter_map(|(at, _)| {
        let (before, after) = (&whole[..at], &whole[at + 1..]);
        let (id, rest) = after.split_once('_')?;
        // Older versions write it in lower case.
        let marked = ["_LATE", "_late", "-late"].iter().find_map(|mark| before.strip_suffix(mark));
        let marked = marked.or(before.strip_prefix("LATE_"));
        let (name, late) = (marked.unwrap_or(before), Some(marked.is_some()));
        let (upload, file) = match rest {
            "text.html" | "link.html" => (None, rest),
            _ => rest.split_once('_').and_then(|(n, file)| Some((Some(n.parse().ok()?), file)))?,
        };
        let parsed = ParsedName { id, name, file, upload, late, time: None };
        (is_number(id) || name == "anon").then_some(parsed)
    })
}

/// `Jane Doe_4711_assignsubmission_file`, perhaps followed by `_` and a file's name.
fn moodle(whole: &str) -> Option<ParsedName<'_>> {
    let (student, plugin) = whole.split_once("_assignsubmission_")?;
    // The students who are in no group share group 0, whose folder has no number.
    let (name, id) =
        student.rsplit_once('_').filter(|(_, id)| is_number(id)).unwrap_or((student, "0"));
    let file = plugin.split_once('_').map_or("", |(_, file)| file);
    Some(ParsedName { id, name, file, ..ParsedName::default() })
}

/// `hw1_jdoe_attempt_2027-02-01-10-00-00`, and then `_copy.rs`, or `.txt` for the receipt.
///
/// The `id` is still `hw1_jdoe`, because either half may hold underscores.
fn blackboard(whole: &str) -> Option<ParsedName<'_>> {
    const STAMP: &str = "_0000-00-00-00-00-00";
    let is_stamp = |at: &usize| {
        let fits = |(got, shape): (u8, u8)| got == shape || shape == b'0' && got.is_ascii_digit();
        whole.get(*at..at + STAMP.len()).is_some_and(|it| it.bytes().zip(STAMP.bytes()).all(fits))
    };
    let at = whole.match_indices('_').map(|found| found.0).find(is_stamp)?;
    // The word `attempt` is translated.
    let (id, _) = whole[..at].rsplit_once('_').filter(|(id, _)| id.contains('_'))?;
    let (stamp, rest) = whole[at + 1..].split_at(STAMP.len() - 1);
    Some(ParsedName {
        id,
        name: id,
        file: if rest == ".txt" { "" } else { rest.strip_prefix('_')? },
        upload: stamp.replace('-', "").parse().ok(),
        time: Some(format!("{} {}", &stamp[..10], stamp[11..].replace('-', ":"))),
        late: None,
    })
}

/// `4711-90210 - Jane Doe - Feb 1, 2027 930 PM`, perhaps followed by ` - ` and a file's name.
fn brightspace(whole: &str) -> Option<ParsedName<'_>> {
    let mut parts = whole.splitn(4, " - ");
    let (id, assignment) = parts.next()?.split_once('-')?;
    let (name, time) = (parts.next()?, parts.next()?);
    // On a 24-hour clock, nothing but its place marks `2130` as the time.
    let time = match time.rsplit_once(' ') {
        Some((day, clock)) if is_number(clock) && (3..=4).contains(&clock.len()) => {
            let (hours, minutes) = clock.split_at(clock.len() - 2);
            format!("{day} {hours}:{minutes}")
        }
        _ => time.into(),
    };
    let file = parts.next().unwrap_or_default();
    let parsed = ParsedName { id, name, file, time: Some(time), ..ParsedName::default() };
    (is_number(id) && is_number(assignment)).then_some(parsed)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Platform::*;
    use super::*;

    #[test]
    fn every_form_gives_the_id_and_the_students_own_file_name() {
        let forms = [
            (Canvas, "doejane_47_9_copy.rs", ("47", "copy.rs", Some(false))),
            (Canvas, "van_doe_LATE_47_9_1_2_x.zip", ("47", "1_2_x.zip", Some(true))),
            (Canvas, "doe_late_47_text.html", ("47", "text.html", Some(true))),
            (Canvas, "doe--jo-late_47_9_x.rs", ("47", "x.rs", Some(true))),
            (Canvas, "slate_47_9_x.rs", ("47", "x.rs", Some(false))),
            (Canvas, "_47_9_copy.rs", ("47", "copy.rs", Some(false))),
            (Canvas, "LATE_anon_aB3xZ_9_copy.rs", ("aB3xZ", "copy.rs", Some(true))),
            (Moodle, "Zoë Doe_47_assignsubmission_file", ("47", "", None)),
            (Moodle, "Doe 2_47_assignsubmission_file_", ("47", "", None)),
            (Moodle, "Doe_47_assignsubmission_file_a_b.rs", ("47", "a_b.rs", None)),
            (Blackboard, "a_1_2_attempt_2027-02-01-10-00-00_x_y.c", ("a_1_2", "x_y.c", None)),
            (Brightspace, "47-9 - Jo Doe - Feb 1, 2027 930 PM - a - b.c", ("47", "a - b.c", None)),
            (Folders, "jdoe.TAR.GZ", ("jdoe", "jdoe.TAR.GZ", None)),
        ];
        for (platform, name, expected) in forms {
            assert_eq!(Platform::of(&[(name, false), ("notes.txt", false)]), platform, "{name}");
            let parsed = platform.parse(name, false).unwrap();
            assert_eq!((parsed.id, parsed.file, parsed.late), expected, "{name}");
        }
    }

    proptest! {
        #[test]
        fn no_file_name_changes_whose_it_is(
            file in "([0-9]{1,3}|_|LATE|anon|_assignsubmission_|_2027-02-09-10-00-00| - |é){0,9}"
        ) {
            let starts = [
                (Canvas, "doe_47_9_", "47"),
                (Moodle, "Doe_47_assignsubmission_file_", "47"),
                (Blackboard, "hw_47_attempt_2027-02-01-10-00-00_", "hw_47"),
                (Brightspace, "47-9 - Doe - Feb 1, 2027 930 PM - ", "47"),
            ];
            for (platform, start, id) in starts {
                let name = format!("{start}{file}");
                prop_assert_eq!(platform.parse(&name, false).unwrap().id, id);
            }
        }
    }
}
