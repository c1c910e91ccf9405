"""Writes the call that a file lacks, so that what it only defines can be watched."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import gymnasium

from refimpl.errors import InputError
from refimpl.oracle.binding.agents import TRAINS
from refimpl.oracle.binding.forms import APIS
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.sources.finding import MOST_SCRIPTS, Definition, definition_of
from refimpl.oracle.sources.rehearsal import PROBLEM, SETTINGS
from refimpl.runner.loading import defining
from refimpl.runner.scratch import FOLDERS_ABOVE
from refimpl.runner.source import Source, read_source
from refimpl.runner.statements import Statement, callees

VALUES = {**SETTINGS, "least-epsilon": 0.1, "least-alpha": 0.1, "threshold": 1e-6, "cap": 1000}
OTHERS = {
    r"env_?(id|name)": PROBLEM,
    r"\w*(episode|iter|epoch)\w*": 1000,
    r"(num|total|max)_?steps": 3000,
    r"n_?(0|o|zero)": 100,
    r"steps|\w*truncat\w*": 3,
    r"verbose|render|plot|show|debug": False,
}
LENGTH = r"(num|total|n|max)\w*steps|\w*(iter(ation)?s?|rounds|trials|episodes\w*)"
FACTOR = r"(\*=|(?:eps|alpha|lr)\w* \*) [\w.]*{0}|{0} \*\*"  # how a decay by a factor is used
LAKE = "frozen_lake()"


@dataclass(frozen=True)
class Staged(Source):
    """The statements in `needed`, which may be from several files, and then `call`."""

    needed: tuple[tuple[Source, str], ...]
    call: str

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        own = Source(self.path, self.cells)  # which may have been edited
        sources = {source.path: source for source, _ in self.needed} | {self.path: own}
        wanted = {s for source, name in self.needed for s in defining(sources[source.path], name)}
        found = (s for source in sources.values() for s in source.statements if s in wanted)
        text = f"from {__name__} import frozen_lake; " * (LAKE in self.call) + self.call
        return (*found, *Source(self.path, {None: text}).statements)


def staged(definition: Definition) -> Staged | None:
    """A program that calls it, or None if some parameter's value cannot be guessed."""
    writer = _Writer(definition)
    with suppress(LookupError):
        call = writer.call(definition)
        if isinstance(definition.node, ast.ClassDef):
            methods = _methods(definition)
            words = f"^{definition.method}$" if definition.method else f"{TRAINS}|iterat|execut"
            entries = [f for f in methods if re.search(words, f.name) and _loops(f)]
            called = callees(part for f in entries for part in ast.walk(f))
            entries.sort(key=lambda f: (f.name in called, "step" in f.name))  # the outermost
            call += "".join(f".{f.name}({writer.arguments(f)})" for f in entries[:1])
        source, text = definition.source, "; ".join([*writer.lines, call])
        return Staged(source.path, source.cells, tuple(writer.needed), text).run_as(source)
    return None


def usual_binding(definition: Definition) -> dict[str, str]:
    """For code that no probe could call: how long it is to train, and the API that it unpacks."""
    functions = (p for p in ast.walk(definition.node) if isinstance(p, ast.FunctionDef))
    words = (word for f in functions for word in _required(f) if not role_of(word))
    binding = {word: "3000" for word in words if re.fullmatch(LENGTH, word, re.I)}
    for part in definition.parts:
        match part:
            case ast.Assign([ast.Tuple(items)], ast.Call(ast.Attribute(_, "step"))):
                binding |= {"env-api": APIS[5 - len(items)]} if len(items) in (3, 4) else {}
    return binding


def _required(function: ast.FunctionDef) -> list[str]:
    words = [each.arg for each in function.args.args]
    return [word for word in words[: len(words) - len(function.args.defaults)] if word != "self"]


def frozen_lake() -> object:
    """A model for a planner that has none. Its episodes end in a state that goes on."""
    env = gymnasium.make(PROBLEM).unwrapped
    for outcomes in (each for row in vars(env)["P"].values() for each in row.values()):
        outcomes[:] = [(p, 0 if end else s, r - 0.25, end) for p, s, r, end in outcomes]
    vars(env).update(nS=16, nA=4, env=env)
    return env


