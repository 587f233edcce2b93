//! The parts of the GNU C library that several files use. Pointers travel as `usize`.

use std::fs::File;
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

pub(crate) const EPERM: i32 = 1;
pub(crate) const ESRCH: i32 = 3;
pub(crate) const EINTR: i32 = 4;
pub(crate) const EAGAIN: i32 = 11;
pub(crate) const EBUSY: i32 = 16;
pub(crate) const EINVAL: i32 = 22;
pub(crate) const EDEADLK: i32 = 35;
pub(crate) const ENOSYS: i32 = 38;
pub(crate) const ETIMEDOUT: i32 = 110;

pub(crate) const POLLIN: i16 = 1;
pub(crate) const POLLOUT: i16 = 4;
pub(crate) const O_NONBLOCK: i32 = 0o4000;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Timespec {
    pub(crate) seconds: i64,
    pub(crate) nanoseconds: i64,
}

impl Timespec {
    pub(crate) fn from_nanoseconds(total: u64) -> Self {
        Self {
            seconds: (total / 1_000_000_000) as i64,
            nanoseconds: (total % 1_000_000_000) as i64,
        }
    }

    pub(crate) fn is_valid(self) -> bool {
        self.seconds >= 0 && (0..1_000_000_000).contains(&self.nanoseconds)
    }

    pub(crate) fn total(self) -> u64 {
        (self.seconds as u64).saturating_mul(1_000_000_000).saturating_add(self.nanoseconds as u64)
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct PollFd {
    pub(crate) fd: i32,
    pub(crate) events: i16,
    pub(crate) ready: i16,
}

unsafe extern "C" {
    pub(crate) fn mmap(
        at: usize,
        bytes: usize,
        access: i32,
        flags: i32,
        fd: i32,
        from: i64,
    ) -> usize;
    pub(crate) fn munmap(at: usize, bytes: usize) -> i32;
    pub(crate) fn read(fd: i32, buffer: *mut u8, bytes: usize) -> isize;
    pub(crate) fn write(fd: i32, buffer: *const u8, bytes: usize) -> isize;
    pub(crate) fn syscall(number: i64, ...) -> i64;
    pub(crate) fn fcntl(fd: i32, command: i32, ...) -> i32;
    pub(crate) fn sigaction(signal: i32, action: usize, old: usize) -> i32;
    pub(crate) safe fn _exit(status: i32) -> !;
    fn poll(fds: *mut PollFd, count: usize, milliseconds: i32) -> i32;
    fn clock_gettime(clock: i32, time: &mut Timespec) -> i32;
    safe fn __errno_location() -> &'static mut i32;
}

/// Sets `errno`, and gives the -1 that goes with it.
pub(crate) fn fail(errno: i32) -> i32 {
    *__errno_location() = errno;
    -1
}

pub(crate) fn errno() -> i32 {
    *__errno_location()
}

/// How many of `fds` are ready within `milliseconds` of real time.
pub(crate) fn ready(fds: &mut [PollFd], milliseconds: i32) -> i32 {
    loop {
        // SAFETY: the pointer and the count come from one slice.
        let ready = unsafe { poll(fds.as_mut_ptr(), fds.len(), milliseconds) };
        // The watchdog's signal can interrupt even a call that does not wait, and no
        // schedule may depend on when it comes.
        if ready != -1 || errno() != EINTR || milliseconds != 0 {
            return ready;
        }
    }
}

/// The real CPU time that this process has used.
pub(crate) fn cpu_milliseconds() -> u64 {
    const CLOCK_PROCESS_CPUTIME_ID: i32 = 2;
    let mut time = Timespec::default();
    // SAFETY: the call only fills in `time`.
    unsafe { clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.total() / 1_000_000
}

/// Fresh memory, at `hint` if that is free, so that addresses are the same in every run.
pub(crate) fn reserve(hint: usize, bytes: usize) -> usize {
    const PRIVATE_ANONYMOUS_NORESERVE: i32 = 0x4022;
    // SAFETY: without MAP_FIXED, a new mapping replaces nothing.
    let start = unsafe { mmap(hint, bytes, 3, PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
    if start == usize::MAX {
        give_up("it cannot reserve address space; see `ulimit -v`");
    }
    start
}

/// The standard error that oslab reads.
static COMPLAINTS: AtomicI32 = AtomicI32::new(2);

pub(crate) fn complain_to(file: File) {
    COMPLAINTS.store(file.into_raw_fd(), Relaxed);
}

/// Ends the process, which cannot go on, and tells oslab why. It allocates nothing.
pub(crate) fn give_up(cause: &str) -> ! {
    // SAFETY: the pointer and the length come from one string.
    unsafe { write(COMPLAINTS.load(Relaxed), cause.as_ptr(), cause.len()) };
    _exit(70)
}

/// Writes out what the C library's streams hold, as `exit` does.
pub(crate) fn flush_streams() {
    unsafe extern "C" {
        fn fflush(stream: usize) -> i32;
    }
    // SAFETY: a null pointer stands for every stream.
    unsafe { fflush(0) };
}
