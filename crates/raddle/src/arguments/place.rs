//! Finds what a name or a path stands for.

use std::fmt::Display;

use raddle_ir::interface::{Binding, BufferKind, DataShape, DataType, Parameter, UniformKind};

use super::{Arguments, cannot_bind};
use crate::error::suggest;
use crate::signature::Signature;
use crate::{Error, Unbound};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Home {
    Uniforms,
    Slot(usize),
}

pub(super) enum Place<'a> {
    Value(Spot<'a>),
    Array(Receiver<'a>),
}

/// Where one value lies.
pub(super) struct Spot<'a> {
    pub home: Home,
    pub offset: usize,
    pub ty: &'a DataType,
    /// That of the parameter that it is in.
    pub kind: UniformKind,
}

/// What takes a buffer: a buffer parameter or a pointer.
pub(super) struct Receiver<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    pub element: &'a DataType,
    pub kind: BufferKind,
    pub writable: bool,
    /// The mip level, if the path is `texture.mips[level]`.
    pub level: Option<usize>,
    /// A pointer has none until it is bound.
    pub slot: Option<usize>,
    pub pointer: Option<(Home, usize)>,
}

impl Receiver<'_> {
    pub fn refuse(&self, problem: impl Display) -> Error {
        cannot_bind(self.name, self.type_name, problem)
    }

    pub fn unbound(&self) -> Unbound {
        Unbound { name: self.name.into(), type_name: self.type_name.into(), takes_array: true }
    }

    /// The elements in so many bytes.
    pub fn count(&self, bytes: usize) -> Result<usize, Error> {
        let size = self.element.size.max(1) as usize;
        match bytes.is_multiple_of(size) || self.kind == BufferKind::ByteAddress {
            true => Ok(bytes / size),
            false => Err(self.refuse(format!(
                "{bytes} bytes are not a whole number of its {size}-byte elements"
            ))),
        }
    }
}

/// The first step of a path, as `.field` or `[index]`, and the rest.
fn first_step(path: &str) -> (&str, &str) {
    let next = path.char_indices().skip(1).find(|&(_, letter)| matches!(letter, '.' | '['));
    path.split_at(next.map_or(path.len(), |(at, _)| at))
}

/// What follows `prefix` in a path that is it or leads on from it.
fn steps_after<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn mip_level(steps: &str) -> Option<usize> {
    steps.strip_prefix(".mips[")?.strip_suffix(']')?.parse().ok()
}

/// The type and offset of a field or an element.
fn member<'a>(ty: &'a DataType, step: &str) -> Result<(&'a DataType, usize), String> {
    match (&ty.shape, step.strip_prefix('.')) {
        (DataShape::Struct(fields), Some(name)) => {
            match fields.iter().find(|field| field.name == name) {
                Some(field) => Ok((&field.ty, field.offset as usize)),
                None => {
                    let known = fields.iter().map(|field| &*field.name);
                    Err(format!("`{}` has no field `{name}`; {}", ty.name, suggest(name, known)))
                }
            }
        }
        (DataShape::Array { element, count }, None) => indexed(element, *count as usize, step),
        _ => Err(format!("`{step}` is not a part of `{}` that can be named", ty.name)),
    }
}

fn indexed<'a>(
    element: &'a DataType,
    count: usize,
    step: &str,
) -> Result<(&'a DataType, usize), String> {
    let index = step
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']')?.trim().parse::<usize>().ok());
    match index {
        Some(index) if index < count => Ok((element, index * element.size as usize)),
        _ => Err(format!("`{step}` is not an index below {count}")),
    }
}

/// Every name that a path can start with, its parameter, and for a `cbuffer`'s field the way to it.
fn roots(parameters: &[Parameter]) -> impl Iterator<Item = (&str, &Parameter, String)> {
    let fields = parameters.iter().flat_map(|parameter| {
        let fields = match &parameter.binding {
            Binding::Uniform {
                kind: UniformKind::OpenBlock,
                ty: DataType { shape: DataShape::Struct(fields), .. },
                ..
            } => &fields[..],
            _ => &[],
        };
        fields.iter().map(move |field| (&*field.name, parameter, format!(".{}", field.name)))
    });
    fields.chain(parameters.iter().map(|parameter| (&*parameter.name, parameter, String::new())))
}

