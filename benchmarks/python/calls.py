"""Times calls from Python beside Numba, large launches beside the command, and starting up.

It needs the `raddle` package and Numba. Each result is checked before it is timed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

import raddle

HERE = Path(__file__).parent
TINY, LARGE = 16, 1 << 24
MOST_BESIDE_NUMBA = 2


class Row(NamedTuple):
    what: str
    ours: float
    peer: str
    theirs: float


def saxpy(a: float, x: Any, y: Any) -> None:
    for i in numba.prange(len(y)):
        y[i] += a * x[i]


def normalised(x: Any) -> Any:
    return x / np.sum(x)


def mix(a: Any, b: Any, t: Any) -> Any:
    return a + (b - a) * t


def wave(x: Any, scale: Any) -> Any:
    return scale * x * (1 - x)


def fastest(statement: str, names: dict[str, Any], seconds: float) -> float:
    # The last contestant's threads may spin for a while.
    time.sleep(0.1)
    timer = timeit.Timer(statement, globals=names)
    count = max(1, int(1e-3 / min(timer.repeat(3, 1))))
    best, end = float("inf"), time.monotonic() + seconds
    while time.monotonic() < end:
        best = min(best, timer.timeit(count) / count)
    return best


def beside_numba(size: int, seconds: float) -> Iterator[Row]:
    is_large = size == LARGE
    x, y = np.random.default_rng(0).random((2, size), np.float32)
    vectorize = numba.vectorize(["f4(f4, f4, f4)"], target="parallel" if is_large else "cpu")
    names = {
        "m": raddle.load(HERE / "calls.slang"),
        "program": raddle.load(HERE / "calls.diderot"),
        "saxpy": numba.njit(saxpy, parallel=is_large),
        "normalised": numba.njit(normalised, parallel=is_large),
        "mix": vectorize(mix),
        "wave": numba.njit(wave, parallel=is_large),
        "half": np.float32(0.5),
        "x": x,
        "n": size,
    }
    for what, *statements in [
        ("Launch", "m.saxpy(0.5, x, y)", "saxpy(0.5, x, y)"),
        ("Launch, by keywords", "m.saxpy(a=0.5, x=x, y=y, threads=n)", "saxpy(a=0.5, x=x, y=y)"),
        ("Exported function", "m.normalised(x)", "normalised(x)"),
        ("Plain function", "m.mix(x, y, 0.5)", "mix(x, y, half)"),
        ("Diderot", "program(x=x, scale=0.5)['y']", "wave(x, half)"),
    ]:
        results = []
        for statement in statements:
            names["y"] = y.copy()
            result = eval(statement, names)
            results.append(names["y"] if result is None else result)
        np.testing.assert_allclose(results[0], results[1], rtol=1e-3, atol=1e-12)
        ours, theirs = (fastest(statement, names, seconds) for statement in statements)
        yield Row(f"{what}, {size:,} floats", ours, "Numba", theirs)


def beside_command(command: Path, seconds: float) -> Row:
    x, y = np.random.default_rng(0).random((2, LARGE), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), x)
        options = "--entry saxpy --set a=0.5 --in x=x.npy --in y=x.npy --repeat 30 --timing t.json"
        words = [command.resolve(), "run", HERE.resolve() / "calls.slang", *options.split()]
        subprocess.run([*map(str, words)], cwd=folder, check=True)
        theirs = min(json.loads(Path(folder, "t.json").read_text())["run_ms"]) / 1e3
    names = {"m": raddle.load(HERE / "calls.slang"), "x": x, "y": y}
    ours = fastest("m.saxpy(0.5, x, y)", names, seconds)
    return Row(f"Launch, {LARGE:,} floats", ours, "`raddle run`", theirs)


def start_up() -> Row:
    def after_numpy(code: str) -> float:
        script = (
            "import numpy, time; x = numpy.ones(4, 'f4'); start = time.perf_counter()\n"
            f"{code}\nprint(time.perf_counter() - start)"
        )
        runs = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(3))
        return min(map(float, runs))

    load = f"import raddle; raddle.load({str(HERE / 'calls.slang')!r}).saxpy(1, x.copy(), x)"
    return Row(
        "Import, cached load, launch",
        after_numpy(load),
        "`import numba`",
        after_numpy("import numba"),
    )


def spell(seconds: float) -> str:
    unit, scale = ("ns", 1e9) if seconds < 1e-6 else ("µs", 1e6) if seconds < 1e-3 else ("ms", 1e3)
    return f"{seconds * scale:.3g} {unit}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(sys.executable).with_name("raddle"))
    parser.add_argument("--seconds", type=float, default=0.5, help="to spend on each row")
    options = parser.parse_args()
    rows = [*beside_numba(TINY, options.seconds), *beside_numba(LARGE, options.seconds)]
    rows += [beside_command(options.bin, options.seconds), start_up()]
    print("| Call | Raddle | Peer | Its time | Raddle's time over that |\n" + "| --- " * 5 + "|")
    for what, ours, peer, theirs in rows:
        print(f"| {what} | {spell(ours)} | {peer} | {spell(theirs)} | {ours / theirs:.2f} |")
    return any(row.ours > MOST_BESIDE_NUMBA * row.theirs for row in rows[:2])


if __name__ == "__main__":
    sys.exit(main())
