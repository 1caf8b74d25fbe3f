//! Functions, constructors, properties and subscripts.

use std::sync::OnceLock;

use super::decl::Head;
use super::{Kind, Language, Meaning, Name, PARENTHESES, Parsed, Parser};
use crate::syntax::ast::{
    Accessor, AccessorKind, Body, DeclKind, Expr, Function, Ident, Keyword, Param, Property,
};

impl Parser<'_, '_> {
    /// `func name(a : A) -> R`.
    pub(super) fn modern_function(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        head.name = self.function_name()?;
        self.function(head, None).map(DeclKind::Function)
    }

    /// Whether the name that is next, after a type, is a function's.
    pub(super) fn is_at_function(&self) -> bool {
        self.is_at_operator_name()
            || match self.text_ahead(1) {
                "(" => true,
                "<" => {
                    self.partner(self.at + 1).is_none_or(|close| self.token(close + 1).text != "=")
                }
                _ => false,
            }
    }

    /// `R name(A a)`, from the name on.
    pub(super) fn traditional_function(
        &mut self,
        head: &mut Head,
        owner: Option<Expr>,
        result: Expr,
    ) -> Parsed<DeclKind> {
        head.name = self.function_name()?;
        let function = Function { owner, ..self.function(head, Some(result))? };
        Ok(function_or_subscript(head, function))
    }

    fn function_name(&mut self) -> Parsed<Ident> {
        if self.is_at_operator_name() { self.operator_name() } else { self.ident() }
    }

    pub(super) fn is_at_operator_name(&self) -> bool {
        self.is_at("operator")
            && self.token(self.at + 1).kind == Kind::Punctuation
            && self.names.meaning("operator").is_none()
    }

    pub(super) fn operator_name(&mut self) -> Parsed<Ident> {
        let start = self.advance().span;
        let (symbol, length) = match (self.text(), self.text_ahead(1)) {
            ("(", ")") => ("()", 2),
            ("[", "]") => ("[]", 2),
            ("?", ":") => ("?:", 2),
            ("(" | ")" | "[" | "]" | "{" | "}" | ";", _) => {
                return Err(self.expected("an operator"));
            }
            _ => self.operator(),
        };
        self.jump(self.at + length);
        Ok(Ident { name: Name::new(&format!("operator{symbol}")), span: self.since(start) })
    }

    /// All that follows a function's name.
    pub(super) fn function(&mut self, head: &mut Head, result: Option<Expr>) -> Parsed<Function> {
        self.generic_suffix(&mut head.generics)?;
        let params = self.parameters()?;
        let mut function = Function { owner: None, params, result, throws: None, body: None };
        loop {
            match self.text() {
                "const" => {
                    self.advance();
                    head.modifiers.keywords = head.modifiers.keywords.with(Keyword::Const);
                }
                "throws" => function.throws = self.after("throws", Self::ty)?,
                "->" => function.result = self.after("->", Self::ty)?,
                ":" => drop(self.annotations(&mut head.modifiers)?),
                "where" => self.where_clauses(&mut head.generics)?,
                _ => break,
            }
        }
        function.body = self.body()?;
        Ok(function)
    }

    /// A block, or the `;` in its place.
    fn body(&mut self) -> Parsed<Option<Body>> {
        if self.peek().kind == Kind::Skipped {
            let (span, (text, start)) = (self.advance().span, self.library);
            let skipped = &text[(span.start - start) as usize..(span.end - start) as usize];
            return Ok(Some(Body { parsed: OnceLock::new(), skipped, span }));
        }
        if !self.is_at("{") {
            return self.expect_semicolon().map(|()| None);
        }
        let block = self.block()?;
        Ok(Some(Body {
            span: block.span,
            parsed: OnceLock::from((block, Vec::new())),
            skipped: "",
        }))
    }

