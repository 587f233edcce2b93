//! Spreading the fixed cost of a system call.

use crate::answer::{Answer, four_digits};
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const AMORTISE: Problem = Problem {
    name: "amortise",
    topic: "boundary",
    summary: "the time to read a file in small and large pieces (exercise 2)",
    pose: |draw| {
        let (mib, call_ns, rate) =
            (draw.number(100..=8000), draw.number(90..=900), draw.tenths(30..=200));
        amortise(
            mib,
            call_ns as f64,
            rate,
            [1 << draw.number(0..=9), 1 << draw.number(12..=17)],
            draw.number(2..=20),
        )
    },
};

fn amortise(mib: u64, call_ns: f64, gb_per_s: f64, blocks: [u64; 2], percent: u64) -> Question {
    let bytes = mib << 20;
    let copying = bytes as f64 / gb_per_s / 1e9;
    let read_in = |block: u64| {
        let calls = bytes.div_ceil(block);
        Part::new(
            format!("How many seconds does it take with b = {block}?"),
            Answer::Quantity(calls as f64 * call_ns / 1e9 + copying, "s"),
            "S bytes take S/b calls at the fixed cost a, and S/B of copying whatever b is.",
            format!("{calls} × {call_ns} ns + {} s", four_digits(copying)),
        )
    };
    let crossover = call_ns * gb_per_s;
    Question {
        statement: format!(
            "A program reads a cached file of {mib} MiB in calls of b bytes. Each call costs a = \
             {call_ns} ns, plus the copying at B = {gb_per_s} GB/s. A GB is 10^9 bytes, and a MiB 2^20."
        ),
        parts: vec![
            read_in(blocks[0]),
            read_in(blocks[1]),
            Part::new(
                "At how many bytes a call does the fixed cost equal the copying?",
                Answer::Quantity(crossover, "B"),
                "Solve a = b/B for b.",
                format!("{call_ns} ns × {gb_per_s} bytes a ns"),
            ),
            Part::new(
                format!(
                    "From how many bytes a call is the fixed cost at most {percent} % of the time?"
                ),
                Answer::Quantity(crossover * (100.0 / percent as f64 - 1.0), "B"),
                "The fixed cost's share is f = a / (a + b/B), so b = aB (1/f - 1).",
                format!("{} × (100/{percent} - 1)", four_digits(crossover)),
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exercise_2() {
        let answers = super::super::answers(&super::amortise(4096, 180.0, 10.0, [1, 65536], 5));
        assert_eq!(answers, ["773.5 s", "0.4413 s", "1800 B", "34200 B"]);
    }
}
