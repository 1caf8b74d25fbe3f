//! Dynamic dispatch. What is known statically becomes a plain call. The rest becomes ids, values of
//! a fixed size and `switch`es, with no function pointer, so that it runs on every device.

mod any_values;
mod devirtualise;
mod ids;
mod packing;
mod recursion;
mod switches;

pub(crate) use any_values::lower_any_values;
pub(crate) use devirtualise::devirtualise;
pub(crate) use ids::number_tables;
pub(crate) use switches::make_switches;
