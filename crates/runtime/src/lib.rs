//! Memory, workers and launches on Raddle's devices. This crate knows nothing of the compiler.

pub mod cpu;
pub mod gpu;
mod memory;
mod process;

pub use memory::Memory;
pub use process::PerProcess;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot allocate {0} bytes of memory")]
    OutOfMemory(usize),
    #[error("cannot load the kernel's machine code: {0}")]
    Load(String),
    #[error("cannot start the worker threads: {0}")]
    Workers(#[from] rayon::ThreadPoolBuildError),
    #[error("the launch is too large: it has more than 2^62 tiles of threads")]
    LaunchTooLarge,
}
