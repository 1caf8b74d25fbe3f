//! Raddle's front end for Slang and HLSL: from source files to a module of IR.
//!
//! `load` parses the files, `check` makes a typed `tree` of each body, and `lower` makes one IR
//! function for each instance that an entry point reaches. Nothing here does I/O but through
//! [`Files`]. All of it recurses as deeply as the source nests, and so needs a large stack.

mod check;
mod decls;
mod finder;
mod functions;
mod library;
mod load;
mod lower;
mod messages;
mod number;
pub mod syntax;
mod tree;
mod types;

use std::io;
use std::path::{Path, PathBuf};

use raddle_ir::interface::{Interface, MatrixOrder};
use raddle_ir::{Diagnostic, Module, Severity, Sources, Span};
use serde::{Deserialize, Serialize};

use check::Checker;
pub use functions::{Direction, Function, FunctionKind, FunctionParameter, Overload};
use load::Modules;
pub use lower::StandardLibrary;
use messages::MAX_MESSAGES;
pub use syntax::Language;

/// Reads source files. For a file that is not found, the next directory is tried.
pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

impl<F: Fn(&Path) -> io::Result<Vec<u8>>> Files for F {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// Makes a type available to values of an interface that come from outside the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conformance {
    pub ty: String,
    pub interface: String,
    /// What stands for the type in memory.
    pub id: Option<u32>,
}

/// What a user says about how source is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceOptions {
    /// Preprocessor definitions, as names and values.
    pub defines: Vec<(String, String)>,
    /// Where `#include` and `import` look, after the folder of the file that they are in.
    pub include_paths: Vec<PathBuf>,
    /// Without it, Slang's matrices lie in memory by rows and HLSL's by columns.
    pub matrix_order: Option<MatrixOrder>,
    /// Types that are to be available for dynamic dispatch.
    pub conformances: Vec<Conformance>,
    /// The entry point's generic arguments, in order.
    pub specializations: Vec<String>,
    /// By its own name, the length of each array of resources that is declared with `[]`. The default is 1.
    pub array_lengths: Vec<(String, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub source: SourceOptions,
    pub language: Language,
    /// Whether an array's sizes and indices take 64 bits, which is slower.
    pub has_wide_sizes: bool,
}

/// In the order in which one is taken if none is named. All but a kernel are host code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    /// The statements outside every function.
    Script,
    Kernel,
    Exported,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    /// `None` if it depends on generic arguments that have not been given.
    pub numthreads: Option<[u32; 3]>,
    pub kind: EntryKind,
    pub span: Span,
}

self_cell::self_cell! {
    struct Checked {
        owner: Modules,
        #[not_covariant]
        dependent: Checker,
    }
}

/// A file and all that it imports, checked.
pub struct Program {
    checked: Checked,
    diagnostics: Vec<Diagnostic>,
}

impl Program {
    /// Reads and checks a program. What is wrong with it is in [`Program::diagnostics`].
    pub fn check(path: &Path, options: &Options, files: &dyn Files) -> Program {
        let mut diagnostics = Vec::new();
        let modules = Modules::load(path, options, files, &mut diagnostics);
        let usual =
            if modules.is_hlsl() { MatrixOrder::ColumnMajor } else { MatrixOrder::RowMajor };
        let checked = Checked::new(modules, |modules| {
            Checker::new(
                modules,
                options.source.matrix_order.unwrap_or(usual),
                options.source.array_lengths.clone(),
            )
        });
        let mut program = Program { checked, diagnostics };
        // Without one of its files, a program would be told of little but undefined names.
        if program.checked.borrow_owner().is_whole && program.diagnostics.len() < MAX_MESSAGES {
            let found = program.with_checker(|checker| {
                checker.validate();
                checker.take_diagnostics()
            });
            program.diagnostics.extend(found);
        }
        messages::tidy(&mut program.diagnostics);
        program
    }

    pub fn sources(&self) -> &Sources {
        &self.checked.borrow_owner().sources
    }

    /// Errors and warnings, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The functions that are marked `[shader("compute")]`, `[numthreads]` or `export`, and a script.
    pub fn entry_points(&mut self) -> Vec<EntryPoint> {
        self.with_checker(|checker| checker.entry_points())
    }

    /// Fails if an entry point reaches recursion, or anything else that expands without end. Only
    /// lowering can tell, since it depends on generic arguments and constant conditions.
    pub fn check_recursion(&mut self) -> Result<(), Vec<Diagnostic>> {
        self.try_with_checker(|checker| {
            let entries = checker.complete_entry_points();
            entries.into_iter().try_for_each(|entry| lower::check_recursion(checker, entry))
        })
    }

    /// The global parameters, and then those of an entry point.
    pub fn interface(&mut self, entry: Option<&str>) -> Result<Interface, Vec<Diagnostic>> {
        self.try_with_checker(|checker| lower::interface(checker, entry))
    }

    /// The kernel that runs a function, which need not be marked as an entry point.
    pub fn lower(&mut self, entry: &str) -> Result<(Module, Interface), Vec<Diagnostic>> {
        self.try_with_checker(|checker| lower::kernel(checker, entry))
    }

    fn try_with_checker<T>(
        &mut self,
        work: impl FnOnce(&mut Checker) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, Vec<Diagnostic>> {
        if self.has_errors() {
            return Err(self.diagnostics.clone());
        }
        let mut result = self.with_checker(work);
        if let Err(errors) = &mut result {
            messages::tidy(errors);
        }
        result
    }

    fn with_checker<T>(&mut self, work: impl FnOnce(&mut Checker) -> T) -> T {
        self.checked.with_dependent_mut(|_, checker| {
            checker.effort.renew();
            work(checker)
        })
    }
}
