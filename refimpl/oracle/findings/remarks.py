"""What a report says besides its verdict, that may help."""

from collections.abc import Iterator, Sequence

from refimpl.algorithms import Trait
from refimpl.oracle.assumptions import (
    DISCOUNTED,
    LARGE_VALUES,
    NO_FREE_CYCLES,
    NO_TIME_LIMITS,
    WITHIN_CAPS,
    ZERO_TERMINALS,
    declaring,
)
from refimpl.oracle.case import Run
from refimpl.oracle.judge.diagnosis import Diagnosis
from refimpl.oracle.judge.examination import Examination
from refimpl.oracle.probes.groups import BASICS, GROUPS, LARGE_TABLES, OWN_CAP, SMALL_VALUES
from refimpl.oracle.reference.tolerance import near_best
from refimpl.oracle.report.report import Mistake

# For an assumption that is needed though no catalogued fault says why: the title and the fix.
NEEDS = {
    NO_FREE_CYCLES: (
        "At γ = 1, it goes wrong where waiting costs nothing",
        "Start from a policy that ends, and among equally good actions take one that leads "
        "towards the end of the episode.",
    ),
    ZERO_TERMINALS: (
        "It needs terminal states whose values stay zero",
        "A step that terminates is worth its reward alone, whatever state it names.",
    ),
    DISCOUNTED: (
        "It needs γ below 1",
        "Do not divide by 1 - γ. In policy iteration at γ = 1, start from a policy that ends, "
        "hold terminal states at 0, and change an action only for a strictly better one.",
    ),
    NO_TIME_LIMITS: (
        "It refuses truncated episodes",
        "On `truncated`, end the episode and bootstrap from the state that it was cut at.",
    ),
}


def mistakes(found: Examination) -> list[Mistake]:
    """The faults that were named, the gravest first, and then the other assumptions needed."""
    if found.gravest.explanation is None and found.verdict == "fail":
        return []  # a mistake of a lesser finding would be taken for the cause
    diagnoses = [
        d
        for d in (found.gravest, *found.diagnoses)
        if d.verdict != "fail" or d not in found.doubted
    ]
    named = {
        fault.name: Mistake.of(fault, form.detail)
        for diagnosis in diagnoses
        for fault, form in diagnosis.slips
    }
    granted = dict.fromkeys(name for d in diagnoses for name in d.excused.granted)
    page = "reference/candidates/#assumptions"
    needed = (Mistake(f"needs-{name}", *NEEDS[name], page, assumption=name) for name in granted)
    return [*named.values(), *needed]


def notes(found: Examination, groups: dict[str, str]) -> Iterator[str]:
    diagnosis, runs = found.gravest, found.gravest.runs
    if found.doubt:
        yield found.doubt
    if found.verdict == "fail":
        yield from _hints(diagnosis, groups)
    if found.verdict == "conditional" and diagnosis.excused.granted:
        needing = sorted(group for group, verdict in groups.items() if verdict != "pass")
        yield f"Only these groups of probes need an assumption: {', '.join(needing)}."
    if LARGE_VALUES in (values := found.diagnoses[0]).needs:
        yield from _error_left(values)
    yield from dict.fromkeys(run.remark for run in runs if run.remark)
    if caps := [run.case.cap for run in runs if run.case.cap]:
        yield f"It leaves an episode after {min(caps)} steps, which was taken as a truncation."
    if count := diagnosis.undecided():
        why = "turned on how a tie was broken"
        if not diagnosis.scope.spec.has(Trait.OFF_POLICY):
            why = "hid too many draws to be replayed"
        yield f"{count} of {len(runs)} runs {why}."


def _hints(diagnosis: Diagnosis, groups: dict[str, str]) -> Iterator[str]:
    scope, runs, unnamed = diagnosis.scope, diagnosis.runs, diagnosis.explanation is None
    failed = {group for group, verdict in groups.items() if verdict == "fail"}
    if unnamed and not all(run.problem for run in runs):
        yield "No catalogued mistake reproduces every probe, so none is named."
    if len(failed) <= 4 < len(groups):
        yield f"Only these groups of probes fail: {', '.join(sorted(failed))}."
    if diagnosis.question.subject == "values":
        for name in (NO_TIME_LIMITS, WITHIN_CAPS):
            kept = {group.name for group in GROUPS if group.applies(scope.granting([name]))}
            if not failed & (kept - {OWN_CAP.name} if name == WITHIN_CAPS else kept):
                yield f"If {declaring(name)}"
        if unnamed and scope.shape in ("loop", "agent") and BASICS.name in failed:
            yield (
                f"This check replays plain {scope.algorithm}. A method that adds to it, such as "
                "Double Q-learning's second table or Dyna's planning steps, fails here even if it "
                "is right: check it under its own name, or by its limit, with check_convergence "
                "(--convergence)."
            )
    if scope.shape in ("loop", "agent") and _starts_elsewhere(diagnosis):
        yield "Entries that it never visits are not 0. Start from zeros, or take `initial`."


def _error_left(values: Diagnosis) -> Iterator[str]:
    for run in values.runs:
        if run.case.group == SMALL_VALUES.name and (miss := values.refutes(run, values.right)):
            assert miss.expected is not None and miss.received is not None
            yield (
                f"At γ = {run.case.gamma:g}, its threshold left an error of "
                f"{abs(miss.expected - miss.received):.2g} in a value of {miss.expected:.3g}."
            )


def _starts_elsewhere(diagnosis: Diagnosis) -> bool:
    runs = [
        run for run in diagnosis.runs if run.case.group == LARGE_TABLES.name and not run.problem
    ]
    return "initial" not in diagnosis.scope.asks and any(all(run.received) for run in runs)


def tie_breaking(runs: Sequence[Run]) -> list[str]:
    """How a loop breaks ties, as seen in the first action of each greedy run that starts on one."""
    firsts = []
    for case in (run.case for run in runs if run.case.transitions and run.case.epsilon == 0):
        state, action = case.transitions[0][:2]
        best = near_best(case.initial[state], case.scale)
        firsts += [action == best[0]] * (len(best) > 1)
    if not all(firsts):
        return ["ties broken at random, or not by the first action"]
    return ["ties broken by the first action"] if len(firsts) >= 10 else []
