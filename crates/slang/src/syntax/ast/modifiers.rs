//! What decorates a declaration: keywords, attributes and semantics.

use raddle_ir::Span;

use super::{Expr, Ident};

#[derive(Clone, Debug, Default)]
pub struct Modifiers {
    pub keywords: Keywords,
    /// `[a(b)]`, `[[vk::a(b)]]`, the entries of `layout(a = b)`, and the trailing
    /// `: register(t0)` and `: packoffset(c0.x)`.
    pub attributes: Vec<Attribute>,
    /// `: SV_DispatchThreadID`.
    pub semantic: Option<Ident>,
}

impl Modifiers {
    pub fn has(&self, keyword: Keyword) -> bool {
        self.keywords.has(keyword)
    }

    /// The first attribute of that name. HLSL ignores the case of attributes.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        find_attribute(&self.attributes, name)
    }
}

/// The first of `attributes` with that name, in any case.
pub fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name.name.eq_ignore_ascii_case(name))
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// A path is joined by `_`, as Slang does: `vk::binding` is `vk_binding`.
    pub name: Ident,
    pub args: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Static,
    Const,
    Constexpr,
    Uniform,
    GroupShared,
    Extern,
    Export,
    /// `__exported`, on an import.
    Exported,
    Public,
    Internal,
    Private,
    /// `inout` is `In` and `Out`.
    In,
    Out,
    /// `__ref`, and HLSL's `T&`.
    Ref,
    /// `__constref`.
    ConstRef,
    Precise,
    Volatile,
    /// `globallycoherent` and `coherent`.
    Coherent,
    RowMajor,
    ColumnMajor,
    Inline,
    Override,
    NoDiff,
    /// `__prefix` and `__postfix`, on `operator++` and `operator--`.
    Prefix,
    Postfix,
}

/// A set of [`Keyword`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Keywords(u32);

impl Keywords {
    pub const NONE: Keywords = Keywords(0);

    pub fn has(self, keyword: Keyword) -> bool {
        self.0 & 1 << keyword as u32 != 0
    }

    pub const fn with(self, keyword: Keyword) -> Keywords {
        Keywords(self.0 | 1 << keyword as u32)
    }

    pub fn union(self, other: Keywords) -> Keywords {
        Keywords(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}
