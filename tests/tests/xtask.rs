//! `cargo xtask verify` in a copy of the checkout whose examples a student has broken.

use std::fs;
use std::process::Command;

use oslab_tests::{checkout, oslab_path, run};

#[test]
#[ignore = "builds a second copy of the workspace"]
fn a_broken_example_fails_alone_and_by_name() {
    let copy = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let parts =
        [".cargo", "Cargo.lock", "Cargo.toml", "bench", "crates", "docs", "labs", "tests", "xtask"];
    run(Command::new("cp").current_dir(checkout()).arg("-R").args(parts).arg(copy.path()))
        .expect_status(0);

    let sleeper = "fn main() { std::thread::sleep(std::time::Duration::from_secs(20)) }";
    for (file, source) in [
        ("memory/examples/page-tables.rs", "fn main() { let _: u8 = \"text\"; }"),
        ("memory/examples/tlb.rs", "fn main() { \"unclosed"),
        ("memory/examples/sparse-tables.rs", sleeper),
        ("vfs/examples/fd-types.rs", "fn main() { std::process::abort() }"),
        ("vfs/examples/inodes.rs", "fn main() { println!(\"pass\") }"),
    ] {
        fs::write(copy.path().join("crates").join(file), source).unwrap();
    }
    let cow = copy.path().join("crates/memory/examples/cow.rs");
    fs::write(&cow, fs::read_to_string(&cow).unwrap().replace("child write pass", "child wrote"))
        .unwrap();

    fs::create_dir(copy.path().join("answers")).unwrap();
    let solution = checkout().join("labs/stride/private/solution.rs");
    fs::copy(solution, copy.path().join("answers/stride.rs")).unwrap();

    // Other people's crates need not be compiled again.
    let seed = "mkdir -p \"$1\" && tar -c --format=posix --exclude='*oslab*' .fingerprint build \
        deps/lib* deps/*.d | tar -x -C \"$1\"";
    let mut shell = Command::new("sh");
    shell.current_dir(oslab_path().parent().unwrap()).args(["-c", seed, "sh"]);
    run(shell.arg(copy.path().join("target/debug"))).expect_status(0);

    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(copy.path()).env_remove("CARGO_TARGET_DIR");
    cargo.args(["xtask", "verify", "--time-limit", "5", "page-tables", "sparse-tables", "cow"]);
    let text =
        run(cargo.args(["fd-types", "proc-files", "inodes", "stride"])).expect_status(1).stdout;

    let mut rest = text.as_str();
    for wanted in [
        "page-tables",
        "does not compile",
        "mismatched types",
        "sparse-tables",
        "timed out",
        "cow",
        "- child write pass",
        "+ child wrote",
        "fd-types",
        "crashed: killed by signal 6",
        "pass        proc-files",
        "inodes",
        "something other than its report",
        "pass        stride",
        "2 passed, 5 failed",
    ] {
        rest = rest.split_once(wanted).unwrap_or_else(|| panic!("no {wanted:?} in\n{text}")).1;
    }
}

#[test]
#[ignore = "builds a second copy of the commands"]
fn a_command_that_the_first_build_leaves_out_is_built_when_it_is_wanted() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(checkout()).args(["xtask", "sim", "cache", "--policy", "lru", "--frames"]);
    let ran = run(cargo.args(["2", "--pages", "A B A C B", "--format", "json"])).expect_status(0);
    assert_eq!(ran.json()[0]["misses"], 4);
}
