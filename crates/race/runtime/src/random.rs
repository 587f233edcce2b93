//! Makes the choices of one schedule from its number.
//!
//! Every thread has a priority, and the highest that can run does. The schedules differ in
//! when a priority changes, since no one rule finds every kind of bug:
//!
//! - PCT (Burckhardt and others, 2010) drops the running thread to the bottom at a few
//!   places that are drawn in advance. It finds bugs that need a few precise switches.
//! - A walk draws the running thread's priority anew, often. It finds those that need many.
//! - Taking turns drops the running thread at every few places. It finds those that need
//!   threads to stay in step.
//! - A pile-up drops every thread at the same place in its own work. It finds those that
//!   need many threads in one window.

use crate::global::scramble;
use crate::objects::{Objects, Touch};
use crate::thread::{Thread, Turn, Wait};
use crate::wire::Move;

/// Priorities that are drawn lie above this, and those of dropped threads below.
const MIDDLE: u64 = 1 << 40;

/// Most bugs show within so many schedules. After them, more are spent on the deep ones.
const EARLY_SCHEDULES: u64 = 2000;

#[derive(Default)]
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(1);
        ((u128::from(scramble(self.0)) * u128::from(bound)) >> 64) as u64
    }

    /// True once in `times`, and never if that is 0.
    fn one_in(&mut self, times: u64) -> bool {
        times != 0 && self.below(times) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    /// A place among `count`. Early ones are favoured, since loops repeat themselves.
    fn place(&mut self, count: u32) -> u32 {
        let halvings = if self.one_in(3) { self.below(count.max(1).ilog2().into()) } else { 0 };
        1 + self.below((count >> halvings).into()) as u32
    }

    fn priority(&mut self) -> u64 {
        MIDDLE + self.below(MIDDLE)
    }
}

struct Runner {
    priority: u64,
    /// How many places it has passed.
    places: u32,
    /// How its present wait may end early, as soon as its priority is the highest.
    early: Option<Move>,
}

/// Which operations count as places for a switch.
#[derive(Default)]
enum Places {
    #[default]
    All,
    Shared,
    /// Those on a few of the shared objects.
    Few(Vec<usize>),
}

/// How one schedule makes its choices. A rate of `n` means one time in `n`, and 0 never.
#[derive(Default)]
struct Plan {
    places: Places,
    drops: Vec<u32>,
    walk_rate: u64,
    /// The length of a turn, in places.
    turn: u32,
    pile_up_at: u32,
    /// How often a thread is let past the pile-up.
    exempt_rate: u64,
    timeout_rate: u64,
    spurious_rate: u64,
    spurious_left: u32,
    /// How often a waiter wakes for no reason just as more input comes.
    stirred_rate: u64,
    /// How often a thread that spins or yields really gives way.
    give_way_rate: u64,
}

#[derive(Default)]
pub(crate) struct Random {
    dice: Dice,
    plan: Plan,
    objects: Objects,
    runners: Vec<Runner>,
    bottom: u64,
    places: u32,
    /// All operations, whether they were places or not.
    operations: u32,
}

impl Random {
    pub(crate) fn begin(&mut self, number: u64) {
        self.dice = Dice(scramble(number));
        self.plan = self.draw_plan(number);
        self.objects.next_schedule();
        self.runners.clear();
        (self.bottom, self.places, self.operations) = (MIDDLE, 0, 0);
        self.spawned();
        // Otherwise the last of many threads would seldom get to run before the first.
        if self.dice.one_in(2) {
            self.runners[0].priority = 2 * MIDDLE;
        }
    }

    fn draw_plan(&mut self, number: u64) -> Plan {
        let (dice, shared) = (&mut self.dice, &self.objects.that_matter);
        let touches = |objects: &[usize]| objects.iter().map(|&it| self.objects.touches(it)).sum();
        let (places, count) = match dice.below(8) {
            _ if shared.is_empty() => (Places::All, self.operations),
            0 => (Places::All, self.operations),
            1..=4 => (Places::Shared, touches(shared)),
            _ => {
                let mut few: Vec<_> = (0..=dice.below(3)).map(|_| dice.pick(shared)).collect();
                few.dedup();
                let count = touches(&few);
                (Places::Few(few), count)
            }
        };
        let mut plan = Plan {
            places,
            timeout_rate: dice.pick(&[0, 0, 1, 2, 2, 8]),
            spurious_rate: dice.pick(&[0, 0, 0, 0, 2, 6]),
            spurious_left: dice.pick(&[1, 1, 2, 4]),
            stirred_rate: dice.pick(&[0, 1, 2, 3]),
            give_way_rate: if dice.one_in(32) { 200 } else { dice.pick(&[1, 1, 2, 4]) },
            ..Plan::default()
        };
        match dice.below(16) {
            // The first schedule is a calm one, which shows how long the program is.
            _ if number == 1 => plan = Plan { give_way_rate: 1, ..Plan::default() },
            // By now a short program has been tried with few drops in every place.
            0..=3 | 8..=10 if number > EARLY_SCHEDULES => {
                let fewest = (number / 8).ilog(count.max(2).into()) + 1;
                let drops = fewest.min(4) + dice.pick(&[0, 0, 0, 1]);
                plan.drops = (0..drops).map(|_| 1 + dice.below(count.into()) as u32).collect();
            }
            0..=7 => {
                let drops = dice.pick(&[0, 1, 1, 1, 2, 2, 2, 3, 3, 5]);
                plan.drops = (0..drops).map(|_| dice.place(count)).collect();
            }
            8..=12 => plan.walk_rate = dice.pick(&[1, 1, 2, 3, 6, 16, 64]),
            13 => (plan.turn, plan.walk_rate) = (dice.place(8), dice.pick(&[0, 0, 4, 16])),
            _ => {
                let threads = self.runners.len().max(2) as u32 - 1;
                plan.pile_up_at = dice.place(2 * count / threads);
                plan.exempt_rate = dice.pick(&[0, 0, 3, 8]);
            }
        }
        plan
    }

