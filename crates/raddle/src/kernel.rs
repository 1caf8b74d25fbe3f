//! An entry point on a device: its variants, each compiled when a launch first needs it.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use raddle_ir::{DeviceKind, Message, MessageKind};
use raddle_passes::Target;
use raddle_runtime::Memory;
use serde::{Deserialize, Serialize};

use crate::cache::Entry;
use crate::device::{Executable, Launch, Outcome};
use crate::files::Fingerprint;
use crate::host::{self, Call, Ending};
use crate::log::{self, Heard};
use crate::module::on_large_stack;
use crate::signature::Signature;
use crate::table::{Slot, Table, has_aliases};
use crate::{Arguments, Checkpoint, Device, Diagnostics, Error, Module};

/// From this size on, a buffer's offsets do not all fit 31 bits once an access's width is added.
pub(crate) const WIDE_BYTES: usize = (2 << 30) - (64 << 10);

/// The size of a launch, on the axes x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Groups([u64; 3]),
    /// Enough whole groups to cover these threads.
    Threads([u64; 3]),
}

#[derive(Clone, Debug)]
pub struct Report {
    /// What the threads printed, in the order of their ids.
    pub printed: String,
    /// From the start of the launch to its end, without compiling or copying.
    pub elapsed: Duration,
}

pub struct Kernel {
    module: Module,
    entry: Option<String>,
    device: Device,
    target: Target,
    signature: Arc<Signature>,
    cached: Option<Entry>,
    state: Mutex<State>,
    /// The size that the log has grown to.
    log_words: AtomicUsize,
}

struct State {
    /// The front end's work. A kernel from the cache has none until it needs a new variant.
    lowered: Option<raddle_ir::Module>,
    saved: BTreeMap<Variant, Saved>,
    loaded: BTreeMap<Variant, Arc<Compiled>>,
    compile_time: Duration,
}

/// What code is compiled for that only the arguments tell.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Variant {
    wide_indices: bool,
    aliasing: bool,
    /// The formats of textures and the settings of samplers, by slot.
    modes: Vec<(u32, Vec<u8>)>,
}

enum Compiled {
    /// With what its threads can send, which is nothing if it has no log.
    Kernel(Box<dyn Executable>, Vec<Message>),
    Host(host::Program),
}

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    code: Vec<u8>,
    messages: Vec<Message>,
}

/// What the compile cache holds of a kernel.
#[derive(Serialize, Deserialize)]
struct Record {
    files: Vec<Fingerprint>,
    signature: Arc<Signature>,
    variants: BTreeMap<Variant, Saved>,
}

/// What these locks guard is whole at every step, so a panic elsewhere does not spoil it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Compiled {
    fn save(&self) -> Option<Saved> {
        Some(match self {
            Self::Kernel(code, messages) => {
                Saved { code: code.save()?, messages: messages.clone() }
            }
            Self::Host(program) => Saved { code: program.save()?, messages: Vec::new() },
        })
    }
}

impl Kernel {
    pub(crate) fn new(
        module: &Module,
        entry: Option<&str>,
        device: &Device,
    ) -> Result<Self, Error> {
        let start = Instant::now();
        let target = module.target(device.backend.target())?;
        let cached = module.options.cache.as_ref().and_then(|cache| {
            let source = (
                module.files.fingerprint(&module.path),
                module.front_end_options(),
                module.options.double,
            );
            cache.entry(&(source, entry, &target, device.backend.cache_key()?))
        });
        let is_current = |file: &Fingerprint| module.files.fingerprint(&file.0) == *file;
        let record = match module.prebuilt.as_deref() {
            Some((isa, bytes)) if (target.device, target.isa) == (DeviceKind::Cpu, *isa) => {
                postcard::from_bytes(bytes).ok()
            }
            _ => cached.as_ref().and_then(Entry::read::<Record>),
        };
        let (lowered, signature, saved, compile_time) = match record {
            Some(Record { files, signature, variants }) if files.iter().all(is_current) => {
                (None, signature, variants, start.elapsed())
            }
            _ => thread::scope(|scope| {
                // A failure to load shows again when the library is needed.
                let _ =
                    thread::Builder::new().spawn_scoped(scope, || device.backend.load_compiler());
                let (lowered, signature) = on_large_stack(|| module.lower(entry))?;
                Ok::<_, Error>((
                    Some(lowered),
                    Arc::new(signature),
                    BTreeMap::new(),
                    start.elapsed(),
                ))
            })?,
        };
        Ok(Self {
            module: module.clone(),
            entry: entry.map(Into::into),
            device: device.clone(),
            target,
            signature,
            cached,
            state: Mutex::new(State { lowered, saved, loaded: BTreeMap::new(), compile_time }),
            log_words: AtomicUsize::new(log::FIRST_WORDS),
        })
    }

