"""The values that a sweep is tried on, and the ways in which a judgement of it can end."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.oracle.report.report import Verdict
from refimpl.runner.planning import Sweep
from refimpl.runner.source import Source
from refimpl.runner.statements import Place
from refimpl.runner.watch.records import Key

SPANS = [(-4.0, -2.0), (-0.02, 0.02), (-0.2, 0.2), (0, 1)]  # of tables, by its own values
HUGE = 1000  # times the program's own values, so that rewards no longer decide anything
SETTLED = 0.01  # of the largest value: the coarsest stopping threshold that is taken as meant
SECONDS = 20  # of processor time for the probes of one sweep


@dataclass
class Objection(Exception):
    """A reason not to pass. With `entry`, it has the number that is due and the one that came."""

    verdict: Verdict
    detail: str
    entry: str | None = None
    expected: float = 0.0
    received: float = 0.0
    working: tuple[str, ...] = ()
    subject: str = "values"
    fault: str | None = None
    place: Place | None = None
    slip: tuple[str, str] | None = None  # the name and the title of a wrong form of backup


@dataclass
class Trials:
    """Random tables on the scale of the program's own values, and what its sweep makes of them.

    Attributes:
        swept: The entries that it works out from others. The rest, such as those of terminal
            states, keep the program's own numbers in `tables`.
        rising: None of its own values is negative, so none in `tables` is.
        slack: What rounding may do to a result: a float32 table's, or the program's own `round`.
        gaps: What could not be checked.
    """

    sweep: Sweep
    random: np.random.Generator
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.own, last = self.sweep.endings[0].values, self.sweep.endings[-1].values
        self.scale = max(1.0, float(np.abs([self.own, last]).max()))
        self.slack = 1e-4 * self.scale
        self.allow_for(self.sweep.first.words)
        self.whole = np.array_equal(self.sweep.first.held, self.sweep.first.held.round())
        huge = self.drawn(HUGE, 2 * HUGE)
        # Without the 2, a state beside both extremes would have the same best value in both.
        self.huge = np.array([huge, huge.max() + huge.min() + 2 - huge])
        self.huge_results = np.array([self.on(table) for table in self.huge])
        first, second = self.huge_results
        kept = self.huge_results.astype(np.float32) == self.huge.astype(np.float32)
        self.swept = (first != second) & ~kept.all(axis=0)
        spans = [(-2, 2)] * (1 if self.sweep.thinned else 4) + SPANS
        self.rising = all((x.values[self.swept] >= 0).all() for x in self.sweep.endings)
        self.tables = np.array([self._table(*span) for span in spans])
        self.results = np.array([self.on(table) for table in self.tables])

    @property
    def lenient(self) -> float:
        """The slack for a choice of actions, in which one may have to be clearly better."""
        return self.slack + 2e-3 * self.scale

    def redraw(self, k: int) -> Floats:
        self.tables[k] = self._table(-2, 2)
        self.results[k] = self.on(self.tables[k])
        return np.array(self.tables[k])

    def _table(self, low: float, high: float) -> Floats:
        values = self.drawn(low, high)
        free = self.swept | self.sweep.thinned
        return np.where(free, abs(values) if self.rising else values, self.own)

    def allow_for(self, words: Iterable[str]) -> None:
        if any(word.endswith(("round", "isclose")) for word in words):
            self.slack = 0.05 + 1e-3 * self.scale

    def drawn(self, low: float, high: float) -> Floats:
        """Short numbers, which read well. Integers are even, so that they can be halved."""
        values = self.scale * self.random.uniform(low, high, len(self.own))
        return np.asarray(2 * (2 * values).round() if self.whole else values.round(2))

    def on(self, *tables: Floats) -> Floats:
        if self.sweep.at_lap.spent > SECONDS:
            raise Objection("inconclusive", "Its sweeps are too slow to be tried on enough values.")
        answer = self.sweep.on(*tables)
        if answer is None or not np.isfinite(answer.values).all():
            raise Objection(
                "inconclusive", "Its sweep gives no finite result on some other values."
            )
        return answer.values

    def worst(self, excess: Floats, slack: float | None = None) -> tuple[int, int] | None:
        """The table and the entry at which `excess` is largest, if it is beyond the slack."""
        excess = np.where(self.swept, np.nan_to_num(np.atleast_2d(excess), nan=np.inf), 0)
        k, s = np.unravel_index(excess.argmax(), excess.shape)
        return (int(k), int(s)) if excess[k, s] > (slack or self.slack) else None

    def wrong(
        self, detail: str, s: int, due: float, got: float, *working: str, **more: Any
    ) -> Objection:
        return Objection("fail", detail, self.entry(s), due, got, working, **more)

    def entry(self, s: int) -> str:
        return f"{self.sweep.name}[{index(self.sweep.slot.keys[s])}]"

    def shown(self, table: Floats) -> str:
        numbers = ", ".join([f"{x:.6g}" for x in table[:8]] + ["…"] * (len(table) > 8))
        return f"{self.sweep.name} = [{numbers}]"


def speaks(words: re.Pattern[str] | str, source: Source) -> bool:
    return any(re.search(words, text) for text in [source.path.name, *source.cells.values()])


def index(key: Key) -> str:
    return ", ".join(map(repr, key))
