//! Paper problems, different for each student.
//!
//! A [`Sheet`] is a pure function of an assignment's name and a student's id, so
//! nothing is stored: the student, the grader and the key all make the same
//! sheet again. The answers come from the same models as the examples use.
//!
//! This crate reads and writes no file.

mod answer;
mod draw;
mod form;
mod kinds;
mod paper;
mod problem;
mod question;
mod sheet;
mod typed;

pub use form::{FILE_NAME, student_in};
pub use kinds::all;
pub use paper::pages;
pub use problem::Problem;
pub use sheet::Sheet;
