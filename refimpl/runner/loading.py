"""Loads a function or class from users' code, without running their training."""

import builtins
import re
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from refimpl.errors import InputError
from refimpl.files.source import naming, suggestion
from refimpl.runner.errors import describe_error
from refimpl.runner.outline import Outline, lays_groundwork
from refimpl.runner.source import Source, read_source
from refimpl.runner.specs import how_to_name, is_file, split
from refimpl.runner.stand_ins import StandIn
from refimpl.runner.statements import Statement

Note = Callable[[str], None]
Failures = dict[Statement, str]


def load(spec: str, note: Note = lambda _: None, start: Path = Path()) -> Callable[..., Any]:
    """The function or class that `file.py:name`, `notebook.ipynb:name` or `module:name` names.

    Args:
        spec: The place and the name.
        note: Is told of each statement that was left out and may matter.
        start: The folder at which a relative path begins.
    """
    place, name = split(spec)
    if not name:
        raise InputError(f"{spec!r} names no function: {how_to_name(spec)}")
    if is_file(place):
        source = read_source(place, start)
        with naming(Path(place)):
            return load_from(source, name, note)
    sys.path.insert(0, str(Path.cwd()))
    try:
        module = import_module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"loading {place} raised {describe_error(error)}") from None
    own = [k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__]
    with naming(Path(place)):
        return _callable_in(module, name, own)


def load_from(source: Source, name: str, note: Note = lambda _: None) -> Callable[..., Any]:
    """The function or class called `name`, as it stands when the file first uses it.

    Only the statements that it needs are run, in a new module. `name` may have dots.
    """
    outline, module, target = Outline(source), source.module(), name.partition(".")[0]
    end = outline.first_use(target)
    needed, extra = _selected(outline, target)
    failures = _run([s for s in source.statements if s in needed or s in extra], module)
    for wanted in (target, *sorted(_read_by(needed) - {target})):
        setters = outline.setters[wanted]
        undefined = wanted not in vars(module) and not hasattr(builtins, wanted)
        if spoilt := _spoilt(wanted, [s for s in setters if s in needed], failures):
            raise InputError(failures[_cause(spoilt, failures, module)])
        if undefined and (left := [s for s in setters if wanted in s.binds and s not in needed]):
            raise InputError(
                f"{target} needs the global {wanted!r}, which only {left[0].place} sets. "
                "That is training or follows it, and is not run: make it a parameter"
            )
        for s in failures if undefined else ():
            if lays_groundwork(s) and (not s.text or wanted in re.findall(r"\w+", s.text)):
                raise InputError(failures[s])
        for s in setters:
            if s in outline.training and s in source.statements[:end]:
                note(f"It uses {wanted!r} as it is without the loop at {s.place}.")
    skipped = [s for s in source.statements if s in outline.looping - needed - extra and not s.main]
    if skipped and not source.is_notebook:
        note(f"The script starts to train at {skipped[0].place}. Only what {target} needs ran.")
    return _callable_in(module, name, source.definitions)


def defining(source: Source, name: str) -> list[Statement]:
    """The statements that `load_from` runs."""
    needed, extra = _selected(Outline(source), name.partition(".")[0])
    return [s for s in source.statements if s in needed or s in extra]


def _selected(outline: Outline, target: str) -> tuple[set[Statement], set[Statement]]:
    """The statements that the target needs, and those that may matter to them."""
    end = outline.first_use(target)
    needed = outline.needed({target}, end, outline.training)
    extra = outline.side_effects(needed, end)
    return needed, extra | outline.needed(_read_by(extra), end, outline.looping)


def _read_by(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.reads}


def _run(statements: Iterable[Statement], module: ModuleType) -> Failures:
    """Goes on after an error, as one does in Jupyter. Returns what went wrong with each."""
    failures = {}
    for statement in statements:
        try:
            statement.run(module)
        except (Exception, SystemExit) as error:
            words = f"loading {statement.place} raised {describe_error(error)}"
            if isinstance(error, SystemExit) and "--args" not in words:
                words += ". It is given only the arguments in --args and the answers in --input"
            failures[statement] = statement.error or words
    return failures


def _spoilt(name: str, setters: list[Statement], failures: Failures) -> Statement | None:
    """The first of these statements to fail since the name was last defined afresh."""
    spoilt = None
    for statement in setters:
        if statement in failures:
            spoilt = spoilt or statement
        elif name in statement.binds - statement.reads or name == vars(statement.node).get("name"):
            spoilt = None
    return spoilt


def _cause(failed: Statement, failures: Failures, module: ModuleType) -> Statement:
    """The earlier failure that left undefined what this statement reads, or else itself."""
    lacking = failed.reads - set(vars(module))
    first = next(s for s in failures if s is failed or s.binds & lacking)
    return failed if first is failed else _cause(first, failures, module)


def _callable_in(module: ModuleType, name: str, defined: list[str]) -> Callable[..., Any]:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            listed = f" It has {', '.join(defined[:12])}" if defined else ""
            raise InputError(f"it defines no {name!r}.{suggestion(part, defined) or listed}")
        found = getattr(found, part)
    if isinstance(found, StandIn):
        raise InputError(found.__why__)
    if not callable(found):
        raise InputError(f"{name} is no function or class: its type is {type(found).__name__}")
    candidate: Callable[..., Any] = found
    return candidate
