//! The one table of operations: each one's name, immediate, type rule, effect and stages.
//!
//! What the scalar operations compute is in [`crate::eval`]. They also apply lane by lane.

mod immediate;
mod rule;

pub(crate) use immediate::Spelling;
pub use immediate::{Access, Along, AtomicOp, Builtin, DeviceKind, Regrouping, Team, Unrolling};
pub(crate) use rule::Rule;

use std::ops::RangeInclusive;

use crate::{FuncId, Label, MessageId, Stage, TableId};
use immediate::Immediate;

/// What an instruction does besides giving results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and it cannot fail, so it may run where it was not asked for.
    Pure,
    /// Reads the memory that its first operand names, unless nothing can write that.
    Reads,
    /// Writes the memory that its first operand names.
    Writes,
    /// Talks to other threads through memory: it never moves, and nothing moves across it.
    Synchronises,
    /// Depends on which threads run it together, so it stays in its region.
    Convergent,
    /// Gives new memory each time it runs.
    Allocates,
    /// Tells the user something.
    Reports,
    /// Has the effects of its regions or its callee.
    Encloses,
    /// Ends its region.
    Exits,
}

macro_rules! operations {
    ($($(#[$doc:meta])*
       $op:ident $(($imm:ty))? $name:literal $rule:ident $effect:ident $first:ident..$last:ident;)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $op $(($imm))?,)* }

        impl Op {
            #[inline(always)]
            fn row(self) -> (&'static str, Rule, Effect, RangeInclusive<Stage>) {
                match self {
                    $(Op::$op { .. } => {
                        ($name, Rule::$rule, Effect::$effect, Stage::$first..=Stage::$last)
                    })*
                }
            }

            #[inline]
            pub(crate) fn immediate(self) -> Spelling<'static> {
                $($(if let Op::$op(immediate) = self {
                    return <$imm>::spell(immediate);
                })?)*
                Spelling::Nothing
            }

            pub(crate) fn spelt(name: &str, immediate: Spelling<'_>) -> Option<Op> {
                let op = match name {
                    $($name => Op::$op $((<$imm>::read(immediate)?))?,)*
                    _ => return None,
                };
                (op.immediate() == immediate).then_some(op)
            }
        }
    };
}

