//! Works out a thread's global and local ids from its group and its index in the group.
//!
//! A GPU then runs each group as one row of threads. GPUs limit a group's depth more than its size,
//! and only a row is sure to be cut into waves in order.

use raddle_ir::{Builder, Builtin, Inst, Module, Op, Rewrite, Rewriter, Value, rewrite};

use crate::Target;

pub(crate) fn lower_thread_ids(module: &mut Module, _: &Target) {
    let mut pass = ThreadIds(module.kernel.group_size);
    for id in module.callees_first() {
        module.functions[id] = rewrite(&module.functions[id], &mut pass);
    }
}

struct ThreadIds([u32; 3]);

impl ThreadIds {
    fn local(&self, builder: &mut Builder, axis: usize) -> Value {
        if self.0[axis] == 1 {
            return builder.i32(0);
        }
        let index = builder.op(Op::Thread(Builtin::LocalIndex), &[]);
        let rows = builder.op_with(Op::UDiv, index, self.0[..axis].iter().product::<u32>().into());
        let is_last = self.0[axis + 1..].iter().all(|&size| size == 1);
        if is_last { rows } else { builder.op_with(Op::URem, rows, self.0[axis].into()) }
    }
}

impl Rewrite for ThreadIds {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let Op::Thread(builtin) = data.op else { return rewriter.copy(self, inst) };
        let id = if let Some(axis) = builtin.axis_in(Builtin::LOCAL) {
            self.local(rewriter, axis)
        } else if let Some(axis) = builtin.axis_in(Builtin::GLOBAL) {
            let group = rewriter.op(Op::Thread(Builtin::GROUP[axis]), &[]);
            let first = rewriter.op_with(Op::Mul, group, self.0[axis].into());
            let local = self.local(rewriter, axis);
            rewriter.op(Op::Add, &[first, local])
        } else {
            return rewriter.copy(self, inst);
        };
        rewriter.set(data.results[0], id);
    }
}
