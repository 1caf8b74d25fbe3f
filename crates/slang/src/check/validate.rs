//! Checks every declaration in the user's files, whether or not anything uses it.

use cranelift_entity::EntityRef;
use raddle_ir::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, VariableKind};
use crate::decls::{DeclId, DeclKind};
use crate::load::ModuleId;
use crate::syntax::ast::{self, Keyword, Name};
use crate::types::{DeclRef, MAX_NESTING, Term, Ty};

/// The first declaration of each name in a scope and module, and of each list of parameters.
type Declared = FxHashMap<(DeclId, ModuleId, Name, Option<Inputs>), DeclId>;
/// What tells overloads apart: each input and whether it is written, and those of minimum precision.
type Inputs = (Vec<(Ty, bool)>, Vec<usize>);

/// A generic type's arguments, which must meet its constraints.
pub struct Obligation {
    pub applied: DeclRef,
    pub scope: DeclId,
    pub span: Span,
}

impl<'a> Checker<'a> {
    pub fn validate(&mut self) {
        self.validate_specialisations();
        // Checking a body adds the declarations inside it, which then get their turn.
        let (mut next, mut seen) = (0, Declared::default());
        while next < self.decls.ids().len() {
            let id = DeclId::new(next);
            if !self.decls[id].is_library() && !self.is_template(id) {
                self.inside(id, |this| {
                    this.check_unique(id, &mut seen);
                    this.validate_decl(id);
                });
            }
            next += 1;
        }
        while let Some(Obligation { applied, scope, span }) = self.obligations.pop() {
            self.inside(scope, |this| {
                if !this.decls[scope].is_library()
                    && let Some(broken) = this.broken_constraint(applied)
                {
                    let message = format!(
                        "cannot make `{}`: {}",
                        this.show_ref(applied),
                        this.describe_broken(broken)
                    );
                    this.error(span, message);
                }
            });
        }
    }

    fn validate_decl(&mut self, id: DeclId) {
        let (decl, own) = (self.decls[id], self.own_ref(id));
        self.constraints(id);

        match decl.kind {
            DeclKind::Struct(_)
            | DeclKind::Buffer
            | DeclKind::Enum(_)
            | DeclKind::Extension { .. } => self.validate_type(id),
            DeclKind::Interface(_) | DeclKind::AssociatedType { .. } => self.validate_bases(id),
            DeclKind::Alias(_) => drop(self.declared_type(own)),
            DeclKind::Case(_) => drop(self.initial_constant(id)),
            DeclKind::Using(_) => drop(self.used_namespace(id)),
            DeclKind::StaticAssert(call) => self.validate_assertion(call),
            DeclKind::Function(ast::Function { owner: Some(_), .. }) => {}
            DeclKind::Var(_) => self.validate_variable(id),
            DeclKind::Function(_)
            | DeclKind::Constructor(_)
            | DeclKind::Accessor(..)
            | DeclKind::Default(_) => {
                self.signature(id);
                self.written_body(own);
            }
            _ => {}
        }
    }

    /// Reports a name that its scope and module have already given to something else.
    fn check_unique(&mut self, id: DeclId, seen: &mut Declared) {
        let decl = self.decls[id];
        let is_named = self.decls.named(decl.parent, decl.name).binary_search(&id).is_ok();
        if matches!(decl.kind, DeclKind::Accessor(..)) || !is_named || decl.has(Keyword::Extern) {
            return;
        }
        let key = |inputs| (decl.parent, decl.module, decl.name, inputs);
        let earlier = if decl.is_overloadable() {
            let signature = self.signature(id);
            // Conversion operators differ in their results alone.
            let result = (decl.name == "operator").then_some((signature.result, true));
            let inputs: Vec<_> = signature
                .inputs()
                .map(|param| (param.ty, param.mode.writes()))
                .chain(result)
                .collect();
            let is_plain = decl.generics.is_none()
                && self.decls.is_defined(id)
                && !inputs.iter().any(|&(ty, _)| self.types.has_error(ty));
            let first = *seen.entry(key(None)).or_insert(id);
            let inputs = (inputs, self.minimum_precision_params(id));
            let same = is_plain.then(|| *seen.entry(key(Some(inputs))).or_insert(id));
            if self.decls[first].is_overloadable() { same.unwrap_or(id) } else { first }
        } else {
            *seen.entry(key(None)).or_insert(id)
        };
        if earlier != id {
            let error = Diagnostic::error(decl.span, format!("`{}` is declared twice", decl.name));
            self.report(error.with_label(self.decls[earlier].span, "first declared here"));
        }
    }

    fn validate_variable(&mut self, id: DeclId) {
        let (decl, own) = (self.decls[id], self.own_ref(id));
        if self.variable_type(id) == Ty::VOID {
            self.error(decl.span, "a variable cannot be `void`");
        }
        let has_value = self.written_body(own).is_some();
        if has_value && decl.has(Keyword::GroupShared) {
            self.error(decl.span, "a `groupshared` variable cannot have an initialiser");
        }
        let is_supplied_elsewhere = decl.has(Keyword::Extern) || self.decls.is_requirement(id);
        let needs_value = !is_supplied_elsewhere && !self.is_zero_constant(id);
        if self.variable_kind(id) == VariableKind::Constant && !has_value && needs_value {
            self.error(decl.span, format!("the constant `{}` needs a value", decl.name));
        }
    }

