//! The code of a kernel: a variant for each kind of arguments, compiled when it is first needed or
//! found in the cache.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use raddle_ir::{DeviceKind, Message};
use raddle_passes::Target;
use raddle_runtime::PerProcess;
use serde::{Deserialize, Serialize};

use crate::cache::Entry;
use crate::device::{Executable, Launch};
use crate::files::Fingerprint;
use crate::signature::Signature;
use crate::threads::{lock, on_large_stack};
use crate::{Device, Error, Module, host};

/// A launch of fewer threads gains too little from code for its parameters' values.
const MANY_THREADS: u64 = 1 << 15;
/// A loop that runs more often than this would not be unrolled.
const LARGEST_COUNT: u32 = 32;
/// Once a kernel has this many variants, values that keep changing get no more.
const MOST_VARIANTS: usize = 4;
/// The cache keeps the latest.
const MOST_SAVED: usize = 16;

/// What code is compiled for that only the arguments tell.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Variant {
    pub wide_indices: bool,
    pub aliasing: bool,
    /// The formats of textures and the settings of samplers, by slot.
    pub modes: Vec<(u32, Vec<u8>)>,
    /// The values of parameters that are compiled in, after their offsets.
    pub counts: Vec<(u64, u32)>,
}

pub(crate) enum Compiled {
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
    counts: Option<Vec<u64>>,
    variants: Vec<(Variant, Saved)>,
}

/// Its lists only grow, so a launch finds its code without a lock.
pub(crate) struct Variants {
    pub module: Module,
    pub entry: Option<String>,
    pub device: Device,
    pub target: Target,
    pub signature: Arc<Signature>,
    cached: Option<Entry>,
    /// The front end's work. A kernel from the cache has none until it needs a new variant.
    lowered: OnceLock<raddle_ir::Module>,
    /// The offsets of the parameters that say how often short loops run.
    counts: OnceLock<Vec<u64>>,
    saved: boxcar::Vec<(Variant, Saved)>,
    loaded: boxcar::Vec<(Variant, Compiled)>,
    /// Held while compiling, so that threads that want the same code make it once.
    compiling: PerProcess<Mutex<()>>,
    compile_nanoseconds: AtomicU64,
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

impl Variants {
    pub fn new(module: &Module, entry: Option<&str>, device: &Device) -> Result<Self, Error> {
        let start = Instant::now();
        let target = module.target(device.backend.target())?;
        let cached = module.options.cache.as_ref().and_then(|cache| {
            cache.entry(&(module.cache_key(), entry, &target, device.backend.cache_key()?))
        });
        let is_current = |file: &Fingerprint| module.files.fingerprint(&file.0) == *file;
        let record = match module.prebuilt.as_deref() {
            Some((isa, bytes)) if (target.device, target.isa) == (DeviceKind::Cpu, *isa) => {
                postcard::from_bytes(bytes).ok()
            }
            _ => cached.as_ref().and_then(Entry::read::<Record>),
        };
        let record = record.filter(|record: &Record| record.files.iter().all(is_current));
        let counts = record.as_ref().and_then(|record| record.counts.clone());
        let (lowered, signature, saved, elapsed) = match record {
            Some(Record { signature, variants, .. }) => {
                (OnceLock::new(), signature, variants, start.elapsed())
            }
            _ => thread::scope(|scope| {
                // A failure to load shows again when the library is needed.
                let _ =
                    thread::Builder::new().spawn_scoped(scope, || device.backend.load_compiler());
                let (lowered, signature) = on_large_stack(|| module.lower(entry))?;
                Ok::<_, Error>((lowered.into(), Arc::new(signature), Vec::new(), start.elapsed()))
            })?,
        };
        Ok(Self {
            module: module.clone(),
            entry: entry.map(Into::into),
            device: device.clone(),
            target,
            signature,
            cached,
            lowered,
            counts: counts.map_or_else(OnceLock::new, OnceLock::from),
            saved: saved.into_iter().collect(),
            loaded: boxcar::Vec::new(),
            compiling: PerProcess::default(),
            compile_nanoseconds: AtomicU64::new(elapsed.as_nanos() as u64),
        })
    }

    pub fn compile_time(&self) -> Duration {
        Duration::from_nanos(self.compile_nanoseconds.load(Ordering::Relaxed))
    }

    #[inline]
    pub fn get(&self, variant: &Variant) -> Result<&Compiled, Error> {
        self.ready(variant).map_or_else(|| self.load(variant), Ok)
    }

    /// The code, if it has been loaded already.
    #[inline]
    pub fn ready(&self, variant: &Variant) -> Option<&Compiled> {
        find(&self.loaded, variant)
    }

    /// The variant to launch in place of a general one: code for the values of the parameters that
    /// say how often short loops run, where that is likely to pay.
    #[inline]
    pub fn for_launch(&self, general: Variant, launch: &Launch) -> Result<&Compiled, Error> {
        let sizes = launch.groups.iter().chain(&self.signature.group_size);
        let threads = sizes.fold(1u64, |product, &size| product.saturating_mul(size.into()));
        // An executable may have no compiler at hand.
        let can_compile = self.target.device == DeviceKind::Cpu && self.module.prebuilt.is_none();
        if threads < MANY_THREADS && !self.target.as_if_large || !can_compile {
            return self.get(&general);
        }
        let special = Variant { counts: self.small_counts(launch.uniforms)?, ..general };
        match self.ready(&special) {
            Some(compiled) => Ok(compiled),
            None if self.loaded.count() < MOST_VARIANTS => self.load(&special),
            None => self.get(&Variant { counts: Vec::new(), ..special }),
        }
    }

