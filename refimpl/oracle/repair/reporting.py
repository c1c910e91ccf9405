"""Adds the place and the patch to a report."""

import os
import re
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from refimpl.errors import InputError
from refimpl.oracle.algorithms import LEARNERS, PLANNERS
from refimpl.oracle.repair import patches, search
from refimpl.oracle.repair.blame import likeliest, place_of, suspect
from refimpl.oracle.repair.code import last_line
from refimpl.oracle.repair.safeguards import faulted
from refimpl.oracle.repair.search import Repair, Subject
from refimpl.oracle.repair.tracing import Visit
from refimpl.oracle.report.report import Excerpt, Fix, Mistake, Report
from refimpl.runner import scratch
from refimpl.runner.errors import describe_error
from refimpl.runner.isolation import Ended, Limits, Tell, run_isolated

TOTAL, LEAST = 16.0, 2.0  # seconds for a check with its search, and for the search in any case
GRACE = 2.0  # seconds, for a confirmation that is under way when the time is up
# Other slips can behave as these do, so they are named only if the code or its patch has the mark.
MARKS = {
    "maximum-starts-at-zero": r"(?i)max\w*\(.*\b0\b|(best|max|high|large)\w*( *, *\w+)? *=.*\b0\b",
    "epsilon-inverted": r"(?i)eps|ε|explor|rand\w*\(.*[<>]",
}


def located(report: Report, visit: Visit | None) -> Report:
    if visit is None:
        return report
    first = visit.statement.lineno
    lines = (line.rstrip() for line in visit.code.lines[first - 1 : last_line(visit.statement)])
    excerpt = Excerpt(tuple(lines), visit.values, first)
    report = replace(report, location=place_of(visit), excerpt=excerpt)
    text = "\n".join(re.findall(r"(?m)^-.*", report.fix.diff)) if report.fix else visit.code.text
    kept = (m for m in report.mistakes if re.search(MARKS.get(m.name, ""), text))
    return replace(report, mistakes=tuple(_fitted(m, report, visit) for m in kept))


def _fitted(mistake: Mistake, report: Report, visit: Visit) -> Mistake:
    """Without the advice on policy iteration, for a planner that keeps no policy."""
    if report.algorithm not in PLANNERS or re.search(r"(?i)polic|\bpi\b|argm", visit.code.text):
        return mistake
    sentences = re.split(r"(?<=\.) ", mistake.fix)
    unfit = re.compile(r"policy iteration|from a policy")
    return replace(mistake, fix=" ".join(s for s in sentences if not unfit.search(s)))


def explained(
    report: Report,
    make: Callable[[], AbstractContextManager[Subject]],
    seconds: float,
    folder: Path | None = None,
) -> Report:
    """The report with its place, and with a patch if a search of so many `seconds` finds one.

    The code runs in a process of its own. Unless this one is confined already, that is confined to
    a copy of `folder`, or else to an empty one.
    """

    def work(tell: Tell) -> Report:
        best, end = report, search.clock() + seconds
        warnings.simplefilter("ignore")
        try:
            with make() as subject:
                trace = subject.trace({}, report)
                if placed := is_placed(report):  # the search would find a slip in a plain store
                    tell(
                        best := located(report, (likeliest if seconds else suspect)(trace, report))
                    )
                for repair in search.search(subject, trace, report, end) if seconds else ():
                    if placed or (repair.report is not None and repair.report.passed):
                        tell(best := _repaired(report, repair))
        except Exception as error:  # which must not cost the verdict
            note = f"The search for the line and a patch ended in {describe_error(error)}."
            best = replace(best, notes=(*best.notes, note))
        return best

    if not hasattr(os, "fork"):
        return report
    with TemporaryDirectory() as empty, suppress(InputError):
        home = None if scratch.entered() else folder or Path(empty)
        result = run_isolated(work, Limits(max(seconds, LEAST) + GRACE), home)
        found = result.told if isinstance(result, Ended) else result
        report = report if found is None else found
    return report


def _repaired(report: Report, repair: Repair) -> Report:
    """Only a draft that passes is a patch. Any other still shows where to look."""
    if repair.report is None:
        note = "No patch was found. This line is shown because an edit of it mends a part."
        return located(replace(report, notes=(note, *report.notes)), repair.visit)
    fix = Fix(patches.to_show(repair.draft), search.needs(repair.report))
    patch = patches.to_apply(repair.draft) if repair.report.passed else None
    return located(replace(report, patch=patch, fix=fix), repair.visit)


def finished(report: Report, patch: float, began: float = 0) -> Report:
    """Does the work that a check left `pending`, once it is known which report will be shown.

    The search gets what is left of the time since the check `began`, or less if it did not fail.
    """
    pending, report = report.pending, replace(report, pending=None)
    seconds = min(max(LEAST, TOTAL - search.clock() + began), search.SECONDS) * bool(patch)
    # A slip may keep code from being understood. Then only a patch shows that there is one.
    baffled = seconds and report.algorithm in (*LEARNERS, *PLANNERS)
    if pending is None or report.passed or not (is_placed(report) or baffled):
        return report
    return pending(report, seconds if report.verdict == "fail" else seconds * 2 / 3)


def is_placed(report: Report) -> bool:
    """Whether something wrong was seen, which is more than that it could not be understood."""
    if report.counterexample or report.verdict == "fail":
        return True
    if report.verdict == "inconclusive":
        return "actions" in faulted(report)
    return report.location is not None or bool(faulted(report) & {"actions", "variant"})
