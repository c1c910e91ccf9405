import numpy as np


def generalized_advantages(rewards, values, next_values, terminated, truncated, gamma, gae_lambda):
    """GAE for one rollout, which may hold several episodes."""
    rewards = np.asarray(rewards, dtype=float)
    terminated = np.asarray(terminated, dtype=bool)
    truncated = np.asarray(truncated, dtype=bool)

    # all the one-step errors at once
    bootstrap = np.where(terminated, 0.0, next_values)
    deltas = rewards + gamma * bootstrap - values

    # errors are not carried over from one episode to the one before
    boundary = terminated | truncated
    decay = gamma * gae_lambda * ~boundary

    adv = deltas.copy()
    for i in range(len(adv) - 2, -1, -1):
        adv[i] += decay[i] * adv[i + 1]
    return adv
