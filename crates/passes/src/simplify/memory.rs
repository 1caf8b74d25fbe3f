//! Reads whose result is known: from constant memory, or from an earlier read or write.

use raddle_ir::{Access, Function, Inst, Op, Rewriter, Storage, Type, Value, Values};

use super::Simplifier;
use super::knowledge::{Key, Seen};
use crate::analysis::{Root, Writes};

const READ: Op = Op::Read(Access::Plain);
const LOAD: Op = Op::Load(Access::Plain);

impl Simplifier<'_> {
    /// A `load` or a `read`.
    pub(super) fn read(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let (args, types) = (self.operands(r, &data.args), old.types(&data.results));
        let key = (data.op, args, types[0].clone());
        let known = match data.op {
            Op::Load(_) => self.constant_element(r, key.1[0], &key.2),
            _ => self.constants(r, &key, types.len()),
        };
        let known = known.or_else(|| self.recall(r, inst, &key));
        let results = known.unwrap_or_else(|| {
            let results = r.emit(data.op, &key.1, &types);
            self.known.remember(key, &results, Some(inst));
            results
        });
        r.set_all(&data.results, &results);
    }

    /// A `store` or a `write`.
    pub(super) fn write(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        let args = self.operands(r, &data.args);
        let (read, (place, values)) = match data.op {
            Op::Store(_) => (LOAD, args.split_at(1)),
            _ if r.as_bits(args[2]) == Some(0) => return,
            _ => (READ, args.split_at(3)),
        };
        r.effect(data.op, &args);
        // Any other pointer may be invalid, and lanes with an index each may share one.
        let reads_back = match read {
            LOAD => matches!(r.expression(place[0]), Some((Op::Local, _))),
            _ => r.ty(place[1]).lanes().is_none(),
        };
        if reads_back {
            self.known.remember((read, place.into(), r.ty(values[0]).clone()), values, Some(inst));
        }
    }

    fn recall(&mut self, r: &mut Rewriter<'_>, inst: Inst, key: &Key) -> Option<Values> {
        let Seen { mut values, since } = self.known.recall(key)?.clone();
        let (old, since, count) = (r.old, since?, r.old[inst].results.len());
        if values.len() < count || self.may_change(old, since, inst) {
            return None;
        }
        values.truncate(count);
        if matches!(old[since].op, Op::Write(_)) {
            let zero = r.zero(key.2.clone());
            for value in &mut values {
                *value = self.terms(r).op(Op::Select, &[key.1[2], *value, zero]);
            }
        }
        Some(values)
    }

    fn may_change(&mut self, old: &Function, since: Inst, read: Inst) -> bool {
        let context = self.context;
        match Root::of(old, old[read].args[0]) {
            Root::Global(global) if context.is_fixed(global) => false,
            root => {
                let writes = self.writes.get_or_insert_with(|| Writes::of(old, context));
                writes.between(root, since, read)
            }
        }
    }

    fn constants(&self, r: &mut Rewriter<'_>, key: &Key, count: usize) -> Option<Values> {
        let (_, args, ty) = key;
        let &[memory, index, guard] = &args[..] else { return None };
        if r.as_bits(guard)? == 0 {
            return Some(Values::from_elem(r.zero(ty.clone()), count));
        }
        let index = r.as_bits(index)?;
        self.scalars_at(r, memory, index, ty, count)
    }

    /// A scalar at a known index of a view of constant memory.
    fn constant_element(&self, r: &mut Rewriter<'_>, pointer: Value, ty: &Type) -> Option<Values> {
        let (Op::Element, &[view, index]) = r.expression(pointer)? else { return None };
        let (Op::View, &[memory]) = r.expression(view)? else { return None };
        let index = r.as_bits(index).filter(|_| *ty != Type::BOOL)?;
        self.scalars_at(r, memory, index, ty, 1)
    }

    fn scalars_at(
        &self,
        r: &mut Rewriter<'_>,
        memory: Value,
        index: u64,
        ty: &Type,
        count: usize,
    ) -> Option<Values> {
        let Storage::Constant(bytes) = &self.context.globals[r.as_global(memory)?].storage else {
            return None;
        };
        let size = ty.scalar().filter(|_| ty.lanes().is_none())?.size() as usize;
        let scalars = bytes.chunks_exact(size).skip(index.try_into().ok()?).take(count);
        let constant = |bytes: &[u8]| -> Value {
            r.bits(
                ty.clone(),
                bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            )
        };
        Some(scalars.map(constant).collect::<Values>()).filter(|values| values.len() == count)
    }
}
