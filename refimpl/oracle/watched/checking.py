"""Watches a program and reports on it."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from refimpl.algorithms import ALGORITHMS, Trait, having
from refimpl.errors import require_known
from refimpl.oracle.assumptions import NO_TIME_LIMITS, assumptions_named
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.report.report import Finding, Mistake, Report, Verdict, gravity
from refimpl.oracle.watched import acting
from refimpl.oracle.watched.limits import overruns, unmet_limits
from refimpl.oracle.watched.naming import (
    held_to_its_name,
    held_to_its_updates,
    held_to_its_visits,
    said_of,
)
from refimpl.oracle.watched.verdicts import (
    ENOUGH,
    NO_SHORT_EPISODE,
    NO_TERMINATION,
    Judged,
    judge,
)
from refimpl.runner.source import Source, read_source
from refimpl.runner.watch import Noise, Observation, Plan, observe
from refimpl.runner.watch.rewrite import learns

# Right code for these changes the same entries as an algorithm that is known, by other amounts.
RELATIVES = {
    Trait.ONE_STEP: r"dyna.?q.?(\+|plus)|prioriti[sz]ed|actor.?critic|differential|minimax|bonus",
    Trait.MONTE_CARLO: r"off.?policy|importance.sampl",
    Trait.N_STEP: r"off.?policy|importance.sampl|tree.?backup|n.?step.(q|expected)",
    Trait.TRACES: r"peng|naive|\bq.?(learning)?.?\(?(lambda|λ)|true.online|tile.?cod",
}
STORED_POLICY = re.compile(
    r"(pi|polic\w*)(\[[^]]*(,|]\[)[^]]*] *=| *=.*argmax\(.*axis)", re.IGNORECASE
)
HARMLESS_IF_SPARSE = (None, "maximum-starts-at-zero")
OVERRUN = "It ignores `truncated`, so its episodes have no time limit."
LONG_RUN = 8000  # steps, to reach what a short run did not
NOISE = {
    Noise.ALL: "Noise was added to each reward, so that zeros hide no mistake.",
    Noise.PAID: "It relies on its own problem's rewards: those that are 0 have to stay 0.",
    Noise.NONE: "It relies on its own problem's rewards, and was judged on those alone.",
}


def check_watched(
    source: Source,
    algorithm: str | None = None,
    *,
    seed: int = 0,
    assume: str | Iterable[str] | None = None,
    thorough: bool = True,
    within: Path | None = None,
) -> Report:
    """Run a script or a notebook as it is, and judge each update that it makes.

    Args:
        source: The program. `source.edited(text)` gives one to check in its place.
        algorithm: What it should be. Without it, the report says which algorithm it is.
        seed: For its random numbers and the noise. The same seed gives the same report.
        assume: Assumptions to grant, beyond those that its own environment satisfies.
        thorough: With False its problem is not taken for its own: it is not run again on
            rewards nearer to that problem's, nor excused a time limit that it never reaches.
        within: Only the updates that this file makes are judged.
    """
    if algorithm is not None:
        require_known("algorithm", algorithm, ALGORITHMS)
    parts = (node for statement in source.statements for node in ast.walk(statement.node))
    focus = within or (source.path if any(map(learns, parts)) else None)
    assumed, plan = assumptions_named(assume), Plan(seed, focus=focus)
    subject = read_source(within) if within else source

    def judged_in(seen: Observation, blames: bool = True) -> list[Judged]:
        return judge(seen, algorithm, assumed, blames, within or _own(source, seen))

    seen = observe(source, plan)
    broke = seen.steps and seen.errors and not seen.halted
    if seen.loose_rewards and len(seen.steps) < ENOUGH and not broke:
        seen = observe(source, plan := replace(plan, inline=True))
    if _stopped_by_cut(seen):  # a longer episode may be one that it can take
        seen = observe(source, plan := replace(plan, seed=seed + 1))
    rounds, quiet = len(seen.rounded) > ENOUGH, replace(plan, noise=Noise.NONE)
    if rounds and thorough and not (whole := observe(source, quiet)).rounded:
        seen, plan = whole, quiet  # only the noise had fractions for its integers to lose
    report = _overall(subject, seen, judged := judged_in(seen), algorithm)
    gaps = {gap for each in judged for gap in each.report.unchecked}
    unreached = report.passed and gaps & {NO_TERMINATION, NO_SHORT_EPISODE}
    scant = report.verdict == "inconclusive" and seen.stops and any(each.scant for each in judged)
    if (unreached or scant) and not seen.halted and len(seen.steps) < LONG_RUN:
        seen = replace(observe(source, replace(plan, steps=LONG_RUN)), halted=False)
        longer = judged_in(seen)
        places = {each.place for each in longer}
        judged = longer + [each for each in judged if each.place not in places]
        report = _overall(subject, seen, judged, algorithm)
    for noise in _milder(seen, judged, report) if thorough else ():
        other = observe(source, replace(plan, noise=noise))
        if cleared := _cleared(judged, judged_in(other, blames=False)):
            seen, judged, plan = other, cleared, replace(plan, noise=noise)
            if _is_good(report := _overall(subject, seen, judged, algorithm)):
                break
    linear = report.algorithm in having(Trait.LINEAR)
    if report.passed and (linear or "continuous" in seen.meddling):
        # A terminal state shares its features or its row, which a short run leaves at zero.
        other = observe(source, replace(plan, familiar_ends=True))
        ended = _overall(subject, other, judged_in(other, blames=linear), algorithm)
        report = ended if ended.fault == "no-terminal-mask" or (linear and ended.fault) else report
    unchanged = replace(quiet, edges=False, steps=LONG_RUN, seconds=3)
    own = cache(lambda: observe(source, unchanged))
    if thorough and report.verdict == "conditional" and (unmet := unmet_limits(seen, judged, own)):
        assumed |= unmet
        judged = _cleared(judged, judged_in(seen, blames=False), "conditional") or judged
        report = _overall(subject, seen, judged, algorithm)
    if report.passed and NO_TIME_LIMITS not in assumed and overruns(seen, judged):
        report = replace(report, notes=(*report.notes, OVERRUN)) if thorough else _overran(report)
    if report.passed and _stopped_by_cut(seen):
        unseen = Finding("episodes", "inconclusive", "It stopped where an episode was cut short.")
        report = replace(report, verdict="inconclusive", findings=(unseen, *report.findings))
    if report.verdict == "inconclusive" and rounds and own().rounded:
        report = _rounds(report, own())
    notes = [*report.notes, *(_meddling(seen, plan) if judged else ())]
    if thorough and report.verdict != "fail":
        notes[:0] = _starved(seen, judged, own)
    return replace(report, candidate=source.path.name, seed=seed, notes=tuple(notes))


def _own(source: Source, seen: Observation) -> Path | None:
    """The file itself, if it learns. A learner that it imports then only gives it a yardstick."""
    writes = (write for table in seen.tables if table.learned for write in table.writes)
    own = any(seen.sites[write.site].path == source.path for write in writes if write.old)
    return source.path if own else None


def _is_good(report: Report, bar: Verdict = "inconclusive") -> bool:
    return gravity(report.verdict) < gravity(bar)


def _stopped_by_cut(seen: Observation) -> bool:
    """Whether it raised an error at its first truncation, so that no update after one was seen."""
    cuts = [time for time, step in enumerate(seen.steps, 1) if step.truncated]
    return bool(seen.errors) and not seen.halted and cuts == [len(seen.steps)]


def _overran(report: Report) -> Report:
    detail = "It may reach the time limit, and then steps on past it."
    return replace(
        report,
        verdict="conditional",
        findings=(Finding("episodes", "conditional", detail), *report.findings),
        mistakes=(Mistake.of(FAULTS["truncation-ignored"]),),
    )


def _rounds(report: Report, seen: Observation) -> Report:
    detail = "Its table holds integers, so each update loses its fraction."
    return replace(
        report,
        verdict="fail",
        findings=(Finding("values", "fail", detail),),
        mistakes=(Mistake.of(FAULTS["integer-array"]),),
        location=seen.sites[seen.rounded[0]],
    )


def _cleared(
    judged: list[Judged], again: list[Judged], bar: Verdict = "inconclusive"
) -> list[Judged]:
    """The runs, with those of `again` for each statement that only there is good. Or else none."""

    def controls(runs: list[Judged]) -> bool:  # with one action only, it passes for state values
        return any(r.explained and r.outcome and r.outcome.theory.run.has_actions for r in runs)

    runs, changed = list[Judged](), False
    for place in dict.fromkeys(each.place for each in (*judged, *again)):
        old, new = ([each for each in side if each.place == place] for side in (judged, again))
        was, now = (_are_good(side, bar) for side in (old, new))
        better = now and not was and controls(new) >= controls(old)
        runs, changed = runs + (new if better else old), changed or better
    return runs * changed


def _are_good(runs: list[Judged], bar: Verdict) -> bool:
    told = [each for each in runs if not each.scant]
    return bool(told) and all(_is_good(each.report, bar) for each in told)


def _milder(seen: Observation, judged: list[Judged], report: Report) -> Iterator[Noise]:
    """The noise may be what a program cannot take, as when it keeps only the last reward."""
    if (
        (judged or (seen.steps and (seen.tables or seen.errors) and not seen.halted))
        and report.verdict in ("fail", "inconclusive")
        and report.fault in HARMLESS_IF_SPARSE
        and not any(acting.NARROW in finding.detail for finding in report.findings)
    ):
        following = pairwise(seen.steps)
        if (
            sum(bool(step.own_reward) and not later.begins for step, later in following)
            < len(seen.steps) / 10
        ):
            yield Noise.PAID
        if not any(each.outcome and each.outcome.right > ENOUGH for each in judged):
            yield Noise.NONE


def _overall(source: Source, seen: Observation, judged: list[Judged], wanted: str | None) -> Report:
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
    elif not wanted and _is_good(report):
        report = held_to_its_visits(held_to_its_name(report, judged, source), judged, source)
        report = held_to_its_updates(report, judged, source, seen)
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


def _meddling(seen: Observation, plan: Plan) -> Iterator[str]:
    done = {"cut": "were cut short", "hastened": "were hastened to their end"}
    edges = " and some ".join(words for name, words in done.items() if name in seen.meddling)
    yield NOISE[plan.noise] + (f" Some episodes {edges}." if edges else "")
    if "coins" in seen.meddling:
        yield "Half of the comparisons of a random number with ε were decided by a fair coin."
    if line := seen.meddling.get("reward"):
        yield f"It sets its own reward at line {line}, and was judged on that."


def _starved(
    seen: Observation, judged: list[Judged], unchanged: Callable[[], Observation]
) -> Iterator[str]:
    """If ε falls early, a run on its own rewards shows whether it ever finds one."""
    sparse = sum(step.own_reward == 0 for step in seen.steps) > 0.9 * len(seen.steps)
    for run in [each.outcome.theory.run for each in judged if each.outcome and sparse][:1]:
        for values in [acting.course(run, rate) for rate in acting.epsilons(run)][:1]:
            low = next((t for t, value in enumerate(values) if value <= values[0] / 10), None)
            if low and values[0]:
                own = unchanged()
                if own.steps and not any(step.own_reward for step in own.steps):
                    yield (
                        f"Exploration died: ε fell from {values[0]:.3g} to a tenth of that in "
                        f"{low:,} steps, and in {len(own.steps):,} steps on its own problem it "
                        "never earned a reward, so it learned nothing. Let ε fall more slowly."
                    )
