//! Kernels on the caller's own memory, however it is laid out.

#![allow(unsafe_code)]

use ndarray::{Array2, Array3, array, s};
use raddle::formats::{Dtype, Field, Header, Scalar};
use raddle::{Access, Array, Buffer, Depth, DeviceKind, Error, Extent, Place, Texture, View};
use serde_json::json;

use crate::{assert_refused, kernels, on_cpu};

const SCALE: &str = "StructuredBuffer<float> x; RWStructuredBuffer<float> y; uniform float k = 2;
    [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { y[id.x] = k * x[id.x]; }";

fn threads(count: u64) -> Extent {
    Extent::Threads([count, 1, 1])
}

/// A view that Rust's own rules would not allow. It must lie within memory that outlives it.
fn raw<'a, T>(start: *mut T, dtype: Dtype, shape: &[usize], strides: &[isize]) -> View<'a> {
    // SAFETY: each test passes memory of its own, and does not touch it during the launch.
    unsafe { View::from_raw(Place::Host(start.cast()), Access::ReadWrite, dtype, shape, strides) }
}

fn floats<'a>(start: *mut f32, count: usize, step: isize) -> View<'a> {
    raw(start, Dtype::Scalar(Scalar::F32), &[count], &[4 * step])
}

#[test]
fn slices_are_read_and_written() {
    for kernel in kernels(SCALE) {
        let (x, mut y) = ([1.0f32, 2.0, 3.0], vec![0.0f32; 3]);
        kernel.invoke().arg("x", &x).arg("y", &mut y).arg("k", 10).launch(Extent::Output).unwrap();
        assert_eq!(y, [10.0, 20.0, 30.0]);
        // Nothing is left over from the launch before.
        kernel.invoke().arg("x", &x[1..]).arg("y", &mut y[..2]).launch(Extent::Output).unwrap();
        assert_eq!(y, [4.0, 6.0, 30.0]);
    }
}

#[test]
fn a_kernel_that_uses_only_x_covers_every_axis_of_its_output() {
    for index in ["id.x", "id.y * 64 + id.x"] {
        let kernel = on_cpu(&format!(
            "RWStructuredBuffer<int> y;
            [numthreads(64, 1, 1)] void count(uint3 id : SV_DispatchThreadID) {{ y[{index}]++; }}"
        ));
        let mut y = Array2::<i32>::zeros((3, 64));
        kernel.invoke().arg("y", y.view_mut()).launch(Extent::Output).unwrap();
        assert_eq!(y, Array2::<i32>::ones((3, 64)));
    }
}

#[test]
fn strided_arrays_are_taken_in_the_order_of_their_axes() {
    for kernel in kernels(SCALE) {
        let (x, mut y) = (array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]], Array2::<f32>::ones((3, 4)));
        let corners = y.slice_mut(s![..;-1, ..;2]);
        kernel.invoke().arg("x", x.t()).arg("y", corners).launch(threads(6)).unwrap();
        assert_eq!(y, array![[6.0, 1.0, 12.0, 1.0], [4.0, 1.0, 10.0, 1.0], [2.0, 1.0, 8.0, 1.0]]);
    }
}

#[test]
fn columns_of_one_array_do_not_overlap() {
    for kernel in kernels(SCALE) {
        let mut both = array![[1.0f32, 0.0], [2.0, 0.0], [3.0, 0.0]];
        let (x, y) = both.multi_slice_mut((s![.., 0], s![.., 1]));
        kernel.invoke().arg("x", x).arg("y", y).launch(Extent::Output).unwrap();
        assert_eq!(both, array![[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]]);
    }
}

#[test]
fn an_unaligned_array_gets_its_writes() {
    let source = "RWStructuredBuffer<uint> a;
        [numthreads(8, 1, 1)] void main() { InterlockedAdd(a[1], 1); }";
    for kernel in kernels(source) {
        let mut words = [0u32; 3];
        let start = words.as_mut_ptr().cast::<u8>().wrapping_add(1);
        let view = raw(start, Dtype::Scalar(Scalar::U32), &[2], &[4]);
        kernel.invoke().arg("a", view).launch(threads(8)).unwrap();
        assert_eq!(words, [0, 8 << 8, 0]);
    }
}

