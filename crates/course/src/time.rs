//! Reads a time as platforms, spreadsheets and people write it, if it has only one meaning.

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use jiff::civil::{Date, DateTime, Time, datetime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use unicode_normalization::UnicodeNormalization;

use crate::id::is_number;

/// The months, as they stand in a date, in the languages in which Moodle is used most.
const MONTHS: [&str; 14] = [
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "gener febrer març abril maig juny juliol agost setembre octubre novembre desembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada \
     grudnia",
    "ledna února března dubna května června července srpna září října listopadu prosince",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
];

const ADVICE: &str = "write it year first, like \"2027-02-01 23:59\"";

/// Which of the first two numbers of `01/02/2027` is the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DayOrder {
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    /// The order in a column of `times` for work that was `due`, if some of them show one.
    ///
    /// One cell may be a slip of the finger. So an order needs two more cells that show it than
    /// its rival has, or else as many, and the other dates no further from `due`.
    pub(crate) fn of(times: &[&str], due: Timestamp) -> Option<Self> {
        let orders = [Self::DayFirst, Self::MonthFirst];
        let (mut votes, mut distances) = ([0; 2], [0; 2]);
        for text in times {
            match orders.map(|order| parse_time(text, &TimeZone::UTC, Some(order))) {
                [Ok(_), Err(_)] => votes[0] += 1,
                [Err(_), Ok(_)] => votes[1] += 1,
                [Ok(first), Ok(second)] => {
                    distances[0] += first.as_second().abs_diff(due.as_second());
                    distances[1] += second.as_second().abs_diff(due.as_second());
                }
                [Err(_), Err(_)] => {}
            }
        }
        let wins = |&it: &usize| {
            let is_near = distances[it] <= distances[1 - it];
            votes[it] >= votes[1 - it] + 2 || votes[it] >= votes[1 - it].max(1) && is_near
        };
        (0..2).filter(wins).exactly_one().ok().map(|it| orders[it])
    }
}

/// Reads `text`, in `zone` unless it names its own. A bare date means the end of that day.
pub(crate) fn parse_time(
    text: &str,
    zone: &TimeZone,
    order: Option<DayOrder>,
) -> Result<Timestamp> {
    let plain = text.trim().nfkc().collect::<String>().to_lowercase();
    let read = || {
        if plain.len() == 10 && is_number(&plain) {
            return Ok(Timestamp::from_second(plain.parse()?)?);
        }
        if let Some(local) = spreadsheet_time(&plain) {
            return Ok(zone.to_timestamp(local)?);
        }
        if let Ok(exact) = text.trim().parse() {
            return Ok(exact);
        }
        let mut pieces = pieces(&plain);
        let Some(start) = start_of_clock(&pieces) else {
            return Ok(zone.to_timestamp(date(&pieces, order)?.at(23, 59, 59, 0))?);
        };
        let (time, length) = clock(&pieces[start..]).context(ADVICE)?;
        let mut after = pieces.split_off(start).split_off(length);
        // `date` and git put the year after the clock.
        if let Some(at) = (0..after.len()).find(|&at| is_year_after_clock(&after, at)) {
            pieces.push(after.remove(at));
        }
        // So far there is no date, if the clock came first.
        if pieces.is_empty() {
            pieces = std::mem::take(&mut after);
        }
        let local = date(&pieces, order)?.to_datetime(time);
        let in_zone = local.to_zoned(zone.clone())?;
        let suffix = after.concat().replace([' ', '(', ')'], "");
        let is_own_zone = in_zone.strftime("%Z").to_string().eq_ignore_ascii_case(&suffix);
        if is_own_zone || ["", "uhr", "h"].contains(&&*suffix) {
            return Ok(in_zone.timestamp());
        }
        let offset = offset(&suffix)
            .with_context(|| format!("`{suffix}` is no known zone: write an offset like +01:00"))?;
        anyhow::Ok(offset.to_timestamp(local)?)
    };
    read().map_err(|cause| anyhow!("cannot read the time `{}`: {cause}", text.trim()))
}

