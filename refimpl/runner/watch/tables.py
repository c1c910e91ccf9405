"""Logs every change to the collections of numbers that a program keeps."""

import sys
from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import cache
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from refimpl.runner.errors import is_users
from refimpl.runner.source import locate
from refimpl.runner.watch.names import FLAG, METHOD, setting_named
from refimpl.runner.watch.records import Key, Observation, Table, Write
from refimpl.runner.watch.rewrite import Site
from refimpl.runner.watch.values import (
    NUMBERS,
    callers,
    cells,
    changes,
    flat,
    in_sight,
    is_frame,
    members,
    parts,
)

INTEGERS = (int, np.integer)
MOST_TABLES = 12  # from one statement: beyond that they are scratch space, or repeated runs
MOST_ROWS = 2000  # that are each an attribute of one state's object
WIDEST_ROW = 32
LARGE = 20_000  # entries of an array, most of which a short run never meets
TRIAL = 60  # writes, after which a table that only counts is left alone


class Tables:
    """Tells tables apart by identity, and follows one through its rows and its copies."""

    def __init__(self, seen: Observation, sites: list[Site], focus: Path | None) -> None:
        self.seen, self.sites = seen, sites
        self.in_focus = cache(lambda place: focus in (None, locate(*place).path))
        self.known: dict[int, tuple[Any, Table, Key]] = {}  # holds each object, so ids stay unique
        self.objects: dict[int, Any] = {}  # the latest object of each table
        self.latest: dict[int, Table] = {}  # the last table of each site
        self.made = Counter[int]()
        self.retired: set[int] = set()
        self.unlogged = 0
        self.used: dict[int, int] = {}  # when each site last stored, even if nothing changed
        self.kept: dict[int, Any] = {}

    def pen(self, site: int, root: Any, via: str, *keys: Any) -> Any:
        """Stands in for the collection that an item is stored in."""
        inner = getattr(root, via) if via else root
        for key in keys:
            inner = inner[key]
        if not (found := self._table(site, root)) and self.sites[site].stores_values:
            self.unlogged = len(self.seen.steps)
        self.used[site] = len(self.seen.steps)
        return Pen(self, site, *found, root, inner, keys) if found else inner

    def mark(self, site: int, old: Any) -> tuple[Any, int]:
        return old, len(self.known[id(old)][1].writes) if id(old) in self.known else 0

    def rebound(self, site: int, mark: tuple[Any, int], new: Any) -> Any:
        """After `Q = f(Q)`, the new object is the same table."""
        old, written = mark
        alike = new is not old and type(new) is type(old) and id(new) not in self.known
        if alike and (found := self._table(site, old)):
            self._adopt(new, *found)
            if written == len(found[0].writes):  # or else `f` has logged the change
                self.log(site, found[0], changes(old, new, found[1]), sys._getframe(1))
        return new

    def keep(self, site: int, value: Any) -> None:
        if isinstance(value, np.ndarray) or is_frame(value):
            self.kept[site] = value.copy()

    def compare(self, site: int, value: Any) -> None:
        """After `Q += x`, which the site before this one has kept a copy for."""
        old = self.kept.pop(site - 1, None)
        if old is not None and (found := self._table(site, value)):
            self.log(site, found[0], changes(old, value, found[1]), sys._getframe(1))

    def log(self, site: int, table: Table, changed: Any, frame: FrameType) -> None:
        time, count = len(self.seen.steps), len(table.writes)
        table.writes += [
            Write(time, c, old, new, site, self.seen.written) for c, old, new in changed
        ]
        self.seen.written += len(table.writes) - count
        if count < TRIAL <= len(table.writes) and all(
            w.new == (w.old or 0) + 1 for w in table.writes
        ):
            self.retired.add(id(table))
        if time not in table.settings:
            table.settings[time] = _settings(frame)
            if len(table.settings) in (1, 3):  # the first may only fill the table in
                table.numbers, table.switches = _numbers(frame), _switches(frame)
                table.titles = _titles(frame)
                owners = (title for title in table.titles if title[0] != "'")
                table.method = (self.sites[site].line, *owners, *table.switches, *_modes(frame))
        if table.holds_values or table.learned:
            stepping = self.seen.steps[-1].caller[:1] if time else ()
            self.seen.learned[any(map(self.in_focus, [self.sites[site][:2], *stepping]))] = time
            self.seen.method = table.method

    def retire(self, least: int, batches: bool = False) -> None:
        """Log no more of the tables that changed that often, and note what they hold.

        Changes between the same two steps count as one, unless `batches` are meant too.
        """
        for table in self.seen.tables:
            if (
                max(len(table.settings), len(table.writes) * batches) >= least
                and id(table) not in self.retired
            ):
                self.retired.add(id(table))
                root = self.objects[id(table)]
                rows = [row for _, row in parts(root) if isinstance(row, list | dict | np.ndarray)]
                table.shares_rows = len(set(map(id, rows))) < len(rows)
                table.final, table.rest = _contents(root, table.writes)

    def _table(self, site: int, root: Any) -> tuple[Table, Key] | None:
        """The table that `root` is, or is a row of, with the index of that row."""
        if id(root) not in self.known:
            holds = isinstance(root, np.ndarray | dict | list) or is_frame(root)
            if not holds:
                return None
            row = "." in self.sites[site].name and self.sites[site].stores_values
            if self.made[site] >= (MOST_ROWS if row and _is_row(root) else MOST_TABLES):
                return None
            owner, at, name = _owner(root, sys._getframe(2))
            if id(owner) not in self.known:
                self._adopt(owner, self._copied(site, owner) or self._new(site, name), ())
            self.known[id(root)] = root, self.known[id(owner)][1], at
        _, table, at = self.known[id(root)]
        if id(table) in self.retired and self.sites[site].stores_values and site not in self.used:
            owner, table = self.objects[id(table)], self._renewed(site, table)
            self._adopt(owner, table, ())
        table.learned |= self.sites[site].learns
        self.latest[site] = table
        return None if id(table) in self.retired else (table, at)

    def _new(self, site: int, name: str) -> Table:
        self.made[site] += 1
        if site in self.latest and not self.latest[site].writes:  # a run with α = 0 came before
            self.unlogged = len(self.seen.steps)
        after = max(self.unlogged, self.used.get(site, 0))
        self.seen.tables.append(table := Table(name or self.sites[site].name, after=after))
        return table

    def _renewed(self, site: int, old: Table) -> Table:
        """Another statement goes on with a table whose run is over, which makes another run."""
        new = self._new(site, old.name)
        self.known |= {k: (x, new, at) for k, (x, table, at) in self.known.items() if table is old}
        return new

    def _copied(self, site: int, root: Any) -> Table | None:
        """The table that this site changed last, if `root` is a copy of it."""
        table = self.latest.get(site)
        if not (table and table.writes and type(old := self.objects[id(table)]) is type(root)):
            return None
        return table if len(old) == len(root) and not any(changes(old, root)) else None

    def _adopt(self, root: Any, table: Table, at: Key) -> None:
        self.known[id(root)] = root, table, at
        if not at:
            self.objects[id(table)] = root