class _Writer:
    def __init__(self, definition: Definition) -> None:
        self.definition, self.source = definition, definition.source
        self.needed: list[tuple[Source, str]] = []
        self.lines: list[str] = []
        self.offers: dict[str, str] = {}  # the attributes of its environment

    def call(self, made: Definition) -> str:
        self.needed.append((made.source, made.name))
        makers = (f for f in _methods(made) if f.name == "__init__" and not f.args.vararg)
        function = made.node if isinstance(made.node, ast.FunctionDef) else next(makers, None)
        return f"{made.name}({self.arguments(function) if function else ''})"

    def arguments(self, function: ast.AST) -> str:
        assert isinstance(function, ast.FunctionDef)
        lengths = (each.arg for each in function.args.args if role_of(each.arg) == "episodes")
        words = dict.fromkeys([*_required(function), *lengths])  # a default may be too few
        return ", ".join(f"{word}={self._value(word)}" for word in words)

    def _value(self, word: str) -> str:
        role = role_of(word) or ""
        if any(word in s.binds for s in self.source.statements):
            self.needed.append((self.source, word))
            return word
        if role in VALUES:
            return repr(VALUES[role])
        if role == "decay":
            texts = map(ast.unparse, self.definition.reach.values())
            return "0.999" if any(re.search(FACTOR.format(word), x) for x in texts) else "0.001"
        if found := [x for words, x in OTHERS.items() if re.fullmatch(words, word, re.I)]:
            return repr(found[0])
        return self.offers.get(word) or self._environment(word)

    def _environment(self, word: str) -> str:
        """An object of the first class in sight that has all that the code asks of `word`."""
        inherited = (part for f in _methods(self.definition) for part in ast.walk(f))
        uses = (p for p in (*self.definition.parts, *inherited) if isinstance(p, ast.Attribute))
        held = word, f"self.{word}", f"self.{role_of(word)}"
        asked = {p.attr for p in uses if ast.unparse(p.value) in held}
        bases = getattr(self.definition.node, "bases", ())
        kin = {self.definition.name, *map(ast.unparse, bases)}
        for other in _classes(self.source) if asked and not self.offers else ():
            if other.name not in kin and not other.claims and asked <= (has := _members(other)):
                self.offers = {word: word}
                self.lines.append(f"{word} = {self.call(other)}")
                self.offers |= {name: f"{word}.{name}" for name in has - {word}}
                return word
        if "P" in asked or role_of(word) == "P":
            return LAKE + ".P" * (not asked)
        if asked or role_of(word):
            raise LookupError(word)
        return "None"  # which does if it has no part in the training


def _methods(kind: Definition) -> list[ast.FunctionDef]:
    """Those of a class and then of its bases, which may be in other files."""
    if not isinstance(node := kind.node, ast.ClassDef):
        return []
    names = {ast.unparse(base).rpartition(".")[2] for base in node.bases} - {
        "ABC",
        "object",
        node.name,
    }
    bases = {x.name: x for x in [*_classes(kind.source)][::-1] if x.name in names} if names else {}
    own = [f for f in node.body if isinstance(f, ast.FunctionDef)]
    return own + [f for base in bases.values() for f in _methods(base)]


def _loops(function: ast.FunctionDef) -> bool:
    return any(isinstance(part, ast.For | ast.While) for part in ast.walk(function))


def _members(kind: Definition) -> set[str]:
    names = (getattr(p, "name", None) or getattr(p, "attr", None) for p in kind.parts)
    stored = (p.id for p in kind.parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store))
    return {*filter(None, names), *stored}


def _classes(source: Source) -> Iterator[Definition]:
    """Those of the file, of the files beside it, and of the project from which it imports."""
    text, folder = "\n".join(source.cells.values()), source.path.parent
    imported = re.findall(r"^(?:from|import) +(\w+)", text, re.M)
    searches = [(folder, "*.py"), (folder, "*/*.py"), (folder.parent, "[se][rn][cv]*/*.py")]
    for root in source.path.parents[1:FOLDERS_ABOVE]:
        if any((root / name).is_dir() or (root / f"{name}.py").exists() for name in imported):
            searches += [(root, "*.py"), (root, "*/*.py")]
    paths = (path for root, form in searches for path in sorted(root.glob(form)))
    for path in islice(dict.fromkeys([source.path, *paths]), MOST_SCRIPTS):
        with suppress(InputError):
            other = source if path == source.path else read_source(path)
            if any("class " in cell for cell in other.cells.values()):
                found = (definition_of(other, name) for name in other.definitions)
                yield from (x for x in found if x and isinstance(x.node, ast.ClassDef))
