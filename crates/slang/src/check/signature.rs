//! The signatures of functions and accessors, and the types of variables.

use std::sync::Arc;

use super::Checker;
use super::generics::is_unsized;
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{self, AccessorKind, Ident, Keyword, Modifiers, Name};
use crate::types::{Term, Ty};

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    In,
    Out,
    InOut,
    /// The argument's own memory, which may be written.
    Ref,
    /// The argument's own memory, if it has any.
    ConstRef,
}

impl Mode {
    pub fn writes(self) -> bool {
        matches!(self, Mode::Out | Mode::InOut | Mode::Ref)
    }

    pub fn of(modifiers: &Modifiers) -> Mode {
        match (modifiers.has(Keyword::In), modifiers.has(Keyword::Out)) {
            _ if modifiers.has(Keyword::ConstRef) => Mode::ConstRef,
            _ if modifiers.has(Keyword::Ref) && modifiers.has(Keyword::Const) => Mode::ConstRef,
            _ if modifiers.has(Keyword::Ref) || modifiers.has(Keyword::GroupShared) => Mode::Ref,
            (true, true) => Mode::InOut,
            (false, true) => Mode::Out,
            (_, false) => Mode::In,
        }
    }
}

/// Whether other threads may be using the memory that a declaration names.
pub fn is_coherent(modifiers: &Modifiers) -> bool {
    modifiers.has(Keyword::Coherent) || modifiers.has(Keyword::Volatile)
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Ident,
    pub ty: Ty,
    pub mode: Mode,
    pub is_const: bool,
    pub is_coherent: bool,
    pub default: Option<DeclId>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// `this`, unless the function is free, static or a constructor.
    pub receiver: Option<Param>,
    pub params: Vec<Param>,
    pub result: Ty,
    /// Whether it gives a place: a `ref` accessor, or a function that returns `Ref<T>`.
    pub returns_place: bool,
    pub throws: Option<Ty>,
}

impl Signature {
    pub fn returning(result: Ty) -> Signature {
        Signature { receiver: None, params: Vec::new(), result, returns_place: false, throws: None }
    }

    /// The receiver, and then the parameters.
    pub fn inputs(&self) -> impl Iterator<Item = &Param> {
        self.receiver.iter().chain(&self.params)
    }
}

impl Param {
    pub fn new(name: Ident, ty: Ty, mode: Mode) -> Param {
        Param { name, ty, mode, is_const: false, is_coherent: false, default: None }
    }
}

impl<'a> Checker<'a> {
    /// In the declaration's own terms. A variable is a function that gives its initial value.
    pub fn signature(&mut self, id: DeclId) -> Arc<Signature> {
        let read = |this: &mut Self| Arc::new(this.inside(id, |this| this.read_signature(id)));
        self.memoised(|memos| &mut memos.signatures, id, read).unwrap_or_else(|| {
            self.report_cycle(id);
            Arc::new(Signature::returning(Ty::ERROR))
        })
    }

    fn read_signature(&mut self, id: DeclId) -> Signature {
        let decl = self.decls[id];
        match decl.kind {
            DeclKind::Function(function) => {
                let result = function
                    .result
                    .as_ref()
                    .map_or(Ty::VOID, |ty| self.qualified_type(ty, decl.modifiers));
                let place = self.as_library_type(result, "Ref").map(|args| args[0]);
                Signature {
                    receiver: self.receiver(id, Mode::In),
                    params: self.params(id, &function.params),
                    result: place.unwrap_or(result),
                    returns_place: place.is_some(),
                    throws: function.throws.as_ref().map(|ty| self.ty(ty)),
                }
            }
            DeclKind::Constructor(function) => {
                let is_member = self.decls[decl.parent].is_type_scope();
                let result = if is_member { self.self_type(decl.parent) } else { Ty::ERROR };
                Signature {
                    params: self.params(id, &function.params),
                    ..Signature::returning(result)
                }
            }
            DeclKind::Property(property) => Signature {
                receiver: self.receiver(id, Mode::In),
                params: self.params(id, &property.params),
                ..Signature::returning(self.qualified_type(&property.ty, decl.modifiers))
            },
            DeclKind::Accessor(kind, syntax) => self.accessor_signature(id, kind, syntax),
            DeclKind::Default(param) => {
                Signature::returning(self.qualified_type(&param.ty, &param.modifiers))
            }
            _ => Signature::returning(self.variable_type(id)),
        }
    }

