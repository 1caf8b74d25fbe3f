//! An entry point on a device, and how it is launched or called with its arguments.

mod variants;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use raddle_ir::interface::{Binding, Interface, Parameter};

use crate::cancel::NEVER;
use crate::device::Launch;
use crate::host::{Call, Ending};
use crate::invocation::{Callee, Plan};
use crate::log::{self, Log};
use crate::signature::Signature;
use crate::table::{Slot, has_aliases};
use crate::{
    Argument, Arguments, Cancel, Checkpoint, Device, Diagnostics, Error, Extent, Invocation, Module,
};
use variants::Variants;
pub(crate) use variants::{Compiled, Variant};

/// From this size on, a buffer's offsets do not all fit 31 bits once an access's width is added.
pub(crate) const WIDE_BYTES: usize = (2 << 30) - (64 << 10);

/// What a launch that went well has to tell.
#[derive(Clone, Debug)]
pub struct Report {
    /// What the threads printed, in the order of their ids.
    pub printed: String,
    /// From the start of the launch to its end, without compiling or copying.
    pub elapsed: Duration,
}

/// An entry point on a device: a compute shader, an exported function, a script or a Diderot program.
///
/// Its code is compiled by the first launch, and again for arguments of a new kind: buffers that
/// overlap or are very large, other formats and samplers, or another small count of a loop's trips.
/// Many threads may use it at once.
pub struct Kernel {
    pub(crate) variants: Variants,
    /// How plain arguments reach its code with no work at all, if they can.
    pub(crate) plan: Option<Plan>,
    /// The size that the log has grown to.
    log_words: AtomicUsize,
}

impl Kernel {
    pub(crate) fn new(
        module: &Module,
        entry: Option<&str>,
        device: &Device,
    ) -> Result<Self, Error> {
        let variants = Variants::new(module, entry, device)?;
        let plan = Plan::new(&variants.signature, device);
        Ok(Self { variants, plan, log_words: AtomicUsize::new(log::FIRST_WORDS) })
    }

