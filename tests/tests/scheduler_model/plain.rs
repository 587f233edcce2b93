//! A slow and plain simulator to check the model against: it decides anew at
//! every tick, and keeps every ready job in one list.

use oslab_scheduler::model::{Job, Machine, Policy, Time, weight};

#[derive(Clone, Default)]
struct State {
    done: Time,
    wakes: Option<(Time, Time)>,
    has_turn: bool,
    used: Time,
    level: usize,
    quanta_used: u64,
    vruntime: i128,
    lag: i128,
}

struct Plain<'a> {
    policy: &'a Policy,
    jobs: &'a [Job],
    cpus: usize,
    states: Vec<State>,
    ready: Vec<usize>,
    /// CFS's least virtual runtime, or EEVDF's last average.
    floor: i128,
}

/// For each tick and CPU the job that ran, and each job's response, turnaround and wait.
pub(crate) type Outcome = (Vec<Vec<Option<usize>>>, Vec<[Time; 3]>);

pub(crate) fn simulate(machine: Machine, policy: &Policy, jobs: &[Job]) -> Outcome {
    let state = |job: &Job| State { wakes: Some((job.arrival, 0)), ..State::default() };
    let states = jobs.iter().map(state).collect();
    let mut plain = Plain { policy, jobs, cpus: machine.cpus, states, ready: vec![], floor: 0 };
    let (mut ticks, mut times) = (Vec::new(), vec![[0; 3]; jobs.len()]);
    let (mut on, mut last) = (vec![None; machine.cpus], vec![None; machine.cpus]);
    let mut switching = vec![0; machine.cpus];
    while (0..jobs.len()).any(|job| plain.states[job].done < jobs[job].burst) {
        let now = ticks.len() as Time;
        plain.boost(now);
        plain.wake(now);
        let chosen = plain.choose();
        on.iter_mut().for_each(|job| *job = job.filter(|job| chosen.contains(job)));
        for anywhere in [false, true] {
            for &job in &chosen {
                let free = |&cpu: &usize| on[cpu].is_none() && (anywhere || last[cpu] == Some(job));
                if let Some(cpu) = (0..machine.cpus).find(free).filter(|_| !on.contains(&Some(job)))
                {
                    let is_switch = last[cpu].is_some() && last[cpu] != Some(job);
                    switching[cpu] = machine.switch_cost * Time::from(is_switch);
                    (on[cpu], last[cpu]) = (Some(job), Some(job));
                }
            }
        }
        let ran: Vec<_> = (0..machine.cpus).map(|c| on[c].filter(|_| switching[c] == 0)).collect();
        switching.iter_mut().for_each(|left| *left = left.saturating_sub(1));
        for &job in &plain.ready {
            let [response, turnaround, wait] = &mut times[job];
            let waits = !ran.contains(&Some(job));
            *response += Time::from(waits && plain.states[job].done == 0);
            *turnaround = now + 1 - jobs[job].arrival;
            *wait += Time::from(waits);
        }
        let in_order: Vec<usize> = (0..jobs.len()).filter(|&j| ran.contains(&Some(j))).collect();
        in_order.iter().for_each(|&job| plain.run_one_tick(job));
        plain.raise_floor();
        in_order.iter().for_each(|&job| plain.leave_if_due(job, now + 1));
        plain.raise_floor();
        on.iter_mut().for_each(|job| *job = job.filter(|job| plain.ready.contains(job)));
        ticks.push(ran);
    }
    (ticks, times)
}

