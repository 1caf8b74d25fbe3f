//! The short way to a launch on the CPU, with no allocation and no waiting for a lock.
//!
//! It takes plain values and separate buffers whose bytes are already what the kernel reads. It
//! declines all else before it has any effect, so the general way also makes every complaint.

#![allow(unsafe_code)]

use raddle_formats::{Dtype, Header};
use raddle_ir::DeviceKind;
use raddle_ir::interface::{Binding, BufferKind, DataShape, DataType, Parameter, UniformKind};
use smallvec::SmallVec;

use super::Named;
use crate::arguments::{Need, element_axis, encode_into, stored};
use crate::buffer::intersection;
use crate::cancel::NEVER;
use crate::device::{Launch, Native};
use crate::kernel::{Compiled, Variant, WIDE_BYTES};
use crate::signature::Signature;
use crate::table::{BySlot, Guard};
use crate::{Access, Argument, Buffer, Cancel, Device, Error, Extent, Kernel, Place, Report, View};

/// A few microseconds.
const BRIEF_CYCLES: u64 = 10_000;

/// What is worked out once about a kernel's parameters.
pub(crate) struct Plan {
    /// At most 64, so that a set of them is a word.
    parameters: Vec<(Box<str>, Target)>,
    required: u64,
    /// The uniform block, with its defaults.
    uniforms: Vec<u64>,
    /// The slot that [`Extent::Output`] covers.
    output: Option<usize>,
}

enum Target {
    Value { offset: usize, ty: DataType },
    Buffer(Elements),
}

struct Elements {
    slot: usize,
    /// What one is as an array, or `None` if any bytes will do.
    items: Option<Header>,
    size: usize,
    need: Need,
}

/// A launch as its arguments fill it in.
struct Draft<'a> {
    uniforms: SmallVec<[u64; 32]>,
    places: BySlot<[usize; 2]>,
    /// A bit for each slot.
    written: u64,
    guards: SmallVec<[Guard<'a>; 8]>,
    output: Extent,
}

impl Plan {
    pub fn new(signature: &Signature, device: &Device) -> Option<Self> {
        let interface = &signature.interface;
        if device.kind() != DeviceKind::Cpu || signature.is_host_code || interface.slots > 64 {
            return None;
        }
        let uniforms = vec![0; (interface.uniform_size as usize).div_ceil(8)];
        let mut plan = Self { parameters: Vec::new(), required: 0, uniforms, output: None };
        interface.parameters.iter().try_for_each(|it| plan.add(signature, it))?;
        // A name that two parameters go by is for the general way to settle.
        let names = || plan.parameters.iter().map(|(name, _)| name);
        names().all(|name| names().filter(|&other| other == name).count() == 1).then_some(plan)
    }

    /// Gives `None` if every launch will need more than this way can do.
    fn add(&mut self, signature: &Signature, parameter: &Parameter) -> Option<()> {
        match parameter.binding {
            Binding::Uniform { offset, ref ty, kind, ref default } => {
                let block: &mut [u8] = bytemuck::cast_slice_mut(&mut self.uniforms);
                default
                    .iter()
                    .for_each(|it| block[offset as usize..][..it.len()].copy_from_slice(it));
                let mut add = |name: &str, offset: u64, ty: &DataType| {
                    let is_required =
                        default.is_none() && signature.reads(offset..offset + ty.size);
                    let target = Target::Value { offset: offset as usize, ty: ty.clone() };
                    self.push(name, is_plain(ty).then_some(target), is_required)
                };
                match (&ty.shape, kind) {
                    (DataShape::Struct(fields), UniformKind::OpenBlock) => {
                        fields.iter().try_for_each(|it| add(&it.name, offset + it.offset, &it.ty))
                    }
                    _ => add(&parameter.name, offset, ty),
                }
            }
            Binding::Buffer { slot, ref element, kind, writable } => {
                let is_reached = signature.reaches(parameter);
                if writable && is_reached && kind != BufferKind::Counter {
                    self.output.get_or_insert(slot as usize);
                }
                let elements = Elements {
                    slot: slot as usize,
                    items: (kind == BufferKind::Structured).then(|| stored(element)),
                    size: element.size as usize,
                    need: Need::of(element, kind, signature.may_write(slot), writable),
                };
                let is_plain = matches!(kind, BufferKind::Structured | BufferKind::ByteAddress);
                let target = (is_plain && element.size > 0).then_some(Target::Buffer(elements));
                self.push(&parameter.name, target, is_reached)
            }
        }
    }

