//! Turns a trace's sparse 64-bit keys into page numbers: 0, 1, 2 and so on, in order of first use.
//!
//! This is the only hashing in a simulation, and it is done once however many
//! policies run. The table is far larger than the CPU's caches. So a bucket is
//! exactly one cache line, and each is asked for well before it is read.

use std::hint::select_unpredictable;

use oslab_replacement::Page;
use oslab_sys::arch::prefetch;
use oslab_sys::hint::vec_in_huge_pages;

/// How many keys ahead of the search the buckets are fetched.
const LOOKAHEAD: usize = 64;

/// The table makes room for this many keys at a time.
const PIECE: usize = 1024;

const SLOTS: usize = 5;

/// The table doubles before its buckets hold more keys than this on average.
const MOST_KEYS_A_BUCKET: usize = 3;

const NO_PAGE: Page = Page::MAX;

/// It fills from its first slot. Keys that find it full go on to the next bucket.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Bucket {
    keys: [u64; SLOTS],
    pages: [Page; SLOTS],
    filled: u32,
}

const EMPTY: Bucket = Bucket { keys: [0; SLOTS], pages: [NO_PAGE; SLOTS], filled: 0 };

impl Bucket {
    /// Looks at every slot, because a CPU cannot guess which one holds the key.
    /// It goes backwards, so that a true key of 0 wins over the empty slots after it.
    #[inline(always)]
    fn page_of(&self, key: u64) -> Page {
        let mut page = NO_PAGE;
        for slot in (0..SLOTS).rev() {
            page = select_unpredictable(self.keys[slot] == key, self.pages[slot], page);
        }
        page
    }

    /// Returns whether there was room.
    #[inline(always)]
    fn add(&mut self, key: u64, page: Page) -> bool {
        let slot = self.filled as usize;
        if slot < SLOTS {
            (self.keys[slot], self.pages[slot]) = (key, page);
            self.filled += 1;
        }
        slot < SLOTS
    }
}

pub(crate) struct Numbering {
    /// Their count is a power of two.
    buckets: Vec<Bucket>,
    pages: usize,
}

impl Numbering {
    pub(crate) fn new() -> Self {
        Self { buckets: vec![EMPTY; 64], pages: 0 }
    }

    /// How many different keys there have been.
    pub(crate) fn pages(&self) -> usize {
        self.pages
    }

    /// Appends the page of each of `keys` to `pages`.
    pub(crate) fn number(&mut self, keys: &[u64], pages: &mut Vec<Page>) {
        for piece in keys.chunks(PIECE) {
            while self.pages + piece.len() > MOST_KEYS_A_BUCKET * self.buckets.len() {
                self.double();
            }
            self.number_piece(piece, pages);
        }
    }

    fn number_piece(&mut self, keys: &[u64], pages: &mut Vec<Page>) {
        let (buckets, mut unused) = (&mut self.buckets[..], self.pages as Page);
        let (last, count) = (buckets.len() - 1, buckets.len());
        // Until its page is known, each key's place holds the bucket where its search starts.
        let start = pages.len();
        pages.extend(keys.iter().map(|&key| home(key, count) as u32));
        pages.extend([0; LOOKAHEAD]);
        let places = &mut pages[start..][..keys.len() + LOOKAHEAD];
        places[..LOOKAHEAD].iter().for_each(|&home| prefetch(&buckets[home as usize & last]));
        for (index, &key) in keys.iter().enumerate() {
            prefetch(&buckets[places[index + LOOKAHEAD] as usize & last]);
            let mut bucket = places[index] as usize;
            places[index] = loop {
                let page = buckets[bucket & last].page_of(key);
                if page != NO_PAGE {
                    break page;
                }
                if buckets[bucket & last].add(key, unused) {
                    unused += 1;
                    break unused - 1;
                }
                bucket += 1;
            };
        }
        pages.truncate(start + keys.len());
        self.pages = unused as usize;
    }

    fn double(&mut self) {
        let count = 2 * self.buckets.len();
        let mut buckets = vec_in_huge_pages(count);
        buckets.resize(count, EMPTY);
        for old in &self.buckets {
            for (&key, &page) in old.keys.iter().zip(&old.pages).take(old.filled as usize) {
                let mut bucket = home(key, count);
                while !buckets[bucket & (count - 1)].add(key, page) {
                    bucket += 1;
                }
            }
        }
        self.buckets = buckets;
    }
}

/// Where the search for `key` starts: the top bits of a hash that mixes all of the
/// key's. Doubling thus keeps the keys in order, and writes to memory in sequence.
#[inline(always)]
fn home(key: u64, buckets: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = key.wrapping_mul(GOLDEN_RATIO);
    let hash = (product ^ product >> 32).wrapping_mul(GOLDEN_RATIO);
    (hash >> (u64::BITS - buckets.trailing_zeros())) as usize
}

#[cfg(test)]
mod tests {
    use oslab_replacement::Accesses;

    use super::*;

    #[test]
    fn keys_are_numbered_in_order_of_first_use() {
        let squares = (0..30_000_u64).map(|n| (n * n % 9973) << (n % 3 * 25));
        let keys: Vec<u64> = squares.chain([u64::MAX, 0, u64::MAX]).collect();
        let (mut numbering, mut pages) = (Numbering::new(), Vec::new());
        keys.chunks(100).for_each(|keys| numbering.number(keys, &mut pages));
        let expected = Accesses::from_words(&keys);
        assert_eq!(pages, expected.pages);
        assert_eq!(numbering.pages(), expected.names.len());
    }
}
