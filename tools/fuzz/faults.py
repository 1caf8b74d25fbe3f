#!/usr/bin/env python3
"""Plants faults in a scratch copy of the compiler, and counts the random programs that find each.

The copy is built once, with all the faults in it, and `PLANTED` in its environment wakes one.
Arguments are the numbers of the faults to try; with none, all are tried.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from common import ROOT, build, fuzzer

WORK = ROOT / "target/planted"
MOST_PROGRAMS = 1000


class Fault(NamedTuple):
    effect: str
    file: str
    # Some code that stands once in the file, with «the expression that goes wrong».
    site: str
    wrong: str


VECTORISER = "passes/src/cpu/vectorise"
FAULTS = [
    Fault(
        "An access ignores which lanes are running",
        f"{VECTORISER}/memory.rs",
        "let masks = «zip(rewriter, Op::And, &mask, &guards)»;",
        "guards.clone()",
    ),
    Fault(
        "A lane's exit overwrites the results of lanes that left earlier",
        f"{VECTORISER}/control.rs",
        "if «!is_first» {",
        "false",
    ),
    Fault(
        "A clamped or wrapped index is taken to be contiguous",
        f"{VECTORISER}/memory.rs",
        "segments.iter().filter_map(|segment| «segment.holds»)",
        "None",
    ),
    Fault(
        "A strided store with a negative stride keeps its lanes' order",
        f"{VECTORISER}/strided.rs",
        "+ if «stride < 0» {",
        "false",
    ),
    Fault(
        "An exchange by `^` does not test that its lanes are aligned",
        f"{VECTORISER}/strided.rs",
        "builder.op_with(Op::And, first, «within»)",
        "0",
    ),
    Fault(
        "A gang's one atomic update tells each lane the value after its own",
        f"{VECTORISER}/atomics.rs",
        "|lane| width + lane - «1»)",
        "0",
    ),
    Fault(
        "A store to a local array ignores the mask",
        f"{VECTORISER}/private.rs",
        "let value = «builder.op(Op::Select, &[part.mask, new, held])»;",
        "new",
    ),
    Fault(
        "A value that leaves a divergent loop keeps its shape",
        "passes/src/cpu/shapes.rs",
        "if label == target && «diverges» {",
        "diverges && !matches!(data.op, Op::Loop(_))",
    ),
    Fault(
        "A counted loop's bounds are checked only on its first trip",
        "passes/src/cpu/counted.rs",
        "«rewriter.op(Op::Add, &[start, rise])»",
        "start",
    ),
    Fault(
        "`x - (y + c)` folds to `x - y + c`",
        "passes/src/simplify/integers.rs",
        "plus(t, op, a, y, «c.wrapping_neg()»)",
        "c",
    ),
    Fault(
        "Signed `%` becomes unsigned whatever its left side",
        "passes/src/simplify/integers.rs",
        "(SRem, _) if «dividend.is_natural()» &&",
        "true",
    ),
    Fault(
        "Two shifts merge though their counts add up to the width",
        "passes/src/simplify/integers.rs",
        "if inner == op && «c < width - d» =>",
        "true",
    ),
    Fault(
        "Division by any float becomes a product",
        "passes/src/simplify/floats.rs",
        "factor.is_normal() && («is_exact» ||",
        "true",
    ),
    Fault(
        "The builder folds `0 - x` to `x`, on `check` too",
        "ir/src/builder/fold.rs",
        "if «op.commutes()» && self.as_bits(a).is_some()",
        "op.commutes() || op == Op::Sub",
    ),
    Fault(
        "`eval.rs` rounds ties away from zero, on `check` too",
        "ir/src/eval.rs",
        "«a.round_ties_even()»",
        "a.round()",
    ),
    Fault(
        "`eval.rs` gives a remainder no sign, on `check` too",
        "ir/src/eval.rs",
        "«signed(a).wrapping_rem(signed(b))»",
        "signed(a).wrapping_rem_euclid(signed(b))",
    ),
]

LINTS = b"[workspace.lints.rust]\n"
SWITCH = """
pub fn planted(number: usize) -> bool {
    static AWAKE: std::sync::OnceLock<Option<usize>> = std::sync::OnceLock::new();
    *AWAKE.get_or_init(|| std::env::var("PLANTED").ok()?.parse().ok()) == Some(number)
}
"""


def plant(copy: Path) -> None:
    """Copies the workspace, with every fault in it. A file that is as it was is left, to save a rebuild."""
    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    files = {name: (ROOT / name).read_bytes() for name in names}
    files["crates/ir/src/lib.rs"] += SWITCH.encode()
    files["Cargo.toml"] = files["Cargo.toml"].replace(LINTS, LINTS + b'unused_parens = "allow"\n')
    for number, fault in enumerate(FAULTS):
        name, (before, right, after) = f"crates/{fault.file}", re.split("[«»]", fault.site)
        text, site = files[name].decode(), before + right + after
        if text.count(site) != 1:
            sys.exit(
                f"{name} has `{site}` {text.count(site)} times: bring fault {number} up to date"
            )
        crate = "crate" if fault.file.startswith("ir/") else "raddle_ir"
        either = f"(if {crate}::planted({number}) {{ {fault.wrong} }} else {{ {right} }})"
        files[name] = text.replace(site, before + either + after).encode()
    for name, contents in files.items():
        path = copy / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_bytes() != contents:
            path.write_bytes(contents)


def first_failure(command: list[str], planted: str) -> tuple[int, str] | None:
    """The seed of the first program that fails, and how it does."""
    environment = os.environ | {"PLANTED": planted}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    found = re.match(r"seed (\d+): (.*)", run.stdout)
    if run.returncode != 0 and not found:
        sys.exit(run.stderr)
    return (int(found[1]), found[2]) if found else None


def main() -> int:
    plant(WORK / "source")
    raddle = build("raddle-cli", WORK / "source", WORK) / "raddle"
    command, missed = [*fuzzer(raddle, WORK), "--most-failures=1"], 0
    print("| Fault | Programs | Seen as |\n| --- | --- | --- |")
    for number in map(int, sys.argv[1:]) if sys.argv[1:] else range(len(FAULTS)):
        found = first_failure([*command, "--seed=0", f"--count={MOST_PROGRAMS}"], str(number))
        if found and first_failure([*command, f"--seed={found[0]}", "--count=1"], "none"):
            sys.exit(f"seed {found[0]} fails with no fault planted")
        count, sign = (str(found[0] + 1), found[1]) if found else (f"over {MOST_PROGRAMS}", "")
        print(f"| {FAULTS[number].effect} | {count} | {sign} |", flush=True)
        missed += not found
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
