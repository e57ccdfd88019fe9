//! A workaround for the Vulkan loader 1.3.239, which Debian 12 has. It keeps one list of all the instances and devices of a
//! process. To name an object or to label commands it walks that list with no lock, and crashes if another thread closes a
//! device meanwhile. So those calls take turns here with the calls that change the list.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A forked process would wait forever for a lock that a thread of its parent held. So its id chooses another.
fn lock() -> &'static RwLock<()> {
    static LOCKS: [RwLock<()>; 251] = [const { RwLock::new(()) }; _];
    &LOCKS[std::process::id() as usize % LOCKS.len()]
}

/// Hold this while an instance or a device is created or destroyed.
pub fn changing() -> RwLockWriteGuard<'static, ()> {
    lock().write().unwrap_or_else(PoisonError::into_inner)
}

/// Hold this during a call of `VK_EXT_debug_utils` on a device.
pub fn walking() -> RwLockReadGuard<'static, ()> {
    lock().read().unwrap_or_else(PoisonError::into_inner)
}
