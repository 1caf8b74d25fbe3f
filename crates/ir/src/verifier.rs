//! Checks that a module keeps the IR's rules:
//!
//! - An operand is a constant, or is defined earlier in its region or in one around it.
//! - Every instruction keeps its operation's type rule, and is legal in the module's stage.
//! - From the Low stage on, no value is an aggregate or a view, and only a `local` is a pointer.
//! - A region ends with an exit, and has no other.
//! - A label is defined once. An exit lies inside the instruction that it leaves, and gives it
//!   values of the right types. A `continue` ends the region of its own loop.
//! - Only a `yield` leaves a region of an array operation. Only host code allocates and launches.
//! - Calls, dispatches and returns match their functions, and no chain of calls is a cycle.
//! - Globals and messages exist, and read-only memory is not written.

use std::fmt;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    ArrayLoop, Const, FuncId, Function, InstData, Label, Module, Op, Region, Stage, Type, Types,
    Value,
};

/// A broken rule, which is a bug in whatever made the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub function: String,
    pub problem: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in @{}: {}", self.function, self.problem)
    }
}

/// Checks every function that the kernel reaches.
pub fn verify(module: &Module) -> Result<(), Vec<Fault>> {
    let mut faults = Vec::new();
    let mut checked = EntitySet::new();
    for id in module.callees_first() {
        let function = &module.functions[id];
        let mut verifier = Verifier {
            module,
            function,
            checked: &checked,
            in_scope: EntitySet::new(),
            defined_labels: EntitySet::new(),
            open_labels: SecondaryMap::new(),
            problems: Vec::new(),
        };
        verifier.region(function.body(), None);
        let problems = verifier.problems.into_iter();
        faults.extend(problems.map(|problem| Fault { function: function.name.clone(), problem }));
        checked.insert(id);
    }
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The functions that may be called, since callees are checked first.
    checked: &'a EntitySet<FuncId>,
    in_scope: EntitySet<Value>,
    defined_labels: EntitySet<Label>,
    open_labels: SecondaryMap<Label, Option<&'a InstData>>,
    problems: Vec<String>,
}

fn require(condition: bool, problem: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(problem) }
}

fn fits(callee: &Function, args: &[Type], results: &[Type]) -> Result<(), &'static str> {
    let params = callee.types(callee.params(callee.body()));
    require(*args == params[..] && *results == callee.results[..], "does not fit its callee")
}

impl<'a> Verifier<'a> {
    fn region(&mut self, region: Region, owner: Option<&'a InstData>) {
        let function = self.function;
        let mut defined = function.params(region).to_vec();
        defined.iter().for_each(|&param| _ = self.in_scope.insert(param));
        let insts = function.insts(region);
        if insts.last().is_none_or(|&last| !function[last].op.is_exit()) {
            self.problems.push("a region has no exit".into());
        }
        for &inst in insts {
            let data = &function[inst];
            if let Err(problem) = self.inst(data, owner) {
                let list = |values| {
                    let types = function.types(values).into_iter().map(|ty| ty.to_string());
                    types.collect::<Vec<_>>().join(", ")
                };
                let (name, args, results) = (data.op.name(), list(&data.args), list(&data.results));
                self.problems.push(format!("`{name}` ({args}) -> ({results}) {problem}"));
            }
            if let Some(label) = data.op.label().filter(|_| !data.op.is_exit()) {
                self.open_labels[label] = Some(data);
                data.regions.iter().for_each(|&inner| self.region(inner, Some(data)));
                self.open_labels[label] = None;
            } else if data.op.is_array_loop() {
                let outer = std::mem::take(&mut self.open_labels);
                data.regions.iter().for_each(|&inner| self.region(inner, Some(data)));
                self.open_labels = outer;
            }
            data.results.iter().for_each(|&result| _ = self.in_scope.insert(result));
            defined.extend(&data.results);
        }
        defined.into_iter().for_each(|value| _ = self.in_scope.remove(value));
    }

