//! The `wgpu` device: WGSL, which naga and the adapter's driver compile.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use raddle_ir::{DeviceKind, Diagnostic, Module, Sources, Span, Storage};
use raddle_passes::Target;
use raddle_runtime::gpu::wgpu::{Bindings, Features, Kernel, Wgpu, padded};
use raddle_wgsl::{Adapter, Buffers, Packing, Shader};
use serde::{Deserialize, Serialize};

use super::{Backend, Executable, Launch, Outcome, gpu};
use crate::table::Table;
use crate::threads::on_large_stack;
use crate::{Buffer, Error};

pub(super) struct Portable {
    gpu: Arc<Wgpu>,
    adapter: Adapter,
}

#[derive(Serialize, Deserialize)]
struct Compiled {
    shader: Shader,
    /// Where the kernel is, and each buffer's slot and declaration, for errors to point at.
    span: Span,
    buffers: Vec<(u32, Span)>,
}

struct Loaded {
    compiled: Compiled,
    gpu: Arc<Wgpu>,
    kernel: Kernel,
}

impl Portable {
    pub fn open() -> Result<Self, Error> {
        let gpu = Wgpu::open()?;
        let Wgpu { info, features, limits, .. } = &gpu;
        let waves = (info.subgroup_min_size, info.subgroup_max_size);
        let adapter = Adapter {
            int64: features.contains(Features::SHADER_INT64),
            float64: features.contains(Features::SHADER_F64),
            atomic64: features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
            wave_sizes: features.contains(Features::SUBGROUP).then_some(waves),
            group_threads: (limits.max_compute_invocations_per_workgroup)
                .min(limits.max_compute_workgroup_size_x),
            uniform_bytes: limits.max_uniform_buffer_binding_size,
            storage_buffers: limits.max_storage_buffers_per_shader_stage,
        };
        Ok(Self { gpu: Arc::new(gpu), adapter })
    }

    fn load(&self, compiled: Compiled) -> Result<Box<dyn Executable>, Error> {
        let shader = &compiled.shader;
        let bindings = match shader.buffers.clone() {
            Buffers::Separate { slots, rows } => Bindings::Separate { slots, rows },
            Buffers::Pooled => Bindings::Pooled,
        };
        let kernel = on_large_stack(|| {
            Ok(self.gpu.load(raddle_wgsl::to_naga(shader)?, shader.uniform_rows, bindings)?)
        })?;
        Ok(Box::new(Loaded { compiled, gpu: self.gpu.clone(), kernel }))
    }
}

impl Backend for Portable {
    fn target(&self) -> Target {
        Target {
            wave_size: self.adapter.wave_size(),
            int64: self.adapter.int64,
            shared_bytes: self.gpu.limits.max_compute_workgroup_storage_size.into(),
            ..Target::new(DeviceKind::Wgpu)
        }
    }

    fn cache_key(&self) -> Option<String> {
        Some(format!("{:?}", self.adapter))
    }

    fn describe(&self) -> Result<String, Error> {
        let (info, adapter) = (&self.gpu.info, &self.adapter);
        let waves = match adapter.wave_sizes {
            None => "no waves".into(),
            Some((fewest, most)) if fewest == most => format!("waves of {most}"),
            Some((fewest, most)) => format!("waves of {fewest} to {most}"),
        };
        let [doubles, atomics] = [adapter.float64, adapter.atomic64]
            .map(|it| if it && adapter.int64 { "" } else { "no " });
        Ok(format!(
            "{} on {:?}, {}\n{waves}, {doubles}double, {atomics}64-bit atomics, {} threads and {} KiB \
             groupshared a group, {} MiB a buffer",
            info.name,
            info.backend,
            info.driver_info,
            adapter.group_threads,
            self.target().shared_bytes >> 10,
            self.gpu.buffer_bytes() >> 20,
        ))
    }

    fn compile(
        &self,
        module: Module,
        target: &Target,
        sources: &Sources,
    ) -> Result<Box<dyn Executable>, Error> {
        let packing = if target.aliasing { Packing::Pooled } else { Packing::Separate };
        let shader = raddle_wgsl::emit(&module, &self.adapter, packing);
        let buffers = module.globals.values().filter_map(|global| match global.storage {
            Storage::Buffer { slot, .. } => Some((slot, global.span)),
            _ => None,
        });
        self.load(Compiled {
            shader: shader.map_err(|error| Error::at(error, sources))?,
            span: module.functions[module.kernel.function].span,
            buffers: buffers.collect(),
        })
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        gpu::temporary(&self.gpu, bytes)
    }

    fn reload(&self, saved: &[u8]) -> Option<Box<dyn Executable>> {
        self.load(postcard::from_bytes(saved).ok()?).ok()
    }
}

impl Loaded {
    fn check_sizes(&self, table: &Table) -> Result<(), Diagnostic> {
        let (Compiled { shader, span, buffers }, most) = (&self.compiled, self.gpu.buffer_bytes());
        let too_large = |span, what, bytes| {
            Diagnostic::error(span, format!("{what} {bytes} bytes; the adapter allows {most}"))
        };
        for &(slot, declared) in buffers {
            let bytes = table.storage(slot as usize).size as u64;
            if bytes > most {
                return Err(too_large(declared.or(*span), "this buffer has", bytes));
            }
        }
        let distinct = table.storages().map(|storage| (ptr::from_ref(storage), storage.size));
        let total: u64 = BTreeMap::from_iter(distinct).into_values().map(padded).sum();
        if shader.buffers == Buffers::Pooled && total > most {
            return Err(too_large(*span, "this kernel's buffers together have", total).with_note(
                "they share one binding, since they overlap, are chosen at run time or are too many",
            ));
        }
        Ok(())
    }
}

impl Executable for Loaded {
    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(&self.compiled).ok()
    }

    fn launch(&self, launch: &Launch, table: &mut Table) -> Result<Outcome, Error> {
        self.check_sizes(table).map_err(|error| Error::at(error, launch.sources))?;
        gpu::launch(&self.gpu, &self.kernel, launch, table)
    }
}
