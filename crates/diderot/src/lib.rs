//! The front end for Diderot: source text to IR.
//!
//! [`Program::check`] parses and type-checks. [`Program::lower`] makes host code: a loop of
//! super-steps around array operations over the strands. Both recurse as deeply as the source
//! nests, so they need a large stack.

mod check;
mod facts;
mod kernel;
mod lower;
pub mod manifest;
mod syntax;
mod tensor;
mod tree;
mod types;

use raddle_ir::interface::Interface;
use raddle_ir::{Diagnostic, Library, Module, Scalar, Sources, decode_source};

use manifest::Manifest;

/// Reporting stops after this many.
const MAX_ERRORS: usize = 100;

/// The width of a `real`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    #[default]
    Single,
    Double,
}

/// A program that has been checked.
pub struct Program {
    sources: Sources,
    tree: Result<tree::Tree, Vec<Diagnostic>>,
}

pub struct Lowered {
    pub module: Module,
    pub interface: Interface,
    pub manifest: Manifest,
}

impl Program {
    /// `definitions` are names of constants, each with the source of a value that replaces its own.
    pub fn check(name: &str, source: &[u8], definitions: &[(String, String)]) -> Program {
        let (mut sources, mut errors) = (Sources::default(), Vec::new());
        sources.add(name, decode_source(source));
        for (name, value) in definitions {
            sources.add(format!("-D {name}"), value.clone());
        }
        let unit = syntax::parse(&sources.files()[0], &mut errors);
        let values =
            definitions.iter().zip(&sources.files()[1..]).filter_map(|((name, _), file)| {
                Some((name.as_str(), syntax::parse_expression(file, &mut errors)?))
            });
        let values: Vec<_> = values.collect();
        let tree = unit.map(|unit| check::check(&unit, &values, &mut errors));
        errors.sort_by_key(|error| error.span.start);
        let tree = tree.filter(|_| errors.is_empty()).ok_or(errors);
        Program { sources, tree }
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The program as IR, or all its errors. `library` has the math functions and eigen-solvers.
    pub fn lower(
        &self,
        precision: Precision,
        library: &mut dyn Library,
    ) -> Result<Lowered, Vec<Diagnostic>> {
        let real = if precision == Precision::Single { Scalar::F32 } else { Scalar::F64 };
        let tree = self.tree.as_ref().map_err(Vec::clone)?;
        lower::lower(tree, &self.sources, real, library).map_err(|error| vec![error])
    }
}
