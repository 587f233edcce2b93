//! There is no pool: each job gets a new thread.
// Earns at most: 5

use std::sync::{Arc, Condvar, Mutex};
use std::thread;

pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct State {
    running: usize,
    closed: bool,
}

pub struct Pool {
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Pool {
    pub fn new(_workers: usize) -> Self {
        Self { shared: Arc::default() }
    }

    pub fn submit(&self, job: Job) -> bool {
        let mut state = self.shared.0.lock().unwrap();
        if state.closed {
            return false;
        }
        state.running += 1;
        let shared = self.shared.clone();
        thread::spawn(move || {
            job();
            shared.0.lock().unwrap().running -= 1;
            shared.1.notify_all();
        });
        true
    }

    pub fn shutdown(&self) {
        let mut state = self.shared.0.lock().unwrap();
        state.closed = true;
        while state.running > 0 {
            state = self.shared.1.wait(state).unwrap();
        }
    }
}
