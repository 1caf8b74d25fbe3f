//! What a struct holds: its base, its fields, and the words into which bit fields are packed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Checker;
use crate::decls::{DeclId, DeclKind};
use crate::number;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind};
use crate::types::{Term, Ty};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// `None` for a base, a capture, or an element of a tuple. A word has its first bit field.
    pub decl: Option<DeclId>,
    pub ty: Ty,
}

#[derive(Default)]
pub struct Fields {
    pub list: Vec<Field>,
    /// The index of each variable's field, and for a bit field its offset and width.
    places: FxHashMap<DeclId, (u32, Option<(u32, u32)>)>,
}

impl Fields {
    pub fn unnamed(types: impl IntoIterator<Item = Ty>) -> Fields {
        let list = types.into_iter().map(|ty| Field { decl: None, ty }).collect();
        Fields { list, places: FxHashMap::default() }
    }
}

impl<'a> Checker<'a> {
    fn declared_fields(&mut self, id: DeclId) -> Arc<Fields> {
        let read = |this: &mut Self| Arc::new(this.read_fields(id));
        self.memoised(|memos| &mut memos.fields, id, read).unwrap_or_else(|| {
            self.report_cycle(id);
            Arc::default()
        })
    }

    fn read_fields(&mut self, id: DeclId) -> Fields {
        let own = self.self_type(id);
        let mut fields = Fields::unnamed(self.base_struct(own));
        let mut used_bits = None;
        for child in self.decls.children(id).to_vec() {
            let DeclKind::Var(var) = self.decls[child].kind else { continue };
            if !self.decls.is_field(child) {
                continue;
            }
            let field = Field { decl: Some(child), ty: self.variable_type(child) };
            match &var.bit_width {
                Some(width) => used_bits = self.pack_bits(&mut fields, used_bits, field, width),
                None => {
                    used_bits = None;
                    fields.places.insert(child, (fields.list.len() as u32, None));
                    fields.list.push(field);
                }
            }
        }
        fields
    }

    /// Puts a bit field in the last word, which grows to the widest type in it, or else in a new
    /// one. Gives the number of that word's bits that are taken, unless the word is closed.
    fn pack_bits(
        &mut self,
        fields: &mut Fields,
        used: Option<u32>,
        field: Field,
        width: &'a ast::Expr,
    ) -> Option<u32> {
        let decl = field.decl?;
        let bits_of =
            |this: &Self, ty| this.types.as_number(ty).map_or(0, |n| number::scalar(n).bits());
        let tag = self.enum_tag(field.ty).unwrap_or(field.ty);
        let is_integer = self.types.as_number(tag).is_some_and(|n| number::scalar(n).is_int());
        let limit = bits_of(self, tag);
        let width = self.inside(decl, |this| {
            let value = this.known_integer(width).and_then(|value| u32::try_from(value).ok());
            value.filter(|&value| is_integer && value <= limit).unwrap_or_else(|| {
                this.error(
                    width.span,
                    "a bit field must be an integer, and no wider than its type",
                );
                0
            })
        });
        let word_bits = fields.list.last().map_or(0, |word| bits_of(self, word.ty));
        let offset = match (used, fields.list.last_mut()) {
            (Some(used), Some(word)) if used + width <= word_bits.max(limit) => {
                word.ty = if limit > word_bits { tag } else { word.ty };
                used
            }
            _ => {
                fields.list.push(Field { ty: tag, ..field });
                0
            }
        };
        fields.places.insert(decl, (fields.list.len() as u32 - 1, Some((offset, width))));
        (width > 0).then_some(offset + width)
    }

    /// Whether a field is a word of bit fields.
    pub(super) fn holds_bits(&self, field: &Field) -> bool {
        field.decl.is_some_and(|decl| {
            matches!(self.decls[decl].kind, DeclKind::Var(ast::Var { bit_width: Some(_), .. }))
        })
    }

    pub fn base_struct(&mut self, ty: Ty) -> Option<Ty> {
        let named = self.types.as_named(ty).filter(|_| self.is_struct(ty))?;
        let bases = self.bases(named.decl);
        // A template may inherit from whatever it is given.
        let is_given = |base| {
            matches!(self.types[base], Term::Param(..) | Term::Pending(..))
                && self.modules.is_hlsl()
        };
        let base = self.types[bases]
            .iter()
            .copied()
            .find(|&base| self.is_struct(base) || is_given(base))?;
        Some(self.subst(base, named.args))
    }

    pub fn is_struct(&self, ty: Ty) -> bool {
        self.types.as_named(ty).is_some_and(|named| {
            matches!(
                self.decls[named.decl].kind,
                DeclKind::Struct(_) | DeclKind::Buffer | DeclKind::Lambda
            )
        })
    }

    /// The pack inside a tuple type, or a pack itself.
    pub fn tuple_pack(&self, ty: Ty) -> Option<Ty> {
        match self.types[ty] {
            Term::Pack(_) => Some(ty),
            _ => self.as_library_type(ty, "Tuple").map(|args| args[0]),
        }
    }

    pub(super) fn tuple_type(&mut self, items: &[Ty]) -> Ty {
        let pack = self.types.pack(items);
        self.library_type("Tuple", &[pack])
    }

    /// The fields of a struct, tuple or pack; `None` for any other type, or an unknown length.
    pub fn fields(&mut self, ty: Ty) -> Option<Vec<Field>> {
        if let Some(pack) = self.tuple_pack(ty) {
            return Some(Fields::unnamed(self.types.pack_items(pack)?).list);
        }
        let named = self.types.as_named(ty).filter(|_| self.is_struct(ty))?;
        let mut fields = self.declared_fields(named.decl).list.clone();
        fields.iter_mut().for_each(|field| field.ty = self.subst(field.ty, named.args));
        Some(fields)
    }

    /// The index of the field that holds a variable, and for a bit field its offset and width.
    pub(super) fn place_of_field(&mut self, variable: DeclId) -> Option<(u32, Option<(u32, u32)>)> {
        self.declared_fields(self.decls[variable].parent).places.get(&variable).copied()
    }

    /// Reads a variable of the struct that `whole` is.
    pub(super) fn select_field(&mut self, whole: Expr, variable: DeclId) -> Expr {
        let fields = self.declared_fields(self.decls[variable].parent);
        let (Some(named), Some(&(index, bits))) =
            (self.types.as_named(whole.ty), fields.places.get(&variable))
        else {
            return Expr::error(whole.span);
        };
        let stored = self.subst(fields.list[index as usize].ty, named.args);
        let word = whole.field(index, stored);
        let Some((offset, width)) = bits else { return word };
        let ty = self.variable_type(variable);
        word.wrap(ty, |word| ExprKind::Bits { word, offset, width })
    }

    /// The integer type that an enum is stored as.
    pub fn enum_tag(&mut self, ty: Ty) -> Option<Ty> {
        let named = self.types.as_named(ty)?;
        if !matches!(self.decls[named.decl].kind, DeclKind::Enum(_)) {
            return None;
        }
        let bases = self.bases(named.decl);
        let tag =
            self.types[bases].iter().copied().find(|&base| self.types.as_named(base).is_none());
        Some(tag.map_or(Ty::INT, |tag| self.subst(tag, named.args)))
    }
}