/// A cell that has lost its format shows the days since 1899, such as `46431.875`.
fn spreadsheet_time(text: &str) -> Option<DateTime> {
    let days =
        text.replace(',', ".").parse().ok().filter(|days| (40_000.0..70_000.0).contains(days));
    let days: f64 = days?;
    let seconds = if days.fract() == 0.0 { 86_399.0 } else { 0.0 } + (days * 86_400.0).round();
    datetime(1899, 12, 30, 0, 0, 0, 0).checked_add(SignedDuration::from_secs_f64(seconds)).ok()
}

/// Runs of digits, runs of letters, and single other characters.
fn pieces(text: &str) -> Vec<String> {
    let kind = |(at, c): &(usize, char)| match c {
        '0'..='9' => usize::MAX,
        c if c.is_alphabetic() => usize::MAX - 1,
        _ => *at,
    };
    let text = text.replace("a. m.", "am").replace("p. m.", "pm");
    let text = text.replace("a.m.", "am").replace("p.m.", "pm");
    let runs = text.char_indices().chunk_by(kind);
    runs.into_iter().map(|(_, run)| run.map(|(_, c)| c).collect()).collect()
}

fn start_of_clock(pieces: &[String]) -> Option<usize> {
    (0..pieces.len()).find(|&at| {
        let next = pieces[at + 1..].iter().find(|piece| *piece != " ");
        is_number(&pieces[at]) && next.is_some_and(|it| [":", "h", "am", "pm"].contains(&&**it))
    })
}

/// The time of day at the start of `pieces`, and how many of them it takes.
fn clock(pieces: &[String]) -> Option<(Time, usize)> {
    let piece = |at: usize| pieces.get(at).map_or("", String::as_str);
    let (mut numbers, mut length) = (vec![piece(0).parse::<i16>().ok()?], 1);
    // Brightspace leaves the colon out of a folder's name: `930 PM`.
    if piece(0).len() > 2 {
        numbers = vec![numbers[0] / 100, numbers[0] % 100];
    }
    while [":", "h", "."].contains(&piece(length)) && is_number(piece(length + 1)) {
        // A fourth number is a fraction of a second.
        numbers.push(if numbers.len() < 3 { piece(length + 1).parse().ok()? } else { 0 });
        length += 2;
    }
    let gap = usize::from(piece(length) == " ");
    if let half @ ("am" | "pm") = piece(length + gap) {
        let hour = Some(numbers[0]).filter(|hour| (1..=12).contains(hour))?;
        numbers[0] = hour % 12 + if half == "pm" { 12 } else { 0 };
        length += gap + 1;
    }
    let number = |at: usize| i8::try_from(*numbers.get(at).unwrap_or(&0)).ok();
    Some((Time::new(number(0)?, number(1)?, number(2)?, 0).ok()?, length))
}

fn is_year_after_clock(after: &[String], at: usize) -> bool {
    let is_alone = after.iter().filter(|piece| is_number(piece) && piece.len() < 4).count() == 0;
    is_alone && at > 0 && after[at - 1] == " " && after[at].len() == 4 && is_number(&after[at])
}

fn date(pieces: &[String], order: Option<DayOrder>) -> Result<Date> {
    let is_afternoon =
        |piece: &String| ["下午", "午後", "오후"].iter().any(|it| piece.contains(it));
    ensure!(!pieces.iter().any(is_afternoon), ADVICE);
    let numbers: Vec<i16> = pieces
        .iter()
        .filter(|it| is_number(it))
        .map(|it| it.parse())
        .try_collect()
        .context(ADVICE)?;
    // The last, because a short weekday such as `mar` (martes) can look like a month.
    let named = pieces.iter().rev().find_map(|word| month(word));
    let (year, month, day) = match (named, &numbers[..]) {
        (Some(month), &[year, day]) if year > 31 => (year, month, day),
        (Some(month), &[day, year]) => (year, month, day),
        (None, &[year, month, day]) if year > 31 => (year, month, day),
        (None, &[first, second, year]) => {
            let has_dots = pieces.iter().any(|piece| piece == ".");
            match order {
                _ if has_dots && second <= 12 => (year, second, first),
                Some(DayOrder::DayFirst) => (year, second, first),
                Some(DayOrder::MonthFirst) => (year, first, second),
                None if first > 12 || first == second => (year, second, first),
                None if second > 12 => (year, first, second),
                None => bail!("either number could be the month, so {ADVICE}"),
            }
        }
        _ => bail!(ADVICE),
    };
    let year = if (20..70).contains(&year) { year + 2000 } else { year };
    let date = || Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    date().filter(|_| year >= 1970).with_context(|| format!("there is no such day; {ADVICE}"))
}

