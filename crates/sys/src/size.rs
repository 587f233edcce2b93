//! Sizes and counts as people and sysfs write them: `32768`, `32K`, `1.5 MiB`, `100k`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A number of bytes. K, M and G are powers of two, as they are for caches and pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.trim().to_lowercase();
        let bare = plain.strip_suffix("ib").or(plain.strip_suffix('b')).unwrap_or(&plain);
        let size = scaled(bare, 1024).map(Self);
        size.with_context(|| format!("{text:?} is not a size such as 8192, 32K or 1M"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, name) = match self.0 {
            ..0x400 => (1.0, "B"),
            0x400..0x10_0000 => (1024.0, "KiB"),
            _ => (1024.0 * 1024.0, "MiB"),
        };
        f.pad(&format!("{} {name}", (self.0 as f64 / unit * 10.0).round() / 10.0))
    }
}

/// A count of things other than bytes, in which k is a thousand and m is a million.
pub fn count(text: &str) -> Option<u64> {
    scaled(&text.trim().to_lowercase(), 1000)
}

/// The value of a number that may end in k, m, g or t, if that value is whole.
fn scaled(text: &str, kilo: u128) -> Option<u64> {
    let (number, power) = [('k', 1), ('m', 2), ('g', 3), ('t', 4)]
        .into_iter()
        .find_map(|(suffix, power)| Some((text.strip_suffix(suffix)?, power)))
        .unwrap_or((text, 0));
    let number = number.trim().replace('_', "");
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    // In much of the world 1.000 is a thousand, so it must not pass for 1.
    if power == 0 && fraction.len() == 3 {
        return None;
    }
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_u128.checked_pow(fraction.len() as u32)?;
    let value = digits.checked_mul(kilo.pow(power))?;
    value.is_multiple_of(divisor).then(|| u64::try_from(value / divisor).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_size() {
        for text in ["1572864", "1536K", " 1536 kB", "1.5MiB", "1_572_864 B"] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), "1.5 MiB");
        }
        for text in ["", "K", "-8K", "0.3", "8 ways", "1e30"] {
            assert!(text.parse::<Size>().unwrap_err().to_string().contains("not a size"));
        }
    }

    #[test]
    fn a_count_is_in_thousands() {
        assert_eq!(["100K", "1.1k", "2m"].map(count), [100_000, 1100, 2_000_000].map(Some));
        assert_eq!(["2.5", "1.000", "1kb", "99999999999g"].map(count), [None; 4]);
    }
}
