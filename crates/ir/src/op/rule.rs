//! Type rules: which operands an operation takes, and what it gives for them.

use crate::{AtomicOp, NdArray, Op, Scalar, Space, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    IntUnary,
    IntBinary,
    Logic,
    Equality,
    IntCompare,
    FloatUnary,
    FloatBinary,
    FloatTernary,
    FloatCompare,
    Widen,
    Narrow,
    IntToFloat,
    FloatToInt,
    FloatToFloat,
    Bitcast,
    Hint,
    Select,

    Construct,
    Extract,
    TableOf,
    Assemble,
    Index,
    Extent,
    Sizes,
    Wrap,
    Elements,
    Allocate,
    Upload,
    Ownership,
    Launch,
    Output,
    Local,
    Address,
    View,
    Field,
    Element,
    Length,
    Slice,
    Cast,
    Known,
    Aligned,
    ToInteger,
    FromInteger,
    Load,
    Store,
    Atomic,
    Read,
    Write,
    Update,
    Clear,
    Size,
    SpaceCast,
    MemoryId,
    MemoryOf,
    Query,
    Flag,
    Ballot,
    Shuffle,
    Among,
    Elect,
    Nullary,
    Print,
    Put,
    Assert,
    Suspend,
    Prefetch,
    Locate,
    Splat,
    Lane,
    Permute,
    MaskTest,
    MaskBits,
    /// Depends on labels, functions or tables, so the verifier has the rule.
    Control,
}

impl Rule {
    pub(crate) fn is_lanewise(self) -> bool {
        self <= Rule::Select
    }
}

fn is(ty: &Type, class: fn(Scalar) -> bool) -> bool {
    ty.scalar().is_some_and(class)
}

fn is_bits(scalar: Scalar) -> bool {
    !scalar.is_float()
}

fn is_number(scalar: Scalar) -> bool {
    scalar != Scalar::Bool
}

fn is_index(ty: &Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::I32 | Scalar::I64))
}

/// Whether there is a size or an index for each axis of an array.
fn are_sizes(array: &NdArray, types: &[&Type]) -> bool {
    types.len() == usize::from(array.rank) && types.iter().all(|ty| **ty == array.size.into())
}

/// Whether `memory, index, guard` can reach values of these types.
fn reaches<'a>(place: &[&Type], mut values: impl ExactSizeIterator<Item = &'a Type>) -> bool {
    let ([Type::Memory(_), index, guard], Some(first)) = (place, values.next()) else {
        return false;
    };
    is(index, |index| matches!(index, Scalar::I32 | Scalar::I64))
        && is(first, is_number)
        && **guard == first.with_scalar(Scalar::Bool)
        && (index.lanes().is_none() || index.lanes() == first.lanes())
        && (values.len() == 0 || first.lanes() == index.lanes())
        && values.all(|value| value == first)
}

fn takes_atomic(op: AtomicOp, operands: &[&Type]) -> bool {
    match (op, operands) {
        (AtomicOp::CompareExchange, [a, b]) => a == b && is(a, is_number),
        (AtomicOp::Exchange, [a]) => is(a, is_number),
        (_, [a]) => op.combiner().is_some_and(|op| op.result_type(&[a, a]).is_some()),
        _ => false,
    }
}

