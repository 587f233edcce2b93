//! The right answer to one part, and whether what a student typed is the same.

use std::fmt;

use itertools::{EitherOrBoth, Itertools};

use crate::typed;

/// How far a quantity may be from the right one: three significant digits are enough.
const TOLERANCE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    /// A whole number of some unit, or of nothing. It must be exact.
    Whole(u64, &'static str),
    /// A whole number that is best shown in hexadecimal.
    Address(u64),
    /// A measure in some unit.
    Quantity(f64, &'static str),
    /// Words or numbers whose order matters.
    Sequence(Vec<String>),
    /// Some of the words in the second list, in any order.
    Choice(Vec<&'static str>, &'static [&'static str]),
}

/// Why an answer earns nothing.
#[derive(Debug, PartialEq)]
pub(crate) enum Mismatch {
    /// It is not an answer of this kind, for this cause.
    Unreadable(String),
    Wrong,
    /// A sequence is right until this item, counting from 1.
    WrongFrom(usize),
}

impl Answer {
    pub(crate) fn sequence(items: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::Sequence(items.into_iter().map(|item| item.to_string()).collect())
    }

    pub(crate) fn compare(&self, text: &str) -> Result<(), Mismatch> {
        let is_right = match self {
            Self::Whole(right, unit) => is_near(text, *right as f64, unit, 0.0)?,
            Self::Address(right) => {
                // Hexadecimal is what was asked for, so the 0x may be left out.
                let (working, result) = typed::working_and_result(text);
                u64::from_str_radix(result, 16) == Ok(*right) && typed::is_working(working)
                    || is_near(text, *right as f64, "", 0.0)?
            }
            Self::Quantity(right, unit) => is_near(text, *right, unit, TOLERANCE)?,
            Self::Sequence(right) => return compare_items(right, text),
            Self::Choice(right, choices) => {
                let words = typed::items(text);
                let is_choice =
                    |word: &&String| choices.iter().any(|choice| choice.eq_ignore_ascii_case(word));
                if let Some(odd) = words.iter().find(|word| !is_choice(word)) {
                    return Err(Mismatch::Unreadable(format!(
                        "{odd:?} is none of {}",
                        choices.join(", ")
                    )));
                }
                let right = right.iter().map(|word| word.to_lowercase());
                words.into_iter().sorted().dedup().eq(right.sorted())
            }
        };
        if is_right { Ok(()) } else { Err(Mismatch::Wrong) }
    }
}

fn is_near(text: &str, right: f64, unit: &str, tolerance: f64) -> Result<bool, Mismatch> {
    let readings = typed::quantity(text, unit).map_err(Mismatch::Unreadable)?;
    // A change of unit can leave an exact answer off in its last bit.
    Ok(readings.iter().any(|value| (value - right).abs() <= right.abs() * tolerance + 1e-6))
}

fn compare_items(right: &[String], text: &str) -> Result<(), Mismatch> {
    let mut items = typed::items(text);
    // Jobs and pages have one letter each, and people run them together: BDAC.
    if right.iter().all(|item| item.len() == 1 && item.parse::<u8>().is_err()) {
        items = items.concat().chars().map(String::from).collect();
    }
    let first_try = compare_in_order(right, &items);
    if first_try.is_ok() || right.iter().any(|item| item.parse::<u64>().is_err()) {
        return first_try;
    }
    let numbers = typed::bare_numbers(text);
    if numbers.iter().any(|item| !item.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(Mismatch::Unreadable("give only the numbers, in their order".into()));
    }
    compare_in_order(right, &numbers)
}

fn compare_in_order(right: &[String], items: &[String]) -> Result<(), Mismatch> {
    let is_same = |pair: EitherOrBoth<&String, &String>| {
        pair.both().is_some_and(|(right, typed)| match right.parse() {
            Ok(number) => is_near(typed, number, "", 0.0) == Ok(true),
            Err(_) => right.eq_ignore_ascii_case(typed),
        })
    };
    match right.iter().zip_longest(items).position(|pair| !is_same(pair)) {
        Some(index) => Err(Mismatch::WrongFrom(index + 1)),
        None => Ok(()),
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Whole(number, unit) => format!("{number} {unit}"),
            Self::Address(address) => format!("{address:#x}"),
            Self::Quantity(value, unit) => format!("{} {unit}", four_digits(*value)),
            Self::Sequence(items) => items.join(" "),
            Self::Choice(words, _) => words.join(", "),
        };
        f.write_str(text.trim_end())
    }
}

/// `value` to four significant digits, without an exponent.
pub(crate) fn four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::Answer::*;
    use super::*;

    #[test]
    fn labels_units_and_working_are_no_part_of_an_answer() {
        let times = Answer::sequence([38, 9]);
        for text in ["A=38, B=9", "38 ms, 9 ms", "38.0 9.0", "a: 38.0 ms; b: 9ms"] {
            assert_eq!(times.compare(text), Ok(()), "{text}");
        }
        for text in ["38.0ms, 9.0ms", "38.00 9.00", "A=38.0, B=9.0."] {
            assert_eq!(times.compare(text), Ok(()), "{text}");
        }
        assert_eq!(times.compare("A=38, B=8"), Err(Mismatch::WrongFrom(2)));
        assert!(matches!(times.compare("B=38, A=9"), Err(Mismatch::Unreadable(_))));
        for text in ["109/5 = 21.8 ms", "about 21.8 ms"] {
            assert_eq!(Quantity(21.8, "ms").compare(text), Ok(()), "{text}");
        }
        assert_eq!(Quantity(21.8, "ms").compare("21.8 = 3"), Err(Mismatch::Wrong));
        assert_eq!(Address(0x1234).compare("0x1000 + 0x234 = 1234"), Ok(()));
        assert_eq!(Whole(4, "pages").compare("16 KiB / 4 KiB = 4 pages"), Ok(()));
    }

    #[test]
    fn a_bound_or_a_second_answer_is_no_working() {
        for text in [">= 16", "!= 16", "20 or x = 16", "4 pages = 16 KiB"] {
            let verdict = Whole(16, "pages").compare(text);
            assert!(matches!(verdict, Err(Mismatch::Unreadable(_))), "{text}");
        }
        assert!(Address(0x16).compare("!= 16").is_err());
    }

    #[test]
    fn takes_answers_as_people_type_them() {
        let cases: [(Answer, &[&str]); 9] = [
            (Address(0x678), &["0x678", "0X0678", "678", "1656", "0x6_78"]),
            (
                Whole(4096, "B"),
                &["4096", "4 KiB", "4kib", "4 KB", "4,096 bytes", "4 096", "4.096", "2^12"],
            ),
            (Whole(16384, ""), &["16384 faults", "16,384", "16'384", "16384.0", "16384."]),
            (
                Quantity(7.5, "ms"),
                &["7,5", "7.50 ms", "7500 µs", "7500us", "0.0075 s", "15/2", "≈ 7.5", "７.５"],
            ),
            (Quantity(24.65, "%"), &["24.7%", "24,7 %", "24.6", "24.7 percent"]),
            (
                Quantity(1_234_567.0, "s"),
                &["1.23e6", "1,234,567.5", "1.234.567,5", "1.23 x 10^6 seconds"],
            ),
            (
                Answer::sequence(["B", "D", "A"]),
                &["B D A", "b,d,a", "BDA", "B -> D -> A", "B → D → A", "[B; D; A]"],
            ),
            (Answer::sequence([255, 500]), &["255, 500", "255,500", "0xff 0x1f4", "[255 500]"]),
            (
                Choice(vec!["old", "new"], &["old", "new", "gone"]),
                &["New or old", "old/new", "old, and new."],
            ),
        ];
        for (answer, spellings) in cases {
            for text in spellings {
                assert_eq!(answer.compare(text), Ok(()), "{text:?} for {answer}");
            }
        }
    }

    #[test]
    fn near_misses_and_hedges_earn_nothing() {
        assert_eq!(Quantity(7.5, "ms").compare("7.6"), Err(Mismatch::Wrong));
        assert_eq!(Quantity(7.5, "ms").compare("7.5 s"), Err(Mismatch::Wrong));
        assert_eq!(Quantity(7.5, "ms").compare("-7.5"), Err(Mismatch::Wrong));
        assert_eq!(Whole(16384, "").compare("16385"), Err(Mismatch::Wrong));
        assert_eq!(Address(0x7ffd_1234_5678).compare("0x7ffd12345679"), Err(Mismatch::Wrong));
        assert_eq!(Answer::sequence(["B", "D", "A"]).compare("B A D"), Err(Mismatch::WrongFrom(2)));
        assert_eq!(Answer::sequence(["B", "D"]).compare("B D A"), Err(Mismatch::WrongFrom(3)));
        assert_eq!(Choice(vec!["old"], &["old", "new"]).compare("old new"), Err(Mismatch::Wrong));
        for hedge in ["7 or 7.5", "7.5 8.5", "NaN", "inf", "7.5 KiB", "1/0"] {
            assert!(Quantity(7.5, "ms").compare(hedge).is_err(), "{hedge}");
        }
    }
}
