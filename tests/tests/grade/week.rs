//! A whole week: grade, adjust, add a late partner, regrade, and return the feedback.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use oslab_tests::{oslab_path, run};
use walkdir::WalkDir;

use crate::course::{Course, HALF, RIGHT, zip};

#[test]
fn a_week_on_canvas() {
    let course = Course::new("[manual]\ndesign = 10\n[late]\npercent = 50");
    let pair = zip(&[("answers/say-it.rs", RIGHT), ("answers/DESIGN.md", b"Ours.")]);
    let class = zip(&[
        ("doeal_11_501_echo.rs", HALF),
        ("doeal_11_502_my design.pdf", b"%PDF"),
        ("team_2_12_503_hw1.zip", &pair),
        ("moedi_LATE_15_504_echo.rs", RIGHT),
    ]);
    course.write("class.zip", class);
    let export = |[a, b, c, d, e]: [&str; 5]| {
        format!(
            "Student,ID,SIS Login ID,hw1 (7)\nPoints Possible,,,80\n\"Doe, Al\",11,adoe,{a}\n\
             \"Roe, Bo\",12,broe,{b}\n\"Poe, Cy\",13,cpoe,{c}\n\"Loe, Ed\",14,eloe,{d}\n\
             \"Moe, Di\",15,dmoe,{e}\n"
        )
    };
    course.write("export.csv", export([""; 5]));
    course.write("groups.csv", "group,id\nTeam 2,broe\nTeam 2,13\n");
    let grade =
        |more: &str| course.grade(&format!("--out out class.zip --gradebook export.csv {more}"));

    grade("--groups groups.csv");
    assert_eq!(course.outcomes(), "11=pending 12=pending 13=pending 14=missing 15=pending");
    assert_eq!(course.read("out/grades.csv"), export([""; 5]));
    assert_eq!(course.names_in("out/manual/design"), ["11-my-design.pdf", "12-DESIGN.md"]);

    course.write(
        "adjust.csv",
        "id,item,score,comment\nadoe,design,7.5,\n11,echo,9,<b>Nearly</b>\nTeam 2,design,10,Clear.\n\
         13,total,12,You did less.\n15,design,4,\n15,total,,=See me\n",
    );
    grade("--adjust adjust.csv");
    assert_eq!(course.outcomes(), "11=16.5 12=30 13=12 14=missing 15=7");
    assert_eq!(course.student("11")["checks"][0]["computed_score"], 5.0);
    let page = course.read("out/index.html");
    assert!(page.contains("&lt;b&gt;Nearly") && page.contains("set to 12.0 in place of 30.0"));

    // A partner is added, two files are edited by hand, and --adjust is forgotten.
    course.write("groups.csv", course.read("groups.csv") + "team_2,eloe\n");
    course.write("out/feedback/11.txt", "My own words.");
    course.write("out/grades.csv", "My own scores.");
    course.write("out/notes.txt", "Mine.");
    let ran = grade("--groups groups.csv");
    assert!(
        ran.stderr.contains("you have edited these files") && ran.stdout.contains("0 judged now")
    );
    assert_eq!(course.read("out/edited/1/feedback/11.txt"), "My own words.");
    assert_eq!(course.read("out/edited/1/grades.csv"), "My own scores.");
    assert_eq!(course.read("out/notes.txt"), "Mine.");
    assert_eq!(
        course.read("out/grades.csv"),
        export(["33.00", "60.00", "24.00", "60.00", "14.00"])
    );
    assert!(course.read("out/feedback/13.txt").contains("Comment: You did less."));
    assert!(!grade("").stderr.contains("edited"));

    // Canvas takes the first two numbers of a name for the user and the attachment.
    let returned = course.unzip("out/feedback.zip");
    let numbers = |name: &String| -> Vec<u32> { name.split('_').flat_map(str::parse).collect() };
    assert_eq!(returned.keys().map(numbers).collect::<Vec<_>>(), [[11, 501], [15, 504], [12, 503]]);
    assert!(returned["doeal_11_501_feedback.txt"].contains("echo: 9/10 (set by your instructor"));
}

