//! What a piece of syntax stands for: a value, a type, a namespace or some functions.

use raddle_ir::{Diagnostic, Span};

use super::Checker;
use super::lookup::{Candidates, Found};
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{self, BinaryOp, ExprKind as Syntax, Ident, Name, UnaryOp};
use crate::tree::{Call, Expr, ExprKind};
use crate::types::{DeclRef, Term, Ty, Tys};

pub enum Meaning {
    Value(Expr),
    Type(Ty),
    /// An associated type of an interface value, which says at run time what type that is.
    Opened(Expr, Ty),
    Namespace(DeclId),
    /// A generic type that has not been given its own arguments.
    Generic(DeclRef),
    /// The same for a variable template.
    GenericVariable(DeclRef),
    Functions(Overloads),
}

#[derive(Clone)]
pub struct Overloads {
    pub name: Ident,
    pub candidates: Candidates,
    /// The object, for those candidates that are methods.
    pub receiver: Option<Expr>,
    /// Generic arguments that are written out.
    pub explicit: Tys,
}

impl Overloads {
    pub fn new(name: Ident, candidates: Candidates, receiver: Option<Expr>) -> Overloads {
        Overloads { name, candidates, receiver, explicit: Tys::new() }
    }
}

impl Meaning {
    pub fn is_error(&self) -> bool {
        matches!(self, Meaning::Type(Ty::ERROR) | Meaning::Value(Expr { ty: Ty::ERROR, .. }))
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Meaning::Value(_) => "a value",
            Meaning::Type(_) | Meaning::Opened(..) | Meaning::Generic(_) => "a type",
            Meaning::GenericVariable(_) => "a template without its arguments",
            Meaning::Namespace(_) => "a namespace",
            Meaning::Functions(_) => "a function",
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn meaning(&mut self, syntax: &'a ast::Expr) -> Meaning {
        let meaning = self.deeper(syntax.span, |this| this.read_meaning(syntax));
        // Signatures keep their parameters apart, so that each can be inferred.
        match meaning.unwrap_or(Meaning::Type(Ty::ERROR)) {
            other if self.cx.functions.is_empty() => other,
            Meaning::Value(value) => Meaning::Value(Expr { ty: self.reduce(value.ty), ..value }),
            Meaning::Type(ty) => Meaning::Type(self.reduce(ty)),
            other => other,
        }
    }

    fn read_meaning(&mut self, syntax: &'a ast::Expr) -> Meaning {
        if let Some(literal) = self.folded_literal(syntax) {
            return Meaning::Value(literal);
        }
        let span = syntax.span;
        match &*syntax.kind {
            &Syntax::Name(name) => self.name(Ident { name, span }),
            &Syntax::Global(name) => {
                self.member(Meaning::Namespace(DeclId::ROOT), Ident { name, span }, span)
            }
            Syntax::Member { base, member } => {
                let base = self.meaning(base);
                self.member(base, *member, span)
            }
            Syntax::Generic { base, args } => self.applied(base, args, span),
            Syntax::Call { callee, args } => self.call(callee, args, span),
            Syntax::Index { base, args } => match self.meaning(base) {
                Meaning::Value(base) => {
                    let args = self.arguments(args);
                    Meaning::Value(self.index(base, args, span))
                }
                other if other.is_error() => other,
                other => {
                    let element = self.meaning_as_type(other, base.span);
                    Meaning::Type(self.array_type(element, args, span))
                }
            },
            Syntax::Paren(inner)
            | Syntax::NoDiff(inner)
            | Syntax::Try(inner)
            | Syntax::Some(inner) => self.meaning(inner),
            Syntax::Binary { op, left, right } => self.binary_meaning(*op, left, right, span),
            Syntax::Pointer(target) => {
                let target = self.ty(target);
                Meaning::Type(self.types.intern(Term::Pointer(target)))
            }
            Syntax::Modified { keywords, ty } => {
                let ty = self.ty(ty);
                Meaning::Type(self.with_keywords(ty, *keywords))
            }
            Syntax::FunctionType { params, result } => {
                let params: Tys = params.iter().map(|param| self.ty(&param.ty)).collect();
                let result = self.ty(result);
                Meaning::Type(self.function_interface(result, &params))
            }
            Syntax::Expand(pattern) => self.expansion(pattern, span),
            Syntax::Each(pack) => self.each(pack, span),
            _ => Meaning::Value(self.operation(syntax)),
        }
    }

    /// The parser cannot tell `(T) - x` from a subtraction, nor `I & J` from arithmetic.
    fn binary_meaning(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Meaning {
        let first = self.meaning(left);
        match (&first, op) {
            (&Meaning::Type(ty), BinaryOp::BitAnd) if self.is_existential(ty) => {
                let other = self.ty(right);
                let parts = [self.conjuncts(ty), self.conjuncts(other)].concat();
                let parts = self.types.list(&parts);
                Meaning::Type(self.types.intern(Term::Conjunction(parts)))
            }
            (&Meaning::Type(ty), BinaryOp::Add | BinaryOp::Sub)
                if matches!(*left.kind, Syntax::Paren(_)) =>
            {
                let sign = if op == BinaryOp::Add { UnaryOp::Plus } else { UnaryOp::Negate };
                let operand = self.expr(right);
                let operand = self.unary(sign, operand, span);
                Meaning::Value(self.cast(operand, ty, span))
            }
            _ => {
                let mut operands = [self.meaning_as_value(first, left.span), self.expr(right)];
                if !matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
                    self.adapt_literals([left, right], &mut operands);
                }
                let [left, right] = operands;
                Meaning::Value(self.binary(op, left, right, span))
            }
        }
    }

    fn name(&mut self, ident: Ident) -> Meaning {
        let Ident { name, span } = ident;
        if let Some(local) = self.local(name, span) {
            return Meaning::Value(local);
        }
        let found = self.lookup(name);
        if let Some(first) = found.first() {
            let is_member = found.iter().any(|found| found.owner.is_some());
            let wants_this = is_member && !self.names_type(first.decl);
            let this = wants_this.then(|| self.local(Name::new("this"), span)).flatten();
            return self.found_meaning(found, this, ident, span);
        }
        if let Some(ty) = self.builtin_type(name) {
            return Meaning::Type(ty);
        }
        if let Some(variable) = self.loop_variable(name, span) {
            return Meaning::Value(variable);
        }
        let owner = self.decls.ancestors(self.cx.scope).find(|&id| self.decls[id].is_type_scope());
        match (name.as_str(), owner, self.result_variable(name, span)) {
            ("This", Some(owner), _) => return Meaning::Type(self.type_in_scope(owner)),
            (.., Some(result)) => return Meaning::Value(result),
            _ if self.defer_unsupported(name, span) => {}
            _ => self.report_undefined(name, span),
        }
        Meaning::Type(Ty::ERROR)
    }

    fn names_type(&self, id: DeclId) -> bool {
        use DeclKind::*;
        matches!(
            self.decls[id].kind,
            Struct(_) | Interface(_) | Enum(_) | Alias(_) | AssociatedType { .. }
        )
    }

    /// What a name means, given that lookup found something, and perhaps an object to use it on.
    pub(super) fn found_meaning(
        &mut self,
        mut found: Candidates,
        object: Option<Expr>,
        name: Ident,
        span: Span,
    ) -> Meaning {
        let first = found[0];
        let decl = self.decls[first.decl];
        if decl.is_overloadable() {
            found.retain(|found| self.decls[found.decl].is_overloadable());
            return Meaning::Functions(Overloads::new(name, found, object));
        }
        self.check_access(first.decl, name.span);
        match decl.kind {
            DeclKind::Namespace => Meaning::Namespace(first.decl),
            DeclKind::GenericParam(_) => self.parameter_meaning(first, span),
            DeclKind::Var(_) if self.generics(first.decl).written > 0 => {
                Meaning::GenericVariable(first.reference())
            }
            DeclKind::Var(_) | DeclKind::Case(_) => {
                Meaning::Value(self.variable(first, object, span))
            }
            DeclKind::Property(_) => Meaning::Value(self.property(first, object, span)),
            _ if self.generics(first.decl).written > 0 => Meaning::Generic(first.reference()),
            _ => {
                let ty = self.declared_type(first.reference()).unwrap_or(Ty::ERROR);
                let object = object.filter(|object| self.is_existential(object.ty));
                object.map_or(Meaning::Type(ty), |object| Meaning::Opened(object, ty))
            }
        }
    }

    fn parameter_meaning(&mut self, param: Found, span: Span) -> Meaning {
        let generics = self.generics(self.decls[param.decl].parent);
        let index = generics.params.iter().position(|&id| id == param.decl).unwrap_or(0);
        let term = self.types[param.outer][generics.outer + index];
        let Some(ty) = self.value_param_type(param.decl) else { return Meaning::Type(term) };
        let mut ty = self.subst(ty, param.outer);
        if self.is_pack_param(param.decl) {
            ty = self.expand(ty, term);
        }
        Meaning::Value(Expr::new(ExprKind::Constant(term), ty, span))
    }

    fn variable(&mut self, found: Found, object: Option<Expr>, span: Span) -> Expr {
        let decl = self.decls[found.decl];
        if self.decls.is_field(found.decl) {
            let whole = match self.decls[decl.parent].kind {
                DeclKind::Buffer => {
                    let buffer = self.own_ref(decl.parent);
                    Expr::new(ExprKind::Global(buffer), self.self_type(decl.parent), span)
                }
                _ => self.object_for(found, object, span),
            };
            return Expr { span, ..self.select_field(whole, found.decl) };
        }
        let ty = self.variable_type(found.decl);
        let ty = self.subst(ty, found.outer);
        let kind = match decl.kind {
            DeclKind::Case(_) => {
                let value = self.initial_constant(found.decl).unwrap_or(Ty::ERROR);
                ExprKind::Constant(self.subst(value, found.outer))
            }
            _ => ExprKind::Global(found.reference()),
        };
        self.through(object, Expr::new(kind, ty, span))
    }

    fn property(&mut self, found: Found, object: Option<Expr>, span: Span) -> Expr {
        let signature = self.signature(found.decl);
        let ty = self.subst(signature.result, found.outer);
        let access =
            |args| Expr::new(ExprKind::Access(Call { callee: found.reference(), args }), ty, span);
        if signature.receiver.is_none() {
            return self.through(object, access(Vec::new()));
        }
        let object = self.object_for(found, object, span);
        if object.ty == Ty::ERROR {
            return object;
        }
        if self.may_refer_into_object(found.decl) {
            self.keep_in_memory(&object);
        }
        access(vec![object])
    }

    /// A static member that is reached through an object.
    pub(super) fn through(&mut self, object: Option<Expr>, member: Expr) -> Expr {
        let is_idle =
            |object: &Expr| matches!(*object.kind, ExprKind::Local(_) | ExprKind::Global(_));
        match object {
            Some(object) if self.is_abstract(object.ty) || !is_idle(&object) => {
                let ty = member.ty;
                member.wrap(ty, |member| ExprKind::Through(object, member))
            }
            _ => member,
        }
    }

    /// The object as the type whose member was found, which may be a base of its own.
    pub(super) fn object_for(&mut self, member: Found, object: Option<Expr>, span: Span) -> Expr {
        let Some(owner) = member.owner else { return Expr::error(span) };
        if let Some(object) = object.and_then(|object| self.upcast(object, owner)) {
            return object;
        }
        let (name, owner) = (self.decls[member.decl].name, self.show(owner));
        self.fail(span, format!("`{name}` is not static, so it needs an object of type `{owner}`"))
    }

    fn applied(&mut self, base: &'a ast::Expr, args: &'a [ast::Expr], span: Span) -> Meaning {
        let base = self.meaning(base);
        let args: Tys = args.iter().map(|arg| self.generic_argument(arg)).collect();
        match base {
            Meaning::Generic(generic) => Meaning::Type(self.apply_type(generic, &args, span)),
            Meaning::GenericVariable(generic) => {
                let instance = self.apply(generic, &args, span);
                Meaning::Value(
                    instance.map_or(Expr::error(span), |it| self.variable_instance(it, span)),
                )
            }
            Meaning::Type(_) if args.is_empty() => base,
            Meaning::Functions(overloads) => {
                Meaning::Functions(Overloads { explicit: args, ..overloads })
            }
            other if other.is_error() => other,
            other => Meaning::Type(
                self.fail_type(span, format!("this is {} that is not generic", other.describe())),
            ),
        }
    }

    fn expansion(&mut self, pattern: &'a ast::Expr, span: Span) -> Meaning {
        self.cx.expansions.push(None);
        let pattern = self.meaning(pattern);
        match (self.cx.expansions.pop().flatten(), pattern) {
            (_, pattern) if pattern.is_error() => pattern,
            (None, _) => Meaning::Type(self.fail_type(span, "`expand` needs an `each` inside it")),
            (Some(pack), Meaning::Value(pattern)) => {
                let ty = self.expand(pattern.ty, pack);
                Meaning::Value(Expr::new(ExprKind::Expand(pattern, pack), ty, span))
            }
            (Some(pack), pattern) => {
                let pattern = self.meaning_as_type(pattern, span);
                Meaning::Type(self.expand(pattern, pack))
            }
        }
    }

    fn each(&mut self, syntax: &'a ast::Expr, span: Span) -> Meaning {
        let whole = self.meaning(syntax);
        let pack = match &whole {
            _ if whole.is_error() => return whole,
            Meaning::Type(ty) | Meaning::Value(Expr { ty, .. }) => self.tuple_pack(*ty),
            _ => None,
        };
        let (Some(pack), false) = (pack, self.cx.expansions.is_empty()) else {
            let error = Diagnostic::error(
                span,
                "`each` needs a pack or a tuple, and an `expand` around it",
            );
            self.report(error);
            return Meaning::Type(Ty::ERROR);
        };
        let (element, source) = self.open_pack(pack);
        if let Some(named) = self.cx.expansions.last_mut() {
            named.get_or_insert(source);
        }
        Meaning::Value(match whole {
            Meaning::Value(value) => match *value.kind {
                ExprKind::Constant(pack) => {
                    Expr::new(ExprKind::Constant(self.open_pack(pack).0), element, span)
                }
                _ => Expr::new(ExprKind::Each(value), element, span),
            },
            _ => return Meaning::Type(element),
        })
    }

    /// What stands for one element of a pack, and the pack whose length it has.
    fn open_pack(&mut self, pack: Ty) -> (Ty, Ty) {
        if let [only] = self.types.children(self.types[pack])[..]
            && let Term::Expand(pattern, source) = self.types[only]
        {
            return (pattern, source);
        }
        (self.types.intern(Term::Each(pack)), pack)
    }
}
