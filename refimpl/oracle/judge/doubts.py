"""Tells wrong learning from code that the probes do not fit, which is `inconclusive`.

Each doubt is a sentence with the reason and the next step, or else empty.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import isclose, isfinite

from refimpl.oracle.case import Case, Run
from refimpl.oracle.harness import admit, probes
from refimpl.oracle.judge.decisions import histories
from refimpl.oracle.judge.diagnosis import Diagnosis
from refimpl.oracle.judge.frequencies import Count
from refimpl.oracle.probes import fitting
from refimpl.oracle.probes.groups import BASICS
from refimpl.oracle.scope import Feature, Scope

Play = Callable[[Case], Run | None]

BRIEF = 8  # steps: no schedule stays put through the basics and then moves in so few
FALLING = 6  # the surprise at which early choices explore more than late ones: 1 in 400 by chance
ADVICE = {
    r"unpack \(expected 4|unhashable type: 'dict'|only integers, slices|slices, not tuple": (
        "If it expects `reset` to give the state alone and `step` four items, as Gym did before "
        "0.26, pass old_gym=True (--old-gym)."
    ),
    r"is not one of|out of (bounds|range)|numbers of shape": (
        "Take the sizes from env.observation_space.n and env.action_space.n: the probes' are "
        "small, and vary."
    ),
    r"after the episode|still stepping": "End each episode on `terminated` or `truncated`.",
    "": (
        "The probes have states and actions numbered from 0, at most `action_mask` in `info`, and "
        "as few as one episode. Mend the error, or take out what relies on another environment."
    ),
}


def never_answers(scope: Scope, runs: Sequence[Run]) -> str:
    """It crashes, or gives no table, on every probe, so nothing shows how it learns."""
    problems = [run.problem for run in runs if run.problem and run.problem.kind != "hang"]
    if not runs or len(problems) < len(runs):
        return ""
    return f"It answered no probe. {_advice(scope, problems[0].message)}"


def at_usual_sizes(scope: Scope, runs: Sequence[Run], play: Play) -> list[Run]:
    """If its crashes all go away at the sizes of a usual problem, its runs there. Else none."""
    broken = [r for r in runs if r.problem and r.problem.kind in ("crash", "conduct", "answer")]
    cases = {run.given.group: run.given for run in sorted(broken, key=lambda r: -r.given.size)}
    if scope.shape != "loop":
        return []
    for n_actions in fitting.USUAL_ACTIONS:
        resized: list[Run] = []
        for case in cases.values():
            run = play(admit(scope, fitting.resized(case, n_actions)))
            if run is None or (run.problem and run.problem.kind != "past-truncation"):
                break
            resized.append(run)
        else:
            return resized
    return []


def fixed_sizes(resized: Run) -> str:
    case = resized.given
    return (
        f"It runs with {fitting.USUAL_STATES} states, {case.n_actions} actions and "
        f"{fitting.USUAL_EPISODES} episodes or more, but not at the probes' sizes. Take "
        "the sizes from env.observation_space.n and env.action_space.n, and allow for a single "
        "episode, also where progress is printed."
    )


def misread(values: Diagnosis, returned: bool) -> str:
    """Bound code may fail for the way in which it was called, or in which its table was read.

    `returned` says that the table is its whole result, and so was not guessed at.
    """
    if values.explanation is not None:
        return never_learns(values.runs) if not returned and values.verdict == "pass" else ""
    advice = "If the binding is wrong, correct it with --bind."
    for run in (run for run in values.runs if run.problem and run.problem.kind != "hang"):
        assert run.problem is not None
        if run.case.group == BASICS.name or run.raised in (AttributeError, KeyError, TypeError):
            return f"It answered only some probes. {run.problem.message} {advice}"
    if not returned and (doubt := never_learns(values.runs)):
        return doubt
    sparse = (run.received for run in values.runs if len(run.received) > 8 * run.case.size)
    if "initial" not in values.scope.asks and any(map(all, sparse)):
        return "Its table does not start at zero. Have it take the table as a parameter."
    return ""


def never_learns(runs: Sequence[Run]) -> str:
    """Hidden draws can explain a table that stays as it was, but that shows nothing."""
    changed = [
        [value or 0 for value in run.received] != (run.case.start_values or [0] * len(run.received))
        for run in runs
        if not run.problem
    ]
    doubt = "The table that was found never changes. If the binding is wrong, use --bind."
    return doubt if changed and not any(changed) else ""


def guessed_settings(values: Diagnosis) -> str:
    """Wrong numbers prove nothing while they may come from a wrong guess at a hidden setting."""
    scope, answered = values.scope, [run for run in values.runs if not run.problem]
    if values.explanation is not None or not scope.constants:
        return ""
    if not all(value is None or isfinite(value) for run in answered for value in run.received):
        return ""
    if not any(run.received != run.case.start_values and any(run.received) for run in answered):
        return ""
    wrong = [run for run in answered if values.verdict_on(run) == "fail"]
    may_decay = bool({"alpha", "epsilon"} & set(scope.constants))
    only_late = may_decay and wrong and all(run.case.size > BRIEF for run in wrong)
    if not (only_late or any(run.case.group == BASICS.name for run in wrong)):
        return ""
    names = " and ".join(scope.constants)
    doubt = f"No fixed {names} explains its answers. Take {names} as a parameter, for a verdict."
    if "alpha" in scope.constants and scope.shape == "loop":
        doubt += " If it chooses its own step sizes, use check_convergence (--convergence)."
    return doubt


def falling_alpha(scope: Scope, seed: int, play: Play) -> str:
    """The steps shrink from one episode to the next, though `alpha` was given."""
    if Feature.ALPHA not in scope.varied or scope.shape not in ("loop", "agent"):
        return ""
    case = admit(scope, fitting.each_state_once(scope.algorithm, seed))
    if (run := play(case)) is None or run.problem or run.misfit:
        return ""
    width = len(run.received) // case.n_states
    steps = [run.received[s.state * width + s.action % width] or 0 for s in run.case.transitions]
    falls = all(0 < later <= earlier for earlier, later in pairwise([1.001 * case.alpha, *steps]))
    if not falls or isclose(steps[0], steps[-1], rel_tol=1e-6):
        return ""
    return (
        f"Its step size falls, from {steps[0]:.4g} to {steps[-1]:.4g} in {len(steps)} episodes. "
        "Keep it at `alpha` for this check, or use check_convergence (--convergence)."
    )


def falling_epsilon(values: Diagnosis, seed: int, play: Play) -> str:
    """It explores less and less, though `epsilon` was given."""
    scope = values.scope
    if (Feature.ACTIONS | Feature.EPSILON | Feature.EPISODES) not in scope.varied:
        return ""
    run = play(next(probes(scope, seed, [fitting.LONG_EXPLORATION])))
    for history in histories(run, values.right.forms)[:1] if run else ():
        strays = [d.after[d.action] < max(d.after) for d in history if len(set(d.after)) > 1]
        late = strays[len(strays) // 2 :]
        rate = (sum(late) + 1) / (len(late) + 2)
        for early in (strays[:length] for length in (4, 16, 64, 256, 1024, len(late)) if late):
            count = Count("", rate, sum(early), len(early))
            if count.hits > rate * count.total and count.surprise > FALLING:
                return (
                    f"It explores less as it goes on: {count.hits / count.total:.0%} of its first "
                    f"{count.total} choices were not greedy, and {rate:.0%} of the later ones. "
                    "Keep ε at `epsilon` for the check, to have what depends on it judged."
                )
    return ""


def _advice(scope: Scope, message: str) -> str:
    if scope.shape != "loop":
        return "Mend the error, or adapt what it takes and returns to the oracle's conventions."
    return next(advice for sign, advice in ADVICE.items() if re.search(sign, message))
