//! The random numbers of one problem for one student.
//!
//! A sheet handed out in September is graded in December, perhaps by a later
//! release. So this uses only what a standard fixes, SHA-256 and ChaCha, and
//! none of `rand`'s distributions, which change between versions.

use std::ops::RangeInclusive;

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub(crate) fn seeded_by(words: &[&str]) -> Self {
        let mut hash = Sha256::new();
        for word in words {
            // With its length, so that ("ab", "c") and ("a", "bc") differ.
            hash.update((word.len() as u64).to_le_bytes());
            hash.update(word);
        }
        Self(ChaCha8Rng::from_seed(hash.finalize().into()))
    }

    pub(crate) fn number(&mut self, range: RangeInclusive<u64>) -> u64 {
        range.start() + self.0.next_u64() % (range.end() - range.start() + 1)
    }

    /// A number with one decimal, from a range given in tenths.
    pub(crate) fn tenths(&mut self, range: RangeInclusive<u64>) -> f64 {
        self.number(range) as f64 / 10.0
    }

    pub(crate) fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.number(0..=choices.len() as u64 - 1) as usize].clone()
    }
}
