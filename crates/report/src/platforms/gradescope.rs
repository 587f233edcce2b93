//! Gradescope's `results.json`.

use serde_json::{Value, json};

use super::wording::{feedback, has_passed, notice, rounded};
use crate::text::printable;
use crate::{Check, Status, Verdict};

/// One test for each check, and another for its hidden cases, shown once grades are published.
///
/// If some points could not be judged, the result holds the cause and no score at all.
/// Gradescope demands a score, so it cannot take that for a mark.
pub fn gradescope(verdict: &Verdict) -> String {
    let mut result =
        json!({"output_format": "text", "test_output_format": "text", "test_name_format": "text"});
    if let Some(notice) = notice(verdict) {
        result["output"] = notice.into();
    } else {
        result["score"] = rounded(verdict.score).into();
        result["tests"] = verdict.checks.iter().zip(1..).flat_map(tests).collect();
    }
    format!("{result:#}\n")
}

fn tests((check, number): (&Check, usize)) -> Vec<Value> {
    let cases = |hidden: bool| check.cases.iter().filter(move |case| case.hidden == hidden);
    let all_pass = |hidden| cases(hidden).all(|case| case.status == Status::Pass);
    let test = |hidden: bool, passed: bool, score: f64, max_score: f64| {
        json!({
            "name": printable(&check.name) + if hidden { " (hidden cases)" } else { "" },
            "number": format!("{number}.{}", if hidden { 2 } else { 1 }),
            "status": if passed { "passed" } else { "failed" },
            "score": rounded(score),
            "max_score": rounded(max_score),
            "output": feedback(check, hidden),
            "output_format": "text",
            "visibility": if hidden { "after_published" } else { "visible" },
        })
    };
    if cases(true).next().is_none() {
        return vec![test(false, has_passed(check), check.score, check.max_score)];
    }
    let part = |hidden| {
        let score = cases(hidden).map(|case| case.score).sum();
        test(hidden, all_pass(hidden), score, cases(hidden).map(|case| case.max_score).sum())
    };
    vec![part(false), part(true)]
}
