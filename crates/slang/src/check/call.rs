//! Checks calls: what is called, and how the chosen overload takes its arguments.

use raddle_ir::Span;

use super::meaning::{Meaning, Overloads};
use super::overload::Match;
use super::shape::Dims;
use super::{Checker, Mode};
use crate::decls::DeclId;
use crate::decls::DeclKind;
use crate::syntax::ast::{self, AccessorKind, Ident, Name};
use crate::tree::{Call, Expr, ExprKind};
use crate::types::{Computation, DeclRef, Term, Ty, Tys};

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a ast::Expr,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Meaning {
        if let Some(computation) = callee.as_name().and_then(pack_query) {
            return self.pack_query(computation, args, span);
        }
        let meaning = self.meaning(callee);
        if meaning.is_error() {
            // Nothing says whether these should be values, types or functions.
            args.iter().for_each(|arg| drop(self.meaning(arg)));
            return meaning;
        }
        let mut values = self.arguments(args);
        if let Meaning::Functions(overloads) = &meaning
            && overloads.candidates.iter().all(|found| self.is_like_operator(found))
        {
            self.adapt_literals(args, &mut values);
        }
        Meaning::Value(self.call_meaning(meaning, values, span))
    }

    pub(super) fn call_meaning(&mut self, callee: Meaning, args: Vec<Expr>, span: Span) -> Expr {
        match callee {
            _ if callee.is_error() => Expr::error(span),
            Meaning::Functions(overloads) => self.call_overloads(overloads, args, span),
            Meaning::Value(object) => {
                let name = Ident { name: Name::new("operator()"), span };
                let found = self.members(object.ty, name.name);
                if found.is_empty() {
                    let message =
                        format!("a value of type `{}` cannot be called", self.show(object.ty));
                    return self.fail(object.span, message);
                }
                self.call_overloads(Overloads::new(name, found, Some(object)), args, span)
            }
            other => {
                let ty = self.meaning_as_type(other, span);
                self.construct(ty, args, span)
            }
        }
    }

    pub(super) fn arguments(&mut self, syntax: &'a [ast::Expr]) -> Vec<Expr> {
        let args = self.exprs(syntax);
        self.spread(args)
    }

    /// Makes each pack of known length as many separate arguments.
    pub(super) fn spread(&mut self, args: Vec<Expr>) -> Vec<Expr> {
        let mut spread = Vec::with_capacity(args.len());
        for arg in args {
            match self.types.pack_items(arg.ty) {
                Some(items) => {
                    self.effort.count(items.len());
                    spread.extend((0..).zip(items).map(|(at, ty)| arg.clone().field(at, ty)))
                }
                None => spread.push(arg),
            }
        }
        spread
    }

    pub(super) fn call_overloads(
        &mut self,
        overloads: Overloads,
        args: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let types = args.iter().chain(&overloads.receiver).map(|arg| arg.ty);
        if types.chain(overloads.explicit.iter().copied()).any(|ty| self.types.has_error(ty)) {
            return Expr::error(span);
        }
        match self.resolve(&overloads, &args) {
            Ok(chosen) => self.finish_call(chosen, overloads.receiver, args, span),
            Err(failure) => {
                self.report_failure(failure, &overloads, &args, span);
                Expr::error(span)
            }
        }
    }

    pub(super) fn finish_call(
        &mut self,
        chosen: Match,
        mut object: Option<Expr>,
        args: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let callee = chosen.callee;
        let (decl, signature) = (self.decls[callee.decl], self.signature(callee.decl));
        self.check_access(callee.decl, span);
        self.uses_counters |= decl.is_library() && decl.name.ends_with("crementCounter");
        let mut passed = Vec::new();
        if signature.receiver.is_some() {
            let receiver = self.object_for(chosen.found, object.take(), span);
            if receiver.ty == Ty::ERROR {
                return receiver;
            }
            self.check_receiver(callee, &receiver);
            passed.push(receiver);
        }
        self.pass_arguments(&chosen, args, &mut passed, span);
        if let Some(error) = signature.throws {
            let error = self.subst(error, callee.args);
            self.check_handled(error, span);
        }
        let mut ty = self.subst(signature.result, callee.args);
        let call = Call { callee: self.specialised_function(chosen.found, callee), args: passed };
        let kind = match (decl.kind, chosen.lifted) {
            (DeclKind::Property(_), _) => ExprKind::Access(call),
            (_, None) => ExprKind::Call(call),
            (_, Some(dims)) => {
                ty = if ty == Ty::VOID { ty } else { self.shaped(ty, dims) };
                ExprKind::Elementwise(call)
            }
        };
        self.through(object.filter(|_| chosen.found.owner.is_some()), Expr::new(kind, ty, span))
    }

    fn check_receiver(&mut self, callee: DeclRef, receiver: &Expr) {
        match self.receiver_mode(callee) {
            _ if self.may_refer_into_object(callee.decl) => self.keep_in_memory(receiver),
            Some(Mode::InOut) if self.is_hlsl() || self.is_temporary(receiver) => {
                self.keep_in_memory(receiver)
            }
            Some(Mode::InOut | Mode::Ref) => self.require_writable(receiver),
            Some(Mode::ConstRef) => self.keep_in_memory(receiver),
            _ => {}
        }
    }

    /// How a method takes its object. In HLSL that depends on whether its body writes `this`.
    pub fn receiver_mode(&mut self, callee: DeclRef) -> Option<Mode> {
        let mode = self.signature(callee.decl).receiver.as_ref()?.mode;
        let decl = self.decls[callee.decl];
        if mode != Mode::InOut || !self.modules.is_hlsl() || decl.is_library() {
            return Some(mode);
        }
        Some(if self.writes_object(callee) == Some(true) { Mode::InOut } else { Mode::In })
    }

    /// `None` for a method with no body.
    pub(super) fn writes_object(&mut self, method: DeclRef) -> Option<bool> {
        Some(self.written_body(method)?.locals.values().next()?.is_mutated)
    }

    /// Whether a property has a `ref`, other than a buffer's, which refers to memory elsewhere.
    pub(super) fn may_refer_into_object(&self, property: DeclId) -> bool {
        self.decls.accessor(property, AccessorKind::Ref).is_some_and(|accessor| {
            let decl = &self.decls[accessor];
            !(decl.is_marked("nonmutating"))
        })
    }

    fn pass_arguments(
        &mut self,
        chosen: &Match,
        args: Vec<Expr>,
        passed: &mut Vec<Expr>,
        span: Span,
    ) {
        let converted: Vec<Expr> = (args.into_iter().zip(&chosen.expected))
            .map(|(arg, &(ty, mode))| self.pass(arg, ty, mode, chosen.lifted))
            .collect();
        let mut converted = converted.into_iter();
        for param in &self.signature(chosen.callee.decl).params {
            let ty = self.subst(param.ty, chosen.callee.args);
            passed.push(if matches!(self.types[param.ty], Term::Pack(_)) {
                let count = self.elements(ty).len();
                Expr::new(ExprKind::Pack(converted.by_ref().take(count).collect()), ty, span)
            } else if let Some(arg) = converted.next() {
                arg
            } else {
                let default = param.default.map(|decl| DeclRef { decl, ..chosen.callee });
                Expr::new(default.map_or(ExprKind::Error, ExprKind::DefaultArgument), ty, span)
            });
        }
    }

    fn pass(&mut self, arg: Expr, ty: Ty, mode: Mode, lifted: Option<Dims>) -> Expr {
        let is_spread = self.shape(arg.ty).is_some_and(|shape| shape.dims != Dims::Scalar)
            && self.indexed(ty).is_none();
        let ty = lifted.filter(|_| is_spread).map_or(ty, |dims| self.shaped(ty, dims));
        match mode {
            Mode::In => {}
            Mode::ConstRef => self.keep_in_memory(&arg),
            Mode::Out | Mode::InOut | Mode::Ref => self.require_writable(&arg),
        }
        self.coerce(arg, ty)
    }

    /// `__first(P)` and its kin, of a pack of types, constants or values.
    fn pack_query(
        &mut self,
        computation: Computation,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Meaning {
        if args.len() != if computation == Computation::PackBranch { 3 } else { 1 } {
            return Meaning::Type(self.fail_type(span, "this has the wrong number of arguments"));
        }
        let (value, whole) = match self.meaning(&args[0]) {
            Meaning::Value(value) => (Some(value.clone()), value.ty),
            other => (None, self.meaning_as_type(other, span)),
        };
        let Some(pack) = self.tuple_pack(whole) else {
            let is_reported = self.types.has_error(whole);
            return Meaning::Type(if is_reported {
                whole
            } else {
                self.fail_type(span, "this needs a pack or a tuple")
            });
        };
        let operands: Tys =
            [pack].into_iter().chain(args[1..].iter().map(|arm| self.ty(arm))).collect();
        let mut ty = self.compute(computation, &operands);
        let is_trim = matches!(computation, Computation::TrimFirst | Computation::TrimLast);
        if is_trim && whole != pack {
            ty = self.tuple_type(&[ty]);
        }
        match value.filter(|_| computation != Computation::PackBranch) {
            None => Meaning::Type(ty),
            Some(value) => Meaning::Value(self.pack_part(computation, value, ty)),
        }
    }

    fn pack_part(&mut self, computation: Computation, pack: Expr, ty: Ty) -> Expr {
        let ExprKind::Constant(constants) = *pack.kind else {
            return pack.wrap(ty, |pack| ExprKind::PackPart(computation, pack));
        };
        let term = self.compute(computation, &[constants]);
        let element = self.elements(pack.ty).first().copied().unwrap_or(Ty::INT);
        let ty = if matches!(self.types[term], Term::Pack(_)) {
            self.expand(element, term)
        } else {
            element
        };
        Expr::new(ExprKind::Constant(term), ty, pack.span)
    }
}

fn pack_query(name: Name) -> Option<Computation> {
    Some(match name.as_str() {
        "__first" => Computation::First,
        "__last" => Computation::Last,
        "__trimFirst" => Computation::TrimFirst,
        "__trimLast" => Computation::TrimLast,
        "__packBranch" => Computation::PackBranch,
        _ => return None,
    })
}
