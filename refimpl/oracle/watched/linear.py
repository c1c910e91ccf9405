"""Judges a program that learns the weights of its own features.

Within an episode, α δ must be α R + α γ w·x' - α w·x. One set of three factors has to give every
update to within rounding. Only that shows that the features were read rightly, so without it there
is no verdict. With it, the factors say whether the rule is right.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from math import isclose

import numpy as np

from refimpl.algorithms import ALGORITHMS, Trait, having
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.report.report import Finding, Mistake, Report, Verdict
from refimpl.oracle.watched.episodes import Story
from refimpl.oracle.watched.replay import ROUNDING
from refimpl.oracle.watched.stretches import Stretch
from refimpl.oracle.watched.weights import Move, Traces, Vector, moves
from refimpl.runner.statements import Place
from refimpl.runner.watch import Observation, names

ENOUGH = 100  # updates, for three factors
CLOSE = 1e-3  # of a factor to what it should be
LINEAR = having(Trait.LINEAR)
TABULAR = (  # for values of states, and of actions: with no traces, plain ones and true online ones
    ("td0", "td-lambda", "true-online-td-lambda"),
    ("sarsa", "sarsa-lambda", "true-online-sarsa-lambda"),
)
UNREAD = (
    "Its updates fit no linear rule with features whose largest is 1. It may be wrong, or have "
    "other features. For a verdict, check a loop that takes `features` and returns its weights."
)
UNCHECKED = (
    "How it chooses its actions, and whether its features suit the problem.",
    "The target where an episode is cut short, whose features are not seen.",
    "Outside Gymnasium, a missing terminal mask where the last features have no weight yet.",
)


@dataclass(frozen=True)
class Fit:
    """The factors of R, of w·x' and of w·x that explain the steps, under these traces."""

    steps: list[Move]
    rates: Vector  # how α goes, up to a factor
    factors: Vector
    traces: Traces
    scale: float  # of the numbers in an update


def judge_linear(
    stretch: Stretch,
    story: Story,
    seen: Observation,
    place: Place,
    wanted: str | None,
    assumed: frozenset[str],
) -> Report | None:
    """None if the updates are not those of any such rule, or are those of a plain table."""
    firsts = (t for t, time in enumerate(stretch.times) if not t or story.last[time - 1])
    shared = any(len({w.cell for w in stretch.writes.get(t, ())}) > 1 for t in firsts)  # no traces
    if wanted not in LINEAR and not (shared and wanted in (None, *TABULAR[0], *TABULAR[1])):
        return None
    fits = (_fit(stretch, story, traces) for traces in _traces(stretch))
    if (fit := next(filter(None, fits), None)) is None:
        return None
    known = [move for move in fit.steps if move.x]
    if wanted not in LINEAR and all(len(move.x) == 1 for move in known):
        return None
    on_actions = ALGORITHMS[wanted].values_actions if wanted else _by_action(known, story)
    features: dict[object, dict[int, float]] = {}
    for move in known:  # the same state has to have the same features
        state, action = story.states[move.time], on_actions and story.steps[move.time].action
        usual = features.setdefault((state, action), move.x)
        if state and any(abs(usual.get(i, 0) - x) > CLOSE for i, x in move.x.items()):
            return None
    name = _name(fit.traces, on_actions, wanted)
    verdict, detail, fault = _verdict(fit, stretch, story, seen)
    if fault and FAULTS[fault].assumption in assumed:
        verdict, detail, fault = "pass", "Its updates are right under the assumptions.", None
    report = Report(verdict, name, "", "watched", findings=(Finding("values", verdict, detail),))
    if fault:
        report = replace(report, mistakes=(Mistake.of(FAULTS[fault]),))
    (alpha, later, _), decay = fit.factors, fit.traces.decay
    active = max(len(move.x) for move in known)
    found = f"Seen: γ = {later / alpha:.4g}, and up to {active} active features"
    return replace(
        report,
        location=None if verdict == "pass" else place,
        variants=(f"{fit.traces.kind} traces that decay by {decay:.4g}",) * bool(decay),
        unchecked=UNCHECKED,
        notes=(f"{found}.",) * (verdict != "fail"),
    )


def has_features(stretch: Stretch) -> bool:
    """Whether it is named like weights, and most updates change several. It is then no table."""
    changed = [len({w.cell for w in writes}) for t, writes in stretch.writes.items() if t >= 0]
    each_step = len(changed) > len(stretch.times) / 2
    several = sum(count > 1 for count in changed) > len(changed) / 2
    return bool(names.WEIGHTS.fullmatch(stretch.table.name)) and each_step and several


def _by_action(moves: list[Move], story: Story) -> bool:
    """Whether nearly every feature belongs to one action."""
    pairs = {(i, story.steps[move.time].action) for move in moves for i in move.x}
    features, actions = map(set, zip(*pairs, strict=True))
    return len(actions) > 1 and len(pairs) <= 1.1 * len(features)


def _name(traces: Traces, on_actions: bool, wanted: str | None) -> str:
    """A rule may go by the name of its form for tables. True online ones have no other."""
    tabular = TABULAR[on_actions][bool(traces.decay) + (traces.kind == "true online")]
    if wanted == tabular or (traces.kind == "true online" and wanted not in LINEAR):
        return tabular
    return "linear-sarsa" if on_actions else "linear-td-lambda" if traces.decay else "linear-td0"


