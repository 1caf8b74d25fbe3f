//! Lowers the library's functions into a module that another front end is making.

use std::mem::swap;
use std::path::Path;

use raddle_ir::interface::Number;
use raddle_ir::{Diagnostic, FuncId, Library, Module, Scalar};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::instances::Instance;
use crate::types::Ty;
use crate::{Options, Program};

/// The standard library, for one module. Nothing is checked until a function is asked for.
#[derive(Default)]
pub struct StandardLibrary {
    /// One with no code, through which the library is checked.
    program: Option<Program>,
    lowered: FxHashMap<(String, Scalar), FuncId>,
}

impl Library for StandardLibrary {
    fn function(
        &mut self,
        module: &mut Module,
        name: &str,
        float: Scalar,
    ) -> Result<FuncId, Diagnostic> {
        let key = (name.to_owned(), float);
        if let Some(&id) = self.lowered.get(&key) {
            return Ok(id);
        }
        // A program has only the parts of the library that its text mentions.
        let is_in_part = name.starts_with("__");
        let program = match &mut self.program {
            Some(program) if !is_in_part => program,
            program => {
                let source = |_: &Path| Ok(format!("// {name}").into_bytes());
                program.insert(Program::check(Path::new("library"), &Options::default(), &source))
            }
        };
        let id = program.with_checker(|checker| {
            let number = if float == Scalar::F64 { Number::F64 } else { Number::F32 };
            let callee = checker.library_function(name, Ty::scalar(number))?;
            let mut lowerer = Lowerer::new(checker);
            swap(&mut lowerer.module, module);
            let id =
                lowerer.function_for(Instance { callee, known: Vec::new(), witnesses: Vec::new() });
            lowerer.build_waiting();
            swap(&mut lowerer.module, module);
            lowerer.errors.into_iter().next().map_or(Ok(id), Err)
        })?;
        Ok(*self.lowered.entry(key).or_insert(id))
    }
}
