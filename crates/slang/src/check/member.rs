//! Checks `a.b` and `a[i]`: members, swizzles, elements and subscripts.

use raddle_ir::{Diagnostic, Span};

use super::Checker;
use super::lookup::Found;
use super::meaning::{Meaning, Overloads};
use super::shape::{Dims, Shape};
use crate::decls::DeclId;
use crate::number;
use crate::syntax::ast::{Ident, Keyword, Name};
use crate::tree::{Expr, ExprKind};
use crate::types::{Term, Ty, Tys};

impl Checker<'_> {
    pub(super) fn member(&mut self, base: Meaning, name: Ident, span: Span) -> Meaning {
        match base {
            Meaning::Value(object) => self.object_member(object, name, span),
            Meaning::Namespace(namespace) => self.namespace_member(namespace, name, span),
            Meaning::Functions(_) if self.defer_unsupported(name.name, name.span) => {
                Meaning::Type(Ty::ERROR)
            }
            other => {
                let object = if let Meaning::Opened(object, _) = &other {
                    Some(object.clone())
                } else {
                    None
                };
                let ty = self.meaning_as_type(other, span);
                if let Some(member) = self.dependent_member(ty, name) {
                    return member;
                }
                let found = self.members(ty, name.name);
                if found.is_empty() {
                    self.no_member(ty, name)
                } else {
                    let object = object.or_else(|| self.this_as(ty, &found, span));
                    self.found_meaning(found, object, name, span)
                }
            }
        }
    }

    /// `this`, for `Base::member` in a method of a struct that has that base.
    fn this_as(&mut self, base: Ty, found: &[Found], span: Span) -> Option<Expr> {
        let needs_object = |found: &Found| {
            self.decls.is_field(found.decl)
                || (self.decls[found.decl].is_overloadable()
                    && !self.decls[found.decl].has(Keyword::Static))
        };
        let this =
            found.iter().all(needs_object).then(|| self.local(Name::new("this"), span))??;
        self.is_struct(base).then(|| self.upcast(this, base))?
    }

    fn namespace_member(&mut self, namespace: DeclId, name: Ident, span: Span) -> Meaning {
        let found = self.lookup_with_usings(namespace, name.name);
        if !found.is_empty() {
            return self.found_meaning(found, None, name, span);
        }
        let place = match namespace {
            DeclId::ROOT => "the global namespace".into(),
            _ => format!("`{}`", self.decls[namespace].name),
        };
        let error = Diagnostic::error(name.span, format!("there is no `{}` in {place}", name.name));
        self.report(error.with_suggestion(&name.name, self.names_in(namespace)));
        Meaning::Type(Ty::ERROR)
    }

    pub(super) fn object_member(&mut self, object: Expr, name: Ident, span: Span) -> Meaning {
        if let Some(components) = self.swizzle_components(object.ty, &name.name) {
            return Meaning::Value(Expr { span, ..self.swizzle(object, components, name) });
        }
        let found = self.members(object.ty, name.name);
        if !found.is_empty() {
            return self.found_meaning(found, Some(object), name, span);
        }
        match self.dereferenced(object) {
            Ok(inner) => self.object_member(inner, name, span),
            Err(object) => self.no_member(object.ty, name),
        }
    }

    /// What a pointer points to or a constant buffer holds; or else the value back.
    pub(super) fn dereferenced(&mut self, value: Expr) -> Result<Expr, Expr> {
        match (self.types[value.ty], self.block_contents(value.ty)) {
            (Term::Pointer(target), _) => Ok(value.wrap(target, ExprKind::Deref)),
            (_, Some(contents)) => Ok(value.field(0, contents)),
            _ => Err(value),
        }
    }

    /// `T`, for `ConstantBuffer<T>` and `ParameterBlock<T>`.
    pub fn block_contents(&self, ty: Ty) -> Option<Ty> {
        let args = self
            .as_library_type(ty, "ConstantBuffer")
            .or(self.as_library_type(ty, "ParameterBlock"));
        args.map(|args| args[0])
    }

    fn no_member(&mut self, ty: Ty, name: Ident) -> Meaning {
        let is_explained =
            self.types.has_error(ty) || self.modules.garbled.contains(name.name.as_str());
        if !is_explained && !self.defer_unsupported(name.name, name.span) {
            let error = Diagnostic::error(
                name.span,
                format!("`{}` has no member `{}`", self.show(ty), name.name),
            );
            let names = self.member_names(ty);
            self.report(error.with_suggestion(&name.name, names));
        }
        Meaning::Type(Ty::ERROR)
    }

    /// The row and column of each component that a name picks, if it is a swizzle of the type.
    fn swizzle_components(&mut self, ty: Ty, name: &str) -> Option<Vec<(u32, u32)>> {
        let digit =
            |digit: u8, first: u8| digit.checked_sub(first).filter(|&n| n < 4).map(u32::from);
        let parts = || Some(name.strip_prefix('_')?.split('_'));
        if self.tuple_pack(ty).is_some() {
            return parts()?.map(|part| Some((0, part.parse().ok()?))).collect();
        }
        match self.shape(ty)?.dims {
            Dims::Matrix(..) => (parts()?)
                .map(|part| match *part.as_bytes() {
                    [b'm', row, column] => digit(row, b'0').zip(digit(column, b'0')),
                    [row, column] => digit(row, b'1').zip(digit(column, b'1')),
                    _ => None,
                })
                .collect(),
            _ if name.len() > 4 => None,
            _ => ["xyzw", "rgba"].into_iter().find_map(|letters| {
                name.chars().map(|letter| Some((0, letters.find(letter)? as u32))).collect()
            }),
        }
    }

    fn swizzle(&mut self, object: Expr, components: Vec<(u32, u32)>, name: Ident) -> Expr {
        let shape = self.shape(object.ty);
        let items =
            self.tuple_pack(object.ty).map(|pack| self.types.pack_items(pack).unwrap_or_default());
        let extent = match (&items, shape) {
            (Some(items), _) => Some((1, items.len() as i128)),
            (None, shape) => shape.and_then(|shape| self.extent(shape.dims)),
        };
        let is_outside = |(rows, columns)| {
            components
                .iter()
                .any(|&(row, column)| i128::from(row) >= rows || i128::from(column) >= columns)
        };
        if extent.is_some_and(is_outside) {
            let message = format!("`{}` has no component `{}`", self.show(object.ty), name.name);
            return self.fail(name.span, message);
        }
        let columns = extent.map_or(0, |(_, columns)| columns as u32);
        let members: Vec<u32> =
            components.iter().map(|(row, column)| row * columns + column).collect();
        let ty = match (items, shape, &members[..]) {
            (Some(items), _, &[only]) => return object.field(only, items[only as usize]),
            (Some(items), ..) => {
                self.tuple_type(&members.iter().map(|&at| items[at as usize]).collect::<Tys>())
            }
            (_, Some(Shape { dims: Dims::Scalar, .. }), [_]) | (_, None, _) => return object,
            (_, Some(Shape { element, dims: Dims::Scalar }), _) => {
                return object.wrap(self.types.vector(element, members.len()), ExprKind::Convert);
            }
            (_, Some(Shape { dims: Dims::Matrix(..), element }), _) if extent.is_none() => {
                return self.generic_matrix_swizzle(object, element, &components);
            }
            (_, Some(Shape { element, .. }), &[only]) => return object.field(only, element),
            (_, Some(Shape { element, .. }), _) => self.types.vector(element, members.len()),
        };
        object.wrap(ty, |object| ExprKind::Swizzle(object, members))
    }

    fn generic_matrix_swizzle(
        &mut self,
        matrix: Expr,
        element: Ty,
        components: &[(u32, u32)],
    ) -> Expr {
        let span = matrix.span;
        let mut parts = Vec::new();
        for &(row, column) in components {
            let index = self.constant(row.into(), Ty::INT, span);
            parts.push(self.index(matrix.clone(), vec![index], span).field(column, element));
        }
        match parts.len() {
            1 => parts.remove(0),
            count => Expr::new(ExprKind::Flatten(parts), self.types.vector(element, count), span),
        }
    }

    /// The element and count of an array or vector, or the row and rows of a matrix.
    pub fn indexed(&mut self, ty: Ty) -> Option<(Ty, Ty)> {
        match self.types[ty] {
            Term::Array(element, count) | Term::Vector(element, count) => Some((element, count)),
            Term::Matrix(element, rows, columns, _) => {
                Some((self.shaped(element, Dims::Vector(columns)), rows))
            }
            _ => None,
        }
    }

    pub(super) fn index(&mut self, base: Expr, mut args: Vec<Expr>, span: Span) -> Expr {
        if args.iter().chain([&base]).any(|part| self.types.has_error(part.ty)) {
            return Expr::error(span);
        }
        if args.len() == 1
            && self
                .operand_shape(args[0].ty)
                .is_some_and(|shape| self.component_count(shape.dims) == Some(1))
        {
            if let Some((element, _)) = self.indexed(base.ty) {
                let index = self.as_index(args.remove(0));
                return Expr::new(ExprKind::Index(base, index), element, span);
            }
            if let Term::Pointer(target) = self.types[base.ty] {
                let moved =
                    self.binary(crate::syntax::ast::BinaryOp::Add, base, args.remove(0), span);
                return moved.wrap(target, ExprKind::Deref);
            }
        }
        let name = Ident { name: Name::new("__subscript"), span };
        let found = self.members(base.ty, name.name);
        if !found.is_empty() {
            return self.call_overloads(Overloads::new(name, found, Some(base)), args, span);
        }
        match self.dereferenced(base) {
            Ok(inner) => self.index(inner, args, span),
            Err(base) if self.indexed(base.ty).is_some() => {
                self.fail(span, "an index must be one integer")
            }
            Err(base) => {
                let message = format!("`{}` cannot be indexed", self.show(base.ty));
                self.fail(span, message)
            }
        }
    }

    /// An index is 32 bits wide unless it is written with 64.
    fn as_index(&mut self, index: Expr) -> Expr {
        let is_wide =
            |number| number::scalar(number).is_int() && number::scalar(number).bits() >= 32;
        if self.types.as_number(index.ty).is_some_and(is_wide) {
            index
        } else {
            self.coerce(index, Ty::INT)
        }
    }
}
