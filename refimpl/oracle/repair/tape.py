"""A record of a wrong run, against which an edited run is stopped at its first difference.

On the same seed, an edit that mends the run must first differ from it by taking another step, or
by writing what a right rule would. Most edits do neither, and so need no judging.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from math import isclose
from typing import Self

from refimpl.oracle.watched.replay import Outcome
from refimpl.runner.watch import Observation
from refimpl.runner.watch.loops import Halt
from refimpl.runner.watch.records import Key, Step

CLOSE = 1e-4  # far above rounding, since the draft is judged properly afterwards
LIKELIEST = 50

Writes = set[tuple[Key, float]]


def halt_when(enough: Callable[[Observation], bool], seen: Observation) -> None:
    """Ends the run that fills in `seen` at the first step before which there is `enough`."""

    class Steps(list[Step]):
        def append(self, step: Step) -> None:
            if enough(seen):
                raise Halt
            super().append(step)

    seen.steps = Steps()


@dataclass
class Tape:
    """A run, with what the right rules that were tried on it say of it.

    Attributes:
        writes: Those of the tables of values, by the number of steps before them.
        end: The number of steps within which every rule is departed from.
        wanted: What each rule gives there, or None if that is not known.
        followed: How many runs it has met.
        promising: Whether the run that it follows may mend this one, once that is settled.
        strayed: That run has made a wrong write, which only another next action can excuse.
    """

    steps: list[Step]
    writes: dict[int, Writes]
    tables: set[str]
    end: int
    wanted: list[float] | None
    followed: int = 0
    promising: bool | None = None
    strayed: bool = False

    @classmethod
    def of(cls, seen: Observation, outcomes: list[Outcome]) -> Self:
        """The first of the `outcomes` is the best."""
        tables = {table.name for table in seen.tables if table.holds_values}
        end, wanted = len(seen.steps), None
        for best in outcomes[:1]:
            tables = {best.theory.run.table.name} & {t.name for t in seen.tables} or tables
            firsts = [(o.theory.run.times[s.t], s) for o in outcomes for s in o.slips[:1]]
            if not (best.theory.rate.free or best.theory.run.method):  # which hides its choices
                wanted = [float(slip.expected) for _, slip in firsts]
            if best.slips:
                last = max(time for time, _ in firsts)
                end = next((w.time for w in best.theory.run.table.writes if w.time > last), end) + 2
        writes = defaultdict[int, Writes](set)
        for write in (w for table in seen.tables if table.name in tables for w in table.writes):
            writes[write.time].add((write.cell, round(write.new, 9)))
        return cls(seen.steps, writes, tables, end, wanted)

    @property
    def lenient(self) -> bool:
        """A wrong run may be misread, so the likeliest edits need only make some difference."""
        return self.followed <= LIKELIEST

    def follow(self, seen: Observation) -> None:
        """Have the run that fills in `seen` halted as soon as it is known whether it may mend."""
        self.promising, self.strayed, self.followed = None, False, self.followed + 1
        end = len(self.steps) if self.lenient else self.end

        def settled(seen: Observation) -> bool:
            self._compare(seen)
            return self.promising is not None or len(seen.steps) > end

        halt_when(settled, seen)

    def may_mend(self, seen: Observation) -> bool:
        """Whether the run that it followed is worth judging."""
        if self.promising is None and len(seen.steps) >= len(self.steps):
            self._compare(seen)  # the writes after the very last step
        return bool(self.promising)

    def _compare(self, seen: Observation) -> None:
        """The latest step, and the writes after it."""
        if self.promising is not None or not (time := len(seen.steps)):
            return
        logs = (reversed(table.writes) for table in seen.tables if table.name in self.tables)
        latest = (w for log in logs for w in takewhile(lambda w: w.time == time, log))
        now, before = {(w.cell, round(w.new, 9)) for w in latest}, self.writes[time]
        if list(map(_gist, self.steps[time - 1 : time])) != [_gist(seen.steps[-1])]:
            self.promising = True
        elif self.strayed:
            self.promising = False
        elif now != before:
            spared = bool(dict(before).keys() - dict(now).keys())
            wanted = self.wanted is None or any(self._is_wanted(x) for _, x in now - before)
            if wanted or spared or self.lenient:
                self.promising = True
            self.strayed = True

    def _is_wanted(self, value: float) -> bool:
        return any(isclose(value, right, rel_tol=CLOSE) for right in self.wanted or ())


def _gist(step: Step) -> tuple[object, ...]:
    return step.action, step.next_state, step.reward, step.reset
