//! The queues of user-level threads. A `Body` is the code of a thread that has not yet run.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Error, anyhow};

/// Where a started thread lives: its carrier, and its place in that carrier's table.
#[derive(Clone, Copy)]
pub(super) struct Id {
    pub(super) carrier: usize,
    pub(super) slot: usize,
}

/// What a carrier does next.
pub(super) enum Work<Body> {
    Start(Body),
    Resume(usize),
}

/// All that the carriers share.
pub(super) struct Scheduler<Body> {
    queues: Mutex<Queues<Body>>,
    changed: Condvar,
}

struct Queues<Body> {
    /// Threads that have not run yet.
    new: VecDeque<Body>,
    /// For each carrier, the slots of its threads that can go on.
    ready: Vec<VecDeque<usize>>,
    living_threads: usize,
    idle_carriers: usize,
    failure: Option<Error>,
}

impl<Body> Scheduler<Body> {
    pub(super) fn new(carriers: usize) -> Self {
        let (new, ready) = (VecDeque::new(), vec![VecDeque::new(); carriers]);
        let queues = Queues { new, ready, living_threads: 0, idle_carriers: 0, failure: None };
        Self { queues: Mutex::new(queues), changed: Condvar::new() }
    }

    pub(super) fn admit_daemon(&self, body: Body) {
        self.update(|queues| queues.new.push_back(body));
    }

    pub(super) fn take_failure(&self) -> Option<Error> {
        self.queues().failure.take()
    }

    pub(super) fn admit(&self, body: Body) {
        self.update(|queues| {
            queues.new.push_back(body);
            queues.living_threads += 1;
        });
    }

    pub(super) fn make_ready(&self, id: Id) {
        self.update(|queues| queues.ready[id.carrier].push_back(id.slot));
    }

    pub(super) fn retire(&self) {
        self.update(|queues| queues.living_threads -= 1);
    }

    pub(super) fn fail(&self, error: Error) {
        self.update(|queues| _ = queues.failure.get_or_insert(error));
    }

    /// The next work for `carrier`, which sleeps until there is some. `None` ends it.
    pub(super) fn next(&self, carrier: usize) -> Option<Work<Body>> {
        let mut queues = self.queues();
        while queues.living_threads > 0 && queues.failure.is_none() {
            if let Some(body) = queues.new.pop_front() {
                return Some(Work::Start(body));
            }
            if let Some(slot) = queues.ready[carrier].pop_front() {
                return Some(Work::Resume(slot));
            }
            let others_are_idle = queues.idle_carriers + 1 == queues.ready.len();
            if others_are_idle && queues.ready.iter().all(VecDeque::is_empty) {
                drop(queues);
                self.fail(anyhow!("deadlock: every user-level thread is waiting"));
                return None;
            }
            queues.idle_carriers += 1;
            queues = self.changed.wait(queues).unwrap_or_else(PoisonError::into_inner);
            queues.idle_carriers -= 1;
        }
        None
    }

    fn update(&self, change: impl FnOnce(&mut Queues<Body>)) {
        let mut queues = self.queues();
        change(&mut queues);
        // Waking is a system call. A lone carrier is never idle, so it never makes one.
        if queues.idle_carriers > 0 {
            self.changed.notify_all();
        }
    }

    fn queues(&self) -> MutexGuard<'_, Queues<Body>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
