//! Lists in braces, constructors and casts, which all see a value as its scalars in order.

use raddle_ir::Span;

use crate::check::Checker;
use crate::check::shape::Dims;
use crate::syntax::ast::BinaryOp;
use crate::tree::{Expr, ExprKind};
use crate::types::{Term, Ty};

/// How many components one value may be taken apart into, or put together from.
const MAX_COMPONENTS: u64 = 1 << 20;

/// What an aggregate holds.
enum Members {
    /// Of an array or vector, or the rows of a matrix.
    Elements(Ty, u64),
    Fields(Vec<Member>),
}

/// A variable of a struct, or its base.
#[derive(Clone, Copy)]
struct Member {
    ty: Ty,
    /// The index and type of the field that holds it.
    field: (u32, Ty),
    /// The offset and width of a bit field.
    bits: Option<(u32, u32)>,
}

impl Checker<'_> {
    /// `{ a, b }`, `T(a, b)` or the like as a `ty`, or else the values back if that is no aggregate.
    pub(in crate::check) fn flattened_list(
        &mut self,
        ty: Ty,
        values: Vec<Expr>,
        span: Span,
    ) -> Result<Expr, Vec<Expr>> {
        let (element, is_unsized) = match self.types[ty] {
            Term::Array(element, Ty::UNSIZED) => (element, true),
            _ => (ty, false),
        };
        if !self.flattens(ty) || self.components(element, span) == 0 {
            return Err(values);
        }
        let mut pieces = Vec::new();
        push_unbraced(values, &mut pieces);
        if pieces.iter().any(|piece| self.types.has_error(piece.ty)) {
            return Ok(Expr::error(span));
        }
        let counts = pieces.iter().map(|piece| self.components(piece.ty, span));
        let (given, each) = (counts.fold(0, u64::saturating_add), self.components(element, span));
        let count = if is_unsized { given.div_ceil(each) } else { 1 };
        let length = self.types.int(count);
        let ty = if is_unsized { self.types.intern(Term::Array(element, length)) } else { ty };
        if given != count.saturating_mul(each) {
            return Ok(self.wrong_count(
                ty,
                i128::from(count) * i128::from(each),
                given.into(),
                span,
            ));
        }
        Ok(self.assembled(ty, pieces, span))
    }

    /// A cast to or from a struct or array. One scalar fills all; what is left over is dropped.
    pub(in crate::check) fn flattened_cast(
        &mut self,
        value: Expr,
        to: Ty,
        span: Span,
    ) -> Result<Expr, Expr> {
        let is_known = !self.types.has_params(value.ty) && !self.types.has_params(to);
        let is_numeric = |this: &mut Self, ty| this.operand_shape(ty).is_some();
        let takes_part =
            |this: &mut Self, ty| is_numeric(this, ty) || this.members_of(ty).is_some();
        if !(self.is_hlsl() && is_known && takes_part(self, value.ty) && takes_part(self, to))
            || (is_numeric(self, value.ty) && is_numeric(self, to))
            || self.type_conversion(value.ty, to).is_some()
                && !self.is_array_of_others(value.ty, to)
        {
            return Err(value);
        }
        let (given, wanted) = (self.components(value.ty, span), self.components(to, span));
        let pieces = match given {
            1 if is_numeric(self, value.ty) => {
                self.uses(value, wanted.min(MAX_COMPONENTS) as usize)
            }
            _ if given < wanted => {
                return Ok(self.wrong_count(to, wanted.into(), given.into(), span));
            }
            _ => vec![value],
        };
        Ok(self.assembled(to, pieces, span))
    }

    /// Whether two arrays differ only in the type of their numbers.
    pub(in crate::check) fn is_array_of_others(&mut self, from: Ty, to: Ty) -> bool {
        let (Term::Array(a, m), Term::Array(b, n)) = (self.types[from], self.types[to]) else {
            return false;
        };
        let shapes = self.shape(a).zip(self.shape(b));
        let differs = shapes.is_some_and(|(a, b)| a.dims == b.dims && a.element != b.element);
        m == n && self.flattens(to) && (differs || self.is_array_of_others(a, b))
    }

    fn flattens(&mut self, ty: Ty) -> bool {
        let is_unsized = matches!(self.types[ty], Term::Array(_, Ty::UNSIZED));
        self.is_hlsl()
            && !self.types.has_params(ty)
            && (is_unsized || self.members_of(ty).is_some())
    }

    /// `None` for what is not taken apart: a scalar, a resource, or a struct with constructors.
    fn members_of(&mut self, ty: Ty) -> Option<Members> {
        if let Some((element, count)) = self.indexed(ty) {
            return Some(Members::Elements(element, self.types.as_int(count)?.try_into().ok()?));
        }
        let named = self.types.as_named(ty)?;
        if self.decls[named.decl].is_library() || !self.is_memberwise(ty) {
            return None;
        }
        let fields = self.fields(ty)?;
        let base = self.base_struct(ty).map(|ty| Member { ty, field: (0, ty), bits: None });
        let mut members = Vec::from_iter(base);
        for variable in self.decls.children(named.decl).to_vec() {
            if let Some((index, bits)) = self.place_of_field(variable) {
                let field = (index, fields[index as usize].ty);
                let ty = if bits.is_some() { self.variable_type(variable) } else { field.1 };
                members.push(Member { ty, field, bits });
            }
        }
        Some(Members::Fields(members))
    }

    /// How many scalars and resources a type holds. It saturates.
    fn components(&mut self, ty: Ty, span: Span) -> u64 {
        let count = |this: &mut Self| match this.members_of(ty) {
            None => 1,
            Some(Members::Elements(element, count)) => {
                this.components(element, span).saturating_mul(count)
            }
            Some(Members::Fields(members)) => members
                .iter()
                .map(|member| this.components(member.ty, span))
                .fold(0, u64::saturating_add),
        };
        let count = |this: &mut Self| this.deeper(span, count).unwrap_or(u64::MAX);
        self.memoised(|memos| &mut memos.components, ty, count).unwrap_or(u64::MAX)
    }

    fn assembled(&mut self, ty: Ty, mut pieces: Vec<Expr>, span: Span) -> Expr {
        let types: Vec<Ty> = pieces.iter().map(|piece| piece.ty).chain([ty]).collect();
        if types.into_iter().any(|ty| self.components(ty, span) > MAX_COMPONENTS) {
            return self.fail(span, format!("this has more than {MAX_COMPONENTS} components"));
        }
        pieces.reverse();
        Expr { span, ..self.take(ty, &mut pieces, span) }
    }

    /// Makes a value from the last of the pieces, which are split only as far as need be.
    fn take(&mut self, ty: Ty, pieces: &mut Vec<Expr>, span: Span) -> Expr {
        let wanted = self.components(ty, span);
        if wanted == 0 {
            return Expr::new(ExprKind::Zero, ty, span);
        }
        let members = self.members_of(ty);
        while let Some(piece) = pieces.pop() {
            if piece.ty == ty {
                return piece;
            }
            match self.members_of(piece.ty) {
                Some(parts) if members.is_none() || self.components(piece.ty, span) > wanted => {
                    pieces.extend(self.split(piece, parts).into_iter().rev());
                }
                _ if members.is_none() => return self.component(piece, ty),
                _ => {
                    pieces.push(piece);
                    break;
                }
            }
        }
        let kind = match members {
            Some(Members::Elements(element, count)) => {
                let parts = (0..count).map(|_| self.take(element, pieces, span)).collect();
                let is_numeric = self.shape(ty).is_some_and(|shape| shape.dims != Dims::Scalar);
                if is_numeric { ExprKind::Flatten(parts) } else { ExprKind::Construct(parts) }
            }
            Some(Members::Fields(members)) => self.take_fields(&members, pieces, span),
            None => ExprKind::Error,
        };
        Expr::new(kind, ty, span)
    }

    fn component(&mut self, piece: Expr, ty: Ty) -> Expr {
        let span = piece.span;
        if self.enum_tag(ty).is_some() {
            self.cast(piece, ty, span)
        } else {
            self.coerce(piece, ty)
        }
    }

    fn take_fields(&mut self, members: &[Member], pieces: &mut Vec<Expr>, span: Span) -> ExprKind {
        let mut fields: Vec<Expr> = Vec::new();
        for &Member { ty, field: (index, word), bits } in members {
            let mut value = self.take(ty, pieces, span);
            if let Some((offset, width)) = bits {
                value = self.cast(value, word, span);
                let mask = self
                    .types
                    .as_number(word)
                    .map_or(0, |word| crate::number::wrap(word, (1 << width) - 1));
                for (op, operand) in [(BinaryOp::BitAnd, mask), (BinaryOp::Shl, offset.into())] {
                    let operand = self.constant(operand, word, span);
                    value = self.binary(op, value, operand, span);
                }
            }
            if let Some(earlier) = fields.drain(index as usize..).next() {
                value = self.binary(BinaryOp::BitOr, earlier, value, span);
            }
            fields.push(value);
        }
        ExprKind::Construct(fields)
    }

    /// The members that hold anything.
    fn split(&mut self, value: Expr, members: Members) -> Vec<Expr> {
        let span = value.span;
        match members {
            Members::Elements(element, _) if self.components(element, span) == 0 => Vec::new(),
            Members::Elements(_, count) => self.elements_of(value, count as usize),
            Members::Fields(mut members) => {
                members.retain(|member| self.components(member.ty, span) > 0);
                let read = |(whole, member): (Expr, Member)| {
                    let word = whole.field(member.field.0, member.field.1);
                    let Some((offset, width)) = member.bits else { return word };
                    word.wrap(member.ty, |word| ExprKind::Bits { word, offset, width })
                };
                self.uses(value, members.len()).into_iter().zip(members).map(read).collect()
            }
        }
    }
}

fn push_unbraced(values: Vec<Expr>, pieces: &mut Vec<Expr>) {
    for value in values {
        match *value.kind {
            ExprKind::Braces(inner) => push_unbraced(inner, pieces),
            _ => pieces.push(value),
        }
    }
}
