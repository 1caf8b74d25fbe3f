//! Memory that other CUDA code owns.

#![allow(unsafe_code)]

use cudarc::driver::result as driver;
use raddle::formats::{Dtype, Header, Scalar};
use raddle::{Access, Array, Device, DeviceKind, Extent, Module, Place, View};

/// Does some work as another library would, in the same context.
fn as_other_code<T>(work: impl FnOnce() -> Result<T, driver::DriverError>) -> T {
    assert_eq!(driver::ctx::get_current(), Ok(None), "Raddle leaves a thread's context as it was");
    // SAFETY: the context is current only while it is retained.
    unsafe {
        driver::ctx::set_current(driver::primary_ctx::retain(0).unwrap()).unwrap();
        let result = work().unwrap();
        driver::ctx::set_current(std::ptr::null_mut()).unwrap();
        driver::primary_ctx::release(0).unwrap();
        result
    }
}

fn words_at<const N: usize>(address: u64) -> [u32; N] {
    let mut words = [0; N];
    // SAFETY: the simulator checks the address.
    as_other_code(|| unsafe { driver::memcpy_dtoh_sync(&mut words, address) });
    words
}

fn eight_zeros() -> u64 {
    // SAFETY: the allocation has room for them.
    as_other_code(|| unsafe {
        let start = driver::malloc_sync(32)?;
        driver::memcpy_htod_sync(start, &[0u32; 8]).map(|()| start)
    })
}

fn launches() {
    let device = Device::open(DeviceKind::Cuda, &Default::default()).unwrap();
    let kernel =
        Module::load("fill.slang", Default::default()).unwrap().kernel(None, &device).unwrap();
    let (words, offsets) = (eight_zeros(), eight_zeros());
    let view = |start: u64, first: u64, stride: isize| {
        let (place, dtype) = (Place::Cuda(start + 4 * first), Dtype::Scalar(Scalar::U32));
        // SAFETY: each view lies within its allocation, which is not touched while it lives.
        unsafe { View::from_raw(place, Access::ReadWrite, dtype, &[3], &[stride]) }
    };
    let fill = |out: raddle::Argument| {
        kernel
            .invoke()
            .arg("out", out)
            .arg("offsets", view(offsets, 0, 4))
            .arg("value", 7)
            .launch(Extent::Output)
    };
    for misfit in [view(words, 1, 4), view(words, 0, 8)] {
        let complaint = fill(misfit.into()).unwrap_err().to_string();
        assert!(complaint.contains("`out`") && complaint.contains("contiguous and aligned"));
    }
    fill(view(words, 4, 4).into()).unwrap();

    let kept = Array::zeros(Header::new(Scalar::U32, [5])).unwrap();
    assert!(kept.cuda_memory().is_none());
    fill((&kept).into()).unwrap();
    let memory = kept.cuda_memory().unwrap();
    drop(kept);
    assert_eq!(words_at(memory.address()), [7; 5]);
    assert_eq!(words_at(words), [0, 0, 0, 0, 7, 7, 7, 0]);
    for address in [words, offsets] {
        // SAFETY: no view of it is left.
        as_other_code(|| unsafe { driver::free_sync(address) });
    }
}

#[test]
fn device_memory_is_neither_copied_nor_freed() {
    // The driver is found as a process starts, so this test runs itself again in one that has it.
    if std::env::var_os("PTXSIM_TRACE").is_some() {
        return launches();
    }
    let line = "lent::device_memory_is_neither_copied_nor_freed --nocapture";
    let (status, _, calls) = crate::simulated(&std::env::current_exe().unwrap(), "", line);
    let counts =
        ["launch", "upload 12", "upload 20", "download"].map(|it| calls.matches(it).count());
    assert_eq!((status, counts), (Some(0), [2, 0, 1, 2]), "{calls}");
    assert!(calls.ends_with("release, with 0 left\n"), "{calls}");
}