#[test]
fn a_week_on_moodle() {
    let course = Course::new("");
    course.write("class/Team A_3_assignsubmission_file/say-it.rs", RIGHT);
    course.write("class/Team B_71_assignsubmission_file/echo.rs", HALF);
    let row = |number, name, group, comment| {
        format!(
            "Participant {number},{name},u{number}@x.example,-,{group},,60.00,Yes,-,-,{comment}\n"
        )
    };
    let worksheet = |group_of_cy| {
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,\
         Last modified (submission),Last modified (grade),Feedback comments\n"
            .to_owned()
            + &row(71, "Al Doe", "Team A", "See me.")
            + &row(72, "Bo Roe", "Team B", "")
            + &row(73, "Cy Poe", group_of_cy, "")
    };
    course.write("sheet.csv", worksheet("Default group"));
    let ran = course.grade("--out out class --gradebook sheet.csv");
    assert_eq!(course.outcomes(), "71=20 72=5 73=missing");
    assert!(ran.stdout.contains("tick \"Allow updating records"));

    course.write(
        "adjust.csv",
        "id;item;score;comment\nTeam A;echo;2,5;Good <try>\nu71;total;9;Private\n",
    );
    course.write("sheet.csv", worksheet("Team A"));
    course.grade("--out out class --gradebook sheet.csv --adjust adjust.csv");
    assert_eq!(course.outcomes(), "71=9 72=5 73=22.5");
    let grades = course.read("out/grades.csv");
    assert!(
        grades.contains("Team A,18.00,60.00,Yes,-,-,\"See me.<br>[oslab] Score: 9/30"),
        "{grades}"
    );
    assert!(grades.contains("Team A,45.00,") && grades.contains("Comment: Good &#60;try&#62;"));

    // Our own output is next week's download, and our comment is replaced rather than repeated.
    course.write("sheet.csv", &grades);
    course.grade("--out out class --gradebook sheet.csv");
    assert_eq!(course.read("out/grades.csv"), grades);

    let returned = course.unzip("out/feedback.zip");
    let to_all = &returned["Team A_3_assignsubmission_file_feedback.txt"];
    assert!(to_all.contains("Good <try>") && !to_all.contains("Private") && returned.len() == 2);
}

#[test]
fn moodles_groups_are_found_under_blind_marking_and_a_late_partner_is_pointed_out() {
    let course = Course::new("");
    course.write("class/Team A_3_assignsubmission_file/say-it.rs", RIGHT);
    course.write("class/Team B_71_assignsubmission_file/echo.rs", HALF);
    course.write("class/Default group_assignsubmission_file/echo.rs", RIGHT);
    let rows = [(71, "Team A"), (72, "Team B"), (73, "Default group"), (74, "Default group")];
    let rows =
        rows.map(|(number, group)| format!("Participant {number},-,{group},,60.00,Yes,-,-,\n"));
    let header = "Identifier,Status,Group,Grade,Maximum Grade,Grade can be changed,\
        Last modified (submission),Last modified (grade),Feedback comments\n";
    course.write("sheet.csv", header.to_owned() + &rows.concat());
    course.write("groups.csv", "group,id\nTeam A,74\n");
    course.grade("--out out class --gradebook sheet.csv --groups groups.csv");
    assert_eq!(course.outcomes(), "71=20 72=5 73=10 74=20");
    let is_advised = |id| course.student(id)["notes"].to_string().contains("to Team A in Moodle");
    assert!(is_advised("74") && !is_advised("71"));
}

#[test]
fn moodle_folders_without_numbers_are_not_pooled() {
    let course = Course::new("");
    course.write("class/Al Doe_71_assignsubmission_file/echo.rs", RIGHT);
    course.write("class/Bo Roe_assignsubmission_file/echo.rs", RIGHT);
    course.write("class/Cy Poe_assignsubmission_file/say-it.rs", RIGHT);
    let ran = course.grade("--out out class");
    assert_eq!(course.outcomes(), "71=10");
    assert!(ran.stderr.contains("Bo Roe") && ran.stderr.contains("Cy Poe"), "{ran:?}");
}

