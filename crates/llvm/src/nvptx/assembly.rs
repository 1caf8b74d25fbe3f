//! PTX written into LLVM's IR, for the instructions that LLVM would not choose.

use crate::emit::writer::Element::{Float, Int, Pointer};
use crate::emit::writer::{Ty, Val, Writer, commas};

/// What some PTX does to memory that can change. An access has the tag of its global.
pub(super) enum Effects<'a> {
    None,
    Reads(&'a str),
    Writes(&'a str),
    Any,
}

/// Writes PTX as it is given. `$0` and on stand for the results, and then for the operands.
pub(super) fn assembly(
    out: &mut Writer,
    code: &str,
    results: &[Ty],
    args: &[Val],
    effects: Effects<'_>,
) -> Vec<Val> {
    let register = |ty: Ty| match ty.element {
        Int(1) => 'b',
        Int(16) => 'h',
        Int(32) => 'r',
        Float(32) => 'f',
        Float(_) => 'd',
        Int(_) | Pointer(_) => 'l',
    };
    let outputs = results.iter().map(|&ty| format!("=&{}", register(ty)));
    let inputs = args.iter().map(|arg| register(arg.ty).to_string());
    // The optimiser goes by the attributes, but the code generator only by this constraint.
    let clobber = (!matches!(effects, Effects::None)).then(|| "~{memory}".into());
    let constraints = outputs.chain(inputs).chain(clobber).collect::<Vec<_>>().join(",");
    let whole = match results {
        [] => "void".into(),
        [one] => one.to_string(),
        _ => format!("{{ {} }}", commas(results)),
    };
    let (kind, effects) = match effects {
        Effects::None => ("asm", "memory(none)".into()),
        Effects::Reads(tag) => ("asm", format!("memory(argmem: read){tag}")),
        Effects::Writes(tag) => ("asm sideeffect", format!("memory(argmem: write){tag}")),
        Effects::Any => ("asm sideeffect", String::new()),
    };
    let call = format!(
        "call {whole} {kind} \"{code}\", \"{constraints}\"({}) nounwind willreturn {effects}",
        commas(args)
    );
    let Some(&first) = results.first() else {
        out.line(call);
        return Vec::new();
    };
    let given = out.assign(first, call);
    if results.len() == 1 {
        return vec![given];
    }
    let part =
        |(at, &ty)| out.assign(ty, format_args!("extractvalue {whole} {}, {at}", given.name));
    results.iter().enumerate().map(part).collect()
}
