//! The first NVIDIA GPU, through the driver's library, which is loaded at run time.

#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use super::{Error, Gpu, Launch, ROW};

/// The limits of a grid on every GPU that can run our PTX.
const MOST_GROUPS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const OLDEST_GENERATION: i32 = 7;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Error {
        match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory,
            _ => Error::Failed(explain(error)),
        }
    }
}

fn explain(error: DriverError) -> String {
    error.error_string().map_or("unknown error".into(), |text| text.to_string_lossy().into())
}

/// A hold on a device's primary context, which it shares with any other CUDA code in the process.
struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: the driver's handles may be used from any thread, and from several at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// Keeps a context current on this thread, and then gives the thread back the one that it had.
/// Other libraries take theirs to say which GPU they are using.
struct Entered<'a>(PhantomData<&'a Context>);

impl Context {
    /// Every other call acts on the context that is current on its thread.
    fn enter(&self) -> Result<Entered<'_>, DriverError> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.handle) }.result().map(|()| Entered(PhantomData))
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        // SAFETY: this undoes the push in `enter`.
        unsafe { sys::cuCtxPopCurrent_v2(&mut std::ptr::null_mut()) };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this ends the hold that `open` took. Buffers and kernels keep `self` alive.
        _ = unsafe { driver::primary_ctx::release(self.device) };
    }
}

pub struct Cuda {
    context: Arc<Context>,
    pub name: String,
    /// The compute capability.
    pub version: [i32; 2],
    /// The most shared memory that a group can have.
    pub shared_bytes: u32,
}

pub struct Buffer {
    /// Where it is freed. Memory that is only lent is not.
    owner: Option<Arc<Context>>,
    address: sys::CUdeviceptr,
    bytes: usize,
}

impl Buffer {
    /// What kernels take the address of every buffer to be a multiple of.
    pub const ALIGNMENT: usize = ROW;

    /// Memory that other CUDA code in this process has allocated.
    ///
    /// # Safety
    ///
    /// It must be on the first GPU, aligned, and valid while the result lives. Any work on it must
    /// be ordered before what the legacy default stream does next.
    pub unsafe fn lent(address: u64, bytes: usize) -> Self {
        Self { owner: None, address, bytes }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    fn address_of(&self, offset: usize, bytes: usize) -> sys::CUdeviceptr {
        assert!(offset.saturating_add(bytes) <= self.bytes, "a copy lies within its buffer");
        self.address + offset as u64
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(context) = &self.owner else { return };
        // SAFETY: the memory is this buffer's, and no launch outlasts the call that makes it.
        _ = context.enter().and_then(|_entered| unsafe { driver::free_sync(self.address) });
    }
}

/// What the compiler says of a kernel besides its code.
#[derive(Clone, Copy)]
pub struct Signature {
    pub threads: u32,
    pub shared_bytes: u32,
    pub uniform_rows: u32,
    /// How many rows of the launch block are its first parameter. The second is the block's address.
    pub head_rows: u32,
}

pub struct Kernel {
    context: Arc<Context>,
    module: sys::CUmodule,
    function: sys::CUfunction,
    signature: Signature,
    /// The last launch's block and its copy on the device, which the next launch can often keep.
    block: Mutex<Option<(Vec<u8>, Buffer)>>,
}

// SAFETY: as for `Context`.
unsafe impl Send for Kernel {}
// SAFETY: as for `Context`.
unsafe impl Sync for Kernel {}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the module is this kernel's, and no launch outlasts the call that makes it.
        _ = self
            .context
            .enter()
            .and_then(|_entered| unsafe { driver::module::unload(self.module) });
    }
}

impl Cuda {
    pub fn open() -> Result<Cuda, Error> {
        // SAFETY: loading the driver runs only its own constructors.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Unavailable("no NVIDIA driver is installed".into()));
        }
        let device = driver::init().and_then(|()| driver::device::get(0)).map_err(|error| {
            Error::Unavailable(format!("the NVIDIA driver says: {}", explain(error)))
        })?;
        // SAFETY: the device is one that the driver gave.
        let ask = |attribute| unsafe { driver::device::get_attribute(device, attribute) };
        let name = driver::device::get_name(device)?;
        let major = ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if major < OLDEST_GENERATION {
            return Err(Error::Unavailable(format!(
                "{name} has compute capability {major}.{minor}; Raddle needs {OLDEST_GENERATION}.0"
            )));
        }
        let shared_bytes = ask(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        // SAFETY: as above.
        let handle = unsafe { driver::primary_ctx::retain(device) }?;
        let context = Arc::new(Context { device, handle });
        Ok(Cuda { context, name, version: [major, minor], shared_bytes: shared_bytes as u32 })
    }