/// The number of the month that `word` names or abbreviates.
fn month(word: &str) -> Option<i16> {
    let months = || MONTHS.iter().flat_map(|language| language.split(' ').zip(1..));
    let begun = months().filter(|(name, _)| word.chars().count() >= 3 && name.starts_with(word));
    let exact = months().find(|(name, _)| *name == word).map(|month| month.1);
    exact.or(begun.map(|month| month.1).all_equal_value().ok())
}

/// `z`, `utc`, `gmt+1`, `+0100` or `-05:00`.
fn offset(text: &str) -> Option<Offset> {
    let text = ["utc", "gmt", "z"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text);
    let Some((sign, digits)) = text.split_at_checked(1) else {
        return text.is_empty().then_some(Offset::UTC);
    };
    let digits = digits.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    let sign = [("+", 1), ("-", -1)].into_iter().find(|known| known.0 == sign)?.1;
    Offset::from_seconds(sign * minutes * 60).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Result<String> {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        parse_time(text, &zone, None).map(|time| time.to_string())
    }

    #[test]
    fn every_spelling_is_the_same_moment() {
        let spellings = [
            "2027-02-13 21:00:00",
            "2027-02-13T21:00",
            "2027-02-13T21:00:00.250",
            "2027/02/13 21:00",
            "13.02.2027 21:00 Uhr",
            "2/13/2027 21:00",
            "2/13/27 9:00 PM",
            "13/02/2027 21h00",
            "13-Feb-27 21:00",
            "Feb 13, 2027 at 9:00pm",
            "Feb 13, 2027, 9:00\u{202f}PM",
            "February 13th, 2027 9 p.m. EST",
            "Feb 13, 2027 900 PM",
            "9:00 PM, 13 February 2027",
            "Sat Feb 13 21:00:00 EST 2027",
            "Sun Feb 14 03:00:00 2027 +0100",
            "2027-02-14T03:00:00+01:00",
            "2027-02-14 03:00:00 +0100",
            "2027-02-14 02:00:00 UTC",
            "Saturday, 13 February 2027, 9:00 PM",
            "Samstag, 13. Februar 2027, 21:00",
            "sábado, 13 de febrero de 2027, 21:00",
            "samedi 13 février 2027, 21:00",
            "суббота, 13 февраля 2027, 21:00",
            "2027年 02月 13日(土曜日) 21:00",
            "1802570400",
            "46431.875",
        ];
        for spelling in spellings {
            assert_eq!(read(spelling).expect(spelling), "2027-02-14T02:00:00Z", "{spelling}");
        }
        assert_eq!(read("2027-02-01").unwrap(), "2027-02-02T04:59:59Z");
        assert_eq!(read("2027-02-01 12:05 am").unwrap(), "2027-02-01T05:05:00Z");
    }

    #[test]
    fn a_time_with_two_meanings_or_none_is_refused() {
        for text in ["1/2/27", "Feb 13 9:00", "2027-02-30", "2027-02-13 9:00 PST", "soon", "3"] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_rest_of_the_column_tells_the_day_from_the_month() {
        let order = |times: &[&str]| DayOrder::of(times, "2027-02-03T00:00Z".parse().unwrap());
        assert_eq!(order(&["2/3/2027", "2/13/2027", "-"]), Some(DayOrder::MonthFirst));
        assert_eq!(order(&["2/3/2027", "2027-02-13"]), None);
        assert_eq!(order(&["13/2/2027", "2/13/2027"]), None);
        // One slip neither hides the order nor turns it round.
        assert_eq!(order(&["2/3/2027", "2/13/2027", "22/3/2027"]), Some(DayOrder::MonthFirst));
        assert_eq!(order(&["2/3/2027", "2/4/2027", "22/3/2027"]), None);
        assert_eq!(order(&["2/3/2027", "21/3/2027", "22/3/2027"]), Some(DayOrder::DayFirst));
    }

    proptest! {
        #[test]
        fn no_text_panics(text in "([0-9]{1,5}|[ :/.+-]|pm|feb|h|é|utc){0,12}") {
            let _ = read(&text);
        }
    }
}
