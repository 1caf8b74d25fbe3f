//! Types and signatures as messages show them.

use super::{Checker, Mode};
use crate::decls::DeclId;
use crate::number;
use crate::types::{Computation, DeclRef, Term, Ty};

/// A type of more terms than this is shown without its arguments.
const MAX_SHOWN: u32 = 64;

impl Checker<'_> {
    pub fn show(&mut self, ty: Ty) -> String {
        match self.types[ty] {
            Term::Error => "?".into(),
            Term::Void => "void".into(),
            Term::Unsized => String::new(),
            Term::Braces => "{…}".into(),
            Term::Int(value) => value.to_string(),
            Term::Scalar(number) => number::name(number).into(),
            Term::Param(param, _) => self.decls[param].name.to_string(),
            Term::Named(named) => {
                let general = self.unspecialised(named);
                self.show_ref(general.unwrap_or(named))
            }
            _ if self.types.size(ty) > MAX_SHOWN => "…".into(),
            Term::Vector(element, count) if self.has_short_name(ty) => {
                format!("{}{}", self.show(element), self.show(count))
            }
            Term::Matrix(element, rows, columns, _) if self.has_short_name(ty) => {
                format!("{}{}x{}", self.show(element), self.show(rows), self.show(columns))
            }
            Term::Vector(element, count) => format!("vector<{}>", self.show_all(&[element, count])),
            Term::Matrix(a, b, c, _) => format!("matrix<{}>", self.show_all(&[a, b, c])),
            Term::Array(element, count) => format!("{}[{}]", self.show(element), self.show(count)),
            Term::Pointer(target) => format!("{}*", self.show(target)),
            Term::Conjunction(parts) => self.show_joined(&self.types.items(parts), " & "),
            Term::Associated(member) => {
                let owner = self.conforming_type(member);
                format!("{}.{}", self.show(owner), self.decls[member.decl].name)
            }
            Term::Pending(computation, operands) => {
                self.show_pending(computation, &self.types.items(operands))
            }
            Term::Pack(items) => self.show_all(&self.types.items(items)),
            Term::Expand(pattern, _) => format!("expand {}", self.show(pattern)),
            Term::Each(pack) => format!("each {}", self.show(pack)),
        }
    }

    fn has_short_name(&self, ty: Ty) -> bool {
        let is_small = |&count: &Ty| self.types.as_int(count).is_some_and(|count| count <= 4);
        let parts = self.types.children(self.types[ty]);
        self.types.as_number(parts[0]).is_some() && parts[1..].iter().all(is_small)
    }

    fn show_pending(&mut self, computation: Computation, operands: &[Ty]) -> String {
        match computation {
            Computation::Wrap(_) => self.show(operands[0]),
            Computation::Member(name) => format!("{}::{name}", self.show(operands[0])),
            Computation::Unary(op) => format!("{}{}", op.symbol(), self.show(operands[0])),
            Computation::Binary(op) => {
                format!("({})", self.show_joined(operands, &format!(" {} ", op.symbol())))
            }
            _ => format!(
                "{}({})",
                format!("{computation:?}").to_lowercase(),
                self.show_all(operands)
            ),
        }
    }

    pub(super) fn show_all(&mut self, types: &[Ty]) -> String {
        self.show_joined(types, ", ")
    }

    fn show_joined(&mut self, types: &[Ty], separator: &str) -> String {
        types.iter().map(|&ty| self.show(ty)).collect::<Vec<_>>().join(separator)
    }

    /// A declaration's name with its own generic arguments.
    pub fn show_ref(&mut self, reference: DeclRef) -> String {
        let (name, generics) = (self.decls[reference.decl].name, self.generics(reference.decl));
        let args = self.types.items(reference.args);
        let own = args.get(generics.outer..generics.outer + generics.written).unwrap_or(&[]);
        // Hardly any program spells out a buffer's layout.
        let own = match own {
            [rest @ .., last] if !rest.is_empty() && self.is_default_layout(*last) => rest,
            _ => own,
        };
        match own {
            [] => name.to_string(),
            _ if own.iter().any(|&arg| self.types.size(arg) > MAX_SHOWN) => format!("{name}<…>"),
            _ => format!("{name}<{}>", self.show_all(own)),
        }
    }

    fn is_default_layout(&self, ty: Ty) -> bool {
        matches!(self.types[ty], Term::Named(named) if self.decls[named.decl].name == "DefaultDataLayout")
    }

    /// A function as it is declared, without the names of its parameters.
    pub(super) fn show_function(&mut self, decl: DeclId) -> String {
        let signature = self.signature(decl);
        let mut params = Vec::new();
        for param in &signature.params {
            let mode = match param.mode {
                Mode::Out => "out ",
                Mode::InOut => "inout ",
                _ => "",
            };
            params.push(format!("{mode}{}", self.show(param.ty)));
        }
        let own = self.own_ref(decl);
        format!("{} {}({})", self.show(signature.result), self.show_ref(own), params.join(", "))
    }
}
