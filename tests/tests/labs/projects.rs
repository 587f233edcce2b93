//! Labs whose answers are folders, with stages and a driver.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::Fixture;

const MANIFEST: &str = r#"
version = 2
title = "Two sums"
topic = "memory"
build = { forbid = ["malloc", "*__rust_*alloc*"], count_steps = true, optimise = true }

[[stage]]
name = "add"
title = "Add"
points = 4
hidden_points = 3
hints = ["Use plus."]
every_case.args = ["add"]

[[stage]]
name = "double"
title = "Double"
points = 6
hints = ["Use times."]

[[case]]
name = "small"
stage = "add"
stdin = "2"
stdout = "3 counted\n"

[[case]]
name = "twice"
stage = "double"
args = ["double"]
stdin = "5"
stdout = "10 counted\n"
"#;

const DRIVER: &str = r#"
#include <stdio.h>
#include "sums.h"
static volatile int steps;
void __sanitizer_cov_trace_pc(void) { steps++; }
int main(int argc, char **argv) {
    int n;
    if (scanf("%d", &n) != 1) return 1;
    int result = argv[1][0] == 'a' ? next(n) : twice(n);
    printf("%d %s\n", result, steps ? "counted" : "uncounted");
}
"#;

fn function(name: &str, body: &str) -> String {
    format!("#[unsafe(no_mangle)]\npub extern \"C\" fn {name}(n: i32) -> i32 {{ {body} }}\n")
}

/// Writes an answer in Rust to `folder`, with these bodies of its two functions.
fn write_rust(fixture: &Fixture, folder: &str, next: &str, twice: &str) {
    fixture.write(&format!("{folder}/lib.rs"), format!("mod more;\n{}", function("next", next)));
    fixture.write(&format!("{folder}/more/mod.rs"), function("twice", twice));
}

fn project() -> Fixture {
    let fixture = Fixture::new("");
    fs::remove_file(fixture.path("labs/task/starter.rs")).unwrap();
    let hidden =
        "case = [{ name = 'large', stage = 'add', stdin = '99', stdout = \"100 counted\\n\" }]";
    let in_c = "#include \"sums.h\"\nint next(int n) { return 0; }\nint twice(int n) { return 0; }";
    for (path, text) in [
        ("lab.toml", MANIFEST),
        ("driver/main.c", DRIVER),
        ("driver/sums.h", "int next(int), twice(int);\n#define ONE 1\n"),
        ("starter-c/sums.c", in_c),
        ("private/cases.toml", hidden),
        (
            "private/wrong/square/more/mod.rs",
            &format!("// Fails: twice\n{}", function("twice", "n * n")),
        ),
        ("private/wrong/three/lib.rs", &format!("mod more;\n{}", function("next", "3"))),
    ] {
        fixture.write(&format!("labs/task/{path}"), text);
    }
    write_rust(&fixture, "labs/task/starter", "0", "0");
    write_rust(&fixture, "labs/task/private/solution", "n + 1", "n * 2");
    fixture
}

fn scores(check: &Value) -> Value {
    json!([check["score"], check["max_score"]])
}

#[test]
fn a_student_starts_a_project_and_earns_its_stages_one_by_one() {
    let fixture = project();
    assert!(fixture.run("lab start task").stdout.contains("task:double  Double"));
    assert_eq!(fixture.read("answers/task/more/mod.rs"), function("twice", "0"));
    write_rust(&fixture, "answers/task", "n + 1", "n");
    let check = fixture.verify();
    assert_eq!(
        (scores(&check), &check["cases"][2]["stage"]),
        (json!([4.0, 10.0]), &json!("double"))
    );

    let stage = fixture.run("verify task:add --format json").expect_status(0).json();
    assert_eq!(scores(&stage), json!([4.0, 4.0]));
    assert!(
        fixture.run("verify task:ad").expect_status(2).stderr.contains("task:add, task:double")
    );
    assert!(fixture.run("lab hint task:double").stdout.contains("Use times."));

    fixture.run("lab reset task").expect_status(0);
    assert!(fixture.read("answers/task.1.bak/lib.rs").contains("n + 1"));
    assert!(!fixture.read("answers/task/lib.rs").contains("n + 1"));
}

#[test]
fn an_answer_in_c_gets_the_labs_own_header_and_beats_an_untouched_rust_starter() {
    let fixture = project();
    fixture.run("lab start task").expect_status(0);
    fixture.run("lab start task --c").expect_status(0);
    fixture.write("answers/task/sums.h", "#define ONE 7\n");
    fixture
        .write("answers/task/sums.c", "#include \"sums.h\"\nint next(int n) { return n + ONE; }");
    fixture.write("answers/task/sub/twice.c", "int twice(int n) { return 2 * n; }");
    fixture.write("answers/task/switch.S", "/* Assembly that only the C uses. */\n");
    assert_eq!(scores(&fixture.verify()), json!([10.0, 10.0]));

    write_rust(&fixture, "answers/task", "1", "2");
    assert!(fixture.verify()["reason"].as_str().unwrap().contains("both Rust and C"));
}

