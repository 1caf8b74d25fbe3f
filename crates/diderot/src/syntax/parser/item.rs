//! Parses what stands at the top of a file, declarations and types.

use raddle_ir::Diagnostic;

use super::{Parsed, Parser};
use crate::syntax::Version;
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;

const NAMED_TYPES: &[&str] =
    &["bool", "int", "real", "string", "vec2", "vec3", "vec4", "mat2", "mat3", "mat4"];

impl<'a> Parser<'a, '_> {
    pub(super) fn unit(mut self) -> Option<Unit<'a>> {
        let (mut items, mut is_whole) = (Vec::new(), true);
        while !self.is_done() {
            let start = self.at;
            match self.item() {
                Ok(item) => items.push(item),
                Err(_) => {
                    is_whole = false;
                    self.recover(start);
                    self.eat("}");
                }
            }
            while self.eat(";") {}
        }
        is_whole.then(|| Unit { version: self.version, items, end: self.peek().span })
    }

    fn item(&mut self) -> Parsed<Item<'a>> {
        if self.eat("const") {
            Ok(Item::Const(self.declaration()?))
        } else if self.eat("input") {
            self.input()
        } else if self.eat("function") {
            self.function()
        } else if self.eat("strand") {
            self.strand()
        } else if matches!(self.fixed(), "initially" | "create_array" | "create_collection") {
            self.create()
        } else if matches!(self.fixed(), "initialize" | "start" | "update" | "global") {
            Ok(Item::Block(self.method()?))
        } else if self.at_type() {
            self.global()
        } else {
            self.expected("a declaration")
        }
    }

    fn input(&mut self) -> Parsed<Item<'a>> {
        let (head, mut description) = (self.typed_name()?, String::new());
        if self.eat("(") {
            description = self.string()?;
            self.expect(")")?;
        }
        Ok(Item::Input { declaration: self.with_value(head), description })
    }

    fn global(&mut self) -> Parsed<Item<'a>> {
        let head = self.typed_name()?;
        if self.fixed() != "(" {
            return Ok(Item::Global(self.with_value(head)));
        } else if !matches!(head.ty.kind, TypeKind::Field { .. }) {
            let error = Diagnostic::error(head.ty.span, "a function starts with `function`");
            return Err(self.report(error));
        }
        self.next();
        let position = self.name()?;
        self.expect(")")?;
        if self.fixed() != "=" {
            return self.expected("`=`");
        }
        Ok(Item::FieldFunction { declaration: self.with_value(head), position })
    }

    fn function(&mut self) -> Parsed<Item<'a>> {
        let Declaration { ty: result, name, .. } = self.typed_name()?;
        let params = self.parameters()?;
        let body = match self.fixed() {
            "=" => {
                let value = self.initialiser();
                Stmt { span: value.span, kind: StmtKind::Return(value) }
            }
            _ => self.block()?,
        };
        Ok(Item::Function { result, name, params, body })
    }

    fn parameters(&mut self) -> Parsed<Vec<Declaration<'a>>> {
        self.expect("(")?;
        self.list(")", Self::typed_name)
    }

    fn strand(&mut self) -> Parsed<Item<'a>> {
        let name = self.name()?;
        self.strand = Some(name.text);
        let mut strand =
            Strand { name, params: self.parameters()?, state: Vec::new(), methods: Vec::new() };
        self.expect("{")?;
        while !self.eat("}") {
            if matches!(self.fixed(), "initialize" | "start" | "update" | "stabilize") {
                strand.methods.push(self.method()?);
                self.eat(";");
            } else if self.fixed() == "output" || self.at_type() {
                let is_output = self.eat("output");
                strand.state.push(StateVariable { is_output, declaration: self.declaration()? });
            } else {
                return self.expected("a state variable or a method");
            }
        }
        Ok(Item::Strand(strand))
    }

    fn method(&mut self) -> Parsed<Method<'a>> {
        Ok(Method { name: self.next(), body: self.block()? })
    }

    fn create(&mut self) -> Parsed<Item<'a>> {
        let keyword = self.next().text;
        let close = if keyword == "initially" && self.eat("[") { "]" } else { "}" };
        if close == "}" {
            self.expect("{")?;
        }
        let strand = self.name()?;
        let args = self.arguments()?;
        self.expect("|")?;
        let first = self.iteration()?;
        let iterators = self.rest_of_list(first, close, Self::iteration)?;
        let is_array = keyword == "create_array" || close == "]";
        Ok(Item::Create(Create { is_array, strand, args, iterators }))
    }

    pub(super) fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let head = self.typed_name()?;
        Ok(self.with_value(head))
    }

    fn typed_name(&mut self) -> Parsed<Declaration<'a>> {
        Ok(Declaration { ty: self.ty()?, name: self.name()?, value: None })
    }

    fn with_value(&mut self, head: Declaration<'a>) -> Declaration<'a> {
        Declaration { value: (!self.eat(";")).then(|| self.initialiser()), ..head }
    }

    /// `= value;`. It never fails, so that a name is declared even if its value is faulty.
    fn initialiser(&mut self) -> Expr<'a> {
        let (start, span) = (self.at, self.peek().span);
        let value = if self.eat("=") { self.expr() } else { self.expected("`=` or `;`") };
        value.and_then(|value| self.semicolon().map(|()| value)).unwrap_or_else(|_| {
            self.recover(start);
            Expr { kind: ExprKind::Error, span }
        })
    }

    pub(super) fn at_type(&self) -> bool {
        let (word, token) = (self.fixed(), self.peek());
        matches!(word, "tensor" | "image" | "field" | "kernel")
            || NAMED_TYPES.contains(&word)
            || token.kind == Kind::Name
                && (self.ahead(1).kind == Kind::Name || Some(token.text) == self.strand)
    }

    pub(super) fn ty(&mut self) -> Parsed<Type<'a>> {
        let start = self.peek().span;
        let kind = if self.eat("tensor") {
            TypeKind::Tensor(self.shape()?)
        } else if self.eat("image") {
            TypeKind::Image { dimension: self.parenthesised()?.into(), shape: self.shape()? }
        } else if self.eat("field") {
            let continuity = if self.fixed() == "#" { Some(self.continuity()?) } else { None };
            let dimension = self.parenthesised()?.into();
            TypeKind::Field { continuity, dimension, shape: self.shape()? }
        } else if self.eat("kernel") {
            TypeKind::Kernel(self.continuity()?)
        } else if NAMED_TYPES.contains(&self.fixed()) || self.peek().kind == Kind::Name {
            TypeKind::Named(self.next().text)
        } else {
            return self.expected("a type");
        };
        let element = Type { kind, span: self.since(start) };
        let lengths = self.lengths()?;
        if lengths.is_empty() {
            return Ok(element);
        }
        Ok(Type { kind: TypeKind::Sequence(element.into(), lengths), span: self.since(start) })
    }

    fn lengths(&mut self) -> Parsed<Vec<Option<Expr<'a>>>> {
        let (own, mut lengths) = (if self.version == Version::One { "{" } else { "[" }, Vec::new());
        while matches!(self.fixed(), "{" | "[") {
            let open = self.next();
            self.check_depth(self.depth + lengths.len())?;
            if open.text != own {
                let message = "a sequence type is `real{3}` in version 1, `real[3]` in version 2";
                self.report(Diagnostic::error(open.span, message));
            }
            let close = if open.text == "{" { "}" } else { "]" };
            lengths.push(if self.fixed() == close { None } else { Some(self.expr()?) });
            self.expect(close)?;
        }
        Ok(lengths)
    }

    pub(super) fn shape(&mut self) -> Parsed<Vec<Expr<'a>>> {
        self.expect("[")?;
        self.list("]", Self::expr)
    }

    pub(super) fn continuity(&mut self) -> Parsed<u8> {
        self.expect("#")?;
        let Ok(continuity) = self.peek().text.parse() else {
            return self.expected("a number of derivatives");
        };
        self.next();
        Ok(continuity)
    }
}