#[test]
fn a_mistake_in_a_table_names_its_line_and_changes_nothing() {
    let course = Course::new("");
    course.write("class/adoe/README.md", "");
    let mistakes = [
        (
            "adjust",
            "adeo,echo,1,",
            "line 2: no student or group has the id `adeo`; did you mean `adoe`?",
        ),
        ("adjust", "adoe,ecko,1,", "line 2: `ecko` is none of echo, say-it, total"),
        ("adjust", "adoe,echo,+2,", "line 2: a score replaces the old one"),
        ("adjust", "adoe,echo,4/5,", "this item is worth 10"),
        ("adjust", "adoe,echo,1,\nADOE,Echo,2,", "line 3: an earlier row gives"),
        ("groups", "a,adoe\nb,adoe", "line 3: `adoe` is in the group `a` too"),
    ];
    for (flag, rows, expected) in mistakes {
        let header = if flag == "adjust" { "id,item,score,comment" } else { "group,id" };
        course.write("table.csv", format!("{header}\n{rows}\n"));
        let refusal = course.refusal(&format!("--out out class --{flag} table.csv"));
        assert!(refusal.contains(expected) && !course.path("out").exists(), "{refusal}");
    }
}

/// Every file that a person can see in `out`, apart from the verdicts.
fn snapshot(course: &Course) -> BTreeMap<String, Vec<u8>> {
    let walk = WalkDir::new(course.path("out")).into_iter().filter_entry(|entry| {
        entry.file_name() != "cache" && !entry.file_name().to_string_lossy().starts_with('.')
    });
    let files = walk.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files.map(|it| (it.path().display().to_string(), fs::read(it.path()).unwrap())).collect()
}

#[test]
fn neither_a_kill_nor_a_failed_write_leaves_a_mixture() {
    let course = Course::new("");
    (0..40).for_each(|id| course.write(&format!("class/{id}/README.md"), ""));
    let adjust = |score: u32| {
        let rows: String = (0..40).map(|id| format!("{id},total,{score}\n")).collect();
        course.write("adjust.csv", format!("id,item,score\n{rows}"));
    };
    const GRADE: &str = "--out out class --adjust adjust.csv";
    adjust(1);
    course.grade(GRADE);
    course.write("out/feedback/7.txt", "Score: mine");
    let old = snapshot(&course);

    // Files of over 2 KiB cannot be written: the feedback can, and results.json cannot.
    adjust(2);
    let mut limited = Command::new("sh");
    limited.current_dir(course.path("")).args([
        "-c",
        "trap '' XFSZ; ulimit -f 4; exec \"$@\"",
        "sh",
    ]);
    let ran = run(limited.arg(oslab_path()).args(course.command(GRADE).get_args()));
    assert!(ran.expect_status(2).stderr.contains("cannot write out/results.json"));
    assert!(snapshot(&course) == old);

    // Kills at the moments when the new files appear, and when they are being moved.
    let signs = [
        "out/.oslab-next",
        "out/.oslab-next/index.html",
        ".out.oslab-swap",
        ".out.oslab-swap/.oslab-next",
    ];
    for (score, sign) in (3..).zip(signs) {
        adjust(score);
        let mut command = course.command(GRADE);
        let mut grade =
            command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        while !course.path(sign).exists() && grade.try_wait().unwrap().is_none() {
            sleep(Duration::from_micros(50));
        }
        let _ = killpg(Pid::from_raw(grade.id() as i32), Signal::SIGKILL);
        grade.wait().unwrap();
        // The worker dies a moment after its guard, and holds the folder until then.
        fs::File::open(course.path("out")).unwrap().lock().unwrap();

        let total = course.student("0")["score"].as_f64().unwrap();
        let fits = |id| {
            course.read(&format!("out/feedback/{id}.txt")).contains(&format!("Score: {total}/"))
        };
        assert!((0..40).filter(|id| *id != 7).all(fits), "{sign}");
        assert!(course.read("out/grades.csv").contains(&format!("\n39,39,graded,{total},")));
        assert!(snapshot(&course).values().any(|file| file == b"Score: mine"), "{sign}");
        course.grade(GRADE);
        assert_eq!(course.student("39")["score"], f64::from(score));
        assert!(!course.path(".out.oslab-swap").exists());
    }
    assert_eq!(course.names_in("out/edited"), ["1"]);
}
