"""Watches a program, as often as it takes, and reports on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from refimpl.algorithms import ALGORITHMS, Trait, having
from refimpl.errors import require_known
from refimpl.oracle.assumptions import NO_TIME_LIMITS, ZERO_TERMINALS, assumptions_named
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.report.report import Finding, Mistake, Report, Verdict
from refimpl.oracle.watched import acting
from refimpl.oracle.watched.limits import overruns, unmet_limits
from refimpl.oracle.watched.naming import UNREACHED, spoken_of
from refimpl.oracle.watched.overall import is_good, overall
from refimpl.oracle.watched.selection import judge
from refimpl.oracle.watched.verdicts import (
    ENOUGH,
    NO_SHORT_EPISODE,
    NO_TERMINATION,
    Judged,
)
from refimpl.runner.source import Source, read_source
from refimpl.runner.statements import Place
from refimpl.runner.watch import Noise, Observation, Plan, observe
from refimpl.runner.watch.rewrite import learns_itself

HARMLESS_IF_SPARSE = (None, "maximum-starts-at-zero", "last-visit-kept")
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
    besides: Place | None = None,
) -> Report:
    """Run a script or a notebook as it is, and judge each update that it makes.

    Args:
        source: The program. `source.edited(text)` gives one to check in its place.
        algorithm: What it should be. Without it, the report says which algorithm it is.
        seed: For its random numbers and the noise. The same seed gives the same report.
        assume: Assumptions to grant, beyond those that its own environment satisfies.
        thorough: With False its problem is not taken for its own: it is not run again on
            rewards nearer to that problem's, nor excused a time limit that it never reaches.
        within: Only the runs whose updates or steps this file makes are judged.
        besides: A statement that is not judged. A planner's sweep that calls `step` looks like
            learning.
    """
    if algorithm is not None:
        require_known("algorithm", algorithm, ALGORITHMS)
    watch = _Watch(source, algorithm, assumptions_named(assume), thorough, within, besides, seed)
    watch.go_on_longer()
    watch.go_on_further()
    if thorough:
        watch.soften_the_noise()
    watch.end_in_familiar_states()
    watch.grant_terminal_prizes()
    if thorough:
        watch.grant_unmet_limits()
    return replace(watch.conclusion(), candidate=source.path.name, seed=seed)


class _Watch:
    """The best look at a program so far. Each method looks again, if that may settle something."""

    report: Report

    def __init__(
        self,
        source: Source,
        wanted: str | None,
        assumed: frozenset[str],
        thorough: bool,
        within: Path | None,
        besides: Place | None,
        seed: int,
    ) -> None:
        self.source, self.subject = source, read_source(within) if within else source
        self.wanted, self.assumed, self.thorough, self.within = wanted, assumed, thorough, within
        self.besides = besides
        self.hint = None if wanted else spoken_of(self.subject)
        plan = Plan(seed, focus=within or (source.path if learns_itself(source) else None))
        seen = observe(source, plan)
        broke = seen.steps and seen.errors and not seen.halted
        if seen.loose_rewards and len(seen.steps) < ENOUGH and not broke:
            seen = observe(source, plan := replace(plan, inline=True))
        if _stopped_by_cut(seen):  # a longer episode may be one that it can take
            seen = observe(source, plan := replace(plan, seed=seed + 1))
        if _broken_by_coins(seen):
            seen = observe(source, plan := replace(plan, edges=False))
        self.rounds, quiet = len(seen.rounded) > ENOUGH, replace(plan, noise=Noise.NONE)
        if self.rounds and thorough and not (whole := observe(source, quiet)).rounded:
            seen, plan = whole, quiet  # only the noise had fractions for its integers to lose
        self.plan, unchanged = plan, replace(quiet, edges=False, steps=LONG_RUN, seconds=3)
        self.unchanged = cache(lambda: observe(source, unchanged))
        self._take(seen, self._judge(seen))

    def go_on_longer(self) -> None:
        gaps = {gap for each in self.judged for gap in each.report.unchecked}
        unreached = self.report.passed and gaps & {NO_TERMINATION, NO_SHORT_EPISODE}
        scant = self.report.verdict == "inconclusive" and any(each.scant for each in self.judged)
        brief = not self.seen.halted and len(self.seen.steps) < LONG_RUN
        if brief and (unreached or (scant and self.seen.stops)):
            seen = replace(observe(self.source, replace(self.plan, steps=LONG_RUN)), halted=False)
            longer = self._judge(seen)
            places = {each.place for each in longer}
            self._take(seen, longer + [each for each in self.judged if each.place not in places])

    def go_on_further(self) -> None:
        """If time ran out before some update, the runs that have been judged are hurried over."""
        if UNREACHED in self.report.findings[0].detail:
            judged = frozenset(each.stretch.table.method for each in self.judged)
            seen = observe(self.source, replace(self.plan, judged=judged))
            seen.tables = [table for table in seen.tables if table.method not in judged]
            self._take(seen, self.judged + self._judge(seen))

    def soften_the_noise(self) -> None:
        for noise in _milder(self.seen, self.judged, self.report):
            seen = observe(self.source, plan := replace(self.plan, noise=noise))
            if cleared := _cleared(self.judged, self._judge(seen, blames=False)):
                self.plan = plan
                self._take(seen, cleared)
                if is_good(self.report):
                    break

    def end_in_familiar_states(self) -> None:
        """A terminal state may share its features or its row, which a short run leaves at zero."""
        linear = self.report.algorithm in having(Trait.LINEAR)
        if self.report.passed and (linear or "continuous" in self.seen.meddling):
            seen = observe(self.source, replace(self.plan, familiar_ends=True))
            ended = overall(self.subject, seen, self._judge(seen, blames=linear), self.wanted)
            if ended.fault == "no-terminal-mask" or (linear and ended.fault):
                self.report = ended

    def grant_terminal_prizes(self) -> None:
        """A walk of its own that never pays keeps its rewards in the terminal states' values."""
        unpaid = self.plan.inline and not any(step.own_reward for step in self.seen.steps)
        acts = any(each.outcome.theory.run.has_actions for each in self.judged if each.outcome)
        if unpaid and not acts and self.report.fault == "no-terminal-mask":
            self.assumed |= {ZERO_TERMINALS}
            self._take(self.seen, self._judge(self.seen))

    def grant_unmet_limits(self) -> None:
        conditional = self.report.verdict == "conditional"
        if conditional and (unmet := unmet_limits(self.seen, self.judged, self.unchanged)):
            self.assumed |= unmet
            again = self._judge(self.seen, blames=False)
            self._take(self.seen, _cleared(self.judged, again, "conditional") or self.judged)

    def conclusion(self) -> Report:
        report, seen, judged = self.report, self.seen, self.judged
        notes = [*report.notes, *(_meddling(seen, self.plan) if judged else ())]
        if report.passed and NO_TIME_LIMITS not in self.assumed and overruns(seen, judged):
            notes += [OVERRUN] * self.thorough
            report = report if self.thorough else _overran(report)
        if report.passed and _stopped_by_cut(seen):
            cut = Finding("episodes", "inconclusive", "It stopped where an episode was cut short.")
            report = replace(report, verdict="inconclusive", findings=(cut, *report.findings))
        if report.verdict == "inconclusive" and self.rounds and self.unchanged().rounded:
            report = _rounds(report, self.unchanged())
        if self.thorough and report.verdict != "fail":
            notes[:0] = _starved(seen, judged, self.unchanged)
        return replace(report, notes=tuple(notes))

    def _judge(self, seen: Observation, blames: bool = True) -> list[Judged]:
        within = self.within or _own(self.source, seen)
        return judge(seen, self.wanted, self.assumed, blames, within, self.hint, self.besides)

    def _take(self, seen: Observation, judged: list[Judged]) -> None:
        self.seen, self.judged = seen, judged
        self.report = overall(self.subject, seen, judged, self.wanted)


def _own(source: Source, seen: Observation) -> Path | None:
    """The file itself, if it learns. A learner that it imports then only gives it a yardstick."""
    writes = (write for table in seen.tables if table.learned for write in table.writes)
    own = any(seen.sites[write.site].path == source.path for write in writes if write.old)
    return source.path if own else None


def _stopped_by_cut(seen: Observation) -> bool:
    """Whether it raised an error at its first truncation, so that no update after one was seen."""
    cuts = [time for time, step in enumerate(seen.steps, 1) if step.truncated]
    return bool(seen.errors) and not seen.halted and cuts == [len(seen.steps)]


def _broken_by_coins(seen: Observation) -> bool:
    """A program may use its random number again, and count on how it compared with ε."""
    forced = sum(1 for step in seen.steps if step.choice and step.choice.forced)
    early = "coins" in seen.meddling and forced < ENOUGH
    return early and bool(seen.errors) and not seen.halted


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
    return bool(told) and all(is_good(each.report, bar) for each in told)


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
