//! The mandatory lowerings, which take a module from Mid to Low.

pub(crate) mod access;
mod aggregates;
mod halves;
mod indexed;
mod large;
mod messages;
mod places;
mod reach;
mod retry;
mod shuffles;
mod spaces;
pub(crate) mod types;
pub(crate) mod words;

pub(crate) use access::MAX_RUN;
pub(crate) use aggregates::aggregates;
pub(crate) use halves::halves;
pub(crate) use large::{is_large, large_values};
pub(crate) use messages::messages;
pub(crate) use places::{GENERIC, Place, places};
pub(crate) use reach::Reaches;
pub(crate) use retry::update_by_retrying;
pub(crate) use shuffles::shuffles;
pub(crate) use spaces::infer_spaces;
