//! Sorts the files of a download by who sent them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::tz::TimeZone;

use super::canvas::{CanvasNames, NameOf};
use super::choose::{Answers, choose};
use super::download::{Download, Entry, Location};
use super::expected::ExpectedFiles;
use super::platform::{ParsedName, Platform};
use super::unpack::Unpacker;
use crate::time::parse_time;

/// Everything that a class handed in.
pub(crate) struct Submissions {
    pub platform: Platform,
    /// In order of id.
    pub all: Vec<Submission>,
    /// Names in the download that belong to no student.
    pub unclaimed: Vec<String>,
    download: Download,
}

/// What one student or group handed in.
#[derive(Default)]
pub(crate) struct Submission {
    pub id: String,
    /// A platform writes one name for each id. More than one means that something is wrong.
    pub names: BTreeSet<String>,
    /// Whether the platform calls it late, if it says.
    pub late: Option<bool>,
    /// When the platform received each upload, if its names say.
    pub times: BTreeSet<String>,
    pub uploads: Vec<Upload>,
}

pub(crate) struct Upload {
    /// Its path without the part that the platform added.
    pub path: String,
    /// Higher for a later upload. On Canvas, it is the attachment's id.
    pub number: Option<u64>,
    location: Location,
}

impl Submission {
    pub(crate) fn name(&self) -> &str {
        self.names.first().filter(|name| !name.is_empty()).unwrap_or(&self.id)
    }
}

impl Submissions {
    /// Sorts `download`, which was made for the assignment called `assignment`.
    pub(crate) fn new(download: Download, assignment: &str, name_of: NameOf) -> Result<Self> {
        let platform = download.platform;
        let canvas = CanvasNames::new(download.entries.iter().map(|it| it.top().0), name_of);
        let receipts = blackboard_receipts(&download);
        let (mut all, mut unclaimed) = (BTreeMap::<String, Submission>::new(), BTreeSet::new());
        // Only one of Moodle's names can be that of group 0. Of several, none is known to be.
        let named = download.entries.iter().filter_map(|it| platform.parse(it.top().0, it.top().1));
        let zeros: BTreeSet<_> = named.filter(|it| it.id == "0").map(|it| it.name).collect();
        for entry in &download.entries {
            let (top, is_folder, rest) = entry.top();
            let parsed = match platform {
                // These two make no folders, but a file named `../x` looks like one.
                Platform::Canvas => canvas.parse(top),
                Platform::Blackboard => {
                    platform.parse(top, false).map(|it| with_username(it, assignment, &receipts))
                }
                Platform::Moodle if zeros.len() > 1 => {
                    platform.parse(top, is_folder).filter(|it| it.id != "0")
                }
                _ => platform.parse(top, is_folder),
            };
            match parsed.filter(|parsed| !matches!(parsed.id, "" | "..")) {
                Some(parsed) => all.entry(parsed.id.into()).or_default().add(parsed, rest, entry),
                // Brightspace's own list of the download.
                None if platform == Platform::Brightspace && top == "index.html" => {}
                None => drop(unclaimed.insert(if top.is_empty() { &entry.path } else { top })),
            }
        }
        ensure!(
            !all.is_empty(),
            "{} holds no submission: give the zip that Canvas, Moodle, Blackboard or Brightspace \
             made, or a folder that has a folder for each student",
            download.path.display()
        );
        let unclaimed = unclaimed.into_iter().map(Into::into).collect();
        Ok(Self { platform, all: all.into_values().collect(), unclaimed, download })
    }

    /// Finds the answers in all that a student or a group sent. An error is a reason to refuse
    /// all of it, unless it is a `HostFailure`.
    pub(crate) fn answers(&self, sent: &[&Submission], wanted: &ExpectedFiles) -> Result<Answers> {
        let mut unpacker = Unpacker::new(wanted);
        for (sender, submission) in sent.iter().enumerate() {
            for Upload { path, number, location } in &submission.uploads {
                (unpacker.found.sender, unpacker.found.upload) = (sender, *number);
                match location {
                    Location::OnDisk(file) => unpacker.add_from_disk(path, file)?,
                    Location::InZip(index) => {
                        unpacker.add_from_zip(path, &mut self.download.zip(), *index, 0)?;
                    }
                }
            }
        }
        Ok(choose(unpacker.found))
    }
}

impl Submission {
    fn add(&mut self, parsed: ParsedName, rest: &str, entry: &Entry) {
        self.id = parsed.id.into();
        self.names.insert(parsed.name.into());
        self.late = self.late.max(parsed.late);
        let path = [parsed.file, rest].iter().filter(|part| !part.is_empty()).join("/");
        let time = parsed.time.as_ref().and_then(|it| parse_time(it, &TimeZone::UTC, None).ok());
        let number = parsed.upload.or(time.map(|time| time.as_second().unsigned_abs()));
        self.times.extend(parsed.time);
        let is_receipt = path.is_empty() && !entry.top().1;
        if !is_receipt {
            self.uploads.push(Upload { path, number, location: entry.location.clone() });
        }
    }
}

/// The username and the full name behind each `hw1_jdoe`, from Blackboard's receipts, which
/// start with `Name: Jane Doe (jdoe)`.
fn blackboard_receipts(download: &Download) -> BTreeMap<&str, (String, String)> {
    let entries = download.entries.iter().filter(|_| download.platform == Platform::Blackboard);
    let receipts = entries.filter_map(|entry| {
        let parsed = download.platform.parse(&entry.path, false).filter(|it| it.file.is_empty())?;
        let line = download.first_line(&entry.location)?;
        let (name, user) = line.split_once(':')?.1.trim().strip_suffix(')')?.rsplit_once('(')?;
        let fits = parsed.id.ends_with(&format!("_{user}"));
        fits.then(|| (parsed.id, (user.to_owned(), name.trim().to_owned())))
    });
    receipts.collect()
}

fn with_username<'a>(
    parsed: ParsedName<'a>,
    assignment: &str,
    receipts: &'a BTreeMap<&str, (String, String)>,
) -> ParsedName<'a> {
    if let Some((id, name)) = receipts.get(parsed.id) {
        return ParsedName { id, name, ..parsed };
    }
    let after_assignment = parsed.id.strip_prefix(assignment).and_then(|it| it.strip_prefix('_'));
    let id = after_assignment.or(parsed.id.rsplit('_').next()).unwrap_or(parsed.id);
    ParsedName { id, name: id, ..parsed }
}
