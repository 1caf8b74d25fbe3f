//! The facets of a type: itself, its bases, the extensions that apply to it and the interfaces to
//! which it conforms. Member lookup and conformance both read them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Checker;
use super::generics::Constraint;
use crate::decls::{DeclId, DeclKind};
use crate::types::{Computation, DeclRef, List, Term, Ty, Tys};

/// Interfaces that inherit ever larger instances of themselves are cut off here.
const MAX_FACETS: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Facet {
    /// A struct, enum, extension or interface, with the arguments that its members take.
    pub scope: DeclRef,
    /// The type that `this` has there: the type itself or one of its bases.
    pub owner: Ty,
    /// The interface, if it is one.
    pub interface: Option<Ty>,
    /// The declaration that states the conformance.
    pub origin: Option<DeclId>,
    /// Of members that fit equally well, that with the lowest rank is taken.
    pub rank: u32,
}

const OWN: u32 = 1;
const EXTENDED: u32 = 0;
const INHERITED: u32 = 2;
const BLANKET: u32 = 100;
pub const REQUIRED: u32 = 101;

/// The extensions of each type's declaration. Those of any conforming type are under the root.
pub type Extensions = FxHashMap<DeclId, Vec<DeclId>>;

impl<'a> Checker<'a> {
    /// In order of rank.
    pub(super) fn facets(&mut self, ty: Ty) -> Arc<[Facet]> {
        let key = (ty, if self.types.has_params(ty) { self.environment() } else { DeclId::ROOT });
        if let Some(known) = self.memos.facets.get(&key) {
            return known.clone();
        }
        if let Some((_, so_far)) = self.open_facets.iter().find(|(open, _)| *open == ty) {
            return so_far[..].into();
        }
        // Reading a constraint may ask for these facets too, as in `where T.A == int`.
        self.assumptions(key.1);
        if let Term::Param(param, _) = self.types[ty] {
            self.constraints(self.decls[param].parent);
        }
        self.open_facets.push((ty, Vec::new()));
        let found = self.deeper(self.decls[self.cx.scope].span, |this| {
            this.add_declared_facets(ty);
            this.add_extension_facets(ty);
        });
        // Even past a limit a type has its own members, since lowering counts on a lambda's.
        if found.is_none() {
            self.add_own_facet(ty);
        }
        let mut facets = self.open_facets.pop().map_or(Vec::new(), |(_, facets)| facets);
        // What a parameter is required to have comes before what an extension would give it.
        if !self.is_abstract(ty) {
            facets.sort_by_key(|facet| facet.rank);
        }
        let facets: Arc<[Facet]> = facets.into();
        let is_final =
            self.open_facets.iter().all(|&(open, _)| self.types.size(open) > self.types.size(ty));
        if self.unsettled == 0 && is_final {
            self.memos.facets.insert(key, facets.clone());
        }
        facets
    }

    fn found_facets(&mut self) -> &mut Vec<Facet> {
        &mut self.open_facets.last_mut().expect("facets are being found").1
    }

    /// The declaration that holds a type's own members.
    pub(super) fn head(&mut self, ty: Ty) -> Option<DeclRef> {
        let name = match self.types[ty] {
            Term::Named(named) => return Some(named),
            Term::Scalar(_) => "__Scalar",
            Term::Vector(..) => "vector",
            Term::Matrix(..) => "matrix",
            Term::Array(..) => "Array",
            Term::Pointer(_) => "__Pointer",
            _ => return None,
        };
        let args = self.types.list(&self.types.children(self.types[ty]));
        Some(DeclRef { decl: self.library(name), args })
    }

    fn add_declared_facets(&mut self, ty: Ty) {
        for interface in self.assumed_interfaces(ty) {
            self.add_base(ty, interface, None, OWN);
        }
        if let Some(head) = self.add_own_facet(ty) {
            self.add_bases_of(ty, head, Some(head.decl), REQUIRED);
        }
    }

    fn add_own_facet(&mut self, ty: Ty) -> Option<DeclRef> {
        let scope = self.head(ty).filter(|_| !self.is_interface(ty))?;
        self.found_facets().push(Facet {
            scope,
            owner: ty,
            interface: None,
            origin: None,
            rank: OWN,
        });
        Some(scope)
    }

