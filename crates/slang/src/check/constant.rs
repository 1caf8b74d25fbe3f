//! Compile-time integers: array sizes, generic arguments, enum values and `case` labels.
//!
//! Integer expressions become terms, which may wait for generic arguments. Anything else is lowered,
//! so that the IR's own folding computes it.

use raddle_ir::Span;

use super::{Checker, VariableKind};
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{self, BinaryOp, UnaryOp};
use crate::tree::{Expr, ExprKind};
use crate::types::{Computation, DeclRef, Term, Ty, Tys};
use crate::{lower, number};

impl<'a> Checker<'a> {
    pub(super) fn constant(&mut self, value: i128, ty: Ty, span: Span) -> Expr {
        Expr::new(ExprKind::Constant(self.types.int(value)), ty, span)
    }

    pub(super) fn require_constant(&mut self, value: &Expr) -> Ty {
        if self.types.has_error(value.ty) {
            return Ty::ERROR;
        }
        if !self.is_integral(value.ty) {
            let message = format!("expected an integer constant, found `{}`", self.show(value.ty));
            return self.fail_type(value.span, message);
        }
        let term = self.term(value).or_else(|| self.evaluated(value));
        term.unwrap_or_else(|| self.fail_type(value.span, "this must be a compile-time constant"))
    }

    /// A constant that does not wait for generic arguments.
    pub(super) fn known_integer(&mut self, syntax: &'a ast::Expr) -> Option<i128> {
        let value = self.expr(syntax);
        let term = self.require_constant(&value);
        self.types.as_int(term)
    }

    /// The value of an attribute's argument, for some arguments of the declaration that has it.
    pub fn attribute_value(&mut self, of: DeclRef, argument: &'a ast::Expr) -> Option<i128> {
        let term = self.inside(of.decl, |this| {
            let value = this.expr(argument);
            this.require_constant(&value)
        });
        let term = self.subst(term, of.args);
        self.types.as_int(term)
    }

    /// Whether a type is `bool`, an integer or an enum, or a pack of them.
    pub(super) fn is_integral(&mut self, ty: Ty) -> bool {
        self.elements(ty).into_iter().all(|ty| match self.types.as_number(ty) {
            Some(number) => !number::is_float(number),
            None if self.indexed(ty).is_some() => false,
            None => self.enum_tag(ty).is_some() || self.conforms_to_library(ty, "ILogical"),
        })
    }

    fn evaluated(&mut self, value: &Expr) -> Option<Ty> {
        let constants = self.constant_locals();
        let value = self.deeper(value.span, |this| lower::evaluate(this, value, constants))??;
        Some(self.types.int(value))
    }

    /// An expression as a term, if it is made of integer constants and operators alone.
    pub(super) fn term(&mut self, value: &Expr) -> Option<Ty> {
        let (computation, operands) = match &*value.kind {
            ExprKind::Error => return Some(Ty::ERROR),
            ExprKind::Constant(term) => return Some(*term),
            _ if !self.is_integral(value.ty) => return None,
            ExprKind::Zero | ExprKind::Default => return Some(self.types.int(0)),
            ExprKind::Local(local) => return self.local_term(*local),
            ExprKind::Global(global) => return self.constant_of(*global),
            ExprKind::Through(_, member) => return self.term(member),
            ExprKind::Is { value: None, subject, target } => {
                let is_known = !self.types.has_params(*subject) && !self.is_existential(*subject);
                return is_known
                    .then(|| self.conforms(*subject, *target))
                    .map(|is| self.types.int(is));
            }
            ExprKind::Expand(pattern, pack) => {
                let pattern = self.term(pattern)?;
                return Some(self.expand(pattern, *pack));
            }
            ExprKind::Convert(inner) => {
                let term = self.term(inner)?;
                return Some(self.wrapped(term, value.ty));
            }
            ExprKind::Unary(op, a) => (Computation::Unary(*op), vec![a]),
            ExprKind::Binary(op, a, b) => (Computation::Binary(*op), vec![a, b]),
            ExprKind::Conditional(test, a, b) => (Computation::Select, vec![test, a, b]),
            _ => return None,
        };
        let mut terms =
            operands.into_iter().map(|operand| self.term(operand)).collect::<Option<Tys>>()?;
        if let Computation::Binary(BinaryOp::Shl | BinaryOp::Shr) = computation {
            let bits = self.types.as_number(value.ty).map_or(32, |n| number::scalar(n).bits());
            let mask = self.types.int(bits - 1);
            terms[1] = self.compute(Computation::Binary(BinaryOp::BitAnd), &[terms[1], mask]);
        }
        let term = self.compute(computation, &terms);
        Some(self.wrapped(term, value.ty))
    }

