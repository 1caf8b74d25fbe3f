//! The API as a program uses it: borrowed memory, results, threads and processes.

mod allocations;
mod borrowing;
mod calls;
#[cfg(target_os = "linux")]
mod pages;
mod threads;
mod ufuncs;

use std::io::Write;

use raddle::{Device, DeviceKind, Error, Kernel, Module, Options};

/// Every device that is here.
fn devices() -> impl Iterator<Item = Device> {
    DeviceKind::ALL.iter().filter_map(|&kind| {
        // The test runner would hide what `eprintln!` says.
        let say = |why: &Error| _ = writeln!(std::io::stderr(), "skipped on {kind}: {why}");
        let is_gpu = matches!(kind, DeviceKind::Cuda | DeviceKind::Wgpu);
        let device = Device::open(kind, &Default::default());
        if is_gpu { device.inspect_err(say).ok() } else { Some(device.unwrap()) }
    })
}

fn module(source: &str) -> Module {
    Module::from_source("test.slang", source, Options::default())
}

fn kernels(source: &str) -> impl Iterator<Item = Kernel> {
    let module = module(source);
    devices().map(move |device| module.kernel(None, &device).unwrap())
}

fn on_cpu(source: &str) -> Kernel {
    module(source).kernel(None, &Device::cpu().unwrap()).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &[&str]) {
    let message = result.err().expect("it is refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not in: {message}");
}
