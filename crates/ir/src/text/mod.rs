//! The IR as text, both ways.
//!
//! ```text
//! stage mid
//! kernel @main group 64 1 1
//! global @y = buffer 0 writable
//!
//! func @main() {
//!   %i: i32 = thread.global_x
//!   %sum: f32 = loop ^each 0:i32, 0.0:f32 { |%k: i32, %so_far: f32|
//!     %more: bool = ult %k, %i
//!     if ^test %more { break ^test } { break ^each %so_far }
//!     %next: i32 = add %k, 1:i32
//!     %added: f32 = fadd %so_far, 0.5:f32
//!     continue ^each %next, %added
//!   }
//!   %y: view<f32> = view @y
//!   %place: ptr<f32> = element %y, %i
//!   store %place, %sum
//!   return
//! }
//! ```
//!
//! An instruction ends with its line or a `;`. `//` starts a comment. Without a `kernel` line, the
//! first function is the kernel. Spans are not kept.

mod graph;
mod parser;
mod printer;

pub use parser::{ParseError, parse};

/// Comes before each of the kernels that follow host code, which has `host @name` for its `kernel`.
const KERNEL_SEPARATOR: &str = "\nlaunches\n";
