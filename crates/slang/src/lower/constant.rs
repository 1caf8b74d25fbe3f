//! Finds constants by lowering an expression and seeing what the builder folds it to.

use std::sync::Arc;

use raddle_ir::{AnyValues, Builder, Const, Global, Op, Space, Span, Storage, Type, Value};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::place::{Place, Use};
use crate::check::Checker;
use crate::number;
use crate::tree::{Expr, LocalId};
use crate::types::{DeclRef, Ty};

/// How many calls one constant may take.
const FUEL: u32 = 100_000;
/// The most bytes of one constant.
const MAX_BYTES: u64 = 1 << 24;
/// A constant of more scalars than this lies in memory.
pub const MAX_IN_REGISTERS: u64 = 16;

pub struct Evaluation {
    fuel: u32,
    /// The initialisers of the immutable variables around the expression.
    locals: FxHashMap<LocalId, Arc<Expr>>,
}

impl Evaluation {
    pub fn has_failed(&self) -> bool {
        self.fuel == 0
    }
}

/// The value of an integer expression, if it is a constant.
pub fn evaluate(
    checker: &mut Checker,
    expr: &Expr,
    locals: FxHashMap<LocalId, Arc<Expr>>,
) -> Option<i128> {
    let mut lowerer = Lowerer::new(checker);
    let number = lowerer.number_of(expr.ty)?;
    let bytes = lowerer.try_constant(locals, |this| this.value(expr))?;
    Some(number::wrap(number, read_bits(&bytes).into()))
}

/// The size and alignment of a concrete type.
pub fn layout(checker: &mut Checker, ty: Ty) -> (u64, u64) {
    let mut lowerer = Lowerer::new(checker);
    lowerer.evaluation = Some(Evaluation { fuel: 0, locals: FxHashMap::default() });
    let lowered = lowerer.ir_type(ty);
    lowerer.open_interfaces_in(ty);
    let lowered =
        AnyValues::of(&lowerer.module).map_or(lowered.clone(), |values| values.concrete(&lowered));
    (lowered.size(), lowered.align())
}

fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl Lowerer<'_, '_> {
    /// Notes that what is being evaluated, if anything is, needs the program to run.
    pub(super) fn not_constant(&mut self) {
        if let Some(evaluation) = &mut self.evaluation {
            evaluation.fuel = 0;
        }
    }

    /// Whether a call should be lowered.
    pub(super) fn spend_fuel(&mut self) -> bool {
        if let Some(evaluation) = &mut self.evaluation {
            evaluation.fuel = evaluation.fuel.saturating_sub(1);
        }
        !self.is_stopped()
    }

    /// The bytes of the value that `lower` makes, if that is a constant.
    fn try_constant(
        &mut self,
        locals: FxHashMap<LocalId, Arc<Expr>>,
        lower: impl FnOnce(&mut Self) -> Value,
    ) -> Option<Arc<[u8]>> {
        let outer = (
            self.evaluation.replace(Evaluation { fuel: FUEL, locals }),
            std::mem::take(&mut self.errors),
        );
        let (_, bytes) = self.building(Builder::new("", &[], &[]), |this| {
            let value = lower(this);
            this.constant_bytes(value).filter(|_| !this.is_stopped())
        });
        if !self.errors.is_empty() {
            self.types.forget();
        }
        (self.evaluation, self.errors) = outer;
        bytes
    }

    /// The bytes of a variable's initialiser, if that is a constant.
    pub(super) fn initial_bytes(&mut self, variable: DeclRef) -> Option<Arc<[u8]>> {
        if let Some(known) = self.globals.constants.get(&variable) {
            return known.clone();
        }
        self.globals.constants.insert(variable, None);
        let bytes = self.try_constant(FxHashMap::default(), |this| this.initial_value(variable));
        self.globals.constants.insert(variable, bytes.clone());
        bytes
    }

    /// A variable that was declared outside the expression that is being evaluated.
    pub(super) fn constant_local(&mut self, local: LocalId, ty: Ty) -> Place {
        let Some(init) =
            self.evaluation.as_ref().and_then(|evaluation| evaluation.locals.get(&local)).cloned()
        else {
            self.not_constant();
            return Place::Value(self.zero(ty));
        };
        let place = self.place(&init, Use::Read);
        self.frame.locals.insert(local, place.clone());
        place
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        self.constant_bytes(value).is_some()
    }

    fn constant_bytes(&self, value: Value) -> Option<Arc<[u8]>> {
        let ty = self.b.ty(value);
        let is_plain =
            !ty.contains(&|part| part.scalar().is_none() && part.member_count().is_none());
        let may_be = self.b.as_const(value).is_some()
            || matches!(self.b.expression(value), Some((Op::Construct, _)));
        let mut bytes =
            (may_be && is_plain && ty.size() <= MAX_BYTES).then(|| vec![0; ty.size() as usize])?;
        self.write_constant(value, &mut bytes)?;
        Some(bytes.into())
    }

    fn write_constant(&self, value: Value, bytes: &mut [u8]) -> Option<()> {
        let ty = self.b.ty(value);
        match (self.b.as_const(value), self.b.expression(value)) {
            (Some(Const::Zero), _) => {}
            (Some(Const::Bits(bits)), _) => {
                let size = ty.size() as usize;
                bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            (_, Some((Op::Construct, members))) => {
                for (index, &member) in (0..).zip(members) {
                    self.write_constant(member, &mut bytes[ty.member(index)?.1 as usize..])?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn value_of_bytes(&mut self, ty: &Type, bytes: &[u8]) -> Value {
        let leaf = |(leaf, offset): (Type, u64)| {
            let bits = read_bits(&bytes[offset as usize..][..leaf.size() as usize]);
            self.b.bits(leaf, bits)
        };
        let leaves: Vec<Value> = ty.leaf_layout().into_iter().map(leaf).collect();
        self.b.put_together(ty, &mut leaves.into_iter())
    }

    /// A pointer to constant data that holds a value, if the value is a constant.
    pub(super) fn constant_pointer(&mut self, value: Value) -> Option<Value> {
        let (bytes, ty) = (self.constant_bytes(value)?, self.b.ty(value).clone());
        Some(self.pointer_to_bytes(bytes, ty, "table", self.b.span))
    }

    pub(super) fn pointer_to_bytes(
        &mut self,
        bytes: Arc<[u8]>,
        ty: Type,
        name: &str,
        span: Span,
    ) -> Value {
        let global = *self.globals.tables.entry(bytes).or_insert_with_key(|bytes| {
            self.module.globals.push(Global {
                name: name.into(),
                storage: Storage::Constant(bytes.clone()),
                span,
            })
        });
        let memory = self.b.global(global, Space::Constant);
        self.b.typed(Op::Address, &[memory], Type::pointer(ty))
    }

    /// What a pointer to a known part of constant data holds, if that part is small.
    pub(super) fn folded_load(&mut self, pointer: Value) -> Option<Value> {
        let (mut at, mut offset) = (pointer, 0);
        while let (Op::Field(index), &[whole]) = self.b.expression(at)? {
            (at, offset) = (whole, offset + self.b.ty(whole).target()?.member(index)?.1);
        }
        let (Op::Address, &[memory]) = self.b.expression(at)? else { return None };
        let Storage::Constant(bytes) =
            self.module.globals[self.b.as_global(memory)?].storage.clone()
        else {
            return None;
        };
        let ty = self
            .b
            .ty(pointer)
            .target()
            .filter(|ty| ty.leaves() <= MAX_IN_REGISTERS || self.evaluation.is_some())?
            .clone();
        Some(self.value_of_bytes(&ty, &bytes[offset as usize..]))
    }
}
