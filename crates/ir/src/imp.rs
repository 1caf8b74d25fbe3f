//! Imp, the last stage: Low code as control-flow graphs.
//!
//! A graph is a view of a structured function. It puts the function's instructions in blocks, and
//! has edges in place of its regions and exits.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::{Fault, FuncId, Function, Inst, Module, Stage, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// How a block ends. Only a jump carries values, so no other edge goes to a block with parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(Block, Values),
    Branch { condition: Value, then: Block, otherwise: Block },
    Switch { selector: Value, cases: Vec<(u64, Block)>, default: Block },
    Return(Values),
    Unreachable,
}

impl Exit {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match self {
            Exit::Jump(target, _) => smallvec![*target],
            Exit::Branch { then, otherwise, .. } => smallvec![*then, *otherwise],
            Exit::Switch { cases, default, .. } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            Exit::Return(_) | Exit::Unreachable => SmallVec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Says which copy of private memory is in use, where gangs take turns.
    pub private_copy: Option<Value>,
}

/// The first block is the entry. A value is defined in an earlier block than its uses, or the same.
#[derive(Clone, Debug)]
pub struct Graph {
    pub function: FuncId,
    pub blocks: PrimaryMap<Block, BlockData>,
}

impl Graph {
    pub fn predecessors(&self) -> SecondaryMap<Block, Vec<Block>> {
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        for (block, data) in &self.blocks {
            data.exit.successors().into_iter().for_each(|next| predecessors[next].push(block));
        }
        predecessors
    }

    fn check(&self, function: &Function) -> Result<(), String> {
        for (block, data) in &self.blocks {
            let args = if let Exit::Jump(_, args) = &data.exit { &args[..] } else { &[] };
            for next in data.exit.successors() {
                let target = self.blocks.get(next).filter(|_| next.index() > 0);
                let target =
                    target.ok_or(format!("{block} goes to {next}, which takes no edges"))?;
                if function.types(args) != function.types(&target.params) {
                    return Err(format!("{block} gives {next} the wrong values"));
                }
            }
            let mut ops = data.insts.iter().map(|&inst| function[inst].op);
            if let Some(op) = ops.find(|op| !op.is_legal_in(Stage::Imp)) {
                return Err(format!("`{}` is not legal in this stage", op.name()));
            }
        }
        let predecessors = self.predecessors();
        let is_out_of_order = |block: &Block| predecessors[*block].iter().all(|from| from >= block);
        if let Some(block) = self.blocks.keys().skip(1).find(is_out_of_order) {
            return Err(format!("no earlier block goes to {block}"));
        }
        let returns = self.blocks.values().filter(|data| matches!(data.exit, Exit::Return(_)));
        if returns.count() > 1 { Err("more than one block returns".into()) } else { Ok(()) }
    }
}

/// How a CPU kernel divides its launch. One call runs a range of tiles along x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tiling {
    /// In threads.
    pub tile: [u32; 3],
    /// The columns and rows of threads that run together in vectors.
    pub gang: [u32; 2],
    /// Roughly how many cycles a tile takes.
    pub cost: u64,
    /// Whether it has a loop, and so may take far more.
    pub is_open_ended: bool,
    /// Whether a tile may wait for an earlier one, so that they must start in increasing order.
    pub in_order: bool,
    /// How many copies of private memory a tile needs.
    pub private_copies: u32,
}

impl Tiling {
    /// How many gangs a tile has.
    pub fn gangs(self) -> u32 {
        self.tile.iter().product::<u32>().div_ceil(self.gang.iter().product())
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub module: Module,
    /// Callees come first, so the kernel is last.
    pub graphs: Vec<Graph>,
}

impl Program {
    /// Checks each graph's edges, the order of its blocks, and that at most one of them returns.
    pub fn verify(&self) -> Result<(), Fault> {
        self.graphs.iter().try_for_each(|graph| {
            let function = &self.module.functions[graph.function];
            graph
                .check(function)
                .map_err(|problem| Fault { function: function.name.clone(), problem })
        })
    }
}
