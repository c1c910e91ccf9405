"""The drafts that are one edit away from a traced run's code, the likeliest first."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from heapq import nsmallest
from itertools import combinations, product
from math import log, prod
from operator import itemgetter
from typing import NamedTuple

from refimpl.oracle.repair import expressions, statements
from refimpl.oracle.repair.blame import distances
from refimpl.oracle.repair.code import Code, Draft, last_line, locals_of, parts, targets, uses
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.scope import Edit, Scope
from refimpl.oracle.repair.tracing import Trace, Visit
from refimpl.runner.watch.names import is_plainly

Placed = tuple[ast.stmt, Edit]

STEP, FARTHEST = 0.45, 2.25  # the cost of each link from a statement to the suspect, and its cap
UNRELATED, RARE = 3.5, 1.0  # the second for a statement that never ran, or sets a script up
ASIDE = 1.5  # for a random draw, if the actions are not what is wrong
SIGNED = 1.5  # the gain for the statement that a named fault points to
NEAREST, RATED = 60, 6000  # the statements to edit, and the edits within them to keep
PAIRED, PAIRING = 24, 3.0  # of the cheapest edits, any two are also tried together, at this cost
DRAW = re.compile(r"(rand\w*|choices?|sample|integers|uniform)\(")
LITERAL = re.compile(r"\b(?:\d[\d.e]*|True|False|zeros|ones)\b|[-+/]")
# What an edit that cures a named fault brings in, and its gain.
CURES = {
    "no-terminal-mask": r"^0 if |\(not ",
    "planner-ignores-terminated": r"^0 if |\(not ",
    "truncation-as-termination": r"^\w*term\w*$",
    "last-action-never-explored": r"^([1-9]\d*|len\(\w+\)|n\w*)$",
}
CURING = 4
FIXED = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assert, ast.Raise)


@lru_cache(maxsize=2)
def scopes_of(trace: Trace) -> list[Scope]:
    ran = {visit.code.scope_of(visit.statement): visit.code for visit in trace.visits}
    used = ((code, s) for code in set(ran.values()) for s in code.parents if uses(s))
    read = Counter(name for code, s in used for name in uses(s) - locals_of(code.scope_of(s)))
    return [Scope(code, node, trace.kinds[node], read) for node, code in ran.items()]


class Proposal(NamedTuple):
    """A draft, with a visit to the statement that was changed."""

    draft: Draft
    visit: Visit
    cost: float


def neighbours(trace: Trace, start: Visit, acts: bool, fault: str | None) -> Iterator[Proposal]:
    """The cheapest first. Some of the original's have two edits, as one slip may hide another.

    `acts` says that more than values is wrong. Otherwise its random draws are as they should be.
    """
    scopes = scopes_of(trace)
    codes = {statement: scope.code for scope in scopes for statement in scope.statements}
    near = distances({**codes, start.statement: start.code}, start.statement)
    if start.signed:  # the name may mislead, so no statement is set aside
        near = dict.fromkeys(codes, len(codes)) | near
    # The values to show are those nearest before the suspect's, or else nearest after it.
    at = next((k for k, visit in enumerate(trace.visits) if visit is start), len(trace.visits))
    visits = {v.statement: v for v in (*trace.visits[:at:-1], *trace.visits[: at + 1])}
    draws = {s for s in codes if not acts and DRAW.search(codes[s].lines[s.lineno - 1])}

    def away(statement: ast.stmt) -> float:
        rare = statement in trace.unlooped or statement not in visits
        links = min(STEP * near[statement], FARTHEST) if statement in near else UNRELATED
        holder = codes[statement].parents[statement]
        signed = start.signed and start.statement in (statement, holder)
        return links + RARE * rare + ASIDE * (statement in draws) - SIGNED * signed

    free = sorted((statement for statement in codes if statement not in trace.fixed), key=away)
    nearest = {statement: away(statement) for statement in free[:NEAREST]}
    proposed = _proposals(scopes, nearest, trace.unlooped | draws)
    edits = _in_order(_spread((s, _favoured(edit, fault)) for s, edit in proposed))
    edits = _in_order(edits + _pairs(edits, codes) * (not trace.draft))
    tried: set[tuple[Code, int]] = {(code, hash(code.text)) for code in codes.values()}
    for statement, edit in edits:
        code = codes[statement]
        if (key := (code, hash(text := edit.apply(code.text)))) not in tried:
            tried.add(key)
            visit = (start.values and visits.get(statement)) or Visit(code, statement, {})
            lines = range(statement.lineno, last_line(statement))
            new = text.splitlines(keepends=True) if lines else []
            line = next((k for k in lines if new[k - 1 : k] != code.lines[k - 1 : k]), lines.stop)
            yield Proposal(
                {**trace.draft, code.filename: text}, replace(visit, line=line), edit.cost
            )


def _favoured(edit: Edit, fault: str | None) -> Edit:
    cures = fault in CURES and re.search(CURES[fault], edit.splices[-1][1])
    return edit._replace(cost=edit.cost - CURING * bool(cures))


def _in_order(edits: Iterable[Placed]) -> list[Placed]:
    return sorted(edits, key=lambda each: each[1].cost)


def _spread(edits: Iterable[Placed]) -> Iterator[Placed]:
    """Each costs more for its likes that come before it, so that no one idea takes all the time."""
    before = Counter[object]()
    for statement, edit in _in_order(edits):
        span, text = edit.splices[-1]
        idea = edit.family, text.strip() if span[0] == span[1] else span
        before.update(likes := (edit.family, statement, idea))
        crowd = log(before[idea] * prod(before[each] for each in likes)) / 2
        yield statement, edit._replace(cost=edit.cost + crowd)


def _pairs(edits: list[Placed], codes: dict[ast.stmt, Code]) -> list[Placed]:
    return [
        (one, Edit(max(b.cost, a.cost + b.cost) + PAIRING, a.splices + b.splices))
        for (one, a), (other, b) in combinations(edits[:PAIRED], 2)
        if codes[one] is codes[other]
        and all(x[1] < y[0] or y[1] < x[0] for (x, _), (y, _) in product(a.splices, b.splices))
    ]


def _proposals(
    scopes: list[Scope], away: dict[ast.stmt, float], given: set[ast.stmt]
) -> Iterator[Placed]:
    """Only the cheapest are rated, as that takes longer than to list them."""
    inner: list[tuple[float, Scope, ast.stmt, Edit]] = []
    for scope in scopes:
        places = [slot for slot in statements.slots(scope) if slot.neighbour in away]
        whole = [(slot.neighbour, edit) for slot, edit in statements.inserted(scope, places)]
        for s in (s for s in scope.statements if s in away and _may_change(s, scope)):
            free = not _is_given(s, scope, s in given)
            edits = (
                e for e in expressions.within(s, scope) if free or _keeps_values(e, scope.code)
            )
            inner += ((edit.cost + away[s], scope, s, edit) for edit in edits)
            whole += ((s, edit) for edit in statements.rearranged(s, scope, places))
        yield from ((s, edit._replace(cost=edit.cost + away[s])) for s, edit in whole)
    for cost, scope, statement, edit in nsmallest(RATED, inner, key=itemgetter(0)):
        yield statement, scope.rated(edit._replace(cost=cost))


def _is_given(statement: ast.stmt, scope: Scope, sets_up: bool) -> bool:
    """Whether it states the problem, the first values or the settings, which the author chose."""
    stored = {ast.unparse(target).rpartition(".")[2] for target in targets(statement)}
    copies = not any(isinstance(node, ast.BinOp | ast.Call) for node in parts(statement))
    if copies and any(map(is_plainly, stored)):  # unless it hides the value that was passed
        return stored.isdisjoint(scope.unread - set(scope.stores))
    return sets_up and {"theta", "N", "E", "p"}.isdisjoint(map(role, stored))


def _keeps_values(edit: Edit, code: Code) -> bool:
    old, new = zip(*((code.text[slice(*span)], text) for span, text in edit.splices), strict=True)
    return LITERAL.findall(" ".join(old)) == LITERAL.findall(" ".join(new))


def _may_change(statement: ast.stmt, scope: Scope) -> bool:
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return False
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return False
    return not isinstance(statement, FIXED)
