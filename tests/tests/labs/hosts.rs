//! On a host that lacks something, a right answer earns everything, or has no mark and the true cause.
//!
//! Each host is imitated for one run of `oslab`: by a seccomp filter, a limit or a private mount.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::libc;
use oslab_tests::{oslab_path, run};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use serde_json::Value;

use crate::fixture::{ECHO, Fixture, PASS, Row, SECRET, assert_rows};

const VERIFY: &str = "verify task --format json";
const SYS_CACHESTAT: i64 = 451;

/// Has `calls` fail with `errno` for `command`. With a `request`, only if that is their first argument.
fn refusing(mut command: Command, calls: &[i64], request: Option<u64>, errno: i32) -> Command {
    let first_is =
        |value| SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, value);
    let rules =
        Vec::from_iter(request.map(|it| SeccompRule::new(vec![first_is(it).unwrap()]).unwrap()));
    let rules: BTreeMap<_, _> = calls.iter().map(|&call| (call, rules.clone())).collect();
    let (refusal, processor) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH);
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, refusal, processor.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe {
        command.pre_exec(move || {
            seccompiler::apply_filter(&filter).or(Err(std::io::ErrorKind::Other.into()))
        })
    };
    command
}

fn without_landlock(command: Command) -> Command {
    refusing(command, &[libc::SYS_landlock_create_ruleset], None, libc::ENOSYS)
}

/// `oslab ARGUMENTS` in `shell`, after the commands in `setting`.
fn after(fixture: &Fixture, shell: &[&str], setting: &str, arguments: &str) -> Command {
    let mut command = fixture.prepare(Command::new(shell[0]));
    let script = format!("{setting} && exec \"$0\" {arguments}");
    command.args(&shell[1..]).args(["-c", &script]).arg(oslab_path());
    command
}

/// The check of the lab `task`, where `setting` has changed a private copy of the mounts.
fn with_mounts(fixture: &Fixture, setting: &str) -> Value {
    check_of(after(
        fixture,
        &["unshare", "--mount", "sh"],
        setting,
        &format!("{VERIFY} --labs labs"),
    ))
}

fn check_of(mut command: Command) -> Value {
    run(&mut command).json()["checks"][0].take()
}

#[track_caller]
fn assert_no_mark(check: &Value, cause: &str) {
    let is_unmarked = check["status"] == "skip" || check["status"] == "error";
    assert!(is_unmarked && check["reason"].as_str().unwrap().contains(cause), "{check:#}");
}