operations! {
    Add "add" IntBinary Pure High..Imp;
    Sub "sub" IntBinary Pure High..Imp;
    Mul "mul" IntBinary Pure High..Imp;
    /// The upper half of the unsigned product.
    MulHigh "mul_high" IntBinary Pure Low..Imp;
    /// Division by zero gives all ones, as does its remainder. `MIN / -1` wraps.
    SDiv "sdiv" IntBinary Pure High..Imp;
    UDiv "udiv" IntBinary Pure High..Imp;
    SRem "srem" IntBinary Pure High..Imp;
    URem "urem" IntBinary Pure High..Imp;
    SMin "smin" IntBinary Pure High..Imp;
    SMax "smax" IntBinary Pure High..Imp;
    UMin "umin" IntBinary Pure High..Imp;
    UMax "umax" IntBinary Pure High..Imp;
    /// A shift's count has the type of the value, and is masked to its width.
    Shl "shl" IntBinary Pure High..Imp;
    LShr "lshr" IntBinary Pure High..Imp;
    AShr "ashr" IntBinary Pure High..Imp;
    And "and" Logic Pure High..Imp;
    Or "or" Logic Pure High..Imp;
    Xor "xor" Logic Pure High..Imp;
    PopCount "popcount" IntUnary Pure High..Imp;
    /// The zeros counted in zero are the type's width.
    LeadingZeros "clz" IntUnary Pure High..Imp;
    TrailingZeros "ctz" IntUnary Pure High..Imp;
    ReverseBits "reverse_bits" IntUnary Pure High..Imp;
    Eq "eq" Equality Pure High..Imp;
    Ne "ne" Equality Pure High..Imp;
    SLt "slt" IntCompare Pure High..Imp;
    SLe "sle" IntCompare Pure High..Imp;
    ULt "ult" IntCompare Pure High..Imp;
    ULe "ule" IntCompare Pure High..Imp;

    FAdd "fadd" FloatBinary Pure High..Imp;
    FSub "fsub" FloatBinary Pure High..Imp;
    FMul "fmul" FloatBinary Pure High..Imp;
    FDiv "fdiv" FloatBinary Pure High..Imp;
    /// `a` if `a < b` or `b` is NaN, else `b`.
    FMin "fmin" FloatBinary Pure High..Imp;
    /// `a` if `a > b` or `b` is NaN, else `b`.
    FMax "fmax" FloatBinary Pure High..Imp;
    /// `a * 2^b` rounded once, for an `f32` or `f64`. `b` must be whole, and at most twice the largest
    /// exponent, less 2, in size. `a` must be between 1/4 and 4 in size, unless it is 0 or not finite.
    Scale "scale" FloatBinary Pure High..Imp;
    /// `a * b + c`, rounded once. (For `f16`: rounded to `f32`, and then to `f16`.)
    MulAdd "muladd" FloatTernary Pure High..Imp;
    FNeg "fneg" FloatUnary Pure High..Imp;
    FAbs "fabs" FloatUnary Pure High..Imp;
    Sqrt "sqrt" FloatUnary Pure High..Imp;
    Floor "floor" FloatUnary Pure High..Imp;
    Ceil "ceil" FloatUnary Pure High..Imp;
    Trunc "trunc" FloatUnary Pure High..Imp;
    /// To the nearest integer, with ties to even.
    Round "round" FloatUnary Pure High..Imp;
    FEq "feq" FloatCompare Pure High..Imp;
    /// The only comparison that is true of NaN.
    FNe "fne" FloatCompare Pure High..Imp;
    FLt "flt" FloatCompare Pure High..Imp;
    FLe "fle" FloatCompare Pure High..Imp;

    /// From a `bool` or a narrower integer.
    ZExt "zext" Widen Pure High..Imp;
    SExt "sext" Widen Pure High..Imp;
    Narrow "narrow" Narrow Pure High..Imp;
    SToF "stof" IntToFloat Pure High..Imp;
    UToF "utof" IntToFloat Pure High..Imp;
    /// Rounds towards zero and saturates. NaN gives zero.
    FToS "ftos" FloatToInt Pure High..Imp;
    FToU "ftou" FloatToInt Pure High..Imp;
    FConvert "fconvert" FloatToFloat Pure High..Imp;
    Bitcast "bitcast" Bitcast Pure High..Imp;
    /// `condition, if_true, if_false`, of any type.
    Select "select" Select Pure High..Imp;

    /// An aggregate from all its members.
    Construct "construct" Construct Pure High..Mid;
    Extract(u32) "extract" Extract Pure High..Mid;

    /// A value of a table's type, as a value of its interface.
    Pack(TableId) "pack" Control Pure High..High;
    /// The reverse. If the interface value holds another type, the result is safe but meaningless.
    Unpack(TableId) "unpack" Control Pure High..High;
    /// Whether an interface value holds a table's type.
    Holds(TableId) "holds" Control Pure High..High;
    /// The id of the table that an interface value names.
    TableOf "table_of" TableOf Pure High..High;
    /// `id, data`: an interface value from the id of a table and the bytes of any plain value.
    Assemble "assemble" Assemble Pure High..High;
    /// `interface value, arguments…`: calls this method of the table that the value names.
    Dispatch(u32) "dispatch" Control Encloses High..High;

    /// `sizes…`: an array for each value that its region yields for an index.
    /// This and the five loops below are taken apart by [`crate::ArrayLoop`].
    Tabulate "tabulate" Control Encloses High..Mid;
    /// `count, neutrals…`: what its first region yields for each index, combined by its second.
    Reduce(Regrouping) "reduce" Control Encloses High..Mid;
    /// `sizes…, neutrals…`: as `reduce`, but gives every inclusive prefix along an axis.
    Scan(Along) "scan" Control Encloses High..Mid;
    /// `bins, sizes…`: its region yields a place along the results' first axis, and then their
    /// elements there. A place past `bins` is dropped. Every other must come exactly once.
    Scatter "scatter" Control Encloses High..Mid;
    /// `place, elements…`: in the region of a `scatter`, one more of what that yields.
    Put "put" Put Reports High..Mid;
    /// `bins, sizes…, neutrals…`: as `scatter`, but its second region combines, in order, what
    /// comes to one place.
    Accumulate "accumulate" Control Encloses High..Mid;
    /// `sizes…`: runs its region once for each index, on the device. Memory that it writes must
    /// come into it as one value only.
    Parallel(Team) "parallel" Control Encloses High..Mid;
    /// `array, indices…`: an element, or zero if an index, which is unsigned, is out of range.
    Index "index" Index Pure High..Mid;
    /// An array's size along this axis.
    Extent(u32) "extent" Extent Pure High..Mid;
    /// The size to which two broadcast: the other if one is 1, or else the smaller.
    Broadcast "broadcast" Sizes Pure High..Mid;
    /// `index, size`: the index, or 0 if the size is 1.
    Stretch "stretch" Sizes Pure High..Mid;
    /// `memory, start, sizes…`: the array whose elements lie in the memory from that element on,
    /// with the last axis fastest. They must fit, and nothing may write them.
    Wrap "wrap" Wrap Pure High..Mid;
    /// The reverse: gives the memory and the start. In host code the start is 0.
    Elements "elements" Elements Allocates High..Mid;

    /// `sizes…`: new, unwritten memory for an array whose elements take this many bytes.
    /// This and the next five are host code's own.
    Allocate(u32) "allocate" Allocate Allocates High..Imp;
    /// New memory with a copy of some private memory.
    Upload "upload" Upload Synchronises Mid..Imp;
    /// Counts another owner of some memory. What allocates it is the first.
    Retain "retain" Ownership Synchronises Mid..Imp;
    /// Counts one owner less, and frees memory that has none.
    Release "release" Ownership Synchronises Mid..Imp;
    /// `x, y, z, scalars…, memories…`: runs that many groups of one of [`crate::Host::kernels`].
    Launch(u32) "launch" Launch Synchronises Mid..Imp;
    /// `memory, sizes…`: sets one of [`crate::interface::Interface::outputs`].
    Output(u32) "output" Output Synchronises High..Imp;

    /// A pointer to a new, unwritten variable, which lasts to the end of the region.
    Local "local" Local Allocates High..Low;
    /// A pointer to the start of some memory, valid if that is big enough.
    Address "address" Address Pure High..Mid;
    /// A view of as many elements as fit in some memory, or of the array behind a pointer.
    View "view" View Pure High..Mid;
    /// From a pointer to an aggregate, a pointer to one member.
    Field(u32) "field" Field Pure High..Mid;
    /// `view or pointer to array, index`, or `pointer to matrix, row, column`: a pointer that is
    /// invalid if an index, which is an unsigned `i32` or `i64`, is out of range.
    Element "element" Element Pure High..Mid;
    /// `view, index`: as `element`, but an index out of range is no fault, even for `check`.
    ElementIfAny "element_if_any" Element Pure High..Mid;
    /// A view's length, as an `i64`.
    Length "length" Length Pure High..Mid;
    /// `view, start, length`, cut down to what lies within the view.
    Slice "slice" Slice Pure High..Mid;
    /// A view of the same bytes as other elements. It is `aligned` to them, or else rounded down.
    Cast "cast" Cast Pure High..Mid;
    /// The same view, if the compiler can tell which constant memory it is of; or else an empty one.
    /// A choice between that and an empty view counts as that, so no result may depend on which.
    Known "known" Known Pure High..Mid;
    /// Reports a view whose start is not a multiple of this many bytes, if asserts are on.
    Aligned(u32) "aligned" Aligned Reports High..Mid;
    /// A pointer, or a view's start, as an `i64` (see [`crate::interface::pointer_bits`]).
    /// An invalid pointer gives 0.
    ToInteger "to_integer" ToInteger Pure High..Mid;
    /// The reverse: a pointer that is valid if it lies wholly within the memory that it names.
    FromInteger "from_integer" FromInteger Pure High..Mid;
    Load(Access) "load" Load Reads High..Low;
    /// `pointer, value`
    Store(Access) "store" Store Writes High..Low;
    /// `pointer, operands…`: gives the old value.
    Atomic(AtomicOp) "atomic" Atomic Synchronises High..Mid;

    /// `memory, index, guard`: consecutive scalars of one type (not `bool`), the first of them
    /// `index` such scalars into the memory. Where the guard is false they are zero; where it is
    /// true they must all lie within the memory.
    ///
    /// The guard may have lanes. If the index has too, this is a gather. If not, there is one
    /// result, and lane `n` reads scalar `index + n`.
    Read(Access) "read" Read Reads Mid..Imp;
    /// `memory, index, guard, values…`, as for `read`. Of lanes with one index, the last wins.
    Write(Access) "write" Write Writes Mid..Imp;
    /// `memory, index, guard, operands…`: an atomic operation, as for `read`. Lanes take turns.
    Update(AtomicOp) "update" Update Synchronises Mid..Imp;
    /// Makes private or shared memory unwritten.
    Clear "clear" Clear Writes Mid..Imp;
    /// The bytes in some memory, as an `i32` or `i64`. No memory has none.
    Size "size" Size Pure Mid..Imp;
    /// `index, length`: as `ult`, but `check` reports a false result.
    InBounds "in_bounds" IntCompare Reports High..Imp;
    /// The same memory, into or out of the generic space.
    SpaceCast "space_cast" SpaceCast Pure Mid..Low;
    /// See [`crate::Module::memory_id`].
    MemoryId "memory_id" MemoryId Pure Mid..Imp;
    /// The memory with an id, or no memory if the result's space has none such.
    MemoryOf "memory_of" MemoryOf Pure Mid..Imp;

    /// Where this thread is in the launch.
    Thread(Builtin) "thread" Query Pure High..Imp;
    WaveSize "wave_size" Query Pure High..Low;
    /// Whether the program is being compiled for this device.
    OnDevice(DeviceKind) "on_device" Flag Pure High..High;
    /// Whether host code runs this, outside every array operation.
    OnHost "on_host" Flag Convergent High..Mid;
    /// This 32-bit word of the set of the wave's active lanes whose operand is true.
    Ballot(u32) "ballot" Ballot Convergent High..Imp;
    /// `value, lane`: that lane's value, of any type, or zero if the wave has no such active lane.
    Shuffle "shuffle" Shuffle Convergent High..Imp;
    /// `members, condition`: as `ballot.0`, where `members` is the set of the active lanes.
    BallotAmong "ballot_among" Among Convergent Low..Imp;
    /// `members, value, lane`: as `shuffle` of an `i32`, but gives anything for no active lane.
    ShuffleAmong "shuffle_among" Among Convergent Low..Imp;
    /// Waits for the group's threads that have not returned. It is also a `fence`.
    Barrier "barrier" Nullary Synchronises High..Imp;
    /// Orders this thread's accesses to memory, as other threads see them.
    Fence "fence" Nullary Synchronises High..Imp;
    /// Sends a message, with a scalar for each of its arguments.
    Print(MessageId) "print" Print Reports High..Imp;
    /// Sends a message if its operand is false and asserts are on. The thread carries on.
    Assert(MessageId) "assert" Assert Reports High..Low;

    /// A `bool` as it is, with the hint that it is nearly always true.
    Usually "usually" Hint Pure Low..Imp;
    /// Lanes as they are, with the hint that several gathers will each want them as scalars.
    Apart "apart" IntUnary Pure Low..Imp;
    /// `memory, index`: a hint that the scalar of this size there will be read, if there is one.
    Prefetch(u32) "prefetch" Prefetch Reports Low..Imp;
    /// The machine's address for some memory.
    Locate "locate" Locate Pure Low..Imp;
    /// Whether a `bool` is true for any of a CPU gang's running threads. Elsewhere a thread is a
    /// gang by itself, so threads may share work by this, but their results must not depend on it.
    Anyone "anyone" Hint Convergent High..Low;
    /// Likewise, the least of a signed integer.
    Least "least" IntUnary Convergent High..Low;
    /// For how many of them it is, where those in the same lane of different vectors count as one.
    Headcount "headcount" Ballot Convergent Low..Low;
    /// `condition, scalar`: the scalar of some one of them for which the condition is true, if any.
    Elect "elect" Elect Convergent Low..Low;
    /// A scalar in every lane.
    Splat "splat" Splat Pure Low..Imp;
    /// `lanes, index`: one lane, whose index is masked to their number.
    Lane "lane" Lane Pure Low..Imp;
    /// `indices, sources…`: for each lane, the lane of that index, counting through the sources.
    /// Indices are masked to the total, which is a power of two.
    Permute "permute" Permute Pure Low..Imp;
    Any "any" MaskTest Pure Low..Imp;
    All "all" MaskTest Pure Low..Imp;
    /// Lanes of `bool` as the low bits of an `i32`.
    MaskBits "mask_bits" MaskBits Pure Low..Imp;

    Call(FuncId) "call" Control Encloses High..Imp;
    /// One region. This and the three below give the values of the `break` that leaves them.
    Block(Label) "block" Control Encloses High..Low;
    /// `condition`, and two regions.
    If(Label) "if" Control Encloses High..Low;
    /// `integer, distinct constants…`, with a region for each constant and then a default.
    Switch(Label) "switch" Control Encloses High..Low;
    /// `first values…` of its one region's parameters.
    Loop(Label) "loop" Control Encloses High..Low;
    /// What the source asks for the loop whose region this starts.
    Unroll(Unrolling) "unroll" Nullary Reports High..Mid;
    /// `count`: runs its region for each `i32` below that, side by side. A `barrier` inside waits
    /// for all of them. A `break` ends only the one that takes it.
    For(Label) "for" Control Encloses Low..Low;
    /// `state, copy`: runs its region, in that copy of private memory, from the start if the state
    /// is 0, or from after the `suspend` of that number. Any other state is given straight back.
    Resume(Label) "resume" Control Encloses Low..Low;
    /// `constant`: leaves the `resume` around it, which gives that. No value within outlives it.
    Suspend "suspend" Suspend Synchronises Low..Low;
    /// `results…`: leaves an enclosing instruction.
    Break(Label) "break" Control Exits High..Low;
    /// `next values…`: repeats a loop. It can stand only at the end of that loop's own region.
    Continue(Label) "continue" Control Exits High..Low;
    /// `values…`: ends a region of an array operation.
    Yield "yield" Control Exits High..Mid;
    Return "return" Control Exits High..Low;
    /// Follows an instruction that never ends.
    Unreachable "unreachable" Nullary Exits High..Low;
}

