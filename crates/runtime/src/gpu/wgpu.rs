//! A Vulkan, Metal or DirectX 12 adapter, through wgpu.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pollster::block_on;
use wgpu::util::DeviceExt;
pub use wgpu::{AdapterInfo, Features, Limits};
use wgpu::{BufferUsages as Usage, DeviceType, ErrorFilter};

use super::{Error, Gpu, Launch, ROW};

/// The most that is copied at once, which bounds the memory that copying needs.
const CHUNK: usize = 32 << 20;

pub struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Why the device was lost, once it has been.
    lost: Arc<OnceLock<String>>,
    /// The process that opened it. In a forked child the driver's threads are gone.
    process: u32,
    pub info: AdapterInfo,
    pub features: Features,
    pub limits: Limits,
}

pub struct Buffer {
    memory: wgpu::Buffer,
    bytes: usize,
}

/// What a shader has after the launch block, which is its binding 0.
pub enum Bindings {
    /// The buffers in these slots. The launch block has this many rows for buffers.
    Separate { slots: Vec<u32>, rows: u32 },
    /// One buffer, into which all of the launch's are copied.
    Pooled,
}

pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    uniform_rows: u32,
    bindings: Bindings,
}

/// The room that some bytes take on the device: whole rows, and never none.
pub fn padded(bytes: usize) -> u64 {
    bytes.max(1).next_multiple_of(ROW) as u64
}

/// The adapter whose name has `WGPU_ADAPTER_NAME` in it, or else the one likely to be fastest.
fn choose_adapter() -> Result<wgpu::Adapter, Error> {
    let mut options = wgpu::InstanceDescriptor::new_without_display_handle();
    options.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(options.with_env());
    let adapters = block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let names: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
    let is_wanted = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
    let rank = |adapter: &wgpu::Adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::Cpu => 2,
        _ => 1,
    };
    let best = adapters.into_iter().filter(|it| is_wanted(&it.get_info().name)).min_by_key(rank);
    best.ok_or_else(|| {
        Error::Unavailable(match &names[..] {
            [] => "no adapter was found: install a Vulkan, Metal or DirectX 12 driver".into(),
            _ => format!(
                "WGPU_ADAPTER_NAME is `{wanted}`, but the adapters are: {}",
                names.join("; ")
            ),
        })
    })
}

impl Wgpu {
    pub fn open() -> Result<Wgpu, Error> {
        let adapter = choose_adapter()?;
        let useful = Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::SUBGROUP;
        let (info, features, limits) =
            (adapter.get_info(), adapter.features() & useful, adapter.limits());
        let request = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits.clone(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&request))
            .map_err(|error| Error::Unavailable(format!("cannot open {}: {error}", info.name)))?;
        let lost = Arc::new(OnceLock::new());
        let note = lost.clone();
        device.set_device_lost_callback(move |_, why| _ = note.set(why));
        Ok(Wgpu { device, queue, lost, process: std::process::id(), info, features, limits })
    }

    /// The most bytes that a buffer, or a pool of buffers, can have. Sizes must fit in a word.
    pub fn buffer_bytes(&self) -> u64 {
        let Limits { max_storage_buffer_binding_size: binding, max_buffer_size: buffer, .. } =
            self.limits;
        binding.min(buffer).min(u32::MAX.into()) / ROW as u64 * ROW as u64
    }

    pub fn load(
        &self,
        shader: wgpu::naga::Module,
        uniform_rows: u32,
        bindings: Bindings,
    ) -> Result<Kernel, Error> {
        let source = wgpu::ShaderSource::Naga(Cow::Owned(shader));
        let description = wgpu::ShaderModuleDescriptor { label: None, source };
        let module = self.checked(|| self.device.create_shader_module(description))?;
        let pipeline = self.checked(|| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        })?;
        Ok(Kernel { pipeline, uniform_rows, bindings })
    }

    /// Gives the errors of some calls, on which wgpu would otherwise panic.
    fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T, Error> {
        if self.process != std::process::id() {
            return Err(Error::Unavailable("a wgpu device cannot be used after `fork`".into()));
        }
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = calls();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|it| block_on(it.pop())).collect();
        match (errors.first(), self.lost.get()) {
            (Some(wgpu::Error::OutOfMemory { .. }), _) => Err(Error::OutOfMemory),
            (_, Some(why)) => Err(Error::Failed(why.clone())),
            (Some(error), _) => Err(Error::Failed(error.to_string())),
            (None, None) => Ok(result),
        }
    }

    /// Has the device do what has been written to the queue and what `record` adds, and waits.
    fn run(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<(), Error> {
        let finished = self.checked(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()]);
            self.device.poll(wgpu::PollType::wait_indefinitely())
        })?;
        finished.map(drop).map_err(failed)
    }

    fn memory(&self, size: u64, usage: Usage) -> Result<wgpu::Buffer, Error> {
        let description =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.checked(|| self.device.create_buffer(&description))
    }

    fn launch_pooled(&self, kernel: &Kernel, launch: &Launch<'_, Buffer>) -> Result<(), Error> {
        let (mut parts, mut end) = (Vec::<(&wgpu::Buffer, u64)>::new(), 0);
        let mut rows = Vec::new();
        for Buffer { memory, bytes } in launch.buffers {
            let earlier = parts.iter().find(|(other, _)| *other == memory);
            let start = earlier.map_or(end, |&(_, start)| start);
            if start == end {
                parts.push((memory, start));
                end += memory.size();
            }
            rows.push(bytemuck::cast([*bytes as u32, start as u32, 0, 0]));
        }
        let pool = self.allocate(end as usize)?.memory;
        self.run(|encoder| {
            for &(part, start) in &parts {
                encoder.copy_buffer_to_buffer(part, 0, &pool, start, part.size());
            }
        })?;
        // WGSL has no empty array.
        rows.push([0; ROW]);
        self.dispatch(
            kernel,
            launch,
            &launch.block(kernel.uniform_rows, rows.into_iter()),
            &[&pool],
        )?;
        self.run(|encoder| {
            for &(part, start) in &parts {
                encoder.copy_buffer_to_buffer(&pool, start, part, 0, part.size());
            }
        })
    }

    fn dispatch(
        &self,
        kernel: &Kernel,
        launch: &Launch<'_, Buffer>,
        block: &[u8],
        buffers: &[&wgpu::Buffer],
    ) -> Result<(), Error> {
        let (block, bindings) = self.checked(|| {
            let usage = Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST;
            let description =
                wgpu::util::BufferInitDescriptor { label: None, contents: block, usage };
            let block = self.device.create_buffer_init(&description);
            let entry = |(binding, buffer): (u32, _)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::Buffer::as_entire_binding(buffer),
            };
            let all = [&block].into_iter().chain(buffers.iter().copied());
            let entries: Vec<_> = (0..).zip(all).map(entry).collect();
            let layout = kernel.pipeline.get_bind_group_layout(0);
            let description =
                wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries };
            let bindings = self.device.create_bind_group(&description);
            (block, bindings)
        })?;
        launch.grids([self.limits.max_compute_workgroups_per_dimension; 3]).try_for_each(|grid| {
            self.run(|encoder| {
                self.queue.write_buffer(&block, 0, &grid.row());
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&kernel.pipeline);
                pass.set_bind_group(0, &bindings, &[]);
                let [x, y, z] = grid.groups;
                pass.dispatch_workgroups(x, y, z);
            })
        })
    }
}

