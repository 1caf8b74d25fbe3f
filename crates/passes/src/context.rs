//! What a pass over one function can know of the rest of the module.

use cranelift_entity::{EntitySet, PrimaryMap};
use raddle_ir::{FuncId, Function, Global, GlobalId, Kernel, Module, Op, Space, Value};

use crate::Target;
use crate::analysis::Summaries;

pub(crate) type Globals = PrimaryMap<GlobalId, Global>;
pub(crate) type Functions = PrimaryMap<FuncId, Function>;

pub(crate) struct Context<'a> {
    pub(crate) target: &'a Target,
    pub(crate) kernel: Kernel,
    pub(crate) globals: &'a mut Globals,
    /// As they were when the pass began, which no pass makes untrue.
    pub(crate) summaries: Summaries,
    /// The functions that the kernel reached then, callees first.
    pub(crate) reached: Vec<FuncId>,
    /// The conditions on which the lanes of a CPU's gang may differ, where a pass has found those.
    pub(crate) divergent: EntitySet<Value>,
}

impl<'a> Context<'a> {
    /// Splits a module into its functions and the rest.
    pub(crate) fn of(module: &'a mut Module, target: &'a Target) -> (Self, &'a mut Functions) {
        let reached = module.callees_first();
        let Module { kernel, globals, functions, .. } = module;
        let (summaries, divergent) = Default::default();
        let mut context =
            Context { target, kernel: *kernel, globals, summaries, reached, divergent };
        context.summaries = Summaries::of(functions, &context);
        (context, functions)
    }

    /// Whether a global holds the same bytes throughout a launch.
    pub(crate) fn is_fixed(&self, global: GlobalId) -> bool {
        let global = &self.globals[global];
        !(global.is_writable() || self.target.aliasing && global.space() == Space::Device)
    }
}

/// Replaces each function that the kernel reaches with what `pass` makes of it, if anything.
pub(crate) fn each_function(
    module: &mut Module,
    target: &Target,
    mut pass: impl FnMut(&Function, &mut Context<'_>) -> Option<Function>,
) {
    let (mut context, functions) = Context::of(module, target);
    for id in context.reached.clone() {
        if let Some(new) = pass(&functions[id], &mut context) {
            functions[id] = new;
        }
    }
}

/// The functions that the kernel reaches and that have an operation of some kind, callees first.
pub(crate) fn functions_with(module: &Module, wanted: impl Fn(Op) -> bool) -> Vec<FuncId> {
    let mut ids = module.callees_first();
    ids.retain(|&id| module.functions[id].ops().any(&wanted));
    ids
}
