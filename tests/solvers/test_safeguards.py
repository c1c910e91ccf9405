"""Margins that no typical model exhausts, and costly steps that must be taken only when needed."""

import math
from dataclasses import FrozenInstanceError, fields
from fractions import Fraction
from inspect import signature

import numpy as np
import pytest
from scipy import optimize

from refimpl import solvers
from refimpl.mdp import MDP
from refimpl.solvers import automatic, driver, improvement, linear, structure, textbook
from refimpl.solvers.backup import UNDERFLOW, Backup
from refimpl.solvers.bellman import ROUNDOFF, Bellman
from refimpl.solvers.certificate import ROUND_UP, bound_by_discount, least_drift
from refimpl.solvers.moments import Steps
from refimpl.solvers.results import Solution
from tests.solvers.models import go, operator, stop


def test_the_noise_of_a_backup_is_the_same_for_opposite_signs():
    bellman = operator([[go(0, 1)]], 0.5)
    gaining, losing = (Backup(bellman.paying(sign), np.array([8.0 * sign])) for sign in (1, -1))
    assert gaining.noise == losing.noise


def test_one_tiny_reward_is_enough_to_allow_for_underflow():
    assert Backup(operator([[stop(5e-324), stop()]], 1), np.zeros(1)).noise.min() > UNDERFLOW


def test_the_residual_of_values_that_are_too_low_includes_the_noise():
    low = Backup(operator([[stop(1)]], 1), np.zeros(1))
    assert low.residual == 1 + low.noise[0] > 1


def test_the_drift_allows_for_the_rounding_of_the_leak():
    bellman = operator([[stop()]], 1)
    assert least_drift(bellman) == 1 - bellman.precision - ROUNDOFF


def test_the_reported_bound_adds_the_rounding_of_q_to_that_of_v():
    mdp = MDP.from_table([[go(0, 1)]], 0.5)
    exact = Backup(Bellman.of(mdp), np.array([2.0]))
    assert solvers.solve(mdp).error_bound == ROUND_UP * (bound_by_discount(exact) + exact.q()[1])


def test_a_method_aims_inside_the_tolerance_however_large_the_rewards():
    aims = []

    def method(bellman, aim):
        aims.append(aim)
        return improvement.from_scratch(bellman, aim)

    driver.optimise(MDP.from_table([[stop(100)]], 0.5), 0, 1e-3, method)
    assert aims == [0.99 * 1e-3]


def test_infinite_values_admit_no_bound():
    with np.errstate(invalid="ignore"):
        overflowed = Backup(operator([[stop()]], 1), np.array([math.inf]))
    assert not driver.Tolerance(None).admits(math.inf, overflowed)


@pytest.mark.parametrize(
    ("table", "gamma", "calls"),
    [
        ([[stop(1)]], 0.5, 0),  # the discount's bound is enough
        ([[go(0, 1e12)]], 0.5, 0),  # it is not, but no episode ends
        ([[stop(1e12)]], 0.5, 1),
        ([[stop(1e12)]], 1, 1),
    ],
)
def test_the_bound_by_duration_is_computed_only_if_it_can_help(table, gamma, calls, monkeypatch):
    asked, bound = [], driver.bound_by_duration
    monkeypatch.setattr(driver, "bound_by_duration", lambda b: asked.append(b) or bound(b))
    solvers.solve(MDP.from_table(table, gamma))
    assert len(asked) == calls


@pytest.mark.parametrize(("reward", "gamma", "calls"), [(1, 1, 0), (1e12, 0.5, 0), (1e12, 1, 1)])
def test_the_bound_by_merging_is_a_last_resort_without_discount(reward, gamma, calls, monkeypatch):
    asked = []
    monkeypatch.setattr(driver, "bound_by_merging", lambda b: asked.append(b) or math.inf)
    solvers.solve(MDP.from_table([[stop(reward)]], gamma))
    assert len(asked) == calls


@pytest.mark.parametrize(("size", "small"), [(150, True), (151, False)])
def test_up_to_150_states_linear_solves_are_cheap_enough_for_everything(size, small, monkeypatch):
    """They replace sweeps, and tighten a bound that would already do."""
    used, bound, sweep = [], driver.bound_by_duration, automatic.modified_policy_iteration
    monkeypatch.setattr(driver, "bound_by_duration", lambda b: used.append("duration") or bound(b))
    monkeypatch.setattr(
        automatic, "modified_policy_iteration", lambda *a: used.append("sweeps") or sweep(*a)
    )
    solvers.solve(MDP.from_table([[stop(1e12)]] * size, 0.5))
    assert used == ["duration" if small else "sweeps"]


def test_one_policy_without_discount_is_evaluated_without_sweeps(monkeypatch):
    monkeypatch.setattr(automatic, "modified_policy_iteration", None)
    assert (solvers.evaluate(MDP.from_table([[stop(1)]] * 200, 1), [0] * 200).v == 1).all()