    pub(crate) fn spawned(&mut self) {
        self.runners.push(Runner { priority: self.dice.priority(), places: 0, early: None });
    }

    /// Notes an operation of `thread`, and tells whether its priority has changed.
    pub(crate) fn passes(&mut self, thread: usize, object: usize, touch: Touch) -> bool {
        let is_shared = self.objects.touch(object, thread, touch);
        self.operations += 1;
        let plan = &self.plan;
        let is_a_place = match &plan.places {
            Places::All => true,
            Places::Shared => is_shared,
            Places::Few(objects) => objects.contains(&object),
        };
        if !is_a_place {
            return false;
        }
        self.places += 1;
        self.runners[thread].places += 1;
        let own_places = self.runners[thread].places;
        if plan.drops.contains(&self.places) || own_places.is_multiple_of(plan.turn) {
            self.drop_to_bottom(thread);
        } else if own_places == plan.pile_up_at {
            // The main thread has the others to start.
            if thread != 0 && !self.dice.one_in(plan.exempt_rate) {
                self.runners[thread].priority = self.dice.below(MIDDLE / 2);
            }
        } else if self.dice.one_in(plan.walk_rate) {
            self.runners[thread].priority = self.dice.priority();
        } else {
            return false;
        }
        true
    }

    fn drop_to_bottom(&mut self, thread: usize) {
        self.bottom = self.runners.iter().fold(self.bottom, |low, it| low.min(it.priority));
        self.bottom = self.bottom.saturating_sub(1);
        self.runners[thread].priority = self.bottom;
    }

    /// `thread` has spun, yielded or used up its time slice.
    pub(crate) fn tires(&mut self, thread: usize) {
        if self.dice.one_in(self.plan.give_way_rate) {
            self.drop_to_bottom(thread);
        }
    }

    pub(crate) fn blocks(&mut self, thread: usize, wait: Wait) {
        let Self { dice, plan, .. } = self;
        let runner = &mut self.runners[thread];
        runner.early = None;
        if wait.may_be_spurious && plan.spurious_left > 0 && dice.one_in(plan.spurious_rate) {
            plan.spurious_left -= 1;
            runner.early = Some(Move::Spurious);
        } else if wait.deadline.is_some() && dice.one_in(plan.timeout_rate) {
            runner.early = Some(Move::Timeout);
        }
        // A thread that polls must not keep the others out for ever.
        if runner.early == Some(Move::Timeout) {
            self.tires(thread);
        } else if runner.early.is_some() {
            runner.priority = dice.priority();
        }
    }

    /// Input comes only when all threads wait, so it would otherwise never meet one at work.
    pub(crate) fn stirs(&mut self, thread: usize) {
        if self.dice.one_in(self.plan.stirred_rate) {
            let runner = &mut self.runners[thread];
            (runner.early, runner.priority) = (Some(Move::Spurious), self.dice.priority());
        }
    }

    /// The turn of the highest of the `live` threads that can run.
    pub(crate) fn highest(&self, threads: &[Thread], live: &[usize]) -> Option<Turn> {
        let turn = |&number: &usize| {
            let actions = [Some(Move::Run), self.runners[number].early].into_iter().flatten();
            actions.map(|action| (number, action)).find(|it| threads[number].can(it.1))
        };
        live.iter().filter_map(turn).max_by_key(|&(number, _)| self.runners[number].priority)
    }

    /// Lets `thread` run on, above all others.
    pub(crate) fn raise(&mut self, thread: usize) {
        let top = self.runners.iter().map(|runner| runner.priority).max().unwrap_or(MIDDLE);
        self.runners[thread].priority = top + 1;
    }

    pub(crate) fn pick_waiter(&mut self, waiters: &[usize]) -> usize {
        self.dice.pick(waiters)
    }
}
