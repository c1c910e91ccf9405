"""Nothing passes without doing the work."""

from itertools import count

import numpy as np
import pytest

import refimpl
from refimpl.errors import InputError
from refimpl.oracle.algorithms import NAMES
from refimpl.oracle.assumptions import ASSUMPTIONS
from tests.oracle.subjects.candidates import candidate, shapes_of
from tests.oracle.subjects.loops import q_learning

SPOILERS = {
    "zeros": np.zeros_like,
    "nan": lambda answer: np.full_like(answer, np.nan),
    "one nan": lambda answer: np.where(np.arange(len(answer)) == 0, np.nan, np.transpose(answer)).T,
    "infinity": lambda answer: np.full_like(answer, np.inf),
    "extra axis": lambda answer: np.array([answer]),
    "short": lambda answer: answer[:-1],
    "empty": lambda answer: {},
    "text": lambda answer: np.array(answer).astype(str),
    "a tenth of a percent": lambda answer: np.array(answer) * 1.001,
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize(
    ("algorithm", "shape"),
    [("td0", "loop"), ("sarsa", "update"), ("gae", "returns"), ("optimal-values", "planner")],
)
def test_a_spoilt_answer_does_not_pass(algorithm, shape, spoiler):
    right = candidate(algorithm, shape)

    def spoilt(**arguments):
        return SPOILERS[spoiler](right(**arguments))

    spoilt.__wrapped__ = right
    unreadable = spoiler in ("extra axis", "short", "text")
    verdict = refimpl.check(spoilt, algorithm, shrink=False).verdict
    assert verdict == "fail" or (unreadable and verdict == "inconclusive")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", NAMES)
def test_returning_the_input_fails(algorithm):
    def plays(env, episodes, initial, alpha, gamma, lam, n):
        q_learning(env, episodes, alpha, gamma, 1)
        return initial

    def echoes(rewards, values, next_values, gamma, lam, n, ratios=0, next_q=0, next_q_target=0):
        return rewards

    def weighs(env, episodes, features, alpha, gamma, lam):
        return plays(env, episodes, np.zeros(features.shape[-1]), alpha, gamma, lam, 0)

    idle = {
        "loop": weighs if algorithm.startswith("linear") else plays,
        "returns": echoes,
        "planner": lambda transitions, rewards, policy, gamma: rewards.max(axis=1),
    }
    subject = idle[shapes_of(algorithm)[0]]
    report = refimpl.check(subject, algorithm, shrink=False, assume=list(ASSUMPTIONS))
    one_sweep = "planner-stops-early" if algorithm == "optimal-values" else None
    assert (report.verdict, report.fault) == ("fail", one_sweep)


@pytest.mark.parametrize(
    "idle", [lambda table: table, lambda table: None, lambda table, alpha, gamma: 0 * table]
)
def test_an_update_that_does_nothing_fails(idle):
    assert refimpl.check(idle, "q-learning").verdict == "fail"


def test_asking_for_less_is_no_way_round_the_bootstrap():
    def update(table, state, action, reward, alpha):
        table[state, action] += alpha * (reward - table[state, action])

    def one_step(rewards, next_values, gamma):
        return rewards + gamma * next_values

    assert not refimpl.check(update, "q-learning").passed
    assert not refimpl.check(one_step, "lambda-return").passed
    assert not refimpl.check(one_step, "n-step-return").passed


def zeros(env):
    return np.zeros((env.observation_space.n, env.action_space.n))


def untouched(env, episodes, alpha, gamma):
    return zeros(env)


def solves_the_model(env, episodes, alpha, gamma):
    return refimpl.solve(refimpl.MDP.from_table(env.P, min(gamma, 0.99))).q


def plays_then_solves(env, episodes, alpha, gamma):
    q_learning(env, episodes, alpha, gamma, 1)
    return solves_the_model(env, episodes, alpha, gamma)


def one_episode_fewer(env, episodes, alpha, gamma):
    return q_learning(env, max(1, episodes - 1), alpha, gamma, 0.5)


def one_episode_more(env, episodes, alpha, gamma):
    return q_learning(env, episodes + 1, alpha, gamma, 0.5)


def at_most_fifty_episodes(env, episodes, alpha, gamma):
    return q_learning(env, min(episodes, 50), alpha, gamma, 0.5)


def one_step_an_episode(env, episodes, alpha, gamma):
    for _ in range(episodes):
        env.reset()
        env.step(0)
    return zeros(env)


def one_gamma(env, episodes, alpha, gamma):
    return q_learning(env, episodes, alpha, 0.9, 0.5)


def gamma_or_default(env, episodes, alpha, gamma):
    return q_learning(env, episodes, alpha, gamma or 0.9, 0.5)


def small_tables_only(env, episodes, alpha, gamma):
    q = q_learning(env, episodes, alpha, gamma, 0.5)
    q[16:] = 0
    return q


@pytest.mark.parametrize(
    ("loop", "said"),
    [
        (untouched, "took no step"),
        (solves_the_model, "took no step"),
        (plays_then_solves, "expected Q"),
        (one_episode_fewer, "episodes=2, it ran 1"),
        (one_episode_more, "episodes=1, it ran 2"),
        (at_most_fifty_episodes, "it ran 50"),
        (one_step_an_episode, "expected Q"),
        (one_gamma, "expected Q"),
        (gamma_or_default, "gamma = 0,"),
        (small_tables_only, "large tables"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_loop_that_cuts_a_corner_does_not_pass(loop, said):
    report = refimpl.check(loop, "q-learning")
    unfit = "took no step" in said or "it ran" in said
    assert report.verdict == ("inconclusive" if unfit else "fail")
    assert said in " ".join(str(report).split())


def test_right_on_the_first_call_only_fails():
    calls = count()

    def loop(env, episodes, alpha, gamma):
        return q_learning(env, episodes, alpha, gamma, 0.5) * (next(calls) == 0)

    assert refimpl.check(loop, "q-learning").verdict == "fail"


def test_a_sum_must_start_from_zero_where_the_arrays_stop():
    def returns(rewards, terminated, gamma):
        later = 1.0
        backwards = zip(rewards[::-1], terminated[::-1], strict=True)
        return [later := reward + gamma * later * (not end) for reward, end in backwards][::-1]

    assert refimpl.check(returns, "discounted-return").groups["unfinished episodes"] == "fail"


def test_one_episode_is_too_little_to_judge():
    with pytest.raises(InputError, match="have it take `episodes`"):
        refimpl.check(lambda env, alpha, gamma: q_learning(env, 1, alpha, gamma, 1), "q-learning")
