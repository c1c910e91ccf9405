"""Safeguards that seldom change an answer, each met on its own."""

import sys
from dataclasses import FrozenInstanceError, fields, replace
from fractions import Fraction

import numpy as np
import pytest

from refimpl import solvers
from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.problems import load, random_walk
from refimpl.solvers import automatic, certificate, improvement, structure, textbook
from refimpl.solvers.backup import Backup
from refimpl.solvers.bellman import ROUNDOFF, Bellman
from tests.benchmarks.solver_cases import slippery_grid
from tests.solvers.models import go, operator, stop, true_error

TEXTBOOK = [solvers.value_iteration, solvers.policy_iteration, solvers.linear_program]


@pytest.mark.parametrize("method", TEXTBOOK)
def test_every_method_names_a_gainful_cycle(method):
    with pytest.raises(InputError, match=r"state 0, action 1: .* cycle"):
        method(MDP.from_table([[stop(), go(0, 1)]], 1))


@pytest.mark.parametrize("method", TEXTBOOK)
@pytest.mark.parametrize("reward", [0, -1, 1e-12, -1e12])
def test_every_method_copes_with_each_size_of_reward(method, reward):
    mdp = MDP.from_table([[go(0, reward), go(0, 2 * reward)], [stop()]], 0.9)
    solution = method(mdp)
    assert true_error(solution, solvers.solve_exactly(mdp)) <= solution.error_bound
    assert solution.error_bound <= 1e-9 * abs(reward)


def test_value_iteration_asks_for_few_certificates(monkeypatch):
    """The change must fall from 1e-9 to 1e-11, and is checked whenever it has fallen fourfold."""
    asked = []
    monkeypatch.setattr(textbook, "Backup", lambda *given: asked.append(1) or Backup(*given))
    solvers.value_iteration(MDP.from_table([[go(0, -1)]], 0.99))
    assert len(asked) == 5


def test_pure_exploration_still_reports_the_best_action():
    solution = solvers.solve(MDP.from_table([[stop(1), stop(3)]], 0.5), epsilon=1)
    assert (solution.v.tolist(), solution.policy.tolist()) == ([2], [1])


def test_v_is_the_largest_q_to_the_last_bit():
    solution = solvers.value_iteration(load("zhao"), tolerance=1e-3)
    assert (solution.v == solution.q.max(axis=1)).all()


def test_no_exploration_costs_no_precision():
    bellman = operator([[stop(1), stop(3)], [go(0)]], 0.5)
    assert bellman.exploring(0) is bellman
    assert bellman.exploring(0.5).precision == bellman.precision + (4 * 2 + 8 + 1) * ROUNDOFF


def test_the_unit_of_rounding_is_half_a_floats_last_place():
    assert sys.float_info.epsilon / 2 == ROUNDOFF


def test_each_bound_is_rounded_up_after_each_of_its_steps():
    up, looks = 1 + 16 * ROUNDOFF, Backup(operator([[stop(1)]], 0), np.zeros(1))
    drift = certificate.least_drift(looks.bellman)
    assert certificate.bound_by_discount(looks) == up * looks.residual / drift
    noise = Backup(looks.bellman.paying(1.0), np.ones(1)).noise[0]
    assert certificate.bound_by_duration(looks) == up * (up * looks.residual / (1 - 2 * noise))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_rounding_of_q_follows_its_largest_entry(sign):
    computed = Backup(operator([[stop(sign * 8), stop(sign)]], 1), np.zeros(1))
    assert computed.q()[1] / ROUNDOFF == 16 * 8 + 4 * 8


def test_a_bound_equal_to_the_tolerance_meets_it():
    mdp = load("walk5")
    bound = solvers.solve(mdp).error_bound
    assert solvers.solve(mdp, tolerance=bound).error_bound == bound


def test_value_iteration_is_synchronous_unless_told_otherwise():
    with pytest.raises(solvers.ToleranceError):
        solvers.value_iteration(MDP.from_table([[stop(8)], [go(0, 1)]], 0.5), max_sweeps=2)


def test_rounding_allowances_ignore_signs_and_spare_an_exact_gamma():
    computed = Backup(operator([[stop()], [stop()]], 1), np.array([-2.0, -10.0]))
    assert (computed.noise / ROUNDOFF).tolist() == [16 * (4 + 6)] * 2
    assert computed.floor / ROUNDOFF == 2 * (160 + 2 * 10)
    assert computed.q()[1] / ROUNDOFF == 160 + 4 * 6
    assert Backup(operator([[stop()]], 1), np.array([5e-324])).noise[0] == 16 * 1e-320


def test_the_default_tolerance_follows_the_largest_value():
    """The bound is some 1e-3: too much for the reward of 1, but not for the value of 1e6."""
    solution = solvers.solve(MDP.from_table([[go(0, -1)], [go(1)]], 0.999999))
    assert 1e-6 < solution.error_bound < 1


def test_the_bound_by_duration_allows_for_the_rounding_of_the_duration():
    bellman = operator([[[(1 - 2**-40, 0, 1, False), (2**-40, 0, 1, True)]], [stop()]], 1)
    noise = Backup(bellman.paying(1.0), np.array([2.0**40, 1])).noise[0]
    bound = certificate.bound_by_duration(Backup(bellman, np.zeros(2)))
    assert bound == pytest.approx(2**40 / (1 - 2 * noise), rel=1e-4)
    assert noise > 1e-3


