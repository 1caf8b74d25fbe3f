//! Moves what a loop would compute each time to before the outermost loop that it does not vary in.
//!
//! Takes any stage up to Low, with or without lanes.
//! Leaves: no pure operation, nor a scalar read of memory that the loop leaves alone, inside a
//! `loop` or `for` that defines none of its operands.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Effect, Function, Inst, Module, Op, Region, Rewrite, Rewriter, Type, Uses,
    Value, rewrite,
};

use crate::Target;
use crate::analysis::{Root, Writes, repeats};
use crate::context::{Context, each_function};

pub fn hoist(module: &mut Module, target: &Target) {
    each_function(module, target, |function, context| {
        if !function.ops().any(repeats) {
            return None;
        }
        let writes = Writes::of(function, context);
        let (depths, loops, moves) = Default::default();
        let mut planner = Planner { function, writes, depths, loops, floor: 0, moves };
        planner.visit(function.body());
        planner.moves.leave_offsets(function);
        let moves = &planner.moves;
        (!moves.moved.is_empty()).then(|| rewrite(function, &mut Mover { moves, context }))
    });
}

#[derive(Default)]
struct Moves {
    /// What goes just before each loop, in order.
    before: SecondaryMap<Inst, Vec<Inst>>,
    moved: EntitySet<Inst>,
}

impl Moves {
    /// An access adds a constant to its index for nothing, where a hoisted sum would take a register.
    fn leave_offsets(&mut self, function: &Function) {
        let uses = Uses::of(function);
        for inst in function.walk(function.body()) {
            let data = &function[inst];
            let stays_as_index = |&user: &Inst| {
                let is_access = matches!(function[user].op, Op::Read(_) | Op::Write(_));
                is_access && function[user].args[1] == data.results[0] && !self.moved.contains(user)
            };
            if data.op == Op::Add
                && function.as_bits(data.args[1]).is_some()
                && function.ty(data.results[0]).lanes().is_none()
                && uses.users(data.results[0]).iter().all(stays_as_index)
            {
                self.moved.remove(inst);
            }
        }
    }
}

struct Planner<'a> {
    function: &'a Function,
    writes: Writes<'a>,
    /// How many loops are around each value's definition, once that has moved.
    depths: SecondaryMap<Value, usize>,
    loops: Vec<Inst>,
    /// How many of them are around the innermost array operation, whose threads keep their work.
    floor: usize,
    moves: Moves,
}

impl Planner<'_> {
    fn visit(&mut self, region: Region) {
        let function = self.function;
        function.params(region).iter().for_each(|&param| self.depths[param] = self.loops.len());
        for &inst in function.insts(region) {
            let (data, depth) = (&function[inst], self.least_depth(inst).max(self.floor));
            if let Some(&outermost) = self.loops.get(depth) {
                self.moves.before[outermost].push(inst);
                self.moves.moved.insert(inst);
            }
            let around = self.loops.len();
            self.loops.extend(repeats(data.op).then_some(inst));
            let floor = self.floor;
            self.floor = if data.op.is_array_loop() { around } else { floor };
            data.regions.iter().for_each(|&inner| self.visit(inner));
            self.floor = floor;
            self.loops.truncate(around);
            data.results.iter().for_each(|&result| self.depths[result] = depth);
        }
    }

    fn least_depth(&self, inst: Inst) -> usize {
        let (function, data) = (self.function, &self.function[inst]);
        let operands = data.args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
        match data.op {
            // Each run of a `for` is other threads.
            Op::Thread(_) => {
                let is_for = |&outer: &Inst| matches!(function[outer].op, Op::For(_));
                self.loops.iter().rposition(is_for).map_or(0, |at| at + 1)
            }
            Op::Load(Access::Plain) | Op::Read(Access::Plain) if self.can_speculate(inst) => {
                let root = Root::of(function, data.args[0]);
                let writes =
                    |&outer: &Inst| self.writes.within(root, self.writes.order.extent(outer));
                operands + self.loops[operands..].partition_point(writes)
            }
            op if op.effect() == Effect::Pure => operands,
            _ => self.loops.len(),
        }
    }

    /// Large loads are left where they are, since they take no time until they are used.
    fn can_speculate(&self, read: Inst) -> bool {
        let ty = self.function.ty(self.function[read].results[0]);
        ty.lanes().is_none() && ty.leaves() <= 16
    }
}

struct Mover<'a> {
    moves: &'a Moves,
    context: &'a Context<'a>,
}

impl Rewrite for Mover<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        for &invariant in self.moves.before[inst].iter().filter(|&&i| self.moves.moved.contains(i))
        {
            r.locate(invariant);
            match r.old[invariant].op {
                Op::Read(_) => self.read(r, invariant),
                _ => r.copy(self, invariant),
            }
        }
        if !self.moves.moved.contains(inst) {
            r.locate(inst);
            r.copy(self, inst);
        }
    }
}

impl Mover<'_> {
    /// A guard may have been simplified by the conditions that the read is now leaving behind.
    fn read(&self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let (mut args, types) = (r.get_all(&data.args), old.types(&data.results));
        let fits = self.fits(r, args[0], args[1], &types);
        args[2] = r.op(Op::And, &[args[2], fits]);
        let results = r.emit(data.op, &args, &types);
        r.set_all(&data.results, &results);
    }

    fn fits(&self, b: &mut Builder, memory: Value, index: Value, scalars: &[Type]) -> Value {
        let ty = b.ty(index).clone();
        let size = match b.as_global(memory).and_then(|global| self.context.globals[global].size())
        {
            Some(size) => b.bits(ty, size),
            None => b.typed(Op::Size, &[memory], ty),
        };
        let length = b.op_with(Op::LShr, size, scalars[0].size().ilog2().into());
        let starts_within = b.op(Op::ULt, &[index, length]);
        if scalars.len() == 1 {
            return starts_within;
        }
        let last = b.op_with(Op::Add, index, scalars.len() as u64 - 1);
        let ends_within = b.op(Op::ULt, &[last, length]);
        b.op(Op::And, &[starts_within, ends_within])
    }
}
