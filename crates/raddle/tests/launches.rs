//! What only the API can do: share buffers and textures between parameters, kernels and threads.

use raddle::formats::{Scalar, TexelFormat};
use raddle::{Buffer, Depth, Device, DeviceKind, Error, Extent, Kernel, Module, Options, Texture};

fn kernels(source: &str) -> [Kernel; 2] {
    let module = Module::from_source("test.slang", source, Options::default());
    [DeviceKind::Cpu, DeviceKind::Check]
        .map(|kind| module.kernel(None, &Device::open(kind, &Default::default()).unwrap()).unwrap())
}

#[test]
fn one_buffer_under_two_names_sees_its_own_writes() {
    let source = "StructuredBuffer<int> a; RWStructuredBuffer<int> b;
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
        { let before = a[id.x]; b[id.x] = 5; b[id.x] = 10 * a[id.x] + before; }";
    for kernel in kernels(source) {
        let [first, second] = [(); 2].map(|()| Buffer::from_slice(&[1; 8]).unwrap());
        let mut arguments = kernel.arguments().unwrap();
        arguments.bind("a", &first).unwrap();
        for (b, expected) in [(&second, 11), (&first, 51)] {
            arguments.bind("b", b).unwrap();
            kernel.launch(&arguments, Extent::Groups([1; 3])).unwrap();
            assert_eq!(b.to_vec::<i32>(), [expected; 8]);
        }
    }
}

#[test]
fn a_buffer_past_four_gibibytes_is_reached_to_its_end() {
    let source = "RWStructuredBuffer<uint> a; uniform uint start;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { a[start + id.x] = id.x + 1; }";
    let [kernel, _] = kernels(source);
    let count = (1 << 30) + 10;
    let mut arguments = kernel.arguments().unwrap();
    arguments.zeros("a", &[count]).unwrap();
    arguments.set("start", &(count - 20).into()).unwrap();
    kernel.launch(&arguments, Extent::Groups([1; 3])).unwrap();
    let ends = arguments
        .buffer("a")
        .unwrap()
        .read(|bytes| [bytes[0], bytes[4 * count - 80], bytes[4 * count - 4]]);
    assert_eq!(ends, [0, 1, 20]);
}

#[test]
fn threads_share_a_kernel_and_take_turns_at_a_buffer() {
    let source = "RWStructuredBuffer<int> a;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { a[id.x] += 1; }";
    let ([kernel, _], buffer) = (kernels(source), Buffer::zeroed(4 * 4096).unwrap());
    let mut arguments = kernel.arguments().unwrap();
    arguments.bind("a", &buffer).unwrap();
    let launch = || {
        (0..50)
            .for_each(|_| drop(kernel.launch(&arguments, Extent::Threads([4096, 1, 1])).unwrap()))
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(launch))));
    assert_eq!(buffer.to_vec::<i32>(), [200; 4096]);
}

#[test]
fn a_launch_that_outgrows_its_log_has_its_effect_once() {
    let source = "RWStructuredBuffer<int> a;
        [numthreads(50, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { printf(\"%d \", a[id.x]++); }";
    for kernel in kernels(source) {
        let buffer = Buffer::from_slice(&Vec::from_iter(0..5000)).unwrap();
        let mut arguments = kernel.arguments().unwrap();
        arguments.bind("a", &buffer).unwrap();
        let report = kernel.launch(&arguments, Extent::Threads([5000, 1, 1])).unwrap();
        assert!(report.printed == (0..5000).map(|n| format!("{n} ")).collect::<String>());
        assert!(buffer.to_vec::<i32>().into_iter().eq(1..=5000));
    }
}

#[test]
fn mip_levels_are_bound_one_at_a_time() {
    let source = "Texture2D<float> fine; RWTexture2D<float> coarse; SamplerState smooth;
        [numthreads(4, 4, 1)] void main(uint3 id : SV_DispatchThreadID)
        {
            float2 size;
            coarse.GetDimensions(size.x, size.y);
            coarse[id.xy] = fine.SampleLevel(smooth, (id.xy + 0.5) / size, 0);
        }";
    for kernel in kernels(source) {
        let texture =
            Texture::zeroed(TexelFormat::of(Scalar::F32, 1), [4, 2, 1], Depth::Layers, 3).unwrap();
        let first = [0.0f32, 4.0, 8.0, 12.0, 16.0, 20.0, 24.0, 28.0];
        texture.buffer().write(|bytes| {
            bytes[texture.bytes_of(0)].copy_from_slice(bytemuck::cast_slice(&first))
        });
        let mut arguments = kernel.arguments().unwrap();
        for level in 1..3 {
            arguments.bind_texture("fine", &texture.level(level - 1).unwrap()).unwrap();
            arguments.bind_texture("coarse", &texture.level(level).unwrap()).unwrap();
            kernel.launch(&arguments, Extent::Groups([1; 3])).unwrap();
        }
        assert_eq!(texture.buffer().to_vec::<f32>()[8..], [10.0, 18.0, 14.0]);
    }
}

#[test]
fn arguments_must_be_whole_and_the_kernels_own() {
    let [kernel, other] =
        kernels("RWStructuredBuffer<int> a; [numthreads(1, 1, 1)] void main() { a[0] = 1; }");
    let launch = |arguments| kernel.launch(&arguments, Extent::Groups([1; 3]));
    assert!(matches!(launch(kernel.arguments().unwrap()), Err(Error::Unbound(_))));
    assert!(matches!(launch(other.arguments().unwrap()), Err(Error::Input(_))));
}

#[test]
fn a_count_that_is_compiled_in_follows_its_parameter() {
    let source = "struct Filter { int scale; int radius; }; uniform Filter filter; RWStructuredBuffer<int> sums;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
        {
            int sum = 0;
            for (int k = -filter.radius; k <= filter.radius; k++) sum += (int(id.x) ^ k) * filter.scale;
            sums[id.x] = sum;
        }";
    let ([kernel, _], sums) = (kernels(source), Buffer::zeroed(4 << 15).unwrap());
    let mut arguments = kernel.arguments().unwrap();
    arguments.bind("sums", &sums).unwrap();
    let mut compiles_for = |radius: i32, scale: i32| {
        let before = kernel.compile_time();
        arguments.set("filter.radius", &radius.into()).unwrap();
        arguments.set("filter.scale", &scale.into()).unwrap();
        kernel.launch(&arguments, Extent::Threads([1 << 15, 1, 1])).unwrap();
        let sum = |id: i32| (-radius..=radius).map(|k| (id ^ k) * scale).sum::<i32>();
        assert!(sums.to_vec::<i32>().into_iter().eq((0..1 << 15).map(sum)), "{radius}, {scale}");
        kernel.compile_time() > before
    };
    // The first is too large to be compiled in, and so makes the general code.
    assert_eq!(
        [40, 1, 2, 1, 0, 3].map(|radius| compiles_for(radius, 2)),
        [true, true, true, false, false, true]
    );
    assert!(!compiles_for(2, 5), "only a loop's count is compiled in");
    assert!(!(4..10).any(|radius| compiles_for(radius, 2)), "there are enough variants");
}
