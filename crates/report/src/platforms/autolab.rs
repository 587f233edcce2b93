//! What Autolab reads from an autograder: feedback, and then the scores on the last line.

use serde_json::{Map, Value, json};

use super::wording::{lacks_mark, notice, public_feedback, rounded};
use crate::Verdict;
use crate::text::printable;

/// One of Autolab's problems for each check that is worth points.
///
/// One that could not be judged is null, which Autolab stores as a blank. Were it left out, and all
/// others too, Autolab would enter zeros.
pub fn autolab(verdict: &Verdict) -> String {
    let mut text = notice(verdict).map_or(String::new(), |notice| notice + "\n\n");
    let mut scores = Map::new();
    for check in &verdict.checks {
        let score = (!lacks_mark(check)).then(|| rounded(check.score));
        if check.max_score > 0.0 {
            // Autolab puts quotes round any word before a colon, even inside a string.
            scores.insert(check.name.replace(':', "-"), Value::from(score));
        }
        let Some(score) = score else { continue };
        text += &format!("{}: {}", printable(&check.name), check.status);
        if check.max_score > 0.0 {
            text += &format!(", {score}/{}", rounded(check.max_score));
        }
        text += "\n";
        // Indented, so that no line of a student's can pass for the scores if the log is cut short.
        text.extend(public_feedback(check).lines().map(|line| format!("  | {line}\n")));
    }
    format!("{text}{}\n", json!({"scores": scores}))
}
