import numpy as np


def policy_row(q_row: np.ndarray, eps: float) -> np.ndarray:
    """Epsilon-greedy probabilities. Tied actions share the greedy part."""
    is_best = q_row == q_row.max()
    explore = eps / q_row.size
    exploit = (1.0 - eps) * is_best / is_best.sum()
    return explore + exploit


def expected_sarsa_update(
    Q: np.ndarray,
    s: int,
    a: int,
    r: float,
    s_prime: int,
    terminated: bool,
    alpha: float,
    gamma: float,
    eps: float,
) -> np.ndarray:
    pi = policy_row(Q[s_prime], eps)
    v_next = np.sum(pi * Q[s_prime])
    mask = 1.0 - float(terminated)
    td_target = r + mask * gamma * v_next
    Q[s, a] = Q[s, a] + alpha * (td_target - Q[s, a])
    return Q
