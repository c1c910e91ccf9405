"""Runs a method as one flat Python function."""

import ast
import zlib
from collections.abc import Callable
from functools import cache
from inspect import signature
from textwrap import indent
from typing import Any

from refimpl.fast import lists
from refimpl.fast.body import Body
from refimpl.fast.folding import known
from refimpl.fast.inlining import inline
from refimpl.fast.records import Layout, Parts
from refimpl.fast.syntax import without_unread


def run(method: Any, *arguments: Any) -> None:
    """`method(*arguments)`, for a method of a dataclass that returns nothing."""
    parts = Parts(method.__self__)
    parts.write_back(_function(method.__func__, parts.layout)(*arguments, *parts.values.values()))


@cache
def _function(method: Callable[..., Any], layout: Layout) -> Any:
    return define(*flatten(method, layout, {max: lists.largest}), f"<flat {method.__qualname__}>")


def flatten(
    method: Callable[..., Any], layout: Layout, stand_ins: dict[Any, Any]
) -> tuple[ast.AST, dict[str, Any]]:
    """The flat function, and the global names that it needs.

    It takes the method's arguments and then the layout's variables, and returns the settable ones.
    """
    body = Body(layout, stand_ins)
    arguments = [body.variable(name) for name in [*signature(method).parameters][1:]]
    inline(body, method, [known(layout.record), *arguments])
    parameters = ", ".join([*map(ast.unparse, arguments), *layout.variables])
    statements = indent(ast.unparse(ast.Module(body.statements, [])), " ")
    source = f"def flat({parameters}):\n{statements}\n return ({', '.join(layout.settable)},)"
    return without_unread(ast.parse(source)), body.namespace


def define(tree: ast.AST, namespace: dict[str, Any], file: str) -> Any:
    """The function, named after its source, so that a cache cannot mistake it for another."""
    source = ast.unparse(tree)
    exec(compile(source, file, "exec"), namespace)
    namespace["flat"].__qualname__ += f"_{zlib.crc32(source.encode())}"
    return namespace["flat"]
