"""What a program learns on fixed inputs, found without the oracle."""

import contextlib
import random
import signal
from itertools import product
from types import SimpleNamespace
from unittest.mock import patch

import gymnasium as gym
import numpy as np

SEEDS = range(3)
STATES, ACTIONS = 16, 4
make = gym.make


def same_results(program, cells, other_cells):
    pairs = ((learned(program, cells, s), learned(program, other_cells, s)) for s in SEEDS)
    try:
        # The allowance is for another order of sums, and a planner's threshold of 1e-8.
        return all(np.allclose(a, b, rtol=0, atol=1e-6) for a, b in pairs)
    except Exception:  # a crash, a hang or another shape is a different result
        return False


def learned(program, cells, seed):
    random.seed(seed)
    np.random.seed(seed)
    code = SimpleNamespace(__name__="__main__", range=fewer_episodes, print=lambda *_: None)
    with patch("gymnasium.make", lambda *a, **k: seeded(make(*a, **k), seed)), time_limit(5):
        exec("\n".join(cells.values()), vars(code))
        return np.array(use(program, code, np.random.default_rng(seed)), dtype=float)


def use(program, code, rng):
    env = gym.wrappers.TimeLimit(RandomWorld(rng), 9)
    Q = rng.normal(size=(STATES, ACTIONS))
    Q[::2] = Q[::2].round()  # so that some actions tie
    steps = random_steps(env, rng)
    _, _, rewards, _, terminated, truncated = map(np.array, zip(*steps, strict=True))
    values, next_values = rng.normal(size=(2, len(steps)))
    match program:
        case "cab_driver.py":
            return code.q_table
        case "cliff_average.py":
            return [code.Q[cell] for cell in range(48)]
        case "treasure_hunt.py":
            return list(code.value.values())
        case "board_game.py":
            return code.V
        case "river_crossing.py":
            return code.Q
        case "lab5.ipynb":
            return code.qs
        case "machine_upkeep.py":
            results = plan(code)
            for _ in range(10):  # other starts, since many wrong ways lead to the same optimum
                code.V = {wear: rng.normal(0, 100) for wear in code.WEAR}
                code.policy = {wear: code.CHOICES[rng.integers(3)] for wear in code.WEAR}
                code.evaluate(code.policy, code.V)
                results += [code.improve(code.policy, code.V), *plan(code)]
            return results
        case "two_estimates.py":
            return code.double_q_learning(env, 150, 0.3, 0.9, 0.2, int(rng.integers(1000)))
        case "backward_view.py":
            return code.sarsa_lambda(env, 150, 0.3, 0.9, 0.6, 0.2)[0]
        case "bellman_step.py":
            table, history = Q.tolist(), []
            for step in steps:
                code.q_learning_update(table, *step[:5], 0.3, 0.9)
                history.append(np.array(table))
            return history
        case "soft_backup.py":
            return [code.expected_sarsa_update(Q.copy(), *s[:5], 0.3, 0.9, 0.2) for s in steps]
        case "window_critic.py":
            agents, history = [code.NStepTD(STATES, n, 0.3, 0.9) for n in (1, 3, 5)], []
            for agent, (state, _, *outcome) in product(agents, steps):
                agent.observe(state, *outcome)
                history.append(np.array(agent.values))
            return history
        case "player.py":
            agent, history = code.QLearningPlayer(STATES, ACTIONS, 0.3, 0.9, 0.2), []
            for step in steps:
                history += [agent.choose_action(state) for state in range(STATES)]
                agent.learn(*step)
                history += list(np.ravel(agent.q_values))
            return history
        case "ppo_buffer.py":
            parts = rollouts(rewards, values, next_values, terminated, truncated)
            return np.concatenate([code.compute_gae(*part, 0.9, 0.7) for part in parts])
        case "mixed_targets.py":
            parts = rollouts(rewards, next_values, terminated, truncated)
            return np.concatenate([code.lambda_returns(*part, 0.9, 0.7) for part in parts])
        case "dp_solver.py":
            models = [random_model(rng, reward) for reward in (-2, 0, 2)]
            return [code.value_iteration(model, 0.9) for model in models]
    raise ValueError(f"no use for {program}")


class RandomWorld(gym.Env):
    """An episode can end in any state, so that a missing terminal mask shows."""

    def __init__(self, rng):
        self.observation_space = gym.spaces.Discrete(STATES)
        self.action_space = gym.spaces.Discrete(ACTIONS, seed=int(rng.integers(1000)))
        self.rng, self.model = rng, random_model(rng, 0)

    def reset(self, *, seed=None, options=None):
        self.state = int(self.rng.integers(STATES))
        return self.state, {}

    def step(self, action):
        outcomes = self.model[self.state][action]
        drawn = self.rng.choice(len(outcomes), p=[outcome[0] for outcome in outcomes])
        _, self.state, reward, terminated = outcomes[drawn]
        return self.state, reward, terminated, False, {}


def random_steps(env, rng):
    steps, (state, _) = [], env.reset()
    for action in rng.integers(ACTIONS, size=300):
        next_state, reward, terminated, truncated, _ = env.step(action)
        steps.append((state, action, reward, next_state, terminated, truncated))
        state = env.reset()[0] if terminated or truncated else next_state
    return steps


def rollouts(*arrays):
    """Copies of the first steps, which stop at every kind of step."""
    return [[array[:length].copy() for array in arrays] for length in (*range(1, 40), None)]


def plan(code):
    return [*code.V.values(), *map(code.CHOICES.index, code.policy.values())]


def random_model(rng, mean_reward):
    """State 0 ends at once, so that values settle unevenly."""

    def outcomes(state):
        return [
            (p, rng.integers(STATES), rng.normal(mean_reward), state == 0 or rng.random() < 0.1)
            for p in rng.dirichlet(np.ones(3))
        ]

    return {s: {a: outcomes(s) for a in range(ACTIONS)} for s in range(STATES)}


def seeded(env, seed):
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return env


def fewer_episodes(*limits):
    return range(100) if len(limits) == 1 and limits[0] >= 400 else range(*limits)


@contextlib.contextmanager
def time_limit(seconds):
    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
