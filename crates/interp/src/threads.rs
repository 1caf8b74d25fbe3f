//! Where each thread lies in a launch.

use raddle_ir::{Builtin, Kernel};

const DEFAULT_WAVE_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Its group's place in the launch, with x counting fastest.
    pub group: u64,
    /// Its place in the group, likewise.
    pub index: usize,
}

/// The shape of a launch.
#[derive(Clone)]
pub struct Threads {
    groups: [u32; 3],
    group_size: [u32; 3],
    pub wave_size: usize,
    /// The position in its group of each index.
    locals: Vec<[u32; 3]>,
}

fn position(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [index % width, index / width % height, index / width / height].map(|at| at as u32)
}

fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Threads {
    pub fn new(kernel: &Kernel, groups: [u32; 3]) -> Threads {
        let group_size = kernel.group_size;
        let locals = (0..volume(group_size)).map(|index| position(index, group_size)).collect();
        let wave_size = kernel.wave_size.unwrap_or(DEFAULT_WAVE_SIZE) as usize;
        Threads { groups, group_size, wave_size, locals }
    }

    pub fn group_count(&self) -> u64 {
        volume(self.groups)
    }

    pub fn per_group(&self) -> usize {
        self.locals.len()
    }

    /// How many lanes the wave has whose first thread has this index.
    pub fn lanes_from(&self, first: usize) -> usize {
        self.wave_size.min(self.per_group() - first)
    }

    /// Gives a builtin's value for each thread of the wave that starts with `first`.
    pub fn query(&self, builtin: Builtin, first: Thread, values: &mut [u64]) {
        let group = position(first.group, self.groups);
        let mut along = |axis: usize, origin: u32| {
            for (value, local) in values.iter_mut().zip(&self.locals[first.index..]) {
                *value = origin.wrapping_add(local[axis]).into();
            }
        };
        if let Some(axis) = builtin.axis_in(Builtin::GLOBAL) {
            along(axis, group[axis].wrapping_mul(self.group_size[axis]));
        } else if let Some(axis) = builtin.axis_in(Builtin::LOCAL) {
            along(axis, 0);
        } else if let Some(axis) = builtin.axis_in(Builtin::GROUP) {
            values.fill(group[axis].into());
        } else if let Some(axis) = builtin.axis_in(Builtin::GROUP_COUNT) {
            values.fill(self.groups[axis].into());
        } else {
            let origin = if builtin == Builtin::LocalIndex { first.index as u64 } else { 0 };
            values.iter_mut().zip(origin..).for_each(|(value, index)| *value = index);
        }
    }

    /// A thread as a message names it: by its `SV_DispatchThreadID` and `SV_GroupID`.
    pub fn describe(&self, thread: Thread) -> String {
        let (group @ [i, j, k], local) =
            (position(thread.group, self.groups), self.locals[thread.index]);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            u64::from(group[axis]) * u64::from(self.group_size[axis]) + u64::from(local[axis])
        });
        format!("thread ({x}, {y}, {z}) in group ({i}, {j}, {k})")
    }
}
