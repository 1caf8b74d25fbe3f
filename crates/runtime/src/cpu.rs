//! Runs machine code on the cores of this computer.

mod loader;
mod placement;
mod stack;
mod workers;

pub use loader::{Code, Entry, LaunchBlock};
pub use stack::Stack;
pub use workers::{Launch, Order, Workers, cycles};
