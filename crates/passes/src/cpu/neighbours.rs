//! Merges two gathers of neighbouring elements, as in interpolation, into one of pairs, which
//! takes a CPU no longer than one of single elements.
//!
//! Needs tidy code whose gangs are formed, so that neighbours are visibly `base + constant`.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Function, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Type, Value,
    Values, rewrite,
};
use rustc_hash::FxHashMap;

use super::gang::Gang;
use super::pattern::is_fallback;
use super::shapes::{Analysis, Shape, Shapes};
use crate::Target;

pub(crate) fn pair_neighbours(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    if gang.lanes() == 1 || target.aliasing {
        return;
    }
    let mut analysis = Analysis::new(module, gang);
    let shapes = analysis.shapes(&analysis.kernel());
    let mut pairer =
        Pairer { module, shapes: &shapes, partners: SecondaryMap::new(), done: EntitySet::new() };
    let paired = rewrite(&module.functions[module.kernel.function], &mut pairer);
    module.functions[module.kernel.function] = paired;
}

/// A read of `memory[base + offset]`, guarded by just that index being below `length`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Element {
    pub memory: Value,
    pub length: Value,
    pub base: Value,
    pub offset: i64,
}

impl Element {
    /// If it is a read of one word of memory that nothing writes.
    pub fn of(module: &Module, function: &Function, read: &InstData) -> Option<Element> {
        let (Op::Read(Access::Plain), &[memory, index, guard], &[result]) =
            (read.op, &read.args[..], &read.results[..])
        else {
            return None;
        };
        let (Op::ULt, &[checked, length]) = function.expression(guard)? else { return None };
        let (base, offset) = function.split_constant(index);
        let is_fixed = !module.globals[function.as_global(memory)?].is_writable();
        let fits = checked == index
            && function.ty(result).size() == 4
            && is_whole_length(function, memory, length);
        (is_fixed && fits).then_some(Element { memory, length, base, offset })
    }

    /// Reads some elements from this one on. A run that is not wholly inside the memory is read an
    /// element at a time.
    pub fn read_run(self, builder: &mut Builder, ty: &Type, count: u64) -> Values {
        let (Element { memory, length, base, offset }, read) = (self, Op::Read(Access::Plain));
        let first = builder.op_with(Op::Add, base, offset as u64);
        let enough = builder.op_with(Op::UMax, length, count - 1);
        let starts = builder.op_with(Op::Sub, enough, count - 1);
        let is_inside = builder.op(Op::ULt, &[first, starts]);
        let run =
            builder.emit(read, &[memory, first, is_inside], &vec![ty.clone(); count as usize]);
        let apart = |builder: &mut Builder| {
            let single = |step: u64| {
                let index = builder.op_with(Op::Add, first, step);
                let exists = builder.op(Op::ULt, &[index, length]);
                builder.typed(read, &[memory, index, exists], ty.clone())
            };
            (0..count).map(single).collect()
        };
        let is_inside = builder.op(Op::Usually, &[is_inside]);
        builder.if_else(is_inside, |_| run, apart)
    }
}

struct Pairer<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    /// For the earlier read of a pair: the lower of the two elements, and the results in order.
    partners: SecondaryMap<Inst, Option<(Element, [Value; 2])>>,
    /// The later reads.
    done: EntitySet<Inst>,
}

/// Whether every index below `length` is within the memory, whatever branches have been taken.
pub(super) fn is_whole_length(function: &Function, memory: Value, length: Value) -> bool {
    let Some((Op::LShr, &[size, shift])) = function.expression(length) else { return false };
    function.as_bits(shift) == Some(2) && function.expression(size) == Some((Op::Size, &[memory]))
}

impl Rewrite for Pairer<'_> {
    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let (old, mut single) = (rewriter.old, FxHashMap::<Element, Inst>::default());
        for &later in old.insts(region) {
            let is_gather = |_: &Element| self.shapes.of(old[later].args[1]) == Shape::Varying;
            let Some(element) = Element::of(self.module, old, &old[later]).filter(is_gather) else {
                continue;
            };
            let beside =
                |step: i64| Element { offset: element.offset.wrapping_add(step), ..element };
            let result = |read: Inst| old[read].results[0];
            let mut take = |step| {
                let is_alike = |earlier: &Inst| old.ty(result(*earlier)) == old.ty(result(later));
                single.remove(&beside(step)).filter(is_alike)
            };
            if let Some(earlier) = take(-1) {
                self.partners[earlier] = Some((beside(-1), [earlier, later].map(result)));
            } else if let Some(earlier) = take(1) {
                self.partners[earlier] = Some((element, [later, earlier].map(result)));
            } else {
                single.insert(element, later);
                continue;
            }
            self.done.insert(later);
        }
        rewriter.walk(self, region);
    }

    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        if let Some((lower, results)) = self.partners[inst] {
            let [memory, length, base] =
                [lower.memory, lower.length, lower.base].map(|old| rewriter.get(old));
            let ty = rewriter.old.ty(results[0]);
            let pair = Element { memory, length, base, ..lower }.read_run(rewriter, ty, 2);
            rewriter.set_all(&results, &pair);
        } else if is_fallback(rewriter.old, &rewriter.old[inst]) {
            rewriter.copy(&mut (), inst);
        } else if !self.done.contains(inst) {
            rewriter.copy(self, inst);
        }
    }
}
