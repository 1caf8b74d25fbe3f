//! What host code asks of whatever runs it.
//!
//! A memory is named by its id. The program's buffers have those of their slots, and belong to the
//! caller. Allocated memories have ids past the log's.

use crate::{MessageId, words};

/// Host code is not to go on. The runtime knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop;

/// Each method does what the operation of its name does. Scalars are their bits, with zeros above.
pub trait Runtime {
    fn allocate(&mut self, element_bytes: u32, sizes: &[u64]) -> Result<u32, Stop>;
    fn retain(&mut self, memory: u32);
    fn release(&mut self, memory: u32);
    fn size(&mut self, memory: u32) -> u64;
    /// The bytes lie within the memory, as they do for `write`.
    fn read(&mut self, memory: u32, offset: u64, bytes: &mut [u8]) -> Result<(), Stop>;
    fn write(&mut self, memory: u32, offset: u64, bytes: &[u8]) -> Result<(), Stop>;
    fn launch(&mut self, kernel: u32, operands: &[u64]) -> Result<(), Stop>;
    fn print(&mut self, message: MessageId, arguments: &[u64]) -> Result<(), Stop>;
    fn output(&mut self, number: u32, memory: u32, sizes: &[u64]);
    /// What an interpreter asks on each trip of a loop.
    fn goes_on(&mut self) -> Result<(), Stop> {
        Ok(())
    }
}

words! {
    /// How compiled host code reaches a [`Runtime`]: through a table that has a 64-bit flag, which
    /// is set to stop it, and then a C function for each of these, in order. Each is
    /// `u64 f(table, u32 immediate, const u64 *operands, u32 count)`.
    pub enum Service {
        Allocate "allocate",
        Retain "retain",
        Release "release",
        Size "size",
        /// `memory, offset, address, bytes`, as for `write`.
        Read "read",
        Write "write",
        Launch "launch",
        Print "print",
        Output "output",
    }
}
