//! Members that are defined outside their struct or namespace, as in `void S::f() {}`.

use super::{Parsed, Parser};
use crate::syntax::ast::{Decl, DeclKind, Expr, ExprKind};

impl Parser<'_, '_> {
    /// The `a::b<T>::` before a declared name, if there is any.
    pub(super) fn owner(&mut self) -> Parsed<Option<Expr>> {
        let (start, mut owner) = (self.peek().span, None);
        while self.is_at_owner() {
            let member = self.ident()?;
            let mut kind = match owner {
                None => ExprKind::Name(member.name),
                Some(base) => ExprKind::Member { base, member },
            };
            if self.is_at("<") {
                kind = ExprKind::Generic {
                    base: self.finish(kind, start),
                    args: self.generic_arguments()?,
                };
            }
            owner = Some(self.finish(kind, start));
            self.expect("::")?;
            self.grow()?;
        }
        Ok(owner)
    }

    fn is_at_owner(&self) -> bool {
        let arguments_end = self.partner(self.at + 1).filter(|_| self.text_ahead(1) == "<");
        self.token(arguments_end.unwrap_or(self.at) + 1).text == "::"
    }

    /// Gives the value in `T S::name = value;` to the declaration of that member among `earlier`.
    pub(super) fn static_member(
        &mut self,
        owner: &Expr,
        ty: Expr,
        earlier: &mut [Decl],
    ) -> Parsed<()> {
        let name = self.ident()?;
        self.array_suffixes(ty)?;
        let value = self.terminated(|parser| parser.after("=", Self::assignment))?;
        let mut members = members_of(owner, earlier).into_iter();
        let member = members.find(|member| member.name.name == name.name);
        let problem = match member.map(|member| &mut member.kind) {
            Some(DeclKind::Var(var)) if var.init.is_none() || value.is_none() => {
                var.init = value.or(var.init.take());
                return Ok(());
            }
            Some(DeclKind::Var(_)) => "already has a value",
            _ => "is not a member that is declared before this",
        };
        self.error(name.span, format!("`{}` {problem}", name.name));
        Ok(())
    }
}

/// What the struct or namespace with that path declares.
fn members_of<'d>(path: &Expr, decls: &'d mut [Decl]) -> Vec<&'d mut Decl> {
    let (name, around) = match &*path.kind {
        ExprKind::Name(name) => (*name, decls.iter_mut().collect()),
        ExprKind::Member { base, member } => (member.name, members_of(base, decls)),
        ExprKind::Generic { base, .. } => return members_of(base, decls),
        _ => return Vec::new(),
    };
    let named = around.into_iter().filter(|decl| decl.name.name == name);
    named
        .flat_map(|decl| match &mut decl.kind {
            DeclKind::Struct(body) => &mut body.members[..],
            DeclKind::Namespace(inner) => &mut inner[..],
            _ => &mut [],
        })
        .collect()
}
