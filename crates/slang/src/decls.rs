//! The table of every declaration in a program. A declaration is also the scope of those inside it.

use std::mem::{Discriminant, discriminant};
use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::load::{ModuleId, Modules};
use crate::syntax::Deferred;
use crate::syntax::ast::{self, AccessorKind, Ident, Keyword, Modifiers, Name};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeclId(u32);
entity_impl!(DeclId, "decl");

impl DeclId {
    /// The global namespace, which the library and every module share.
    pub const ROOT: DeclId = DeclId(0);
}

static NO_MODIFIERS: Modifiers =
    Modifiers { keywords: ast::Keywords::NONE, attributes: Vec::new(), semantic: None };

#[derive(Clone, Copy)]
pub struct Decl<'a> {
    pub name: Name,
    pub span: Span,
    /// The root is its own parent.
    pub parent: DeclId,
    pub module: ModuleId,
    pub modifiers: &'a Modifiers,
    pub generics: Option<&'a ast::Generics>,
    pub kind: DeclKind<'a>,
}

#[derive(Clone, Copy)]
pub enum DeclKind<'a> {
    Namespace,
    /// Holds the types that are declared at one point of a function.
    Block,
    /// With its bases.
    Struct(&'a [ast::Expr]),
    Interface(&'a [ast::Expr]),
    Extension {
        target: &'a ast::Expr,
        bases: &'a [ast::Expr],
    },
    Enum(&'a ast::Enum),
    Case(&'a ast::EnumCase),
    /// A `cbuffer`: a struct, and the one shader parameter of that type.
    Buffer,
    /// The type of a lambda, whose fields are what it captures.
    Lambda,
    /// A lambda's `operator()`.
    LambdaCall,
    Alias(&'a ast::Expr),
    AssociatedType {
        bases: &'a [ast::Expr],
        default: Option<&'a ast::Expr>,
    },
    Var(&'a ast::Var),
    Function(&'a ast::Function),
    Constructor(&'a ast::Function),
    /// A property or subscript.
    Property(&'a ast::Property),
    /// Without syntax for the getter that `property T x;` implies.
    Accessor(AccessorKind, Option<&'a ast::Accessor>),
    /// The default value of a function's parameter.
    Default(&'a ast::Param),
    /// Without syntax for an interface's `This`, and for the count of a parameter `T a[]`.
    GenericParam(Option<&'a ast::GenericParam>),
    Using(&'a ast::Expr),
    StaticAssert(&'a ast::Expr),
}

impl Decl<'_> {
    pub fn has(&self, keyword: Keyword) -> bool {
        self.modifiers.has(keyword)
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.modifiers.attribute(name).is_some()
    }

    /// Whether it is the library's and has one of the attributes that only the library can use.
    pub fn is_marked(&self, name: &str) -> bool {
        self.is_library() && self.has_attribute(name)
    }

    pub fn is_library(&self) -> bool {
        self.module == ModuleId::LIBRARY
    }

    /// Whether its members have a `this`.
    pub fn is_type_scope(&self) -> bool {
        use DeclKind::*;
        matches!(self.kind, Struct(_) | Interface(_) | Extension { .. } | Enum(_) | Lambda)
    }

    pub fn is_interface(&self) -> bool {
        matches!(self.kind, DeclKind::Interface(_))
    }

    /// Whether several of one name can be seen at once.
    pub fn is_overloadable(&self) -> bool {
        match self.kind {
            DeclKind::Function(_) | DeclKind::Constructor(_) | DeclKind::LambdaCall => true,
            DeclKind::Property(_) => self.name == "__subscript",
            _ => false,
        }
    }
}

pub struct Decls<'a> {
    all: PrimaryMap<DeclId, Decl<'a>>,
    by_name: FxHashMap<(DeclId, Name), SmallVec<[DeclId; 2]>>,
    children: FxHashMap<DeclId, Vec<DeclId>>,
    /// The `using` declarations of each scope.
    usings: FxHashMap<DeclId, Vec<DeclId>>,
    is_hlsl: bool,
    /// The library's functions that nothing has looked for yet.
    deferred: FxHashMap<Name, SmallVec<[&'a Deferred; 2]>>,
    pub extensions: Vec<DeclId>,
    /// Definitions such as `void S::f() {}`.
    pub out_of_line: Vec<DeclId>,
    /// Definitions such as `template<> struct S<int> {}`.
    pub specialisations: Vec<DeclId>,
}

impl<'a> Index<DeclId> for Decls<'a> {
    type Output = Decl<'a>;

    fn index(&self, id: DeclId) -> &Decl<'a> {
        &self.all[id]
    }
}

impl<'a> Decls<'a> {
    /// Collects all that the modules declare outside functions.
    pub fn new(modules: &'a Modules) -> Decls<'a> {
        let mut decls = Decls {
            all: PrimaryMap::new(),
            by_name: FxHashMap::default(),
            children: FxHashMap::default(),
            usings: FxHashMap::default(),
            is_hlsl: modules.is_hlsl(),
            deferred: FxHashMap::default(),
            extensions: Vec::new(),
            out_of_line: Vec::new(),
            specialisations: Vec::new(),
        };
        let nameless = Ident { name: Name::new(""), span: Span::NONE };
        decls.add_hidden(DeclId::ROOT, ModuleId::LIBRARY, nameless, DeclKind::Namespace);
        for (module, unit) in modules.units() {
            decls.collect_all(DeclId::ROOT, module, &unit.decls);
            for function in &unit.deferred {
                decls.deferred.entry(function.name).or_default().push(function);
            }
        }
        decls
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = DeclId> + use<> {
        self.all.keys()
    }

    /// Adds the library's functions of a name, the first time that it is looked for.
    pub fn load(&mut self, name: Name) {
        for function in self.deferred.remove(&name).unwrap_or_default() {
            self.collect_all(DeclId::ROOT, ModuleId::LIBRARY, &function.parse().0);
        }
    }

    pub fn deferred_names(&self) -> impl Iterator<Item = Name> {
        self.deferred.keys().copied()
    }

    /// The declarations of a name directly in a scope.
    pub fn named(&self, scope: DeclId, name: Name) -> &[DeclId] {
        self.by_name.get(&(scope, name)).map_or(&[], |ids| ids)
    }

    pub fn names_in(&self, scope: DeclId) -> impl Iterator<Item = (Name, DeclId)> {
        let entries = self.by_name.iter().filter(move |((owner, _), _)| *owner == scope);
        entries.map(|((_, name), ids)| (*name, ids[0]))
    }

    /// In the order of the source.
    pub fn children(&self, parent: DeclId) -> &[DeclId] {
        self.children.get(&parent).map_or(&[], |ids| ids)
    }

    pub fn usings(&self, scope: DeclId) -> &[DeclId] {
        self.usings.get(&scope).map_or(&[], |ids| ids)
    }

    /// A declaration and those around it, outwards.
    pub fn ancestors(&self, id: DeclId) -> impl Iterator<Item = DeclId> {
        std::iter::successors(Some(id), |&id| (id != DeclId::ROOT).then(|| self[id].parent))
    }

    pub fn parent(&self, id: DeclId) -> &Decl<'a> {
        &self[self[id].parent]
    }

    pub fn accessor(&self, property: DeclId, wanted: AccessorKind) -> Option<DeclId> {
        let is_wanted =
            |id: &DeclId| matches!(self[*id].kind, DeclKind::Accessor(kind, _) if kind == wanted);
        self.children(property).iter().copied().find(is_wanted)
    }

    /// The declaration that a member of a type is named by: for an accessor, its property.
    pub fn member_of(&self, id: DeclId) -> DeclId {
        if matches!(self[id].kind, DeclKind::Accessor(..)) { self[id].parent } else { id }
    }

    /// The template that a declaration specialises. Of overloaded functions, the first.
    pub fn primary(&self, id: DeclId) -> Option<DeclId> {
        let decl = &self[id];
        decl.generics.filter(|generics| generics.specialises())?;
        let mut namesakes = self.named(decl.parent, decl.name).iter().copied();
        namesakes.find(|&other| self.template_key(other) == self.template_key(id))
    }

    /// What a template and its specialisations have in common.
    fn template_key(&self, id: DeclId) -> (DeclId, Name, Discriminant<DeclKind<'a>>, bool) {
        let decl = &self[id];
        (decl.parent, decl.name, discriminant(&decl.kind), decl.generics.is_some())
    }

    pub fn specialisations_of(&self, template: DeclId) -> Vec<DeclId> {
        let key = |id| self.template_key(id);
        self.specialisations
            .iter()
            .copied()
            .filter(|&id| id != template && key(id) == key(template))
            .collect()
    }

    /// Whether each conforming type supplies its own.
    pub fn is_requirement(&self, id: DeclId) -> bool {
        self.parent(self.member_of(id)).is_interface()
    }

    /// Whether a declaration has the code or the value that its kind can have.
    pub fn is_defined(&self, id: DeclId) -> bool {
        match self[id].kind {
            DeclKind::Function(function) | DeclKind::Constructor(function) => {
                function.body.is_some()
            }
            DeclKind::Accessor(_, syntax) => syntax.is_some_and(|syntax| syntax.body.is_some()),
            DeclKind::Property(_) => self.children(id).iter().any(|&child| self.is_defined(child)),
            DeclKind::Var(var) => var.init.is_some(),
            _ => true,
        }
    }

    /// Whether a variable is a part of each value of its struct.
    pub fn is_field(&self, id: DeclId) -> bool {
        matches!(self[id].kind, DeclKind::Var(_))
            && matches!(self.parent(id).kind, DeclKind::Struct(_) | DeclKind::Buffer)
            && !self[id].has(Keyword::Static)
    }

    /// Adds a declaration that no name finds.
    pub fn add_hidden(
        &mut self,
        parent: DeclId,
        module: ModuleId,
        Ident { name, span }: Ident,
        kind: DeclKind<'a>,
    ) -> DeclId {
        let modifiers = &NO_MODIFIERS;
        self.all.push(Decl { name, span, parent, module, modifiers, generics: None, kind })
    }

    /// Adds a declaration that has no modifiers.
    pub fn add(
        &mut self,
        parent: DeclId,
        module: ModuleId,
        name: Ident,
        kind: DeclKind<'a>,
    ) -> DeclId {
        let id = self.add_hidden(parent, module, name, kind);
        self.children.entry(parent).or_default().push(id);
        self.enter(parent, id);
        id
    }

    fn enter(&mut self, scope: DeclId, id: DeclId) {
        self.by_name.entry((scope, self.all[id].name)).or_default().push(id);
    }

    fn collect_all(&mut self, parent: DeclId, module: ModuleId, decls: &'a [ast::Decl]) {
        for decl in decls {
            self.collect(parent, module, decl);
        }
        // A template that is only declared is still there to be specialised.
        for decl in
            decls.iter().filter(|decl| matches!(decl.kind, ast::DeclKind::OpaqueStruct { .. }))
        {
            if decl.generics.is_some() && self.named(parent, decl.name.name).is_empty() {
                let id = self.add(parent, module, decl.name, DeclKind::Struct(&[]));
                self.all[id].generics = decl.generics.as_deref();
            }
        }
    }

    /// Adds a declaration and all that is inside it.
    pub fn collect(&mut self, parent: DeclId, module: ModuleId, decl: &'a ast::Decl) {
        if let ast::DeclKind::Namespace(inner) = &decl.kind {
            let mut earlier = self.named(parent, decl.name.name).iter().copied();
            let namespace = earlier.find(|&id| matches!(self[id].kind, DeclKind::Namespace));
            let namespace = namespace
                .unwrap_or_else(|| self.add(parent, module, decl.name, DeclKind::Namespace));
            return self.collect_all(namespace, module, inner);
        }
        let Some((kind, members)) = classify(&decl.kind) else { return };
        if decl.modifiers.attribute(if self.is_hlsl { "__slang" } else { "__hlsl" }).is_some() {
            return;
        }
        let id = self.add_hidden(parent, module, decl.name, kind);
        (self.all[id].modifiers, self.all[id].generics) =
            (&decl.modifiers, decl.generics.as_deref());
        self.children.entry(parent).or_default().push(id);
        match kind {
            _ if decl.generics.as_deref().is_some_and(ast::Generics::specialises) => {
                self.specialisations.push(id)
            }
            DeclKind::Extension { .. } => self.extensions.push(id),
            DeclKind::Using(_) => self.usings.entry(parent).or_default().push(id),
            DeclKind::Function(function) if function.owner.is_some() => self.out_of_line.push(id),
            DeclKind::Buffer | DeclKind::StaticAssert(_) => {}
            DeclKind::Constructor(_) => {
                self.all[id].name = Name::new("__init");
                self.enter(parent, id);
            }
            _ => self.enter(parent, id),
        }
        if matches!(self[parent].kind, DeclKind::Buffer) {
            self.enter(self[parent].parent, id);
        }
        self.collect_all(id, module, members);
        match kind {
            DeclKind::Enum(syntax) => self.collect_cases(id, syntax),
            DeclKind::Property(property) => self.collect_accessors(id, property),
            _ => {}
        }
    }

    fn collect_cases(&mut self, id: DeclId, syntax: &'a ast::Enum) {
        let decl = self[id];
        // An enum without a name has one that is no identifier, and its cases need no prefix.
        let is_anonymous =
            !decl.name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let is_open = decl.has_attribute("UnscopedEnum") || is_anonymous;
        for case in &syntax.cases {
            let case = self.add(id, decl.module, case.name, DeclKind::Case(case));
            self.all[case].modifiers = decl.modifiers;
            if is_open || (!syntax.is_class && self.is_hlsl && !decl.is_library()) {
                self.enter(decl.parent, case);
            }
        }
    }

    fn collect_accessors(&mut self, id: DeclId, property: &'a ast::Property) {
        let Decl { name, span, module, .. } = self[id];
        if property.accessors.is_empty() {
            self.add(id, module, Ident { name, span }, DeclKind::Accessor(AccessorKind::Get, None));
        }
        for accessor in &property.accessors {
            let kind = DeclKind::Accessor(accessor.kind, Some(accessor));
            let child = self.add(id, module, Ident { name, span: accessor.span }, kind);
            self.all[child].modifiers = &accessor.modifiers;
        }
    }
}

/// What a piece of syntax declares, and the members inside it.
fn classify(syntax: &ast::DeclKind) -> Option<(DeclKind<'_>, &[ast::Decl])> {
    use ast::DeclKind as Syntax;
    let kind = match syntax {
        Syntax::Struct(body) => return Some((DeclKind::Struct(&body.bases), &body.members)),
        Syntax::Interface(body) => return Some((DeclKind::Interface(&body.bases), &body.members)),
        Syntax::Extension { target, body } => {
            return Some((DeclKind::Extension { target, bases: &body.bases }, &body.members));
        }
        Syntax::ConstantBuffer(fields) => return Some((DeclKind::Buffer, fields)),
        Syntax::Var(var) => DeclKind::Var(var),
        Syntax::Function(function) | Syntax::Conversion(function) => DeclKind::Function(function),
        Syntax::Constructor(function) => DeclKind::Constructor(function),
        Syntax::Subscript(property) | Syntax::Property(property) => DeclKind::Property(property),
        Syntax::Enum(syntax) => DeclKind::Enum(syntax),
        Syntax::Alias { target, .. } => DeclKind::Alias(target),
        Syntax::AssociatedType { bases, default } => {
            DeclKind::AssociatedType { bases, default: default.as_ref() }
        }
        Syntax::Using(path) => DeclKind::Using(path),
        Syntax::StaticAssert(call) => DeclKind::StaticAssert(call),
        // Modules see each other's declarations, so the definition is all that is needed.
        Syntax::OpaqueStruct { bases } if bases.is_empty() => return None,
        Syntax::OpaqueStruct { bases } => DeclKind::Struct(bases),
        Syntax::Namespace(_)
        | Syntax::Import(_)
        | Syntax::Include(_)
        | Syntax::Module(_)
        | Syntax::Implementing(_) => return None,
    };
    Some((kind, &[]))
}
