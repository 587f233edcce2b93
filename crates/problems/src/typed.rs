//! Numbers, units and lists, as people type them.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// A unit's spellings in lower case, what it measures, and its size. A name with
/// two rows is used for both sizes.
const UNITS: &[(&[&str], &str, f64)] = &[
    (&["b", "byte", "bytes"], "size", 1.0),
    (&["kb", "k"], "size", 1e3),
    (&["mb", "m"], "size", 1e6),
    (&["gb", "g"], "size", 1e9),
    (&["kib", "kb", "k"], "size", 1024.0),
    (&["mib", "mb", "m"], "size", 1048576.0),
    (&["gib", "gb", "g"], "size", 1073741824.0),
    (&["ns", "nanoseconds"], "time", 1e-9),
    (&["us", "μs", "usec", "microseconds"], "time", 1e-6),
    (&["ms", "msec", "milliseconds"], "time", 1e-3),
    (&["s", "sec", "secs", "second", "seconds"], "time", 1.0),
    (&["min", "minutes"], "time", 60.0),
    (&["%", "percent"], "share", 1.0),
    (&["mb/s"], "rate", 1e6),
    (&["gb/s"], "rate", 1e9),
];

/// The values that `text` can mean, in `unit`. There are two for `1,250`, which
/// is read differently from one country to the next.
pub(crate) fn quantity(text: &str, unit: &str) -> Result<Vec<f64>, String> {
    if text.contains(|c| ('₀'..='₉').contains(&c)) {
        return Err(format!("{text:?} has a subscript; write it in decimal, or after 0x"));
    }
    let text = plain(&with_carets(text));
    let (working, text) = working_and_result(&text);
    // A count takes any word after it, so `4 pages = 16 KiB` would be either 4 or 16.
    let is_rival = |step: &str| {
        let digits = step.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
        digits != step.trim_end() && !number(digits).is_empty()
    };
    if !is_working(working)
        || rows_of(unit).next().is_none() && working.split(['=', '≈']).any(is_rival)
    {
        return Err(format!("{text:?} is not the only answer on its line; give just one number"));
    }
    if let Some(digits) = text.strip_prefix("0x") {
        let number = u64::from_str_radix(&digits.replace(['_', ' '], ""), 16);
        return number
            .map(|number| vec![number as f64])
            .map_err(|_| format!("{text:?} is not hexadecimal"));
    }
    let end = text.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1);
    let (values, factors) = (arithmetic(&text[..end]), factors(text[end..].trim(), unit)?);
    if values.is_empty() {
        return Err(format!("{text:?} is not one number"));
    }
    Ok(values.iter().cartesian_product(factors).map(|(value, factor)| value * factor).collect())
}

/// Parts `109/5 = about 21.8.` into the working, `109/5 `, and the result, `21.8`.
pub(crate) fn working_and_result(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(['=', '≈']);
    let (working, result) = text.rsplit_once(['=', '≈']).unwrap_or(("", text));
    let result = result.trim().trim_start_matches("about").trim_start_matches(['~', ' ']);
    (working, result.trim_end_matches('.'))
}

/// Whether `before` leads to the result, and is neither half of `>=` nor another answer.
pub(crate) fn is_working(before: &str) -> bool {
    !before.ends_with(['<', '>', '!']) && !before.to_lowercase().contains(" or ")
}

/// The words or numbers of a list, in lower case.
pub(crate) fn items(text: &str) -> Vec<String> {
    let text = plain(text);
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !["", "and", "or", "then"].contains(word)).map(String::from).collect()
}

/// The items of a list of whole numbers that may be written `A=38.0 ms, B=9.0 ms`.
pub(crate) fn bare_numbers(text: &str) -> Vec<String> {
    let text = plain(text);
    let mut words = text.split([' ', ',', ';']).map(|word| {
        let word = word.trim_end_matches('.').trim_end_matches("ms");
        word.trim_end_matches('0').strip_suffix('.').unwrap_or(word)
    });
    let mut items = items(&words.join(" "));
    let mut labels = ('a'..='z').map(String::from).peekable();
    items.retain(|item| item != "ms" && labels.next_if_eq(item).is_none());
    items
}

