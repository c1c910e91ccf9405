import numpy as np


def action_value(outcomes, V, gamma):
    q = 0.0
    for prob, s_next, reward, done in outcomes:
        later = 0.0 if done else V[s_next]
        q += prob * (reward + gamma * later)
    return q


def policy_evaluation(P, policy, gamma, theta=1e-9):
    """Iterative policy evaluation, in place. policy[s][a] is the probability of a in s."""
    V = np.zeros(len(P))
    converged = False
    while not converged:
        biggest_change = 0.0
        for s in range(len(P)):
            v_new = 0.0
            for a, pi_a in enumerate(policy[s]):
                v_new += pi_a * action_value(P[s][a], V, gamma)
            biggest_change = max(biggest_change, abs(v_new - V[s]))
            V[s] = v_new
        converged = biggest_change < theta
    return V