impl Op {
    /// The result's type, if the operands are right and settle it.
    pub fn result_type(self, args: &[&Type]) -> Option<Type> {
        let same = |count: usize, class| {
            let fits = args.len() == count && args.iter().all(|arg| *arg == args[0]);
            (fits && is(args[0], class)).then(|| args[0].clone())
        };
        let compare = |class| Some(same(2, class)?.with_scalar(Scalar::Bool));
        let when = |condition: bool, ty: &Type| condition.then(|| ty.clone());
        match (self.rule(), self, args) {
            (Rule::IntUnary, ..) => same(1, Scalar::is_int),
            (Rule::IntBinary, ..) => same(2, Scalar::is_int),
            (Rule::Logic, ..) => same(2, is_bits),
            (Rule::Equality, ..) => compare(is_bits),
            (Rule::IntCompare, ..) => compare(Scalar::is_int),
            (Rule::FloatUnary, ..) => same(1, Scalar::is_float),
            (Rule::FloatBinary, ..) => same(2, Scalar::is_float),
            (Rule::FloatTernary, ..) => same(3, Scalar::is_float),
            (Rule::FloatCompare, ..) => compare(Scalar::is_float),
            (Rule::Select, _, [test, a, b]) => {
                when(a == b && (**test == Type::BOOL || **test == a.with_scalar(Scalar::Bool)), a)
            }
            (_, Op::Extract(index), [aggregate]) => Some(aggregate.member(index)?.0),
            (_, Op::Field(index), [Type::Pointer(to)]) => Some(Type::pointer(to.member(index)?.0)),
            (Rule::Element, _, [base, indices @ ..]) if indices.iter().all(|ty| is_index(ty)) => {
                match (base, base.target()?, indices.len()) {
                    (Type::View(element), _, 1) | (_, Type::Array(element, _), 1) => {
                        Some(Type::Pointer(element.clone()))
                    }
                    (Type::Pointer(_), Type::Matrix(matrix), 2) => {
                        Some(Type::pointer(matrix.element.into()))
                    }
                    _ => None,
                }
            }
            (Rule::Index, _, [Type::NdArray(array), indices @ ..]) => {
                when(are_sizes(array, indices), &array.element)
            }
            (_, Op::Extent(axis), [Type::NdArray(array)]) => {
                when(axis < array.rank.into(), &array.size.into())
            }
            (Rule::Sizes, _, [a, b]) => when(a == b && is_index(a), a),
            (Rule::TableOf, _, [Type::Any(_)]) => Some(Type::I32),
            (Rule::Length, _, [Type::View(_)]) => Some(Type::I64),
            (Rule::Slice, _, [view @ Type::View(_), start, length]) => {
                when(is_index(start) && is_index(length), view)
            }
            (Rule::Known, _, [view @ Type::View(_)]) => Some((*view).clone()),
            (Rule::ToInteger, _, [Type::Pointer(_) | Type::View(_)]) => Some(Type::I64),
            (Rule::Load, _, [Type::Pointer(to)]) => Some((**to).clone()),
            (_, Op::Atomic(op), [Type::Pointer(to), operands @ ..]) => {
                when(takes_atomic(op, operands) && *operands[0] == **to, to)
            }
            (_, Op::Update(op), [_, _, _, operands @ ..]) if takes_atomic(op, operands) => {
                let one_index_each = args[1].lanes() == operands[0].lanes();
                when(one_index_each && reaches(&args[..3], [operands[0]].into_iter()), operands[0])
            }
            (Rule::MemoryId, _, [Type::Memory(_)]) | (Rule::Query, _, []) => Some(Type::I32),
            (Rule::Flag, _, []) | (Rule::MaskTest, _, [Type::Lanes(Scalar::Bool, _)]) => {
                Some(Type::BOOL)
            }
            (Rule::Locate, _, [Type::Memory(_)]) => Some(Type::I64),
            (Rule::Hint, _, [Type::Scalar(Scalar::Bool)]) => Some(Type::BOOL),
            (Rule::Ballot, _, [Type::Scalar(Scalar::Bool)]) => Some(Type::I32),
            (Rule::MaskBits, _, [Type::Lanes(Scalar::Bool, _)]) => Some(Type::I32),
            (Rule::Shuffle, _, [value, Type::Scalar(Scalar::I32)]) => Some((*value).clone()),
            (Rule::Elect, _, [Type::Scalar(Scalar::Bool), Type::Scalar(value)]) => {
                Some((*value).into())
            }
            (_, Op::BallotAmong, _) => when(args == [&Type::I32, &Type::BOOL], &Type::I32),
            (_, Op::ShuffleAmong, _) => when(args == [&Type::I32; 3], &Type::I32),
            (Rule::Lane, _, [Type::Lanes(scalar, _), Type::Scalar(Scalar::I32)]) => {
                Some(Type::Scalar(*scalar))
            }
            (Rule::Permute, _, [Type::Lanes(Scalar::I32, lanes), sources @ ..]) => {
                let first = sources.first()?;
                let alike = sources.iter().all(|source| source == first);
                when(
                    alike && first.lanes() == Some(*lanes) && sources.len().is_power_of_two(),
                    first,
                )
            }
            _ => None,
        }
    }

