//! Chooses how a gang makes each access to memory.

use cranelift_entity::EntitySet;
use raddle_ir::{Access, AtomicOp, Function, InstData, Op, Space, Type, Value};

use super::gang::Gang;
use super::shapes::{Shape, Shapes};

/// The widest stride for which whole vectors and shuffles beat a gather.
const MAX_SHUFFLED_STRIDE: i64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    /// One scalar access for the gang.
    Scalar,
    /// One scalar access for each segment.
    Level,
    /// One vector access for each segment.
    Consecutive,
    /// Whole vectors and shuffles where every lane is on; otherwise gathered.
    Strided(i64),
    /// Neighbours' elements, as in `i ^ step`: a whole vector, and a shuffle within it.
    Exchanged,
    /// The same element of each thread's own memory, which lie side by side.
    Interleaved,
    /// A gather or scatter.
    Gathered,
}

/// Whether the instruction's first operand is memory in this space.
pub(super) fn is_in(function: &Function, data: &InstData, space: Space) -> bool {
    data.args.first().is_some_and(|&memory| *function.ty(memory) == Type::Memory(space))
}

/// Whether a read is of a fixed place in the uniforms, and so safe whichever branches were taken.
pub(super) fn reads_parameter(function: &Function, read: &InstData) -> bool {
    is_in(function, read, Space::Uniform) && function.as_bits(read.args[1]).is_some()
}

/// Whether an instruction is an `if` that nearly always takes its first arm.
pub(super) fn is_usual(function: &Function, data: &InstData) -> bool {
    matches!(data.op, Op::If(_))
        && matches!(function.expression(data.args[0]), Some((Op::Usually, _)))
}

/// Whether it is an `if` that usually does nothing, and has an arm for when it must.
pub(crate) fn is_fallback(function: &Function, data: &InstData) -> bool {
    is_usual(function, data) && function.insts(data.regions[0]).len() == 1
}

/// The indices of reads and writes, and the 32-bit integers that they are worked out from.
pub(super) fn index_terms(function: &Function) -> EntitySet<Value> {
    let (mut terms, insts) = (EntitySet::new(), Vec::from_iter(function.walk(function.body())));
    for data in insts.into_iter().rev().map(|inst| &function[inst]) {
        if matches!(data.op, Op::Read(_) | Op::Write(_)) {
            terms.insert(data.args[1]);
        } else if data.op.is_lanewise() && terms.contains(data.results[0]) {
            terms.extend(data.args.iter().copied().filter(|&arg| *function.ty(arg) == Type::I32));
        }
    }
    terms
}

/// How many consecutive scalars each thread reads or writes.
pub(super) fn run_length(access: &InstData) -> usize {
    if matches!(access.op, Op::Write(_)) { access.args.len() - 3 } else { access.results.len() }
}

impl Pattern {
    /// Where the index is only mostly affine, this is the pattern of most segments.
    pub fn of(function: &Function, shapes: &Shapes, gang: Gang, access: &InstData) -> Pattern {
        let [memory, index] = [0, 1].map(|position| shapes.of(access.args[position]));
        if is_in(function, access, Space::Private) {
            let is_plain = !matches!(access.op, Op::Update(_));
            return if is_plain && index == Shape::Uniform {
                Pattern::Interleaved
            } else {
                Pattern::Gathered
            };
        }
        let is_read = matches!(access.op, Op::Read(_));
        let is_plain = matches!(access.op, Op::Read(Access::Plain) | Op::Write(Access::Plain));
        let run = run_length(access) as i64;
        let fills_a_vector =
            |stride: i64| stride.abs() * i64::from(gang.span() - 1) + run >= i64::from(gang.width);
        match (access.op, index.stride()) {
            _ if memory != Shape::Uniform => Pattern::Gathered,
            (Op::Update(_), _) => Pattern::Gathered,
            _ if access.args.iter().all(|&arg| shapes.of(arg) == Shape::Uniform) => Pattern::Scalar,
            (_, Some(0)) => Pattern::Level,
            (_, Some(1)) if run == 1 || is_read => Pattern::Consecutive,
            (_, Some(stride)) if is_plain && fills_a_vector(stride) => {
                let is_close = stride.abs() <= MAX_SHUFFLED_STRIDE.max(2 * run);
                // A write must not touch the gaps between its runs.
                if is_close && (is_read || stride.abs() == run) {
                    Pattern::Strided(stride)
                } else {
                    Pattern::Gathered
                }
            }
            (_, None)
                if is_plain
                    && run == 1
                    && gang.span() == gang.width
                    && exchange(function, shapes, access).is_some() =>
            {
                Pattern::Exchanged
            }
            _ => Pattern::Gathered,
        }
    }
}

/// If a gang's updates can be made as one: the operation that combines their operands, and the
/// operand that changes nothing.
pub(super) fn combined_update(
    function: &Function,
    shapes: &Shapes,
    access: &InstData,
) -> Option<(Op, u64)> {
    let Op::Update(update) = access.op else { return None };
    let ones = function.scalar(access.results[0]).ones();
    let identity = match update {
        AtomicOp::Add | AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax => 0,
        AtomicOp::And | AtomicOp::UMin => ones,
        AtomicOp::SMin => ones >> 1,
        AtomicOp::SMax => !(ones >> 1),
        _ => return None,
    };
    let is_one_place = !is_in(function, access, Space::Private)
        && access.args[..2].iter().all(|&arg| shapes.of(arg) == Shape::Uniform);
    is_one_place.then_some((update.combiner()?, identity))
}

/// If the index is the `xor` of a consecutive value and a uniform one, those two.
pub(super) fn exchange(
    function: &Function,
    shapes: &Shapes,
    access: &InstData,
) -> Option<[Value; 2]> {
    let (Op::Xor, &[a, b]) = function.expression(access.args[1])? else { return None };
    [[a, b], [b, a]]
        .into_iter()
        .find(|pair| pair.map(|value| shapes.of(value)) == [Shape::Affine(1), Shape::Uniform])
}