    fn accessor_signature(
        &mut self,
        id: DeclId,
        kind: AccessorKind,
        syntax: Option<&ast::Accessor>,
    ) -> Signature {
        let decl = self.decls[id];
        let mut signature = (*self.signature(decl.parent)).clone();
        let usual = match kind {
            AccessorKind::Get => Mode::In,
            AccessorKind::Set => Mode::InOut,
            AccessorKind::Ref => Mode::Ref,
        };
        signature.receiver = self.receiver(id, usual);
        signature.returns_place = kind == AccessorKind::Ref;
        if kind == AccessorKind::Set {
            let named = syntax.and_then(|syntax| syntax.param.as_ref()).map(|param| {
                match param.ty.as_name() {
                    // `set(value)` parses as a type without a name.
                    Some(name) if param.name.name.is_empty() => Ident { name, span: param.ty.span },
                    _ => param.name,
                }
            });
            let name = named.unwrap_or(Ident { name: Name::new("newValue"), span: decl.span });
            signature.params.push(Param::new(name, signature.result, Mode::In));
            signature.result = Ty::VOID;
        }
        signature
    }

    fn receiver(&mut self, id: DeclId, usual: Mode) -> Option<Param> {
        let (decl, member) = (self.decls[id], self.decls[self.decls.member_of(id)]);
        if !self.decls[member.parent].is_type_scope() || member.has(Keyword::Static) {
            return None;
        }
        let mode = match () {
            _ if decl.has_attribute("__ref") || decl.has_attribute("constref") => Mode::ConstRef,
            _ if decl.has_attribute("mutating") => Mode::InOut,
            _ if decl.has_attribute("nonmutating") => Mode::In,
            // Any HLSL method may write its object, which may also be a temporary.
            _ if self.is_hlsl() && !decl.has(Keyword::Const) => Mode::InOut,
            _ => usual,
        };
        let name = Ident { name: Name::new("this"), span: decl.span };
        let is_const = mode == Mode::In || decl.has_attribute("constref");
        Some(Param { is_const, ..Param::new(name, self.self_type(member.parent), mode) })
    }

    pub(super) fn params(&mut self, id: DeclId, syntax: &'a [ast::Param]) -> Vec<Param> {
        let generics = self.generics(id);
        let identity = self.types.items(generics.identity);
        let mut counts = identity[generics.outer + generics.written..].iter();
        let module = self.decls[id].module;
        let mut params = Vec::new();
        for param in syntax {
            let mut ty = self.qualified_type(&param.ty, &param.modifiers);
            if let (true, Term::Array(element, _)) = (is_unsized(param), self.types[ty]) {
                let count = counts.next().copied().unwrap_or(Ty::UNSIZED);
                ty = self.types.intern(Term::Array(element, count));
            }
            let (name, mode) = (param.name, Mode::of(&param.modifiers));
            let default = (param.default.is_some())
                .then(|| self.decls.add_hidden(id, module, name, DeclKind::Default(param)));
            let is_const = param.modifiers.has(Keyword::Const) || mode == Mode::ConstRef;
            let is_coherent = is_coherent(&param.modifiers);
            params.push(Param { name, ty, mode, is_const, is_coherent, default });
        }
        // C's `f(void)`.
        if let [Param { ty: Ty::VOID, name, .. }] = params[..]
            && name.name.is_empty()
        {
            params.clear();
        }
        params
    }

    /// The type of a field, global or static member, in its own terms.
    pub fn variable_type(&mut self, id: DeclId) -> Ty {
        let decl = self.decls[id];
        let read = |this: &mut Self| match decl.kind {
            DeclKind::Var(var) => this.inside(id, |this| this.read_variable_type(id, var)),
            DeclKind::Case(_) => this.self_type(decl.parent),
            _ => this.self_type(id),
        };
        self.memoised(|memos| &mut memos.types, id, read).unwrap_or_else(|| {
            self.report_cycle(id);
            Ty::ERROR
        })
    }

    fn read_variable_type(&mut self, id: DeclId, var: &'a ast::Var) -> Ty {
        let decl = self.decls[id];
        let written = var.ty.as_ref().map(|ty| self.qualified_type(ty, decl.modifiers));
        match (written, &var.init) {
            (Some(ty), None) => self.sized_by_host(decl.name, ty),
            (Some(ty), _) if !matches!(self.types[ty], Term::Array(_, Ty::UNSIZED)) => ty,
            (_, Some(init)) => self.inferred_initialiser(id, written, init),
            (None, None) => {
                self.fail_type(decl.span, format!("`{}` needs a type or a value", decl.name))
            }
        }
    }

    /// Gives an array of resources that is declared without a length the one that the host asks for.
    fn sized_by_host(&mut self, name: Name, ty: Ty) -> Ty {
        let Term::Array(element, Ty::UNSIZED) = self.types[ty] else { return ty };
        let is_resource = self.types.as_named(element).is_some_and(|named| {
            let decl = &self.decls[named.decl];
            decl.is_library() && (decl.has_attribute("__texture") || decl.name.ends_with("Buffer"))
        });
        if !is_resource {
            return ty;
        }
        let asked = self.array_lengths.iter().filter(|(array, _)| name == array.as_str());
        let count = self.types.int(asked.map(|&(_, length)| length).fold(1, u32::max));
        self.types.intern(Term::Array(element, count))
    }
}
