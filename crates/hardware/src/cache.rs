//! A model of a set-associative cache with LRU replacement. It is pure: no I/O, no clock.
//!
//! Memory is cut into lines. Line number `n` may live only in set `n % sets`,
//! which has room for `ways` lines. One way is a direct-mapped cache; one set is
//! a fully associative one.

use std::collections::HashSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use oslab_experiment::{Parameter, Settings};
use oslab_sys::size::Size;

use crate::lackey::Access;

/// 64 MiB in lines of 64 bytes.
const MOST_LINES: u64 = 1 << 20;

pub(crate) const SIZE: Parameter = Parameter::text("size", "bytes in the cache", "8K");
pub(crate) const LINE: Parameter = Parameter::text("line", "bytes in a line", "32");
pub(crate) const WAYS: Parameter = Parameter::number("ways", "lines in a set", 1, 1..=1 << 20);

/// The shape of a cache. Only a possible one can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    line: u64,
    ways: u64,
    sets: u64,
}

impl Geometry {
    /// A cache of `size` bytes, with `ways` lines of `line` bytes in each set.
    pub fn new(size: u64, line: u64, ways: u64) -> Result<Self> {
        let cache = format!("impossible cache (size {size}, line {line}, ways {ways})");
        ensure!(line.is_power_of_two(), "{cache}: the line must be a power of two, such as 64");
        ensure!(ways > 0, "{cache}: a set needs at least one way");
        let set = line.saturating_mul(ways);
        ensure!(
            size > 0 && size.is_multiple_of(set),
            "{cache}: the size must be a whole number of sets, of line x ways = {set} bytes each"
        );
        ensure!(size / line <= MOST_LINES, "{cache}: the model holds at most {MOST_LINES} lines");
        Ok(Self { line, ways, sets: size / set })
    }

    /// The cache that `--size`, `--line` and `--ways` describe.
    pub fn from_flags(flags: &Settings) -> Result<Self> {
        let Size(size) = flags.text(&SIZE).parse().context("--size")?;
        let Size(line) = flags.text(&LINE).parse().context("--line")?;
        Self::new(size, line, flags.number(&WAYS))
    }

    /// The bytes that it holds.
    pub fn size(self) -> u64 {
        self.sets * self.ways * self.line
    }

    /// Caches with this line and these ways and 1, 2, 4, … sets.
    pub fn family(self) -> impl Iterator<Item = Self> {
        let members = (0..).map(move |doublings| Self { sets: 1 << doublings, ..self });
        members.take_while(|member| member.sets * member.ways <= MOST_LINES)
    }

    /// The numbers of the lines that `access` touches: two, if it lies across a boundary.
    fn lines_of(self, access: Access) -> RangeInclusive<u64> {
        let shift = self.line.trailing_zeros();
        access.address >> shift..=(access.address + u64::from(access.size - 1)) >> shift
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}-byte lines, ", Size(self.size()), self.line)?;
        match self.ways {
            1 => write!(f, "direct-mapped"),
            ways => write!(f, "{ways} ways"),
        }
    }
}

/// A cache that starts empty.
pub struct Cache {
    pub geometry: Geometry,
    /// The lines in each set, the most recently used first.
    sets: Vec<Vec<u64>>,
}

impl Cache {
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, sets: vec![Vec::new(); geometry.sets as usize] }
    }

    /// Brings in the bytes of `access`, and tells whether any was absent.
    pub fn misses(&mut self, access: Access) -> bool {
        let mut missed = false;
        for line in self.geometry.lines_of(access) {
            let set = &mut self.sets[(line % self.geometry.sets) as usize];
            match set.iter().position(|&held| held == line) {
                Some(0) => {}
                Some(age) => set[..=age].rotate_right(1),
                None => {
                    set.truncate(self.geometry.ways as usize - 1); // the victim is the last
                    set.insert(0, line);
                    missed = true;
                }
            }
        }
        missed
    }
}

/// A cache's misses by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Misses {
    pub fetches: u64,
    /// The line had never been used. No cache avoids these.
    pub cold: u64,
    /// A fully associative cache of the same size missed too.
    pub capacity: u64,
    /// A fully associative cache would have hit: too many lines wanted this set.
    pub conflict: u64,
}

impl Misses {
    pub const HEADINGS: &str = "  fetches    cold capacity conflict   misses per 100";

    pub fn total(&self) -> u64 {
        self.cold + self.capacity + self.conflict
    }

    /// `misses` for every 100 fetches.
    pub fn per_100(&self, misses: u64) -> f64 {
        100.0 * misses as f64 / self.fetches as f64
    }
}

impl fmt::Display for Misses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fetches, cold, capacity, conflict } = self;
        let (total, rate) = (self.total(), self.per_100(self.total()));
        write!(f, "{fetches:>9} {cold:>7} {capacity:>8} {conflict:>8} {total:>8} {rate:>7.2}")
    }
}

