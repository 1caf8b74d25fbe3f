//! The entry point, which tells a thread where it is, and the few helper functions.

use raddle_ir::{Builtin, Module, Op, Scalar};

use crate::adapter::has;
use crate::arrays::Arrays;
use crate::text::Text;
use crate::{function, instructions};

/// The function that stands for a `fence`.
pub(crate) const FENCE: &str = "fence";

const SHUFFLE: &str = "\
fn shuffle(value: u32, source: u32) -> u32 {
  let word = subgroupBallot(true)[(source >> 5u) & 3u];
  let is_active = (source < 128u) & (((word >> (source & 31u)) & 1u) != 0u);
  return select(0u, subgroupShuffle(value, source & 127u), is_active);
}";

fn has_values_of(module: &Module, scalar: Scalar) -> bool {
    instructions(module).any(|(function, inst)| has(function, inst, scalar))
}

/// Writes what must come before everything else.
pub(crate) fn enable(module: &Module, text: &mut Text) {
    if has_values_of(module, Scalar::F64) {
        text.line("enable wgpu_f64;");
    }
}

pub(crate) fn write(module: &Module, arrays: &Arrays, text: &mut Text) {
    let uses = |op: Op| instructions(module).any(|(_, inst)| inst.op == op);
    let inputs = [
        (true, "workgroup_id", "vec3u"),
        (true, "local_invocation_index", "u32"),
        (uses(Op::Thread(Builtin::Lane)), "subgroup_invocation_id", "u32"),
        (uses(Op::WaveSize), "subgroup_size", "u32"),
    ];
    text.line("");
    text.open("struct Thread");
    for (_, name, ty) in inputs.iter().filter(|(used, ..)| *used) {
        text.line(format!("@builtin({name}) {name}: {ty},"));
    }
    text.close();
    text.line("var<private> thread: Thread;");
    text.line("");
    let threads: u32 = module.kernel.group_size.iter().product();
    text.line(format!("@compute @workgroup_size({threads})"));
    text.open("fn main(input: Thread)");
    // A binding that the shader did not use would be left out of its layout.
    arrays.bound().for_each(|array| text.line(format!("_ = arrayLength(&{});", array.name)));
    text.line("thread = input;");
    text.line("thread.workgroup_id += launch.first_group;");
    text.line(format!("{}();", function::name(module, module.kernel.function)));
    text.close();

    text.line("");
    text.line("fn f32_of(bits: u32) -> f32 { return bitcast<f32>(bits); }");
    if has_values_of(module, Scalar::F64) {
        text.line("fn f64_of(bits: u64) -> f64 { return bitcast<f64>(bits); }");
    }
    if uses(Op::Shuffle) {
        text.line(SHUFFLE);
    }
    if uses(Op::Fence) {
        text.line(
            "// WGSL cannot spell a memory barrier alone: Raddle adds one here, in naga's IR.",
        );
        text.line(format!("fn {FENCE}() {{}}"));
    }
}

/// The passes have worked out the other ids from these.
pub(crate) fn builtin(builtin: Builtin) -> &'static str {
    match builtin {
        Builtin::GroupX => "thread.workgroup_id.x",
        Builtin::GroupY => "thread.workgroup_id.y",
        Builtin::GroupZ => "thread.workgroup_id.z",
        Builtin::GroupCountX => "launch.groups.x",
        Builtin::GroupCountY => "launch.groups.y",
        Builtin::GroupCountZ => "launch.groups.z",
        Builtin::LocalIndex => "thread.local_invocation_index",
        Builtin::Lane => "thread.subgroup_invocation_id",
        _ => unreachable!("the passes leave no `{builtin}` for wgpu"),
    }
}
