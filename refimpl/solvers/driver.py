"""From a question to a certified answer. A method only proposes values; it is never trusted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from refimpl.errors import InputError, require_unit
from refimpl.mdp import MDP
from refimpl.mdp.arrays import Floats, Ints
from refimpl.solvers.backup import Backup
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.certificate import (
    ROUND_UP,
    bound_by_discount,
    bound_by_duration,
    bound_by_merging,
)
from refimpl.solvers.episodic import Reduction
from refimpl.solvers.failures import ToleranceError, naming_the_place, numbered_as
from refimpl.solvers.linear import DENSE_STATES
from refimpl.solvers.results import Solution, Values
from refimpl.solvers.threads import one_thread

DEFAULT_AIM = 1e-9
DEFAULT_RELATIVE_LIMIT = 1e-6

# Given an operator and the error to aim for, a method yields backups of ever better values.
Method = Callable[[Bellman, float], Iterator[Backup]]


@dataclass(frozen=True)
class Tolerance:
    """An absolute bound. None is 1e-9 where rounding allows, and at worst 1e-6 of the values."""

    asked: float | None

    def __post_init__(self) -> None:
        if self.asked is not None and not (isinstance(self.asked, Real) and self.asked > 0):
            raise InputError(f"tolerance must be a positive number, not {self.asked!r}")

    def aim(self, bellman: Bellman) -> float:
        """Small rewards tighten the aim, so that their values are not lost in it."""
        return (self.asked or DEFAULT_AIM) * min(1.0, float(bellman.magnitude.max()))

    def admits(self, bound: float, backup: Backup) -> bool:
        if self.asked is not None:
            return bound <= self.asked
        scale = max(np.abs(backup.v).max(), backup.bellman.magnitude.max())
        return bool(bound <= DEFAULT_RELATIVE_LIMIT * scale < math.inf)


def optimise(mdp: MDP, epsilon: float, tolerance: float | None, method: Method) -> Solution:
    require_unit("epsilon", epsilon)
    model = Bellman.of(mdp)
    with naming_the_place(mdp):
        v, q, bound, pairs = _answer(model, model.exploring(float(epsilon)), tolerance, method)
    if epsilon == 1:  # the choice is never followed, so the operator could not rank the actions
        pairs = model.choices.best(q)
    return Solution(v, mdp.tabulate(q), bound, pairs - mdp.first_pair[:-1])


def predict(mdp: MDP, policy: Any, tolerance: float | None, method: Method) -> Values:
    model, matrix = Bellman.of(mdp), mdp.policy_matrix(policy)
    with naming_the_place(mdp, matrix):
        v, q, bound, _ = _answer(model, model.following(matrix[mdp.available]), tolerance, method)
    return Values(v, mdp.tabulate(q), bound)


@one_thread()
@np.errstate(all="ignore")  # overflow and NaN surface as a bound that is not admitted
def _answer(
    model: Bellman, question: Bellman, asked: float | None, method: Method
) -> tuple[Floats, Floats, float, Ints]:
    """v, the model's q, the bound on both, and the best pairs of the question's operator."""
    tolerance = Tolerance(asked)
    if question.gamma < 1:
        backup, bound = _certified(question, tolerance, method)
        v, pairs = backup.v, backup.greedy
    else:
        reduction = Reduction(question)
        with numbered_as(reduction.pairs):
            backup, bound = _certified(reduction.reduced, tolerance, method)
        v, pairs = backup.v[reduction.merged], reduction.policy(backup.greedy)
        reduction.require_no_idling(v, bound)
    if backup.bellman is not model:
        backup = Backup(model, v)
    q, rounding = backup.q()
    bound = ROUND_UP * (bound + rounding)
    if not tolerance.admits(bound, backup):
        raise ToleranceError(_shortfall(bound, asked))
    return q[pairs] if question is model else v, q, bound, pairs


def _certified(bellman: Bellman, tolerance: Tolerance, method: Method) -> tuple[Backup, float]:
    """The first proposal that meets the aim or that rounding keeps from it, or else the last."""
    aim = 0.99 * tolerance.aim(bellman)  # the rest is for the rounding of q
    for backup in method(bellman, aim):
        bound = bound_by_discount(backup) if bellman.gamma < 1 else bound_by_duration(backup)
        if bound <= aim or backup.residual <= backup.floor:
            break
    # Episodes may end long before the discount acts. To show that costs linear solves.
    worthwhile = bellman.n_states <= DENSE_STATES or not tolerance.admits(bound, backup)
    if bellman.gamma < 1 and bound > aim and worthwhile and bellman.ending.any():
        bound = min(bound, bound_by_duration(backup))
    if bellman.gamma == 1 and bound > aim:
        bound = min(bound, bound_by_merging(backup))
    return backup, bound


def _shortfall(bound: float, asked: float | None) -> str:
    if not math.isfinite(bound):
        return (
            "the error cannot be bounded in floating point: the values overflow, or episodes last "
            "too long and γ is too near 1; refimpl.solvers.solve_exactly works in fractions"
        )
    wanted = "a millionth of the values" if asked is None else f"the tolerance {asked:g}"
    return (
        f"the error can be bounded only by {bound:.3g}, which exceeds {wanted}; rounding grows "
        "with the size of the values and the horizon, so allow a larger tolerance or lower γ"
    )
