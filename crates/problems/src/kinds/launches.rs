//! What starting a process costs.

use crate::answer::{Answer, four_digits};
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const SWEEP_DESIGN: Problem = Problem {
    name: "sweep-design",
    topic: "launch",
    summary: "a process for each case, or a few workers (exercise 5)",
    pose: |draw| {
        let (cases, run_ms, cpus) =
            (draw.number(20..=900) * 1000, draw.tenths(10..=400), draw.number(2..=32));
        sweep_design(cases, run_ms, cpus, draw.number(450..=900), draw.number(250..=420))
    },
};

pub(super) const FORK_FORECAST: Problem = Problem {
    name: "fork-forecast",
    topic: "launch",
    summary: "predict fork's time from two measurements (exercise 6)",
    pose: |draw| {
        let (empty_us, mib) = (draw.tenths(700..=3000), draw.number(32..=200));
        let measured_us = (empty_us + mib as f64 * draw.tenths(90..=400)).round();
        fork_forecast(empty_us, (mib, measured_us), draw.number(250..=4000))
    },
};

fn sweep_design(cases: u64, run_ms: f64, cpus: u64, dynamic_us: u64, static_us: u64) -> Question {
    let with_launch = |asks: &str, launch_us: u64| {
        let launch_ms = launch_us as f64 / 1e3;
        Part::new(
            format!("How many seconds does the sweep take with a {asks} process for each case?"),
            Answer::Quantity(cases as f64 * (run_ms + launch_ms) / cpus as f64 / 1e3, "s"),
            "Each case costs its run and its launch, and the CPUs share the total.",
            format!("{cases} × ({run_ms} + {launch_ms}) ms / {cpus}"),
        )
    };
    let launch_ms = dynamic_us as f64 / 1e3;
    Question {
        statement: format!(
            "A sweep has {cases} cases of {run_ms} ms each, and keeps {cpus} CPUs equally busy. A \
             launch takes {dynamic_us} us of CPU time if linked dynamically, and {static_us} us if \
             linked statically."
        ),
        parts: vec![
            with_launch("dynamic", dynamic_us),
            with_launch("static", static_us),
            Part::new(
                "With dynamic processes, what percentage of the time goes to launches? One worker \
                 for each CPU would save nearly all of it.",
                Answer::Quantity(100.0 * launch_ms / (launch_ms + run_ms), "%"),
                "The share is launch / (launch + run).",
                format!("{launch_ms} / ({launch_ms} + {run_ms})"),
            ),
            Part::new(
                "How many ms must a case last for a dynamic launch to be 1 % of the time?",
                Answer::Quantity(99.0 * launch_ms, "ms"),
                "The run must be the other 99 %.",
                format!("99 × {launch_ms} ms"),
            ),
        ],
    }
}

fn fork_forecast(empty_us: f64, (mib, measured_us): (u64, f64), larger_mib: u64) -> Question {
    let (pages, larger_pages) = (mib * 256, larger_mib * 256);
    let ns_a_page = (measured_us - empty_us) * 1e3 / pages as f64;
    Question {
        statement: format!(
            "fork and waitpid take {empty_us} us for a parent that has touched no memory, and \
             {measured_us} us for one that has touched {mib} MiB. Take the time to be a fixed cost \
             plus a cost for each touched page of 4 KiB. A page-table entry has 8 bytes."
        ),
        parts: vec![
            Part::new(
                "How many ns does each touched page add?",
                Answer::Quantity(ns_a_page, "ns"),
                "Take away the fixed cost, and divide by the pages.",
                format!("({measured_us} - {empty_us}) us / {pages}"),
            ),
            Part::new(
                format!("How many us will a parent that has touched {larger_mib} MiB take?"),
                Answer::Quantity(empty_us + larger_pages as f64 * ns_a_page / 1e3, "us"),
                "Add the cost of its pages to the fixed cost.",
                format!("{empty_us} us + {larger_pages} × {} ns", four_digits(ns_a_page)),
            ),
            Part::new(
                "How many KiB of lowest-level entries does that fork copy?",
                Answer::Whole(larger_pages * 8 / 1024, "KiB"),
                "fork copies one entry for each touched page, and none of the pages.",
                format!("{larger_pages} × 8 bytes"),
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::super::answers;

    #[test]
    fn exercise_5() {
        let question = super::sweep_design(100_000, 20.0, 12, 511, 337);
        assert_eq!(answers(&question), ["170.9 s", "169.5 s", "2.491 %", "50.59 ms"]);
    }

    #[test]
    fn exercise_6() {
        let question = super::fork_forecast(97.8, (64, 836.9), 256);
        assert_eq!(answers(&question), ["45.11 ns", "3054 us", "512 KiB"]);
    }
}
