//! A module of PTX, decoded.
//!
//! No function may call itself, so each has its own part of a thread's registers and variables.

use crate::convert::Conversion;
use crate::memory::{Block, Space};

/// The index of a register. Constants, labels and variables' addresses have registers too. Above
/// the width of its type a register holds anything, so each instruction cuts down what it reads.
pub type Slot = u32;

/// Holds 1: the guard of an instruction that has none.
pub const ALWAYS: Slot = 0;
/// The registers after [`ALWAYS`].
pub const SPECIAL: [&str; 4] = ["%tid.x", "%ctaid.x", "%ctaid.y", "%ctaid.z"];

/// An instruction's result, from its operands.
pub type Formula = fn(u64, u64, u64, u64) -> u64;

#[derive(Default)]
pub struct Program {
    pub code: Vec<Inst>,
    /// The line of each instruction.
    pub lines: Vec<usize>,
    pub functions: Vec<Function>,
    pub calls: Vec<Call>,
    /// The labels of each `.branchtargets`.
    pub tables: Vec<Vec<Slot>>,
    /// What a thread starts with.
    pub registers: Vec<u64>,
    /// A thread's `.local` variables, and the `.param` variables of its calls.
    pub own: Vec<Block>,
    pub kernel_params: Vec<Block>,
    /// The `.extern .shared` array, which gets its size from the launch.
    pub shared: Vec<Block>,
    /// The addresses of the `.global` variables.
    pub globals: Vec<u64>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// Its first instruction, unless it is only declared.
    pub start: Option<usize>,
    pub variables: Variables,
    pub most_threads: Option<u64>,
}

/// The addresses of the `.param` variables on one side of a call.
#[derive(Default)]
pub struct Variables {
    pub results: Vec<u64>,
    pub params: Vec<u64>,
}

pub struct Call {
    pub callee: usize,
    pub variables: Variables,
}

pub struct Inst {
    pub op: Op,
    pub guard: Slot,
    /// The value of the guard that skips it.
    pub skip_on: bool,
    /// The result, unless `op` says otherwise.
    pub first: Slot,
    pub rest: [Slot; 4],
}

#[derive(Clone, Copy)]
pub enum Op {
    Compute(Formula),
    Convert(Conversion),
    /// Cuts `first` into `count` parts of `bits` each.
    Split {
        bits: u32,
        count: usize,
    },
    /// `first` is the address, and the rest are the data.
    Load(Access),
    Store(Access),
    /// `first` is the address. The rest are the result and the operands.
    Atom(Access, Formula),
    Fence,
    /// `first` is the label.
    Branch,
    /// `first` is an index into one of the program's tables.
    BranchBy(usize),
    Call(usize),
    Return,
    Exit,
    /// Follows each function's last instruction.
    End,
    Barrier {
        is_aligned: bool,
    },
    /// The rest are the member mask and the operands.
    Warp(WarpOp),
}

#[derive(Clone, Copy, PartialEq)]
pub enum WarpOp {
    Sync,
    Ballot,
    ShuffleByIndex,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub order: Order,
    pub element: Type,
    pub count: u8,
    pub offset: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Weak,
    /// `.nc`: through a cache that sees no write of this launch.
    NotCoherent,
    Strong,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        let (letter, bits) = name.split_at_checked(1)?;
        let (kind, bits) = match (letter, bits.parse().ok()?) {
            ("b" | "u", bits @ (8 | 16 | 32 | 64)) => (Kind::Unsigned, bits),
            ("s", bits @ (8 | 16 | 32 | 64)) => (Kind::Signed, bits),
            ("f", bits @ (16 | 32 | 64)) => (Kind::Float, bits),
            _ => return None,
        };
        Some(Type { kind, bits })
    }

    pub fn bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// The integer that a register's low bits are.
    pub fn integer(self, register: u64) -> i128 {
        let unused = 64 - self.bits;
        match self.kind {
            Kind::Signed => ((register << unused) as i64 >> unused).into(),
            _ => (register << unused >> unused).into(),
        }
    }
}