def _traces(stretch: Stretch) -> Iterator[Traces]:
    yield Traces()
    gammas, lams = [*_named(stretch, "gamma")[:2], 1.0], _named(stretch, "lam")[:2]
    decays = dict.fromkeys(gamma * lam for gamma, lam in product(gammas, lams))
    for kept, decay in product((False, True), decays):
        yield from (Traces(decay, kind, 0, kept) for kind in ("accumulating", "replacing"))
        for alpha in _named(stretch, "alpha")[:3]:
            yield from (Traces(decay, kind, alpha, kept) for kind in ("true online", "dutch"))
        yield Traces(decay, "dense", 0, kept)


def _fit(stretch: Stretch, story: Story, traces: Traces) -> Fit | None:
    steps = moves(stretch, story, traces)
    inner = [
        (k, story.steps[move.time].reward, after.earlier, move.value)
        for k, (move, after) in enumerate(pairwise(steps))
        if move.x and after.x and not story.last[move.time]
    ]
    if len(inner) < ENOUGH or any(not (move.x or story.last[move.time]) for move in steps[:-1]):
        return None
    rows, terms = [row[0] for row in inner], np.array(inner)[:, 1:]
    scale = float(np.abs(terms).max())
    for rates in _courses(stretch, steps):
        amounts = (np.array([move.amount for move in steps]) / rates)[rows]
        factors, _, _, sizes = np.linalg.lstsq(terms, amounts)
        slack = ROUNDING * scale * np.abs(factors).max() * 4
        error = np.abs(terms @ factors - amounts).max()
        # The second test: errors of that size leave each factor certain to within `CLOSE`.
        if (
            error <= slack
            and error * len(rows) ** 0.5 < CLOSE * sizes[-1] * abs(factors[0])
            and sizes[-1] > CLOSE * scale
            and (not traces.alpha or _among(factors[0] * rates[0], [traces.alpha]))
        ):
            return Fit(steps, rates, factors, traces, scale)
    return None


def _named(stretch: Stretch, setting: str, plainly: bool = False) -> list[float]:
    """The values of the variables that are named like a setting, the nearest first."""
    near = [*stretch.table.settings.get(stretch.times[-1] + 1, {}).items()]
    pairs = (
        [(name, x) for name, x in near if " " not in name]
        if plainly
        else near + stretch.table.numbers
    )
    pairs = [(name, x) for name, x in pairs if names.is_plainly(name) or not plainly]
    return [
        *dict.fromkeys(
            x for name, x in pairs if names.setting_named(name) == setting and 0 < x <= 1
        )
    ]


def _courses(stretch: Stretch, steps: list[Move]) -> Iterator[Vector]:
    """α may be constant, or follow a variable."""
    yield np.ones(len(steps))
    settings = [stretch.table.settings.get(move.time + 1, {}) for move in steps]
    for name in settings[0]:
        course = np.array([each.get(name) or 1.0 for each in settings])
        if names.setting_named(name) == "alpha" and course.min() > 0:
            yield course


def _verdict(
    fit: Fit, stretch: Stretch, story: Story, seen: Observation
) -> tuple[Verdict, str, str | None]:
    """With its reason, and the name of any fault."""
    alpha, later, own = fit.factors
    gamma, claimed = later / alpha, _named(stretch, "gamma", plainly=True)
    said = f"Each update goes by R {gamma:+.4g} v(S') {own / alpha:+.4g} v(S)"
    if alpha < 0:
        return "fail", "Each update moves the estimate away from its target.", "td-error-sign"
    if not isclose(own, -alpha, rel_tol=CLOSE):
        fault = "estimate-not-subtracted" if abs(own) < CLOSE * alpha else None
        return "fail", f"{said}, and not by R + γ v(S') - v(S).", fault
    if not CLOSE < gamma < 1 + CLOSE or (claimed and not _among(gamma, claimed)):
        fault = "discount-ignored" if _among(gamma, [1]) else None
        return "fail", f"{said}, but γ is {claimed[0] if claimed else 'in (0, 1]'}.", fault
    decay = fit.traces.decay
    if decay and not _among(decay, [gamma * lam for lam in _named(stretch, "lam")]):
        return "fail", f"Its traces decay by {decay:.4g}, which is not γλ.", "discount-ignored"
    if fit.traces.kept:
        return "fail", "Its traces go on from one episode to the next.", "trace-not-reset"

    def ends_in_reward(k: int) -> bool:
        move = fit.steps[k]
        due = alpha * (story.steps[move.time].reward - move.value)
        return bool(abs(move.amount / fit.rates[k] - due) <= 4 * ROUNDING * fit.scale * alpha)

    last = [(k, story.steps[m.time]) for k, m in enumerate(fit.steps[:-1]) if story.last[m.time]]
    ends = [ends_in_reward(k) for k, step in last if step.terminated]
    if not all(ends):
        said = "Where an episode terminates, its target is not the reward alone"
        if "familiar" in seen.meddling:
            return "conditional", f"{said}, unless the last features are 0.", "no-terminal-mask"
        if "hastened" in seen.meddling:
            return "inconclusive", f"{said}. It may rely on terminal features that are 0.", None
        return "fail", f"{said}.", None
    if not ends and not any(ends_in_reward(k) for k, step in last if step.terminated is None):
        return "inconclusive", "Its updates within episodes are right, but none terminated.", None
    cuts = [ends_in_reward(k) for k, step in last if step.truncated and not step.terminated]
    if cuts and all(cuts):
        return "conditional", "It does not bootstrap at a truncation.", "truncation-as-termination"
    return (
        "pass",
        f"All {len(fit.steps):,} updates of `{stretch.table.name}` that were read are right.",
        None,
    )


def _among(number: float, others: list[float]) -> bool:
    return any(isclose(number, other, rel_tol=CLOSE) for other in others)
