//! Compiles Slang and HLSL compute shaders, array programs and Diderot, and runs them on every core
//! and SIMD lane of a CPU, on CUDA or on wgpu.
//!
//! A [`Module`] is a source file. One of its entry points, on a [`Device`], is a [`Kernel`].
//! [`Kernel::invoke`] takes arguments by name, and the CPU works on your slices where they are:
//!
//! ```
//! use raddle::{Device, Extent, Module, Options};
//!
//! let source = "
//!     StructuredBuffer<float> x;
//!     RWStructuredBuffer<float> y;
//!
//!     [numthreads(64, 1, 1)]
//!     void saxpy(uint3 id : SV_DispatchThreadID, uniform float a) { y[id.x] += a * x[id.x]; }
//! ";
//! let module = Module::from_source("saxpy.slang", source, Options::default());
//! let saxpy = module.kernel(Some("saxpy"), &Device::cpu()?)?;
//!
//! let (x, mut y) = (vec![1.0f32, 2.0, 3.0], vec![0.5f32; 3]);
//! saxpy.invoke().arg("a", 10).arg("x", &x).arg("y", &mut y).launch(Extent::Output)?;
//! assert_eq!(y, [10.5, 20.5, 30.5]);
//! # Ok::<(), raddle::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Pass slices, `ndarray` views or foreign memory | [`View`], by way of [`Invocation::arg`] |
//! | Keep data on a GPU between launches | [`Array`], [`Buffer`], [`Texture`] |
//! | Size a launch, also from a buffer | [`Extent`] |
//! | Call an exported function, a script or a Diderot program | [`Invocation::call`], [`Outputs`] |
//! | Apply any function to each element of some arrays | [`Module::ufunc`] |
//! | Bind once and launch often, or read and write files | [`Arguments`] |
//! | Stop a launch from another thread | [`Cancel`] |
//! | Start in milliseconds the next time | [`Cache`], in [`Options`] |
//!
//! # Array programs
//!
//! An exported function sizes its own launches, and gives new arrays.
//!
//! ```
//! # use raddle::{Device, Module, Options};
//! let source = "
//!     import arrays;
//!     export NDArray<float, 1> shares(NDArray<float, 2> counts) { return sum(counts, 0) / sum(counts); }
//! ";
//! let shares = Module::from_source("shares.slang", source, Options::default()).kernel(None, &Device::cpu()?)?;
//!
//! let counts = raddle::View::from(&[1.0f32, 2.0, 0.0, 1.0]).reshape(&[2, 2])?;
//! let outputs = shares.invoke().arg("counts", counts).call()?;
//! assert_eq!(outputs.get("result")?.to_vec::<f32>()?, [0.25, 0.75]);
//! # Ok::<(), raddle::Error>(())
//! ```
//!
//! # Errors, and testing shaders
//!
//! No program and no argument can crash the process or reach memory that it was not given. An
//! [`Error`] names the parameter, or shows the line of source. The `check` device also reports what
//! the others absorb: races, indices out of bounds, unwritten values and stray barriers.
//!
//! ```
//! # use raddle::{Device, DeviceKind, Error, Extent, Module, Options};
//! let source = "
//!     RWStructuredBuffer<uint> last;
//!     [numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) { last[0] = i; }
//! ";
//! let check = Device::open(DeviceKind::Check, &Default::default())?;
//! let kernel = Module::from_source("racy.slang", source, Options::default()).kernel(None, &check)?;
//!
//! let result = kernel.invoke().arg("last", &mut [0u32]).launch(Extent::Groups([1, 1, 1]));
//! let Err(Error::Faulted { faults, .. }) = result else { panic!("the race is found") };
//! assert!(faults.to_string().contains("racy.slang:3"));
//! # Ok::<(), raddle::Error>(())
//! ```
//!
//! # Threads and processes
//!
//! Every type is `Send` and `Sync`, and threads may share a kernel. A launch returns when it has
//! finished. A child of `fork` can go on using `cpu` and `check`, but no GPU, and no [`Buffer`] that
//! another thread was using at that moment.
//!
//! # Cargo features
//!
//! None is on by default.
//!
//! | Feature | What it adds |
//! | --- | --- |
//! | `cuda` | NVIDIA GPUs. The driver is loaded at run time, so building needs no toolkit |
//! | `wgpu` | Vulkan, Metal and DirectX 12 GPUs |
//! | `ndarray` | `ndarray`'s arrays as arguments, and `Array::to_ndarray` |
//!
//! Machine code comes from LLVM, which is loaded at run time: the library that `RADDLE_LLVM` names,
//! or else one beside the program, the Rust toolchain's, or the system's.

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
pub use build::{BuildOptions, Built, Trial};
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
pub use raddle_slang::{
    Conformance, Direction, Function, FunctionKind, FunctionParameter, Overload, SourceOptions,
};
pub use reflect::{ReflectedEntry, ReflectedParameter, Reflection};
pub use serde_json::{Value, json};
pub use texture::{Depth, Texture};
pub use ufunc::Ufunc;
pub use view::{Access, Place, View};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
