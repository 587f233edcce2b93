//! User-level threads: a stack each, and a scheduler that the kernel never hears of.
//!
//! [`run`] starts some kernel threads, the *carriers* (Solaris called them
//! LWPs). Each carrier takes a user-level thread from a queue and runs it until
//! it yields, waits or ends; nothing preempts it. One carrier is the N:1 model,
//! and several are M:N. corosensei does the one step that needs assembly: it
//! saves the registers and swaps the stack pointer.
//!
//! Any carrier may start a new thread, but from then on the thread stays with
//! it. Its stack may hold what must never change kernel threads, such as a
//! reference to a thread-local variable, and the compiler cannot look inside a
//! stack. That rule is why there is no `unsafe` here.

mod scheduler;
#[cfg(test)]
mod tests;
mod thread;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Error, Result, anyhow};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use oslab_sys::KIB;

use scheduler::{Id, Scheduler, Work};
use thread::Body;
pub use thread::{Semaphore, Thread};

/// Below each stack lies a page that faults, so an overflow cannot go unnoticed.
const STACK_BYTES: usize = 256 * KIB;

/// Runs `main` as a user-level thread on `carriers` kernel threads, of which the
/// caller is one. Returns when every thread has ended, or when one has failed.
pub fn run<T: Send + 'static>(
    carriers: usize,
    main: impl FnOnce(&Thread) -> Result<T> + Send + 'static,
) -> Result<T> {
    let scheduler = Arc::new(Scheduler::<Body>::new(carriers));
    let (sender, result) = mpsc::channel();
    scheduler.admit(Box::new(move |me| {
        let _ = sender.send(main(me)?);
        Ok(())
    }));

    std::thread::scope(|scope| {
        let scheduler = &scheduler;
        for carrier in 1..carriers {
            let started =
                std::thread::Builder::new().spawn_scoped(scope, move || carry(scheduler, carrier));
            if let Err(error) = started {
                scheduler.fail(Error::new(error).context("starting a carrier"));
            }
        }
        carry(scheduler, 0);
    });
    scheduler.take_failure().map_or_else(|| Ok(result.try_recv()?), Err)
}

/// The life of one carrier.
fn carry(scheduler: &Arc<Scheduler<Body>>, carrier: usize) {
    // The other carriers must hear of a panic, or they would wait for ever.
    let outcome = catch_unwind(AssertUnwindSafe(|| dispatch(scheduler, carrier)));
    if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("a user-level thread panicked"))) {
        scheduler.fail(error);
    }
}

/// The dispatcher: picks a thread, switches to it, and gets control back when it stops.
fn dispatch(scheduler: &Arc<Scheduler<Body>>, carrier: usize) -> Result<()> {
    let mut table: Vec<Option<Coroutine<(), (), Result<()>>>> = Vec::new();
    // A fresh stack costs two system calls, so an ended thread leaves its own to the next.
    let mut vacancies: Vec<(usize, DefaultStack)> = Vec::new();

    while let Some(work) = scheduler.next(carrier) {
        let (slot, mut thread) = match work {
            Work::Resume(slot) => (slot, table[slot].take().context("an ended thread was woken")?),
            Work::Start(body) => {
                let (slot, stack) = match vacancies.pop() {
                    Some(vacancy) => vacancy,
                    None => {
                        table.push(None);
                        (
                            table.len() - 1,
                            DefaultStack::new(STACK_BYTES).context("mapping a stack")?,
                        )
                    }
                };
                let (id, scheduler) = (Id { carrier, slot }, Arc::clone(scheduler));
                let thread = Coroutine::with_stack(stack, move |carrier, ()| {
                    body(&Thread { id, scheduler: &scheduler, carrier })
                });
                (slot, thread)
            }
        };
        match thread.resume(()) {
            CoroutineResult::Yield(()) => table[slot] = Some(thread),
            CoroutineResult::Return(outcome) => {
                outcome?;
                vacancies.push((slot, thread.into_stack()));
                scheduler.retire();
            }
        }
    }
    Ok(())
}
