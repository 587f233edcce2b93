//! What a user-level thread can do. Its semaphore blocks the thread, and leaves the carrier free.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use corosensei::Yielder;

use super::scheduler::{Id, Scheduler};

pub(super) type Body = Box<dyn FnOnce(&Thread) -> Result<()> + Send>;

/// A running user-level thread's hold on the runtime. Its code calls this `me`.
pub struct Thread<'a> {
    pub(super) id: Id,
    pub(super) scheduler: &'a Scheduler<Body>,
    pub(super) carrier: &'a Yielder<(), ()>,
}

impl Thread<'_> {
    /// Creates a thread. Its end signals the semaphore, so to wait on that is to join it.
    pub fn spawn(
        &self,
        body: impl FnOnce(&Thread) -> Result<()> + Send + 'static,
    ) -> Arc<Semaphore> {
        let ended = Arc::new(Semaphore::default());
        let handle = Arc::clone(&ended);
        self.scheduler.admit(Box::new(move |me| body(me).map(|()| ended.signal(me))));
        handle
    }

    /// Creates a thread that never ends, and that [`run`](super::run) does not wait for.
    pub fn spawn_daemon(&self, body: impl FnOnce(&Thread) -> Infallible + Send + 'static) {
        self.scheduler.admit_daemon(Box::new(|me| match body(me) {}));
    }

    /// Goes to the back of the ready queue.
    pub fn yield_now(&self) {
        self.scheduler.make_ready(self.id);
        self.suspend();
    }

    /// Switches to the carrier's own stack. Returns after someone has made this thread ready.
    fn suspend(&self) {
        self.carrier.suspend(());
    }
}

/// A counting semaphore for the threads of one runtime. It starts at zero.
#[derive(Default)]
pub struct Semaphore(Mutex<State>);

#[derive(Default)]
struct State {
    count: usize,
    waiting: VecDeque<Id>,
}

impl Semaphore {
    /// Takes one signal, and lets other threads run until there is one.
    pub fn wait(&self, me: &Thread) {
        let mut state = self.state();
        if state.count > 0 {
            state.count -= 1;
            return;
        }
        state.waiting.push_back(me.id);
        drop(state);
        // A signal that comes just now is not lost. It puts us on our carrier's
        // ready queue, which that carrier reads only after we have suspended.
        me.suspend();
    }

    /// Wakes the thread that has waited longest, or keeps the signal for the next.
    pub fn signal(&self, me: &Thread) {
        let mut state = self.state();
        match state.waiting.pop_front() {
            Some(waiter) => me.scheduler.make_ready(waiter),
            None => state.count += 1,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
