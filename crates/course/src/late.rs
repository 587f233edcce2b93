//! Deadlines, and what missing one costs.
//!
//! Only the platform's clock counts. A student can set the date of a commit or of a
//! file in a zip to anything, so nothing here ever sees those.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::id::comparable;

/// When an assignment is due, and its late rule.
#[derive(Clone, Debug)]
pub(crate) struct Deadline {
    pub due: Option<Timestamp>,
    pub penalty: Option<Penalty>,
    /// Later due dates, by each student's id in its [`comparable`] form.
    pub extensions: BTreeMap<String, Timestamp>,
    /// The zone of every time that names none.
    pub zone: TimeZone,
}

/// Percentages of the earned score that late work loses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Penalty {
    pub once: f64,
    pub per_day: f64,
    pub at_most: f64,
    pub grace: SignedDuration,
}

/// What a submission's time means for its score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Late {
    /// The percentage of the earned score that is taken off.
    pub percent: f64,
    /// How we know that it is late.
    pub evidence: String,
}

impl Deadline {
    pub(crate) fn shown(&self, time: Timestamp) -> String {
        time.to_zoned(self.zone.clone()).strftime("%F %R %:z").to_string()
    }

    /// Judges the student who goes by `ids`, from the time at which the platform `received`
    /// the work, or else from whether the platform `flagged` it as late.
    ///
    /// Also returns a note for the instructor, where the evidence does not settle it.
    pub(crate) fn judge(
        &self,
        ids: &[String],
        received: Option<Timestamp>,
        flagged: Option<bool>,
    ) -> (Option<Late>, Option<&'static str>) {
        let extension =
            ids.iter().filter_map(|id| self.extensions.get(&comparable(id))).max().copied();
        let rule = self.penalty.unwrap_or_default();
        let late = |days: u64, evidence| {
            let percent = (rule.once + rule.per_day * days as f64).min(rule.at_most);
            Some(Late { percent, evidence })
        };
        // Work that is due at 23:59 is on time at 23:59:30.
        let received = received.map(|time| {
            Timestamp::from_second(time.as_second() - time.as_second() % 60).unwrap_or(time)
        });
        match (received.zip(extension.or(self.due)), flagged) {
            (Some((received, due)), _) if received.duration_since(due) <= rule.grace => {
                (None, None)
            }
            (Some((received, due)), _) => {
                let days = (received.duration_since(due).as_secs_f64() / 86_400.0).ceil() as u64;
                let evidence =
                    format!("received {}, due {}", self.shown(received), self.shown(due));
                let note = "late by its time, but not by Canvas: was there an extension?";
                (late(days, evidence), (flagged == Some(false)).then_some(note))
            }
            (None, Some(true)) if extension.is_some() || !rule.grace.is_zero() => {
                let note = "Canvas calls it late, but not whether within the grace or the \
                            extension, so nothing is taken off: give --times, and `due` in the assignment";
                (None, Some(note))
            }
            (None, Some(true)) => {
                let note = "Canvas calls it late, but not by how much, so one day is counted: \
                            give --times, and `due` in the assignment";
                (late(1, "Canvas calls it late".into()), (rule.per_day > 0.0).then_some(note))
            }
            (None, Some(false)) => (None, None),
            (None, None) => {
                let note = "the late rule is not applied: it needs a due date and --times, because \
                            a student can set the dates of commits and files";
                (None, self.penalty.map(|_| note))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        crate::time::parse_time(text, &TimeZone::fixed(jiff::tz::offset(-5)), None).unwrap()
    }

    #[test]
    fn each_day_begun_costs_more_up_to_the_cap() {
        let grace = SignedDuration::from_mins(10);
        let deadline = Deadline {
            due: Some(at("2027-02-01 12:00")),
            penalty: Some(Penalty { once: 5.0, per_day: 10.0, at_most: 30.0, grace }),
            extensions: [("ill".into(), at("2027-02-03 12:00"))].into(),
            zone: TimeZone::UTC,
        };
        let cost = |id: &str, time| {
            deadline.judge(&[id.into()], Some(at(time)), None).0.map(|late| late.percent)
        };
        assert_eq!(cost("well", "2027-02-01 12:10:59"), None);
        assert_eq!(cost("well", "2027-02-01 12:11"), Some(15.0));
        assert_eq!(cost("well", "2027-02-02 12:00"), Some(15.0));
        assert_eq!(cost("well", "2027-02-02 12:01"), Some(25.0));
        assert_eq!(cost("well", "2027-03-01 12:00"), Some(30.0));
        assert_eq!(cost("ill", "2027-02-03 12:00"), None);
        assert_eq!(cost("ill", "2027-02-03 13:00"), Some(15.0));

        let note = |flagged| deadline.judge(&[], Some(at("2027-02-02")), Some(flagged)).1;
        assert!(note(true).is_none() && note(false).is_some());
    }
}
