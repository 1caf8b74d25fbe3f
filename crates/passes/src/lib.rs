//! Raddle's compiler passes and the pipeline that orders them.
//!
//! `pipeline.rs` is the list. Each pass is one module with one public function, and opens with what
//! it needs and what it leaves. Passes recurse over nested regions, so deep programs need a deep stack.

mod analysis;
mod arrays;
mod coalesce;
mod constant_data;
mod context;
mod copies;
mod counts;
mod cpu;
mod dce;
mod dispatch;
mod driver;
mod embed;
mod flatten;
mod gpu;
mod hoist;
mod inline;
mod limits;
mod lower;
mod pipeline;
mod returns;
mod simplify;
mod specialise;
mod split;
mod ssa;
mod statics;
mod target;
mod tidy;
mod unreachable;
mod unroll;

pub use counts::find_counts;
pub use cpu::{Explanation, Fact, explain};
pub use driver::{lower, lower_watched, pass_names, run_alone};
pub use embed::embed;
pub use flatten::flatten;
pub use hoist::hoist;
pub use target::Target;
pub use tidy::tidy;