    pub(crate) fn signature(&self) -> &Arc<Signature> {
        &self.variants.signature
    }

    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.variants.device
    }

    /// The threads of a group, on each axis.
    pub fn group_size(&self) -> [u32; 3] {
        self.signature().group_size
    }

    /// Its parameters, which include all the module's global ones, and its outputs.
    pub fn interface(&self) -> &Interface {
        &self.signature().interface
    }

    /// Whether the entry point reaches a parameter. Any other needs no value.
    pub fn reaches(&self, parameter: &Parameter) -> bool {
        self.signature().reaches(parameter)
    }

    /// Whether the entry point may write a buffer or texture.
    pub fn writes(&self, parameter: &Parameter) -> bool {
        matches!(parameter.binding, Binding::Buffer { slot, writable: true, .. } if self.signature().may_write(slot))
    }

    /// Whether it is a script, an exported function or a Diderot program: called, and not launched.
    pub fn is_host_code(&self) -> bool {
        self.signature().is_host_code
    }

    /// What the front end had to say of the program.
    pub fn warnings(&self) -> Diagnostics {
        self.signature().warnings()
    }

    /// The time spent so far between source and launchable code, without that of loading LLVM.
    pub fn compile_time(&self) -> Duration {
        self.variants.compile_time()
    }

    /// Starts a launch or a call, whose arguments may be borrowed.
    #[inline]
    pub fn invoke(&self) -> Invocation<'_> {
        Invocation::new(Callee::Kernel(self))
    }

    /// Launches only if that is sure to take a few microseconds at most, and else gives `None`.
    ///
    /// It spares a caller whatever it does to get ready for a wait, such as releasing a lock or
    /// moving to another thread. The kernel must be for `cpu`, be compiled already, and have no
    /// loop, `printf` or `assert`. The arguments are as for [`Invocation::arg`].
    #[inline]
    pub fn launch_if_brief(
        &self,
        arguments: &mut [(&str, Argument)],
        extent: Extent,
    ) -> Option<Result<(), Error>> {
        self.plan.as_ref()?.launch_if_brief(self, arguments, extent)
    }

    /// Arguments that last from launch to launch. Only the parameters with defaults have values.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for them.
    pub fn arguments(&self) -> Result<Arguments, Error> {
        Arguments::new(self.signature().clone())
    }

    /// Runs a compute shader to its end.
    ///
    /// # Errors
    ///
    /// As for [`Invocation::launch`].
    pub fn launch(&self, arguments: &Arguments, extent: Extent) -> Result<Report, Error> {
        self.launch_until(arguments, extent, &NEVER)
    }

    /// Runs host code to its end, and gives the time that took, without compiling or copying.
    /// What it prints goes to `out` as it comes. Its outputs can then be read from `arguments`.
    ///
    /// # Errors
    ///
    /// As for [`Invocation::call`].
    pub fn call(
        &self,
        arguments: &mut Arguments,
        out: &mut (dyn io::Write + Send),
    ) -> Result<Duration, Error> {
        self.call_until(arguments, out, &NEVER)
    }

    pub(crate) fn launch_until(
        &self,
        arguments: &Arguments,
        extent: Extent,
        cancel: &Cancel,
    ) -> Result<Report, Error> {
        let signature = self.signature();
        let (uniforms, mut slots) = arguments.for_launch(self)?;
        let groups = self.groups(arguments, extent)?;
        let launch = Launch { groups, uniforms, sources: &signature.sources, cancel };
        let Compiled::Kernel(code, messages) =
            self.variants.for_launch(self.variant(arguments, &slots), &launch)?
        else {
            return Err(Error::Input("host code is called, not launched".into()));
        };
        let mut log = Log::new(self.device(), self.log_words.load(Ordering::Relaxed));
        let slot = signature.interface.slots as usize;
        let (elapsed, heard) = log.launch(&**code, messages, &launch, &mut slots, slot)?;
        self.log_words.fetch_max(log.words(), Ordering::Relaxed);
        let printed = heard.printed;
        match heard.faults.is_empty() {
            true => Ok(Report { printed, elapsed }),
            false => Err(Error::Faulted { faults: signature.locate(heard.faults), printed }),
        }
    }

    pub(crate) fn call_until(
        &self,
        arguments: &mut Arguments,
        out: &mut (dyn io::Write + Send),
        cancel: &Cancel,
    ) -> Result<Duration, Error> {
        arguments.load_defaults()?;
        arguments.clear_outputs()?;
        let (device, signature) = (self.device(), &**self.signature());
        let (uniforms, slots) = arguments.for_launch(self)?;
        let mut variant = self.variant(arguments, &slots);
        variant.wide_indices |= arguments.has_wide_shape();
        let inputs = (!variant.wide_indices).then(|| arguments.checkpoint()).transpose()?;
        let watcher = arguments.watcher();
        let mut call = Call { device, signature, uniforms, slots: &slots, out, watcher, cancel };
        let mut skipped = 0;
        loop {
            let Compiled::Host(program) = self.variants.get(&variant)? else {
                return Err(Error::Input("a kernel is launched, not called".into()));
            };
            match program.run(&mut call, skipped)? {
                Ending::TooWide { printed } => (variant.wide_indices, skipped) = (true, printed),
                Ending::Finished { outputs, elapsed } => {
                    arguments.set_outputs(outputs);
                    return Ok(elapsed);
                }
            }
            inputs.iter().try_for_each(Checkpoint::restore)?;
        }
    }

    pub(crate) fn groups(&self, arguments: &Arguments, extent: Extent) -> Result<[u32; 3], Error> {
        let output = || Extent::covering(&arguments.first_written_shape().unwrap_or_default());
        extent.groups(self.signature(), output)
    }

    fn variant(&self, arguments: &Arguments, slots: &[Slot]) -> Variant {
        let is_wide = slots.iter().any(|slot| slot.buffer.size() >= WIDE_BYTES);
        Variant {
            wide_indices: self.variants.target.wide_indices || is_wide,
            aliasing: has_aliases(slots),
            modes: arguments.modes(),
            counts: Vec::new(),
        }
    }
}
