//! Gives compiled code the stack that it may need, whatever thread calls it.

/// Room for the frames of some code.
#[derive(Clone, Copy, Debug)]
pub struct Stack(usize);

impl Stack {
    /// Arrays lie in scratch memory and nothing recurses, so frames hold little but spilled
    /// registers. No instruction stores more than 16 bytes for each byte of its own.
    pub(super) fn for_code(bytes: usize) -> Self {
        const FOR_THE_RUNTIME: usize = 64 << 10;
        Self(16 * bytes + FOR_THE_RUNTIME)
    }

    /// Runs `work` on the thread's own stack if that has the room, and otherwise on a new one.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        stacker::maybe_grow(self.0, self.0, work)
    }
}
