#!/usr/bin/env python3
"""Runs every kernel at a small size on the `check` device: each must be right, with no finding."""

import argparse
import sys
import tempfile
from pathlib import Path

from cases import load_case
from launch import Result, Trial

SCALE = 0.0005
TIMEOUT = 300.0


def check(kernel: Path, binary: Path) -> Result:
    with tempfile.TemporaryDirectory(prefix="raddle-check-") as folder:
        trial = Trial(kernel, load_case(kernel, SCALE), Path(folder), 1, TIMEOUT)
        trial.save_inputs()
        return trial.raddle(binary, "check")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the raddle binary")
    binary = parser.parse_args().bin
    failures = 0
    for case in sorted(Path(__file__).with_name("kernels").glob("*/case.py")):
        result = check(case.parent, binary)
        print(f"{case.parent.name}: {result.status} {result.detail}".rstrip())
        failures += result.status != "ok"
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
