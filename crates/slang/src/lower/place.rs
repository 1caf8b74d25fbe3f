//! Places: what an expression names, before it is read or written.

use raddle_ir::{Access, Global, Op, Scalar, Type, Value, Values};

use super::Lowerer;
use super::parameters::Bound;
use crate::syntax::ast::AccessorKind;
use crate::tree::{Call, Expr, ExprKind};
use crate::types::{DeclRef, Term, Ty};

#[derive(Clone)]
pub enum Place {
    /// Has no memory, and so is only read.
    Value(Value),
    /// Behind a pointer.
    Memory(Value),
    /// An aggregate of this type whose members lie apart, such as a swizzle.
    Parts(Vec<Place>, Type),
    /// A part of a shader parameter.
    Bound(Bound),
    /// An interface value whose concrete type is known, and which is packed only if it must be.
    Known { value: Value, concrete: Ty, interface: Ty },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    /// All of it is replaced.
    Write,
    Modify,
    /// Its memory is passed on, as to an atomic.
    Refer,
}

/// Copies a temporary to what it stands for.
pub struct WriteBack {
    temporary: Value,
    target: Target,
}

enum Target {
    Place(Place),
    Converted { place: Place, from: Ty, to: Ty },
    Bits { word: Place, offset: u32, width: u32 },
    Setter { setter: DeclRef, args: Vec<Place> },
}

impl Use {
    /// How the whole is used when a part of it is used like this.
    fn of_whole(self) -> Use {
        if self == Use::Write { Use::Modify } else { self }
    }
}

impl Lowerer<'_, '_> {
    /// Writes to the place are complete once [`Lowerer::writing`] has ended.
    pub(super) fn place(&mut self, expr: &Expr, usage: Use) -> Place {
        self.at(expr.span, |this| {
            let ty = this.concrete(expr.ty);
            let place = (!this.is_stopped()).then(|| this.find_place(expr, ty, usage));
            // What failed may have any type, and the code around it must still be well typed.
            place.filter(|_| this.errors.is_empty()).unwrap_or_else(|| Place::Value(this.zero(ty)))
        })
    }

    fn find_place(&mut self, expr: &Expr, ty: Ty, usage: Use) -> Place {
        match &*expr.kind {
            ExprKind::Local(local) => self.local(*local, ty),
            ExprKind::Global(global) => {
                let global = self.concrete_ref(*global);
                self.global(global, ty)
            }
            ExprKind::Current => self.frame.updated.last().cloned().expect("an update encloses it"),
            ExprKind::Field(whole, index) => match &*whole.kind {
                ExprKind::Expand(pattern, _) => {
                    self.for_element(*index as usize, |this| this.place(pattern, usage))
                }
                _ => {
                    let whole = self.place(whole, usage.of_whole());
                    self.member(whole, *index)
                }
            },
            ExprKind::Each(pack) => {
                let index = self.frame.pack_index.take();
                let pack = self.place(pack, usage.of_whole());
                self.frame.pack_index = index;
                self.member(pack, index.unwrap_or(0) as u32)
            }
            ExprKind::Swizzle(whole, members) => {
                let whole = self.place(whole, usage.of_whole());
                let parts =
                    members.iter().map(|&index| self.member(whole.clone(), index)).collect();
                Place::Parts(parts, self.ir_type(ty))
            }
            ExprKind::Index(whole, index) => self.indexed(whole, index, ty, usage),
            ExprKind::Deref(pointer) => {
                let (address, target) = (self.value(pointer), self.ir_type(ty));
                Place::Memory(self.b.typed(Op::FromInteger, &[address], Type::pointer(target)))
            }
            &ExprKind::Bits { ref word, offset, width } => {
                self.bit_field(word, offset, width, ty, usage)
            }
            ExprKind::Convert(inner) if usage != Use::Read => {
                let (place, stored) = (self.place(inner, usage), self.concrete(inner.ty));
                let target = Target::Converted { place: place.clone(), from: ty, to: stored };
                self.stand_in(ty, usage, target, |this| {
                    let value = this.load(&place);
                    this.convert(value, stored, ty)
                })
            }
            ExprKind::Access(access) => self.access(access, ty, usage),
            ExprKind::Call(call) => match self.as_operation(expr) {
                Some((op, left, right)) => Place::Value(self.binary(op, left, right, ty)),
                None => self.call(call),
            },
            ExprKind::DefaultArgument(default) => {
                let default = self.concrete_ref(*default);
                self.invoke(default, Vec::new())
            }
            ExprKind::Through(object, member) => {
                let witness = (self.concrete(object.ty), self.place(object, Use::Read));
                self.frame.witnesses.push(witness);
                let member = self.place(member, usage);
                self.frame.witnesses.pop();
                member
            }
            ExprKind::ToInterface(inner) => {
                let (place, from) = (self.place(inner, Use::Read), self.concrete(inner.ty));
                self.erase(place, from, ty)
            }
            _ => Place::Value(self.compute(expr, ty)),
        }
    }

