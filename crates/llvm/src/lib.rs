//! Raddle's back end for machine code and PTX.
//!
//! `emit` writes Imp as LLVM's text IR, with a `Machine` for what differs between processors.
//! `library` hands that text to LLVM, which is loaded at run time.

mod cpu;
mod emit;
mod library;
mod locate;
mod nvptx;

pub use cpu::{Cpu, CpuCode, KERNEL_SYMBOL, emit_cpu};
pub use library::Llvm;
pub use locate::OwnBinary;
pub use nvptx::{CudaCode, CudaOptions, emit_cuda};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot load LLVM: {0}\nInstall Rust (its toolchain has LLVM) or LLVM 19 or later, \
         or set RADDLE_LLVM to the path of a libLLVM"
    )]
    Missing(String),
    #[error("unknown CPU `{0}`; these are known: {names}", names = Cpu::names().join(", "))]
    UnknownCpu(String),
    #[error("this CPU is too old or of another kind: Raddle needs x86-64-v2 or AArch64")]
    UnsupportedHost,
    #[error("LLVM refused the generated code, which is a bug in Raddle: {0}")]
    Refused(String),
}
