"""The user's code as text and as a tree, with the means to splice it."""

import ast
import linecache
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from refimpl.oracle.repair.idioms import Usage
from refimpl.runner.notebooks import as_python
from refimpl.runner.source import locate
from refimpl.runner.statements import Place

Draft = Mapping[str, str]  # the edited texts, by `co_filename`
Span = tuple[int, int]

SCOPES = (ast.FunctionDef, ast.Module)
LOOPS = (ast.For, ast.While)


def lines_of(text: str) -> list[str]:
    """Split as Python does, which a form feed does not."""
    return re.findall(r".*\n|.+", text)


def place_in(filename: str, line: int) -> Place:
    """A cell of the notebook that is running has no file, and the number that it was run under."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if label := shell and shell.compile.format_code_name(filename):
        return Place(Path(), line, int(re.sub(r"\D", "", label[1])))
    return locate(filename, line)


def as_written(filename: str) -> str:
    return "".join(linecache.getlines(filename))


class Code:
    """One file or cell. IPython's own syntax in it has been turned into Python."""

    def __init__(self, filename: str, text: str) -> None:
        self.filename, self.text, self.lines = filename, text, lines_of(text)
        self.tree = ast.parse(text)
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }
        self._starts = [0, *accumulate(map(len, self.lines))]

    @cached_property
    def statements(self) -> dict[int, ast.stmt]:
        """By first line. Of `if x: y`, it is the `if`."""
        found = (node for node in ast.walk(self.tree) if isinstance(node, ast.stmt))
        return {node.lineno: node for node in reversed(list(found))}

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.lines)

    def statement_at(self, line: int) -> ast.stmt | None:
        return self.statements.get(max((n for n in self.statements if n <= line), default=0))

    def span(self, node: Any) -> Span:
        def offset(line: int, column: int) -> int:  # columns count bytes
            return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def line_span(self, first: int, last: int) -> Span:
        return self._starts[first - 1], self._starts[last]

    def of(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes that hold it, the innermost first."""
        while node in self.parents:
            yield (node := self.parents[node])

    def is_looped(self, node: Any) -> bool:
        """Whether it is a loop, or stands in one."""
        return any(isinstance(each, LOOPS) for each in (node, *self.around(node)))

    def scope_of(self, node: ast.AST) -> ast.FunctionDef | ast.Module:
        return next(outer for outer in self.around(node) if isinstance(outer, SCOPES))


def code_of(filename: str, draft: Draft) -> Code:
    """Empty if the source cannot be had."""
    return _parsed(filename, draft.get(filename) or as_written(filename))


@lru_cache(maxsize=32)
def _parsed(filename: str, text: str) -> Code:
    try:
        return Code(filename, as_python(text).removesuffix("\n") + "\n")
    except (SyntaxError, ValueError, RecursionError):
        return Code(filename, "")


def parts(statement: ast.stmt) -> list[ast.AST]:
    """The nodes of a statement, without the statements inside it."""
    found: list[ast.AST] = [statement]
    for part in found if not isinstance(statement, ast.FunctionDef | ast.ClassDef) else ():
        found += (c for c in ast.iter_child_nodes(part) if not isinstance(c, ast.stmt))
    return found


def last_line(statement: ast.stmt) -> int:
    """Of a statement without the statements inside it."""
    nodes = (node for node in parts(statement) if isinstance(node, ast.expr))
    return max((node.end_lineno or 0 for node in nodes), default=statement.lineno)


def is_variable(node: ast.AST) -> bool:
    """Whether it is a name, perhaps with dots."""
    return isinstance(node, ast.Name) or (
        isinstance(node, ast.Attribute) and is_variable(node.value)
    )


def root_of(node: ast.expr) -> ast.expr:
    """`Q` of `Q[s][a]`."""
    return root_of(node.value) if isinstance(node, ast.Subscript) else node


def targets(statement: ast.stmt) -> list[ast.expr]:
    """What a statement assigns to, or changes by a method such as `append`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(changed))):
            return [changed]
    named = (n for n in parts(statement) if isinstance(n, ast.Name | ast.Attribute | ast.Subscript))
    return [node for node in named if isinstance(node.ctx, ast.Store)]


def reads(statement: ast.stmt) -> list[str]:
    """The variables that it reads. A table that it only stores in is not one."""
    filled = list(map(root_of, statement.targets)) if isinstance(statement, ast.Assign) else []
    nodes = (node for node in parts(statement) if node not in filled)
    named = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
    return [ast.unparse(n) for n in named if isinstance(n.ctx, ast.Load) and is_variable(n)]


@lru_cache(maxsize=64)
def locals_of(scope: ast.FunctionDef | ast.Module) -> set[str]:
    nodes = list(ast.walk(scope)) if isinstance(scope, ast.FunctionDef) else []
    stored = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    shared = (name for node in nodes if isinstance(node, ast.Global) for name in node.names)
    return {*stored, *(node.arg for node in nodes if isinstance(node, ast.arg))} - {*shared}


def uses(node: ast.AST) -> set[str]:
    """What a statement reads, but for a variable that it only updates."""
    if not isinstance(node, ast.stmt):
        return set()
    updated = [root_of(node.target)] if isinstance(node, ast.AugAssign) else []
    return set(reads(node)).difference(map(ast.unparse, updated))
