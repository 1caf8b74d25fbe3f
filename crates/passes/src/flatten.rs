//! Turns structured Low code into control-flow graphs: Imp.
//!
//! Needs single exits, and no `for`, `local` or `assert` left. Leaves blocks in program order, of
//! which at most one returns.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use raddle_ir::imp::{Block, BlockData, Exit, Graph, Program};
use raddle_ir::{FuncId, Function, InstData, Label, Module, Op, Region, Stage, Value};

pub fn flatten(mut module: Module) -> Program {
    let graphs =
        module.callees_first().into_iter().map(|id| graph(id, &module.functions[id])).collect();
    module.stage = Stage::Imp;
    let program = Program { module, graphs };
    debug_assert_eq!(program.verify(), Ok(()), "after pass `flatten`");
    program
}

fn graph(id: FuncId, function: &Function) -> Graph {
    let mut flattener = Flattener {
        function,
        blocks: PrimaryMap::new(),
        labels: SecondaryMap::new(),
        suspensions: Vec::new(),
        private_copy: None,
    };
    flattener.region(function.body(), &[]);
    Graph { function: id, blocks: flattener.blocks }
}

#[derive(Clone, Default)]
struct Targets {
    /// Where a `continue` goes.
    head: Option<Block>,
    /// The blocks that jump to the end, which has no block until all before it have theirs.
    leavers: Vec<Block>,
}

struct Flattener<'a> {
    function: &'a Function,
    /// The last is the one being filled.
    blocks: PrimaryMap<Block, BlockData>,
    labels: SecondaryMap<Label, Targets>,
    /// Each `suspend`'s number, and the block that it ends.
    suspensions: Vec<(Value, Block)>,
    private_copy: Option<Value>,
}

impl Flattener<'_> {
    fn start(&mut self, params: &[Value]) -> Block {
        self.blocks.push(BlockData {
            params: params.into(),
            insts: Vec::new(),
            exit: Exit::Unreachable,
            private_copy: self.private_copy,
        })
    }

    fn current(&self) -> Block {
        self.blocks.keys().next_back().expect("the entry has been started")
    }

    fn end(&mut self, exit: Exit) {
        let current = self.current();
        self.blocks[current].exit = exit;
    }

    fn leave(&mut self, block: Block, label: Label, values: &[Value]) {
        self.blocks[block].exit = Exit::Jump(block, values.into());
        self.labels[label].leavers.push(block);
    }

    /// Gives the region's first block.
    fn region(&mut self, region: Region, params: &[Value]) -> Block {
        let first = self.start(params);
        for &inst in self.function.insts(region) {
            let (data, current) = (&self.function[inst], self.current());
            match data.op {
                Op::Break(label) => self.leave(current, label, &data.args),
                Op::Continue(label) => {
                    let head = self.labels[label].head.expect("a loop's head comes before its end");
                    self.end(Exit::Jump(head, data.args.clone()));
                }
                Op::Return => self.end(Exit::Return(data.args.clone())),
                Op::Unreachable => break,
                Op::Suspend => {
                    self.suspensions.push((data.args[0], current));
                    self.start(&[]);
                }
                op => match op.label() {
                    Some(label) if !self.enclosure(data, label) => break,
                    Some(_) => {}
                    None => self.blocks[current].insts.push(inst),
                },
            }
        }
        first
    }

    /// Flattens an instruction with regions, and says whether anything leaves it.
    fn enclosure(&mut self, data: &InstData, label: Label) -> bool {
        let (function, entry) = (self.function, self.current());
        self.labels[label].head = Some(self.blocks.next_key());
        if matches!(data.op, Op::Resume(_)) {
            self.private_copy = Some(data.args[1]);
        }
        let firsts: Vec<Block> = data
            .regions
            .iter()
            .map(|&region| self.region(region, function.params(region)))
            .collect();
        let bits = |&case: &Value| function.as_bits(case).expect("cases are constants");
        self.blocks[entry].exit = match data.op {
            Op::If(_) => {
                Exit::Branch { condition: data.args[0], then: firsts[0], otherwise: firsts[1] }
            }
            Op::Switch(_) => {
                let cases = data.args[1..].iter().map(bits).zip(firsts.iter().copied()).collect();
                Exit::Switch { selector: data.args[0], cases, default: firsts[firsts.len() - 1] }
            }
            Op::Resume(_) => self.resume(data, label, firsts[0]),
            _ => Exit::Jump(firsts[0], data.args.clone()),
        };
        let leavers = std::mem::take(&mut self.labels[label].leavers);
        if leavers.is_empty() {
            return false;
        }
        let end = self.start(&data.results);
        for leaver in leavers {
            if let Exit::Jump(target, _) = &mut self.blocks[leaver].exit {
                *target = end;
            }
        }
        true
    }

    fn resume(&mut self, data: &InstData, label: Label, first: Block) -> Exit {
        let state = data.args[0];
        self.private_copy = None;
        let mut cases = vec![(0, first)];
        for (number, block) in std::mem::take(&mut self.suspensions) {
            self.leave(block, label, &[number]);
            let number = self.function.as_bits(number).expect("a `suspend` has a constant");
            cases.push((number, Block::from_u32(block.as_u32() + 1)));
        }
        let default = self.start(&[]);
        self.leave(default, label, &[state]);
        Exit::Switch { selector: state, cases, default }
    }
}
