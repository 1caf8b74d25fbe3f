//! The commands that run nothing.

use serde_json::{Value, json};

use crate::{Folder, SAXPY};

#[test]
fn check_reports_every_error() {
    assert_eq!(Folder::with(SAXPY).succeeds("check a.slang"), "");
    let folder = Folder::with("int a() { return one; }\nint b() { return two; }");
    folder.fails("check a.slang", 1, "a.slang:1:18");
    folder.fails("check a.slang", 1, "a.slang:2:18");
}

#[test]
fn reflect_lists_entries_and_parameters() {
    let folder = Folder::with(
        "struct P { double a; float3 b; };
        StructuredBuffer<P> items;
        [numthreads(8, 2, 1)] void main(uniform half3 tint) {}",
    );
    let expected = json!({
        "entries": [{"name": "main", "numthreads": [8, 2, 1]}],
        "parameters": [
            {"name": "items", "type": "StructuredBuffer<P>", "size": 24},
            {"name": "tint", "type": "half3", "size": 6},
        ],
    });
    assert_eq!(folder.succeeds("reflect a.slang").parse::<Value>().unwrap(), expected);
}

#[test]
fn emit_shows_each_form() {
    let folder = Folder::with(SAXPY);
    for (options, sign) in [
        ("--after front-end", "element"),
        ("--to ir", "write"),
        ("--to cfg", "digraph"),
        ("--to llvm", "@raddle_kernel"),
        ("--to asm --cpu x86-64-v3", "ymm"),
        ("--to asm --cpu neoverse-n1", "fmla"),
    ] {
        assert!(folder.succeeds(&format!("emit a.slang {options}")).contains(sign), "{options}");
    }
    assert_eq!(folder.succeeds("emit a.slang -o a.ir"), "");
    assert_eq!(
        std::fs::read_to_string(folder.path("a.ir")).unwrap(),
        folder.succeeds("emit a.slang")
    );
    folder.fails("emit a.slang --after inlin", 1, "did you mean `inline`?");
}

#[test]
fn explain_puts_facts_under_their_line() {
    let text = Folder::with(SAXPY).succeeds("explain a.slang");
    let (_, after) = text.split_once("5 | void main").unwrap();
    assert!(after.contains("contiguous"), "{text}");
}

#[test]
fn explain_knows_which_barriers_and_updates_are_cheap() {
    let source = "RWStructuredBuffer<uint> total;
        [shader(\"compute\")] [numthreads(32, 1, 1)]
        void main(uint i : SV_GroupIndex) {
            GroupMemoryBarrierWithGroupSync();
            InterlockedAdd(total[0], i);
        }";
    let folder = Folder::with(source);
    let text = folder.succeeds("explain a.slang --gang 32");
    assert!(text.contains("the group is one gang") && text.contains("combined atomic"), "{text}");
    assert!(folder.succeeds("explain a.slang --gang 8").contains("gangs take turns"));
}

#[test]
fn a_long_loop_of_arithmetic_gets_a_wide_gang() {
    let source = "RWStructuredBuffer<float4> states;
        [shader(\"compute\")] [numthreads(64, 1, 1)]
        void main(uint3 id : SV_DispatchThreadID) {
            float4 state = states[id.x];
            while (state.x < 100)
                state += exp(sin(state.yzwx) * cos(state)) + log(2 + atan(state.zwxy));
            states[id.x] = state;
        }";
    let text = Folder::with(source).succeeds("explain a.slang --cpu x86-64-v4");
    assert!(text.contains("4 vectors of 16 lanes"), "{text}");
}

#[test]
fn devices_has_a_line_for_each() {
    let text = Folder::with("").succeeds("devices");
    for device in ["cpu ", "check ", "cuda ", "wgpu "] {
        assert!(text.lines().any(|line| line.starts_with(device)), "{text}");
    }
}
