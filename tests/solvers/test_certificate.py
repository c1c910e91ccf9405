"""The bound must hold for any vector, however it was found, and must not be idly large."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.problems import load, random_mdp
from refimpl.solvers import as_fraction, solve_exactly
from refimpl.solvers.backup import Backup
from refimpl.solvers.bellman import ROUNDOFF, Bellman
from refimpl.solvers.certificate import bound_by_discount, bound_by_duration, least_drift
from refimpl.solvers.driver import optimise
from refimpl.solvers.improvement import from_scratch
from tests.solvers.models import assert_bound_holds, go, models, stop


def backup(table, gamma, v):
    return Backup(Bellman.of(MDP.from_table(table, gamma)), np.array(v, float))


@settings(max_examples=150)
@given(models((0.5, 0.99, 1, 1)), st.sampled_from([0, 0.2]), st.integers(0, 99), st.integers(-9, 0))
def test_wrong_values_get_a_bound_that_holds(mdp, epsilon, seed, power):
    def careless(bellman, aim):
        v = next(from_scratch(bellman, aim)).v
        yield Backup(bellman, v + 10.0**power * np.random.default_rng(seed).normal(size=len(v)))

    try:
        solution = optimise(mdp, epsilon, 1e9, careless)
    except InputError:
        assert mdp.gamma == 1
    else:
        assert_bound_holds(solution, solve_exactly, mdp, epsilon)


@pytest.mark.parametrize("error", [0.5, -0.5])
def test_both_bounds_are_attained_by_a_single_state(error):
    looping = backup([[go(0, 1)]], 0.9, [10 + error])
    assert 0.5 <= bound_by_discount(looping) < 0.5 + 1e-12
    assert 0.5 <= bound_by_duration(looping) < 0.5 + 1e-12
    leaking = backup([[[(0.75, 0, 1, False), (0.25, 0, 1, True)]]], 1, [4 + error])
    assert 0.5 <= bound_by_duration(leaking) < 0.5 + 1e-12
    assert bound_by_discount(leaking) == pytest.approx(0.5)


def test_a_slow_action_that_looks_worse_is_not_overlooked():
    """State 1 is worth 1, but looks worth 0 and has a residual of only 0.001."""
    slow = [(0.999, 1, 0.001, False), (0.001, 0, 0.001, True)]
    later = [(0.5, 2, 0, False), (0.5, 1, 0, False)]
    looks = backup([[stop(), [(1, 2, -0.01, False)]], [slow], [later]], 1, [0, 0, 0])
    # The rival action of state 0 lasts 1 + 2 + 1000 steps.
    assert bound_by_duration(looks) == pytest.approx(1.003)


def test_a_slow_action_that_is_much_worse_costs_nothing():
    slow = [(1 - 1e-9, 0, -1, False), (1e-9, 0, -1, True)]
    assert bound_by_duration(backup([[stop(), slow]], 1, [0.001])) == pytest.approx(0.001)


def test_no_bound_is_claimed_without_grounds():
    assert bound_by_discount(backup([[go(0, 1)]], 1 - 2**-53, [0])) == np.inf
    assert bound_by_duration(backup([[stop()]], 1, [np.nan])) == np.inf
    rare = [(1 - 1e-15, 0, 1, False), (1e-15, 0, 1, True)]
    assert bound_by_duration(backup([[rare], [stop()]], 1, [0, 0])) == np.inf


def test_the_drift_allows_for_the_rounding_of_gamma():
    gamma = 0.999999
    drift = least_drift(Bellman.of(MDP.from_table([[go(0)]], gamma)))
    assert 1 - gamma - 2 * ROUNDOFF < Fraction(drift) <= 1 - Fraction(gamma) - Fraction(ROUNDOFF)


@pytest.mark.parametrize("gamma", [0.3, 0.999999, 1])
@pytest.mark.parametrize(("centre", "spread"), [(0, 0), (0, 1e6), (1e9, 1), (-1e9, 1e9)])
@pytest.mark.parametrize("termination", [0, 0.3])
def test_the_noise_covers_the_rounding_of_a_backup(gamma, centre, spread, termination):
    mdp = random_mdp(12, 2, 6, gamma, termination=termination)
    v = centre + spread * np.random.default_rng(0).uniform(-1, 1, 12)
    computed = Backup(Bellman.of(mdp), v)
    q, rounding = computed.q()
    pairs = [(s, outcomes) for s, actions in enumerate(mdp.to_table()) for outcomes in actions]
    for pair, (state, outcomes) in enumerate(pairs):
        exact = sum(
            Fraction(p) * (Fraction(r) + (not end) * as_fraction(gamma) * Fraction(v[to]))
            for p, to, r, end in outcomes
        ) / sum(Fraction(outcome[0]) for outcome in outcomes)
        advantage = exact - Fraction(v[state])
        assert abs(Fraction(computed.advantage[pair]) - advantage) <= computed.noise[pair]
        assert abs(Fraction(q[pair]) - exact) <= rounding


def test_the_rounding_allowance_is_the_one_derived():
    """Rounding seldom nears its worst case, so no example shows an allowance that is too small."""
    halves = [(0.5, 0, 3, False), (0.5, 1, -1, True)]
    computed = backup([[halves], [go(0)]], 0.5, [2, 10])
    bellman = computed.bellman
    assert bellman.precision == (4 * 2 + 12) * ROUNDOFF
    # E|reward| is 2 and 0, v is 6 ± 4, and the largest leak is 3/4.
    noise = [20 * (size + 4 + 0.75 * 6) + 6 for size in (2, 0)]
    assert (computed.noise / ROUNDOFF).tolist() == noise
    assert computed.q()[1] / ROUNDOFF == noise[0] + 4 * 6
    assert computed.floor / ROUNDOFF == 2 * (noise[0] + 2 * 10)
    assert computed.residual == 9 + noise[1] * ROUNDOFF
    # Four actions, whose mixture has up to four successors.
    grid = Bellman.of(load("grid4"))
    assert grid.exploring(0.1).precision == grid.precision + (4 * 4 + 8 + 4) * ROUNDOFF
