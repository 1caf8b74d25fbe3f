//! Which memory an access touches, and where in a function that memory may be written.

use std::ops::RangeInclusive;

use raddle_ir::{Effect, Function, GlobalId, Inst, Op, Space, Value};
use rustc_hash::FxHashMap;

use super::{Locals, Order};
use crate::context::Context;

/// The memory that a pointer, a view or a memory operand lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Local(Value),
    Global(GlobalId),
    Unknown,
}

impl Root {
    pub(crate) fn of(function: &Function, mut place: Value) -> Root {
        use Op::*;
        loop {
            match function.expression(place) {
                Some((Local, _)) => return Root::Local(place),
                Some((
                    Address | View | Field(_) | Element | ElementIfAny | Slice | Cast | SpaceCast,
                    args,
                )) => {
                    place = args[0];
                }
                _ => return function.as_global(place).map_or(Root::Unknown, Root::Global),
            }
        }
    }
}

/// A set of writes that matter to the same reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    To(Root),
    ToAnyBuffer,
    /// To anything that an unknown pointer can reach.
    ToAnything,
    /// Where the writes of other threads can appear.
    Synchronisation,
    /// A `for`, inside which private memory is that of other threads.
    OtherThreads,
}

pub(crate) struct Writes<'a> {
    context: &'a Context<'a>,
    pub(crate) order: Order,
    pub(crate) locals: Locals,
    /// In increasing order.
    positions: FxHashMap<Class, Vec<u32>>,
}

impl<'a> Writes<'a> {
    pub(crate) fn of(function: &Function, context: &'a Context<'a>) -> Writes<'a> {
        let (order, locals) = (Order::of(function), Locals::of(function));
        let mut writes = Writes { context, order, locals, positions: FxHashMap::default() };
        for inst in function.walk(function.body()) {
            let data = &function[inst];
            if data.op.effect() == Effect::Synchronises {
                writes.note(Class::Synchronisation, inst);
            }
            match data.op {
                Op::Store(_) | Op::Write(_) | Op::Atomic(_) | Op::Update(_) | Op::Clear => {
                    writes.note_write(Root::of(function, data.args[0]), inst);
                }
                Op::For(_) => writes.note(Class::OtherThreads, inst),
                op if context.summaries.of_call(op).is_some_and(|callee| callee.writes) => {
                    writes.note_write(Root::Unknown, inst);
                }
                _ => {}
            }
        }
        writes
    }

    fn note(&mut self, class: Class, inst: Inst) {
        self.positions.entry(class).or_default().push(self.order.start(inst));
    }

    fn note_write(&mut self, root: Root, inst: Inst) {
        self.note(Class::To(root), inst);
        if self.space(root) == Some(Space::Device) {
            self.note(Class::ToAnyBuffer, inst);
        }
        if !self.is_hidden(root) {
            self.note(Class::ToAnything, inst);
        }
    }

    fn space(&self, root: Root) -> Option<Space> {
        if let Root::Global(id) = root { Some(self.context.globals[id].space()) } else { None }
    }

    fn is_hidden(&self, root: Root) -> bool {
        matches!(root, Root::Local(local) if self.locals.behind(local).is_some_and(|l| !l.escapes))
    }

    /// Whether some memory may change at any of these positions.
    pub(crate) fn within(&self, root: Root, range: RangeInclusive<u32>) -> bool {
        let has = |class| {
            let positions = self.positions.get(&class).map_or(&[][..], Vec::as_slice);
            let first = positions.partition_point(|position| position < range.start());
            positions.get(first).is_some_and(|position| position <= range.end())
        };
        let by_name_or_not = || has(Class::To(root)) || has(Class::To(Root::Unknown));
        match (root, self.space(root)) {
            (Root::Global(global), _) if self.context.is_fixed(global) => false,
            (Root::Unknown, _) => has(Class::ToAnything) || has(Class::Synchronisation),
            (Root::Local(_), _) if self.is_hidden(root) => has(Class::To(root)),
            (Root::Local(_), _) => by_name_or_not(),
            (_, Some(Space::Private)) => by_name_or_not() || has(Class::OtherThreads),
            (_, Some(Space::Device)) if self.context.target.aliasing && has(Class::ToAnyBuffer) => {
                true
            }
            _ => by_name_or_not() || has(Class::Synchronisation),
        }
    }

    /// Whether some memory may change after `first` and by the time that `later` has run.
    pub(crate) fn between(&self, root: Root, first: Inst, later: Inst) -> bool {
        self.within(root, self.order.start(first) + 1..=self.order.reach(first, later))
    }
}
