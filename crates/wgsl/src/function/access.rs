//! Writes a `read`, `write` or `update` under its guard.

use raddle_ir::{InstData, Op, Scalar, Storage, Value};

use super::Writer;
use crate::arrays::Home;
use crate::place::Place;
use crate::scalar::Operand;

impl Writer<'_> {
    pub(super) fn access(&mut self, inst: &InstData) {
        let (args, results) = (self.operands(&inst.args), self.operands(&inst.results));
        let (guard, values) = (&args[2], &args[3..]);
        let moved = if results.is_empty() { values } else { &results };
        let scalar = moved[0].scalar;
        let home = self.arrays.home(self.module, self.function, inst.args[0]);
        let is_plain = guard.bits == Some(1) && !matches!(inst.op, Op::Update(_));
        let Some(home) = home.filter(|_| self.can_happen(inst, scalar.size(), moved.len())) else {
            return inst.results.iter().for_each(|&result| self.declare(result));
        };
        let (array, first) =
            (self.arrays.get(home), self.first_index(inst.args[0], home, &args[1], scalar));
        let places = (0..).map(|at| Place { home, array, scalar, index: first.with(Op::Add, at) });
        if !is_plain {
            inst.results.iter().for_each(|&result| self.declare(result));
            self.text.open(format!("if {guard}"));
        }
        for (place, value) in places.zip(moved) {
            match inst.op {
                Op::Write(access) => place.write(value, access, self.text),
                Op::Update(op) => place.update(op, values, value, self.text),
                _ if is_plain => self.text.line(format!("let {value} = {};", place.read())),
                _ => self.text.line(format!("{value} = {};", place.read())),
            }
        }
        if !is_plain {
            self.text.close();
        }
    }

    /// WGSL refuses a constant index that is out of range, even where a guard keeps it from use.
    fn can_happen(&self, inst: &InstData, bytes: u64, count: usize) -> bool {
        let global = self.function.as_global(inst.args[0]);
        let size = global.and_then(|id| self.module.globals[id].size()).unwrap_or(u32::MAX.into());
        let fits = |index: u64| index.saturating_add(count as u64) <= size / bytes;
        self.function.as_bits(inst.args[1]).is_none_or(fits)
    }

    /// An index into some memory, as one into the array that holds it.
    fn first_index(&self, memory: Value, home: Home, index: &Operand, scalar: Scalar) -> Operand {
        let index = if index.scalar == Scalar::I64 { &index.words()[0] } else { index };
        match self.function.as_global(memory).map(|id| &self.module.globals[id].storage) {
            Some(Storage::Uniform { offset, .. }) => index.with(Op::Add, offset / scalar.size()),
            _ if home == Home::Pool => {
                let start = buffer_fact(&self.operand(memory), 'y');
                Operand::named(format!("({start} / {}u + {index})", scalar.size()), Scalar::I32)
            }
            _ => index.clone(),
        }
    }
}

/// A word of the launch block's row for the buffer with an id. No memory has zeros.
pub(super) fn buffer_fact(id: &Operand, word: char) -> String {
    match id.bits {
        Some(0) => "0u".into(),
        Some(id) => format!("launch.buffers[{}].{word}", id - 1),
        None => format!("select(0u, launch.buffers[max({id}, 1u) - 1u].{word}, {id} != 0u)"),
    }
}
