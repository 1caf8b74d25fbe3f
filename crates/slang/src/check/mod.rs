//! The type checker.
//!
//! Every fact about a declaration (its generics, signature, fields, body) is a query that runs when
//! it is first asked and is then remembered. `validate` asks all of them for the user's
//! declarations; the library's are asked only as they are reached.

mod body;
mod call;
mod constant;
mod construct;
mod convert;
mod display;
mod effort;
mod entry;
mod expr;
mod facets;
mod fields;
mod generics;
mod hlsl;
mod infer;
mod lambda;
mod locals;
mod lookup;
mod loops;
mod meaning;
mod member;
mod operators;
mod overload;
mod place;
mod shape;
mod signature;
mod stmt;
mod subst;
mod switch;
mod type_expr;
mod unsupported;
mod validate;
mod witness;

use std::hash::Hash;
use std::sync::Arc;

use raddle_ir::interface::MatrixOrder;
use raddle_ir::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::decls::{DeclId, Decls};
use crate::load::{ModuleId, Modules};
use crate::messages::MAX_MESSAGES;
use crate::syntax::Name;
use crate::tree::{Body, Expr};
use crate::types::{DeclRef, List, Ty, Types};

pub use entry::Registered;
pub use fields::Field;
pub use place::VariableKind;
pub use signature::{Mode, Param, Signature, is_coherent};

/// The answers to one query. `None` marks one that is being worked out.
type Memo<K, V> = FxHashMap<K, Option<V>>;

#[derive(Default)]
struct Memos {
    generics: FxHashMap<DeclId, Arc<generics::Generics>>,
    constraints: FxHashMap<DeclId, Vec<generics::Constraint>>,
    /// The type that an alias stands for, an extension extends, or a variable has.
    types: Memo<DeclId, Ty>,
    bases: Memo<DeclId, List>,
    namespaces: Memo<DeclId, Option<DeclId>>,
    facets: FxHashMap<(Ty, DeclId), Arc<[facets::Facet]>>,
    extensions: Option<facets::Extensions>,
    fields: Memo<DeclId, Arc<fields::Fields>>,
    signatures: Memo<DeclId, Arc<Signature>>,
    bodies: Memo<DeclRef, Arc<Body>>,
    witnesses: Memo<DeclRef, Option<Arc<Body>>>,
    /// The values of enum cases and integer constants.
    constants: Memo<DeclId, Option<Ty>>,
    /// Those of a template, for each instance.
    instance_constants: Memo<DeclRef, Option<Ty>>,
    /// The arguments for which a specialisation of a template is written.
    patterns: Memo<DeclId, List>,
    /// How many scalars a type flattens to.
    components: Memo<Ty, u64>,
    substitutions: FxHashMap<(Ty, List), Ty>,
    default_constructors: Memo<Ty, Option<Arc<Body>>>,
    library: FxHashMap<&'static str, DeclId>,
    /// The name of the function for each operator's symbol.
    operator_names: FxHashMap<&'static str, Name>,
    builtin_names: FxHashMap<Name, Option<Ty>>,
}

/// Where the checker stands.
struct Context {
    scope: DeclId,
    module: ModuleId,
    /// A declaration whose bases or constraints are being read, and whose members are not seen.
    header: Option<DeclId>,
    /// The generic arguments, in a body that is checked for each instance.
    bound: Option<List>,
    /// The body that is being checked, after those around it if it is a lambda's.
    functions: Vec<locals::Function>,
    /// The pack that `each` has named, for each `expand` around this point.
    expansions: Vec<Option<Ty>>,
    /// Kept apart so that an attempt can take back its own, but not those of a query that it ran.
    diagnostics: Vec<Diagnostic>,
}

pub struct Checker<'a> {
    pub modules: &'a Modules,
    pub decls: Decls<'a>,
    pub types: Types,
    pub diagnostics: Vec<Diagnostic>,
    pub effort: effort::Effort,
    /// Specialisation constants whose default value a type depends on.
    pub frozen: FxHashSet<DeclId>,
    /// Whether the program names a buffer's counter.
    pub uses_counters: bool,
    matrix_order: MatrixOrder,
    array_lengths: Vec<(String, u32)>,
    memos: Memos,
    cx: Context,
    /// Constraints on the arguments of generic types, which are checked last to avoid cycles.
    obligations: Vec<validate::Obligation>,
    /// The types whose facets are being found, with those found so far.
    open_facets: Vec<(Ty, Vec<facets::Facet>)>,
    /// How many answers are partial just now. While any is, facets are not remembered.
    unsettled: u32,
    /// Types that are known not to contain themselves.
    finite: FxHashSet<Ty>,
    /// How many user-defined conversions are being tried inside one another.
    conversion_depth: u32,
    /// The same for lists in braces.
    brace_depth: u32,
    /// How many values have been kept for later uses.
    kept: u32,
}

