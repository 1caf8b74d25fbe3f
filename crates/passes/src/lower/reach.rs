//! Finds the globals that each memory in the generic space may name, across the whole module.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use raddle_ir::{FuncId, GlobalId, Inst, Label, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Reach {
    pub(super) globals: BTreeSet<GlobalId>,
    /// Whether it may also be any buffer of the launch, since it was made from an integer.
    pub(super) any_buffer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(FuncId, Value),
    Result(FuncId, usize),
    /// Every memory whose id the program has taken, and so can make again.
    Exposed,
    /// Every memory that host code allocates.
    Allocated,
}

#[derive(Default)]
pub(crate) struct Reaches {
    found: FxHashMap<Node, Reach>,
    flows: FxHashMap<Node, Vec<Node>>,
}

impl Reaches {
    pub(crate) fn of(module: &Module) -> Reaches {
        let mut reaches = Reaches::default();
        for source in [Node::Exposed, Node::Allocated] {
            reaches.found.insert(source, Reach { any_buffer: true, ..Reach::default() });
        }
        module.callees_first().into_iter().for_each(|id| reaches.connect(module, id));
        let mut pending: Vec<_> = reaches.found.keys().copied().collect();
        while let Some(from) = pending.pop() {
            let Some(receivers) = reaches.flows.get(&from) else { continue };
            let source = reaches.found[&from].clone();
            for &to in receivers {
                let reach = reaches.found.entry(to).or_default();
                let before = (reach.globals.len(), reach.any_buffer);
                reach.globals.extend(&source.globals);
                reach.any_buffer |= source.any_buffer;
                pending.extend((before != (reach.globals.len(), reach.any_buffer)).then_some(to));
            }
        }
        reaches
    }

    /// `None` if the value is always no memory.
    pub(super) fn get(&self, function: FuncId, value: Value) -> Option<&Reach> {
        self.found.get(&Node::Value(function, value))
    }

    /// The globals that a memory of any space may name.
    pub(crate) fn globals(&self, module: &Module, id: FuncId, memory: Value) -> Vec<GlobalId> {
        let found = self.get(id, memory).into_iter().flat_map(|reach| &reach.globals);
        module.functions[id].as_global(memory).map_or(found.copied().collect(), |only| vec![only])
    }

    pub(crate) fn may_be_any_buffer(&self, function: FuncId, memory: Value) -> bool {
        self.get(function, memory).is_some_and(|reach| reach.any_buffer)
    }

    fn connect(&mut self, module: &Module, id: FuncId) {
        let function = &module.functions[id];
        let mut definers = SecondaryMap::<Label, Option<Inst>>::new();
        let node = |value| Node::Value(id, value);
        let is_memory = |&value: &Value| matches!(function.ty(value), Type::Memory(_));
        for inst in function.walk(function.body()) {
            let data = &function[inst];
            if let Some(label) = data.op.label() {
                definers[label].get_or_insert(inst);
            }
            let left = |label| &function[definers[label].expect("the label is defined")];
            for (at, &arg) in data.args.iter().enumerate().filter(|(_, arg)| is_memory(arg)) {
                let receiver = match data.op {
                    Op::Select | Op::Shuffle | Op::SpaceCast => node(data.results[0]),
                    Op::Break(label) => node(left(label).results[at]),
                    Op::Loop(label) | Op::Continue(label) => {
                        node(function.params(left(label).regions[0])[at])
                    }
                    Op::Call(callee) => {
                        let called = &module.functions[callee];
                        Node::Value(callee, called.params(called.body())[at])
                    }
                    Op::Return => Node::Result(id, at),
                    Op::MemoryId => Node::Exposed,
                    _ => continue,
                };
                self.flows.entry(node(arg)).or_default().push(receiver);
                if let Some(global) = function.as_global(arg) {
                    self.found.entry(node(arg)).or_default().globals.insert(global);
                }
            }
            for (at, &result) in data.results.iter().enumerate().filter(|(_, v)| is_memory(v)) {
                let source = match data.op {
                    Op::Call(callee) => Node::Result(callee, at),
                    Op::MemoryOf => Node::Exposed,
                    Op::Allocate(_) => Node::Allocated,
                    _ => continue,
                };
                self.flows.entry(source).or_default().push(node(result));
            }
        }
    }
}
