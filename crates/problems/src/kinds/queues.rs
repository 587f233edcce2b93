//! Throughput against latency: a device's queue, and a router's.

use crate::answer::{Answer, four_digits};
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const LITTLES_LAW: Problem = Problem {
    name: "littles-law",
    topic: "writeback",
    summary: "queue depth, latency and throughput of a disk",
    pose: |draw| {
        let (latency_us, rated) = (draw.number(200..=4000), draw.number(40..=900) * 1000);
        littles_law(
            latency_us,
            rated,
            1 << draw.number(2..=6),
            draw.number(2..=7),
            draw.number(3700..=9000),
        )
    },
};

pub(super) const QUEUE_DELAY: Problem = Problem {
    name: "queue-delay",
    topic: "writeback",
    summary: "how long a packet waits in a bloated buffer",
    pose: |draw| {
        queue_delay(
            draw.number(200..=8000),
            draw.tenths(20..=900),
            draw.number(5..=60),
            draw.number(2..=12),
        )
    },
};

fn littles_law(latency_us: u64, rated: u64, request_kib: u64, depth: u64, deep: u64) -> Question {
    let rate = depth as f64 * 1e6 / latency_us as f64;
    Question {
        statement: format!(
            "A disk answers a request of {request_kib} KiB in {latency_us} us, and can work on many at \
             once, up to {rated} requests a second. Past that rate, requests queue. An MB is 10^6 bytes."
        ),
        parts: vec![
            Part::new(
                format!("How many requests a second does it finish with {depth} in flight?"),
                Answer::Quantity(rate, ""),
                "Little's law: requests in flight = rate × latency.",
                format!("{depth} / {latency_us} us"),
            ),
            Part::new(
                "How many MB/s is that?",
                Answer::Quantity(rate * request_kib as f64 * 1024.0 / 1e6, "MB/s"),
                "Multiply the rate by the bytes of a request.",
                format!("{} × {request_kib} × 1024 / 10^6", four_digits(rate)),
            ),
            Part::new(
                "How many must be in flight, on average, to reach its full rate? Do not round.",
                Answer::Quantity(rated as f64 * latency_us as f64 / 1e6, ""),
                "The same law, solved for the number in flight.",
                format!("{rated} × {latency_us} us"),
            ),
            Part::new(
                format!("With {deep} in flight, how many ms does each request take?"),
                Answer::Quantity(deep as f64 * 1e3 / rated as f64, "ms"),
                "The rate can rise no further, so by the same law the latency must.",
                format!("{deep} / {rated} s"),
            ),
        ],
    }
}

fn queue_delay(buffer_kb: u64, mbit_per_s: f64, target_ms: u64, downloads: u64) -> Question {
    Question {
        statement: format!(
            "A router sends at {mbit_per_s} Mb/s. Downloads keep its one buffer of {buffer_kb} kB full. \
             A kB is 1000 bytes, an Mb is 10^6 bits, and a download's packets have 1500 bytes."
        ),
        parts: vec![
            Part::new(
                "How many ms does a packet of a video call wait?",
                Answer::Quantity(buffer_kb as f64 * 8.0 / mbit_per_s, "ms"),
                "All that is in the buffer must be sent first. A byte has 8 bits.",
                format!("{buffer_kb} × 8 kb / {mbit_per_s} Mb/s"),
            ),
            Part::new(
                format!("How many kB may the buffer hold for that wait to be {target_ms} ms?"),
                Answer::Quantity(target_ms as f64 * mbit_per_s / 8.0, "kB"),
                "It may hold what the link sends in that time.",
                format!("{target_ms} ms × {mbit_per_s} Mb/s / 8"),
            ),
            Part::new(
                format!(
                    "Now each flow has its own queue, and they send one packet each in turn. With \
                     {downloads} downloads, how many ms does the call's packet wait at most?"
                ),
                Answer::Quantity(downloads as f64 * 12.0 / mbit_per_s, "ms"),
                "At worst it waits for one packet of each other flow, however long their queues are.",
                format!("{downloads} × 1500 × 8 bits / {mbit_per_s} Mb/s"),
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::super::answers;

    #[test]
    fn a_cloud_disk_at_2_ms() {
        let question = super::littles_law(2000, 160_000, 4, 1, 640);
        assert_eq!(answers(&question), ["500", "2.048 MB/s", "320", "4 ms"]);
    }

    #[test]
    fn a_megabyte_at_10_megabits() {
        assert_eq!(answers(&super::queue_delay(1000, 10.0, 20, 1)), ["800 ms", "25 kB", "1.2 ms"]);
    }
}
