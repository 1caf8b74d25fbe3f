//! The generic parameters and constraints of declarations.

use std::sync::Arc;

use super::Checker;
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{self, ConstraintKind, ExprKind, Ident, Name};
use crate::types::{DeclRef, List, Term, Ty, Tys};

pub struct Generics {
    /// The declaration's own parameters, the implicit ones last.
    pub params: Vec<DeclId>,
    /// How many of those are written.
    pub written: usize,
    /// How many arguments the declarations around it take.
    pub outer: usize,
    /// Every parameter in scope, as its own argument.
    pub identity: List,
}

#[derive(Clone, Copy, Debug)]
pub enum Constraint {
    Conforms { subject: Ty, interface: Ty, is_optional: bool },
    Equals(Ty, Ty),
    Converts { from: Ty, to: Ty, is_implicit: bool },
    NonEmpty(Ty),
}

/// Whether a parameter is written `T a[]`, and so takes an array of any length.
pub fn is_unsized(param: &ast::Param) -> bool {
    matches!(&*param.ty.kind, ExprKind::Index { args, .. } if args.is_empty())
}

impl<'a> Checker<'a> {
    pub fn generics(&mut self, id: DeclId) -> Arc<Generics> {
        if let Some(known) = self.memos.generics.get(&id) {
            return known.clone();
        }
        let decl = self.decls[id];
        let outer = if id == DeclId::ROOT { List::EMPTY } else { self.identity(decl.parent) };
        let written = decl.generics.map_or(&[][..], |generics| &generics.params);
        let implicit = match decl.kind {
            DeclKind::Interface(_) => 1,
            DeclKind::Function(function) | DeclKind::Constructor(function) => {
                function.params.iter().filter(|param| is_unsized(param)).count()
            }
            _ => 0,
        };
        let mut args = self.types.items(outer);
        let mut params = Vec::new();
        for syntax in written.iter().map(Some).chain(std::iter::repeat_n(None, implicit)) {
            let implied = || if decl.is_interface() { "This" } else { "_" };
            let name = syntax
                .map_or_else(|| Ident { name: Name::new(implied()), span: decl.span }, |p| p.name);
            let param =
                self.decls.add_hidden(id, decl.module, name, DeclKind::GenericParam(syntax));
            let term = self.types.intern(Term::Param(param, args.len() as u32));
            args.push(if self.is_pack_param(param) { self.whole_pack(term) } else { term });
            params.push(param);
        }
        let (outer, identity) = (self.types[outer].len(), self.types.list(&args));
        let generics = Arc::new(Generics { params, written: written.len(), outer, identity });
        self.memos.generics.insert(id, generics.clone());
        generics
    }

    pub fn identity(&mut self, decl: DeclId) -> List {
        self.generics(decl).identity
    }

    /// A declaration as it sees itself.
    pub fn own_ref(&mut self, decl: DeclId) -> DeclRef {
        DeclRef { decl, args: self.identity(decl) }
    }

    /// The generic arguments of a declaration around the code being checked.
    pub(super) fn args_in_scope(&mut self, decl: DeclId) -> List {
        let identity = self.identity(decl);
        self.cx.bound.map_or(identity, |bound| self.subst_list(identity, bound))
    }

