//! Makes a system call at every unlock.
// Earns at most: 5

use std::ffi::c_long;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const FREE: u32 = 0;
const HELD: u32 = 1;
const WANTED: u32 = 2;

pub struct Lock {
    word: AtomicU32,
}

impl Lock {
    pub fn new() -> Self {
        Self { word: AtomicU32::new(FREE) }
    }

    pub fn lock(&self) {
        if self.word.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok() {
            return;
        }
        while self.word.swap(WANTED, Acquire) != FREE {
            futex_wait(&self.word, WANTED);
        }
    }

    pub fn unlock(&self) {
        self.word.store(FREE, Release);
        futex_wake(&self.word, 1);
    }
}

pub fn futex_wait(word: &AtomicU32, expected: u32) {
    const FUTEX_WAIT_PRIVATE: c_long = 128;
    futex(word, FUTEX_WAIT_PRIVATE, expected);
}

pub fn futex_wake(word: &AtomicU32, count: i32) {
    const FUTEX_WAKE_PRIVATE: c_long = 129;
    futex(word, FUTEX_WAKE_PRIVATE, count as u32);
}

fn futex(word: &AtomicU32, operation: c_long, value: u32) {
    const SYS_FUTEX: c_long = if cfg!(target_arch = "aarch64") { 98 } else { 202 };
    unsafe extern "C" {
        fn syscall(number: c_long, ...) -> c_long;
    }
    // SAFETY: the word outlives the call, and the last argument says that there is no timeout.
    unsafe { syscall(SYS_FUTEX, word.as_ptr(), operation, value, 0_usize) };
}
