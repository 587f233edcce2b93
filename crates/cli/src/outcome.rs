//! How a command went.

use oslab_report::Status;

/// The number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Fine = 0,
    CheckFailed = 1,
    Error = 2,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        match status {
            Status::Error => Self::Error,
            Status::Fail => Self::CheckFailed,
            Status::Pass | Status::Differs | Status::Skip | Status::NotStarted => Self::Fine,
        }
    }
}
