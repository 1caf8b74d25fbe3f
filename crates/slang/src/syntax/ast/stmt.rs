//! Statements.

use raddle_ir::Span;

use super::{Attribute, Decl, Expr, Ident, Param};

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// `[unroll]`, `[branch]`. Those of a declaration are among its modifiers.
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `;`, and what failed to parse.
    Empty,
    Block(Block),
    Decls(Vec<Decl>),
    /// `let (a, b) = value;`, or with `var`.
    Unpack {
        names: Vec<Ident>,
        is_mutable: bool,
        value: Expr,
    },
    Expr(Expr),
    If {
        condition: Condition,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    For {
        init: Option<Box<Stmt>>,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
    },
    /// `$for (i in Range(start, end))`, unrolled with `i` a constant.
    StaticFor {
        variable: Ident,
        start: Option<Expr>,
        end: Expr,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    Switch {
        value: Expr,
        cases: Vec<Case>,
    },
    /// `__target_switch`, whose labels are names of targets.
    TargetSwitch(Vec<Case>),
    /// `__stage_switch`, whose labels are names of stages.
    StageSwitch(Vec<Case>),
    Labelled {
        label: Ident,
        body: Box<Stmt>,
    },
    Break(Option<Ident>),
    Continue(Option<Ident>),
    Return(Option<Expr>),
    Discard,
    Defer(Box<Stmt>),
    Throw(Expr),
    /// `do { … } catch (e : E) { … } catch { … }`.
    DoCatch {
        body: Box<Stmt>,
        handlers: Vec<Handler>,
    },
}

#[derive(Clone, Debug)]
pub enum Condition {
    Expr(Expr),
    /// `if (let name = optional)`.
    Let {
        name: Ident,
        value: Expr,
    },
}

/// A run of labels, and the statements up to the next label. Control may fall through.
#[derive(Clone, Debug)]
pub struct Case {
    /// Empty for statements that come before the first label.
    pub labels: Vec<CaseLabel>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct CaseLabel {
    /// `None` for `default`.
    pub value: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// `None` catches everything.
    pub error: Option<Param>,
    pub body: Stmt,
}
