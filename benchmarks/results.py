"""What a run measured, and the ratios and verdicts that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import geometric_mean

from cases import Arithmetic
from launch import Result
from limits import Limit

Row = dict[str, Result]  # By contestant: "raddle" or a peer.
Results = dict[str, Row]  # By kernel.

AHEAD = 2.0  # The goal, over the best peer.
NEAR = 1.15  # The goal, over the machine's limit, where that forbids the first.
COMPILE_AHEAD = 2.0
CHECK_BEHIND = 100.0


@dataclass
class Run:
    modes: dict[str, Results] = field(default_factory=dict)
    limits: dict[str, Limit] = field(default_factory=dict)  # By kernel, at full size.
    peak: Arithmetic | None = None  # In a millisecond.


@dataclass(frozen=True)
class Mean:
    ratio: float
    kernels: int


@dataclass(frozen=True)
class Verdict:
    by_limit: bool  # Whether the machine's limit forbids being `AHEAD` of the best peer.
    ratio: float  # Raddle's time over the limit if so, and else the best peer's over Raddle's.

    @property
    def met(self) -> bool:
        return self.ratio <= NEAR if self.by_limit else self.ratio >= AHEAD


def best_of(rounds: list[Result]) -> Result:
    """The fastest round, unless any went wrong."""
    return min(rounds, key=lambda result: (result.status == "ok", result.run_ms or 0))


def time_of(row: Row, name: str, time: str = "run_ms") -> float | None:
    """A correct result's time. That of "best" is the least among the peers."""
    names = row.keys() - {"raddle"} if name == "best" else row.keys() & {name}
    return min((getattr(row[n], time) for n in names if row[n].status == "ok"), default=None)


def ratio(row: Row, name: str, base: str, time: str = "run_ms") -> float | None:
    theirs, ours = time_of(row, name, time), time_of(row, base, time)
    return theirs / ours if theirs and ours else None


def mean(ratios: Iterable[float | None]) -> Mean | None:
    known = [ratio for ratio in ratios if ratio]
    return Mean(geometric_mean(known), len(known)) if known else None


def mean_ratio(results: Results, name: str, base: str, time: str = "run_ms") -> Mean | None:
    """One contestant's time over another's, across the kernels that both got right."""
    return mean(ratio(row, name, base, time) for row in results.values())


def verdict(row: Row, limit: Limit) -> Verdict | None:
    ours, best = time_of(row, "raddle"), time_of(row, "best")
    if not ours or not best:
        return None
    if best / AHEAD < limit.ms:
        return Verdict(by_limit=True, ratio=ours / limit.ms)
    return Verdict(by_limit=False, ratio=best / ours)
