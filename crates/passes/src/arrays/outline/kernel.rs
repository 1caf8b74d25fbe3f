//! Copies one `parallel`, and all that it calls, into a module of its own.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Def, Diagnostic, FuncId, Function, Global, GlobalId, Inst, MessageId, Module,
    Op, Region, Rewrite, Rewriter, Scalar, Space, Span, Storage, Type, Types, Value, rewrite,
};

use super::grid::Grid;
use super::{Program, writes};
use crate::arrays::control::Guarded;
use crate::arrays::evaluate;
use crate::arrays::work::{operands, with_inner};
use crate::lower::{GENERIC, Reaches};

/// The bytes that each captured scalar has in the uniform block.
const SLOT: u64 = 8;

/// What one of a kernel's buffers is in host code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Captured {
    Value(Value),
    Buffer(GlobalId),
    /// A copy of one of host code's variables.
    Variable(GlobalId),
}

pub(super) struct Outlined {
    pub module: Module,
    pub scalars: Vec<Value>,
    pub memories: Vec<Captured>,
}

pub(super) fn outline(
    program: &Program<'_>,
    id: FuncId,
    parallel: Inst,
    grid: Grid,
) -> Result<Outlined, Diagnostic> {
    let function = &program.module.functions[id];
    let (memories, scalars): (Vec<_>, Vec<_>) = captures(function, parallel)
        .into_iter()
        .partition(|&value| function.ty(value).scalar().is_none());
    let mut module = Module::new(program.module.stage);
    module.kernel.group_size = grid.group;
    module.kernel.wave_size = grid.wave_size().or(program.module.kernel.wave_size);
    let (globals, functions, cleared) = Default::default();
    let outlined = Outlined { module, scalars, memories: Vec::new() };
    let mut copier = Copier { program, outlined, globals, functions, cleared };
    copier.note_clears(function, with_inner(function, parallel));

    let mut builder = Builder::new(format!("{}.parallel", function.name), &[], &[]);
    let mut r = Rewriter::new(function, &mut builder);
    copier.read_scalars(&mut r);
    for memory in memories {
        let global = copier.captured_memory(id, memory, function[parallel].span)?;
        let new = copier.generic(&mut r, global);
        r.set(memory, new);
    }
    copier.set_constants(&mut r, operands(function, parallel));
    let space = r.get_all(&function[parallel].args);
    let (indices, exists) = grid.indices(&mut r, &space);
    let thread = Guarded::begin(&mut r, exists);
    evaluate(&mut copier, &mut r, function[parallel].regions[0], &indices);
    thread.end(&mut r, &[], &[]);
    builder.effect(Op::Return, &[]);
    let mut kernel = builder.finish();
    kernel.span = function[parallel].span;

    let mut outlined = copier.outlined;
    outlined.module.kernel.function = outlined.module.functions.push(kernel);
    outlined.module.log_slot = outlined.memories.len() as u32;
    outlined.mark_written()?;
    Ok(outlined)
}

/// The values from outside that an instruction uses, other than constants.
fn captures(function: &Function, inst: Inst) -> Vec<Value> {
    let (mut seen, mut regions) = (EntitySet::new(), EntitySet::<Region>::new());
    for data in with_inner(function, inst).map(|inst| &function[inst]) {
        seen.extend(data.results.iter().copied());
        regions.extend(data.regions.iter().copied());
    }
    let is_new = |&value: &Value| match function.def(value) {
        Def::Const(_) => false,
        Def::Param(region) => !regions.contains(*region) && seen.insert(value),
        Def::Result(_) => seen.insert(value),
    };
    operands(function, inst).filter(is_new).collect()
}

impl Outlined {
    /// A buffer that stays read-only can be read out of order, and may come in under two names.
    fn mark_written(&mut self) -> Result<(), Diagnostic> {
        let (reaches, mut written) = (Reaches::of(&self.module), Vec::new());
        let has_variables =
            self.memories.iter().any(|memory| matches!(memory, Captured::Variable(_)));
        for (id, function) in &self.module.functions {
            for data in function.walk(function.body()).map(|inst| &function[inst]) {
                if writes(data.op) {
                    let globals = reaches.globals(&self.module, id, data.args[0]);
                    written.extend(globals.into_iter().map(|global| (global, data.span)));
                } else if data.op == Op::MemoryOf && has_variables {
                    return Err(Diagnostic::error(
                        data.span,
                        "array code cannot pick a buffer out of a variable",
                    ));
                }
            }
        }
        for (global, span) in written {
            if let Storage::Buffer { slot, writable } = &mut self.module.globals[global].storage {
                *writable = true;
                if let Captured::Variable(_) = self.memories[*slot as usize] {
                    return Err(Diagnostic::error(
                        span,
                        "array code cannot write a variable from outside it",
                    )
                    .with_note("its elements are computed side by side"));
                }
            }
        }
        Ok(())
    }
}

/// Makes every buffer generic, so that `spaces` finds which of the kernel's it is.
struct Copier<'a> {
    program: &'a Program<'a>,
    outlined: Outlined,
    globals: SecondaryMap<GlobalId, Option<GlobalId>>,
    functions: SecondaryMap<FuncId, Option<FuncId>>,
    /// The old private globals that are the thread's own locals.
    cleared: EntitySet<GlobalId>,
}

