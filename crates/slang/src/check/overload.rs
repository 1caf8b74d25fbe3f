//! Overload resolution: which of several functions fits some arguments best, or why none does.

use std::cmp::Reverse;

use raddle_ir::{Diagnostic, Span};
use smallvec::SmallVec;

use super::generics::Constraint;
use super::lookup::{Candidates, Found};
use super::meaning::Overloads;
use super::shape::Dims;
use super::signature::Param;
use super::{Checker, Mode, Signature};
use crate::decls::DeclId;
use crate::syntax::ast::Keyword;
use crate::tree::Expr;
use crate::types::{DeclRef, Term, Ty, Tys};

/// Added for an `out` or `inout` argument that has to be converted.
const WRITE_BACK_COST: u32 = 800;
/// How many of the candidates an error lists.
const MAX_LISTED: usize = 6;
/// From this many candidates on, an exact match is looked for first.
const MANY: usize = 8;

pub struct Match {
    pub found: Found,
    pub callee: DeclRef,
    /// What each written argument is passed as.
    pub expected: SmallVec<[(Ty, Mode); 4]>,
    /// The shape to which a function of scalars is lifted.
    pub lifted: Option<Dims>,
    pub cost: u32,
}

/// Why one candidate does not fit.
pub enum Mismatch {
    Arity,
    GenericArguments(String),
    Uninferred(DeclId),
    Constraint(Constraint),
    Argument { index: usize, expected: Ty },
}

pub enum Failure {
    NoneFits(Vec<(DeclId, Mismatch)>),
    Ambiguous(DeclId, DeclId),
}

