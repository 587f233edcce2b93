//! An instructor writes a lab.

use oslab_tests::{oslab, run};

use crate::fixture::{ECHO, Fixture};

#[test]
fn a_new_lab_passes_its_check_and_is_never_overwritten() {
    let fixture = Fixture::echo();
    assert!(fixture.run("lab new mine/shout").stdout.contains("oslab lab check mine/shout"));
    let checked = fixture.run("lab check mine/shout").expect_status(0);
    assert!(checked.stdout.ends_with("1 of 1 labs passed their check\n"));
    assert!(fixture.run("lab new mine/shout").expect_status(2).stderr.contains("exists already"));
}

#[test]
fn check_names_each_thing_that_is_not_true_of_a_lab() {
    let fixture = Fixture::echo();
    fixture.write("labs/task/starter.rs", "fn main() { println!(\"one\") }");
    fixture.write("labs/task/private/solution.rs", "fn main() {}");
    fixture.write("labs/task/private/wrong/right.rs", ECHO);
    let text = fixture.run("lab check task").expect_status(1).stdout;
    for claim in [
        "it has two wrong answers",
        "private/solution.rs scores full marks",
        "starter.rs scores 0",
        "private/wrong/right.rs loses points",
    ] {
        assert!(text.contains(&format!("fail  {claim}")), "{text}");
    }
}

#[test]
fn repeating_a_check_finds_an_answer_whose_score_is_luck() {
    let fixture = Fixture::echo();
    let coin = "fn main() {
        if std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() % 2 == 0 { echo() } }\n";
    let lucky = coin.to_owned() + &ECHO.replace("fn main", "fn echo");
    fixture.write("labs/task/private/wrong/lucky.rs", lucky);
    let text = fixture.run("lab check task --repeat 30").expect_status(1).stdout;
    assert!(text.contains("fail  private/wrong/lucky.rs scores "), "{text}");
    assert!(!text.contains("fail  private/solution.rs"), "{text}");
}

#[test]
fn a_mistake_in_the_manifest_names_the_file_and_the_line() {
    for (manifest, told) in [
        ("hintz = []\n[[case]]\nname = 'a'", "5: unknown field `hintz`"),
        ("difficulty = 'brutal'\n[[case]]\nname = 'a'", "5: unknown variant `brutal`"),
        ("hidden_points = 10\n[[case]]\nname = 'a'", "5: hidden_points is a part of points"),
        ("[[case]]\nname = 'a'\nstdout = 'open", "7: "),
        ("[[case]]\nname = 'a'\n\nlimits.memory = '3 Gig'", "8: \"3 Gig\" is not a size"),
        ("[[case]]\nname = 'a'\nstdout_from_solution = true", "5: a student's copy has no"),
        ("", "1: there is no [[case]]"),
    ] {
        let error = Fixture::new(manifest).run("verify task").expect_status(2).stderr;
        assert!(error.contains(&format!("labs/task/lab.toml:{told}")), "{error}");
    }
}

#[test]
fn a_mistake_in_an_assignment_names_the_file_and_the_line() {
    let fixture = Fixture::echo();
    fixture.write("hw.toml", "version = 1\nname = 'hw'\nlab_folders = ['labs']\nlabs = ['tusk']\n");
    let ran = run(fixture.prepare(oslab()).args(["verify", "--assignment", "hw.toml"]));
    assert!(ran.expect_status(2).stderr.contains("hw.toml:4: "));
}

#[test]
fn difficulty_orders_the_labs_and_open_book_is_announced() {
    let fixture = Fixture::new("difficulty = 'easy'\nopen_book = true\n[[case]]\nname = 'a'");
    for file in ["lab.toml", "README.md", "starter.rs"] {
        let text = fixture.read(&format!("labs/task/{file}")).replace("easy", "hard");
        fixture.write(&format!("labs/a-hard-task/{file}"), text.replace("true", "false"));
    }
    let list = fixture.run("list --format json").stdout;
    assert!(list.find("\"task\"").unwrap() < list.find("\"a-hard-task\"").unwrap());
    assert!(fixture.run("lab start task").stdout.contains("open-book"));
    assert!(!fixture.run("lab start a-hard-task").stdout.contains("open-book"));
}
