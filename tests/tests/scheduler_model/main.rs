//! The scheduler model against a plain simulator and a textbook.

mod plain;

use oslab_scheduler::model::{
    Activity, Event, Job, Level, Machine, Policy, Reason, Time, Times, weight,
};
use proptest::collection::vec;
use proptest::prelude::*;

fn any_job() -> impl Strategy<Value = Job> {
    let arrival = prop_oneof![Just(0), 0..12_u64, 0..90_u64];
    let io_every = prop_oneof![Just(0), 1..8_u64];
    let nice = prop_oneof![Just(0), -20..20, -2..3];
    (arrival, 1..50_u64, io_every, 0..25_u64, nice).prop_map(
        |(arrival, burst, every, time, nice)| {
            let mut job = Job::new(arrival, burst);
            (job.io_every, job.io_time, job.nice, job.priority) = (every, time, nice, nice);
            job
        },
    )
}

fn any_policy() -> impl Strategy<Value = Policy> {
    let level = (1..6_u64, 1..4_u64).prop_map(|(quantum, allotment)| Level { quantum, allotment });
    let boost = prop_oneof![Just(0), 1..8_u64, 1..30_u64];
    prop_oneof![
        1 => prop::sample::select(vec![Policy::Fcfs, Policy::Sjf, Policy::Srtf]),
        1 => any::<bool>().prop_map(|preemptive| Policy::Priority { preemptive }),
        1 => (1..7_u64).prop_map(|quantum| Policy::RoundRobin { quantum }),
        3 => (vec(level, 1..5), boost).prop_map(|(levels, boost)| Policy::Mlfq { levels, boost }),
        2 => (1..20_u64, 1..4_u64).prop_map(|(latency, granularity)| Policy::Cfs { latency, granularity }),
        2 => (1..6_u64).prop_map(|slice| Policy::Eevdf { slice }),
    ]
}

fn each(policy: &Policy, jobs: &[Job], time: fn(&Times) -> Time) -> Vec<Time> {
    Machine::ONE_CPU.run(policy, jobs).unwrap().jobs.iter().map(time).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn jumping_between_events_equals_going_tick_by_tick(
        jobs in vec(any_job(), 1..7),
        policy in any_policy(),
        cpus in prop_oneof![Just(1), 1..4_usize],
        switch_cost in prop_oneof![Just(0), 0..4_u64],
        in_steps: bool,
    ) {
        let machine = Machine::new(cpus, switch_cost);
        let schedule = match in_steps {
            true => machine.run_in_steps(&policy, &jobs, usize::MAX, &mut |_| {}).unwrap(),
            false => machine.run(&policy, &jobs).unwrap(),
        };
        let cut = machine.run_in_steps(&policy, &jobs, 9, &mut |_| {}).unwrap();
        prop_assert_eq!((&cut.jobs, cut.switches), (&schedule.jobs, schedule.switches));
        prop_assert!(!in_steps || schedule.timeline.starts_with(&cut.timeline));
        let mut ticks = vec![vec![None; cpus]; schedule.end as usize];
        for span in &schedule.timeline {
            prop_assert!(span.start < span.end);
            if let Activity::Run { cpu, .. } = span.activity {
                (span.start..span.end).for_each(|tick| ticks[tick as usize][cpu] = Some(span.job));
            }
        }
        let times = schedule.jobs.iter().map(|t| [t.response, t.turnaround, t.wait]).collect();
        prop_assert_eq!((ticks, times), plain::simulate(machine, &policy, &jobs));
    }
}

#[test]
fn turnaround_times_of_jobs_that_arrive_one_by_one() {
    let jobs = [(0, 3), (2, 6), (4, 4), (6, 5), (8, 2)].map(|(at, burst)| Job::new(at, burst));
    for (policy, turnarounds) in [
        (Policy::Fcfs, [3, 7, 9, 12, 12]),
        (Policy::RoundRobin { quantum: 1 }, [4, 16, 13, 14, 7]),
        (Policy::RoundRobin { quantum: 4 }, [3, 15, 7, 14, 11]),
        (Policy::Sjf, [3, 7, 11, 14, 3]),
        (Policy::Srtf, [3, 13, 4, 14, 2]),
    ] {
        assert_eq!(each(&policy, &jobs, |times| times.turnaround), turnarounds, "{policy:?}");
    }
}

