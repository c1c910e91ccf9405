"""Judges the planners and the learners of one program together."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from refimpl.oracle.planned.checking import EVALUATION, LEARNERS, OPTIMAL, PLANNING, check_planners
from refimpl.oracle.planned.trials import speaks
from refimpl.oracle.report.report import Report, gravity
from refimpl.oracle.watched import check_watched
from refimpl.runner.source import Source
from refimpl.runner.watch.rewrite import learns_itself

DRAWS = r"(rand\w*|choices?|sample|uniform|step|train\w*)\("  # and not only a comment on learning
LEARNING = rf"(?i){LEARNERS}|episodes|learning.?rate|alpha(?!=)"  # a plot takes `alpha=`


def check_running(
    source: Source,
    algorithm: str | None = None,
    *,
    seed: int = 0,
    assume: str | Iterable[str] | None = None,
    within: Source | None = None,
    **options: Any,
) -> Report:
    """The graver of the reports of `check_planners` and `check_watched`, which takes `options`.

    Each runs the program, so one is left out where the other finds all that the text speaks of.
    With `within`, which is a module that it imports, only the code of that module is judged.
    """
    options |= {"within": within and within.path}
    learners = cache(partial(check_watched, source, algorithm, seed=seed, assume=assume, **options))
    if algorithm not in (None, OPTIMAL, EVALUATION):
        return learners()
    learns, plans = speaks(LEARNING, within or source), speaks(PLANNING, within or source)
    plays = not algorithm and learns and not plans and (within or speaks(DRAWS, source))
    if plays and (within or learners().algorithm != "unknown"):
        return learners()
    planned = check_planners(source, algorithm, seed=seed, assume=assume, within=within)
    sweep, planned = (
        planned.location,
        replace(planned, location=None) if planned.passed else planned,
    )
    if algorithm or planned.verdict == "fail" or (planned.variants and not learns):
        return planned
    learned = learners(besides=sweep) if sweep else learners()
    if plans and not learns and learned.verdict != "pass":  # nothing suggests that it learns
        return planned
    if learned.algorithm == "unknown":
        return planned if planned.variants else learned
    if not planned.variants:
        return learned
    if sweep and not within and sweep.path != source.path and learns_itself(source):
        return learned  # a planner that it imports only gives it a yardstick
    report, other = sorted([planned, learned], key=lambda each: -gravity(each.verdict))
    return replace(
        report, notes=(*report.notes, f"It also runs {other.algorithm}: {other.verdict}.")
    )
