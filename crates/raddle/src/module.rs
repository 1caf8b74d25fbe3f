//! A source file with its options, and the way from there to the IR.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raddle_ir::{Diagnostic, Severity, Span};
use raddle_passes::Target;
use raddle_slang::{Files, Function, Language, Program, SourceOptions};
use serde::{Deserialize, Serialize};

use crate::error::list;
use crate::executable::Prebuilt;
use crate::files::SourceFiles;
use crate::signature::Signature;
use crate::threads::on_large_stack;
use crate::{Cache, Device, Diagnostics, Error, Kernel, Ufunc};

/// What the bytes of a module start with.
const FORMAT: &str = concat!("Raddle ", env!("CARGO_PKG_VERSION"));

/// How a [`Module`] is compiled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// Definitions, include paths, generic arguments and the like.
    pub source: SourceOptions,
    /// Gives Diderot 64-bit reals.
    pub double: bool,
    /// Lets floats be rewritten as if they were real numbers.
    pub fast_math: bool,
    /// Leaves out `assert` and alignment checks.
    pub no_asserts: bool,
    /// Lanes to a gang on `cpu`, in place of the compiler's choice: a power of two up to 256.
    pub gang: Option<u32>,
    /// Uses the 64-bit indices and sizes that buffers of 2 GiB need, however small the buffers are.
    pub wide_indices: bool,
    /// Gives any launch on `cpu` the code of a large one, which stores past the cache and has the
    /// lengths of its short loops compiled in.
    pub as_if_large: bool,
    /// Where compiled kernels are kept for later processes.
    #[serde(skip)]
    pub cache: Option<Cache>,
}

/// A source file and all that it includes. Nothing is compiled until it is asked for.
#[derive(Clone)]
pub struct Module {
    pub(crate) path: Arc<Path>,
    pub(crate) options: Arc<Options>,
    pub(crate) files: Arc<SourceFiles>,
    has_wide_sizes: bool,
    pub(crate) prebuilt: Option<Prebuilt>,
}

impl Module {
    /// Reads a file. It is HLSL if its name ends in `.hlsl`, `.hlsli`, `.comp` or `.compute`.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if it cannot be read. What is wrong with its text shows when it is compiled.
    pub fn load(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let module = Self::new(path.as_ref(), options);
        match module.files.read(&module.path) {
            Ok(_) => Ok(module),
            Err(cause) => {
                Err(raddle_formats::Error::Read { path: path.as_ref().into(), cause }.into())
            }
        }
    }

    /// As [`Module::load`], as if the file at `path` held `source`.
    pub fn from_source(
        path: impl AsRef<Path>,
        source: impl Into<String>,
        options: Options,
    ) -> Self {
        let module = Self::new(path.as_ref(), options);
        module.files.provide(&module.path, source.into().into_bytes());
        module
    }

    pub(crate) fn new(path: &Path, options: Options) -> Self {
        Self {
            path: path.into(),
            has_wide_sizes: options.wide_indices,
            options: Arc::new(options),
            files: Arc::default(),
            prebuilt: None,
        }
    }

    /// The same module, with 64-bit sizes for its arrays.
    pub(crate) fn with_wide_sizes(&self) -> Self {
        Self { has_wide_sizes: true, ..self.clone() }
    }

    /// An entry point, which need not be named if there is only one.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point, and
    /// [`Error::Input`] if the options are not valid.
    pub fn kernel(&self, entry: Option<&str>, device: &Device) -> Result<Kernel, Error> {
        Kernel::new(self, entry, device)
    }

    /// A function, to be applied to each element of some arrays.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the module does not compile, and [`Error::Input`] if it has no
    /// function of that name other than a kernel.
    pub fn ufunc(&self, name: &str, device: &Device) -> Result<Ufunc, Error> {
        Ufunc::new(self, name, device)
    }

    /// Its entry points and its other functions. A Diderot program has none.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the module does not compile.
    pub fn functions(&self) -> Result<Vec<Function>, Error> {
        on_large_stack(|| {
            Ok(if self.is_diderot() { Vec::new() } else { self.checked()?.functions() })
        })
    }

