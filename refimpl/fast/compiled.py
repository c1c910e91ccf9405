"""Runs a method's flat function under numba. Importing this needs the `fast` extra."""

import ast
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, dataclass
from functools import cache
from typing import Any, get_args, get_origin

import numpy as np
from numba import njit, uint64

from refimpl.fast import lists
from refimpl.fast.flat import define, flatten
from refimpl.fast.records import Layout, Member, Parts
from refimpl.fast.syntax import load

STAND_INS: dict[Any, Any] = {max: lists.largest, bisect_right: lists.bisect_right, next: lists.draw}
DTYPES: dict[Any, Any] = {int: np.int64, bool: np.bool_}


def run(method: Any, *arguments: Any, room: int) -> None:
    """`method(*arguments)`, where a list may grow by `room`, and `next` draws from a generator."""
    parts = Arrays(method.__self__, room)
    parts.write_back(_function(method.__func__, parts.layout)(*arguments, *parts.values.values()))


@cache
def _function(method: Callable[..., Any], layout: Layout) -> Any:
    tree, namespace = flatten(method, layout, STAND_INS)
    tree = Indexing(dict(layout.gaps)).visit(tree)
    # numba keeps its cache beside the file that a function claims to come from.
    function = define(tree, {**namespace, "uint64": uint64, "__name__": __name__}, __file__)
    return njit(cache=True, error_model="numpy", _nrt=False)(function)


@dataclass
class Indexing(ast.NodeTransformer):
    """Even offsets are computed. Other indices are unsigned, so that none counts from the end."""

    gaps: dict[str, int]

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if gap := self.gaps.get(ast.unparse(node.value)):
            return ast.BinOp(node.slice, ast.Mult(), ast.Constant(gap))
        if not isinstance(node.slice, ast.Slice):
            node.slice = ast.Call(load("uint64"), [node.slice], [])
        return node


class Arrays(Parts):
    """Lists become arrays. Annotations give the types: int, bool, and float for anything else.

    A list with a `default_factory` may grow, and a `Sequence` is only read.
    """

    def __init__(self, whole: Any, room: int) -> None:
        self.room = room
        self.copies: list[tuple[list[Any], lists.Span]] = []
        super().__init__(whole)

    def variable(self, owner: Any, field: Field[Any], value: Any) -> Member:
        dtype = DTYPES.get((*get_args(field.type), field.type)[0], np.float64)
        if not isinstance(value, list):
            plain = np.asarray(value) if hasattr(value, "__len__") else dtype(value)
            return super().variable(owner, field, plain)
        grows = field.default_factory is not MISSING
        span = lists.Span(np.empty(len(value) + grows * self.room, dtype))
        span.items[: len(value)], span.size = value, len(value)
        if get_origin(field.type) is list:
            self.copies.append((value, span))
        return self.record_of(span) if grows else super().variable(owner, field, span.items)

    def write_back(self, results: Sequence[Any]) -> None:
        super().write_back(results)
        for original, span in self.copies:
            original[:] = span.items[span.start : span.start + span.size].tolist()
