//! Makes locals of the private globals that only the kernel uses, so that they can be promoted.
//!
//! Leaves: the kernel tidy, and without the globals that it reached only through `address`, always
//! as one type.

use std::collections::BTreeMap;

use raddle_ir::{
    Function, GlobalId, Inst, Module, Op, Region, Rewrite, Rewriter, Space, Type, Value, rewrite,
};

use crate::Target;
use crate::context::Context;
use crate::tidy::tidied;

pub(crate) fn localise_statics(module: &mut Module, target: &Target) {
    let types = local_types(module);
    if !types.is_empty() {
        let (mut context, functions) = Context::of(module, target);
        let kernel = &mut functions[context.kernel.function];
        let localised = rewrite(kernel, &mut Localiser { types, locals: BTreeMap::new() });
        *kernel = tidied(localised, &mut context);
    }
}

/// The globals that can be locals, each with its type.
fn local_types(module: &Module) -> BTreeMap<GlobalId, Type> {
    let mut types = BTreeMap::<GlobalId, Option<&Type>>::new();
    for id in module.callees_first() {
        let function: &Function = &module.functions[id];
        for data in function.walk(function.body()).map(|inst| &function[inst]) {
            let globals = data.args.iter().filter_map(|&arg| function.as_global(arg));
            for global in globals.filter(|&global| module.globals[global].space() == Space::Private)
            {
                let ty = (data.op == Op::Address && id == module.kernel.function)
                    .then(|| function.pointee(data.results[0]))
                    .filter(|ty| Some(ty.size()) == module.globals[global].size());
                types
                    .entry(global)
                    .and_modify(|seen| *seen = ty.filter(|_| *seen == ty))
                    .or_insert(ty);
            }
        }
    }
    types.into_iter().filter_map(|(global, ty)| Some((global, ty?.clone()))).collect()
}

struct Localiser {
    types: BTreeMap<GlobalId, Type>,
    locals: BTreeMap<GlobalId, Value>,
}

impl Rewrite for Localiser {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        let global = data.args.first().and_then(|&memory| r.old.as_global(memory));
        match global.and_then(|global| self.locals.get(&global)) {
            Some(&local) => r.set(data.results[0], local),
            None => r.copy(self, inst),
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        for (global, ty) in std::mem::take(&mut self.types) {
            self.locals.insert(global, r.local(ty));
        }
        r.walk(self, region);
    }
}
