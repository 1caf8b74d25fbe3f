//! The minimum-precision types, such as `min16float`.
//!
//! Here they are the 32-bit types under other names. Functions may still be overloaded on them,
//! and a call then takes the one with the fewest.

use crate::check::Checker;
use crate::decls::{DeclId, DeclKind};
use crate::number;
use crate::syntax::ast::{Expr, ExprKind};

impl Checker<'_> {
    /// The positions of the parameters that a function declares with such a type.
    pub(in crate::check) fn minimum_precision_params(&self, id: DeclId) -> Vec<usize> {
        let DeclKind::Function(function) = self.decls[id].kind else { return Vec::new() };
        (0..function.params.len()).filter(|&at| is_minimum(&function.params[at].ty)).collect()
    }
}

/// Whether a type is written as one of these, or with one as an argument.
fn is_minimum(ty: &Expr) -> bool {
    match &*ty.kind {
        ExprKind::Generic { args, .. } => args.iter().any(is_minimum),
        _ => ty
            .as_name()
            .is_some_and(|name| name.starts_with("min") && number::parse_name(&name).is_some()),
    }
}
