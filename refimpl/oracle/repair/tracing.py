"""Records which of the user's statements a failing run executes, and what their names hold."""

import ast
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from numbers import Integral, Real
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

import numpy as np

from refimpl.oracle.reference.arithmetic import shown
from refimpl.oracle.repair.code import Code, Draft, code_of, is_variable, parts, targets
from refimpl.runner.errors import is_users

MOST_LINES, MOST_VISITS = 100_000, 150  # of a run, and of one statement in it
MOST_ITEMS = 6  # of a row that is short enough to show
LIVE_CELL = "<ipython-input"


class Kind(Enum):
    FLAG = auto()
    INTEGER = auto()
    REAL = auto()
    TABLE = auto()  # any collection
    KEY = auto()  # a tuple or a string, as a state may be
    OTHER = auto()


KINDS: dict[Any, Kind] = {
    bool | np.bool_: Kind.FLAG,
    Integral: Kind.INTEGER,
    Real: Kind.REAL,
    tuple | str: Kind.KEY,
    np.ndarray | list | dict | set | deque: Kind.TABLE,
}


@dataclass
class Visit:
    """One execution of a statement.

    `wrote` says that it stored the wrong number, and `signed` that it has a named fault's sign.
    `line` is the one to point at, if that is not its first.
    """

    code: Code
    statement: ast.stmt
    values: dict[str, str]
    wrote: bool = False
    signed: bool = False
    line: int = 0


@dataclass(eq=False)
class Trace:
    """A run of a draft.

    Attributes:
        wrong: The wrong number that the run is known to give.
        kinds: For each function that ran, the kind of each variable and entry in sight.
        raised: Where the last exception began.
        lines: How often each statement ran. `length` is their sum.
        latest: The `length` when each statement last ran. `earliest` is the same for its first run.
        fixed: Statements that may not be edited, such as those that ran within a step.
        unlooped: Those that first ran outside all loops, their callers' included.
    """

    draft: Draft
    wrong: float | None = None
    visits: list[Visit] = field(default_factory=list)
    kinds: dict[ast.AST, dict[str, Kind]] = field(default_factory=lambda: defaultdict(dict))
    raised: Visit | None = None
    lines: Counter[ast.stmt] = field(default_factory=Counter)
    length: int = 0
    earliest: dict[ast.stmt, int] = field(default_factory=dict)
    latest: dict[ast.stmt, int] = field(default_factory=dict)
    fixed: set[ast.stmt] = field(default_factory=set)
    unlooped: set[ast.stmt] = field(default_factory=set)

    @contextmanager
    def recording(self, stepping: Callable[[], bool] = bool) -> Iterator[None]:
        self._stepping = stepping
        self._codes: dict[str, Code] = {}
        self._error: BaseException | None = None
        before = sys.gettrace()
        sys.settrace(self._call)
        try:
            yield
        finally:
            sys.settrace(before)

    def _call(self, frame: FrameType, *_: object) -> Any:
        filename = frame.f_code.co_filename
        if not (is_users(filename) or filename.startswith(LIVE_CELL)):
            return None
        if filename not in self._codes:
            self._codes[filename] = code_of(filename, self.draft)
        code, last = self._codes[filename], None
        inline = frame.f_code.co_name.startswith("<") and frame.f_code.co_name != "<module>"

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last
            if event == "exception" and argument[1] is not self._error:
                self._error = argument[1]
                if raising := code.statement_at(frame.f_lineno):
                    self.raised = self._visit(code, raising, frame)
            elif self.length >= MOST_LINES:
                frame.f_trace_lines = False
            elif event == "return" or frame.f_lineno in code.statements:
                if last is not None:
                    self._leave(last, frame)
                last = None
                if event == "line" and self._counted(statement := code.statements[frame.f_lineno]):
                    last = self._visit(code, statement, frame)
                    self.visits += [last] * (not inline)
                    if self.lines[statement] == 1 and not self._is_looped(frame):
                        self.unlooped.add(statement)
            return follow

        return follow

    def _counted(self, statement: ast.stmt) -> bool:
        self.length += 1
        if self._stepping():
            self.fixed.add(statement)
        self.lines[statement] += 1
        self.latest[statement] = self.length
        self.earliest.setdefault(statement, self.length)
        return self.lines[statement] <= MOST_VISITS

    def _is_looped(self, frame: FrameType) -> bool:
        codes = ((self._codes.get(f.f_code.co_filename), line) for f, line in walk_stack(frame))
        return any(code and code.is_looped(code.statement_at(line)) for code, line in codes)

    def _visit(self, code: Code, statement: ast.stmt, frame: FrameType) -> Visit:
        kinds, values = self.kinds[code.scope_of(statement)], {}
        for text, value in _evaluated(_inputs(statement), frame):
            kinds.setdefault(text, _kind(value))
            if words := _words(value):
                values[text] = words
        return Visit(code, statement, values)

    def _leave(self, visit: Visit, frame: FrameType) -> None:
        kinds = self.kinds[visit.code.scope_of(visit.statement)]
        for text, value in _evaluated(_outputs(visit.statement), frame):
            if kinds.get(text, Kind.INTEGER) is Kind.INTEGER:  # a sum may start from a plain 0
                kinds[text] = _kind(value)
            with suppress(Exception):
                visit.wrote |= bool(np.any(np.asarray(value, dtype=float) == self.wrong))
        own = getattr(frame.f_locals.get("self"), "__dict__", {})
        attributes = {f"self.{name}": value for name, value in own.items()}
        for variables in (frame.f_locals, attributes, frame.f_globals):
            for name in variables.keys() - kinds.keys():
                if not name.startswith(("_", ".")):
                    kinds[name] = _kind(variables[name])


Probes = tuple[tuple[str, CodeType], ...]


@lru_cache(maxsize=1024)
def _inputs(statement: ast.stmt) -> Probes:
    nodes = [n for n in parts(statement) if isinstance(n, ast.Name | ast.Attribute | ast.Subscript)]
    augmented = isinstance(statement, ast.AugAssign)
    nodes = [node for node in nodes if augmented or isinstance(node.ctx, ast.Load)]
    return _probes(sorted(nodes, key=lambda node: (node.end_lineno, node.end_col_offset)))


@lru_cache(maxsize=1024)
def _outputs(statement: ast.stmt) -> Probes:
    return _probes(list(targets(statement)))


def _probes(nodes: list[Any]) -> Probes:
    """Those that can be evaluated without calling anything."""
    plain = (n for n in nodes if is_variable(n) or "(" not in ast.unparse(n).replace("[(", "["))
    return tuple((text, compile(text, "<probe>", "eval")) for text in map(ast.unparse, plain))


def _evaluated(probes: Probes, frame: FrameType) -> Iterator[tuple[str, Any]]:
    for text, probe in probes:
        with suppress(Exception):
            yield text, eval(probe, frame.f_globals, frame.f_locals)


def _kind(value: Any) -> Kind:
    return next((kind for types, kind in KINDS.items() if isinstance(value, types)), Kind.OTHER)


def _words(value: Any) -> str:
    """A number, or a short row of them. Anything else gives no words."""
    if isinstance(value, bool | np.bool_ | Integral):
        return str(value)
    if isinstance(value, Real):
        return shown(float(value))
    if isinstance(value, np.ndarray) and value.size <= MOST_ITEMS:
        return _words(value.tolist())
    if isinstance(value, list | tuple) and len(value) <= MOST_ITEMS:
        items = [_words(item) if item is not value else "" for item in value]
        row = ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(items))
        return row if all(items) and len(row) < 10 * MOST_ITEMS else ""
    return ""
