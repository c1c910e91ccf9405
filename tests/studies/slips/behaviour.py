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
        case "taxi_driver.py":
            return flat(code.qtable, code.episode_rewards, code.epsilon)
        case "mouse_maze.py":
            table = [list(row.values()) for row in code.Q.values()]
            return flat(table, [ord(move) for move in choices(code.decide, code.Q)])
        case "minigolf.py":
            table = [code.Q[pair] for pair in product(range(10), range(3))]
            return flat(table, choices(code.pick_club, range(10)))
        case "cliff_eligibility.py":
            chosen = choices(lambda row: code.epsilon_greedy(row, 0.3), Q)
            lengths = [code.run_episode(env, Q, 0.3, 0.9, 0.6, 0.2) for _ in range(100)]
            return flat(code.weights, code.lengths, chosen, Q, lengths)
        case "tightrope.py":
            return code.V
        case "lab5.ipynb":
            chances = [code.action_probs(row) for row in Q]
            return flat(code.q, code.wins, chances, choices(code.sample_action, Q))
        case "old_machine.py":
            plans, results = [code.policy], [list(code.V.values())]
            for mean in (-100, 0, 100) * 5:  # other starts, as many wrong ways lead to one optimum
                plan = dict(enumerate(rng.choice(code.CHOICES, len(code.V)).tolist()))
                start = dict(enumerate(rng.normal(mean, 10, len(code.V))))
                results.append(list(code.evaluate(dict(plan), dict(start)).values()))
                results.append([code.improve(plan, start), code.improve(plan, start)])
                for wear in code.WEAR:  # a change in any one state must count
                    other = next(choice for choice in code.CHOICES if choice != plan[wear])
                    results.append(code.improve(plan | {wear: other}, start))
                plans.append(plan)
            return flat(*results, [code.CHOICES.index(x) for plan in plans for x in plan.values()])
        case "two_tables.py":
            return flat(*code.double_q_learning(env, 150, 0.3, 0.9, 0.2))
        case "window_sarsa.py":
            return [code.n_step_sarsa(env, 60, n, 0.3, 0.9, 0.2) for n in (1, 2, 4, 12)]
        case "q_step.py":
            history = []
            for table in (Q.tolist(), (Q - 5).tolist()):
                for step in steps:
                    code.q_learning_update(table, *step[:5], 0.3, 0.9)
                    history.append(flat(table))
            return history
        case "soft_backup.py":
            history = [Q]
            for step in steps:
                for table in (Q, history[-1]):  # Q keeps its ties
                    history.append(code.expected_sarsa_update(table, *step[:5], 0.3, 0.9, 0.2))
            return history
        case "bot.py":
            bot, history = code.QLearningBot(ACTIONS, 0.3, 0.9, 0.2), []
            for start in ([], Q, Q - 5):
                bot.q_values.update(enumerate(map(list, start)))
                for state, action, reward, next_state, ended, _ in steps:
                    bot.update(state, action, reward, ended, next_state)
                    chosen = [bot.get_action(s) for s in range(STATES)]
                    history.append(flat([bot.q_values[s] for s in range(STATES)], chosen))
            return history
        case "critic.py":
            critics, history = [code.TDLambdaCritic(STATES, 0.3, 0.9, x) for x in (0, 0.6, 1)], []
            for critic, (state, _, *outcome) in product(critics, steps):
                critic.observe(state, *outcome)
                history.append(list(critic.V))
            return history
        case "mixed_targets.py":
            arrays = rewards, next_values, terminated, truncated
            calls = [(*part, 0.9, lam) for lam in (0, 0.7, 1) for part in rollouts(*arrays)]
            return flat(*(code.lambda_returns(*call) for call in calls))
        case "ppo_utils.py":
            arrays = rewards, values, next_values, terminated, truncated
            calls = [(*part, 0.9, lam) for lam in (0, 0.7, 1) for part in rollouts(*arrays)]
            return flat(*(code.compute_gae(*call) for call in calls))
        case "dp_solver.py":
            models = [random_model(rng, reward) for reward in (-2, 0, 2)]
            models += [ending_last(random_model(rng, reward)) for reward in (-1, 1)]
            return [code.value_iteration(P, gamma) for P, gamma in product(models, (0.5, 0.9))]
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


def choices(choose, states):
    return [choose(state) for state in states for _ in range(20)]


def flat(*parts):
    return np.concatenate([np.ravel(part) for part in parts])


def ending_last(model):
    """The last state ends at once too, so that a test for stopping must look at every state."""
    return model | {STATES - 1: model[0]}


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
