//! Writes Imp as LLVM's text IR: functions, blocks, calls and arithmetic. A [`Machine`] does the rest.

pub(crate) mod arithmetic;
pub(crate) mod atomics;
pub(crate) mod layout;
pub(crate) mod writer;

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use raddle_ir::imp::{Block, Exit, Graph, Program};
use raddle_ir::{Const, FuncId, Function, InstData, Module, Op, Scalar, Type, Uses, Value};

use writer::{Element, LIKELY, Ty, Val, Writer, commas};

/// What differs between processors.
pub(crate) trait Machine {
    /// The bits in each lane of a mask: 1, or 32 that are all set or all clear.
    fn mask_bits(&self) -> u32;

    /// What a function takes ahead of its own parameters.
    fn hidden_params(&self, function: FuncId) -> Vec<Val>;

    /// What the function being written passes for its callee's hidden parameters.
    fn hidden_args(&mut self, emitter: &mut Emitter<'_>) -> Vec<Val>;

    /// The `define` line, without its brace.
    fn header(&self, function: FuncId, result: &str, params: &str) -> String;

    /// Writes what the function's other instructions count on.
    fn prologue(&mut self, emitter: &mut Emitter<'_>);

    /// Writes what a block starts with.
    fn start_block(&mut self, _: &mut Emitter<'_>) {}

    /// Writes what follows every call.
    fn after_call(&mut self, _: &mut Emitter<'_>, _callee: FuncId) {}

    /// Writes an instruction and gives its results, or leaves it to [`arithmetic`].
    fn inst(&mut self, emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Vec<Val>>;
}

/// The function being written.
///
/// A half is an `i16`, since the passes leave it nothing but conversions. Memory is its id.
pub(crate) struct Emitter<'a> {
    pub module: &'a Module,
    pub graph: &'a Graph,
    pub block: Block,
    pub uses: &'a Uses,
    pub function: &'a Function,
    pub out: &'a mut Writer,
    values: SecondaryMap<Value, Option<Val>>,
    mask_bits: u32,
}

/// The name of a function that is not the kernel. Nothing of the user's text is in it.
pub(crate) fn symbol(function: FuncId) -> String {
    format!("@{function}")
}

/// Every function of a program, and what they declare.
pub(crate) fn functions(program: &Program, machine: &mut impl Machine) -> String {
    let (mut text, mut out) = (String::new(), Writer::default());
    for graph in &program.graphs {
        let (module, mask_bits) = (&program.module, machine.mask_bits());
        let (function, values) = (&module.functions[graph.function], SecondaryMap::new());
        text += &Emitter {
            module,
            uses: &Uses::of(function),
            graph,
            block: Block::from_u32(0),
            function,
            out: &mut out,
            values,
            mask_bits,
        }
        .define(machine);
    }
    out.declarations.iter().fold(text, |text, line| text + line + "\n")
}

impl Emitter<'_> {
    pub fn ty(&self, ty: &Type) -> Ty {
        let element = match ty.scalar() {
            None => Element::Int(32),
            Some(Scalar::Bool) if ty.lanes().is_some() => Element::Int(self.mask_bits),
            Some(scalar @ (Scalar::F32 | Scalar::F64)) => Element::Float(scalar.bits()),
            Some(scalar) => Element::Int(scalar.bits()),
        };
        Ty { element, lanes: ty.lanes().map(u32::from) }
    }

    pub fn type_of(&self, value: Value) -> Ty {
        self.ty(self.function.ty(value))
    }

    pub fn value(&self, value: Value) -> Val {
        let ty = self.type_of(value);
        let is_mask = self.function.ty(value).scalar() == Some(Scalar::Bool);
        let spread = |bits: u64| if is_mask { bits.wrapping_neg() } else { bits };
        match self.function.as_const(value) {
            None => self.values[value].clone().expect("a value is defined before it is used"),
            Some(Const::Bits(bits)) => ty.constant(spread(*bits)),
            Some(Const::Lanes(lanes)) => ty.vector(lanes.iter().copied().map(spread)),
            Some(Const::Zero | Const::Unwritten) => ty.constant(0),
            Some(Const::Global(global)) => ty.constant(self.module.memory_id(*global).into()),
        }
    }

    pub fn values(&self, values: &[Value]) -> Vec<Val> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// A `bool` or a mask, as the `i1`s that LLVM's instructions take.
    pub fn condition(&mut self, value: Value) -> Val {
        let mask = self.value(value);
        match mask.ty.bits() {
            1 => mask,
            _ if mask.is_all_ones() => mask.ty.with(Element::Int(1)).constant(u64::MAX),
            _ => self.out.compare("icmp slt", &mask, &mask.ty.constant(0)),
        }
    }

    /// The reverse of [`Emitter::condition`].
    pub fn mask(&mut self, condition: &Val) -> Val {
        let bits = if condition.ty.lanes.is_some() { self.mask_bits } else { 1 };
        self.out.cast("sext", condition, condition.ty.with(Element::Int(bits)))
    }

    pub fn result_type(&self, results: &[Type]) -> String {
        match results {
            [] => "void".into(),
            _ => format!("{{ {} }}", commas(results.iter().map(|ty| self.ty(ty)))),
        }
    }

    fn define(mut self, machine: &mut impl Machine) -> String {
        let (function, graph) = (self.function, self.graph);
        let inputs = function.params(function.body());
        for &param in inputs.iter().chain(graph.blocks.values().flat_map(|data| &data.params)) {
            self.values[param] = Some(Val::new(self.type_of(param), format!("%{param}")));
        }
        let params =
            commas(machine.hidden_params(graph.function).into_iter().chain(self.values(inputs)));
        let mut text =
            machine.header(graph.function, &self.result_type(&function.results), &params);

        // A block may be written as several, and its successors' phis must name the last of them.
        let mut bodies = SecondaryMap::<Block, String>::new();
        let mut incoming = SecondaryMap::<Block, Vec<(String, Vec<Val>)>>::new();
        self.out.block = "entry".into();
        machine.prologue(&mut self);
        let prologue = std::mem::take(&mut self.out.text);
        for (block, data) in &graph.blocks {
            (self.block, self.out.block) = (block, block.to_string());
            machine.start_block(&mut self);
            data.insts.iter().for_each(|&inst| self.inst(machine, &function[inst]));
            if let Exit::Jump(target, args) = &data.exit {
                incoming[*target].push((self.out.block.clone(), self.values(args)));
            }
            self.exit(&data.exit);
            bodies[block] = std::mem::take(&mut self.out.text);
        }

        let entry = std::mem::take(&mut self.out.entry).into_iter();
        let entry: String =
            entry.map(|(line, value)| format!("  {} = {line}\n", value.name)).collect();
        text += &format!(" {{\nentry:\n{entry}{prologue}  br label %b0\n");
        for (block, data) in &graph.blocks {
            text += &format!("{block}:\n");
            for (index, param) in self.values(&data.params).iter().enumerate() {
                let edges = incoming[block]
                    .iter()
                    .map(|(from, args)| format!("[{}, %{from}]", args[index].name));
                writeln!(text, "  {} = phi {} {}", param.name, param.ty, commas(edges))
                    .expect("a string takes any text");
            }
            text += &bodies[block];
        }
        text + "}\n\n"
    }

    fn inst(&mut self, machine: &mut impl Machine, inst: &InstData) {
        let results = match inst.op {
            Op::Call(callee) => {
                let mut args = machine.hidden_args(self);
                args.extend(self.values(&inst.args));
                let results = self.call(callee, &args);
                machine.after_call(self, callee);
                results
            }
            Op::MemoryId | Op::Usually => self.values(&inst.args),
            _ => machine.inst(self, inst).unwrap_or_else(|| vec![arithmetic::emit(self, inst)]),
        };
        for (&result, value) in inst.results.iter().zip(results) {
            self.values[result] = Some(value);
        }
    }

    fn call(&mut self, callee: FuncId, args: &[Val]) -> Vec<Val> {
        let results = &self.module.functions[callee].results;
        let whole = self.result_type(results);
        let call = format!("call fastcc {whole} {}({})", symbol(callee), commas(args));
        if results.is_empty() {
            self.out.line(call);
            return Vec::new();
        }
        let tuple = self.out.assign(Ty::I1, call).name;
        let extract = |(index, ty)| {
            let ty = self.ty(ty);
            self.out.assign(ty, format_args!("extractvalue {whole} {tuple}, {index}"))
        };
        results.iter().enumerate().map(extract).collect()
    }

    fn exit(&mut self, exit: &Exit) {
        let line = match exit {
            Exit::Jump(target, _) => format!("br label %{target}"),
            Exit::Branch { condition, then, otherwise } => {
                let is_usual =
                    matches!(self.function.expression(*condition), Some((Op::Usually, _)));
                let hint = if is_usual { LIKELY } else { "" };
                format!("br {}, label %{then}, label %{otherwise}{hint}", self.value(*condition))
            }
            Exit::Switch { selector, cases, default } => {
                let selector = self.value(*selector);
                let case = |(bits, to): &(u64, Block)| {
                    format!(" {}, label %{to}", selector.ty.constant(*bits))
                };
                format!(
                    "switch {selector}, label %{default} [{} ]",
                    cases.iter().map(case).collect::<String>()
                )
            }
            Exit::Return(values) if values.is_empty() => "ret void".into(),
            Exit::Return(values) => {
                let whole = self.result_type(&self.function.results);
                let mut tuple = "poison".into();
                for (index, value) in self.values(values).iter().enumerate() {
                    tuple = self
                        .out
                        .assign(
                            Ty::I1,
                            format_args!("insertvalue {whole} {tuple}, {value}, {index}"),
                        )
                        .name;
                }
                format!("ret {whole} {tuple}")
            }
            Exit::Unreachable => "unreachable".into(),
        };
        self.out.line(line);
    }
}
