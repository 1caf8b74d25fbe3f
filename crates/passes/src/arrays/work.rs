//! What running an instruction with regions costs, and what it touches.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{Effect, FuncId, Function, Inst, MessageKind, Module, Op, Region, Value};

use crate::Target;
use crate::analysis::{Root, takes_time};

/// A read of memory, in operations.
const READ_COST: u64 = 2;
/// A division or a square root.
const DIVIDE_COST: u64 = 6;

#[derive(Clone, Default)]
pub(super) struct Work {
    /// Operations, counting each loop's once.
    pub cost: u64,
    pub loops: bool,
    /// It prints, or writes memory that is not its own, so it must run exactly as written.
    pub acts: bool,
    /// It may find fault, so it must not run where the program would not have run it.
    pub checks: bool,
    /// The memory that it reads, if something else could write that.
    pub reads: Vec<Root>,
}

impl Work {
    pub fn add(&mut self, other: &Work) {
        self.cost = self.cost.saturating_add(other.cost);
        self.loops |= other.loops;
        self.acts |= other.acts;
        self.checks |= other.checks;
        other.reads.iter().for_each(|&root| self.read(root));
    }

    fn read(&mut self, root: Root) {
        if !self.reads.contains(&root) {
            self.reads.push(root);
        }
    }

    /// Whether it is straight code that may have copies.
    pub fn is_plain(&self) -> bool {
        !self.loops && !self.acts
    }

    /// Whether it gives the same results, and does nothing else, wherever it runs.
    pub fn is_pure(&self) -> bool {
        !self.acts && !self.checks && self.reads.is_empty()
    }
}

/// Measures the code of one module.
pub(super) struct Meter {
    callees: SecondaryMap<FuncId, Work>,
    printed: Vec<bool>,
    fixed: Vec<bool>,
}

impl Meter {
    pub fn of(module: &Module, target: &Target) -> Meter {
        let printed = module.messages.values().map(|message| message.kind == MessageKind::Print);
        let fixed = module.globals.values().map(|global| !global.is_writable() && !target.aliasing);
        let callees = SecondaryMap::new();
        let mut meter = Meter { callees, printed: printed.collect(), fixed: fixed.collect() };
        for id in module.callees_first().into_iter().filter(|&id| id != module.kernel.function) {
            let function = &module.functions[id];
            meter.callees[id] = meter.region(function, function.body());
        }
        meter
    }

    pub fn region(&self, function: &Function, region: Region) -> Work {
        self.measure(function, function.walk(region))
    }

    pub fn inst(&self, function: &Function, inst: Inst) -> Work {
        self.measure(function, with_inner(function, inst))
    }

    fn measure(&self, function: &Function, insts: impl Iterator<Item = Inst>) -> Work {
        let (mut work, mut own) = (Work::default(), EntitySet::<Value>::new());
        for data in insts.map(|inst| &function[inst]) {
            let foreign = || match Root::of(function, data.args[0]) {
                Root::Local(local) if own.contains(local) => None,
                Root::Global(global) if self.fixed[global.as_u32() as usize] => None,
                root => Some(root),
            };
            match (data.op, data.op.effect()) {
                (Op::Local, _) => _ = own.insert(data.results[0]),
                (Op::Call(callee), _) => work.add(&self.callees[callee]),
                (Op::Print(message), _) if self.printed[message.as_u32() as usize] => {
                    work.acts = true;
                }
                (Op::Unroll(_) | Op::Elements, _) => {}
                (_, Effect::Reports) => work.checks = true,
                (_, Effect::Reads) => foreign().into_iter().for_each(|root| work.read(root)),
                (_, Effect::Writes) => work.acts |= foreign().is_some(),
                (_, Effect::Synchronises | Effect::Convergent | Effect::Allocates) => {
                    work.acts = true;
                }
                (op, _) => work.loops |= repeats(op),
            }
            work.cost += match data.op {
                Op::Index | Op::Load(_) => READ_COST,
                Op::FDiv | Op::Sqrt => DIVIDE_COST,
                Op::Stretch | Op::Wrap | Op::Element => 0,
                op => takes_time(op).into(),
            };
        }
        work
    }
}

/// Whether an operation runs a region more than once.
pub(super) fn repeats(op: Op) -> bool {
    op.is_array_loop() || matches!(op, Op::Loop(_))
}

/// An instruction, and then all that are inside it.
pub(super) fn with_inner(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    let inner = function[inst].regions.iter().flat_map(|&region| function.walk(region));
    std::iter::once(inst).chain(inner)
}

/// The operands of an instruction and of all inside it.
pub(super) fn operands(function: &Function, inst: Inst) -> impl Iterator<Item = Value> {
    with_inner(function, inst).flat_map(|inst| function[inst].args.iter().copied())
}

/// Whether an instruction may exit to a label outside itself.
pub(super) fn escapes(function: &Function, inst: Inst) -> bool {
    let mut inside = EntitySet::new();
    with_inner(function, inst).map(|inst| function[inst].op).any(|op| match op.label() {
        Some(label) if op.is_exit() => !inside.contains(label),
        Some(label) => !inside.insert(label),
        None => op == Op::Return,
    })
}

/// Which instruction each one lies directly in.
pub(super) struct Nesting(SecondaryMap<Inst, Option<(Inst, Region)>>);

impl Nesting {
    pub fn of(function: &Function) -> Nesting {
        let mut parents = SecondaryMap::new();
        for parent in function.walk(function.body()) {
            for &region in &function[parent].regions {
                function
                    .insts(region)
                    .iter()
                    .for_each(|&inst| parents[inst] = Some((parent, region)));
            }
        }
        Nesting(parents)
    }

    /// The instructions around one, innermost first, each with the region that leads to it.
    pub fn around(&self, inst: Inst) -> impl Iterator<Item = (Inst, Region)> {
        std::iter::successors(self.0[inst], |&(outer, _)| self.0[outer])
    }

    /// Whether an array operation is around it, so that a thread runs it.
    pub fn is_nested(&self, function: &Function, inst: Inst) -> bool {
        self.around(inst).any(|(outer, _)| function[outer].op.is_array_loop())
    }

    /// The loops around an instruction that run it on each whole trip, innermost first.
    pub fn certain_loops(&self, function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
        let only_leaves = |outer: Inst, arm: Region| {
            function.insts(arm).len() == 1
                && function.exit(arm).op.label() != function[outer].op.label()
        };
        let is_certain = move |&(outer, region): &(Inst, Region)| match function[outer].op {
            Op::If(_) | Op::Switch(_) => {
                function[outer].regions.iter().all(|&arm| arm == region || only_leaves(outer, arm))
            }
            _ => true,
        };
        let certain = self.around(inst).take_while(is_certain).map(|(outer, _)| outer);
        certain.filter(|&outer| repeats(function[outer].op))
    }
}
