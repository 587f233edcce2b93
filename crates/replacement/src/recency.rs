//! The order in which pages were last used, without a linked list.
//!
//! Every access gets the next *stamp*. When a page is used again, its old stamp
//! is struck out. The stamps that still stand, read upwards, are then the pages
//! from least to most recently used. Moving a page to the front of a list would
//! touch four scattered nodes; this touches one number and one bit.

use oslab_sys::arch::prefetch;

use crate::Page;
use crate::rule::with_lookahead;

/// The stamp of a page that has never been used.
pub(crate) const NEVER: u32 = 0;

/// The lowest stamp that an access gets.
pub(crate) const FIRST: u32 = 1;

/// There are this many stamps for each page. More would mean renumbering less often.
const STAMPS_A_PAGE: usize = 8;

pub(crate) struct Recency {
    stamps: Vec<u32>,
    next: u32,
    /// One bit for each stamp: whether it has been struck out.
    struck: Vec<u64>,
}

impl Default for Recency {
    fn default() -> Self {
        Self { stamps: Vec::new(), next: FIRST, struck: Vec::new() }
    }
}

impl Recency {
    /// Gets ready for more accesses. If the stamps would run out, it forgets those below
    /// `oldest_kept`, numbers those that stand afresh from [`FIRST`], and returns true.
    pub(crate) fn make_room(&mut self, pages: usize, accesses: usize, oldest_kept: u32) -> bool {
        self.stamps.resize(pages, NEVER);
        if self.next as usize + accesses < self.struck.len() * 64 {
            return false;
        }
        self.struck.push(0);
        let mut total = 0;
        let count = |word: &u64| {
            total += word.count_ones();
            total - word.count_ones()
        };
        let struck_before: Vec<u32> = self.struck.iter().map(count).collect();
        let standing_before = |stamp: u32| {
            let (word, bit) = (stamp as usize / 64, stamp % 64);
            stamp - struck_before[word] - (self.struck[word] & ((1 << bit) - 1)).count_ones()
        };
        let forgotten = standing_before(oldest_kept);
        let renumbered = |stamp: u32| {
            if stamp < oldest_kept { NEVER } else { FIRST + standing_before(stamp) - forgotten }
        };
        self.stamps.iter_mut().for_each(|stamp| *stamp = renumbered(*stamp));
        self.next = renumbered(self.next);
        self.struck = vec![0; ((pages + accesses) * STAMPS_A_PAGE).div_ceil(64)];
        true
    }

    #[inline(always)]
    pub(crate) fn expect(&self, page: Page) {
        prefetch(&self.stamps[page as usize]);
    }

    /// Gives `page` the next stamp, and returns its old one for the caller to strike out.
    #[inline(always)]
    pub(crate) fn stamp(&mut self, page: Page) -> u32 {
        self.next += 1;
        std::mem::replace(&mut self.stamps[page as usize], self.next - 1)
    }

    /// Stamps each of `pages`, and puts its old stamp in the same place of `old_stamps`.
    pub(crate) fn stamp_all(&mut self, pages: &[Page], old_stamps: &mut [u32]) {
        let stamps = &mut self.stamps[..];
        for (((page, later), old), stamp) in with_lookahead(pages).zip(old_stamps).zip(self.next..)
        {
            prefetch(&stamps[later as usize]);
            *old = std::mem::replace(&mut stamps[page as usize], stamp);
        }
        self.next += pages.len() as u32;
    }

    #[inline(always)]
    pub(crate) fn strike(&mut self, stamp: u32) {
        self.struck[stamp as usize / 64] |= 1 << (stamp % 64);
    }

    /// The first stamp from `stamp` upwards that still stands.
    #[inline(always)]
    pub(crate) fn first_standing(&self, mut stamp: u32) -> u32 {
        loop {
            let standing = !self.struck[stamp as usize / 64] >> (stamp % 64);
            if standing != 0 {
                return stamp + standing.trailing_zeros();
            }
            stamp = (stamp / 64 + 1) * 64;
        }
    }

    /// The stamp just after the first `count` that still stand, from `stamp` upwards.
    #[inline(always)]
    pub(crate) fn past_standing(&self, mut stamp: u32, count: usize) -> u32 {
        let mut left = count as u32;
        while left > 0 {
            let mut standing = !self.struck[stamp as usize / 64] >> (stamp % 64);
            if standing.count_ones() >= left {
                (1..left).for_each(|_| standing &= standing - 1);
                return stamp + standing.trailing_zeros() + 1;
            }
            left -= standing.count_ones();
            stamp = (stamp / 64 + 1) * 64;
        }
        stamp
    }

    /// The stamp that the next access will get.
    pub(crate) fn next(&self) -> u32 {
        self.next
    }

    /// The bits of the stamps that are struck out, 64 to a word.
    pub(crate) fn struck(&self) -> &[u64] {
        &self.struck
    }

    /// The page that has `stamp`. Slow, and only for explaining.
    pub(crate) fn holder(&self, stamp: u32) -> Page {
        self.stamps.iter().take_while(|&&other| other != stamp).count() as Page
    }
}
