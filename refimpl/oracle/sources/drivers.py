"""Finds the scripts and notebooks that run a module, so that it can be watched as they do."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from refimpl.errors import InputError
from refimpl.oracle.binding.agents import CLOSES, OPENS, TRAINS
from refimpl.oracle.candidate.signature import parameters_of
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.sources.commands import invocations
from refimpl.oracle.sources.finding import MOST_SCRIPTS, Definition, definitions
from refimpl.oracle.sources.staging import VALUES
from refimpl.runner.old_gym import current_id
from refimpl.runner.scratch import FOLDERS_ABOVE, original_of
from refimpl.runner.source import Source, read_source
from refimpl.runner.statements import LOOPS, Statement

MOST_DRIVERS = 3
LISTED = r"(?: *\([^)]*|[^#\n]*)"  # imported names, in brackets or on one line
MADE = r"""^[^#\n]*\.make\(\s*["']([\w-]+-v\d+)["'](?![^)]*desc *=)"""
UNLIKELY = r"(?i)test|eval|play|plot|vis|gui|demo|render"  # in the name of a script that trains


@dataclass(frozen=True)
class Recast(Source):
    """A script in which `own` takes the place of each of its `rivals`."""

    own: Definition
    rivals: tuple[Definition, ...]

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        statements, cast = Source(self.path, self.cells).statements, (self.own, *self.rivals)
        names = {word for each in cast for word in (each.name, each.source.path.stem)}
        known = (k for k, s in enumerate(statements, 1) if _provides(s.node) & names)
        at, places = max(known, default=0), [(str(x.source.path), x.name) for x in cast]
        call = Source(self.path, {None: f"import {__name__} as __; __.recast(*{places!r})"})
        return (*statements[:at], *call.statements, *statements[at:])


def drivers(source: Source) -> Iterator[Source]:
    """The likeliest few, and the file itself if it has a command line.

    A script comes again with its arguments, and with this file's agent in place of another.
    """
    near = list(_importing(source))
    further = (each for other in near if not _runs(other) for each in _importing(other))
    scripts = {each.path: each for each in (*near, *further) if _runs(each)}
    learners = {each.name for each in definitions(source)}

    def doubts(script: Source) -> tuple[bool, bool]:
        used = {name for statement in script.statements for name in statement.reads}
        return learners.isdisjoint(used), bool(re.search(UNLIKELY, script.path.stem))

    yield from invocations(source, source)
    ranked = sorted(scripts.values(), key=doubts)
    for script in (each.run_as(source) for each in ranked[:MOST_DRIVERS]):
        yield from (script, *invocations(script, source))
        yield from filter(None, (recasting(script, each) for each in definitions(source)[:1]))


def problem_of(source: Source) -> str | None:
    """The one Gymnasium id that the file makes, or else that the files which import it do."""
    for files in ([source], _importing(source)):
        texts = (text for each in files for text in each.cells.values())
        if made := {current_id(id) for text in texts for id in re.findall(MADE, text, re.M)}:
            return made.pop() if len(made) == 1 else None
    return None


def recasting(script: Source, own: Definition) -> Recast | None:
    """The script with `own` in place of each class or function that is called in the same way."""
    others = [own.source]
    for name in sorted({name for s in script.statements for name in _provides(s.node)}):
        with suppress(InputError):
            others += [read_source(f"{name}.py", own.source.path.parent)]
    ours, found = _methods(own), (each for other in others for each in definitions(other))
    lessons = {name for name, roles in ours.items() if "reward" in roles or not name}
    lessons = lessons or {name for name in ours if re.search(TRAINS, name)}
    hooks = {name for name in ours if re.search(OPENS, name) or re.search(CLOSES, name)}
    rivals = tuple(
        each
        for each in found
        if not any(getattr(part, "id", "") == each.name for part in own.parts)
        and each.name != own.name
        and (isinstance(own.node, ast.ClassDef) or _is_akin(own, each))
        and hooks <= (theirs := _methods(each)).keys()
        and any(ours[name] == theirs.get(name) for name in lessons)
    )
    return Recast(script.path, script.cells, own, rivals).run_as(script) if rivals else None


def recast(own: tuple[str, str], *rivals: tuple[str, str]) -> None:
    """Each is a file and a name. A constructor's arguments are handed on by their meaning."""
    modules = (vars(each) for each in list(sys.modules.values()) if inspect.ismodule(each))
    files = {str(original_of(Path(m.get("__file__") or "").absolute())): m for m in modules}
    ours = files[own[0]][own[1]]

    def make(rival: type, *arguments: Any, **options: Any) -> Any:
        given = inspect.signature(vars(rival).get("__init__", ours.__init__))
        named = given.bind(None, *arguments, **options).arguments
        offered = {role_of(word) or word: value for word, value in named.items()}
        wanted = {p.name: role_of(p.name) or p.name for p in parameters_of(ours)}
        needed = {p.name for p in parameters_of(ours) if p.default is p.empty}
        usual = {word: VALUES.get(wanted[word]) for word in needed}
        return ours(**usual | {w: offered[role] for w, role in wanted.items() if role in offered})

    for file, name in rivals:
        with suppress(KeyError):
            if inspect.isclass(ours):
                files[file][name].__new__ = make
            else:
                files[file][name] = ours


def _is_akin(own: Definition, other: Definition) -> bool:
    """Whether two functions of one file both say that they learn, or both that they plan."""
    used = other.source is own.source and not other.is_idle
    return used and bool(own.claims and other.claims) and own.plans == other.plans


def _importing(source: Source) -> Iterator[Source]:
    """Beside it or below. Further off, a script must name its folder too."""
    file = source.path.parent if source.path.stem == "__init__" else source.path.with_suffix("")
    names = "|".join(map(re.escape, [file.name, *source.definitions]))
    plain = rf"(from|import) +([\w., ]*[., ])?{re.escape(file.name)}\b"
    loaded = rf"""{plain}|[^#\n]*["']{re.escape(source.path.name)}["']"""  # as by importlib
    searches = [(file.parent, "*", loaded), (file.parent, "*/*", rf"sys\.path(?s:.*)^{plain}")]
    for root in file.parents[1:FOLDERS_ABOVE]:
        package = re.escape(".".join(file.parent.relative_to(root).parts))
        inner = rf"\.{re.escape(file.name)}| +import\b{LISTED}\b({names})"
        whole = rf"(from|import) +(\w+\.)*{package}({inner})\b"
        added = rf"sys\.path.*\b{re.escape(file.parent.name)}\b(?s:.*)^{plain}"
        searches += [(root, pattern, f"{whole}|{added}") for pattern in ("*", "*/*")]
    for folder, pattern, imports in searches:
        paths = (path for kind in (".py", ".ipynb") for path in folder.glob(pattern + kind))
        for path in sorted(islice(paths, MOST_SCRIPTS)):
            with suppress(InputError):
                text = "\n".join((other := read_source(path)).cells.values())
                if path != source.path and re.search(rf"^\s*({imports})", text, re.M):
                    yield from [other] * bool(other.statements)


def _runs(script: Source) -> bool:
    """Whether it does more than define things."""
    own = set(script.definitions)
    doing = (s for s in script.statements if not isinstance(s.node, ast.ClassDef))
    imported = {n for s in script.statements if _provides(s.node) for n in s.binds}
    return any(
        s.main or isinstance(s.node, LOOPS) or (s.calls and s.reads & (own | imported))
        for s in doing
    )


def _provides(node: ast.stmt) -> set[str]:
    """The modules, classes and functions that an import or a definition names."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return set(re.findall(r"\w+", ast.unparse(node)))
    return {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else set()


def _methods(kind: Definition) -> dict[str, list[str]]:
    """What each of its own methods takes, or under "" what the function does."""
    if isinstance(kind.node, ast.FunctionDef):
        return {"": [word.arg for word in kind.node.args.args]}
    return {
        f.name: [role_of(word.arg) or word.arg for word in f.args.args]
        for f in kind.node.body
        if isinstance(f, ast.FunctionDef)
    }
