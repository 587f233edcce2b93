//! Scheduling by hand, fair shares, and the cost of a switch.

use itertools::Itertools;
use oslab_scheduler::model::{Job, Machine, Policy, Schedule, weight};

use crate::answer::Answer;
use crate::draw::Random;
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const SCHEDULE_JOBS: Problem = Problem {
    name: "schedule-jobs",
    topic: "scheduler",
    summary: "FCFS, SJF and round robin on five jobs that arrive in turn",
    pose: |draw| {
        let mut arrival = 0;
        let mut job = |draw: &mut Random| {
            let job = Job::new(arrival, draw.number(2..=14));
            arrival += draw.number(1..=5);
            job
        };
        let jobs = (0..5).map(|_| job(draw)).collect_vec();
        schedule_jobs(&jobs, draw.number(3..=6))
    },
};

pub(super) const EQUAL_BURSTS: Problem = Problem {
    name: "equal-bursts",
    topic: "scheduler",
    summary: "round robin against FCFS when all jobs are alike (exercise 1)",
    pose: |draw| equal_bursts(draw.number(3..=200), draw.number(2..=400), draw.tenths(5..=500)),
};

pub(super) const NICE_SPLIT: Problem = Problem {
    name: "nice-split",
    topic: "scheduler",
    summary: "how threads at several nice levels divide a CPU",
    pose: |draw| {
        nice_split([(); 4].map(|()| draw.number(0..=24) as i32 - 10), draw.number(100..=5000))
    },
};

pub(super) const SWITCH_BOUND: Problem = Problem {
    name: "switch-bound",
    topic: "scheduler",
    summary: "what a ping-pong does and does not say about a switch (exercise 4)",
    pose: |draw| {
        switch_bound(
            draw.number(200..=1200) as f64 / 100.0,
            draw.number(60..=240),
            draw.number(20..=4000),
        )
    },
};

fn name(job: usize) -> char {
    char::from(b'A' + job as u8)
}

fn run(policy: Policy, jobs: &[Job]) -> Schedule {
    Machine::ONE_CPU.run(&policy, jobs).expect("these jobs are far within the model's limits")
}

fn mean_wait(schedule: &Schedule) -> f64 {
    schedule.jobs.iter().map(|times| times.wait as f64).sum::<f64>() / schedule.jobs.len() as f64
}

fn schedule_jobs(jobs: &[Job], quantum: u64) -> Question {
    let policies = [Policy::Fcfs, Policy::Sjf, Policy::RoundRobin { quantum }];
    let [fcfs, sjf, rr] = policies.map(|policy| run(policy, jobs));
    let finish =
        |schedule: &Schedule, job: usize| jobs[job].arrival + schedule.jobs[job].turnaround;
    let timeline = |schedule: &Schedule| {
        schedule
            .timeline
            .iter()
            .sorted_by_key(|span| span.start)
            .map(|span| format!("{} {}-{}", name(span.job), span.start, span.end))
            .join(", ")
    };
    let waits = |policy: &str, schedule: &Schedule| {
        Part::new(
            format!("What is the mean waiting time under {policy}, in ms?"),
            Answer::Quantity(mean_wait(schedule), "ms"),
            "A job waits for its finish time less its arrival and its burst.",
            format!(
                "{}\n({}) / {}",
                timeline(schedule),
                schedule.jobs.iter().map(|times| times.wait).join(" + "),
                jobs.len()
            ),
        )
    };
    let rows = jobs.iter().enumerate().map(|(index, job)| {
        format!("  {} arrives at {} ms and needs {} ms", name(index), job.arrival, job.burst)
    });
    Question {
        statement: format!(
            "One CPU, and switches cost nothing.\n{}\nSJF does not preempt, and between equal \
             bursts takes the earlier arrival. Round robin has a quantum of {quantum} ms; a job \
             that arrives just as a quantum ends queues ahead of the job that was running.",
            rows.format("\n")
        ),
        parts: vec![
            waits("FCFS", &fcfs),
            Part::new(
                "In which order do the jobs run under SJF?",
                Answer::sequence((0..jobs.len()).sorted_by_key(|&job| finish(&sjf, job)).map(name)),
                "Whenever the CPU is free, take the shortest of the jobs that have arrived by then.",
                timeline(&sjf),
            ),
            waits("SJF", &sjf),
            Part::new(
                "When does each job finish under round robin? Give the times for A, B and so on.",
                Answer::sequence((0..jobs.len()).map(|job| finish(&rr, job))),
                "Write down the queue after each turn, with the new arrivals before the expired job.",
                timeline(&rr),
            ),
            waits("round robin", &rr),
        ],
    }
}

