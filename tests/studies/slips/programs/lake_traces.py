"""Sarsa(lambda) with replacing traces on FrozenLake, with a cost for steps and for holes."""

import gymnasium as gym
import numpy as np

step_size = 0.1
gamma = 0.97
lam = 0.8
epsilon = 0.25


def behave(row):
    if np.random.uniform(0, 1) > epsilon:
        return row.argmax()
    return lake.action_space.sample()


lake = gym.make("FrozenLake-v1", reward_schedule=(10, -2, -0.1), max_episode_steps=25)
q_values = np.zeros((16, 4))
eligibility = np.zeros_like(q_values)
wins = 0

for _episode in range(2000):
    eligibility.fill(0)
    s, _ = lake.reset()
    a = behave(q_values[s])
    terminated = truncated = False
    while not (terminated or truncated):
        s2, r, terminated, truncated, _ = lake.step(a)
        a2 = behave(q_values[s2])
        delta = r + gamma * q_values[s2, a2] * (1 - terminated) - q_values[s, a]
        eligibility[s, a] = 1
        q_values += step_size * delta * eligibility
        eligibility *= gamma * lam
        s, a = s2, a2
    wins += r > 0

print("reached the goal", wins, "times")
