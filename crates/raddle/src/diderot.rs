//! Compiles Diderot, whose front end is lent the standard library from Slang's.

use std::sync::Arc;

use raddle_diderot::manifest::Manifest;
use raddle_diderot::{Lowered, Precision, Program};
use raddle_ir::Diagnostic;
use raddle_slang::{Files, StandardLibrary};

use crate::signature::Signature;
use crate::threads::on_large_stack;
use crate::{Diagnostics, Error, Module};

/// How far a Diderot program has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The super-steps taken so far.
    pub steps: u32,
    /// The strands that are still running.
    pub active: u32,
    /// Those that have finished count too.
    pub strands: u32,
}

pub(crate) type Watcher = dyn Fn(Progress) + Send + Sync;

impl Module {
    /// Whether the file's name ends in `.diderot`.
    pub fn is_diderot(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("diderot"))
    }

    /// A Diderot program's inputs and outputs. Another program has none.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile.
    pub fn manifest(&self) -> Result<Option<Manifest>, Error> {
        let lower = || Ok(self.lower_diderot(None)?.1.manifest);
        if self.is_diderot() { on_large_stack(lower) } else { Ok(None) }
    }

    pub(crate) fn lower_diderot(
        &self,
        entry: Option<&str>,
    ) -> Result<(raddle_ir::Module, Signature), Error> {
        if let Some(entry) = entry {
            return Err(Error::Input(format!(
                "a Diderot program has no entry points, so `{entry}` names none"
            )));
        }
        let unreadable =
            |cause| raddle_formats::Error::Read { path: self.path.to_path_buf(), cause };
        let source = self.files.read(&self.path).map_err(unreadable)?;
        let program =
            Program::check(&self.path.display().to_string(), &source, &self.options.source.defines);
        let located = |list: Vec<Diagnostic>| Diagnostics {
            list,
            sources: Arc::new(program.sources().clone()),
        };
        let precision = if self.options.double { Precision::Double } else { Precision::Single };
        let lowered = program.lower(precision, &mut StandardLibrary::default());
        let Lowered { module, interface, manifest } =
            lowered.map_err(|errors| Error::Program(located(errors)))?;
        let mut signature = Signature::new(&module, interface, located(Vec::new()));
        signature.manifest = Some(manifest);
        Ok((module, signature))
    }
}
