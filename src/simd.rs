//! Hot loops, compiled once more for processors with AVX2.

/// Runs `work`, and all that is inlined into it, with the widest vectors that the processor has.
/// The results are the same either way.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    work()
}
