//! The front end's interface. For now it accepts no program.

use std::io;
use std::path::{Path, PathBuf};

use raddle_ir::interface::{Interface, MatrixOrder};
use raddle_ir::{Diagnostic, Sources, Span};
pub use raddle_slang::syntax::Language;

pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

#[derive(Clone, Debug, Hash)]
pub struct Conformance {
    pub ty: String,
    pub interface: String,
    pub id: Option<u32>,
}

#[derive(Hash)]
pub struct Options {
    pub language: Language,
    pub defines: Vec<(String, String)>,
    pub include_paths: Vec<PathBuf>,
    pub matrix_order: Option<MatrixOrder>,
    pub conformances: Vec<Conformance>,
    pub specializations: Vec<String>,
}

pub struct EntryPoint {
    pub name: String,
    pub numthreads: Option<[u32; 3]>,
}

pub struct Program(Sources, Vec<Diagnostic>);

impl Program {
    pub fn check(_: &Path, _: &Options, _: &dyn Files) -> Program {
        Program(
            Sources::default(),
            vec![Diagnostic::error(Span::NONE, "this build has no type checker")],
        )
    }
    pub fn sources(&self) -> &Sources {
        &self.0
    }
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.1
    }
    pub fn has_errors(&self) -> bool {
        true
    }
    pub fn entry_points(&mut self) -> Vec<EntryPoint> {
        Vec::new()
    }
    pub fn interface(&mut self, _: Option<&str>) -> Result<Interface, Vec<Diagnostic>> {
        Err(self.1.clone())
    }
    pub fn lower(&mut self, _: &str) -> Result<(raddle_ir::Module, Interface), Vec<Diagnostic>> {
        Err(self.1.clone())
    }
}