impl Op {
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub(crate) fn rule(self) -> Rule {
        self.row().1
    }

    pub fn effect(self) -> Effect {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Read(access) | Op::Write(access)
                if access == Access::Coherent =>
            {
                Effect::Synchronises
            }
            _ => self.row().2,
        }
    }

    pub(crate) fn is_legal_in(self, stage: Stage) -> bool {
        self.row().3.contains(&stage)
    }

    pub fn is_exit(self) -> bool {
        self.effect() == Effect::Exits
    }

    /// Whether it computes a scalar from scalars, and so lanes from lanes.
    pub fn is_lanewise(self) -> bool {
        self.rule().is_lanewise() && self != Op::Least
    }

    /// Whether its first two operands can change places.
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | SMin | SMax | UMin | UMax | And | Or | Xor | Eq | Ne)
            || matches!(self, FAdd | FMul | MulAdd | FEq | FNe)
    }

    /// The label that it defines, or to which it exits.
    pub fn label(self) -> Option<Label> {
        match self.immediate() {
            Spelling::Label(label) => Some(label),
            _ => None,
        }
    }

    /// The same operation with another label.
    pub fn with_label(self, label: Label) -> Op {
        match self {
            Op::Block(_) => Op::Block(label),
            Op::If(_) => Op::If(label),
            Op::Switch(_) => Op::Switch(label),
            Op::Loop(_) => Op::Loop(label),
            Op::For(_) => Op::For(label),
            Op::Resume(_) => Op::Resume(label),
            Op::Break(_) => Op::Break(label),
            Op::Continue(_) => Op::Continue(label),
            _ => self,
        }
    }

    /// An operation from its text, such as `fadd`, `atomic.add` or `ballot.0`.
    pub fn from_text(text: &str) -> Option<Op> {
        match text.split_once('.') {
            None => Op::spelt(text, Spelling::Nothing),
            Some((name, word)) => {
                Op::spelt(name, word.parse().map_or(Spelling::Word(word), Spelling::Number))
            }
        }
    }
}
