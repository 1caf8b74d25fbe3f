//! Substitution of generic arguments, and the simplifications that it makes possible.

use raddle_ir::Diagnostic;

use super::Checker;
use super::generics::Constraint;
use crate::decls::{DeclId, DeclKind};
use crate::types::{Computation, DeclRef, List, MAX_TERMS, Term, Ty, Tys};

impl Checker<'_> {
    pub fn subst(&mut self, ty: Ty, args: List) -> Ty {
        if !self.types.has_params(ty) {
            return ty;
        }
        if let Term::Param(_, index) = self.types[ty] {
            return self.types[args].get(index as usize).copied().unwrap_or(ty);
        }
        if let Some(&known) = self.memos.substitutions.get(&(ty, args)) {
            return known;
        }
        let result = self.rebuild(ty, |this, child| this.subst(child, args));
        if self.unsettled == 0 && self.open_facets.is_empty() {
            self.memos.substitutions.insert((ty, args), result);
        }
        result
    }

    pub fn subst_list(&mut self, list: List, args: List) -> List {
        let items: Tys = self.types.items(list).iter().map(|&ty| self.subst(ty, args)).collect();
        self.types.list(&items)
    }

    /// A type with every `from` inside it made `to`.
    pub(super) fn replace(&mut self, ty: Ty, from: Ty, to: Ty) -> Ty {
        match ty {
            _ if ty == from => to,
            _ if self.types.size(ty) <= self.types.size(from) => ty,
            _ => self.rebuild(ty, |this, child| this.replace(child, from, to)),
        }
    }

    fn rebuild(&mut self, ty: Ty, mut map: impl FnMut(&mut Self, Ty) -> Ty) -> Ty {
        let term = self.types[ty];
        let mut children = self.types.children(term);
        self.effort.count(1 + children.len());
        // No walk over such a type may end, and the program has been refused or is about to be.
        if self.types.size(ty) > MAX_TERMS {
            return Ty::ERROR;
        }
        // Only the arm that is taken is substituted, since the other may recurse without end.
        if let Term::Pending(Computation::PackBranch, _) = term {
            let pack = map(self, children[0]);
            if let Some(items) = self.types.pack_items(pack) {
                return map(self, children[if items.is_empty() { 1 } else { 2 }]);
            }
        }
        children.iter_mut().for_each(|child| *child = map(self, *child));
        let term = self.types.with_children(term, &children);
        self.simplify(term)
    }

    /// Interns a term whose children are already as simple as they can be.
    pub fn simplify(&mut self, term: Term) -> Ty {
        match term {
            Term::Pack(items) => self.types.pack(&self.types.items(items)),
            Term::Expand(pattern, pack) => self.expand(pattern, pack),
            Term::Each(pack)
                if let [only] = self.types.children(self.types[pack])[..]
                    && let Term::Expand(pattern, _) = self.types[only]
                    && matches!(self.types[pack], Term::Pack(_)) =>
            {
                pattern
            }
            Term::Associated(member) => self.associated(member),
            Term::Named(named) => self.nominal(named),
            Term::Pending(computation, operands) => {
                self.compute(computation, &self.types.items(operands))
            }
            _ => self.types.intern(term),
        }
    }

    /// A pack of unknown length as the pack of its own elements.
    pub(super) fn whole_pack(&mut self, pack: Ty) -> Ty {
        let element = self.types.intern(Term::Each(pack));
        self.expand(element, pack)
    }

    /// The pack that a pattern gives for the elements of another.
    pub(super) fn expand(&mut self, pattern: Ty, pack: Ty) -> Ty {
        let Term::Pack(items) = self.types[pack] else {
            let open = self.types.intern(Term::Expand(pattern, pack));
            return self.types.pack(&[open]);
        };
        let mut expanded = Tys::new();
        for (index, item) in self.types.items(items).into_iter().enumerate() {
            let element = self.pack_element(pattern, index);
            expanded.push(match self.types[item] {
                Term::Expand(_, source) => self.types.intern(Term::Expand(element, source)),
                _ => element,
            });
        }
        self.types.pack(&expanded)
    }

    /// A pattern with each `each` of a written-out pack made one element of that pack.
    pub fn pack_element(&mut self, pattern: Ty, index: usize) -> Ty {
        match self.types[pattern] {
            Term::Each(pack) if matches!(self.types[pack], Term::Pack(_)) => {
                self.elements(pack).get(index).copied().unwrap_or(Ty::ERROR)
            }
            _ if self.types.size(pattern) == 1 => pattern,
            _ => self.rebuild(pattern, |this, child| this.pack_element(child, index)),
        }
    }

    /// The types of a pack's elements, with one pattern for each run of unknown length.
    /// Any other type is its own only element.
    pub(super) fn elements(&self, ty: Ty) -> Tys {
        let Term::Pack(items) = self.types[ty] else { return Tys::from_slice(&[ty]) };
        let pattern = |&item: &Ty| match self.types[item] {
            Term::Expand(pattern, _) => pattern,
            _ => item,
        };
        self.types[items].iter().map(pattern).collect()
    }

    /// The interface that declares a requirement, and the place of its `This` among the arguments.
    fn home_of(&mut self, requirement: DeclRef) -> (DeclId, usize) {
        let interface = self.decls[self.decls.member_of(requirement.decl)].parent;
        let identity = self.identity(interface);
        (interface, self.types[identity].len() - 1)
    }

    /// The type for which an associated type, constant or other requirement is asked.
    pub fn conforming_type(&mut self, requirement: DeclRef) -> Ty {
        let (_, this) = self.home_of(requirement);
        self.types[requirement.args][this]
    }

    /// The same requirement, asked of another type. Where the interface's own arguments are known
    /// only at run time, they become those with which that type conforms.
    pub fn for_type(&mut self, requirement: DeclRef, ty: Ty) -> DeclRef {
        let ((_, this), mut args) = (self.home_of(requirement), self.types.items(requirement.args));
        args[this] = ty;
        let interface = self.declaring_interface(requirement);
        if !self.conforms(ty, interface) && args[..this].iter().any(|&arg| self.is_existential(arg))
        {
            let home = self.home_of(requirement).0;
            if let Some(facet) = self.facets(ty).iter().find(|facet| facet.scope.decl == home) {
                args[..=this].copy_from_slice(&self.types[facet.scope.args]);
            }
        }
        DeclRef { args: self.types.list(&args), ..requirement }
    }

    /// The interface, with its arguments, that declares a requirement.
    pub(super) fn declaring_interface(&mut self, requirement: DeclRef) -> Ty {
        let (interface, this) = self.home_of(requirement);
        self.types.named(interface, &self.types.items(requirement.args)[..this])
    }

    /// What an associated type or constant is, as far as is known.
    fn associated(&mut self, member: DeclRef) -> Ty {
        let owner = self.conforming_type(member);
        let open = self.types.intern(Term::Associated(member));
        if self.types.has_error(open) {
            return Ty::ERROR;
        }
        let interface = self.declaring_interface(member);
        let origin = self.conformance(owner, interface).and_then(|facet| facet.origin);
        if self.is_abstract(owner) && origin.is_none() {
            return self.required_equal(owner, open).unwrap_or(open);
        }
        let span = self.decls[member.decl].span;
        let found = self.deeper(span, |this| this.supplied(member, owner, origin));
        found.flatten().unwrap_or_else(|| {
            let name = self.decls[member.decl].name;
            let message = format!("`{}` does not define `{name}`", self.show(owner));
            let at = self.types.as_named(owner).map_or(span, |named| self.decls[named.decl].span);
            self.diagnostics.push(Diagnostic::error(at, message).with_label(span, "required here"));
            Ty::ERROR
        })
    }

    /// `B` in `associatedtype A : I where A.Member == B`.
    fn required_equal(&mut self, owner: Ty, open: Ty) -> Option<Ty> {
        let Term::Associated(outer) = self.types[owner] else { return None };
        self.constraints(outer.decl).into_iter().find_map(|constraint| {
            let Constraint::Equals(a, b) = constraint else { return None };
            let (Term::Associated(stated), Term::Associated(asked)) =
                (self.types[a], self.types[open])
            else {
                return None;
            };
            (stated.decl == asked.decl).then(|| self.subst(b, outer.args))
        })
    }

    /// What a concrete type declares for an associated type or constant, or else the default.
    fn supplied(&mut self, member: DeclRef, owner: Ty, origin: Option<DeclId>) -> Option<Ty> {
        let decl = self.decls[member.decl];
        let mut found = self.members(owner, decl.name);
        found.retain(|found| !self.decls.is_requirement(found.decl));
        let in_origin = found.iter().find(|found| Some(self.decls[found.decl].parent) == origin);
        match (in_origin.or(found.first()), decl.kind) {
            (Some(found), DeclKind::Var(_)) => self.constant_of(found.reference()),
            (Some(found), _) => self.declared_type(found.reference()),
            (None, DeclKind::Var(_)) => {
                let default = self.initial_constant(member.decl)?;
                Some(self.subst(default, member.args))
            }
            (None, DeclKind::AssociatedType { default: Some(default), .. }) => {
                let default = self.in_header(member.decl, |this| this.ty(default));
                Some(self.subst(default, member.args))
            }
            (None, _) => self.enum_tag(owner).filter(|_| decl.name == "__Tag"),
        }
    }

    /// Whether all that is known of a type is what it conforms to.
    pub fn is_abstract(&self, ty: Ty) -> bool {
        use Term::*;
        matches!(self.types[ty], Param(..) | Associated(_) | Each(_) | Pending(..) | Conjunction(_))
            || self.is_interface(ty)
    }

    pub fn is_interface(&self, ty: Ty) -> bool {
        self.types.as_named(ty).is_some_and(|named| self.decls[named.decl].is_interface())
    }

    /// Whether the values of a type carry their concrete type at run time.
    pub fn is_existential(&mut self, ty: Ty) -> bool {
        match self.types[ty] {
            Term::Conjunction(_) => true,
            Term::Associated(member) => {
                let owner = self.conforming_type(member);
                self.is_existential(owner)
            }
            _ => self.is_interface(ty),
        }
    }
}
