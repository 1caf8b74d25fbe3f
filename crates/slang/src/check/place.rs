//! Which expressions can be written, and what kind of thing each global variable is.

use raddle_ir::Diagnostic;

use super::{Checker, Mode};
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{AccessorKind, Keyword};
use crate::tree::{Call, Expr, ExprKind, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Bound by the host.
    Parameter,
    /// Bound by the host, or else the value that it is declared with.
    Specialisation,
    /// Has a semantic such as `SV_GroupID`.
    SystemValue,
    Constant,
    Static,
    GroupShared,
}

impl Checker<'_> {
    /// For a variable that is neither a field nor inside a function, or a `cbuffer`.
    pub fn variable_kind(&self, id: DeclId) -> VariableKind {
        let decl = &self.decls[id];
        let is_const = decl.has(Keyword::Const) || decl.has(Keyword::Constexpr);
        let marks = [
            "SpecializationConstant",
            "vk_constant_id",
            "vk_specialization_constant",
            "constant_id",
        ];
        let semantic = decl.modifiers.semantic.map(|semantic| semantic.name.to_ascii_lowercase());
        match () {
            _ if marks.iter().any(|mark| decl.has_attribute(mark)) => VariableKind::Specialisation,
            _ if decl.has(Keyword::GroupShared) => VariableKind::GroupShared,
            _ if is_const && decl.has(Keyword::Static) => VariableKind::Constant,
            _ if decl.has(Keyword::Static) => VariableKind::Static,
            _ if is_const && !decl.has(Keyword::Uniform) && self.decls.is_defined(id) => {
                VariableKind::Constant
            }
            _ if semantic.is_some_and(|name| name.starts_with("sv_")) => VariableKind::SystemValue,
            _ => VariableKind::Parameter,
        }
    }

    /// Whether a constant is one that HLSL starts at zero, as it does any `static` with no value.
    pub fn is_zero_constant(&self, id: DeclId) -> bool {
        let decl = &self.decls[id];
        self.modules.is_hlsl()
            && !decl.is_library()
            && matches!(self.decls.parent(id).kind, DeclKind::Namespace)
            && !decl.has(Keyword::Extern)
            && !self.decls.is_defined(id)
    }

    pub(super) fn require_writable(&mut self, place: &Expr) {
        match self.write(place) {
            Err(error) if !self.types.has_error(place.ty) => self.report(error),
            _ => {}
        }
    }

    /// Notes that the variable behind an expression, if there is one, must have an address.
    pub(super) fn keep_in_memory(&mut self, place: &Expr) {
        let _ = self.write(place);
    }

    /// Whether a value belongs to no variable, so that changing it can surprise nobody.
    pub(super) fn is_temporary(&self, value: &Expr) -> bool {
        matches!(value.root(), ExprKind::Call(_) | ExprKind::Construct(_) | ExprKind::Default)
    }

    /// Marks the variable behind a place as written, or says why it cannot be.
    fn write(&mut self, place: &Expr) -> Result<(), Diagnostic> {
        let refuse = |reason: String| Diagnostic::error(place.span, reason);
        match &*place.kind {
            ExprKind::Error | ExprKind::Deref(_) => Ok(()),
            ExprKind::Swizzle(_, members)
                if (1..members.len()).any(|at| members[..at].contains(&members[at])) =>
            {
                Err(refuse("a swizzle that repeats a component cannot be written".into()))
            }
            ExprKind::Field(whole, _)
            | ExprKind::Index(whole, _)
            | ExprKind::Swizzle(whole, _)
            | ExprKind::Bits { word: whole, .. }
            | ExprKind::Through(_, whole)
            | ExprKind::Each(whole) => self.write(whole),
            &ExprKind::Local(id) => {
                let local = &mut self.function().body.locals[id];
                if local.storage != Storage::Immutable {
                    local.is_mutated = true;
                    return Ok(());
                }
                Err(match local.name.as_str() {
                    "this" => refuse("this method cannot change its object".into())
                        .with_help("mark it `[mutating]`"),
                    name => refuse(format!("`{name}` cannot be changed"))
                        .with_label(local.span, "declared immutable here"),
                })
            }
            ExprKind::Global(global) => {
                let name = self.decls[global.decl].name;
                match self.variable_kind(global.decl) {
                    VariableKind::Static | VariableKind::GroupShared => Ok(()),
                    VariableKind::Constant => Err(refuse(format!("`{name}` is a constant"))),
                    _ => Err(refuse(format!(
                        "`{name}` is a shader parameter, which cannot be written"
                    ))
                    .with_help("declare it `static` to make it a variable of each thread")),
                }
            }
            ExprKind::Access(access) => self.write_through(access, place),
            ExprKind::Call(call) if self.signature(call.callee.decl).returns_place => Ok(()),
            _ => Err(refuse("this is a value, which cannot be written".into())),
        }
    }

    fn write_through(&mut self, access: &Call, place: &Expr) -> Result<(), Diagnostic> {
        let property = access.callee.decl;
        let accessor = |kind| self.decls.accessor(property, kind);
        let writer = accessor(AccessorKind::Set).or(accessor(AccessorKind::Ref));
        let Some(writer) = writer.filter(|&id| !self.decls[id].is_marked("__readonly")) else {
            let what = match (self.decls[property].kind, access.args.first()) {
                (DeclKind::Property(syntax), Some(object)) if !syntax.params.is_empty() => {
                    format!("an element of `{}`", self.show(object.ty))
                }
                _ => format!("`{}`", self.decls[property].name),
            };
            return Err(Diagnostic::error(place.span, format!("{what} is read-only")));
        };
        match self.signature(writer).receiver.as_ref().map(|receiver| receiver.mode) {
            Some(Mode::InOut | Mode::Ref) => match self.write(&access.args[0]) {
                Err(_) if self.leaves_object_alone(writer) => Ok(()),
                outcome => outcome,
            },
            _ => Ok(()),
        }
    }

    /// Whether a setter writes only elsewhere, such as to a buffer that its object holds.
    fn leaves_object_alone(&mut self, setter: DeclId) -> bool {
        if self.is_template(setter) || self.decls.is_requirement(setter) {
            return false;
        }
        let own = self.own_ref(setter);
        self.writes_object(own) == Some(false)
    }
}