    pub(super) fn member(&mut self, whole: Place, index: u32) -> Place {
        let (op, value, place): (_, _, fn(Value) -> Place) = match whole {
            Place::Value(value) | Place::Known { value, .. } => {
                (Op::Extract(index), value, Place::Value)
            }
            Place::Memory(pointer) => (Op::Field(index), pointer, Place::Memory),
            Place::Parts(mut parts, _) if (index as usize) < parts.len() => {
                return parts.swap_remove(index as usize);
            }
            Place::Parts(..) => (Op::Extract(index), self.void(), Place::Value),
            Place::Bound(bound) => return self.bound_member(bound, index),
        };
        match op.result_type(&[self.b.ty(value)]) {
            Some(ty) => place(self.b.typed(op, &[value], ty)),
            None => Place::Value(
                self.fail(Ty::VOID, format!("there is no component {index} in this instance")),
            ),
        }
    }

    fn indexed(&mut self, whole: &Expr, index: &Expr, ty: Ty, usage: Use) -> Place {
        let shape = self.concrete(whole.ty);
        if let ExprKind::Index(matrix, row) = &*whole.kind
            && matches!(self.checker.types[matrix.ty], Term::Matrix(..))
        {
            let (place, row, column) =
                (self.place(matrix, usage.of_whole()), self.value(row), self.value(index));
            let shape = self.concrete(matrix.ty);
            return self.element(place, shape, &[row, column], usage).0;
        }
        let (mut place, index) = (self.place(whole, usage.of_whole()), self.value(index));
        if let (Term::Array(_, Ty::UNSIZED), &Place::Memory(start)) =
            (self.checker.types[shape], &place)
        {
            return self.trailing_element(start, index, ty);
        }
        let (Type::Matrix(matrix), row) = (self.ir_type(shape), self.ir_type(ty)) else {
            return self.element(place, shape, &[index], usage).0;
        };
        let mut parts = Vec::new();
        for column in 0..matrix.columns {
            let column = self.b.i32(column.into());
            let (part, whole) = self.element(place, shape, &[index, column], usage);
            place = whole;
            parts.push(part);
        }
        Place::Parts(parts, row)
    }

    /// An element of a struct's last field `T a[]`, which runs on to the end of its memory.
    fn trailing_element(&mut self, start: Value, index: Value, element: Ty) -> Place {
        let (start, index) =
            (self.b.op(Op::ToInteger, &[start]), self.b.resize(index, Scalar::I64));
        let (size, element) = (self.size_of(element), self.ir_type(element));
        let offset = self.b.op_with(Op::Mul, index, size);
        let address = self.b.op(Op::Add, &[start, offset]);
        Place::Memory(self.b.typed(Op::FromInteger, &[address], Type::pointer(element)))
    }

    /// An element of an array, vector or matrix, and the whole, which may have moved to memory.
    fn element(&mut self, whole: Place, ty: Ty, indices: &[Value], usage: Use) -> (Place, Place) {
        let sizes = self.ir_type(ty).dimensions();
        if !self.errors.is_empty() {
            return (whole.clone(), whole);
        }
        let known = indices.iter().zip(sizes).try_fold(0, |before, (&index, size)| {
            self.b.as_bits(index).filter(|&at| at < size.into()).map(|at| before * size + at as u32)
        });
        if let Some(index) = known {
            return (self.member(whole.clone(), index), whole);
        }
        if let (Place::Bound(array), &[index], Use::Read) = (&whole, indices, usage)
            && let Some(chosen) = self.choose_resource(array, index)
        {
            return (Place::Value(chosen), whole);
        }
        let pointer = self.pointer_to(whole, usage);
        let element = self.b.op(Op::Element, &[&[pointer], indices].concat());
        (Place::Memory(element), Place::Memory(pointer))
    }

