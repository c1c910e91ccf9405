"""Weighs the reports that the different ways into a file give."""

from collections.abc import Sequence
from dataclasses import replace

from refimpl.oracle.assumptions import (
    ZERO_TERMINALS,
)
from refimpl.oracle.probes.groups import BASICS
from refimpl.oracle.report.report import Finding, Report, gravity
from refimpl.oracle.watched.naming import UNREACHED

NOTHING_SEEN = ("It took ", "No sweep", "It does ")  # how a watcher's finding then begins
UNFINISHED = "Not all of it ran"


def is_decided(report: Report) -> bool:
    return report.verdict != "inconclusive"


def is_sure(report: Report) -> bool:
    """A failure that has no name may come of calling the code as it was never meant to be."""
    return is_decided(report) and (report.verdict != "fail" or bool(report.mistakes))


def saw_nothing(watched: Report) -> bool:
    """Whether watching found no update and no sweep to judge."""
    return not is_decided(watched) and watched.findings[0].detail.startswith(NOTHING_SEEN)


def saw_no_fault(watched: Report) -> bool:
    """The same, or all that it found was right and it lacked the time for more."""
    return saw_nothing(watched) or UNREACHED in watched.findings[0].detail


def is_another(report: Report) -> bool:
    """Whether it fails for being another algorithm."""
    return any(finding.subject == "algorithm" for finding in report.findings)


def is_baffling(report: Report) -> bool:
    """Whether it fails the plainest probes for no reason that has a name."""
    unnamed = is_another(report) or not report.mistakes
    return report.verdict == "fail" and unnamed and report.groups.get(BASICS.name) == "fail"


def relies_on_zeros(report: Report) -> bool:
    return ZERO_TERMINALS in (*report.assumed, *(each.assumption for each in report.mistakes))


def gravest(reports: Sequence[Report]) -> Report:
    report = max(reports, key=lambda report: gravity(report.verdict))
    if len(reports) == 1:
        return report
    listed = "; ".join(f"{r.candidate} as {r.algorithm}: {r.verdict}" for r in reports)
    return replace(report, notes=(*report.notes, f"Found in the file: {listed}."))


def with_what_stopped(report: Report, watched: Report | None) -> Report:
    """Where calling its parts settles nothing, the error that ended its own run comes first."""
    if watched is None or is_decided(report):
        return report
    errors = (note for note in watched.notes if note.startswith(UNFINISHED))
    return replace(report, notes=(*errors, *report.notes))


def undecided(name: str, algorithm: str, detail: str) -> Report:
    findings = (Finding("values", "inconclusive", detail),)
    return Report("inconclusive", algorithm, name, "not called", findings=findings)
