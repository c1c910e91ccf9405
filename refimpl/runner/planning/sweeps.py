"""Tells a sweep from other loops, and keeps what is needed to judge it."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.runner.planning.parked import Parked
from refimpl.runner.planning.probes import Answer, Probe
from refimpl.runner.planning.rewrite import Site
from refimpl.runner.planning.tables import Policy, Route, Slot, reachable, snapshot
from refimpl.runner.source import locate
from refimpl.runner.statements import Place
from refimpl.runner.watch import names
from refimpl.runner.watch.records import Key
from refimpl.runner.watch.values import callers

Tables = dict[Route, dict[Key, float]]
MOST_CANDIDATES = 4


@dataclass
class Ending:
    """How one execution of the loop ended.

    Attributes:
        previous: The values before its last sweep.
        ran_out: It was a `for` that made all of its laps.
        finished: It was not cut short by an error, by the time, or for getting nowhere.
        policies: The tables named like a policy that were written from then on, by their store.
    """

    values: Floats
    previous: Floats
    sweeps: int
    ran_out: bool
    finished: bool = True
    policies: dict[int, Policy] = field(default_factory=dict)

    def copies(self, frame: FrameType) -> list[Route]:
        """The tables in sight that hold these values, or the previous ones."""
        last = self.values.tolist(), self.previous.tolist()
        return [r for r, cells in tables_in_sight(frame).items() if list(cells.values()) in last]


@dataclass(eq=False)
class Sweep:
    """A loop whose every lap works a table out anew from that table.

    Attributes:
        at_lap: The program as it stood when the second lap began, or else the only one.
        at_end: The program as it stood when the loop first ended.
        around: The loop around it, if there is one.
        others: All sweeps of the program.
        first: What was learned from one sweep on random values.
        endless: It went on and on after its values had stopped changing.
        thinned: It was slow, so the program was made to leave most states out.
        endings: One for each execution within the loop around it.
    """

    site: int
    sites: list[Site]
    slot: Slot
    at_lap: Parked
    first: Answer
    others: list["Sweep"]
    around: Any = None
    at_end: Parked | None = None
    endless: bool = False
    thinned: bool = False
    endings: list[Ending] = field(default_factory=list)

    def look(self, frame: FrameType) -> None:
        """Note what it can see, which variables are its own, and the functions that it runs in."""
        self.in_sight, self.own = dict(reachable(frame)), frame.f_code.co_varnames
        for route, x in self.in_sight.items():  # the program may go on to change its model
            if route[-1] in self.first.words and isinstance(x, dict | list | np.ndarray):
                with suppress(TypeError):
                    self.in_sight[route] = deepcopy(x)
        self.callers = {caller.f_code.co_name for caller in callers(frame)}

    @property
    def name(self) -> str:
        return ".".join(self.slot.route)

    @property
    def place(self) -> Place:
        """The line that writes the new values."""
        loop = self.sites[self.site]
        if self.first.site is None:
            return locate(loop.filename, loop.product)
        return self.place_of(self.first.site)

    def is_in(self, path: Path) -> bool:
        """Whether that file writes its new values, or discounts the old ones."""
        return path in (self.place.path, *(locate(x, 1).path for x in self.first.discounting))

    def place_of(self, site: int) -> Place:
        return locate(*self.sites[site][:2])

    def on(self, *tables: Floats, in_order: bool = False, **how: Any) -> Answer | None:
        """A sweep on each of these in turn. With `in_order`, updates in place are not held back."""
        levels = frozenset(() if in_order else self.first.levels)
        answer: Answer | None = self.at_lap.ask(Probe(self.slot, list(tables), levels, **how))
        return answer

    def after(self, ended: Floats, values: Floats, spying: bool = False) -> Answer | None:
        """The next execution's first sweep, on `values`, had the first one ended with `ended`."""
        probe = Probe(self.slot, [ended, values], frozenset(self.first.levels), spying)
        return self.at_end.ask(probe) if self.at_end and self.around else None

    def policies(self, ended: Floats) -> dict[int, Policy]:
        """Those of its first ending, had it ended with these values."""
        stores, sweeps = frozenset(self.endings[0].policies), frozenset(x.site for x in self.others)
        probe = Probe(self.slot, [ended], choosing=stores, until=sweeps)
        return (stores and self.at_end and self.at_end.ask(probe)) or {}


def tables_in_sight(frame: FrameType, known: Tables | None = None) -> Tables:
    """Those that may hold values."""
    found = {}
    for route, x in reachable(frame):
        books = names.BOOKKEEPING.fullmatch(route[-1]) and "val" not in route[-1].lower()
        books = books or bool(names.PLAIN_STATE.fullmatch(route[-1]))
        if isinstance(x, dict | list | np.ndarray) and not books and route in (known or [route]):
            cells = snapshot(x)
            if len(cells) > 1 or (isinstance(x, dict) and not x):  # which may fill as it is read
                found[route] = cells
    return found


def changed(before: Tables, now: Tables, or_named: bool) -> list[Route]:
    """The tables in which an entry changed, those that are named like values first.

    With `or_named`, all that have such a name count: a wrong sweep may change nothing.
    """
    news = [r for r in now if not now[r].items() <= before.get(r, {}).items()]
    named = [r for r in now if or_named and names.VALUES.fullmatch(r[-1])]
    routes = [r for r in dict.fromkeys(news + named) if r in before]
    routes.sort(key=lambda r: (not names.VALUES.fullmatch(r[-1]), len(now[r])))
    return routes[:MOST_CANDIDATES]


def swept(parked: Parked, slot: Slot, news: list[bool] | None) -> Answer | None:
    """What a lap makes of random values in the slot, if it proves to be a sweep of them.

    `news` marks the entries that its first lap changed, unless it was thinned.
    """
    random, size = np.random.default_rng(0), len(slot.keys)
    u = 1000 * (1 + random.random(size))
    high, low = (parked.ask(Probe(slot, [table])) for table in (u, -u))
    if not high or not low or np.isnan(high.values).any():
        return None
    moves = np.array([answer.values != answer.held for answer in (high, low)])
    moved = moves[0] | moves[1]
    if np.array_equal(high.values[moved], low.values[moved]):
        return None  # it is only room to work in, such as a row of action values
    # A loop over states goes on to other entries. A sweep comes back to the same ones.
    again, least = (moved[news], max(2, size / 20)) if news else (moved[moved], 2)
    if moves.sum(axis=1).max() < least or again.sum() < 0.3 * len(again):
        return None
    first: Answer | None = parked.ask(Probe(slot, [u], spying=True))
    if not first:
        return None
    levels = frozenset(first.levels)
    halves = np.arange(size) % 2, 2 * np.arange(size) // size
    ups = [0 * u, *(500 * (half == k) for half in halves for k in (0, 1))]
    base, *others = (
        parked.ask(Probe(slot, [u + up], levels, seed=int(k == 1)))
        for k, up in enumerate([0 * u, *ups])
    )
    if not base or not all(others):
        return None
    if ((base.values == u) != (others[0].values == u)).any():
        return None  # it wanders among the states, as a learner does
    first.sampled = not np.allclose(base.values, others[0].values)
    rises = [(other.values - base.values, up > 0) for other, up in zip(others, ups, strict=True)]
    first.coupled = any(rise[~raised].any() for rise, raised in rises[1:])
    shrinks = 0 < max(rise[moved].max() for rise, _ in rises) < 499
    return first if first.coupled or (shrinks and names.VALUES.fullmatch(slot.route[-1])) else None
