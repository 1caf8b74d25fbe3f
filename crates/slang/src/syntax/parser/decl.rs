//! Files, and what all declarations share. Also variables, aliases and the declarations of modules.

use raddle_ir::Span;

use super::generics::MaybeGenerics;
use super::modifiers::takes_arguments;
use super::script::add_script;
use super::{Kind, Language, Meaning, Name, Parsed, Parser};
use crate::syntax::ast::{
    Attribute, Decl, DeclKind, Expr, ExprKind, Ident, Keyword, Modifiers, ModulePath, Stmt, Unit,
    Var,
};
use crate::syntax::literal;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Namespace,
    /// With the name by which a constructor may be declared.
    Type(Option<Name>),
    Function,
}

/// What is known of a declaration apart from its kind.
#[derive(Clone)]
pub struct Head {
    pub name: Ident,
    pub modifiers: Modifiers,
    pub generics: MaybeGenerics,
}

impl Head {
    pub fn finish(self, kind: DeclKind, span: Span) -> Decl {
        Decl { name: self.name, modifiers: self.modifiers, generics: self.generics, kind, span }
    }
}

/// Parses what follows the keyword of a declaration.
type Rule<P> = fn(&mut P, &mut Head) -> Parsed<DeclKind>;

/// Parses what follows a declared name, given its type so far.
type Declarator<P> = fn(&mut P, &mut Head, Expr) -> Parsed<DeclKind>;

impl Parser<'_, '_> {
    pub fn unit(mut self, language_version: Option<u32>) -> Unit {
        self.has_tuple_syntax = language_version >= Some(2026);
        let mut unit = Unit { language_version, ..Unit::default() };
        let mut statements = Vec::new();
        while !self.is_at_end() {
            self.recovering(|parser| parser.top_level(&mut unit, &mut statements));
        }
        add_script(&mut unit, statements);
        unit
    }

    fn top_level(&mut self, unit: &mut Unit, statements: &mut Vec<(usize, Stmt)>) -> Parsed<()> {
        if self.language == Language::Slang && self.is_at_script_statement() {
            return self.statement().map(|stmt| statements.push((unit.decls.len(), stmt)));
        }
        self.declaration(Vec::new(), Place::Namespace, &mut unit.decls)
    }

    fn is_at_script_statement(&self) -> bool {
        match self.text() {
            "[" => self.is_at_attributed_statement(),
            ";" | "}" | "static_assert" => false,
            _ if self.is_at_local_declaration() || self.keyword_rule().is_some() => false,
            "__generic" | "template" | "layout" | "no_diff" | "__func_extension" => false,
            word if takes_arguments(word) => false,
            // `Type;` and `Type (` are far more likely to be faulty declarations.
            word => self.names.meaning(word) != Some(Meaning::Type) || self.text_ahead(1) == ".",
        }
    }

    fn is_at_attributed_statement(&self) -> bool {
        let mut at = self.at;
        while self.token(at).text == "["
            && let Some(close) = self.partner(at)
        {
            at = close + 1;
        }
        matches!(self.token(at).text, "for" | "while" | "do" | "if" | "switch")
    }

    pub(super) fn is_at_local_declaration(&self) -> bool {
        match self.text() {
            "struct" | "typedef" => true,
            "enum" | "typealias" | "using" | "let" | "var" | "class" | "interface" | "func" => {
                self.is_operand_word(self.at + 1) || self.text_ahead(1) == "{"
            }
            "no_diff" => self.end_of_type(self.at + 1).is_some_and(|end| self.is_name(end)),
            "try" | "new" | "expand" | "each" => false,
            _ => {
                self.keyword_statement().is_none()
                    && (self.is_modifier(self.at) || self.is_at_typed_name())
            }
        }
    }

    /// A name that no program can write, for what has none.
    pub(super) fn anonymous(&self) -> Ident {
        let span = self.peek().span;
        Ident { name: Name::new(&format!("(unnamed {}:{})", self.peek().line, self.at)), span }
    }