    fn push(&mut self, name: &str, target: Option<Target>, is_required: bool) -> Option<()> {
        let Some(target) = target else { return (!is_required).then_some(()) };
        self.required |= u64::from(is_required).checked_shl(self.parameters.len() as u32)?;
        self.parameters.push((name.into(), target));
        Some(())
    }

    /// Gives `None` if it declines.
    #[inline]
    pub fn launch(
        &self,
        kernel: &Kernel,
        given: &[Named],
        extent: Extent,
        cancel: &Cancel,
    ) -> Option<Result<Report, Error>> {
        self.with_launch(kernel, given, extent, cancel, |launch, places| {
            let code = match kernel.variants.for_launch(plain_variant(kernel), launch) {
                Ok(compiled) => without_log(compiled)?,
                Err(error) => return Some(Err(error)),
            };
            // SAFETY: `with_launch` gives what the code needs.
            let elapsed = unsafe { code.run(launch, places) };
            Some(elapsed.and_then(|elapsed| {
                cancel.check().map(|()| Report { printed: String::new(), elapsed })
            }))
        })
    }

    /// As [`Plan::launch`], and it also declines what may not be over at once.
    #[inline]
    pub fn launch_if_brief(
        &self,
        kernel: &Kernel,
        given: &[Named],
        extent: Extent,
    ) -> Option<Result<(), Error>> {
        let code = without_log(kernel.variants.ready(&plain_variant(kernel))?)?;
        code.is_bounded().then_some(())?;
        self.with_launch(kernel, given, extent, &NEVER, |launch, places| {
            // SAFETY: `with_launch` gives what the code needs.
            let run = || unsafe { code.run_untimed(launch, places) };
            (code.cycles(launch.groups) <= BRIEF_CYCLES).then(run)
        })
    }

    /// Each place that `run` is given is empty, or aligned memory that a view or a guard holds
    /// until it returns, and holds for writing if the kernel may write it.
    #[inline]
    fn with_launch<R>(
        &self,
        kernel: &Kernel,
        given: &[Named],
        extent: Extent,
        cancel: &Cancel,
        run: impl FnOnce(&Launch, &[[usize; 2]]) -> Option<R>,
    ) -> Option<R> {
        let signature = kernel.signature();
        let mut draft = Draft {
            uniforms: SmallVec::new(),
            places: SmallVec::new(),
            written: 0,
            guards: SmallVec::new(),
            output: Extent::Output,
        };
        draft.uniforms.extend(self.uniforms.iter().copied());
        draft.places.resize(signature.interface.slots as usize + 1, [align_of::<u64>(), 0]);
        self.fill(&mut draft, given)?;
        let groups = extent.groups(signature, || draft.output).ok()?;
        let uniforms = bytemuck::cast_slice(&draft.uniforms);
        run(&Launch { groups, uniforms, sources: &signature.sources, cancel }, &draft.places)
    }

    #[inline]
    fn fill<'a>(&self, draft: &mut Draft<'a>, given: &'a [Named]) -> Option<()> {
        let mut seen = 0u64;
        for (name, argument) in given {
            // Names are short, and a call of `memcmp` costs more than comparing them here.
            let is_named = |own: &str| own.len() == name.len() && own.bytes().eq(name.bytes());
            let index = self.parameters.iter().position(|(own, _)| is_named(own))?;
            seen = (seen >> index & 1 == 0).then_some(seen | 1 << index)?;
            match (&self.parameters[index].1, argument) {
                (Target::Value { offset, ty }, Argument::Value(value)) => {
                    let block: &mut [u8] = bytemuck::cast_slice_mut(&mut draft.uniforms);
                    encode_into(ty, value, &mut block[*offset..]).ok()?;
                }
                (Target::Buffer(elements), _) => {
                    let (place, extent) = draft.take(elements, argument)?;
                    draft.put(elements, place)?;
                    if self.output == Some(elements.slot) {
                        draft.output = extent;
                    }
                }
                _ => return None,
            }
        }
        (self.required & !seen == 0).then_some(())
    }
}