/// Reads the row that `Display` writes.
impl FromStr for Misses {
    type Err = Error;

    fn from_str(row: &str) -> Result<Self> {
        let counts = row.split_whitespace().take(4).map(str::parse);
        match counts.collect::<Result<Vec<u64>, _>>()?[..] {
            [fetches, cold, capacity, conflict] => Ok(Self { fetches, cold, capacity, conflict }),
            _ => bail!("a row of misses starts with four counts"),
        }
    }
}

/// A cache beside the two ideal ones that tell why it missed.
pub struct Classifier {
    real: Cache,
    fully_associative: Cache,
    endless: HashSet<u64>,
    pub misses: Misses,
}

impl Classifier {
    pub fn new(geometry: Geometry) -> Self {
        let one_set = Geometry { ways: geometry.ways * geometry.sets, sets: 1, ..geometry };
        Self {
            real: Cache::new(geometry),
            fully_associative: Cache::new(one_set),
            endless: HashSet::new(),
            misses: Misses::default(),
        }
    }

    pub fn fetch(&mut self, access: Access) {
        self.misses.fetches += 1;
        let is_too_small = self.fully_associative.misses(access);
        if self.real.misses(access) {
            let known = self.endless.len();
            self.endless.extend(self.real.geometry.lines_of(access));
            match (self.endless.len() > known, is_too_small) {
                (true, _) => self.misses.cold += 1,
                (false, true) => self.misses.capacity += 1,
                (false, false) => self.misses.conflict += 1,
            }
        }
    }

    /// The bytes of all the lines that were ever used.
    pub fn footprint(&self) -> u64 {
        self.endless.len() as u64 * self.real.geometry.line
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn classify(geometry: [u64; 3], addresses: &[u64], size: u32) -> Misses {
        let [bytes, line, ways] = geometry;
        let mut classifier = Classifier::new(Geometry::new(bytes, line, ways).unwrap());
        addresses.iter().for_each(|&address| classifier.fetch(Access::fetch(address, size)));
        classifier.misses
    }

    #[test]
    fn one_set_misses_as_the_textbooks_lru_does() {
        let string = [1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5];
        let expected = Misses { fetches: 12, cold: 5, capacity: 5, conflict: 0 };
        assert_eq!(classify([3, 1, 3], &string, 1), expected);
        assert_eq!(expected.to_string().parse::<Misses>().unwrap(), expected);
        assert_eq!(classify([4, 1, 4], &string, 1).total(), 8);
    }

    #[test]
    fn two_lines_a_cache_apart_conflict_until_there_are_two_ways() {
        let ping_pong = [0, 1024, 0, 1024, 0, 1024];
        assert_eq!(classify([1024, 64, 1], &ping_pong, 4).conflict, 4);
        assert_eq!(classify([1024, 64, 2], &ping_pong, 4).total(), 2);
    }

    #[test]
    fn a_fetch_across_two_lines_loads_both_and_misses_once() {
        assert_eq!(classify([1024, 64, 1], &[62, 0, 64], 4).total(), 1);
    }

    #[test]
    fn an_impossible_geometry_is_named() {
        let faults = [
            (8192, 48, 1, "line 48, ways 1): the line must be a power of two"),
            (8192, 0, 1, "power of two"),
            (8192, 64, 0, "at least one way"),
            (8192, 64, 3, "192 bytes each"),
            (0, 64, 1, "whole number of sets"),
            (64, 1 << 63, 4, "whole number of sets"),
            (1 << 40, 64, 1, "at most"),
        ];
        for (size, line, ways, words) in faults {
            let refusal = Geometry::new(size, line, ways).unwrap_err().to_string();
            assert!(refusal.contains(words), "{refusal}");
        }
    }

    /// LRU hits if fewer than `ways` other lines of the set were used since the last use.
    #[test]
    fn it_agrees_with_the_definition_of_lru() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..256 {
            let lines: Vec<u64> = (0..random.u8(1..120)).map(|_| random.u64(0..40)).collect();
            let (sets, ways) = (random.u64(1..6), random.u64(1..5));
            let mut cache = Cache::new(Geometry::new(sets * ways * 16, 16, ways).unwrap());
            for (now, &line) in lines.iter().enumerate() {
                let hits =
                    lines[..now].iter().rposition(|&used| used == line).is_some_and(|last| {
                        let rivals =
                            lines[last + 1..now].iter().filter(|&n| n % sets == line % sets);
                        (rivals.collect::<HashSet<_>>().len() as u64) < ways
                    });
                let misses = cache.misses(Access::fetch(line * 16, 4));
                assert_eq!(misses, !hits, "{sets} sets, {ways} ways: {:?}", &lines[..=now]);
            }
        }
    }
}
