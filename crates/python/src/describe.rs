//! What a function takes and gives, as the fields of `raddle.Parameter`.

use pyo3::prelude::*;
use raddle::formats::Header;
use raddle::interface::{Binding, BufferKind, DataShape, DataType, Parameter, UniformKind};
use raddle::{Arguments, Direction, Error, Function, InputKind, Kernel, Module, Ufunc, header_of};

use crate::dtype;

#[derive(Default, IntoPyObject)]
pub struct Described {
    name: String,
    type_name: String,
    dtype: Option<Element>,
    is_array: bool,
    rank: Option<usize>,
    is_written: bool,
    is_positional: bool,
    default: Option<String>,
    description: String,
}

struct Element(Header);

impl<'py> IntoPyObject<'py> for Element {
    type Target = numpy::PyArrayDescr;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        dtype::header_to_numpy(py, &self.0)
    }
}

impl Described {
    fn new(name: &str, type_name: &str, ty: Option<&DataType>) -> Self {
        let dtype = ty.map(|ty| Element(header_of(ty)));
        Self { name: name.into(), type_name: type_name.into(), dtype, ..Self::default() }
    }

    fn value(name: &str, ty: &DataType) -> Self {
        match &ty.shape {
            DataShape::Pointer(element) => {
                Self { is_array: true, ..Self::new(name, &ty.name, Some(element)) }
            }
            _ => Self::new(name, &ty.name, Some(ty)),
        }
    }
}

/// An entry point's own parameters, which are `positional`, and then the global ones that it reaches.
pub fn parameters(
    module: &Module,
    kernel: &Kernel,
    positional: &[String],
) -> Result<Vec<Described>, Error> {
    let place =
        |name: &str| positional.iter().position(|own| name.split(['.', '[']).next() == Some(own));
    let (all, defaults) = (&kernel.interface().parameters, kernel.arguments()?);
    let listed = all
        .iter()
        .filter(|it| module.is_diderot() || kernel.reaches(it) || place(&it.name).is_some());
    let mut described = Vec::from_iter(listed.flat_map(|it| parameter(kernel, &defaults, it)));
    described.iter_mut().for_each(|it| it.is_positional = place(&it.name).is_some());
    described.sort_by_key(|it| place(&it.name).unwrap_or(usize::MAX));
    let Some(manifest) = module.manifest()? else { return Ok(described) };
    let inputs = manifest.inputs.into_iter().filter_map(|input| {
        let found = described.swap_remove(described.iter().position(|it| it.name == input.name)?);
        Some(Described {
            type_name: input.ty,
            is_array: found.is_array && !matches!(input.kind, InputKind::Text { .. }),
            default: input.default.or(input.file),
            description: input.description,
            ..found
        })
    });
    Ok(inputs.collect())
}

/// The fields of a `cbuffer` are listed in its place.
fn parameter(kernel: &Kernel, defaults: &Arguments, parameter: &Parameter) -> Vec<Described> {
    let Parameter { name, type_name, binding, .. } = parameter;
    vec![match binding {
        Binding::Uniform { ty, kind: UniformKind::OpenBlock, .. }
            if let DataShape::Struct(fields) = &ty.shape =>
        {
            return fields.iter().map(|it| Described::value(&it.name, &it.ty)).collect();
        }
        Binding::Uniform { ty, default, .. } => {
            let default = default.as_ref().and_then(|_| printed(defaults, name));
            Described { default, ..Described::value(name, ty) }
        }
        Binding::Buffer { kind: BufferKind::Sampler, .. } => Described {
            default: Some("'linear clamp'".into()),
            ..Described::new(name, type_name, None)
        },
        Binding::Buffer { element, kind, .. } => Described {
            is_array: true,
            rank: match kind {
                BufferKind::Texture(shape) => Some(shape.axis_names().len()),
                BufferKind::Array { rank, .. } => Some((*rank).into()),
                _ => None,
            },
            is_written: kernel.writes(parameter),
            default: (*kind == BufferKind::Counter).then(|| "0".into()),
            ..Described::new(name, type_name, Some(element))
        },
    }]
}

fn printed(arguments: &Arguments, name: &str) -> Option<String> {
    let mut text = Vec::new();
    arguments.print(name, &mut text).ok()?.ok()?;
    String::from_utf8(text).ok()
}

pub fn outputs(kernel: &Kernel) -> Vec<Described> {
    let outputs = kernel.interface().outputs.iter().map(|output| {
        let type_name = match output.rank {
            0 => output.element.name.clone(),
            rank => format!("NDArray<{}, {rank}>", output.element.name),
        };
        let described = Described::new(&output.name, &type_name, Some(&output.element));
        Described { is_array: output.rank > 0, rank: Some(output.rank.into()), ..described }
    });
    outputs.collect()
}

/// The inputs of one of a plain function's overloads.
pub fn operands(ufunc: &Ufunc, function: &Function) -> Result<Vec<Described>, Error> {
    let count = function.parameters.len();
    let overload = ufunc.overloads()?.find(|it| it.function.parameters.len() == count);
    let inputs = function.parameters.iter().enumerate();
    let inputs = inputs.filter(|(_, it)| it.direction != Direction::Out).map(|(index, it)| {
        let layout = overload.and_then(|overload| overload.layouts[index].as_ref());
        Described {
            is_array: layout.is_some() || overload.is_none(),
            is_positional: true,
            default: it.has_default.then(|| "...".into()),
            ..Described::new(&it.name, &it.type_name, layout)
        }
    });
    Ok(inputs.collect())
}

/// Its outputs.
pub fn results(function: &Function) -> Vec<Described> {
    function.outputs().map(|(name, ty)| Described::new(name, ty, None)).collect()
}

pub fn declaration(Function { name, parameters, result, .. }: &Function) -> String {
    let parameters = parameters.iter().map(|it| format!("{} {}", it.type_name, it.name));
    format!("{result} {name}({})", Vec::from_iter(parameters).join(", "))
}
