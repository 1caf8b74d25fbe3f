//! Finds the declarations that a name can mean, and suggests another name if there are none.

use raddle_ir::{Diagnostic, Span};
use smallvec::SmallVec;

use super::Checker;
use super::facets::REQUIRED;
use super::meaning::Meaning;
use crate::decls::{DeclId, DeclKind};
use crate::load::ModuleId;
use crate::number;
use crate::syntax::ast::{Keyword, Name};
use crate::types::{DeclRef, List, Ty};

#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub decl: DeclId,
    /// The generic arguments of the declarations around it.
    pub outer: List,
    /// For a member, the type whose member it is.
    pub owner: Option<Ty>,
    /// Of overloads that fit equally well, that with the lowest rank is taken.
    pub rank: u32,
}

pub type Candidates = SmallVec<[Found; 2]>;

/// Leaves room in a rank for the order within one scope.
const SCOPE_STEP: u32 = 1000;

impl Found {
    /// The declaration, if it has no generic parameters of its own.
    pub fn reference(&self) -> DeclRef {
        DeclRef { decl: self.decl, args: self.outer }
    }
}

impl Checker<'_> {
    /// Searches outwards from the current scope, until something is found that hides the rest.
    pub(super) fn lookup(&mut self, name: Name) -> Candidates {
        self.lookup_among(name, |_| true)
    }

    /// As [`Checker::lookup`], but blind to the kinds of declaration that are not wanted.
    pub(super) fn lookup_among(
        &mut self,
        name: Name,
        is_wanted: fn(&DeclKind) -> bool,
    ) -> Candidates {
        let mut found = Candidates::new();
        let (mut scope, mut distance) = (self.cx.scope, 0);
        loop {
            let mut here = self.lookup_in(scope, name);
            here.retain(|found| {
                let kind = &self.decls[found.decl].kind;
                // `typedef Foo Foo;` and `foo::Bar foo;` start with a name from further out.
                let is_own_type = found.decl == self.cx.scope
                    && matches!(kind, DeclKind::Alias(_) | DeclKind::Var(_))
                    && self.cx.functions.is_empty();
                is_wanted(kind) && !is_own_type
            });
            let hides = here.iter().any(|found| !self.decls[found.decl].is_overloadable());
            if hides && found.is_empty() {
                return here;
            }
            let overloads =
                here.into_iter().filter(|found| self.decls[found.decl].is_overloadable());
            found.extend(overloads.map(|found| Found { rank: found.rank + distance, ..found }));
            if scope == DeclId::ROOT {
                return found;
            }
            (scope, distance) = (self.decls[scope].parent, distance + SCOPE_STEP);
        }
    }

    fn lookup_in(&mut self, scope: DeclId, name: Name) -> Candidates {
        let decl = self.decls[scope];
        let params = decl.generics.map_or(&[][..], |generics| &generics.params);
        if let Some(index) = params.iter().position(|param| param.name.name == name) {
            let (decl, outer) = (self.generics(scope).params[index], self.args_in_scope(scope));
            return Candidates::from_slice(&[Found { decl, outer, owner: None, rank: 0 }]);
        }
        match decl.kind {
            DeclKind::Namespace | DeclKind::Block => self.lookup_with_usings(scope, name),
            DeclKind::Lambda => Candidates::new(),
            _ if !decl.is_type_scope() => Candidates::new(),
            // `struct S : I<S.Inner>` may leave out the `S.`, but its bases are not known yet.
            _ if self.cx.header == Some(scope) => {
                let mut own = self.namespace_members(scope, name);
                own.retain(|found| !self.decls[found.decl].is_overloadable());
                own
            }
            _ => {
                let ty = self.type_in_scope(scope);
                let mut members = self.members(ty, name);
                // An extension's own types are seen even while what it applies to is not settled.
                if members.is_empty() {
                    members = self.namespace_members(scope, name);
                }
                members
            }
        }
    }

    /// The type of `this` in a declaration around the code being checked.
    pub(super) fn type_in_scope(&mut self, scope: DeclId) -> Ty {
        let ty = self.self_type(scope);
        self.cx.bound.map_or(ty, |bound| self.subst(ty, bound))
    }

    /// What a scope declares, and what the namespaces that it uses do, and so on.
    pub(super) fn lookup_with_usings(&mut self, scope: DeclId, name: Name) -> Candidates {
        let mut found = self.namespace_members(scope, name);
        let mut reached = SmallVec::<[DeclId; 4]>::from_slice(&[scope]);
        let mut next = 0;
        while let Some(&user) = reached.get(next) {
            next += 1;
            for using in self.decls.usings(user).to_vec() {
                let is_seen = self.modules.sees(self.cx.module, self.decls[using].module);
                let namespace = is_seen.then(|| self.used_namespace(using)).flatten();
                reached.extend(namespace.filter(|namespace| !reached.contains(namespace)));
            }
        }
        for &namespace in &reached[1..] {
            // Of nested namespaces that are all used, the outermost comes first.
            let rank = SCOPE_STEP / 2 + self.decls.ancestors(namespace).count() as u32;
            found.extend(
                self.namespace_members(namespace, name)
                    .into_iter()
                    .map(|member| Found { rank, ..member }),
            );
        }
        found
    }

    pub(super) fn used_namespace(&mut self, using: DeclId) -> Option<DeclId> {
        let DeclKind::Using(path) = self.decls[using].kind else { return None };
        let resolve = |this: &mut Self| {
            this.inside(using, |this| match this.meaning(path) {
                Meaning::Namespace(namespace) => Some(namespace),
                other if other.is_error() => None,
                _ => {
                    this.error(path.span, "`using` needs a namespace");
                    None
                }
            })
        };
        self.memoised(|memos| &mut memos.namespaces, using, resolve).flatten()
    }

    /// What a scope declares directly, as far as the current module sees it. The user's
    /// declarations come before the library's, and a module's own before those that it imports.
    pub(super) fn namespace_members(&mut self, scope: DeclId, name: Name) -> Candidates {
        let mut found = Candidates::new();
        self.decls.load(name);
        let named = self.decls.named(scope, name);
        if named.is_empty() {
            return found;
        }
        let exported = named.iter().copied().find(|&id| self.decls[id].has(Keyword::Export));
        for &id in named.iter().filter(|&&id| self.is_visible(id)) {
            let is_replaced =
                self.decls[id].has(Keyword::Extern) && !self.decls[id].is_overloadable();
            let decl = exported.filter(|_| is_replaced).unwrap_or(id);
            let rank = match self.decls[id].module {
                module if module == self.cx.module => 0,
                ModuleId::LIBRARY => SCOPE_STEP - 1,
                _ => 1,
            };
            found.push(Found { decl, outer: List::EMPTY, owner: None, rank });
        }
        let outer = self.args_in_scope(scope);
        found.iter_mut().for_each(|found| found.outer = outer);
        found.sort_by_key(|found| found.rank);
        found
    }

    fn is_visible(&self, id: DeclId) -> bool {
        let decl = &self.decls[id];
        (matches!(decl.kind, DeclKind::Namespace) || self.modules.sees(self.cx.module, decl.module))
            && self.is_exposed(id)
    }

    /// Whether a declaration's module lets the current one use it.
    fn is_exposed(&self, id: DeclId) -> bool {
        let decl = &self.decls[id];
        let parent = self.decls.parent(id);
        let is_marked = decl.has(Keyword::Internal) || decl.has(Keyword::Private);
        let follows_parent = match parent.kind {
            DeclKind::Interface(_) | DeclKind::Enum(_) | DeclKind::Buffer | DeclKind::Lambda => {
                true
            }
            _ => parent.is_type_scope() && self.modules.members_follow_type(decl.module),
        };
        decl.module == self.cx.module
            || matches!(decl.kind, DeclKind::Namespace)
            || decl.has(Keyword::Public)
            || decl.has(Keyword::Export)
            || self.modules.is_all_public(decl.module)
            || (follows_parent && !is_marked)
    }

    /// The members of a type that have a name, in order of rank.
    pub fn members(&mut self, ty: Ty, name: Name) -> Candidates {
        let mut found = Candidates::new();
        for facet in self.facets(ty).iter() {
            let (outer, owner, rank) = (facet.scope.args, Some(facet.owner), facet.rank);
            // A type that states a conformance has members of its own for what that leaves open.
            let is_stated = rank == REQUIRED
                && !self.is_abstract(ty)
                && !facet.origin.is_some_and(|origin| self.decls[origin].has(Keyword::Extern));
            let named = self.decls.named(facet.scope.decl, name).iter().copied();
            let usable = named.filter(|&decl| !is_stated || self.decls.is_defined(decl));
            found.extend(usable.map(|decl| Found { decl, outer, owner, rank }));
        }
        found
    }

    /// Reports the use of a member that is private to its type or internal to its module.
    pub(super) fn check_access(&mut self, id: DeclId, span: Span) {
        let decl = self.decls[id];
        // What stands for a requirement is as accessible as the requirement.
        if self.cx.module == ModuleId::LIBRARY || self.is_in_witness() {
            return;
        }
        let problem = if decl.has(Keyword::Private) && !self.is_within_owner_of(id) {
            "private"
        } else if !self.is_exposed(id) {
            "internal to its module"
        } else {
            return;
        };
        let error = Diagnostic::error(span, format!("`{}` is {problem}", decl.name));
        self.report(error.with_label(decl.span, "declared here"));
    }

    fn is_within_owner_of(&mut self, member: DeclId) -> bool {
        let scopes: Vec<_> = self.decls.ancestors(self.cx.scope).collect();
        let mut head_of = |scope: DeclId| {
            let ty = self.decls[scope].is_type_scope().then(|| self.self_type(scope))?;
            self.head(ty).map(|head| head.decl)
        };
        let owners: Vec<_> = scopes.into_iter().filter_map(&mut head_of).collect();
        let parent = self.decls[member].parent;
        let ty = self.decls[parent].is_type_scope().then(|| self.self_type(parent));
        ty.and_then(|ty| self.head(ty)).is_none_or(|head| owners.contains(&head.decl))
    }

    pub(super) fn report_undefined(&mut self, name: Name, span: Span) {
        if self.modules.garbled.contains(name.as_str()) {
            return;
        }
        let hidden = self.decls.named(DeclId::ROOT, name).first().map(|&id| self.decls[id]);
        if let Some(hidden) = hidden.filter(|decl| !decl.is_library()) {
            let is_imported = self.modules.sees(self.cx.module, hidden.module);
            let remedy = if is_imported { "mark it `public`" } else { "import its module" };
            let error = Diagnostic::error(span, format!("`{name}` is not visible here"));
            return self.report(error.with_label(hidden.span, "declared here").with_help(remedy));
        }
        let error = Diagnostic::error(span, format!("`{name}` is not defined"));
        let names = if self.may_be_shown() { self.names_in_scope() } else { Vec::new() };
        self.report(error.with_suggestion(&name, names));
    }

    fn names_in_scope(&self) -> Vec<String> {
        let mut names: Vec<String> = self.local_names().map(|name| name.to_string()).collect();
        for scope in self.decls.ancestors(self.cx.scope) {
            let params = self.decls[scope].generics.iter().flat_map(|generics| &generics.params);
            names.extend(params.map(|param| param.name.name.to_string()));
            names.extend(self.names_in(scope));
        }
        names.extend(number::common_names());
        let intrinsics = self.decls.deferred_names().filter(|name| !name.starts_with("__"));
        names.extend(intrinsics.map(|name| name.to_string()));
        names
    }

    pub(super) fn names_in(&self, scope: DeclId) -> Vec<String> {
        if !self.may_be_shown() {
            return Vec::new();
        }
        let is_offered =
            |&(name, id): &(Name, DeclId)| !name.starts_with("__") && self.is_visible(id);
        self.decls.names_in(scope).filter(is_offered).map(|(name, _)| name.to_string()).collect()
    }

    pub(super) fn member_names(&mut self, ty: Ty) -> Vec<String> {
        self.facets(ty).iter().flat_map(|facet| self.names_in(facet.scope.decl)).collect()
    }
}