    pub(super) fn param_syntax(&self, param: DeclId) -> Option<&'a ast::GenericParam> {
        match self.decls[param].kind {
            DeclKind::GenericParam(syntax) => syntax,
            _ => None,
        }
    }

    pub(super) fn is_pack_param(&self, param: DeclId) -> bool {
        self.param_syntax(param).is_some_and(|syntax| syntax.is_pack)
    }

    /// The type of a value parameter; `None` for a type parameter.
    pub(super) fn value_param_type(&mut self, param: DeclId) -> Option<Ty> {
        let syntax = self.param_syntax(param)?.ty.as_ref()?;
        let owner = self.decls[param].parent;
        let resolve = |this: &mut Self| this.in_header(owner, |this| this.ty(syntax));
        Some(self.memoised(|memos| &mut memos.types, param, resolve).unwrap_or(Ty::ERROR))
    }

    /// The argument that a parameter takes if it is given none, in terms of those before it.
    pub(super) fn default_argument(&mut self, param: DeclId) -> Option<Ty> {
        let default = self.param_syntax(param)?.default.as_ref()?;
        let owner = self.decls[param].parent;
        self.deeper(default.span, |this| {
            this.in_header(owner, |this| this.generic_argument(default))
        })
    }

    /// A declaration's own constraints. While they are being read, those read so far.
    pub(super) fn constraints(&mut self, id: DeclId) -> Vec<Constraint> {
        let Some(generics) = self.decls[id].generics else { return Vec::new() };
        if let Some(known) = self.memos.constraints.get(&id) {
            return known.clone();
        }
        self.memos.constraints.insert(id, Vec::new());
        self.unsettled += 1;
        for syntax in &generics.constraints {
            let read = self.in_header(id, |this| this.read_constraint(syntax));
            self.memos.constraints.entry(id).or_default().extend(read);
        }
        self.unsettled -= 1;
        self.memos.constraints[&id].clone()
    }

    fn read_constraint(&mut self, syntax: &'a ast::Constraint) -> Vec<Constraint> {
        let subject = self.generic_argument(&syntax.subject);
        vec![match &syntax.kind {
            ConstraintKind::Conforms(bound) => {
                let (bound, is_optional) = (self.ty(bound), syntax.is_optional);
                let conforms = |interface| Constraint::Conforms { subject, interface, is_optional };
                return self.conjuncts(bound).into_iter().map(conforms).collect();
            }
            ConstraintKind::Equals(other) => {
                Constraint::Equals(subject, self.generic_argument(other))
            }
            &ConstraintKind::ConvertsFrom { ref source, is_implicit } => {
                Constraint::Converts { from: self.ty(source), to: subject, is_implicit }
            }
            ConstraintKind::NonEmpty => Constraint::NonEmpty(subject),
        }]
    }

    /// The parts of `I & J`, or else the type itself.
    pub(super) fn conjuncts(&self, ty: Ty) -> Tys {
        match self.types[ty] {
            Term::Conjunction(parts) => self.types.items(parts),
            _ => Tys::from_slice(&[ty]),
        }
    }

    /// The nearest declaration around the code being checked that has constraints.
    pub(super) fn environment(&self) -> DeclId {
        let constrains = |id: &DeclId| {
            self.decls[*id].generics.is_some_and(|generics| !generics.constraints.is_empty())
        };
        self.decls.ancestors(self.cx.scope).find(constrains).unwrap_or(DeclId::ROOT)
    }

    /// The constraints of a declaration and those around it.
    pub(super) fn assumptions(&mut self, scope: DeclId) -> Vec<Constraint> {
        let scopes: Vec<_> = self.decls.ancestors(scope).collect();
        scopes.into_iter().flat_map(|scope| self.constraints(scope)).collect()
    }

    pub(super) fn subst_constraint(&mut self, constraint: Constraint, args: List) -> Constraint {
        let mut subst = |ty| self.subst(ty, args);
        match constraint {
            Constraint::Conforms { subject, interface, is_optional } => Constraint::Conforms {
                subject: subst(subject),
                interface: subst(interface),
                is_optional,
            },
            Constraint::Equals(a, b) => Constraint::Equals(subst(a), subst(b)),
            Constraint::Converts { from, to, is_implicit } => {
                Constraint::Converts { from: subst(from), to: subst(to), is_implicit }
            }
            Constraint::NonEmpty(pack) => Constraint::NonEmpty(subst(pack)),
        }
    }

    /// The first of a declaration's constraints that its arguments break.
    pub(super) fn broken_constraint(&mut self, of: DeclRef) -> Option<Constraint> {
        self.constraints(of.decl).into_iter().find_map(|constraint| {
            let constraint = self.subst_constraint(constraint, of.args);
            (!self.holds(constraint)).then_some(constraint)
        })
    }

    fn holds(&mut self, constraint: Constraint) -> bool {
        match constraint {
            Constraint::Conforms { is_optional: true, .. } => true,
            Constraint::Conforms { subject, interface, .. } => {
                self.elements(subject).into_iter().all(|element| self.conforms(element, interface))
            }
            Constraint::Equals(a, b) => {
                let (a, b) = (self.reduce(a), self.reduce(b));
                a == b || self.elements(a).into_iter().all(|element| self.reduce(element) == b)
            }
            Constraint::Converts { from, to, is_implicit } => {
                self.types.has_params(from)
                    || self.types.has_params(to)
                    || self.type_conversion(from, to).is_some()
                    || (!is_implicit && self.casts(from, to))
            }
            Constraint::NonEmpty(pack) => !self.elements(pack).is_empty(),
        }
    }

    /// A type with the `==` constraints in scope applied to it.
    pub(super) fn reduce(&mut self, ty: Ty) -> Ty {
        if !self.types.has_params(ty) {
            return ty;
        }
        let mut reduced = ty;
        for constraint in self.assumptions(self.environment()) {
            if let Constraint::Equals(a, b) = constraint {
                let (from, to) = if self.types.has_params(a) { (a, b) } else { (b, a) };
                let is_pack = |ty| matches!(self.types[ty], Term::Pack(_));
                let from = if is_pack(to) { Some(from) } else { self.elements(from).pop() };
                reduced = from.map_or(reduced, |from| self.replace(reduced, from, to));
            }
        }
        reduced
    }

    pub(super) fn describe_broken(&mut self, constraint: Constraint) -> String {
        match constraint {
            Constraint::Conforms { subject, interface, .. } => {
                format!("`{}` does not conform to `{}`", self.show(subject), self.show(interface))
            }
            Constraint::Equals(a, b) => format!("`{}` is not `{}`", self.show(a), self.show(b)),
            Constraint::Converts { from, to, .. } => {
                format!("`{}` does not convert to `{}`", self.show(from), self.show(to))
            }
            Constraint::NonEmpty(_) => "a pack that must have elements is empty".into(),
        }
    }
}
