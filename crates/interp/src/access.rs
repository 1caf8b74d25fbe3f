//! A wave's reads, writes and atomic updates of memory.
//!
//! Each is done for a run of lanes that name one memory, in two steps: moving the values, and then
//! looking for races.

use raddle_ir::{Access, AtomicOp, Diagnostic, eval};

use crate::Kind;
use crate::code::{Place, Reg, Site};
use crate::findings::Fault;
use crate::machine::Machine;
use crate::mask::{self, Mask};
use crate::memory::{Bytes, Opened};
use crate::races::{Party, Touch};
use crate::unwritten::Taint;
use crate::wave::Wave;

/// What an instruction does at its place.
#[derive(Clone, Copy)]
pub enum Deed<'a> {
    Read(&'a [Reg]),
    Write(&'a [Reg]),
    Update { op: AtomicOp, operands: [Reg; 2], result: Reg },
}

/// Some lanes' accesses to one memory, whose scalars have `SIZE` bytes.
#[derive(Clone, Copy)]
struct Run<const SIZE: usize> {
    handle: u64,
    lanes: Mask,
    index: Reg,
    site: Site,
}

/// An access lay outside its memory, though its guard was true.
struct Unguarded;

/// The scalar that lies `nth` after an index.
#[inline(always)]
fn scalar<const SIZE: usize>(
    memory: Opened<'_>,
    lane: usize,
    index: u64,
    nth: usize,
) -> Result<Bytes<'_>, Unguarded> {
    let start = (index as usize).saturating_add(nth).saturating_mul(SIZE);
    memory.part(lane, start, SIZE).ok_or(Unguarded)
}

impl Machine<'_> {
    /// Either access may be the second to run, so the report goes to the second in the source.
    fn report_race(&mut self, handle: u64, offset: usize, mut parties: [Party; 2]) {
        parties.sort_by_key(|party| std::cmp::Reverse(self.code.spans[party.site]));
        self.findings.add(Kind::Race, parties.map(|party| party.site), 1, || Fault::Race {
            memory: self.memories.get(handle).describe(),
            offset,
            parties,
        });
    }
}