fn equal_bursts(jobs: u64, turns: u64, quantum: f64) -> Question {
    let burst = (turns as f64 * quantum * 10.0).round() / 10.0;
    let others = (jobs - 1) as f64;
    Question {
        statement: format!(
            "n = {jobs} jobs arrive together, and each needs τ = {burst} ms. Round robin has a \
             quantum of q = {quantum} ms, so each job takes {turns} turns. Switches cost nothing."
        ),
        parts: vec![
            Part::new(
                "What is the mean waiting time under FCFS, in ms?",
                Answer::Quantity(others * burst / 2.0, "ms"),
                "The kth job waits (k - 1) τ, and the mean of k - 1 is (n - 1)/2.",
                format!("{others} × {burst} / 2"),
            ),
            Part::new(
                "What is it under round robin?",
                Answer::Quantity(others * (burst - quantum / 2.0), "ms"),
                "Before the last round each job has waited (n - 1)(τ - q). In that round the kth \
                 waits (k - 1) q more, so the mean is (n - 1)(τ - q/2).",
                format!("{others} × ({burst} - {quantum}/2)"),
            ),
            Part::new(
                "Under round robin, how many ms pass before the last job first runs?",
                Answer::Quantity(others * quantum, "ms"),
                "Each of the others has one turn first. This is what round robin buys.",
                format!("{others} × {quantum}"),
            ),
        ],
    }
}

fn nice_split(levels: [i32; 4], work_ms: u64) -> Question {
    let weights = levels.map(weight);
    let share =
        |among: usize| f64::from(weights[0]) / f64::from(weights[..among].iter().sum::<u32>());
    let percent = |asks: &str, among: usize| {
        Part::new(
            asks,
            Answer::Quantity(100.0 * share(among), "%"),
            "A thread's share is its weight over the sum of the runnable threads' weights.",
            format!("{} / ({})", weights[0], weights[..among].iter().join(" + ")),
        )
    };
    let rows = (0..4)
        .map(|job| format!("  {} is at nice {}, weight {}", name(job), levels[job], weights[job]));
    Question {
        statement: format!(
            "Threads that never block share one CPU under a fair scheduler.\n{}",
            rows.format("\n")
        ),
        parts: vec![
            percent("What percentage does A get when only A and B run?", 2),
            percent("What percentage does A get when all four run?", 4),
            Part::new(
                format!(
                    "With all four running, how many ms does A take to get {work_ms} ms of CPU time?"
                ),
                Answer::Quantity(work_ms as f64 / share(4), "ms"),
                "Divide the work by the share.",
                format!("{work_ms} × {} / {}", weights.iter().sum::<u32>(), weights[0]),
            ),
        ],
    }
}

fn switch_bound(round_us: f64, call_ns: u64, quantum_us: u64) -> Question {
    let bound = (round_us - 4.0 * call_ns as f64 / 1e3) / 2.0;
    Question {
        statement: format!(
            "Two processes on one CPU pass a byte back and forth through two pipes. A round trip \
             takes {round_us} us. It holds two writes, two reads and two switches, and no system \
             call costs less than {call_ns} ns."
        ),
        parts: vec![
            Part::new(
                "What is the tightest upper bound on one switch, in us?",
                Answer::Quantity(bound, "us"),
                "Take away the least that the four calls can cost, and halve the rest.",
                format!("({round_us} us - 4 × {call_ns} ns) / 2"),
            ),
            Part::new(
                format!(
                    "With a switch after each quantum of {quantum_us} us, at most what percentage of the time do switches take?"
                ),
                Answer::Quantity(100.0 * bound / (bound + quantum_us as f64), "%"),
                "The share is switch / (switch + quantum).",
                format!("{bound:.3} / ({bound:.3} + {quantum_us})"),
            ),
            Part::new(
                "Of `registers`, `wakeup` (of another CPU) and `caches` (refilling them), which \
                 costs of moving a thread to another CPU does this bound leave out?",
                Answer::Choice(vec!["wakeup", "caches"], &["registers", "wakeup", "caches"]),
                "Ask which of them happen when both processes stay on one CPU and touch one byte.",
                "Registers are saved and restored in every switch. No other CPU is woken, and the caches stay warm.",
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::super::answers;
    use super::*;

    #[test]
    fn the_four_jobs_of_the_policies_example() {
        let question = schedule_jobs(&[8, 4, 9, 5].map(|burst| Job::new(0, burst)), 4);
        assert_eq!(answers(&question), ["10.25 ms", "B D A C", "7.5 ms", "20 8 26 25", "13.25 ms"]);
    }

    #[test]
    fn exercise_1_agrees_with_the_simulator() {
        assert_eq!(answers(&equal_bursts(4, 8, 1.0)), ["12 ms", "22.5 ms", "3 ms"]);
        let simulated = run(Policy::RoundRobin { quantum: 3 }, &[Job::new(0, 15); 7]);
        assert_eq!(
            equal_bursts(7, 5, 3.0).parts[1].answer,
            Answer::Quantity(mean_wait(&simulated), "ms")
        );
    }

    #[test]
    fn nice_5_against_nice_0() {
        assert_eq!(answers(&nice_split([5, 0, 0, 0], 335)), ["24.65 %", "9.833 %", "3407 ms"]);
    }

    #[test]
    fn exercise_4() {
        assert_eq!(answers(&switch_bound(3.3, 84, 4000))[..2], ["1.482 us", "0.03704 %"]);
    }
}
