//! Lists a module's entry points and parameters, in the form that `raddle reflect` prints.

use raddle_ir::interface::{Binding, DataShape, DataType, Parameter, UniformKind};
use serde::Serialize;

use crate::module::failure;
use crate::threads::on_large_stack;
use crate::{Error, Module};

/// What a module offers a host.
#[derive(Clone, Debug, Serialize)]
pub struct Reflection {
    /// Its kernels, exported functions and script.
    pub entries: Vec<ReflectedEntry>,
    /// The global ones, and then an entry point's.
    pub parameters: Vec<ReflectedParameter>,
}

/// An entry point.
#[derive(Clone, Debug, Serialize)]
pub struct ReflectedEntry {
    /// What names it.
    pub name: String,
    /// `None` if it depends on generic arguments that were not given.
    pub numthreads: Option<[u32; 3]>,
}

/// A parameter, or a field of a `cbuffer`.
#[derive(Clone, Debug, Serialize)]
pub struct ReflectedParameter {
    /// The name that binds it.
    pub name: String,
    /// As the source spells it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The bytes of the value, or of one element.
    pub size: u64,
}

impl Module {
    /// The entry points, the global parameters, and those of the named or the only entry point.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point.
    pub fn reflect(&self, entry: Option<&str>) -> Result<Reflection, Error> {
        on_large_stack(|| {
            if self.is_diderot() {
                let parameters = self.lower(entry)?.1.interface.parameters;
                let parameters = parameters.iter().flat_map(reflect_parameter).collect();
                return Ok(Reflection { entries: Vec::new(), parameters });
            }
            let mut program = self.checked()?;
            let entries = program.entry_points().into_iter();
            let entries: Vec<_> = entries
                .map(|e| ReflectedEntry { name: e.name, numthreads: e.numthreads })
                .collect();
            let only = match &entries[..] {
                [only] if only.numthreads.is_some() => Some(only.name.as_str()),
                _ => None,
            };
            let interface =
                program.interface(entry.or(only)).map_err(|errors| failure(&program, errors))?;
            let parameters = interface.parameters.iter().flat_map(reflect_parameter).collect();
            Ok(Reflection { entries, parameters })
        })
    }
}

/// The parameter, and then any fields that can be named without it.
fn reflect_parameter(parameter: &Parameter) -> Vec<ReflectedParameter> {
    let reflected = |name: &str, type_name: &str, ty: &DataType| {
        let size = if let DataShape::Pointer(element) = &ty.shape { element.size } else { ty.size };
        ReflectedParameter { name: name.into(), type_name: type_name.into(), size }
    };
    let (Binding::Uniform { ty, .. } | Binding::Buffer { element: ty, .. }) = &parameter.binding;
    let mut all = vec![reflected(&parameter.name, &parameter.type_name, ty)];
    if let Binding::Uniform { kind: UniformKind::OpenBlock, .. } = parameter.binding
        && let DataShape::Struct(fields) = &ty.shape
    {
        all.extend(fields.iter().map(|field| reflected(&field.name, &field.ty.name, &field.ty)));
    }
    all
}
