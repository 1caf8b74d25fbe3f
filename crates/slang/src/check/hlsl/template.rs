//! What templates have that generics lack: specialisations, and members of unknown types.

use raddle_ir::{Diagnostic, Span};

use crate::check::Checker;
use crate::check::VariableKind;
use crate::check::lookup::Found;
use crate::check::meaning::Meaning;
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{Ident, Name};
use crate::tree::{Expr, ExprKind};
use crate::types::{Computation, DeclRef, List, Term, Ty, Tys};

impl Checker<'_> {
    /// Whether the code being checked is part of one of the user's templates.
    fn is_in_template(&mut self) -> bool {
        self.is_hlsl() && self.is_template(self.cx.scope)
    }

    /// Inside a struct template, its name without arguments is the instance at hand.
    pub(in crate::check) fn own_instance(&mut self, generic: DeclRef) -> Option<Ty> {
        let is_own = |&scope: &DeclId| self.decls.primary(scope).unwrap_or(scope) == generic.decl;
        let scope = self.decls.ancestors(self.cx.scope).find(is_own)?;
        self.is_in_template().then(|| self.type_in_scope(scope))
    }

    /// The arguments that follow a specialisation's name, in its own terms.
    fn pattern(&mut self, id: DeclId) -> Tys {
        let syntax =
            self.decls[id].generics.and_then(|generics| generics.specialization.as_deref());
        let read = |this: &mut Self| {
            let written = syntax.unwrap_or_default().iter();
            let args: Tys =
                written.map(|arg| this.in_header(id, |this| this.generic_argument(arg))).collect();
            this.types.list(&args)
        };
        let pattern = self.memoised(|memos| &mut memos.patterns, id, read);
        self.types.items(pattern.unwrap_or(List::EMPTY))
    }

    /// An instance of a specialisation, as the instance of the general struct that it stands for.
    pub(in crate::check) fn unspecialised(&mut self, instance: DeclRef) -> Option<DeclRef> {
        let primary = self.decls.primary(instance.decl)?;
        let generics = self.generics(primary);
        let outer = self.identity(self.decls[primary].parent);
        let mut args = self.types.items(outer);
        args.extend(self.pattern(instance.decl));
        for &param in generics.params.iter().skip(args.len() - generics.outer) {
            let (default, so_far) = (self.default_argument(param)?, self.types.list(&args));
            args.push(self.subst(default, so_far));
        }
        let args = self.types.list(&args);
        Some(DeclRef { decl: primary, args: self.subst_list(args, instance.args) })
    }

    /// The arguments for which a specialisation covers an instance of the general struct.
    fn covering(&mut self, specialisation: DeclId, instance: DeclRef) -> Option<DeclRef> {
        let own = self.own_ref(specialisation);
        let pattern = self.unspecialised(own)?;
        let args = self.match_arguments(specialisation, pattern.args, instance.args)?;
        (self.subst_list(pattern.args, args) == instance.args).then_some(DeclRef { args, ..own })
    }

    /// The most specific declaration for an instance of a struct or a variable.
    pub(in crate::check) fn specialised_decl(&mut self, instance: DeclRef) -> DeclRef {
        let is_open = self.types[instance.args].iter().any(|&arg| self.types.has_params(arg));
        if is_open || self.decls.specialisations.is_empty() {
            return instance;
        }
        let candidates = self.decls.specialisations_of(instance.decl).into_iter();
        let fits: Vec<DeclRef> = candidates.filter_map(|id| self.covering(id, instance)).collect();
        let best = fits.iter().copied().find(|fit| {
            let own = self.own_ref(fit.decl);
            let pattern = self.unspecialised(own).unwrap_or(own);
            fits.iter().all(|other| other == fit || self.covering(other.decl, pattern).is_some())
        });
        if let (None, [first, second, ..]) = (best, &fits[..]) {
            let message =
                format!("more than one specialisation fits `{}`", self.show_ref(instance));
            let error = Diagnostic::error(self.decls[first.decl].span, message);
            self.diagnostics.push(error.with_label(self.decls[second.decl].span, "so does this"));
        }
        best.unwrap_or(instance)
    }

    /// An instance of a variable template, which must be a constant.
    pub(in crate::check) fn variable_instance(&mut self, instance: DeclRef, span: Span) -> Expr {
        let instance = self.specialised_decl(instance);
        if self.variable_kind(instance.decl) != VariableKind::Constant {
            return self.fail(span, "a variable template must be `static const`");
        }
        let ty = self.variable_type(instance.decl);
        let ty = self.subst(ty, instance.args);
        Expr::new(ExprKind::Global(instance), ty, span)
    }

    /// The function that is called for an instance of a function template.
    pub(in crate::check) fn specialised_function(
        &mut self,
        found: Found,
        callee: DeclRef,
    ) -> DeclRef {
        let mut candidates = self.decls.specialisations_of(callee.decl).into_iter();
        let chosen = candidates.find(|&decl| {
            let params = self.instance_signature(DeclRef { decl, args: found.outer }).params;
            let args: Vec<Expr> = params
                .iter()
                .map(|param| Expr { ty: param.ty, ..Expr::error(Span::NONE) })
                .collect();
            let explicit = self.pattern(decl);
            self.fit(found, &explicit, &args).is_ok_and(|fit| fit.callee == callee && fit.cost == 0)
        });
        chosen.map_or(callee, |decl| DeclRef { decl, args: found.outer })
    }

    /// `T::name`, where what that is depends on the arguments of a template.
    pub(in crate::check) fn dependent_member(&mut self, owner: Ty, name: Ident) -> Option<Meaning> {
        if !self.types.has_params(owner) || !self.is_in_template() {
            return None;
        }
        let general = self.members(owner, name.name).first().copied();
        let ty = match general.map(|found| (found, self.decls[found.decl].kind)) {
            Some((found, DeclKind::Var(_) | DeclKind::Case(_))) => {
                let ty = self.variable_type(found.decl);
                Some(self.subst(ty, found.outer))
            }
            Some((found, _)) if self.generics(found.decl).written > 0 => return None,
            Some((_, DeclKind::Function(_))) => return None,
            _ => None,
        };
        let term = self.compute(Computation::Member(name.name), &[owner]);
        Some(match ty {
            Some(ty) if self.is_integral(ty) => {
                Meaning::Value(Expr::new(ExprKind::Constant(term), ty, name.span))
            }
            _ => Meaning::Type(term),
        })
    }

    /// A member of an unknown type that is used as a value, which must then be an integer constant.
    pub(in crate::check) fn dependent_value(&mut self, term: Ty, span: Span) -> Option<Expr> {
        let is_dependent = matches!(self.types[term], Term::Pending(Computation::Member(_), _));
        is_dependent.then(|| Expr::new(ExprKind::Constant(term), Ty::INT, span))
    }

    /// The type or integer that is a member of a type, once that is known and if it has one.
    pub(in crate::check) fn resolved_member(&mut self, owner: Ty, name: Name) -> Option<Ty> {
        if self.types.has_params(owner) {
            return None;
        }
        let member = self.members(owner, name).first()?.reference();
        let resolve = |this: &mut Self| match this.decls[member.decl].kind {
            DeclKind::Var(_) => this.constant_of(member),
            DeclKind::Case(_) => {
                this.initial_constant(member.decl).map(|term| this.subst(term, member.args))
            }
            _ => this.declared_type(member),
        };
        self.deeper(self.decls[member.decl].span, resolve).unwrap_or(Some(Ty::ERROR))
    }

    /// A constant of a template, from the initialiser as it is checked for one instance.
    pub(in crate::check) fn instance_constant(&mut self, constant: DeclRef) -> Option<Ty> {
        let is_open = self.types[constant.args].iter().any(|&arg| self.types.has_params(arg));
        if is_open || self.decls[constant.decl].is_library() || !self.is_template(constant.decl) {
            return None;
        }
        let read = |this: &mut Self| {
            let span = this.decls[constant.decl].span;
            let term = this.deeper(span, |this| {
                this.inside(constant.decl, |this| this.initial_term(constant))
            });
            term.unwrap_or(Some(Ty::ERROR))
        };
        self.memoised(|memos| &mut memos.instance_constants, constant, read).flatten()
    }

    /// Why a type of an instance makes no sense, if it names a member that is not there.
    pub fn missing_member(&mut self, ty: Ty) -> Option<String> {
        let term = self.types[ty];
        let children = self.types.children(term);
        match term {
            Term::Pending(Computation::Member(name), _) if !self.types.has_params(ty) => {
                Some(format!("`{}` has no type or constant `{name}`", self.show(children[0])))
            }
            Term::Named(_) if self.types.size(ty) > 1 << 10 => None,
            _ => children.into_iter().find_map(|child| self.missing_member(child)),
        }
    }

    /// Why an instance of a function template is no candidate for a call, if it is none.
    pub(in crate::check) fn substitution_failure(&mut self, callee: DeclRef) -> Option<String> {
        if self.decls[callee.decl].is_library() || !self.is_template(callee.decl) {
            return None;
        }
        let signature = self.instance_signature(callee);
        let types = signature.params.iter().map(|param| param.ty).chain([signature.result]);
        types.chain(self.types.items(callee.args)).find_map(|ty| self.missing_member(ty))
    }

    /// Reports a specialisation of what is no template, or of a kind that cannot be had.
    pub(in crate::check) fn validate_specialisations(&mut self) {
        for id in self.decls.specialisations.clone() {
            let decl = self.decls[id];
            let problem = match decl.kind {
                DeclKind::Function(function) if function.owner.is_some() => {
                    "specialising one member of a struct is not supported: specialise the struct"
                }
                DeclKind::Function(_) if self.generics(id).written > 0 => {
                    "a function can only be specialised in full: overload it instead"
                }
                DeclKind::Function(_) | DeclKind::Struct(_) | DeclKind::Var(_)
                    if self.decls.primary(id).is_some() =>
                {
                    continue;
                }
                DeclKind::Function(_) | DeclKind::Struct(_) | DeclKind::Var(_) => {
                    "there is no template of this name to specialise"
                }
                _ => "only structs, functions and variables can be specialised",
            };
            self.error(decl.span, problem);
        }
    }
}
