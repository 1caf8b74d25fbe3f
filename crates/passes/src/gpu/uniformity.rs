//! Finds the values on which the threads of a group may disagree, and whether they may reach a
//! barrier apart.

use cranelift_entity::EntitySet;
use raddle_ir::{Access, Builtin, Function, Inst, InstData, Op, Region, Space, Type, Value};

#[derive(Default)]
pub(super) struct Uniformity {
    varying: EntitySet<Value>,
    /// The instructions that only some of the threads may leave through, for somewhere further out.
    leaking: EntitySet<Inst>,
    /// The loops that only some of the threads may repeat.
    thinning: EntitySet<Inst>,
    /// Each enclosing instruction, and whether the threads that entered it may be apart by now.
    open: Vec<(Option<Inst>, bool)>,
    changed: bool,
    /// The instructions that hold a barrier which only some of the threads that enter them may reach.
    pub(super) parted_at_barrier: EntitySet<Inst>,
}

impl Uniformity {
    pub(super) fn of(kernel: &Function) -> Uniformity {
        let mut uniformity = Uniformity { changed: true, ..Uniformity::default() };
        while std::mem::take(&mut uniformity.changed) {
            uniformity.open.push((None, false));
            uniformity.region(kernel, kernel.body());
            uniformity.open.pop();
        }
        uniformity
    }

    /// Whether the threads that compute a value together all get the same.
    pub(super) fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    fn vary(&mut self, value: Value) {
        self.changed |= self.varying.insert(value);
    }

    fn flow(&mut self, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            if !self.is_uniform(from) {
                self.vary(to);
            }
        }
    }

    /// Whether the threads that entered the open instruction at `depth` may be apart by now.
    fn are_apart(&self, depth: usize) -> bool {
        self.open[depth..].iter().any(|&(_, apart)| apart)
    }

    fn region(&mut self, function: &Function, region: Region) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            match data.op {
                Op::Barrier => {
                    let parted = self.open.iter().filter(|&&(_, apart)| apart);
                    self.parted_at_barrier.extend(parted.filter_map(|&(owner, _)| owner));
                }
                Op::Unreachable => {}
                op if op.is_exit() => self.exit(function, data),
                _ if !data.regions.is_empty() => self.construct(function, inst),
                _ if is_own(function, data) || !data.args.iter().all(|&it| self.is_uniform(it)) => {
                    data.results.iter().for_each(|&result| self.vary(result));
                }
                _ => {}
            }
        }
    }

    fn construct(&mut self, function: &Function, inst: Inst) {
        let data = &function[inst];
        let apart = if let Op::Loop(_) = data.op {
            self.flow(&data.args, function.params(data.regions[0]));
            self.thinning.contains(inst)
        } else {
            data.args.first().is_some_and(|&test| !self.is_uniform(test))
        };
        for &region in &data.regions {
            self.open.push((Some(inst), apart));
            self.region(function, region);
            self.open.pop();
        }
        if let Some((_, apart)) = self.open.last_mut() {
            *apart |= self.leaking.contains(inst);
        }
    }

    fn exit(&mut self, function: &Function, exit: &InstData) {
        let label_of = |owner: Option<Inst>| owner.and_then(|owner| function[owner].op.label());
        let depth = self.open.iter().rposition(|&(owner, _)| label_of(owner) == exit.op.label());
        let depth = depth.expect("an exit lies inside what it leaves");
        let apart = self.are_apart(depth);
        if apart {
            for inner in self.open[depth + 1..].iter().filter_map(|&(owner, _)| owner) {
                self.changed |= self.leaking.insert(inner);
            }
        }
        let Some(owner) = self.open[depth].0 else { return };
        let data = &function[owner];
        if let Op::Continue(_) = exit.op {
            self.changed |= apart && self.thinning.insert(owner);
            self.flow(&exit.args, function.params(data.regions[0]));
        } else if apart {
            data.results.iter().for_each(|&result| self.vary(result));
        } else {
            self.flow(&exit.args, &data.results);
        }
    }
}

/// Whether each thread may get its own results from the same operands.
fn is_own(function: &Function, inst: &InstData) -> bool {
    match inst.op {
        Op::Thread(it) => !Builtin::GROUP.contains(&it) && !Builtin::GROUP_COUNT.contains(&it),
        Op::Read(Access::Plain) => *function.ty(inst.args[0]) == Type::Memory(Space::Private),
        op => op.effect() != raddle_ir::Effect::Pure && op != Op::InBounds,
    }
}
