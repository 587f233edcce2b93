//! A worker that wakes to an empty queue takes that for the end.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};

pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    closed: bool,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

impl Queue {
    fn next(&self) -> Option<Job> {
        let mut state = self.state.lock().unwrap();
        if state.jobs.is_empty() && !state.closed {
            state = self.changed.wait(state).unwrap();
        }
        state.jobs.pop_front()
    }

    fn work(&self) {
        while let Some(job) = self.next() {
            job();
        }
    }
}

pub struct Pool {
    queue: Arc<Queue>,
    workers: Mutex<Vec<JoinHandle<()>>>,
}

impl Pool {
    pub fn new(workers: usize) -> Self {
        let queue = Arc::new(Queue::default());
        let start = |_| {
            let queue = queue.clone();
            thread::spawn(move || queue.work())
        };
        Self { workers: Mutex::new((0..workers).map(start).collect()), queue }
    }

    pub fn submit(&self, job: Job) -> bool {
        let mut state = self.queue.state.lock().unwrap();
        if state.closed {
            return false;
        }
        state.jobs.push_back(job);
        self.queue.changed.notify_one();
        true
    }

    pub fn shutdown(&self) {
        self.queue.state.lock().unwrap().closed = true;
        self.queue.changed.notify_all();
        let mut workers = self.workers.lock().unwrap();
        for worker in workers.drain(..) {
            worker.join().unwrap();
        }
    }
}
