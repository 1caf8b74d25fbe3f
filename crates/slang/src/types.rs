//! Interned types. Generic arguments are one kind of thing, so an integer is a "type" here too.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::interface::{MatrixOrder, Number};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::decls::DeclId;
use crate::number::NUMBERS;
use crate::syntax::ast::{BinaryOp, Name, UnaryOp};

/// The most terms that it may take to write one type out.
pub const MAX_TERMS: u32 = 1 << 17;
/// How deep one type may lie within others.
pub const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);
entity_impl!(Ty, "ty");

/// An interned list of types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct List(u32);
entity_impl!(List, "list");

pub type Tys = SmallVec<[Ty; 4]>;

/// A declaration, with an argument for each generic parameter in scope there, outermost first.
/// An interface's members have the conforming type after the interface's own arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeclRef {
    pub decl: DeclId,
    pub args: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// The type of what has been reported as wrong. Nothing more is said about it.
    Error,
    Void,
    /// The count of `T[]`.
    Unsized,
    /// The type of `{ a, b }` until its use gives it one.
    Braces,
    Scalar(Number),
    /// Element and count.
    Vector(Ty, Ty),
    /// Element, rows and columns.
    Matrix(Ty, Ty, Ty, MatrixOrder),
    /// Element and count.
    Array(Ty, Ty),
    Pointer(Ty),
    /// A struct, enum, interface or lambda.
    Named(DeclRef),
    /// `I & J`.
    Conjunction(List),
    /// A generic parameter, and its place among the arguments.
    Param(DeclId, u32),
    /// An associated type or constant of a type that is not known yet.
    Associated(DeclRef),
    Int(i128),
    /// A computation that waits for its operands to be known.
    Pending(Computation, List),
    /// The argument of a variadic parameter. It never holds another pack directly.
    Pack(List),
    /// Within a pack: a pattern, once for each element of another pack.
    Expand(Ty, Ty),
    /// Within a pattern: one element of a pack.
    Each(Ty),
}

/// What types and integers can be computed from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Computation {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Select,
    Wrap(Number),
    SizeOf,
    AlignOf,
    CountOf,
    First,
    Last,
    TrimFirst,
    TrimLast,
    PackBranch,
    /// A type or constant that is a member of the operand, in a template.
    Member(Name),
}

/// Facts about a term and all that is inside it.
#[derive(Clone, Copy, Default)]
struct Summary {
    has_params: bool,
    has_error: bool,
    size: u32,
}

pub struct Types {
    terms: PrimaryMap<Ty, (Term, Summary)>,
    term_ids: FxHashMap<Term, Ty>,
    lists: PrimaryMap<List, Tys>,
    list_ids: FxHashMap<Tys, List>,
    has_overgrown: bool,
}

impl Ty {
    pub const ERROR: Ty = Ty(0);
    pub const VOID: Ty = Ty(1);
    pub const UNSIZED: Ty = Ty(2);
    pub const BRACES: Ty = Ty(3);
    pub const BOOL: Ty = Ty::scalar(Number::Bool);
    pub const INT: Ty = Ty::scalar(Number::I32);
    pub const UINT: Ty = Ty::scalar(Number::U32);
    pub const FLOAT: Ty = Ty::scalar(Number::F32);

    pub const fn scalar(number: Number) -> Ty {
        Ty(4 + number as u32)
    }
}

impl List {
    pub const EMPTY: List = List(0);
}

impl Index<Ty> for Types {
    type Output = Term;

    fn index(&self, ty: Ty) -> &Term {
        &self.terms[ty].0
    }
}

impl Index<List> for Types {
    type Output = [Ty];

    fn index(&self, list: List) -> &[Ty] {
        &self.lists[list]
    }
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types {
            terms: PrimaryMap::new(),
            term_ids: FxHashMap::default(),
            lists: PrimaryMap::new(),
            list_ids: FxHashMap::default(),
            has_overgrown: false,
        };
        types.list(&[]);
        let plain = [Term::Error, Term::Void, Term::Unsized, Term::Braces];
        for term in plain.into_iter().chain(NUMBERS.map(Term::Scalar)) {
            types.intern(term);
        }
        types
    }
}

impl Types {
    pub fn intern(&mut self, term: Term) -> Ty {
        if let Some(&ty) = self.term_ids.get(&term) {
            return ty;
        }
        let mut summary = Summary {
            has_params: matches!(term, Term::Param(..)),
            has_error: term == Term::Error,
            size: 1,
        };
        for child in self.children(term) {
            let inner = self.terms[child].1;
            summary.has_params |= inner.has_params;
            summary.has_error |= inner.has_error;
            summary.size = summary.size.saturating_add(inner.size);
        }
        self.has_overgrown |= summary.size > MAX_TERMS;
        let ty = self.terms.push((term, summary));
        self.term_ids.insert(term, ty);
        ty
    }

