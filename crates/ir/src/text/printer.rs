//! Prints a module. Values and labels are numbered in the order in which they appear.

use std::fmt::{self, Formatter};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::KERNEL_SEPARATOR;
use crate::imp::Tiling;
use crate::op::Spelling;
use crate::{
    Const, FuncId, Function, GlobalId, Inlining, Inst, Label, Module, Region, Scalar, Storage,
    Type, Value, eval,
};

/// Names for globals and functions that are distinct, and that the parser takes as one word.
pub(crate) struct Names {
    globals: SecondaryMap<GlobalId, String>,
    functions: SecondaryMap<FuncId, String>,
}

impl Names {
    pub(crate) fn of(module: &Module) -> Names {
        Names {
            globals: distinct(module.globals.iter().map(|(id, global)| (id, &*global.name))),
            functions: distinct(
                module.functions.iter().map(|(id, function)| (id, &*function.name)),
            ),
        }
    }
}

fn distinct<'a, Id: EntityRef>(
    names: impl Iterator<Item = (Id, &'a str)>,
) -> SecondaryMap<Id, String> {
    let (mut taken, mut result) = (FxHashSet::default(), SecondaryMap::new());
    for (id, name) in names {
        let mut word = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        while word.is_empty() || !taken.insert(word.clone()) {
            word = format!("{word}.{}", id.index());
        }
        result[id] = word;
    }
    result
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let names = Names::of(self);
        let [x, y, z] = self.kernel.group_size;
        writeln!(out, "stage {}", self.stage)?;
        let entry = &names.functions[self.kernel.function];
        match self.host {
            Some(_) => write!(out, "host @{entry}"),
            None => write!(out, "kernel @{entry} group {x} {y} {z}"),
        }?;
        if let Some(size) = self.kernel.wave_size {
            write!(out, " wave {size}")?;
        }
        if self.kernel.leading_axis != 0 {
            write!(out, " leading {}", self.kernel.leading_axis)?;
        }
        if let Some(Tiling { tile: [x, y, z], gang: [columns, rows], .. }) = self.kernel.tiling {
            write!(out, " tile {x} {y} {z} gang {columns} {rows}")?;
        }
        writeln!(out)?;
        for (id, global) in &self.globals {
            write!(out, "global @{} = ", names.globals[id])?;
            match &global.storage {
                Storage::Buffer { slot, writable: true } => writeln!(out, "buffer {slot} writable"),
                Storage::Buffer { slot, writable: false } => writeln!(out, "buffer {slot}"),
                Storage::Uniform { offset, size } => writeln!(out, "uniform {offset} {size}"),
                Storage::Constant(bytes) => writeln!(out, "constant \"{}\"", hex(bytes)),
                Storage::Shared { size } => writeln!(out, "shared {size}"),
                Storage::Private { size } => writeln!(out, "private {size}"),
            }?;
        }
        for message in self.messages.values() {
            let (kind, text) = (serde_json::json!(message.kind), serde_json::json!(message.text));
            write!(out, "message {kind} {text}")?;
            message
                .arguments
                .iter()
                .try_for_each(|ty| write!(out, " {}", serde_json::json!(ty)))?;
            writeln!(out)?;
        }
        let reached = self.callees_first();
        for interface in self.interfaces.values() {
            write!(out, "interface {}", serde_json::json!(interface.name))?;
            interface.value_size.iter().try_for_each(|size| write!(out, " size {size}"))?;
            writeln!(out)?;
        }
        for table in self.tables.values() {
            let (name, any) = (serde_json::json!(table.name), Type::Any(table.interface));
            write!(out, "table {name} {any} {}", table.ty)?;
            table.id.iter().try_for_each(|id| write!(out, " id {id}"))?;
            table.methods.iter().try_for_each(|&id| write!(out, " @{}", names.functions[id]))?;
            writeln!(out)?;
        }
        // A table names its methods even if nothing dispatches to them.
        let unreached =
            self.functions.keys().filter(|id| !self.tables.is_empty() && !reached.contains(id));
        reached.iter().copied().rev().chain(unreached).try_for_each(|id| {
            let function = &self.functions[id];
            let mut printer = Printer::new(function, &names);
            write!(out, "\n{} ", printer.header(id))?;
            printer.insts(out, function.body(), 0)?;
            writeln!(out)
        })?;
        self.launched().iter().try_for_each(|kernel| write!(out, "{KERNEL_SEPARATOR}{kernel}"))
    }
}