impl Copier<'_> {
    fn note_clears(&mut self, function: &Function, insts: impl Iterator<Item = Inst>) {
        let clears = insts.map(|inst| &function[inst]).filter(|data| data.op == Op::Clear);
        self.cleared.extend(clears.filter_map(|data| function.as_global(data.args[0])));
    }

    fn read_scalars(&mut self, r: &mut Rewriter<'_>) {
        let storage =
            Storage::Uniform { offset: 0, size: SLOT * self.outlined.scalars.len() as u64 };
        let global = self.outlined.module.globals.push(Global {
            name: "captured".into(),
            storage,
            span: Span::NONE,
        });
        let (memory, always) = (r.global(global, Space::Uniform), r.bool(true));
        for (slot, &old) in (0..).zip(&self.outlined.scalars) {
            let scalar = r.old.scalar(old);
            let stored = if scalar == Scalar::Bool { Scalar::I32 } else { scalar };
            let index = r.bits(self.program.target.index(), slot * SLOT / stored.size());
            let value = r.typed(Op::Read(Access::Plain), &[memory, index, always], stored.into());
            let value = if scalar == Scalar::Bool { r.op_with(Op::Ne, value, 0) } else { value };
            r.set(old, value);
        }
    }

    fn captured_memory(
        &mut self,
        id: FuncId,
        mut memory: Value,
        span: Span,
    ) -> Result<GlobalId, Diagnostic> {
        let Program { module, reaches, .. } = *self.program;
        let function = &module.functions[id];
        while let Some((Op::SpaceCast, &[inner])) = function.expression(memory) {
            memory = inner;
        }
        let globals = reaches.globals(module, id, memory);
        match globals[..] {
            [only] if !reaches.may_be_any_buffer(id, memory) => Ok(self.global(only)),
            _ if globals.iter().all(|&global| module.globals[global].space() == Space::Device) => {
                Ok(self.buffer(Captured::Value(memory), "array", Span::NONE))
            }
            _ => Err(Diagnostic::error(span, "array code cannot tell which variable this is")
                .with_help("copy the large array that it uses into a variable of its own first")),
        }
    }

    fn buffer(&mut self, memory: Captured, name: &str, span: Span) -> GlobalId {
        let Outlined { module, memories, .. } = &mut self.outlined;
        let slot = memories.iter().position(|&other| other == memory).unwrap_or(memories.len());
        let storage = Storage::Buffer { slot: slot as u32, writable: false };
        let known = module.globals.iter().find(|(_, global)| global.storage == storage);
        known.map(|(id, _)| id).unwrap_or_else(|| {
            memories.push(memory);
            module.globals.push(Global { name: name.into(), storage, span })
        })
    }

    fn global(&mut self, id: GlobalId) -> GlobalId {
        if let Some(new) = self.globals[id] {
            return new;
        }
        let mut global = self.program.module.globals[id].clone();
        let is_hosts = self.program.written.contains(id) && !self.cleared.contains(id);
        let new = match &mut global.storage {
            Storage::Buffer { .. } => self.buffer(Captured::Buffer(id), &global.name, global.span),
            Storage::Private { .. } if is_hosts => {
                self.buffer(Captured::Variable(id), &global.name, global.span)
            }
            storage => {
                if let Storage::Uniform { offset, .. } = storage {
                    *offset += SLOT * self.outlined.scalars.len() as u64;
                }
                self.outlined.module.globals.push(global)
            }
        };
        *self.globals[id].insert(new)
    }

    fn generic(&self, b: &mut Builder, global: GlobalId) -> Value {
        let memory = b.global(global, self.outlined.module.globals[global].space());
        b.typed(Op::SpaceCast, &[memory], GENERIC)
    }

    fn set_constants(&mut self, r: &mut Rewriter<'_>, values: impl Iterator<Item = Value>) {
        let old = r.old;
        for value in values
            .filter(|&value| old.as_const(value).is_some() && old.ty(value).scalar().is_none())
        {
            let global = old.as_global(value).map(|global| self.global(global));
            let new =
                match global.map(|global| (global, self.outlined.module.globals[global].space())) {
                    _ if r.peek(value).is_some() => continue,
                    Some((global, Space::Device)) => self.generic(r, global),
                    Some((global, space)) => r.global(global, space),
                    None => r.zero(GENERIC),
                };
            r.set(value, new);
        }
    }

    fn message(&mut self, id: MessageId) -> MessageId {
        self.outlined.module.messages.push(self.program.module.messages[id].clone())
    }

    fn function(&mut self, id: FuncId) -> FuncId {
        if let Some(new) = self.functions[id] {
            return new;
        }
        let function = &self.program.module.functions[id];
        self.note_clears(function, function.walk(function.body()));
        let copy = rewrite(function, self);
        *self.functions[id].insert(self.outlined.module.functions.push(copy))
    }
}

impl Rewrite for Copier<'_> {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([if *ty == Type::Memory(Space::Device) { GENERIC } else { ty.clone() }])
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let old = r.old;
        if region == old.body() {
            self.set_constants(r, old.walk(region).flat_map(|inst| old[inst].args.iter().copied()));
        }
        r.walk(self, region);
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match data.op {
            Op::SpaceCast
                if r.peek(data.args[0]).is_some_and(|memory| *r.ty(memory) == GENERIC) =>
            {
                let memory = r.get(data.args[0]);
                r.set(data.results[0], memory);
            }
            Op::Print(message) => r.copy_as(Op::Print(self.message(message)), inst),
            Op::Assert(message) => r.copy_as(Op::Assert(self.message(message)), inst),
            Op::Call(callee) => {
                let (callee, args) = (self.function(callee), r.get_all(&data.args));
                let types: Types =
                    old.types(&data.results).iter().flat_map(|ty| self.types(ty)).collect();
                let results = r.emit(Op::Call(callee), &args, &types);
                r.set_all(&data.results, &results);
            }
            _ => r.copy(self, inst),
        }
    }
}