    pub fn list(&mut self, items: &[Ty]) -> List {
        if let Some(&list) = self.list_ids.get(items) {
            return list;
        }
        let list = self.lists.push(items.into());
        self.list_ids.insert(items.into(), list);
        list
    }

    /// A copy of a list, which can be kept while more types are made.
    pub fn items(&self, list: List) -> Tys {
        self.lists[list].clone()
    }

    pub fn joined(&mut self, list: List, more: &[Ty]) -> List {
        let mut items = self.items(list);
        items.extend_from_slice(more);
        self.list(&items)
    }

    pub fn int(&mut self, value: impl Into<i128>) -> Ty {
        self.intern(Term::Int(value.into()))
    }

    pub fn named(&mut self, decl: DeclId, args: &[Ty]) -> Ty {
        let args = self.list(args);
        self.intern(Term::Named(DeclRef { decl, args }))
    }

    pub fn vector(&mut self, element: Ty, count: usize) -> Ty {
        let count = self.int(count as u64);
        self.intern(Term::Vector(element, count))
    }

    /// A pack of the items, with those that are packs spliced in.
    pub fn pack(&mut self, items: &[Ty]) -> Ty {
        let mut flat = Tys::new();
        for &item in items {
            match self[item] {
                Term::Pack(inner) => flat.extend_from_slice(&self[inner]),
                _ => flat.push(item),
            }
        }
        let flat = self.list(&flat);
        self.intern(Term::Pack(flat))
    }

    pub fn as_int(&self, ty: Ty) -> Option<i128> {
        match self[ty] {
            Term::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_number(&self, ty: Ty) -> Option<Number> {
        match self[ty] {
            Term::Scalar(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_named(&self, ty: Ty) -> Option<DeclRef> {
        match self[ty] {
            Term::Named(named) => Some(named),
            _ => None,
        }
    }

    /// The elements of a pack whose length is known.
    pub fn pack_items(&self, ty: Ty) -> Option<Tys> {
        let Term::Pack(list) = self[ty] else { return None };
        let is_open = self[list].iter().any(|&item| matches!(self[item], Term::Expand(..)));
        (!is_open).then(|| self.items(list))
    }

    /// Whether any type has been made that has more than [`MAX_TERMS`].
    pub fn has_overgrown(&self) -> bool {
        self.has_overgrown
    }

    pub fn has_params(&self, ty: Ty) -> bool {
        self.terms[ty].1.has_params
    }

    pub fn has_error(&self, ty: Ty) -> bool {
        self.terms[ty].1.has_error
    }

    /// How many terms it takes to write the type out. It saturates.
    pub fn size(&self, ty: Ty) -> u32 {
        self.terms[ty].1.size
    }

    pub fn children(&self, term: Term) -> Tys {
        match term {
            Term::Pointer(a) | Term::Each(a) => smallvec![a],
            Term::Vector(a, b) | Term::Array(a, b) | Term::Expand(a, b) => smallvec![a, b],
            Term::Matrix(a, b, c, _) => smallvec![a, b, c],
            Term::Named(DeclRef { args: list, .. })
            | Term::Associated(DeclRef { args: list, .. })
            | Term::Conjunction(list)
            | Term::Pending(_, list)
            | Term::Pack(list) => self.items(list),
            _ => Tys::new(),
        }
    }

    /// The same kind of term around other children.
    pub fn with_children(&mut self, term: Term, new: &[Ty]) -> Term {
        match term {
            Term::Pointer(_) => Term::Pointer(new[0]),
            Term::Each(_) => Term::Each(new[0]),
            Term::Vector(..) => Term::Vector(new[0], new[1]),
            Term::Array(..) => Term::Array(new[0], new[1]),
            Term::Expand(..) => Term::Expand(new[0], new[1]),
            Term::Matrix(.., order) => Term::Matrix(new[0], new[1], new[2], order),
            Term::Named(old) => Term::Named(DeclRef { args: self.list(new), ..old }),
            Term::Associated(old) => Term::Associated(DeclRef { args: self.list(new), ..old }),
            Term::Conjunction(_) => Term::Conjunction(self.list(new)),
            Term::Pending(computation, _) => Term::Pending(computation, self.list(new)),
            Term::Pack(_) => Term::Pack(self.list(new)),
            _ => term,
        }
    }
}