    fn small_counts(&self, uniforms: &[u8]) -> Result<Vec<(u64, u32)>, Error> {
        let small = |offset: u64| {
            let word = u32::from_le_bytes(*uniforms.get(offset as usize..)?.first_chunk()?);
            (1..=LARGEST_COUNT).contains(&word).then_some((offset, word))
        };
        let words = || (0..uniforms.len() as u64).step_by(4);
        if self.counts.get().is_none() && words().any(|offset| small(offset).is_some()) {
            self.find_counts()?;
        }
        Ok(self.counts.get().into_iter().flatten().copied().filter_map(small).collect())
    }

    fn find_counts(&self) -> Result<(), Error> {
        let (_turn, start) = (lock(self.compiling.get()), Instant::now());
        let find = || Ok::<_, Error>(raddle_passes::find_counts(self.lowered()?, &self.target));
        if self.counts.set(on_large_stack(find)?).is_ok() && !self.saved.is_empty() {
            self.write_cache();
        }
        self.compile_nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        Ok(())
    }

    /// What the cache would hold, once there is code for small, separate buffers.
    pub fn prebuilt(&self) -> Result<Vec<u8>, Error> {
        let saved = self.get(&Variant::default())?.save().map(|saved| (Variant::default(), saved));
        postcard::to_allocvec(&self.record(saved)).map_err(|error| Error::Device(error.to_string()))
    }

    fn record(&self, variants: impl IntoIterator<Item = (Variant, Saved)>) -> Record {
        let (files, signature) = (self.module.files.fingerprints(), self.signature.clone());
        Record {
            files,
            signature,
            counts: self.counts.get().cloned(),
            variants: variants.into_iter().collect(),
        }
    }

    fn load(&self, variant: &Variant) -> Result<&Compiled, Error> {
        let _turn = lock(self.compiling.get());
        if let Some(compiled) = find(&self.loaded, variant) {
            return Ok(compiled);
        }
        let mut start = Instant::now();
        let compiled = match find(&self.saved, variant).and_then(|saved| self.reload(saved)) {
            Some(compiled) => compiled,
            None => {
                self.device.backend.load_compiler()?;
                start = Instant::now();
                let compiled = on_large_stack(|| self.compile(variant))?;
                self.save(variant, &compiled);
                compiled
            }
        };
        self.compile_nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        Ok(&self.loaded[self.loaded.push((variant.clone(), compiled))].1)
    }

    fn reload(&self, Saved { code, messages }: &Saved) -> Option<Compiled> {
        let backend = &*self.device.backend;
        Some(match self.signature.is_host_code {
            true => Compiled::Host(host::Program::reload(backend, code)?),
            false => Compiled::Kernel(backend.reload(code)?, messages.clone()),
        })
    }

    fn lowered(&self) -> Result<raddle_ir::Module, Error> {
        if let Some(module) = self.lowered.get() {
            return Ok(module.clone());
        }
        let module = self.module.lower(self.entry.as_deref())?.0;
        Ok(self.lowered.get_or_init(|| module).clone())
    }

    fn compile(&self, variant: &Variant) -> Result<Compiled, Error> {
        let Variant { wide_indices, aliasing, modes, counts } = variant.clone();
        let backend = &*self.device.backend;
        let mut module = match wide_indices {
            true => self.module.with_wide_sizes().lower(self.entry.as_deref())?.0,
            false => self.lowered()?,
        };
        raddle_passes::embed(&mut module, &modes);
        let target = Target { wide_indices, aliasing, counts, ..self.target.clone() };
        raddle_passes::lower(&mut module, &target).map_err(|error| self.signature.reject(error))?;
        let sources = &self.signature.sources;
        if self.signature.is_host_code {
            return host::Program::compile(backend, module, &target, sources).map(Compiled::Host);
        }
        let messages = host::log_messages(&module);
        Ok(Compiled::Kernel(backend.compile(module, &target, sources)?, messages))
    }

    fn save(&self, variant: &Variant, compiled: &Compiled) {
        if self.cached.is_some()
            && let Some(code) = compiled.save()
        {
            self.saved.push((variant.clone(), code));
            self.write_cache();
        }
    }

    fn write_cache(&self) {
        let mut kept: Vec<(Variant, Saved)> = Vec::new();
        for (_, saved) in &self.saved {
            kept.retain(|(other, _)| *other != saved.0);
            kept.push(saved.clone());
        }
        let latest = kept.split_off(kept.len().saturating_sub(MOST_SAVED));
        self.cached.iter().for_each(|entry| entry.write(&self.record(latest.clone())));
    }
}

#[inline]
fn find<'a, T>(list: &'a boxcar::Vec<(Variant, T)>, variant: &Variant) -> Option<&'a T> {
    list.iter().find(|(_, (key, _))| key == variant).map(|(_, (_, value))| value)
}
