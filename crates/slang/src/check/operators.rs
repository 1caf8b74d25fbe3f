//! Checks operators. On numbers, vectors and matrices they are built in, and need no overloading.

use raddle_ir::Span;

use super::Checker;
use super::lookup::Candidates;
use super::meaning::Overloads;
use super::overload::Failure;
use super::shape::{Dims, Shape};
use crate::decls::DeclId;
use crate::syntax::ast::{BinaryOp, Ident, Keyword, Name, UnaryOp};
use crate::tree::{Expr, ExprKind, Yields};
use crate::types::{Term, Ty, Tys};

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Eq | Ne | Lt | Le | Gt | Ge)
}

impl Checker<'_> {
    fn operator_name(&mut self, symbol: &'static str) -> Name {
        *self
            .memos
            .operator_names
            .entry(symbol)
            .or_insert_with(|| Name::new(&format!("operator{symbol}")))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Expr, span: Span) -> Expr {
        use UnaryOp::*;
        if self.types.has_error(operand.ty) {
            return Expr::error(span);
        }
        let shape = match (op, self.operand_shape(operand.ty)) {
            (AddressOf, _) => {
                self.keep_in_memory(&operand);
                let ty = self.types.intern(Term::Pointer(operand.ty));
                return Expr::new(ExprKind::AddressOf(operand), ty, span);
            }
            (Deref, _) => match self.dereferenced(operand) {
                Ok(target) => return Expr { span, ..target },
                Err(operand) => return self.overloaded(op.symbol(), vec![operand], span),
            },
            (PreIncrement | PreDecrement | PostIncrement | PostDecrement, _) => {
                return self.step(op, operand, span);
            }
            (Not, None) if matches!(self.types[operand.ty], Term::Pointer(_)) => {
                Shape { element: Ty::BOOL, dims: Dims::Scalar }
            }
            (_, Some(shape)) if op != BitNot || !self.is_float_element(shape.element) => shape,
            _ => return self.overloaded(op.symbol(), vec![operand], span),
        };
        let ty = match (op, shape.element) {
            (BitNot, _) if self.enum_tag(operand.ty).is_some() => operand.ty,
            (Not, _) => self.shaped(Ty::BOOL, shape.dims),
            (BitNot, Ty::BOOL) if !self.is_hlsl() => return self.unary(Not, operand, span),
            (_, Ty::BOOL) => self.shaped(Ty::INT, shape.dims),
            _ => self.shaped(shape.element, shape.dims),
        };
        Expr::new(ExprKind::Unary(op, self.coerce(operand, ty)), ty, span)
    }

    /// `++` and `--`.
    fn step(&mut self, op: UnaryOp, place: Expr, span: Span) -> Expr {
        let is_postfix = matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
        let name = self.operator_name(op.symbol());
        let mut overloads = self.lookup(name);
        overloads.extend(self.members(place.ty, name));
        let other_form = if is_postfix { Keyword::Prefix } else { Keyword::Postfix };
        overloads.retain(|found| !self.decls[found.decl].has(other_form));
        if let Ok(call) = self.call_operator(name, overloads, std::slice::from_ref(&place), span) {
            return call;
        }
        let one = self.constant(1, Ty::INT, span);
        let is_builtin = self.operand_shape(place.ty).is_some()
            || matches!(self.types[place.ty], Term::Pointer(_));
        let one = if is_builtin || !self.is_abstract(place.ty) {
            one
        } else {
            self.construct(place.ty, vec![one], span)
        };
        let op = if op.symbol() == "++" { BinaryOp::Add } else { BinaryOp::Sub };
        self.update(op, place, one, if is_postfix { Yields::Old } else { Yields::New }, span)
    }

    pub(super) fn assign(&mut self, target: Expr, value: Expr, span: Span) -> Expr {
        if self.as_library_type(target.ty, "Atomic").is_some() && value.ty != target.ty {
            let store = self.object_member(target, Ident { name: Name::new("store"), span }, span);
            return self.call_meaning(store, vec![value], span);
        }
        self.require_writable(&target);
        let ty = target.ty;
        Expr::new(ExprKind::Assign(target, self.coerce(value, ty)), ty, span)
    }

    pub(super) fn compound_assign(
        &mut self,
        op: BinaryOp,
        target: Expr,
        value: Expr,
        span: Span,
    ) -> Expr {
        if self.operand_shape(target.ty).is_none() || self.operand_shape(value.ty).is_none() {
            let name = Name::new(&format!("operator{}=", op.symbol()));
            let operands = [target.clone(), value.clone()];
            let candidates = self.operator_candidates(name, &operands);
            if let Ok(call) = self.call_operator(name, candidates, &operands, span) {
                return call;
            }
        }
        self.update(op, target, value, Yields::New, span)
    }

    fn update(
        &mut self,
        op: BinaryOp,
        place: Expr,
        operand: Expr,
        yields: Yields,
        span: Span,
    ) -> Expr {
        self.require_writable(&place);
        let ty = place.ty;
        let value = self.binary(op, Expr::new(ExprKind::Current, ty, place.span), operand, span);
        let value = if self.enum_tag(ty).is_some() {
            self.cast(value, ty, span)
        } else {
            self.coerce(value, ty)
        };
        Expr::new(ExprKind::Update { place, value, yields }, ty, span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        if self.types.has_error(left.ty) || self.types.has_error(right.ty) {
            return Expr::error(span);
        }
        if op == BinaryOp::Coalesce {
            return self.coalesce(left, right, span);
        }
        let is_address = |this: &Self, ty| matches!(this.types[ty], Term::Pointer(_));
        if is_address(self, left.ty) || is_address(self, right.ty) {
            return self.pointer_binary(op, left, right, span);
        }
        let [left, right] = [left, right]
            .map(|operand| self.dereferenced(operand).unwrap_or_else(|operand| operand));
        let shapes = self.operand_shape(left.ty).zip(self.operand_shape(right.ty));
        match shapes.and_then(|(a, b)| self.operand_type(op, a, b)) {
            Some(shape) if !self.is_overridden(op, &left, &right) => {
                self.builtin_binary(op, left, right, shape, span)
            }
            _ => self.overloaded(op.symbol(), vec![left, right], span),
        }
    }

    /// Whether the user has declared the operator for exactly these built-in types or enums.
    fn is_overridden(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> bool {
        let name = self.operator_name(op.symbol());
        let any_declared = self
            .decls
            .named(DeclId::ROOT, name)
            .last()
            .is_some_and(|&id| !self.decls[id].is_library());
        if self.cx.module == crate::load::ModuleId::LIBRARY
            || !(any_declared || self.enum_tag(left.ty).is_some())
        {
            return false;
        }
        let operands = [left, right].map(|operand| Expr::stand_in(operand.ty));
        self.lookup(name).into_iter().any(|found| {
            let decl = self.decls[found.decl];
            let is_plain = !decl.is_library()
                && (decl.generics.is_none() || self.types.as_number(left.ty).is_none());
            is_plain && self.fit(found, &[], &operands).is_ok_and(|fit| fit.cost == 0)
        })
    }

    /// The type to which both operands are converted, if the operator takes them.
    fn operand_type(&mut self, op: BinaryOp, left: Shape, right: Shape) -> Option<Shape> {
        use BinaryOp::*;
        let dims = self.common_dims(left.dims, right.dims)?;
        // Slang compares vectors of generic floats or integers as wholes, through `IComparable`.
        let is_generic =
            is_comparison(op) && dims != Dims::Scalar && self.types.has_params(left.element);
        if is_generic
            && ["IFloat", "IInteger"]
                .into_iter()
                .any(|kind| self.conforms_to_library(left.element, kind))
        {
            return None;
        }
        let is_bitwise = matches!(op, Shl | Shr | BitAnd | BitOr | BitXor);
        if is_bitwise
            && (self.is_float_element(left.element) || self.is_float_element(right.element))
        {
            return None;
        }
        let element = match op {
            And | Or => Ty::BOOL,
            Shl | Shr => left.element,
            _ => self.common_element(left.element, right.element)?,
        };
        let counts =
            element == Ty::BOOL && !matches!(op, And | Or | BitAnd | BitOr | BitXor | Eq | Ne);
        Some(Shape { element: if counts { Ty::INT } else { element }, dims })
    }

    fn builtin_binary(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        shape: Shape,
        span: Span,
    ) -> Expr {
        use BinaryOp::*;
        let stays_enum = matches!(op, BitAnd | BitOr | BitXor)
            && left.ty == right.ty
            && self.enum_tag(left.ty).is_some();
        let ty = if stays_enum { left.ty } else { self.shaped(shape.element, shape.dims) };
        let (left, right) = (self.coerce(left, ty), self.coerce(right, ty));
        let kind = match op {
            And if ty == Ty::BOOL => ExprKind::Conditional(left, right, self.constant(0, ty, span)),
            Or if ty == Ty::BOOL => ExprKind::Conditional(left, self.constant(1, ty, span), right),
            _ => ExprKind::Binary(op, left, right),
        };
        Expr::new(
            kind,
            if is_comparison(op) { self.shaped(Ty::BOOL, shape.dims) } else { ty },
            span,
        )
    }

    /// Pointers compare as integers. The library moves them and takes their differences.
    fn pointer_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        let ty = match op {
            BinaryOp::And | BinaryOp::Or => Ty::BOOL,
            _ if is_comparison(op) => Ty::scalar(raddle_ir::interface::Number::U64),
            _ => return self.overloaded(op.symbol(), vec![left, right], span),
        };
        let (left, right) = (self.cast(left, ty, span), self.cast(right, ty, span));
        self.binary(op, left, right, span)
    }

    fn coalesce(&mut self, optional: Expr, fallback: Expr, span: Span) -> Expr {
        let Some(&[ty]) = self.as_library_type(optional.ty, "Optional") else {
            return self.fail(optional.span, "the left side of `??` must be an `Optional`");
        };
        let [first, second] = self.two_uses(optional);
        self.conditional(first.field(1, Ty::BOOL), second.field(0, ty), fallback, span)
    }

    /// The functions of an operator's name in scope, and those that the operands' types declare.
    fn operator_candidates(&mut self, name: Name, operands: &[Expr]) -> Candidates {
        let mut candidates = self.lookup(name);
        candidates.retain(|found| found.owner.is_none());
        for operand in operands {
            candidates.extend(self.members(operand.ty, name));
            let home = self.types.as_named(operand.ty).map(|named| self.decls[named.decl].parent);
            if let Some(home) =
                home.filter(|&home| home != DeclId::ROOT && !self.decls[home].is_type_scope())
            {
                candidates.extend(self.namespace_members(home, name));
            }
        }
        candidates
    }

    /// Tries methods of the first operand, and then functions of all the operands.
    fn call_operator(
        &mut self,
        name: Name,
        candidates: Candidates,
        operands: &[Expr],
        span: Span,
    ) -> Result<Expr, Failure> {
        let (mut methods, functions): (Candidates, Candidates) =
            candidates.into_iter().partition(|found| self.signature(found.decl).receiver.is_some());
        methods
            .retain(|found| found.owner.is_some_and(|owner| self.conforms(operands[0].ty, owner)));
        let name = Ident { name, span };
        if let Ok(chosen) = self.resolve(&Overloads::new(name, methods, None), &operands[1..]) {
            return Ok(self.finish_call(
                chosen,
                Some(operands[0].clone()),
                operands[1..].to_vec(),
                span,
            ));
        }
        let chosen = self.resolve(&Overloads::new(name, functions, None), operands)?;
        Ok(self.finish_call(chosen, None, operands.to_vec(), span))
    }

    fn overloaded(&mut self, symbol: &'static str, operands: Vec<Expr>, span: Span) -> Expr {
        let name = self.operator_name(symbol);
        let candidates = self.operator_candidates(name, &operands);
        match self.call_operator(name, candidates.clone(), &operands, span) {
            Ok(call) => call,
            Err(failure @ Failure::Ambiguous(..)) => {
                self.report_failure(
                    failure,
                    &Overloads::new(Ident { name, span }, candidates, None),
                    &operands,
                    span,
                );
                Expr::error(span)
            }
            Err(Failure::NoneFits(_)) => {
                let types: Tys = operands.iter().map(|operand| operand.ty).collect();
                let types: Vec<String> =
                    types.into_iter().map(|ty| format!("`{}`", self.show(ty))).collect();
                self.fail(span, format!("`{symbol}` does not apply to {}", types.join(" and ")))
            }
        }
    }
}
