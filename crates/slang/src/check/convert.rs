//! Implicit conversions, what they cost, and the casts that go beyond them.

use raddle_ir::Span;

use super::Checker;
use super::meaning::Overloads;
use super::overload::Match;
use super::shape::{Dims, Shape};
use crate::number;
use crate::syntax::ast::{self, Ident, Name};
use crate::tree::{Expr, ExprKind};
use crate::types::{Term, Ty};

const SPREAD_COST: u32 = 2;
const REARRANGE_COST: u32 = 10;
const INTERFACE_COST: u32 = 50;
const WRAP_COST: u32 = 150;
const GENERAL_COST: u32 = 900;
/// HLSL would rather convert a scalar in any way than spread it.
const HLSL_SPREAD_COST: u32 = 1000;
const TRUNCATE_COST: u32 = 2000;

/// One user-defined conversion may lead to another, but no further.
const MAX_CONVERSION_DEPTH: u32 = 2;
const MAX_BRACE_DEPTH: u32 = 2;

pub enum Conversion {
    None,
    /// An [`ExprKind::Convert`].
    Builtin,
    ToBase,
    ToInterface,
    /// From a constant buffer to what it holds, which may then be converted further.
    Contents,
    Constructor(Box<Match>),
    /// HLSL's `operator T()`, whose result may then be converted further.
    Operator(Box<Match>),
    /// In HLSL, between arrays of different numbers.
    Flattened,
}

