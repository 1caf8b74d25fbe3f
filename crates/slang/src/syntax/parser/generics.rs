//! Generic parameters, `where` clauses and HLSL's `template`.

use super::expr::RELATIONAL;
use super::{ANGLES, Meaning, PARENTHESES, Parsed, Parser};
use crate::syntax::ast::{Constraint, ConstraintKind, Expr, ExprKind, GenericParam, Generics};

pub type MaybeGenerics = Option<Box<Generics>>;

impl Parser<'_, '_> {
    /// `__generic<…>` or `template<…>` before a declaration. Says whether there was one.
    pub(super) fn generic_prefix(&mut self, generics: &mut MaybeGenerics) -> Parsed<bool> {
        if !matches!(self.text(), "__generic" | "template") || self.text_ahead(1) != "<" {
            return Ok(false);
        }
        generics.get_or_insert_default().is_template = self.advance().text == "template";
        self.generic_parameters(generics)?;
        Ok(true)
    }

    /// The `<…>` after a declared name, if there is one. After `template` it is a specialisation.
    pub(super) fn generic_suffix(&mut self, generics: &mut MaybeGenerics) -> Parsed<()> {
        match generics {
            _ if !self.is_at("<") => {}
            Some(template) if template.is_template => {
                template.specialization = Some(self.generic_arguments()?);
            }
            _ => self.generic_parameters(generics)?,
        }
        Ok(())
    }

    fn generic_parameters(&mut self, generics: &mut MaybeGenerics) -> Parsed<()> {
        let generics = generics.get_or_insert_default();
        let params =
            self.list(ANGLES, |parser| parser.generic_parameter(&mut generics.constraints))?;
        generics.params.extend(params);
        Ok(())
    }

    fn generic_parameter(&mut self, constraints: &mut Vec<Constraint>) -> Parsed<GenericParam> {
        let is_let = self.eat("let");
        let mut is_pack = self.eat("each");
        let is_type = self.eat("typename") || self.eat("class");
        is_pack |= self.eat("...");
        let is_lone_name = matches!(self.text_ahead(1), "," | ">" | ":" | "=");
        let mut ty = if is_let || is_type || is_lone_name { None } else { Some(self.ty()?) };
        is_pack |= self.eat("...");
        let meaning = if is_let || ty.is_some() { Meaning::Value } else { Meaning::Type };
        let name = match self.text() {
            "," | ">" | "=" if is_type || ty.is_some() => self.anonymous(),
            _ => self.new_name(meaning)?,
        };
        if meaning == Meaning::Value {
            self.names.constants.insert(name.name.as_str());
        }
        if is_let {
            let int = || Expr::new(ExprKind::Name(super::Name::new("int")), name.span);
            ty = Some(self.after(":", Self::ty)?.unwrap_or_else(int));
        } else if let Some(bound) = self.after(":", Self::ty)? {
            let (subject, span) =
                (Expr::new(ExprKind::Name(name.name), name.span), self.since(name.span));
            let kind = ConstraintKind::Conforms(bound);
            constraints.push(Constraint { subject, kind, is_optional: false, span });
        }
        Ok(GenericParam { name, ty, is_pack, default: self.after("=", Self::type_or_value)? })
    }

    pub(super) fn where_clauses(&mut self, generics: &mut MaybeGenerics) -> Parsed<()> {
        while self.eat("where") {
            let constraints = self.where_clause()?;
            generics.get_or_insert_default().constraints.extend(constraints);
        }
        Ok(())
    }

    fn where_clause(&mut self) -> Parsed<Vec<Constraint>> {
        let start = self.peek().span;
        let is_optional = self.is_prefix(self.at, "optional") && self.eat("optional");
        let (subject, kinds) = if self.eat("nonempty") {
            (self.enclosed(PARENTHESES, Self::ty)?, vec![ConstraintKind::NonEmpty])
        } else if self.is_at("countof") && self.text_ahead(1) == "(" {
            let count = self.binary(RELATIONAL)?;
            self.expect("==")?;
            (count, vec![ConstraintKind::Equals(self.binary(RELATIONAL)?)])
        } else {
            (self.ty()?, self.requirements()?)
        };
        let span = self.since(start);
        let constraint = |kind| Constraint { subject: subject.clone(), kind, is_optional, span };
        Ok(kinds.into_iter().map(constraint).collect())
    }

    /// What follows the subject of a `where` clause.
    fn requirements(&mut self) -> Parsed<Vec<ConstraintKind>> {
        if self.eat(":") {
            return self.separated(|parser| parser.ty().map(ConstraintKind::Conforms));
        }
        if self.is_at("(") {
            let source = self.enclosed(PARENTHESES, Self::ty)?;
            return Ok(vec![ConstraintKind::ConvertsFrom {
                source,
                is_implicit: self.eat("implicit"),
            }]);
        }
        if !self.eat("==") {
            return Err(self.expected("`:` or `==`"));
        }
        let other = if self.is_name(self.at) { self.ty()? } else { self.binary(RELATIONAL)? };
        Ok(vec![ConstraintKind::Equals(other)])
    }
}
