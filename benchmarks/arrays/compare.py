"""Times each array program in Raddle, NumPy, Numba and JAX, and checks their results.

A program is a folder with `program.slang` and `case.py`. The case has `inputs(rng)`, a function for
each peer, and the `TOLERANCE` of a result, as a share of the largest value. The reference is the
NumPy peer in double precision. Each contestant runs in a process of its own, on all cores. Its time
is the fastest of `--repeat` calls, without compiling, and with allocating the result.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

import jax
import numpy as np

HERE = Path(__file__).resolve().parent
PEERS = ["numpy", "numba", "jax"]


def load_case(name: str) -> ModuleType:
    return importlib.import_module(f"{name}.case")


def inputs_of(case: ModuleType) -> dict[str, np.ndarray]:
    return case.inputs(np.random.default_rng(0))


def run_peer(name: str, peer: str, repeat: int, folder: Path) -> None:
    """Leaves the result and the times in the folder, as `raddle run` does."""
    case = load_case(name)
    inputs, function, times = inputs_of(case), getattr(case, f"with_{peer}"), []
    finish = jax.block_until_ready if peer == "jax" else np.asarray
    if peer == "jax":
        inputs = jax.block_until_ready(jax.device_put(inputs))
    np.save(folder / "result.npy", finish(function(**inputs)))
    for _ in range(repeat):
        start = time.perf_counter()
        result = finish(function(**inputs))
        times.append(1000 * (time.perf_counter() - start))
        del result
    (folder / "timing.json").write_text(json.dumps({"run_ms": times}))


def raddle_command(name: str, inputs: dict[str, np.ndarray], folder: Path) -> list[str]:
    command = ["run", str(HERE / name / "program.slang"), "--no-cache"]
    for key, value in inputs.items():
        if value.ndim == 0:
            command += ["--set", f"{key}={value}"]
        else:
            np.save(folder / f"{key}.npy", value)
            command += ["--in", f"{key}={folder / key}.npy"]
    return command + ["--out", f"result={folder}/result.npy", "--timing", f"{folder}/timing.json"]


def measure(name: str, contestants: list[str], options: argparse.Namespace) -> dict[str, float]:
    """The milliseconds that each contestant takes."""
    case, times = load_case(name), {}
    inputs = inputs_of(case)
    precise = {key: x.astype(float) if x.dtype.kind == "f" else x for key, x in inputs.items()}
    expected = case.with_numpy(**precise)
    for contestant in contestants:
        with tempfile.TemporaryDirectory() as directory:
            folder = Path(directory)
            if contestant == "raddle":
                command = [options.bin, *raddle_command(name, inputs, folder)]
                command += ["--device", options.device]
            else:
                command = [sys.executable, __file__, name, "--as-peer", contestant, directory]
            subprocess.run([*command, "--repeat", str(options.repeat)], check=True)
            error = np.abs(np.load(folder / "result.npy") - expected).max()
            if not error <= case.TOLERANCE * np.abs(expected).max():
                sys.exit(f"{name}: the result of {contestant} is out by {error}")
            times[contestant] = min(json.loads((folder / "timing.json").read_text())["run_ms"])
    return times


def parse_options() -> argparse.Namespace:
    programs = sorted(path.parent.name for path in HERE.glob("*/case.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=programs, help="default: all")
    parser.add_argument("--bin", default="target/release/raddle")
    parser.add_argument("--device", default="cpu", help="Raddle's; the peers run on the CPU")
    parser.add_argument("--against", default=",".join(PEERS), help="peers, with commas between")
    parser.add_argument("--repeat", type=int, default=10)
    parser.add_argument("--at-least", type=float, default=0, help="fail below this mean ratio")
    parser.add_argument("--as-peer", nargs=2, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    if options.as_peer:
        peer, folder = options.as_peer
        return run_peer(options.programs[0], peer, options.repeat, Path(folder))
    peers, ratios = [peer for peer in options.against.split(",") if peer], []
    print(f"{'ms':14}" + "".join(f"{name:>10}" for name in ["raddle", *peers, "best/ours"]))
    for name in options.programs:
        times = measure(name, ["raddle", *peers], options)
        ratios.append(min((times[peer] for peer in peers), default=np.nan) / times["raddle"])
        print(
            f"{name:14}" + "".join(f"{x:10.2f}" for x in [*times.values(), ratios[-1]]), flush=True
        )
    if peers:
        mean = statistics.geometric_mean(ratios)
        print(f"geometric mean against the fastest peer on each: {mean:.2f}")
        sys.exit(int(mean < options.at_least))


if __name__ == "__main__":
    main()
