//! Page replacement by hand.

use itertools::Itertools;
use oslab_pagecache::replacement::{Accesses, Policy, StepTable};

use crate::answer::Answer;
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const PICK_VICTIMS: Problem = Problem {
    name: "pick-victims",
    topic: "pagecache",
    summary: "FIFO, LRU, CLOCK and MIN on a short access string",
    pose: |draw| {
        let frames = draw.number(3..=4) as usize;
        loop {
            // Some pages are popular, so that the policies disagree.
            let pages =
                (0..14).map(|_| draw.one_of(&["A", "A", "B", "B", "C", "C", "D", "E", "F", "G"]));
            let accesses = Accesses::from_words(pages);
            if accesses.names.len() >= frames + 2 {
                return pick_victims(&accesses, frames);
            }
        }
    },
};

fn pick_victims(accesses: &Accesses, frames: usize) -> Question {
    let working =
        |table: &StepTable| table.to_string().lines().map(|line| format!(" {line}")).join("\n");
    let victims = |name: &str, policy: Policy, method: &'static str| {
        let table = StepTable::new(policy, frames, accesses);
        let answer = Answer::sequence(table.victims().map(|(_, victim)| victim));
        Part::new(
            format!("Which pages does {name} evict, in order?"),
            answer,
            method,
            working(&table),
        )
    };
    let min = StepTable::new(Policy::Min, frames, accesses);
    Question {
        statement: format!(
            "A cache of {frames} frames starts empty, and fills them in order. The accesses are\n  \
             {accesses}\nCLOCK sets a page's bit when it comes in and at each hit. Its hand starts at \
             the first frame; a new page takes its victim's frame, and the hand then moves one on."
        ),
        parts: vec![
            victims(
                "FIFO",
                Policy::Fifo,
                "The victim is the page that came in first. A hit changes nothing.",
            ),
            victims(
                "LRU",
                Policy::Lru,
                "The victim is the page whose last use is the oldest. A hit is a use.",
            ),
            victims(
                "CLOCK",
                Policy::CLOCK,
                "The hand clears each 1 that it passes, and stops at the first 0.",
            ),
            Part::new(
                "How many misses does MIN have, first uses included?",
                Answer::Whole(min.misses() as u64, ""),
                "The victim is the page whose next use is furthest away, or never comes.",
                working(&min),
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beladys_string() {
        let question = pick_victims(&Accesses::from_text("A B C D A B E A B C D E"), 3);
        assert_eq!(
            super::super::answers(&question),
            ["A B C D A B", "A B C D E A B", "A B C D A B", "7"]
        );
    }
}
