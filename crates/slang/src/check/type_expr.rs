//! Reads expressions as types, and applies generic types to their arguments.

use raddle_ir::interface::MatrixOrder;
use raddle_ir::{Diagnostic, Span};

use super::Checker;
use super::lookup::Found;
use super::meaning::Meaning;
use super::shape::Dims;
use super::validate::Obligation;
use crate::decls::{DeclId, DeclKind};
use crate::number;
use crate::syntax::ast::{self, Keyword, Keywords, Modifiers, Name};
use crate::types::{Computation, DeclRef, Term, Ty, Tys};

impl<'a> Checker<'a> {
    pub(super) fn ty(&mut self, syntax: &'a ast::Expr) -> Ty {
        let meaning = self.type_behind_variable(syntax).unwrap_or_else(|| self.meaning(syntax));
        self.meaning_as_type(meaning, syntax.span)
    }

    /// Where a type is needed, a variable of the same name does not hide it: `Light Light, sun[2];`.
    fn type_behind_variable(&mut self, syntax: &'a ast::Expr) -> Option<Meaning> {
        let span = syntax.span;
        if let ast::ExprKind::Index { base, args } = &*syntax.kind {
            let element = self.deeper(span, |this| this.ty(base))?;
            return Some(Meaning::Type(self.array_type(element, args, span)));
        }
        let name = syntax.as_name()?;
        let found = self
            .lookup_among(name, |kind| !matches!(kind, DeclKind::Var(_) | DeclKind::Property(_)));
        let is_plain = |found: &Found| {
            matches!(
                self.decls[found.decl].kind,
                DeclKind::Struct(_) | DeclKind::Enum(_) | DeclKind::Interface(_)
            )
        };
        found
            .first()
            .is_some_and(is_plain)
            .then(|| self.found_meaning(found, None, ast::Ident { name, span }, span))
    }

    pub(super) fn meaning_as_type(&mut self, meaning: Meaning, span: Span) -> Ty {
        match meaning {
            Meaning::Type(ty) | Meaning::Opened(_, ty) => ty,
            Meaning::Generic(generic) => {
                self.own_instance(generic).unwrap_or_else(|| self.apply_type(generic, &[], span))
            }
            other if other.is_error() => Ty::ERROR,
            other => self.fail_type(span, format!("expected a type, found {}", other.describe())),
        }
    }

    /// A declaration's type, with the matrix order among its modifiers.
    pub(super) fn qualified_type(&mut self, syntax: &'a ast::Expr, modifiers: &Modifiers) -> Ty {
        let ty = self.ty(syntax);
        self.with_keywords(ty, modifiers.keywords)
    }

    pub(super) fn with_keywords(&mut self, ty: Ty, keywords: Keywords) -> Ty {
        let order = match () {
            _ if keywords.has(Keyword::RowMajor) => MatrixOrder::RowMajor,
            _ if keywords.has(Keyword::ColumnMajor) => MatrixOrder::ColumnMajor,
            _ => return ty,
        };
        let term = match self.types[ty] {
            Term::Matrix(element, rows, columns, _) => Term::Matrix(element, rows, columns, order),
            Term::Array(element, count) => {
                Term::Array(self.with_keywords(element, keywords), count)
            }
            other => other,
        };
        self.types.intern(term)
    }

    /// A type, or a constant.
    pub(super) fn generic_argument(&mut self, syntax: &'a ast::Expr) -> Ty {
        match self.meaning(syntax) {
            Meaning::Value(value) => self.require_constant(&value),
            other => self.meaning_as_type(other, syntax.span),
        }
    }

    /// The type that a name such as `float3` stands for.
    pub(super) fn builtin_type(&mut self, name: Name) -> Option<Ty> {
        if let Some(&known) = self.memos.builtin_names.get(&name) {
            return known;
        }
        let ty = number::parse_name(&name).map(|(number, first, second)| {
            let dims = match (first.map(|n| self.types.int(n)), second.map(|n| self.types.int(n))) {
                (Some(rows), Some(columns)) => Dims::Matrix(rows, columns, self.matrix_order),
                (Some(count), None) => Dims::Vector(count),
                (None, _) => Dims::Scalar,
            };
            self.shaped(Ty::scalar(number), dims)
        });
        let ty = ty.or((name == "void").then_some(Ty::VOID));
        self.memos.builtin_names.insert(name, ty);
        ty
    }

