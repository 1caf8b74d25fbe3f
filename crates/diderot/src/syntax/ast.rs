//! The syntax tree, which is the same for both versions and borrows from the source.

use raddle_ir::Span;

use super::Version;

/// A name, a reserved word or an operator.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub struct Unit<'a> {
    pub version: Version,
    pub items: Vec<Item<'a>>,
    pub end: Span,
}

pub enum Item<'a> {
    Const(Declaration<'a>),
    Input {
        declaration: Declaration<'a>,
        description: String,
    },
    Global(Declaration<'a>),
    /// `field#1(2)[] F(x) = …;`
    FieldFunction {
        declaration: Declaration<'a>,
        position: Word<'a>,
    },
    Function {
        result: Type<'a>,
        name: Word<'a>,
        params: Vec<Declaration<'a>>,
        body: Stmt<'a>,
    },
    Strand(Strand<'a>),
    Block(Method<'a>),
    Create(Create<'a>),
}

pub struct Declaration<'a> {
    pub ty: Type<'a>,
    pub name: Word<'a>,
    pub value: Option<Expr<'a>>,
}

pub struct Strand<'a> {
    pub name: Word<'a>,
    pub params: Vec<Declaration<'a>>,
    pub state: Vec<StateVariable<'a>>,
    pub methods: Vec<Method<'a>>,
}

pub struct StateVariable<'a> {
    pub is_output: bool,
    pub declaration: Declaration<'a>,
}

/// A strand's method, or a global block.
pub struct Method<'a> {
    pub name: Word<'a>,
    pub body: Stmt<'a>,
}

pub struct Create<'a> {
    pub is_array: bool,
    pub strand: Word<'a>,
    pub args: Vec<Expr<'a>>,
    pub iterators: Vec<Iteration<'a>>,
}

/// `name in source`
pub struct Iteration<'a> {
    pub name: Word<'a>,
    pub source: Expr<'a>,
}

pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

pub enum TypeKind<'a> {
    Named(&'a str),
    Tensor(Vec<Expr<'a>>),
    /// The brackets after an element's type, in order. Those with no length are dynamic.
    Sequence(Box<Type<'a>>, Vec<Option<Expr<'a>>>),
    Image {
        dimension: Box<Expr<'a>>,
        shape: Vec<Expr<'a>>,
    },
    Field {
        continuity: Option<u8>,
        dimension: Box<Expr<'a>>,
        shape: Vec<Expr<'a>>,
    },
    Kernel(u8),
}

pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

pub enum StmtKind<'a> {
    Block(Vec<Stmt<'a>>),
    Declare(Declaration<'a>),
    /// With the operator of a compound assignment.
    Assign(Word<'a>, Option<Word<'a>>, Expr<'a>),
    If(Expr<'a>, Box<Stmt<'a>>, Option<Box<Stmt<'a>>>),
    Foreach(Type<'a>, Iteration<'a>, Box<Stmt<'a>>),
    Print(Vec<Expr<'a>>),
    New(Word<'a>, Vec<Expr<'a>>),
    Stabilize,
    Die,
    Continue,
    Return(Expr<'a>),
    /// Has been reported.
    Error,
}

pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

pub enum ExprKind<'a> {
    Bool(bool),
    Int(u64),
    Real(f64),
    String(String),
    Name(&'a str),
    /// `bspln3#1`
    Kernel(&'a str, u8),
    /// A prefix or infix operator, or `|` for a norm.
    Operator(Word<'a>, Vec<Expr<'a>>),
    /// The condition, and then the two values.
    Conditional(Box<[Expr<'a>; 3]>),
    Call(Box<Expr<'a>>, Vec<Expr<'a>>),
    /// `None` is a slice.
    Index(Box<Expr<'a>>, Vec<Option<Expr<'a>>>),
    Member(Box<Expr<'a>>, Word<'a>),
    Tensor(Vec<Expr<'a>>),
    Sequence(Vec<Expr<'a>>),
    Comprehension(Box<Expr<'a>>, Box<Iteration<'a>>),
    /// `identity`, `zeros` or `nan`, with its sizes.
    Filled(&'a str, Vec<Expr<'a>>),
    LoadImage(Box<Expr<'a>>),
    LoadSequence(Box<Expr<'a>>),
    /// Has been reported.
    Error,
}
