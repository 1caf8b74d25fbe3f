//! Expressions, types among them.

use std::sync::Arc;

use raddle_ir::Span;

use super::{Block, Ident, Keywords, Name, Param};

/// The node is shared, since the variables of one declaration each have its type and attributes.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Arc<ExprKind>,
    pub span: Span,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind: Arc::new(kind), span }
    }

    pub fn as_name(&self) -> Option<Name> {
        match *self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// What failed to parse. It has been reported.
    Error,
    /// Also a character, as its code.
    Int(IntLiteral),
    Float(FloatLiteral),
    Bool(bool),
    /// With escapes resolved and neighbours joined.
    String(String),
    /// `none`.
    None,
    /// `nullptr`.
    Null,
    /// `this`. The type `This` is a plain name.
    This,
    /// `unsigned int` is `uint`, `long long` is `int64_t`, and so on.
    Name(Name),
    /// `::name`.
    Global(Name),
    /// `a.b` and `a::b`. `p->b` is `(*p).b`.
    Member {
        base: Expr,
        member: Ident,
    },
    /// `f<a, b>`.
    Generic {
        base: Expr,
        args: Vec<Expr>,
    },
    Call {
        callee: Expr,
        args: Vec<Expr>,
    },
    /// `a[i]` and `a[i, j]`; the array types `T[n]` and `T[]`. `T a[2][3]` has the type `T[3][2]`.
    Index {
        base: Expr,
        args: Vec<Expr>,
    },
    Unary {
        op: UnaryOp,
        operand: Expr,
    },
    /// `I & J` is also the conjunction of two interfaces.
    Binary {
        op: BinaryOp,
        left: Expr,
        right: Expr,
    },
    /// `target = value`, or with an operator `target += value`.
    Assign {
        op: Option<BinaryOp>,
        target: Expr,
        value: Expr,
    },
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    /// `a, b`. In parentheses it is a tuple from Slang 2026 on, and parsed as one.
    Comma(Vec<Expr>),
    Tuple(Vec<Expr>),
    Paren(Expr),
    /// `(T)value`, and `static_cast<T>(value)`.
    Cast {
        ty: Expr,
        value: Expr,
    },
    /// `{ a, b }`. `T{ a, b }` is a cast of one.
    InitList(Vec<Expr>),
    Is {
        value: Expr,
        ty: Expr,
    },
    As {
        value: Expr,
        ty: Expr,
    },
    /// `sizeof(T)` and its kin; `sizeof(T, Layout)` has two arguments.
    Query {
        query: Query,
        args: Vec<Expr>,
    },
    /// `(int x) => x + 1`, whose body is then one `return`.
    Lambda {
        params: Vec<Param>,
        body: Block,
    },
    Try(Expr),
    Expand(Expr),
    Each(Expr),
    /// `no_diff value`.
    NoDiff(Expr),
    /// `new T(a)`: the call.
    New(Expr),
    /// `T*`.
    Pointer(Expr),
    /// `functype(A, out B) -> R`, whose parameters have no names.
    FunctionType {
        params: Vec<Param>,
        result: Expr,
    },
    /// A type with keywords, where no declaration takes them: `Texture2D<unorm float>`.
    Modified {
        keywords: Keywords,
        ty: Expr,
    },
    /// `some I`.
    Some(Expr),
    /// Code for another target, such as `spirv_asm { … }`: an error only where it is reached.
    Foreign(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntLiteral {
    pub value: u64,
    /// Has a `u`.
    pub is_unsigned: bool,
    pub width: IntWidth,
    /// Other bases may take an unsigned type without a `u`.
    pub is_decimal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntWidth {
    Unspecified,
    /// `l`.
    Long,
    /// `ll`.
    LongLong,
    /// `z`.
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatLiteral {
    pub value: f64,
    pub width: FloatWidth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatWidth {
    Unspecified,
    /// `h` and `hf`.
    Half,
    /// `f`.
    Float,
    /// `l` and `lf`.
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    SizeOf,
    AlignOf,
    CountOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    BitNot,
    Deref,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Negate => "-",
            UnaryOp::Not => "!",
            UnaryOp::BitNot => "~",
            UnaryOp::Deref => "*",
            UnaryOp::AddressOf => "&",
            UnaryOp::PreIncrement | UnaryOp::PostIncrement => "++",
            UnaryOp::PreDecrement | UnaryOp::PostDecrement => "--",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// `optional ?? fallback`.
    Coalesce,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitOr => "|",
            BinaryOp::BitXor => "^",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::Coalesce => "??",
        }
    }
}
