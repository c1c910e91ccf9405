"""The ways into a file's code: it is watched, by itself or under a script, or it is called."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from refimpl.errors import InputError
from refimpl.oracle.algorithms import NAMES, RETURNS
from refimpl.oracle.assumptions import (
    ASSUMPTIONS,
    NO_NEGATIVE_VALUES,
    REDRAWN_ACTIONS,
    ZERO_TERMINALS,
    assumptions_named,
    satisfied_by,
)
from refimpl.oracle.checking import check
from refimpl.oracle.findings.variants import insisting
from refimpl.oracle.planned import check_running
from refimpl.oracle.planned.trials import speaks
from refimpl.oracle.probes.groups import BASICS, GROUPS
from refimpl.oracle.repair import finished
from refimpl.oracle.repair.watched import explain_watched
from refimpl.oracle.report.report import Finding, Report
from refimpl.oracle.sources.drivers import Recast, drivers, problem_of, recasting
from refimpl.oracle.sources.finding import (
    Definition,
    definition_of,
    definitions,
)
from refimpl.oracle.sources.opinions import (
    UNFINISHED,
    gravest,
    is_another,
    is_decided,
    is_sure,
    relies_on_zeros,
    saw_no_fault,
    saw_nothing,
    undecided,
)
from refimpl.oracle.sources.rehearsal import PROBLEM, Rehearsal
from refimpl.oracle.sources.staging import LAKE, staged, usual_binding
from refimpl.output import printable
from refimpl.runner.isolation import Ended, Limits, run_isolated, time_spent
from refimpl.runner.loading import load_from
from refimpl.runner.source import Source

SECOND_OPINION = 8.0  # seconds for one function or class
DRIVING, STAGING = 26.0, 14.0  # for a script that imports the file, and for a call of ours
OPINIONS = 0.6  # of the time limit, after which none is begun
RANDOM_MOVES = re.compile("stochastic", re.I)
MOSTLY_UNSEEN = "Most of its algorithms could not be judged. Name one to have only that count."
LATE = "No time was left for it. To have it judged, write FILE:NAME."


def by_watching(
    source: Source,
    algorithm: str | None,
    options: dict[str, Any],
    within: Source | None = None,
    seconds: float = 0,
) -> Report:
    assumed = assumptions_named(options.get("assume")) | satisfied_by(options.get("problem"))
    own = not isinstance(source, Rehearsal)

    def watch(source: Source, seed: int) -> Report:
        report = check_running(
            source, algorithm, seed=seed, assume=assumed, thorough=own, within=within
        )
        return insisting(replace(report, candidate=source.path.name), options.get("variant"))

    def recheck(source: Source, seed: int) -> Report:
        """A patch must hold beyond the program's own problem, as far as the check goes."""
        report = watch(source, seed)
        found = claiming(definitions(source), algorithm) if report.passed and own else []
        return with_the_rest(report, found, algorithm, {**options, "seed": seed})

    first = partial(watch, source, options.get("seed", 0))
    report = run_isolated(lambda _: first(), Limits(seconds), None) if seconds else first()
    if isinstance(report, Ended):
        return undecided(source.path.name, "unknown", f"Its process {report.how}.")
    return replace(report, pending=partial(explain_watched, source, recheck))


def by_definition(each: Definition, algorithm: str | None, options: dict[str, Any]) -> Report:
    if _is_late():
        return undecided(each.name, [*each.claims, "unknown"][0], LATE)
    bind = {**({"learns-by": each.method} if each.method else {}), **(options.get("bind") or {})}
    try:
        return by_name(each.source, each.name, algorithm, **{**options, "bind": bind})
    except InputError as error:
        return undecided(each.name, algorithm or [*each.claims, "unknown"][0], str(error))


def on_its_problem(
    report: Report, each: Definition, algorithm: str | None, options: dict[str, Any]
) -> Report:
    """Where a call is right only under assumptions, the problem that it is meant for may hold."""
    asked = report.verdict == "conditional" and not options.get("problem")
    if not (problem := asked and problem_of(each.source)):
        return report
    own = by_definition(each, algorithm, {**options, "problem": problem})
    note = f"What holds in {problem} was assumed, since it is written for that."
    return replace(own, notes=(note, *own.notes)) if own.passed else report