    /// The type of a struct, enum or interface. A few of the library's stand for built-in types.
    pub(super) fn nominal(&mut self, named: DeclRef) -> Ty {
        let decl = &self.decls[named.decl];
        let term = match (decl.name.as_str(), &self.types[named.args]) {
            _ if !decl.is_library() => Term::Named(self.specialised_decl(named)),
            ("vector", &[element, count]) => Term::Vector(element, count),
            ("matrix", &[element, rows, columns]) => {
                Term::Matrix(element, rows, columns, self.matrix_order)
            }
            ("Array", &[element, count]) => Term::Array(element, count),
            ("__Pointer", &[target]) => Term::Pointer(target),
            _ => Term::Named(named),
        };
        self.types.intern(term)
    }

    /// The type that a declaration names, given all its arguments; `None` if it names no type.
    pub(super) fn declared_type(&mut self, reference: DeclRef) -> Option<Ty> {
        let id = reference.decl;
        Some(match self.decls[id].kind {
            DeclKind::Struct(_) | DeclKind::Enum(_) | DeclKind::Interface(_) => {
                self.nominal(reference)
            }
            DeclKind::AssociatedType { .. } if !self.decls.is_requirement(id) => {
                let problem = "an `associatedtype` belongs in an interface";
                let error = Diagnostic::error(self.decls[id].span, problem);
                self.diagnostics.push(error.with_help("a type supplies one with `typealias`"));
                Ty::ERROR
            }
            DeclKind::AssociatedType { .. } => self.simplify(Term::Associated(reference)),
            DeclKind::Alias(target) => {
                let modifiers = self.decls[id].modifiers;
                let read = |this: &mut Self| {
                    this.inside(id, |this| this.qualified_type(target, modifiers))
                };
                let target =
                    self.memoised(|memos| &mut memos.types, id, read).unwrap_or_else(|| {
                        self.report_cycle(id);
                        Ty::ERROR
                    });
                self.subst(target, reference.args)
            }
            _ => return None,
        })
    }

    /// Applies a generic type, which has the arguments of the declarations around it.
    pub(super) fn apply_type(&mut self, generic: DeclRef, written: &[Ty], span: Span) -> Ty {
        let applied = self.apply(generic, written, span);
        let ty = applied.and_then(|applied| self.declared_type(applied)).unwrap_or(Ty::ERROR);
        self.check_dimensions(ty, span)
    }

    /// The instance for some written arguments, or `None` once it is reported that they do not fit.
    pub(super) fn apply(
        &mut self,
        generic: DeclRef,
        written: &[Ty],
        span: Span,
    ) -> Option<DeclRef> {
        let instance =
            self.instance_of(generic, written).map_err(|problem| self.error(span, problem));
        let applied = instance.ok()?;
        if self.decls[generic.decl].generics.is_some_and(|own| !own.constraints.is_empty()) {
            self.obligations.push(Obligation { applied, scope: self.cx.scope, span });
        }
        Some(applied)
    }

    fn instance_of(&mut self, generic: DeclRef, written: &[Ty]) -> Result<DeclRef, String> {
        let generics = self.generics(generic.decl);
        let params = &generics.params[..generics.written];
        let name = self.decls[generic.decl].name;
        let mut args = self.types.items(generic.args);
        let given = self.distribute(params, written).ok_or_else(|| {
            format!("`{name}` takes {} generic arguments, not {}", params.len(), written.len())
        })?;
        for (&param, given) in params.iter().zip(given) {
            let so_far = self.types.list(&args);
            let default = |this: &mut Self| {
                let default =
                    this.default_argument(param).map(|default| this.subst(default, so_far));
                default.or_else(|| this.is_pack_param(param).then(|| this.types.pack(&[])))
            };
            let arg = given.or_else(|| default(self)).ok_or_else(|| {
                format!("`{name}` needs an argument for `{}`", self.decls[param].name)
            })?;
            args.push(self.fit_argument(param, arg)?);
        }
        Ok(DeclRef { args: self.types.list(&args), ..generic })
    }

