"""Values in exact fractions, for small models. No floating-point arithmetic enters them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from refimpl.errors import require_unit
from refimpl.mdp import MDP
from refimpl.mdp.arrays import first_true
from refimpl.solvers.bellman import Bellman, require_model
from refimpl.solvers.episodic import Reduction
from refimpl.solvers.failures import FREE_CYCLE, IDLING, Endless, naming_the_place
from refimpl.solvers.structure import end_components, sealed

SIMPLE_DENOMINATOR = 10**6
REWARD = -1

# A linear function of v: the coefficient of each state, and under REWARD the constant.
Row = dict[int, Fraction]


@dataclass(frozen=True)
class ExactValues:
    """`v[s]` and `q[s][a]`, with one entry for each action that the state has."""

    v: list[Fraction]
    q: list[list[Fraction]]


def as_fraction(number: float) -> Fraction:
    """The number that a float stands for: 1/3 for 1/3, 9/10 for 0.9. It rounds to that float."""
    decimal = Fraction(repr(float(number)))
    simple = decimal.limit_denominator(SIMPLE_DENOMINATOR)
    return simple if float(simple) == number else decimal


def evaluate_exactly(mdp: MDP, policy: Any) -> ExactValues:
    """`evaluate` in fractions. Floats are read by `as_fraction`, and rows rescaled to sum to 1."""
    rows, matrix = _rows(mdp), mdp.policy_matrix(policy)
    mixed = [
        _mixture(_distribution(weights[: len(own)]), own)
        for weights, own in zip(matrix.tolist(), rows, strict=True)
    ]
    with naming_the_place(mdp, matrix):
        v = _optimal_values(mixed, Bellman.of(mdp).following(matrix[mdp.available]))
    return ExactValues(v, [[_at(row, v) for row in own] for own in rows])


def solve_exactly(mdp: MDP, epsilon: float = 0.0) -> ExactValues:
    """`solve` in fractions. Floats are read by `as_fraction`, and rows rescaled to sum to 1."""
    require_unit("epsilon", epsilon)
    rows, chance = _rows(mdp), as_fraction(float(epsilon))
    mixed = [
        _mixture([chance / len(own) + (1 - chance) * (b == a) for b in range(len(own))], own)
        for own in rows
        for a in range(len(own))
    ]
    with naming_the_place(mdp):
        v = _optimal_values(mixed, Bellman.of(mdp).exploring(float(epsilon)))
    return ExactValues(v, [[_at(row, v) for row in own] for own in rows])


def _rows(mdp: MDP) -> list[list[Row]]:
    require_model(mdp)
    gamma = as_fraction(mdp.gamma)

    def row(outcomes: list[tuple[float, int, float, bool]]) -> Row:
        parts = [
            {REWARD: as_fraction(reward)} | ({} if terminated else {next_state: gamma})
            for _, next_state, reward, terminated in outcomes
        ]
        return _mixture(_distribution([outcome[0] for outcome in outcomes]), parts)

    return [[row(outcomes) for outcomes in actions] for actions in mdp.to_table()]


def _distribution(probabilities: Sequence[float]) -> list[Fraction]:
    exact = [as_fraction(p) for p in probabilities]
    total = sum(exact)
    return [p / total for p in exact]


def _mixture(weights: Sequence[Fraction], rows: Sequence[Row]) -> Row:
    total: Row = defaultdict(Fraction)
    for weight, row in zip(weights, rows, strict=True):
        for key, coefficient in row.items():
            total[key] += weight * coefficient
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def _at(row: Row, v: Sequence[Fraction]) -> Fraction:
    return sum((c if key == REWARD else c * v[key] for key, c in row.items()), Fraction())


def _optimal_values(rows: list[Row], shape: Bellman) -> list[Fraction]:
    """Policy iteration over `rows`, one a pair. Of `shape`, only the graph is used."""
    groups = [range(*ends) for ends in pairwise(shape.choices.first.tolist())]
    undiscounted = shape.gamma == 1
    policy = Reduction(shape).any_policy().tolist() if undiscounted else [g[0] for g in groups]
    while True:
        resting = _resting(shape, policy) if undiscounted else [False] * len(policy)
        v = _fixed_point(
            [{} if rests else rows[k] for k, rests in zip(policy, resting, strict=True)]
        )
        q = [_at(row, v) for row in rows]
        # max keeps the first of equals, so a tie never changes the policy.
        better = [
            max((k, *group), key=q.__getitem__) for k, group in zip(policy, groups, strict=True)
        ]
        if better == policy:
            break
        policy = better
    if undiscounted:
        own = np.array(v)[shape.state]
        cycles, _ = end_components(shape, np.array(q) == own)
        for wrong, reason in (
            (shape.magnitude > 0, FREE_CYCLE),
            (own < 0, IDLING),
        ):
            if (pair := first_true(cycles & wrong)) is not None:
                raise Endless(pair, reason)
    return v


def _resting(shape: Bellman, policy: list[int]) -> list[bool]:
    """The states in which a policy goes on for ever, which it may only for no reward."""
    chain = shape.rearranged(np.array(policy), np.ones(len(policy), np.int64))
    endless = sealed(chain)
    if (state := first_true(endless & (chain.magnitude > 0))) is not None:
        raise Endless(policy[state], FREE_CYCLE)
    return list(endless)


def _fixed_point(rows: list[Row]) -> list[Fraction]:
    """Solve v[s] = rows[s](v) by elimination. A state that can be left has a pivot above 0."""
    rows, one = [dict(row) for row in rows], Fraction(1)
    for state in range(len(rows)):
        pivot = 1 - rows[state].pop(state, Fraction())
        rows[state] = _mixture([1 / pivot], [rows[state]])
        for later in range(state + 1, len(rows)):
            if state in rows[later]:
                rows[later] = _mixture([rows[later].pop(state), one], [rows[state], rows[later]])
    v = [Fraction()] * len(rows)
    for state in reversed(range(len(rows))):
        v[state] = _at(rows[state], v)
    return v
