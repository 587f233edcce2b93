//! Who is graded together: each student alone, or the members of a group.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::enrol::{Member, NOT_LISTED, could_be, enrol, ids_in};
use super::groups::{Group, is_same_group};
use crate::gradebook::{Roster, RosterRow};
use crate::id::comparable;
use crate::submissions::{Platform, Submission, Submissions};

/// The students who share one result. Most teams have one member.
#[derive(Default)]
pub(super) struct Team<'a> {
    pub group: Option<String>,
    /// In order of id. There is at least one.
    pub members: Vec<Member<'a>>,
    /// What was handed in under the group's own name.
    pub joint: Vec<&'a Submission>,
}

impl<'a> Team<'a> {
    /// All that was handed in by the group or by any of its members.
    pub(super) fn submissions(&self) -> Vec<&'a Submission> {
        let own = self.members.iter().filter_map(|member| member.submission);
        self.joint.iter().copied().chain(own).collect()
    }

    /// Every id of every member, and the group's name.
    pub(super) fn ids(&self) -> Vec<String> {
        let members = self.members.iter().flat_map(|member| &member.ids);
        members.cloned().chain(self.group.as_ref().map(|name| name.to_lowercase())).collect()
    }
}

/// Finds students by any of their ids. An id that two students have finds the one whose main
/// id it is.
pub(super) struct IdIndex<T>(BTreeMap<String, T>);

impl<T: Copy> IdIndex<T> {
    pub(super) fn new<'m>(members: impl Iterator<Item = (T, &'m Member<'m>)> + Clone) -> Self {
        let others = members.clone().flat_map(|(at, it)| it.ids.iter().map(move |id| (id, at)));
        let main = members.map(|(at, member)| (&member.id, at));
        Self(others.chain(main).map(|(id, at)| (comparable(id), at)).collect())
    }

    pub(super) fn get(&self, id: &str) -> Option<T> {
        self.0.get(&comparable(id)).copied()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Everyone, in order of each team's first id.
pub(super) fn teams<'a>(
    assignment: &str,
    submissions: &'a Submissions,
    roster: Option<&Roster>,
    mut groups: Vec<Group>,
) -> Result<Vec<Team<'a>>> {
    let platform = submissions.platform;
    if let Some(roster) = roster.filter(|_| platform == Platform::Moodle) {
        add_moodle_groups(&mut groups, submissions, roster);
    }
    let listed: BTreeSet<_> =
        groups.iter().flat_map(|group| &group.members).map(|it| comparable(&it.0)).collect();
    let named_group = |submission: &Submission| match platform {
        Platform::Canvas | Platform::Moodle | Platform::Brightspace => {
            groups.iter().position(|group| group.is_called(submission.name()))
        }
        // A group may be called `2`, and so may a student.
        _ if listed.contains(&comparable(&submission.id)) => None,
        _ => {
            let ids = ids_in(&submission.id, assignment);
            groups.iter().position(|group| ids.iter().any(|id| group.is_called(id)))
        }
    };

    let team = |group: &Group| Team { group: Some(group.name.clone()), ..Team::default() };
    let (mut teams, mut members) = (groups.iter().map(team).collect_vec(), Vec::new());
    let mut team_of = BTreeMap::new();
    for submission in &submissions.all {
        match named_group(submission) {
            Some(at) if platform != Platform::Canvas => teams[at].joint.push(submission),
            group => {
                // Canvas files a group's work under the id of one member.
                team_of.extend(group.map(|at| (members.len(), at)));
                members.push(Member::sender_of(submission, assignment));
            }
        }
    }
    if let Some(roster) = roster {
        enrol(&mut members, roster, platform)?;
    }

    let index = IdIndex::new(members.iter().enumerate());
    for (at, group) in groups.iter().enumerate() {
        for (id, place) in group.members.iter().unique_by(|member| comparable(&member.0)) {
            let member = index.get(id).unwrap_or_else(|| {
                let notes = roster.map(|_| NOT_LISTED.into()).into_iter().collect();
                members.push(Member { notes, ..Member::new(id, assignment) });
                members.len() - 1
            });
            if let Some(other) = team_of.insert(member, at).filter(|other| *other != at) {
                bail!("{place}: `{id}` is in the group `{}` too", groups[other].name);
            }
        }
    }
    for (at, member) in members.into_iter().enumerate().sorted_by(|a, b| a.1.id.cmp(&b.1.id)) {
        match team_of.get(&at) {
            Some(&team) => teams[team].members.push(member),
            None => teams.push(Team {
                group: member.group.clone(),
                members: vec![member],
                joint: vec![],
            }),
        }
    }
    if let Some(roster) = roster.filter(|_| platform == Platform::Moodle) {
        teams.iter_mut().for_each(|team| note_strays(team, roster));
    }
    teams.sort_by(|a, b| a.members[0].id.cmp(&b.members[0].id));
    Ok(teams)
}

/// Moodle names a group's folder after the group, and its worksheet says who is in which.
/// The instructor's own table has the last word on anyone whom it lists.
fn add_moodle_groups(groups: &mut Vec<Group>, submissions: &Submissions, roster: &Roster) {
    let ids = groups.iter().flat_map(|group| &group.members);
    let listed: BTreeSet<_> =
        ids.flat_map(|it| roster.with_any_id(&it.0)).map(|it| it.line).collect();
    for submission in &submissions.all {
        let (name, rows) = (submission.name(), roster.find(std::slice::from_ref(&submission.id)));
        // Under blind marking a row has no name, and would fit any group.
        if rows.iter().any(|row| !row.name.trim().is_empty() && could_be(name, &row.name)) {
            continue;
        }
        let members = roster.in_group(name).into_iter().filter(|row| !listed.contains(&row.line));
        let members =
            members.map(|row: &RosterRow| (row.id.clone(), roster.place(row))).collect_vec();
        match groups.iter_mut().find(|group| is_same_group(&group.name, name)) {
            Some(group) => group.members.extend(members),
            None if members.is_empty() => {}
            None => groups.push(Group { name: name.into(), members }),
        }
    }
}

/// Moodle hands a group's feedback file to those whom it takes for its members.
fn note_strays(team: &mut Team, roster: &Roster) {
    let Some(name) = team.joint.first().map(|sent| sent.name()) else { return };
    let rows = roster.in_group(name);
    for member in team.members.iter_mut().filter(|member| member.is_listed && !rows.is_empty()) {
        if !rows.iter().any(|row| row.id == member.id) {
            member.notes.push(format!(
                "add this student to {name} in Moodle, or they will not get its feedback file"
            ));
        }
    }
}
