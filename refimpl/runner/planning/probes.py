"""One sweep on given values, as it is played in a copy of the program."""

import sys
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.runner.errors import is_users
from refimpl.runner.planning.rewrite import DISCOUNT
from refimpl.runner.planning.tables import Slot, leaves
from refimpl.runner.watch import names
from refimpl.runner.watch.records import Key
from refimpl.runner.watch.values import NUMBERS, flat

Calls = dict[str, dict[tuple[Key, ...], Any]]  # a function's results, by its arguments
MOST_CALLS = 50_000


@dataclass
class Answer:
    """What a sweep did.

    Attributes:
        values: The table after it.
        held: The table before it, which may not have kept the values that it was given.
        stopped: The loop would have ended there, by a test of its own.
        discounts_reward: The probe's `bonus` went to a reward that stands under the discount.
        coupled: Some new value depends on another entry.
        sampled: The same values give other results at another time.
        levels: The loops that move an update in place on to another entry.
        site: The store that wrote the new values, if any one did.
        words: The names in the functions that ran.
        discounting: The files of those that name a discount.
        numbers: Their constants, which have no name, and their settings.
    """

    values: Floats = field(default_factory=lambda: np.empty(0))
    held: Floats = field(default_factory=lambda: np.empty(0))
    stopped: bool = False
    discounts_reward: bool = False
    coupled: bool = True
    sampled: bool = False
    shares_rows: bool = False
    levels: set[int] = field(default_factory=set)
    site: int | None = None
    calls: Calls = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    discounting: set[str] = field(default_factory=set)
    numbers: set[tuple[str, float]] = field(default_factory=set)

    def note(self, code: CodeType, words: Collection[str]) -> None:
        self.words.update(words)
        self.discounting.update(code.co_filename for word in words if DISCOUNT.fullmatch(word))
        self.numbers.update(("", x) for x in code.co_consts if isinstance(x, float))


@dataclass
class Probe:
    """Puts each of `tables` in the slot as a lap begins, and tells what the last lap made of it.

    Attributes:
        levels: As each lap of these loops begins, updates in place are set aside until the sweep
            is over. So every entry is worked out from the given values, whatever the order.
        spying: Fill in the whole `Answer`, which takes longer.
        bonus: Is added to each reward that a backup names.
        unbroken: For so many laps of each loop within the sweep, `break` acts as `continue`.
        choosing: Make no sweep, but go on until these stores have written their policies.
        until: The loops that are sweeps, at which that ends in any case.
    """

    slot: Slot
    tables: list[Floats]
    levels: frozenset[int] = frozenset()
    spying: bool = False
    seed: int = 0
    bonus: float = 0.0
    unbroken: int = 0
    choosing: frozenset[int] = frozenset()
    until: frozenset[int] = frozenset()
    answer: Answer = field(default_factory=Answer)

    def __post_init__(self) -> None:
        self.waited = False
        self.holders: dict[int, Any] = {}
        self.stores: list[tuple[int, Any, Any]] = []
        self.pending: list[tuple[Any, Any, Any]] = []
        self.aside: list[tuple[Any, Any, Any]] = []
        self.last: tuple[Any, list[tuple[int, int]]] | None = None
        self.arguments: dict[FrameType, tuple[Key, ...]] = {}

    def put(self, table: Any) -> None:
        """A table that fills as it is read is first given one lap to do so."""
        if not self.waited and np.isnan(self.slot.read(table)).any():
            self.waited = True
            return
        self.answer.stopped = False
        self.slot.write(table, values := self.tables.pop(0))
        self.answer.held = self.slot.read(table)
        self.answer.shares_rows = bool(np.any(abs(self.answer.held - values) > 1))
        rows = [table] if isinstance(table, np.ndarray) else [row for _, row, _ in leaves(table)]
        self.holders = {id(_base(row)): row for row in rows}

    def storing(self, site: int, holder: Any, index: Any, laps: list[tuple[int, int]]) -> None:
        if self.spying:
            self.stores.append((site, holder, index))
        if id(_base(holder)) in self.holders and (old := _item(holder, index)) is not None:
            self.pending.append((holder, index, old))
            cell = holder.ctypes.data if isinstance(holder, np.ndarray) else id(holder), repr(index)
            if self.last and self.last[0] != cell:
                moved = (
                    now[0] for now, then in zip(laps, self.last[1], strict=False) if now != then
                )
                self.answer.levels.update([*moved][:1])
            self.last = cell, laps

    def set_aside(self) -> None:
        self.aside += [(holder, index, _item(holder, index)) for holder, index, _ in self.pending]
        for holder, index, old in reversed(self.pending):
            holder[index] = old
        self.pending = []

    def take_up(self) -> None:
        self.set_aside()
        for holder, index, new in self.aside:
            holder[index] = new
        self.aside = []

    def finish(self, table: Any, stopped: bool) -> Answer:
        sys.setprofile(None)
        self.answer.values = self.slot.read(table)
        self.answer.stopped |= stopped
        new, stored = set(self.answer.values.tolist()), defaultdict(set)
        for site, holder, index in self.stores:
            stored[site].update(
                np.ravel(_item(holder, index) if _item(holder, index) is not None else []).tolist()
            )
        fits = {site: len(x & new) / len(x | new) for site, x in stored.items() if x & new}
        close = (site for site, fit in fits.items() if fit >= 0.75 * max(fits.values()))
        self.answer.site = next(close, None)  # a later one only copies them
        return self.answer

    def spy(self, frame: FrameType, event: str, result: Any) -> None:
        """A profiler that notes what the program's functions use, take and give."""
        code = frame.f_code
        if event not in ("call", "return") or not is_users(code.co_filename):
            return
        if code.co_qualname not in self.answer.calls:
            self.answer.calls[code.co_qualname] = {}
            self.answer.note(code, code.co_names + code.co_varnames)
        if event == "call":
            given = {k: frame.f_locals.get(k) for k in code.co_varnames[: code.co_argcount]}
            self.arguments[frame] = tuple(
                () if k == "self" else flat(x, 2) for k, x in given.items()
            )
            self.answer.numbers.update(
                (k, float(x))
                for k, x in given.items()
                if isinstance(x, NUMBERS) and names.setting_named(k) == "gamma"
            )
        elif (arguments := self.arguments.pop(frame, None)) and isinstance(result, tuple | list):
            results = self.answer.calls[code.co_qualname]
            if len(results) < MOST_CALLS:
                outcomes = outcomes_in(result)
                results[arguments] = (
                    outcomes if results.get(arguments, outcomes) == outcomes else None
                )


def outcomes_in(result: Any) -> list[Key]:
    """One outcome or a list of them, each flattened. An `info` dict says nothing."""
    several = all(isinstance(item, tuple | list) for item in result)
    listed = result if several else [result]
    return [flat([part for part in outcome if not isinstance(part, dict)]) for outcome in listed]


def _base(holder: Any) -> Any:
    return holder.base if isinstance(holder, np.ndarray) and holder.base is not None else holder


def _item(holder: Any, index: Any) -> Any:
    """A copy of the number or the part of an array that is there, or else None."""
    try:
        item = holder.get(index) if isinstance(holder, dict) else holder[index]
    except (LookupError, TypeError):
        return None
    return (
        item.copy() if isinstance(item, np.ndarray) else item if isinstance(item, NUMBERS) else None
    )
