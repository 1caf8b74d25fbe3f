//! A checked program: names are resolved, and every expression has a type and one meaning.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::{Op, Span};

use crate::facts::Facts;
use crate::kernel::Kernel;
use crate::tensor::TensorOp;
use crate::types::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(u32);
entity_impl!(VarId);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

#[derive(Default)]
pub struct Tree {
    pub variables: PrimaryMap<VarId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub inputs: Vec<Input>,
    /// Every string that is used as a value, and not merely printed.
    pub strings: BTreeSet<String>,
    /// Declares each constant, in order.
    pub constants: Block,
    /// Declares each other global, and then runs `initialize`.
    pub globals: Block,
    pub strand: Strand,
    pub start: Block,
    pub update: Block,
    pub create: Create,
}

pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub role: Role,
    /// Whether it changes after its declaration.
    pub is_assigned: bool,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Constant,
    Global,
    StrandParameter,
    State,
    Iterator,
    Local,
}

pub struct Function {
    pub name: String,
    pub params: Vec<VarId>,
    pub result: Ty,
    pub body: Block,
    pub facts: Facts,
    pub span: Span,
}

/// An `input`, or a file that the program loads.
pub struct Input {
    pub variable: VarId,
    pub description: String,
    pub source: Source,
}

/// Where an input's value comes from if the user gives none.
pub enum Source {
    Nowhere,
    File(String),
    Value(Expr),
}

#[derive(Default)]
pub struct Strand {
    pub params: Vec<VarId>,
    pub state: Vec<VarId>,
    pub outputs: Vec<VarId>,
    /// The state variable by which queries find it.
    pub position: Option<VarId>,
    /// Declares each state variable, and then runs `initialize`.
    pub initialize: Block,
    pub start: Block,
    pub update: Block,
    pub stabilize: Block,
}

#[derive(Default)]
pub struct Create {
    pub is_array: bool,
    pub args: Vec<Expr>,
    /// The last varies fastest.
    pub iterators: Vec<(VarId, Expr)>,
    pub span: Span,
}

pub type Block = Vec<Stmt>;

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    /// With no value, a variable starts at zero.
    Declare(VarId, Option<Expr>),
    Assign(VarId, Expr),
    If(Expr, Block, Block),
    Foreach(VarId, Expr, Block),
    Print(Vec<Expr>),
    New(Vec<Expr>),
    Stabilize,
    Die,
    Continue,
    Return(Expr),
}

#[derive(Clone)]
pub struct Expr {
    pub op: Operation,
    pub args: Vec<Expr>,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
pub enum Operation {
    Bool(bool),
    Int(i32),
    Real(f64),
    String(String),
    Kernel(&'static Kernel),
    Variable(VarId),
    /// A tensor with one value on its diagonal, and another elsewhere.
    Filled {
        diagonal: f64,
        rest: f64,
    },
    /// An `int` to a `real`, also inside fixed sequences; or a fixed sequence to a dynamic one.
    Convert,
    Truncate,
    /// Of an `int`.
    Magnitude,
    /// One operation of the IR, on scalars.
    Scalar(Op),
    /// As `Scalar`, with the two operands swapped.
    Reversed(Op),
    /// `condition, if_true, if_false`, of which only one value is evaluated.
    Conditional,
    Call(FunctionId),
    /// If the result is a field, this is done at each position.
    Tensor(TensorOp),
    Eigenvalues,
    Eigenvectors,

    /// A fixed sequence of its operands.
    List,
    /// Of two sequences, which are fixed or dynamic.
    Concatenate,
    Subscript,
    Length,
    Reduce(Reduction),
    /// Stores the elements of one of the next four, which can otherwise only be iterated over.
    Collect,
    Range,
    /// `source, element`
    Comprehension(VarId),
    Strands(StrandSet),
    /// `centre, radius`
    Sphere,
    Member(VarId),

    Size,
    /// `image`, and for [`Border::Constant`] the value.
    Border(Border),
    /// `image, kernel`
    Convolve,
    /// A field's derivatives along each axis, as its last index.
    Derivative,
    /// `outer, inner`
    Compose,
    /// The field whose value is the operand, where this variable is the position.
    FieldFunction(VarId),
    /// `field, position`
    Probe,
    /// `field, position`
    Inside,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    All,
    Exists,
    Min,
    Max,
    Sum,
    Product,
    Mean,
    Variance,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StrandSet {
    Active,
    Stable,
    All,
}

/// What stands for a sample outside an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Border {
    Clamp,
    Mirror,
    Wrap,
    Constant,
}

impl Operation {
    /// Whether it makes a sequence that can only be iterated over.
    pub fn is_lazy(&self) -> bool {
        matches!(self, Self::Range | Self::Comprehension(_) | Self::Strands(_) | Self::Sphere)
    }
}

impl Expr {
    pub fn new(op: Operation, args: impl Into<Vec<Expr>>, ty: Ty, span: Span) -> Expr {
        Expr { op, args: args.into(), ty, span }
    }

    /// The same sequence, for a use that only goes through its elements.
    pub fn iterated(mut self) -> Expr {
        if self.op == Operation::Collect { self.args.remove(0) } else { self }
    }
}
