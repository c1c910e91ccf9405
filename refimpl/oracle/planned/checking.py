"""Runs a program's planners and reports on them."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from refimpl.oracle.assumptions import NO_NEGATIVE_VALUES, assumptions_named
from refimpl.oracle.case import Case
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.planned.discounts import discounts_lost
from refimpl.oracle.planned.endings import COARSE, RAN_OUT, UNFINISHED
from refimpl.oracle.planned.judging import Judge
from refimpl.oracle.planned.trials import SETTLED, Objection, Trials, speaks
from refimpl.oracle.report.report import Counterexample, Finding, Mistake, Report, gravity
from refimpl.runner.isolation import Ended
from refimpl.runner.planning import Planners, Sweep, observe_planners
from refimpl.runner.planning.loops import PLANNER
from refimpl.runner.planning.rewrite import POLICY
from refimpl.runner.source import Source

OPTIMAL, EVALUATION = "optimal-values", "policy-evaluation"
PLANNING = (
    "(?i)(val(ue)?|pol(icy)?).?iter|iterat(e|ive).?(policy|value)|dynamic.?prog|值迭代|策略迭代"
)
LEARNERS = r"(?i:q.?learn|sarsa|monte.?carlo|temporal.?diff|\btd|dyna.?q)"
BACKUP = "An action is worth the sum, over all of its outcomes, of p × (r + γ V(s'))."
GUIDE = "guides/check-a-planner/#wrong-backups"
MODELS = re.compile(r"bellman|mdp|sweep|converge|evaluat|theta|threshold|delta", re.I)
UNREADABLE = ArithmeticError, LookupError, TypeError, ValueError  # from a model of a strange form
STEP_SIZE = re.compile(r"alpha|lr|learning_?rate|step_?size", re.I)


def check_planners(
    source: Source,
    algorithm: str | None = None,
    *,
    seed: int = 0,
    assume: str | Iterable[str] | None = None,
    within: Source | None = None,
) -> Report:
    """Run a script or a notebook as it is, and judge the planners in it.

    Args:
        source: The program. `source.edited(text)` gives one to check in its place.
        algorithm: `optimal-values` or `policy-evaluation`. Without it, all that it does is judged.
        seed: For its random numbers and the values that are tried.
        assume: Assumptions to grant, beyond those that its own model satisfies.
        within: A module that it imports. Only the sweeps of that module are judged.

    Returns:
        The report on the planner that fares worst. Its `variants` are empty if there is none.
    """
    assumed, subject = assumptions_named(assume), within or source

    def judge(seen: Planners) -> Report:
        sweeps = [x for x in seen.sweeps if not within or x.is_in(within.path)]
        once = {x.site if x.thinned else x: x for x in sweeps}.values()  # each is slow to judge
        found = {sweep: _report(sweep, subject, seed, assumed) for sweep in once}
        reports = {sweep: report for sweep, report in found.items() if report is not None}
        counted = [report for sweep, report in reports.items() if not _is_glimpse(sweep, reports)]
        report = _overall(counted, seen.errors, algorithm)
        if not report.passed or algorithm == EVALUATION:
            return report
        optimal = [sweep for sweep, each in reports.items() if each.algorithm == OPTIMAL]
        return _with_the_rest(report, seen._replace(sweeps=sweeps), optimal, subject)

    report = observe_planners(source, seed, judge)
    if isinstance(report, Ended):
        report = _overall([], [f"its process {report.how}"], algorithm)
    return replace(report, candidate=source.path.name, seed=seed)


def _is_glimpse(sweep: Sweep, reports: dict[Sweep, Report]) -> bool:
    """Whether it only had fewer sweeps, or too little time, where another run of it is right."""
    right = [x for x, report in reports.items() if x.place == sweep.place and report.passed]
    if reports[sweep].fault in (RAN_OUT, COARSE):
        return any(x.endings[0].sweeps > sweep.endings[0].sweeps for x in right)
    return bool(right) and reports[sweep].findings[0].detail.startswith(UNFINISHED)


def _overall(reports: list[Report], errors: list[str], wanted: str | None) -> Report:
    notes = [f"Not all of it ran: {error}" for error in errors[:2]]
    own = [r for r in reports if wanted != OPTIMAL or r.algorithm != EVALUATION]
    if wanted == EVALUATION:
        own = [r for r in reports if "value iteration" not in r.variants]
    if not own:
        detail = "No sweep was found: no loop works a table of values out anew from that table."
        if reports:
            detail = f"It does {reports[0].variants[0]}, and nothing was found that is {wanted}."
        findings = (Finding("values", "inconclusive", detail),)
        return Report(
            "inconclusive",
            wanted or "unknown",
            "",
            "watched",
            findings=findings,
            notes=tuple(notes),
        )
    report = max(own, key=lambda r: (gravity(r.verdict), r.algorithm == OPTIMAL))
    if len(runs := dict.fromkeys(f"{r.variants[0]} at {r.location}: {r.verdict}" for r in own)) > 1:
        notes.insert(0, f"Runs: {'; '.join(runs)}.")
    return replace(report, algorithm=wanted or report.algorithm, notes=(*report.notes, *notes))


def _with_the_rest(report: Report, seen: Planners, optimal: list[Sweep], source: Source) -> Report:
    """A pass must not hide a planner that was not understood, or a γ that goes astray."""
    if lost := next(discounts_lost(source, seen.sweeps), None):
        place, detail = lost
        return replace(
            report, verdict="fail", findings=(Finding("values", "fail", detail),), location=place
        )
    for name in filter(PLANNER.fullmatch, set().union(*(s.callers for s in seen.sweeps))):
        if not any(name in sweep.callers for sweep in optimal):
            detail = f"In `{name}`, only the values of one policy were seen to be worked out."
            finding = Finding("policy", "inconclusive", detail)
            return replace(report, verdict="inconclusive", findings=(*report.findings, finding))
    rounds = (x for x in seen.sweeps if x.around and x.endings and x.endings[0].policies)
    if not optimal and any(rounds) and speaks("(?i)policy.?iter|策略迭代", source):
        detail = "It picks a new policy in each round, but its evaluation never changes with that."
        finding = Finding("policy", "inconclusive", detail)
        return replace(report, verdict="inconclusive", findings=(*report.findings, finding))
    right = [ending.values for sweep in seen.sweeps for ending in sweep.endings[-1:]]
    for name, tables in seen.unexplained.items():
        ends = [np.array(list(cells.values())) for cells in tables.values()]
        if not any(
            a.shape == b.shape and abs(a - b).max() <= SETTLED * abs(b).max()
            for a in ends
            for b in right
        ):
            finding = Finding(
                "values", "inconclusive", f"`{name}` ran too, and no sweep was found in it."
            )
            return replace(report, verdict="inconclusive", findings=(*report.findings, finding))
        gap = f"`{name}` on other values: it makes no sweep, and ends with the same values."
        report = replace(report, unchecked=(*report.unchecked, gap))
    return report


def _report(sweep: Sweep, source: Source, seed: int, assumed: frozenset[str]) -> Report | None:
    """The report on one planner, or None if the loop is a learner's."""
    place, judge = sweep.place, None
    where = f"{place.path.name}, {place}"
    report = Report("pass", OPTIMAL, "", "watched", variants=("a planner",), location=place)
    plays, plans = sweep.sites[sweep.site].plays, speaks(PLANNING, source)
    learns = any(map(STEP_SIZE.fullmatch, sweep.first.words))
    if sweep.first.sampled and (speaks(LEARNERS, source) or not plans):
        return None
    try:
        with np.errstate(all="ignore"):
            _require_ended(sweep)
            judge = Judge(Trials(sweep, np.random.default_rng(seed)), source)
            judge.run()
        _require_its_name(judge)
        if all(x.sweeps == 1 and (x.values == x.previous).all() for x in sweep.endings):
            return None  # it was never seen to work out anything
        if learns and not (plans or judge.backup):
            return None
        report = _passed(report, judge, where)
    except (Objection, *UNREADABLE) as error:
        why = f"Its sweep could not be followed: {error}."
        objection = error if isinstance(error, Objection) else Objection("inconclusive", why)
        doubt = not plans or (learns and speaks(LEARNERS, source))
        if plays + learns + doubt > 1 and (learns or "step" in sweep.first.words):
            return None
        if objection.verdict == "inconclusive" and not (plans or speaks(MODELS, source)):
            return None
        report = _objected(report, objection, assumed)
        if judge:
            entries = map(judge.trials.entry, np.flatnonzero(judge.trials.swept).tolist())
            report = replace(report, swept=dict.fromkeys(entries, True))
    method = judge.method if judge else "a planner"
    return replace(
        report,
        algorithm=EVALUATION if method == "policy evaluation" else OPTIMAL,
        variants=(method,),
    )