    /// Whether an instruction with these operands and results keeps its operation's rule.
    /// This says nothing of calls, regions and exits.
    pub fn accepts(self, args: &[&Type], results: &[&Type]) -> bool {
        let converts = |from, to, widths: fn(&u32, &u32) -> bool| match (args, results) {
            ([a], [b]) if is(a, from) && is(b, to) && a.lanes() == b.lanes() => {
                a.scalar().zip(b.scalar()).is_some_and(|(a, b)| widths(&a.bits(), &b.bits()))
            }
            _ => false,
        };
        match (self.rule(), args, results) {
            (Rule::Widen, ..) => converts(is_bits, Scalar::is_int, u32::lt),
            (Rule::Narrow, ..) => converts(Scalar::is_int, Scalar::is_int, u32::gt),
            (Rule::IntToFloat, ..) => converts(Scalar::is_int, Scalar::is_float, |_, _| true),
            (Rule::FloatToInt, ..) => converts(Scalar::is_float, Scalar::is_int, |_, _| true),
            (Rule::FloatToFloat, ..) => converts(Scalar::is_float, Scalar::is_float, u32::ne),
            (Rule::Bitcast, ..) => converts(is_number, is_number, u32::eq),
            (Rule::Construct, _, [whole]) => {
                whole.member_count() == Some(args.len() as u32)
                    && whole.members().zip(args).all(|(member, arg)| member == **arg)
            }
            (Rule::View, [Type::Pointer(to)], [Type::View(element)]) => {
                matches!(&**to, Type::Array(of, _) if of == element)
            }
            (Rule::Store, [Type::Pointer(to), value], []) => **to == **value,
            (Rule::Read, ..) => reaches(args, results.iter().copied()),
            (Rule::Write, [_, _, _, values @ ..], []) => {
                reaches(&args[..3], values.iter().copied())
            }
            (Rule::Prefetch, [Type::Memory(_), index], []) => is_index(index),
            (Rule::Size, [Type::Memory(_)], [size]) => is_index(size),
            (Rule::SpaceCast, [Type::Memory(from)], [Type::Memory(to)]) => {
                (*from == Space::Generic) != (*to == Space::Generic)
            }
            (Rule::Put, [Type::Scalar(Scalar::I32 | Scalar::I64), ..], []) => true,
            (Rule::Print, _, []) => args.iter().all(|arg| matches!(arg, Type::Scalar(_))),
            (
                Rule::Wrap,
                [Type::Memory(Space::Device), start, sizes @ ..],
                [Type::NdArray(array)],
            ) => **start == array.size.into() && are_sizes(array, sizes),
            (Rule::Elements, [Type::NdArray(array)], [Type::Memory(Space::Device), start]) => {
                **start == array.size.into()
            }
            (Rule::Allocate, sizes, [Type::Memory(Space::Device)])
            | (Rule::Output, [Type::Memory(Space::Device), sizes @ ..], []) => {
                sizes.iter().all(|size| is_index(size))
            }
            (Rule::Launch, [x, y, z, rest @ ..], []) => {
                let mut memories = rest.iter().skip_while(|ty| matches!(ty, Type::Scalar(_)));
                [*x, *y, *z] == [&Type::I32; 3]
                    && memories.all(|ty| **ty == Type::Memory(Space::Device))
            }
            (Rule::Splat, [Type::Scalar(from)], [Type::Lanes(to, _)]) => from == to,
            (Rule::Local, [], [Type::Pointer(_)])
            | (Rule::Assemble, [Type::Scalar(Scalar::I32), _], [Type::Any(_)])
            | (Rule::Address, [Type::Memory(_)], [Type::Pointer(_)])
            | (Rule::View, [Type::Memory(_)], [Type::View(_)])
            | (Rule::Cast, [Type::View(_)], [Type::View(_)])
            | (Rule::Aligned, [Type::View(_)], [])
            | (Rule::FromInteger, [Type::Scalar(Scalar::I64)], [Type::Pointer(_)])
            | (Rule::Clear, [Type::Memory(Space::Private | Space::Shared)], [])
            | (Rule::MemoryOf, [Type::Scalar(Scalar::I32)], [Type::Memory(_)])
            | (Rule::Upload, [Type::Memory(Space::Private)], [Type::Memory(Space::Device)])
            | (Rule::Ownership, [Type::Memory(Space::Device)], [])
            | (Rule::Assert, [Type::Scalar(Scalar::Bool)], [])
            | (Rule::Suspend, [Type::Scalar(Scalar::I32)], [])
            | (Rule::Nullary, [], [])
            | (Rule::Control, ..) => true,
            (_, _, [result]) => self.result_type(args).as_ref() == Some(result),
            _ => false,
        }
    }
}