impl Checker<'_> {
    pub(super) fn resolve(
        &mut self,
        overloads: &Overloads,
        args: &[Expr],
    ) -> Result<Match, Failure> {
        let (mut fits, mut misfits) = (Vec::<Match>::new(), Vec::new());
        // Nothing beats a plain function that takes the very types, so most others need no look.
        let exact = self.exact_candidates(overloads, args);
        for &found in if exact.is_empty() { &overloads.candidates } else { &exact } {
            match self.fit(found, &overloads.explicit, args) {
                Ok(fit) if fits.iter().any(|known| known.callee == fit.callee) => {}
                Ok(fit) => fits.push(fit),
                Err(mismatch) => misfits.push((found.decl, mismatch)),
            }
        }
        let Some(cheapest) = fits.iter().map(|fit| fit.cost).min() else {
            return Err(Failure::NoneFits(misfits));
        };
        fits.retain(|fit| fit.cost == cheapest);
        if fits.len() == 1 {
            return Ok(fits.remove(0));
        }
        let has_object = overloads.receiver.is_some();
        let mut ranked: Vec<_> =
            fits.into_iter().map(|fit| (self.preference(&fit, has_object), fit)).collect();
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        let (best, next) = (ranked[0].1.callee.decl, ranked[1].1.callee.decl);
        // Requirements and the library's functions that tie do the same thing.
        let may_tie = |id| {
            self.decls[id].is_library()
                || self.decls.is_requirement(id)
                || !self.decls.is_defined(id)
        };
        if ranked[0].0 == ranked[1].0 && !may_tie(best) {
            return Err(Failure::Ambiguous(best, next));
        }
        Ok(ranked.swap_remove(0).1)
    }

    /// Among many free functions, those that are not generic and take the arguments as they are.
    fn exact_candidates(&mut self, overloads: &Overloads, args: &[Expr]) -> Candidates {
        let Overloads { candidates, explicit, .. } = overloads;
        if candidates.len() < MANY
            || !explicit.is_empty()
            || candidates.iter().any(|found| found.owner.is_some())
        {
            return Candidates::new();
        }
        let is_exact = |found: &Found| {
            self.decls[found.decl].generics.is_none()
                && self
                    .signature(found.decl)
                    .params
                    .iter()
                    .map(|param| param.ty)
                    .eq(args.iter().map(|arg| arg.ty))
        };
        candidates.iter().copied().filter(is_exact).collect()
    }

    /// Orders candidates whose conversions cost the same: the least is taken.
    fn preference(&mut self, fit: &Match, has_object: bool) -> impl Ord + use<> {
        let id = fit.callee.decl;
        let (decl, signature, generics) = (self.decls[id], self.signature(id), self.generics(id));
        let lacks_object = signature.receiver.is_some() != has_object && fit.found.owner.is_some();
        let is_default = self.decls.is_requirement(id) && fit.found.rank % 1000 > 100;
        let structure: u32 =
            signature.params.iter().map(|param| self.types.size(param.ty).min(1 << 16)).sum();
        let structure = if generics.params.is_empty() { 0 } else { structure };
        let identity = self.types.items(generics.identity);
        let bounds: usize = self
            .inside(id, |this| identity.iter().map(|&param| this.interfaces(param).len()).sum());
        let constraints = self.assumptions(id).len();
        (
            (
                is_default,
                !generics.params.is_empty(),
                signature.params.len().saturating_sub(fit.expected.len()),
            ),
            (
                fit.found.rank,
                lacks_object,
                Reverse((structure, bounds, constraints)),
                identity.len(),
            ),
            (!decl.has(Keyword::Export), !self.decls.is_defined(id), !decl.has(Keyword::Override)),
            self.minimum_precision_params(id).len(),
        )
    }

    pub(super) fn fit(
        &mut self,
        found: Found,
        explicit: &[Ty],
        args: &[Expr],
    ) -> Result<Match, Mismatch> {
        let signature = self.signature(found.decl);
        let is_pack = |param: &&Param| matches!(self.types[param.ty], Term::Pack(_));
        let packs = signature.params.iter().rev().take_while(is_pack).count();
        let fixed = &signature.params[..signature.params.len() - packs];
        let lacks_default = fixed.iter().skip(args.len()).any(|param| param.default.is_none());
        if lacks_default || (args.len() > fixed.len() && packs == 0) {
            return Err(Mismatch::Arity);
        }
        let mut types: Tys = args.iter().map(|arg| arg.ty).collect();
        let lifted = if self.decls[found.decl].is_marked("__elementwise") {
            self.lift(fixed, &mut types)
        } else {
            None
        };
        // The vector form of an intrinsic may be given its length too, as in `sin<T, N>`.
        let written = if lifted.is_some() { self.generics(found.decl).written } else { usize::MAX };
        let mut grouped = types.clone();
        // Several packs share the remaining arguments equally.
        if let Some(share) = types.len().saturating_sub(fixed.len()).checked_div(packs) {
            let rest: Tys = grouped.drain(fixed.len().min(types.len())..).collect();
            grouped.resize(fixed.len(), Ty::BRACES);
            grouped.extend((0..packs).map(|at| self.types.pack(&rest[at * share..][..share])));
        }
        let callee =
            self.infer_call(found, &explicit[..explicit.len().min(written)], &signature, &grouped)?;
        if let Some(problem) = self.substitution_failure(callee) {
            return Err(Mismatch::GenericArguments(problem));
        }
        let expected = self.expected_types(&signature, callee, args.len())?;
        let mut cost = 0;
        for (index, (arg, &(ty, mode))) in args.iter().zip(&expected).enumerate() {
            let element = (types[index] != arg.ty).then(|| Expr::stand_in(types[index]));
            cost += self
                .passing_cost(element.as_ref().unwrap_or(arg), ty, mode)
                .ok_or(Mismatch::Argument { index, expected: ty })?;
        }
        Ok(Match { found, callee, expected, lifted, cost })
    }

    /// Makes each vector or matrix that is given for a scalar its element, and gives their shape.
    fn lift(&mut self, params: &[Param], types: &mut Tys) -> Option<Dims> {
        let (mut dims, mut elements) = (Dims::Scalar, types.clone());
        for (param, ty) in params.iter().zip(&mut elements) {
            if let (None, Some(shape)) = (self.indexed(param.ty), self.shape(*ty)) {
                (dims, *ty) = (self.common_dims(dims, shape.dims)?, shape.element);
            }
        }
        *types = elements;
        Some(dims).filter(|&dims| dims != Dims::Scalar)
    }

    /// The type and mode for each of `count` arguments, with a variadic parameter spread out.
    fn expected_types(
        &mut self,
        signature: &Signature,
        callee: DeclRef,
        count: usize,
    ) -> Result<SmallVec<[(Ty, Mode); 4]>, Mismatch> {
        let mut expected = SmallVec::<[(Ty, Mode); 4]>::new();
        for param in &signature.params {
            let ty = self.subst(param.ty, callee.args);
            if !matches!(self.types[param.ty], Term::Pack(_)) {
                expected.push((ty, param.mode));
                continue;
            }
            for item in self.types.children(self.types[ty]) {
                let is_run = matches!(self.types[item], Term::Expand(..));
                expected.push((if is_run { self.types.pack(&[item]) } else { item }, param.mode));
            }
        }
        let is_variadic =
            signature.params.iter().any(|param| matches!(self.types[param.ty], Term::Pack(_)));
        if is_variadic && expected.len() != count {
            return Err(Mismatch::Arity);
        }
        expected.truncate(count);
        Ok(expected)
    }

    fn passing_cost(&mut self, arg: &Expr, ty: Ty, mode: Mode) -> Option<u32> {
        let cost = self.conversion_cost(arg, ty)?;
        if cost == 0 || !mode.writes() || self.upcast(arg.clone(), ty).is_some() {
            return Some(cost);
        }
        let is_numeric = self.operand_shape(arg.ty).is_some() && self.operand_shape(ty).is_some();
        let converts_back =
            mode != Mode::Ref && is_numeric && self.type_conversion(ty, arg.ty).is_some();
        converts_back.then_some(cost + WRITE_BACK_COST)
    }

    pub(super) fn report_failure(
        &mut self,
        failure: Failure,
        overloads: &Overloads,
        args: &[Expr],
        span: Span,
    ) {
        let name = match (
            overloads.name.name.as_str(),
            overloads.candidates.first().and_then(|found| found.owner),
        ) {
            ("__init", Some(owner)) => format!("constructor of `{}`", self.show(owner)),
            ("__subscript", Some(owner)) => format!("subscript of `{}`", self.show(owner)),
            (name, _) => format!("`{name}`"),
        };
        let types = self.show_all(&args.iter().map(|arg| arg.ty).collect::<Tys>());
        let mut misfits = match failure {
            Failure::NoneFits(misfits) => misfits,
            Failure::Ambiguous(a, b) => {
                let error =
                    Diagnostic::error(span, format!("more than one {name} takes `({types})`"));
                let error = error.with_label(self.decls[a].span, "this fits");
                return self.report(error.with_label(self.decls[b].span, "so does this"));
            }
        };
        let is_faulty = |this: &mut Self, id| {
            this.signature(id).params.iter().any(|param| this.types.has_error(param.ty))
        };
        if misfits.iter().any(|&(id, _)| is_faulty(self, id)) {
            return;
        }
        if misfits.len() == 1 {
            let (decl, mismatch) = misfits.remove(0);
            let at = if let Mismatch::Argument { index, .. } = mismatch {
                args[index].span
            } else {
                span
            };
            let problem = self.describe_mismatch(decl, &mismatch, args);
            let error = Diagnostic::error(
                at,
                format!(
                    "cannot call {}: {problem}",
                    name.replace("constructor", "the constructor")
                ),
            );
            let note = format!("it is declared as `{}`", self.show_function(decl));
            return self.report(error.with_note(note));
        }
        let mut error = Diagnostic::error(span, format!("no {name} takes `({types})`"));
        misfits.sort_by_key(|(_, mismatch)| matches!(mismatch, Mismatch::Arity));
        for (decl, mismatch) in misfits.iter().take(MAX_LISTED) {
            let note = format!(
                "`{}`: {}",
                self.show_function(*decl),
                self.describe_mismatch(*decl, mismatch, args)
            );
            error = error.with_note(note);
        }
        self.report(error);
    }

    /// An argument that would have settled a generic parameter, had it been the right kind of type.
    fn unsettling(&mut self, decl: DeclId, generic: DeclId, args: &[Expr]) -> Option<Mismatch> {
        let signature = self.signature(decl);
        let is_generic = |&ty: &Ty| matches!(self.types[ty], Term::Param(id, _) if id == generic);
        let index = signature.params.iter().zip(args).position(|(param, arg)| {
            let term = self.types[param.ty];
            let is_open = matches!(term, Term::Associated(_) | Term::Pending(..) | Term::Pack(_));
            !is_open && arg.ty != Ty::BRACES && self.types.children(term).iter().any(is_generic)
        })?;
        Some(Mismatch::Argument { index, expected: signature.params[index].ty })
    }

    pub(super) fn describe_mismatch(
        &mut self,
        decl: DeclId,
        mismatch: &Mismatch,
        args: &[Expr],
    ) -> String {
        match mismatch {
            Mismatch::Arity => {
                let count = self.signature(decl).params.len();
                format!(
                    "it takes {count} argument{}, not {}",
                    if count == 1 { "" } else { "s" },
                    args.len()
                )
            }
            Mismatch::GenericArguments(problem) => problem.clone(),
            &Mismatch::Uninferred(param) => match self.unsettling(decl, param, args) {
                Some(argument) => self.describe_mismatch(decl, &argument, args),
                None => format!("the arguments do not settle `{}`", self.decls[param].name),
            },
            Mismatch::Constraint(constraint) => self.describe_broken(*constraint),
            &Mismatch::Argument { index, expected } => {
                format!(
                    "argument {} is `{}`, not `{}`",
                    index + 1,
                    self.show(args[index].ty),
                    self.show(expected)
                )
            }
        }
    }
}
