"""Right Q-learning, as most people write it."""

import random

import numpy as np


def q_learning(env, episodes, alpha, gamma, epsilon):
    q = np.zeros((env.observation_space.n, env.action_space.n))
    for _ in range(episodes):
        state, done = env.reset()[0], False
        while not done:
            explore = np.random.random() < epsilon
            action = np.random.randint(q.shape[1]) if explore else q[state].argmax()
            next_state, reward, terminated, truncated, _ = env.step(action)
            target = reward + gamma * (not terminated) * q[next_state].max()
            q[state, action] += alpha * (target - q[state, action])
            state, done = next_state, terminated or truncated
    return q


def epsilon_greedy(row, epsilon):
    return random.randrange(len(row)) if random.random() < epsilon else row.index(max(row))


def acting_by(way):
    """Q-learning that, for each episode, gets a function from a row to an action from `way`."""

    def loop(env, episodes, initial, alpha, gamma, epsilon):
        q = initial.tolist()
        for _ in range(episodes):
            state, done, act = env.reset()[0], False, way(epsilon, len(q[0]))
            while not done:
                action = act(q[state])
                next_state, reward, terminated, truncated, _ = env.step(action)
                target = reward + gamma * (not terminated) * max(q[next_state])
                q[state][action] += alpha * (target - q[state][action])
                state, done = next_state, terminated or truncated
        return q

    return loop