impl Wave {
    pub fn access(
        &mut self,
        place: &Place,
        deed: Deed<'_>,
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<(), Diagnostic> {
        let done = match place.scalar.size() {
            1 => self.access_sized::<1>(place, deed, site, machine),
            2 => self.access_sized::<2>(place, deed, site, machine),
            4 => self.access_sized::<4>(place, deed, site, machine),
            _ => self.access_sized::<8>(place, deed, site, machine),
        };
        done.map_err(|Unguarded| machine.miscompiled(site, "an access out of bounds has no guard"))
    }

    fn access_sized<const SIZE: usize>(
        &mut self,
        place: &Place,
        deed: Deed<'_>,
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<(), Unguarded> {
        let mut left = self.active & !self.registers.holding(place.guard, 0);
        self.depend_on(&[place.memory, place.index, place.guard], left, site, machine);
        self.depend_on(&[place.guard], self.active & !left, site, machine);
        match deed {
            Deed::Read(results) => {
                results.iter().for_each(|&reg| self.registers.define(reg).fill(0))
            }
            Deed::Write(_) => {}
            Deed::Update { operands, result, .. } => {
                self.depend_on(&operands, left, site, machine);
                self.registers.define(result).fill(0);
            }
        }
        while left != 0 {
            let (handle, lanes) = self.first_alike(place.memory, left);
            let run = Run::<SIZE> { handle, lanes, index: place.index, site };
            match deed {
                Deed::Read(results) => self.read(run, results, machine)?,
                Deed::Write(values) => self.write(run, values, machine)?,
                Deed::Update { op, operands, result } => {
                    self.update(run, place, op, operands, result, machine)?;
                }
            }
            self.find_races(run, place.access, deed, machine);
            left &= !lanes;
        }
        Ok(())
    }

    fn read<const SIZE: usize>(
        &mut self,
        run: Run<SIZE>,
        results: &[Reg],
        machine: &mut Machine<'_>,
    ) -> Result<(), Unguarded> {
        let (first, alike) = self.first_alike(run.index, run.lanes);
        let memory = machine.memories.open(run.handle, &self.private);
        for (nth, &result) in results.iter().enumerate() {
            if alike == run.lanes && memory.is_always_written() {
                self.registers.fill(result, alike, scalar::<SIZE>(memory, 0, first, nth)?.load());
                continue;
            }
            for lane in mask::lanes(run.lanes) {
                let bytes = scalar::<SIZE>(memory, lane, self.registers.get(run.index, lane), nth)?;
                self.registers.set(result, lane, bytes.load());
                let taint = bytes.taint();
                if taint.bits != 0 {
                    let taint = machine.origins.read(taint, run.site, run.handle);
                    self.registers.set_taint(result, lane, taint);
                }
            }
        }
        Ok(())
    }

    fn write<const SIZE: usize>(
        &self,
        run: Run<SIZE>,
        values: &[Reg],
        machine: &mut Machine<'_>,
    ) -> Result<(), Unguarded> {
        let memory = machine.memories.open(run.handle, &self.private);
        for lane in mask::lanes(run.lanes) {
            for (nth, &reg) in values.iter().enumerate() {
                let bytes = scalar::<SIZE>(memory, lane, self.registers.get(run.index, lane), nth)?;
                let value = self.registers.get(reg, lane);
                machine.memory_changed |= bytes.load() != value;
                bytes.store(value, self.registers.taint(reg, lane));
            }
        }
        if memory.is_always_written() {
            self.depend_on(values, run.lanes, run.site, machine);
        }
        Ok(())
    }

    fn update<const SIZE: usize>(
        &mut self,
        run: Run<SIZE>,
        place: &Place,
        op: AtomicOp,
        operands: [Reg; 2],
        result: Reg,
        machine: &mut Machine<'_>,
    ) -> Result<(), Unguarded> {
        for lane in mask::lanes(run.lanes) {
            let memory = machine.memories.open(run.handle, &self.private);
            let bytes = scalar::<SIZE>(memory, lane, self.registers.get(run.index, lane), 0)?;
            let (old, taint) = (bytes.load(), bytes.taint());
            let [operand, replacement] = operands.map(|reg| self.registers.get(reg, lane));
            let combined = |op| eval::scalar(op, place.scalar, place.scalar, &[old, operand]);
            let new = match op {
                AtomicOp::CompareExchange if old == operand => replacement,
                AtomicOp::CompareExchange => old,
                _ => op.combiner().and_then(combined).unwrap_or(operand),
            };
            bytes.store(new, Taint::NONE);
            machine.memory_changed |= new != old;
            self.registers.set(result, lane, old);
            if taint.bits != 0 {
                let taint = machine.origins.read(taint, run.site, run.handle);
                match op {
                    AtomicOp::Exchange => self.registers.set_taint(result, lane, taint),
                    _ => machine.report_unwritten(taint, self.thread(lane), run.site),
                }
            }
        }
        Ok(())
    }

    fn find_races<const SIZE: usize>(
        &self,
        Run { handle, lanes, index, site }: Run<SIZE>,
        access: Access,
        deed: Deed<'_>,
        machine: &mut Machine<'_>,
    ) {
        let (touch, scalars) = match deed {
            Deed::Read(results) => (Touch::read(access), results.len()),
            Deed::Write(values) => (Touch::write(access), values.len()),
            Deed::Update { .. } => (Touch::CoherentWrite, 1),
        };
        let acquires = access == Access::Coherent && !matches!(deed, Deed::Write(_));
        let Some(mut watch) = machine.races.watch(&mut machine.order, handle, touch, site) else {
            return;
        };
        let (indices, mut races) = (self.registers.lanes(index), Vec::new());
        for lane in mask::lanes(lanes) {
            let thread = self.thread(lane);
            for nth in 0..scalars {
                let start = (indices[lane] as usize + nth) * SIZE;
                if let Some(rival) = watch.touch(start..start + SIZE, thread.index) {
                    races.push((start, [Party { touch, thread, site }, rival]));
                }
                // After the touch: what an access learns by luck does not put that access in order.
                if acquires {
                    watch.acquire(start..start + SIZE, thread.index);
                }
            }
        }
        drop(watch);
        races.into_iter().for_each(|(start, parties)| machine.report_race(handle, start, parties));
    }

    pub fn clear(&self, memory: Reg, machine: &Machine<'_>) {
        for lane in mask::lanes(self.active) {
            let handle = self.registers.get(memory, lane);
            machine.memories.open(handle, &self.private).whole(lane).clear();
        }
    }
}
