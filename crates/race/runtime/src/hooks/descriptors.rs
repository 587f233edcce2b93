//! Reads and writes. Descriptors 0, 1 and 2 lead to the console, and all others are real.
//!
//! A real call that blocked would stop every fiber. So a thread first waits until its
//! descriptor is ready, and looks again whenever another thread has used any descriptor.

use std::slice;

use super::{life, memory, time};
use crate::console::{OWN_DESCRIPTORS, is_input};
use crate::libc::{self, O_NONBLOCK, POLLIN, POLLOUT, PollFd};
use crate::objects::Touch;
use crate::run::{self, DESCRIPTORS};
use crate::thread::Wait;
use crate::wire::{Bytes, End, Move, Op};

/// What a pipe that is ready for writing is sure to take.
const PIPE_BUF: usize = 4096;

pub(super) fn close_all() {
    const SYS_CLOSE_RANGE: i64 = 436;
    // SAFETY: these are the program's descriptors, and it has ended.
    unsafe {
        libc::syscall(SYS_CLOSE_RANGE, 3, OWN_DESCRIPTORS.start - 1, 0);
        libc::syscall(SYS_CLOSE_RANGE, OWN_DESCRIPTORS.end, u32::MAX, 0);
    }
}

/// Adds to standard output (1) or standard error (2), with no switch.
pub(super) fn print(fd: i32, bytes: &[u8]) {
    const PANIC: &[u8] = b" panicked at ";
    let panics = fd == 2 && bytes.windows(PANIC.len()).any(|it| it == PANIC);
    run::note_with(if panics { Op::Panic } else { Op::Print }, |event| {
        (event.object, event.text) = (fd as usize, Bytes(bytes[..bytes.len().min(500)].into()));
    });
    let too_much = run::with(|run| {
        run.outcome.panicked |= panics;
        let printed = &mut run.console.printed[fd as usize - 1];
        // Standard error is for debugging, and too much of it is no fault.
        let is_full = printed.len() as u64 > run.request.max_output;
        printed.extend_from_slice(if is_full && !panics { &[] } else { bytes });
        is_full && fd == 1
    });
    if too_much && crate::fiber::running().is_some() {
        run::end(End::TooMuchOutput, 0, "");
    }
}

pub(super) fn read_input(buffer: &mut [u8]) -> usize {
    if !run::with(|run| run.console.has_input) {
        run::end(End::WantsInput, 0, "");
    }
    while run::with(|run| run.console.would_block()) {
        run::note(Op::Input, 0);
        life::block(Wait::on(DESCRIPTORS, None));
    }
    let length = run::with(|run| run.console.read(buffer));
    run::note_with(Op::Input, |event| {
        (event.new, event.text) = (1, Bytes(buffer[..length.min(500)].into()));
    });
    length
}

/// poll(2) in virtual time.
fn wait_for_any(fds: &mut [PollFd], deadline: Option<u64>) -> i32 {
    loop {
        let mut ready = libc::ready(fds, 0);
        // The real descriptor 0 is a pipe that has ended, so the console answers for it.
        for input in fds.iter_mut().filter(|it| it.ready != 0 && is_input(it.fd)) {
            let has_bytes = !run::with(|run| run.console.would_block());
            input.ready = if has_bytes { input.events & POLLIN } else { 0 };
            ready -= i32::from(input.ready == 0);
        }
        if ready != 0 || deadline.is_some_and(|deadline| deadline <= run::now()) {
            return ready;
        }
        let me = run::me();
        run::note(Op::Descriptor, fds.first().map_or(0, |it| it.fd as usize));
        let others = fds.iter().filter(|it| it.fd > 0 && !is_input(it.fd));
        run::with(|run| run.polled.extend(others.map(|&it| (me, it))));
        let cause = life::block(Wait::on(DESCRIPTORS, deadline));
        run::with(|run| run.polled.retain(|&(thread, _)| thread != me));
        if cause == Move::Timeout {
            return 0;
        }
    }
}

fn blocks(fd: i32) -> bool {
    const F_GETFL: i32 = 3;
    // SAFETY: the call only reads the descriptor's flags.
    unsafe { libc::fcntl(fd, F_GETFL) & O_NONBLOCK == 0 }
}

/// Makes a real `call`, once `fd` is ready for the `events`, if there are any.
fn when_ready<R>(fd: i32, events: i16, call: impl FnOnce() -> R) -> R {
    run::point(DESCRIPTORS, Touch::Write);
    if events != 0 && blocks(fd) {
        wait_for_any(&mut [PollFd { fd, events, ready: 0 }], None);
    }
    run::release(DESCRIPTORS);
    run::acquire(DESCRIPTORS);
    run::wake(DESCRIPTORS, usize::MAX);
    memory::add_work(200);
    call()
}

/// Writes all `length` bytes, in pieces that cannot block. `put` takes a start and a length.
fn in_pieces(fd: i32, length: usize, put: impl Fn(usize, usize) -> isize) -> isize {
    let mut done = 0;
    loop {
        match when_ready(fd, POLLOUT, || put(done, (length - done).min(PIPE_BUF))) {
            -1 if done == 0 => return -1,
            ..=0 => return done as isize,
            more => done += more as usize,
        }
        if done == length {
            return done as isize;
        }
    }
}

fn milliseconds_from_now(milliseconds: i32) -> Option<u64> {
    u64::try_from(milliseconds).ok().map(|it| time::after(it * 1_000_000))
}

