//! Declarations that hold others: structs, interfaces, extensions, enums, namespaces and cbuffers.

use super::decl::{Head, Place};
use super::{BRACES, Meaning, Parsed, Parser};
use crate::syntax::ast::{Aggregate, Decl, DeclKind, Enum, EnumCase, Expr, Modifiers};

impl Parser<'_, '_> {
    pub(super) fn structure(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        head.modifiers.attributes.extend(self.attributes()?);
        let bases = self.type_header(head)?;
        if let Some(target) = self.after("=", |parser| parser.terminated(Self::ty))? {
            return Ok(DeclKind::Alias { target, bases });
        }
        if self.eat(";") {
            return Ok(DeclKind::OpaqueStruct { bases });
        }
        let members = self.members(Place::Type(Some(head.name.name)))?;
        Ok(DeclKind::Struct(Aggregate { bases, members }))
    }

    pub(super) fn interface(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        let bases = self.type_header(head)?;
        Ok(DeclKind::Interface(Aggregate { bases, members: self.members(Place::Type(None))? }))
    }

    pub(super) fn extension(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        head.name.name = super::Name::new("extension");
        self.generic_suffix(&mut head.generics)?;
        let (target, bases) = (self.ty()?, self.bases(head)?);
        let members = self.members(Place::Type(None))?;
        Ok(DeclKind::Extension { target, body: Aggregate { bases, members } })
    }

    pub(super) fn enumeration(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        let is_class = self.eat("class") || self.eat("struct");
        let bases = self.type_header(head)?;
        let cases = self.list(BRACES, |parser| {
            parser.attributes()?;
            let name = parser.ident()?;
            parser.names.constants.insert(name.name.as_str());
            Ok(EnumCase { name, value: parser.after("=", Self::conditional)? })
        })?;
        Ok(DeclKind::Enum(Enum { is_class, bases, cases }))
    }

    pub(super) fn associated_type(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        let bases = self.type_header(head)?;
        let default = self.terminated(|parser| parser.after("=", Self::ty))?;
        Ok(DeclKind::AssociatedType { bases, default })
    }

    /// A type's name, generic parameters, bases and `where` clauses. Returns the bases.
    pub(super) fn type_header(&mut self, head: &mut Head) -> Parsed<Vec<Expr>> {
        head.name = match self.text() {
            "{" | ":" => self.anonymous(),
            _ => self.new_name(Meaning::Type)?,
        };
        self.generic_suffix(&mut head.generics)?;
        self.bases(head)
    }

    fn bases(&mut self, head: &mut Head) -> Parsed<Vec<Expr>> {
        self.where_clauses(&mut head.generics)?;
        let bases = self.after(":", |parser| {
            parser.separated(|parser| {
                parser.eat("public");
                parser.ty()
            })
        })?;
        self.where_clauses(&mut head.generics)?;
        Ok(bases.unwrap_or_default())
    }

    pub(super) fn namespace(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        head.name = self.ident()?;
        if !self.eat(".") && !self.eat("::") {
            return self.members(Place::Namespace).map(DeclKind::Namespace);
        }
        let mut inner = Head { name: head.name, modifiers: Modifiers::default(), generics: None };
        let kind = self.nested(|parser| parser.namespace(&mut inner))?;
        let span = self.since(inner.name.span);
        Ok(DeclKind::Namespace(vec![inner.finish(kind, span)]))
    }

    pub(super) fn constant_buffer(&mut self, head: &mut Head) -> Parsed<DeclKind> {
        head.name = if self.is_at("{") { self.anonymous() } else { self.ident()? };
        self.annotations(&mut head.modifiers)?;
        self.members(Place::Namespace).map(DeclKind::ConstantBuffer)
    }

    fn members(&mut self, place: Place) -> Parsed<Vec<Decl>> {
        let mut members = Vec::new();
        self.braced(|parser| {
            parser.nested(|parser| parser.declaration(Vec::new(), place, &mut members))
        })?;
        Ok(members)
    }
}
