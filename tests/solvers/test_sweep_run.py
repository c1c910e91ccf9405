"""When to sweep, extrapolate, eliminate and stop, on iterations whose every step is known."""

import math

import numpy as np
import pytest

from refimpl.mdp.arrays import EPSILON
from refimpl.solvers import sweeping
from refimpl.solvers.elimination import LEAST_PRICE
from refimpl.solvers.extrapolation import MEMORY, Extrapolation
from refimpl.solvers.sweep_run import BATCH, BATCHES, CALM, Run
from tests.solvers.models import operator, stop


def extrapolated(extrapolation, rates, v, steps):
    """Of v ← 1 + rates · v, whose limit is 1 / (1 - rates)."""
    for _ in range(steps):
        before, v = v, 1 + rates * v
        extrapolation.advance(before, v)
    return v


@pytest.mark.parametrize("modes", range(1, MEMORY + 1))
def test_extrapolation_is_exact_one_step_after_it_has_seen_each_mode(modes):
    """Anderson's method is GMRES on an affine map. The ridge costs some digits."""
    rates = np.resize([0.9, -0.8, 0.4, -0.3][:modes], 5)
    almost, exact = (extrapolated(Extrapolation(5), rates, np.zeros(5), modes + k) for k in (0, 1))
    assert exact == pytest.approx(1 / (1 - rates), rel=1e-4)
    assert almost != pytest.approx(1 / (1 - rates), rel=1e-2)


def test_extrapolation_mixes_the_latest_steps_by_least_squares():
    rng, extrapolation = np.random.default_rng(0), Extrapolation(9)
    befores, afters = rng.normal(size=(2, 2 * MEMORY + 2, 9))
    for before, after in zip(befores, afters, strict=True):
        extrapolation.advance(before, v := after.copy())
    afters, steps = afters[-MEMORY - 1 :], (afters - befores)[-MEMORY - 1 :]
    weights = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1], rcond=None)[0]
    assert v == pytest.approx(afters[-1] - weights @ np.diff(afters, axis=0), abs=1e-6)


@pytest.mark.parametrize(("forget", "expected"), [(False, 2), (True, 6)])
def test_lessons_outlast_an_interruption_unless_forgotten(forget, expected):
    extrapolated(extrapolation := Extrapolation(1), 0.5, np.zeros(1), 2)
    extrapolation.interrupt(forget)
    assert extrapolated(extrapolation, 0.5, np.array([10.0]), 1) == pytest.approx(expected)


def test_parallel_steps_are_extrapolated_and_equal_ones_are_not():
    extrapolation = Extrapolation(1)
    for before in (0.0, 1.0, 1.5):
        extrapolation.advance(np.array([before]), v := np.array([1 + before / 2]))
    assert v == pytest.approx(2)
    assert extrapolated(Extrapolation(1), 1.0, np.zeros(1), 3) == 3


class Affine:
    """Every sweep is v ← 1 + rates · v, and `changed` states take another pair."""

    def __init__(self, rates, changed):
        self.rates, self.changed = rates, changed

    def improve(self, v, backwards):
        return *self.follow(v, 1), self.changed

    def follow(self, v, times):
        for _ in range(times):
            change = 1 + (self.rates - 1) * v
            v += change
        return change.min(), change.max()


def improved(rate, changed, start=0.0):
    """A run over 100 states, whose changes are 1, rate, rate², ... from a start of 0."""
    run = Run(Affine(rate, changed), np.full(100, start))
    run.improve()
    return run


@pytest.mark.parametrize("start", [0.0, 4.0])
def test_the_change_is_the_largest_in_either_direction(start):
    run = Run(Affine(0.5, 1), np.array([start, 2.0, 2.0, 2.0]))
    run.improve()
    assert (run.change, run.unsettled, run.done) == (1, 0.25, 1)
    assert (run.estimate() == run.v).all()


