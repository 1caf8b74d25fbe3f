//! The IR's type for each concrete type of the source.

use raddle_ir::interface::Number;
use raddle_ir::{AnyValues, Matrix, Type};
use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::number;
use crate::types::{MAX_NESTING, Term, Ty};

/// The most bytes that one value can have.
const MAX_SIZE: u64 = 1 << 31;
/// The most fields in a struct, with those of the structs inside it.
const MAX_FIELDS: u64 = 1 << 16;

#[derive(Default)]
pub struct Lowered {
    known: FxHashMap<Ty, Type>,
    field_counts: FxHashMap<Ty, u64>,
    has_atomics: FxHashMap<Ty, bool>,
    pub has_default: FxHashMap<Ty, bool>,
    nesting: usize,
    /// The layouts of interface values, from an earlier lowering of the same program.
    pub any_values: Option<AnyValues>,
    /// Whether a size was asked for that needs those.
    pub lacked_sizes: bool,
}

impl Lowered {
    /// Drops the stand-ins for types that could not be lowered, so that they fail again.
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn ir_type(&mut self, ty: Ty) -> Type {
        if let Some(number) = self.checker.types.as_number(ty) {
            return number::scalar(number).into();
        } else if let Some(known) = self.types.known.get(&ty) {
            return known.clone();
        }
        self.spend(1);
        self.types.nesting += 1;
        let lowered = match self.types.nesting {
            0..=MAX_NESTING => self.translate(ty),
            _ => Err(format!("types lie more than {MAX_NESTING} deep within one another")),
        };
        self.types.nesting -= 1;
        let lowered = lowered.and_then(|lowered| self.within_limits(ty, lowered));
        let lowered = lowered.unwrap_or_else(|problem| {
            self.error(problem);
            Type::structure([])
        });
        self.types.known.insert(ty, lowered.clone());
        lowered
    }

    fn within_limits(&mut self, ty: Ty, lowered: Type) -> Result<Type, String> {
        let inner = self.inner_types(ty);
        let fields =
            inner.iter().map(|inner| 1 + self.types.field_counts.get(inner).unwrap_or(&0)).sum();
        if lowered.size() > MAX_SIZE {
            return Err(format!("`{}` is larger than 2 GiB", self.checker.show(ty)));
        } else if fields > MAX_FIELDS {
            return Err(format!(
                "`{}` has more than {MAX_FIELDS} fields in all",
                self.checker.show(ty)
            ));
        }
        self.types.field_counts.insert(ty, fields);
        Ok(lowered)
    }

    fn translate(&mut self, ty: Ty) -> Result<Type, String> {
        if let Some(problem) = self.checker.dimension_problem(ty) {
            return Err(problem);
        } else if !self.errors.is_empty() {
            return Ok(Type::structure([]));
        }
        let count = |this: &Self, count| this.checker.types.as_int(count).unwrap_or(0) as u32;
        let term = self.checker.types[ty];
        Ok(match term {
            Term::Void => Type::structure([]),
            Term::Pointer(_) => Type::I64,
            Term::Array(element, length) | Term::Vector(element, length) => {
                Type::array(self.ir_type(element), count(self, length))
            }
            Term::Matrix(element, rows, columns, order) => {
                let element =
                    self.ir_type(element).scalar().ok_or("a matrix must be made of numbers")?;
                Type::Matrix(Matrix {
                    element,
                    rows: count(self, rows) as u8,
                    columns: count(self, columns) as u8,
                    order,
                })
            }
            _ if let Some((element, rank)) = self.array_parts(ty) => {
                self.array_type(element, rank)?
            }
            _ if self.checker.is_existential(ty) => Type::Any(self.interface_id(ty)),
            _ if self.checker.as_library_type(ty, "String").is_some() => Type::I32,
            _ if self.checker.as_library_type(ty, "__Null").is_some() => Type::I64,
            _ => {
                match (self.view_element(ty), self.checker.enum_tag(ty), self.checker.fields(ty)) {
                    (Some(element), ..) => Type::view(self.ir_type(element)),
                    (_, Some(tag), _) => self.ir_type(tag),
                    (.., Some(fields)) => {
                        Type::structure(fields.iter().map(|field| self.ir_type(field.ty)))
                    }
                    _ => {
                        let unsupported =
                            || "this needs a type that is not supported in a compute shader".into();
                        return Err(self.checker.missing_member(ty).unwrap_or_else(unsupported));
                    }
                }
            }
        })
    }

    pub(super) fn view_element(&self, ty: Ty) -> Option<Ty> {
        self.checker.as_library_type(ty, "__View").map(|args| args[0])
    }

    /// The type as it lies in memory, with each interface value a plain struct.
    pub(super) fn laid_out(&mut self, ty: &Type) -> Type {
        if !ty.contains(&|part| matches!(part, Type::Any(_))) {
            return ty.clone();
        }
        self.types.lacked_sizes |= self.types.any_values.is_none();
        self.types.any_values.as_ref().map_or_else(|| ty.clone(), |values| values.concrete(ty))
    }

    pub(super) fn size_of(&mut self, ty: Ty) -> u64 {
        let ty = self.ir_type(ty);
        self.laid_out(&ty).size()
    }

    /// The scalar that a number, vector, matrix, enum or pointer is made of.
    pub(super) fn number_of(&mut self, ty: Ty) -> Option<Number> {
        match self.checker.types[ty] {
            Term::Scalar(number) => Some(number),
            Term::Vector(element, _) | Term::Matrix(element, ..) | Term::Array(element, _) => {
                self.number_of(element)
            }
            Term::Pointer(_) => Some(Number::U64),
            _ if self.checker.as_library_type(ty, "__Null").is_some() => Some(Number::U64),
            _ => self.checker.enum_tag(ty).and_then(|tag| self.checker.types.as_number(tag)),
        }
    }

    /// The types of a struct's fields, or the one type of an array's elements.
    pub(super) fn inner_types(&mut self, ty: Ty) -> Vec<Ty> {
        match self.checker.types[ty] {
            Term::Array(element, _) => vec![element],
            _ => self.checker.fields(ty).unwrap_or_default().iter().map(|field| field.ty).collect(),
        }
    }

    /// The type of each member of a struct or array.
    pub(super) fn member_types(&mut self, ty: Ty) -> Vec<Ty> {
        let inner = self.inner_types(ty);
        let count = self.ir_type(ty).member_count().unwrap_or(0);
        inner.into_iter().cycle().take(count as usize).collect()
    }

    /// Whether a copy of a value would not do for the value itself.
    pub(super) fn has_atomics(&mut self, ty: Ty) -> bool {
        if let Some(&known) = self.types.has_atomics.get(&ty) {
            return known;
        }
        let has = self.checker.as_library_type(ty, "Atomic").is_some()
            || (self.ir_type(ty).leaves() > 0
                && self.inner_types(ty).into_iter().any(|inner| self.has_atomics(inner)));
        self.types.has_atomics.insert(ty, has);
        has
    }
}
