"""Edits of whole statements: one that is out of place, one too many, or one that is missing."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, permutations, product
from textwrap import dedent, indent
from typing import NamedTuple

from refimpl.oracle.repair.code import LOOPS, Span, reads
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.scope import NUMBERS, Edit, Scope
from refimpl.oracle.repair.tracing import Kind

MOST_MISSING = 60
EXITS = (ast.Return, ast.Break, ast.Continue)  # after which no statement would run
RESET = re.compile(r"\s*[\w.:[\]]+( = (0|\[|\{|\S*(zeros|set|dict))|clear)")
COPY = re.compile(r"[\w.]+ = [a-zA-Z][\w.]*")


class Slot(NamedTuple):
    """A place for a statement, before `line`. An `edge` is the start or the end of a block."""

    line: int
    margin: str
    neighbour: ast.stmt
    edge: bool
    holder: ast.AST

    @property
    def opens(self) -> bool:
        """Whether it is the first in a loop."""
        return isinstance(self.holder, LOOPS) and self.line <= self.neighbour.lineno


def slots(scope: Scope) -> list[Slot]:
    found = []
    for holder, part in product([scope.node, *scope.statements], ("body", "orelse")):
        block = getattr(holder, part, [])
        if block and block[0] in scope.statements and (margin := _margin(block[0], scope)) != "?":
            found.append(Slot(block[0].lineno, margin, block[0], True, holder))
            for one in (one for one in block if not isinstance(one, EXITS)):
                last = scope.code.statement_at(end := one.end_lineno or 0)
                shown = last if last in scope.statements else one
                found.append(Slot(end + 1, margin, shown or one, one is block[-1], holder))
    return found


def rearranged(statement: ast.stmt, scope: Scope, places: list[Slot]) -> Iterator[Edit]:
    """Moved to another line or another depth, taken out, or made a loop."""
    if (margin := _margin(statement, scope)) == "?":
        return
    first, last = statement.lineno, statement.end_lineno or 0
    span = scope.code.line_span(first, last)
    text, compound = scope.code.text[slice(*span)], last > first and hasattr(statement, "body")
    yield Edit(3.2 + compound, ((span, ""),))
    decays = any(role(name) == "lam" for name in reads(statement))  # these stray most often
    leaves = isinstance(statement, EXITS)
    for slot in places:
        closes = slot.edge and slot.line > slot.neighbour.lineno
        if not first < slot.line <= last and (closes or not leaves):
            low, high = (slot.line, first) if slot.line <= first else (last + 1, slot.line)
            passed = sum(low <= other.lineno < high for other in scope.statements)
            depth = abs(len(slot.margin) - len(margin)) / 8
            cost = 1.5 + compound - decays + 0.7 * passed**0.7 + depth
            cost = min(cost, 0.5 + depth) if slot.opens and depth and RESET.match(text) else cost
            nudge = passed + 2 * depth <= 1  # past one statement, or by one level
            cost += -1 if nudge else (not slot.edge) / 2
            yield Edit(cost, ((span, ""), _put(text, slot, scope)), nudge)
    for flag in scope.flags if not compound else ():
        for test in (f"not {flag}", flag):
            guarded = f"{margin}if {test}:\n{indent(text, '    ')}"
            yield Edit(5 + scope.price(flag) + (test == flag), ((span, guarded),))
    match statement:
        case ast.If(body=body, orelse=[]) if compound:
            inside = scope.code.text[slice(*scope.code.line_span(body[0].lineno, last))]
            yield Edit(3 + (len(body) > 1), ((span, indent(dedent(inside), margin)),))
            if not re.search(r"\b(break|continue|return)\b", inside):
                yield Edit(2, ((span, text.replace("if", "while", 1)),), "while")
        case ast.Assign([ast.Tuple() as names], ast.Subscript(items, ast.Constant())):
            head = f"{margin}for {scope.code.of(names)} in {scope.code.of(items)}:\n"
            for slot in (s for s in places if s.margin == margin and s.line > last + 1):
                body_span = scope.code.line_span(last + 1, slot.line - 1)
                body_text = indent(scope.code.text[slice(*body_span)], "    ")
                yield Edit(3, ((span, head), (body_span, body_text)))


def inserted(scope: Scope, places: list[Slot]) -> Iterator[tuple[Slot, Edit]]:
    likeliest = sorted(_missing(scope))[: 25 * MOST_MISSING]
    oddities = ((scope.code.usage.cost("", text), cost, text) for cost, text in likeliest)
    rated = ((cost + min(odd, 2.5 * odd), text) for odd, cost, text in oddities)  # a known line
    present = set(map(str.strip, scope.code.lines))  # these are likelier to be out of place
    missing = sorted((cost + 2 * (text in present), text) for cost, text in rated)[:MOST_MISSING]
    for slot in places:
        looped, beside = scope.code.is_looped(slot.holder), scope.code.of(slot.neighbour)
        endless = isinstance(getattr(slot.holder, "test", None), ast.Constant)
        used = [] if endless or slot.line <= slot.neighbour.lineno else reads(slot.neighbour)
        if looped or isinstance(scope.node, ast.FunctionDef):
            for cost, text in missing:
                cost += (not slot.edge) + (not looped) + (slot.line <= slot.neighbour.lineno) / 2
                if COPY.fullmatch(text):  # beside its like, or after the last use of the old value
                    cost -= 2 * bool(COPY.fullmatch(beside)) or 1.25 * (text.split()[0] in used)
                cost -= 1.5 * bool(slot.opens and RESET.match(text))
                span, new = _put(f"{text}\n", slot, scope)
                if beside == "pass" and slot.line == slot.neighbour.lineno:  # it keeps the place
                    cost, span = cost - 4, scope.code.line_span(slot.line, slot.line)
                yield slot, Edit(cost + 1.5, ((span, new),), inserted)


def _missing(scope: Scope) -> Iterator[tuple[float, str]]:
    """Statements that advance, reset, count, decay or remember something, or that leave a loop."""
    rates = [name for name in scope.settings if scope.kinds[name] is Kind.REAL]
    pairs = set(re.findall(r"(?<![\w)\]])\(\w+, *\w+\)", ast.unparse(scope.node)))
    for name in scope.variables(Kind.TABLE, Kind.KEY, Kind.FLAG, *NUMBERS):
        if name not in scope.stores and not name.startswith("self.") and role(name) != "E":
            continue
        kind, cost = scope.kinds[name], 4.0 + (scope.stores[name] > 1) + (name in rates)
        for other in set(scope.variables(kind)) - {name}:
            copied = ".copy()" * (kind is Kind.TABLE)
            price = cost - 2 + 3 * scope.unlike(name, other) + scope.price(other)
            yield price, f"{name} = {other}{copied}"
        if kind in NUMBERS:
            yield from ((cost + 1, f"{name} = 0"), (cost + (kind is Kind.REAL), f"{name} += 1"))
            yield from ((cost + 1 + scope.price(x), f"{name} = {x}") for x in scope.entries)
        if kind is Kind.FLAG:
            yield from ((cost, f"{name} = {value}") for value in (True, False))
        if kind in (Kind.TABLE, Kind.REAL):
            for factors in (*combinations(rates, 1), *permutations(rates[:8], 2)):
                price = cost + 1.5 + sum(map(scope.price, factors))
                yield price, f"{name} *= {' * '.join(factors)}"
        if kind is Kind.TABLE:
            endings = ("[:] = 0", ".clear()", ".pop(0)", ".reverse()")
            yield from ((cost + 1, name + ending) for ending in endings)
            for index, sign, x in product(
                scope.indices, ("+=", "="), ["1", *scope.variables(*NUMBERS)]
            ):
                yield cost + 1 + (x != "1") + scope.price(x), f"{name}{index} {sign} {x}"
            for item, method in product(
                [*scope.variables(Kind.KEY, *NUMBERS), *pairs], ("add", "append")
            ):
                price = cost + 1 + 2 * scope.unlike(name, item) + scope.price(item)
                yield price, f"{name}.{method}({item})"
    for statement in scope.statements:
        if isinstance(statement, ast.Assign) and statement.lineno == statement.end_lineno:
            yield 3, scope.code.of(statement)
    named = {scope.code.usage.role(name): name for name in scope.variables(*Kind)}
    if named.keys() >= {"s", "a", "s2", "a2"}:
        yield 3, "{s}, {a} = {s2}, {a2}".format_map(named)
    yield 5, "break"
    for flag in scope.variables(Kind.FLAG):
        yield 5 + scope.price(flag), f"if {flag}:\n    break"


def _put(text: str, slot: Slot, scope: Scope) -> tuple[Span, str]:
    return scope.code.line_span(slot.line, slot.line - 1), indent(dedent(text), slot.margin)


def _margin(statement: ast.stmt, scope: Scope) -> str:
    """What stands before it on its line, or "?" if that is more than space."""
    before = scope.code.lines[statement.lineno - 1][: statement.col_offset]
    return "?" if before.strip() else before
