//! Functions: arenas of values, instructions and regions.

use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{GlobalId, Op, Scalar, Span, Type, words};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// Names one `block`, `if`, `switch`, `loop` or `for`, so that an exit can leave it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

pub type Values = SmallVec<[Value; 4]>;

/// Constants belong to no region. Equal constants of one type are one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Const {
    /// A scalar, or the same scalar in every lane.
    Bits(u64),
    /// Lanes that are not all equal.
    Lanes(Arc<[u64]>),
    /// The null value of any other type: zero throughout, an empty view, no memory.
    Zero,
    /// Zero, but `check` reports a use of it.
    Unwritten,
    Global(GlobalId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Def {
    Const(Const),
    Param(Region),
    Result(Inst),
}

#[derive(Clone, Debug)]
pub struct InstData {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub regions: SmallVec<[Region; 2]>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RegionData {
    pub(crate) params: Values,
    pub(crate) insts: Vec<Inst>,
}

words! {
    pub enum Inlining {
        Auto "auto",
        Always "inline",
        Never "noinline",
        /// Never, since it is hardly ever called. It computes its results and does nothing else.
        Rare "rare",
    }
}

/// A value is in scope from its definition to the end of its region, so the only way out of a
/// region is as an operand of an exit.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub results: Vec<Type>,
    pub inlining: Inlining,
    pub span: Span,
    pub(crate) values: PrimaryMap<Value, (Type, Def)>,
    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) regions: PrimaryMap<Region, RegionData>,
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl Function {
    /// The outermost region, whose parameters are the function's.
    pub fn body(&self) -> Region {
        Region(0)
    }

    pub fn params(&self, region: Region) -> &[Value] {
        &self.regions[region].params
    }

    /// The instructions directly in a region. The last is its exit.
    pub fn insts(&self, region: Region) -> &[Inst] {
        &self.regions[region].insts
    }

    pub fn exit(&self, region: Region) -> &InstData {
        &self[*self.insts(region).last().expect("a region ends with an exit")]
    }

    /// Every instruction in a region at any depth, each before those inside it.
    pub fn walk(&self, region: Region) -> impl Iterator<Item = Inst> {
        let mut stack = vec![self.insts(region).iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(&inst) = stack.last_mut()?.next() {
                    let inner = self[inst].regions.iter().rev();
                    stack.extend(inner.map(|&inner| self.insts(inner).iter()));
                    return Some(inst);
                }
                stack.pop();
            }
        })
    }

    /// The operation of every instruction in the function.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.walk(self.body()).map(|inst| self[inst].op)
    }

    /// The globals that instructions name, in order.
    pub fn globals(&self) -> BTreeSet<GlobalId> {
        let operands = self.walk(self.body()).flat_map(|inst| &self[inst].args);
        operands.filter_map(|&operand| self.as_global(operand)).collect()
    }

    /// How many instructions have been made for it.
    pub fn size(&self) -> usize {
        self.insts.len()
    }

    /// The id that the next value will have. Values are numbered in the order of their making.
    pub fn next_value(&self) -> Value {
        self.values.next_key()
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.values.keys()
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value].0
    }

    pub fn types(&self, values: &[Value]) -> crate::Types {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    /// The scalar of a value that is known to be a scalar or lanes.
    pub fn scalar(&self, value: Value) -> Scalar {
        self.ty(value).scalar().expect("the value is a scalar or lanes")
    }

    /// What a value that is known to be a pointer or a view points to.
    pub fn pointee(&self, value: Value) -> &Type {
        self.ty(value).target().expect("the value is a pointer or a view")
    }

    pub fn def(&self, value: Value) -> &Def {
        &self.values[value].1
    }

    /// The instruction of which a value is a result.
    pub fn definer(&self, value: Value) -> Option<Inst> {
        match self.def(value) {
            Def::Result(inst) => Some(*inst),
            _ => None,
        }
    }

    /// What [`Function::definer`] names.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        self.definer(value).map(|inst| &self[inst])
    }

    /// The operation and operands that made a value, in a form to match on.
    pub fn expression(&self, value: Value) -> Option<(Op, &[Value])> {
        self.producer(value).map(|inst| (inst.op, &inst.args[..]))
    }

    /// An integer as a base and a constant.
    pub fn split_constant(&self, value: Value) -> (Value, i64) {
        match self.expression(value) {
            Some((Op::Add, &[base, offset])) if let Some(bits) = self.as_bits(offset) => {
                (base, self.scalar(offset).signed(bits))
            }
            _ => (value, 0),
        }
    }

    /// Lanes of integers, without the terms that are added to them all alike.
    pub fn without_splats(&self, mut lanes: Value) -> Value {
        let is_splat = |term| {
            self.as_bits(term).is_some() || matches!(self.expression(term), Some((Op::Splat, _)))
        };
        loop {
            lanes = match self.expression(lanes) {
                Some((Op::Add, &[rest, term])) if is_splat(term) => rest,
                Some((Op::Add, &[term, rest])) if is_splat(term) => rest,
                _ => return lanes,
            };
        }
    }

    pub fn as_const(&self, value: Value) -> Option<&Const> {
        match self.def(value) {
            Def::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The bits of a constant scalar, or of constant lanes that are all equal.
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        match self.as_const(value)? {
            Const::Bits(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The bits in one lane of a constant. A scalar is the same in every lane.
    pub fn lane_bits(&self, value: Value, lane: usize) -> Option<u64> {
        match self.as_const(value)? {
            Const::Bits(bits) => Some(*bits),
            Const::Lanes(lanes) => lanes.get(lane).copied(),
            _ => None,
        }
    }

    pub fn as_global(&self, value: Value) -> Option<GlobalId> {
        match self.as_const(value)? {
            Const::Global(global) => Some(*global),
            _ => None,
        }
    }
}
