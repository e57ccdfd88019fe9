//! The settings of the host's allocator, kernel and environment that matter to lavapipe.

/// Keeps freed memory in the process. lavapipe frees megabytes of bins after every frame; by default
/// glibc hands them back to the kernel, and the next frame pays a fault for each page of them.
///
/// It changes the whole process, so it is for a program to call, and the library never does.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only changes thresholds, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
    }
}

/// Asks for huge pages for the next 200 MB or so of the main thread's heap, after [`keep_freed_memory`]. A large model fills
/// that once, and would otherwise spend a tenth of the program's time on a fault for each small page.
#[cfg(feature = "cli")]
pub(crate) fn prefer_huge_pages_for_heap() {
    // Blocks of this size come from the heap itself, and the advice stays with it when they are freed.
    let blocks = [(); 7].map(|()| {
        let mut block = Vec::<u8>::new();
        if block.try_reserve_exact(30 << 20).is_ok() {
            prefer_huge_pages(block.spare_capacity_mut());
        }
        block
    });
    drop(blocks);
}

/// A tile of a CPU device's image lies in as many small pages as it has rows, and each costs a fault
/// at first and a miss in the TLB ever after.
pub(in crate::gpu) fn prefer_huge_pages<T>(_memory: &[T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE: usize = 2 << 20;
        let (start, end) =
            (_memory.as_ptr().addr(), _memory.as_ptr_range().end.addr().next_multiple_of(HUGE));
        let first = _memory.as_ptr().with_addr(start / HUGE * HUGE).cast_mut();
        // SAFETY: this is advice, which changes no byte. If the kernel refuses it, nothing is lost.
        unsafe { libc::madvise(first.cast(), end - first.addr(), libc::MADV_HUGEPAGE) };
    }
}

/// The variable from which lavapipe takes its number of threads.
pub const THREADS: &str = "LP_NUM_THREADS";

/// Has each lavapipe device start this many threads, unless the user has chosen otherwise.
///
/// It works on Linux, and only before the program has started a thread or loaded the driver.
#[cfg(feature = "cli")]
pub(crate) fn set_threads_of_each_lavapipe(count: usize) {
    let is_alone = std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1);
    if is_alone && std::env::var_os(THREADS).is_none() {
        // SAFETY: the kernel has just listed this thread as the only one, so nothing reads the environment meanwhile.
        unsafe { std::env::set_var(THREADS, count.to_string()) };
    }
}
