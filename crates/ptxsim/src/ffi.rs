//! The driver's functions, with the names and signatures that `cuda.h` gives them.
//!
//! A pointer to one result is a reference here, and a handle is a number.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::slice;
use std::sync::{LazyLock, Mutex};

use crate::driver::{Code, Driver, Outcome, Shape, require};

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
/// What each error was about, with the latest last. A caller may keep these for ever.
static ERRORS: Mutex<Vec<(c_int, CString)>> = Mutex::new(Vec::new());

fn call(body: impl FnOnce(&mut Driver) -> Outcome) -> c_int {
    let Err((code, problem)) = body(&mut DRIVER.lock().unwrap()) else { return 0 };
    ERRORS.lock().unwrap().push((code as c_int, CString::new(problem).unwrap()));
    code as c_int
}

fn ask<T>(result: &mut T, body: impl FnOnce(&mut Driver) -> Outcome<T>) -> c_int {
    call(|driver| body(driver).map(|value| *result = value))
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: c_int, text: &mut *const c_char) -> c_int {
    let errors = ERRORS.lock().unwrap();
    let latest = errors.iter().rfind(|error| error.0 == code);
    *text = latest.map_or(c"no such error has happened", |error| &error.1).as_ptr();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: c_uint) -> c_int {
    call(|driver| driver.start(flags))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut c_int, ordinal: c_int) -> c_int {
    ask(device, |driver| driver.check_device(ordinal).map(|()| ordinal))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, room: c_int, device: c_int) -> c_int {
    const NAME: &CStr = c"PTX simulator";
    call(|driver| {
        driver.check_device(device)?;
        require(room > NAME.count_bytes() as c_int, Code::InvalidValue, "the name does not fit")?;
        // SAFETY: the caller has that much room.
        unsafe { name.copy_from(NAME.as_ptr(), NAME.count_bytes() + 1) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int) -> c_int {
    ask(value, |driver| driver.attribute(attribute, device))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut usize, device: c_int) -> c_int {
    ask(context, |driver| driver.retain(device))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> c_int {
    call(|driver| driver.release(device))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: usize) -> c_int {
    call(|driver| driver.push(context))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: Option<&mut usize>) -> c_int {
    ask(context.unwrap_or(&mut 0), |driver| driver.pop())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> c_int {
    call(|driver| {
        _ = driver.pop();
        if context == 0 { Ok(()) } else { driver.push(context) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> c_int {
    ask(context, |driver| Ok(driver.current()))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> c_int {
    call(|driver| driver.synchronize())
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, size: usize) -> c_int {
    ask(address, |driver| driver.allocate(size))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> c_int {
    call(|driver| driver.free(address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: *const u8, size: usize) -> c_int {
    // SAFETY: the caller has that many bytes.
    let from = unsafe { slice::from_raw_parts(from, size) };
    call(|driver| driver.copied("upload", to, size).map(|to| to.copy_from_slice(from)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, size: usize) -> c_int {
    // SAFETY: the caller has that much room.
    let copy = |from: &mut [u8]| unsafe { to.copy_from(from.as_ptr(), size) };
    call(|driver| driver.copied("download", from, size).map(copy))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: &mut usize, text: *const c_char) -> c_int {
    // SAFETY: PTX is given as a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    ask(module, |driver| driver.load(&text))
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: usize) -> c_int {
    call(|driver| driver.unload(module))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    kernel: &mut usize,
    module: usize,
    name: *const c_char,
) -> c_int {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    ask(kernel, |driver| driver.kernel(module, &name))
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(kernel: usize, attribute: c_int, value: c_int) -> c_int {
    call(|driver| driver.set_attribute(kernel, attribute, value))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    kernel: usize,
    x: c_uint,
    y: c_uint,
    z: c_uint,
    width: c_uint,
    height: c_uint,
    depth: c_uint,
    shared_bytes: c_uint,
    stream: usize,
    params: *const *const u8,
    extra: usize,
) -> c_int {
    let shape = Shape { groups: [x, y, z], threads: [width, height, depth], shared_bytes };
    // SAFETY: the caller points at a value for each of the kernel's parameters.
    let fill = |at, value: &mut [u8]| unsafe {
        value.copy_from_slice(slice::from_raw_parts(*params.add(at), value.len()));
    };
    call(|driver| {
        let is_plain = stream == 0 && extra == 0;
        require(is_plain, Code::InvalidValue, "streams and `extra` are not simulated")?;
        driver.launch(kernel, shape, fill)
    })
}
