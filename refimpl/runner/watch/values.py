"""Reads a program's values, whatever their types, as plain keys and numbers."""

import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from types import FrameType, ModuleType
from typing import Any

import gymnasium
import numpy as np

from refimpl.runner.errors import is_users
from refimpl.runner.watch.names import FIELD
from refimpl.runner.watch.records import Key

NUMBERS = (float, int, np.floating, np.integer)
PLAIN = (int, float, str, bool, type(None))
MOST_PARTS = 64  # of a state; a larger value is something else

_orders: dict[object, Any] = {}  # two states may have set their fields in different orders


def flat(value: Any, depth: int = 4) -> Key:
    """The plain values that a state, an action or an index is made of, in order."""
    if type(value) in PLAIN:
        return (value,)
    if isinstance(value, np.generic):
        return (value.item(),)
    if isinstance(value, np.ndarray):
        return tuple(np.asarray(value).ravel().tolist()) if value.size <= MOST_PARTS else ()
    if isinstance(value, Enum):
        return flat(value.value)
    if isinstance(value, set | frozenset):
        return (frozenset(map(flat, value)),)
    if not isinstance(value, tuple | list):
        fields = value if isinstance(value, Mapping) else attributes(value)
        if len(fields) > MOST_PARTS:
            return ()
        value = [fields[name] for name in _orders.setdefault(frozenset(fields), tuple(fields))]
    if not depth or len(value) > MOST_PARTS:
        return ()
    return tuple([part for item in value for part in flat(item, depth - 1)])


def attributes(value: Any) -> Mapping[str, Any]:
    """Those of an ordinary object. Modules and functions have none that matter."""
    if isinstance(value, ModuleType) or (callable(value) and not hasattr(value, "__self__")):
        return {} if hasattr(value, "__name__") else getattr(value, "__dict__", {})
    if slots := getattr(type(value), "__slots__", ()):
        return {name: getattr(value, name, None) for name in slots}
    return getattr(value, "__dict__", {})


def members(value: Any) -> Mapping[Any, Any]:
    """What a dict or an object holds, or a class or a module of the program's own."""
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple):
        return dict(zip(getattr(value, "_fields", ()), value, strict=False))
    kind = value if isinstance(value, type | ModuleType) else type(value)
    if not _is_a_namespace(kind):
        return attributes(value)
    shared = {name: x for name, x in vars(kind).items() if not name.startswith("__")}
    return {**shared, **attributes(value)}


def _is_a_namespace(value: Any) -> bool:
    """Whether it is a class or a module of the program's own."""
    home = sys.modules.get(value.__module__) if isinstance(value, type) else value
    return type(home) is ModuleType and is_users(str(vars(home).get("__file__", "<")))


def unwrapped(value: Any) -> Any:
    """The environment inside its wrappers, and inside the stand-in for the old Gym."""
    if not isinstance(value, gymnasium.Env):
        return value
    return (value if type(value) is value.__class__ else vars(value)["_env"]).unwrapped


def is_frame(value: Any) -> bool:
    """Whether it is a pandas table or column, which is told without importing pandas."""
    return type(value).__name__ in ("DataFrame", "Series")


def parts(value: Any) -> Iterator[tuple[Any, Any]]:
    """The items of a dict or a list, with their keys."""
    if isinstance(value, dict):
        return (x for x in value.items() if not (type(x[0]) is str and FIELD.fullmatch(x[0])))
    return enumerate(value) if isinstance(value, list) else iter(())


def cells(value: Any, at: Key = ()) -> dict[Key, float]:
    """Each number in a table, by its index."""
    if isinstance(value, NUMBERS):
        return {at: float(value)}
    if is_frame(value):
        labels = [[flat(label) for label in axis] for axis in value.axes]
        return {
            sum((axis[int(str(k))] for axis, k in zip(labels, index, strict=False)), at): number
            for index, number in cells(value.to_numpy()).items()
        }
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "fiu":
            return cells(value.tolist(), at)
        numbers = np.asarray(value, float).ravel().tolist()
        return {at + index: x for index, x in zip(np.ndindex(value.shape), numbers, strict=True)}
    found: dict[Key, float] = {}
    for key, item in parts(value):
        found |= cells(item, at + flat(key))
    return found


def changes(old: Any, new: Any, at: Key = ()) -> Iterator[tuple[Key, float | None, float]]:
    """The entries that differ between two tables: each index, with its old and new number."""
    arrays = isinstance(old, np.ndarray) and isinstance(new, np.ndarray)
    if arrays and old.shape == new.shape and new.ndim and new.dtype.kind in "fiu":
        old, new = np.asarray(old), np.asarray(new)  # a matrix keeps two axes when it is indexed
        where = np.nonzero((old != new) & ((old == old) | (new == new)))
        indices = (at + index for index in zip(*(axis.tolist() for axis in where), strict=True))
        return zip(indices, old[where].tolist(), new[where].tolist(), strict=True)
    before = cells(old, at)
    return (
        (cell, before.get(cell), x) for cell, x in cells(new, at).items() if before.get(cell) != x
    )


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """The program's own frames, from this one outwards."""
    while frame is not None:
        if is_users(frame.f_code.co_filename):
            yield frame
        if frame.f_code.co_name == "<module>":
            return
        frame = frame.f_back


def in_sight(frame: FrameType) -> Iterator[Mapping[str, Any]]:
    """The variables that code in this frame or its callers may use, the nearest first."""
    for caller in callers(frame):
        names = caller.f_locals
        yield names
        if "self" in names:
            yield attributes(names["self"])
        if caller is frame:
            used = frame.f_code.co_names
            named = {name: frame.f_globals[name] for name in used if name in frame.f_globals}
            yield from [named] * (names is not frame.f_globals)
            for holder in (x for x in named.values() if _is_a_namespace(x)):
                yield {name: vars(holder)[name] for name in used if name in vars(holder)}
