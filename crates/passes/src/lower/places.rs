//! Lowers pointers, views and locals to memories, indices and guards.
//!
//! A pointer becomes (memory, index, guard) and a view (memory, start, length). Indices count in
//! units of the pointee's alignment. They may wrap, but only where the guard is false or the length
//! is zero: otherwise all that they name lies within the memory.
//!
//! Needs: no large values.
//! Leaves: no pointer, view, `local`, `load`, `store` or `atomic`. Memories are in the generic space.

use cranelift_entity::PrimaryMap;
use raddle_ir::interface::{MatrixOrder, POINTER_OFFSET_BITS};
use raddle_ir::{
    Builder, Global, Inst, Message, MessageId, MessageKind, Module, Op, Rewriter, Scalar, Space,
    Storage, Type, Types, Value,
};

use super::access;
use super::indexed::indexed;
use super::types::{Handled, Lowering, gives, lower_types};
use crate::Target;
use crate::context::Globals;

pub(crate) const GENERIC: Type = Type::Memory(Space::Generic);
const OFFSET_MASK: u64 = (1 << POINTER_OFFSET_BITS) - 1;

pub(crate) fn places(module: &mut Module, target: &Target) {
    for id in module.callees_first() {
        let mut client =
            Places { target, globals: &mut module.globals, messages: &mut module.messages };
        module.functions[id] = lower_types(&module.functions[id], &mut client);
    }
}

/// A lowered pointer or view.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) memory: Value,
    pub(crate) index: Value,
    /// A pointer's guard, or a view's length.
    pub(crate) extent: Value,
}

impl Place {
    fn open(b: &mut Builder, lowered: Value) -> Place {
        let [memory, index, extent] = [0, 1, 2].map(|part| b.op(Op::Extract(part), &[lowered]));
        Place { memory, index, extent }
    }

    fn close(self, b: &mut Builder) -> Value {
        let parts = self.parts();
        b.typed(Op::Construct, &parts, Type::structure(b.types(&parts)))
    }

    pub(super) fn parts(self) -> [Value; 3] {
        [self.memory, self.index, self.extent]
    }

    /// The memory's id, and the offset in bytes as an `i64`.
    pub(super) fn id_and_offset(self, b: &mut Builder, pointee: &Type) -> [Value; 2] {
        let index = b.resize(self.index, Scalar::I64);
        [b.op(Op::MemoryId, &[self.memory]), b.op_with(Op::Mul, index, pointee.align())]
    }
}

/// How many whole elements some bytes hold.
pub(super) fn elements(b: &mut Builder, bytes: Value, element: &Type) -> Value {
    b.op_with(Op::UDiv, bytes, element.size().clamp(1, b.scalar(bytes).ones()))
}

/// Two unsigned integers in the wider of their types.
fn widened(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let wider = b.scalar(x).max(b.scalar(y));
    [b.resize(x, wider), b.resize(y, wider)]
}

/// What is left of a whole after some of it, or zero, in the type of the whole.
pub(super) fn rest(b: &mut Builder, whole: Value, used: Value) -> Value {
    let [wide, used] = widened(b, whole, used);
    let used = b.op(Op::UMin, &[used, wide]);
    let rest = b.op(Op::Sub, &[wide, used]);
    b.resize(rest, b.scalar(whole))
}

/// The lesser of a length and a limit, in the type of the limit.
pub(super) fn at_most(b: &mut Builder, length: Value, limit: Value) -> Value {
    let both = widened(b, length, limit);
    let least = b.op(Op::UMin, &both);
    b.resize(least, b.scalar(limit))
}

/// `start + count * stride`, in the type of `start`.
fn advance(b: &mut Builder, start: Value, count: Value, stride: u64) -> Value {
    let count = b.resize(count, b.scalar(start));
    let distance = b.op_with(Op::Mul, count, stride);
    b.op(Op::Add, &[start, distance])
}

pub(super) fn lowered(ty: &Type, index: Scalar) -> Type {
    ty.replacing(&|ty| match ty {
        Type::Pointer(_) => Some(Type::structure([GENERIC, index.into(), Type::BOOL])),
        Type::View(_) => Some(Type::structure([GENERIC, index.into(), index.into()])),
        _ => None,
    })
}

struct Places<'a> {
    target: &'a Target,
    globals: &'a mut Globals,
    messages: &'a mut PrimaryMap<MessageId, Message>,
}

impl Lowering for Places<'_> {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([lowered(ty, self.target.index())])
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let args = r.get_all(&data.args);
        let made = || old.pointee(data.results[0]);
        let place = match (data.op, data.args.first().map(|&first| old.ty(first))) {
            (Op::Local, _) => self.local(r, made()),
            (Op::Address, _) => self.address(r, args[0], made()),
            (Op::View, Some(Type::Memory(_))) => self.whole(r, args[0], made()),
            (Op::FromInteger, _) => self.forged(r, args[0], made()),
            (_, Some(Type::Pointer(_) | Type::View(_))) => return self.on_place(r, inst, &args),
            _ => return Handled::No,
        };
        let value = place.close(r);
        gives(r, inst, value)
    }
}