impl Plain<'_> {
    fn weight(&self, job: usize) -> i128 {
        weight(self.jobs[job].nice).into()
    }

    fn scaled(&self, job: usize, time: Time) -> i128 {
        i128::from(time) * ((1 << 32) / self.weight(job))
    }

    fn total_weight(&self) -> i128 {
        self.ready.iter().map(|&job| self.weight(job)).sum()
    }

    fn average(&self) -> i128 {
        let sum: i128 = self.ready.iter().map(|&j| self.weight(j) * self.states[j].vruntime).sum();
        if self.ready.is_empty() { self.floor } else { sum.div_euclid(self.total_weight()) }
    }

    fn raise_floor(&mut self) {
        if let Policy::Cfs { .. } = self.policy {
            let least = self.ready.iter().map(|&job| self.states[job].vruntime).min();
            self.floor = self.floor.max(least.unwrap_or(0));
        }
    }

    fn turn(&self, job: usize) -> Time {
        match *self.policy {
            Policy::RoundRobin { quantum } | Policy::Eevdf { slice: quantum } => quantum,
            Policy::Cfs { latency, granularity } => {
                let share = i128::from(latency) * self.cpus as i128 * self.weight(job);
                ((share / self.total_weight()) as Time).min(latency).max(granularity)
            }
            _ => Time::MAX,
        }
    }

    fn end_turn(&mut self, job: usize) {
        self.states[job].has_turn = false;
        self.ready.retain(|&other| other != job);
        self.ready.push(job);
    }

    fn boost(&mut self, now: Time) {
        if let Policy::Mlfq { boost, .. } = *self.policy
            && now.checked_rem(boost) == Some(0)
        {
            let level = |job: &usize| self.states[*job].level;
            self.ready.sort_by_key(|job| (level(job) > 0, usize::MAX - level(job)));
            self.states.iter_mut().for_each(|s| (s.level, s.used, s.quanta_used) = (0, 0, 0));
        }
    }

    fn wake(&mut self, now: Time) {
        let is_due = |job: &usize| self.states[*job].wakes.is_some_and(|(time, _)| time == now);
        let mut due: Vec<usize> = (0..self.jobs.len()).filter(is_due).collect();
        due.sort_by_key(|&job| self.states[job].wakes);
        for job in due {
            let State { vruntime, lag, done, .. } = self.states[job];
            let total = self.total_weight();
            self.states[job].vruntime = match *self.policy {
                Policy::Cfs { .. } if done == 0 => self.floor,
                Policy::Cfs { latency, .. } => {
                    vruntime.max(self.floor - (i128::from(latency) << 21))
                }
                _ if total == 0 => self.floor,
                _ => self.average() - lag * (total + self.weight(job)) / total,
            };
            self.ready.push(job);
            if let Policy::Cfs { granularity, .. } = *self.policy {
                let holders = (0..self.jobs.len()).filter(|&job| self.states[job].has_turn);
                let tolerated = self.states[job].vruntime + self.scaled(job, granularity);
                if let Some(victim) = holders.max_by_key(|&job| self.states[job].vruntime)
                    && self.states[victim].vruntime > tolerated
                    && self.ready.len() > self.cpus
                {
                    self.end_turn(victim);
                }
            }
        }
    }

    /// The job with the least rank is next; ties go by the order of the list.
    fn rank(&self, job: usize) -> (bool, i128) {
        let (Job { burst, io_every, priority, .. }, state) = (self.jobs[job], &self.states[job]);
        let stops = |done: &Time| *done == burst || done.checked_rem(io_every) == Some(0);
        let rank = match *self.policy {
            Policy::Sjf | Policy::Srtf => {
                ((state.done + 1..=burst).find(stops).unwrap() - state.done).into()
            }
            Policy::Priority { .. } => priority.into(),
            Policy::Mlfq { .. } => state.level as i128,
            Policy::Cfs { .. } => state.vruntime,
            Policy::Eevdf { .. } if state.vruntime > self.average() => {
                return (true, state.vruntime);
            }
            Policy::Eevdf { slice } => state.vruntime + self.scaled(job, slice),
            _ => 0,
        };
        (false, rank)
    }

    fn choose(&mut self) -> Vec<usize> {
        let is_mlfq = matches!(self.policy, Policy::Mlfq { .. });
        let preempts = matches!(self.policy, Policy::Srtf | Policy::Priority { preemptive: true });
        for job in 0..self.jobs.len() {
            if is_mlfq || preempts {
                self.states[job].has_turn = false;
            } else if self.states[job].has_turn && self.states[job].used >= self.turn(job) {
                self.end_turn(job);
            }
        }
        let mut chosen = self.ready.clone();
        chosen.sort_by_key(|&job| (!self.states[job].has_turn, self.rank(job)));
        chosen.truncate(self.cpus);
        for &job in &chosen {
            if !std::mem::replace(&mut self.states[job].has_turn, true) && !is_mlfq {
                self.states[job].used = 0;
            }
        }
        chosen
    }

    fn run_one_tick(&mut self, job: usize) {
        let (earned, turn) = (self.scaled(job, 1), self.turn(job));
        let state = &mut self.states[job];
        state.done += 1;
        state.vruntime += earned;
        state.used = if state.used + 1 == turn { Time::MAX } else { state.used + 1 };
        if let Policy::Mlfq { levels, .. } = self.policy
            && state.used == levels[state.level].quantum
        {
            (state.used, state.quanta_used) = (0, state.quanta_used + 1);
            if state.quanta_used == levels[state.level].allotment {
                (state.level, state.quanta_used) = ((state.level + 1).min(levels.len() - 1), 0);
            }
            self.end_turn(job);
        }
    }

    fn leave_if_due(&mut self, job: usize, now: Time) {
        let (Job { burst, io_every, io_time, .. }, done) = (self.jobs[job], self.states[job].done);
        if done < burst && done.checked_rem(io_every) != Some(0) {
            return;
        }
        if let Policy::Eevdf { slice } = *self.policy {
            let limit = self.scaled(job, 2 * slice);
            self.floor = self.average();
            self.states[job].lag = (self.floor - self.states[job].vruntime).clamp(-limit, limit);
        }
        self.ready.retain(|&other| other != job);
        self.states[job].has_turn = false;
        self.states[job].wakes = (done < burst).then_some((now + io_time, now));
    }
}
