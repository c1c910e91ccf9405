"""`solve` and `evaluate`, which choose their own method."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.solvers.backup import Backup
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.certificate import least_drift
from refimpl.solvers.driver import optimise, predict
from refimpl.solvers.failures import ToleranceError
from refimpl.solvers.improvement import first_policy, from_scratch, improve
from refimpl.solvers.linear import DENSE_STATES, policy_values
from refimpl.solvers.results import Solution, Values
from refimpl.solvers.structure import always_ends
from refimpl.solvers.sweeping import modified_policy_iteration

TOLL = 8  # times the noise, so that it shows in every state


def solve(mdp: MDP, epsilon: float = 0.0, tolerance: float | None = None) -> Solution:
    """The optimal values and actions; with ε > 0, those of the best ε-greedy policy.

    `error_bound` is at most `tolerance`, or `ToleranceError` is raised. Left out, the tolerance is
    1e-9; if the values are too large for floats to show that, it is what rounding allows.
    """
    try:
        return optimise(mdp, epsilon, tolerance, _quickest)
    except ToleranceError:
        if mdp.gamma == 1:
            with suppress(InputError):
                return optimise(mdp, epsilon, tolerance, _without_dawdling)
        raise


def evaluate(mdp: MDP, policy: Any, tolerance: float | None = None) -> Values:
    """The values of a policy: [S] actions or [S, A] probabilities. `tolerance` is as in `solve`."""
    return predict(mdp, policy, tolerance, _quickest)


def _quickest(bellman: Bellman, aim: float) -> Iterator[Backup]:
    """Sweeps while they pay, and then linear solves, which always finish."""
    if bellman.n_states <= DENSE_STATES:
        yield from from_scratch(bellman, aim)
    elif bellman.gamma < 1:
        residual = aim * least_drift(bellman)
        for v in modified_policy_iteration(bellman, residual):
            yield (backup := Backup(bellman, v))
        yield improve(bellman, backup.greedy, negligible=residual / 2)[1]
    else:
        # The bound takes linear solves anyway, so sweeps serve only to find a good policy.
        policy = first_policy(bellman)
        if len(policy) < len(bellman.reward):
            greedy = Backup(bellman, next(modified_policy_iteration(bellman, 0.0))).greedy
            policy = greedy if always_ends(bellman, greedy) else policy
        yield improve(bellman, policy)[1]


def _without_dawdling(bellman: Bellman, aim: float) -> Iterator[Backup]:
    """A tiny toll on every step rules out policies that take ages to gain next to nothing."""
    policy = first_policy(bellman)
    toll = TOLL * Backup(bellman, policy_values(bellman, policy)).noise.max()
    yield Backup(bellman, improve(replace(bellman, reward=bellman.reward - toll), policy)[1].v)
