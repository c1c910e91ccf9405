"""Refuses a draft that may pass for the wrong reason."""

import ast
import re
from collections import Counter
from functools import lru_cache

from refimpl.oracle.algorithms import PLANNERS
from refimpl.oracle.repair.code import Code, Draft, code_of, parts, reads, root_of, targets
from refimpl.oracle.repair.edits import scopes_of
from refimpl.oracle.repair.tracing import Trace
from refimpl.oracle.report.report import Report
from refimpl.runner.statements import callees
from refimpl.runner.watch import names

EXPLORING = re.compile(r"(?i)rand|rng|eps|ε|explor|choice|sample")
# The parts of a planner that are no part of its model, with γ where it stands before an entry.
FRAME = re.compile(
    r"\b(np\.)?(max|min|sum|mean|abs)\b|\.copy|\+?=|[<>()\s]|(?i:gamma|discount) ?\* ?(?=\w+\[)"
)


def is_safe(trace: Trace, draft: Draft) -> bool:
    """`trace` is of the original code."""
    settings = {name for scope in scopes_of(trace) for name in scope.settings}
    for filename in draft:
        before, after = code_of(filename, {}), code_of(filename, draft)
        old, new = _uses(before), _uses(after)
        # No setting may lose its last use, unless one that had none takes its place.
        if sum(name in settings for _, name in new) < sum(name in settings for _, name in old):
            return False
        # A function that returned its table would be read as returning one new value.
        if (_tables(before) - _tables(after)) & (_set_whole(after) - _set_whole(before)):
            return False
        # A watcher finds the reward by its name, so another order would change what it sees.
        if _reward_places(before) != _reward_places(after):
            return False
    return True


def vouches(report: Report, draft: Draft, original: Report) -> bool:
    """Whether the check of a draft judged all that was wrong, or that its edits may change."""
    if any(original.swept.get(entry) for entry, swept in report.swept.items() if not swept):
        return False  # it passes by leaving out a state that the original worked out
    firsts = re.search("first.visit", f"{report.algorithm} {report.variants}")
    if original.fault == "last-visit-kept" and not firsts:
        return False  # it passes by switching the test for a first visit off
    judged = {finding.subject for finding in report.findings if not finding.partial}
    due = {finding.subject for finding in original.findings if not finding.partial}
    old, new = ({x for f in draft for x in code_of(f, each).lines} for each in ({}, draft))
    # Code that is handed its steps, or a model, does not explore.
    acts = report.shape in ("loop", "watched") and report.algorithm not in PLANNERS
    explores = acts and ("actions" in due or any(map(EXPLORING.search, old ^ new)))
    shifted = explores and any(map(names.NORMAL.search, new - old))  # a mean may be fitted to ε
    if not original.counterexample:  # its policy could not be read before either
        judged |= {finding.subject for finding in report.findings} & {"policy"}
    before, after = ({FRAME.sub("", line) for line in lines} for lines in (old, new))
    if report.algorithm in PLANNERS and before == after:  # a model that was not read is as it was
        judged.add("values")
    return judged >= {"values", *["actions"] * explores, *due & {"policy"}} and not shifted


def faulted(report: Report) -> set[str]:
    return {finding.subject for finding in report.findings if finding.verdict != "pass"}


@lru_cache(maxsize=8)
def _uses(code: Code) -> Counter[tuple[str, str]]:
    """How often each function reads each variable."""
    found = (node for node in ast.walk(code.tree) if isinstance(node, ast.stmt))
    return Counter(
        (getattr(code.scope_of(node), "name", ""), name) for node in found for name in reads(node)
    )


def _tables(code: Code) -> set[str]:
    """Those whose entries it stores."""
    stored = (target for s in code.statements.values() for target in targets(s))
    return {ast.unparse(root_of(x)) for x in stored if isinstance(x, ast.Subscript)}


def _set_whole(code: Code) -> set[str]:
    plain = (s for s in code.statements.values() if isinstance(s, ast.Assign))
    return {ast.unparse(target) for s in plain for target in targets(s)}


def _reward_places(code: Code) -> set[int]:
    """Where the reward stands among the results of a step."""
    steps = (
        s for s in code.statements.values() if any(map(names.STEP.fullmatch, callees(parts(s))))
    )
    named = (map(ast.unparse, sorted(targets(s), key=code.span)) for s in steps)
    return {k for each in named for k, name in enumerate(each) if names.REWARD.fullmatch(name)}
