//! Builds a library for C, and its header, from a module's exported functions and kernels.
//!
//! Each entry point is compiled for every instruction set of the target, once to be fast and once
//! for buffers that are huge or overlap. `workers.c` and `runtime.c` stand in for Raddle.

mod glue;
mod header;
mod inputs;
mod link;
mod messages;
mod trial;

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raddle_formats::Staged;
use raddle_ir::{DeviceKind, Kernel, Message};
use raddle_llvm::{Cpu, Llvm};
use raddle_passes::Target;

use crate::host::log_messages;
use crate::module::failure;
use crate::signature::Signature;
use crate::threads::{in_parallel, on_large_stack};
use crate::{Arguments, Diagnostics, Error, Module};
use header::Header;
pub use inputs::BuildOptions;
use inputs::Input;
use link::{Kind, Platform};
pub use trial::Trial;

/// What [`Module::build`] has made.
#[derive(Clone, Debug)]
pub struct Built {
    /// Where its C header is.
    pub header: PathBuf,
    /// What the front end had to say of the program.
    pub warnings: Diagnostics,
}

/// An entry point, as a C function.
struct Entry {
    name: String,
    signature: Arc<Signature>,
    /// Its own parameters, and the global ones that it reaches.
    inputs: Vec<Input>,
    /// With sizes of 32 bits, and of 64.
    modules: [raddle_ir::Module; 2],
}

impl Entry {
    fn takes_memories(&self) -> bool {
        self.inputs.iter().any(Input::holds_pointers)
    }
}

/// All that is linked into a library.
struct Parts {
    header: Header,
    source: String,
    code: Vec<Code>,
}

/// One compilation of an entry point: its own code, and then that of each kernel that it launches.
type Variant = Vec<Code>;

struct Code {
    symbol: String,
    object: Vec<u8>,
    kernel: Kernel,
    scratch_bytes: u64,
    log_slot: u32,
    messages: Vec<Message>,
}

impl Module {
    /// Writes a static library if `path` ends in `.a`, or a shared one if in `.so`, and a header
    /// beside it. The C compiler that `CC` names, or else the system's, links it.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point,
    /// [`Error::Input`] for what a C library cannot hold, [`Error::Device`] if the C compiler
    /// fails, and [`Error::File`] if the files cannot be written.
    pub fn build(&self, options: &BuildOptions, path: &Path) -> Result<Built, Error> {
        let (kind, name) = Kind::of(path)?;
        let platform = Platform::named(options.target.as_deref())?;
        let header_path = path.with_file_name(format!("{name}.h"));
        [path, &header_path].into_iter().try_for_each(Staged::probe)?;
        let entries = on_large_stack(|| {
            let blank = |signature: &Arc<Signature>| {
                let mut arguments = Arguments::new(signature.clone())?;
                options.apply(signature, &mut arguments).map(|()| arguments)
            };
            let names = self.entry_names(options.entry.as_deref())?;
            names.iter().map(|name| self.entry(name.as_deref(), blank)).collect()
        });
        let entries: Vec<Entry> = entries?;
        options.check_names(&Vec::from_iter(entries.iter().map(|entry| &*entry.signature)))?;
        let parts = self.parts(name, &entries, platform)?;
        let library = platform.link(kind, path, &parts)?;

        let header = parts.header.text.as_bytes();
        let staged = [Staged::bytes(path, &library)?, Staged::bytes(&header_path, header)?];
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(Built { header: header_path, warnings: entries[0].signature.warnings() })
    }

