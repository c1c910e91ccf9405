"""Finds the tables that a loop can see, and reads and overwrites them as flat vectors."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from types import FrameType, ModuleType
from typing import Any

import gymnasium
import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.runner.errors import is_users
from refimpl.runner.watch import names
from refimpl.runner.watch.records import Key
from refimpl.runner.watch.values import NUMBERS, attributes, flat, members, parts, unwrapped

Route = tuple[str, ...]  # a variable, and the attributes that lead on from it
Policy = dict[Key, Key]  # what it holds under each key, in plain values
MOST_CELLS = 20_000


def reachable(frame: FrameType) -> Iterator[tuple[Route, Any]]:
    """The frame's variables and globals, and the attributes of the objects among them."""
    variables = frame.f_locals | {
        k: v for k, v in frame.f_globals.items() if k not in frame.f_locals
    }
    found: list[tuple[Route, Any]] = [((k,), v) for k, v in variables.items() if k[:2] != "__"]
    opened = set()
    for route, value in found:  # which grows
        yield route, value
        if len(route) < 3 and id(value) not in opened and _is_open(value):
            opened.add(id(value))
            found += [((*route, k), v) for k, v in members(unwrapped(value)).items()]


def follow(frame: FrameType, route: Route) -> Any:
    value = frame.f_locals.get(route[0], frame.f_globals.get(route[0]))
    for name in route[1:]:
        value = members(unwrapped(value)).get(name)
    return value


def _is_open(value: Any) -> bool:
    if isinstance(value, type | ModuleType):  # which may hold its settings
        return bool(members(value))
    methods = (
        x.__code__ for c in type(value).__mro__ for x in vars(c).values() if hasattr(x, "__code__")
    )
    own = is_users(getattr(sys.modules.get(type(value).__module__), "__file__", None) or "<")
    own |= type(value).__name__.endswith("Namespace") or type(value).__module__ == "__main__"
    return own or isinstance(value, gymnasium.Env) or any(is_users(c.co_filename) for c in methods)


def leaves(table: Any, at: Key = ()) -> Iterator[tuple[Key, Any, Any]]:
    """Each number's key, and the container and index at which it is held.

    Raises:
        TypeError: It is no table of numbers.
    """
    if isinstance(table, np.ndarray) and table.dtype.kind in "fi" and table.size <= MOST_CELLS:
        yield from ((at + index, table, index) for index in np.ndindex(table.shape))
    elif isinstance(table, dict | list) and len(table) <= MOST_CELLS and len(at) < 8:
        for index, item in parts(table):
            if isinstance(item, NUMBERS):
                yield at + flat(index), table, index
            elif not isinstance(item, str | None):  # which may mark a wall
                yield from leaves(item, at + flat(index))
    elif at and (held := [k for k in attributes(table) if names.VALUES.fullmatch(k)]):
        own = vars(table)  # a state that is an object, and carries its value
        yield from ((at, own, k) for k in held[:1] if isinstance(own[k], NUMBERS))
    else:
        raise TypeError


def snapshot(table: Any) -> dict[Key, float]:
    """The finite numbers of a table by their keys, or none if it is no table."""
    try:
        return {key: x for key, holder, i in leaves(table) if isfinite(x := float(holder[i]))}
    except (TypeError, OverflowError):
        return {}


def plain(policy: Any, at: Key = ()) -> Policy:
    policy = policy.tolist() if isinstance(policy, np.ndarray) else policy
    if not isinstance(policy, dict | list):
        return {at: flat(policy)}
    return {k: x for key, item in parts(policy) for k, x in plain(item, at + flat(key)).items()}


@dataclass(frozen=True)
class Slot:
    """Where a loop keeps a table, and the order of its entries in a vector."""

    route: Route
    keys: tuple[Key, ...]

    @cached_property
    def states(self) -> tuple[Key, ...]:
        """The keys, without the last index of a table that is one column."""
        column = all(len(key) > 1 and key[-1] == 0 for key in self.keys)
        return tuple(key[:-1] for key in self.keys) if column else self.keys

    def read(self, table: Any) -> Floats:
        if isinstance(table, np.ndarray) and table.size == len(self.keys):
            return table.astype(float).ravel()
        found = snapshot(table)
        return np.array([found.get(key, np.nan) for key in self.keys])

    def write(self, table: Any, values: Floats) -> None:
        given = dict(zip(self.keys, values.tolist(), strict=True))
        for key, holder, index in list(leaves(table)):
            holder[index] = given.get(key, holder[index])
