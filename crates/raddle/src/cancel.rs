//! Stops launches from outside.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;

/// A flag that ends the invocations that are [`cancelled_by`](crate::Invocation::cancelled_by) it.
///
/// On `cpu` and `check` they end promptly, even from an endless loop. A GPU finishes the launch
/// that it has begun. What they were writing is left partly written.
#[derive(Debug, Default)]
pub struct Cancel(pub(crate) AtomicBool);

/// For what cannot be cancelled.
pub(crate) static NEVER: Cancel = Cancel::new();

impl Cancel {
    /// A flag that is not set.
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    /// Sets the flag. It is one atomic store, so any thread or a signal handler may call it.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Clears the flag. The invocations that it cancelled must have returned: one that has not
    /// may take its unfinished work for finished.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
