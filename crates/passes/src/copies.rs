//! Removes locals that are only ever copies, such as an array that was passed by value.
//!
//! Leaves: no local that is stored once, whole and before any other use, with constants or with
//! the contents of memory that then stays as it is. Its users look at that memory instead.

use raddle_ir::{Access, Function, GlobalId, Inst, Op, Rewrite, Rewriter, Value, rewrite};
use rustc_hash::FxHashMap;

use crate::analysis::{Local, Root, Writes};
use crate::constant_data;
use crate::context::Context;

enum Source {
    Constant(GlobalId),
    /// A pointer, and the members to take from it, innermost first.
    Memory(Value, Vec<u32>),
}

pub(crate) fn remove_copies(function: &Function, context: &mut Context<'_>) -> Option<Function> {
    let writes = Writes::of(function, context);
    let locals = writes.locals.all.iter();
    let mut copies: Vec<_> =
        locals.filter_map(|local| Some((only_store(function, local, &writes)?, local))).collect();
    copies.sort_by_key(|(store, _)| writes.order.start(*store));
    let (mut sources, mut originals) = (FxHashMap::default(), Originals::default());
    for &(store, local) in &copies {
        let source = unchanged_source(function, local, store, &writes, &mut originals);
        sources.extend(source.map(|source| (store, source)));
    }
    let stores: Vec<_> = copies.into_iter().map(|(store, _)| store).collect();
    for store in stores {
        let table = constant_data::intern(function, function[store].args[1], context.globals);
        sources.extend(table.map(|global| (store, Source::Constant(global))));
    }
    (!sources.is_empty()).then(|| rewrite(function, &mut Copies { sources }))
}

/// For each local that is to go, the memory that will be read in its place, and its first load.
type Originals = FxHashMap<Root, (Root, Inst)>;

fn only_store(function: &Function, local: &Local, writes: &Writes<'_>) -> Option<Inst> {
    let (&first, rest) = local.users.split_first()?;
    let is_store = |inst: Inst| matches!(function[inst].op, Op::Store(_));
    let only_reads =
        rest.iter().all(|&user| !is_store(user) && writes.order.dominates(first, user));
    (!local.escapes && is_store(first) && only_reads).then_some(first)
}

fn unchanged_source(
    function: &Function,
    local: &Local,
    store: Inst,
    writes: &Writes<'_>,
    originals: &mut Originals,
) -> Option<Source> {
    let (mut value, mut members) = (function[store].args[1], Vec::new());
    while let Some((Op::Extract(index), &[whole])) = function.expression(value) {
        members.push(index);
        value = whole;
    }
    let (Op::Load(Access::Plain), &[pointer]) = function.expression(value)? else { return None };
    let root = Root::of(function, pointer);
    let (root, load) = originals.get(&root).copied().unwrap_or((root, function.definer(value)?));
    if local.users.iter().any(|&user| writes.between(root, load, user)) {
        return None;
    }
    originals.insert(Root::Local(local.pointer), (root, load));
    Some(Source::Memory(pointer, members))
}

struct Copies {
    /// By the store that makes the copy.
    sources: FxHashMap<Inst, Source>,
}

impl Rewrite for Copies {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let Some(source) = self.sources.get(&inst) else { return r.copy(self, inst) };
        let (old, local) = (r.old, r.old[inst].args[0]);
        let pointer = match source {
            Source::Constant(global) => constant_data::address(r, *global, old.pointee(local)),
            Source::Memory(pointer, members) => {
                let whole = r.get(*pointer);
                members.iter().rev().fold(whole, |whole, &index| r.op(Op::Field(index), &[whole]))
            }
        };
        r.set(local, pointer);
    }
}