def test_the_estimate_is_the_middle_of_macqueens_bounds():
    """The changes are 1 and 2, and 3/4 of each recurs, so 3 to 6 is still to come."""
    run = Run(Affine(0.75, 0), np.array([0.0, -4.0]), leak=0.25)
    run.improve()
    assert (run.change, run.estimate().tolist()) == (0.5, [1 + 4.5, -2 + 4.5])
    run.adopt(np.array([4.0, 4.0]))
    assert (run.change, run.estimate().tolist()) == (0, [4, 4])


def test_the_goal_is_below_the_residual_but_not_below_rounding():
    run = Run(None, np.array([1.0, -8.0]))
    assert 0.5e-9 < run.within_reach(1e-9) < 1e-9
    assert run.within_reach(0) == 2 * np.spacing(8.0) == 16 * EPSILON


@pytest.mark.parametrize("batches", [0, 1, 2, BATCHES])
def test_evaluation_stops_at_the_first_look_that_is_good_enough(batches):
    run = improved(0.5, changed=50)
    assert run.evaluate(enough=0.5 ** (BATCH * batches)) == 0
    assert run.done == 1 + BATCH * batches


@pytest.mark.parametrize(("changed", "batches"), [(1, BATCHES), (0, BATCHES**2)])
def test_a_round_that_falls_short_forecasts_the_rest(changed, batches):
    run = improved(0.7, changed)
    assert run.evaluate(enough=0.7**50) == pytest.approx(50 - BATCH * batches)
    assert run.done == 1 + BATCH * batches


@pytest.mark.parametrize("rate", [1, 1.1])
def test_changes_that_do_not_shrink_need_for_ever(rate):
    assert improved(rate, changed=50).evaluate(0.5) == math.inf


@pytest.mark.parametrize(
    ("shrinking", "changed", "helped"),
    [(0.55, 100 * CALM, True), (0.45, 100 * CALM, False), (0.55, 100 * CALM + 1, False)],
)
def test_sweeps_are_extrapolated_if_the_policy_is_calm_and_a_batch_fails_to_halve_the_change(
    shrinking, changed, helped
):
    run = improved(rate := shrinking ** (1 / BATCH), changed)
    run.evaluate(1e-9)  # one batch to see it, and two to learn the rate
    assert (run.v == pytest.approx(1 / (1 - rate))) == helped
    run.improve()
    assert run.extrapolation.known == helped


def test_a_restless_policy_makes_the_extrapolation_start_afresh():
    run = improved(0.99, changed=1)
    run.evaluate(1e-9)
    run.sweeps.changed = 50
    run.improve()
    assert run.extrapolation.known == 0


def test_values_that_are_good_enough_are_left_as_they_are():
    """The estimate and its change belong to the last sweep."""
    run = improved(0.99, changed=1)
    run.evaluate(1.0001 * 0.99 ** (3 * BATCH))
    assert run.v == pytest.approx(100 * (1 - 0.99 ** (1 + 3 * BATCH)))


def test_extrapolation_leaves_the_constant_to_the_shift():
    """So one lesson removes the other mode, although two are at work."""

    def lazy_pair(v, times):
        for _ in range(times):
            change = [1, 0] + 0.99 * (0.98 * v + 0.02 * v[::-1]) - v
            v += change
        return change.min(), change.max()

    sweeps = Affine(None, changed=0.01)
    sweeps.follow = lazy_pair
    run = Run(sweeps, np.zeros(2), leak=0.01)
    run.improve()
    run.evaluate(1e-12)
    assert run.v[0] - run.v[1] == pytest.approx(1 / (1 - 0.99 * 0.96))


