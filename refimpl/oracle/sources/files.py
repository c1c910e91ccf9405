"""Checks a script, a notebook or a module as it stands: by watching it, or by binding its parts."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from typing import Any

from refimpl.errors import InputError
from refimpl.oracle.algorithms import NAMES, PLANNERS, RETURNS, algorithm_called
from refimpl.oracle.assumptions import (
    ASSUMPTIONS,
    NO_NEGATIVE_VALUES,
    NO_TIME_LIMITS,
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
from refimpl.oracle.report.report import Finding, Report, gravity
from refimpl.oracle.sources.drivers import Recast, drivers, recasting
from refimpl.oracle.sources.finding import (
    Definition,
    definition_of,
    definitions,
    discounting,
)
from refimpl.oracle.sources.rehearsal import PROBLEM, Rehearsal
from refimpl.oracle.sources.staging import LAKE, staged, usual_binding
from refimpl.runner.isolation import Ended, Limits, run_isolated, time_spent
from refimpl.runner.loading import load_from
from refimpl.runner.source import Source

SECOND_OPINION = 8.0  # seconds for one function or class
DRIVING, STAGING = 26.0, 14.0  # for a script that imports the file, and for a call of ours
OPINIONS = 0.6  # of the time limit, after which none is begun
NOTHING_SEEN = ("It took ", "No sweep", "It does ")  # how a watcher's finding then begins
RANDOM_MOVES = re.compile("stochastic", re.I)
LATE = "No time was left for it. To have it judged, write FILE:NAME."
UNFINISHED = "Not all of it ran"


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
        return _bound(source, name, algorithm, loaded, **options)
    loaded()
    found = definitions(source)
    if algorithm in RETURNS and not any(algorithm in each.claims for each in found):
        found = discounting(source, "rewards") or found
    elif algorithm in PLANNERS:
        found = found or discounting(source, "P", "env")
    found = _wanted(found, algorithm)
    watched = _watched(source, algorithm, options) if _may_watch(algorithm, options) else None
    if watched is not None and _is_decided(watched):
        # The file may run something else, and only define the algorithm that was asked for.
        if not (_is_another(watched) and any(algorithm in each.claims for each in found)):
            return _with_the_rest(watched, found, algorithm, options)
        watched = None
    bound = cache(lambda each: _defined(each, algorithm, options))
    reports = list(_each_judged(found, bound))
    idle = watched is None or _saw_nothing(watched)
    if idle and _may_watch(algorithm, options) and not (reports and all(map(_is_sure, reports))):
        if (seen := _driven(source, found, algorithm, options)) is not None:
            return _with_the_rest(seen, found, algorithm, options)
        reports = list(_each_judged(found, lambda x: _or_staged(bound(x), x, algorithm, options)))
    elif idle and _may_watch(algorithm, options) and _needs_a_problem(found, reports):
        seen = _driven(source, found, algorithm, options)
        if seen is not None and seen.passed:
            return _with_the_rest(seen, found, algorithm, options)
    if not reports:
        return _not_understood(source, algorithm, watched)
    if watched is None or idle:
        return _with_what_stopped(_gravest(reports), watched)
    # It was seen to train on its own problem, which it may well rely on.
    reports = [report for report in reports if _is_decided(report) and not _is_baffling(report)]
    return _gravest(reports) if reports else watched


def _needs_a_problem(found: list[Definition], reports: list[Report]) -> bool:
    """Whether its loops are right under assumptions, which its script's problem may satisfy."""
    return _gravest(reports).verdict == "conditional" and any(each.plays for each in found)


def _driven(
    source: Source, found: list[Definition], algorithm: str | None, options: dict[str, Any]
) -> Report | None:
    """The report on a module as some script runs it."""
    if not any(each.plays for each in found):  # what a time limit means is then for its caller
        options = {**options, "assume": assumptions_named(options.get("assume")) | {NO_TIME_LIMITS}}
    for driver in takewhile(lambda _: not _is_late(), drivers(source)):
        seen = _watched(driver, algorithm, options, source, DRIVING)
        # Its caller's settings, such as no planning steps, may make it look like another algorithm.
        if _is_fair(seen, driver) and (algorithm or not _is_another(seen)):
            return _as_run_by(seen, driver)
    return None


def _is_fair(report: Report, script: Source) -> bool:
    """A script that was written for another agent may choose the next action at another time."""
    redrawn = any(each.assumption == REDRAWN_ACTIONS for each in report.mistakes)
    return _is_sure(report) and not redrawn if _is_guess(script) else _is_decided(report)


