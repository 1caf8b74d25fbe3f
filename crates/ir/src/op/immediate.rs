//! What an operation carries besides operands, and how the text form spells it.

use crate::{FuncId, Label, MessageId, TableId, words};

words! {
    pub enum Access {
        Plain "plain",
        /// Atomic, volatile or `globallycoherent`: other threads may be using the memory.
        Coherent "coherent",
        /// On a CPU, a write of an aligned vector that goes past the cache. Other threads may not
        /// see it until after a fence.
        Streaming "streaming",
    }
}

words! {
    /// Floats take `fadd`, `fmin`, `fmax`, `exchange` and `compare_exchange`, which compares bits.
    pub enum AtomicOp {
        Add "add",
        And "and",
        Or "or",
        Xor "xor",
        SMin "smin",
        SMax "smax",
        UMin "umin",
        UMax "umax",
        FAdd "fadd",
        FMin "fmin",
        FMax "fmax",
        Exchange "exchange",
        /// `expected, replacement`
        CompareExchange "compare_exchange",
    }
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand.
    pub fn combiner(self) -> Option<crate::Op> {
        crate::Op::from_text(self.word())
    }
}

words! {
    pub enum Builtin {
        GlobalX "global_x",
        GlobalY "global_y",
        GlobalZ "global_z",
        LocalX "local_x",
        LocalY "local_y",
        LocalZ "local_z",
        GroupX "group_x",
        GroupY "group_y",
        GroupZ "group_z",
        GroupCountX "group_count_x",
        GroupCountY "group_count_y",
        GroupCountZ "group_count_z",
        /// The thread's place in its group, with x counting fastest.
        LocalIndex "local_index",
        /// The thread's place in its wave.
        Lane "lane",
        /// On a CPU, the thread's place in its row of the gang.
        GangColumn "gang_column",
        /// On a CPU, the thread's row of the gang.
        GangRow "gang_row",
    }
}

impl Builtin {
    pub const GLOBAL: [Builtin; 3] = [Builtin::GlobalX, Builtin::GlobalY, Builtin::GlobalZ];
    pub const LOCAL: [Builtin; 3] = [Builtin::LocalX, Builtin::LocalY, Builtin::LocalZ];
    pub const GROUP: [Builtin; 3] = [Builtin::GroupX, Builtin::GroupY, Builtin::GroupZ];
    pub const GROUP_COUNT: [Builtin; 3] =
        [Builtin::GroupCountX, Builtin::GroupCountY, Builtin::GroupCountZ];

    /// Its axis, if it is one of a family such as [`Builtin::GLOBAL`].
    pub fn axis_in(self, family: [Builtin; 3]) -> Option<usize> {
        family.iter().position(|&member| member == self)
    }
}

words! {
    pub enum DeviceKind {
        Cpu "cpu",
        Check "check",
        Cuda "cuda",
        Wgpu "wgpu",
    }
}

words! {
    pub enum Unrolling {
        /// Wherever the trip count is a constant, short of a great size.
        Always "always",
        Never "never",
    }
}

words! {
    /// What a reduction may assume of its operator, beyond that it has neutral values.
    pub enum Regrouping {
        Associative "associative",
        /// It also commutes, but may round, so the shape of the tree still matters.
        Commutative "commutative",
        /// Every order and grouping gives the same bits.
        Exact "exact",
    }
}

words! {
    /// What runs each index of a `parallel`.
    pub enum Team {
        Thread "thread",
        Wave "wave",
        /// A thread with a long loop through memory of its own, which lanes would have to gather.
        Solo "solo",
    }
}

words! {
    /// The axis of a `scan`.
    pub enum Along {
        First "first",
        Last "last",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling<'a> {
    Nothing,
    Number(u32),
    Word(&'a str),
    Label(Label),
    Function(FuncId),
}

pub(super) trait Immediate: Sized {
    fn spell(self) -> Spelling<'static>;
    fn read(spelling: Spelling<'_>) -> Option<Self>;
}

macro_rules! immediates {
    ($($ty:ty: $variant:ident, $spell:expr, $read:expr;)*) => {$(
        impl Immediate for $ty {
            fn spell(self) -> Spelling<'static> {
                Spelling::$variant($spell(self))
            }

            fn read(spelling: Spelling<'_>) -> Option<Self> {
                if let Spelling::$variant(inner) = spelling { $read(inner) } else { None }
            }
        }
    )*};
}

immediates! {
    u32: Number, std::convert::identity, Some;
    Label: Label, std::convert::identity, Some;
    FuncId: Function, std::convert::identity, Some;
    MessageId: Number, MessageId::as_u32, |n| (n < u32::MAX).then(|| MessageId::from_u32(n));
    TableId: Number, TableId::as_u32, |n| (n < u32::MAX).then(|| TableId::from_u32(n));
    Unrolling: Word, Unrolling::word, Unrolling::from_word;
    Regrouping: Word, Regrouping::word, Regrouping::from_word;
    Along: Word, Along::word, Along::from_word;
    Team: Word, Team::word, Team::from_word;
    AtomicOp: Word, AtomicOp::word, AtomicOp::from_word;
    Builtin: Word, Builtin::word, Builtin::from_word;
    DeviceKind: Word, DeviceKind::word, DeviceKind::from_word;
}

impl Immediate for Access {
    fn spell(self) -> Spelling<'static> {
        if self == Access::Plain { Spelling::Nothing } else { Spelling::Word(self.word()) }
    }

    fn read(spelling: Spelling<'_>) -> Option<Self> {
        Access::ALL.iter().copied().find(|access| access.spell() == spelling)
    }
}
