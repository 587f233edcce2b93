//! The problems themselves, one file for each topic.
//!
//! Each is a function from its numbers to a `Question`, and one that draws the
//! numbers. What a released problem draws, and in which order, must never change:
//! to ask something else, add a problem with a new name.

mod calls;
mod crashes;
mod launches;
mod memory;
mod queues;
mod replacement;
mod schedules;

use crate::problem::Problem;

/// Every problem, in the order of the course.
pub fn all() -> &'static [Problem] {
    ALL
}

const ALL: &[Problem] = &[
    calls::AMORTISE,
    launches::SWEEP_DESIGN,
    launches::FORK_FORECAST,
    schedules::SCHEDULE_JOBS,
    schedules::EQUAL_BURSTS,
    schedules::NICE_SPLIT,
    schedules::SWITCH_BOUND,
    memory::TRANSLATE_ADDRESS,
    memory::TABLE_SIZE,
    memory::SILENT_ENTRIES,
    replacement::PICK_VICTIMS,
    queues::LITTLES_LAW,
    queues::QUEUE_DELAY,
    crashes::CRASH_SURVIVORS,
];

/// The answers of `question` as the key prints them.
#[cfg(test)]
fn answers(question: &crate::question::Question) -> Vec<String> {
    question.parts.iter().map(|part| part.answer.to_string()).collect()
}