    fn inst(&mut self, data: &InstData, owner: Option<&InstData>) -> Result<(), &'static str> {
        let (function, module) = (self.function, self.module);
        require(data.op.is_legal_in(module.stage), "is not legal in this stage")?;
        for &arg in &data.args {
            match function.as_const(arg) {
                None => require(self.in_scope.contains(arg), "uses a value that is out of scope")?,
                Some(Const::Global(global)) => {
                    let space =
                        module.globals.get(*global).map(|global| Type::Memory(global.space()));
                    require(
                        space.as_ref() == Some(function.ty(arg)),
                        "names no global of that space",
                    )?;
                }
                Some(_) => {}
            }
        }
        let types = |values: &[Value]| -> SmallVec<[&Type; 4]> {
            values.iter().map(|&value| function.ty(value)).collect()
        };
        let (args, results) = (types(&data.args), types(&data.results));
        require(data.op.accepts(&args, &results), "breaks its type rule")?;
        let is_low = |ty: &&Type| match ty {
            Type::Pointer(_) => matches!(data.op, Op::Local | Op::Load(_) | Op::Store(_)),
            _ => matches!(ty, Type::Scalar(_) | Type::Lanes(..) | Type::Memory(_)),
        };
        let all_low = args.iter().chain(&results).all(is_low);
        require(module.stage < Stage::Low || all_low, "has a type that outlived its stage")?;
        self.control(data, owner)
    }

    fn control(&mut self, data: &InstData, owner: Option<&InstData>) -> Result<(), &'static str> {
        let (function, module) = (self.function, self.module);
        let (args, results) = (function.types(&data.args), function.types(&data.results));
        if data.op.is_array_loop() {
            let fits = ArrayLoop::of(data).is_some_and(|parts| parts.is_well_typed(function, data));
            return require(fits, "does not fit its regions");
        }
        let params_of = |region| function.types(function.params(region));
        let region_params: Vec<Types> = match data.op {
            Op::Block(_) if args.is_empty() => vec![Types::new()],
            Op::If(_) if args[..] == [Type::BOOL] => vec![Types::new(); 2],
            Op::Switch(_) if self.has_distinct_cases(data) => vec![Types::new(); args.len()],
            Op::Loop(_) => vec![args.clone()],
            Op::For(_) if args[..] == [Type::I32] && results.is_empty() => vec![args.clone()],
            Op::Resume(_) if args[..] == [Type::I32; 2] => vec![Types::new()],
            Op::Block(_) | Op::If(_) | Op::Switch(_) | Op::For(_) | Op::Resume(_) => {
                return Err("has wrong operands");
            }
            _ => Vec::new(),
        };
        let regions = data.regions.iter().map(|&region| params_of(region));
        require(regions.eq(region_params), "has the wrong regions")?;
        require(!data.op.is_exit() || results.is_empty(), "is an exit with results")?;
        match data.op {
            Op::Break(label) => {
                let target = self.open_labels[label].ok_or("is outside what it leaves")?;
                require(args == function.types(&target.results), "gives the wrong results")
            }
            Op::Continue(label) => {
                let target = owner.filter(|owner| owner.op == Op::Loop(label));
                let target = target.ok_or("does not end its loop's region")?;
                require(args == function.types(&target.args), "gives the wrong values")
            }
            Op::Yield => require(
                owner.is_some_and(|owner| owner.op.is_array_loop()),
                "ends no array's region",
            ),
            Op::Allocate(_) | Op::Upload | Op::Retain | Op::Release | Op::Output(_) => {
                require(module.host.is_some(), "is not in host code")
            }
            Op::Launch(kernel) => {
                require(module.launched().len() > kernel as usize, "names no kernel")
            }
            Op::Return => require(args[..] == function.results[..], "gives the wrong results"),
            Op::Call(callee) => {
                require(self.checked.contains(callee), "is recursive")?;
                fits(&module.functions[callee], &args, &results)
            }
            Op::Pack(table) | Op::Unpack(table) | Op::Holds(table) => {
                let table = module.tables.get(table).ok_or("names no table")?;
                let (any, held) = (Type::Any(table.interface), table.ty.clone());
                let (from, to) = match data.op {
                    Op::Pack(_) => (held, any),
                    Op::Unpack(_) => (any, held),
                    _ => (any, Type::BOOL),
                };
                require(args[..] == [from] && results[..] == [to], "does not fit its table")
            }
            Op::Dispatch(method) => {
                let [Type::Any(interface), rest @ ..] = &args[..] else {
                    return Err("has no interface value");
                };
                module.tables_of(*interface).try_for_each(|(_, table)| {
                    let callee = table.methods.get(method as usize).ok_or("names no method")?;
                    let args = [std::slice::from_ref(&table.ty), rest].concat();
                    fits(&module.functions[*callee], &args, &results)
                })
            }
            Op::Print(message) | Op::Assert(message) => {
                let message = module.messages.get(message).ok_or("names no message")?;
                let fits =
                    matches!(data.op, Op::Assert(_)) || message.arguments.len() == args.len();
                require(fits, "does not fit its message")
            }
            Op::Write(_) | Op::Update(_) => {
                let global = function.as_global(data.args[0]);
                require(
                    global.is_none_or(|id| module.globals[id].is_writable()),
                    "writes read-only memory",
                )
            }
            op => op.label().map_or(Ok(()), |label| {
                require(self.defined_labels.insert(label), "defines its label a second time")
            }),
        }
    }

    fn has_distinct_cases(&self, switch: &InstData) -> bool {
        let Some((&selector, cases)) = switch.args.split_first() else { return false };
        let (function, mut seen) = (self.function, FxHashSet::default());
        let is_new_case = |&case: &Value| {
            function.ty(case) == function.ty(selector)
                && function.as_bits(case).is_some_and(|bits| seen.insert(bits))
        };
        matches!(function.ty(selector), Type::Scalar(scalar) if scalar.is_int())
            && cases.iter().all(is_new_case)
    }
}