    /// The interfaces that an abstract type is known to have, and those that `where` clauses state.
    fn assumed_interfaces(&mut self, ty: Ty) -> Tys {
        let mut interfaces = Tys::new();
        let mut constraints = Vec::new();
        let bare = if let Term::Each(pack) = self.types[ty] { pack } else { ty };
        match self.types[bare] {
            Term::Param(param, _) => {
                let owner = self.decls[param].parent;
                if self.decls[param].name == "This" && self.decls[owner].is_interface() {
                    let identity = self.identity(owner);
                    let args = self.types.items(identity);
                    interfaces.push(self.types.named(owner, &args[..args.len() - 1]));
                }
                constraints = self.constraints(owner);
            }
            Term::Associated(member) => {
                let bases = self.bases(member.decl);
                let bases = self.subst_list(bases, member.args);
                interfaces = self.types.items(bases);
                for constraint in self.constraints(member.decl) {
                    constraints.push(self.subst_constraint(constraint, member.args));
                }
            }
            Term::Pending(computation, operands) => {
                interfaces = self.computed_interfaces(computation, &self.types.items(operands));
            }
            Term::Conjunction(parts) => interfaces = self.types.items(parts),
            _ if self.is_interface(ty) => interfaces.push(ty),
            _ => {}
        }
        if self.types.has_params(ty) {
            constraints.extend(self.assumptions(self.environment()));
        }
        interfaces.extend(constraints.into_iter().filter_map(|constraint| match constraint {
            Constraint::Conforms { subject, interface, .. } => {
                self.elements(subject).contains(&ty).then_some(interface)
            }
            _ => None,
        }));
        interfaces
    }

    /// The interfaces that a computed type has whatever it turns out to be.
    fn computed_interfaces(&mut self, computation: Computation, operands: &[Ty]) -> Tys {
        let choices = match computation {
            Computation::PackBranch => Tys::from_slice(&operands[1..]),
            _ => self.elements(operands[0]),
        };
        let Some((&first, others)) = choices.split_first() else { return Tys::new() };
        let mut shared = self.interfaces(first);
        shared.retain(|interface| others.iter().all(|&other| self.conforms(other, *interface)));
        shared
    }

    fn add_bases_of(&mut self, ty: Ty, of: DeclRef, origin: Option<DeclId>, rank: u32) {
        let bases = self.bases(of.decl);
        let bases = self.subst_list(bases, of.args);
        for base in self.types.items(bases) {
            self.add_base(ty, base, origin, rank);
        }
    }

    fn add_base(&mut self, ty: Ty, base: Ty, origin: Option<DeclId>, rank: u32) {
        let Some(named) = self.types.as_named(base) else { return };
        if !self.is_interface(base) {
            return self.inherit(ty, base, origin);
        }
        self.effort.count(1);
        let found = self.found_facets();
        if found.len() < MAX_FACETS && found.iter().all(|facet| facet.interface != Some(base)) {
            let scope = DeclRef { args: self.types.joined(named.args, &[ty]), ..named };
            self.found_facets().push(Facet {
                scope,
                owner: ty,
                interface: Some(base),
                origin,
                rank,
            });
            self.add_bases_of(ty, scope, origin, rank);
        }
    }

    fn inherit(&mut self, ty: Ty, base: Ty, origin: Option<DeclId>) {
        for &facet in self.facets(base).iter() {
            match facet.interface {
                Some(interface) => self.add_base(ty, interface, origin, REQUIRED),
                None if facet.rank < BLANKET => {
                    let rank = (facet.rank + INHERITED).min(BLANKET - 1);
                    self.found_facets().push(Facet { rank, ..facet });
                }
                None => {}
            }
        }
    }

