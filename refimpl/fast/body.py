"""The body of a flat function, as it is being written."""

import ast
from collections.abc import Callable
from typing import Any, TypeVar

from refimpl.fast.records import Layout, Names
from refimpl.fast.syntax import assign, load

Result = TypeVar("Result")


class Body:
    def __init__(self, layout: Layout, stand_ins: dict[Any, Any]) -> None:
        self.names = Names(layout.variables)
        self.settable, self.gaps = layout.settable, dict(layout.gaps)
        self.stand_ins = stand_ins  # for functions that are written in C
        self.statements: list[ast.stmt] = []
        self.namespace: dict[str, Any] = {}  # the global names that they use

    def add(self, *statements: ast.stmt) -> None:
        self.statements += statements

    def apart(self, work: Callable[[], Result]) -> tuple[list[ast.stmt], Result]:
        """The statements that the work would add, and its result."""
        outer, self.statements = self.statements, []
        result = work()
        inner, self.statements = self.statements, outer
        return inner, result

    def variable(self, name: str) -> ast.Name:
        return load(self.names.fresh(name))

    def copy(self, name: str, value: ast.expr) -> ast.Name:
        self.add(assign(variable := self.variable(name), value))
        return variable

    def is_steady(self, value: ast.expr) -> bool:
        """Whether no call can change it. A caller's own variables stand still during a call."""
        if isinstance(value, ast.Name):
            return value.id not in self.settable
        return isinstance(value, ast.Constant)

    def keep(self, name: str, value: ast.expr) -> ast.expr:
        return value if self.is_steady(value) else self.copy(name, value)

    def either(self, test: ast.expr, *branches: Callable[[], ast.expr]) -> ast.expr:
        """The value of the first branch if the test holds, and else of the second."""
        if isinstance(test, ast.Constant):
            return branches[0 if test.value else 1]()
        (then, yes), (otherwise, no) = map(self.apart, branches)
        either = self.variable("either")
        self.add(ast.If(test, [*then, assign(either, yes)], [*otherwise, assign(either, no)]))
        return either
