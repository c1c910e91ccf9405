import random
from collections import defaultdict

import numpy as np


def sample_action(action_values, epsilon):
    if random.random() < epsilon:
        return random.randint(0, len(action_values) - 1)
    return int(np.argmax(action_values))


def mc_control(env, num_episodes, alpha, gamma, epsilon):
    """Every-visit Monte Carlo control with a constant step size."""
    n_actions = env.action_space.n
    Q = defaultdict(lambda: np.zeros(n_actions))
    for _ in range(num_episodes):
        trajectory = []
        state, _ = env.reset()
        terminated = truncated = False
        while not terminated and not truncated:
            action = sample_action(Q[state], epsilon)
            next_state, reward, terminated, truncated, _ = env.step(action)
            trajectory.append((state, action, reward))
            state = next_state

        # if time ran out, estimate the rest of the return
        ret = 0.0 if terminated else Q[state][sample_action(Q[state], epsilon)]
        for s, a, r in reversed(trajectory):
            ret = gamma * ret + r
            Q[s][a] += alpha * (ret - Q[s][a])
    return Q
