//! Writes one function: a `let` for each value, and a `var` for each that leaves a region.

mod access;

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Const, Diagnostic, FuncId, Function, InstData, Label, Module, Op, Region, Scalar, Space, Type,
    Value,
};

use crate::arrays::{self, Arrays, Home};
use crate::scalar::{self, Operand, literal, type_name};
use crate::text::{Text, identifier};
use crate::{entry, instructions};
use access::buffer_fact;

/// WGSL allows 127 braces to be open, and one instruction opens up to three.
const DEEPEST: usize = 124;

pub(crate) fn name(module: &Module, id: FuncId) -> String {
    identifier(format!("f{}", id.as_u32()), &module.functions[id].name)
}

pub(crate) fn write(
    module: &Module,
    arrays: &Arrays,
    id: FuncId,
    text: &mut Text,
) -> Result<(), Diagnostic> {
    let function = &module.functions[id];
    let name = name(module, id);
    text.line("");
    let result = match &function.results[..] {
        [] => String::new(),
        [one] => type_name(held_as(one)).into(),
        several => {
            let field = |(at, ty)| format!("r{at}: {}", type_name(held_as(ty)));
            text.line(format!(
                "struct {name}_ {{ {} }}",
                list(several.iter().enumerate().map(field))
            ));
            format!("{name}_")
        }
    };
    let params = function.params(function.body()).iter();
    let params =
        params.map(|&param| format!("{param}: {}", type_name(held_as(function.ty(param)))));
    let arrow = if result.is_empty() { "" } else { " -> " };
    text.open(format!("fn {name}({}){arrow}{result}", list(params)));
    let barriers_order_buffers = barriers_order_buffers(module, function);
    let owners = SecondaryMap::new();
    let mut writer =
        Writer { module, arrays, function, text, result, owners, barriers_order_buffers };
    writer.region(function.body())?;
    text.close();
    Ok(())
}

/// The scalar that stands for a value. Memory is its id.
fn held_as(ty: &Type) -> Scalar {
    ty.scalar().unwrap_or(Scalar::I32)
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Whether a writable buffer may be used before some barrier. Ordering buffers is slow.
fn barriers_order_buffers(module: &Module, function: &Function) -> bool {
    let uses_buffer = |function: &Function, inst: &InstData| {
        matches!(inst.op, Op::Read(_) | Op::Write(_) | Op::Update(_))
            && *function.ty(inst.args[0]) == Type::Memory(Space::Device)
            && function.as_global(inst.args[0]).is_none_or(|id| module.globals[id].is_writable())
    };
    if module.callees_first().len() > 1 {
        return instructions(module).any(|(function, inst)| uses_buffer(function, inst));
    }
    let mut used = false;
    function.walk(function.body()).map(|inst| &function[inst]).any(|inst| {
        used |= match inst.op {
            Op::Loop(_) if !used => {
                function.walk(inst.regions[0]).any(|inner| uses_buffer(function, &function[inner]))
            }
            _ => uses_buffer(function, inst),
        };
        used && inst.op == Op::Barrier
    })
}

struct Writer<'a> {
    module: &'a Module,
    arrays: &'a Arrays,
    function: &'a Function,
    text: &'a mut Text,
    /// The type that the function returns, if any.
    result: String,
    owners: SecondaryMap<Label, Option<&'a InstData>>,
    barriers_order_buffers: bool,
}

impl<'a> Writer<'a> {
    fn operand(&self, value: Value) -> Operand {
        let scalar = held_as(self.function.ty(value));
        match self.function.as_const(value) {
            None => Operand::named(value.to_string(), scalar),
            Some(Const::Bits(bits)) => Operand::constant(scalar, *bits),
            Some(Const::Global(id)) => Operand::constant(scalar, self.module.memory_id(*id).into()),
            Some(_) => Operand::constant(scalar, 0),
        }
    }

