//! A fair mutex under another name: readers never share the lock.
// Earns at most: 5

use std::sync::{Condvar, Mutex};

#[derive(Default)]
pub struct RwLock {
    /// The next ticket, and the one that is being served.
    tickets: Mutex<(u64, u64)>,
    changed: Condvar,
}

impl RwLock {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn read_lock(&self) {
        self.write_lock();
    }

    pub fn read_unlock(&self) {
        self.write_unlock();
    }

    pub fn write_lock(&self) {
        let mut tickets = self.tickets.lock().unwrap();
        let mine = tickets.0;
        tickets.0 += 1;
        while tickets.1 != mine {
            tickets = self.changed.wait(tickets).unwrap();
        }
    }

    pub fn write_unlock(&self) {
        self.tickets.lock().unwrap().1 += 1;
        self.changed.notify_all();
    }
}