#[test]
fn the_fair_policies_share_by_the_kernels_weights() {
    assert_eq!([-99, -20, 0, 5, 10, 19, 99].map(weight), [88761, 88761, 1024, 335, 110, 15, 15]);
    for nice in -20..19 {
        assert!((1.19..1.29).contains(&(f64::from(weight(nice)) / f64::from(weight(nice + 1)))));
    }
    for policy in [Policy::Cfs { latency: 48, granularity: 6 }, Policy::Eevdf { slice: 3 }] {
        let mut jobs = [Job::new(0, 102_400); 2];
        jobs[1].nice = 5;
        let lost_to_the_nice_job = each(&policy, &jobs, |times| times.wait)[0];
        assert!(lost_to_the_nice_job.abs_diff(33_500) <= 48, "{policy:?}: {lost_to_the_nice_job}");
    }
}

#[test]
fn the_length_of_a_burst_costs_nothing() {
    const LONG: Time = 1_000_000_000_000_000;
    let levels = vec![Level { quantum: 2, allotment: 1 }; 3];
    for policy in [
        Policy::Srtf,
        Policy::RoundRobin { quantum: 1 },
        Policy::Mlfq { levels: levels.clone(), boost: 7 },
        Policy::Cfs { latency: 6, granularity: 1 },
        Policy::Eevdf { slice: 1 },
    ] {
        let jobs = [Job::new(0, LONG), Job::new(LONG / 2, 3), Job::new(2 * LONG, 1)];
        assert_eq!(each(&policy, &jobs, |times| times.turnaround)[0], LONG + 3, "{policy:?}");
    }
    // Boosts renew the first job's quantum before it ends, so the second waits throughout.
    let waits = each(&Policy::Mlfq { levels, boost: 1 }, &[Job::new(0, LONG); 2], |t| t.wait);
    assert_eq!(waits, [0, LONG]);
}

#[test]
fn each_demotion_and_boost_is_a_step_even_for_a_job_that_is_alone() {
    let levels = [2, 4, 8].map(|quantum| Level { quantum, allotment: 1 }).to_vec();
    let policy = Policy::Mlfq { levels, boost: 20 };
    let schedule =
        Machine::ONE_CPU.run_in_steps(&policy, &[Job::new(0, 22)], 99, &mut |_| {}).unwrap();
    let steps = schedule.steps.iter().map(|step| (step.time, step.event, step.queued[0].0));
    let down = |queue| Event::Demotion { job: 0, queue };
    let expected = [
        (0, Event::Span(0), 0),
        (2, down(1), 1),
        (2, Event::Span(1), 1),
        (6, down(2), 2),
        (6, Event::Span(2), 2),
        (20, Event::Boost, 0),
        (20, Event::Span(3), 0),
    ];
    assert_eq!(Vec::from_iter(steps), expected);
    for (span, queue) in schedule.timeline.iter().zip([0, 1, 2, 0]) {
        assert!(
            matches!(span.activity, Activity::Run { reason, .. } if reason == Reason::Queue(queue))
        );
        assert_eq!(span.keeps_cpu, span.end < 22);
    }
}

#[test]
fn two_jobs_just_over_the_limit_are_refused_before_they_run() {
    let levels = vec![Level { quantum: 1, allotment: 1 }; 3];
    for policy in [
        Policy::RoundRobin { quantum: 1 },
        Policy::Mlfq { levels, boost: 0 },
        Policy::Cfs { latency: 2, granularity: 1 },
        Policy::Eevdf { slice: 1 },
    ] {
        let jobs = [Job::new(0, 51_000_000); 2];
        let ran = Machine::ONE_CPU.run_long(&policy, &jobs, 0, &mut |_| panic!("{policy:?} ran"));
        assert!(ran.unwrap_err().to_string().contains("million events"));
    }
}

#[test]
fn a_cut_timeline_leaves_the_times_whole() {
    let (policy, jobs) = (Policy::RoundRobin { quantum: 1 }, [Job::new(0, 9); 2]);
    let schedule = Machine::ONE_CPU.run_long(&policy, &jobs, 4, &mut |_| {}).unwrap();
    assert_eq!((schedule.timeline.len(), schedule.cut_at, schedule.switches), (4, Some(4), 17));
    assert_eq!(schedule.jobs[0].turnaround, 17);
}

#[test]
fn nonsense_and_hopeless_runs_are_refused() {
    let refusal =
        |policy, jobs: &[Job]| Machine::ONE_CPU.run(&policy, jobs).unwrap_err().to_string();
    let turns = |quantum| Policy::RoundRobin { quantum };
    assert!(refusal(turns(0), &[Job::new(0, 1)]).contains("quantum"));
    assert!(refusal(turns(1), &[Job::new(0, 0)]).contains("burst of 0"));
    assert!(refusal(turns(1), &[Job::new(0, 1 << 40); 2]).contains("million events"));
    assert!(refusal(Policy::Fcfs, &[Job::new(0, 1 << 61); 9]).contains("clock ticks"));
    assert!(refusal(Policy::Mlfq { levels: vec![], boost: 0 }, &[]).contains("one queue"));
}
