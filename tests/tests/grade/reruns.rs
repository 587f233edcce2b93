//! However the work is cut up, by a kill, a regrade or shards, the result is the same.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::course::{Course, HALF, RIGHT};

const WHOLE_CLASS: &str = "class --gradebook roster.csv";

/// Four different answers, and a fifth student who is missing. The points make awkward fractions.
fn class() -> Course {
    let course = Course::new("points = 7");
    for (id, answer) in [("a", RIGHT), ("b", HALF), ("c", HALF), ("d", RIGHT)] {
        course.write(&format!("class/{id}/echo.rs"), [answer, b"// ", id.as_bytes()].concat());
    }
    course.write("roster.csv", "id,hw1\na,\nb,\nc,\nd,\ne,\n");
    course
}

fn assert_same(course: &Course, one: &str, other: &str) {
    for folder in ["", "cache", "feedback"] {
        let names = |out| course.names_in(&format!("{out}/{folder}"));
        assert_eq!(names(one), names(other));
    }
    let feedback = ('a'..='e').map(|id| format!("feedback/{id}.txt"));
    for file in feedback.chain(["results.json", "grades.csv", "index.html"].map(Into::into)) {
        assert_eq!(course.read(&format!("{one}/{file}")), course.read(&format!("{other}/{file}")));
    }
}

#[test]
fn a_killed_run_and_a_merge_of_shards_both_equal_an_unbroken_run() {
    let course = class();
    course.grade(&format!("--out out {WHOLE_CLASS}"));
    assert_eq!(course.outcomes(), "a=2.3333 b=1.1667 c=1.1667 d=2.3333 e=missing");

    let verdicts = || fs::read_dir(course.path("killed/cache")).into_iter().flatten().flatten();
    let finished =
        || verdicts().filter(|file| file.path().extension().is_some_and(|e| e == "json"));
    for wanted in [1, 2] {
        let mut command = course.command(&format!("--out killed --jobs 1 {WHOLE_CLASS}"));
        let mut grade = command.stdout(Stdio::null()).process_group(0).spawn().unwrap();
        while finished().count() < wanted {
            assert!(grade.try_wait().unwrap().is_none() || finished().count() >= wanted);
            sleep(Duration::from_millis(2));
        }
        let _ = killpg(Pid::from_raw(grade.id() as i32), Signal::SIGKILL);
        grade.wait().unwrap();
        for file in finished() {
            serde_json::from_slice::<serde_json::Value>(&fs::read(file.path()).unwrap()).unwrap();
        }
    }
    // The worker dies a moment after its guard, and holds the folder until then.
    fs::File::open(course.path("killed")).unwrap().lock().unwrap();
    let kept = finished().count();
    // What a kill just before a rename leaves.
    course.write("killed/.results.json.aB3xZ9", "{");
    course.write("killed/feedback/.b.txt.aB3xZ9", "hw");
    let resumed = course.grade(&format!("--out killed {WHOLE_CLASS}"));
    assert!(resumed.stdout.contains(&format!("{} judged now, {kept} seen before", 4 - kept)));
    assert_same(&course, "out", "killed");

    for shard in 1..=3 {
        course.grade(&format!("--out s{shard} --shard {shard}/3 {WHOLE_CLASS}"));
    }
    course.write("s2/feedback/a.txt", "from a run with another number of shards");
    course.grade("--out merged --gradebook roster.csv --merge s3 s1 s2");
    assert_same(&course, "out", "merged");
    assert!(course.grade(&format!("--out merged {WHOLE_CLASS}")).stdout.contains("0 judged now"));

    assert!(course.refusal("--out m --merge s1 s3").contains("not given: 2"));
    assert!(course.refusal("--out m --merge s1 s2 s2").contains("given twice"));
    assert!(course.refusal("--out m --merge s1 out").contains("not made with --shard"));
    assert!(course.refusal("--out m --shard 0/3 class").contains("from 1 to N"));
    course.grade("--out s2 --shard 2/3 class");
    assert!(course.refusal("--out m --merge s1 s2 s3").contains("not shards of one run"));
}

#[test]
fn a_regrade_judges_only_what_changed_and_shows_the_difference() {
    let course = Course::new("");
    course.write("class/a/echo.rs", HALF);
    course.write("class/b/say-it.rs", HALF);
    course.grade("--out out class");
    let unchanged = course.grade("--out out class").stdout;
    assert!(
        unchanged.contains("last run\n  nothing") && unchanged.contains("0 judged now, 2 seen")
    );

    course.write("class/a/echo.rs", RIGHT);
    let new_answer = course.grade("--out out class").stdout;
    assert!(new_answer.contains("a: 5/30 -> 10/30 (echo 5 -> 10)"), "{new_answer}");
    assert!(new_answer.contains("1 judged now, 1 seen"));

    let lab = course.read("labs/say-it/lab.toml");
    course.write("labs/say-it/lab.toml", lab.replace("two\\n", "one\\n"));
    let new_lab = course.grade("--out out class").stdout;
    assert!(new_lab.contains("b: 10/30 -> 20/30") && new_lab.contains("1 judged now, 1 seen"));

    course.assign("[points]\necho = 1");
    assert!(course.grade("--out out class").stdout.contains("0 judged now"));
    assert_eq!(course.outcomes(), "a=1 b=20");

    course.write("out/results.json", r#"{"version": 2}"#);
    assert!(course.refusal("--out out class").contains("needs a newer oslab"));
}

#[test]
fn nothing_is_cached_while_the_solution_fails() {
    let course = Course::new("");
    course.write("class/a/echo.rs", HALF);
    course.write("labs/echo/private/solution.rs", HALF);
    let ran = oslab_tests::run(&mut course.command("--out out class")).expect_status(2);
    assert!((ran.stdout + &ran.stderr).contains("nobody gets a mark for echo"));
    assert!(!course.names_in("out/cache").iter().any(|name| name.ends_with(".json")));
}

#[test]
fn an_edit_to_the_remembered_adjustments_is_applied_and_never_lost() {
    let course = Course::new("");
    course.write("class/a/echo.rs", HALF);
    course.write("adjust.csv", "id,item,score,comment\na,echo,6,\n");
    course.grade("--out out class --adjust adjust.csv");
    course.write("out/last-adjust.csv", "id,item,score,comment\na,echo,7,By hand\n");
    course.grade("--out out class");
    assert_eq!(course.outcomes(), "a=7");
    course.grade("--out out class --adjust adjust.csv");
    let files = walkdir::WalkDir::new(course.path("out")).into_iter().map(Result::unwrap);
    let mut texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    assert!(course.outcomes() == "a=6" && texts.any(|text| text.contains("a,echo,7,By hand")));
}
