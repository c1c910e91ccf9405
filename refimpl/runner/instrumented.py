"""Runs a program's statements, and the modules of its own that it imports, in a rewritten form."""

import __future__

import ast
import pickle
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

from refimpl.runner.errors import is_users
from refimpl.runner.old_numpy import with_old_numpy
from refimpl.runner.statements import Statement
from refimpl.runner.watch.loops import Halt

LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


def instrument(
    rewrite: Callable[[ast.Module, str], ast.Module],
    seconds: float,
    codes: dict[object, CodeType] | None = None,
    imported: Callable[[ast.Module], object] = id,
) -> Callable[[Statement], Statement]:
    """From now on, users' modules are imported as `rewrite(tree, filename)` makes them.

    `Halt` is raised after `seconds` of processor time. Returns what rewrites a statement.
    `codes` keeps what was compiled for later runs, and `imported` is shown each module's tree.
    """
    ordinary, known = SourceFileLoader.get_code, {} if codes is None else codes

    def compiled(tree: ast.Module, filename: str, key: object, flags: int = 0) -> CodeType:
        if (filename, key) not in known:
            copy = pickle.loads(pickle.dumps(tree))  # several times quicker than `deepcopy`
            tree = with_old_numpy(_with_harmless_rendering(rewrite(copy, filename)))
            flags &= LAZY_ANNOTATIONS
            known[filename, key] = compile(tree, filename, "exec", flags, dont_inherit=True)
        return known[filename, key]

    def get_code(loader: Any, name: str) -> CodeType | None:
        if not is_users(loader.path):
            return ordinary(loader, name)
        imported(tree := ast.parse(text := loader.get_data(loader.path), loader.path))
        return compiled(tree, loader.path, text)

    def rewritten(statement: Statement) -> Statement:
        tree, plain = ast.Module([statement.node], []), statement.code
        code = compiled(tree, statement.place.filename, plain, plain.co_flags)
        return replace(statement, code=code)

    def out_of_time(_: int, frame: FrameType | None) -> None:
        """Between two statements nothing would catch it, so it waits for the timer's next tick."""
        if any(f.f_code is Statement.run.__code__ for f, _ in walk_stack(frame)):
            raise Halt

    _forget_users_modules()
    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    signal.signal(signal.SIGPROF, out_of_time)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    return rewritten


def _with_harmless_rendering(tree: ast.Module) -> ast.Module:
    """No picture is shown, so an error in drawing one need not end the run."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef) and node.name.lstrip("_").startswith("render"):
            handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
            node.body = [ast.copy_location(ast.Try(node.body, [handler], [], []), node)]
    return tree


def _forget_users_modules() -> None:
    """Those that were imported before the fork are not rewritten, and may have been used."""
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        folders = getattr(spec and spec.submodule_search_locations, "_path", ())  # a namespace's
        if spec and any(map(is_users, [spec.origin] if spec.has_location else folders)):
            del sys.modules[name]