def _is_guess(script: Source) -> bool:
    """A function that takes just what another does can be called as that is. An agent may not."""
    return isinstance(script, Recast) and isinstance(script.own.node, ast.ClassDef)


def _as_run_by(report: Report, script: Source) -> Report:
    how = f"runs {script.rivals[0].name}" if isinstance(script, Recast) else "runs it"
    who = f"`{script.own.name}`" if isinstance(script, Recast) else "It"
    return replace(report, notes=(f"{who} was watched as {script.path.name} {how}.", *report.notes))


def _with_the_rest(
    watched: Report, found: list[Definition], algorithm: str | None, options: dict[str, Any]
) -> Report:
    """Its own problem may hide a mistake, and it may define more than it runs, so it is bound too.

    What was seen to be right there fails only for a mistake that has a name, unless it is a planner
    that is meant for other models too. One may know its own grid's ends, or that moves are sure.
    """
    ran, reports = set(watched.algorithm.split(", ")), [watched]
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
        report = _in_brief(each, partial(_defined, each, algorithm, terms))
        unused = (unseen or each.is_idle) and not (_is_sure(report) or _is_late())
        if unused and (script := recasting(each.source, each)):
            seen = _watched(script, algorithm, options, seconds=STAGING)
            if _is_fair(seen, script) and (each.is_idle or seen.algorithm not in ran):
                report, unseen = _as_run_by(seen, script), True
            elif seen.shape == "watched" and not (_is_guess(script) or _saw_nothing(seen)):
                reports += [_as_run_by(seen, script)] * (not _is_decided(seen))  # as if it had run
        if each.is_idle and not _is_decided(report):
            report, unseen = _or_staged(report, each, algorithm, options), True
        if unseen and _is_decided(report):
            reports.append(report)
        elif unseen:
            gap = f"`{each.method or each.name}`: it was not seen to run, and could not be called."
            reports[0] = replace(reports[0], unchecked=(*reports[0].unchecked, gap))
        elif report.verdict == "fail" and (report.mistakes or (each.plans and general)):
            note = "It is right on its own problem, which hides this mistake."
            reports.append(replace(report, notes=(note, *report.notes)))
        elif report.verdict == "fail" and each.plans:
            note = f"`{each.name}` is wrong on other models. To see how, check FILE:{each.name}."
            reports[0] = replace(reports[0], notes=(note, *reports[0].notes))
    return _gravest(reports)


def _with_what_stopped(report: Report, watched: Report | None) -> Report:
    """Where calling its parts settles nothing, the error that ended its own run comes first."""
    if watched is None or _is_decided(report):
        return report
    errors = (note for note in watched.notes if note.startswith(UNFINISHED))
    return replace(report, notes=(*errors, *report.notes))


def _in_brief(each: Definition, judged: Callable[[], Report]) -> Report:
    """A further opinion must not use up the time, and so cost the first."""

    def explain(report: Report, patch: float) -> Report:
        """What is pending cannot leave the process that it belongs to."""
        return finished(replace(report, pending=judged().pending), patch)

    if _is_late():
        return _inconclusive(each.name, "unknown", LATE)
    report = run_isolated(lambda _: replace(judged(), pending=None), Limits(SECOND_OPINION), None)
    if isinstance(report, Ended):
        return _inconclusive(each.name, "unknown", report.how)
    return replace(report, pending=explain)


def _wanted(found: list[Definition], algorithm: str | None) -> list[Definition]:
    """Those whose names say most plainly that they are the algorithm."""
    plainly = [each for each in found if each.claims[:1] == [algorithm]]
    possibly = [each for each in found if algorithm in each.claims]
    unnamed = [each for each in found if not each.claims]
    return found if algorithm is None else plainly or possibly or unnamed or found


def _may_watch(algorithm: str | None, options: dict[str, Any]) -> bool:
    return not options.get("bind") and algorithm not in RETURNS


