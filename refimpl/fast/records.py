"""Takes nested dataclasses apart into variables, and notes what is known before they run."""

from collections.abc import Collection, Sequence
from dataclasses import Field, dataclass, fields, is_dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Member: TypeAlias = "str | int | Record"  # a str is the name of a variable


@dataclass(frozen=True)
class Record:
    cls: type
    members: tuple[tuple[str, Member], ...]


class Layout(NamedTuple):
    """Objects with equal layouts can share one flat function."""

    record: Record
    variables: tuple[str, ...]
    settable: tuple[str, ...]
    gaps: tuple[tuple[str, int], ...]  # k of each list 0, k, 2k, …, whose rows have a known length


class Names(set[str]):
    def fresh(self, name: str) -> str:
        candidates = (f"{name}_{k}" if k else name for k in count())
        self.add(free := next(each for each in candidates if each not in self))
        return free


class Parts:
    """An object's layout, and the values of its variables.

    Flags count as known, and so do evenly spaced offsets, in a list whose name starts with
    `first`. Code may set only the fields that are declared with `init=False`.
    """

    def __init__(self, whole: Any) -> None:
        self.values: dict[str, Any] = {}
        self.homes: dict[str, tuple[Any, str]] = {}  # of the settable variables
        self.gaps: dict[str, int] = {}
        self.names, self.packages = Names(), {"refimpl", _package(type(whole).__module__)}
        self.records: dict[int, Record] = {}  # what is shared stays shared
        record = self.record_of(whole)
        self.layout = Layout(record, (*self.values,), (*self.homes,), (*self.gaps.items(),))

    def record_of(self, owner: Any) -> Record:
        if id(owner) not in self.records:
            members = tuple((field.name, self.member(owner, field)) for field in fields(owner))
            self.records[id(owner)] = Record(type(owner), members)
        return self.records[id(owner)]

    def member(self, owner: Any, field: Field[Any]) -> Member:
        value = getattr(owner, field.name)
        if is_plain(value, self.packages):
            return self.record_of(value)
        if isinstance(value, bool):
            return value
        return self.variable(owner, field, value)

    def variable(self, owner: Any, field: Field[Any], value: Any) -> Member:
        name = self.names.fresh(field.name)
        self.values[name] = value
        offsets = name.startswith("first") and field.type == Sequence[int]
        if offsets and (np.diff(value) == value[1]).all():
            self.gaps[name] = int(value[1])
        if not field.init and not hasattr(value, "__len__"):
            self.homes[name] = owner, field.name
        return name

    def write_back(self, results: Sequence[Any]) -> None:
        for (owner, name), value in zip(self.homes.values(), results, strict=True):
            setattr(owner, name, value)


def is_plain(value: Any, packages: Collection[str] = ("refimpl",)) -> bool:
    """Whether it is a dataclass written wholly in these packages, and so may be taken apart.

    A user's subclass, or a class with a patched method, is left whole and called as it is.
    """
    cls = type(value)
    homes = [getattr(method, "__globals__", {}).get("__name__", "") for method in _methods(cls)]
    return is_dataclass(cls) and all(
        _package(home) in packages for home in (cls.__module__, *homes)
    )


def _methods(cls: type) -> list[Any]:
    members = (item for parent in cls.__mro__[:-1] for item in vars(parent).items())
    return [member for name, member in members if callable(member) and not name.startswith("_")]


def _package(module: str) -> str:
    return module.partition(".")[0]
