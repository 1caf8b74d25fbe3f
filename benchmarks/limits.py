"""The time below which the machine cannot do a case, as the programs in probes.c measure it."""

import ctypes
import itertools
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cases import Arithmetic, Case, aligned

READ, WRITE, UPDATE, WRITE_PAST_CACHE = range(4)
STEP_BYTES = (512, 2048, 16384)
ROUNDS = 50_000


@dataclass(frozen=True)
class Limit:
    bytes: int
    operations: float
    memory_ms: float
    arithmetic_ms: float

    @property
    def ms(self) -> float:
        return max(self.memory_ms, self.arithmetic_ms)

    @property
    def bound(self) -> str:
        return "memory" if self.memory_ms > self.arithmetic_ms else "arithmetic"


def time_ms(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1e3


class Probes:
    def __init__(self, folder: Path, repeat: int) -> None:
        flags = ["-O3", "-march=native", "-fno-math-errno", "-fopenmp", "-fPIC", "-shared"]
        source, library = Path(__file__).with_name("probes.c"), folder / "probes.so"
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        self.library, self.repeat = ctypes.CDLL(str(library)), repeat
        self.peak = Arithmetic(  # In a millisecond.
            operations=max(self.rate("integers"), self.rate("floats")),
            multiplies=self.rate("multiplies"),
            divisions=self.rate("divisions"),
            roots=self.rate("roots"),
        )

    def rate(self, name: str) -> float:
        probe = getattr(self.library, name)
        probe.restype = ctypes.c_double
        return probe(ROUNDS) / min(time_ms(partial(probe, ROUNDS)) for _ in range(3 * self.repeat))

    def arithmetic_ms(self, work: Arithmetic) -> float:
        """The time of the busiest unit. Divisions and roots share one."""
        return max(
            work.operations / self.peak.operations,
            work.multiplies / self.peak.multiplies,
            work.divisions / self.peak.divisions + work.roots / self.peak.roots,
        )

    def memory_ms(self, case: Case) -> float:
        """The fastest sweep of the case's own buffers, so that they fit the caches as well or as badly."""
        given = {name: value for name, value in case.args.items() if isinstance(value, np.ndarray)}
        buffers = {name: aligned(value) for name, value in given.items()}
        total = sum(buffer.nbytes for buffer in buffers.values())
        times = []
        for write, step in itertools.product((WRITE, WRITE_PAST_CACHE), STEP_BYTES):
            uses = dict.fromkeys(case.expect, write) | dict.fromkeys(case.updated, UPDATE)
            table = np.array(
                [(b.ctypes.data, b.nbytes, uses.get(n, READ)) for n, b in buffers.items()]
            )
            steps = ctypes.c_int64(total // step + 1)
            sweep = partial(self.library.sweep, table.ctypes, len(table), steps)
            for _ in range(self.repeat):
                for name in case.expect:  # As before every contestant's launch.
                    np.copyto(buffers[name], given[name])
                times.append(time_ms(sweep))
        return min(times)

    def limit(self, case: Case) -> Limit:
        moved = [*case.args, *case.updated]
        return Limit(
            bytes=sum(case.args[name].nbytes for name in moved),
            operations=case.arithmetic.operations
            + case.arithmetic.divisions
            + case.arithmetic.roots,
            memory_ms=self.memory_ms(case),
            arithmetic_ms=self.arithmetic_ms(case.arithmetic),
        )
