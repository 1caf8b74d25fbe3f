//! Computes an array's elements where they are read, in place of storing them.
//!
//! Needs: shapes exposed.
//! Leaves: no `index` of a `tabulate` that [`choice`] fuses, and no such `tabulate` unless its
//! `elements` are needed too.

mod choice;

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    ArrayLoop, Builder, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Value, Values,
    rewrite,
};

use super::control::Guarded;
use super::ranges::Ranges;
use super::scoped::Scoped;
use super::{array_code, evaluate, tidied_fully};
use crate::Target;
use crate::context::Context;
use choice::{Choices, Runner};

pub(crate) fn fuse(module: &mut Module, target: &Target) {
    let Some((ids, meter)) = array_code(module, target) else { return };
    let runner = if module.host.is_some() { Runner::Host } else { Runner::Kernel };
    let (mut context, functions) = Context::of(module, target);
    for id in ids {
        let choices = Choices::of(&functions[id], &context, &meter, runner);
        let (ranges, known, visits) = Default::default();
        let fused =
            rewrite(&functions[id], &mut Fuser { choices: &choices, ranges, known, visits });
        functions[id] = tidied_fully(fused, &mut context);
    }
}

/// The array of which a new `tabulate` would be a plain copy.
fn original(b: &mut Builder, map: Region, sizes: &[Value]) -> Option<Value> {
    let &[element] = &b.exit(map).args[..] else { return None };
    let (Op::Index, &[array, ref indices @ ..]) = b.expression(element)? else { return None };
    let is_plain = indices == b.params(map) && b.insts(map).len() == 2;
    (is_plain && b.shape(array)[..] == *sizes).then_some(array)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Computed {
    Stretch([Value; 2]),
    /// A `tabulate`, which copy of it, and the indices.
    Element(Inst, u32, Values),
}

struct Fuser<'a> {
    choices: &'a Choices,
    ranges: Ranges,
    /// Without this, a chain of arrays that are each read twice would double at every link.
    known: Scoped<Computed, Values>,
    /// How often each `tabulate` has been passed, since the region that it is in may be copied.
    visits: SecondaryMap<Inst, u32>,
}

impl Rewrite for Fuser<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match data.op {
            Op::Index => match old.definer(data.args[0]).filter(|&it| self.choices[it].is_fused) {
                Some(producer) => self.element(r, data, producer),
                None => r.copy(self, inst),
            },
            Op::Stretch => self.stretch(r, data),
            op if op.is_array_loop() => {
                self.visits[inst] += 1;
                if op != Op::Tabulate || self.choices[inst].is_stored {
                    self.array_loop(r, data);
                }
            }
            _ => r.copy(self, inst),
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let scope = self.known.enter();
        r.walk(self, region);
        self.known.leave(scope);
    }
}

impl Fuser<'_> {
    fn array_loop(&mut self, r: &mut Rewriter<'_>, data: &InstData) {
        let (old, span) = (r.old, r.span);
        let parts = ArrayLoop::of(data).expect("it is an array loop");
        let (args, space) = (r.get_all(&data.args), r.get_all(parts.space));
        let indices = r.open(&old.types(parts.space));
        self.ranges.assume(r, &indices, &space);
        r.set_all(old.params(parts.map), &indices);
        self.region(r, parts.map);
        let mut regions = vec![r.close()];
        regions.extend(parts.operator.map(|operator| r.copy_region(self, operator)));
        r.span = span;
        let same = if data.op == Op::Tabulate { original(r, regions[0], &args) } else { None };
        match same {
            Some(array) => r.set(data.results[0], array),
            None => {
                let results = r.enclose(data.op, &args, &regions, &old.types(&data.results));
                r.set_all(&data.results, &results);
            }
        }
    }

    fn stretch(&mut self, r: &mut Rewriter<'_>, data: &InstData) {
        let (index, size) = (r.get(data.args[0]), r.get(data.args[1]));
        let stretched = self.ranges.unstretched(r, index, size).map_or(index, |index| {
            let key = Computed::Stretch([index, size]);
            let known = self.known.get(&key).map(|values| values[0]);
            let stretched = known.unwrap_or_else(|| r.op(Op::Stretch, &[index, size]));
            self.known.insert(key, Values::from_slice(&[stretched]));
            stretched
        });
        r.set(data.results[0], stretched);
    }

    fn element(&mut self, r: &mut Rewriter<'_>, read: &InstData, producer: Inst) {
        let indices = r.get_all(&read.args[1..]);
        let key = Computed::Element(producer, self.visits[producer], indices.clone());
        let values =
            self.known.get(&key).cloned().unwrap_or_else(|| self.compute(r, producer, &indices));
        let place = r.old[producer].results.iter().position(|&result| result == read.args[0]);
        r.set(read.results[0], values[place.expect("the array is one of the results")]);
        self.known.insert(key, values);
    }

    /// What a `tabulate` has at some indices, which may be out of range.
    fn compute(&mut self, r: &mut Rewriter<'_>, producer: Inst, indices: &[Value]) -> Values {
        let data = &r.old[producer];
        let sizes = r.get_all(&data.args);
        let within = self.ranges.all_within(r, indices, &sizes);
        if r.as_bits(within) == Some(1) {
            return evaluate(self, r, data.regions[0], indices);
        }
        let zeros = |r: &mut Rewriter<'_>, values: &[Value]| -> Values {
            r.types(values).into_iter().map(|ty| r.zero(ty)).collect()
        };
        if self.choices[producer].can_speculate {
            let values = evaluate(self, r, data.regions[0], indices);
            let pairs = zeros(r, &values).into_iter().zip(values);
            return pairs.map(|(zero, value)| r.op(Op::Select, &[within, value, zero])).collect();
        }
        let (guarded, scope) = (Guarded::begin(r, within), self.known.enter());
        let values = evaluate(self, r, data.regions[0], indices);
        self.known.leave(scope);
        let zeros = zeros(r, &values);
        guarded.end(r, &values, &zeros)
    }
}
