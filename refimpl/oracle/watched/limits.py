"""Whether a program meets its limits on steps by itself, or only as it is watched."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from refimpl.oracle.assumptions import NO_TIME_LIMITS, WITHIN_CAPS
from refimpl.oracle.watched.episodes import story_of
from refimpl.oracle.watched.schedules import is_random
from refimpl.oracle.watched.verdicts import Judged
from refimpl.runner.watch import Observation

MARGIN = 10  # times the longest episode seen, which one may yet last where outcomes are random
FIXED_MARGIN = 2  # the same where the policy stays as it is, so that long episodes are rare
FEWEST = 30  # episodes, to say how long they are


def unmet_limits(
    seen: Observation, judged: list[Judged], unchanged: Callable[[], Observation]
) -> set[str]:
    """The assumptions about limits that runs need, and that hold in an `unchanged` run."""
    needs = [
        (mistake.assumption, each.outcome.theory.run.cap or seen.meddling.get("cut", 0))
        for each in judged
        for mistake in each.report.mistakes
        if each.outcome and mistake.assumption in (NO_TIME_LIMITS, WITHIN_CAPS)
    ]
    acts = any(each.outcome.theory.run.has_actions for each in judged if each.outcome)
    margin = MARGIN if acts else FIXED_MARGIN
    met = {name for name, limit in needs if not limit or _may_last(limit, unchanged(), margin)}
    return {name for name, _ in needs if name and name not in met}


def _may_last(limit: int, seen: Observation, margin: int) -> bool:
    """Whether episodes like these may reach a limit in the course of training."""
    if not (steps := seen.steps) or any(step.truncated for step in steps):
        return True
    story = story_of(steps)
    lengths = Counter(story.episode)
    paid_to_last = sum(step.own_reward > 0 for step in steps) > len(steps) / 2
    moves = zip(story.states, steps, strict=True)
    random = is_random(((state, step.action), step.next_state) for state, step in moves)
    longest = max(lengths.values()) * (margin if random else 1)
    return paid_to_last or len(lengths) < FEWEST or longest >= limit


def overruns(seen: Observation, judged: list[Judged]) -> bool:
    """Whether the code that trains steps on after a truncation."""
    runs = (each.outcome.theory.run for each in judged if each.outcome)
    callers = {run.observed[time].caller for run in runs for time in run.times}
    return any(
        step.truncated and not (step.terminated or later.begins) and later.caller in callers
        for step, later in pairwise(seen.steps)
    )
