//! Random well-typed programs, on which a device must give the same bits as `check`.
//!
//! A seed fixes a [`Case`]: a program with no races, its inputs, and the options to run it with.
//! A [`Judge`] runs it through the `raddle` command, so that a crash or a hang is a result too.

mod case;
mod device;
mod generate;
mod judge;
mod shrink;
mod tree;
mod types;

pub use case::Case;
pub use device::Device;
pub use generate::{Feature, Kind, Recipe};
pub use judge::{Failure, Judge};
pub use shrink::shrink;
