//! The `chunkwise` binary.

// Rows are made on one thread and written on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chunkwise_cli::Cli::new().main()
}
