"""Picks the runs of one observation that deserve a report, and has each judged."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

from refimpl.algorithms import Spec, Trait, having
from refimpl.oracle.watched.episodes import Story, story_of
from refimpl.oracle.watched.runs import DOUBLE
from refimpl.oracle.watched.stretches import Stretch, stretches
from refimpl.oracle.watched.verdicts import ENOUGH, NO_TERMINATION, Judged, judge_run
from refimpl.runner.isolation import time_spent
from refimpl.runner.statements import Place
from refimpl.runner.watch import Observation, names

LATE = 0.5  # of the time limit, after which no further run is judged
MOST_RUNS = 24
MOST_TRIES = 4  # of the runs of one method


def judge(
    seen: Observation,
    wanted: str | None,
    assumed: frozenset[str],
    blames: bool = True,
    within: Path | None = None,
    hint: Spec | None = None,
    besides: Place | None = None,
) -> list[Judged]:
    """Each distinct run of training. Unless it `blames`, a wrong run is not explained.

    A wrong run is taken for the algorithm of the `hint`, if that is no further from it.
    """
    if not seen.steps:
        return []
    story, judged, tries = story_of(seen.steps), dict[object, Judged](), Counter[object]()
    found_all = _within(within, stretches(seen, story), seen)
    learners = [s for s in found_all if s.table.learned or (s.table.holds_values and s.gradual)]
    covered = {time for stretch in learners for time in stretch.times}
    for stretch in (s for s in found_all if s in learners or covered.isdisjoint(s.times)):
        if judged and time_spent() > LATE:
            seen.halted = True
            break
        if not stretch.table.holds_values and len(stretch.table.writes) < ENOUGH:
            continue
        if _is_a_sweep(stretch, story) or besides in map(seen.sites.get, stretch.sites):
            continue
        kind = _kind(stretch, story)
        settled = kind in judged and judged[kind].report.verdict != "inconclusive"
        method = stretch.sites, stretch.table.method
        if settled or tries[method] >= MOST_TRIES or tries.total() >= MOST_RUNS:
            continue
        tries[method] += 1
        learns = stretch.gradual or stretch.recorded or stretch.table.learned
        blamed = blames and (learns or stretch.table.holds_values)
        found = judge_run(stretch, story, seen, wanted, assumed, blamed, hint)
        if found and judged and seen.halted and _is_a_glimpse(found, seen):
            continue
        if not found or (found.scant and not stretch.table.holds_values):
            continue  # such as a table of rewards that is being filled in
        if learns or found.explained or stretch.table.shares_rows:
            judged[kind] = found
            if found.report.verdict == "fail" and not found.explained:
                tries[method] = MOST_TRIES
    explained = [set(each.stretch.times) for each in judged.values() if each.explained]
    return [
        each
        for each in _without_special_cases(list(judged.values()))
        if each.explained
        or (
            each.outcome
            and each.outcome.right > 2 * len(each.outcome.slips)
            and each.stretch.table.holds_values
        )
        or not any(each.stretch.times[-1] in times for times in explained)
    ]


def _is_a_sweep(stretch: Stretch, story: Story) -> bool:
    """Whether it tries one action after another in a state before it writes, as a planner does."""
    tries = sum(
        story.last[a] and story.states[a] == story.states[b] is not None and t not in stretch.writes
        for t, (a, b) in enumerate(pairwise(stretch.times))
        if story.steps[a].action != story.steps[b].action and story.steps[a].next_state
    )
    return not stretch.table.learned and tries > 0.4 * len(stretch.times)


def _is_a_glimpse(run: Judged, seen: Observation) -> bool:
    """Whether time ran out in its first episode, so that it is as good as not reached."""
    last = run.stretch.times[-1] >= len(seen.steps) - 2
    return last and run.report.passed and NO_TERMINATION in run.report.unchecked


def _within(path: Path | None, found: list[Stretch], seen: Observation) -> list[Stretch]:
    """Those whose updates or steps this file makes, or else those whose steps it calls for."""

    def files(each: Stretch, depth: int | None) -> set[Path]:
        callers = seen.steps[each.times[-1]].caller[:depth]
        return {place.path for place in (seen.sites[max(each.sites)], *callers)}

    own = [each for each in found if not path or path in files(each, 1)]
    return own or [each for each in found if path in files(each, None)]


def _without_special_cases(runs: list[Judged]) -> list[Judged]:
    """Code that is what its name says in one run may reduce to another algorithm in the next."""

    def is_special_case(run: Judged) -> bool:
        twins = [each for each in runs if each.stretch.sites & run.stretch.sites and each.explained]
        if _is_misnamed(run):
            return any(
                each.report.algorithm == run.report.algorithm and not _is_misnamed(each)
                for each in twins
            )
        if not (run.outcome or run.stretch.table.learned) and any(x.explained for x in runs):
            return bool(names.SUMMARY.search(run.stretch.table.name))
        if not run.outcome:  # in a run of short episodes, two tables are not seen to take turns
            pairs = (each for each in twins if each.report.algorithm == DOUBLE)
            return any(run.stretch.sites < each.stretch.sites for each in pairs)
        plain = not run.explained and run.report.algorithm in having(Trait.ONE_STEP)  # λ may be 0
        return plain and any(each.report.algorithm in having(Trait.TRACES) for each in twins)

    return [run for run in runs if not is_special_case(run)]


def _is_misnamed(run: Judged) -> bool:
    return any(finding.subject == "algorithm" for finding in run.report.findings)


def _kind(stretch: Stretch, story: Story) -> object:
    """Runs that agree in this only repeat one another."""
    settings = stretch.table.settings.get(stretch.times[-1] + 1, {})
    fixed = {name: x for name, x in settings.items() if names.setting_named(name) in ("lam", "n")}
    busy = sum(map(len, stretch.writes.values())) > 1.5 * len(stretch.times)
    return (
        stretch.sites,
        story.steps[stretch.times[-1]].caller,
        frozenset(fixed.items()),
        stretch.table.method,
        busy,
    )
