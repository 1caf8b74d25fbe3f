#!/usr/bin/env python3
"""Time the Diderot benchmarks under Raddle and the reference compiler, and check the answers.

Needs numpy and pynrrd. Without --reference, only Raddle is timed.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nrrd
import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Benchmark:
    """A program, its output, and whether that and its printed text are right."""

    name: str
    output: str
    is_right: Callable[[Floats, str], bool]


@dataclass(frozen=True)
class Times:
    """The best seconds of compiling, and of a run."""

    compile: float
    run: float


def has_mean(values: Floats, mean: float) -> bool:
    return bool(abs(values.mean() - mean) < 2e-4)


BENCHMARKS = [
    Benchmark("render", "rgba", lambda rgba, _: has_mean(rgba, 0.18341)),
    Benchmark("lic", "shade", lambda shade, _: has_mean(shade, 0.43380)),
    Benchmark("ridges", "x", lambda x, _: abs(len(x) - 476_800) < 500 and has_mean(abs(x), 0.4476)),
    Benchmark("repel", "pos", lambda _, printed: "mean energy 2.84" in printed),
]


def execute(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def verify(benchmark: Benchmark, folder: Path, printed: str, who: str) -> None:
    path = folder / f"{benchmark.output}.nrrd"
    values, _ = nrrd.read(str(path), index_order="C")
    path.unlink()
    if not benchmark.is_right(values.astype(np.float64), printed):
        sys.exit(f"{who} gives a wrong answer for {benchmark.name}")


def time_raddle(benchmark: Benchmark, folder: Path, raddle: str, workers: int) -> Times:
    command = [raddle, "run", f"{benchmark.name}.diderot", "--no-cache", f"--workers={workers}"]
    command += ["--timing=timing.json", f"--out={benchmark.output}={benchmark.output}.nrrd"]
    verify(benchmark, folder, execute(command, folder), "Raddle")
    timing = json.loads((folder / "timing.json").read_text())
    return Times(timing["compile_ms"] / 1000, timing["run_ms"][0] / 1000)


def time_reference(benchmark: Benchmark, folder: Path, compiler: str, workers: int) -> Times:
    start = time.perf_counter()
    execute([compiler, "--exec", "--target=parallel", f"{benchmark.name}.diderot"], folder)
    compiling = time.perf_counter() - start
    printed = execute([f"./{benchmark.name}", "--timing", "-n", str(workers)], folder)
    verify(benchmark, folder, printed, "the reference")
    return Times(compiling, float(re.findall(r"usr=([\d.]+)", printed)[0]))


def best(tries: list[Times]) -> Times:
    return Times(min(times.compile for times in tries), min(times.run for times in tries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/raddle", type=os.path.abspath)
    parser.add_argument("--reference", metavar="DIDEROTC", type=os.path.abspath)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--tries", type=int, default=3)
    options = parser.parse_args()

    print("| Program | Run, s | Reference | Ratio | Compile, s | Reference | Ratio |")
    print("| --- |" + " ---: |" * 6)
    ratios = []
    with tempfile.TemporaryDirectory() as name:
        folder, tries = Path(name), range(options.tries)
        execute([sys.executable, str(HERE / "make_data.py"), "."], folder)
        for case in BENCHMARKS:
            shutil.copyfile(HERE / f"{case.name}.diderot", folder / f"{case.name}.diderot")
            own = best([time_raddle(case, folder, options.bin, options.workers) for _ in tries])
            if options.reference is None:
                print(f"| `{case.name}` | {own.run:.3f} | | | {own.compile:.3f} | | |")
                continue
            peer = best(
                [time_reference(case, folder, options.reference, options.workers) for _ in tries]
            )
            run, compiling = peer.run / own.run, peer.compile / own.compile
            ratios.append((run, compiling))
            print(
                f"| `{case.name}` | {own.run:.3f} | {peer.run:.3f} | {run:.1f}x "
                f"| {own.compile:.3f} | {peer.compile:.3f} | {compiling:.1f}x |"
            )
    if ratios:
        run, compiling = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"| Geometric mean | | | {run:.1f}x | | | {compiling:.1f}x |")


if __name__ == "__main__":
    main()