    /// Its options and the text of every file that it reads, for [`Module::from_bytes`].
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if a path is not Unicode.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        // Only checking it tells which files those are.
        _ = self.functions();
        let whole = (FORMAT, &*self.path, &*self.options, self.files.contents());
        postcard::to_allocvec(&whole)
            .map_err(|why| Error::Input(format!("cannot save the module: {why}")))
    }

    /// The module that gave these bytes, in any process. It needs none of its source files.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if they are not from [`Module::to_bytes`] of this version of Raddle.
    pub fn from_bytes(bytes: &[u8], cache: Option<Cache>) -> Result<Self, Error> {
        match postcard::from_bytes::<(&str, PathBuf, Options, _)>(bytes) {
            Ok((FORMAT, path, options, contents)) => {
                let files = Arc::new(SourceFiles::from_contents(contents));
                Ok(Self { files, ..Self::new(&path, Options { cache, ..options }) })
            }
            _ => Err(Error::Input(format!("these bytes are not a module of {FORMAT}"))),
        }
    }

    /// The same module with other generic arguments, and more text at the end of its file.
    pub(crate) fn extended(&self, specializations: &[String], text: &str) -> Self {
        let mut options = Options::clone(&self.options);
        options.source.specializations = specializations.into();
        let files = SourceFiles::from_contents(self.files.contents());
        let source = self.files.read(&self.path).unwrap_or_default();
        files.provide(&self.path, [&source, text.as_bytes()].concat());
        Self { files: Arc::new(files), ..Self::new(&self.path, options) }
    }

    /// Type-checks the whole module, and gives its warnings. A named entry point is also lowered.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point.
    pub fn check(&self, entry: Option<&str>) -> Result<Diagnostics, Error> {
        on_large_stack(|| match entry {
            None if !self.is_diderot() => {
                let mut program = self.checked()?;
                program.check_recursion().map_err(|errors| failure(&program, errors))?;
                Ok(diagnostics(&program, Vec::new()))
            }
            _ => Ok(self.lower(entry)?.1.warnings()),
        })
    }

    /// The device's target, with this module's options.
    pub(crate) fn target(&self, device: Target) -> Result<Target, Error> {
        let &Options { fast_math, no_asserts, gang, wide_indices, as_if_large, .. } =
            &*self.options;
        let wide_indices = wide_indices || device.wide_indices;
        match gang {
            Some(lanes) if !lanes.is_power_of_two() || lanes > 256 => Err(Error::Input(format!(
                "a gang cannot have {lanes} lanes: it takes a power of two from 1 to 256"
            ))),
            _ => Ok(Target {
                fast_math,
                asserts: !no_asserts,
                gang,
                wide_indices,
                as_if_large,
                ..device
            }),
        }
    }

    /// What its code depends on, but for the files that it includes.
    pub(crate) fn cache_key(&self) -> impl Hash {
        (self.files.fingerprint(&self.path), self.front_end_options(), self.options.double)
    }

    pub(crate) fn front_end_options(&self) -> raddle_slang::Options {
        let language = match self.path.extension().unwrap_or_default().to_ascii_lowercase().to_str()
        {
            Some("hlsl" | "hlsli" | "comp" | "compute") => Language::Hlsl,
            _ => Language::Slang,
        };
        let source = self.options.source.clone();
        raddle_slang::Options { source, language, has_wide_sizes: self.has_wide_sizes }
    }

    /// This and [`Module::lower`] need a large stack.
    pub(crate) fn checked(&self) -> Result<Program, Error> {
        let program = Program::check(&self.path, &self.front_end_options(), &*self.files);
        if program.has_errors() { Err(failure(&program, Vec::new())) } else { Ok(program) }
    }

    pub(crate) fn lower(
        &self,
        entry: Option<&str>,
    ) -> Result<(raddle_ir::Module, Signature), Error> {
        if self.is_diderot() {
            return self.lower_diderot(entry);
        }
        let mut program = self.checked()?;
        let entry = entry.map_or_else(|| self.only_entry(&mut program), |name| Ok(name.into()))?;
        let (module, interface) =
            program.lower(&entry).map_err(|errors| failure(&program, errors))?;
        let signature = Signature::new(&module, interface, diagnostics(&program, Vec::new()));
        Ok((module, signature))
    }

    fn only_entry(&self, program: &mut Program) -> Result<String, Error> {
        let (mut entries, path) = (program.entry_points(), self.path.display());
        let first_kind = entries.iter().map(|entry| entry.kind).min();
        entries.retain(|entry| Some(entry.kind) == first_kind);
        let problem = match &entries[..] {
            [only] => return Ok(only.name.clone()),
            [] => Diagnostic::error(Span::NONE, format!("`{path}` has no entry point")).with_help(
                "mark a function with `[numthreads(x, y, z)]` or `export`, or name one with `--entry`",
            ),
            _ => Diagnostic::error(Span::NONE, format!("`{path}` has several entry points"))
                .with_help(format!(
                    "name one with `--entry`: {}",
                    list(entries.iter().map(|e| &e.name))
                )),
        };
        Err(failure(program, vec![problem]))
    }
}

/// What the front end has had to say so far, and `more`.
pub(crate) fn diagnostics(program: &Program, more: Vec<Diagnostic>) -> Diagnostics {
    let known = program.diagnostics().iter().filter(|&known| !more.contains(known));
    let mut list: Vec<_> = known.chain(&more).cloned().collect();
    // Errors come last, where they are seen.
    list.sort_by_key(|diagnostic| diagnostic.severity == Severity::Error);
    Diagnostics { list, sources: Arc::new(program.sources().clone()) }
}

pub(crate) fn failure(program: &Program, errors: Vec<Diagnostic>) -> Error {
    Error::Program(diagnostics(program, errors))
}
