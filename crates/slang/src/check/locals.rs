//! What is known while one body is checked: its variables, their scopes, and what lambdas capture.

use std::sync::Arc;

use raddle_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::decls::DeclId;
use crate::syntax::ast::{Ident, Name};
use crate::tree::{Body, Expr, ExprKind, Label, Local, LocalId, Stmt, Storage};
use crate::types::Ty;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// Gives this variable, which is its `this`, if it returns nothing else.
    Constructor(LocalId),
    /// Made by the checker, to stand for a requirement.
    Witness,
}

/// A statement that `break` or `continue` can name.
#[derive(Clone, Copy)]
pub struct Target {
    pub name: Option<Name>,
    pub exit: Label,
    /// For a loop: the block around its body.
    pub next: Option<Label>,
    /// Whether a `break` without a label leaves it.
    pub is_breakable: bool,
}

/// What is known while one body is checked.
#[derive(Default)]
pub struct Function {
    pub body: Body,
    pub role: Role,
    /// `None` until a lambda's first `return`.
    pub result: Option<Ty>,
    /// The error types that a `throw` may have here. `None` stands for any.
    pub catches: Vec<Option<Ty>>,
    pub targets: Vec<Target>,
    /// The variables of the enclosing function that a lambda uses, each with its copy.
    pub captures: Vec<(LocalId, LocalId)>,
    /// What `__return_val` names, once it is used.
    pub result_variable: Option<LocalId>,
    labels: u32,
    names: FxHashMap<Name, LocalId>,
    /// Each name that has been declared in the open scopes, and what it hides.
    shadowed: Vec<(Name, Option<LocalId>)>,
    /// The variables of the `for` loops that have ended in the open scopes.
    loop_variables: Vec<LocalId>,
    /// How many variables were declared before the innermost scope.
    scope_first: usize,
    /// The scope of types and namespaces in which the innermost block began.
    pub outer_scope: Option<DeclId>,
    /// The initialisers of immutable variables, in case a constant is made of them.
    initialisers: FxHashMap<LocalId, Arc<Expr>>,
    terms: FxHashMap<LocalId, Option<Ty>>,
}

impl Function {
    pub fn returning(result: Ty, catches: Vec<Option<Ty>>) -> Function {
        Function { result: Some(result), catches, ..Function::default() }
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::from_u32(self.labels - 1)
    }

    /// Adds a variable that no name finds.
    pub fn add_local(&mut self, Ident { name, span }: Ident, ty: Ty, storage: Storage) -> LocalId {
        self.body.locals.push(Local {
            name,
            span,
            ty,
            storage,
            is_mutated: false,
            is_precise: false,
        })
    }

    pub fn remember_initialiser(&mut self, local: LocalId, value: &Expr) {
        self.initialisers.insert(local, Arc::new(value.clone()));
    }

    pub fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr::new(ExprKind::Local(local), self.body.locals[local].ty, span)
    }
}

impl Checker<'_> {
    pub(super) fn function(&mut self) -> &mut Function {
        self.cx.functions.last_mut().expect("a body is being checked")
    }

    pub(super) fn declare(&mut self, name: Ident, ty: Ty, storage: Storage) -> LocalId {
        let function = self.function();
        let local = function.add_local(name, ty, storage);
        let hidden = function.names.insert(name.name, local);
        function.shadowed.push((name.name, hidden));
        let is_in_scope = |hidden: &LocalId| hidden.as_u32() as usize >= function.scope_first;
        if let Some(earlier) = hidden.filter(is_in_scope).filter(|_| !name.name.is_empty()) {
            let earlier = function.body.locals[earlier].span;
            let error = Diagnostic::error(name.span, format!("`{}` is declared twice", name.name));
            self.report(error.with_label(earlier, "first declared here"));
        }
        local
    }

    /// Runs `check` in a new scope for variables and types.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.cx.scope;
        let function = self.function();
        let (start, first) = (function.shadowed.len(), function.body.locals.len());
        let outer_first = std::mem::replace(&mut function.scope_first, first);
        let outer_scope = function.outer_scope.replace(scope);
        let outer_loops = function.loop_variables.len();
        let result = check(self);
        self.cx.scope = scope;
        let function = self.function();
        function.loop_variables.truncate(outer_loops);
        (function.scope_first, function.outer_scope) = (outer_first, outer_scope);
        for (name, hidden) in function.shadowed.drain(start..).rev() {
            match hidden {
                Some(local) => function.names.insert(name, local),
                None => function.names.remove(&name),
            };
        }
        result
    }

    /// A variable by its name. A lambda captures one of a function around it.
    pub(super) fn local(&mut self, name: Name, span: Span) -> Option<Expr> {
        let functions = &mut self.cx.functions;
        let home = functions.iter().rposition(|function| function.names.contains_key(&name))?;
        let mut local = functions[home].names[&name];
        if let Some(&Some(term)) = functions[home].terms.get(&local) {
            return Some(Expr::new(
                ExprKind::Constant(term),
                functions[home].body.locals[local].ty,
                span,
            ));
        }
        for depth in home + 1..functions.len() {
            let Local { ty, span, .. } = functions[depth - 1].body.locals[local];
            let lambda = &mut functions[depth];
            let known =
                lambda.captures.iter().find(|(outer, _)| *outer == local).map(|(_, copy)| *copy);
            local = known.unwrap_or_else(|| {
                let copy = lambda.add_local(Ident { name, span }, ty, Storage::Immutable);
                lambda.captures.push((local, copy));
                copy
            });
        }
        Some(self.function().read(local, span))
    }

    /// Lets the rest of the block see the variables that a `for` loop declares, as HLSL did before 2021.
    pub(super) fn keep_loop_variables(&mut self, for_loop: &[Stmt]) {
        let declared = for_loop.iter().filter_map(|stmt| match stmt {
            Stmt::Declare(local, _) => Some(*local),
            _ => None,
        });
        self.function().loop_variables.extend(declared);
    }

    /// One of those, for a name that means nothing else.
    pub(super) fn loop_variable(&self, name: Name, span: Span) -> Option<Expr> {
        let function = self.cx.functions.last()?;
        let mut latest = function.loop_variables.iter().rev();
        let local = latest.find(|&&local| function.body.locals[local].name == name)?;
        Some(function.read(*local, span))
    }

    pub(super) fn local_names(&self) -> impl Iterator<Item = Name> {
        self.cx.functions.iter().flat_map(|function| function.names.keys().copied())
    }

    /// Declares a name for an integer that is known now.
    pub(super) fn declare_constant(&mut self, name: Ident, ty: Ty, value: i128) {
        let (local, term) = (self.declare(name, ty, Storage::Immutable), self.types.int(value));
        self.function().terms.insert(local, Some(term));
    }

    /// The value of an immutable variable whose initialiser is an integer constant.
    pub(super) fn local_term(&mut self, local: LocalId) -> Option<Ty> {
        let function = self.cx.functions.last()?;
        if let Some(&known) = function.terms.get(&local) {
            return known;
        }
        let value = function.initialisers.get(&local)?.clone();
        let term = self.deeper(value.span, |this| this.term(&value)).flatten();
        self.function().terms.insert(local, term);
        term
    }

    pub(super) fn constant_locals(&self) -> FxHashMap<LocalId, Arc<Expr>> {
        self.cx.functions.last().map(|function| function.initialisers.clone()).unwrap_or_default()
    }
}
