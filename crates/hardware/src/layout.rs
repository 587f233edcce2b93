//! A model of a linker that places code by its profile. It is pure: no I/O, no clock.
//!
//! A block is a stretch of instructions that ran in the profile, with none
//! between them that did not. The blocks move, the busiest first, to one new
//! region. Code that the profile never saw stays where it was.

use std::collections::HashMap;

use crate::lackey::Access;

/// Where the new region starts: above any address that a program has.
const HOT_REGION: u64 = 1 << 62;
/// Room after each block for a jump to the code that used to follow it.
const JUMP: u64 = 5;

/// For the address of each instruction that ran, its size and how often it ran.
#[derive(Default)]
pub struct Profile(HashMap<u64, (u32, u64)>);

impl Profile {
    pub fn count(&mut self, fetch: Access) {
        let (size, runs) = self.0.entry(fetch.address).or_default();
        (*size, *runs) = (fetch.size.max(*size), *runs + 1);
    }

    /// The blocks, by address.
    fn blocks(&self) -> Vec<Block> {
        let mut instructions = Vec::from_iter(&self.0);
        instructions.sort_unstable();
        let mut blocks: Vec<Block> = Vec::new();
        for (&start, &(size, runs)) in instructions {
            let end = start.saturating_add(size.into());
            match blocks.last_mut() {
                Some(block) if start <= block.end => {
                    (block.end, block.runs) = (end.max(block.end), runs.max(block.runs));
                }
                _ => blocks.push(Block { start, end, runs, moved_to: 0 }),
            }
        }
        blocks
    }
}

struct Block {
    start: u64,
    end: u64,
    /// How often its busiest instruction ran.
    runs: u64,
    moved_to: u64,
}

/// A new address for every block of a profile.
pub struct Layout {
    by_old_address: Vec<Block>,
    /// The size of the new region.
    pub bytes: u64,
}

impl Layout {
    pub fn from_profile(profile: &Profile) -> Self {
        let mut blocks = profile.blocks();
        // The sort is stable, so equally busy neighbours stay neighbours.
        blocks.sort_by_key(|block| std::cmp::Reverse(block.runs));
        let mut bytes = 0;
        for block in &mut blocks {
            block.moved_to = HOT_REGION + bytes;
            bytes += block.end - block.start + JUMP;
        }
        blocks.sort_by_key(|block| block.start);
        Self { by_old_address: blocks, bytes }
    }

    pub fn blocks(&self) -> usize {
        self.by_old_address.len()
    }

    /// The same fetch in the program as laid out anew; `None` if its code did not move.
    pub fn moved(&self, fetch: Access) -> Option<Access> {
        let after = self.by_old_address.partition_point(|block| block.start <= fetch.address);
        let block =
            self.by_old_address[..after].last().filter(|block| fetch.address < block.end)?;
        Some(Access { address: block.moved_to + (fetch.address - block.start), ..fetch })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn layout_of(addresses: &[u64]) -> Layout {
        let mut profile = Profile::default();
        addresses.iter().for_each(|&address| profile.count(Access::fetch(address, 4)));
        Layout::from_profile(&profile)
    }

    #[test]
    fn the_busiest_block_comes_first_and_unseen_code_stays() {
        let layout = layout_of(&[100, 104, 9000, 9000]);
        let offset = |old| layout.moved(Access::fetch(old, 4)).map(|new| new.address - HOT_REGION);
        assert_eq!([9000, 100, 104].map(offset), [Some(0), Some(9), Some(13)]);
        assert_eq!([96, 108, 9004].map(offset), [None; 3]);
        assert_eq!((layout.blocks(), layout.bytes), (2, 22));
    }

    #[test]
    fn no_two_bytes_get_one_address() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..256 {
            let addresses: Vec<u64> = (0..random.u8(1..80)).map(|_| random.u64(0..400)).collect();
            let layout = layout_of(&addresses);
            let old: HashSet<u64> = addresses.iter().flat_map(|&start| start..start + 4).collect();
            let moved = |&byte: &u64| layout.moved(Access::fetch(byte, 1)).unwrap().address;
            let new: HashSet<u64> = old.iter().map(moved).collect();
            assert_eq!(new.len(), old.len(), "{addresses:?}");
        }
    }
}
