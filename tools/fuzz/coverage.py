#!/usr/bin/env python3
"""Measures how much of the optimiser and the back ends random programs reach.

`llvm-profdata` and `llvm-cov` must be on the PATH, in the version of LLVM that `rustc -vV` names.
Other arguments go to `raddle-fuzz`. The lines that never ran are marked in target/coverage/lines.txt.
"""

import json
import os
import subprocess
import sys
from collections import Counter, defaultdict

from common import ROOT, build, fuzzer

WORK = ROOT / "target/coverage"

# A file counts towards the first of these that it is under.
PARTS = [
    "passes/src/cpu/vectorise",
    "passes/src/cpu",
    "passes/src/simplify",
    "passes/src/arrays",
    "passes/src/lower",
    "passes/src/dispatch",
    "passes/src/gpu",
    "passes/src",
    "llvm/src/cpu",
    "llvm/src/emit",
    "ir/src/eval.rs",
    "ir/src/builder",
]

# Cargo runs this for the workspace's own crates. Debug assertions verify the IR after each pass.
WRAPPER = '#!/bin/sh\nexec "$@" -C instrument-coverage -C debug-assertions\n'


def main() -> int:
    WORK.mkdir(parents=True, exist_ok=True)
    wrapper = WORK / "instrument"
    wrapper.write_text(WRAPPER)
    wrapper.chmod(0o755)
    raddle = build("raddle-cli", ROOT, WORK, RUSTC_WORKSPACE_WRAPPER=str(wrapper)) / "raddle"
    for stale in WORK.glob("*.profraw"):
        stale.unlink()
    environment = os.environ | {"LLVM_PROFILE_FILE": str(WORK / "%m.profraw")}
    status = subprocess.run(
        fuzzer(raddle, WORK) + ["--seed=0", *sys.argv[1:]], env=environment, check=False
    ).returncode

    profile = WORK / "all.profdata"
    subprocess.run(["llvm-profdata", "merge", "-o", profile, *WORK.glob("*.profraw")], check=True)
    subject = [
        str(raddle),
        f"--instr-profile={profile}",
        "--ignore-filename-regex=explain",
        "--sources",
    ]
    subject += [str(ROOT / "crates" / part) for part in PARTS]
    lines = subprocess.check_output(["llvm-cov", "show", "--show-instantiations=false", *subject])
    (WORK / "lines.txt").write_bytes(lines)
    report = json.loads(subprocess.check_output(["llvm-cov", "export", "--summary-only", *subject]))

    totals: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for file in report["data"][0]["files"]:
        part = next(part for part in PARTS if f"crates/{part}" in file["filename"])
        for unit in ("lines", "regions"):
            for total in (totals[part], totals["All"]):
                total.update(
                    {(unit, key): file["summary"][unit][key] for key in ("covered", "count")}
                )
    print("| Part | Lines | Regions |\n| --- | --- | --- |")
    for part in [*PARTS, "All"]:
        shares = [
            totals[part][unit, "covered"] / totals[part][unit, "count"]
            for unit in ("lines", "regions")
        ]
        print(f"| {part} | {shares[0]:.1%} | {shares[1]:.1%} |")
    return status


if __name__ == "__main__":
    sys.exit(main())
