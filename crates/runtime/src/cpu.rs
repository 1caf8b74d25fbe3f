//! Runs machine code on the cores of this computer.

mod loader;
mod workers;

pub use loader::{Code, Entry, LaunchBlock};
pub use workers::{Launch, Order, Workers, cycles};
