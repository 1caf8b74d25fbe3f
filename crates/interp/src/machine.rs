//! Runs the groups of a launch one after another, and the waves of a group in turn.

use std::sync::atomic::{AtomicBool, Ordering};

use raddle_ir::{Diagnostic, Module};
use rustc_hash::FxHashSet;

use crate::barriers::{self, Attendance, Skip};
use crate::code::{Code, Site};
use crate::findings::{Fault, Findings};
use crate::memory::Memories;
use crate::order::Order;
use crate::races::Races;
use crate::threads::{Thread, Threads};
use crate::unwritten::{Origins, Taint};
use crate::wave::{Pause, Wave};
use crate::{Kind, Launch};

/// How many states of a group are kept in the search for one that comes back.
const STATES_KEPT: usize = 1 << 12;

/// All that the waves of a launch share.
pub struct Machine<'a> {
    pub code: &'a Code,
    pub threads: Threads,
    pub memories: Memories<'a>,
    pub order: Order,
    pub races: Races,
    pub origins: Origins,
    pub findings: Findings,
    pub group: u64,
    /// For each wave of the group.
    pub attendance: Vec<Attendance>,
    /// Set by a write that leaves memory different.
    pub memory_changed: bool,
    /// Waves that have ended, whose registers the next can use while they are still in the cache.
    spare: Vec<Wave>,
    stop: &'a AtomicBool,
}

impl<'a> Machine<'a> {
    pub fn new(module: &'a Module, code: &'a Code, launch: &Launch<'a>, threads: Threads) -> Self {
        let memories = Memories::new(module, launch);
        let races = match launch.allowed.contains(&Kind::Race) {
            true => Races::ignored(),
            false => Races::new(module, &memories),
        };
        let waves = threads.per_group().div_ceil(threads.wave_size);
        Machine {
            code,
            memories,
            races,
            order: Order::new(threads.per_group(), threads.wave_size),
            origins: Origins::new(),
            findings: Findings::new(threads.clone(), launch.allowed),
            group: 0,
            attendance: (0..waves).map(|_| Attendance::default()).collect(),
            memory_changed: false,
            spare: Vec::new(),
            stop: launch.stop,
            threads,
        }
    }

    pub fn run(&mut self) -> Result<(), Diagnostic> {
        for group in 0..self.threads.group_count() {
            self.group = group;
            self.order.start_group();
            self.memories.start_group();
            self.run_group()?;
        }
        Ok(())
    }

    fn run_group(&mut self) -> Result<(), Diagnostic> {
        let (mut running, mut spinning) = (Vec::new(), None);
        for index in 0..self.attendance.len() {
            let mut wave = self.spare.pop().unwrap_or_else(|| Wave::new(self));
            wave.start(index, self);
            self.advance(wave, &mut running, &mut spinning)?;
        }
        let mut states = FxHashSet::default();
        while !running.is_empty() {
            if self.attendance.iter().filter(|wave| wave.is_waiting()).count() == running.len() {
                self.open_barrier();
            }
            if let Some((site, thread)) = spinning.take() {
                if std::mem::take(&mut self.memory_changed) || states.len() == STATES_KEPT {
                    states.clear();
                } else if !states.insert(Wave::fingerprint(&running)) {
                    return Err(self.endless_loop(site, thread));
                }
            }
            for wave in std::mem::take(&mut running) {
                self.advance(wave, &mut running, &mut spinning)?;
            }
        }
        Ok(())
    }

    /// Gives a wave its turn, unless it waits at a barrier.
    fn advance(
        &mut self,
        mut wave: Wave,
        running: &mut Vec<Wave>,
        spinning: &mut Option<(Site, Thread)>,
    ) -> Result<(), Diagnostic> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Diagnostic::error(Default::default(), "the launch was stopped"));
        }
        if !self.attendance[wave.index].is_waiting() {
            match wave.run(self)? {
                Pause::End => {
                    self.spare.push(wave);
                    return Ok(());
                }
                Pause::Loop(site) => _ = spinning.get_or_insert((site, wave.first_active())),
                Pause::Barrier => {}
            }
        }
        running.push(wave);
        Ok(())
    }

    fn open_barrier(&mut self) {
        self.report_skips(barriers::skipped_by_waves(&self.attendance, self.code));
        self.attendance.iter_mut().for_each(Attendance::resume);
        self.order.barrier();
    }

    pub fn report_skips(&mut self, skips: Vec<Skip>) {
        for Skip { barrier, present, absent } in skips {
            let [present, absent] =
                [present, absent].map(|index| Thread { group: self.group, index });
            let sites = [self.code.steps[barrier].1; 2];
            self.findings.add(Kind::Barrier, sites, 1, || Fault::Barrier { present, absent });
        }
    }

    pub fn report_unwritten(&mut self, taint: Taint, thread: Thread, outcome: Site) {
        let origin = self.origins.of(taint);
        self.findings.add(Kind::Unwritten, [origin.first_use.unwrap_or(outcome); 2], 1, || {
            let read =
                origin.read.map(|(site, handle)| (site, self.memories.get(handle).describe()));
            Fault::Unwritten { thread, read, outcome }
        });
    }

    fn endless_loop(&self, site: Site, thread: Thread) -> Diagnostic {
        let thread = self.threads.describe(thread);
        Diagnostic::error(self.code.spans[site], "endless loop: nothing can change what it tests")
            .with_note(format!("{thread} is caught in it, so the launch was stopped"))
            .with_help("a thread cannot wait for a later group, or for a lane of its own wave")
    }

    /// The error for IR that breaks a promise which the verifier cannot check.
    pub fn miscompiled(&self, site: Site, problem: &str) -> Diagnostic {
        Diagnostic::error(self.code.spans[site], format!("internal compiler error: {problem}"))
    }
}
