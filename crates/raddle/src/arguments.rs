//! The values and buffers of a launch, bound by name.

mod array;
mod arrays;
mod d3d;
mod diderot;
mod files;
mod format;
mod json;
mod outputs;
mod place;
mod sampler;
mod shown;
mod texture;
mod unbound;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use raddle_diderot::manifest::InputKind;
use raddle_formats::{Header, Recode, TexelFormat};
use raddle_ir::interface::{Binding, BufferKind, DataShape, UniformKind, pointer_bits};
use raddle_runtime::Memory;
use serde_json::Value;

use crate::diderot::Watcher;
use crate::signature::Signature;
use crate::table::{BySlot, Slot, Slots, Snapshot, Table};
use crate::{Buffer, Error, Kernel, Texture};
pub(crate) use array::{element_axis, shown, stored};
pub(crate) use arrays::{Converted, Need};
pub(crate) use files::file_format;
pub(crate) use json::{encode, encode_elements, encode_into, float};
use place::{Home, Place, Receiver};

/// How raw bytes fill a constant buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RawLayout {
    /// As C lays out a struct.
    #[default]
    Natural,
    /// In Direct3D's rows of 16 bytes.
    D3d,
}

/// What a kernel is launched with.
///
/// A name is a parameter, a field of a `cbuffer`, or a path into either, such as `scene.lights[2]`.
/// A pointer is bound as a buffer is.
pub struct Arguments {
    signature: Arc<Signature>,
    uniforms: Memory,
    /// Which bytes of `uniforms` have been given a value.
    given: Vec<bool>,
    /// By slot: the parameters' buffers, the log's place, and then what pointers point to.
    slots: Vec<Option<Bound>>,
    /// The slot behind each pointer that has been bound.
    pointers: BTreeMap<(Home, usize), usize>,
    /// What host code last gave for each of its outputs.
    outputs: Vec<Bound>,
    /// The storage formats that have been set, by slot.
    formats: BTreeMap<usize, TexelFormat>,
    raw_layout: RawLayout,
    /// Set once nothing is unbound, which stays so.
    complete: OnceLock<()>,
    empty: Buffer,
    watcher: Option<Arc<Watcher>>,
}

/// A buffer, and what is known of how to show it.
#[derive(Clone)]
struct Bound {
    buffer: Buffer,
    /// The bytes at its start that are not bound.
    skipped: usize,
    /// In elements, with the last axis fastest.
    shape: Vec<usize>,
    /// The array that it came from, if it holds that array's very bytes.
    header: Option<Header>,
    /// What its bytes are as pixels, if it is a texture or came from an image.
    texels: Option<TexelFormat>,
    /// The storage format of a texture or a typed buffer. The latter holds whole elements still.
    format: Option<TexelFormat>,
    texture: Option<Texture>,
}

impl Bound {
    fn new(buffer: Buffer, shape: Vec<usize>) -> Self {
        Self { buffer, skipped: 0, shape, header: None, texels: None, format: None, texture: None }
    }
}

/// The contents of all the buffers that a kernel may write, at some moment. It holds no copy of
/// one that was still zero, or still as it was read from a large file.
pub struct Checkpoint {
    slots: Slots,
    contents: Snapshot,
}

impl Checkpoint {
    /// Makes the buffers what they were.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] or [`Error::File`] if a file that must be read again has changed.
    pub fn restore(&self) -> Result<(), Error> {
        Table::lock(&self.slots).restore(&self.contents)
    }
}

pub(crate) fn cannot_bind(name: &str, type_name: &str, problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot bind `{name}`, of type `{type_name}`: {problem}"))
}

impl Arguments {
    pub(crate) fn new(signature: Arc<Signature>) -> Result<Self, Error> {
        let size = signature.interface.uniform_size as usize;
        let mut arguments = Self {
            uniforms: Memory::zeroed(size)?,
            given: vec![false; size],
            slots: vec![None; signature.interface.slots as usize + 1],
            pointers: BTreeMap::new(),
            outputs: Vec::new(),
            formats: BTreeMap::new(),
            raw_layout: RawLayout::Natural,
            complete: OnceLock::new(),
            empty: Buffer::zeroed(0)?,
            watcher: None,
            signature: signature.clone(),
        };
        for parameter in &signature.interface.parameters {
            match &parameter.binding {
                Binding::Uniform { offset, default: Some(bytes), .. } => {
                    arguments.store(Home::Uniforms, *offset as usize, bytes)?;
                }
                Binding::Buffer { kind: BufferKind::Sampler, .. } => {
                    arguments.set(&parameter.name, &"".into())?
                }
                Binding::Buffer { kind: BufferKind::Counter, .. } => {
                    arguments.zeros(&parameter.name, &[1])?
                }
                _ => {}
            }
        }
        arguments.bind_written_defaults()?;
        arguments.clear_outputs().map(|()| arguments)
    }

