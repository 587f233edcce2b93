//! A program that runs away is named and stopped, and costs only its own case.

use std::fs;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use oslab_sys::Scratch;
use oslab_tests::{oslab_path, run};

use crate::fixture::{Fixture, PASS, Row, assert_rows, expect, wait_until};

/// Puts a case that passes after each of `runaways`.
fn each_before_a_good_case<'a>(runaways: &[Row<'a>]) -> Vec<Row<'a>> {
    runaways.iter().flat_map(|&row| [row, ("print fine", r#"stdout = "fine\n""#, PASS)]).collect()
}

#[test]
fn each_kind_is_named_and_costs_half_of_its_pair() {
    let check = expect(&each_before_a_good_case(&[
        ("spin 400", "limits.cpu_seconds = 0.2", "over the CPU time limit of 0.2 s"),
        ("sleep 5000", "limits.sleep_seconds = 0.2", "asleep for more than 0.2 s"),
        ("flood 1100000", "", "over the output limit of 1 MiB"),
        ("touch 40", "limits.memory = '32 MiB'", "over the memory limit of 32 MiB"),
        ("times 70 fork-sleeper 1000; wait", "", "over the limit of 64 processes"),
        ("fork-sleeper 1000", "", "it left a child behind"),
        ("fork", "", "it left a child behind"),
        ("crash", "", "it crashed, killed by signal 11"),
        ("fill a 2000000", "limits.file_size = '1 MiB'", "over the file size limit of 1 MiB"),
        ("fill a 900000; fill b 900000", "limits.disk = '1 MiB'", "over the disk limit of 1 MiB"),
    ]));
    assert_eq!(check["score"], 5.0);
}

#[test]
fn a_limit_holds_by_whatever_way_it_is_passed() {
    let (sleep, memory) = ("limits.sleep_seconds = 0.2", "limits.memory = '32 MiB'");
    expect(&[
        ("times 1000 sleep 5", sleep, "asleep"),
        ("vfork-sleeper 5000; wait", sleep, "asleep"),
        ("fork-sleeper 5000; wait", sleep, "asleep"),
        ("hand-over-to-a-thread; sleep 5000", sleep, "asleep"),
        ("hand-over-to-a-thread; touch 40; sleep 1500; raise 9", memory, "memory limit"),
        ("touch 20; fork-sleeper 1500; wait", memory, "memory limit"),
        ("times 9 sleeping-thread 1500", "limits.processes = 8", "limit of 8 processes"),
        ("times 9 fork; wait", "limits.processes = 8", "limit of 8 processes"),
        ("reserve a 2000000; remove a", "limits.disk = '1 MiB'", "disk limit"),
        ("times 9 print words", "limits.output = 50", "output limit"),
        (
            "times 50001 getpid",
            "calls = [{ of = 'getpid', min = 1 }]\nlimits.cpu_seconds = 30",
            "50000 system calls",
        ),
    ]);
}

#[test]
fn what_stays_within_a_limit_passes() {
    expect(&[
        ("spin 50; sleep 50; touch 16; flood 1048576", "limits.memory = '32 MiB'", PASS),
        ("touch 16; times 4 sleeping-thread 100; sleep 100", "limits.memory = '32 MiB'", PASS),
        ("times 100 thread", "limits.processes = 2", PASS),
        ("times 7 fork; wait; times 7 fork; wait", "limits.processes = 8", PASS),
        ("fill a 1048576", "limits = { file_size = '1 MiB', disk = '2 MiB' }", PASS),
    ]);
}

/// The processes whose current folder is in `scratch`.
fn processes_in(scratch: &Scratch) -> Vec<String> {
    let pids = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let is_inside = |it: &std::path::PathBuf| {
        fs::read_link(it.join("cwd")).is_ok_and(|folder| folder.starts_with(scratch.path()))
    };
    pids.filter(is_inside).filter_map(|it| fs::read_to_string(it.join("comm")).ok()).collect()
}

/// A scratch folder for one `oslab` alone, which root's other user can pass through.
fn own_scratch() -> Scratch {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new().unwrap();
    fs::set_permissions(scratch.path(), fs::Permissions::from_mode(0o755)).unwrap();
    scratch
}

#[test]
fn nothing_is_left_of_a_runaway() {
    let rows = [
        ("times 3 fork-sleeper 9000", "", "left a child"),
        ("times 1100 descend 1", "", "disk limit"),
        ("descend 1; write a x; chmod .. 000; chmod . 000", "", PASS),
    ];
    let (fixture, scratch) = (Fixture::new(""), own_scratch());
    fixture.set(&rows);
    let mut limited = fixture.prepare(Command::new("sh"));
    limited.args(["-c", "ulimit -Sn 512; exec \"$0\" verify task --labs labs --format json"]);
    let ran = run(limited.arg(oslab_path()).env("OSLAB_SCRATCH", scratch.path()));
    assert_rows(&rows, &ran.json()["checks"][0]);
    assert_eq!(processes_in(&scratch), [""; 0]);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn nothing_is_left_after_an_interrupt() {
    let (fixture, scratch) = (Fixture::new(""), own_scratch());
    fixture.set(&[(
        "write a x; fork-sleeper 50000; sleep 50000",
        "limits.sleep_seconds = 45",
        PASS,
    )]);
    let mut verify = fixture.oslab("verify task");
    // Tests may have been started with SIGINT ignored, which oslab would respect.
    let ignored = oslab_sys::proc::field("/proc/self/status", "SigIgn").unwrap();
    let is_ignored = u64::from_str_radix(&ignored, 16).unwrap() & 2 != 0;
    verify.env("OSLAB_SCRATCH", scratch.path()).stdout(Stdio::null());
    let mut verify = verify.spawn().unwrap();
    wait_until(|| processes_in(&scratch) == ["task\n", "task\n"]);

    let signal = if is_ignored { Signal::SIGTERM } else { Signal::SIGINT };
    kill(Pid::from_raw(verify.id() as i32), signal).unwrap();
    assert_eq!(verify.wait().unwrap().code(), None);
    assert_eq!(processes_in(&scratch), [""; 0]);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn what_the_host_lacks_is_never_a_zero() {
    let fixture = Fixture::echo();
    fixture.write("answers/task.rs", crate::fixture::ECHO);
    for (setting, status, cause) in [
        ("ulimit -n 200", "skip", "ulimit"),
        ("export OSLAB_SCRATCH=$PWD/absent", "error", "OSLAB_SCRATCH"),
        ("export RUSTC=$PWD/absent", "error", "labs need Rust"),
    ] {
        let script = format!("{setting}; exec \"$0\" verify task --labs labs --format json");
        let ran = run(fixture.prepare(Command::new("sh")).args(["-c", &script]).arg(oslab_path()));
        let check = &ran.expect_status(2).json()["checks"][0];
        assert_eq!(check["status"], status, "{check:#}");
        assert!(check["reason"].as_str().unwrap().contains(cause), "{check:#}");
    }
}

#[test]
#[ignore = "waits for the compiler's 30 CPU-seconds"]
fn a_source_that_compiles_for_ever_earns_nothing_and_names_the_limit() {
    let source = "#![allow(long_running_const_eval)]\nconst X: u8 = loop {};\nfn main() { X; }";
    let check = Fixture::echo().grade(source);
    assert_eq!((&check["status"], &check["score"]), (&"fail".into(), &0.0.into()), "{check:#}");
    assert!(check["output"].as_str().unwrap().contains("over the CPU time limit"), "{check:#}");
}