def test_a_cycle_that_loses_less_than_rounding_is_not_certified():
    looks = Backup(operator([[stop(1), go(0, -1e-15)]], 1), np.ones(1))
    assert looks.advantage[1] < 0
    with pytest.raises(structure.Endless):
        certificate.bound_by_duration(looks)


def test_policy_iteration_ends_even_if_evaluation_errs_against_each_policy(monkeypatch):
    """Two equal actions, of which the one not taken always looks better by 1e-6."""
    bellman, calls = operator([[go(1), go(2)], [stop(1)], [stop(1)]], 0.5), []

    def fickle(bellman, policy):
        calls.append(policy)
        assert len(calls) < 100
        return np.array([0.5, 1 + 2e-6 * policy[0], 1 + 2e-6 * (1 - policy[0])])

    monkeypatch.setattr(improvement, "policy_values", fickle)
    improvement.improve(bellman, np.array([0, 2, 3]), negligible=1e-9)
    assert len(calls) == 11  # the margin passes 1e-6 after ten doublings


@pytest.mark.parametrize(("gain", "chosen"), [(40 * ROUNDOFF, 1), (24 * ROUNDOFF, 0)])
def test_a_gain_must_exceed_the_rounding_of_both_actions(gain, chosen):
    """Each advantage has a noise of 16 units, for a reward of 1/2 and a value of 1/2."""
    bellman = operator([[stop(0.5), stop(0.5 + gain)]], 1)
    assert improvement.improve(bellman, np.array([0]))[0].tolist() == [chosen]


def test_a_quick_way_out_is_taken_as_it_is(monkeypatch):
    monkeypatch.setattr(improvement, "improve", None)
    likely, unlikely = ([(p, 1, -1, False), (1 - p, 0, -1, False)] for p in (0.9, 0.001))
    rarely_ends = [(0.01, 0, -1, True), (0.99, 0, -1, False)]
    bellman = operator([[unlikely, rarely_ends, likely], [stop()]], 1)
    assert improvement.first_policy(bellman).tolist() == [2, 3]


def test_a_way_out_that_relies_on_a_run_of_luck_is_replaced():
    """Action 0 is likelier to advance, but a failure goes back to the start."""
    table = [
        [
            [(p, (s + 1) % 60, -1, s == 59), (1 - p, back, -1, False)]
            for p, back in ((0.6, 0), (0.5, s))
        ]
        for s in range(60)
    ]
    assert (improvement.first_policy(operator(table, 1)) % 2).tolist() == [0] + [1] * 59


def test_sweeps_that_suggest_an_endless_policy_are_overruled(monkeypatch):
    mdp = slippery_grid(400, 1, random_costs=False)
    away = -10.0 * np.arange(400)
    monkeypatch.setattr(automatic, "modified_policy_iteration", lambda *_: iter([away]))
    assert solvers.solve(mdp).v == pytest.approx(solvers.policy_iteration(mdp).v, abs=2e-9)


def test_a_walk_is_found_to_have_no_free_region_in_one_pass(monkeypatch):
    searches, components = [], structure.components
    monkeypatch.setattr(structure, "components", lambda *a: searches.append(1) or components(*a))
    bellman = Bellman.of(random_walk(50, right=0))
    assert not structure.end_components(bellman, bellman.magnitude == 0)[0].any()
    assert len(searches) == 2  # the second finds nothing left


def test_the_place_with_no_way_out_is_not_one_that_has_one():
    with pytest.raises(InputError, match="state 2, action 0: the episode can never end"):
        solvers.solve(MDP.from_table([[stop()], [go(0)], [go(2, -1)]], 1))
    with pytest.raises(InputError, match="state 0, action 0: the episode can never end"):
        solvers.solve(MDP.from_table([[go(0, -1)], [stop()]], 1))


def test_first_visits_are_counted_within_one_episode():
    """Half the episodes start at x and return 1. A quarter meet x later, and then return 0."""
    table = [[stop(1)], [[(0.5, 2, 0, False), (0.5, 0, 0, True)]], [stop(0)]]
    limits = solvers.aliased_limits(MDP.from_table(table, 1, start=[0.5, 0.5, 0]), [0] * 3, "xyx")
    assert limits.first_visit_mc[0] == pytest.approx(2 / 3)


def test_the_constant_step_mean_takes_as_many_states_as_it_says():
    cycle = MDP.from_table([[go((s + 1) % 100, 1)] for s in range(100)], 0.5)
    assert solvers.constant_step_mean(cycle, [0] * 100, 0.5) == pytest.approx([2] * 100)


def test_a_bad_value_is_quoted():
    with pytest.raises(InputError, match="state 1: the value inf"):
        solvers.target_moments(random_walk(1), [0] * 3, [0, np.inf, 0])


def test_fractions_up_to_a_million_are_recognised():
    assert solvers.as_fraction(1 / 999_983) == Fraction(1, 999_983)


@pytest.mark.parametrize(
    "answer",
    [
        solvers.solve,
        lambda mdp: solvers.evaluate(mdp, [0] * 7),
        lambda mdp: solvers.return_moments(mdp, [0] * 7),
        lambda mdp: solvers.exhaustive_backup(mdp, 1),
        lambda mdp: solvers.aliased_limits(mdp, [0] * 7, range(7)),
    ],
)
def test_results_are_frozen_and_compare_without_raising(answer):
    result = answer(load("walk5"))
    assert len({result, result, replace(result)}) == 2
    with pytest.raises(FrozenInstanceError):
        setattr(result, fields(result)[0].name, None)
