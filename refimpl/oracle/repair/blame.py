"""The statement to look at first, and how far each of the others is from it."""

import ast
import re
from dataclasses import replace
from functools import partial
from typing import Any

from refimpl.oracle.algorithms import PLANNERS
from refimpl.oracle.repair.code import LOOPS, Code, parts, place_in, reads, root_of, targets
from refimpl.oracle.repair.tracing import Trace, Visit
from refimpl.oracle.report.report import Report
from refimpl.runner.statements import Place, callees
from refimpl.runner.watch import names

LEAVING: dict[type, Any] = {ast.Break: LOOPS, ast.Continue: LOOPS, ast.Return: ast.FunctionDef}
TRACE = r"^\s*(self\.)?(e[st]?|z|\w*(trace|elig)\w*)"
SEEN = r"^\s*if .*\bin\b"
# What a statement that bears on each subject has in it, the most telling first.
SIGNS = {
    "actions": (r"(rand|uniform).*[<>]|[<>].*rand", r"choice|argm|rand|uniform|sample"),
    "policy": (r"argm(ax|in)", r"policy|\bpi\b"),
    "variant": (SEEN, rf"{TRACE}\[.*] *\+?= *1"),
    "seeding": (r"seed",),
}
FAULT_SIGNS = {
    "terminal-step-skipped": r"^\s*(el)?if .*(done|term|over|end|goal)",
    "n-step-drops-short-episodes": r"^\s*if .*len\(",
    "trace-not-reset": rf"{TRACE} *=[^*]*$",
    "last-visit-kept": SEEN,
    "every-visit-as-first-visit": SEEN,
    "last-action-never-explored": r"randint|randrange|integers|choice",
    "planner-stops-early": r"(delta|diff|change|err)\w* *=.*-|= *max\(\w+, .*-",
    "maximum-starts-at-zero": r"max\w*\(.*,|(best|max)\w* *= *0",
}


def place_of(visit: Visit) -> Place:
    return place_in(visit.code.filename, visit.line or visit.statement.lineno)


def suspect(trace: Trace, report: Report) -> Visit | None:
    """Where a run went wrong: it raised, went round for ever, chose, or stored the wrong number.

    A named fault leads on from there to the nearest statement that has its sign.
    """
    if (shown := _shown_at(trace, report)) is None or report.fault not in FAULT_SIGNS:
        return shown
    visits = {visit.statement: visit for visit in [*trace.visits, shown]}
    near = distances({statement: v.code for statement, v in visits.items()}, shown.statement)
    holders = [statement for statement in shown.code.around(shown.statement) if statement in near]
    signed = (visits[s] for s in (*holders, *near) if _has(FAULT_SIGNS[report.fault], visits[s]))
    return next((replace(visit, values={}, signed=True) for visit in signed), shown)


def likeliest(trace: Trace, report: Report) -> Visit | None:
    """The suspect or, if it only stores what was worked out, the nearest sum with r or γ."""
    start, example = suspect(trace, report), report.counterexample
    if start is None or start.signed or example is None or example.kind:
        return start
    visits = {v.statement: v for v in [*trace.visits, start] if v.statement not in trace.fixed}
    codes = {statement: visit.code for statement, visit in visits.items()}
    near = distances(codes | {start.statement: start.code}, start.statement)
    for statement in sorted(near, key=lambda s: (near[s], abs(s.lineno - start.statement.lineno))):
        sums = (node for node in parts(statement) if isinstance(node, ast.BinOp | ast.AugAssign))
        words = (getattr(x, "id", getattr(x, "attr", "")) for node in sums for x in ast.walk(node))
        if {"r", "gamma"}.intersection(map(start.code.usage.role, words)):
            return start if statement is start.statement else replace(visits[statement], values={})
    return start


def _has(sign: str, visit: Visit) -> bool:
    line = visit.code.lines[visit.statement.lineno - 1].partition("#")[0]
    return bool(re.search(sign, line, re.IGNORECASE))


