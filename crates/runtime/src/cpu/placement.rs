//! Keeps a thread that has just been woken off the core of the one that woke it.
//!
//! In a virtual machine Linux often takes an idle core for one that is unavailable, and queues the
//! woken thread behind its waker. The two then share a core for many milliseconds.

/// Where a thread was when it woke another.
#[derive(Clone, Copy)]
pub(super) struct Waker {
    #[cfg(target_os = "linux")]
    core: usize,
}

#[cfg(target_os = "linux")]
impl Waker {
    /// Calls `wake`, and lets any thread that it queues on this core run, so that it can leave.
    pub fn run(wake: impl FnOnce(Waker)) {
        wake(Waker { core: rustix::thread::sched_getcpu() });
        std::thread::yield_now();
    }

    /// Moves the woken thread to another of its cores, if need be. It is not pinned there.
    pub fn make_way(self) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
        if sched_getcpu() == self.core
            && self.core < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.core);
            // With no other core, this fails and the thread stays.
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Waker {
    pub fn run(wake: impl FnOnce(Waker)) {
        wake(Waker {});
    }

    pub fn make_way(self) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::sched_getaffinity;

    use super::*;

    #[test]
    fn a_thread_that_makes_way_keeps_all_its_cores() {
        let before = sched_getaffinity(None).unwrap();
        Waker::run(Waker::make_way);
        assert_eq!(sched_getaffinity(None).unwrap(), before);
    }
}
