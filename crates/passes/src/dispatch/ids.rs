//! Numbers the witness tables.
//!
//! Leaves: an id for each table, distinct among those of its interface. Ids that the user has not
//! chosen count up from zero.

use raddle_ir::{Diagnostic, InterfaceId, Module};
use rustc_hash::FxHashMap;

use crate::Target;

pub(crate) fn number_tables(module: &mut Module, _: &Target) -> Result<(), Diagnostic> {
    let mut taken = FxHashMap::default();
    for (key, table) in &module.tables {
        let Some(id) = table.id else { continue };
        if let Some(first) = taken.insert((table.interface, id), key) {
            let (first, interface) =
                (&module.tables[first], &module.interfaces[table.interface].name);
            let problem = format!(
                "`{}` and `{}` both have id {id} for `{interface}`",
                first.name, table.name
            );
            return Err(
                Diagnostic::error(table.span, problem).with_label(first.span, "the other type")
            );
        }
    }
    let mut counters = FxHashMap::<InterfaceId, std::ops::RangeFrom<u32>>::default();
    for table in module.tables.values_mut().filter(|table| table.id.is_none()) {
        let counter = counters.entry(table.interface).or_insert(0..);
        table.id = counter.find(|&id| !taken.contains_key(&(table.interface, id)));
    }
    Ok(())
}
