"""γ = 1, where a policy can dawdle for ages among states of nearly equal value."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.problems import grid
from refimpl.solvers import (
    ToleranceError,
    automatic,
    evaluate,
    policy_iteration,
    solve,
    solve_exactly,
)
from refimpl.solvers.backup import Backup
from refimpl.solvers.certificate import PLATEAU, ROUND_UP, bound_by_duration, bound_by_merging
from refimpl.solvers.driver import optimise
from tests.solvers.models import assert_bound_holds, go, models, operator, stop, true_error


def ladder(rungs, prize):
    """Climb to the prize, or fall to the bottom 999 times in 1,000.

    Falling costs nothing, but makes an episode last some 1000^rungs steps.
    """
    climbs = [
        (min(s + 1, rungs - 1), prize * (s == rungs - 1), s == rungs - 1) for s in range(rungs)
    ]
    table = [[[(1.0, *up)], [(0.001, *up), (0.999, 0, 0, False)]] for up in climbs]
    return MDP.from_table(table, 1)


@pytest.mark.parametrize("prize", [1, 1e-12, 1e12])
def test_a_model_on_which_durations_give_no_bound_is_solved(prize):
    mdp = ladder(8, prize)
    with pytest.raises(ToleranceError):
        policy_iteration(mdp)
    solution = solve(mdp)
    assert true_error(solution, solve_exactly(mdp)) <= solution.error_bound <= 1e-9 * prize


def test_a_large_slippery_lake_is_solved_by_a_policy_that_finishes():
    cells = np.random.default_rng(0).choice(list(".H"), (24, 24), p=[0.92, 0.08])
    cells[-1, -1] = "G"
    mdp = grid("\n".join(map("".join, cells)), 1, slip=2 / 3)
    with pytest.raises(ToleranceError):
        policy_iteration(mdp)
    solution = solve(mdp)
    earned = evaluate(mdp, solution.policy)
    assert np.abs(earned.v - solution.v).max() <= earned.error_bound + solution.error_bound < 2e-9


@settings(max_examples=150)
@given(models((1,), weights=(1, 1, 3, 1e-15)), st.sampled_from([0, 1e-13, 1e-3, 1]))
def test_the_bound_by_merging_holds_for_values_that_are_too_low(mdp, toll):
    def too_low(bellman, aim):
        tolled = replace(bellman, reward=bellman.reward - toll)
        yield Backup(bellman, next(automatic._without_dawdling(tolled, aim)).v)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("refimpl.solvers.driver.bound_by_duration", lambda backup: np.inf)
        try:
            solution = optimise(mdp, 0, 1e9, too_low)
        except InputError:
            return
    assert_bound_holds(solution, solve_exactly, mdp)


def test_idling_is_refused_only_if_it_gains_more_than_the_bound():
    def losing(loss):
        return MDP.from_table([[go(0), stop(-loss)], [stop(1)]], 1)

    with pytest.raises(InputError, match="for no reward"):
        solve(losing(1e-9))
    with pytest.raises(InputError, match="for no reward"):
        solve_exactly(losing(1e-20))
    assert_bound_holds(solve(losing(1e-20)), solve_exactly, losing(1e-20))


def test_the_toll_shows_above_the_noise_of_every_state():
    bellman = operator([[stop(1)], [[(0.5, 0, 1e3, True), (0.5, 0, -1e3, True)]]], 1)
    assert bound_by_merging(next(automatic._without_dawdling(bellman, 0))) < 1e-9


def merging(table, v):
    return bound_by_merging(Backup(operator(table, 1), np.array(v, float)))


def test_the_bound_is_the_gap_to_the_merged_model_and_that_models_own_bound():
    own = bound_by_duration(Backup(operator([[stop(1)], [stop(3)]], 1), np.array([1.0, 3])))
    assert merging([[stop(1)], [stop(3)]], [0.5, 2]) == ROUND_UP * (1 + own)


@pytest.mark.parametrize(
    ("steps", "merged"), [(-1.1, False), (-0.9, True), (0.9, True), (1.1, False)]
)
def test_only_neighbours_of_nearly_equal_value_are_merged(steps, merged):
    """Merging would turn the step from one state to the other into a cycle that gains."""
    table = [[go(1, 1)], [stop(1), stop(-9)]]
    step = PLATEAU * Backup(operator(table, 1), np.zeros(2)).noise.max()
    assert merging(table, [0, steps * step]) == pytest.approx(np.inf if merged else 2)


@pytest.mark.parametrize(
    ("table", "v"),
    [
        ([[stop(1)], [stop(1)]], [0, 1.5]),
        ([[stop(1)]], [1 - 2**-53]),
        ([[stop()]], [0]),
        ([[stop(1)]], [np.nan]),
        ([[stop(), go(0, 1)]], [0]),
    ],
    ids=["too high", "within rounding", "no gain", "NaN", "endless"],
)
def test_no_bound_is_claimed_without_grounds(table, v):
    assert merging(table, v) == np.inf


@pytest.mark.parametrize(("gamma", "tries"), [(0.5, 1), (1, 2)])
def test_if_the_toll_does_not_help_the_first_refusal_stands(gamma, tries, monkeypatch):
    refusals = [InputError("second"), ToleranceError("first")]

    def refuse(*_):
        raise refusals.pop()

    monkeypatch.setattr(automatic, "optimise", refuse)
    with pytest.raises(ToleranceError, match="first"):
        solve(MDP.from_table([[stop()]], gamma))
    assert len(refusals) == 2 - tries
