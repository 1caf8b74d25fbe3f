//! The `check` device: an interpreter of Low-stage IR that reports what other devices absorb.
//!
//! A module is first laid out as flat [`code`]. Groups run in increasing order, a wave at a time,
//! each instruction over all the wave's active lanes. Beside the values, the interpreter keeps
//! which bits nothing has written, who last touched each piece of memory, and who was at each barrier.

#![forbid(unsafe_code)]

mod access;
mod barriers;
mod code;
mod compile;
mod findings;
mod host;
mod lanes;
mod machine;
mod mask;
mod memory;
mod order;
mod races;
mod registers;
mod select;
mod threads;
mod unwritten;
mod wave;

use std::cell::Cell;
use std::sync::atomic::AtomicBool;

use raddle_ir::{Diagnostic, Module, Sources};

pub use host::run_host;

/// A kind of fault that does not stop the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// An index that is not below its length.
    Bounds,
    /// Two threads reach the same memory in no fixed order, and one of them writes.
    Race,
    /// A value that nothing has written decides a branch or an address, or lands in a buffer.
    Unwritten,
    /// A barrier that only some of a group's running threads reach.
    Barrier,
}

impl Kind {
    pub const ALL: &[Kind] = &[Kind::Bounds, Kind::Race, Kind::Unwritten, Kind::Barrier];

    /// Its name on a command line.
    pub fn word(self) -> &'static str {
        match self {
            Kind::Bounds => "bounds",
            Kind::Race => "race",
            Kind::Unwritten => "unwritten",
            Kind::Barrier => "barrier",
        }
    }

    pub fn from_word(word: &str) -> Option<Kind> {
        Kind::ALL.iter().copied().find(|kind| kind.word() == word)
    }
}

/// What a kernel is run on.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub groups: [u32; 3],
    pub uniforms: &'a [u8],
    /// By slot. They may overlap, and a slot past the last is empty.
    pub buffers: &'a [&'a [Cell<u8>]],
    /// The kinds of fault not to report.
    pub allowed: &'a [Kind],
    /// Once this is set, the launch ends early, with a fault that says so.
    pub stop: &'a AtomicBool,
}

/// Runs a module's kernel, and gives its faults: one for each kind and line, in source order.
///
/// A fault that stops the launch, such as a loop that can never end, comes last.
pub fn run(module: &Module, sources: &Sources, launch: &Launch<'_>) -> Vec<Diagnostic> {
    let threads = threads::Threads::new(&module.kernel, launch.groups);
    let code = match compile::compile(module, threads.wave_size) {
        Ok(code) => code,
        Err(error) => return vec![error],
    };
    let mut machine = machine::Machine::new(module, &code, launch, threads);
    let outcome = machine.run();
    let mut diagnostics = machine.findings.diagnostics(&code, sources);
    diagnostics.extend(outcome.err());
    diagnostics
}
