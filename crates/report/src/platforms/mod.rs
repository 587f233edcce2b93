//! A verdict as a grading platform reads it. docs/platforms.md names the sources.
//!
//! Students read these results, so a hidden case shows only as points. And none of them gives a
//! score to what could not be judged: each uses its platform's own way of having no score.

mod autolab;
mod classroom50;
mod gradescope;
#[cfg(test)]
mod tests;
mod wording;

pub use autolab::autolab;
pub use classroom50::{classroom50, classroom50_release};
pub use gradescope::gradescope;
