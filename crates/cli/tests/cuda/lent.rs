//! Memory that other CUDA code owns. The stand-in's device pointers are plain addresses.

#![allow(unsafe_code)]

use raddle::formats::{Dtype, Header, Scalar};
use raddle::{Access, Array, Device, DeviceKind, Extent, Module, Place, View};

#[repr(align(16))]
struct Words([u32; 8]);

fn launches() {
    let device = Device::open(DeviceKind::Cuda, &Default::default()).unwrap();
    let kernel =
        Module::load("fill.slang", Default::default()).unwrap().kernel(None, &device).unwrap();
    let mut words = Words([0; 8]);
    let start = words.0.as_mut_ptr() as u64;
    let view = |first: u64, stride: isize| {
        let (place, dtype) = (Place::Cuda(start + 4 * first), Dtype::Scalar(Scalar::U32));
        // SAFETY: each view lies within `words`, which is not touched while it lives.
        unsafe { View::from_raw(place, Access::ReadWrite, dtype, &[3], &[stride]) }
    };
    let fill = |out: raddle::Argument| {
        kernel
            .invoke()
            .arg("out", out)
            .arg("offsets", view(0, 4))
            .arg("value", 7)
            .launch(Extent::Output)
    };
    for misfit in [view(1, 4), view(0, 8)] {
        let complaint = fill(misfit.into()).unwrap_err().to_string();
        assert!(complaint.contains("`out`") && complaint.contains("contiguous and aligned"));
    }
    fill(view(4, 4).into()).unwrap();

    let kept = Array::zeros(Header::new(Scalar::U32, [5])).unwrap();
    assert!(kept.cuda_memory().is_none());
    fill((&kept).into()).unwrap();
    let memory = kept.cuda_memory().unwrap();
    drop(kept);
    // SAFETY: `memory` keeps these five words alive.
    assert_eq!(unsafe { *(memory.address() as *const [u32; 5]) }, [7; 5]);
    assert_eq!(words.0, [0, 0, 0, 0, 7, 7, 7, 0]);
}

#[test]
fn device_memory_is_neither_copied_nor_freed() {
    // The driver is found as a process starts, so this test runs itself again in one that has it.
    if std::env::var_os("MOCK_CUDA").is_some() {
        return launches();
    }
    let line = "lent::device_memory_is_neither_copied_nor_freed --nocapture";
    let (status, _, calls) = crate::on_mock(&std::env::current_exe().unwrap(), "", line);
    let counts =
        ["launch", "upload 12", "upload 20", "download"].map(|it| calls.matches(it).count());
    assert_eq!((status, counts), (Some(0), [2, 0, 1, 0]), "{calls}");
    assert!(calls.ends_with("release, with 0 left\n"), "{calls}");
}
