//! Random well-typed Slang programs, on which a device must give the same bits as `check`.
//!
//! A seed fixes a [`Case`]: a program with no races, its inputs, and the options to run it with.
//! A [`Judge`] runs it through the `raddle` command, so that a crash or a hang is a result too.

mod case;
mod generate;
mod judge;
mod shrink;
mod tree;
mod types;

pub use case::Case;
pub use generate::{Feature, generate};
pub use judge::{Failure, Judge};
pub use shrink::shrink;