def _shown_at(trace: Trace, report: Report) -> Visit | None:
    example, visits = report.counterexample, trace.visits
    ran = {visit.statement: visit.code for visit in visits}
    # The statement that should have stored a number may have been passed over.
    ran |= {inner: code for outer, code in ran.items() for inner in _branches(outer)}
    bare = [Visit(code, statement, {}) for statement, code in ran.items()]
    as_a_store = partial(_as_a_store, trace=trace)
    for known in (visit for visit in bare if place_of(visit) == report.location):
        if isinstance(known.statement, LOOPS) and report.algorithm in PLANNERS:
            inside = (v for v in bare if known.statement in v.code.around(v.statement))
            return max(inside, key=as_a_store, default=known)
        # The values of other steps would mislead.
        return next((v for v in visits if v.wrote and v.statement is known.statement), known)
    if example and example.kind == "hang":
        loops = [visit for visit in reversed(visits) if isinstance(visit.statement, LOOPS)]
        return max(loops, key=lambda visit: isinstance(visit.statement, ast.While), default=None)
    if example and example.kind and trace.raised:
        return trace.raised
    subject = next((f.subject for f in report.findings if f.verdict == report.verdict), "")
    signed = (visit for sign in SIGNS.get(subject, ()) for visit in visits if _has(sign, visit))
    guess = next(signed, None) or max([*visits, *bare], key=as_a_store, default=None)
    # A short run may not get as far as the place at which a long one went wrong.
    places = (place_of(v) for v in bare if not isinstance(v.statement, ast.FunctionDef))
    reached = not report.location or any(is_near(x, report.location, 10) for x in places)
    return guess if reached else None


def is_near(one: Place, other: Place | None, lines: int) -> bool:
    return any(one._replace(line=one.line + k) == other for k in range(-lines, lines + 1))


def _branches(statement: ast.stmt) -> list[ast.stmt]:
    return [*statement.body, *statement.orelse] if isinstance(statement, ast.If) else []


def _as_a_store(visit: Visit, trace: Trace) -> tuple[bool, ...]:
    """How much it looks like the statement that put the wrong number in the table."""
    statement, stored = visit.statement, targets(visit.statement)
    indexed = any(isinstance(target, ast.Subscript) for target in stored)
    in_table = indexed or isinstance(statement, ast.Expr | ast.AugAssign)
    name = ast.unparse(root_of(stored[0])) if stored else ""
    return (
        visit.wrote and trace.wrong not in (0, 1),  # those two are everywhere
        in_table and len({*reads(statement), name}) > 1,
        bool(names.VALUES.fullmatch(name) and not names.BOOKKEEPING.fullmatch(name)),
        visit.wrote,
        indexed,
        isinstance(statement, ast.Return),
    )


def distances(statements: dict[ast.stmt, Code], start: ast.stmt) -> dict[ast.stmt, int]:
    """The statements that `start` depends on, each with the length of the shortest chain."""
    gives = {statement: _gives(statement, code) for statement, code in statements.items()}
    alike = [s for s in statements if _chooses(s)] if _chooses(start) else []
    found = dict.fromkeys([start, *alike], 0)
    found |= {inner: 1 for inner in _branches(start) if inner in statements}
    left = {  # by each `break`, `continue` and `return`
        s: next(x for x in code.around(s) if isinstance(x, LEAVING[type(s)]))
        for s, code in statements.items()
        if type(s) in LEAVING
    }
    queue = list(found)
    for statement in queue:
        code = statements[statement]
        scope = code.scope_of(statement)
        needs = {name.rpartition(".")[2] for name in reads(statement)}
        needs.add(f"{getattr(scope, 'name', '')}()")
        holders = set(code.around(statement))
        for other in statements:
            if other not in found and (holders & {other, left.get(other)} or needs & gives[other]):
                found[other] = found[statement] + 1
                queue.append(other)
    return found


def _chooses(statement: ast.stmt) -> bool:
    return any(re.search(SIGNS["actions"][1], name) for name in callees(parts(statement)))


def _gives(statement: ast.stmt, code: Code) -> set[str]:
    """Its targets, the arguments of what it calls, and the value of the function that it ends."""
    given = {ast.unparse(root_of(target)).rpartition(".")[2] for target in targets(statement)}
    given |= {f"{name}()" for name in callees(parts(statement))}
    if isinstance(statement, ast.Return):
        given.add(getattr(code.scope_of(statement), "name", ""))
    return given
