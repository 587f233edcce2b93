//! A kind of problem, before any student's numbers are put in.

use crate::draw::Random;
use crate::question::Question;

/// One kind of problem.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// The name that `list` shows.
    pub name: &'static str,
    /// The lecture topic.
    pub topic: &'static str,
    /// One line on what it asks.
    pub summary: &'static str,
    pub(crate) pose: fn(&mut Random) -> Question,
}