    /// One extension's conformance may make another apply, so this runs to a fixed point.
    fn add_extension_facets(&mut self, ty: Ty) {
        let own = self.head(ty).map_or(Vec::new(), |head| self.extensions_of(head.decl));
        let blanket = self.extensions_of(DeclId::ROOT);
        let own = own.into_iter().map(|extension| (extension, EXTENDED));
        let mut waiting: Vec<_> = own.chain(blanket.into_iter().map(|id| (id, BLANKET))).collect();
        loop {
            let before = waiting.len();
            waiting.retain(|&(decl, rank)| {
                let Some(args) = self.match_extension(decl, ty) else { return true };
                let scope = DeclRef { decl, args };
                self.found_facets().push(Facet {
                    scope,
                    owner: ty,
                    interface: None,
                    origin: None,
                    rank,
                });
                self.add_bases_of(ty, scope, Some(decl), REQUIRED);
                false
            });
            if waiting.len() == before {
                break;
            }
        }
    }

    fn extensions_of(&mut self, head: DeclId) -> Vec<DeclId> {
        if self.memos.extensions.is_none() {
            self.memos.extensions = Some(Extensions::default());
            self.unsettled += 1;
            for extension in self.decls.extensions.clone() {
                let target = self.self_type(extension);
                let head = self.head(target).map_or(DeclId::ROOT, |head| head.decl);
                self.memos
                    .extensions
                    .get_or_insert_default()
                    .entry(head)
                    .or_default()
                    .push(extension);
            }
            self.unsettled -= 1;
        }
        self.memos.extensions.as_ref().and_then(|all| all.get(&head)).cloned().unwrap_or_default()
    }

    /// The types after the `:` of a declaration, in its own terms. An enum's tag is not one.
    pub(super) fn bases(&mut self, id: DeclId) -> List {
        let syntax = match self.decls[id].kind {
            DeclKind::Struct(bases)
            | DeclKind::Interface(bases)
            | DeclKind::Extension { bases, .. }
            | DeclKind::AssociatedType { bases, .. } => bases,
            DeclKind::Enum(syntax) => &syntax.bases,
            _ => &[],
        };
        let read = |this: &mut Self| {
            this.unsettled += 1;
            let mut bases = Tys::new();
            for base in syntax {
                let base = this.in_header(id, |this| this.ty(base));
                bases.extend(this.conjuncts(base));
            }
            this.unsettled -= 1;
            if matches!(this.decls[id].kind, DeclKind::Enum(_)) {
                bases.push(this.library_type("__EnumType", &[]));
            }
            this.types.list(&bases)
        };
        self.memoised(|memos| &mut memos.bases, id, read).unwrap_or(List::EMPTY)
    }

    /// The type of `this` in a struct, enum, interface or extension.
    pub fn self_type(&mut self, id: DeclId) -> Ty {
        let own = self.own_ref(id);
        match self.decls[id].kind {
            DeclKind::Interface(_) => {
                *self.types[own.args].last().expect("an interface has `This`")
            }
            DeclKind::Extension { target, .. } => {
                let read = |this: &mut Self| this.in_header(id, |this| this.ty(target));
                self.memoised(|memos| &mut memos.types, id, read).unwrap_or(Ty::ERROR)
            }
            _ => self.nominal(own),
        }
    }

    pub(super) fn interfaces(&mut self, ty: Ty) -> Tys {
        self.facets(ty).iter().filter_map(|facet| facet.interface).collect()
    }

    pub(super) fn conformance(&mut self, ty: Ty, interface: Ty) -> Option<Facet> {
        self.facets(ty).iter().find(|facet| facet.interface == Some(interface)).copied()
    }

    /// Whether a type conforms to an interface or to each of `I & J`, or derives from a struct.
    pub fn conforms(&mut self, ty: Ty, bound: Ty) -> bool {
        if ty == bound || self.types.has_error(ty) || self.types.has_error(bound) {
            return true;
        }
        let facets = self.facets(ty);
        let has =
            |&part: &Ty| facets.iter().any(|facet| facet.interface.unwrap_or(facet.owner) == part);
        self.conjuncts(bound).iter().all(has)
    }

    pub(super) fn conforms_to_library(&mut self, ty: Ty, interface: &'static str) -> bool {
        let interface = self.library_type(interface, &[]);
        self.conformance(ty, interface).is_some()
    }
}