    /// The place's memory, or else that of a copy.
    pub(super) fn pointer_to(&mut self, place: Place, usage: Use) -> Value {
        let own = match &place {
            &Place::Memory(pointer) => Some(pointer),
            Place::Bound(part) if usage == Use::Read => self.bound_pointer(part),
            _ => None,
        };
        if let Some(pointer) = own {
            return pointer;
        }
        let value = self.load(&place);
        if usage == Use::Read {
            return self.constant_pointer(value).unwrap_or_else(|| self.spill(value));
        }
        let temporary = self.spill(value);
        if matches!(place, Place::Parts(..)) {
            self.frame.write_backs.push(WriteBack { temporary, target: Target::Place(place) });
        }
        temporary
    }

    pub(super) fn spill(&mut self, value: Value) -> Value {
        let pointer = self.new_local(self.b.ty(value).clone());
        self.b.store(pointer, value);
        pointer
    }

    pub(super) fn new_local(&mut self, ty: Type) -> Value {
        self.not_constant();
        self.b.local(ty)
    }

    /// A temporary that is written back to a target. `read` gives its first value.
    fn stand_in(
        &mut self,
        ty: Ty,
        usage: Use,
        target: Target,
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Place {
        let temporary = if usage == Use::Write {
            let ty = self.ir_type(ty);
            self.new_local(ty)
        } else {
            let value = read(self);
            self.spill(value)
        };
        self.frame.write_backs.push(WriteBack { temporary, target });
        Place::Memory(temporary)
    }

    /// Runs `write`, and then completes its writes to places that are not memory.
    pub(super) fn writing<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.frame.write_backs.len();
        let result = write(self);
        for WriteBack { temporary, target } in
            self.frame.write_backs.split_off(before).into_iter().rev()
        {
            if !self.is_stopped() {
                let value = self.b.load(temporary);
                self.write_back(value, target);
            }
        }
        result
    }

    fn write_back(&mut self, value: Value, target: Target) {
        match target {
            Target::Place(place) => self.store(&place, value),
            Target::Converted { place, from, to } => {
                let value = self.convert(value, from, to);
                self.store(&place, value);
            }
            Target::Bits { word, offset, width } => {
                let old = self.load(&word);
                let mask = u64::MAX.unbounded_shr(64 - width).unbounded_shl(offset);
                let value = self.b.resize(value, self.b.scalar(old));
                let moved = self.b.op_with(Op::Shl, value, offset.into());
                let (new, kept) =
                    (self.b.op_with(Op::And, moved, mask), self.b.op_with(Op::And, old, !mask));
                let merged = self.b.op(Op::Or, &[kept, new]);
                self.store(&word, merged);
            }
            Target::Setter { setter, mut args } => {
                args.push(Place::Value(value));
                self.invoke(setter, args);
            }
        }
    }

    fn bit_field(&mut self, word: &Expr, offset: u32, width: u32, ty: Ty, usage: Use) -> Place {
        let word = self.place(word, usage.of_whole());
        let is_signed = self.number_of(ty).is_some_and(crate::number::is_signed);
        let read = |this: &mut Self| {
            let (word, Some(scalar), false) =
                (this.load(&word), this.ir_type(ty).scalar(), width == 0 || this.is_stopped())
            else {
                return this.zero(ty);
            };
            let bits = this.b.scalar(word).bits();
            let top = this.b.op_with(Op::Shl, word, (bits - offset - width).into());
            let field = this.b.op_with(
                if is_signed { Op::AShr } else { Op::LShr },
                top,
                (bits - width).into(),
            );
            this.b.resize(field, scalar)
        };
        match usage {
            Use::Read => Place::Value(read(self)),
            _ => self.stand_in(ty, usage, Target::Bits { word: word.clone(), offset, width }, read),
        }
    }