impl Places<'_> {
    /// An instruction whose first operand is a pointer or a view.
    fn on_place(&mut self, r: &mut Rewriter<'_>, inst: Inst, args: &[Value]) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let (ty, pointee) = (old.ty(data.args[0]), old.pointee(data.args[0]));
        let place = Place::open(r, args[0]);
        let result = match data.op {
            Op::Field(index) => field(r, place, pointee, index).close(r),
            Op::Element
                if !self.target.checks()
                    && let Some(run) = whole_run(r, inst) =>
            {
                run.close(r)
            }
            Op::Element => self.element(r, place, ty, &args[1..]).close(r),
            Op::ElementIfAny => element_of_view(r, place, pointee, args[1], Op::ULt).close(r),
            Op::View => view_of_array(r, place, pointee).close(r),
            Op::Length => r.resize(place.extent, Scalar::I64),
            Op::Slice => slice(r, place, pointee, args[1], args[2]).close(r),
            Op::Cast => cast(r, place, pointee, old.pointee(data.results[0])).close(r),
            Op::ToInteger => to_integer(r, place, ty),
            Op::Load(kind) => access::load(r, place, pointee, kind),
            Op::Atomic(op) => r.op(Op::Update(op), &[&place.parts(), &args[1..]].concat()),
            Op::Store(kind) => {
                access::store(r, place, pointee, kind, args[1]);
                return Handled::Yes;
            }
            Op::Aligned(bytes) => {
                self.assert_aligned(r, place, pointee, bytes);
                return Handled::Yes;
            }
            _ => return Handled::No,
        };
        gives(r, inst, result)
    }

    fn local(&mut self, b: &mut Builder, ty: &Type) -> Place {
        let storage = Storage::Private { size: ty.size() };
        let global = self.globals.push(Global { name: "local".into(), storage, span: b.span });
        let memory = b.global(global, Space::Private);
        b.effect(Op::Clear, &[memory]);
        self.address(b, memory, ty)
    }

    fn address(&self, b: &mut Builder, memory: Value, ty: &Type) -> Place {
        let whole = self.whole(b, memory, ty);
        let fits = if ty.size() == 0 { b.bool(true) } else { b.op_with(Op::Ne, whole.extent, 0) };
        Place { extent: fits, ..whole }
    }

    /// A view of all of a memory.
    fn whole(&self, b: &mut Builder, mut memory: Value, element: &Type) -> Place {
        let index = Type::from(self.target.index());
        let bytes = match b.as_global(memory).and_then(|global| self.globals[global].size()) {
            Some(size) => b.bits(index.clone(), size),
            None => b.typed(Op::Size, &[memory], index.clone()),
        };
        if *b.ty(memory) != GENERIC {
            memory = b.typed(Op::SpaceCast, &[memory], GENERIC);
        }
        Place { memory, index: b.zero(index), extent: elements(b, bytes, element) }
    }

    fn bounds_test(&self) -> Op {
        if self.target.checks() { Op::InBounds } else { Op::ULt }
    }

    fn is_below(&self, b: &mut Builder, index: Value, length: Value) -> Value {
        let operands = widened(b, index, length);
        b.op(self.bounds_test(), &operands)
    }

    fn element(&self, b: &mut Builder, base: Place, ty: &Type, indices: &[Value]) -> Place {
        let strides = match (ty, ty.target()) {
            (Type::View(element), _) => {
                return element_of_view(b, base, element, indices[0], self.bounds_test());
            }
            (_, Some(Type::Array(element, _))) => [element.size() / element.align(), 0],
            (_, Some(Type::Matrix(m))) if m.order == MatrixOrder::RowMajor => [m.columns.into(), 1],
            (_, Some(Type::Matrix(m))) => [1, m.rows.into()],
            _ => unreachable!("`element` takes a view, or a pointer to an array or a matrix"),
        };
        let counts = ty.target().into_iter().flat_map(Type::dimensions);
        indices.iter().zip(counts).zip(strides).fold(base, |place, ((&at, count), stride)| {
            let count = b.i32(count);
            let is_within = self.is_below(b, at, count);
            let extent = b.op(Op::And, &[place.extent, is_within]);
            Place { index: advance(b, place.index, at, stride), extent, ..place }
        })
    }

    fn forged(&self, b: &mut Builder, bits: Value, pointee: &Type) -> Place {
        let index = self.target.index();
        if !self.target.checks()
            && index == Scalar::I32
            && let Some(place) = indexed(b, bits, pointee)
        {
            return place;
        }
        let id = b.op_with(Op::LShr, bits, POINTER_OFFSET_BITS.into());
        let (id, offset) = (b.resize(id, Scalar::I32), b.op_with(Op::And, bits, OFFSET_MASK));
        let memory = b.typed(Op::MemoryOf, &[id], GENERIC);
        let size = b.typed(Op::Size, &[memory], index.into());
        let last_byte = b.op_with(Op::Add, offset, pointee.size().clamp(1, 2 * OFFSET_MASK) - 1);
        let start = b.op_with(Op::UDiv, offset, pointee.align());
        Place { memory, index: b.resize(start, index), extent: self.is_below(b, last_byte, size) }
    }

    fn assert_aligned(&mut self, b: &mut Builder, view: Place, element: &Type, bytes: u32) {
        let offset = b.op_with(Op::Mul, view.index, element.align());
        let excess = b.op_with(Op::URem, offset, bytes.max(1).into());
        let is_aligned = b.op_with(Op::Eq, excess, 0);
        if b.as_bits(is_aligned) != Some(1) {
            let text = format!("the offset is not a multiple of {bytes} bytes");
            let (kind, arguments) = (MessageKind::MisalignedView, Vec::new());
            let message = self.messages.push(Message { kind, text, arguments, span: b.span });
            b.effect(Op::Assert(message), &[is_aligned]);
        }
    }
}

