//! State that a forked child must not inherit.

use std::{mem, process};

/// A value of which each process has its own.
///
/// A child of `fork` has none of its parent's other threads, so it must not wait for a pool of
/// them, or for a lock that one of them held.
#[derive(Default)]
pub struct PerProcess<T>(boxcar::Vec<(u32, T)>);

impl<T: Default> PerProcess<T> {
    /// Threads that are the first to ask at the same moment may each get a value of their own.
    pub fn get(&self) -> &T {
        let id = process::id();
        match self.0.iter().find(|(_, (owner, _))| *owner == id) {
            Some((_, (_, value))) => value,
            None => &self.0[self.0.push((id, T::default()))].1,
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // Even dropping a parent's value may wait for its threads.
        let values = mem::take(&mut self.0).into_iter();
        values.filter(|(owner, _)| *owner != process::id()).for_each(mem::forget);
    }
}