class Pen:
    """Passes a store on to the collection, and logs what it changes."""

    __slots__ = ("at", "inner", "keys", "old", "root", "site", "table", "tables")

    def __init__(
        self, tables: Tables, site: int, table: Table, at: Key, root: Any, inner: Any, keys: Any
    ) -> None:
        self.tables, self.site, self.table, self.at = tables, site, table, at
        self.root, self.inner, self.keys = root, inner, keys
        self.old: tuple[Any, bool] | None = None

    def __getitem__(self, key: Any) -> Any:
        item = self.inner[key]
        self.old = self._read(key)  # `+=` may change a row before it is stored
        return item

    def __setitem__(self, key: Any, value: Any) -> None:
        old, whole = self.old or self._read(key)
        self.inner[key] = value
        new = self.root if whole else self.inner[key]
        if isinstance(new, np.integer) and new != value and self.table.holds_values:
            self.tables.seen.rounded.append(self.site)
        if not (isinstance(new, NUMBERS) and isinstance(old, NUMBERS) and new == old):
            at = self.at if whole else self.at + flat((*self.keys, key))
            if isinstance(self.inner, dict) and type(key) is tuple and key:
                self.table.tail = len(flat(key if self.keys else key[-1]))
            self.tables.log(self.site, self.table, changes(old, new, at), sys._getframe(1))

    def _read(self, key: Any) -> tuple[Any, bool]:
        """What the store may change: one item if the keys plainly say which, or else the whole."""
        if isinstance(self.inner, dict):
            old = self.inner.get(key)
        elif (
            _is_position(key)
            and not is_frame(self.root)
            and (isinstance(self.root, dict) or _is_position(self.keys))
        ):
            old = self.inner[key]
        else:
            return self.root.copy() if hasattr(self.root, "shape") else cells(self.root), True
        return old if isinstance(old, NUMBERS) else copy(old), False


