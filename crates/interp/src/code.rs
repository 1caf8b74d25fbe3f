//! The flat form in which a module is run.
//!
//! Control flow is a walk through every region that some lane enters. Each instruction that has
//! regions owns a mask, in which the lanes that leave it gather until its [`Step::Join`].

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::{Access, AtomicOp, Builtin, Op, Scalar, Space, Span};

/// A value in every lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

impl Reg {
    pub const ZERO: Reg = Reg(0);
    /// Zero, with every bit unwritten.
    pub const UNWRITTEN: Reg = Reg(1);
}

/// A place in the source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u32);
entity_impl!(Site, "site");

impl Site {
    /// Library code, which stands for the nearest call that has a place.
    pub const NONE: Site = Site(0);

    pub fn or(self, fallback: Site) -> Site {
        if self == Site::NONE { fallback } else { self }
    }
}

/// An index into [`Code::steps`].
pub type Pc = usize;

/// Computes each lane from the same lane of three operands.
pub type Lanewise = Box<dyn Fn(&mut [u64], [&[u64]; 3])>;

/// A scalar operation. Its result lies above its operands, which are padded with [`Reg::ZERO`].
pub struct Compute {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
    pub lanewise: Lanewise,
    pub args: [Reg; 3],
    pub result: Reg,
}

/// Where an access goes: `index` counts scalars from the start of the memory.
pub struct Place {
    pub memory: Reg,
    pub index: Reg,
    pub guard: Reg,
    pub scalar: Scalar,
    pub access: Access,
}

/// Which of the lanes that have taken no arm yet take this one.
pub enum Test {
    Is(u64),
    IsNoneOf(Box<[u64]>),
    Rest,
}

pub enum Step {
    Compute(Compute),
    InBounds(Compute),
    /// Changes only the active lanes.
    Move {
        from: Reg,
        to: Reg,
    },
    Thread(Builtin, Reg),
    /// Makes sure that these are the active lanes, as the wave operation that follows claims.
    Among(Reg),
    Ballot {
        word: u32,
        test: Reg,
        result: Reg,
    },
    Shuffle {
        value: Reg,
        lane: Reg,
        result: Reg,
    },

    Read(Place, Box<[Reg]>),
    Write(Place, Box<[Reg]>),
    Update {
        place: Place,
        op: AtomicOp,
        operands: [Reg; 2],
        result: Reg,
    },
    Clear(Reg),
    Size {
        memory: Reg,
        scalar: Scalar,
        result: Reg,
    },
    /// The same memory, or none if it is not in the space.
    InSpace {
        memory: Reg,
        space: Space,
        result: Reg,
    },
    MemoryId {
        memory: Reg,
        result: Reg,
    },
    MemoryOf {
        id: Reg,
        space: Space,
        result: Reg,
    },
    Fence,
    Barrier,

    /// Opens the scope with this index.
    Enter(usize),
    /// Runs up to `end` with the lanes whose selector passes the test.
    Arm {
        scope: usize,
        selector: Reg,
        test: Test,
        end: Pc,
    },
    /// Parks the active lanes until the scope's join. It ends a region.
    Break(usize),
    /// Carries on with the lanes that left the scope, or if none did, from `otherwise`.
    Join {
        scope: usize,
        otherwise: Pc,
    },
    /// Notes that the active lanes have got past this one of [`Code::detours`].
    Passed(usize),
    Repeat(Pc),
    Call(Pc),
    Return,
    Unreachable,
}

#[derive(Default)]
pub struct Code {
    /// A function that holds a barrier is copied into each caller, so a barrier is known by its `Pc`.
    pub steps: Vec<(Step, Site)>,
    pub entry: Pc,
    /// The values of the first registers, which never change.
    pub constants: Vec<u64>,
    pub registers: usize,
    pub scopes: usize,
    /// The scopes that hold a barrier, and after which a thread still has something to do.
    pub detours: Vec<Range<Pc>>,
    pub spans: PrimaryMap<Site, Span>,
}
