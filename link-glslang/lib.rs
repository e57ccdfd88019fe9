//! This crate has no code. Its `build.rs` chooses libraries for zstencil's build script to link,
//! which a build script cannot do for itself.