def _watched(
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
        found = _wanted(definitions(source), algorithm) if report.passed and own else []
        return _with_the_rest(report, found, algorithm, {**options, "seed": seed})

    first = partial(watch, source, options.get("seed", 0))
    report = run_isolated(lambda _: first(), Limits(seconds), None) if seconds else first()
    if isinstance(report, Ended):
        return _inconclusive(source.path.name, "unknown", f"Its process {report.how}.")
    return replace(report, pending=partial(explain_watched, source, recheck))


def _or_staged(
    report: Report, each: Definition, algorithm: str | None, options: dict[str, Any]
) -> Report:
    """In place of an undecided report, one on a call that is written for it."""
    if (
        _is_decided(report)
        or _is_late()
        or not (_may_watch(algorithm, options) and (program := staged(each)))
    ):
        return report
    seen = _watched(program, algorithm, options, seconds=STAGING)
    if not _is_decided(seen):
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
        if _is_decided(report) and (each.claims or not _is_baffling(report)):
            judged.append(each)
            yield report
        else:
            doubts.append((each, report))
    for each, report in doubts:
        kin = (d for d in judged if d.name in each.reach or each.name in d.reach)
        covered = any(each.claims[:1] in (d.claims[:1], ["policy-evaluation"]) for d in kin)
        if not judged or (each.claims and not covered):
            yield report


def _defined(each: Definition, algorithm: str | None, options: dict[str, Any]) -> Report:
    if _is_late():
        return _inconclusive(each.name, [*each.claims, "unknown"][0], LATE)
    bind = {**({"learns-by": each.method} if each.method else {}), **(options.get("bind") or {})}
    try:
        return _bound(each.source, each.name, algorithm, **{**options, "bind": bind})
    except InputError as error:
        return _inconclusive(each.name, algorithm or [*each.claims, "unknown"][0], str(error))


def _bound(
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
    report = replace(report, candidate=name, notes=(*report.notes, *notes))
    if definition is None or report.shape not in ("loop", "agent") or _is_another(report):
        return report
    failed = {finding.subject for finding in report.findings if finding.verdict == "fail"}
    named = "values" in failed and bool(report.mistakes)
    if not _is_decided(report) or (failed and not named and failed <= definition.improvised):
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
    wanted = algorithm or (called_as if len(claims) == 1 else None)  # or its name decides
    report = _watched(rehearsal, wanted, options)
    if not _is_decided(report):
        return None
    if report.verdict != "fail" and any(note.startswith(UNFINISHED) for note in report.notes):
        return None
    if report.verdict != "fail":  # the problem is ours, so its terminal rows grant nothing
        other = _watched(replace(rehearsal, ends_at_start=True), wanted, options)
        if other.verdict != "fail" and _relies_on_zeros(other):
            report = other
        elif other.verdict != report.verdict:
            gap = "Terminal states whose rows are not zero: that run was not understood."
            report = replace(report, unchecked=(*report.unchecked, gap))
    return replace(report, candidate=definition.name)


def _relies_on_zeros(report: Report) -> bool:
    return ZERO_TERMINALS in (*report.assumed, *(each.assumption for each in report.mistakes))


def _is_decided(report: Report) -> bool:
    return report.verdict != "inconclusive"


def _saw_nothing(watched: Report) -> bool:
    """Whether watching found no update and no sweep to judge."""
    return not _is_decided(watched) and watched.findings[0].detail.startswith(NOTHING_SEEN)


def _is_sure(report: Report) -> bool:
    """A failure that has no name may come of calling the code as it was never meant to be."""
    return _is_decided(report) and (report.verdict != "fail" or bool(report.mistakes))


def _is_late() -> bool:
    """Whether one more opinion might cost those that have been formed."""
    return time_spent() > OPINIONS


def _is_another(report: Report) -> bool:
    """Whether it fails for being another algorithm."""
    return any(finding.subject == "algorithm" for finding in report.findings)


def _is_baffling(report: Report) -> bool:
    """Whether it fails the plainest probes for no reason that has a name."""
    unnamed = _is_another(report) or not report.mistakes
    return report.verdict == "fail" and unnamed and report.groups.get(BASICS.name) == "fail"


def _gravest(reports: Sequence[Report]) -> Report:
    report = max(reports, key=lambda report: gravity(report.verdict))
    if len(reports) == 1:
        return report
    listed = "; ".join(f"{r.candidate} as {r.algorithm}: {r.verdict}" for r in reports)
    return replace(report, notes=(*report.notes, f"Found in the file: {listed}."))


def _not_understood(source: Source, algorithm: str | None, watched: Report | None) -> Report:
    names = ", ".join(source.definitions[:12])
    advice = f"It defines {names}. To have one of them judged, write FILE:NAME."
    if watched is None:
        watched = _inconclusive(
            source.path.name, algorithm or "unknown", "Nothing in it seems to learn or plan."
        )
    return replace(watched, notes=(*watched.notes, *[advice] * bool(names)))


def _inconclusive(name: str, algorithm: str, detail: str) -> Report:
    findings = (Finding("values", "inconclusive", detail),)
    return Report("inconclusive", algorithm, name, "not called", findings=findings)