    pub(super) fn parameters(&mut self) -> Parsed<Vec<Param>> {
        if self.is_at("(") && self.text_ahead(1) == "void" && self.text_ahead(2) == ")" {
            self.jump(self.at + 3);
            return Ok(Vec::new());
        }
        self.list(PARENTHESES, Self::parameter)
    }

    /// `T name` or `name : T`.
    pub(super) fn parameter(&mut self) -> Parsed<Param> {
        let mut modifiers = self.modifiers()?;
        let is_modern =
            self.text_ahead(1) == ":" && self.names.meaning(self.text()) != Some(Meaning::Type);
        let (name, ty) = if is_modern {
            let name = self.new_name(Meaning::Value)?;
            self.advance();
            self.more_modifiers(&mut modifiers)?;
            (name, self.ty()?)
        } else {
            let ty = self.ty()?;
            modifiers.keywords = modifiers.keywords.union(self.keywords());
            if self.language == Language::Hlsl && self.eat("&") {
                modifiers.keywords = modifiers.keywords.with(Keyword::Ref);
            }
            let name = match self.is_name(self.at) {
                true => self.new_name(Meaning::Value)?,
                false => Ident { name: Name::new(""), span: ty.span },
            };
            (name, self.array_suffixes(ty)?)
        };
        self.annotations(&mut modifiers)?;
        Ok(Param { name, modifiers, ty, default: self.after("=", Self::assignment)? })
    }

    /// `property T name { … }` or `property name : T { … }`.
    pub(super) fn property(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        let ty = if self.text_ahead(1) == ":" {
            head.name = self.ident()?;
            self.advance();
            self.ty()?
        } else {
            let ty = self.ty()?;
            head.name = self.ident()?;
            self.array_suffixes(ty)?
        };
        self.where_clauses(&mut head.generics)?;
        Ok(DeclKind::Property(Property { params: Vec::new(), ty, accessors: self.accessors()? }))
    }

    /// `__subscript(int i) -> T { … }`.
    pub(super) fn subscript(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        self.generic_suffix(&mut head.generics)?;
        let params = self.parameters()?;
        self.expect("->")?;
        let ty = self.ty()?;
        self.where_clauses(&mut head.generics)?;
        Ok(DeclKind::Subscript(Property { params, ty, accessors: self.accessors()? }))
    }

    fn accessors(&mut self) -> Parsed<Vec<Accessor>> {
        let mut accessors = Vec::new();
        if !self.eat(";") {
            self.braced(|parser| {
                if !parser.eat(";") {
                    accessors.push(parser.scoped(Self::accessor)?);
                }
                Ok(())
            })?;
        }
        Ok(accessors)
    }

    fn accessor(&mut self) -> Parsed<Accessor> {
        let (start, modifiers) = (self.peek().span, self.modifiers()?);
        let kind = match self.text() {
            "get" => AccessorKind::Get,
            "set" => AccessorKind::Set,
            "ref" => AccessorKind::Ref,
            _ => return Err(self.expected("`get`, `set` or `ref`")),
        };
        self.advance();
        let mut params = if self.is_at("(") { self.parameters()? } else { Vec::new() };
        if let Some(extra) = params.get(usize::from(kind == AccessorKind::Set)) {
            self.error(extra.name.span, "only `set` takes a parameter, and only one");
        }
        let body = self.body()?;
        Ok(Accessor { kind, modifiers, param: params.pop(), body, span: self.since(start) })
    }
}

/// Makes HLSL's `T operator[](I i) { … }` a subscript with that getter.
fn function_or_subscript(head: &mut Head, function: Function) -> DeclKind {
    match function {
        Function { params, result: Some(ty), body, .. } if head.name.name == "operator[]" => {
            head.name.name = Name::new("__subscript");
            let (kind, modifiers, span) = (AccessorKind::Get, Default::default(), head.name.span);
            let accessors = vec![Accessor { kind, modifiers, param: None, body, span }];
            DeclKind::Subscript(Property { params, ty, accessors })
        }
        function => DeclKind::Function(function),
    }
}