    /// The threads of a group, on each axis.
    pub fn group_size(&self) -> [u32; 3] {
        self.signature.group_size
    }

    pub fn warnings(&self) -> Diagnostics {
        self.signature.warnings()
    }

    /// The time spent so far between source and launchable code, without that of loading LLVM.
    pub fn compile_time(&self) -> Duration {
        lock(&self.state).compile_time
    }

    /// Arguments in which only the parameters with defaults have values.
    pub fn arguments(&self) -> Result<Arguments, Error> {
        Arguments::new(self.signature.clone())
    }

    /// Whether it is a script or an exported function, which takes [`Kernel::call`] and no launch.
    pub fn is_host_code(&self) -> bool {
        self.signature.is_host_code
    }

    /// Runs host code to its end, and gives the time that took, without compiling or copying.
    /// What it prints goes to `out` as it comes. Its outputs can then be read from `arguments`.
    pub fn call(
        &self,
        arguments: &mut Arguments,
        out: &mut (dyn io::Write + Send),
    ) -> Result<Duration, Error> {
        arguments.clear_outputs()?;
        let (uniforms, slots) = arguments.for_launch(&self.signature)?;
        let is_large = arguments.has_wide_shape() || self.needs_wide_indices(&slots);
        let inputs = (!is_large).then(|| arguments.checkpoint()).transpose()?;
        let mut call = Call {
            device: &self.device,
            signature: &self.signature,
            uniforms,
            slots: &slots,
            out,
            watcher: arguments.watcher(),
        };
        let (mut wide_indices, mut skipped) = (is_large, 0);
        loop {
            let compiled = self.compiled(Variant {
                wide_indices,
                aliasing: has_aliases(&slots),
                modes: arguments.modes(),
            })?;
            let Compiled::Host(program) = &*compiled else {
                return Err(Error::Input("a kernel is launched, not called".into()));
            };
            match program.run(&mut call, skipped)? {
                Ending::TooWide { printed } => (wide_indices, skipped) = (true, printed),
                Ending::Finished { outputs, elapsed } => {
                    arguments.set_outputs(outputs);
                    return Ok(elapsed);
                }
            }
            inputs.iter().try_for_each(Checkpoint::restore)?;
        }
    }

    /// Runs the kernel to its end.
    pub fn launch(&self, arguments: &Arguments, extent: Extent) -> Result<Report, Error> {
        let (uniforms, slots) = arguments.for_launch(&self.signature)?;
        let launch =
            Launch { groups: self.groups(extent)?, uniforms, sources: &self.signature.sources };
        let compiled = self.compiled(Variant {
            wide_indices: self.needs_wide_indices(&slots),
            aliasing: has_aliases(&slots),
            modes: arguments.modes(),
        })?;
        let (Outcome { elapsed, mut findings }, Heard { printed, faults, .. }) =
            self.run(&compiled, &launch, &slots)?;
        findings.extend(faults);
        match findings.is_empty() {
            true => Ok(Report { printed, elapsed }),
            false => Err(Error::Faulted { faults: self.signature.locate(findings), printed }),
        }
    }

    fn needs_wide_indices(&self, slots: &[Slot]) -> bool {
        self.target.wide_indices || slots.iter().any(|slot| slot.buffer.size() >= WIDE_BYTES)
    }

    fn groups(&self, extent: Extent) -> Result<[u32; 3], Error> {
        let mut groups = [0; 3];
        for (axis, size) in self.group_size().map(u64::from).into_iter().enumerate() {
            let count = match extent {
                Extent::Groups(groups) => groups[axis],
                Extent::Threads(threads) => threads[axis].div_ceil(size),
            };
            if count.saturating_mul(size) > u32::MAX.into() {
                return Err(Error::Input(format!(
                    "the launch is too large: {count} groups of {size} threads along {} have ids \
                     of more than 32 bits; spread them over the other axes",
                    ["x", "y", "z"][axis]
                )));
            }
            groups[axis] = count as u32;
        }
        Ok(groups)
    }