    fn validate_assertion(&mut self, call: &'a ast::Expr) {
        let ast::ExprKind::Call { args, .. } = &*call.kind else { return };
        if args.first().and_then(|test| self.known_integer(test)) == Some(0) {
            let reason = match args.get(1).map(|reason| &*reason.kind) {
                Some(ast::ExprKind::String(reason)) => format!(": {reason}"),
                _ => String::new(),
            };
            self.error(call.span, format!("static assertion failed{reason}"));
        }
    }

    fn inherits_itself(&mut self, interface: DeclId) -> bool {
        let (mut waiting, mut seen) = (vec![interface], FxHashSet::default());
        while let Some(next) = waiting.pop() {
            let bases = self.bases(next);
            let bases = self.types[bases].iter().filter_map(|&base| self.types.as_named(base));
            waiting.extend(bases.map(|base| base.decl).filter(|&base| seen.insert(base)));
        }
        seen.contains(&interface)
    }

    fn validate_bases(&mut self, id: DeclId) {
        let decl = self.decls[id];
        if decl.is_interface() && self.inherits_itself(id) {
            self.report_cycle(id);
        }
        let bases = self.bases(id);
        for (index, base) in self.types.items(bases).into_iter().enumerate() {
            let is_allowed = match decl.kind {
                _ if self.is_interface(base) || self.types.has_error(base) => true,
                DeclKind::Struct(_) => index == 0 && self.is_struct(base),
                DeclKind::Enum(_) => index == 0 && self.is_integral(base),
                _ => false,
            };
            if !is_allowed {
                let message = format!("`{}` cannot be a base here", self.show(base));
                self.error(decl.span, message);
            }
        }
    }

    fn validate_type(&mut self, id: DeclId) {
        let (decl, ty) = (self.decls[id], self.self_type(id));
        self.validate_bases(id);
        if matches!(decl.kind, DeclKind::Extension { .. }) {
            let fields = self.decls.children(id).iter().map(|&child| self.decls[child]);
            let field = fields.into_iter().find(|child| {
                matches!(child.kind, DeclKind::Var(_)) && !child.has(Keyword::Static)
            });
            if let Some(field) = field {
                self.error(field.span, "an extension cannot add a field");
            }
        } else if self.contains_itself(ty, &mut Vec::new(), decl.span) {
            self.error(
                decl.span,
                format!("`{}` contains itself, so it would have no end", decl.name),
            );
        }
        if decl.has(Keyword::Extern) || self.types.has_error(ty) {
            return;
        }
        let facets = self.facets(ty);
        for facet in facets.iter().filter(|facet| facet.origin == Some(id)) {
            for requirement in self.decls.children(facet.scope.decl).to_vec() {
                self.validate_requirement(DeclRef { decl: requirement, ..facet.scope }, decl.span);
            }
        }
    }

    fn contains_itself(&mut self, ty: Ty, path: &mut Vec<Ty>, span: Span) -> bool {
        if let Term::Array(element, _) = self.types[ty] {
            return self.contains_itself(element, path, span);
        }
        if self.finite.contains(&ty) || !self.spend(1, span) {
            return false;
        } else if path.contains(&ty) {
            return true;
        } else if path.len() > MAX_NESTING {
            // Lowering refuses any other type that is this deep.
            let decl = |&ty: &Ty| self.types.as_named(ty).map(|named| named.decl);
            return path[1..].iter().any(|inner| decl(inner) == decl(&path[0]));
        }
        path.push(ty);
        let fields = self.fields(ty).unwrap_or_default();
        let is_endless = fields.iter().any(|field| self.contains_itself(field.ty, path, span));
        path.pop();
        if !is_endless {
            self.finite.insert(ty);
        }
        is_endless
    }

    /// `requirement` has the interface's arguments, but not yet its own.
    fn validate_requirement(&mut self, requirement: DeclRef, span: Span) {
        let id = requirement.decl;
        match self.decls[id].kind {
            DeclKind::AssociatedType { .. } if !self.decls[id].is_library() => {
                let supplied = self.simplify(Term::Associated(requirement));
                let bounds = self.bases(id);
                let bounds = self.subst_list(bounds, requirement.args);
                for interface in self.types.items(bounds) {
                    if !self.conforms(supplied, interface) {
                        let (name, interface) = (self.decls[id].name, self.show(interface));
                        let message = format!(
                            "`{name}` is `{}`, which does not conform to `{interface}`",
                            self.show(supplied)
                        );
                        self.error(span, message);
                    }
                }
            }
            DeclKind::Property(_) => {
                for accessor in self.decls.children(id).to_vec() {
                    self.validate_requirement(DeclRef { decl: accessor, ..requirement }, span);
                }
            }
            DeclKind::Function(_)
            | DeclKind::Constructor(_)
            | DeclKind::Accessor(..)
            | DeclKind::Var(_) => {
                // The parameters of a generic requirement cannot be told from the type's own, so
                // such a one is only looked for here, and matched when it is used.
                let is_generic = !self.generics(self.decls.member_of(id)).params.is_empty();
                let owner = self.conforming_type(requirement);
                let is_named = !self.members(owner, self.decls[id].name).is_empty();
                if !(self.decls.is_defined(id) || is_generic && is_named)
                    && let Err(error) = self.find_witness(requirement)
                {
                    self.report(error);
                }
            }
            _ => {}
        }
    }
}
