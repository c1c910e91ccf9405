"""Finds the functions and classes of a file that learn or plan. Nothing is run."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from refimpl.errors import InputError
from refimpl.oracle.algorithms import NAMES, PLANNERS, RETURNS
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.binding.agents import LEARNS
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.judge.subjects import suiting
from refimpl.runner.source import Source, read_source
from refimpl.runner.statements import callees

MOST_SCRIPTS = 200
NONZERO = r"-?([1-9]|0\.\d*[1-9])"
HIGH = r"0?\.[6-9]"
Node = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True, eq=False)
class Definition:
    """A function or class. `method` is given where a class has one for each algorithm."""

    source: Source
    node: Node
    method: str = ""

    @property
    def name(self) -> str:
        return self.node.name

    @cached_property
    def reach(self) -> dict[str, Node]:
        """Itself, the file's definitions that it names, those that they name, and so on."""
        nodes, found = _nodes(self.source), [self.node]
        for node in found:  # which grows
            names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
            found += [
                other for name, other in nodes.items() if name in names and other not in found
            ]
        return {node.name: node for node in found}

    @cached_property
    def parts(self) -> list[ast.AST]:
        return [part for node in self.reach.values() for part in ast.walk(node)]

    @cached_property
    def claims(self) -> list[str]:
        """The algorithms that its name, or that of its update, stands for, the likeliest first."""
        roles = {role_of(part.arg) for part in ast.walk(self.node) if isinstance(part, ast.arg)}
        helpers = (name for name, node in self.reach.items() if _is_taught(node))
        words = (self.method, self.name, *helpers)
        names = suiting(next(filter(None, map(claimed, words)), []), roles)
        titled = claimed(self.source.path.stem)[:1]  # `sarsa` may be short for the file's own kind
        names += [x for x in titled if names and names[0] in x and x not in names and x in NAMES]
        return [] if self.plays and PLANNERS.issuperset(names) else names

    @property
    def plans(self) -> bool:
        return bool(PLANNERS.intersection(self.claims))

    @property
    def plays(self) -> bool:
        return "step" in callees(self.parts)

    @property
    def is_idle(self) -> bool:
        """Whether nothing in its file names it."""
        parts = (part for each in self.source.statements for part in ast.walk(each.node))
        named = (getattr(part, "id", None) or getattr(part, "attr", None) for part in parts)
        return (self.method or self.name) not in named

    @property
    def ignored(self) -> ast.arg | None:
        """A parameter for γ or λ that its function never reads."""
        for function in (p for p in ast.walk(self.node) if isinstance(p, ast.FunctionDef)):
            read = {p.id for p in ast.walk(function) if isinstance(p, ast.Name)}
            for word in function.args.args if self.method in ("", function.name) else ():
                if role_of(word.arg) in ("gamma", "lam") and word.arg not in read:
                    return word
        return None

    @property
    def greedy_chance(self) -> dict[str, str]:
        """Its ε with its default, if that is high and never falls: it may stand for 1 - ε."""
        lists = [part for part in self.parts if isinstance(part, ast.arguments)]
        pairs = (
            x for each in lists for x in zip(each.args[::-1], each.defaults[::-1], strict=False)
        )
        given = {word.arg: ast.unparse(default) for word, default in pairs}
        high = {w: x for w, x in given.items() if role_of(w) == "epsilon" and re.match(HIGH, x)}
        return {} if {"decay", "least-epsilon"} & set(map(role_of, given)) else high

    @property
    def improvised(self) -> set[str]:
        """The subjects of a report in which it may go its own way, and be right on its own problem.

        Its values are, if it works out a step size, or has a reward or a start state of its own.
        Its actions are, if its ε starts from a number of its own.
        """
        found = set()
        for part in self.parts:
            match part:
                case ast.Assign([target], value) if _role(target) == "reward":
                    found |= {"values"} if re.match(NONZERO, ast.unparse(value)) else set()
                case ast.Assign([target], ast.Constant()) if _role(target) == "state":
                    found.add("values")
                case ast.Assign([target], ast.Constant(start)) if _role(target) == "epsilon":
                    found |= set() if isinstance(start, bool) else {"actions"}
                case ast.Assign([target], ast.BinOp() | ast.Call()) | ast.AugAssign(target):
                    found |= {"values"} if _role(target) == "alpha" else set()
                case ast.BinOp(left, ast.Div()) if _role(left) == "alpha":
                    found.add("values")
                case ast.BinOp(ast.Constant(), ast.Sub(), right) if _role(right) == "least-epsilon":
                    found.add("actions")
        return found

    @property
    def is_of_interest(self) -> bool:
        if self.plans or RETURNS.intersection(self.claims):
            return True
        functions = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        taught = any(map(_is_taught, functions))
        stores = any(
            isinstance(part, ast.AugAssign | ast.Assign)
            and not isinstance(part.value, ast.Constant | ast.Call)
            for part in self.parts
        )
        loops = any(isinstance(part, ast.For | ast.While) for part in self.parts)
        if taught or (self.plays and stores) or (self.claims and (self.plays or loops)):
            return True
        roles = {role_of(part.arg) for part in ast.walk(self.node) if isinstance(part, ast.arg)}
        modelled = "P" in roles or any(getattr(part, "attr", "") == "P" for part in self.parts)
        settles = "threshold" in roles or any(
            isinstance(p, ast.While | ast.Break) for p in self.parts
        )
        return modelled and settles and "gamma" in roles


