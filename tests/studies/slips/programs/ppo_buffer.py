"""Advantages for my PPO project."""

import numpy as np


def td_residuals(rewards, values, next_values, terminated, gamma):
    alive = 1.0 - np.asarray(terminated, dtype=float)
    return rewards + gamma * next_values * alive - values


def compute_gae(rewards, values, next_values, terminated, truncated, gamma=0.99, lam=0.95):
    """One advantage for each step of a rollout, which may hold several episodes."""
    horizon = len(rewards)
    deltas = td_residuals(rewards, values, next_values, terminated, gamma)
    ends = np.logical_or(terminated, truncated)
    adv = np.zeros(horizon)
    running = 0.0
    for t in range(horizon - 1, -1, -1):
        if ends[t]:
            running = 0.0
        running = deltas[t] + gamma * lam * running
        adv[t] = running
    return adv
