//! Compiles a program for what some of its read-only buffers are known to hold.
//!
//! Needs: a module as a front end leaves it. Leaves: constant memory in place of those buffers.

use raddle_ir::{Global, GlobalId, Inst, Module, Op, Rewrite, Rewriter, Space, Storage, rewrite};
use rustc_hash::FxHashMap;

/// `contents` has the bytes of each such buffer, with its slot, in order of slot.
pub fn embed(module: &mut Module, contents: &[(u32, Vec<u8>)]) {
    let (mut replacements, mut constants) = (FxHashMap::default(), FxHashMap::default());
    for id in module.globals.keys().collect::<Vec<_>>() {
        let Global { storage: Storage::Buffer { slot, .. }, ref name, span } = module.globals[id]
        else {
            continue;
        };
        let Ok(found) = contents.binary_search_by_key(&slot, |(slot, _)| *slot) else { continue };
        let (name, bytes) = (name.clone(), &contents[found].1[..]);
        // Equal contents are one memory, so that a choice between them folds.
        let add =
            || module.globals.push(Global { name, storage: Storage::Constant(bytes.into()), span });
        replacements.insert(id, *constants.entry(bytes).or_insert_with(add));
    }
    let mut pass = Embedder { replacements };
    for function in module.functions.values_mut() {
        if !pass.replacements.is_empty()
            && function.globals().iter().any(|id| pass.replacements.contains_key(id))
        {
            *function = rewrite(function, &mut pass);
        }
    }
}

struct Embedder {
    replacements: FxHashMap<GlobalId, GlobalId>,
}

impl Rewrite for Embedder {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let viewed = (data.op == Op::View).then(|| old.as_global(data.args[0])).flatten();
        let Some(&constant) = viewed.and_then(|global| self.replacements.get(&global)) else {
            return r.copy(self, inst);
        };
        let memory = r.global(constant, Space::Constant);
        let view = r.typed(Op::View, &[memory], old.ty(data.results[0]).clone());
        r.set(data.results[0], view);
    }
}
