"""Objects that take the place of what a check does not provide: windows, shells and packages."""

import dis
import sys
from collections.abc import Collection, Iterator
from inspect import isgeneratorfunction
from types import FrameType, FunctionType, SimpleNamespace
from typing import Any

from refimpl.runner.errors import Refused

OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and")
HANDLING = (*OPERATORS, *(f"r{name}" for name in OPERATORS), "neg", "getitem", "setitem")
MEASURING = ("lt", "le", "gt", "ge", "float", "int", "index", "fspath", "contains")

answers: list[str] = []  # for the calls of `input` that are still to come


class StandIn:
    """Takes the place of a module or of anything in it. Every attribute of it is itself.

    What would need the real thing raises `Refused(why)`.
    """

    def __init__(self, why: str) -> None:
        self.__why__ = why

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> Any:
        raise Refused(self.__why__)

    def __instancecheck__(self, _: object) -> bool:
        return False

    def __mro_entries__(self, _: object) -> tuple[type]:
        """A class may be derived from it, and is as usable as it is."""

        def initialise(*_: object, **__: object) -> None:
            self()

        members = {"__init__": initialise, "__getattr__": lambda _, name: getattr(self, name)}
        return (type("StandIn", (), members),)


class Missing(StandIn):
    """For what could not be imported. It may be named, but not used."""

    def __call__(self, *given: Any, **_: Any) -> Any:
        """A function that it decorates is an error only once that is used. A `with` goes by."""
        if len(given) != 1 or not isinstance(given[0], FunctionType):
            raise Refused(self.__why__)
        return Inert(self.__why__) if isgeneratorfunction(given[0]) else self


class Inert(StandIn):
    """For what only shows or logs. Using it does nothing, but no number can be had from it."""

    def __call__(self, *_: Any, **__: Any) -> Any:
        return self

    def __iter__(self) -> Iterator[Any]:
        """As many items as are unpacked, as in `figure, axes = subplots()`, and otherwise none."""
        step = instruction_at(sys._getframe(1))
        return iter([self] * (step.argval if step.opname == "UNPACK_SEQUENCE" else 0))

    def __len__(self) -> int:
        return 0

    def __eq__(self, _: object) -> bool:
        """No event is the one that closes the window."""
        return False

    __hash__ = object.__hash__

    def __format__(self, _: str) -> str:
        return ""


for _class, _method, _names in (
    (StandIn, StandIn.__call__, MEASURING),
    (StandIn, Inert.__call__, ("or", "ror")),  # as in an annotation
    (Missing, StandIn.__call__, (*HANDLING, "iter", "len", "eq")),
    (Inert, Inert.__call__, (*HANDLING, "enter", "exit")),
):
    for _name in _names:
        setattr(_class, f"__{_name}__", _method)


class ProgressBar(Inert):
    """For tqdm, whose bars for notebooks fail outside Jupyter. It only hands on the items."""

    def __init__(self, iterable: Any = (), *_: object, **__: object) -> None:
        super().__init__("it computes with a progress bar, which a check does not run")
        self._items: Collection[Any] = iterable

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return ProgressBar(*arguments, **options)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def trange(self, *bounds: int, **_: object) -> "ProgressBar":
        return ProgressBar(range(*bounds))

    tnrange = trange


def _jit(function: Any = None, *_: object, **__: object) -> Any:
    return function if isinstance(function, FunctionType) else _jit


UNCOMPILED = SimpleNamespace(jit=_jit, njit=_jit, prange=range)  # compiled code cannot be watched
_SHELL = Inert("it uses the result of a shell line or a magic, and a check runs neither")
NOTEBOOK_BUILTINS = {"display": _SHELL, "get_ipython": _SHELL}


def ask(*_: object, **__: object) -> str:
    """For `input`. A pause for the Enter key goes by. A question whose answer is used needs one."""
    if instruction_at(sys._getframe(1), ahead=1).opname == "POP_TOP":
        return ""
    if not answers:
        raise Refused("it asks for input, and has no answer left: give each with --input")
    return answers.pop(0)


def instruction_at(frame: FrameType, ahead: int = 0) -> dis.Instruction:
    """The instruction that a frame is running, or one that follows it."""
    steps = list(dis.get_instructions(frame.f_code))
    return steps[sum(step.offset <= frame.f_lasti for step in steps) - 1 + ahead]
