//! Lowers expressions that compute a value.

use raddle_ir::{Op, Type, Value, Values};

use super::Lowerer;
use super::place::{Place, Use};
use crate::number;
use crate::tree::{Expr, ExprKind, Yields};
use crate::types::{Computation, DeclRef, Term, Ty};

/// The most scalars in an aggregate that is written out.
const MAX_INITIALISED: u64 = 1 << 20;

impl Lowerer<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let place = self.place(expr, Use::Read);
        self.at(expr.span, |this| this.load(&place))
    }

    /// An expression that is not a place.
    pub(super) fn compute(&mut self, expr: &Expr, ty: Ty) -> Value {
        match &*expr.kind {
            ExprKind::Constant(term) => {
                let term = self.concrete(*term);
                self.constant(term, ty)
            }
            &ExprKind::Float(value) => {
                let number = self.number_of(ty).filter(|&number| number::is_float(number));
                let float = number.map_or(Ty::FLOAT, Ty::scalar);
                let scalar = self.ir_type(float);
                let value = self.b.float(scalar, value);
                self.convert(value, float, ty)
            }
            ExprKind::String(text) => self.string(text),
            ExprKind::Default => self.default_value(ty),
            ExprKind::Zero => self.zero(ty),
            &ExprKind::OnDevice(device) => self.b.op(Op::OnDevice(device), &[]),
            ExprKind::AddressOf(place) => {
                let place = self.place(place, Use::Read);
                let pointer = self.pointer_to(place, Use::Read);
                self.b.op(Op::ToInteger, &[pointer])
            }
            ExprKind::Elementwise(call) => self.elementwise(call, ty),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, ty),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, ty),
            ExprKind::Conditional(test, then, otherwise) => {
                self.conditional(test, then, otherwise, ty)
            }
            ExprKind::Assign(target, value) => self.writing(|this| {
                let (place, value) =
                    (this.place(target, Use::Write), this.value_for(target, value));
                this.at(target.span, |this| this.store(&place, value));
                value
            }),
            ExprKind::Update { place, value, yields } => {
                self.writing(|this| this.update(place, value, *yields))
            }
            ExprKind::Convert(inner) => {
                let (value, from) = (self.value(inner), self.concrete(inner.ty));
                self.convert(value, from, ty)
            }
            ExprKind::Construct(members) => {
                let members = members.iter().map(|member| self.value(member)).collect();
                self.construct(ty, members)
            }
            ExprKind::Flatten(parts) => self.flatten(parts, ty),
            ExprKind::Keep(number, value) => {
                let value = self.value(value);
                self.frame.kept.insert(*number, value);
                value
            }
            ExprKind::Kept(number) => {
                self.frame.kept.get(number).copied().unwrap_or_else(|| self.zero(ty))
            }
            ExprKind::Sequence(parts) => {
                let void = self.void();
                parts.iter().fold(void, |_, part| self.value(part))
            }
            ExprKind::Is { value, subject, target } => {
                let place = value.as_ref().map(|value| self.place(value, Use::Read));
                let (subject, target) = (self.concrete(*subject), self.concrete(*target));
                self.is(place, subject, target)
            }
            ExprKind::As(value) => {
                let (place, from) = (self.place(value, Use::Read), self.concrete(value.ty));
                self.downcast(place, from, ty)
            }
            ExprKind::PackPart(end @ (Computation::First | Computation::Last), pack) => {
                let all = self.pack_values(pack);
                let element = if *end == Computation::First { all.first() } else { all.last() };
                element.copied().unwrap_or_else(|| self.fail(ty, "this pack is empty"))
            }
            ExprKind::Pack(_) | ExprKind::PackPart(..) | ExprKind::Expand(..) => {
                let elements = self.pack_values(expr);
                self.construct(ty, elements)
            }
            ExprKind::Unsupported(what) => {
                self.fail(Ty::VOID, format!("{what}, which is not supported"))
            }
            _ => self
                .fail(Ty::VOID, "this needs something that is not supported in a compute shader"),
        }
    }

    fn constant(&mut self, term: Ty, ty: Ty) -> Value {
        if let Some(items) = self.checker.types.pack_items(term) {
            let types = self.member_types(ty);
            let members =
                items.into_iter().zip(types).map(|(item, ty)| self.constant(item, ty)).collect();
            return self.construct(ty, members);
        }
        match (self.checker.types.as_int(term), self.number_of(ty)) {
            (Some(value), Some(number)) => {
                self.b.bits(number::scalar(number), number::wrap(number, value) as u64)
            }
            _ => self.fail(ty, "this constant cannot be worked out"),
        }
    }

    /// The value for a place. What is assigned to a `precise` variable is not fused.
    fn value_for(&mut self, target: &Expr, value: &Expr) -> Value {
        match *target.root() {
            ExprKind::Local(local)
                if self.frame.body.locals.get(local).is_some_and(|local| local.is_precise) =>
            {
                self.precisely(|this| this.value(value))
            }
            _ => self.value(value),
        }
    }

    pub(super) fn precisely<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_precise, true);
        let result = lower(self);
        self.frame.is_precise = outer;
        result
    }

    fn update(&mut self, target: &Expr, value: &Expr, yields: Yields) -> Value {
        let place = self.place(target, Use::Modify);
        let old = (yields == Yields::Old).then(|| self.load(&place));
        self.frame.updated.push(old.map_or(place.clone(), Place::Value));
        let new = self.value_for(target, value);
        self.frame.updated.pop();
        self.at(target.span, |this| this.store(&place, new));
        old.unwrap_or(new)
    }

    fn conditional(&mut self, test: &Expr, then: &Expr, otherwise: &Expr, ty: Ty) -> Value {
        let test = self.value(test);
        if self.b.ty(test).scalar().is_none() {
            let operands = [test, self.value(then), self.value(otherwise)];
            return self.zip_components(&operands, ty, |this, parts| this.b.op(Op::Select, parts));
        }
        let results = [self.ir_type(ty)];
        let arm = |arm| move |this: &mut Self| Values::from_slice(&[this.value(arm)]);
        self.branch(test, &results, arm(then), arm(otherwise))[0]
    }

    fn too_many(&mut self, ty: Ty) -> Value {
        let message = format!("too many values for `{}`", self.checker.show(ty));
        self.fail(ty, message)
    }

    fn flatten(&mut self, parts: &[Expr], ty: Ty) -> Value {
        let mut components = Values::new();
        for part in parts {
            let value = self.value(part);
            components.extend(self.b.take_apart(value));
        }
        let whole = self.ir_type(ty);
        let (Some((element, _)), true) =
            (whole.member(0), components.len() as u64 <= whole.leaves())
        else {
            return self.too_many(ty);
        };
        let zero = self.b.zero(element.scalar().map_or(Type::I32, Type::from));
        self.b.put_together(&whole, &mut components.into_iter().chain(std::iter::repeat(zero)))
    }

    /// An aggregate from its first members, and the initialisers or defaults of the rest.
    pub(super) fn construct(&mut self, ty: Ty, mut members: Values) -> Value {
        let whole = self.ir_type(ty);
        let count = whole.member_count().unwrap_or(0) as usize;
        if members.len() > count {
            return self.too_many(ty);
        } else if self.is_stopped() || (members.is_empty() && !self.has_member_defaults(ty)) {
            return self.b.zero(whole);
        } else if whole.leaves() > MAX_INITIALISED {
            return self.fail(
                ty,
                format!(
                    "only {MAX_INITIALISED} numbers can be initialised at once, unless all are zero"
                ),
            );
        }
        if let (Term::Array(element, _), true) = (self.checker.types[ty], members.len() < count) {
            let default = self.default_value(element);
            members.resize(count, default);
        }
        self.spend(count / 8);
        let args = self.checker.types.as_named(ty).map(|named| named.args);
        for field in self.checker.fields(ty).unwrap_or_default().into_iter().skip(members.len()) {
            let initialiser = field.decl.filter(|&decl| self.checker.decls.is_defined(decl));
            members.push(match initialiser.zip(args) {
                Some((decl, args)) => self.initial_value(DeclRef { decl, args }),
                None => self.default_value(field.ty),
            });
        }
        self.b.typed(Op::Construct, &members, whole)
    }

    /// What a variable's initialiser gives.
    pub(super) fn initial_value(&mut self, variable: DeclRef) -> Value {
        let place = self.invoke(variable, Vec::new());
        self.load(&place)
    }

    pub(super) fn default_value(&mut self, ty: Ty) -> Value {
        match self.checker.default_constructor(ty).as_ref().and_then(|body| body.as_expr()) {
            Some(call) => self.value(call),
            None => self.construct(ty, Values::new()),
        }
    }

    /// Whether a variable of a type starts with a value although it is given none.
    pub(super) fn has_default(&mut self, ty: Ty) -> bool {
        if self.ir_type(ty).member_count().is_none() || !self.errors.is_empty() {
            return false;
        } else if let Some(&known) = self.types.has_default.get(&ty) {
            return known;
        }
        let has = self.checker.default_constructor(ty).is_some() || self.has_member_defaults(ty);
        self.types.has_default.insert(ty, has);
        has
    }

    fn has_member_defaults(&mut self, ty: Ty) -> bool {
        let fields = self.checker.fields(ty).unwrap_or_default();
        fields
            .iter()
            .any(|field| field.decl.is_some_and(|decl| self.checker.decls.is_defined(decl)))
            || self.inner_types(ty).into_iter().any(|inner| self.has_default(inner))
    }

    pub(super) fn for_element<T>(&mut self, index: usize, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.pack_index.replace(index);
        let result = lower(self);
        self.frame.pack_index = outer;
        result
    }

    /// The elements of a pack or tuple.
    fn pack_values(&mut self, expr: &Expr) -> Values {
        match &*expr.kind {
            ExprKind::Pack(parts) => (parts.iter())
                .flat_map(|part| match self.checker.types[part.ty] {
                    Term::Pack(_) => self.pack_values(part),
                    _ => Values::from_slice(&[self.value(part)]),
                })
                .collect(),
            ExprKind::Expand(pattern, pack) => {
                let pack = self.concrete(*pack);
                let count = self.checker.types.pack_items(pack).map_or(0, |items| items.len());
                (0..count)
                    .map(|index| self.for_element(index, |this| this.value(pattern)))
                    .collect()
            }
            ExprKind::PackPart(computation, pack) => {
                let all = self.pack_values(pack);
                let part = if *computation == Computation::TrimFirst {
                    all.split_first()
                } else {
                    all.split_last()
                };
                part.map_or(Values::new(), |(_, rest)| rest.into())
            }
            _ => {
                let pack = self.value(expr);
                let count = self.b.ty(pack).member_count().unwrap_or(0);
                (0..count).map(|index| self.b.op(Op::Extract(index), &[pack])).collect()
            }
        }
    }
}
