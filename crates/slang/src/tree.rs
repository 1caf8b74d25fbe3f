//! The typed tree: what the checker makes of a body, with names resolved and conversions explicit.

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::{DeviceKind, Diagnostic, Span, Unrolling};

use crate::syntax::ast::{BinaryOp, Name, UnaryOp};
use crate::types::{Computation, DeclRef, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalId(u32);
entity_impl!(LocalId, "local");

/// What a `break` leaves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// The code of a function, an initialiser or a default argument.
#[derive(Debug, Default)]
pub struct Body {
    /// The parameters come first, after `this` if there is one.
    pub locals: PrimaryMap<LocalId, Local>,
    pub stmts: Vec<Stmt>,
    /// The error to give if the entry point reaches this code.
    pub unsupported: Option<Diagnostic>,
}

impl Body {
    /// The value that is returned, if nothing else is done.
    pub fn as_expr(&self) -> Option<&Expr> {
        match &self.stmts[..] {
            [Stmt::Return(Some(value))] => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub span: Span,
    pub ty: Ty,
    pub storage: Storage,
    /// Whether anything writes it after its declaration, or takes its address.
    pub is_mutated: bool,
    pub is_precise: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Mutable,
    Immutable,
    /// Keeps its value between calls.
    Static,
    GroupShared,
}

impl Storage {
    pub fn outlives_calls(self) -> bool {
        matches!(self, Storage::Static | Storage::GroupShared)
    }
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Expr(Expr),
    Declare(LocalId, Option<Expr>),
    Block(Vec<Stmt>),
    /// A block that a `break` can leave.
    Labelled(Label, Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Repeats until a `break` leaves it.
    Loop {
        exit: Label,
        unrolling: Option<Unrolling>,
        body: Vec<Stmt>,
        span: Span,
    },
    Switch(Label, Expr, Vec<Case>),
    Break(Label),
    Return(Option<Expr>),
    /// Runs when the enclosing block is left.
    Defer(Vec<Stmt>),
    Throw(Expr),
    Catch(Vec<Stmt>, Vec<Handler>),
}

impl Stmt {
    /// The lists of statements directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &[Stmt]> {
        let (first, second, cases, handlers): (_, _, &[Case], &[Handler]) = match self {
            Stmt::Block(body)
            | Stmt::Labelled(_, body)
            | Stmt::Loop { body, .. }
            | Stmt::Defer(body) => (Some(body), None, &[], &[]),
            Stmt::If(_, then, otherwise) => (Some(then), Some(otherwise), &[], &[]),
            Stmt::Switch(.., cases) => (None, None, cases, &[]),
            Stmt::Catch(body, handlers) => (Some(body), None, &[], handlers),
            _ => (None, None, &[], &[]),
        };
        let arms =
            cases.iter().map(|case| &case.body).chain(handlers.iter().map(|handler| &handler.body));
        first.into_iter().chain(second).chain(arms).map(Vec::as_slice)
    }
}

/// Whether any statement, at any depth, passes a test.
pub fn any_stmt(stmts: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    stmts.iter().any(|stmt| test(stmt) || stmt.blocks().any(|inner| any_stmt(inner, test)))
}

/// Control falls from the end of one case into the next.
#[derive(Clone, Debug)]
pub struct Case {
    pub values: Vec<Ty>,
    pub is_default: bool,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// `None` catches every error.
    pub error: Option<LocalId>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Has been reported.
    Error,
    /// An error only if the entry point reaches it.
    Unsupported(String),
    /// An integer, `bool` or enum that is known once the generic arguments are.
    Constant(Ty),
    Float(f64),
    String(String),
    /// What the type's default constructor gives, or else [`ExprKind::Construct`] of nothing.
    Default,
    Zero,
    OnDevice(DeviceKind),
    Local(LocalId),
    /// A shader parameter, or a static variable or constant.
    Global(DeclRef),
    /// A member of a struct, tuple or pack. A struct's base is its first.
    Field(Expr, u32),
    /// Some bits of an integer.
    Bits {
        word: Expr,
        offset: u32,
        width: u32,
    },
    /// An element of an array or vector, or a row of a matrix.
    Index(Expr, Expr),
    /// Several members of a vector, matrix or tuple. A matrix's are counted row by row.
    Swizzle(Expr, Vec<u32>),
    Deref(Expr),
    AddressOf(Expr),
    /// A property or subscript. How it is used picks the accessor.
    Access(Call),
    Call(Call),
    /// A function of scalars, called for each component of its arguments.
    Elementwise(Call),
    /// The default value of a parameter.
    DefaultArgument(DeclRef),
    /// A static member of the first's type, which an interface value settles only at run time.
    Through(Expr, Expr),
    Unary(UnaryOp, Expr),
    /// Component by component, on operands of one type.
    Binary(BinaryOp, Expr, Expr),
    /// Evaluates one arm if the condition is a scalar, and both if not.
    Conditional(Expr, Expr, Expr),
    Assign(Expr, Expr),
    /// Stores a value that is computed from [`ExprKind::Current`].
    Update {
        place: Expr,
        value: Expr,
        yields: Yields,
    },
    /// The place that the innermost [`ExprKind::Update`] changes.
    Current,
    /// Between numbers, vectors, matrices, enums and pointers, or to `void`.
    Convert(Expr),
    /// To an interface type, from a conforming type or another interface.
    ToInterface(Expr),
    /// An aggregate from its first members. The rest take their initialisers or defaults.
    Construct(Vec<Expr>),
    /// A vector or matrix from the components of several values, and then zeros.
    Flatten(Vec<Expr>),
    /// `{ a, b }`, until it is converted.
    Braces(Vec<Expr>),
    /// Gives a value, and keeps it under a number.
    Keep(u32, Expr),
    /// The value that was last kept under that number.
    Kept(u32),
    /// Evaluates each and gives the last.
    Sequence(Vec<Expr>),
    /// Whether a value, or with none a type, is or conforms to another type.
    Is {
        value: Option<Expr>,
        subject: Ty,
        target: Ty,
    },
    /// An `Optional` of the value as another type.
    As(Expr),
    /// A pack of values, with those that are packs spliced in.
    Pack(Vec<Expr>),
    /// The first or last of a pack of values, or all but that.
    PackPart(Computation, Expr),
    /// A pattern, evaluated for each element of a pack.
    Expand(Expr, Ty),
    /// The current element of a pack or tuple.
    Each(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Old,
    New,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: DeclRef,
    /// With the receiver first, if the callee has one.
    pub args: Vec<Expr>,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Ty, span: Span) -> Expr {
        Expr { kind: Box::new(kind), ty, span }
    }

    pub fn error(span: Span) -> Expr {
        Expr::new(ExprKind::Error, Ty::ERROR, span)
    }

    /// Some value of a type, for asking what would fit it.
    pub fn stand_in(ty: Ty) -> Expr {
        Expr::new(ExprKind::Error, ty, Span::NONE)
    }

    /// An expression around this one, at the same place.
    pub fn wrap(self, ty: Ty, kind: impl FnOnce(Expr) -> ExprKind) -> Expr {
        let span = self.span;
        Expr::new(kind(self), ty, span)
    }

    /// What a field, element or swizzle is ultimately a part of.
    pub fn root(&self) -> &ExprKind {
        match &*self.kind {
            ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, _) => {
                whole.root()
            }
            kind => kind,
        }
    }

    pub fn field(self, index: u32, ty: Ty) -> Expr {
        self.wrap(ty, |whole| ExprKind::Field(whole, index))
    }
}
