import numpy as np


def mean_under_policy(qs: np.ndarray, epsilon: float) -> float:
    """The mean of qs under an epsilon-greedy policy that shares ties equally."""
    is_best = qs == qs.max()
    explore = epsilon / qs.size
    exploit = (1.0 - epsilon) / is_best.sum()
    pi = explore + exploit * is_best
    return float((pi * qs).sum())


def expected_sarsa_update(Q, s, a, r, s_next, terminated, alpha, gamma, epsilon):
    """Return a new table with one transition applied."""
    updated = Q.copy()
    not_terminal = 1.0 - float(terminated)
    v_next = mean_under_policy(Q[s_next], epsilon)
    y = r + not_terminal * gamma * v_next
    updated[s, a] -= alpha * (Q[s, a] - y)
    return updated
