//! Makes values of a given type: `T(a, b)`, `{ a, b }`, and default constructors.

use std::collections::VecDeque;
use std::sync::Arc;

use raddle_ir::Span;

use super::Checker;
use super::lookup::Candidates;
use super::meaning::Overloads;
use super::overload::Failure;
use super::shape::{Dims, Shape};
use crate::decls::DeclKind;
use crate::syntax::ast::{Ident, Name};
use crate::tree::{Body, Expr, ExprKind, Stmt};
use crate::types::{Term, Ty};

impl Checker<'_> {
    /// A type's constructors. Those of a base are not inherited.
    pub(super) fn constructors(&mut self, ty: Ty) -> Candidates {
        let mut found = self.members(ty, Name::new("__init"));
        found.retain(|found| found.owner == Some(ty));
        found
    }

    pub(super) fn construct(&mut self, ty: Ty, mut args: Vec<Expr>, span: Span) -> Expr {
        if self.types.has_error(ty) || args.iter().any(|arg| self.types.has_error(arg.ty)) {
            return Expr::error(span);
        }
        let takes_braces =
            self.is_struct(ty) && args.first().is_some_and(|arg| arg.ty == Ty::BRACES);
        if args.len() == 1 && !takes_braces {
            match self.plain_cast(args.remove(0), ty, span) {
                Ok(cast) => return cast,
                Err(arg) => args.push(arg),
            }
        }
        if let Some(shape) = self.shape(ty).filter(|shape| shape.dims != Dims::Scalar)
            && !args.is_empty()
            && let Some(count) = self.count_components(&args, shape)
        {
            return match count.zip(self.component_count(shape.dims)) {
                Some((given, wanted)) if given != wanted => {
                    self.wrong_count(ty, wanted, given, span)
                }
                _ => self.flatten(ty, shape, args, span),
            };
        }
        if args.len() > 1 {
            args = match self.flattened_list(ty, args, span) {
                Ok(value) => return value,
                Err(args) => args,
            };
        }
        let overloads =
            Overloads::new(Ident { name: Name::new("__init"), span }, self.constructors(ty), None);
        let failure = match self.resolve(&overloads, &args) {
            Ok(chosen) => return self.finish_call(chosen, None, args, span),
            Err(failure) => failure,
        };
        let is_ambiguous = matches!(failure, Failure::Ambiguous(..));
        match &args[..] {
            _ if is_ambiguous => {}
            [] if !self.is_interface(ty) => return Expr::new(ExprKind::Default, ty, span),
            [only] if only.ty != Ty::BRACES && self.type_conversion(only.ty, ty).is_some() => {
                return self.coerce(args.remove(0), ty);
            }
            _ if self.is_memberwise(ty) => return self.aggregate(ty, args, span),
            _ if overloads.candidates.is_empty() || self.shape(ty).is_some() => {
                let types: Vec<Ty> = args.iter().map(|arg| arg.ty).collect();
                let message =
                    format!("cannot make `{}` from `{}`", self.show(ty), self.show_all(&types));
                return self.fail(span, message);
            }
            _ => {}
        }
        self.report_failure(failure, &overloads, &args, span);
        Expr::error(span)
    }

    pub(super) fn wrong_count(&mut self, ty: Ty, wanted: i128, given: i128, span: Span) -> Expr {
        let verb = if given == 1 { "is" } else { "are" };
        let message =
            format!("`{}` has {wanted} components, but {given} {verb} given", self.show(ty));
        self.fail(span, message)
    }

    /// `None` unless all the values are numbers; then how many they hold, if that is known.
    fn count_components(&mut self, values: &[Expr], target: Shape) -> Option<Option<i128>> {
        let mut count = Some(0);
        for value in values {
            let dims = if value.ty == target.element {
                Dims::Scalar
            } else {
                self.operand_shape(value.ty)?.dims
            };
            count = count.zip(self.component_count(dims)).map(|(a, b)| a + b);
        }
        Some(count)
    }

    fn flatten(&mut self, ty: Ty, target: Shape, parts: Vec<Expr>, span: Span) -> Expr {
        let convert = |part: Expr| {
            let dims = self.operand_shape(part.ty).map_or(Dims::Scalar, |shape| shape.dims);
            let ty = self.shaped(target.element, dims);
            self.coerce(part, ty)
        };
        Expr::new(ExprKind::Flatten(parts.into_iter().map(convert).collect()), ty, span)
    }

    /// Whether a type is made from its members, as it is unless it declares how to make it.
    pub(super) fn is_memberwise(&mut self, ty: Ty) -> bool {
        if matches!(self.types[ty], Term::Array(..) | Term::Vector(..) | Term::Matrix(..)) {
            return true;
        }
        let Some(named) = self.types.as_named(ty).filter(|_| self.is_struct(ty)) else {
            return false;
        };
        !self.decls.children(named.decl).iter().any(|&id| {
            matches!(self.decls[id].kind, DeclKind::Constructor(function) if !function.params.is_empty())
        })
    }

    pub(super) fn initialiser_list(&mut self, ty: Ty, items: Vec<Expr>, span: Span) -> Expr {
        if self.types.has_error(ty) || items.iter().any(|item| self.types.has_error(item.ty)) {
            return Expr::error(span);
        }
        if items.is_empty() {
            // A default constructor that starts with `this = {}` does not call itself.
            let kind = if self.is_in_constructor_of(ty) {
                ExprKind::Construct(Vec::new())
            } else {
                ExprKind::Default
            };
            return Expr::new(kind, ty, span);
        }
        let items = match self.flattened_list(ty, items, span) {
            Ok(value) => return value,
            Err(items) => items,
        };
        if self.is_struct(ty) || !self.is_memberwise(ty) {
            return self.construct(ty, items, span);
        }
        self.aggregate(ty, items, span)
    }

    /// Fills an array, vector, matrix, struct or tuple from a list that may leave out braces.
    fn aggregate(&mut self, ty: Ty, items: Vec<Expr>, span: Span) -> Expr {
        if self.tuple_pack(ty).is_some() && self.fields(ty).is_none() {
            return Expr::new(ExprKind::Pack(items), ty, span);
        }
        if let Some(fields) = self.fields(ty).filter(|fields| items.len() <= fields.len())
            && !fields.iter().any(|field| self.holds_bits(field))
            && items.iter().zip(&fields).all(|(item, field)| {
                item.ty == Ty::BRACES || self.conversion_cost(item, field.ty).is_some()
            })
        {
            let members =
                items.into_iter().zip(fields).map(|(item, field)| self.coerce(item, field.ty));
            return Expr::new(ExprKind::Construct(members.collect()), ty, span);
        }
        let mut items = VecDeque::from(items);
        let value = self.take_members(ty, &mut items, span);
        if let Some(extra) = items.front().filter(|_| value.ty != Ty::ERROR) {
            let message = format!("too many values for `{}`", self.show(ty));
            return self.fail(extra.span, message);
        }
        value
    }

    /// Takes one value of a type from the front of a list that is not empty.
    pub(super) fn take_value(&mut self, ty: Ty, items: &mut VecDeque<Expr>, span: Span) -> Expr {
        let first = &items[0];
        let is_scalar =
            self.operand_shape(first.ty).is_some_and(|shape| shape.dims == Dims::Scalar);
        let is_whole = first.ty == Ty::BRACES
            || !self.is_memberwise(ty)
            || (!is_scalar && self.type_conversion(first.ty, ty).is_some());
        if !is_whole {
            return self
                .deeper(span, |this| this.take_members(ty, items, span))
                .unwrap_or(Expr::error(span));
        }
        let item = items.pop_front().unwrap_or(Expr::error(span));
        let wants_scalar = self.operand_shape(ty).is_some_and(|shape| shape.dims == Dims::Scalar);
        match wants_scalar
            .then(|| self.split_components(&item))
            .flatten()
            .filter(|parts| !parts.is_empty())
        {
            Some(components) => {
                components.into_iter().rev().for_each(|component| items.push_front(component));
                self.take_value(ty, items, span)
            }
            None => self.coerce(item, ty),
        }
    }

    /// The components of a vector, or the rows of a matrix.
    fn split_components(&mut self, value: &Expr) -> Option<Vec<Expr>> {
        self.shape(value.ty)?;
        let (_, count) = self.indexed(value.ty)?;
        Some(self.elements_of(value.clone(), self.types.as_int(count)? as usize))
    }

    pub(super) fn elements_of(&mut self, value: Expr, count: usize) -> Vec<Expr> {
        let span = value.span;
        let uses = self.uses(value, count).into_iter().zip(0..);
        uses.map(|(whole, at)| {
            let index = self.constant(at, Ty::INT, span);
            self.index(whole, vec![index], span)
        })
        .collect()
    }

    /// Two expressions for one value: the first evaluates it, and the second may then be copied.
    pub(super) fn two_uses(&mut self, value: Expr) -> [Expr; 2] {
        self.kept += 1;
        let (number, ty, span) = (self.kept, value.ty, value.span);
        [ExprKind::Keep(number, value), ExprKind::Kept(number)]
            .map(|kind| Expr::new(kind, ty, span))
    }

    /// Expressions for one value, of which only the first evaluates it.
    pub(super) fn uses(&mut self, value: Expr, count: usize) -> Vec<Expr> {
        self.effort.count(count);
        let [first, later] = self.two_uses(value);
        [first].into_iter().chain(std::iter::repeat(later)).take(count).collect()
    }

    fn take_members(&mut self, ty: Ty, items: &mut VecDeque<Expr>, span: Span) -> Expr {
        let fields = self.fields(ty);
        let (element, count) = self.indexed(ty).unzip();
        let count = fields
            .as_ref()
            .map(|fields| fields.len() as i128)
            .or(count.and_then(|n| self.types.as_int(n)));
        let mut members = Vec::new();
        while !items.is_empty() && count.is_none_or(|count| (members.len() as i128) < count) {
            let field = fields.as_ref().map(|fields| fields[members.len()]);
            // Slang's lists pass over bit fields.
            if let Some(word) = field.filter(|field| self.holds_bits(field)) {
                members.push(Expr::new(ExprKind::Zero, word.ty, span));
                continue;
            }
            let member = field.map(|field| field.ty).or(element);
            let before = items.len();
            let value = self.take_value(member.unwrap_or(Ty::ERROR), items, span);
            if value.ty == Ty::ERROR || (count.is_none() && items.len() == before) {
                return Expr::error(span);
            }
            members.push(value);
        }
        match self.types[ty] {
            Term::Array(element, Ty::UNSIZED) => {
                let count = self.types.int(members.len() as u64);
                Expr::new(
                    ExprKind::Construct(members),
                    self.types.intern(Term::Array(element, count)),
                    span,
                )
            }
            Term::Vector(..) | Term::Matrix(..) => Expr::new(ExprKind::Flatten(members), ty, span),
            _ => Expr::new(ExprKind::Construct(members), ty, span),
        }
    }

    /// Whether a type asks for its variables to start at its default.
    pub fn is_default_initialised(&mut self, ty: Ty) -> bool {
        self.is_struct(ty) && self.conforms_to_library(ty, "IDefaultInitializable")
    }

    /// A call of the constructor that takes no arguments, if a concrete struct has one.
    pub fn default_constructor(&mut self, ty: Ty) -> Option<Arc<Body>> {
        let named = self.types.as_named(ty)?;
        let find = |this: &mut Self| {
            let name = Ident { name: Name::new("__init"), span: Span::NONE };
            let overloads = Overloads::new(name, this.constructors(ty), None);
            let chosen = this.resolve(&overloads, &[]).ok()?;
            let call = this
                .inside(named.decl, |this| this.finish_call(chosen, None, Vec::new(), Span::NONE));
            Some(Arc::new(Body { stmts: vec![Stmt::Return(Some(call))], ..Body::default() }))
        };
        self.memoised(|memos| &mut memos.default_constructors, ty, find).flatten()
    }
}
