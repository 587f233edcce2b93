//! LRU: the victim is the page that has been unused for longest.
//!
//! The resident pages are always the most recently used ones. So one number, a
//! boundary between the stamps of [`Recency`], says which they are.

use oslab_sys::hint::with_newer_instructions;

use crate::Page;
use crate::recency::{FIRST, NEVER, Recency};
use crate::rule::{History, Observer, Rule, one_by_one};

/// [`Lru::run_burst`] takes at most this many accesses, and at most an eighth as many as there are frames.
const LONGEST_BURST: usize = 512;

/// With so few frames, the bursts would be too short to save anything.
const FEW_FRAMES: usize = 256;

pub(crate) struct Lru {
    frames: usize,
    free_frames: usize,
    recency: Recency,
    /// A page is resident if its stamp is at least this.
    boundary: u32,
}

impl Lru {
    pub(crate) fn new(frames: usize) -> Self {
        Self { frames, free_frames: frames, recency: Recency::default(), boundary: FIRST }
    }

    /// Counts the misses among a few accesses to a full cache, given the stamps that they replaced.
    ///
    /// If each access moved the boundary, the next would have to wait for it. But a
    /// few accesses can evict only that many of the oldest pages. A newer page is
    /// surely a hit, so the boundary catches up only when one of those oldest is used.
    #[inline(always)]
    fn run_burst(&mut self, old_stamps: &[u32]) -> usize {
        let surely_resident = self.recency.past_standing(self.boundary, old_stamps.len());
        let (mut boundary, mut misses, mut evictions) = (self.boundary, 0, 0);
        for &old in old_stamps {
            if old.wrapping_sub(boundary) < surely_resident - boundary {
                boundary = self.recency.past_standing(boundary, misses - evictions);
                evictions = misses;
            }
            misses += usize::from(old < boundary);
            self.recency.strike(std::hint::select_unpredictable(old < boundary, NEVER, old));
        }
        self.boundary = self.recency.past_standing(boundary, misses - evictions);
        misses
    }
}

impl Rule for Lru {
    fn make_room(&mut self, pages: usize, accesses: usize) {
        if self.recency.make_room(pages, accesses, self.boundary) {
            self.boundary = FIRST;
        }
    }

    #[inline(always)]
    fn access(&mut self, page: Page, observer: &mut Observer) -> bool {
        let old = self.recency.stamp(page);
        let is_hit = old >= self.boundary;
        // Nothing reads the bits below the boundary, so a miss need not wait for its own.
        self.recency.strike(std::hint::select_unpredictable(is_hit, old, NEVER));
        if self.free_frames > 0 {
            self.free_frames -= usize::from(!is_hit);
            return is_hit;
        }
        // A miss moves the boundary past the oldest page. This is arithmetic and not
        // a branch, because a CPU cannot guess hits.
        let oldest = self.recency.first_standing(self.boundary);
        self.boundary = oldest + u32::from(!is_hit);
        if observer.is_watching() && !is_hit {
            observer.evict(self.recency.holder(oldest), "has been unused for longest");
        }
        is_hit
    }

    fn run(&mut self, pages: &[Page]) -> usize {
        if self.free_frames > 0 || self.frames < FEW_FRAMES {
            return one_by_one(self, pages);
        }
        let mut old_stamps = vec![NEVER; pages.len()];
        self.recency.stamp_all(pages, &mut old_stamps);
        let bursts = old_stamps.chunks(LONGEST_BURST.min(self.frames / 8));
        bursts
            .map(|burst| {
                with_newer_instructions(
                    #[inline(always)]
                    || self.run_burst(burst),
                )
            })
            .sum()
    }

    fn expect(&self, page: Page) {
        self.recency.expect(page);
    }

    fn fact(&self, page: Page, history: &History) -> String {
        format!("used {}", history.last_use[page as usize])
    }
}
