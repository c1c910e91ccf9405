import numpy as np


def td_residuals(rews, vals, next_vals, terms, gamma):
    alive = 1.0 - np.asarray(terms, dtype=np.float64)
    return rews + gamma * alive * next_vals - vals


def compute_gae(rewards, values, next_values, terminated, truncated, gamma=0.99, gae_lambda=0.95):
    """Advantages, and the returns that the value function is fitted to."""
    deltas = td_residuals(rewards, values, next_values, terminated, gamma)
    same_episode = ~np.logical_or(terminated, truncated)
    n_steps = len(deltas)

    adv = np.zeros(n_steps)
    running = 0.0
    for k in reversed(range(n_steps)):
        running = deltas[k] + gamma * gae_lambda * same_episode[k] * running
        adv[k] = running

    returns = adv + values
    return adv, returns
