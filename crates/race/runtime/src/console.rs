//! The program's standard input and output, which are kept in memory.
//!
//! Nearly all output comes through a hook. Descriptors 1 and 2 are also real pipes, for
//! what does not: the output of `dprintf`, say, or of a child process.

use std::fs::File;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;

use crate::libc::{self, O_NONBLOCK, POLLIN, PollFd};
use crate::wire::{Bytes, Request};

unsafe extern "C" {
    fn dup2(old: i32, new: i32) -> i32;
    fn dup3(old: i32, new: i32, flags: i32) -> i32;
}

/// The runtime's own descriptors lie here, out of the program's way.
pub(crate) const OWN_DESCRIPTORS: std::ops::Range<i32> = 250..254;

/// Takes over the three standard descriptors. Gives the old output and error, and the pipes.
pub(crate) fn take_over() -> io::Result<([File; 2], [File; 2])> {
    const O_CLOEXEC: i32 = 0o2_000_000;
    const F_SETFL: i32 = 4;
    // Whatever we inherited under these numbers is of no use to the program.
    let move_away = |fd: i32, place: i32| {
        // SAFETY: the call makes a new descriptor, which the `File` alone then owns.
        match unsafe { dup3(fd, OWN_DESCRIPTORS.start + place, O_CLOEXEC) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: as above.
            new => Ok(unsafe { File::from_raw_fd(new) }),
        }
    };
    let replace = |fd: i32| {
        let (reader, writer) = io::pipe()?;
        // SAFETY: the calls change only descriptors that are ours.
        unsafe {
            libc::fcntl(reader.as_raw_fd(), F_SETFL, O_NONBLOCK);
            dup2(writer.as_raw_fd(), fd);
        }
        move_away(reader.as_raw_fd(), 1 + fd)
    };
    let old = [move_away(1, 0)?, move_away(2, 1)?];
    // A pipe that has ended is always ready, and unlike /dev/null it is a file of its own.
    let (ended, _) = io::pipe()?;
    // SAFETY: the request has been read from descriptor 0, and nothing else uses it.
    unsafe { dup2(ended.as_raw_fd(), 0) };
    Ok((old, [replace(1)?, replace(2)?]))
}

/// Whether `fd` is standard input: descriptor 0, a copy of it, or /dev/stdin.
pub(crate) fn is_input(fd: i32) -> bool {
    let identity = |fd: i32| {
        // SAFETY: the file is only asked about, and never closed.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
        file.metadata().map(|it| (it.dev(), it.ino())).ok()
    };
    fd == 0 || fd > 2 && identity(fd) == identity(0)
}

#[derive(Default)]
pub(crate) struct Console {
    pipes: Option<[File; 2]>,
    /// All the input, how much of it has been sent, and how much of that has been read.
    input: Vec<u8>,
    sent: usize,
    read: usize,
    closed: bool,
    /// The length of each step; `None` closes the input.
    steps: Vec<Option<usize>>,
    pub(crate) has_input: bool,
    /// Standard output and standard error.
    pub(crate) printed: [Vec<u8>; 2],
    pub(crate) printed_by_step: Vec<usize>,
}

impl Console {
    pub(crate) fn new(request: &Request, pipes: [File; 2]) -> Self {
        let parts = request.input.iter().chain(request.steps.iter().flatten());
        Self {
            pipes: Some(pipes),
            input: parts.flat_map(|Bytes(bytes)| bytes).copied().collect(),
            steps: request.steps.iter().map(|step| step.as_ref().map(|it| it.0.len())).collect(),
            has_input: request.input.is_some() || !request.steps.is_empty(),
            ..Self::default()
        }
    }

    pub(crate) fn reset(&mut self) {
        (self.read, self.closed) = (0, self.steps.is_empty());
        self.sent = if self.closed { self.input.len() } else { 0 };
        self.printed.iter_mut().for_each(Vec::clear);
        self.printed_by_step.clear();
    }

    pub(crate) fn would_block(&self) -> bool {
        self.read == self.sent && !self.closed
    }

    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> usize {
        let length = buffer.len().min(self.sent - self.read);
        buffer[..length].copy_from_slice(&self.input[self.read..][..length]);
        self.read += length;
        length
    }

    /// Takes the next step, or closes the input after the last. Tells whether there was one.
    pub(crate) fn step(&mut self) -> bool {
        let Some(&step) = self.steps.get(self.printed_by_step.len()) else {
            return !std::mem::replace(&mut self.closed, true);
        };
        self.drain();
        self.printed_by_step.push(self.printed[0].len());
        self.sent += step.unwrap_or(0);
        self.closed |= step.is_none();
        true
    }

    /// Collects what has come through the real pipes.
    pub(crate) fn drain(&mut self) {
        let Some(pipes) = &mut self.pipes else { return };
        let mut fds =
            pipes.each_ref().map(|it| PollFd { fd: it.as_raw_fd(), events: POLLIN, ready: 0 });
        if libc::ready(&mut fds, 0) > 0 {
            for (pipe, printed) in pipes.iter_mut().zip(&mut self.printed) {
                // It ends in an error, when the pipe is empty.
                let _ = pipe.read_to_end(printed);
            }
        }
    }
}