def by_name(
    source: Source,
    name: str,
    algorithm: str | None,
    loaded: Callable[[], object] = bool,
    rehearse: bool = True,
    **options: Any,
) -> Report:
    """Where the probes do not fit it, or it sets its own rewards or steps, it is watched too."""
    notes: list[str] = []
    code = load_from(source, name, notes.append)
    definition = definition_of(source, name) if rehearse else None
    loaded()
    options["patch"] = None
    try:
        report = check(code, algorithm, **options)
    except InputError:
        if (
            definition is None
            or (watched := _rehearsed(definition, algorithm, {}, options)) is None
        ):
            raise
        return watched
    if report.fault == "epsilon-inverted" and definition and (high := definition.greedy_chance):
        report = check(code, algorithm, **{**options, "bind": high | (options.get("bind") or {})})
        notes.append("Its ε is taken to be its chance of being greedy, and keeps its default.")
    report = replace(report, candidate=name, notes=(*report.notes, *notes))
    if definition is None or report.shape not in ("loop", "agent") or is_another(report):
        return report
    failed = {finding.subject for finding in report.findings if finding.verdict == "fail"}
    named = "values" in failed and bool(report.mistakes)
    if not is_decided(report) or (failed and not named and failed <= definition.improvised):
        binding = report.binding
        watched = _rehearsed(definition, algorithm, binding, options, report.algorithm)
        if watched is not None and watched.verdict != report.verdict:
            note = f"The probes do not fit it, so it was called on {PROBLEM} and watched there."
            return replace(watched, binding=binding, notes=(note, *watched.notes))
    return report


def _rehearsed(
    definition: Definition,
    algorithm: str | None,
    binding: Any,
    options: dict[str, Any],
    seeming: str = "",
) -> Report | None:
    if algorithm in RETURNS or not (definition.plays or binding):
        return None
    source, claims = definition.source, definition.claims
    called_as = next(name for name in (algorithm, seeming, *claims, "q-learning") if name in NAMES)
    binding = binding or usual_binding(definition)
    rehearsal = Rehearsal(source.path, source.cells, definition.name, called_as, binding)
    rehearsal = rehearsal.run_as(source)
    wanted = algorithm or (called_as if len(claims) == 1 else None)  # or its name decides
    report = by_watching(rehearsal, wanted, options)
    if not is_decided(report):
        return None
    if report.verdict != "fail" and any(note.startswith(UNFINISHED) for note in report.notes):
        return None
    if report.verdict != "fail":  # the problem is ours, so its terminal rows grant nothing
        other = by_watching(replace(rehearsal, ends_at_start=True), wanted, options)
        if other.verdict != "fail" and relies_on_zeros(other):
            report = other
        elif other.verdict != report.verdict:
            gap = "Terminal states whose rows are not zero: that run was not understood."
            report = replace(report, unchecked=(*report.unchecked, gap))
    return replace(report, candidate=definition.name)


def or_staged(
    report: Report, each: Definition, algorithm: str | None, options: dict[str, Any]
) -> Report:
    """In place of an undecided report, one on a call that is written for it."""
    if (
        is_decided(report)
        or _is_late()
        or not (may_watch(algorithm, options) and (program := staged(each)))
    ):
        return report
    seen = by_watching(program, algorithm, options, seconds=STAGING)
    if not is_decided(seen):
        return report
    if seen.passed and (word := each.ignored):
        detail = f"It is given `{word.arg}` at line {word.lineno}, and never uses it."
        seen = replace(seen, verdict="fail", findings=(Finding("values", "fail", detail),))
    if LAKE in program.call and seen.fault == "planner-ignores-terminated":  # the model is ours
        needs = (replace(seen.mistakes[0], assumption=ZERO_TERMINALS),)
        findings = tuple(replace(x, verdict="conditional") for x in seen.findings)
        seen = replace(seen, verdict="conditional", findings=findings, mistakes=needs)
    note = f"It was watched as `{program.call}`."
    return replace(seen, candidate=each.name, notes=(note, *seen.notes))


def by_driver(source: Source, algorithm: str | None, options: dict[str, Any]) -> Report | None:
    """The report on a module as some script runs it, or else on the script that got furthest."""
    doubts = []
    for driver in takewhile(lambda _: not _is_late(), drivers(source)):
        seen = by_watching(driver, algorithm, options, source, DRIVING)
        # Its caller's settings, such as no planning steps, may make it look like another algorithm.
        if _is_fair(seen, driver) and (algorithm or not is_another(seen)):
            return _as_run_by(seen, driver)
        idle = driver.arguments != source.arguments and saw_nothing(seen)  # on our arguments
        if not (is_decided(seen) or _is_guess(driver) or idle):
            doubts.append(_as_run_by(seen, driver))
    return min(doubts, key=saw_nothing, default=None)