    /// A lone parameter is not wrapped, so that `A<N>` is one type whether `N` is `int` or `uint`.
    fn wrapped(&mut self, term: Ty, ty: Ty) -> Ty {
        let ty = self.enum_tag(ty).unwrap_or(ty);
        let is_lone =
            matches!(self.types[term], Term::Param(..) | Term::Associated(_) | Term::Each(_));
        match self.types.as_number(ty) {
            Some(number) if !is_lone || number::scalar(number).bits() < 32 => {
                self.compute(Computation::Wrap(number), &[term])
            }
            _ => term,
        }
    }

    /// The value of an integer constant or an enum case.
    pub(super) fn constant_of(&mut self, global: DeclRef) -> Option<Ty> {
        if self.decls.is_requirement(global.decl) {
            return Some(self.simplify(Term::Associated(global)));
        }
        match self.variable_kind(global.decl) {
            VariableKind::Constant => {}
            // A size cannot change at launch, so the default value becomes the only one.
            VariableKind::Specialisation => {
                self.frozen.insert(global.decl);
            }
            _ => return None,
        }
        if let Some(term) = self.instance_constant(global) {
            return Some(term);
        }
        let term = self.initial_constant(global.decl)?;
        Some(self.subst(term, global.args))
    }

    /// The value that a declaration gives itself, in its own terms.
    pub(super) fn initial_constant(&mut self, id: DeclId) -> Option<Ty> {
        let compute = |this: &mut Self| {
            let span = this.decls[id].span;
            this.deeper(span, |this| this.inside(id, |this| this.read_constant(id)))
                .unwrap_or(Some(Ty::ERROR))
        };
        self.memoised(|memos| &mut memos.constants, id, compute).unwrap_or_else(|| {
            self.report_cycle(id);
            Some(Ty::ERROR)
        })
    }

    fn read_constant(&mut self, id: DeclId) -> Option<Ty> {
        match self.decls[id].kind {
            DeclKind::Case(case) => Some(self.case_value(id, case)),
            DeclKind::Var(ast::Var { init: Some(_), .. }) => {
                let own = self.own_ref(id);
                self.initial_term(own)
            }
            _ => None,
        }
    }

    pub(super) fn initial_term(&mut self, variable: DeclRef) -> Option<Ty> {
        let body = self.written_body(variable)?;
        let value = body.as_expr()?;
        let is_integral = self.is_integral(value.ty);
        self.term(value).or_else(|| is_integral.then(|| self.evaluated(value)).flatten())
    }

    fn case_value(&mut self, id: DeclId, case: &'a ast::EnumCase) -> Ty {
        let owner = self.decls[id].parent;
        let ty = self.self_type(owner);
        let siblings = self.decls.children(owner);
        let previous = siblings
            .binary_search(&id)
            .ok()
            .and_then(|at| at.checked_sub(1))
            .map(|at| siblings[at]);
        let is_flags = self.decls[owner].has_attribute("Flags");
        let (zero, one) = (self.types.int(0), self.types.int(1));
        let term = if let Some(value) = &case.value {
            let value = self.expr(value);
            self.require_constant(&value)
        } else {
            match previous.and_then(|previous| self.initial_constant(previous)) {
                None if !is_flags => zero,
                Some(previous) if !is_flags => {
                    self.compute(Computation::Binary(BinaryOp::Add), &[previous, one])
                }
                Some(previous) if previous != zero => {
                    self.compute(Computation::Binary(BinaryOp::Shl), &[previous, one])
                }
                _ => one,
            }
        };
        self.wrapped(term, ty)
    }

