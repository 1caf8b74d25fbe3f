//! Compiles Slang and HLSL compute shaders, and runs them.
//!
//! A [`Module`] is a source file. One of its entry points, compiled for a [`Device`], is a
//! [`Kernel`], which is launched with [`Arguments`]: values and [`Buffer`]s, bound by name.
//!
//! ```
//! use raddle::{Buffer, Device, Extent, Module, Options};
//!
//! let source = "
//!     RWStructuredBuffer<float> values;
//!     [numthreads(64, 1, 1)]
//!     void scale(uint3 id : SV_DispatchThreadID, uniform float factor) { values[id.x] *= factor; }
//! ";
//! let module = Module::from_source("scale.slang", source, Options::default());
//! let kernel = module.kernel(None, &Device::cpu()?)?;
//!
//! let values = Buffer::from_slice(&[1.0f32, 2.0, 3.0])?;
//! let mut arguments = kernel.arguments()?;
//! arguments.bind("values", &values)?;
//! arguments.set("factor", &10.into())?;
//! kernel.launch(&arguments, Extent::Threads([3, 1, 1]))?;
//! assert_eq!(values.to_vec::<f32>(), [10.0, 20.0, 30.0]);
//! # Ok::<(), raddle::Error>(())
//! ```

#![warn(missing_docs, clippy::missing_errors_doc)]

mod argument;
mod arguments;
mod array;
mod buffer;
mod build;
mod cache;
mod cancel;
mod device;
mod diderot;
mod error;
mod executable;
mod extent;
mod files;
mod host;
mod inspect;
mod invocation;
mod kernel;
mod log;
mod module;
mod printf;
mod reflect;
mod signature;
mod storage;
mod table;
mod texture;
mod threads;
mod ufunc;
mod view;

pub use argument::Argument;
pub use arguments::{Arguments, Checkpoint, RawLayout};
pub use array::{Array, header_of};
pub use buffer::Buffer;
pub use build::{BuildOptions, Built};
pub use cache::Cache;
pub use cancel::Cancel;
#[cfg(feature = "cuda")]
pub use device::CudaMemory;
pub use device::{Device, DeviceOptions, Fault};
pub use diderot::Progress;
pub use error::{Diagnostics, Error, Unbound};
pub use executable::Embedded;
pub use extent::Extent;
pub use inspect::{ExplainedLine, Explanation, Form};
pub use invocation::{Invocation, Outputs};
pub use kernel::{Kernel, Report};
pub use module::{Module, Options};
pub use raddle_diderot::manifest::{InputKind, Manifest};
pub use raddle_formats as formats;
pub use raddle_ir::interface;
pub use raddle_ir::interface::MatrixOrder;
pub use raddle_ir::{DeviceKind, Diagnostic, Severity, Style};
pub use raddle_llvm::Cpu;
pub use raddle_runtime::Memory;
pub use raddle_slang::{Conformance, Direction, Function, FunctionKind, FunctionParameter};
pub use reflect::{ReflectedEntry, ReflectedParameter, Reflection};
pub use texture::{Depth, Texture};
pub use ufunc::Ufunc;
pub use view::{Access, Place, View};
