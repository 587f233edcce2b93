//! Crashes, raw system calls, and the watchdog for a program that reaches no hook.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::global::Global;
use crate::wire::{End, Op};
use crate::{arch, fiber, hooks, libc, run};

const SIGBUS: i32 = 7;
const SIGSEGV: i32 = 11;
const SIGSYS: i32 = 31;

const SA_SIGINFO_NODEFER_RESTART: i32 = 0x5000_0004;
const SA_ONSTACK: i32 = 0x0800_0000;

const LOOKS_A_SECOND: u32 = 10;
const BLOCKED_SECONDS: u32 = 5;

/// The start of a `siginfo_t`: the address of a fault, and the number of a trapped call.
#[repr(C)]
struct Info {
    _numbers: [i32; 4],
    address: usize,
    call: i32,
}

type Registers = [usize; 56];
type Handler = extern "C" fn(i32, &Info, &mut Registers);

#[repr(C)]
struct Action {
    handler: Handler,
    mask: [u64; 16],
    flags: i32,
    restorer: usize,
}

unsafe extern "C" {
    fn sigaltstack(stack: &[usize; 3], old: usize) -> i32;
    fn timer_create(clock: i32, event: &[i32; 16], timer: &mut usize) -> i32;
    fn timer_settime(timer: usize, flags: i32, times: &[libc::Timespec; 2], old: usize) -> i32;
}

pub(crate) fn set_up() {
    const CLOCK_MONOTONIC: i32 = 1;
    let handle = |signal, handler: Handler, flags| {
        let flags = flags | SA_SIGINFO_NODEFER_RESTART;
        let action = Action { handler, mask: [0; 16], flags, restorer: 0 };
        // SAFETY: `Action` is a `struct sigaction`.
        unsafe { libc::sigaction(signal, &raw const action as usize, 0) };
    };
    for signal in hooks::CRASH_SIGNALS {
        handle(signal, crashed, SA_ONSTACK);
    }
    handle(hooks::WATCHDOG_SIGNAL, look, SA_ONSTACK);
    // This handler may switch to another fiber, so it stays on its own fiber's stack.
    handle(SIGSYS, trapped, 0);

    let (mut event, mut timer) = ([0; 16], 0);
    event[2] = hooks::WATCHDOG_SIGNAL;
    let period = libc::Timespec::from_nanoseconds((1_000_000_000 / LOOKS_A_SECOND).into());
    // SAFETY: the arrays are a `stack_t`, a `sigevent` and an `itimerspec`, and the stack is new.
    unsafe {
        sigaltstack(&[libc::reserve(0, 1 << 20), 0, 1 << 20], 0);
        if timer_create(CLOCK_MONOTONIC, &event, &mut timer) != 0 {
            libc::give_up("it cannot make a timer; see `ulimit -i`");
        }
        timer_settime(timer, 0, &[period; 2], 0);
    }
}

extern "C" fn crashed(signal: i32, info: &Info, registers: &mut Registers) {
    if fiber::running().is_none() {
        libc::give_up("the program has overwritten memory that is not its own");
    }
    let overflowed = signal == SIGSEGV && fiber::overflowed_at(info.address);
    // The callers cannot be found after a jump to nowhere, and are too many after an overflow.
    let is_lost =
        [SIGSEGV, SIGBUS].contains(&signal) && info.address == registers[arch::PROGRAM_COUNTER];
    run::with(|run| _ = run.journal.add(run::me(), Op::Crash, !overflowed && !is_lost));
    run::end(if overflowed { End::StackOverflow } else { End::Signal }, signal.into(), "")
}

/// oslab's seccomp filter stops some calls that the program makes by an instruction of its own.
extern "C" fn trapped(_: i32, info: &Info, registers: &mut Registers) {
    let arguments = arch::CALL_ARGUMENTS.map(|register| registers[register]);
    // SAFETY: these are the arguments that the program gave to the kernel.
    let result = unsafe { hooks::system_call(info.call.into(), arguments) };
    let result = if result == -1 { -i64::from(libc::errno()) } else { result };
    registers[arch::CALL_RESULT] = result as usize;
}

/// What the watchdog saw when the program last made a tick.
#[derive(Default)]
struct Watch {
    ticks: u32,
    cpu_milliseconds: u64,
    blocked_looks: u32,
}

static WATCH: Global<Option<Watch>> = Global::new(None);

pub(crate) fn reset_watchdog() {
    WATCH.with(|watch| *watch = None);
}

extern "C" fn look(_: i32, _: &Info, registers: &mut Registers) {
    // On a busy host the next signal can come during this look. Two looks at once would
    // store their readings of the clock out of order.
    static IS_LOOKING: AtomicBool = AtomicBool::new(false);
    if fiber::running().is_none() || IS_LOOKING.swap(true, Acquire) {
        return;
    }
    // This may interrupt a hook, so it only reads, unless no hook has run for a long time.
    let (ticks, limit) = run::with(|run| (run.scheduler.ticks, run.request.max_cpu_ms));
    let now = libc::cpu_milliseconds();
    let (computed, blocked_looks) = WATCH.with(|watch| {
        watch.take_if(|watch| watch.ticks != ticks);
        let watch = watch.get_or_insert(Watch { ticks, cpu_milliseconds: now, blocked_looks: 0 });
        watch.blocked_looks = if is_in_a_call(registers) { watch.blocked_looks + 1 } else { 0 };
        (now.saturating_sub(watch.cpu_milliseconds), watch.blocked_looks)
    });
    IS_LOOKING.store(false, Release);
    if computed > limit {
        run::with(|run| _ = run.journal.add(run::me(), Op::Crash, true));
        run::end(End::Computes, 0, "");
    }
    if blocked_looks > BLOCKED_SECONDS * LOOKS_A_SECOND {
        run::end(End::Unsupported, 0, "blocks in a system call that oslab cannot take over");
    }
}

/// Whether the signal has interrupted a system call, which will start again or has failed.
fn is_in_a_call(registers: &Registers) -> bool {
    let (next, length) = (registers[arch::PROGRAM_COUNTER], arch::CALL_INSTRUCTION.len());
    let is_a_call = |at: usize| {
        // SAFETY: this is the instruction that runs next, or the one that has just run.
        (0..length).all(|n| unsafe { *((at + n) as *const u8) } == arch::CALL_INSTRUCTION[n])
    };
    is_a_call(next)
        || registers[arch::CALL_RESULT] as i64 == -i64::from(libc::EINTR)
            && is_a_call(next - length)
}