    /// Adds one declaration to `out`, or several that share a type.
    pub(super) fn declaration(
        &mut self,
        attributes: Vec<Attribute>,
        place: Place,
        out: &mut Vec<Decl>,
    ) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        let (earlier, name) = (out.len(), Ident { name: Name::new(""), span: self.peek().span });
        let modifiers = Modifiers { attributes, ..Modifiers::default() };
        let head = Head { name, modifiers, generics: None };
        let result = self.scoped(|parser| parser.declaration_with(head, place, out));
        out[earlier..].iter().for_each(|decl| self.note(decl));
        result
    }

    /// Tells the lookahead what a declared name means from here on.
    fn note(&mut self, decl: &Decl) {
        let meaning = match &decl.kind {
            DeclKind::Var(_) if decl.generics.is_none() => Meaning::Value,
            DeclKind::Function(_) | DeclKind::Var(_) => Meaning::Function,
            DeclKind::Alias { .. } | DeclKind::AssociatedType { .. } => Meaning::Type,
            DeclKind::Struct(_) | DeclKind::Enum(_) => Meaning::Type,
            _ => return,
        };
        self.names.declare(decl.name.name.as_str(), meaning);
        if meaning == Meaning::Value && decl.modifiers.has(Keyword::Const) {
            self.names.constants.insert(decl.name.name.as_str());
        }
    }

    fn declaration_with(
        &mut self,
        mut head: Head,
        place: Place,
        out: &mut Vec<Decl>,
    ) -> Parsed<()> {
        let start = head.name.span;
        self.more_modifiers(&mut head.modifiers)?;
        while self.generic_prefix(&mut head.generics)? {
            self.more_modifiers(&mut head.modifiers)?;
        }
        if self.eat("typedef") {
            let ty = self.type_or_definition(&head, out)?;
            return self.declarators(head, ty, Self::type_definition, out);
        }
        if self.is_at("__func_extension") {
            // It gives a function a derivative, which only differentiation would ask for.
            self.skip_item();
            return Ok(());
        }
        if self.is_at_type_definition() {
            let ty = self.type_or_definition(&head, out)?;
            let has_variables =
                !self.peek().starts_line || matches!(self.text_ahead(1), ";" | "," | "=");
            if self.previous_is("}")
                && self.is_name(self.at)
                && has_variables
                && self.is_at_declarator()
            {
                head.generics = None;
                return self.declarators(head, ty, Self::variable, out);
            }
            return Ok(());
        }
        let kind = if let Some(rule) = self.keyword_rule() {
            head.name = self.word();
            rule(self, &mut head)?
        } else if matches!(place, Place::Type(Some(name)) if name == self.text())
            && self.text_ahead(1) == "("
        {
            head.name = Ident { name: Name::new("__init"), ..self.word() };
            DeclKind::Constructor(self.function(&mut head, None)?)
        } else if self.is_at("static_assert") {
            head.name.name = Name::new(self.text());
            DeclKind::StaticAssert(self.terminated(Self::expression)?)
        } else {
            let ty = self.ty()?;
            head.modifiers.keywords = head.modifiers.keywords.union(self.keywords());
            match (self.owner()?, self.is_at_function()) {
                (owner, true) => self.traditional_function(&mut head, owner, ty)?,
                (Some(owner), false) => return self.static_member(&owner, ty, out),
                (None, false) => return self.declarators(head, ty, Self::variable, out),
            }
        };
        out.push(head.finish(kind, self.since(start)));
        Ok(())
    }

    fn previous_is(&self, text: &str) -> bool {
        self.tokens[self.at - 1].text == text
    }

    fn is_at_declarator(&self) -> bool {
        matches!(self.text_ahead(1), ";" | "," | "=" | ":" | "[")
    }

    fn keyword_rule(&self) -> Option<Rule<Self>> {
        let rule: Rule<Self> = match self.text() {
            "__init" => |parser, head| parser.function(head, None).map(DeclKind::Constructor),
            "__subscript" => Self::subscript,
            "func" => Self::modern_function,
            "property" => Self::property,
            "operator" if self.is_name(self.at + 1) => |parser, head| {
                let result = parser.ty()?;
                parser.function(head, Some(result)).map(DeclKind::Conversion)
            },
            "let" | "var" if self.text_ahead(1) != "(" => Self::modern_variable,
            "interface" => Self::interface,
            "extension" | "__extension" => Self::extension,
            "associatedtype" => Self::associated_type,
            "typealias" => Self::alias,
            "using" if self.text_ahead(2) == "=" => Self::alias,
            "using" => |parser, _| {
                parser.eat("namespace");
                parser.terminated(Self::ty).map(DeclKind::Using)
            },
            "namespace" => Self::namespace,
            "cbuffer" | "tbuffer" => Self::constant_buffer,
            "import" | "__import" => |parser, _| parser.module_path().map(DeclKind::Import),
            "__include" => |parser, _| parser.module_path().map(DeclKind::Include),
            "module" => |parser, _| parser.module_path().map(DeclKind::Module),
            "implementing" => |parser, _| parser.module_path().map(DeclKind::Implementing),
            _ => return None,
        };
        (self.names.meaning(self.text()) != Some(Meaning::Type)).then_some(rule)
    }

    /// `struct S s;` only mentions a type.
    fn is_at_type_definition(&self) -> bool {
        matches!(self.text(), "struct" | "class" | "enum")
            && (matches!(self.text_ahead(1), "class" | "struct" | "[")
                || !self.is_name(self.at + 1)
                || !self.is_name(self.at + 2)
                || self.text_ahead(2) == "where")
    }

    /// A type. If it is a struct or enum that is defined here, that is added to `out`.
    fn type_or_definition(&mut self, outer: &Head, out: &mut Vec<Decl>) -> Parsed<Expr> {
        if !self.is_at_type_definition() {
            return self.ty();
        }
        let mut head = outer.clone();
        let kind = match self.advance().text {
            "enum" => self.enumeration(&mut head)?,
            _ => self.structure(&mut head)?,
        };
        let ty = Expr::new(ExprKind::Name(head.name.name), head.name.span);
        out.push(head.finish(kind, self.since(outer.name.span)));
        Ok(ty)
    }

    /// `a, *b, c[3];`, each with the type `first`, as far as C's rules allow.
    fn declarators(
        &mut self,
        head: Head,
        first: Expr,
        declarator: Declarator<Self>,
        out: &mut Vec<Decl>,
    ) -> Parsed<()> {
        let start = head.name.span;
        loop {
            let mut ty = first.clone();
            if self.eat("*") && !matches!(*ty.kind, ExprKind::Pointer(_)) {
                ty = self.finish(ExprKind::Pointer(ty), first.span);
            }
            let mut head = Head { name: self.ident()?, ..head.clone() };
            self.generic_suffix(&mut head.generics)?;
            let ty = self.array_suffixes(ty)?;
            let kind = declarator(self, &mut head, ty)?;
            out.push(head.finish(kind, self.since(start)));
            if !self.eat(",") {
                // Slang lets a `typedef` at the end of a line or a block go without.
                let is_alias =
                    matches!(out.last(), Some(Decl { kind: DeclKind::Alias { .. }, .. }));
                return if is_alias && (self.is_at("}") || self.peek().starts_line) {
                    Ok(())
                } else {
                    self.expect_semicolon()
                };
            }
        }
    }

    fn type_definition(&mut self, _: &mut Head, target: Expr) -> Parsed<DeclKind> {
        Ok(DeclKind::Alias { target, bases: Vec::new() })
    }

    fn variable(&mut self, head: &mut Head, ty: Expr) -> Parsed<DeclKind> {
        let is_inferred = ty.as_name().is_some_and(|name| name == "auto");
        self.rest_of_variable(head, Some(ty).filter(|_| !is_inferred))
    }

    /// `let name : T = value;`.
    fn modern_variable(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        if head.name.name == "let" {
            head.modifiers.keywords = head.modifiers.keywords.with(Keyword::Const);
        }
        head.name = self.ident()?;
        let ty = self.after(":", Self::ty)?;
        self.terminated(|parser| parser.rest_of_variable(head, ty))
    }

    fn rest_of_variable(&mut self, head: &mut Head, ty: Option<Expr>) -> Parsed<DeclKind> {
        let bit_width = self.annotations(&mut head.modifiers)?;
        if self.is_at("{") {
            // The state of a sampler in an effect file, which HLSL now ignores.
            self.skip_tree();
        }
        let init = self.eat("=").then(|| self.or_error(Self::assignment));
        Ok(DeclKind::Var(Var { ty, init, bit_width }))
    }

    fn alias(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        let bases = self.type_header(head)?;
        self.expect("=")?;
        let target = self.ty()?;
        self.terminated(|parser| parser.where_clauses(&mut head.generics))?;
        Ok(DeclKind::Alias { target, bases })
    }

    fn module_path(&mut self) -> Parsed<ModulePath> {
        let start = self.peek().span;
        let path = if self.peek().kind == Kind::String {
            literal::string(self.advance().text).map_err(|message| self.error(start, message))?
        } else {
            self.path(".", "/")?
        };
        let span = self.since(start);
        self.expect_semicolon()?;
        Ok(ModulePath { path, span })
    }
}
