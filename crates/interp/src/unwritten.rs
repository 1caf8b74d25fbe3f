//! Follows the bits that nothing has written through the operations that take them.
//!
//! They are reported only where they decide a branch or an address or land in a buffer, so copies
//! and results that are thrown away cost nothing. The report points at the first operation that
//! computed with them.

use raddle_ir::{Op, eval};
use rustc_hash::FxHashMap;

use crate::code::{Compute, Site};

/// The unwritten bits of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Taint {
    pub bits: u64,
    /// An index into [`Origins`].
    pub origin: u32,
}

impl Taint {
    pub const NONE: Taint = Taint { bits: 0, origin: 0 };
    /// Wholly unwritten, and not yet read from memory or used.
    pub const FRESH: Taint = Taint { bits: u64::MAX, origin: 0 };
}

/// The story of some unwritten bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// Where they were first read from memory, and that memory's handle.
    pub read: Option<(Site, u64)>,
    pub first_use: Option<Site>,
}

pub struct Origins {
    all: Vec<Origin>,
    indices: FxHashMap<Origin, u32>,
}

impl Origins {
    /// Memory keeps an index beside each byte's bits, in one word.
    const LIMIT: usize = 1 << 24;

    pub fn new() -> Origins {
        Origins {
            all: vec![Origin::default()],
            indices: [(Origin::default(), 0)].into_iter().collect(),
        }
    }

    pub fn of(&self, taint: Taint) -> Origin {
        self.all[taint.origin as usize]
    }

    fn amend(&mut self, taint: Taint, change: impl FnOnce(&mut Origin)) -> Taint {
        if self.all.len() == Self::LIMIT {
            return taint;
        }
        let mut origin = self.of(taint);
        change(&mut origin);
        let origin = *self.indices.entry(origin).or_insert_with(|| {
            self.all.push(origin);
            self.all.len() as u32 - 1
        });
        Taint { origin, ..taint }
    }

    pub fn read(&mut self, taint: Taint, site: Site, memory: u64) -> Taint {
        self.amend(taint, |origin| _ = origin.read.get_or_insert((site, memory)))
    }

    pub fn used(&mut self, taint: Taint, site: Site) -> Taint {
        self.amend(taint, |origin| _ = origin.first_use.get_or_insert(site))
    }

    /// The taint of an operation's result in one lane.
    pub fn through(
        &mut self,
        compute: &Compute,
        values: [u64; 3],
        taints: [Taint; 3],
        site: Site,
    ) -> Taint {
        let (Compute { op, from, to, .. }, [x, y, _]) = (compute, values);
        let [a, b, _] = taints.map(|taint| taint.bits & from.ones());
        let moved = |args: &[u64]| eval::scalar(*op, *from, *to, args).unwrap_or(u64::MAX);
        let bits = match op {
            Op::Select if a == 0 => return if x != 0 { taints[1] } else { taints[2] },
            Op::Bitcast | Op::ZExt | Op::SExt | Op::Narrow => {
                return Taint { bits: moved(&[a]), ..taints[0] };
            }
            Op::And => (a | b) & (a | x) & (b | y),
            Op::Or => (a | b) & (a | !x) & (b | !y),
            Op::Xor => a | b,
            Op::Shl | Op::LShr | Op::AShr if b == 0 => moved(&[a, y]),
            _ => to.ones(),
        };
        let source = taints.into_iter().find(|taint| taint.bits != 0).unwrap_or(Taint::NONE);
        self.used(Taint { bits, ..source }, site)
    }
}
