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
        case "cliff_hw3.py":
            return flat(code.Q, code.scores, choices(code.pick, range(48)))
        case "warehouse_robot.py":
            return flat(*(list(row.values()) for row in code.q.values()), code.epsilon)
        case "frog_pond.py":
            return [code.V[pad] for pad in range(-1, code.PADS + 2)]
        case "windy_nstep.py":
            return flat(code.Q, choices(code.eps_greedy, range(24)))
        case "lake_traces.py":
            return flat(code.q_values, choices(code.behave, Q))
        case "week8.ipynb":
            return flat(code.QA, code.QB, choices(code.get_action, range(48)))
        case "bakery_stock.py":
            results = [code.V, code.policy]
            for mean in (-100, 0, 100):  # other starts, since many wrong ways lead to one optimum
                start = list(rng.normal(mean, 10, len(code.V)))
                results += [code.best_orders(start), code.solve(start)]
            return flat(*results)
        case "mc_trainer.py":
            table = code.mc_control(env, 150, 0.3, 0.9, 0.2)
            return [table[state] for state in range(STATES)]
        case "exercise_6.py":
            return flat(*code.q_learning(env, 150, 0.3, 0.9, 0.2))
        case "td_rules.py":
            table, history = dict(np.ndenumerate(Q)), []
            for *step, ended, _ in steps:
                table = code.sarsa_update(table, *step, rng.integers(ACTIONS), ended, 0.3, 0.9)
                history.append(list(table.values()))
            return history
        case "greedy_backup.py":
            history = []
            for step in steps:
                code.update_q(Q, *step[:5], 0.3, 0.9)
                history.append(Q.copy())
            return history
        case "expected_agent.py":
            agent, history = code.ExpectedSarsaAgent(STATES, ACTIONS, 0.3, 0.9, 0.2, 1), []
            for start in (agent.Q, Q):
                agent.Q = start
                for step in steps:
                    agent.update(*step)
                    history.append(flat(agent.Q, [agent.select_action(s) for s in range(STATES)]))
            return history
        case "trace_predictor.py":
            agents, history = [code.TDLambdaPredictor(STATES, 0.3, 0.9, x) for x in (0, 0.6, 1)], []
            for agent, (state, _, *outcome) in product(agents, steps):
                agent.learn(state, *outcome)
                history.append(list(agent.values))
            return history
        case "a2c_targets.py":
            arrays = rewards, next_values, terminated, truncated
            calls = [(*part, 0.9, n) for n in (1, 3, 5, 12) for part in rollouts(*arrays)]
            return flat(*(code.n_step_returns(*call) for call in calls))
        case "advantage.py":
            parts = rollouts(rewards, values, next_values, terminated, truncated)
            return flat(*(code.generalized_advantages(*part, 0.9, 0.7) for part in parts))
        case "evaluate_policy.py":
            policy = rng.dirichlet(np.ones(ACTIONS), STATES)
            policy[::3] = np.eye(ACTIONS)[Q[::3].argmax(axis=1)]  # so that some chances are 0
            models = [random_model(rng, reward) for reward in (-2, 0, 2)]
            models.append(ending_last(random_model(rng, 1)))
            return [code.policy_evaluation(P, policy, g) for P, g in product(models, (0.5, 0.9))]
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