def definitions(source: Source) -> list[Definition]:
    """Those of the file or, if it has none, those that it imports from the files beside it.

    Those with a telling name come first, and a loop comes before the update that it calls.
    """
    found = list(_in(source))
    for node in () if found else (statement.node for statement in source.statements):
        if isinstance(node, ast.ImportFrom) and node.module:
            with suppress(InputError):
                other = read_source(f"{node.module.replace('.', '/')}.py", source.path.parent)
                names = {alias.name for alias in node.names}
                found += [each for each in _in(other) if {each.name, "*"} & names]
    return sorted(found, key=lambda each: (not each.claims, not each.plays, len(each.reach)))


def discounting(source: Source, *things: str) -> list[Definition]:
    """The functions that take a discount and one of these things, whatever they are called."""
    return [
        Definition(source, node)
        for node in _nodes(source).values()
        if isinstance(node, ast.FunctionDef)
        and "gamma" in (roles := {role_of(argument.arg) for argument in node.args.args})
        and roles.intersection(things)
    ]


def definition_of(source: Source, name: str) -> Definition | None:
    return Definition(source, node) if (node := _nodes(source).get(name)) else None


def _in(source: Source) -> Iterator[Definition]:
    for node in _nodes(source).values():
        inner = node.body if isinstance(node, ast.ClassDef) else []
        named = [f.name for f in inner if isinstance(f, ast.FunctionDef) and claimed(f.name)]
        if claimed(node.name)[:1] == ["optimal-values"] and not any(
            claimed(name) == claimed(node.name) for name in named
        ):
            named = []  # its evaluation is only a part of it
        for method in named or [""]:
            if (definition := Definition(source, node, method)).is_of_interest:
                yield definition


def _nodes(source: Source) -> dict[str, Node]:
    nodes = (statement.node for statement in source.statements)
    return {node.name: node for node in nodes if isinstance(node, Node)}


def _role(node: ast.expr) -> str | None:
    return role_of(getattr(node, "id", None) or getattr(node, "attr", "?"))


def _is_taught(node: ast.AST) -> bool:
    """Whether it is a function that learns from the step that it is given."""
    if not isinstance(node, ast.FunctionDef):
        return False
    words = [argument.arg for argument in node.args.args]
    roles = {role_of(word, words) for word in words}
    named = re.search(f"{LEARNS}|agent_step", node.name) or claimed(node.name)
    if named and words[:1] == ["self"] and roles & {"transition", "episode"}:
        return True
    return bool("reward" in roles and roles & {"state", "next_state"} and (named or _sets(node)))


def _sets(function: ast.FunctionDef) -> bool:
    """Whether it assigns to an entry of a table."""
    return any(
        isinstance(p, ast.Subscript) and isinstance(p.ctx, ast.Store) for p in ast.walk(function)
    )
