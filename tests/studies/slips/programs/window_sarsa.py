"""n-step Sarsa with a sliding window."""

import random
from collections import deque


def choose(values, eps):
    if random.random() < eps:
        return random.randint(0, len(values) - 1)
    return values.index(max(values))


def learn_oldest(table, window, tail, step_size, discount):
    ret = tail
    for _, _, reward in reversed(window):
        ret = reward + discount * ret
    state, action, _ = window.popleft()
    table[state][action] += step_size * (ret - table[state][action])


def n_step_sarsa(env, episodes, n, alpha, gamma, eps):
    table = [[0.0] * env.action_space.n for _ in range(env.observation_space.n)]
    for _ in range(episodes):
        window = deque()
        state, _ = env.reset()
        action = choose(table[state], eps)
        done = False
        while not done:
            new_state, reward, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
            window.append((state, action, reward))
            new_action = choose(table[new_state], eps)
            tail = 0.0 if terminated else table[new_state][new_action]
            if len(window) == n:
                learn_oldest(table, window, tail, alpha, gamma)
            state, action = new_state, new_action
        while window:
            learn_oldest(table, window, tail, alpha, gamma)
    return table
