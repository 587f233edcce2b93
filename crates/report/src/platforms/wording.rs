//! What every platform's result says in the same way.

use crate::text::{details, printable};
use crate::{Check, Status, Verdict};

/// Whether points hang on `check`, and its score says nothing about the student.
pub(super) fn lacks_mark(check: &Check) -> bool {
    check.max_score > 0.0 && matches!(check.status, Status::Error | Status::Skip)
}

/// What to tell the student if some points could not be judged.
pub(super) fn notice(verdict: &Verdict) -> Option<String> {
    let cause = |check: &Check| {
        format!("  {}: {}\n", check.name, check.reason.as_deref().unwrap_or_default())
    };
    let causes: String = verdict.checks.iter().filter(|it| lacks_mark(it)).map(cause).collect();
    let advice = "If the cause is in your files, mend it and hand in again. \
                  Otherwise tell your instructor.";
    (!causes.is_empty()).then(|| {
        printable(&format!(
            "NOT GRADED. This is not a zero: oslab could not judge\n{causes}{advice}"
        ))
    })
}

/// Whether nothing is known to be wrong. A skip or a different timing is no failure.
pub(super) fn has_passed(check: &Check) -> bool {
    matches!(check.status, Status::Pass | Status::Skip | Status::Differs)
}

/// The details of the hidden cases alone, or of all but them.
pub(super) fn feedback(check: &Check, hidden: bool) -> String {
    let mut part = check.clone();
    if !part.cases.is_empty() {
        // The reason quotes the first case that failed, which may be of the other kind.
        part.reason = None;
    }
    part.cases.retain(|case| case.hidden == hidden);
    details(&part)
}

/// The details of the public cases, and no more than a count of the hidden ones.
pub(super) fn public_feedback(check: &Check) -> String {
    let hidden = || check.cases.iter().filter(|case| case.hidden);
    let mut text = feedback(check, false);
    if hidden().count() > 0 {
        let passed = hidden().filter(|case| case.status == Status::Pass).count();
        text += &format!("\n{passed} of {} hidden cases passed", hidden().count());
    }
    text.trim_start().to_owned()
}

/// To four decimals, as `grade` gives it. Adding zero turns -0.0 into 0.0.
pub(super) fn rounded(points: f64) -> f64 {
    (points * 1e4).round() / 1e4 + 0.0
}
