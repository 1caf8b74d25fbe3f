//! A wave's registers: each lane's value, and which of its bits are unwritten.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;

use crate::code::{Code, Compute, Reg};
use crate::lanes;
use crate::mask::{self, Mask};
use crate::unwritten::Taint;

pub struct Registers {
    width: usize,
    all: Mask,
    constants: usize,
    values: Vec<u64>,
    /// For each register, the lanes whose entry in `taints` counts.
    tainted: Vec<Mask>,
    /// As tuples, which are allocated as untouched pages of zeros.
    taints: Vec<(u64, u32)>,
}

impl Registers {
    pub fn new(code: &Code, width: usize) -> Registers {
        let mut registers = Registers {
            width,
            all: mask::first(width),
            constants: code.constants.len(),
            values: vec![0; code.registers * width],
            tainted: vec![0; code.registers],
            taints: vec![(0, 0); code.registers * width],
        };
        for (lanes, &bits) in registers.values.chunks_mut(width).zip(&code.constants) {
            lanes.fill(bits);
        }
        (0..width).for_each(|lane| registers.set_taint(Reg::UNWRITTEN, lane, Taint::FRESH));
        registers
    }

    fn at(&self, reg: Reg, lane: usize) -> usize {
        reg.index() * self.width + lane
    }

    #[inline]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        self.values[self.at(reg, lane)]
    }

    #[inline]
    pub fn set(&mut self, reg: Reg, lane: usize, value: u64) {
        let at = self.at(reg, lane);
        self.values[at] = value;
    }

    #[inline]
    pub fn fill(&mut self, reg: Reg, lanes: Mask, value: u64) {
        if lanes == self.all {
            let start = self.at(reg, 0);
            self.values[start..][..self.width].fill(value);
        } else {
            mask::lanes(lanes).for_each(|lane| self.set(reg, lane, value));
        }
    }

    pub fn lanes(&self, reg: Reg) -> &[u64] {
        &self.values[self.at(reg, 0)..][..self.width]
    }

    /// The lanes of an instruction's result, which count as written. No inactive lane can still
    /// need them, since only moves carry a value out of its region.
    pub fn define(&mut self, reg: Reg) -> &mut [u64] {
        self.tainted[reg.index()] = 0;
        let start = self.at(reg, 0);
        &mut self.values[start..][..self.width]
    }

    pub fn tainted(&self, reg: Reg) -> Mask {
        self.tainted[reg.index()]
    }

    #[inline]
    pub fn taint(&self, reg: Reg, lane: usize) -> Taint {
        let (bits, origin) = self.taints[self.at(reg, lane)];
        if mask::has(self.tainted(reg), lane) { Taint { bits, origin } } else { Taint::NONE }
    }

    /// Marks bits of a lane that so far counts as written.
    pub fn set_taint(&mut self, reg: Reg, lane: usize, taint: Taint) {
        if taint.bits != 0 {
            let at = self.at(reg, lane);
            self.taints[at] = (taint.bits, taint.origin);
            self.tainted[reg.index()] |= 1 << lane;
        }
    }

    /// The lanes of a register that hold a value.
    #[inline]
    pub fn holding(&self, reg: Reg, value: u64) -> Mask {
        lanes::holding(self.lanes(reg), value)
    }

    /// Whether one of the module's constants is in the register, and so in every lane.
    pub fn is_constant(&self, reg: Reg) -> bool {
        reg.index() < self.constants
    }

    #[inline]
    pub fn compute(&mut self, compute: &Compute) {
        let width = self.width;
        let (below, result) = self.values.split_at_mut(compute.result.index() * width);
        let arg = |position: usize| &below[compute.args[position].index() * width..][..width];
        (compute.lanewise)(&mut result[..width], [arg(0), arg(1), arg(2)]);
        self.tainted[compute.result.index()] = 0;
    }

    #[inline]
    pub fn copy(&mut self, from: Reg, to: Reg, active: Mask) {
        let ranges = [from, to].map(|reg| self.at(reg, 0)..self.at(reg, self.width));
        let Ok([source, target]) = self.values.get_disjoint_mut(ranges) else { return };
        if active == self.all {
            target.copy_from_slice(source);
        } else {
            lanes::copy(source, target, active);
        }
        self.tainted[to.index()] &= !active;
        for lane in mask::lanes(self.tainted(from) & active) {
            self.set_taint(to, lane, self.taint(from, lane));
        }
    }
}

impl Hash for Registers {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.values.hash(state);
    }
}
