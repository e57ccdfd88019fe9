//! The `zstencil` program.

fn main() -> std::process::ExitCode {
    zstencil::app::main()
}
