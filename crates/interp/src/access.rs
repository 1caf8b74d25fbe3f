//! A wave's reads, writes and atomic updates of memory.

use std::ops::Range;

use raddle_ir::{Access, AtomicOp, Diagnostic, eval};

use crate::Kind;
use crate::code::{Place, Reg, Site};
use crate::findings::Fault;
use crate::machine::Machine;
use crate::mask::{self, Mask};
use crate::memory::Bytes;
use crate::races::{Party, Touch};
use crate::unwritten::Taint;
use crate::wave::Wave;

/// The bytes that one lane reaches.
struct Reach {
    lane: usize,
    handle: u64,
    bytes: Range<usize>,
}

impl Machine<'_> {
    #[inline]
    fn touch(&mut self, reach: &Reach, party: Party) {
        if let Some(rival) =
            self.races.touch(&mut self.order, reach.handle, reach.bytes.clone(), party)
        {
            self.report_race(reach, [party, rival]);
        }
    }

    /// Comes after the touch: what an access learns by luck does not put that access in order.
    fn acquire(&mut self, reach: &Reach, party: Party) {
        self.races.acquire(&mut self.order, reach.handle, reach.bytes.clone(), party.thread.index);
    }

    /// Either access may be the second to run, so the report goes to the second in the source.
    #[cold]
    fn report_race(&mut self, reach: &Reach, mut parties: [Party; 2]) {
        parties.sort_by_key(|party| std::cmp::Reverse(self.code.spans[party.site]));
        self.findings.add(Kind::Race, parties.map(|party| party.site), 1, || {
            let memory = self.memories.get(reach.handle).describe();
            Fault::Race { memory, offset: reach.bytes.start, parties }
        });
    }
}

impl Wave {
    /// The lanes whose guard is true.
    fn guarded(&self, place: &Place, site: Site, machine: &mut Machine<'_>) -> Mask {
        let lanes = mask::of(self.registers.lanes(place.guard), |ok| ok != 0) & self.active;
        self.depend_on(&[place.memory, place.index, place.guard], lanes, site, machine);
        self.depend_on(&[place.guard], self.active & !lanes, site, machine);
        lanes
    }

    /// The scalar that lies `nth` after a place.
    #[inline]
    fn reach(&self, place: &Place, nth: usize, lane: usize) -> Reach {
        let (index, size) = (self.registers.get(place.index, lane), place.scalar.size() as usize);
        let start = (index as usize).saturating_add(nth).saturating_mul(size);
        let handle = self.registers.get(place.memory, lane);
        Reach { lane, handle, bytes: start..start.saturating_add(size) }
    }

    #[inline]
    fn bytes<'s>(
        &'s self,
        reach: &Reach,
        site: Site,
        machine: &'s Machine<'_>,
    ) -> Result<Bytes<'s>, Diagnostic> {
        let whole = machine.memories.bytes(reach.handle, &self.private, reach.lane);
        let part =
            whole.part(reach.bytes.start, reach.bytes.len()).filter(|_| !reach.bytes.is_empty());
        part.ok_or_else(|| machine.miscompiled(site, "an access out of bounds has no guard"))
    }

    pub fn read(
        &mut self,
        place: &Place,
        results: &[Reg],
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<(), Diagnostic> {
        let (lanes, touch) = (self.guarded(place, site, machine), Touch::read(place.access));
        for (nth, &result) in results.iter().enumerate() {
            self.registers.define(result).fill(0);
            for lane in mask::lanes(lanes) {
                let reach = self.reach(place, nth, lane);
                let bytes = self.bytes(&reach, site, machine)?;
                let (value, taint) = (bytes.load(), bytes.taint());
                self.registers.set(result, lane, value);
                if taint.bits != 0 {
                    let taint = machine.origins.read(taint, site, reach.handle);
                    self.registers.set_taint(result, lane, taint);
                }
                let party = Party { touch, thread: self.thread(lane), site };
                machine.touch(&reach, party);
                if place.access == Access::Coherent {
                    machine.acquire(&reach, party);
                }
            }
        }
        Ok(())
    }

    pub fn write(
        &self,
        place: &Place,
        values: &[Reg],
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<(), Diagnostic> {
        let (lanes, touch) = (self.guarded(place, site, machine), Touch::write(place.access));
        let mut escaped = 0;
        for lane in mask::lanes(lanes) {
            for (nth, &reg) in values.iter().enumerate() {
                let reach = self.reach(place, nth, lane);
                let (bytes, value) =
                    (self.bytes(&reach, site, machine)?, self.registers.get(reg, lane));
                let (changes, taint) = (bytes.load() != value, self.registers.taint(reg, lane));
                if taint.bits != 0 && !bytes.keeps_taints() {
                    escaped |= 1 << lane;
                }
                bytes.store(value, taint);
                machine.memory_changed |= changes;
                machine.touch(&reach, Party { touch, thread: self.thread(lane), site });
            }
        }
        self.depend_on(values, escaped, site, machine);
        Ok(())
    }

    pub fn update(
        &mut self,
        place: &Place,
        op: AtomicOp,
        operands: [Reg; 2],
        result: Reg,
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<(), Diagnostic> {
        let (lanes, combiner) = (self.guarded(place, site, machine), op.combiner());
        self.depend_on(&operands, lanes, site, machine);
        self.registers.define(result).fill(0);
        for lane in mask::lanes(lanes) {
            let reach = self.reach(place, 0, lane);
            let bytes = self.bytes(&reach, site, machine)?;
            let (old, taint) = (bytes.load(), bytes.taint());
            let [operand, replacement] = operands.map(|reg| self.registers.get(reg, lane));
            let combined = |op| eval::scalar(op, place.scalar, place.scalar, &[old, operand]);
            let new = match op {
                AtomicOp::CompareExchange if old == operand => replacement,
                AtomicOp::CompareExchange => old,
                _ => combiner.and_then(combined).unwrap_or(operand),
            };
            bytes.store(new, Taint::NONE);
            machine.memory_changed |= new != old;
            self.registers.set(result, lane, old);
            let party = Party { touch: Touch::CoherentWrite, thread: self.thread(lane), site };
            if taint.bits != 0 {
                let taint = machine.origins.read(taint, site, reach.handle);
                match op {
                    AtomicOp::Exchange => self.registers.set_taint(result, lane, taint),
                    _ => machine.report_unwritten(taint, party.thread, site),
                }
            }
            machine.touch(&reach, party);
            machine.acquire(&reach, party);
        }
        Ok(())
    }

    pub fn clear(&self, memory: Reg, machine: &Machine<'_>) {
        for lane in mask::lanes(self.active) {
            machine.memories.bytes(self.registers.get(memory, lane), &self.private, lane).clear();
        }
    }
}
