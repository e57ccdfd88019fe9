//! The one setting of the host that matters to a CPU device.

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
