"""How far a table is from the limits that learners have."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from refimpl.comparison import greedy
from refimpl.comparison.mix_ups import mix_ups
from refimpl.comparison.result import Comparison, Distance, Entry
from refimpl.errors import InputError, require_count
from refimpl.files import Table, read_policy, read_table
from refimpl.mdp import MDP
from refimpl.mdp.arrays import Flags, Floats
from refimpl.problems import load
from refimpl.solvers import Solution, Values, evaluate, solve

USUAL_EPSILONS = (0.05, 0.1, 0.2)


def compare(
    problem: Any,
    table: Any,
    *,
    gamma: float | None = None,
    epsilon: float | None = None,
    policy: Any = None,
    tolerance: float = 0.01,
    worst: int = 5,
) -> Comparison:
    """Judge learned state or action values against the optimal ones, or another limit.

    Args:
        problem: A model, or a name, file or environment that `refimpl.problems.load` takes.
        table: A .csv, .json or .npy file, an array, lists, a dict or a data frame.
        gamma: The discount, in place of the problem's own.
        epsilon: Judge against the best ε-greedy policy's values, which Sarsa learns.
        policy: Judge against this policy's values, even if `epsilon` is given: "uniform", or
            actions or probabilities in any form that `table` can take.
        tolerance: The largest error that passes, as a fraction of the largest exact value.
        worst: How many of the worst entries to list.
    """
    if not (isinstance(tolerance, Real) and 0 < tolerance < 1):
        raise InputError(f"tolerance must be a fraction between 0 and 1, not {tolerance!r}")
    require_count("worst", worst, least=1)
    mdp = load(problem, gamma)
    learned = read_table(table, mdp)
    values, on_actions = learned.values, learned.values.ndim == 2
    judged = mdp.reachable[:, None] & mdp.available if on_actions else mdp.reachable

    optimum = solve(mdp)
    limits = _limits(mdp, optimum, epsilon, policy, "q" if on_actions else "v")
    tables = {name: limit.q if on_actions else limit.v for name, limit in limits.items()}
    target, exact = next(iter(tables.items()))
    scale = float(np.abs(exact[judged]).max())
    if scale <= limits[target].error_bound:  # values that are all zero give no scale
        scale = float(np.abs(mdp.reward).max()) or 1.0
    if limits[target].error_bound > tolerance * scale / 10:
        raise InputError(
            f"{target} is known only to {limits[target].error_bound:.2g}; allow a larger tolerance"
        )
    distances = [_distance(name, values[judged], t[judged]) for name, t in tables.items()]
    error = distances[0].largest
    passed = error <= tolerance * scale

    notes = _notes(mdp, learned, judged)
    if not passed:
        notes[:0] = mix_ups(mdp, values, exact, judged, limits[target] is optimum)
    actions = greedy.greedy_actions(mdp, values)
    try:
        loss = greedy.loss(mdp, actions, optimum)
    except InputError as reason:
        loss = None
        notes.append(f"The greedy policy cannot be evaluated: {reason}.")
    # Limits can coincide. Rounded distances tie then, and the target stays first.
    distances.sort(key=lambda distance: round(distance.rms / scale, 7))
    return Comparison(
        "pass" if passed else "fail",
        target,
        tolerance,
        scale,
        error,
        _worst(values, exact, judged, worst),
        distances,
        greedy.mistakes(mdp, actions, optimum),
        loss,
        notes,
        mdp,
        values,
        exact,
        judged,
    )


def _limits(
    mdp: MDP, optimum: Solution, epsilon: float | None, policy: Any, symbol: str
) -> dict[str, Values]:
    """By name, the target first."""
    limits: dict[str, Values] = {}
    uniform = f"the uniform policy's {symbol}"
    if policy is not None:
        matrix = read_policy(policy, mdp)
        is_uniform = np.array_equal(matrix, mdp.uniform_policy())
        limits[uniform if is_uniform else f"the given policy's {symbol}"] = evaluate(mdp, matrix)
    if epsilon:
        limits[f"the best {epsilon:g}-greedy {symbol}"] = solve(mdp, epsilon)
    limits[f"{symbol}*"] = optimum
    if mdp.n_actions == 1:  # every policy is the same
        return dict([next(iter(limits.items()))])
    # At γ = 1 a policy that explores may have no values, and then it is nobody's limit.
    for usual in USUAL_EPSILONS if epsilon is None else ():
        with suppress(InputError):
            limits[f"the best {usual:g}-greedy {symbol}"] = solve(mdp, usual)
    if uniform not in limits:
        with suppress(InputError):
            limits[uniform] = evaluate(mdp, mdp.uniform_policy())
    return limits


@np.errstate(all="ignore")
def _sizes(values: Floats, exact: Floats) -> Floats:
    return np.nan_to_num(np.abs(values - exact), nan=np.inf, posinf=np.inf)


def _distance(name: str, values: Floats, exact: Floats) -> Distance:
    sizes = _sizes(values, exact)
    largest = float(sizes.max())
    if not 0 < largest < math.inf:
        return Distance(name, largest, largest)
    return Distance(name, largest, largest * float(np.sqrt(np.mean((sizes / largest) ** 2))))


def _worst(values: Floats, exact: Floats, judged: Flags, count: int) -> list[Entry]:
    order = np.argsort(-_sizes(values[judged], exact[judged]), kind="stable")[:count]
    entries = []
    for state, *action in np.argwhere(judged)[order].tolist():
        value, right = float(values[state, *action]), float(exact[state, *action])
        entries.append(Entry(state, action[0] if action else None, value, right, value - right))
    return entries


def _notes(mdp: MDP, learned: Table, judged: Flags) -> list[str]:
    notes = []
    for flags, what in (
        (learned.absent, "absent from the table and taken as 0"),
        (~np.isfinite(learned.values), "empty, NaN or infinite"),
    ):
        if len(places := np.argwhere(flags & judged)):
            first = mdp.describe(*places[0].tolist())
            notes.append(f"Entries {what}: {len(places):,}, the first at {first}.")
    if learned.values.ndim == 2 and mdp.n_states == mdp.n_actions > 1:
        notes.append("The table is square. Its rows were read as states, its columns as actions.")
    return notes
