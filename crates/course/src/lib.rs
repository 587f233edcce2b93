//! Running a course: assignments, handouts, submissions and gradebooks.
//!
//! An [`Assignment`] says what is set, a [`Marker`] scores one student's answers to it, and
//! [`Grading`] does that for a whole class. This crate never judges an answer itself.

// Some of what an assignment offers is used only for a class.
#![cfg_attr(not(feature = "class"), allow(dead_code))]

mod assignment;
mod id;
mod late;
mod marker;
mod points;
mod time;

pub use assignment::Assignment;
pub use marker::{Marker, typed_answers};

#[cfg(feature = "class")]
mod autograde;
#[cfg(feature = "class")]
mod digest;
#[cfg(feature = "class")]
mod files;
#[cfg(feature = "class")]
mod grade;
#[cfg(feature = "class")]
mod gradebook;
#[cfg(feature = "class")]
mod handout;
#[cfg(feature = "class")]
mod pack;
#[cfg(feature = "class")]
mod submissions;

#[cfg(feature = "class")]
#[doc(hidden)]
pub use handout::init_with_book;
#[cfg(feature = "class")]
pub use {
    autograde::gradescope_senders,
    grade::{Grading, Shard, Summary},
    gradebook::{ClassList, ids_in_roster},
    handout::{Changes, Handout, Service, init},
    pack::{Packed, pack},
};