    /// Has the driver compile a kernel.
    ///
    /// # Safety
    ///
    /// The kernel must take the parameters that `signature` describes, and keep within its buffers.
    pub unsafe fn load(
        &self,
        ptx: &str,
        name: &str,
        signature: Signature,
    ) -> Result<Kernel, Error> {
        let text =
            |text| CString::new(text).map_err(|_| Error::Failed("its PTX is damaged".into()));
        let (ptx, name) = (text(ptx)?, text(name)?);
        let _entered = self.context.enter()?;
        // SAFETY: PTX is given as a C string. The function is used only while its module is loaded.
        unsafe {
            let module = driver::module::load_data(ptx.as_ptr().cast())?;
            let (context, function) = (self.context.clone(), std::ptr::null_mut());
            let mut kernel =
                Kernel { context, module, function, signature, block: Mutex::new(None) };
            kernel.function = driver::module::get_function(module, name)?;
            driver::function::set_function_attribute(
                kernel.function,
                sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                signature.shared_bytes as i32,
            )?;
            Ok(kernel)
        }
    }
}

impl Gpu for Cuda {
    type Buffer = Buffer;
    type Kernel = Kernel;

    fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        let _entered = self.context.enter()?;
        // The driver refuses a size of zero, and narrow atomics work on whole words.
        let room = bytes.max(1).checked_next_multiple_of(ROW).ok_or(Error::OutOfMemory)?;
        // SAFETY: allocating has no precondition.
        let address = unsafe { driver::malloc_sync(room) }?;
        Ok(Buffer { owner: Some(self.context.clone()), address, bytes })
    }

    fn upload(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let address = buffer.address_of(offset, bytes.len());
        let _entered = self.context.enter()?;
        // SAFETY: the buffer has room.
        unsafe { driver::memcpy_htod_sync(address, bytes) }?;
        // From pageable memory, the copy may still be on its way.
        Ok(driver::ctx::synchronize()?)
    }

    fn download(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let address = buffer.address_of(offset, bytes.len());
        let _entered = self.context.enter()?;
        // SAFETY: the buffer has that many bytes.
        Ok(unsafe { driver::memcpy_dtoh_sync(bytes, address) }?)
    }

    fn launch(&self, kernel: &Kernel, launch: &Launch<'_, Buffer>) -> Result<(), Error> {
        let Signature { threads, shared_bytes, uniform_rows, head_rows } = kernel.signature;
        let rows = launch.buffers.iter().map(|it| bytemuck::cast([it.address, it.bytes as u64]));
        let mut block = launch.block(uniform_rows, rows);
        block.resize(block.len().max(head_rows as usize * ROW), 0);
        let mut last = kernel.block.lock().unwrap_or_else(PoisonError::into_inner);
        let mut address = match &*last {
            Some((held, copy)) if *held == block => copy.address,
            _ => {
                let reusable = last.take().filter(|(held, _)| held.len() == block.len());
                let copy = reusable.map_or_else(|| self.allocate(block.len()), |it| Ok(it.1))?;
                self.upload(&copy, 0, &block)?;
                last.insert((block.clone(), copy)).1.address
            }
        };
        let _entered = self.context.enter()?;
        let started = launch.grids(MOST_GROUPS).try_for_each(|grid| {
            block[..ROW].copy_from_slice(&grid.row());
            let mut params: [*mut c_void; 2] =
                [block.as_mut_ptr().cast(), (&raw mut address).cast()];
            let (groups, stream) = (grid.groups.into(), driver::stream::null());
            // SAFETY: these are the parameters that `load` was promised, and the driver copies them
            // before it returns. The buffers are borrowed until the kernel has finished.
            unsafe {
                let group = (threads, 1, 1);
                driver::launch_kernel(
                    kernel.function,
                    groups,
                    group,
                    shared_bytes,
                    stream,
                    &mut params,
                )
            }
        });
        Ok(started.and(driver::ctx::synchronize())?)
    }
}
