//! What a trace calls its pages, as 64-bit keys.
//!
//! A number is its own key, so `7`, `007` and `0x7` are one page. Any other word
//! gets a key from the upper half of the range, which no number uses.

use std::collections::HashMap;
use std::num::NonZeroU64;

use anyhow::{Result, ensure};

/// So many of the first pages that are words keep their spelling.
pub(crate) const NAMED_PAGES: usize = 10_000;

const FIRST_WORD: u64 = 1 << 63;

const ZEROS: u128 = u128::from_ne_bytes([b'0'; 16]);

/// The keys that a format has just parsed, and the words seen so far.
#[derive(Default)]
pub(crate) struct Keys {
    pub(crate) parsed: Vec<u64>,
    /// If there is one, numbers are addresses.
    pub(crate) page_size: Option<NonZeroU64>,
    words: HashMap<Box<[u8]>, u64>,
    /// The first few words again, in the order of their keys.
    spellings: Vec<String>,
    is_hexadecimal: bool,
}

impl Keys {
    #[inline]
    pub(crate) fn push_word(&mut self, word: &[u8]) -> Result<()> {
        match number(word) {
            Some(number) => {
                self.is_hexadecimal |= is_hexadecimal(word);
                self.push_number(number);
            }
            None => {
                ensure!(
                    self.page_size.is_none(),
                    "{} is no address; with --page-size, write them as 4096 or 0x1000, \
                     or give --trace-format addresses for hexadecimal without 0x",
                    quoted(word)
                );
                self.push_spelled(word);
            }
        }
        Ok(())
    }

    pub(crate) fn push_address(&mut self, address: u64) {
        self.is_hexadecimal = true;
        self.push_number(address);
    }

    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: u64) {
        match self.page_size.map_or(number, |size| number / size) {
            key @ ..FIRST_WORD => self.parsed.push(key),
            huge => self.push_huge(huge),
        }
    }

    #[cold]
    fn push_huge(&mut self, number: u64) {
        self.push_spelled(number.to_string().as_bytes());
    }

    fn push_spelled(&mut self, word: &[u8]) {
        let key = self.words.get(word).copied().unwrap_or_else(|| {
            let key = FIRST_WORD + self.words.len() as u64;
            self.words.insert(word.into(), key);
            if self.spellings.len() < NAMED_PAGES {
                self.spellings.push(String::from_utf8_lossy(word).into_owned());
            }
            key
        });
        self.parsed.push(key);
    }

    /// How to print the key of one of the first pages.
    pub(crate) fn name(&self, key: u64) -> String {
        match key.checked_sub(FIRST_WORD).and_then(|word| self.spellings.get(word as usize)) {
            // A control character would be a command to the terminal.
            Some(word) => word.replace(char::is_control, "\u{fffd}"),
            None if self.is_hexadecimal => format!("{key:#x}"),
            None => key.to_string(),
        }
    }

    /// A word, if there are so few among so many `pages` that they may be a mistake.
    pub(crate) fn stray_word(&self, pages: usize) -> Option<&str> {
        let word = self.spellings.iter().find(|word| number(word.as_bytes()).is_none())?;
        (self.words.len() * 4 < pages).then_some(word)
    }
}

fn is_hexadecimal(word: &[u8]) -> bool {
    matches!(word, [b'0', b'x' | b'X', _, ..])
}

/// A whole number of up to 64 bits, in decimal or with `0x`.
#[inline]
pub(crate) fn number(word: &[u8]) -> Option<u64> {
    match word {
        _ if is_hexadecimal(word) => in_base(&word[2..], 16),
        // A program that keeps its columns as floating-point numbers writes 7 as 7.0.
        [digits @ .., b'.', b'0'] | digits => in_base(digits, 10),
    }
}

/// The value of at least one digit, if it fits in 64 bits.
#[inline]
pub(crate) fn in_base(digits: &[u8], base: u32) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0_u64, |value, &digit| {
        value.checked_mul(base.into())?.checked_add(char::from(digit).to_digit(base)?.into())
    })
}

/// The value of the decimal digits that `text` starts with, and how many they are.
/// It takes at most 19, which always fit.
#[inline(always)]
pub(crate) fn leading_digits(text: &[u8]) -> (u64, usize) {
    // Up to 15 digits are read all at once, since a CPU cannot guess where a loop over them ends.
    if let Some(&bytes) = text.first_chunk() {
        let digits = u128::from_le_bytes(bytes) ^ ZEROS;
        if let length @ 1..16 = not_digits(digits).trailing_zeros() / 8 {
            return (sixteen_digits(digits << (128 - 8 * length)), length as usize);
        }
    }
    let digits = text.iter().take(19).take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, length), digit| (value * 10 + u64::from(digit - b'0'), length + 1))
}

/// The value of the last `length` bytes of `text`, if they are decimal digits that fit in 64 bits.
#[inline(always)]
pub(crate) fn trailing_digits(text: &[u8], length: usize) -> Option<u64> {
    /// The 16 bytes from place `n` on are a mask for the last `n` of 16 bytes.
    const MASKS: [[u8; 16]; 2] = [[0; 16], [0xff; 16]];

    let (Some(&bytes), 1..=16) = (text.last_chunk(), length) else {
        return in_base(&text[text.len() - length..], 10);
    };
    let mask = u128::from_le_bytes(*MASKS.as_flattened()[length..].first_chunk()?);
    let digits = (u128::from_le_bytes(bytes) ^ ZEROS) & mask;
    (not_digits(digits) == 0).then(|| sixteen_digits(digits))
}

/// Sets the top bit of the first byte that is over 9, and of none before it.
#[inline(always)]
fn not_digits(bytes: u128) -> u128 {
    const TOP_BITS: u128 = u128::from_ne_bytes([0x80; 16]);
    const TO_TOP_FROM_TEN: u128 = u128::from_ne_bytes([0x80 - 10; 16]);
    (bytes | bytes.wrapping_add(TO_TOP_FROM_TEN)) & TOP_BITS
}

#[inline(always)]
fn sixteen_digits(digits: u128) -> u64 {
    eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64)
}

/// Joins a digit in each byte, the first in the lowest, into pairs, then fours, then one number.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// As much of the user's text as a message needs.
pub(crate) fn quoted(text: &[u8]) -> String {
    let shown: String = String::from_utf8_lossy(text.trim_ascii()).chars().take(60).collect();
    format!("{shown:?}")
}
