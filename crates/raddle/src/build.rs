//! Builds a library for C, and its header, from a module's exported functions and kernels.
//!
//! Each entry point is compiled for every instruction set of the target, once to be fast and once
//! for buffers that are huge or overlap. `workers.c` and `runtime.c` stand in for Raddle.

mod glue;
mod header;
mod link;
mod messages;

use std::path::{Path, PathBuf};

use raddle_formats::Staged;
use raddle_ir::interface::{Binding, BufferKind, Parameter};
use raddle_ir::{DeviceKind, Diagnostic, Kernel, Message};
use raddle_llvm::{Cpu, Llvm};
use raddle_passes::Target;

use crate::host::{in_parallel, log_messages};
use crate::module::{failure, on_large_stack};
use crate::signature::Signature;
use crate::{Diagnostics, Error, Module};
use header::Header;
use link::{Kind, Platform};

/// What [`Module::build`] has made.
#[derive(Clone, Debug)]
pub struct Built {
    pub header: PathBuf,
    pub warnings: Diagnostics,
}

/// An entry point, as a C function.
struct Entry {
    name: String,
    signature: Signature,
    /// Its own parameters, and the global ones that it reaches.
    parameters: Vec<Parameter>,
    /// With sizes of 32 bits, and of 64.
    modules: [raddle_ir::Module; 2],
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
    /// beside it. It has every entry point, or the one that is named. `triple` is the platform, if
    /// not this one. The C compiler that `CC` names, or else the system's, links it.
    pub fn build(
        &self,
        entry: Option<&str>,
        triple: Option<&str>,
        path: &Path,
    ) -> Result<Built, Error> {
        let (kind, name) = Kind::of(path)?;
        let (platform, header_path) =
            (Platform::named(triple)?, path.with_file_name(format!("{name}.h")));
        [path, &header_path].into_iter().try_for_each(Staged::probe)?;
        let entries = on_large_stack(|| self.entries(entry))?;
        let header = Header::new(name, &entries)?;

        let cpus = platform.cpus();
        let jobs = entries
            .iter()
            .flat_map(|entry| cpus.iter().flat_map(move |&cpu| [(entry, cpu, 0), (entry, cpu, 1)]));
        let variants = in_parallel(jobs.enumerate().collect(), |(number, (entry, cpu, width))| {
            self.variant(entry, cpu, width, &format!("{}_code_{number}", header.prefix))
        })?;
        let source = glue::source(&header, &entries, &variants)?;
        let objects: Vec<_> = variants.iter().flatten().map(|code| &code.object[..]).collect();
        let library = platform.link(kind, path, &source, &objects)?;

        let staged =
            [Staged::bytes(path, &library)?, Staged::bytes(&header_path, header.text.as_bytes())?];
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(Built { header: header_path, warnings: entries[0].signature.warnings() })
    }

    fn entries(&self, only: Option<&str>) -> Result<Vec<Entry>, Error> {
        if self.is_diderot() {
            let (module, signature) = self.lower(only)?;
            let (name, parameters) = ("run".into(), signature.interface.parameters.clone());
            return Ok(vec![Entry {
                name,
                signature,
                parameters,
                modules: [module.clone(), module],
            }]);
        }
        let mut program = self.checked()?;
        let globals =
            program.interface(None).map_err(|errors| failure(&program, errors))?.parameters.len();
        let mut names: Vec<String> =
            program.entry_points().into_iter().map(|entry| entry.name).collect();
        if let Some(only) = only {
            names = vec![only.into()];
        } else if names.is_empty() {
            return Err(Error::Input(format!(
                "`{}` has no kernel and no `export` function",
                self.path.display()
            )));
        } else if let Some((_, twice)) =
            names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
        {
            return Err(Error::Input(format!(
                "two entry points are named `{twice}`, and C has no overloading"
            )));
        }
        let entry = |name: String| {
            let ((narrow, signature), (wide, _)) =
                (self.lower(Some(&name))?, self.with_wide_sizes().lower(Some(&name))?);
            let is_taken = |(at, parameter): &(usize, &Parameter)| {
                let is_output =
                    signature.interface.outputs.iter().any(|output| output.name == parameter.name);
                reaches(&signature, parameter) || *at >= globals && !is_output
            };
            let parameters = signature.interface.parameters.iter().enumerate().filter(is_taken);
            let parameters: Vec<_> = parameters.map(|(_, parameter)| parameter.clone()).collect();
            refuse_textures(&signature, &parameters)?;
            Ok(Entry { name, signature, parameters, modules: [narrow, wide] })
        };
        names.into_iter().map(entry).collect()
    }

    fn variant(
        &self,
        entry: &Entry,
        cpu: Cpu,
        width: usize,
        symbol: &str,
    ) -> Result<Variant, Error> {
        let (wide_indices, aliasing) =
            (width > 0, width > 0 && !entry.signature.written.is_empty());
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

/// Code is compiled for their formats and settings, which only a launch tells.
fn refuse_textures(signature: &Signature, parameters: &[Parameter]) -> Result<(), Error> {
    let is_refused = |parameter: &&Parameter| {
        matches!(
            parameter.binding,
            Binding::Buffer { kind: BufferKind::Texture(_) | BufferKind::Sampler, .. }
        )
    };
    parameters.iter().find(is_refused).map_or(Ok(()), |parameter| {
        let error = Diagnostic::error(
            parameter.span,
            "a library's function cannot take a texture or a sampler",
        );
        Err(signature.reject(error.with_help("use a buffer or an `NDArray`")))
    })
}

/// The plainest CPU with each instruction set of this platform, oldest first.
pub(crate) fn own_cpus() -> Result<Vec<Cpu>, Error> {
    Ok(Platform::named(None)?.cpus())
}

fn reaches(signature: &Signature, parameter: &Parameter) -> bool {
    match &parameter.binding {
        Binding::Uniform { offset, ty, .. } => {
            signature.read.iter().any(|read| read.start < offset + ty.size && *offset < read.end)
        }
        Binding::Buffer { slot, .. } => signature.used.contains(slot),
    }
}