    /// Launches, and again from the same inputs for as long as the log is too small for the text.
    fn run(
        &self,
        compiled: &Compiled,
        launch: &Launch,
        slots: &[Slot],
    ) -> Result<(Outcome, Heard), Error> {
        let Compiled::Kernel(executable, messages) = compiled else {
            return Err(Error::Input("host code is called, not launched".into()));
        };
        let (mut table, log_slot) = (Table::lock(slots), self.signature.interface.slots as usize);
        if messages.is_empty() {
            return Ok((executable.launch(launch, &mut table)?, Heard::default()));
        }
        // The first failed asserts tell enough, so asserts alone are not worth keeping the inputs.
        let prints = messages.iter().any(|message| message.kind == MessageKind::Print);
        let inputs = prints.then(|| table.snapshot()).transpose()?;
        loop {
            let words = self.log_words.load(Ordering::Relaxed);
            table.replace(log_slot, Memory::zeroed(4 * words)?);
            let outcome = executable.launch(launch, &mut table)?;
            let log: &[u32] = bytemuck::cast_slice(table.storage(log_slot).bytes()?);
            let (Some(inputs), Some(words)) = (&inputs, log::size_wanted(log)) else {
                return Ok((outcome, Heard::from_log(log, messages, &self.device.allowed)));
            };
            self.log_words.fetch_max(words?, Ordering::Relaxed);
            table.replace(log_slot, Memory::zeroed(0)?);
            table.restore(inputs)?;
        }
    }

    /// What the cache would hold of it, once it has its code for small, separate buffers.
    pub(crate) fn record(&self) -> Result<Vec<u8>, Error> {
        let variant = Variant { wide_indices: false, aliasing: false, modes: Default::default() };
        let variants = self.compiled(variant.clone())?.save().map(|saved| (variant, saved));
        let (files, signature) = (self.module.files.fingerprints(), self.signature.clone());
        let record = Record { files, signature, variants: variants.into_iter().collect() };
        postcard::to_allocvec(&record).map_err(|error| Error::Device(error.to_string()))
    }

    fn compiled(&self, variant: Variant) -> Result<Arc<Compiled>, Error> {
        let state = &mut *lock(&self.state);
        if let Some(compiled) = state.loaded.get(&variant) {
            return Ok(compiled.clone());
        }
        let mut start = Instant::now();
        let reloaded = state.saved.get(&variant).and_then(|Saved { code, messages }| {
            Some(match self.is_host_code() {
                true => Compiled::Host(host::Program::reload(&*self.device.backend, code)?),
                false => Compiled::Kernel(self.device.backend.reload(code)?, messages.clone()),
            })
        });
        let compiled = match reloaded {
            Some(compiled) => compiled,
            None => {
                self.device.backend.load_compiler()?;
                start = Instant::now();
                let compiled = on_large_stack(|| self.compile(&mut state.lowered, &variant))?;
                self.save(&mut state.saved, &variant, &compiled);
                compiled
            }
        };
        state.compile_time += start.elapsed();
        Ok(state.loaded.entry(variant).or_insert(Arc::new(compiled)).clone())
    }

    fn compile(
        &self,
        lowered: &mut Option<raddle_ir::Module>,
        variant: &Variant,
    ) -> Result<Compiled, Error> {
        let mut module = match lowered {
            _ if variant.wide_indices => {
                self.module.with_wide_sizes().lower(self.entry.as_deref())?.0
            }
            Some(module) => module.clone(),
            None => lowered.insert(self.module.lower(self.entry.as_deref())?.0).clone(),
        };
        let &Variant { wide_indices, aliasing, ref modes } = variant;
        raddle_passes::embed(&mut module, modes);
        let target = Target { wide_indices, aliasing, ..self.target.clone() };
        raddle_passes::lower(&mut module, &target).map_err(|error| self.signature.reject(error))?;
        if self.is_host_code() {
            return Ok(Compiled::Host(host::Program::compile(
                &*self.device.backend,
                module,
                &target,
                &self.signature.sources,
            )?));
        }
        let messages = host::log_messages(&module);
        let executable = self.device.backend.compile(module, &target, &self.signature.sources)?;
        Ok(Compiled::Kernel(executable, messages))
    }

    fn save(&self, saved: &mut BTreeMap<Variant, Saved>, variant: &Variant, compiled: &Compiled) {
        if let Some(entry) = &self.cached
            && let Some(code) = compiled.save()
        {
            saved.insert(variant.clone(), code);
            let (files, signature) = (self.module.files.fingerprints(), self.signature.clone());
            entry.write(&Record { files, signature, variants: saved.clone() });
        }
    }
}