#[test]
fn overlapping_arrays_see_each_others_writes_or_are_refused() {
    let source = "StructuredBuffer<float> x; RWStructuredBuffer<float> y;
        [numthreads(1, 1, 1)] void main() { for (int i = 0; i < 3; i++) y[i] = 2 * x[i]; }";
    for kernel in kernels(source) {
        let launch = |x: View, y: View| kernel.invoke().arg("x", x).arg("y", y).launch(threads(1));
        let mut all = [1.0f32; 8];
        let start = all.as_mut_ptr();
        launch(floats(start, 3, 2), floats(start, 3, 2)).unwrap();
        assert_refused(
            launch(floats(start, 3, 2), floats(start, 3, 1)),
            &["`y`", "overlaps", "`x`"],
        );
        assert_refused(launch(floats(start, 3, 1), floats(start, 3, 0)), &["`y`", "overlap one"]);
        let shifted = launch(floats(start, 3, 1), floats(start.wrapping_add(1), 3, 1));
        if matches!(kernel.device().kind(), DeviceKind::Cpu | DeviceKind::Check) {
            shifted.unwrap();
            assert_eq!(all, [2.0, 4.0, 8.0, 16.0, 2.0, 1.0, 1.0, 1.0]);
        } else {
            assert_refused(shifted, &["`y`", "overlaps", "`x`"]);
        }
    }
}

#[test]
fn what_does_not_suit_is_refused_by_name() {
    let (kernel, x, mut y) = (on_cpu(SCALE), [1.0f32], [0.0f32]);
    let launch = Extent::Output;
    assert_refused(kernel.invoke().arg("x", &x).arg("y", &y).launch(launch), &["`y`", "read-only"]);
    assert_refused(
        kernel.invoke().arg("x", &[1]).arg("y", &mut y).launch(launch),
        &["`x`", "int32"],
    );
    assert_refused(
        kernel.invoke().arg("x", &x).arg("y", json!([0])).launch(launch),
        &["`y`", "writes"],
    );
    assert_refused(kernel.invoke().arg("x", &x).arg("x", &x).launch(launch), &["`x`", "twice"]);
    assert_refused(kernel.invoke().arg("z", &x).launch(launch), &["no parameter is named `z`"]);
    let into_part = kernel.invoke().arg("x", &x).arg("x[0]", 5).arg("y", &mut y).launch(launch);
    assert_refused(into_part, &["borrowed"]);
    assert!(matches!(kernel.invoke().arg("y", &mut y).launch(launch), Err(Error::Unbound(_))));
    // SAFETY: the memory is empty.
    let far = unsafe {
        View::from_raw(Place::Cuda(256), Access::Read, Dtype::Scalar(Scalar::F32), &[0], &[4])
    };
    assert_refused(kernel.invoke().arg("x", far).launch(launch), &["`x`", "CUDA"]);
    assert_eq!((x, y), ([1.0], [0.0]));
}

#[test]
fn json_never_stands_in_for_what_is_written() {
    let kernel = on_cpu(
        "struct Job { int step; RWStructuredBuffer<int> out; }
        [numthreads(1, 1, 1)] void main(uniform Job job) { job.out[0] += job.step; }",
    );
    let whole = kernel.invoke().arg("job", json!({"step": 2, "out": [1]})).launch(threads(1));
    assert_refused(whole, &["writes `job`"]);
    let mut out = [1];
    kernel
        .invoke()
        .arg("job.out", &mut out)
        .arg("job", json!({"step": 2}))
        .launch(threads(1))
        .unwrap();
    assert_eq!(out, [3]);
}

#[test]
fn records_and_bools_are_converted_there_and_back() {
    let source = "struct Item { bool flag; float value; } RWStructuredBuffer<Item> items;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex)
        { items[i].value += items[i].flag ? 10 : 20; items[i].flag = !items[i].flag; }";
    let field =
        |offset, scalar| Field { name: String::new(), offset, content: Header::new(scalar, []) };
    let dtype =
        Dtype::Record { size: 6, fields: vec![field(0, Scalar::Bool), field(2, Scalar::F32)] };
    let item = |flag: u8, value: f32| [&[flag, 77][..], &value.to_le_bytes()].concat();
    for kernel in kernels(source) {
        let mut bytes = [item(1, 1.0), item(0, 2.0)].concat();
        let view = raw(bytes.as_mut_ptr(), dtype.clone(), &[2], &[6]);
        kernel.invoke().arg("items", view).launch(Extent::Output).unwrap();
        assert_eq!(bytes, [item(0, 11.0), item(1, 22.0)].concat());
    }
}

