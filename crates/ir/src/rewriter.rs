//! The one rewriter, on which every pass is built.
//!
//! It walks an old function in order and builds a new one, and keeps track of what stands for each
//! old value and label. A pass says what to do with the instructions that it cares about. One old
//! value may become any number of new ones, and a region may be walked many times.

use std::ops::{Deref, DerefMut, Range};

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use crate::{Builder, Function, Inst, Label, Op, Region, Span, Type, Types, Value, Values};

/// What a pass changes. Each method's default changes nothing.
pub trait Rewrite: Sized {
    /// Builds what replaces an instruction, and sets what stands for its results.
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        rewriter.copy(self, inst);
    }

    /// Fills the open region from an old one, whose parameters have been set.
    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        rewriter.walk(self, region);
    }

    /// The types of the values that replace a copied parameter or result of type `ty`.
    fn types(&self, ty: &Type) -> Types {
        smallvec![ty.clone()]
    }
}

/// Copies everything.
impl Rewrite for () {}

/// The function that `pass` makes of `old`.
pub fn rewrite(old: &Function, pass: &mut impl Rewrite) -> Function {
    let lower = |types: &[Type]| -> Types { types.iter().flat_map(|ty| pass.types(ty)).collect() };
    let params = old.params(old.body());
    let mut builder = Builder::replacing(old, &lower(&old.types(params)), &lower(&old.results));
    let inputs = builder.inputs();
    let mut rewriter = Rewriter::new(old, &mut builder);
    rewriter.distribute(pass, params, &inputs);
    pass.region(&mut rewriter, old.body());
    builder.finish()
}

/// What stands for an old value.
#[derive(Clone, Default)]
enum Parts {
    #[default]
    Unset,
    One(Value),
    Several(Range<u32>),
}

/// Also acts as the [`Builder`] of the new function.
pub struct Rewriter<'a> {
    pub old: &'a Function,
    builder: &'a mut Builder,
    values: SecondaryMap<Value, Parts>,
    /// What [`Parts::Several`] counts in.
    several: Vec<Value>,
    labels: SecondaryMap<Label, Option<Label>>,
    /// The span of instructions that have none, which is that of the call being inlined.
    call_site: Span,
}

impl Deref for Rewriter<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.builder
    }
}

impl<'a> Rewriter<'a> {
    /// Starts to copy from `old` into whatever `builder` has open.
    pub fn new(old: &'a Function, builder: &'a mut Builder) -> Self {
        let call_site = builder.span;
        let (mut values, labels) = (SecondaryMap::new(), SecondaryMap::new());
        values.resize(old.values.len());
        Self { old, builder, values, several: Vec::new(), labels, call_site }
    }

    /// The values that stand for an old one. A constant that has not been set is copied.
    pub fn parts(&mut self, old: Value) -> Values {
        self.get_all(&[old])
    }

    /// The one value that stands for an old one.
    pub fn get(&mut self, old: Value) -> Value {
        self.peek(old).unwrap_or_else(|| {
            let constant = self.old.as_const(old).expect("a value is set before it is used");
            let copy = self.builder.constant(self.old.ty(old).clone(), constant.clone());
            self.set(old, copy);
            copy
        })
    }

    /// The value that has been set for an old one, if that is exactly one.
    pub fn peek(&self, old: Value) -> Option<Value> {
        if let Parts::One(value) = self.values[old] { Some(value) } else { None }
    }

    /// All the values that stand for some old ones, in order.
    pub fn get_all(&mut self, old: &[Value]) -> Values {
        let mut all = Values::new();
        for &value in old {
            match &self.values[value] {
                Parts::Several(at) => {
                    all.extend_from_slice(&self.several[at.start as usize..at.end as usize]);
                }
                _ => all.push(self.get(value)),
            }
        }
        all
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old] = Parts::One(new);
    }

    pub fn set_parts(&mut self, old: Value, new: &[Value]) {
        if let &[only] = new {
            return self.set(old, only);
        }
        let start = self.several.len() as u32;
        self.several.extend_from_slice(new);
        self.values[old] = Parts::Several(start..self.several.len() as u32);
    }

    /// Sets one new value for each old one.
    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        debug_assert_eq!(old.len(), new.len());
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// Gives each old value as many of the new ones as `pass` has types for it.
    pub fn distribute(&mut self, pass: &impl Rewrite, old: &[Value], mut new: &[Value]) {
        if let &[only] = old {
            return self.set_parts(only, new);
        }
        for &value in old {
            let (parts, rest) = new.split_at(pass.types(self.old.ty(value)).len());
            self.set_parts(value, parts);
            new = rest;
        }
    }

    /// Makes a new label stand for an old one.
    pub fn relabel(&mut self, old: Label) -> Label {
        let new = self.builder.label();
        self.set_label(old, new);
        new
    }

    pub fn set_label(&mut self, old: Label, new: Label) {
        self.labels[old] = Some(new);
    }

    pub fn get_label(&self, old: Label) -> Label {
        self.labels[old].expect("an exit lies inside the instruction that it leaves")
    }

    /// Gives the instructions to come the span of an old one.
    pub fn locate(&mut self, inst: Inst) {
        self.builder.span = self.old[inst].span.or(self.call_site);
    }

    /// Hands `pass` each instruction of an old region, for as long as the new code can be reached.
    pub fn walk(&mut self, pass: &mut impl Rewrite, region: Region) {
        self.old.insts(region).iter().for_each(|&inst| self.visit(pass, inst));
    }

    /// Hands `pass` one old instruction, if the new code can be reached.
    pub fn visit(&mut self, pass: &mut impl Rewrite, inst: Inst) {
        if !self.has_ended() {
            self.locate(inst);
            pass.inst(self, inst);
        }
    }

    /// Builds a new region from an old one.
    pub fn copy_region(&mut self, pass: &mut impl Rewrite, region: Region) -> Region {
        let params = self.old.params(region);
        let types = self.lowered_types(pass, params);
        let new_params = self.open(&types);
        self.distribute(pass, params, &new_params);
        pass.region(self, region);
        self.close()
    }

    /// Builds the same operation on the values that stand for its operands.
    pub fn copy(&mut self, pass: &mut impl Rewrite, inst: Inst) {
        let data = &self.old[inst];
        let args = self.get_all(&data.args);
        let types = self.lowered_types(pass, &data.results);
        let results = match data.op.label() {
            None if data.regions.is_empty() => self.emit(data.op, &args, &types),
            Some(label) if data.op.is_exit() => {
                let op = data.op.with_label(self.get_label(label));
                self.emit(op, &args, &types)
            }
            label => {
                let op = label.map_or(data.op, |label| data.op.with_label(self.relabel(label)));
                let regions: SmallVec<[Region; 2]> =
                    data.regions.iter().map(|&region| self.copy_region(pass, region)).collect();
                self.locate(inst);
                self.enclose(op, &args, &regions, &types)
            }
        };
        self.distribute(pass, &data.results, &results);
    }

    /// Builds another operation, which has no label, on the same operands and with like results.
    pub fn copy_as(&mut self, op: Op, inst: Inst) {
        let (old, data) = (self.old, &self.old[inst]);
        let args = self.get_all(&data.args);
        let results = self.emit(op, &args, &old.types(&data.results));
        self.set_all(&data.results, &results);
    }

    fn lowered_types(&self, pass: &impl Rewrite, old: &[Value]) -> Types {
        match old {
            &[only] => pass.types(self.old.ty(only)),
            _ => old.iter().flat_map(|&value| pass.types(self.old.ty(value))).collect(),
        }
    }
}
