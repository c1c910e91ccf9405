"""Small tools for syntax trees."""

import ast
import inspect
import textwrap
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)


@cache
def parsed(function: Callable[..., Any]) -> tuple[list[ast.stmt], Counter[str]]:
    """A function's statements, and how often each name is set. In a loop, once counts as more."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    body = definition.body
    parameters = [parameter.arg for parameter in definition.args.args]
    return body, Counter(parameters + names([*body, *within(body, ast.For, ast.While)], ast.Store))


def within(nodes: list[Any], *kinds: type) -> list[Any]:
    return [part for node in nodes for part in ast.walk(node) if isinstance(part, kinds)]


def names(nodes: list[Any], use: type) -> list[str]:
    return [name.id for name in within(nodes, ast.Name) if isinstance(name.ctx, use)]


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([target], value, lineno=0)


def rebuilt(node: Node, rewrite: Callable[[ast.expr], ast.expr]) -> Node:
    """A copy of the node, with the expressions directly within it rewritten."""

    def part(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(part, value)]
        return rewrite(value) if isinstance(value, ast.expr) else value

    parts = {name: part(value) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**parts), node)


def without_unread(tree: ast.AST) -> ast.AST:
    """Drops each assignment to a name that nothing reads, unless it makes a call."""
    read = set(names([tree], ast.Load))

    def is_idle(statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                return name not in read and not within([value], ast.Call)
        return False

    for block in within([tree], ast.FunctionDef, ast.If, ast.For, ast.While):
        block.body = [each for each in block.body if not is_idle(each)] or [ast.Pass()]
    return tree
