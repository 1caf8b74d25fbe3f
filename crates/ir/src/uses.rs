//! The use census.

use cranelift_entity::SecondaryMap;

use crate::{Function, Inst, Value};

/// Which instructions use each value of a function.
pub struct Uses {
    /// Where each value's users start and end in `users`.
    ranges: SecondaryMap<Value, (u32, u32)>,
    users: Vec<Inst>,
}

impl Uses {
    pub fn of(function: &Function) -> Uses {
        let operands = || {
            let insts = function.walk(function.body());
            insts.flat_map(|inst| function[inst].args.iter().map(move |&arg| (arg, inst)))
        };
        let mut ranges = SecondaryMap::<Value, (u32, u32)>::new();
        operands().for_each(|(value, _)| ranges[value].1 += 1);
        let mut total = 0;
        for range in ranges.values_mut() {
            let count = range.1;
            *range = (total, total);
            total += count;
        }
        let mut users = vec![Inst::from_u32(0); total as usize];
        for (value, user) in operands() {
            users[ranges[value].1 as usize] = user;
            ranges[value].1 += 1;
        }
        Uses { ranges, users }
    }

    /// In program order, and once for each operand that is the value.
    pub fn users(&self, value: Value) -> &[Inst] {
        let (start, end) = self.ranges[value];
        &self.users[start as usize..end as usize]
    }

    pub fn count(&self, value: Value) -> usize {
        self.users(value).len()
    }
}
