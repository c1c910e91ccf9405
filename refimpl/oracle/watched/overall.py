"""Makes one report of those on the runs of a program."""

import re
from dataclasses import replace

from refimpl.algorithms import ALGORITHMS, Trait
from refimpl.oracle.report.report import Finding, Report, Verdict, gravity
from refimpl.oracle.watched.naming import (
    held_to_its_coin,
    held_to_its_discount,
    held_to_its_name,
    held_to_its_updates,
    held_to_its_visits,
    said_of,
)
from refimpl.oracle.watched.verdicts import (
    Judged,
)
from refimpl.runner.source import Source, read_source
from refimpl.runner.watch import Observation

# Right code for these changes the same entries as an algorithm that is known, by other amounts.
RELATIVES = {
    Trait.ONE_STEP: r"dyna.?q.?(\+|plus)|prioriti[sz]ed|actor.?critic|differential|minimax|bonus",
    Trait.MONTE_CARLO: r"off.?policy|importance.sampl",
    Trait.N_STEP: r"off.?policy|importance.sampl|tree.?backup|step.(q|expected)",
    Trait.TRACES: r"peng|naive|\bq.?(learning)?.?\(?(lambda|λ)|true.online|tile.?cod",
}
STORED_POLICY = re.compile(
    r"(pi|polic\w*)(\[[^]]*(,|]\[)[^]]*] *=| *=.*argmax\(.*axis)", re.IGNORECASE
)


def overall(source: Source, seen: Observation, judged: list[Judged], wanted: str | None) -> Report:
    """The gravest report on the runs of the algorithm asked for, or else on them all."""
    if not judged:
        finding = Finding("values", "inconclusive", _missing(seen))
        return Report(
            "inconclusive",
            wanted or "unknown",
            "",
            "watched",
            findings=(finding,),
            notes=_errors(seen),
        )
    reports = [_excused(each, source, wanted) for each in judged]
    own = [report for report in reports if wanted in (None, report.algorithm)]
    places = {
        each.place for each, r in zip(judged, reports, strict=True) if r in own and each.outcome
    }
    strange = [each.report for each in judged if not each.outcome and each.place not in places]
    if wanted and places:
        own = [report for report in own if report not in strange]
    # A run that was too short says nothing against a longer one of the same code.
    told = {each.place for each in judged if each.explained and not each.scant}
    idle = [each.report for each in judged if each.scant and each.place in told]
    counted = [report for report in own if report not in idle]
    report = max(counted or own or reports, key=lambda r: gravity(r.verdict))
    if wanted and not own:
        report = _another(report, wanted)
    elif not wanted and is_good(report):
        report = held_to_its_visits(held_to_its_name(report, judged, source), judged, source)
        report = held_to_its_updates(report, judged, source, seen)
    elif wanted == "mc-control" and is_good(report):  # which leaves the kind of visits open
        report = held_to_its_visits(report, judged, source)
    if is_good(report):
        report = held_to_its_discount(held_to_its_coin(report, judged, source), judged, source)
    notes = list(report.notes)
    if (
        len({(each.place, r.algorithm, r.verdict) for each, r in zip(judged, reports, strict=True)})
        > 1
    ):
        runs = (
            f"{r.algorithm} at {each.place}: {r.verdict}"
            for each, r in zip(judged, reports, strict=True)
        )
        notes.append(f"Runs: {'; '.join(dict.fromkeys(runs))}.")
    if report.verdict != "fail":
        notes += _errors(seen)
    if not wanted and report.passed:
        report = replace(report, algorithm=", ".join(dict.fromkeys(r.algorithm for r in reports)))
    return replace(report, notes=tuple(notes))


def is_good(report: Report, bar: Verdict = "inconclusive") -> bool:
    return gravity(report.verdict) < gravity(bar)


def _excused(judged: Judged, source: Source, wanted: str | None) -> Report:
    """A run that nothing explains may be a right form of an algorithm that is not known here."""
    report = judged.report
    if not judged.outcome or (judged.explained and report.fault != "another-algorithms-target"):
        return report
    spec = judged.outcome.theory.spec
    patterns = [words for family, words in RELATIVES.items() if spec.has(family) and not wanted]
    if spec.has(Trait.N_STEP) and not spec.has(Trait.OFF_POLICY):  # it has a form with ratios
        patterns.append(RELATIVES[Trait.MONTE_CARLO])
    learner = source if judged.place.path == source.path else read_source(judged.place.path)
    text = "\n".join(learner.cells.values())
    averages = "target" in (ALGORITHMS[wanted] if wanted else spec).settings
    if (averages or (spec.has(Trait.ONE_STEP) and not wanted)) and STORED_POLICY.search(text):
        patterns.append("expected|tree.?backup")  # its mean may be under a policy of its own
    words = "|".join(patterns)
    if not (found := words and re.search(words, said_of(judged, learner), re.IGNORECASE)):
        return report
    detail = (
        f"It is nearest to {report.algorithm}, but differs. The file speaks of {found[0]!r}, so "
        "it may be a right form that cannot be watched."
    )
    return replace(
        report,
        verdict="inconclusive",
        findings=(Finding("values", "inconclusive", detail),),
        mistakes=(),
        counterexample=None,
        location=None,
    )


def _another(report: Report, wanted: str) -> Report:
    if report.verdict == "inconclusive" and len(report.findings) == 1:
        return replace(report, algorithm=wanted)
    kind = "a right form of" if report.findings[0].verdict == "pass" else "nearest to"
    finding = Finding("algorithm", "fail", f"It is {kind} {report.algorithm}, and is not {wanted}.")
    return replace(report, verdict="fail", algorithm=wanted, findings=(finding, *report.findings))


def _missing(seen: Observation) -> str:
    if not seen.steps:
        return "It took no step: no call returned a reward, and no loop set one."
    return (
        f"It took {len(seen.steps):,} steps, but no table was found whose entries follow its "
        "states. A table is an array, a dict, a list or a data frame whose items are assigned."
    )


def _errors(seen: Observation) -> tuple[str, ...]:
    return tuple(f"Not all of it ran: {error}" for error in seen.errors[:2])
