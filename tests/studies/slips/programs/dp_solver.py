import numpy as np


def lookahead(P, state, v, gamma):
    """The value of each action in one state."""
    q = np.zeros(len(P[state]))
    for action in P[state]:
        for p, successor, reward, terminal in P[state][action]:
            later = 0.0 if terminal else v[successor]
            q[action] += p * (reward + gamma * later)
    return q


def value_iteration(P, gamma, tol=1e-8):
    n_states = len(P)
    v = np.zeros(n_states)
    gap = np.inf
    while gap > tol:
        v_old = v.copy()
        for s in range(n_states):
            v[s] = lookahead(P, s, v_old, gamma).max()
        gap = np.max(np.abs(v - v_old))
    return v
