"""A script or a notebook, read as a list of compiled top-level statements."""

import __future__

import ast
import linecache
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Self

from refimpl.errors import InputError
from refimpl.files.source import naming, read_bytes
from refimpl.runner import scratch
from refimpl.runner.errors import describe_error
from refimpl.runner.notebooks import as_python, file_run_by, read_cells
from refimpl.runner.stand_ins import NOTEBOOK_BUILTINS, answers
from refimpl.runner.statements import Place, Statement

MAX_SCRIPT_BYTES = 2**24
MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")
LAZY_ANNOTATIONS = re.compile(r"^from __future__ import .*\bannotations\b", re.M)


@dataclass(frozen=True)
class Source:
    """The code of one file.

    Attributes:
        path: The user's own file, as an absolute path.
        cells: The text of each code cell by its number. A script is one cell, numbered None.
        arguments: Its command line.
        answers: What its calls of `input` return, in order.
    """

    path: Path
    cells: Mapping[int | None, str]
    arguments: tuple[str, ...] = field(default=(), kw_only=True)
    answers: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def is_notebook(self) -> bool:
        return None not in self.cells

    def edited(self, text: str, cell: int | None = None) -> "Source":
        """The same source with `text` in place of that cell, or of the whole script."""
        return replace(self, cells={**self.cells, cell: text})

    def run_as(self, other: "Source") -> Self:
        """The same source with the arguments and the answers of `other`."""
        return replace(self, arguments=other.arguments, answers=other.answers)

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """The top-level statements in order, with those of a `%run` file in place of that line.

        A script that is not Python raises `InputError`. Such a cell becomes one statement, which
        raises it only when it is run.
        """
        with warnings.catch_warnings(action="ignore"):
            return tuple(self._statements(frozenset([self.path])))

    @property
    def definitions(self) -> list[str]:
        """The names of the functions and classes that the file defines, in order. Nothing runs."""
        nodes = (statement.node for statement in self.statements)
        return list({n.name: 0 for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)})

    def module(self, main: bool = False) -> ModuleType:
        """An empty module to run the statements in, with the file's folder on `sys.path`.

        With `main` it replaces `__main__`. Otherwise its name is one that hides no other module.
        """
        module = ModuleType("__main__" if main else f"<{self.path}>".replace(".", "_"))
        vars(module).update(NOTEBOOK_BUILTINS, __file__=str(file := scratch.copy_of(self.path)))
        sys.modules[module.__name__] = module  # dataclasses and pickle look it up
        if main:  # the folder of a module that was loaded before may hide one of the script's
            sys.path[:] = [x for x in sys.path if scratch.original_of(Path(x)) == Path(x)]
        sys.path.insert(0, str(file.parent))
        if self.arguments or self.answers:
            sys.argv, answers[:] = [file.name, *self.arguments], self.answers
        top = next(f for f in file.parents if not (f.parent / "__init__.py").exists() or not f.name)
        module.__package__ = ".".join(file.parent.relative_to(top.parent).parts)
        # For relative imports, and for those that start at the root of a repository.
        sys.path.extend(map(str, top.parents[: scratch.FOLDERS_ABOVE]))
        for cell, text in self.cells.items():  # for tracebacks and `inspect.getsource`
            name = Place(self.path, 1, cell).filename
            linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        return module

    def _statements(self, running: frozenset[Path]) -> Iterator[Statement]:
        lazy = any(map(LAZY_ANNOTATIONS.search, self.cells.values()))
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag * lazy
        for cell, text in self.cells.items():
            start = Place(self.path, 1, cell)
            try:
                tree = ast.parse(as_python(text) if cell else text, start.filename)
                found = [Statement.of(node, start, flags, main) for node, main in _flat(tree)]
            except (SyntaxError, ValueError, RuntimeError, MemoryError) as error:
                if cell is None:
                    python = "Python {}.{}".format(*sys.version_info)
                    raise InputError(f"{_unreadable(error, start)}, as {python} reads it") from None
                found = [Statement.broken(text, start, _unreadable(error, start))]
            for statement in found:
                if name := file_run_by(statement.node):
                    yield from self._run_file(name, statement.place, running)
                else:
                    yield statement

    def _run_file(self, name: str, place: Place, running: frozenset[Path]) -> Iterator[Statement]:
        try:
            other = read_source(name if Path(name).suffix else f"{name}.py", self.path.parent)
            if other.path not in running:
                yield from other._statements(running | {other.path})
        except InputError as error:
            yield Statement.broken("", place, f"{place}: {error}")


def read_source(path: str | Path, start: Path = Path()) -> Source:
    """Read a `.py` or `.ipynb` file. A relative path begins at `start`."""
    with naming(Path(path)):
        file = (start / path).resolve()
        if file.suffix.lower() == ".ipynb":
            return Source(file, read_cells(file))
        try:
            return Source(file, {None: decode_source(read_bytes(file, MAX_SCRIPT_BYTES))})
        except (SyntaxError, UnicodeDecodeError, LookupError):
            raise InputError("this is not UTF-8 text; save the file as UTF-8") from None


def locate(filename: str, line: int) -> Place:
    """The place in the user's own files of a frame's `co_filename` and line number."""
    if in_cell := re.fullmatch(r"(.*), cell (\d+)", filename, re.S):
        return Place(Path(in_cell[1]), line, int(in_cell[2]))
    return Place(scratch.original_of(Path(filename)), line)


def _flat(tree: ast.Module) -> Iterator[tuple[ast.stmt, bool]]:
    """Each statement, and whether it stands under `if __name__ == "__main__":`."""
    for node in tree.body:
        if isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) in MAIN_TESTS:
            yield from ((inner, True) for inner in node.body)
        else:
            yield node, False


def _unreadable(error: Exception, start: Place) -> str:
    if isinstance(error, SyntaxError) and error.filename == start.filename:
        return describe_error(error).replace(f"{start.path.name}, cell", "cell", 1)
    return (
        f"{Path(start.filename).name} cannot be parsed: {str(error) or 'it is nested too deeply'}"
    )