/// Lower case, with full-width digits, odd spaces and the like in their plain forms.
pub(crate) fn plain(text: &str) -> String {
    text.nfkc().collect::<String>().trim().to_lowercase()
}

/// `2¹²` as `2^¹²`, whose plain form is not 212.
fn with_carets(text: &str) -> String {
    let runs = text.chars().chunk_by(|&c| "⁻⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c));
    let runs = runs
        .into_iter()
        .flat_map(|(is_raised, run)| is_raised.then_some('^').into_iter().chain(run));
    runs.map(|c| if c == '⁻' { '-' } else { c }).collect()
}

fn rows_of(unit: &str) -> impl Iterator<Item = &(&[&str], &str, f64)> {
    let name = unit.to_lowercase();
    UNITS.iter().filter(move |(names, ..)| names.contains(&name.as_str()))
}

/// What turns a value in the unit that was `typed` into one in the unit that is `wanted`.
fn factors(typed: &str, wanted: &str) -> Result<Vec<f64>, String> {
    // A count may be followed by whatever it counts.
    let Some((_, measure, size)) = rows_of(wanted).next().filter(|_| !typed.is_empty()) else {
        return Ok(vec![1.0]);
    };
    let alike = rows_of(typed).filter(|row| row.1 == *measure);
    let factors = alike.map(|row| row.2 / size).collect_vec();
    if factors.is_empty() {
        return Err(format!("{typed:?} is not a unit of {measure}; answer in {wanted}"));
    }
    Ok(factors)
}

/// A number, a fraction, a power, or a number times a power.
fn arithmetic(text: &str) -> Vec<f64> {
    let both = |(left, right): (Vec<f64>, Vec<f64>), operation: fn(f64, f64) -> f64| {
        left.into_iter().cartesian_product(right).map(|(a, b)| operation(a, b)).collect()
    };
    let power = |text: &str| match text.split_once('^') {
        Some((base, exponent)) => both((number(base), number(exponent)), f64::powf),
        None => number(text),
    };
    if let Some((above, below)) = text.split_once('/') {
        both((number(above), number(below)), |a, b| a / b)
    } else if let Some((digits, scale)) =
        text.split_once(['x', '×', '*']).filter(|(_, scale)| scale.contains('^'))
    {
        both((number(digits), power(scale)), |a, b| a * b)
    } else {
        power(text)
    }
}

/// The readings of `text` with a decimal point, and with a decimal comma.
fn number(text: &str) -> Vec<f64> {
    let reading = |mark: char| {
        let (whole, fraction) = text.trim().split_once(mark).unwrap_or((text.trim(), ""));
        let groups = whole.split([',', '.', ' ', '\'', '’', '_']).collect_vec();
        let is_grouped = groups[0].len() <= 3
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let digits = if fraction.is_empty() {
            groups.concat()
        } else {
            format!("{}.{fraction}", groups.concat())
        };
        digits
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite() && (groups.len() == 1 || is_grouped))
    };
    ['.', ','].into_iter().filter_map(reading).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_separator_groups_only_threes() {
        assert_eq!(number("7,5"), [7.5]);
        assert_eq!(number("0.250"), [0.25]);
        assert_eq!(number("1,250"), [1250.0, 1.25]);
        assert!(number("1 2").is_empty());
    }

    #[test]
    fn a_raised_or_lowered_digit_is_not_one_more_digit() {
        for (text, value) in [("2¹²", 4096.0), ("27⁰", 1.0), ("2.5×10² s", 250.0), ("2⁻¹", 0.5)]
        {
            assert!(quantity(text, "s").unwrap().iter().all(|&it| it == value), "{text}");
        }
        assert!(quantity("101₂", "s").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_printed_number_reads_back_with_either_mark(value in 0.0..1e9f64) {
            for text in [value.to_string(), value.to_string().replace('.', ",")] {
                prop_assert!(quantity(&text, "s").unwrap().contains(&value));
            }
        }

        #[test]
        fn no_text_panics(text in "[0-9xe^/,. µ%k²é-]{0,12}") {
            prop_assert!(quantity(&text, "ms").map_or(true, |readings| !readings.is_empty()));
        }
    }
}