fn element_of_view(b: &mut Builder, view: Place, element: &Type, at: Value, test: Op) -> Place {
    let index = advance(b, view.index, at, element.size() / element.align());
    let operands = widened(b, at, view.extent);
    Place { index, extent: b.op(test, &operands), ..view }
}

fn field(b: &mut Builder, base: Place, whole: &Type, index: u32) -> Place {
    let (member, offset) = whole.member(index).expect("the member exists");
    let start = b.op_with(Op::Mul, base.index, whole.align() / member.align());
    Place { index: b.op_with(Op::Add, start, offset / member.align()), ..base }
}

fn view_of_array(b: &mut Builder, pointer: Place, array: &Type) -> Place {
    let index = b.scalar(pointer.index);
    let [count, none] = [array.dimensions()[0], 0].map(|length| b.bits(index, length.into()));
    Place { extent: b.op(Op::Select, &[pointer.extent, count, none]), ..pointer }
}

/// The start is not cut down, so that it stays a plain sum. Past the end, the length is zero.
fn slice(b: &mut Builder, view: Place, element: &Type, start: Value, length: Value) -> Place {
    let room = rest(b, view.extent, start);
    let index = advance(b, view.index, start, element.size() / element.align());
    Place { index, extent: at_most(b, length, room), ..view }
}

/// The first element of a slice of scalars that is cast to arrays of just its length. It exists if
/// the slice was not cut down, which takes one comparison to tell.
fn whole_run(r: &mut Rewriter<'_>, element: Inst) -> Option<Place> {
    let (old, args) = (r.old, &r.old[element].args);
    let (Op::Cast, &[slice]) = old.expression(args[0])? else { return None };
    let (Op::Slice, &[view, start, length]) = old.expression(slice)? else { return None };
    let (count, scalar) = (u32::try_from(old.as_bits(length)?).ok()?, old.pointee(view).scalar()?);
    if old.as_bits(args[1]) != Some(0) || *old.pointee(args[0]) != Type::array(scalar.into(), count)
    {
        return None;
    }
    let (view, start, more) = (r.get(view), r.get(start), r.i32(count.checked_sub(1)?));
    let view = Place::open(r, view);
    let starts = rest(r, view.extent, more);
    let operands = widened(r, start, starts);
    Some(Place {
        index: advance(r, view.index, start, 1),
        extent: r.op(Op::ULt, &operands),
        ..view
    })
}

fn cast(b: &mut Builder, view: Place, from: &Type, to: &Type) -> Place {
    let index = match from.align() >= to.align() {
        true => b.op_with(Op::Mul, view.index, from.align() / to.align()),
        false => b.op_with(Op::UDiv, view.index, to.align() / from.align()),
    };
    let bytes = b.op_with(Op::Mul, view.extent, from.size());
    Place { index, extent: elements(b, bytes, to), ..view }
}

fn to_integer(b: &mut Builder, place: Place, ty: &Type) -> Value {
    let [id, offset] = place.id_and_offset(b, ty.target().expect("a pointer or a view"));
    let id = b.resize(id, Scalar::I64);
    let high = b.op_with(Op::Shl, id, POINTER_OFFSET_BITS.into());
    let low = b.op_with(Op::And, offset, OFFSET_MASK);
    let (bits, null) = (b.op(Op::Or, &[high, low]), b.zero(Type::I64));
    if matches!(ty, Type::View(_)) { bits } else { b.op(Op::Select, &[place.extent, bits, null]) }
}
