//! The small values of lab.toml. Each is checked as it is read, so an error has its line.

use std::fmt;
use std::path::{Component, Path};

use nix::errno::Errno;
use nix::sys::signal::Signal;
use oslab_sys::child::Ending;
use serde::Deserialize;

const UNITS: [(&str, u64); 4] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number that is not negative, or a string")]
enum NumberOrText {
    Number(u64),
    Text(String),
}

/// A number of bytes, written as `4096` or `"4 KiB"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "NumberOrText")]
pub(crate) struct Size(pub(crate) u64);

impl TryFrom<NumberOrText> for Size {
    type Error = String;

    fn try_from(written: NumberOrText) -> Result<Self, String> {
        let text = match written {
            NumberOrText::Number(bytes) => bytes.to_string(),
            NumberOrText::Text(text) => text,
        };
        let bytes = text.parse().map(|oslab_sys::size::Size(bytes)| bytes).ok();
        bytes.filter(|&bytes| bytes <= 1 << 44).map(Self).ok_or(format!(
            "{text:?} is not a size: write a number of B, KiB, MiB or GiB, up to 16 TiB"
        ))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, bytes)| self.0 > 0 && self.0.is_multiple_of(*bytes)) {
            Some((unit, bytes)) => write!(f, "{} {unit}", self.0 / bytes),
            None => write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" }),
        }
    }
}

/// Hundredths of a point, so that the parts of a lab add up exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Points(pub(crate) u32);

impl TryFrom<f64> for Points {
    type Error = &'static str;

    fn try_from(points: f64) -> Result<Self, Self::Error> {
        let sensible = (0.0..=100_000.0).contains(&points);
        sensible.then(|| Self((points * 100.0).round() as u32)).ok_or("points go from 0 to 100000")
    }
}

/// How a case expects the program to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "NumberOrText")]
pub(crate) enum Exit {
    Status(u8),
    Signal(Signal),
}

impl Exit {
    pub(crate) fn ending(self) -> Ending {
        match self {
            Self::Status(status) => Ending::Exited(status.into()),
            Self::Signal(signal) => Ending::Killed(signal as i32),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "status {status}"),
            Self::Signal(signal) => write!(f, "an end by {signal}"),
        }
    }
}

impl Default for Exit {
    fn default() -> Self {
        Self::Status(0)
    }
}

impl TryFrom<NumberOrText> for Exit {
    type Error = String;

    fn try_from(written: NumberOrText) -> Result<Self, String> {
        Ok(match written {
            NumberOrText::Number(status) => {
                Self::Status(status.try_into().or(Err("an exit status goes from 0 to 255"))?)
            }
            NumberOrText::Text(name) => Self::Signal(SignalName::try_from(name)?.0),
        })
    }
}

/// A signal, written as `"SIGTERM"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SignalName(pub(crate) Signal);

impl TryFrom<String> for SignalName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map(Self).or(Err(format!("{name:?} is not a signal, such as \"SIGTERM\"")))
    }
}

/// An error of a system call, written as `"EINTR"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ErrorName(pub(crate) Errno);

impl TryFrom<String> for ErrorName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mut errors = (1..=libc::EHWPOISON).map(Errno::from_raw);
        let error = errors.find(|errno| format!("{errno:?}") == name);
        error.map(Self).ok_or(format!("{name:?} is not an error of errno(3), such as \"EINTR\""))
    }
}

/// Permission bits, written as `"644"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Mode(pub(crate) u32);

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(digits: String) -> Result<Self, String> {
        let bits = u32::from_str_radix(&digits, 8).ok().filter(|&bits| bits <= 0o777);
        bits.map(Self).ok_or(format!("{digits:?} is not a mode, such as \"644\""))
    }
}

/// A path that stays inside the folder of a case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(pub(crate) String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let downwards = Path::new(&path).components().all(|it| matches!(it, Component::Normal(_)));
        if path.is_empty() || path.contains('\0') || !downwards {
            return Err(format!(
                "{path:?} is not a path inside the case's folder, such as \"a/b\""
            ));
        }
        Ok(Self(path))
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The least and the most that a count may be.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bounds {
    pub(crate) min: Option<u64>,
    pub(crate) max: Option<u64>,
    pub(crate) why: Option<String>,
}

/// Whether `name` can go in a command or a file name as it is.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
