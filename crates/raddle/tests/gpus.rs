//! What the API promises on each GPU that is here, and what the code for GPUs looks like.

use std::io::Write;

use raddle::{Buffer, Cpu, Device, DeviceKind, Error, Extent, Form, Module, Options};

fn module(source: &str) -> Module {
    Module::from_source("test.slang", source, Options::default())
}

fn open(kind: DeviceKind) -> Option<Device> {
    // The test runner would hide what `eprintln!` says.
    let say = |why: &Error| _ = writeln!(std::io::stderr(), "skipped on {kind}: {why}");
    Device::open(kind, &Default::default()).inspect_err(say).ok()
}

fn gpus() -> impl Iterator<Item = Device> {
    [DeviceKind::Cuda, DeviceKind::Wgpu].into_iter().filter_map(open)
}

fn launch(source: &str, device: &Device, buffers: &[(&str, &Buffer)]) -> Result<(), Error> {
    let kernel = module(source).kernel(None, device)?;
    let mut arguments = kernel.arguments()?;
    buffers.iter().try_for_each(|(name, buffer)| arguments.bind(name, buffer))?;
    kernel.launch(&arguments, Extent::Groups([1; 3])).map(drop)
}

const DOUBLE: &str = "RWStructuredBuffer<uint> a;
    [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { a[i] *= 2; }";

#[test]
fn a_buffer_moves_between_devices_and_the_host() {
    for gpu in gpus() {
        let a = Buffer::from_slice(&[1u32, 3]).unwrap();
        for device in [&gpu, &gpu, &Device::cpu().unwrap(), &gpu] {
            launch(DOUBLE, device, &[("a", &a)]).unwrap();
        }
        a.write(|bytes| bytes[0] += 1);
        launch(DOUBLE, &gpu, &[("a", &a)]).unwrap();
        launch(DOUBLE, &gpus().last().unwrap(), &[("a", &a)]).unwrap();
        assert_eq!(a.to_vec::<u32>(), [68, 192]);
    }
}

#[test]
fn bindings_may_overlap() {
    let source = "StructuredBuffer<uint> seen; RWStructuredBuffer<uint> a, b;
        [numthreads(1, 1, 1)] void main() { a[0] = seen[0] + 1; b[0] = seen[0]; a[1] = seen[0] * 10; }";
    for gpu in gpus() {
        let [a, b] = [[4u32, 0], [0, 9]].map(|words| Buffer::from_slice(&words).unwrap());
        launch(source, &gpu, &[("seen", &a), ("a", &a), ("b", &b)]).unwrap();
        assert_eq!([a.to_vec::<u32>(), b.to_vec()], [[5, 50], [5, 9]]);
    }
}

#[test]
fn a_buffer_too_large_for_the_adapter_is_pointed_at() {
    let Some(gpu) = open(DeviceKind::Wgpu) else { return };
    let error = launch(DOUBLE, &gpu, &[("a", &Buffer::zeroed(1 << 32).unwrap())]).unwrap_err();
    let error = error.to_string();
    assert!(error.contains("has 4294967296 bytes; the adapter") && error.contains("test.slang:1"));
}

fn emit(source: &str, form: Form) -> Result<Vec<u8>, Error> {
    module(source).emit(None, DeviceKind::Cpu, Cpu::named("x86-64-v3").unwrap(), form)
}

#[test]
fn ptx_is_exact_predicated_and_wide() {
    let source = "StructuredBuffer<float4> a; RWStructuredBuffer<float4> b;
        [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) {
            precise float4 x = a[i] * b[i] + 1; b[i] = sqrt(x) / WaveReadLaneAt(x.x, 3); }";
    let ptx = String::from_utf8(emit(source, Form::Ptx).unwrap()).unwrap();
    let wanted = "ld.global.nc.v4 ld.global.v4 st.global.v4 mul.rn add.rn sqrt.rn div.rn shfl.sync";
    wanted.split(' ').for_each(|word| assert!(ptx.contains(word), "no {word} in {ptx}"));
    let unwanted = "fma .ftz approx activemask bra .local";
    unwanted.split(' ').for_each(|word| assert!(!ptx.contains(word), "{word} in {ptx}"));
}

/// The simulator's memory is sequentially consistent, so only the text can show this.
#[test]
fn ptx_orders_reads_after_a_flag_that_may_publish_writes() {
    let ptx = |fence: &str| {
        let source = format!(
            "RWStructuredBuffer<uint> data, flags;
            [numthreads(32, 1, 1)] void main(uint i : SV_DispatchThreadID) {{
                data[i] = i; {fence} uint seen;
                InterlockedAdd(flags[0], 1, seen); InterlockedOr(flags[1], 1);
                if (WaveActiveAnyTrue(seen == 63)) flags[2 + i] = data[63 - i]; }}"
        );
        String::from_utf8(emit(&source, Form::Ptx).unwrap()).unwrap()
    };
    for fence in ["DeviceMemoryBarrier();", "AllMemoryBarrierWithGroupSync();"] {
        let ptx = ptx(fence);
        let wanted = "fence.acq_rel.gpu atom.acquire.gpu.global.add relaxed.gpu.global.or bar.warp";
        wanted.split(' ').for_each(|word| assert!(ptx.contains(word), "no {word} in {ptx}"));
        assert!(ptx.find("barrier.sync") < ptx.find("fence"), "{ptx}");
    }
    assert!(!ptx("").contains("acquire") && !ptx("").contains("bar.warp"));
}

#[test]
fn wgsl_needs_no_extension_for_halves_and_wide_integers() {
    let source = "RWStructuredBuffer<half> a; RWStructuredBuffer<uint64_t> b;
        [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) { a[i] = sin(a[i]); b[i] *= b[0]; }";
    let wgsl = String::from_utf8(emit(source, Form::Wgsl).unwrap()).unwrap();
    assert!(!wgsl.contains("u64") && !wgsl.contains("f16"), "{wgsl}");
    assert_eq!(emit(source, Form::SpirV).unwrap()[..4], 0x0723_0203u32.to_ne_bytes());
}

#[test]
fn only_true_nesting_counts_against_wgsl() {
    let kernel = |body: String| {
        format!(
            "RWStructuredBuffer<int> a; [numthreads(1, 1, 1)] void main() {{ {body} a[1] = 1; }}"
        )
    };
    let chain = (0..300).map(|n| format!("if (a[0] == {n}) a[{n}] = 2; else "));
    emit(&kernel(chain.collect()), Form::SpirV).unwrap();
    let nest = (0..130).map(|n| format!("while (a[{n}] > 0) "));
    let error = emit(&kernel(nest.collect()), Form::Wgsl).unwrap_err().to_string();
    assert!(error.contains("nested more deeply here than WGSL allows"), "{error}");
}
