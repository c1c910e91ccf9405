"""What an edit has to work with: the variables of one function, and the text of its statements."""

import ast
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

from refimpl.oracle.repair.code import Code, Span, locals_of, parts, root_of, targets, uses
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.tracing import Kind

NUMBERS = (Kind.INTEGER, Kind.REAL)
OTHERS = 20
ORPHAN = 2.0  # the cost of leaving a variable unread, as right code seldom does
NAME = re.compile(r"(?:self\.)?[^\W\d]\w*")
ENDS = ("terminated", "truncated", "done")


class Edit(NamedTuple):
    """New text for some spans. The `cost` is higher, the rarer the slip that it would undo."""

    cost: float
    splices: tuple[tuple[Span, str], ...]
    family: object = None

    def apply(self, text: str) -> str:
        for (start, end), new in sorted(self.splices, reverse=True):
            text = text[:start] + new + text[end:]
        return text


@dataclass(eq=False)
class Scope:
    """A function that ran, or the top level of a file. `read` counts the `uses` of globals."""

    code: Code
    node: ast.FunctionDef | ast.Module
    kinds: dict[str, Kind]
    read: Counter[str]

    @cached_property
    def statements(self) -> list[ast.stmt]:
        found = (node for node in ast.walk(self.node) if isinstance(node, ast.stmt))
        own = (node for node in found if node is not self.node)
        return [node for node in own if self.code.scope_of(node) is self.node]

    @cached_property
    def stores(self) -> Counter[str]:
        """How many statements set or change each variable, other than to count with it."""
        found = (t for s in self.statements for t in targets(s))
        return Counter(ast.unparse(root_of(t)) for t in found if t not in self._counters)

    @cached_property
    def _counters(self) -> set[ast.AST]:
        loops = (n for n in self.code.parents if isinstance(n, ast.For | ast.comprehension))
        return {node for loop in loops for node in ast.walk(loop.target)}

    @cached_property
    def used(self) -> Counter[str]:
        """How many statements use each variable. For its own, only those within it count."""
        inside = Counter(name for s in ast.walk(self.node) for name in uses(s))
        return Counter({**self.read, **{name: inside[name] for name in locals_of(self.node)}})

    @cached_property
    def unread(self) -> set[str]:
        """The variables that are set and never used. A slip often leaves one behind."""
        idle = {name for name in self.variables(*Kind) if not self.used[name]}
        for loop in (node for node in self.code.parents if isinstance(node, ast.For)):
            idle.discard(ast.unparse(loop.target))  # it only counts
            unpacked = map(ast.unparse, getattr(loop.target, "elts", ()))
            idle |= (self.kinds.keys() & unpacked).difference(*map(uses, ast.walk(loop)))
        return {name for name in idle - {"info", "_"} if role(name) != "size"}

    @cached_property
    def settings(self) -> list[str]:
        """The numbers that none of its loops changes."""
        looped = filter(self.code.is_looped, self.statements)
        changing = {ast.unparse(target) for s in looped for target in targets(s)}
        return [name for name in self.variables(*NUMBERS) if name not in changing]

    @cached_property
    def fixed(self) -> set[str]:
        """The settings that come from outside a function, and need not come from its caller."""
        if isinstance(self.node, ast.Module):
            return set(self.settings)
        taken = self.node.args.args
        required = {each.arg for each in taken[: len(taken) - len(self.node.args.defaults)]}
        return set(self.settings) - required - set(self.stores)

    def variables(self, *kinds: Kind) -> list[str]:
        kinds = kinds or (Kind.FLAG, Kind.TABLE, *NUMBERS)
        return [name for name, kind in self._own if kind in kinds]

    @cached_property
    def _own(self) -> list[tuple[str, Kind]]:
        """The variables that it names, and of the others the few that are likeliest to be meant."""
        words = set(re.findall(r"\w+", ast.unparse(self.node)))
        plain = [name for name in sorted(self.kinds) if "[" not in name and name != "_"]
        others = sorted(set(plain) - words, key=lambda name: (role(name) == "x", name))
        return [(name, self.kinds[name]) for name in plain if name not in others[OTHERS:]]

    @cached_property
    def entries(self) -> list[str]:
        """Such as `Q[s][a]`, and the like with an index or a table that the code never reads."""
        found = [text for text, kind in self.kinds.items() if kind in NUMBERS and "[" in text]
        for name in self.unread & set(self.variables(Kind.INTEGER, Kind.KEY)):
            for table in {text.partition("[")[0] for text in found}:
                found += [f"{table}[{name}]", f"max({table}[{name}])"]
        for table in (x for x in self.variables(Kind.TABLE) if x in self.unread or role(x) == "Q"):
            keys = self.variables(Kind.INTEGER, Kind.KEY) * (table in self.unread)
            found += (table + index for index in (*self.indices, *map("[{}]".format, keys)))
        return sorted(set(found))

    @cached_property
    def offsets(self) -> list[ast.BinOp]:
        """The sums of whole numbers that it works out, such as `t + n`."""
        sums = (node for s in self.statements for node in parts(s) if isinstance(node, ast.BinOp))
        return [node for node in sums if self.kind(node) is Kind.INTEGER]

    @cached_property
    def indices(self) -> list[str]:
        """Such as `[s][a]`."""
        return sorted({text[text.index("[") :] for text in self.kinds if "[" in text})

    @cached_property
    def flags(self) -> list[str]:
        """The variables and the entries that may say whether an episode has ended."""
        named = [name for name in self.variables(Kind.TABLE, *NUMBERS) if role(name) in ENDS]
        found = ([name + index for index in self.indices] for name in named)
        plain = [name for name in named if self.kinds[name] is not Kind.TABLE]
        return [*self.variables(Kind.FLAG), *plain, *(entry for each in found for entry in each)]

    def kind(self, node: ast.AST) -> Kind | None:
        """None if the run did not show it."""
        match node:
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
                return Kind.FLAG
            case ast.Constant(int() | float() as number):
                return Kind.INTEGER if isinstance(number, int) else Kind.REAL
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                sides = {self.kind(left), self.kind(right)}
                return next((k for k in (Kind.TABLE, Kind.REAL, None) if k in sides), Kind.INTEGER)
            case ast.UnaryOp(_, operand):
                return self.kind(operand)
            case ast.Call():
                stored = getattr(self.code.parents[node], "targets", ())
                return self.kinds.get(ast.unparse(stored[0])) if stored else None
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self.kinds.get(ast.unparse(node))
        return Kind.OTHER

    def unlike(self, one: str, other: str) -> float:
        """From 0 to 1, by their roles or else by their spelling."""
        first, second = (self.code.usage.role(name).removesuffix("2") for name in (one, other))
        return 0.1 if first == second != "x" else unlikeness(one, other)

    def price(self, name: str) -> float:
        """What it costs to bring in a variable or an entry."""
        if not (unread := self.unread.intersection(re.findall(r"[\w.]+", name))):
            return 1.5 * ("." in name.removeprefix("self."))
        return log(len(self.unread)) / 2 - (2.2 if unread.isdisjoint(self.settings) else 3)

    def rated(self, edit: Edit) -> Edit:
        """The same edit, at a cost that allows for how usual its lines become."""
        text, (spans, _) = self.code.text, zip(*edit.splices, strict=True)
        start, end = text.rfind("\n", 0, min(spans)[0]) + 1, text.find("\n", max(spans)[1])
        shifted = tuple(((a - start, b - start), new) for (a, b), new in edit.splices)
        new = Edit(0, shifted).apply(old := text[start:end])
        before, after = set(NAME.findall(old)), set(NAME.findall(new))
        orphans = sum(self.used[name] == 1 for name in before - after if name in self.kinds)
        orphans = max(0, orphans - len(self.unread & (after - before)))
        return edit._replace(cost=edit.cost + self.code.usage.cost(old, new) + ORPHAN * orphans)

    def replace(self, cost: float, *changes: tuple[ast.AST, str]) -> Edit:
        return Edit(cost, tuple((self.code.span(node), text) for node, text in changes))


@lru_cache(maxsize=4096)
def unlikeness(one: str, other: str) -> float:
    """From 0 to 1. `s` is much like `s2`, and `state` like `next_state`."""
    one, other = sorted((one.removeprefix("self."), other.removeprefix("self.")), key=len)
    if other.startswith(one) or other.endswith(one):
        return 0.1
    return 1 - SequenceMatcher(None, one, other).ratio()
