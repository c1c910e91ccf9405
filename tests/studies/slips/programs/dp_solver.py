import numpy as np


def action_values(P, state, V, gamma):
    q = np.zeros(len(P[state]))
    for action in range(len(q)):
        for prob, next_state, reward, done in P[state][action]:
            future = 0.0 if done else V[next_state]
            q[action] += prob * (reward + gamma * future)
    return q


def value_iteration(P, gamma, tol=1e-10):
    """Synchronous sweeps over a model in Gymnasium's format."""
    n_states = len(P)
    V = np.zeros(n_states)
    while True:
        V_old = V.copy()
        for s in range(n_states):
            V[s] = action_values(P, s, V_old, gamma).max()
        gap = np.max(np.abs(V - V_old))
        if gap < tol:
            break
    return V
