//! What a launch allocates, which shows what it copies.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use raddle::{Buffer, Extent};

use crate::on_cpu;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it is the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that this thread allocates for some work, once it has done it before.
fn allocated_by(mut work: impl FnMut()) -> usize {
    work();
    ALLOCATED.set(0);
    work();
    ALLOCATED.get()
}

#[test]
fn a_plain_launch_allocates_nothing() {
    let kernel = on_cpu(
        "StructuredBuffer<float2> x; ByteAddressBuffer bytes; RWStructuredBuffer<float> y;
        cbuffer Settings { float a; uint n; }
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { y[i] += a * x[i].y + bytes.Load(4 * n); }",
    );
    let (bytes, mut y) = (Buffer::from_slice(&[0u32, 100]).unwrap(), [0.0f32; 2]);
    let launch = || {
        (kernel.invoke().arg("x", &[[0.0f32, 1.0], [0.0, 2.0]]).arg("bytes", &bytes))
            .arg("y", &mut y)
            .arg("a", 0.5)
            .arg("n", 1)
            .launch(Extent::Output)
            .unwrap();
    };
    assert_eq!((allocated_by(launch), y), (0, [201.0, 202.0]));
}

#[test]
fn textures_and_array_arguments_are_not_copied() {
    let (image, mut copy) =
        (ndarray::Array2::<f32>::ones((256, 256)), ndarray::Array2::<f32>::zeros((256, 256)));
    let kernel = on_cpu(
        "Texture2D<float> a; RWTexture2D<float> b;
        [numthreads(8, 8, 1)] void main(uint3 id : SV_DispatchThreadID) { b[id.xy] = a[id.xy]; }",
    );
    let launch = || {
        drop(kernel.invoke().arg("a", &image).arg("b", &mut copy).launch(Extent::Output).unwrap())
    };
    assert!(allocated_by(launch) < image.len());
    assert_eq!(copy, image);
    let total = on_cpu("import arrays; export float total(NDArray<float, 2> a) { return sum(a); }");
    assert!(
        allocated_by(|| drop(total.invoke().arg("a", &image).call().unwrap())) < 2 * image.len()
    );
}