    /// Gives written arguments to parameters. Packs share what is left over equally.
    pub(super) fn distribute(
        &mut self,
        params: &[DeclId],
        written: &[Ty],
    ) -> Option<Vec<Option<Ty>>> {
        let packs = params.iter().filter(|&&param| self.is_pack_param(param)).count();
        let spliced = self.types.pack(written);
        let items: Tys = self.types.children(self.types[spliced]);
        let spare = items.len().saturating_sub(params.len() - packs);
        let mut rest = &items[..];
        let mut given = Vec::new();
        for &param in params {
            let count = if self.is_pack_param(param) { spare / packs } else { 1 };
            let taken = rest.split_off(..count).filter(|taken| !taken.is_empty());
            given.push(taken.map(|taken| {
                if self.is_pack_param(param) { self.types.pack(taken) } else { taken[0] }
            }));
        }
        rest.is_empty().then_some(given)
    }

    /// Checks that an argument is a type or a value as its parameter is, and gives a value that type.
    pub(super) fn fit_argument(&mut self, param: DeclId, arg: Ty) -> Result<Ty, String> {
        let wanted = self.value_param_type(param);
        let fits = |this: &Self, &item: &Ty| {
            let may_be_either =
                matches!(this.types[item], Term::Error | Term::Pending(Computation::Member(_), _));
            may_be_either || this.is_value(item) == wanted.is_some()
        };
        if !self.elements(arg).iter().all(|item| fits(self, item)) {
            let kind = if wanted.is_some() { "a constant" } else { "a type" };
            let name = self.decls[param].name;
            return Err(format!("`{name}` must be {kind}, not `{}`", self.show(arg)));
        }
        Ok(match (self.types.as_int(arg), wanted.and_then(|ty| self.types.as_number(ty))) {
            (Some(value), Some(number)) => self.types.int(number::wrap(number, value)),
            _ => arg,
        })
    }

    fn is_value(&self, term: Ty) -> bool {
        use crate::types::Computation::*;
        match self.types[term] {
            Term::Int(_) => true,
            Term::Param(param, _) => {
                self.param_syntax(param).is_some_and(|param| param.ty.is_some())
            }
            Term::Associated(member) => matches!(self.decls[member.decl].kind, DeclKind::Var(_)),
            Term::Each(pack) => self.elements(pack).iter().all(|&item| self.is_value(item)),
            Term::Pending(First | Last | TrimFirst | TrimLast, operands) => {
                self.elements(self.types[operands][0]).iter().all(|&item| self.is_value(item))
            }
            Term::Pending(computation, _) => computation != PackBranch,
            _ => false,
        }
    }

    pub(super) fn array_type(&mut self, element: Ty, sizes: &'a [ast::Expr], span: Span) -> Ty {
        let count = match sizes {
            [] => Ty::UNSIZED,
            [size] => {
                let size = self.expr(size);
                self.require_constant(&size)
            }
            _ => {
                self.fail_type(span, "an array has one size; write `[a][b]` for an array of arrays")
            }
        };
        let array = self.types.intern(Term::Array(element, count));
        self.check_dimensions(array, span)
    }

    fn check_dimensions(&mut self, ty: Ty, span: Span) -> Ty {
        match self.dimension_problem(ty) {
            Some(problem) => self.fail_type(span, problem),
            None => ty,
        }
    }

    /// Why there can be no such array, vector or matrix.
    pub fn dimension_problem(&mut self, ty: Ty) -> Option<String> {
        let (what, range) = match self.types[ty] {
            Term::Array(..) => ("an array's length", 0..=i32::MAX.into()),
            Term::Vector(..) => ("a vector's length", 0..=1024),
            Term::Matrix(..) => ("a matrix's rows and columns", 1..=16),
            _ => return None,
        };
        let parts = self.types.children(self.types[ty]);
        if parts[0] == Ty::VOID {
            return Some("`void` cannot be an element".into());
        }
        let wrong = parts[1..]
            .iter()
            .filter_map(|&part| self.types.as_int(part))
            .find(|n| !range.contains(n))?;
        Some(format!("{what} must be from {} to {}, not {wrong}", range.start(), range.end()))
    }
}
