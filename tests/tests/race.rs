//! `oslab race`, on the programs of the benchmark and on programs that it must refuse.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use oslab_tests::{Ran, checkout, oslab, run};
use serde_json::Value;
use tempfile::TempDir;

fn command(file: &Path, flags: &[&str]) -> Command {
    let cache = format!("cache-{}", nix::unistd::geteuid());
    let mut command = oslab();
    command.env("OSLAB_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache));
    command.arg("race").arg(file).args(flags).stdin(Stdio::null());
    command
}

fn explore(file: &Path, flags: &[&str]) -> Ran {
    run(&mut command(file, &[&["--format=json"], flags].concat()))
}

fn benchmark(name: &str) -> PathBuf {
    checkout().join("bench/races").join(name)
}

fn written(name: &str, source: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(name);
    fs::write(&file, source).unwrap();
    (folder, file)
}

/// Finds the bug that `file` says it has, and none in its twin.
fn find_the_bug(file: &Path) -> Value {
    let report = explore(file, &[]).expect_status(1).json();
    let claim = format!("Finds: {}\n", report["kind"].as_str().unwrap());
    assert!(fs::read_to_string(file).unwrap().contains(&claim), "{file:?}: {report:#}");
    let twin = explore(file, &["--schedules=500", "--", "fixed"]).expect_status(0).json();
    assert_eq!((&twin["found"], &twin["schedules"]), (&false.into(), &500.into()));
    report
}

#[test]
fn a_bug_is_found_in_the_same_way_each_time_and_its_token_replays_it() {
    for name in ["lost_wakeup.rs", "unsafe_cell.rs", "stop_while_busy.c", "freed_too_soon.c"] {
        let file = benchmark(name);
        let report = find_the_bug(&file);
        assert_eq!(explore(&file, &[]).json(), report);
        let again = explore(&file, &["--replay", report["replay"].as_str().unwrap()]);
        let again = again.expect_status(1).json();
        assert_eq!((&again["steps"], &again["schedules"]), (&report["steps"], &1.into()));
    }
}

#[test]
#[ignore = "compiles every program of the benchmark twice"]
fn every_bug_of_the_benchmark_is_found_and_no_twin_is_blamed() {
    let files: Vec<_> = fs::read_dir(benchmark("")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(files.len() >= 30);
    files.iter().for_each(|file| drop(find_the_bug(file)));
}

#[test]
fn a_deadlock_is_told_with_its_lines_and_who_holds_what() {
    let file = benchmark("lock_order.rs");
    let source = fs::read_to_string(&file).unwrap();
    let line = 1 + source.lines().position(|it| it.contains("second.lock()")).unwrap();
    let text = run(&mut command(&file, &[])).expect_status(1).stdout;
    for (me, other) in [(1, 2), (2, 1)] {
        let says_so = |it: &str| {
            it.starts_with(&format!("  thread {me} holds mutex "))
                && it.ends_with(&format!("held by thread {other} (line {line})"))
        };
        assert!(text.lines().any(says_so), "{text}");
    }
    assert!(text.lines().count() < 20, "{text}");
}

#[test]
fn time_is_virtual_and_each_schedule_starts_afresh() {
    let source = "#include <assert.h>\n#include <pthread.h>\n#include <time.h>\n#include <unistd.h>
        int runs; __thread int mine = 5;
        void *nap(void *_) { mine++; sleep(86400); assert(mine == 6); return 0; }
        int main(void) {
            assert(runs++ == 0 && dup(0) == 3);
            time_t start = time(0);
            pthread_t a, b;
            pthread_create(&a, 0, nap, 0), pthread_create(&b, 0, nap, 0);
            pthread_join(a, 0), pthread_join(b, 0);
            assert(time(0) - start >= 86400 && mine == 5);
        }";
    let (_folder, file) = written("a day.c", source);
    assert_eq!(explore(&file, &["--schedules=300"]).expect_status(0).json()["found"], false);
}

#[test]
fn what_cannot_be_explored_is_an_error_that_names_the_cause() {
    let forever = "#include <pthread.h>\nvoid *f(void *_) { return 0; }
        int main(void) { for (pthread_t t;;) pthread_create(&t, 0, f, 0); }";
    let table = [
        ("a.c", "int main(void) { oops }", "does not compile"),
        ("a.c", forever, "too many threads"),
        ("a.c", "#include <unistd.h>\nint main(void) { fork(); }", "calls fork"),
        (
            "a.c",
            "#include <stdio.h>\nint main(void) { for (;;) printf(\"%900d\", 1); }",
            "never ends",
        ),
        ("a.py", "", "neither .rs nor .c"),
    ];
    for (name, source, cause) in table {
        let (_folder, file) = written(name, source);
        let said = explore(&file, &[]).expect_status(2).stderr;
        assert!(said.contains(cause), "{said}");
    }
    let said = explore(&benchmark("ticket_lock.c"), &["--replay=37"]).expect_status(2).stderr;
    assert!(said.contains("not a replay token"), "{said}");
}

#[test]
fn every_schedule_gets_the_input_and_input_that_never_comes_is_named() {
    let (folder, file) =
        written("a.c", "#include <stdio.h>\nint main(void) { return getchar() != 'x'; }");
    let with_input = |input: Stdio| run(command(&file, &["--schedules=5"]).stdin(input));
    fs::write(folder.path().join("input"), "x").unwrap();
    with_input(fs::File::open(folder.path().join("input")).unwrap().into()).expect_status(0);
    with_input(Stdio::null()).expect_status(1);
    let (reader, _silent) = std::io::pipe().unwrap();
    assert!(with_input(reader.into()).expect_status(2).stderr.contains("waits for standard input"));
}

/// It spends nearly all of its time in `poll`, so that is where the watchdog's signals find it.
#[test]
fn an_empty_pipe_is_never_ready() {
    let source = "#include <poll.h>\n#include <pthread.h>\n#include <unistd.h>
        static void *idle(void *unused) { return unused; }
        int main(void) {
            static struct pollfd many[900];
            int ends[2], ready = pipe(ends);
            pthread_t other;
            pthread_create(&other, 0, idle, 0);
            for (int n = 0; n < 900; n++) many[n] = (struct pollfd){ends[0], POLLIN};
            for (int n = 0; n < 100; n++) ready |= poll(many, 900, 0);
            return pthread_join(other, 0) || ready;
        }";
    let (_folder, file) = written("a.c", source);
    run(&mut command(&file, &["--schedules=500"])).expect_status(0);
}

/// Two fast timers send the watchdog's signal, so that one look interrupts another, as on a busy host.
#[test]
fn a_late_watchdog_sees_no_livelock() {
    let source = "#include <pthread.h>\n#include <signal.h>\n#include <time.h>
        _Atomic int count;
        static void *work(void *unused) { for (int n = 0; n < 20000; n++) count++; return unused; }
        int main(void) {
            timer_t timers[2];
            pthread_t other;
            for (int n = 0; n < 2; n++) {
                struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = 62};
                struct timespec period = {0, 100000 + 1000 * n};
                timer_create(CLOCK_MONOTONIC, &event, &timers[n]);
                timer_settime(timers[n], 0, &(struct itimerspec){period, period}, 0);
            }
            pthread_create(&other, 0, work, 0);
            work(0);
            pthread_join(other, 0);
            return timer_delete(timers[0]) || timer_delete(timers[1]);
        }";
    let (_folder, file) = written("a.c", source);
    run(&mut command(&file, &["--schedules=200"])).expect_status(0);
}

#[test]
fn input_comes_by_any_way_to_it_and_a_program_may_use_the_librarys_names() {
    let in_c = |body| {
        format!(
            "#include <fcntl.h>\n#include <poll.h>\n#include <stdio.h>
            #include <sys/uio.h>\n#include <unistd.h>
            int main(void) {{ char c = 0; {body}; return c != 'x'; }}"
        )
    };
    for source in [
        in_c("read(dup(0), &c, 1)"),
        in_c("read(open(\"/dev/stdin\", O_RDONLY), &c, 1)"),
        in_c("readv(0, &(struct iovec){&c, 1}, 1)"),
        in_c("FILE *f = fopen(\"/dev/stdin\", \"r\"); c = fgetc(f); fclose(f)"),
        "#define _FILE_OFFSET_BITS 64\n".to_owned()
            + &in_c("c = fgetc(fopen(\"/dev/fd/0\", \"r\"))"),
        in_c(
            "struct pollfd p = {0, POLLIN}; poll(&p, 1, -1); if (p.revents & POLLIN) c = getchar()",
        ),
        "int closed; void close(void) { closed = 1; } int main(void) { return closed; }".into(),
        "int closed; void close(void) { closed++; } int main(void) { close(); return closed - 1; }"
            .into(),
    ] {
        let (folder, file) = written("a.c", &source);
        fs::write(folder.path().join("input"), "x").unwrap();
        let input = fs::File::open(folder.path().join("input")).unwrap();
        let ran = run(command(&file, &["--schedules=5"]).stdin(input));
        assert!(
            ran.stdout.contains("5 schedules") && !ran.stdout.contains("Found a"),
            "{source}\n{ran:?}"
        );
        ran.expect_status(0);
    }
}
