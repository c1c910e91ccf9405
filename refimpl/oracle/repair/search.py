"""Tries drafts, one edit away and then two, until one passes the whole check."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import NamedTuple, Protocol

from refimpl.oracle.repair.blame import suspect
from refimpl.oracle.repair.code import Draft
from refimpl.oracle.repair.edits import Proposal, neighbours
from refimpl.oracle.repair.patches import without
from refimpl.oracle.repair.safeguards import faulted, is_safe, vouches
from refimpl.oracle.repair.tracing import Trace, Visit
from refimpl.oracle.report.report import Report

SECONDS = 14.0  # of processor time, at most
FIRST, TURN = 5, 10  # turns for single edits before any lead has one, and the edits in a turn
MOST_TURNS = 400
MENDABLE = {"values", "actions", "policy"}  # where a second slip may show once one is undone
SURE = 1.5  # the doubt below which a lead is followed at once
CONVINCING = 5.5  # the most doubt of a lead whose line is shown


class Subject(Protocol):
    """Code that can be run in an edited form."""

    def trace(self, draft: Draft, report: Report) -> Trace:
        """Runs the draft on a counterexample that it gets wrong, as the report says it does."""

    def wrong(self, draft: Draft, base: Draft) -> float | None:
        """The share of the known cases that the draft gets wrong.

        None if it is no better than `base`, of which it is an edit.
        """

    def confirm(self, draft: Draft) -> Report:
        """The whole check, on seeds that no draft has met. What it finds wrong becomes known."""


class Repair(NamedTuple):
    """A draft that mends something, where it was first edited, and its report if it has one."""

    draft: Draft
    visit: Visit
    report: Report | None


@dataclass
class Lead:
    """A draft to edit further. The lower its `doubt`, the likelier it is to undo a slip."""

    doubt: float
    draft: Draft
    report: Report
    visit: Visit | None = None
    stream: Iterator[Proposal] | None = None
    turns: int = 0


def clock() -> float:
    """Processor time, with that of the processes that have ended."""
    return sum(os.times()[:4])


def search(subject: Subject, first: Trace, report: Report, end: float) -> Iterator[Repair]:
    """Each repair that is better than the last, until the `clock` shows `end`."""
    original, leads, least, nearest = Lead(0, {}, report), list[Lead](), CONVINCING, report

    def stream(lead: Lead) -> Iterator[Proposal]:
        trace = subject.trace(lead.draft, lead.report) if lead.draft else first
        if start := suspect(trace, lead.report):
            acts = faulted(lead.report) != {"values"}
            yield from neighbours(trace, start, acts, lead.report.fault)

    def alone(lead: Lead, draft: Draft, visit: Visit) -> Repair | None:
        """The second edit may be enough, if the first only seemed to mend a part."""
        if not lead.draft or lead.report is not report:
            return None
        checked = subject.confirm(draft := without(draft, lead.draft))
        enough = checked.passed and vouches(checked, draft, report)
        return Repair(draft, visit, checked) if enough else None

    for turn in range(MOST_TURNS):
        lead = min(leads, key=lambda lead: lead.doubt + lead.turns / 5, default=original)
        due = turn % (2 if lead.doubt < CONVINCING else 6) == 1
        lead = lead if due and (turn >= FIRST or lead.doubt < SURE) else original
        lead.stream, lead.turns = lead.stream or stream(lead), lead.turns + 1
        for draft, visit, cost in islice(lead.stream, TURN):
            if clock() > end:
                return
            wrong = subject.wrong(draft, lead.draft)
            if wrong is None or not is_safe(first, draft):
                continue
            checked = report if wrong else subject.confirm(draft)
            better = not wrong and (checked.passed or _needs_less(checked, nearest))
            if better and vouches(checked, draft, report):
                yield alone(lead, draft, visit) or Repair(draft, lead.visit or visit, checked)
                nearest, least, end = checked, -inf, min(end, clock() + SECONDS / 3)
                if checked.passed:
                    return
            broken = faulted(checked) - faulted(report) - MENDABLE
            if lead is original and checked.verdict != "inconclusive" and not broken:
                cleared = bool(faulted(report) - faulted(checked))  # so it is no mere chance
                doubt = 1 if cleared else max(cost / 2, 1) + 5 * wrong
                leads.append(Lead(doubt, draft, checked, visit, turns=MOST_TURNS * checked.passed))
                if doubt < least:
                    least = doubt
                    yield Repair(draft, visit, None)
                if doubt < SURE and not turn % 2:
                    break


def needs(report: Report) -> tuple[str, ...]:
    """The undeclared assumptions that a report's verdict rests on."""
    return tuple(dict.fromkeys(m.assumption for m in report.mistakes if m.assumption))


def _needs_less(report: Report, than: Report) -> bool:
    return report.verdict == "conditional" and (
        than.verdict != "conditional" or set(needs(report)) < set(needs(than))
    )
