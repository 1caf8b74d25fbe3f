//! The sizes of values, of a thread's and a group's memory, and of a launch.

use crate::{Program, lines};

const BARRIER: &str = "GroupMemoryBarrierWithGroupSync();";

/// The first of some threads prints what they leave in `x`.
fn group(threads: usize, declarations: &str, statements: &str) -> Program {
    let head = format!("[numthreads({threads}, 1, 1)] void main(uint3 id : SV_DispatchThreadID)");
    let body = format!("int x = id.x + 1;\n{statements}\nif (id.x == 0) printf(\"%d\", x);");
    Program::new("a.slang", &format!("{declarations}\n{head} {{\n{body}\n}}"))
}

#[test]
fn local_arrays() {
    let array =
        |count: usize| Program::slang("", &format!("int a[{count}]; a[x] = 7; x = a[x * x];"));
    array(1 << 20).prints(7);
    array((1 << 20) + 1).is_refused("a thread can have at most 4194304");
    array(1 << 30).is_refused("larger than 2 GiB");
}

#[test]
fn shared_memory() {
    let array = |count: usize| {
        Program::slang(&format!("groupshared int a[{count}];"), "a[x] = 7; x = a[x * x];")
    };
    array(1 << 20).prints(7);
    array((1 << 20) + 1).is_refused("a group can have at most 4194304");
}

#[test]
fn what_a_group_keeps_across_a_barrier() {
    let arrays = |count: usize| {
        group(1024, "", &format!("int a[{count}]; a[x] = 7; {BARRIER} x = a[x * x % 64];"))
    };
    arrays(1 << 11).prints(7);
    arrays((1 << 17) + 1).is_refused("at most 536870912");
}

#[test]
fn values_that_fit_no_registers_need_no_stack_of_the_caller() {
    let count = 700;
    let made = lines(count, |n, next| format!("double v{next} = v{n} * one + one;"));
    let summed = lines(count, |n, _| format!("sum += v{};", count - n));
    let statements = format!("double one = x, v0 = 0, sum = 0;\n{made}{summed} x = int(sum);");
    group(128, "[WaveSize(128)]", &(statements + "x = WaveReadLaneFirst(x);"))
        .prints(count * (count + 1) / 2);
}

#[test]
fn threads_in_a_group() {
    group(1024, "", "").prints(1);
    group(1025, "", "").is_refused("from 1 to 1024 threads");
}

#[test]
fn size_of_a_launch() {
    let program = group(64, "", "");
    assert!(program.complaint("run", "--groups 67108864").contains("ids of more than 32 bits"));
    let most = u32::MAX;
    let complaint = program.complaint("run", &format!("--groups 1,{most},{most}"));
    assert!(complaint.contains("launch"), "{complaint}");
}

#[test]
fn initialisers() {
    let partial =
        |count: usize| format!("int a[{count}] = {{ x, 7 }}; a[3] = 1; x = a[x] + a[x + 1];");
    Program::slang("", &partial(1 << 20)).prints(7);
    let constant = |count: usize| format!("static const int a[{count}] = {{ 1, 7 }};");
    Program::slang(&constant(1 << 20), "x = a[x] + a[x + 1];").prints(7);
    Program::slang(&constant((1 << 20) + 1), "x = a[x];").is_refused("initialised at once");
    let table =
        format!("static const int table[] = {{ {} }};", lines(50_000, |_, n| format!("{n},")));
    Program::slang(&table, "x = table[50000 - x];").prints(50_000);
}

#[test]
fn fields_of_a_struct() {
    let program = |count| {
        let fields = lines(count, |n, _| format!("int f{n};"));
        Program::slang(&format!("struct S {{ {fields} }}"), "S s; s.f9 = 7 * x; x = s.f9;")
    };
    program(1 << 16).prints(7);
    program((1 << 16) + 1).is_refused("more than 65536 fields");
}

#[test]
fn fields_of_a_struct_that_is_copied() {
    let program = |count| {
        let fields = lines(count, |n, _| format!("int f{n};"));
        let types = format!("struct S {{ {fields} }} groupshared S kept[2];");
        Program::slang(&types, "S s = {}; s.f9 = 7; kept[x] = s; x = kept[x * x].f9;")
    };
    program(1023).prints(7);
    program(1024).is_refused("too many fields to be copied");
}

#[test]
fn vectors_and_matrices() {
    let last =
        |ty: &str, index: &str| Program::slang("", &format!("{ty} a = x + 6; x = a{index};"));
    last("vector<int, 1024>", "[1023]").prints(7);
    last("matrix<int, 16, 16>", "[15][15]").prints(7);
    last("vector<int, 1025>", "[0]").is_refused("from 0 to 1024");
    last("matrix<int, 17, 1>", "[0][0]").is_refused("from 1 to 16");
}

#[test]
fn resources() {
    let program =
        |count: usize| Program::slang(&format!("StructuredBuffer<int> all[{count}];"), "");
    program(1 << 16).prints(1);
    program((1 << 16) + 1).is_refused("at most 65536 resources");
}

#[test]
fn local_arrays_on_a_gpu() {
    let array =
        |count: usize| Program::slang("", &format!("int a[{count}]; a[x] = 7; x = a[x * x];"));
    for gpu in ["cuda", "wgpu"] {
        let options = format!("--groups 1 --device check --in-place-of {gpu}");
        assert_eq!(array(1 << 17).output("run", &options).stdout, b"7");
        assert!(array((1 << 17) + 1).complaint("run", &options).contains("at most 524288"));
    }
}

#[test]
fn texels() {
    let program = Program::slang("Texture2D<float> t;", "uint y; t.GetDimensions(x, y);");
    let options =
        |size: &str| format!("--groups 1 --device check --format t=r8unorm --zeros t={size}");
    assert_eq!(program.output("run", &options("16777216x1")).stdout, b"16777216");
    for size in ["16777217x1", "65536x32769"] {
        let complaint = program.complaint("run", &options(size));
        assert!(
            complaint.contains("16777216 texels to a side and 2147483648 in all"),
            "{complaint}"
        );
    }
}
