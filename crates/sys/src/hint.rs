//! Hints that make the cache simulator faster, and never change a result.

#![allow(unsafe_code)]

use crate::page_size;

/// An empty vector with room for `capacity` items, in huge pages if the kernel
/// has some. Random accesses to it then seldom miss the TLB. See madvise(2).
pub fn vec_in_huge_pages<T>(capacity: usize) -> Vec<T> {
    let mut items = Vec::<T>::with_capacity(capacity);
    let start = items.as_mut_ptr().cast::<u8>();
    let gap = start.align_offset(page_size());
    let length = (capacity * size_of::<T>()).saturating_sub(gap) / page_size() * page_size();
    if length > 0 {
        // SAFETY: these whole pages lie inside the vector, and this advice changes
        // none of their bytes. A kernel without huge pages refuses, which is harmless.
        unsafe { libc::madvise(start.add(gap).cast(), length, libc::MADV_HUGEPAGE) };
    }
    items
}

/// Runs `work`, compiled a second time for x86-64 processors made since 2013 if this is one.
/// They count and find bits in one instruction. Only code that is inlined into `work` gains.
#[inline(always)]
pub fn with_newer_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn newer<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the processor has each of those.
            return unsafe { newer(work) };
        }
    }
    work()
}
