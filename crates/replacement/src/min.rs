//! MIN: the victim is the page that is needed furthest in the future (Bélády, 1966).
//!
//! No rule misses less. Among pages that are never needed again, the one that has
//! been unused for longest goes first; that choice changes no count.
//!
//! A resident page is known here only by the time of its next use. The access at
//! time `t` is a hit if some resident page is waiting for `t`.

use oslab_sys::arch::prefetch;
use oslab_sys::hint::{vec_in_huge_pages, with_newer_instructions};

use crate::Page;
use crate::rule::{History, LOOKAHEAD, Observer, Rule, page_count};

/// For each access of a trace, when its page is used next.
pub struct Future {
    /// Times count from 0. A page's last access gets a time of its own after the trace's end.
    next_uses: Vec<u32>,
    end_of_time: usize,
}

impl Future {
    /// The longest trace whose future can be kept. It takes four bytes an access.
    pub const MAX_ACCESSES: usize = 2_000_000_000;

    /// Reads `trace` backwards, and reuses its memory.
    ///
    /// # Panics
    /// If it is longer than [`Self::MAX_ACCESSES`].
    pub fn of(mut trace: Vec<Page>) -> Self {
        assert!(trace.len() <= Self::MAX_ACCESSES, "the trace is too long for MIN");
        const UNSEEN: u32 = u32::MAX;
        let pages = page_count(&trace);
        let mut upcoming = vec_in_huge_pages(pages);
        upcoming.resize(pages, UNSEEN);
        let mut end_of_time = trace.len() as u32;
        for time in (0..trace.len()).rev() {
            prefetch(&upcoming[trace[time.saturating_sub(LOOKAHEAD)] as usize]);
            let next_use = std::mem::replace(&mut upcoming[trace[time] as usize], time as u32);
            trace[time] = next_use.min(end_of_time);
            end_of_time += u32::from(next_use == UNSEEN);
        }
        Self { next_uses: trace, end_of_time: end_of_time as usize }
    }

    /// How many times MIN misses.
    ///
    /// # Panics
    /// If there are no frames.
    pub fn misses(&self, frames: usize) -> u64 {
        let mut min = Min::new(frames, self);
        with_newer_instructions(
            #[inline(always)]
            || {
                let mut misses = 0;
                for &next_use in &self.next_uses {
                    misses += u64::from(!min.access(next_use, |_| ()));
                }
                misses
            },
        )
    }
}

struct Min {
    free_frames: usize,
    now: usize,
    /// The next uses of the resident pages. Times that have passed stay in, and do no harm.
    awaited: TimeSet,
}

impl Min {
    fn new(frames: usize, future: &Future) -> Self {
        assert!(frames > 0, "a cache needs at least one frame");
        Self { free_frames: frames, now: 0, awaited: TimeSet::new(future.end_of_time) }
    }

    /// Returns whether the present access is a hit. `evicted` is told the victim's next use.
    #[inline(always)]
    fn access(&mut self, next_use: u32, evicted: impl FnOnce(usize)) -> bool {
        let is_hit = self.awaited.contains(self.now);
        if !is_hit {
            match self.free_frames {
                0 => evicted(self.awaited.remove_latest()),
                _ => self.free_frames -= 1,
            }
        }
        self.awaited.insert(next_use as usize);
        self.now += 1;
        is_hit
    }
}

/// MIN beside its trace, so that it can name its victims.
pub(crate) struct ExplainedMin {
    min: Min,
    future: Future,
    /// The accesses to explain, and then each page's first use after them.
    trace: Vec<Page>,
    /// When each of those happens in the whole trace.
    times: Vec<usize>,
}

impl ExplainedMin {
    pub(crate) fn new(frames: usize, shown: &[Page], later_uses: &[(usize, Page)]) -> Self {
        let (mut times, mut trace) = (Vec::from_iter(0..shown.len()), shown.to_vec());
        for &(time, page) in later_uses {
            times.push(time);
            trace.push(page);
        }
        let future = Future::of(trace.clone());
        Self { min: Min::new(frames, &future), future, trace, times }
    }
}

impl Rule for ExplainedMin {
    fn make_room(&mut self, _: usize, _: usize) {}

    fn expect(&self, _: Page) {}

    fn access(&mut self, _: Page, observer: &mut Observer) -> bool {
        let next_uses = &self.future.next_uses;
        self.min.access(next_uses[self.min.now], |time| match self.trace.get(time) {
            Some(&victim) => observer.evict(victim, "is needed furthest in the future"),
            None => {
                let last_use = next_uses.iter().take_while(|&&next| next as usize != time).count();
                observer.evict(self.trace[last_use], "is never needed again");
            }
        })
    }

    fn fact(&self, page: Page, history: &History) -> String {
        match self.future.next_uses[history.last_use[page as usize] - 1] as usize {
            time if time < self.trace.len() => format!("next {}", self.times[time] + 1),
            _ => "never".into(),
        }
    }
}

/// A set of times that finds its latest quickly. It has a bit for each time, and above
/// that, level by level, a bit for each word below that is not zero.
struct TimeSet {
    times: Vec<u64>,
    words: Vec<u64>,
    /// These are seldom used: most times share a word of `words` with another.
    higher: Vec<Vec<u64>>,
    /// The last of `words` that is not zero.
    top: usize,
}

impl TimeSet {
    fn new(end_of_time: usize) -> Self {
        let times = vec![0; end_of_time.div_ceil(64)];
        let words = vec![0; times.len().div_ceil(64)];
        let above = |&words: &usize| (words > 1).then(|| words.div_ceil(64));
        let sizes = std::iter::successors(Some(words.len().div_ceil(64)), above);
        Self { times, words, higher: sizes.map(|words| vec![0; words]).collect(), top: 0 }
    }

    #[inline(always)]
    fn contains(&self, time: usize) -> bool {
        self.times[time / 64] >> (time % 64) & 1 == 1
    }

    #[inline(always)]
    fn insert(&mut self, time: usize) {
        let (word, mut index) = (time / 64, time / 64 / 64);
        self.times[word] |= 1 << (time % 64);
        let was_empty = self.words[index] == 0;
        self.words[index] |= 1 << (word % 64);
        self.top = self.top.max(index);
        if was_empty {
            for level in &mut self.higher {
                level[index / 64] |= 1 << (index % 64);
                index /= 64;
            }
        }
    }

    /// The set must not be empty.
    #[inline(always)]
    fn remove_latest(&mut self) -> usize {
        let word = self.top * 64 + self.words[self.top].ilog2() as usize;
        let bit = self.times[word].ilog2();
        self.times[word] ^= 1 << bit;
        self.words[self.top] ^= u64::from(self.times[word] == 0) << (word % 64);
        if self.words[self.top] == 0 {
            self.lower_top();
        }
        word * 64 + bit as usize
    }

    #[inline(always)]
    fn lower_top(&mut self) {
        let (mut index, mut is_empty_below) = (self.top, true);
        for level in &mut self.higher {
            level[index / 64] &= !(u64::from(is_empty_below) << (index % 64));
            is_empty_below = level[index / 64] == 0;
            index /= 64;
        }
        let descend =
            |word: usize, level: &Vec<u64>| word * 64 + (level[word] | 1).ilog2() as usize;
        self.top = self.higher.iter().rev().fold(0, descend);
    }
}