def with_the_rest(
    watched: Report, found: list[Definition], algorithm: str | None, options: dict[str, Any]
) -> Report:
    """Its own problem may hide a mistake, and it may define more than it runs, so it is bound too.

    What was seen to be right there fails only for a mistake that has a name, unless it is a planner
    that is meant for other models too. One may know its own grid's ends, or that moves are sure.
    """
    ran, reports, missed = set(watched.algorithm.split(", ")), [watched], 0
    granted = ASSUMPTIONS.keys() - {NO_NEGATIVE_VALUES} | {*watched.assumed}
    lenient = {**options, "assume": granted}  # what holds was seen in its own problem
    for each in (each for each in found if each.claims):
        if reports[-1].verdict == "fail":
            break
        unseen = not (each.plans or ran.intersection(each.claims))
        if not (unseen or each.plans) and isinstance(each.node, ast.ClassDef):
            continue  # only its own driver knows in what order its methods are to be called
        general = each.is_idle or options.get("problem") or speaks(RANDOM_MOVES, each.source)
        terms = {**lenient, "rehearse": unseen}
        if each.plans:  # its own model has settled what it must do about rare kinds of model
            terms["without"] = [group.name for group in GROUPS if group is not BASICS]
        meant = algorithm or next((name for name in each.claims[1:] if name in ran), None)
        report = in_brief(each, partial(by_definition, each, meant, terms))
        unused = (unseen or each.is_idle) and not (is_sure(report) or _is_late())
        if unused and (script := recasting(each.source, each)):
            seen = by_watching(script, algorithm, options, seconds=STAGING)
            if _is_fair(seen, script) and (each.is_idle or seen.algorithm not in ran):
                report, unseen = _as_run_by(seen, script), True
            elif seen.shape == "watched" and not (_is_guess(script) or saw_no_fault(seen)):
                reports += [_as_run_by(seen, script)] * (not is_decided(seen))  # as if it had run
        if each.is_idle and not is_decided(report):
            report, unseen = or_staged(report, each, algorithm, options), True
        if unseen and is_decided(report):
            reports.append(report)
        elif unseen:
            gap = f"`{each.method or each.name}`: it was not seen to run, and could not be called."
            reports[0] = replace(reports[0], unchecked=(*reports[0].unchecked, gap))
            missed += ran.isdisjoint(each.claims)
        elif report.verdict == "fail" and (report.mistakes or (each.plans and general)):
            note = "It is right on its own problem, which hides this mistake."
            reports.append(replace(report, notes=(note, *report.notes), assumed=watched.assumed))
        elif report.verdict == "fail" and each.plans:
            note = f"`{each.name}` is wrong on other models. To see how, check FILE:{each.name}."
            reports[0] = replace(reports[0], notes=(note, *reports[0].notes))
    report, judged = gravest(reports), ran | {each.algorithm for each in reports[1:]}
    if report.passed and not algorithm and missed > len(judged):
        most = Finding("values", "inconclusive", MOSTLY_UNSEEN)
        return replace(report, verdict="inconclusive", findings=(most, *report.findings))
    return report


def in_brief(each: Definition, judged: Callable[[], Report]) -> Report:
    """A further opinion must not use up the time, and so cost the first."""

    def explain(report: Report, patch: float) -> Report:
        """What is pending cannot leave the process that it belongs to."""
        return finished(replace(report, pending=judged().pending), patch)

    if _is_late():
        return undecided(each.name, "unknown", LATE)
    report = run_isolated(lambda _: replace(judged(), pending=None), Limits(SECOND_OPINION), None)
    if isinstance(report, Ended):
        return undecided(each.name, "unknown", report.how)
    return replace(report, pending=explain)


def claiming(found: list[Definition], algorithm: str | None) -> list[Definition]:
    """Those whose names say most plainly that they are the algorithm."""
    plainly = [each for each in found if each.claims[:1] == [algorithm]]
    possibly = [each for each in found if algorithm in each.claims]
    unnamed = [each for each in found if not each.claims]
    return found if algorithm is None else plainly or possibly or unnamed or found


def may_watch(algorithm: str | None, options: dict[str, Any]) -> bool:
    return not options.get("bind") and algorithm not in RETURNS


def _is_late() -> bool:
    """Whether one more opinion might cost those that have been formed."""
    return time_spent() > OPINIONS


def _is_fair(report: Report, script: Source) -> bool:
    """A script that was written for another agent may choose the next action at another time."""
    redrawn = any(each.assumption == REDRAWN_ACTIONS for each in report.mistakes)
    return is_sure(report) and not redrawn if _is_guess(script) else is_decided(report)


def _is_guess(script: Source) -> bool:
    """A function that takes just what another does can be called as that is. An agent may not."""
    return isinstance(script, Recast) and isinstance(script.own.node, ast.ClassDef)


def _as_run_by(report: Report, script: Source) -> Report:
    how = f"runs {script.rivals[0].name}" if isinstance(script, Recast) else "runs it"
    who = f"`{script.own.name}`" if isinstance(script, Recast) else "It"
    command = printable(" ".join([script.path.name, *script.arguments]))
    return replace(report, notes=(f"{who} was watched as {command} {how}.", *report.notes))
