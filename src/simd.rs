//! Hot loops, compiled once more for processors with AVX2.

/// Runs `work`, and all that is inlined into it, with AVX2 if the processor has it.
/// The results are the same either way.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}