/// Copies are of whole words. Gives those that hold some bytes, and where in them the bytes are.
fn whole_words(start: usize, bytes: usize) -> (Range<usize>, Range<usize>) {
    let before = start % 4;
    (start - before..(start + bytes).next_multiple_of(4), before..before + bytes)
}

fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

impl Gpu for Wgpu {
    type Buffer = Buffer;
    type Kernel = Kernel;

    fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        if bytes as u64 > self.buffer_bytes() {
            return Err(Error::TooLarge(self.buffer_bytes()));
        }
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        Ok(Buffer { memory: self.memory(padded(bytes), usage)?, bytes })
    }

    fn upload(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        (offset..).step_by(CHUNK).zip(bytes.chunks(CHUNK)).try_for_each(|(start, chunk)| {
            let (words, within) = whole_words(start, chunk.len());
            let mut data = Cow::Borrowed(chunk);
            if words.len() > chunk.len() {
                data = Cow::Owned(vec![0; words.len()]);
                self.download(buffer, words.start, data.to_mut())?;
                data.to_mut()[within].copy_from_slice(chunk);
            }
            self.run(|_| self.queue.write_buffer(&buffer.memory, words.start as u64, &data))
        })
    }

    fn download(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        (offset..).step_by(CHUNK).zip(bytes.chunks_mut(CHUNK)).try_for_each(|(start, chunk)| {
            let (words, within) = whole_words(start, chunk.len());
            let size = words.len() as u64;
            let stage = self.memory(size, Usage::MAP_READ | Usage::COPY_DST)?;
            self.run(|encoder| {
                encoder.copy_buffer_to_buffer(&buffer.memory, words.start as u64, &stage, 0, size);
                // If this fails, so does asking for the range.
                encoder.map_buffer_on_submit(&stage, wgpu::MapMode::Read, .., drop);
            })?;
            chunk.copy_from_slice(&stage.get_mapped_range(..).map_err(failed)?[within]);
            Ok(())
        })
    }

    fn launch(&self, kernel: &Kernel, launch: &Launch<'_, Buffer>) -> Result<(), Error> {
        let Bindings::Separate { slots, rows } = &kernel.bindings else {
            return self.launch_pooled(kernel, launch);
        };
        let row = |buffer: &&Buffer| bytemuck::cast([buffer.bytes as u32, 0, 0, 0]);
        let table = launch.buffers.iter().map(row).chain(std::iter::repeat([0; ROW]));
        let block = launch.block(kernel.uniform_rows, table.take(*rows as usize));
        let buffers: Vec<_> =
            slots.iter().map(|&slot| &launch.buffers[slot as usize].memory).collect();
        self.dispatch(kernel, launch, &block, &buffers)
    }
}