#[test]
fn docker_that_refuses_process_vm_readv_grades_in_full() {
    let rows = [
        ("hash-order; write a x", "calls = [{ of = '@open', on = 'a', min = 1 }]", PASS),
        ("write b x; chmod b 600", "after.b.mode = '600'", PASS),
        ("print x", "calls = [{ of = '@write', max = 0 }]", r#"write(1, "x\n", 2)"#),
    ];
    let fixture = Fixture::new("");
    fixture.set(&rows);
    let calls = [libc::SYS_process_vm_readv, libc::SYS_process_vm_writev];
    assert_rows(&rows, &check_of(refusing(fixture.oslab(VERIFY), &calls, None, libc::EPERM)));
}

#[test]
fn gvisor_skips_and_names_what_it_lacks() {
    const PTRACE_GET_SYSCALL_INFO: u64 = 0x420e;
    let fixture = Fixture::echo();
    fixture.write("answers/task.rs", ECHO);
    let verify = fixture.oslab("verify task hello-syscalls --format json");
    let mut verify =
        refusing(verify, &[libc::SYS_ptrace], Some(PTRACE_GET_SYSCALL_INFO), libc::EIO);
    let verdict = run(&mut verify).json();
    for check in [&verdict["checks"][0], &verdict["checks"][1]] {
        assert_eq!(check["status"], "skip", "{check:#}");
        assert_no_mark(check, "PTRACE_GET_SYSCALL_INFO");
    }
}

const DIRTY_PAGES: [Row<'_>; 4] = [
    ("fill a 100000; fsync a", "after.a.max_dirty = 0", PASS),
    ("fill a 100000; sync", "after.a.max_dirty = 0", PASS),
    ("fill a 100000", "after.a.max_dirty = 0", "left dirty"),
    ("write a x; fsync a; append a y", "after.a.max_dirty = 0", "left dirty"),
];

#[test]
fn without_cachestat_dirty_pages_are_judged_by_the_calls() {
    let fixture = Fixture::new("");
    fixture.set(&DIRTY_PAGES);
    let verify = refusing(fixture.oslab(VERIFY), &[SYS_CACHESTAT], None, libc::ENOSYS);
    assert_rows(&DIRTY_PAGES, &check_of(verify));
}

#[test]
#[ignore = "needs root, to mount"]
fn on_overlayfs_the_rule_on_dirty_pages_can_fail() {
    let (fixture, disk) = (Fixture::new(""), oslab_sys::Scratch::new().unwrap());
    fixture.set(&DIRTY_PAGES);
    let setting = "mkdir @/low @/up @/work top && \
        mount -t overlay -o lowerdir=@/low,upperdir=@/up,workdir=@/work overlay top && \
        export OSLAB_SCRATCH=$PWD/top";
    let setting = setting.replace('@', disk.path().to_str().unwrap());
    assert_rows(&DIRTY_PAGES, &with_mounts(&fixture, &setting));
}

#[test]
fn without_landlock_nothing_private_is_opened() {
    let fixture = Fixture::echo();
    let hidden = fixture.path("labs/task/private/cases.toml");
    let grade = |source: &str| {
        fixture.write("answers/task.rs", source);
        check_of(without_landlock(fixture.oslab(VERIFY)))
    };
    assert_eq!(grade(ECHO)["score"], 10.0);
    for nosy in [
        format!("compile_error!(include_str!({hidden:?}));"),
        format!(
            "fn main() {{ std::fs::write(\"/dev/stdout\", std::fs::read({hidden:?}).unwrap()); }}"
        ),
    ] {
        let told = grade(&nosy).to_string();
        assert!(told.contains("Permission denied") && !told.contains(SECRET), "{told}");
    }
}

#[test]
#[ignore = "needs root, to mount, and builds the four crates"]
fn without_landlock_root_compiles_as_a_spare_user() {
    let fixture = Fixture::echo();
    let sysroot = run(Command::new("rustc").args(["--print", "sysroot"])).stdout;
    // The tracer lets a compiler read /usr/include, so only its user can keep it from this file.
    let setting = format!(
        "unset LD_LIBRARY_PATH && mkdir -p rust && \
         mount --bind '{}' rust && export RUSTC=$PWD/rust/bin/rustc && \
         mount -t tmpfs tmpfs /usr/include && echo {SECRET} >/usr/include/x && chmod 600 /usr/include/x",
        sysroot.trim()
    );
    let grade = |source: &str| {
        fixture.write("answers/task.rs", source);
        let arguments = format!("{VERIFY} --labs labs");
        check_of(without_landlock(after(
            &fixture,
            &["unshare", "--mount", "sh"],
            &setting,
            &arguments,
        )))
    };
    assert_eq!(grade(&format!("use libc as _; {ECHO}"))["score"], 10.0);
    let told =
        grade("use libc as _; compile_error!(include_str!(\"/usr/include/x\"));").to_string();
    assert!(told.contains("Permission denied") && !told.contains(SECRET), "{told}");
}

#[test]
#[ignore = "needs root"]
fn without_landlock_root_grades_an_upload_only_if_the_labs_are_closed() {
    let fixture = Fixture::echo();
    fixture.write("hw.toml", "version = 1\nname = 'hw'\nlabs = ['task']\nlab_folders = ['labs']");
    fixture.write("upload/task.rs", ECHO);
    let result = |flags: &str| {
        let arguments =
            format!("autograde upload --assignment hw.toml --format gradescope {flags}");
        run(&mut without_landlock(after(&fixture, &["sh"], "chmod go= labs", &arguments))).json()
    };
    assert_eq!(result("--labs-are-closed")["score"], 10.0);
    assert!(result("")["score"].is_null());
}

#[test]
#[ignore = "needs a C compiler"]
fn a_kernel_that_rejects_the_scopes_of_its_landlock_still_confines() {
    let rows = [("list ..", r#"stdout = "PermissionDenied\n""#, PASS)];
    let fixture = Fixture::new("");
    fixture.set(&rows);
    fixture.write("rhel.c", include_str!("programs/rejects_scopes.c"));
    let setting = "cc -shared -fPIC rhel.c -o rhel.so -ldl && export LD_PRELOAD=$PWD/rhel.so";
    let ran = run(&mut after(&fixture, &["sh"], setting, &format!("{VERIFY} --labs labs")));
    assert_rows(&rows, &ran.json()["checks"][0]);
    assert!(!ran.stderr.contains("Landlock is not available"), "{ran:?}");
}

#[test]
#[ignore = "needs root, to mount"]
fn a_slow_host_allows_more_cpu_time() {
    let rows = [("spin 300", "limits.cpu_seconds = 0.1", PASS)];
    let fixture = Fixture::new("");
    fixture.set(&rows);
    fixture.write("slow", "#!/bin/bash\nfor ((i = 0; i < 20000; i++)); do :; done\n");
    assert_rows(&rows, &with_mounts(&fixture, "chmod +x slow && mount --bind slow /bin/sh"));
}

#[test]
#[ignore = "needs root, to mount"]
fn the_programs_of_nixos_are_on_the_path() {
    let rows = [("run only-here", "may_run = 'only-here'\nstdout = ''", PASS)];
    let fixture = Fixture::new("");
    fixture.set(&rows);
    let setting = "mount -t tmpfs -o mode=755 tmpfs /run && mkdir -p /run/current-system/sw/bin && \
        ln -s /bin/true /run/current-system/sw/bin/only-here";
    assert_rows(&rows, &with_mounts(&fixture, setting));
}

#[test]
fn a_limit_on_address_space_is_named_even_without_a_solution() {
    let fixture = Fixture::new("[[case]]\nname = 'large'\n");
    fixture.write("answers/task.rs", "fn main() { std::hint::black_box(vec![0u8; 8 << 30]); }");
    // The first is too little for the compiler, and the second for the answer.
    for kibibytes in [400_000, 4_000_000] {
        let setting = format!("ulimit -v {kibibytes}");
        let verify = after(&fixture, &["sh"], &setting, &format!("{VERIFY} --labs labs"));
        assert_no_mark(&check_of(verify), "ulimit -v");
    }
}

#[test]
fn a_limit_on_file_size_is_named_and_kills_nothing() {
    let fixture = Fixture::new(
        "[[case]]\nname = 'a'\nfiles.a = { hole = '1 GiB' }\nlimits.file_size = '2 GiB'",
    );
    fixture.write("answers/task.rs", "fn main() {}");
    let verify = after(&fixture, &["bash"], "ulimit -f 102400", &format!("{VERIFY} --labs labs"));
    assert_no_mark(&check_of(verify), "ulimit -Hf");

    let arguments = "verify task --labs labs --answers labs --output result.txt";
    let ran = run(&mut after(&fixture, &["bash"], "ulimit -f 0", arguments)).expect_status(2);
    assert!(ran.stderr.contains("cannot write result.txt"), "{ran:?}");
}

#[test]
fn where_the_solution_fails_a_case_no_answer_loses_points() {
    let fixture = Fixture::echo();
    let only_one = "fn main() { println!(\"one\") }";
    fixture.write("labs/task/private/solution.rs", only_one);
    let check = fixture.grade(only_one);
    assert_no_mark(&check, "the lab's own solution fails this case here (wrong output)");
    assert!(!check.to_string().contains(SECRET));
    assert_eq!(fixture.grade(ECHO)["score"], 10.0);
}

#[test]
#[ignore = "builds the four crates"]
fn rustix_can_ask_for_the_page_size() {
    let fixture = Fixture::new("[[case]]\nname = 'a'\nstdout = { fact = 'page_size' }");
    fixture.write("answers/task.rs", "fn main() { print!(\"{}\", rustix::param::page_size()) }");
    assert_eq!(fixture.verify()["score"], 10.0);
}