/// Prints the parts of one function.
pub(crate) struct Printer<'a> {
    function: &'a Function,
    names: &'a Names,
    values: FxHashMap<Value, usize>,
    labels: FxHashMap<Label, usize>,
}

fn number<K: std::hash::Hash + Eq>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

fn literal(scalar: Scalar, bits: u64) -> String {
    let float = eval::float_value(scalar, bits);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        _ if scalar.is_int() => scalar.signed(bits).to_string(),
        _ if !float.is_finite() => format!("{bits:#x}"),
        Scalar::F64 => format!("{float:?}"),
        _ => format!("{:?}", float as f32),
    }
}

impl<'a> Printer<'a> {
    pub(crate) fn new(function: &'a Function, names: &'a Names) -> Self {
        Printer { function, names, values: FxHashMap::default(), labels: FxHashMap::default() }
    }

    pub(crate) fn header(&mut self, id: FuncId) -> String {
        let function = self.function;
        let params = self.definitions(function.params(function.body()));
        let mut text = format!("func @{}({params})", self.names.functions[id]);
        for (index, ty) in function.results.iter().enumerate() {
            text += &format!("{} {ty}", if index == 0 { " ->" } else { "," });
        }
        if function.inlining != Inlining::Auto {
            text += &format!(" {}", function.inlining);
        }
        text
    }

    fn operand(&mut self, value: Value) -> String {
        let (function, ty) = (self.function, self.function.ty(value));
        match function.as_const(value) {
            None => format!("%{}", number(&mut self.values, value)),
            Some(Const::Bits(bits)) if *ty == Type::BOOL => literal(Scalar::Bool, *bits),
            Some(Const::Bits(bits)) => format!("{}:{ty}", literal(function.scalar(value), *bits)),
            Some(Const::Lanes(lanes)) => {
                let lanes = lanes.iter().map(|bits| literal(function.scalar(value), *bits));
                format!("<{}>:{ty}", lanes.collect::<Vec<_>>().join(" "))
            }
            Some(Const::Zero) => format!("zero:{ty}"),
            Some(Const::Unwritten) => format!("unwritten:{ty}"),
            Some(Const::Global(global)) => format!("@{}", self.names.globals[*global]),
        }
    }

    pub(crate) fn operands(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn definitions(&mut self, values: &[Value]) -> String {
        let define = |&value| format!("{}: {}", self.operand(value), self.function.ty(value));
        values.iter().map(define).collect::<Vec<_>>().join(", ")
    }

    /// An instruction, without its regions.
    pub(crate) fn line(&mut self, inst: Inst) -> String {
        let data = &self.function[inst];
        let mut text = self.definitions(&data.results);
        if !text.is_empty() {
            text += " = ";
        }
        text += data.op.name();
        text += &match data.op.immediate() {
            Spelling::Nothing => String::new(),
            Spelling::Number(number) => format!(".{number}"),
            Spelling::Word(word) => format!(".{word}"),
            Spelling::Label(label) => format!(" ^{}", number(&mut self.labels, label)),
            Spelling::Function(callee) => format!(" @{}", self.names.functions[callee]),
        };
        if data.args.is_empty() { text } else { format!("{text} {}", self.operands(&data.args)) }
    }

    fn insts(&mut self, out: &mut Formatter<'_>, region: Region, depth: usize) -> fmt::Result {
        let function = self.function;
        write!(out, "{{")?;
        if depth > 0 && !function.params(region).is_empty() {
            write!(out, " |{}|", self.definitions(function.params(region)))?;
        } else if let [only] = function.insts(region)
            && depth > 0
        {
            return write!(out, " {} }}", self.line(*only));
        }
        for &inst in function.insts(region) {
            write!(out, "\n{:indent$}{}", "", self.line(inst), indent = 2 * depth + 2)?;
            for &inner in &function[inst].regions {
                write!(out, " ")?;
                self.insts(out, inner, depth + 1)?;
            }
        }
        write!(out, "\n{:indent$}}}", "", indent = 2 * depth)
    }
}
