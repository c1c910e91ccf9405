"""Checks a script, a notebook or a module as it stands, by the ways in that suit it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from refimpl.oracle.algorithms import PLANNERS, RETURNS, algorithm_called
from refimpl.oracle.report.report import Report
from refimpl.oracle.sources.finding import (
    Definition,
    definitions,
    discounting,
)
from refimpl.oracle.sources.opinions import (
    gravest,
    is_another,
    is_baffling,
    is_decided,
    is_sure,
    saw_nothing,
    undecided,
    with_what_stopped,
)
from refimpl.oracle.sources.ways import (
    by_definition,
    by_driver,
    by_name,
    by_watching,
    claiming,
    in_brief,
    may_watch,
    on_its_problem,
    or_staged,
    with_the_rest,
)
from refimpl.runner.source import Source


def check_source(
    source: Source,
    algorithm: str | None = None,
    name: str | None = None,
    loaded: Callable[[], object] = bool,
    **options: Any,
) -> Report:
    """Judge all that learns or plans in a file, and give the gravest report.

    Its place and its patch are still pending: pass it to `repair.finished`.
    The code runs in this process, so call this within `run_isolated`.

    Args:
        source: The file. `source.edited(text)` gives one to check in its place.
        algorithm: Only code that is, or claims to be, this algorithm is judged.
        name: Only this function or class is judged.
        loaded: Is called once the loading is over and the judging begins.
        options: Those of `refimpl.check`.

    Raises:
        InputError: The file is not Python, or `name` cannot be loaded or called.
    """
    algorithm = algorithm and algorithm_called(algorithm)
    if name:
        return by_name(source, name, algorithm, loaded, **options)
    loaded()
    found = definitions(source)
    if algorithm in RETURNS and not any(algorithm in each.claims for each in found):
        found = discounting(source, "rewards") or found
    elif algorithm in PLANNERS:
        found = found or discounting(source, "P", "env")
    found = claiming(found, algorithm)
    watched = by_watching(source, algorithm, options) if may_watch(algorithm, options) else None
    if watched is not None and is_decided(watched):
        # The file may run something else, and only define the algorithm that was asked for.
        if not (is_another(watched) and any(algorithm in each.claims for each in found)):
            return with_the_rest(watched, found, algorithm, options)
        watched = None
    idle = watched is None or saw_nothing(watched)

    @cache
    def bound(each: Definition) -> Report:
        judged = partial(by_definition, each, algorithm, options)
        chief = each.claims or not found[0].claims  # or else it is likely no learner at all
        if idle and chief:
            return on_its_problem(judged(), each, algorithm, options)
        return in_brief(each, judged)

    reports = list(_each_judged(found, bound))
    if idle and may_watch(algorithm, options) and not (reports and all(map(is_sure, reports))):
        seen = by_driver(source, algorithm, options)
        if seen is not None and is_decided(seen):
            return with_the_rest(seen, found, algorithm, options)
        reports = list(_each_judged(found, lambda x: or_staged(bound(x), x, algorithm, options)))
        if seen is not None and not any(map(is_decided, reports)):  # why its script did not do
            if not saw_nothing(seen):
                return seen
            watched = seen if watched is None else with_what_stopped(watched, seen)
    elif idle and may_watch(algorithm, options) and _needs_a_script(gravest(reports)):
        seen = by_driver(source, algorithm, options)
        if seen is not None and seen.passed:
            return with_the_rest(seen, found, algorithm, options)
    if not reports:
        return _not_understood(source, algorithm, watched)
    if watched is None or idle:
        return with_what_stopped(gravest(reports), watched)
    # It was seen to train on its own problem, which it may well rely on.
    reports = [report for report in reports if is_decided(report) and not is_baffling(report)]
    return gravest(reports) if reports else watched


def _needs_a_script(report: Report) -> bool:
    """Whether it needs only what its script may give: a kinder problem, or clean traces."""
    leaves_traces = report.shape == "agent" and report.fault == "trace-not-reset"
    return report.verdict == "conditional" or (leaves_traces and len(report.mistakes) == 1)


def _each_judged(
    found: Sequence[Definition], judge: Callable[[Definition], Report]
) -> Iterator[Report]:
    """A helper or caller of what was judged is passed over, and so is a doubt about the unnamed."""
    judged: list[Definition] = []
    doubts = []
    for each in found:
        kin = (d for d in judged if d.name in each.reach or each.name in d.reach)
        if not each.plans and any(each.claims[:1] in ([], d.claims[:1]) for d in kin):
            continue
        report = judge(each)
        if is_decided(report) and (each.claims or not is_baffling(report)):
            judged.append(each)
            yield report
        else:
            doubts.append((each, report))
    for each, report in doubts:
        kin = (d for d in judged if d.name in each.reach or each.name in d.reach)
        covered = any(each.claims[:1] in (d.claims[:1], ["policy-evaluation"]) for d in kin)
        if not judged or (each.claims and not covered):
            yield report


def _not_understood(source: Source, algorithm: str | None, watched: Report | None) -> Report:
    names = ", ".join(source.definitions[:12])
    advice = f"It defines {names}. To have one of them judged, write FILE:NAME."
    if watched is None:
        watched = undecided(
            source.path.name, algorithm or "unknown", "Nothing in it seems to learn or plan."
        )
    return replace(watched, notes=(*watched.notes, *[advice] * bool(names)))