def test_policy_iteration_after_sweeps_leaves_half_the_residual_for_rounding(monkeypatch):
    """The values look as if the worse action were the better. Its loss is 0.6 of the residual."""
    loss = 0.6 * 1e-3 * (1 - 0.5)
    bellman = operator([[go(1), go(2)], [stop()], [stop(2 * loss)]] + [[stop()]] * 200, 0.5)
    monkeypatch.setattr(automatic, "modified_policy_iteration", lambda *_: [np.eye(203)[1]])
    *_, last = automatic._quickest(bellman, 1e-3)
    assert last.v[0] == pytest.approx(loss)


def test_sweeps_are_limited_to_100_000_by_default():
    for method in (solvers.value_iteration, solvers.evaluate_by_sweeps):
        assert signature(method).parameters["max_sweeps"].default == 100_000


def test_two_action_values_may_each_be_off_by_the_bound():
    solution = Solution(np.zeros(1), np.array([[0, -2, -2.01]]), 1.0, np.zeros(1, int))
    assert solution.optimal_actions.tolist() == [[True, True, False]]


def test_a_gain_is_measured_from_the_policys_own_action(monkeypatch):
    """Values that are 1 too low make both actions look better by 1, which is no reason to move."""
    monkeypatch.setattr(improvement, "policy_values", lambda *_: np.zeros(1))
    assert improvement.improve(operator([[stop(1), stop(1)]], 0.5), np.array([1]))[0] == [1]


def test_without_rewards_there_is_no_gain_and_no_margin():
    assert improvement.improve(operator([[stop(), stop()]], 0.5), np.array([1]))[0] == [1]


def test_refinement_is_as_precise_as_the_spread_of_the_values_allows():
    """The values are near 10⁹ and within 1 of each other. A residual taken about a far point would
    be off by 10⁹ roundings, and the horizon of 10⁹ would make that an error of about 100.
    """
    gamma, leaves = 1 - 1e-9, (0.25, 0.375)
    table = [
        [[(1 - p, s, 1 + s / 4, False), (p, 1 - s, 1 + s / 4, False)]] for s, p in enumerate(leaves)
    ]
    g, (p, q) = Fraction(gamma), map(Fraction, leaves)
    gap = Fraction(1, 4) / (1 - g * (1 - p - q))  # v(1) - v(0)
    first = (1 + g * p * gap) / (1 - g)
    v = linear.policy_values(operator(table, gamma), np.arange(2))
    assert v == pytest.approx([float(first), float(first + gap)], rel=0, abs=1e-5)


def test_evaluation_by_sweeps_is_synchronous_unless_told_otherwise():
    mdp = MDP.from_table([[stop(8)], [go(0, 1)]], 0.5)
    with pytest.raises(solvers.ToleranceError):
        solvers.evaluate_by_sweeps(mdp, [0, 0], max_sweeps=2)
    assert solvers.value_iteration(MDP.from_table([[stop()]], 0.5), max_sweeps=1).v == [0]


@pytest.mark.parametrize(("last_places", "sweeps"), [(2, 2), (3, 3)])
def test_sweeps_count_as_settled_once_only_the_last_places_move(last_places, sweeps, monkeypatch):
    nudged = -1 - last_places * 2.0**-52
    history = iter(np.array([[-1, 0], [nudged, 0], [nudged, 0]]))
    monkeypatch.setattr(textbook, "_sweeps", lambda *_: history)
    next(textbook._until_settled(False, 3, operator([[stop()], [stop()]], 0.5), aim=0))
    assert len(list(history)) == 3 - sweeps


def test_a_linear_program_that_is_not_solved_says_so(monkeypatch):
    failed = optimize.OptimizeResult(x=None, message="iteration limit")
    monkeypatch.setattr(optimize, "linprog", lambda *_, **__: failed)
    with pytest.raises(solvers.ToleranceError, match="not solved: iteration limit"):
        solvers.linear_program(MDP.from_table([[stop()]], 0.5))


def test_fractions_beyond_a_million_are_read_as_decimals():
    assert solvers.as_fraction(1 / 1_000_003) == Fraction(repr(1 / 1_000_003))


def test_what_is_shared_between_solvers_is_frozen():
    mdp = MDP.from_table([[stop()]], 0.5)
    shared = Bellman.of(mdp), driver.Tolerance(None), solvers.solve_exactly(mdp), Steps.of(mdp, [0])
    for value in shared:
        with pytest.raises(FrozenInstanceError):
            setattr(value, fields(value)[0].name, None)


def test_a_huge_penalty_on_another_action_hides_no_gain():
    bellman = operator([[stop(-1e18), stop(0), stop(1)]], 0.5)
    assert improvement.improve(bellman, np.array([1]))[0] == [2]


def test_one_quick_state_does_not_excuse_a_slow_way_out_of_the_others():
    """Action 0 is likelier to advance, but a failure goes back to the start."""
    table = [
        [[(p, s + 1, -1, False), (1 - p, back, -1, False)] for p, back in ((0.6, 0), (0.5, s))]
        for s in range(60)
    ]
    assert improvement.first_policy(operator([*table, [stop()]], 1))[30] == 2 * 30 + 1


def test_a_way_out_must_use_allowed_pairs():
    bellman = operator([[go(0), stop()]], 1)
    with pytest.raises(structure.Endless):
        structure.way_out(bellman, np.array([True, False]), bellman.ending)
