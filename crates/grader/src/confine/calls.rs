//! Which system calls a program can make. See seccomp(2).
//!
//! The list says what is allowed, so a call that a later kernel adds is shut out too.
//! Any other call goes to the tracer, which notes its name and has it fail with ENOSYS.
//! On that error, the C library falls back to an older call.

use anyhow::Result;
use nix::errno::Errno;
use oslab_sys::trace::Tracer;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompRule,
};
use syscalls::Sysno;

use super::filter::{Rules, compile};
use crate::permitted::{HARMLESS, VETTED};

/// Asks prctl(2) for the facts that the kernel gave the program as it started.
pub(super) const PR_GET_AUXV: i32 = 0x4155_5856;

/// A filter that hands `watched` and the vetted calls to the tracer.
pub(super) fn tracing(watched: &[&'static str]) -> Result<BpfProgram> {
    // The tracer reports a new program by itself.
    let watched = watched.iter().copied().filter(|name| !name.starts_with("execve"));
    let mut traced = always(VETTED.split_ascii_whitespace().chain(watched));
    traced.entry(libc::SYS_prctl).or_insert(when(0, Eq, &[PR_GET_AUXV])?);
    compile(traced, SeccompAction::Allow, SeccompAction::Trace(0))
}

/// A filter that refuses what is not on the list. Install it last: where two filters both
/// hand a call to the tracer, the kernel passes on the data of the newer.
pub(super) fn refusing(landlock: i64) -> Result<BpfProgram> {
    let mut allowed = always([HARMLESS, VETTED].into_iter().flat_map(str::split_ascii_whitespace));
    allowed.extend(by_argument()?);
    // Landlock governs truncation from its third version on.
    if landlock >= 3 {
        allowed.extend(always(["open", "openat", "openat2", "truncate"]));
    } else {
        allowed.extend(opens_that_truncate_only_to_write()?);
    }
    compile(allowed, SeccompAction::Trace(Tracer::REFUSE), SeccompAction::Allow)
}

fn always<'a>(names: impl IntoIterator<Item = &'a str>) -> Rules {
    let calls = names.into_iter().filter_map(|name| name.parse::<Sysno>().ok());
    calls.map(|call| (call.id().into(), Vec::new())).collect()
}

/// Rules for a call whose argument `index` passes `test` against one of `values`.
fn when(index: u8, test: SeccompCmpOp, values: &[i32]) -> Result<Vec<SeccompRule>> {
    let rule = |&value: &i32| {
        let (size, value) = (SeccompCmpArgLen::Dword, u64::from(value as u32));
        SeccompRule::new(vec![SeccompCondition::new(index, size, test.clone(), value)?])
    };
    Ok(values.iter().map(rule).collect::<Result<_, _>>()?)
}

/// O_TRUNC empties a file even if it is not opened for writing, and then Landlock may not be asked.
fn opens_that_truncate_only_to_write() -> Result<Rules> {
    let mut rules = Rules::new();
    for (name, flags) in [("open", 1), ("openat", 2)] {
        let Ok(call) = name.parse::<Sysno>() else { continue };
        let keeps = when(flags, MaskedEq(libc::O_TRUNC as u64), &[0])?;
        let writes = when(flags, MaskedEq(3), &[libc::O_WRONLY, libc::O_RDWR])?;
        rules.insert(call.id().into(), [keeps, writes].concat());
    }
    Ok(rules)
}

fn by_argument() -> Result<Rules> {
    use libc::*;

    // No task that the tracer would miss, no sibling of the answer, and no namespace.
    let escapes =
        CLONE_UNTRACED | CLONE_PARENT | CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID;
    // Not F_SETOWN or F_SETLEASE, which send signals.
    let fcntls = [
        F_DUPFD,
        F_DUPFD_CLOEXEC,
        F_GETFD,
        F_SETFD,
        F_GETFL,
        F_SETFL,
        F_GETLK,
        F_SETLK,
        F_SETLKW,
        F_OFD_GETLK,
        F_OFD_SETLK,
        F_OFD_SETLKW,
        F_GETPIPE_SZ,
        F_SETPIPE_SZ,
        F_GETOWN,
        F_GETLEASE,
        F_GET_SEALS,
    ];
    // TCGETS2 is how `isatty` asks from glibc 2.42 on.
    let ioctls = [TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX];
    // For job control and line editing. Not TIOCSTI, which types.
    let of_a_terminal = [
        TIOCGPGRP, TIOCSPGRP, TIOCGSID, TCSETS, TCSETSW, TCSETSF, TCSETS2, TCSETSW2, TCSETSF2,
        TCFLSH,
    ];
    let ioctls: Vec<c_int> =
        ioctls.into_iter().chain(of_a_terminal).map(|it| it as c_int).collect();
    // Not PR_SET_DUMPABLE, which would hide the program from the tracer.
    let prctls = [
        PR_SET_NAME,
        PR_GET_NAME,
        PR_SET_PDEATHSIG,
        PR_GET_PDEATHSIG,
        PR_SET_CHILD_SUBREAPER,
        PR_GET_CHILD_SUBREAPER,
        PR_SET_TIMERSLACK,
        PR_GET_TIMERSLACK,
        PR_SET_NO_NEW_PRIVS,
        PR_GET_NO_NEW_PRIVS,
        PR_GET_DUMPABLE,
        PR_GET_KEEPCAPS,
        PR_GET_SECUREBITS,
        PR_GET_THP_DISABLE,
        PR_CAPBSET_READ,
        PR_SET_VMA,
        self::PR_GET_AUXV,
    ];
    let socket_options = [SO_RCVTIMEO, SO_SNDTIMEO, SO_RCVBUF, SO_SNDBUF, SO_PASSCRED];
    Ok(Rules::from([
        (SYS_clone, when(0, MaskedEq(escapes as u64), &[0])?),
        (SYS_fcntl, when(1, Eq, &fcntls)?),
        (SYS_ioctl, when(1, Eq, &ioctls)?),
        (SYS_prctl, when(0, Eq, &prctls)?),
        (SYS_setsockopt, when(2, Eq, &socket_options)?),
        // Only on itself.
        (SYS_prlimit64, when(0, Eq, &[0])?),
        (SYS_sched_setaffinity, when(0, Eq, &[0])?),
        // Not a datagram socket, which can send to any address.
        (SYS_socketpair, when(1, MaskedEq(0xf), &[SOCK_STREAM, SOCK_SEQPACKET])?),
    ]))
}

/// Whether the kernel takes filters: one that does complains of the missing filter itself.
pub(super) fn seccomp_works() -> bool {
    // SAFETY: the kernel only tries to read from the null pointer.
    let result =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, 0usize) };
    Errno::result(result) == Err(Errno::EFAULT)
}