def _require_ended(sweep: Sweep) -> None:
    if sweep.first.shares_rows:
        detail = f"The rows of `{sweep.name}` are one object, so a new value changes them all."
        raise Objection("fail", f"{detail} Make a new list for each row, not `[[0] * n] * m`.")
    if sweep.first.sampled:
        detail = "Its sweep draws random numbers, so the same values give different results."
        raise Objection("fail", f"{detail} {BACKUP}")
    if not sweep.endings:
        raise Objection(
            "inconclusive", f"The loop that sweeps `{sweep.name}` did not come to its end."
        )
    if not np.isfinite([ending.values for ending in sweep.endings]).all():
        raise Objection("fail", f"`{sweep.name}` ends with values that are not finite.")


def _require_its_name(judge: Judge) -> None:
    """Value iteration takes a maximum, and needs no loop of improvements around it."""
    trials, sweep, method, backup = judge.trials, judge.trials.sweep, judge.method, judge.backup
    if method == "policy evaluation" and re.search("value_?iter", str(sweep.callers), re.I):
        short = backup and trials.worst(abs(trials.results - [*map(backup.best, trials.tables)]))
        if backup and not short and len(backup.model.pairs) >= 2 * trials.swept.sum():
            judge.method = "value iteration"  # all of its actions lead to the same states
            return
        given = any(map(POLICY.fullmatch, sweep.first.words)) and not sweep.endings[0].policies
        if (short or sweep.first.words & {"mean", "average"}) and not given:
            raise Objection("fail", "Its value iteration does not take the best action's value.")
    said = " ".join([judge.source.path.stem, *sweep.callers])
    named = re.search("policy.?(iter|eval)", said, re.I) and not re.search("value", said, re.I)
    looped = sweep.around and sweep.sites[sweep.around.site].stops
    if method == "value iteration" and named and looped:
        detail = "Its evaluation takes the best action's value, and not that of the policy. "
        raise Objection("fail", f"{detail}So it is value iteration, and not policy iteration.")


