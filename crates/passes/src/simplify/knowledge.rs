//! What is known at one point of the new function, and forgotten when its region ends.

use cranelift_entity::SecondaryMap;
use raddle_ir::{Const, Function, Inst, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::range::Range;

/// An operation, its operands and the type of its first result.
pub(super) type Key = (Op, Values, Type);

#[derive(Clone)]
pub(super) struct Seen {
    pub(super) values: Values,
    /// For what memory holds, the old instruction that read or wrote it.
    pub(super) since: Option<Inst>,
}

enum Change {
    Seen(Key, Option<Seen>),
    Range(Value, Option<Range>),
}

#[derive(Default)]
pub(super) struct Knowledge {
    seen: FxHashMap<Key, Seen>,
    ranges: SecondaryMap<Value, Option<Range>>,
    /// How to undo each change, oldest first.
    changes: Vec<Change>,
}

#[derive(Clone, Copy)]
pub(super) struct Scope(usize);

impl Knowledge {
    pub(super) fn scope(&self) -> Scope {
        Scope(self.changes.len())
    }

    /// Forgets what has been learnt since a scope began.
    pub(super) fn forget(&mut self, scope: Scope) {
        for change in self.changes.drain(scope.0..).rev() {
            match change {
                Change::Seen(key, Some(before)) => drop(self.seen.insert(key, before)),
                Change::Seen(key, None) => drop(self.seen.remove(&key)),
                Change::Range(value, before) => self.ranges[value] = before,
            }
        }
    }

    pub(super) fn recall(&self, key: &Key) -> Option<&Seen> {
        self.seen.get(key)
    }

    pub(super) fn remember(&mut self, key: Key, values: &[Value], since: Option<Inst>) {
        let before = self.seen.insert(key.clone(), Seen { values: values.into(), since });
        self.changes.push(Change::Seen(key, before));
    }

    /// `None` if the value is no integer or `bool`.
    pub(super) fn range(&self, function: &Function, value: Value) -> Option<Range> {
        let scalar = function.ty(value).scalar().filter(|scalar| !scalar.is_float())?;
        match function.as_const(value) {
            Some(Const::Bits(bits)) => Some(Range::exactly(scalar, *bits)),
            Some(Const::Lanes(lanes)) => {
                lanes.iter().map(|&bits| Range::exactly(scalar, bits)).reduce(Range::union)
            }
            _ => Some(self.ranges[value].unwrap_or_else(|| Range::full(scalar))),
        }
    }

    /// The bits that a value has been found to have.
    pub(super) fn exact(&self, value: Value) -> Option<u64> {
        self.ranges[value]?.exact()
    }

    /// Gives a new value the range that it has wherever it can be used.
    pub(super) fn define(&mut self, value: Value, range: Option<Range>) {
        self.ranges[value] = range;
    }

    /// Narrows a value's range until the scope ends.
    pub(super) fn narrow(&mut self, value: Value, range: Range) {
        let before = self.ranges[value].replace(range);
        self.changes.push(Change::Range(value, before));
    }
}