impl Arguments {
    pub(super) fn place<'a>(
        &self,
        signature: &'a Signature,
        name: &'a str,
    ) -> Result<Place<'a>, Error> {
        let roots = || roots(&signature.interface.parameters);
        let matches = roots().filter_map(|(root, parameter, way)| {
            Some((root, parameter, way + steps_after(name, root)?))
        });
        let Some((_, parameter, mut steps)) = matches.max_by_key(|(root, ..)| root.len()) else {
            let known = suggest(name, roots().map(|(root, ..)| root));
            return Err(Error::Input(format!("no parameter is named `{name}`; {known}")));
        };
        let mut place = match &parameter.binding {
            Binding::Uniform { offset, ty, kind, .. } => self.value_or_pointer(
                name,
                Spot { home: Home::Uniforms, offset: *offset as usize, ty, kind: *kind },
            ),
            &Binding::Buffer { slot, ref element, kind, writable } => {
                let (type_name, slot) = (&parameter.type_name, Some(slot as usize));
                let level = mip_level(&steps).filter(|_| matches!(kind, BufferKind::Texture(_)));
                steps.truncate(if level.is_some() { 0 } else { steps.len() });
                Place::Array(Receiver {
                    name,
                    type_name,
                    element,
                    kind,
                    writable,
                    level,
                    slot,
                    pointer: None,
                })
            }
        };
        let mut steps = steps.as_str();
        while !steps.is_empty() {
            let step;
            (step, steps) = first_step(steps);
            let spot = self
                .follow(place, step)
                .map_err(|why| Error::Input(format!("cannot find `{name}`: {why}")))?;
            place = self.value_or_pointer(name, spot);
        }
        Ok(place)
    }

    fn follow<'a>(&self, place: Place<'a>, step: &str) -> Result<Spot<'a>, String> {
        match place {
            Place::Value(spot) => member(spot.ty, step).map(|(ty, offset)| Spot {
                offset: spot.offset + offset,
                ty,
                ..spot
            }),
            Place::Array(Receiver {
                kind: BufferKind::Texture(_) | BufferKind::Sampler,
                type_name,
                ..
            }) => Err(format!("a `{type_name}` has no part `{step}`")),
            Place::Array(Receiver { element, slot, .. }) => {
                let slot = slot.filter(|&slot| self.slots[slot].is_some());
                let slot = slot.ok_or("the buffer that it is in has not been bound yet")?;
                let count = self.slot_buffer(slot).size() / element.size.max(1) as usize;
                let (ty, offset) = indexed(element, count, step)?;
                Ok(Spot { home: Home::Slot(slot), offset, ty, kind: UniformKind::Plain })
            }
        }
    }

    fn value_or_pointer<'a>(&self, name: &'a str, spot: Spot<'a>) -> Place<'a> {
        let DataShape::Pointer(element) = &spot.ty.shape else { return Place::Value(spot) };
        let at = (spot.home, spot.offset);
        let (type_name, slot) = (&spot.ty.name, self.pointers.get(&at).copied());
        Place::Array(Receiver {
            name,
            type_name,
            element,
            kind: BufferKind::Structured,
            writable: true,
            level: None,
            slot,
            pointer: Some(at),
        })
    }

    pub(super) fn receiver<'a>(
        &self,
        signature: &'a Signature,
        name: &'a str,
    ) -> Result<Receiver<'a>, Error> {
        match self.place(signature, name)? {
            Place::Array(receiver) => Ok(receiver),
            Place::Value(spot) => {
                Err(Error::Input(format!("`{name}` is one `{}`, not a buffer", spot.ty.name)))
            }
        }
    }
}
