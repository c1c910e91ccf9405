"""Sarsa(lambda) with replacing traces."""

import random

import numpy as np


def choose(weights, state, epsilon):
    options = range(weights.shape[1])
    if random.random() >= epsilon:
        top = weights[state].max()
        options = [k for k in options if weights[state, k] == top]
    return random.choice(options)


def sarsa_lambda(env, episodes, alpha, gamma, lam, epsilon):
    Q = np.zeros([env.observation_space.n, env.action_space.n])
    E = np.zeros_like(Q)
    lengths = []
    for _ in range(episodes):
        E.fill(0)
        state = env.reset()[0]
        action = choose(Q, state, epsilon)
        steps, running = 0, True
        while running:
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_action = choose(Q, next_state, epsilon)
            error = reward - Q[state, action]
            if not terminated:
                error += gamma * Q[next_state, next_action]
            E[state, action] = 1
            Q += alpha * error * E
            E *= gamma * lam
            state = next_state
            action = next_action
            steps += 1
            running = not (terminated or truncated)
        lengths.append(steps)
    return Q, lengths