mod real {
    unsafe extern "C" {
        pub(super) fn close(fd: i32) -> i32;
        pub(super) fn shutdown(fd: i32, how: i32) -> i32;
        pub(super) fn connect(fd: i32, address: usize, length: u32) -> i32;
        pub(super) fn accept4(fd: i32, address: usize, length: usize, flags: i32) -> i32;
        pub(super) fn recv(fd: i32, buffer: usize, length: usize, flags: i32) -> isize;
        pub(super) fn send(fd: i32, buffer: usize, length: usize, flags: i32) -> isize;
        pub(super) fn epoll_wait(fd: i32, events: usize, most: i32, milliseconds: i32) -> i32;
    }
}

wrap! {
    fn read(fd: i32, buffer: *mut u8, length: usize) -> isize {
        if is_input(fd) {
            run::point(DESCRIPTORS, Touch::Write);
            // SAFETY: the program vouches for the buffer.
            return read_input(unsafe { slice::from_raw_parts_mut(buffer, length) }) as isize;
        }
        // SAFETY: the call is passed on as it came.
        when_ready(fd, POLLIN, || unsafe { libc::read(fd, buffer, length) })
    }

    fn readv(fd: i32, parts: *const [usize; 2], count: i32) -> isize {
        // SAFETY: the program vouches for the list, and for each part of it.
        unsafe {
            let parts = slice::from_raw_parts(parts, count.max(0) as usize);
            let mut all = vec![0; parts.iter().map(|it| it[1]).sum()];
            let got = read(fd, all.as_mut_ptr(), all.len());
            let places = parts.iter().flat_map(|&[start, length]| start..start + length);
            all.iter().take(got.max(0) as usize).zip(places).for_each(|(&byte, at)| *(at as *mut u8) = byte);
            got
        }
    }

    fn write(fd: i32, buffer: *const u8, length: usize) -> isize {
        if fd == 1 || fd == 2 {
            run::point(run::OUTPUT, Touch::Write);
            // SAFETY: the program vouches for the buffer.
            print(fd, unsafe { slice::from_raw_parts(buffer, length) });
            memory::switch_soon();
            return length as isize;
        }
        // SAFETY: each piece lies in the program's buffer.
        in_pieces(fd, length, |start, length| unsafe { libc::write(fd, buffer.add(start), length) })
    }

    fn writev(fd: i32, parts: *const [usize; 2], count: i32) -> isize {
        // SAFETY: the program vouches for the list, and for each part of it.
        unsafe {
            let part = |&[start, length]: &[usize; 2]| slice::from_raw_parts(start as *const u8, length);
            let parts = slice::from_raw_parts(parts, count.max(0) as usize);
            let all: Vec<u8> = parts.iter().filter(|it| it[1] > 0).flat_map(part).copied().collect();
            write(fd, all.as_ptr(), all.len())
        }
    }

    fn recv(fd: i32, buffer: usize, length: usize, flags: i32) -> isize {
        const MSG_DONTWAIT: i32 = 0x40;
        let events = if flags & MSG_DONTWAIT == 0 { POLLIN } else { 0 };
        // SAFETY: the call is passed on as it came.
        when_ready(fd, events, || unsafe { real::recv(fd, buffer, length, flags) })
    }

    fn send(fd: i32, buffer: usize, length: usize, flags: i32) -> isize {
        // SAFETY: each piece lies in the program's buffer.
        in_pieces(fd, length, |start, length| unsafe { real::send(fd, buffer + start, length, flags) })
    }

    fn accept4(fd: i32, address: usize, length: usize, flags: i32) -> i32 {
        // SAFETY: the call is passed on as it came.
        when_ready(fd, POLLIN, || unsafe { real::accept4(fd, address, length, flags) })
    }

    fn accept(fd: i32, address: usize, length: usize) -> i32 {
        // SAFETY: the call is passed on as it came.
        unsafe { accept4(fd, address, length, 0) }
    }

    fn connect(fd: i32, address: usize, length: u32) -> i32 {
        // SAFETY: the call is passed on as it came.
        when_ready(fd, 0, || unsafe { real::connect(fd, address, length) })
    }

    fn shutdown(fd: i32, how: i32) -> i32 {
        // SAFETY: the call is passed on as it came.
        when_ready(fd, 0, || unsafe { real::shutdown(fd, how) })
    }

    fn close(fd: i32) -> i32 {
        if (0..=2).contains(&fd) || OWN_DESCRIPTORS.contains(&fd) {
            return 0;
        }
        // SAFETY: the descriptor is the program's own.
        when_ready(fd, 0, || unsafe { real::close(fd) })
    }

    fn poll(fds: *mut PollFd, count: usize, milliseconds: i32) -> i32 {
        run::progress(false);
        run::point(DESCRIPTORS, Touch::Read);
        // SAFETY: the program vouches for the list.
        let fds = if count == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(fds, count) } };
        let ready = wait_for_any(fds, milliseconds_from_now(milliseconds));
        run::acquire(DESCRIPTORS);
        ready
    }

    fn epoll_wait(fd: i32, events: usize, most: i32, milliseconds: i32) -> i32 {
        // SAFETY: the list is one entry long, and the call is passed on without its timeout.
        unsafe {
            poll(&mut PollFd { fd, events: POLLIN, ready: 0 }, 1, milliseconds);
            real::epoll_wait(fd, events, most, 0)
        }
    }
}
