//! What every policy does, and how it tells an observer what it did.

use crate::Page;

/// What every policy can do.
pub(crate) trait Rule: Send {
    /// Gets ready for that many further `accesses`, all to pages below `pages`.
    fn make_room(&mut self, pages: usize, accesses: usize);

    /// Uses `page`, and returns whether it was a hit.
    fn access(&mut self, page: Page, observer: &mut Observer) -> bool;

    /// What the policy knows about a resident page, and will decide by.
    fn fact(&self, page: Page, history: &History) -> String;

    /// Asks the CPU for the memory that an access to `page` will need.
    fn expect(&self, page: Page);

    /// Uses each page in turn, and counts the misses.
    fn run(&mut self, pages: &[Page]) -> usize {
        one_by_one(self, pages)
    }
}

/// Nobody watches, so once `access` is inlined here the compiler drops all of its explaining.
pub(crate) fn one_by_one(rule: &mut (impl Rule + ?Sized), pages: &[Page]) -> usize {
    let mut misses = 0;
    for (page, later) in with_lookahead(pages) {
        rule.expect(later);
        misses += usize::from(!rule.access(page, &mut Observer::nobody()));
    }
    misses
}

/// On a big trace, the arrays outgrow the CPU's caches. But the accesses are known
/// in advance, so their memory is fetched this many accesses early.
pub(crate) const LOOKAHEAD: usize = 64;

/// Each item, and the one whose memory should be fetched meanwhile.
pub(crate) fn with_lookahead(items: &[u32]) -> impl Iterator<Item = (u32, u32)> {
    let later = |index: usize, item| items.get(index + LOOKAHEAD).copied().unwrap_or(item);
    items.iter().enumerate().map(move |(index, &item)| (item, later(index, item)))
}

/// Where a page is, for the policies that keep one bit about each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Absent,
    Unused,
    Used,
}

impl Mark {
    pub(crate) fn bit(self) -> u8 {
        u8::from(self == Self::Used)
    }
}

/// How many accesses a policy gets ready for at once.
pub(crate) const PIECE: usize = 4096;

/// The length of an array that has a place for each of `pages`.
pub(crate) fn page_count(pages: &[Page]) -> usize {
    pages.iter().copied().reduce(Page::max).map_or(0, |highest| highest as usize + 1)
}

/// When each page came in and was last used, counting from 1.
pub(crate) struct History {
    pub(crate) came_in: Vec<usize>,
    pub(crate) last_use: Vec<usize>,
}

/// Takes down what a policy says about one access, if anybody is watching.
pub(crate) struct Observer<'a>(pub(crate) Option<&'a mut Notes>);

#[derive(Default)]
pub(crate) struct Notes {
    /// Each is a phrase, and perhaps the page that completes it.
    pub(crate) events: Vec<(&'static str, Option<Page>)>,
    pub(crate) eviction: Option<(Page, &'static str)>,
}

impl Observer<'_> {
    pub(crate) fn nobody() -> Self {
        Self(None)
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.0.is_some()
    }

    /// Something that happened to no page in particular.
    #[inline(always)]
    pub(crate) fn remark(&mut self, phrase: &'static str) {
        if let Some(notes) = &mut self.0 {
            notes.events.push((phrase, None));
        }
    }

    /// Something that happened to `page`, whose name will follow `phrase`.
    #[inline(always)]
    pub(crate) fn note(&mut self, page: Page, phrase: &'static str) {
        if let Some(notes) = &mut self.0 {
            notes.events.push((phrase, Some(page)));
        }
    }

    /// `why` completes "evicts A, which ...".
    #[inline(always)]
    pub(crate) fn evict(&mut self, victim: Page, why: &'static str) {
        if let Some(notes) = &mut self.0 {
            notes.eviction = Some((victim, why));
        }
    }
}
