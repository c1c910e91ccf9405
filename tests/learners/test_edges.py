"""Corners of replay and of training: number types, defaults and the ends of episodes."""

from dataclasses import FrozenInstanceError
from fractions import Fraction as F

import numpy as np
import pytest

from refimpl import MDP, InputError, learn, replay, returns
from refimpl.convergence.probes import ladder
from refimpl.experience import Transition, with_next_actions
from refimpl.learners import ALGORITHMS, Training
from refimpl.learners.catalogue import algorithm_named
from refimpl.learners.lambda_return import OfflineLambdaReturn
from refimpl.policies import EpsilonGreedy, thresholds
from refimpl.step_sizes import as_schedule, constant, polynomial
from tests.learners.histories import walk

LOOP = MDP.from_table([[[(1.0, 0, 1.0, False)]]], gamma=0.5)


def test_a_stated_next_action_is_kept():
    log = [Transition(0, 0, 0, 0, next_action=1), Transition(0, 0, 0, 0, terminated=True)]
    assert list(with_next_actions(log)) == log


def test_one_row_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="one value for each state"):
        replay([], "td0", [0, [0]], gamma=1)


def test_transitions_out_of_order_are_each_learned_once():
    steps = [(0, 0, 1, 3), (1, 0, 2, 3), (2, 0, 3, 3)]
    assert replay(steps, "td0", [0, 0, 0, 10], gamma=1, alpha=0.5) == [5.5, 6, 6.5, 10]
    assert replay(steps, "batch-td", [0, 0, 0, 10], gamma=1) == [11, 12, 13, 10]
    with pytest.raises(InputError, match="transition 1 needs a next_action"):
        replay([(0, 0, 0, 1), (1, 0, 0, 1), (0, 0, 0, 1, True)], "sarsa", [[0], [0]], gamma=1)


def test_expected_sarsa_is_replayed_with_any_number_of_states():
    steps, initial = [(0, 0, 1, 1)], [[0, 0], [2, 6]]
    table = replay(steps, "expected-sarsa", initial, gamma=1, alpha=1, epsilon=0.5)
    assert table == [[1 + 6 * 0.75 + 2 * 0.25, 0], [2, 6]]


def test_traces_accumulate_and_every_visit_counts_unless_told_otherwise():
    steps = walk([0, 0, 1], [0, 1])
    assert ALGORITHMS["td-lambda"].make([0, 0], 1, constant(0.5), lam=1).replay(steps).table[0] == 1
    control = ALGORITHMS["mc-control"].make([[0], [0]], 1, constant(0.5)).replay(steps)
    assert control.table[0] == 0.75


def test_a_trace_is_dropped_only_in_floats_and_only_at_rounding_level():
    steps = walk([0, 1, 2], [0, 1])
    for gamma, credited in ((2.0**-52, True), (2.0**-53, False), (F(1, 2**200), True)):
        table = replay(steps, "td-lambda", [0, 0, 0], gamma=gamma, alpha=1, lam=1)
        assert table[0] == (gamma if credited else 0)
    made = ALGORITHMS["td-lambda"].make([0, 0, 0], 2.0**-60, constant(1), lam=1)
    assert made.replay(steps).table[0] == 2.0**-60


def test_true_online_td_carries_no_rounding_into_the_next_episode():
    steps = walk([0, 1], [0], truncated=True) + walk([2, 0], [1e-30])
    table = replay(steps, "true-online-td-lambda", [0, 1e30, 0], gamma=1.0, alpha=1)
    assert table[2] == 1e-30


def test_an_episodes_returns_are_forgotten_with_it():
    learner = OfflineLambdaReturn([0, 0], [0, 1, 2], 1, constant(1), lam=1)
    assert learner.replay(walk([0, 1], [1])).returns == []


@pytest.mark.parametrize("number", [1, F(1, 2), np.float32(0.1)])
def test_training_computes_in_floats_whatever_it_is_given(number):
    settings = {"gamma": number, "alpha": constant(number), "epsilon": number, "lam": number}
    run = Training(LOOP, "sarsa-lambda", **settings)
    used = run.learner.gamma, run.learner.alpha(1), run.sampler.policy.epsilon(1), run.learner.lam
    assert [(type(each), each) for each in used] == [(float, float(number))] * 4


def test_counts_may_be_written_as_floats():
    run = learn(LOOP, "td0", steps=2e3, episodes=1e3, max_steps=1)
    assert repr(run) == "<Training: 1,000 steps, 1,000 episodes; see .table>"


def test_episodes_that_can_end_need_no_time_limit():
    assert learn(ladder(), "online-lambda-return", episodes=2).episodes == 2
    assert learn(LOOP, "online-lambda-return", episodes=2, max_steps=2).steps == 4


def test_exact_weights_must_sum_to_one_exactly():
    with pytest.raises(InputError, match="must sum to 1"):
        returns.averaged_return([1], [1], [False], [False], 1, {1: 1 + F(1, 10**20)})


@pytest.mark.parametrize("name", ["terminated", "truncated"])
def test_flags_of_the_wrong_length_are_named(name):
    flags = {"terminated": [False], "truncated": [False], name: [False, False]}
    with pytest.raises(InputError, match=f"{name} has 2 entries"):
        returns.discounted_return([1], [1], gamma=1, **flags)


def test_schedules_are_values_that_pass_through_unchanged():
    for make in (lambda: polynomial(16), lambda: as_schedule(abs)):
        schedule = make()
        assert as_schedule(schedule) is schedule
        assert {schedule} == {make()}


def test_each_state_has_a_visit_count_and_thresholds_that_end_at_one():
    assert EpsilonGreedy([0, 2, 3], constant(0)).visits == [0, 0]
    assert thresholds([0.25, 0.75, 0]) == [0.25, 1, 1]


def test_the_catalogue_cannot_be_changed_through_an_entry():
    with pytest.raises(FrozenInstanceError):
        algorithm_named("td0").fixed = {}


def test_a_replayed_policy_may_leave_out_actions_but_not_probability():
    steps, initial = [(0, 0, 0, 0)], [[2, 6]]
    assert replay(steps, "expected-sarsa", initial, gamma=1, alpha=1, policy=[[0, 1]]) == [[6, 6]]
    with pytest.raises(InputError, match="sum to 1"):
        replay(steps, "expected-sarsa", initial, gamma=1, policy=[[0.25, 0.25]])


def test_replay_names_an_unknown_algorithm():
    with pytest.raises(InputError, match="unknown algorithm 'td1'"):
        replay([], "td1", [0], gamma=1)