    /// Does a computation if its operands are known, and otherwise leaves it pending.
    pub(super) fn compute(&mut self, computation: Computation, operands: &[Ty]) -> Ty {
        if operands.iter().any(|&operand| self.types.has_error(operand)) {
            return Ty::ERROR;
        }
        self.try_compute(computation, operands).unwrap_or_else(|| {
            let operands = self.types.list(operands);
            let pending = self.types.intern(Term::Pending(computation, operands));
            let is_pack = matches!(computation, Computation::TrimFirst | Computation::TrimLast);
            match self.uniform_element(computation, pending) {
                Some(element) if is_pack => self.expand(element, pending),
                Some(element) => element,
                None if is_pack => self.whole_pack(pending),
                None => pending,
            }
        })
    }

    /// The type of every element of the pack that is queried, if they are all known to be one.
    fn uniform_element(&self, computation: Computation, pending: Ty) -> Option<Ty> {
        use Computation::*;
        let pack = *self.types.children(self.types[pending]).first()?;
        match self.elements(pack)[..] {
            [only]
                if matches!(computation, First | Last | TrimFirst | TrimLast)
                    && !self.types.has_params(only) =>
            {
                Some(only)
            }
            _ => None,
        }
    }

    fn try_compute(&mut self, computation: Computation, operands: &[Ty]) -> Option<Ty> {
        let int = |index: usize| self.types.as_int(operands[index]);
        let items = || self.types.pack_items(operands[0]);
        let value = match computation {
            Computation::Wrap(number) => number::wrap(number, int(0)?),
            Computation::Unary(op) => unary(op, int(0)?),
            Computation::Binary(op) => binary(op, int(0)?, int(1)?),
            Computation::Select => return Some(operands[if int(0)? != 0 { 1 } else { 2 }]),
            Computation::SizeOf | Computation::AlignOf => {
                let is_known = !self.types.has_params(operands[0]);
                let (size, align) = is_known.then(|| lower::layout(self, operands[0]))?;
                if computation == Computation::SizeOf { size.into() } else { align.into() }
            }
            Computation::CountOf => match self.types.children(self.types[operands[0]])[..] {
                // A run is as long as its pack, whatever its elements are.
                [only] if let Term::Expand(_, pack) = self.types[only] => {
                    let whole = self.whole_pack(pack);
                    return (whole != operands[0]).then(|| self.compute(computation, &[whole]));
                }
                _ => items()?.len() as i128,
            },
            Computation::First => return Some(items()?.first().copied().unwrap_or(Ty::ERROR)),
            Computation::Last => return Some(items()?.last().copied().unwrap_or(Ty::ERROR)),
            Computation::TrimFirst => {
                let items = items()?;
                return Some(self.types.pack(items.split_first().map_or(&[], |(_, rest)| rest)));
            }
            Computation::TrimLast => {
                let items = items()?;
                return Some(self.types.pack(items.split_last().map_or(&[], |(_, rest)| rest)));
            }
            Computation::Member(name) => return self.resolved_member(operands[0], name),
            Computation::PackBranch => {
                return Some(operands[if items()?.is_empty() { 1 } else { 2 }]);
            }
        };
        Some(self.types.int(value))
    }
}

fn unary(op: UnaryOp, a: i128) -> i128 {
    match op {
        UnaryOp::Negate => -a,
        UnaryOp::Not => (a == 0).into(),
        UnaryOp::BitNot => !a,
        _ => a,
    }
}

/// Division by zero gives all ones, as it does at run time.
fn binary(op: BinaryOp, a: i128, b: i128) -> i128 {
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b).unwrap_or(-1),
        BinaryOp::Rem => a.checked_rem(b).unwrap_or(-1),
        BinaryOp::Shl => a.wrapping_shl(b as u32),
        BinaryOp::Shr => a.wrapping_shr(b as u32),
        BinaryOp::BitAnd | BinaryOp::And => a & b,
        BinaryOp::BitOr | BinaryOp::Or | BinaryOp::Coalesce => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Eq => (a == b).into(),
        BinaryOp::Ne => (a != b).into(),
        BinaryOp::Lt => (a < b).into(),
        BinaryOp::Le => (a <= b).into(),
        BinaryOp::Gt => (a > b).into(),
        BinaryOp::Ge => (a >= b).into(),
    }
}