    fn operands(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn declare(&mut self, value: Value) {
        self.text.line(format!("var {value}: {};", type_name(held_as(self.function.ty(value)))));
    }

    fn region(&mut self, region: Region) -> Result<(), Diagnostic> {
        let function = self.function;
        for inst in function.insts(region).iter().map(|&inst| &function[inst]) {
            match inst.op {
                Op::Block(label) | Op::If(label) | Op::Switch(label) | Op::Loop(label) => {
                    self.owners[label] = Some(inst);
                    self.construct(inst)?;
                }
                op if op.is_exit() => self.exit(inst),
                Op::Read(_) | Op::Write(_) | Op::Update(_) => self.access(inst),
                _ => self.statement(inst),
            }
        }
        Ok(())
    }

    fn construct(&mut self, inst: &'a InstData) -> Result<(), Diagnostic> {
        if self.text.depth() + 2 > DEEPEST {
            let message = "control flow is nested more deeply here than WGSL allows";
            return Err(Diagnostic::error(inst.span.or(self.function.span), message));
        }
        inst.results.iter().for_each(|&result| self.declare(result));
        let args = self.operands(&inst.args);
        match inst.op {
            Op::If(_) => self.branch(inst, &args[0])?,
            Op::Loop(_) => {
                let params = self.function.params(inst.regions[0]);
                for (param, first) in params.iter().zip(&args) {
                    self.text.line(format!("var next_{param} = {first};"));
                }
                self.text.open("loop");
                params.iter().for_each(|p| self.text.line(format!("let {p} = next_{p};")));
                self.region(inst.regions[0])?;
            }
            // A block is a switch with only a default.
            _ => {
                self.text.open(format!("switch {}", args.first().map_or("0u", |it| &it.text)));
                for (at, &region) in inst.regions.iter().enumerate() {
                    self.text
                        .open(args.get(at + 1).map_or("default".into(), |c| format!("case {c}")));
                    self.region(region)?;
                    self.text.close();
                }
            }
        }
        self.text.close();
        Ok(())
    }

    /// Writes an `if` up to its last brace, without an arm that does nothing.
    fn branch(&mut self, inst: &InstData, test: &Operand) -> Result<(), Diagnostic> {
        let function = self.function;
        let is_empty = |arm| {
            let leaves_it = function.exit(arm).op.label() == inst.op.label();
            function.insts(arm).len() == 1 && leaves_it && inst.results.is_empty()
        };
        let (then, otherwise) = (inst.regions[0], inst.regions[1]);
        if is_empty(then) {
            self.text.open(format!("if !{test}"));
            return self.region(otherwise);
        }
        self.text.open(format!("if {test}"));
        self.region(then)?;
        if !is_empty(otherwise) {
            self.text.otherwise();
            self.region(otherwise)?;
        }
        Ok(())
    }

    fn exit(&mut self, inst: &InstData) {
        let args = self.operands(&inst.args);
        match (inst.op, inst.op.label().and_then(|label| self.owners[label])) {
            (Op::Break(_), Some(owner)) => {
                for (result, value) in owner.results.iter().zip(args) {
                    self.text.line(format!("{result} = {value};"));
                }
                if !matches!(owner.op, Op::If(_)) {
                    self.text.line("break;");
                }
            }
            (Op::Continue(_), Some(owner)) => {
                for (param, value) in self.function.params(owner.regions[0]).iter().zip(args) {
                    self.text.line(format!("next_{param} = {value};"));
                }
            }
            (Op::Unreachable, _) if self.result.is_empty() => {}
            _ if self.result.is_empty() => self.text.line("return;"),
            _ => self.text.line(format!("return {}({});", self.result, list(args.iter()))),
        }
    }

    fn statement(&mut self, inst: &InstData) {
        let args = self.operands(&inst.args);
        match inst.op {
            Op::Clear => {
                if let Some(id) = self.function.as_global(inst.args[0]) {
                    let words = arrays::words(&self.module.globals[id], Scalar::I32);
                    let name = &self.arrays.get(Home::Own(id)).name;
                    self.text.line(format!("{name} = array<u32, {words}>();"));
                }
            }
            Op::Barrier if self.barriers_order_buffers => {
                self.text.line("storageBarrier(); workgroupBarrier();");
            }
            Op::Barrier => self.text.line("workgroupBarrier();"),
            Op::Fence => self.text.line(format!("{}();", entry::FENCE)),
            Op::Call(callee) => {
                let call = format!("{}({})", name(self.module, callee), list(args.iter()));
                match inst.results[..] {
                    [] => self.text.line(format!("{call};")),
                    [one] => self.text.line(format!("let {one} = {call};")),
                    [first, ..] => {
                        self.text.line(format!("let {first}_all = {call};"));
                        for (at, result) in inst.results.iter().enumerate() {
                            self.text.line(format!("let {result} = {first}_all.r{at};"));
                        }
                    }
                }
            }
            _ => {
                let expression = self.expression(inst, &args);
                self.text.line(format!("let {} = {expression};", inst.results[0]));
            }
        }
    }

    fn expression(&self, inst: &InstData, args: &[Operand]) -> String {
        let to = held_as(self.function.ty(inst.results[0]));
        match inst.op {
            Op::MemoryId => args[0].text.clone(),
            Op::MemoryOf => format!("select(0u, {0}, {0} <= launch.buffer_count)", args[0]),
            Op::Size => {
                let fixed = self.function.as_global(inst.args[0]);
                match fixed.and_then(|id| self.module.globals[id].size()) {
                    Some(size) => literal(to, size),
                    None => format!("{}({})", type_name(to), buffer_fact(&args[0], 'x')),
                }
            }
            Op::Thread(builtin) => entry::builtin(builtin).into(),
            Op::WaveSize => "thread.subgroup_size".into(),
            Op::Ballot(word @ 0..4) => format!("subgroupBallot({})[{word}]", args[0]),
            Op::Ballot(_) => "0u".into(),
            Op::Shuffle => format!("shuffle({}, {})", args[0], args[1]),
            op => scalar::operation(op, args, to),
        }
    }
}