impl Checker<'_> {
    pub(super) fn conversion_cost(&mut self, value: &Expr, to: Ty) -> Option<u32> {
        if value.ty == Ty::BRACES {
            // Each level of braces is tried and then checked, so the deeper ones are taken on trust.
            if self.brace_depth == MAX_BRACE_DEPTH {
                return Some(0);
            }
            self.brace_depth += 1;
            let fits = self.attempt(|this| this.coerce(value.clone(), to)).is_ok();
            self.brace_depth -= 1;
            return fits.then_some(0);
        }
        let (_, cost) = self.type_conversion(value.ty, to)?;
        let is_exact = match (&*value.kind, self.types.as_number(to)) {
            (&ExprKind::Constant(term), Some(number))
                if number::scalar(number).is_int() && value.ty == Ty::INT =>
            {
                self.types.as_int(term).is_some_and(|value| number::wrap(number, value) == value)
            }
            _ => false,
        };
        Some(if is_exact { cost / 8 } else { cost })
    }

    pub(super) fn type_conversion(&mut self, from: Ty, to: Ty) -> Option<(Conversion, u32)> {
        if from == to
            || self.types.has_error(from)
            || self.types.has_error(to)
            || self.reduce(from) == self.reduce(to)
        {
            return Some((Conversion::None, 0));
        }
        if let Some(cost) = self.builtin_cost(from, to) {
            return Some((Conversion::Builtin, cost));
        }
        if let Some(contents) = self.block_contents(from)
            && let Some((_, cost)) = self.type_conversion(contents, to)
        {
            return Some((Conversion::Contents, cost + REARRANGE_COST));
        }
        if self.is_existential(to) {
            let is_bound = !matches!(self.types[to], Term::Associated(_));
            let conforms = is_bound && (self.conforms(from, to) || self.is_callable_as(from, to));
            return conforms.then_some((Conversion::ToInterface, INTERFACE_COST));
        }
        if self.is_struct(from) && self.is_struct(to) && self.conforms(from, to) {
            return Some((Conversion::ToBase, INTERFACE_COST));
        }
        if self.is_array_of_others(from, to) {
            return Some((Conversion::Flattened, GENERAL_COST));
        }
        self.implicit_constructor(from, to).or_else(|| self.conversion_operator(from, to))
    }

    pub(super) fn builtin_cost(&mut self, from: Ty, to: Ty) -> Option<u32> {
        let is_null = self.as_library_type(from, "__Null").is_some();
        match (self.types[from], self.types[to]) {
            (_, Term::Pointer(_)) if is_null => return Some(WRAP_COST),
            (_, Term::Vector(element, _)) if element == from && !self.is_hlsl() => {
                return Some(SPREAD_COST);
            }
            (_, Term::Matrix(element, ..)) if element == from => return Some(REARRANGE_COST),
            (Term::Pointer(_), Term::Pointer(Ty::VOID)) => return Some(WRAP_COST),
            (Term::Pointer(_), _) if to == Ty::BOOL => return Some(GENERAL_COST),
            // Arrays of matrices convert between the two orders.
            (Term::Array(a, m), Term::Array(b, n)) if m == n => {
                return self.builtin_cost(a, b).filter(|&cost| cost == 1);
            }
            _ => {}
        }
        let (source, target) = (self.operand_shape(from)?, self.shape(to)?);
        let from_enum = if self.enum_tag(from).is_some() { WRAP_COST } else { 0 };
        Some(
            self.dims_cost(source.dims, target.dims)?
                + self.element_cost(source, target)
                + from_enum,
        )
    }

    fn element_cost(&mut self, from: Shape, to: Shape) -> u32 {
        match (self.types.as_number(from.element), self.types.as_number(to.element)) {
            _ if from.element == to.element => 0,
            (Some(from), Some(to)) => number::conversion_cost(from, to),
            _ => GENERAL_COST,
        }
    }

    fn dims_cost(&mut self, from: Dims, to: Dims) -> Option<u32> {
        let (have, want) = (self.component_count(from), self.component_count(to));
        match (from, to) {
            _ if from == to => Some(0),
            (Dims::Matrix(r, c, _), Dims::Matrix(rows, columns, _))
                if (r, c) == (rows, columns) =>
            {
                Some(1)
            }
            _ if have == Some(1) && want > have && self.is_hlsl() => Some(HLSL_SPREAD_COST),
            (Dims::Scalar, Dims::Vector(_)) => Some(SPREAD_COST),
            (Dims::Vector(_), Dims::Scalar) if have == Some(1) => Some(SPREAD_COST),
            _ if have == Some(1) => Some(REARRANGE_COST),
            _ if have.is_none() || want.is_none() || !self.narrows(from, to) => None,
            _ if have == want => Some(REARRANGE_COST),
            _ => self.is_hlsl().then_some(TRUNCATE_COST),
        }
    }

    /// A constructor that is marked `__implicit_conversion`.
    fn implicit_constructor(&mut self, from: Ty, to: Ty) -> Option<(Conversion, u32)> {
        if self.conversion_depth == MAX_CONVERSION_DEPTH || !self.is_struct(to) {
            return None;
        }
        let mut candidates = self.constructors(to);
        candidates.retain(|found| self.decls[found.decl].has_attribute("__implicit_conversion"));
        let overloads =
            Overloads::new(Ident { name: Name::new("__init"), span: Span::NONE }, candidates, None);
        self.conversion_depth += 1;
        let chosen = self.resolve(&overloads, &[Expr::stand_in(from)]);
        self.conversion_depth -= 1;
        let chosen = chosen.ok()?;
        let stated = self.decls[chosen.callee.decl]
            .modifiers
            .attribute("__implicit_conversion")?
            .args
            .first();
        let cost = match stated.map(|cost| &*cost.kind) {
            Some(ast::ExprKind::Int(cost)) => cost.value.min(GENERAL_COST.into()) as u32,
            _ => WRAP_COST,
        };
        let cost = cost + chosen.cost;
        Some((Conversion::Constructor(Box::new(chosen)), cost))
    }

    /// Converts a value implicitly, or reports that it cannot be.
    pub(super) fn coerce(&mut self, value: Expr, to: Ty) -> Expr {
        let span = value.span;
        if let ExprKind::Braces(items) = *value.kind {
            return self.initialiser_list(to, items, span);
        }
        match self.type_conversion(value.ty, to).map(|(conversion, _)| conversion) {
            Some(Conversion::None) => value,
            Some(Conversion::Builtin) => self.converted(value, to),
            Some(Conversion::ToBase) => self.upcast(value, to).unwrap_or(Expr::error(span)),
            Some(Conversion::ToInterface) => value.wrap(to, ExprKind::ToInterface),
            Some(Conversion::Contents) => {
                let contents = self.dereferenced(value).unwrap_or_else(|value| value);
                self.coerce(contents, to)
            }
            Some(Conversion::Constructor(chosen)) => {
                self.finish_call(*chosen, None, vec![value], span)
            }
            Some(Conversion::Operator(chosen)) => {
                let result = self.finish_call(*chosen, Some(value), Vec::new(), span);
                self.coerce(result, to)
            }
            Some(Conversion::Flattened) => {
                self.flattened_cast(value, to, span).unwrap_or(Expr::error(span))
            }
            None => {
                let (from, wanted) = (self.show(value.ty), self.show(to));
                let error = raddle_ir::Diagnostic::error(
                    span,
                    format!("expected `{wanted}`, found `{from}`"),
                );
                let can_cast = to != Ty::VOID && self.casts_builtin(value.ty, to);
                self.report(if can_cast {
                    error.with_help(format!("cast it: `({wanted})…`"))
                } else {
                    error
                });
                Expr::error(span)
            }
        }
    }

    /// A float literal goes straight to the new type, so that it is rounded once.
    fn converted(&mut self, value: Expr, to: Ty) -> Expr {
        let element = self.shape(to).map(|shape| shape.element);
        match (&*value.kind, element) {
            (ExprKind::Float(_), Some(element))
                if value.ty == Ty::FLOAT
                    && element != Ty::FLOAT
                    && self.is_float_element(element) =>
            {
                let literal = Expr { ty: element, ..value };
                if element == to { literal } else { literal.wrap(to, ExprKind::Convert) }
            }
            _ => value.wrap(to, ExprKind::Convert),
        }
    }

    /// The part of a value that is one of its bases, or the value if it has that type itself.
    pub(super) fn upcast(&mut self, mut value: Expr, base: Ty) -> Option<Expr> {
        let mut seen = Vec::new();
        while value.ty != base && self.reduce(value.ty) != self.reduce(base) {
            seen.push(value.ty);
            let next = self
                .base_struct(value.ty)
                .filter(|next| !seen.contains(next) && seen.len() < 256)?;
            value = value.field(0, next);
        }
        Some(value)
    }

    /// Whether a cast between two types is an [`ExprKind::Convert`].
    pub(super) fn casts_builtin(&mut self, from: Ty, to: Ty) -> bool {
        let is_address = |this: &mut Self, ty| {
            matches!(this.types[ty], Term::Pointer(_))
                || this.as_library_type(ty, "__Null").is_some()
                || this.is_integral(ty)
        };
        match (self.operand_shape(from), self.operand_shape(to)) {
            _ if to == Ty::VOID => true,
            (Some(from), Some(to)) => {
                self.component_count(from.dims) == Some(1) || self.narrows(from.dims, to.dims)
            }
            _ => is_address(self, from) && is_address(self, to) && !self.is_struct(to),
        }
    }

    pub(super) fn casts(&mut self, from: Ty, to: Ty) -> bool {
        self.attempt(|this| this.cast(Expr::stand_in(from), to, Span::NONE)).is_ok()
    }

    pub(super) fn cast(&mut self, value: Expr, to: Ty, span: Span) -> Expr {
        let is_zero =
            matches!(*value.kind, ExprKind::Constant(term) if self.types.as_int(term) == Some(0));
        let is_aggregate = self.is_struct(to) || matches!(self.types[to], Term::Array(..));
        if is_zero && is_aggregate && self.type_conversion(value.ty, to).is_none() {
            let kind = if self.is_hlsl() { ExprKind::Zero } else { ExprKind::Default };
            return Expr::new(kind, to, span);
        }
        self.construct(to, vec![value], span)
    }

    /// `T(value)` where that needs no constructor, or else the value back.
    pub(super) fn plain_cast(&mut self, value: Expr, to: Ty, span: Span) -> Result<Expr, Expr> {
        let cast = if value.ty == Ty::BRACES
            || (!self.is_struct(to) && self.type_conversion(value.ty, to).is_some())
        {
            self.coerce(value, to)
        } else if self.casts_builtin(value.ty, to) {
            self.converted(value, to)
        } else {
            self.flattened_cast(value, to, span)?
        };
        Ok(Expr { span, ..cast })
    }
}