def _contents(root: Any, writes: list[Write]) -> tuple[dict[Key, float], float]:
    """The entries to keep, and the one number that all others hold."""
    if not (isinstance(root, np.ndarray) and root.size > LARGE and root.dtype.kind in "fiu"):
        return cells(root), 0.0
    array, kept = np.asarray(root), dict[Key, float]()
    others = np.ones(array.shape[:-1], bool)
    rows: Any = {write.cell[: array.ndim - 1] for write in writes}
    for row in rows:
        kept |= cells(array[row], row)
        others[row] = False
    usual = float(array.flat[others.argmax() * array.shape[-1]])
    return kept, usual if (array == usual).all(where=others[..., None]) else np.nan


def _is_position(key: Any) -> bool:
    if type(key) is tuple:
        return all(map(_is_position, key))
    return isinstance(key, INTEGERS) and bool(key >= 0)


def _is_row(value: Any) -> bool:
    return getattr(value, "ndim", 1) == 1 and len(value) <= WIDEST_ROW


def _owner(row: Any, frame: FrameType) -> tuple[Any, Key, str]:
    """The table of which this is a row, the row's index and the table's name, if that is known."""
    base = getattr(row, "base", None) if isinstance(row, np.ndarray) else None
    if isinstance(base, np.ndarray) and base.ndim > row.ndim and base.flags.c_contiguous:
        offset = (row.ctypes.data - base.ctypes.data) // base.itemsize
        holders = (*in_sight(frame), frame.f_globals)
        name = next((name for each in holders for name, x in each.items() if x is base), "")
        return base, flat(np.unravel_index(offset, base.shape)[: base.ndim - row.ndim]), name
    if _is_row(row):
        for variables in in_sight(frame):
            for name, holder in variables.items():
                for key, item in () if name.startswith("__") else parts(holder):
                    if item is row:
                        return holder, flat(key), name
    return row, (), ""


def _settings(frame: FrameType) -> dict[str, float]:
    found: dict[str, float] = {}
    for variables in in_sight(frame):
        far = " (global)" if "__name__" in variables and variables is not frame.f_locals else ""
        for name, value in variables.items():
            if setting_named(name) and isinstance(value, NUMBERS) and name not in found:
                found[name + far] = float(value)
    return found


def _switches(frame: FrameType) -> Key:
    given = (
        f.f_locals.get(name)
        for f in callers(frame)
        for name in f.f_code.co_varnames[: f.f_code.co_argcount]
        if not FLAG.fullmatch(name)
    )
    return tuple(
        getattr(value, "__name__", value)
        for value in given
        if isinstance(value, bool | FunctionType)
    )


def _modes(frame: FrameType) -> Iterator[tuple[str, object]]:
    for variables in in_sight(frame):
        for name, x in variables.items():
            if isinstance(x, int | str) and any(map(METHOD.fullmatch, (name, str(x)[:30]))):
                yield name, x


def _titles(frame: FrameType) -> list[str]:
    words = [x for variables in in_sight(frame) for x in variables.values() if isinstance(x, str)]
    owners = [type(f.f_locals["self"]).__name__ for f in callers(frame) if "self" in f.f_locals]
    return [
        *(f.f_code.co_name for f in callers(frame)),
        *owners,
        *(f"'{x}'" for x in words if len(x) < 30),
    ]


def _in_helpers(frame: FrameType) -> Iterator[Any]:
    """The defaults and constants of the functions that this code calls, as for its returns."""
    for caller in callers(frame):
        own = caller.f_locals.get("self")
        for name in caller.f_code.co_names:
            helper = getattr(type(own), name, caller.f_globals.get(name))
            if isinstance(helper, FunctionType) and is_users(helper.__code__.co_filename):
                yield from (*(helper.__defaults__ or ()), *helper.__code__.co_consts)


def _numbers(frame: FrameType) -> list[tuple[str, float]]:
    """Variables, then their attributes and items, then globals and the constants in the code."""
    near = [*in_sight(frame), frame.f_globals]
    held = [members(x) for each in near for name, x in each.items() if name[:2] != "__"]
    used = {word for f in callers(frame) for word in f.f_code.co_names + f.f_code.co_consts}
    held += [members(x) for each in held for word, x in each.items() if word in used]
    pairs = [
        pair for variables in (*near, *held) if len(variables) < 500 for pair in variables.items()
    ]
    pairs += [("", value) for caller in callers(frame) for value in caller.f_code.co_consts]
    pairs += [("", value) for value in _in_helpers(frame)]
    named = (pair for pair in pairs if isinstance(pair[0], str) and isinstance(pair[1], NUMBERS))
    return list(dict.fromkeys((name, float(value)) for name, value in named))
