//! The type checker: a syntax tree to a [`Tree`].

mod builtins;
mod expr;
mod items;
mod operators;
mod stmt;
mod types;

use std::collections::BTreeSet;

use raddle_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::syntax::Version;
use crate::syntax::ast::{self, Word};
use crate::tree::{Expr, FunctionId, Operation, Role, Tree, VarId, Variable};
use crate::types::Ty;

/// `definitions` replace the values of the constants that they name.
pub fn check<'a>(
    unit: &'a ast::Unit<'a>,
    definitions: &'a [(&'a str, ast::Expr<'a>)],
    errors: &'a mut Vec<Diagnostic>,
) -> Tree {
    let mut checker = Checker {
        tree: Tree::default(),
        version: unit.version,
        definitions,
        scopes: vec![FxHashMap::default()],
        functions: FxHashMap::default(),
        constants: FxHashMap::default(),
        unset: BTreeSet::new(),
        strand: None,
        place: Place::Globals,
        result: Ty::Error,
        first_unconditional: 0,
        errors,
    };
    checker.unit(unit);
    checker.tree
}

/// The kind of code that is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// The first values of globals, and the creation of strands.
    Globals,
    Function,
    GlobalInitialize,
    /// The global `start` or `update`.
    GlobalStep,
    StrandInitialize,
    /// A strand's `start` or `update`.
    StrandStep,
    StrandStabilize,
}

struct Checker<'a> {
    tree: Tree,
    version: Version,
    definitions: &'a [(&'a str, ast::Expr<'a>)],
    scopes: Vec<FxHashMap<&'a str, VarId>>,
    functions: FxHashMap<&'a str, FunctionId>,
    /// The constants that are literals, or ints that can be worked out.
    constants: FxHashMap<VarId, Operation>,
    /// The images, kernels and fields that have been declared but not yet assigned.
    unset: BTreeSet<VarId>,
    strand: Option<Word<'a>>,
    place: Place,
    /// Of the function being checked.
    result: Ty,
    /// No `if` or loop lies between here and the declarations of variables from this number on.
    first_unconditional: usize,
    errors: &'a mut Vec<Diagnostic>,
}

/// Stands for an expression that has been reported.
fn faulty(span: Span) -> Expr {
    Expr::new(Operation::Int(0), [], Ty::Error, span)
}

fn any_faulty(exprs: &[Expr]) -> bool {
    exprs.iter().any(|expr| expr.ty == Ty::Error)
}

/// Some types, as a message lists them.
fn listed<'a>(types: impl IntoIterator<Item = &'a Ty>) -> String {
    types.into_iter().map(Ty::to_string).collect::<Vec<_>>().join(", ")
}

impl<'a> Checker<'a> {
    fn report(&mut self, error: Diagnostic) -> Expr {
        let span = error.span;
        if self.errors.len() < crate::MAX_ERRORS {
            self.errors.push(error);
        }
        faulty(span)
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(span, message))
    }

    /// Reports a name that is not among `known`.
    fn unknown<'n>(
        &mut self,
        what: &str,
        name: Word<'_>,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Expr {
        if self.errors.len() >= crate::MAX_ERRORS {
            return faulty(name.span);
        }
        let error = Diagnostic::error(name.span, format!("there is no {what} `{}`", name.text));
        self.report(match self.version.advice_on(name.text) {
            Some(advice) => error.with_help(advice),
            None => error.with_suggestion(name.text, known),
        })
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(FxHashMap::default());
        let checked = check(self);
        self.scopes.pop();
        checked
    }

    fn new_variable(&mut self, name: Word<'_>, ty: Ty, role: Role) -> VarId {
        let Word { text, span } = name;
        self.tree.variables.push(Variable { name: text.into(), ty, role, is_assigned: false, span })
    }

    fn declare(&mut self, name: Word<'a>, ty: Ty, role: Role) -> VarId {
        let id = self.new_variable(name, ty, role);
        let scope = self.scopes.last_mut().expect("the global scope is always open");
        if let Some(earlier) = scope.insert(name.text, id) {
            self.declared_twice(name, self.tree.variables[earlier].span);
        }
        id
    }

    fn declared_twice(&mut self, name: Word<'_>, first: Span) {
        let error = Diagnostic::error(name.span, format!("`{}` is declared twice", name.text));
        self.report(error.with_label(first, "first here"));
    }

    fn lookup(&self, name: &str) -> Option<VarId> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name).copied())
    }

    fn visible_names(&self) -> Vec<&'a str> {
        self.scopes.iter().flat_map(|scope| scope.keys().copied()).collect()
    }

    fn variable(&self, id: VarId, span: Span) -> Expr {
        Expr::new(Operation::Variable(id), [], self.tree.variables[id].ty.clone(), span)
    }

    /// A function's use of a global is checked where the function is called.
    fn require_set(&mut self, id: VarId, span: Span) {
        let Variable { name, role, .. } = &self.tree.variables[id];
        if self.unset.contains(&id) && (self.place, *role) != (Place::Function, Role::Global) {
            self.fail(span, format!("`{name}` is used here before it has a value"));
        }
    }

    /// The same value as another type, or an error if it does not convert.
    fn convert(&mut self, value: Expr, to: &Ty) -> Expr {
        let span = value.span;
        if !value.ty.converts_to(to) {
            return self.report(mismatch(span, &value.ty, to));
        }
        match (&value.ty, to, &value.op) {
            (Ty::Error, ..) | (_, Ty::Error, _) => faulty(span),
            _ if value.ty == *to || to.is_static() => Expr { ty: to.clone(), ..value },
            (_, _, &Operation::Int(int)) => {
                Expr::new(Operation::Real(int.into()), [], Ty::REAL, span)
            }
            (Ty::Dynamic(from), Ty::Dynamic(element), _) => {
                let id =
                    self.new_variable(Word { text: "", span }, (**from).clone(), Role::Iterator);
                let element = self.convert(self.variable(id, span), element);
                expr::collected(Operation::Comprehension(id), [value.iterated(), element], to, span)
            }
            _ => Expr::new(Operation::Convert, [value], to.clone(), span),
        }
    }
}

fn mismatch(span: Span, found: &Ty, wanted: &Ty) -> Diagnostic {
    let error = Diagnostic::error(span, format!("expected `{wanted}`, found `{found}`"));
    match (found, wanted) {
        (_, Ty::Int) if *found == Ty::REAL => error
            .with_help("`int(x)` drops the fraction; `int(floor(x))` and `int(round(x))` round"),
        (Ty::Field { .. }, Ty::Field { .. })
            if found.with_continuity(0) == wanted.with_continuity(0) =>
        {
            error.with_note(
                "`#` counts the derivatives that are left: the kernel's, less those taken",
            )
        }
        (Ty::Field { shape, .. }, Ty::Tensor(other)) if shape == other => {
            error.with_help("probe the field at a position, as in `F(x)`")
        }
        _ => error,
    }
}
