//! C's standard streams. The real ones reach the kernel by calls that cannot be wrapped.

use std::ffi::c_char;
use std::slice;

use super::{descriptors, locks};
use crate::console::is_input;
use crate::objects::Touch;
use crate::run;

/// A `cookie_io_functions_t`. See fopencookie(3).
#[repr(C)]
struct Functions {
    read: unsafe extern "C" fn(usize, *mut u8, usize) -> usize,
    write: unsafe extern "C" fn(usize, *const u8, usize) -> usize,
    seek_and_close: [usize; 2],
}

mod real {
    unsafe extern "C" {
        pub(super) static mut stdin: usize;
        pub(super) static mut stdout: usize;
        pub(super) static mut stderr: usize;
        pub(super) fn fopencookie(
            fd: usize,
            mode: *const super::c_char,
            with: super::Functions,
        ) -> usize;
        pub(super) fn setvbuf(stream: usize, buffer: usize, mode: i32, bytes: usize) -> i32;
        pub(super) fn fdopen(fd: i32, mode: usize) -> usize;
        pub(super) fn fopen(path: *const super::c_char, mode: usize) -> usize;
        pub(super) fn printf(format: usize, ...) -> i32;
        pub(super) fn fprintf(stream: usize, ...) -> i32;
        pub(super) fn puts(text: usize) -> i32;
        pub(super) fn fputs(text: usize, stream: usize) -> i32;
        pub(super) fn fputc(byte: i32, stream: usize) -> i32;
        pub(super) fn fwrite(items: usize, size: usize, count: usize, stream: usize) -> usize;
        pub(super) fn vfprintf(stream: usize, format: usize, arguments: usize) -> i32;
    }
}

unsafe extern "C" fn read(_fd: usize, buffer: *mut u8, length: usize) -> usize {
    // SAFETY: the C library gives its own buffer.
    descriptors::read_input(unsafe { slice::from_raw_parts_mut(buffer, length) })
}

unsafe extern "C" fn write(fd: usize, buffer: *const u8, length: usize) -> usize {
    // SAFETY: the C library gives its own buffer.
    descriptors::print(fd as i32, unsafe { slice::from_raw_parts(buffer, length) });
    length
}

/// `fopen`, but each name of standard input gives the console's stream. `path` is a C string.
unsafe fn open_stream(path: *const c_char, mode: usize) -> usize {
    // SAFETY: the caller vouches for the path, and the call is passed on as it came.
    unsafe {
        match std::ffi::CStr::from_ptr(path).to_bytes() {
            b"/dev/stdin" | b"/dev/fd/0" | b"/proc/self/fd/0" => real::stdin,
            _ => real::fopen(path, mode),
        }
    }
}

/// Points `stdin`, `stdout` and `stderr` at the console, buffered as on a terminal.
pub(crate) fn replace_streams() {
    /// Where a `FILE` has what `fileno` gives.
    const FILENO: usize = 112;
    let [fully, by_line, not_at_all] = [0, 1, 2];
    // SAFETY: each stream is new, and glibc lets a program assign to the three variables.
    unsafe {
        let open = |fd: usize, mode: &std::ffi::CStr, buffering| {
            let stream = real::fopencookie(
                fd,
                mode.as_ptr(),
                Functions { read, write, seek_and_close: [0; 2] },
            );
            real::setvbuf(stream, 0, buffering, 0);
            *((stream + FILENO) as *mut i32) = fd as i32;
            stream
        };
        real::stdin = open(0, c"r", fully);
        real::stdout = open(1, c"w", by_line);
        real::stderr = open(2, c"w", not_at_all);
    }
}

/// Lets another thread print first. No switch can come later, inside the C library.
fn before_printing(stream: usize) -> usize {
    run::point(run::OUTPUT, Touch::Write);
    locks::wait_for_stream(stream);
    stream
}

fn stdout() -> usize {
    // SAFETY: only the running fiber can change the variable.
    unsafe { real::stdout }
}

/// Stable Rust cannot define a function with `...`. But one that takes every register that
/// can hold an argument, and then some of the stack, can pass all of them on unchanged.
macro_rules! variadic {
    ($name:ident($first:ident) prints to $stream:expr) => {
        variadic!($name($first), $stream, [x0 x1 x2 x3 x4 x5 x6 x7],
            [a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad ae af]);
    };
    ($name:ident($first:ident), $stream:expr, [$($float:ident)*], [$($word:ident)*]) => {
        wrap! {
            #[allow(clippy::too_many_arguments)]
            fn $name($first: usize, $($float: f64,)* $($word: usize),*) -> i32 {
                before_printing($stream);
                // SAFETY: each argument is back where the program put it.
                unsafe { real::$name($first, $($float,)* $($word),*) }
            }
        }
    };
}
variadic!(printf(format) prints to stdout());
variadic!(fprintf(stream) prints to stream);

wrap! {
    fn puts(text: usize) -> i32 {
        before_printing(stdout());
        // SAFETY: the call is passed on as it came.
        unsafe { real::puts(text) }
    }

    fn putchar(byte: i32) -> i32 {
        // SAFETY: this is what `putchar` does.
        unsafe { real::fputc(byte, before_printing(stdout())) }
    }

    fn fputs(text: usize, stream: usize) -> i32 {
        // SAFETY: the call is passed on as it came.
        unsafe { real::fputs(text, before_printing(stream)) }
    }

    fn fwrite(items: usize, size: usize, count: usize, stream: usize) -> usize {
        // SAFETY: the call is passed on as it came.
        unsafe { real::fwrite(items, size, count, before_printing(stream)) }
    }

    fn vprintf(format: usize, arguments: usize) -> i32 {
        // SAFETY: this is what `vprintf` does.
        unsafe { real::vfprintf(before_printing(stdout()), format, arguments) }
    }

    fn fopen(path: *const c_char, mode: usize) -> usize {
        // SAFETY: the arguments are the program's own.
        unsafe { open_stream(path, mode) }
    }

    fn fopen64(path: *const c_char, mode: usize) -> usize {
        // SAFETY: as above. On 64-bit Linux the two functions are one.
        unsafe { open_stream(path, mode) }
    }

    fn fdopen(fd: i32, mode: usize) -> usize {
        // SAFETY: the variables are only read, and the call is passed on as it came.
        unsafe {
            match fd {
                _ if is_input(fd) => real::stdin,
                1 => real::stdout,
                2 => real::stderr,
                _ => real::fdopen(fd, mode),
            }
        }
    }
}