#[inline]
fn plain_variant(kernel: &Kernel) -> Variant {
    Variant { wide_indices: kernel.variants.target.wide_indices, ..Variant::default() }
}

#[inline]
fn without_log(compiled: &Compiled) -> Option<&Native> {
    match compiled {
        Compiled::Kernel(code, messages) if messages.is_empty() => code.native(),
        _ => None,
    }
}

/// Whether a value is numbers alone. A struct that is given in part does not encode, and so is declined.
fn is_plain(ty: &DataType) -> bool {
    match &ty.shape {
        DataShape::Number(_) | DataShape::Vector { .. } | DataShape::Matrix { .. } => true,
        DataShape::Array { element, .. } => is_plain(element),
        DataShape::Struct(fields) => fields.iter().all(|field| is_plain(&field.ty)),
        DataShape::Pointer(_) | DataShape::Opaque => false,
    }
}

impl Elements {
    /// The extent that covers an array, if its bytes are those of elements.
    #[inline(always)]
    fn cover(&self, dtype: &Dtype, shape: &[usize], bytes: usize) -> Option<Extent> {
        let count = match (&self.items, dtype) {
            (None, _) => return Some(Extent::covering(&[bytes / self.size])),
            (Some(own @ Header { dtype: Dtype::Scalar(a), .. }), Dtype::Scalar(b)) if a == b => {
                own.count()
            }
            (_, Dtype::Record { size, fields }) if fields.is_empty() && *size == self.size => 1,
            _ => return None,
        };
        Some(Extent::covering(&shape[..element_axis(shape, count)?]))
    }
}

impl<'a> Draft<'a> {
    /// The address and size of an argument's bytes, and the extent that covers it.
    #[inline]
    fn take(
        &mut self,
        elements: &Elements,
        argument: &'a Argument,
    ) -> Option<([usize; 2], Extent)> {
        match argument {
            Argument::View(view) => {
                let extent = elements.cover(view.dtype(), view.layout().shape(), view.size())?;
                is_usable(view, elements.need).then(|| ([view.address(), view.size()], extent))
            }
            Argument::Array(array) => {
                let Header { dtype, shape } = array.header();
                let extent = elements.cover(dtype, shape, array.buffer().size())?;
                Some((self.hold(array.buffer(), elements.need)?, extent))
            }
            Argument::Buffer(buffer) if buffer.size().is_multiple_of(elements.size) => {
                let extent = Extent::covering(&[buffer.size() / elements.size]);
                Some((self.hold(buffer, elements.need)?, extent))
            }
            _ => None,
        }
    }

    fn hold(&mut self, buffer: &'a Buffer, need: Need) -> Option<[usize; 2]> {
        self.guards.push(if need.is_written { buffer.try_lock() } else { buffer.try_share() }?);
        self.guards.last_mut()?.place().ok()
    }

    /// Fills a slot, unless that would take code for large or overlapping buffers.
    #[inline]
    fn put(&mut self, elements: &Elements, [start, size]: [usize; 2]) -> Option<()> {
        let is_written = elements.need.is_written;
        let clashes = self.places.iter().enumerate().any(|(slot, &[other, length])| {
            !intersection(start..start + size, other..other + length).is_empty()
                && (is_written || self.written >> slot & 1 == 1)
        });
        self.places[elements.slot] = [start, size];
        self.written |= u64::from(is_written) << elements.slot;
        (!clashes && size < WIDE_BYTES).then_some(())
    }
}

#[inline]
fn is_usable(view: &View, need: Need) -> bool {
    matches!(view.place(), Place::Host(_))
        && view.is_dense()
        && view.address() & (need.alignment - 1) == 0
        && (!need.is_written || view.access() == Access::ReadWrite)
}
