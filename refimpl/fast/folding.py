"""Works out beforehand what does not depend on the run. Operands come folded already."""

import ast
from collections.abc import Mapping
from inspect import isfunction
from types import MethodType
from typing import Any

from refimpl.fast.records import Record
from refimpl.fast.syntax import load


def known(value: Any) -> ast.expr:
    """Whatever is known beforehand travels as a constant, a function or a record too."""
    return ast.Constant(value)


def folded(node: ast.expr, gaps: Mapping[str, int]) -> ast.expr:
    match node:
        case (
            ast.BinOp(ast.Constant(), _, ast.Constant())
            | ast.UnaryOp(_, ast.Constant())
            | ast.Compare(ast.Constant(), _, [ast.Constant()])
        ):
            return known(eval(ast.unparse(node)))
        case ast.BoolOp(_, [only]):
            return only
        case ast.BoolOp(op, [ast.Constant(value) as first, *rest]):
            decides = bool(value) == isinstance(op, ast.Or)
            return first if decides else folded(ast.BoolOp(op, rest), gaps)
        case ast.BinOp(_, ast.Sub(), ast.Subscript(ast.Name(first), ast.Name(i))) if (
            first in gaps and ast.unparse(node) == f"{first}[{i} + 1] - {first}[{i}]"
        ):
            return known(gaps[first])
    return node


def record(cls: type, **parts: Any) -> ast.expr:
    """An object whose fields are variables and constants."""
    members = ((k, v.id if isinstance(v, ast.Name) else v.value) for k, v in parts.items())
    return known(Record(cls, tuple(members)))


def attribute(owner: ast.expr, name: str) -> ast.expr:
    match owner:
        case ast.Constant(Record(cls, members) as instance):
            fields = dict(members)
            member = fields[name] if name in fields else getattr(cls, name)
            if isinstance(member, str):
                return load(member)
            return known(MethodType(member, instance) if isfunction(member) else member)
        case ast.Constant(cls):  # as in Parent.method(self)
            return known(getattr(cls, name))
    return ast.Attribute(owner, name)


def item(items: ast.expr, index: ast.expr) -> ast.expr:
    """The only lists that are known beforehand are spans."""
    if isinstance(items, ast.Constant):
        items, index = attribute(items, "items"), _position(items, index)
    return ast.Subscript(items, index)


def listed(value: ast.expr) -> ast.expr:
    """A span as a real slice, for a loop or for code that is not inlined."""
    match value:
        case ast.Constant(Record()):
            bounds = attribute(value, "start"), _position(value, attribute(value, "size"))
            return ast.Subscript(attribute(value, "items"), ast.Slice(*bounds))
    return value


def _position(span: ast.expr, index: ast.expr) -> ast.expr:
    start = attribute(span, "start")
    return start if ast.unparse(index) == "0" else ast.BinOp(start, ast.Add(), index)
