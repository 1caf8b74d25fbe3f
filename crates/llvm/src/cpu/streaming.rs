//! Stores that bypass the cache. An ordinary store first reads its line from memory, which is a
//! third of the traffic of a kernel that reads one large buffer and writes another.
//!
//! They are weakly ordered, so whoever calls the kernel must fence before others read the results.

use std::collections::BTreeSet;

use raddle_ir::imp::Program;
use raddle_ir::{GlobalId, Isa, Op, Space};

use crate::emit::writer::{Ty, Val, Writer};

/// Buffers that together are smaller than this may well stay in the cache, for the next launch.
const LEAST_TOTAL_BYTES: u64 = 48 << 20;

/// The buffers that a program only writes, if its gangs write whole cache lines.
pub(super) fn buffers(program: &Program, isa: Isa) -> BTreeSet<GlobalId> {
    let module = &program.module;
    let fills_lines = module.kernel.tiling.is_some_and(|tiling| tiling.gang[0] >= 16);
    let mut buffers = module.functions[module.kernel.function].globals();
    buffers.retain(|&id| {
        fills_lines && isa != Isa::Neon && module.globals[id].space() == Space::Device
    });
    for function in program.graphs.iter().map(|graph| &module.functions[graph.function]) {
        for data in function.walk(function.body()).map(|inst| &function[inst]) {
            match (data.op, data.args.first().and_then(|&memory| function.as_global(memory))) {
                (Op::Read(_) | Op::Update(_), Some(read)) => _ = buffers.remove(&read),
                (Op::Fence, _) => buffers.clear(),
                _ => {}
            }
        }
    }
    buffers
}

/// The address bits that must be clear for a store to stream: none of its own, or all of them.
pub(super) fn forbidden_bits(out: &mut Writer, sizes: &[Val]) -> Val {
    let total =
        sizes.iter().fold(Ty::I64.constant(0), |total, size| out.binary("add", &total, size));
    let is_small = out.compare("icmp ult", &total, &Ty::I64.constant(LEAST_TOTAL_BYTES));
    out.cast("sext", &is_small, Ty::I64)
}

/// Stores a whole vector, past the cache if its address allows.
pub(super) fn store(out: &mut Writer, value: &Val, address: &Val, forbidden_bits: &Val) {
    let bytes = value.ty.count() * value.ty.bytes();
    let forbidden = out.binary("or", forbidden_bits, &Ty::I64.constant((bytes.min(64) - 1).into()));
    let number = out.cast("ptrtoint", address, Ty::I64);
    let set = out.binary("and", &number, &forbidden);
    let is_ordinary = out.compare("icmp ne", &set, &Ty::I64.constant(0));
    let ordinary = |out: &mut Writer| {
        out.store(value, address);
        Vec::new()
    };
    // Without `volatile`, LLVM would merge the two stores into an ordinary one.
    out.choose(&is_ordinary, "", ordinary, |out| {
        out.line(format_args!(
            "store volatile {value}, {address}, align {}, !nontemporal !{{i32 1}}",
            bytes.min(64)
        ));
        Vec::new()
    });
}
