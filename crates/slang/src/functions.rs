//! Describes a program's functions to a host that wants to call them.

use raddle_ir::Diagnostic;
use raddle_ir::interface::DataType;

use crate::check::{Checker, Mode};
use crate::decls::DeclId;
use crate::types::DeclRef;
use crate::{EntryKind, Program, lower};

/// A function that is not a member of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Without its namespaces.
    pub name: String,
    /// How a host runs it.
    pub kind: FunctionKind,
    /// In order, but without a kernel's system values.
    pub parameters: Vec<FunctionParameter>,
    /// The type that it returns.
    pub result: String,
}

impl Function {
    /// The name of what it returns, as an output.
    pub const RESULT: &str = "result";

    /// The name and type of what it returns, and of each `out` and `inout` parameter.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &str)> {
        let result = (self.result != "void").then_some((Self::RESULT, &*self.result));
        let written = self.parameters.iter().filter(|it| it.direction != Direction::In);
        result.into_iter().chain(written.map(|it| (&*it.name, &*it.type_name)))
    }
}

/// How a host runs a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// The statements outside every function, which are called.
    Script,
    /// A compute shader, which is launched.
    Kernel,
    /// A function marked `export`, which is called.
    Exported,
    /// Any other, which can be applied to each element of some arrays.
    Plain,
}

/// A parameter of a [`Function`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionParameter {
    /// As declared.
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    /// Which way its value goes.
    pub direction: Direction,
    /// Whether a call may leave it out.
    pub has_default: bool,
}

/// Which way a parameter's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the function.
    In,
    /// From it.
    Out,
    /// Both.
    InOut,
}

/// A function with its generic arguments, and what it takes to write a call of it.
#[derive(Clone, Debug)]
pub struct Overload {
    pub function: Function,
    /// Outermost first.
    pub namespaces: Vec<String>,
    /// Its name and generic arguments.
    pub callee: String,
    /// For each parameter, its layout if it is plain data.
    pub layouts: Vec<Option<DataType>>,
}

impl Program {
    /// Its entry points and its other functions, the main file's first.
    pub fn functions(&mut self) -> Vec<Function> {
        self.with_checker(|checker| {
            let ids = checker.free_functions();
            let describe = |id| {
                let instance = checker.specialised(id).unwrap_or_else(|_| checker.own_ref(id));
                describe(checker, instance)
            };
            let functions = ids.into_iter().map(describe).collect();
            checker.take_diagnostics();
            functions
        })
    }

    /// Each function of a name, with the generic arguments that the options give, or else why it
    /// cannot have them.
    pub fn overloads(&mut self, name: &str) -> Vec<Result<Overload, Diagnostic>> {
        self.with_checker(|checker| {
            let mut named = checker.free_functions();
            named.retain(|&id| checker.decls[id].name == name);
            named.into_iter().map(|id| overload(checker, id)).collect()
        })
    }
}

fn describe(checker: &mut Checker, instance: DeclRef) -> Function {
    let kind = match checker.entry_kind(instance.decl) {
        Some(EntryKind::Script) => FunctionKind::Script,
        Some(EntryKind::Kernel) => FunctionKind::Kernel,
        Some(EntryKind::Exported) => FunctionKind::Exported,
        None => FunctionKind::Plain,
    };
    let (signature, mut parameters) = (checker.signature(instance.decl), Vec::new());
    for (index, param) in signature.params.iter().enumerate() {
        let ty = checker.subst(param.ty, instance.args);
        if kind == FunctionKind::Kernel && lower::is_system_value(checker, instance, index, ty) {
            continue;
        }
        parameters.push(FunctionParameter {
            name: param.name.name.to_string(),
            type_name: checker.show(ty),
            direction: match param.mode {
                Mode::In | Mode::ConstRef => Direction::In,
                Mode::Out => Direction::Out,
                Mode::InOut | Mode::Ref => Direction::InOut,
            },
            has_default: param.default.is_some(),
        });
    }
    let result = checker.subst(signature.result, instance.args);
    let name = checker.decls[instance.decl].name.to_string();
    Function { name, kind, parameters, result: checker.show(result) }
}

fn overload(checker: &mut Checker, id: DeclId) -> Result<Overload, Diagnostic> {
    let is_generic = !checker.generics(id).params.is_empty();
    let instance = if is_generic { checker.specialised(id)? } else { checker.own_ref(id) };
    let outer = std::iter::successors(Some(id), |&id| Some(checker.decls[id].parent)).skip(1);
    let outer = outer.take_while(|&id| id != DeclId::ROOT);
    let mut namespaces: Vec<_> = outer.map(|id| checker.decls[id].name.to_string()).collect();
    namespaces.reverse();
    let signature = checker.signature(id);
    let layout = |param: &crate::check::Param| {
        let ty = checker.subst(param.ty, instance.args);
        lower::plain_data(checker, ty)
    };
    let layouts = signature.params.iter().map(layout).collect();
    let (function, callee) = (describe(checker, instance), checker.show_ref(instance));
    Ok(Overload { function, namespaces, callee, layouts })
}
