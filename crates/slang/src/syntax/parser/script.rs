//! Scripts: the statements of a file, with the variables among them, as one function.

use std::sync::OnceLock;

use crate::syntax::Name;
use crate::syntax::ast::{
    Block, Body, Decl, DeclKind, ExprKind, Function, Ident, Keyword, Stmt, StmtKind, Unit, Var,
};

/// The name of a script's function, which no program can write.
pub const SCRIPT: &str = "(script)";

/// A variable with a value is the script's own, unless it is marked as something else.
fn is_variable(decl: &Decl) -> bool {
    let marks = [Keyword::Static, Keyword::Uniform, Keyword::Extern, Keyword::Export];
    matches!(decl.kind, DeclKind::Var(Var { init: Some(_), .. }))
        && decl.modifiers.attributes.is_empty()
        && !marks.into_iter().any(|mark| decl.modifiers.has(mark))
}

/// Such a constant can be the whole file's, so that functions see it too.
fn is_literal(decl: &Decl) -> bool {
    let DeclKind::Var(Var { init: Some(value), .. }) = &decl.kind else { return false };
    decl.modifiers.has(Keyword::Const)
        && matches!(*value.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_))
}

/// Adds a script's function to its file. Each statement comes with how many declarations precede it.
pub(super) fn add_script(unit: &mut Unit, statements: Vec<(usize, Stmt)>) {
    let Some(span) = statements.first().map(|(_, first)| first.span) else { return };
    let (mut statements, mut stmts) = (statements.into_iter().peekable(), Vec::new());
    for (at, mut decl) in std::mem::take(&mut unit.decls).into_iter().enumerate() {
        stmts.extend(
            std::iter::from_fn(|| statements.next_if(|(after, _)| *after <= at))
                .map(|(_, stmt)| stmt),
        );
        if is_variable(&decl) && is_literal(&decl) {
            decl.modifiers.keywords = decl.modifiers.keywords.with(Keyword::Static);
        }
        match is_variable(&decl) {
            true => stmts.push(Stmt {
                span: decl.span,
                kind: StmtKind::Decls(vec![decl]),
                attributes: Vec::new(),
            }),
            false => unit.decls.push(decl),
        }
    }
    stmts.extend(statements.map(|(_, stmt)| stmt));
    let parsed = OnceLock::from((Block { stmts, span }, Vec::new()));
    let body = Some(Body { parsed, skipped: "", span });
    let function = Function { owner: None, params: Vec::new(), result: None, throws: None, body };
    let name = Ident { name: Name::new(SCRIPT), span };
    unit.decls.push(Decl {
        name,
        modifiers: Default::default(),
        generics: None,
        kind: DeclKind::Function(function),
        span,
    });
}
