//! Many threads at once, cancelling from another, and forked children.

#![allow(unsafe_code)]

use std::thread;
use std::time::Duration;

use raddle::{Cancel, Device, DeviceKind, DeviceOptions, Error, Extent, Kernel};

use crate::{devices, module};

const COUNT: usize = 1 << 22;
const ADD: &str = "RWStructuredBuffer<int> a; uniform int k;
    int triple(int x) { return 3 * x; }
    [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { a[id.x] += k; }";

fn on_three_workers() -> Device {
    let options = DeviceOptions { workers: 3.try_into().ok(), ..DeviceOptions::default() };
    Device::open(DeviceKind::Cpu, &options).unwrap()
}

fn adds(kernel: &Kernel, k: i32) -> bool {
    let mut a = vec![1; COUNT];
    kernel.invoke().arg("a", &mut a).arg("k", k).launch(Extent::Output).is_ok()
        && a == vec![1 + k; COUNT]
}

#[test]
fn every_public_type_is_send_and_sync() {
    use raddle::*;
    fn shared<T: Send + Sync>() {}
    shared::<(Module, Options, Cache, Device, DeviceOptions, Kernel, Ufunc, Embedded, Built)>();
    shared::<(Invocation, Argument, View, Place, Access, Arguments, Checkpoint, Cancel, Extent)>();
    shared::<(Buffer, Array, Texture, Memory, Outputs, Report, Progress, Error, Diagnostics)>();
    shared::<(Function, Manifest, Reflection, Explanation, Fault, Cpu, formats::Staged)>();
    #[cfg(feature = "cuda")]
    shared::<CudaMemory>();
}

#[test]
fn threads_compile_and_launch_at_once() {
    let (module, device) = (module(ADD), on_three_workers());
    let (kernel, triple) =
        (module.kernel(None, &device).unwrap(), module.ufunc("triple", &device).unwrap());
    let work = |k: i32| {
        assert!((0..2).all(|_| adds(&kernel, k)));
        let outputs = triple.invoke().arg("x", &[k, 1]).call().unwrap();
        assert_eq!(outputs.get("result").unwrap().to_vec::<i32>().unwrap(), [3 * k, 3]);
    };
    thread::scope(|scope| (0..6).for_each(|k| drop(scope.spawn(move || work(k)))));
}

#[test]
fn what_would_never_end_is_cancelled() {
    let source = "import arrays; RWStructuredBuffer<uint> a; groupshared uint seen;
        [noinline] uint spin(uint x) { while (x != a[1]) x = x * 2 | 2; return x; }
        [numthreads(64, 1, 1)] void stuck(uint i : SV_GroupIndex) { while (true) a[0] += spin(i); }
        [numthreads(128, 1, 1)] void waits(uint i : SV_GroupIndex)
        { while (true) { if (i == 0) seen++; GroupMemoryBarrierWithGroupSync(); if (seen == 0) a[0] = 0; } }
        [numthreads(64, 1, 1)] void huge(uint3 id : SV_DispatchThreadID) { if (id.y == 1 << 31) a[0] = 1; }
        [numthreads(1, 1, 1)] void upwards()
        { for (uint64_t i = 8 * a[1]; i >= 8; i++) a[0] += 2; }
        [numthreads(1, 1, 1)] void skips()
        { for (uint i = 0; ; i++) if (a[1] == 0) { a[0]++; if (i >= 9) break; } }
        [numthreads(1, 1, 1)] void wraps()
        { for (uint8_t i = uint8_t(2 * a[1]); i < uint8_t(255); i += uint8_t(2)) a[0]++; }
        export uint counts() { uint x = 0; for (uint n = a[1]; x != n; ) x += 2; return x; }
        export int launches() { var x = iota(100); while (sum(x) != -1) x = x + 2; return x[0]; }";
    let (module, vast) = (module(source), Extent::Groups([1 << 25, 1 << 30, 1]));
    let one = Extent::Groups([1; 3]);
    for device in devices().chain([on_three_workers()]) {
        let is_gpu = matches!(device.kind(), DeviceKind::Cuda | DeviceKind::Wgpu);
        let launches = [("stuck", one), ("stuck", vast), ("waits", one), ("huge", vast)];
        let launches =
            launches.into_iter().chain(["upwards", "skips", "wraps"].map(|it| (it, one)));
        let launches = launches.filter(|_| !is_gpu).map(|(name, extent)| (name, Some(extent)));
        for (name, extent) in launches.chain([("counts", None), ("launches", None)]) {
            let (kernel, cancel, mut a) =
                (module.kernel(Some(name), &device).unwrap(), Cancel::new(), [0u32, 1]);
            let mut invocation = kernel.invoke();
            invocation.arg("a", &mut a).cancelled_by(&cancel);
            let mut run = || match extent {
                Some(extent) => invocation.launch(extent).map(drop),
                None => invocation.call().map(drop),
            };
            // The first run compiles it, so that the second is well under way when it is cancelled.
            cancel.cancel();
            assert!(matches!(run(), Err(Error::Cancelled)));
            cancel.reset();
            let result = thread::scope(|scope| {
                let running = scope.spawn(run);
                thread::sleep(Duration::from_millis(30));
                cancel.cancel();
                running.join().unwrap()
            });
            assert!(matches!(result, Err(Error::Cancelled)), "{name}: {result:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_forked_child_launches_on_workers_of_its_own() {
    let kernel = module(ADD).kernel(None, &on_three_workers()).unwrap();
    assert!(adds(&kernel, 1));
    let has_helpers = || std::fs::read_dir("/proc/self/task").is_ok_and(|all| all.count() == 3);
    // SAFETY: the child only launches, and leaves without running the parent's destructors.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(i32::from(!(adds(&kernel, 2) && has_helpers())));
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
    assert!(adds(&kernel, 3));
}
