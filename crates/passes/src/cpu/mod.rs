//! The passes that put threads in the lanes of a CPU's vectors.
//!
//! Threads run in *gangs*: a few rows of threads that are neighbours along x, which go through the
//! program together under a mask. A gang is one or more machine vectors wide.

mod axes;
mod barriers;
mod branches;
mod counted;
mod divisors;
mod explain;
mod forward;
mod gang;
mod gangs;
mod ids;
mod interior;
mod loops;
mod neighbours;
mod packets;
mod pattern;
mod place;
mod plan;
mod prefetch;
mod profile;
mod rows;
mod shapes;
mod streams;
mod tallies;
mod trails;
mod vectorise;

pub(crate) use axes::choose_leading_axis;
pub(crate) use barriers::split_at_barriers;
pub(crate) use branches::flatten_branches;
pub(crate) use counted::check_loops_once;
pub(crate) use divisors::multiply_by_reciprocals;
pub(crate) use explain::explain_lowered;
pub use explain::{Explanation, Fact, explain};
pub(crate) use forward::forward_shared;
pub(crate) use gangs::form_gangs;
pub(crate) use ids::join_ids;
pub(crate) use neighbours::join_neighbours;
pub(crate) use packets::walk_in_packets;
pub(crate) use pattern::is_fallback;
pub(crate) use prefetch::prefetch;
pub(crate) use rows::read_rows_ahead;
pub(crate) use streams::stream;
pub(crate) use tallies::keep_tallies;
pub(crate) use trails::prefetch_trails;
pub(crate) use vectorise::vectorise;
