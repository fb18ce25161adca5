//! Keeps a small server small.

/// Enough for the allocator's first stretch for each size of object.
const SMALL_HEAP_BYTES: usize = 256 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The allocator asks for huge pages throughout, which makes an idle cluster 12 MB larger. This takes that back for
/// the start of the heap, so that only a server that grows gets them. Turning them off would be inherited by tasks.
pub fn start_with_small_pages() {
    let start = std::ptr::from_ref(&*Box::new(0u8)).map_addr(|address| address & !(HUGE_PAGE_BYTES - 1));
    // SAFETY: this advice changes no memory's content, and an unmapped address only makes the call fail.
    unsafe { libc::madvise(start.cast_mut().cast(), SMALL_HEAP_BYTES, libc::MADV_NOHUGEPAGE) };
}