impl Context {
    fn new(scope: DeclId, module: ModuleId) -> Context {
        Context {
            scope,
            module,
            header: None,
            bound: None,
            functions: Vec::new(),
            expansions: Vec::new(),
            diagnostics: Vec::new(),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(
        modules: &'a Modules,
        matrix_order: MatrixOrder,
        array_lengths: Vec<(String, u32)>,
    ) -> Checker<'a> {
        Checker {
            modules,
            decls: Decls::new(modules),
            types: Types::default(),
            diagnostics: Vec::new(),
            frozen: FxHashSet::default(),
            uses_counters: false,
            matrix_order,
            array_lengths,
            memos: Memos::default(),
            cx: Context::new(DeclId::ROOT, modules.main()),
            obligations: Vec::new(),
            open_facets: Vec::new(),
            unsettled: 0,
            finite: FxHashSet::default(),
            effort: effort::Effort::default(),
            conversion_depth: 0,
            brace_depth: 0,
            kept: 0,
        }
    }

    /// Everything that has been reported since this was last called.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.spend(0, Span::NONE);
        self.diagnostics.append(&mut self.cx.diagnostics);
        let reported = std::mem::take(&mut self.diagnostics);
        self.effort.refusal().map_or(reported, Vec::from)
    }

    /// Whether a message is still worth the search for a remedy.
    fn may_be_shown(&self) -> bool {
        self.diagnostics.len() + self.cx.diagnostics.len() < MAX_MESSAGES
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.cx.diagnostics.push(diagnostic);
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    /// Reports an error, and gives an expression to stand for what was wrong.
    fn fail(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.error(span, message);
        Expr::error(span)
    }

    fn fail_type(&mut self, span: Span, message: impl Into<String>) -> Ty {
        self.fail(span, message).ty
    }

    /// Whether the code being checked follows DXC where that differs from Slang.
    fn is_hlsl(&self) -> bool {
        self.modules.is_hlsl() && self.cx.module != ModuleId::LIBRARY
    }

    /// Runs `check` as if it stood just inside a declaration.
    fn inside<T>(&mut self, decl: DeclId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx, Context::new(decl, self.decls[decl].module));
        let result = check(self);
        let mut inner = std::mem::replace(&mut self.cx, outer);
        self.diagnostics.append(&mut inner.diagnostics);
        result
    }

    fn in_header<T>(&mut self, decl: DeclId, check: impl FnOnce(&mut Self) -> T) -> T {
        self.inside(decl, |this| {
            this.cx.header = Some(decl);
            check(this)
        })
    }

    /// Runs `check`, and hands back its errors in place of reporting them.
    fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> Result<T, Vec<Diagnostic>> {
        let before = self.cx.diagnostics.len();
        let result = check(self);
        let errors = self.cx.diagnostics.split_off(before);
        if errors.is_empty() { Ok(result) } else { Err(errors) }
    }

    /// Answers a query once. Gives `None` if the answer is needed to work itself out.
    fn memoised<K: Copy + Eq + Hash, V: Clone>(
        &mut self,
        table: fn(&mut Memos) -> &mut Memo<K, V>,
        key: K,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> Option<V> {
        if let Some(known) = table(&mut self.memos).get(&key) {
            return known.clone();
        }
        table(&mut self.memos).insert(key, None);
        let value = compute(self);
        table(&mut self.memos).insert(key, Some(value.clone()));
        Some(value)
    }

    fn report_cycle(&mut self, decl: DeclId) {
        let decl = self.decls[decl];
        let message = format!("`{}` is defined in terms of itself", decl.name);
        self.diagnostics.push(Diagnostic::error(decl.span, message));
    }

    /// A declaration of the library that the language itself refers to.
    pub fn library(&mut self, name: &'static str) -> DeclId {
        *self.memos.library.entry(name).or_insert_with(|| {
            self.decls.load(Name::new(name));
            let mut named = self.decls.named(DeclId::ROOT, Name::new(name)).iter();
            let found = named.find(|&&id| self.decls[id].is_library());
            *found.unwrap_or_else(|| panic!("the library declares `{name}`"))
        })
    }

    pub fn library_type(&mut self, name: &'static str, args: &[Ty]) -> Ty {
        let decl = self.library(name);
        self.types.named(decl, args)
    }

    /// The arguments of a type, if it is the library's type of that name.
    pub fn as_library_type(&self, ty: Ty, name: &str) -> Option<&[Ty]> {
        let named = self.types.as_named(ty)?;
        let decl = &self.decls[named.decl];
        (decl.is_library() && decl.name == name).then(|| &self.types[named.args])
    }
}