#[test]
fn a_forbidden_name_is_refused_in_either_language() {
    let fixture = project();
    write_rust(&fixture, "answers/task", "*std::hint::black_box(Box::new(n)) + 1", "n * 2");
    let check = fixture.verify();
    assert!(
        check["score"] == 0.0 && check["output"].as_str().unwrap().contains("Rust's allocator")
    );

    fs::remove_dir_all(fixture.path("answers/task")).unwrap();
    fixture
        .write("answers/task/a.c", "#include <stdlib.h>\nvoid *next(int n) { return malloc(n); }");
    assert!(fixture.verify()["output"].as_str().unwrap().contains("to use \"malloc\""));
}

#[test]
fn a_link_in_an_answer_is_not_followed() {
    let fixture = project();
    fixture.write("answers/task/notes.txt", "");
    let solution = fixture.path("labs/task/private/solution/lib.rs");
    std::os::unix::fs::symlink(solution, fixture.path("answers/task/lib.rs")).unwrap();
    assert!(fixture.verify()["reason"].as_str().unwrap().contains("lib.rs is a link"));
}

#[test]
fn check_lays_each_wrong_answer_over_the_solution_and_wants_it_to_score_less() {
    let fixture = project();
    fixture.run("lab check task").expect_status(0);

    // Now the solution makes the mistake of `three` too, and `square` names another case.
    write_rust(&fixture, "labs/task/private/solution", "3 + 0", "n * 2");
    let square = format!("// Fails: small\n{}", function("twice", "n * n"));
    fixture.write("labs/task/private/wrong/square/more/mod.rs", square);
    let text = fixture.run("lab check task").expect_status(1).stdout;
    assert!(text.contains("fail  private/wrong/three loses points"), "{text}");
    assert!(text.contains("it does not fail small"), "{text}");
}

#[test]
fn a_lab_in_c_alone_has_no_rust_file_and_takes_none() {
    let fixture = Fixture::new("languages = ['c']\ncase = [{ name = 'a', exit = 7 }]");
    fs::rename(fixture.path("labs/task/starter.rs"), fixture.path("labs/task/starter.c")).unwrap();
    assert!(fixture.run("lab start task").stdout.contains("answers/task.c"));
    assert_eq!(fixture.grade("fn main() { std::process::exit(7) }")["score"], 0.0);
    fs::remove_file(fixture.path("answers/task.rs")).unwrap();
    fixture.write("answers/task.c", "int main(void) { return 7; }");
    assert_eq!(fixture.verify()["score"], 10.0);
}

#[test]
fn the_new_folders_mean_nothing_in_a_lab_of_version_1() {
    let fixture = Fixture::echo();
    for path in ["driver/main.c", "helpers/a.c", "checker.c", "starter/main.rs"] {
        fixture.write(&format!("labs/task/{path}"), "a private note");
    }
    assert_eq!(fixture.grade(crate::fixture::ECHO)["score"], 10.0);
}

#[test]
fn a_driver_that_does_not_compile_costs_no_answer_its_points() {
    let fixture = project();
    // Only an answer in C is built with this one, and the solution is in Rust.
    fixture.write("labs/task/driver/main.c", "#include <absent.h>");
    fixture.write("labs/task/driver/main.rs", "fn main() {}");
    fixture.write("answers/task/sums.c", "int next(int n) { return n + 1; }");
    let check = fixture.verify();
    assert_eq!(check["status"], "error", "{check:#}");
    assert!(check["reason"].as_str().unwrap().contains("starter-c does not compile here"));

    let fixture = project();
    fixture.write("labs/task/driver/main.c", "#include <absent.h>");
    write_rust(&fixture, "answers/task", "n + 1", "n * 2");
    let reason = fixture.verify()["reason"].to_string();
    assert!(reason.contains("solution does not compile here"), "{reason}");
}

#[test]
fn an_answer_in_rust_can_include_a_file_of_assembly() {
    let fixture = project();
    write_rust(&fixture, "answers/task", "n + 1", "n * 2");
    let with_assembly = "std::arch::global_asm!(include_str!(\"nothing.S\"));\n".to_owned();
    fixture.write("answers/task/lib.rs", with_assembly + &fixture.read("answers/task/lib.rs"));
    fixture.write("answers/task/nothing.S", "nop\n");
    assert_eq!(scores(&fixture.verify()), json!([10.0, 10.0]));
}
