//! Classroom 50's `result.json`, of the schema `classroom50/result/v1`, and its
//! `release-body.md`, which is the only feedback that a student sees there.

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::json;

use super::wording::{has_passed, notice, public_feedback};
use crate::text::printable;
use crate::{Check, Verdict};

/// One test for each check, in whole points.
///
/// `variable` looks in the environment, where the runner says whose submission this is. Away from
/// the runner those fields read `local`.
///
/// The schema has no way to withhold a score, so this fails if some points could not be judged.
/// The runner takes a failed autograder for an error, and not for a mark.
pub fn classroom50(verdict: &Verdict, variable: impl Fn(&str) -> Option<String>) -> Result<String> {
    if let Some(notice) = notice(verdict) {
        bail!(notice);
    }
    let first_of = |names: &[&str], otherwise: &str| {
        let mut values = names.iter().filter_map(|name| variable(name));
        values.find(|value| !value.is_empty()).unwrap_or(otherwise.into())
    };
    let (mut tests, mut score, mut max_score) = (Vec::new(), 0, 0);
    for (check, earned, worth) in in_whole_points(verdict) {
        (score, max_score) = (score + earned, max_score + worth);
        tests.push(json!({
            "test-name": printable(&check.name),
            "passed": has_passed(check),
            "score": earned,
            "max-score": worth,
            "output": public_feedback(check),
        }));
    }
    let result = json!({
        "schema": "classroom50/result/v1",
        "classroom": first_of(&["CLASSROOM"], "local"),
        "assignment": first_of(&["ASSIGNMENT"], "local"),
        "assignment_type": first_of(&["ASSIGNMENT_TYPE"], "individual"),
        "owner": first_of(&["OWNER", "USERNAME"], "local"),
        "submission": first_of(&["SUBMISSION_TAG"], "submit/local"),
        "commit": first_of(&["COMMIT_URL"], "local"),
        "release": first_of(&["RELEASE_URL"], "local"),
        "review": first_of(&["REVIEW_URL", "COMMIT_URL"], "local"),
        // The runner puts the commit's own time in its place.
        "datetime": Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        "score": score,
        "max-score": max_score,
        "tests": tests,
    });
    Ok(format!("{result:#}\n"))
}

/// The feedback on each check, in Markdown, for the release that shows the result.
pub fn classroom50_release(verdict: &Verdict) -> String {
    // GitHub refuses a release whose text has over 125,000 characters.
    let room = 100_000 / verdict.checks.len().max(1);
    // Lines that are indented by four spaces are code, whatever a student's program put in them.
    let as_code = |text: &str| {
        let lines: String = text.lines().map(|line| format!("    {line}\n")).collect();
        lines.chars().take(room).collect::<String>().trim_end().to_owned()
    };
    if let Some(notice) = notice(verdict) {
        return format!("### Not graded\n\n{}\n", as_code(&notice));
    }
    let (mut text, mut score, mut max_score) = (String::new(), 0, 0);
    for (check, earned, worth) in in_whole_points(verdict) {
        (score, max_score) = (score + earned, max_score + worth);
        text += &format!("\n#### {}: {earned}/{worth}\n", printable(&check.name));
        let feedback = public_feedback(check);
        if !feedback.is_empty() {
            text += &format!("\n{}\n", as_code(&feedback));
        }
    }
    format!("### Score: {score}/{max_score}\n{text}")
}

/// Each check, with the points that it earned and those that it is worth.
fn in_whole_points(verdict: &Verdict) -> impl Iterator<Item = (&Check, u64, u64)> {
    verdict.checks.iter().scan(0.0, |exact_max, check| {
        // Rounding the running total keeps three thirds of 100 points worth 100.
        let before = f64::round(*exact_max) as u64;
        *exact_max += check.max_score;
        let worth = f64::round(*exact_max) as u64 - before;
        Some((check, whole_points(check, worth), worth))
    })
}

/// The check's share of `worth`, to the nearest point, but full marks only if they were earned.
fn whole_points(check: &Check, worth: u64) -> u64 {
    if check.score >= check.max_score {
        return worth;
    }
    let nearest = (check.score / check.max_score * worth as f64).round() as u64;
    nearest.min(worth.saturating_sub(1))
}
