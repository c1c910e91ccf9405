from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.problems import load, random_mdp
from refimpl.solvers import solve


def latest(name):
    return max(key for key in gymnasium.registry if key.startswith(f"{name}-v"))


@pytest.mark.parametrize(
    ("name", "value", "never_ending"),
    [
        ("FrozenLake", 0.542026, 0.542026),
        ("CliffWalking", -12.247898, -100),
        ("Taxi", 6.327464, 835.04),
    ],
)
def test_start_values_respect_termination(name, value, never_ending):
    """At γ = 0.99, as a separate program computed them. The cliff's is -(1 - γ^13)/(1 - γ)."""
    mdp = load(latest(name))
    assert mdp.start @ solve(mdp).v == pytest.approx(value, abs=5e-7)
    endless = replace(mdp, terminated=np.zeros_like(mdp.terminated))
    assert mdp.start @ solve(endless).v == pytest.approx(never_ending, abs=5e-3)


def test_the_built_in_cliff_is_gymnasiums():
    ours, theirs = load("cliff"), load(latest("CliffWalking"), 1)
    assert (ours.grid, ours.action_names) == (theirs.grid, theirs.action_names)
    assert ours.to_table()[:37] == theirs.to_table()[:37]


def test_reading_leaves_the_environment_as_it_was():
    read, untouched = gymnasium.make("FrozenLake-v1"), gymnasium.make("FrozenLake-v1")
    for env in (read, untouched):
        env.reset(seed=3)
    MDP.from_gymnasium(read, 0.9)
    assert [read.step(3)[0] for _ in range(30)] == [untouched.step(3)[0] for _ in range(30)]


def test_a_step_that_the_table_rules_out_is_refused():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 2 * r)
    with pytest.raises(InputError, match=r"disagrees with `P` at state 14, action \d.*\(15, 2.0"):
        MDP.from_gymnasium(env, 0.9)


def test_wrong_frequencies_are_refused():
    coin = [[[(0.5, 0, 0, False), (0.5, 0, 1, False)]]]
    env = MDP.from_table([[[(0.6, 0, 0, False), (0.4, 0, 1, False)]]], 1).as_env()
    env.P = coin
    with pytest.raises(InputError, match=r"state 0, action 0.* of 4000 tries.* probability 0.5"):
        MDP.from_gymnasium(env, 0.9)


def test_the_fickle_passenger_is_refused():
    try:
        env = gymnasium.make(latest("Taxi"), fickle_passenger=True)
    except TypeError:
        pytest.skip("this Gymnasium has no fickle passenger")
    with pytest.raises(InputError, match="`step` disagrees with `P`"):
        MDP.from_gymnasium(env, 0.9)


def test_an_environment_needs_a_table_and_numbered_states():
    with pytest.raises(InputError, match="Blackjack-v1 has no model"):
        MDP.from_gymnasium(gymnasium.make("Blackjack-v1"), 0.9)
    one_hot = gymnasium.wrappers.FlattenObservation(gymnasium.make("FrozenLake-v1"))
    with pytest.raises(InputError, match="is not a state of `P`"):
        MDP.from_gymnasium(one_hot, 0.9)


def test_an_id_or_an_older_api_is_told_what_to_do():
    class Old:
        P = ([[(1, 0, 0, True)]],)

        def reset(self):
            return 0

    with pytest.raises(InputError, match=r"Old cannot be played .*'seed'.*from_table"):
        MDP.from_gymnasium(Old(), 1)
    with pytest.raises(InputError, match=r"gymnasium\.make\('Taxi-v4'\)"):
        MDP.from_gymnasium("Taxi-v4", 1)


def test_a_model_shows_its_table_in_dicts_as_gymnasium_does():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert MDP.from_gymnasium(env, 1).as_env().P == env.unwrapped.P


def test_a_start_that_is_not_stated_is_taken_from_resets():
    class Plain(gymnasium.Env):
        P = ([[(1, 0, 0, True)]], [[(1, 0, 5, True)]])

        def reset(self, *, seed=None, options=None):
            return 1, {}

        def step(self, action):
            return 0, 5, True, False, {}

    assert MDP.from_gymnasium(Plain(), 1).start.tolist() == [0, 1]


@pytest.mark.parametrize("problem", ["zhao", "walk5", "student-mdp", "cliff"])
def test_a_model_is_a_valid_environment(problem):
    check_env(load(problem).as_env(max_steps=5), skip_render_check=True)


def test_an_environment_plays_its_model():
    mdp = random_mdp(3, termination=0.2)
    assert MDP.from_gymnasium(mdp.as_env(), mdp.gamma) == mdp


def test_the_time_limit_and_the_mask():
    env = load("student-mdp").as_env(max_steps=2)
    assert env.reset(seed=0)[0] == 0
    assert env.step(0)[:4] == (1, -2, False, False)
    *step, info = env.step(np.int64(1))
    assert (step, info["action_mask"].tolist()) == ([4, 0, True, True], [1, 0])


@pytest.mark.parametrize("action", [-1, 5, 0.5, None])
def test_bad_actions(action):
    env = load("zhao").as_env()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(InputError, match=r"is not one of 0\.\.4"):
        env.step(action)