    fn access(&mut self, access: &Call, ty: Ty, usage: Use) -> Place {
        let property = self.concrete_ref(access.callee);
        let accessor = |kind| {
            self.checker
                .decls
                .accessor(property.decl, kind)
                .map(|decl| DeclRef { decl, ..property })
        };
        let (getter, setter, by_ref) =
            (accessor(AccessorKind::Get), accessor(AccessorKind::Set), accessor(AccessorKind::Ref));
        // A texel's memory may hold another format than its type, and so serves only atomics.
        let is_for_atomics =
            |by_ref: &DeclRef| self.checker.decls[by_ref.decl].is_marked("__atomic");
        let by_ref = by_ref.filter(|by_ref| usage == Use::Refer || !is_for_atomics(by_ref));
        let reader = getter.or(by_ref);
        match (usage, reader, setter, by_ref) {
            (Use::Read, Some(reader), ..) => self.writing(|this| {
                let args = this.arguments(reader, &access.args, usage);
                this.invoke(reader, args)
            }),
            (Use::Modify | Use::Refer, .., Some(by_ref)) | (Use::Write, _, None, Some(by_ref)) => {
                let args = self.arguments(by_ref, &access.args, Use::Modify);
                self.invoke(by_ref, args)
            }
            (Use::Write, _, Some(setter), _)
            | (Use::Modify | Use::Refer, Some(_), Some(setter), _) => {
                let args = self.arguments(setter, &access.args, Use::Modify);
                self.stand_in(ty, usage, Target::Setter { setter, args: args.clone() }, |this| {
                    let place = this.invoke(reader.unwrap_or(setter), args);
                    this.load(&place)
                })
            }
            // Only a method that may or may not write its object asks this of a read-only one.
            (_, Some(_), ..) => self.access(access, ty, Use::Read),
            _ => Place::Value(self.fail(ty, "this can be written, but not read")),
        }
    }

    /// The pointer, view or memory from which a pointer or view was made, step by step.
    fn origins(&self, pointer: Value) -> impl Iterator<Item = Value> {
        use Op::*;
        std::iter::successors(Some(pointer), |&value| match self.b.expression(value)? {
            (
                Field(_) | Element | ElementIfAny | Address | View | Slice | Cast | Extract(_),
                args,
            ) => Some(args[0]),
            _ => None,
        })
    }

    fn access_of(&self, pointer: Value) -> Access {
        let is_coherent = |value| {
            self.coherent.contains(&value)
                || self.b.as_global(value).is_some_and(|id| self.globals.coherent.contains(&id))
        };
        if self.origins(pointer).any(is_coherent) { Access::Coherent } else { Access::Plain }
    }

    fn global_behind(&self, pointer: Value) -> Option<&Global> {
        Some(&self.module.globals[self.b.as_global(self.origins(pointer).last()?)?])
    }

    pub(super) fn is_read_only(&self, pointer: Value) -> bool {
        self.global_behind(pointer).is_some_and(|global| !global.is_writable())
    }

    /// A read-only buffer can still change, where it overlaps a writable one.
    pub(super) fn never_changes(&self, pointer: Value) -> bool {
        let global = self.global_behind(pointer);
        global.is_some_and(|global| !global.is_writable() && global.buffer_id().is_none())
    }

    pub(super) fn load(&mut self, place: &Place) -> Value {
        match place {
            &Place::Value(value) => value,
            &Place::Memory(pointer) => self
                .folded_load(pointer)
                .unwrap_or_else(|| self.b.op(Op::Load(self.access_of(pointer)), &[pointer])),
            Place::Parts(parts, ty) => {
                let members: Values = parts.iter().map(|part| self.load(part)).collect();
                self.b.typed(Op::Construct, &members, ty.clone())
            }
            Place::Bound(bound) => self.load_bound(bound),
            &Place::Known { value, concrete, interface } => self.pack(value, concrete, interface),
        }
    }

    /// The checker lets only a temporary be written where there is no memory, so that is dropped.
    pub(super) fn store(&mut self, place: &Place, value: Value) {
        match place {
            &Place::Memory(pointer) if !self.is_read_only(pointer) => {
                self.b.effect(Op::Store(self.access_of(pointer)), &[pointer, value]);
            }
            Place::Parts(parts, _) => {
                for (index, part) in (0..).zip(parts) {
                    let member = self.member(Place::Value(value), index);
                    let member = self.load(&member);
                    self.store(part, member);
                }
            }
            _ => {}
        }
    }
}
