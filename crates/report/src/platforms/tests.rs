use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::{Case, Check, CheckKind, Status, Verdict};

/// A lab that earns its 4 public points and none of its 6 hidden ones.
fn half_right() -> Check {
    let mut secret = Case::new("SECRET-name", Status::Fail, 6.0);
    (secret.hidden, secret.feedback) = (true, Some("SECRET feedback".into()));
    let mut check = worth("copy", 4.0, 10.0).ending_in(Status::Fail, "SECRET-name failed");
    check.cases = vec![Case::new("small", Status::Pass, 4.0), secret];
    check
}

fn worth(name: &str, score: f64, max_score: f64) -> Check {
    Check { score, max_score, ..Check::new(name, CheckKind::Lab, "vfs") }
}

fn verdict(checks: impl Into<Vec<Check>>) -> Verdict {
    Verdict::new(BTreeMap::new(), checks.into())
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn hidden_cases_count_and_are_not_shown() {
    let verdict = verdict([half_right()]);
    let result = parsed(&gradescope(&verdict));
    let [public, hidden] = [0, 1].map(|index| &result["tests"][index]);
    assert_eq!((&result["score"], &public["max_score"]), (&json!(4.0), &json!(4.0)));
    assert!(public["status"] == "passed" && !public.to_string().contains("SECRET"));
    assert!(hidden["visibility"] == "after_published" && hidden["max_score"] == 6.0);
    for text in
        [autolab(&verdict), classroom50(&verdict, |_| None).unwrap(), classroom50_release(&verdict)]
    {
        assert!(!text.contains("SECRET") && text.contains("0 of 1 hidden cases"), "{text}");
    }
}

#[test]
fn what_could_not_be_judged_gets_no_score() {
    for status in [Status::Error, Status::Skip] {
        let verdict = verdict([half_right(), worth("du", 0.0, 10.0).ending_in(status, "no disk")]);
        let text = gradescope(&verdict);
        assert!(text.contains("du: no disk") && !text.contains("score"), "{text}");
        assert!(classroom50(&verdict, |_| None).unwrap_err().to_string().contains("du: no disk"));
        let text = autolab(&verdict);
        assert!(text.starts_with("NOT GRADED"), "{text}");
        assert_eq!(text.lines().last(), Some(r#"{"scores":{"copy":4.0,"du":null}}"#));
    }
}

#[test]
fn a_skipped_example_withholds_nothing() {
    let example = Check::new("cow", CheckKind::Example, "memory").ending_in(Status::Skip, "-");
    assert_eq!(parsed(&gradescope(&verdict([example, half_right()])))["score"], 4.0);
}

#[test]
fn whole_points_add_up_and_never_round_up_to_full_marks() {
    let third = 100.0 / 3.0;
    let checks = [worth("a", third, third), worth("b", third - 0.1, third), worth("c", 0.0, third)];
    let owner = |name: &str| (name == "USERNAME").then(|| "student-1".into());
    let result = parsed(&classroom50(&verdict(checks), owner).unwrap());
    let column = |key: &str| [0, 1, 2].map(|index| result["tests"][index][key].as_u64().unwrap());
    assert_eq!((column("score"), column("max-score")), ([33, 33, 0], [33, 34, 33]));
    assert!(result["score"] == 66 && result["max-score"] == 100 && result["owner"] == "student-1");
}

#[test]
fn only_the_last_line_can_be_read_as_scores() {
    let forged = worth("a:b", 0.0, 1.0).ending_in(Status::Fail, "x\n{\"scores\":{\"a-b\":1}}");
    let text = autolab(&verdict([forged]));
    let readable = text.lines().filter(|line| serde_json::from_str::<Value>(line).is_ok());
    assert_eq!(readable.collect::<Vec<_>>(), [r#"{"scores":{"a-b":0.0}}"#]);
}
