//! Declarations.

use std::sync::OnceLock;

use raddle_ir::{Diagnostic, Span};

use super::{Block, Expr, Ident, Modifiers};

/// `int a, b;` and `struct S {} s;` are each two declarations.
#[derive(Clone, Debug)]
pub struct Decl {
    /// What has no name of its own is named by its keyword: `__init`, `__subscript` (HLSL's
    /// `operator[]` too), `extension`, `import`. An operator is named `operator+`, `operator()`.
    /// An anonymous struct or enum gets a name that no program can write.
    pub name: Ident,
    pub modifiers: Modifiers,
    pub generics: Option<Box<Generics>>,
    pub kind: DeclKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclKind {
    Var(Var),
    Function(Function),
    /// `__init(…)`, or a function named as its struct.
    Constructor(Function),
    /// HLSL's `operator T()`, with `T` as the result.
    Conversion(Function),
    Subscript(Property),
    Property(Property),
    /// `struct` and `class`.
    Struct(Aggregate),
    /// `struct S;`, and `extern struct S : I;`.
    OpaqueStruct {
        bases: Vec<Expr>,
    },
    Interface(Aggregate),
    Extension {
        target: Expr,
        body: Aggregate,
    },
    Enum(Enum),
    /// `typedef T A;`, `typealias A = T;`, `using A = T;`, and `export struct A : I = T;`.
    Alias {
        target: Expr,
        bases: Vec<Expr>,
    },
    /// `associatedtype A : I = Default;`.
    AssociatedType {
        bases: Vec<Expr>,
        default: Option<Expr>,
    },
    /// `namespace a.b {}` is two of these, one inside the other.
    Namespace(Vec<Decl>),
    /// `using a.b;` and `using namespace a::b;`.
    Using(Expr),
    /// `cbuffer` and `tbuffer`.
    ConstantBuffer(Vec<Decl>),
    Import(ModulePath),
    /// `__include`.
    Include(ModulePath),
    Module(ModulePath),
    Implementing(ModulePath),
    /// `static_assert(…);` outside a function: the whole call.
    StaticAssert(Expr),
}

#[derive(Clone, Debug)]
pub struct ModulePath {
    /// `a.b_c` is `a/b_c`; a string is as written.
    pub path: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Var {
    /// `None` for `var x`, `let x` and `auto x`. `let` adds the keyword `Const`.
    pub ty: Option<Expr>,
    pub init: Option<Expr>,
    /// `uint x : 3;`.
    pub bit_width: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// `S` in `void S::f() {}`, which defines a function that was declared elsewhere.
    pub owner: Option<Expr>,
    pub params: Vec<Param>,
    /// `None` for a constructor, and for `func` without `->`.
    pub result: Option<Expr>,
    pub throws: Option<Expr>,
    pub body: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Param {
    /// A parameter without a name has the empty one.
    pub name: Ident,
    pub modifiers: Modifiers,
    pub ty: Expr,
    pub default: Option<Expr>,
}

/// A property, or with parameters a subscript.
#[derive(Clone, Debug)]
pub struct Property {
    pub params: Vec<Param>,
    pub ty: Expr,
    /// Empty for `property T x;`, which requires a getter.
    pub accessors: Vec<Accessor>,
}

#[derive(Clone, Debug)]
pub struct Accessor {
    pub kind: AccessorKind,
    pub modifiers: Modifiers,
    /// `set(T value)`. Without it a setter's parameter is `newValue`.
    pub param: Option<Param>,
    pub body: Option<Body>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessorKind {
    Get,
    Set,
    Ref,
}

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub bases: Vec<Expr>,
    pub members: Vec<Decl>,
}

#[derive(Clone, Debug)]
pub struct Enum {
    /// Written `enum class`.
    pub is_class: bool,
    /// The underlying type, and interfaces.
    pub bases: Vec<Expr>,
    pub cases: Vec<EnumCase>,
}

#[derive(Clone, Debug)]
pub struct EnumCase {
    pub name: Ident,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug, Default)]
pub struct Generics {
    /// Empty where a `where` clause only constrains outer parameters, and for `template<>`.
    pub params: Vec<GenericParam>,
    /// The `where` clauses, after the `T : I` of the parameter list.
    pub constraints: Vec<Constraint>,
    /// Written with HLSL's `template`, and so checked only when instantiated.
    pub is_template: bool,
    /// The arguments after the name in `template<> struct S<int>`.
    pub specialization: Option<Vec<Expr>>,
}

impl Generics {
    /// Whether the declaration is a case of another template.
    pub fn specialises(&self) -> bool {
        self.specialization.is_some() || (self.is_template && self.params.is_empty())
    }
}

#[derive(Clone, Debug)]
pub struct GenericParam {
    pub name: Ident,
    /// The type of a value parameter (`let N : int`, `int N`); `None` for a type parameter.
    pub ty: Option<Expr>,
    /// `each T`, `let each N : int`.
    pub is_pack: bool,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    pub subject: Expr,
    pub kind: ConstraintKind,
    /// `where optional T : I`.
    pub is_optional: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ConstraintKind {
    /// `T : I`. `T : I, J` is two constraints; `T : I & J` is one, of a binary `&`.
    Conforms(Expr),
    /// `T == U`, and `countof(T) == countof(U)`.
    Equals(Expr),
    /// `T(U)`, or `T(U) implicit`: a `U` converts to the subject.
    ConvertsFrom { source: Expr, is_implicit: bool },
    /// `nonempty(T)`, of a pack.
    NonEmpty,
}

/// A function's statements. Those of the library are parsed when they are first asked for.
#[derive(Clone, Debug)]
pub struct Body {
    pub(in crate::syntax) parsed: OnceLock<(Block, Vec<Diagnostic>)>,
    /// The text from `{` to `}`, if it has been skipped.
    pub(in crate::syntax) skipped: &'static str,
    pub span: Span,
}

impl Body {
    pub fn block(&self) -> &Block {
        &self.parse().0
    }

    /// The syntax errors of a skipped body. Those of any other came with its file.
    pub fn late_errors(&self) -> &[Diagnostic] {
        &self.parse().1
    }

    fn parse(&self) -> &(Block, Vec<Diagnostic>) {
        self.parsed.get_or_init(|| crate::syntax::deferred::parse_body(self.skipped, self.span))
    }
}