    /// Arguments with the same values and the very same buffers.
    pub(crate) fn try_clone(&self) -> Result<Self, Error> {
        Ok(Self {
            signature: self.signature.clone(),
            uniforms: Memory::copy_of(&self.uniforms)?,
            given: self.given.clone(),
            slots: self.slots.clone(),
            pointers: self.pointers.clone(),
            outputs: self.outputs.clone(),
            formats: self.formats.clone(),
            raw_layout: self.raw_layout,
            complete: self.complete.clone(),
            empty: self.empty.clone(),
            watcher: self.watcher.clone(),
        })
    }

    /// Gives a value from JSON: a number, a bool, an array, or an object for a struct. A matrix is
    /// a list of rows, and a buffer a list of elements. A string can hold `inf`, `nan` or `0x1f`.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or the value is not one of the parameter's type.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let signature = self.signature.clone();
        if let Some(InputKind::Text { .. }) = self.input_kind(name) {
            return self.set_text(name, value);
        } else if let (Some(InputKind::Image { .. }), Value::String(path)) =
            (self.input_kind(name), value)
        {
            return self.load(name, path.as_ref());
        } else if let Some(parts) = self.split(&signature, name, value) {
            return parts.into_iter().try_for_each(|(path, part)| self.set(&path, part));
        }
        match self.place(&signature, name)? {
            Place::Value(spot) => {
                let bytes = json::encode(spot.ty, value)
                    .map_err(|why| cannot_bind(name, &spot.ty.name, why))?;
                self.store(spot.home, spot.offset, &bytes)
            }
            Place::Array(receiver) if receiver.kind == BufferKind::Sampler => {
                self.set_sampler(&receiver, value)
            }
            Place::Array(Receiver { kind: BufferKind::Texture(_), .. })
                if value.is_object() || value.is_string() =>
            {
                self.set(&format!("{name}.sampler"), value)
            }
            Place::Array(receiver) => {
                let (bytes, shape) = json::encode_elements(receiver.element, value)
                    .map_err(|why| receiver.refuse(why))?;
                if let BufferKind::Texture(texture) = receiver.kind {
                    return self.set_texture(&receiver, texture, &shape, &bytes);
                }
                let bytes = Recode::convert(&self.rounding(&receiver)?, &bytes);
                self.attach(&receiver, Bound::new(Buffer::from_slice(&bytes)?, shape))
            }
        }
    }

    /// The members of an object or a list that are to be set one by one, each with its path.
    /// That lets a struct be given in part, and with the resources and pointers that are in it.
    fn split<'v>(
        &self,
        signature: &Signature,
        name: &str,
        value: &'v Value,
    ) -> Option<Vec<(String, &'v Value)>> {
        let has_resources = |opening: char| {
            let mut names = signature.interface.parameters.iter().map(|parameter| &parameter.name);
            names
                .any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(opening)))
        };
        let shape = match self.place(signature, name) {
            Ok(Place::Value(spot)) => Some(&spot.ty.shape),
            Ok(Place::Array(_)) => return None,
            Err(_) => None,
        };
        let member = |(key, part)| (format!("{name}.{key}"), part);
        let item = |(index, part)| (format!("{name}[{index}]"), part);
        match (value, shape) {
            (Value::Object(fields), Some(DataShape::Struct(_))) => {
                Some(fields.iter().map(member).collect())
            }
            (Value::Object(fields), _) if has_resources('.') => {
                Some(fields.iter().map(member).collect())
            }
            (Value::Array(items), _) if has_resources('[') => {
                Some(items.iter().enumerate().map(item).collect())
            }
            _ => None,
        }
    }

    /// Gives a value from its bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or it takes another number of bytes.
    pub fn set_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let signature = self.signature.clone();
        let spot = match self.place(&signature, name)? {
            Place::Value(spot) => spot,
            Place::Array(_) => return self.bind(name, &Buffer::from_slice(bytes)?),
        };
        let natural = match (spot.kind, self.raw_layout) {
            (UniformKind::Block | UniformKind::OpenBlock, RawLayout::D3d) => {
                d3d::unpack(spot.ty, bytes)
            }
            _ if bytes.len() as u64 == spot.ty.size => Ok(bytes.to_vec()),
            _ => Err(format!(
                "it takes {} bytes in natural layout, not {}",
                spot.ty.size,
                bytes.len()
            )),
        };
        let natural = natural.map_err(|why| cannot_bind(name, &spot.ty.name, why))?;
        self.store(spot.home, spot.offset, &natural)
    }

    /// Sets how raw bytes fill constant buffers from now on.
    pub fn set_raw_layout(&mut self, layout: RawLayout) {
        self.raw_layout = layout;
    }

    /// Binds a buffer, whose bytes are taken as elements in natural layout. Nothing is copied.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or it takes no buffer, or the bytes are not whole
    /// elements.
    pub fn bind(&mut self, name: &str, buffer: &Buffer) -> Result<(), Error> {
        let signature = self.signature.clone();
        let receiver = self.receiver(&signature, name)?;
        let shape = vec![receiver.count(buffer.size())?];
        self.attach(&receiver, Bound::new(buffer.clone(), shape))
    }

    /// Binds the buffer that `other` has, from one of `other`'s elements on. Nothing is copied.
    ///
    /// Only a kernel on the CPU can start past the first. Its results are then read by `other`.
    ///
    /// # Errors
    ///
    /// As for [`Arguments::bind`] and [`Arguments::buffer`], and if `other` has too few elements.
    pub fn alias(&mut self, name: &str, other: &str, first: usize) -> Result<(), Error> {
        let (signature, buffer) = (self.signature.clone(), self.buffer(other)?);
        if first == 0 {
            return self.bind(name, &buffer);
        }
        let receiver = self.receiver(&signature, name)?;
        let skipped = first.saturating_mul(self.receiver(&signature, other)?.element.size as usize);
        let Some(size) = buffer.size().checked_sub(skipped) else {
            return Err(receiver.refuse(format!("`{other}` has fewer than {first} elements")));
        };
        // Whole elements on both sides of the cut keep them aligned.
        let (_, shape) = (receiver.count(skipped)?, vec![receiver.count(size)?]);
        self.attach(&receiver, Bound { skipped, ..Bound::new(buffer, shape) })
    }

    /// Binds a new buffer of zeros. `shape` is in elements, with the last axis fastest.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or it cannot have that shape, or there is no
    /// memory for it.
    pub fn zeros(&mut self, name: &str, shape: &[usize]) -> Result<(), Error> {
        let signature = self.signature.clone();
        let receiver = self.receiver(&signature, name)?;
        if let BufferKind::Texture(texture) = receiver.kind {
            return self.zero_texture(&receiver, texture, shape);
        }
        let size = shape
            .iter()
            .fold(receiver.element.size as usize, |size, &axis| size.saturating_mul(axis));
        let buffer = Buffer::zeroed(size).map_err(|why| receiver.refuse(why))?;
        self.attach(&receiver, Bound::new(buffer, shape.into()))
    }

    /// The buffer that is bound to a name, or that holds an output.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, and [`Error::Unbound`] if it has no value yet.
    pub fn buffer(&self, name: &str) -> Result<Buffer, Error> {
        if let Some((_, output)) = self.output(name) {
            return Ok(output.buffer.clone());
        }
        Ok(self.bound(&self.receiver(&self.signature, name)?)?.buffer.clone())
    }

    /// The shape of the first buffer that the kernel may write, if any such is bound.
    pub(crate) fn first_written_shape(&self) -> Option<Vec<usize>> {
        self.written().next().map(|bound| bound.shape.clone())
    }

    /// What tells whether the buffers that hold a kernel's results are still the same ones.
    pub(crate) fn written_identities(&self) -> BySlot<usize> {
        self.written().map(|bound| bound.buffer.identity()).collect()
    }

    /// What is bound to the parameters that are declared writable and reached, and to pointers.
    fn written(&self) -> impl Iterator<Item = &Bound> {
        let Signature { interface, used, .. } = &*self.signature;
        let declared = interface.parameters.iter().filter_map(|it| match it.binding {
            Binding::Buffer { kind: BufferKind::Counter, .. } | Binding::Uniform { .. } => None,
            Binding::Buffer { slot, writable, .. } => {
                (writable && used.contains(&slot)).then_some(slot as usize)
            }
        });
        declared.chain(self.pointers.values().copied()).filter_map(|slot| self.slots[slot].as_ref())
    }

    /// A way back to what the buffers that the kernel may write now hold.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for a copy, or a GPU fails.
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        let slots = self.table();
        let contents = Table::lock(&slots).snapshot_but(self.signature.interface.slots as usize)?;
        Ok(Checkpoint { slots, contents })
    }

    /// The uniform block and the slots, of which the log's is empty.
    pub(crate) fn for_launch(&self, kernel: &Kernel) -> Result<(&[u8], Slots), Error> {
        if !Arc::ptr_eq(kernel.signature(), &self.signature) {
            return Err(Error::Input("these arguments were made for another kernel".into()));
        }
        let takes_parts = kernel.device().is_on_host() && !kernel.is_host_code();
        if !takes_parts && self.slots.iter().flatten().any(|bound| bound.skipped > 0) {
            return Err(Error::Input(
                "only a kernel on the CPU can take a part of a buffer".into(),
            ));
        }
        if self.complete.get().is_none() {
            self.require_complete()?;
            self.complete.get_or_init(|| ());
        }
        Ok((&self.uniforms, self.table()))
    }

    fn table(&self) -> Slots {
        let slot = |(slot, bound): (u32, &Option<Bound>)| match bound {
            &Some(Bound { ref buffer, skipped, .. }) => {
                Slot { buffer: buffer.clone(), written: self.signature.may_write(slot), skipped }
            }
            None => Slot::whole(self.empty.clone(), false),
        };
        (0..).zip(&self.slots).map(slot).collect()
    }

    fn store(&mut self, home: Home, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let range = offset..offset + bytes.len();
        match home {
            Home::Uniforms => {
                self.uniforms[range.clone()].copy_from_slice(bytes);
                self.given[range].fill(true);
                Ok(())
            }
            Home::Slot(slot) if self.slot_buffer(slot).is_lent() => {
                Err(Error::Input("a part of a borrowed array cannot be bound by itself".into()))
            }
            Home::Slot(slot) => {
                let skipped = self.slots[slot].as_ref().map_or(0, |bound| bound.skipped);
                self.slot_buffer(slot).lock().write_part(skipped + offset, bytes)
            }
        }
    }

    fn slot_buffer(&self, slot: usize) -> &Buffer {
        self.slots[slot].as_ref().map_or(&self.empty, |bound| &bound.buffer)
    }

    fn attach(&mut self, receiver: &Receiver, bound: Bound) -> Result<(), Error> {
        match receiver.kind {
            BufferKind::Texture(_) => {
                return Err(receiver.refuse("it takes a texture, not a buffer"));
            }
            BufferKind::Sampler => return Err(receiver.refuse("it takes settings, as JSON")),
            _ => {}
        }
        if let BufferKind::Array { rank, sizes } = receiver.kind {
            if bound.shape.len() != usize::from(rank) {
                return Err(
                    receiver.refuse(format!("it has {rank} axes, not {}", bound.shape.len()))
                );
            }
            self.store(Home::Uniforms, sizes as usize, bytemuck::cast_slice(&bound.shape))?;
        }
        let slot = receiver.slot.unwrap_or(self.slots.len());
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = Some(bound);
        if receiver.kind == BufferKind::Typed {
            self.attach_format(receiver, slot)?;
        }
        if let Some((home, offset)) = receiver.pointer {
            self.pointers.insert((home, offset), slot);
            self.store(home, offset, &pointer_bits(slot as u32).to_le_bytes())?;
        }
        Ok(())
    }

    fn bound(&self, receiver: &Receiver) -> Result<&Bound, Error> {
        let bound = receiver.slot.and_then(|slot| self.slots[slot].as_ref());
        match bound.ok_or_else(|| Error::Unbound(vec![receiver.unbound()]))? {
            bound if bound.skipped == 0 => Ok(bound),
            _ => Err(receiver.refuse("it is a part of another's buffer, so name that one")),
        }
    }
}
