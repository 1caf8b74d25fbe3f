//! What `cuda` and `wgpu` share: buffers are copied to the device when it has no current copy, and
//! what a kernel writes stays there until the host asks for it.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use raddle_runtime::gpu::{self, Gpu};

use super::{Launch, Outcome};
use crate::storage::{DeviceMemory, Mirror, Storage};
use crate::table::Table;
use crate::{Buffer, Error};

/// A buffer on a device, with the device.
pub(super) struct OnGpu<G: Gpu> {
    pub gpu: Arc<G>,
    pub buffer: G::Buffer,
}

impl<G: Gpu> DeviceMemory for OnGpu<G> {
    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.gpu.upload(&self.buffer, offset, bytes)?)
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        Ok(self.gpu.download(&self.buffer, offset, bytes)?)
    }
}

/// A buffer's mirror, if that is on this device.
fn mirror_on<G: Gpu>(gpu: &Arc<G>, mirror: &Mirror) -> Option<Arc<OnGpu<G>>> {
    let memory = (mirror.memory.clone()? as Arc<dyn Any + Send + Sync>).downcast().ok();
    memory.filter(|it: &Arc<OnGpu<G>>| Arc::ptr_eq(&it.gpu, gpu))
}

/// Memory on the device with a buffer's contents.
fn bring<G: Gpu>(gpu: &Arc<G>, storage: &Storage) -> Result<Arc<OnGpu<G>>, Error> {
    let current = |mirror: &Mirror| mirror_on(gpu, mirror).filter(|_| mirror.is_current);
    if let Some(memory) = current(&storage.mirror()) {
        return Ok(memory);
    }
    let (bytes, mut mirror) = (storage.bytes()?, storage.mirror());
    // Another launch that only reads the buffer may have been quicker.
    if let Some(memory) = current(&mirror) {
        return Ok(memory);
    }
    let memory = mirror_on(gpu, &mirror).map_or_else(|| allocate(gpu, bytes.len()), Ok)?;
    memory.upload(0, bytes)?;
    *mirror = Mirror { memory: Some(memory.clone()), is_current: true };
    Ok(memory)
}

fn allocate<G: Gpu>(gpu: &Arc<G>, size: usize) -> Result<Arc<OnGpu<G>>, Error> {
    match gpu.allocate(size) {
        Ok(buffer) => Ok(Arc::new(OnGpu { gpu: gpu.clone(), buffer })),
        Err(why) => Err(Error::Device(format!("cannot allocate a buffer of {size} bytes: {why}"))),
    }
}

/// A buffer for host code, which the host need never have a copy of.
pub(super) fn temporary<G: Gpu>(gpu: &Arc<G>, size: usize) -> Result<Buffer, Error> {
    Ok(Buffer::holding(Storage::on_device(size, allocate(gpu, size)?)))
}

pub(super) fn launch<G: Gpu>(
    gpu: &Arc<G>,
    kernel: &G::Kernel,
    launch: &Launch,
    table: &mut Table,
) -> Result<Outcome, Error> {
    let memories = table.storages().map(|storage| bring(gpu, storage));
    let memories = memories.collect::<Result<Vec<_>, _>>()?;
    table.written().for_each(|(_, storage)| storage.leave_to_device());
    let buffers: Vec<_> = memories.iter().map(|memory| &memory.buffer).collect();
    let start = Instant::now();
    let &Launch { groups, uniforms, .. } = launch;
    gpu.launch(kernel, &gpu::Launch { groups, uniforms, buffers: &buffers })?;
    Ok(Outcome { elapsed: start.elapsed(), findings: Vec::new() })
}