#[test]
fn structs_vectors_and_pointers_take_rust_values() {
    let source = "struct Pair { int a; float b; } cbuffer C { Pair pair; float3 shift; }
        StructuredBuffer<Pair> pairs; uniform float3* points;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex)
        { points[i] += shift * pair.b + pairs[i].a; }";
    let pair = |a: u32, b: f32| [[a], [b.to_bits()]];
    for kernel in kernels(source) {
        let (mut points, pairs) = ([[0.0f32; 3], [1.0; 3]], [pair(100, 0.0), pair(200, 0.0)]);
        (kernel.invoke().arg("pair", View::of(&pair(0, 2.0))).arg("shift", &[1i64, 2, 3]))
            .arg("pairs", &pairs)
            .arg("points", &mut points)
            .launch(Extent::Output)
            .unwrap();
        assert_eq!(points, [[102.0, 104.0, 106.0], [203.0, 205.0, 207.0]]);
    }
}

#[test]
fn arrays_are_textures() {
    let source = "Texture2D<float4> from; RWTexture2D<float4> to;
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { to[id.xy] = from[id.yx].bgra; }";
    let from =
        Array3::from_shape_fn((3, 2, 3), |(y, x, channel)| (100 * y + 10 * x + channel) as u8);
    let expected = Array3::from_shape_fn((2, 3, 3), |(y, x, channel)| from[(x, y, 2 - channel)]);
    for kernel in kernels(source) {
        let mut to = Array3::<u8>::zeros((2, 3, 3));
        kernel.invoke().arg("from", &from).arg("to", &mut to).launch(Extent::Output).unwrap();
        assert_eq!(to, expected);

        let [from, to] = [from.view(), Array3::zeros((2, 3, 3)).view()]
            .map(|texels| Texture::copy_of(&texels.into(), None, Depth::Layers).unwrap());
        kernel.invoke().arg("from", &from).arg("to", &to).launch(Extent::Output).unwrap();
        let texels = to.to_array(0).unwrap().to_ndarray::<u8>().unwrap();
        assert_eq!(texels.slice(s![0, .., .., ..3]), expected);
    }
}

#[test]
fn what_was_written_before_a_failed_assert_gets_back() {
    let source = "RWStructuredBuffer<int> a; [numthreads(1, 1, 1)] void main() { a[1] = 7; assert(a[0] > 0); }";
    for kernel in kernels(source) {
        let mut a = array![0, 0, 0];
        let result = kernel.invoke().arg("a", a.slice_mut(s![..;2])).launch(threads(1));
        assert!(matches!(result, Err(Error::Faulted { .. })));
        assert_eq!(a, array![0, 0, 7]);
    }
}

#[test]
fn a_pipeline_keeps_its_arrays_and_sizes_its_own_launch() {
    let count =
        "RWStructuredBuffer<uint> sizes; [numthreads(1, 1, 1)] void main() { sizes[1] = 2; }";
    for (count, scale) in kernels(count).zip(kernels(SCALE).collect::<Vec<_>>()) {
        let sizes = Buffer::from_slice(&[9u32, 0, 1, 1]).unwrap();
        count.invoke().arg("sizes", &sizes).launch(threads(1)).unwrap();
        let values = Array::copy_of(&View::from(&[1.0f32, 2.0, 3.0])).unwrap();
        for _ in 0..3 {
            let groups = Extent::groups_in(&sizes, 4).unwrap();
            scale.invoke().arg("x", &values).arg("y", &values).launch(groups).unwrap();
        }
        assert_eq!(values.to_vec::<f32>().unwrap(), [8.0, 16.0, 3.0]);
        assert_refused(Extent::groups_in(&sizes, 8), &["16 bytes"]);
        assert_refused(values.to_vec::<i32>(), &["float32", "i32"]);
    }
}
