//! Makes a kernel of each `parallel` in host code, and a `launch` in its place.
//!
//! Needs: no aggregates, so that all that a `parallel` captures is scalars and memories.
//! Leaves: no `parallel`, and host code without atomics. The new kernels take the passes that follow.

mod grid;
mod kernel;

use cranelift_entity::EntitySet;
use raddle_ir::{
    Access, AtomicOp, Diagnostic, Effect, FuncId, GlobalId, Inst, InstData, Module, Op, Rewrite,
    Rewriter, Space, Team, Type, Values, rewrite,
};

use super::work::Nesting;
use crate::Target;
use crate::lower::Reaches;
use grid::Grid;
use kernel::{Captured, Outlined};

pub(crate) fn outline_kernels(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    if module.host.is_none() {
        return Ok(());
    }
    let (ids, reaches) = (host_functions(module), Reaches::of(module));
    let written = ids.iter().flat_map(|&id| written_by_host(module, id, &reaches));
    let mut program = Program { module, target, reaches: &reaches, written: EntitySet::new() };
    program.written.extend(written);
    let (mut kernels, mut functions) = (Vec::new(), Vec::new());
    for &id in &ids {
        let mut outliner =
            Outliner { program: &program, function: id, kernels: &mut kernels, error: None };
        functions.push(rewrite(&module.functions[id], &mut outliner));
        outliner.error.map_or(Ok(()), Err)?;
    }
    ids.into_iter().zip(functions).for_each(|(id, function)| module.functions[id] = function);
    module.host.get_or_insert_default().kernels = kernels;
    Ok(())
}

/// A function's instructions that are in no `parallel`.
fn host_insts(module: &Module, id: FuncId) -> Vec<&InstData> {
    let function = &module.functions[id];
    let nesting = Nesting::of(function);
    let outside = function.walk(function.body()).filter(|&inst| !nesting.is_nested(function, inst));
    outside.map(|inst| &function[inst]).collect()
}

fn host_functions(module: &Module) -> Vec<FuncId> {
    let mut ids = vec![module.kernel.function];
    for id in module.callees_first().into_iter().rev() {
        for data in if ids.contains(&id) { host_insts(module, id) } else { Vec::new() } {
            if let Op::Call(callee) = data.op {
                ids.extend((!ids.contains(&callee)).then_some(callee));
            }
        }
    }
    ids
}

fn written_by_host(module: &Module, id: FuncId, reaches: &Reaches) -> Vec<GlobalId> {
    let writes = host_insts(module, id).into_iter().filter(|data| writes(data.op));
    writes.flat_map(|data| reaches.globals(module, id, data.args[0])).collect()
}

fn writes(op: Op) -> bool {
    matches!(op, Op::Write(_) | Op::Update(_) | Op::Clear)
}

struct Program<'a> {
    module: &'a Module,
    target: &'a Target,
    reaches: &'a Reaches,
    /// The globals that host code writes.
    written: EntitySet<GlobalId>,
}

struct Outliner<'a> {
    program: &'a Program<'a>,
    function: FuncId,
    kernels: &'a mut Vec<Module>,
    error: Option<Diagnostic>,
}

impl Rewrite for Outliner<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let shares = data.args.iter().any(|&arg| *old.ty(arg) == Type::Memory(Space::Shared));
        match data.op {
            Op::Parallel(team) => self.launch(r, inst, team),
            Op::Update(op) => update(r, data, op),
            Op::Fence => {}
            op if shares
                || op.effect() == Effect::Convergent
                || matches!(op, Op::Thread(_) | Op::WaveSize | Op::Barrier) =>
            {
                let problem = "only a kernel has threads, waves and groups";
                let note = "a script or an exported function runs once, as host code";
                self.error.get_or_insert(Diagnostic::error(data.span, problem).with_note(note));
                r.copy(self, inst);
            }
            _ => r.copy(self, inst),
        }
    }
}

impl Outliner<'_> {
    fn launch(&mut self, r: &mut Rewriter<'_>, inst: Inst, team: Team) {
        let grid = Grid::new(r.old, inst, team, self.program.target);
        let Outlined { module, scalars, memories } =
            match kernel::outline(self.program, self.function, inst, grid) {
                Ok(outlined) => outlined,
                Err(error) => {
                    self.error.get_or_insert(error);
                    return;
                }
            };
        let space = r.get_all(&r.old[inst].args);
        let mut args = Values::from_slice(&grid.groups(r, &space));
        args.extend(r.get_all(&scalars));
        let device = Type::Memory(Space::Device);
        args.extend(memories.into_iter().map(|memory| match memory {
            Captured::Value(old) if *r.old.ty(old) == device => r.get(old),
            Captured::Value(old) => {
                let generic = r.get(old);
                r.typed(Op::SpaceCast, &[generic], device.clone())
            }
            Captured::Buffer(global) => r.global(global, Space::Device),
            Captured::Variable(global) => {
                let private = r.global(global, Space::Private);
                r.typed(Op::Upload, &[private], device.clone())
            }
        }));
        r.effect(Op::Launch(self.kernels.len() as u32), &args);
        self.kernels.push(module);
    }
}

/// Nothing runs beside host code, so an atomic is a read and a write.
fn update(r: &mut Rewriter<'_>, data: &InstData, op: AtomicOp) {
    let (args, ty) = (r.get_all(&data.args), r.old.ty(data.results[0]));
    let before = r.typed(Op::Read(Access::Plain), &args[..3], ty.clone());
    let after = match (op.combiner(), &args[3..]) {
        (Some(combiner), _) => r.op(combiner, &[before, args[3]]),
        (None, &[expected, replacement]) => {
            let bits = r.scalar(before).as_int();
            let both = [before, expected].map(|value| r.typed(Op::Bitcast, &[value], bits.into()));
            let is_expected = r.op(Op::Eq, &both);
            r.op(Op::Select, &[is_expected, replacement, before])
        }
        (None, _) => args[3],
    };
    r.effect(Op::Write(Access::Plain), &[&args[..3], &[after]].concat());
    r.set(data.results[0], before);
}