class Script:
    """A run whose full sweeps go as listed: (change, unsettled, change after a round, lacking)."""

    def __init__(self, rounds, length=1):
        self.rounds, self.length, self.done, self.log = iter(rounds), length, 0, []

    def improve(self, backwards=False):
        self.change, self.unsettled, *self.next = next(self.rounds)
        self.done += self.length
        self.log.append("<" if backwards else ">")

    def evaluate(self, enough):
        self.enough, (self.change, lacking) = enough, self.next
        return lacking

    def within_reach(self, residual):
        return residual

    def policy(self):
        return np.zeros(1, int)

    def adopt(self, values):
        self.log.append("=")

    def estimate(self):
        return self.done


ONE_STATE = operator([[stop()]], 0.5)


@pytest.mark.parametrize(("unsettled", "enough"), [(1, 2), (0.125, 1), (0, 0.5)])
def test_the_fewer_states_change_their_pair_the_closer_the_evaluation(unsettled, enough):
    list(sweeping.sweep_in_turns(ONE_STATE, run := Script([(8, unsettled, 8, 0)]), 0.5, 1))
    assert run.enough == enough


def test_values_are_proposed_once_a_full_sweep_or_a_steady_policy_has_reached_the_goal():
    rounds = [(2, 0.5, 1, 0), (2, 0, 2, 0), (2, 0, 1, 0), (1, 0.5, 1, 0), (2, 0.5, 2, 0)]
    assert list(sweeping.sweep_in_turns(ONE_STATE, Script(rounds), 1, patience=5)) == [3, 4]


@pytest.mark.parametrize(
    ("price", "lacking", "mixes", "log"),
    [
        (1, 9, False, ">>?=>>?=>>?="),
        (1, 1, False, ">>?=>>?=>>?="),
        (1, 0.9, False, ">>>>>>"),
        (2, 9, False, ">>?>>?=>>"),
        (2, 1.5, False, ">>?>>>>"),
        (1, 9, True, ">>>>>>"),
    ],
)
def test_elimination_costs_no_more_than_the_sweeps_before_or_after(
    price, lacking, mixes, log, monkeypatch
):
    """In units of the least price, of which each round takes half. A ? is a look at the price."""
    run = Script([(9, 1, 9, lacking * LEAST_PRICE)] * 6, length=LEAST_PRICE / 2)

    class Priced:
        def __init__(self, moves):
            self.price = price * LEAST_PRICE
            run.log.append("?")

        def __call__(self, reward):
            return reward

    monkeypatch.setattr(sweeping, "Elimination", Priced)
    monkeypatch.setattr(sweeping, "spreads", lambda bellman, times: mixes)
    list(sweeping.sweep_in_turns(ONE_STATE, run, 1, patience=3 * LEAST_PRICE))
    assert "".join(run.log) == log


def in_a_band(rounds, patience=99):
    sweeping.solve_in_turns(ONE_STATE, run := Script(rounds), 1, patience)
    return "".join(run.log)


def test_in_a_band_sweeps_go_both_ways_and_take_a_growing_share():
    assert in_a_band([(9, 1)] * 19, patience=19) == ">>=>=<=>=<=>=<=><=><=><=><=><>"


def test_a_band_is_done_when_its_values_or_its_policy_stand():
    assert in_a_band([(9, 1), (9, 1), (1, 1)]) == in_a_band([(9, 1), (9, 1), (9, 0)]) == ">>=>"
    # Only straight after a solve does an unchanged policy show that the values are final.
    assert in_a_band([(9, 1)] * 9 + [(9, 0)] * 2).endswith("=><=>")


@pytest.mark.parametrize("banded", [False, True])
def test_patience_grows_with_the_depth_and_ends_in_a_last_proposal(banded, monkeypatch):
    run = Script([(9, 1, 9, 0), (9, 1, 9, 0), (9, 0, 9, 0)])
    run.done = sweeping.PATIENCE + 4
    monkeypatch.setattr(sweeping, "start", lambda bellman: (run, 7))
    monkeypatch.setattr(sweeping, "seems_banded", lambda bellman: banded)
    assert list(sweeping.modified_policy_iteration(ONE_STATE, 1)) == [sweeping.PATIENCE + 7]
