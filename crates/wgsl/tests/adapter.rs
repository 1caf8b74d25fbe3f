//! What becomes of a module on an adapter that has little.

use raddle_ir::parse;
use raddle_wgsl::{Adapter, Buffers, Packing, emit, to_spirv};

const POOR: Adapter = Adapter {
    int64: true,
    float64: false,
    atomic64: false,
    wave_sizes: None,
    group_threads: 256,
    uniform_bytes: 16 << 10,
    storage_buffers: 2,
};

fn module(threads: u32, body: &str) -> raddle_ir::Module {
    let globals = "global @a = buffer 0 writable\nglobal @b = buffer 1\nglobal @tile = shared 8";
    let kernel = format!("kernel @main group {threads} 1 1\n{globals}");
    parse(&format!("stage low\n{kernel}\nfunc @main() {{ {body}; return }}")).unwrap()
}

#[test]
fn each_missing_feature_is_named() {
    for (threads, body, problem) in [
        (512, "barrier", "512 threads; the adapter allows 256"),
        (1, "write @a, 0:i32, true, 1.0:f64", "does not support `double`"),
        (1, "%old: i64 = update.add @a, 0:i32, true, 1:i64", "does not support 64-bit atomics"),
        (1, "%set: i32 = ballot.0 true", "does not support waves"),
    ] {
        let error = emit(&module(threads, body), &POOR, Packing::Separate).unwrap_err();
        assert!(error.message.contains(problem), "{}", error.message);
    }
}

#[test]
fn too_many_buffers_are_pooled() {
    let copy = module(1, "%x: i32 = read @b, 0:i32, true; write @a, 0:i32, true, %x");
    let buffers = |adapter| emit(&copy, adapter, Packing::Separate).unwrap().buffers;
    assert_eq!(buffers(&Adapter::ANY), Buffers::Separate { slots: vec![0, 1], rows: 2 });
    assert_eq!(buffers(&POOR), Buffers::Pooled);
}

#[test]
fn a_guarded_constant_index_may_be_out_of_range() {
    let body = "%i: i32 = thread.local_index; %ok: bool = eq %i, 9:i32
        write @tile, 7:i32, %ok, %i; write @a, -1:i32, %ok, 1:i64; fence";
    to_spirv(&emit(&module(1, body), &POOR, Packing::Separate).unwrap()).unwrap();
}
