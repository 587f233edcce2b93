//! Address translation, the size of page tables, and page faults.

use itertools::Itertools;
use oslab_memory::geometry::Geometry;

use crate::answer::Answer;
use crate::draw::Random;
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const TRANSLATE_ADDRESS: Problem = Problem {
    name: "translate-address",
    topic: "memory",
    summary: "split an address into indices, and find its physical address",
    pose: |draw| {
        let geometry = geometry(draw);
        let address = draw.number(1 << 32..=(1 << (geometry.address_bits() - 1)) - 1);
        translate_address(geometry, address, draw.number(0x1000..=0xf_ffff))
    },
};

pub(super) const TABLE_SIZE: Problem = Problem {
    name: "table-size",
    topic: "memory",
    summary: "the page tables of a dense and of a sparse region",
    pose: |draw| table_size(geometry(draw), draw.number(100..=60_000), draw.number(50..=2000)),
};

pub(super) const SILENT_ENTRIES: Problem = Problem {
    name: "silent-entries",
    topic: "memory",
    summary: "entering the kernel without a system call (exercise 3)",
    pose: |draw| {
        let (mib, stride) = (draw.number(8..=4000), 1 << draw.number(0..=3));
        silent_entries(mib, stride, draw.one_of(&[100, 250, 300, 1000]), draw.number(1..=900) * 20)
    },
};

/// The geometries of x86-64 and of Arm.
fn geometry(draw: &mut Random) -> Geometry {
    let (page_bytes, levels) = draw.one_of(&[(4096, 4), (4096, 3), (16384, 3), (65536, 2)]);
    Geometry::new(page_bytes, levels).expect("real processors have these")
}

fn described(geometry: Geometry) -> String {
    format!(
        "Pages have {} KiB. There are {} levels of tables; each table fills one page with entries of 8 bytes.",
        geometry.page_bytes() / 1024,
        geometry.tables_for(1).len()
    )
}

fn translate_address(geometry: Geometry, address: u64, frame: u64) -> Question {
    let (indices, offset) = geometry.split(address);
    let (offset_bits, index_bits) =
        (geometry.page_bytes().ilog2(), geometry.entries().ilog2() as usize);
    Question {
        statement: format!("{} A program reads the address {address:#x}.", described(geometry)),
        parts: vec![
            Part::new(
                "How many bits does each index have?",
                Answer::Whole(index_bits as u64, ""),
                "An index picks one of the entries that fit in a page.",
                format!("{} / 8 = 2^{index_bits} entries", geometry.page_bytes()),
            ),
            Part::new(
                "What is the offset, in hexadecimal?",
                Answer::Address(offset),
                "The offset is the low bits, as many as it takes to pick a byte in a page.",
                format!("the low {offset_bits} bits of {address:#x}"),
            ),
            Part::new(
                "What are the indices, top level first? Give them in decimal, or with 0x.",
                Answer::sequence(&indices),
                "Write the bits above the offset, and cut them into indices from the right.",
                indices.iter().map(|index| format!("{index:0index_bits$b}")).join(" "),
            ),
            Part::new(
                format!(
                    "The last entry holds the frame number {frame:#x}. What is the physical address, in hexadecimal?"
                ),
                Answer::Address(frame * geometry.page_bytes() + offset),
                "The frame number takes the place of all the indices, and the offset stays.",
                format!("{frame:#x} × {:#x} + {offset:#x}", geometry.page_bytes()),
            ),
        ],
    }
}

fn table_size(geometry: Geometry, mib: u64, touches: u64) -> Question {
    let (page_kib, entries) = (geometry.page_bytes() / 1024, geometry.entries());
    let (pages, dense) = (mib * 1024 / page_kib, geometry.tables_for(mib << 20));
    let span = entries * geometry.page_bytes();
    let sparse = geometry.tables_for(touches * span);
    let size = |asks: String, tables: &[u64], method: &'static str| {
        let working = format!("({}) × {page_kib} KiB", tables.iter().join(" + "));
        Part::new(
            asks,
            Answer::Whole(tables.iter().sum::<u64>() * page_kib, "KiB"),
            method,
            working,
        )
    };
    Question {
        statement: format!(
            "{} A process touches every page of one region of {mib} MiB. The region starts at address 0, and \
             nothing else is mapped.",
            described(geometry)
        ),
        parts: vec![
            Part::new(
                "How many pages of data is that?",
                Answer::Whole(pages, ""),
                "Divide the region by the page.",
                format!("{mib} × 1024 / {page_kib}"),
            ),
            Part::new(
                "How many tables does each level need, leaf level first?",
                Answer::sequence(&dense),
                "A level needs one entry for each page or table of the level below. Round up.",
                format!("{pages}, divided by {entries} and rounded up, once for each level"),
            ),
            size("How many KiB do all the tables take?".into(), &dense, "Each table is one page."),
            size(
                format!(
                    "Another process touches only one byte every {} MiB from address 0, {touches} times. How many KiB do its tables take?",
                    span >> 20
                ),
                &sparse,
                "Work out how much one leaf table maps, and so how many touches share one.",
            ),
        ],
    }
}

fn silent_entries(mib: u64, stride_pages: u64, hz: u64, spin_ms: u64) -> Question {
    let touched = mib * 256 / stride_pages;
    Question {
        statement: format!(
            "A program has mapped {mib} MiB of fresh memory, in pages of 4 KiB, and makes no system \
             call from here on. Leave out its code and its stack."
        ),
        parts: vec![
            Part::new(
                format!(
                    "It writes one byte every {} KiB. How often does that enter the kernel by a fault?",
                    4 * stride_pages
                ),
                Answer::Whole(touched, ""),
                "The first write to a page faults.",
                format!("{mib} × 1024 / {}", 4 * stride_pages),
            ),
            Part::new(
                "It writes the same bytes again. How many faults are there in both passes together?",
                Answer::Whole(touched, ""),
                "Ask whether the page tables have an entry for each page by now.",
                format!("{touched} + 0"),
            ),
            Part::new(
                format!(
                    "It then computes for {spin_ms} ms while the timer ticks at {hz} Hz. How often does the timer make it enter the kernel?"
                ),
                Answer::Whole(spin_ms * hz / 1000, ""),
                "Each tick is an interrupt, whatever the program is doing.",
                format!("{spin_ms} ms × {hz} / 1000"),
            ),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::super::answers;
    use super::*;

    #[test]
    fn the_address_and_the_regions_of_the_page_tables_example() {
        let question = translate_address(Geometry::X86_64, 0x7ffd_1234_5678, 0xabc);
        assert_eq!(answers(&question), ["9", "0x678", "255 500 145 325", "0xabc678"]);
        let question = table_size(Geometry::X86_64, 1024, 256);
        assert_eq!(answers(&question), ["262144", "512 1 1 1", "2060 KiB", "1036 KiB"]);
    }

    #[test]
    fn exercise_3() {
        assert_eq!(answers(&silent_entries(64, 1, 250, 2000)), ["16384", "16384", "500"]);
    }
}
