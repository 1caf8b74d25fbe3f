//! Declares textures and samplers as parameters. The library makes each of a few views.

use raddle_ir::Span;
use raddle_ir::interface::{BufferKind, TextureShape};

use super::Lowerer;
use super::parameters::BufferField;
use crate::syntax::ast::{Attribute, ExprKind, Modifiers};
use crate::types::{Term, Ty};

fn words(attribute: &Attribute) -> impl Iterator<Item = &str> {
    attribute.args.iter().filter_map(|arg| match &*arg.kind {
        ExprKind::String(word) => Some(&**word),
        _ => None,
    })
}

impl Lowerer<'_, '_> {
    /// Does nothing and gives `None` unless the library marks the type `[__texture]`.
    pub(super) fn declare_texture(&mut self, path: &str, span: Span, ty: Ty) -> Option<()> {
        let Term::Named(named) = self.checker.types[ty] else { return None };
        let decl = Some(self.checker.decls[named.decl]).filter(|decl| decl.is_library())?;
        let words: Vec<&str> = words(decl.modifiers.attribute("__texture")?).collect();
        let element = self.checker.types[named.args].first().copied().unwrap_or(Ty::UINT);
        let mut declare = |path: String, element, kind| {
            let field = BufferField { kind, writable: words.contains(&"rw") };
            self.declare_buffer(path, span, ty, element, field);
        };
        let Some(shape) = TextureShape::from_word(words[0]) else {
            declare(path.into(), Ty::UINT, BufferKind::Sampler);
            return Some(());
        };
        declare(path.into(), element, BufferKind::Texture(shape));
        if words.contains(&"combined") {
            declare(format!("{path}.sampler"), Ty::UINT, BufferKind::Sampler);
        }
        Some(())
    }

    /// Gives the format that a parameter's attribute names to the resources that it has declared.
    pub(super) fn declare_format(&mut self, modifiers: &Modifiers, first_slot: u32) {
        let attribute = modifiers.attribute("format").or(modifiers.attribute("vk_image_format"));
        if let Some(name) = attribute.and_then(|attribute| words(attribute).next()) {
            let interface = &mut self.parameters.interface;
            interface.formats.extend((first_slot..interface.slots).map(|slot| (slot, name.into())));
        }
    }
}
