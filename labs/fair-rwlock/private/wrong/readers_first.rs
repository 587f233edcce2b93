//! Readers draw no ticket, and so pass a waiting writer.
// Earns at most: 5

use std::sync::{Condvar, Mutex};

#[derive(Default)]
struct State {
    next_ticket: u64,
    head: u64,
    readers: u32,
    writing: bool,
}

#[derive(Default)]
pub struct RwLock {
    state: Mutex<State>,
    changed: Condvar,
}

impl RwLock {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn read_lock(&self) {
        let mut state = self.state.lock().unwrap();
        while state.writing {
            state = self.changed.wait(state).unwrap();
        }
        state.readers += 1;
    }

    pub fn read_unlock(&self) {
        self.state.lock().unwrap().readers -= 1;
        self.changed.notify_all();
    }

    pub fn write_lock(&self) {
        let mut state = self.state.lock().unwrap();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        while state.head != ticket || state.writing || state.readers > 0 {
            state = self.changed.wait(state).unwrap();
        }
        state.writing = true;
        state.head += 1;
    }

    pub fn write_unlock(&self) {
        self.state.lock().unwrap().writing = false;
        self.changed.notify_all();
    }
}