def _passed(report: Report, judge: Judge, where: str) -> Report:
    trials, sweep = judge.trials, judge.trials.sweep
    kind = f"the backup of `{judge.backup.model.name}`" if judge.backup else "a Bellman backup"
    detail = f"The sweep of `{sweep.name}` at {where} is {kind} with γ = {judge.gamma:.6g}, "
    detail += "on other values as on its own."
    findings = [Finding("values", "pass", detail, partial=not judge.backup)]
    unchecked = [*trials.gaps]
    if not judge.backup:
        unchecked.append(
            "That the moves and rewards in its sweep are those that were meant: "
            "its model could not be read apart from it."
        )
    if judge.method == "policy evaluation":
        unchecked.append("That the policy which it evaluates is the one that was meant.")
    elif judge.policy_checked:
        findings.append(
            Finding("policy", "pass", "It is greedy for the values.", judge.policy_unread)
        )
    else:
        unchecked.append(
            "A policy that it draws from its last values: none was found that can be read."
        )
    if sweep.thinned:
        unchecked.append(
            f"Most of its states, and the values that it would end with: its sweeps are slow, so "
            f"it was made to work out only {trials.swept.sum()} of {len(trials.own)} entries."
        )
    if fixed := [trials.entry(s) for s in np.flatnonzero(judge.left_out).tolist()]:
        listed = ", ".join(fixed[:4] + ["…"] * (len(fixed) > 4))
        unchecked.append(f"That the entries which depend on no others are meant to: {listed}.")
    return replace(
        report,
        findings=tuple(findings),
        assumed=(NO_NEGATIVE_VALUES,) * trials.rising,
        unchecked=tuple(unchecked),
        swept=dict.fromkeys(fixed, False),
        notes=tuple(trials.notes),
    )


def _objected(report: Report, objection: Objection, assumed: frozenset[str]) -> Report:
    place, verdict = objection.place or report.location, objection.verdict
    assert place
    finding = Finding(
        objection.subject, verdict, f"{objection.detail.strip()} See {place.path.name}, {place}."
    )
    if fault := FAULTS.get(objection.fault or ""):
        needs = fault.assumption if verdict == "conditional" else None
        report = replace(report, mistakes=(replace(Mistake.of(fault), assumption=needs),))
        if needs and needs in assumed:
            finding, verdict = replace(finding, verdict="pass"), "pass"
            return replace(report, findings=(finding,), mistakes=(), assumed=(needs,))
    if objection.slip:
        report = replace(report, mistakes=(Mistake(*objection.slip, BACKUP, GUIDE),))
    if objection.entry:
        numbers = float(objection.expected), float(objection.received)
        example = Counterexample(
            Case(OPTIMAL), {}, "", objection.entry, *numbers, objection.working
        )
        report = replace(report, counterexample=example)
    return replace(report, verdict=verdict, findings=(finding,), location=place)