    /// A Diderot program has one, with no name.
    fn entry_names(&self, only: Option<&str>) -> Result<Vec<Option<String>>, Error> {
        if only.is_some() || self.is_diderot() {
            return Ok(vec![only.map(String::from)]);
        }
        let names = Vec::from_iter(self.checked()?.entry_points().into_iter().map(|it| it.name));
        let twice = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name));
        Err(Error::Input(match twice {
            Some((_, name)) => {
                format!("two entry points are named `{name}`, and C has no overloading")
            }
            None if names.is_empty() => {
                format!("`{}` has no kernel and no `export` function", self.path.display())
            }
            None => return Ok(names.into_iter().map(Some).collect()),
        }))
    }

    /// It is compiled for the formats and samplers of the arguments that `typical` gives.
    fn entry<A: Borrow<Arguments>>(
        &self,
        name: Option<&str>,
        typical: impl Fn(&Arc<Signature>) -> Result<A, Error>,
    ) -> Result<Entry, Error> {
        let (narrow, signature) = self.lower(name)?;
        let (wide, globals) = match self.is_diderot() {
            true => (narrow.clone(), 0),
            false => (self.with_wide_sizes().lower(name)?.0, self.global_count()?),
        };
        let (signature, mut modules) = (Arc::new(signature), [narrow, wide]);
        let arguments = typical(&signature)?;
        let (arguments, interface) = (arguments.borrow(), &signature.interface);
        modules.iter_mut().for_each(|module| raddle_passes::embed(module, &arguments.modes()));
        let taken = interface.parameters.iter().enumerate().filter(|&(at, parameter)| {
            let is_output = interface.outputs.iter().any(|output| output.name == parameter.name);
            self.is_diderot() || signature.reaches(parameter) || at >= globals && !is_output
        });
        let inputs = taken.filter_map(|(_, parameter)| Input::of(parameter, arguments)).collect();
        Ok(Entry { name: name.unwrap_or("run").into(), signature, inputs, modules })
    }

    /// They come first among an entry point's parameters.
    fn global_count(&self) -> Result<usize, Error> {
        let mut program = self.checked()?;
        Ok(program.interface(None).map_err(|errors| failure(&program, errors))?.parameters.len())
    }

    fn parts(&self, name: &str, entries: &[Entry], platform: &Platform) -> Result<Parts, Error> {
        let (header, cpus) = (Header::new(name, entries), platform.cpus());
        let jobs = entries
            .iter()
            .flat_map(|entry| cpus.iter().flat_map(move |&cpu| [(entry, cpu, 0), (entry, cpu, 1)]));
        let variants = in_parallel(jobs.enumerate().collect(), |(number, (entry, cpu, width))| {
            self.variant(entry, cpu, width, &format!("{}_code_{number}", header.prefix))
        })?;
        let source = glue::source(&header, entries, &variants)?;
        Ok(Parts { header, source, code: variants.into_iter().flatten().collect() })
    }

    fn variant(
        &self,
        entry: &Entry,
        cpu: Cpu,
        width: usize,
        symbol: &str,
    ) -> Result<Variant, Error> {
        let (wide_indices, aliasing) = (width > 0, width > 0);
        let target = self.target(Target {
            isa: cpu.isa(),
            wide_indices,
            aliasing,
            ..Target::new(DeviceKind::Cpu)
        })?;
        let mut module = entry.modules[width].clone();
        raddle_passes::lower(&mut module, &target)
            .map_err(|error| entry.signature.reject(error))?;
        let compile = |(number, module): (usize, &raddle_ir::Module)| {
            let symbol = format!("{symbol}_{number}");
            let code = raddle_llvm::emit_cpu(&raddle_passes::flatten(module.clone()), &cpu)
                .hidden_as(&symbol);
            let (object, scratch_bytes) =
                (Llvm::load()?.object(&code.text, &cpu)?, code.scratch_bytes);
            let (kernel, log_slot, messages) =
                (module.kernel, module.log_slot, log_messages(module));
            Ok(Code { symbol, object, kernel, scratch_bytes, log_slot, messages })
        };
        std::iter::once(&module).chain(module.launched()).enumerate().map(compile).collect()
    }
}

/// The plainest CPU with each instruction set of this platform, oldest first.
pub(crate) fn own_cpus() -> Result<Vec<Cpu>, Error> {
    Ok(Platform::named(None)?.cpus())
}
