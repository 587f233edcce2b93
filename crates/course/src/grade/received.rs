//! When the platform received each team's work.

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::class::Team;
use crate::gradebook::{Roster, RosterRow};
use crate::late::Deadline;
use crate::submissions::Submissions;
use crate::time::{DayOrder, parse_time};

/// The times that the instructor's table, or else the download's own names, give.
pub(super) struct Times<'a> {
    table: Option<&'a Roster>,
    uses_names: bool,
    order: Option<DayOrder>,
    zone: &'a TimeZone,
}

impl<'a> Times<'a> {
    /// `given` is the table of `--times`.
    pub(super) fn new(
        deadline: &'a Deadline,
        given: Option<&'a Roster>,
        gradebook: Option<&'a Roster>,
        submissions: &Submissions,
        warnings: &mut Vec<String>,
    ) -> Self {
        let zone = &deadline.zone;
        // Without a due date no time matters, so none can be in the way.
        let Some(due) = deadline.due else {
            return Self { table: None, uses_names: false, order: None, zone };
        };
        let table = given.or(gradebook);
        let cells =
            table.iter().flat_map(|it| &it.students).filter_map(|row| row.submitted.as_ref());
        let in_names = submissions.all.iter().flat_map(|submission| &submission.times);
        let all = cells.chain(in_names).collect_vec();
        let order = DayOrder::of(&all.iter().map(|time| time.as_str()).collect_vec(), due);
        // An export in a language whose dates we cannot read is no fault of any one student's.
        let causes = all.iter().map(|time| parse_time(time, zone, order).err());
        if let Some(cause) = causes.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop())
            && given.is_none()
        {
            warnings.push(format!("the platform's times are not used, so give --times: {cause}"));
            return Self { table: None, uses_names: false, order, zone };
        }
        Self { table, uses_names: true, order, zone }
    }

    /// The time of the team's last upload, if it is known.
    pub(super) fn of(&self, team: &Team) -> Result<Option<Timestamp>> {
        let read = |time: &String| parse_time(time, self.zone, self.order);
        let in_row = |row: &RosterRow| {
            let place = || self.table.map(|table| table.place(row)).unwrap_or_default();
            row.submitted.as_ref().map(|time| read(time).with_context(place))
        };
        let in_table = self.rows_of(team).into_iter().filter_map(in_row);
        if let Some(latest) = in_table.process_results(|times| times.max())? {
            return Ok(Some(latest));
        }
        let in_names = team.submissions().into_iter().flat_map(|submission| &submission.times);
        in_names.filter(|_| self.uses_names).map(read).process_results(|times| times.max())
    }

    /// The rows of the table that are about `team`.
    pub(super) fn rows_of(&self, team: &Team) -> Vec<&'a RosterRow> {
        let Some(table) = self.table else { return Vec::new() };
        let of_group = team.group.iter().flat_map(|name| table.find(std::slice::from_ref(name)));
        let own = team.members.iter().flat_map(|member| table.find(&member.ids));
        // A group called `2` is not the student with that id.
        own.chain(of_group.filter(|row| row.id.parse::<u64>().is_err())).collect()
    }
}
