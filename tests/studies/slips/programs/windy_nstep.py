# n-step Sarsa in a small windy gridworld, after the box in Sutton and Barto 7.2
import numpy as np

WIND = [0, 0, 1, 1, 0, 0]
ROWS, COLS = 4, 6
START, GOAL = 12, 17
n, alpha, gamma, eps = 3, 0.2, 0.95, 0.2
Q = np.zeros((ROWS * COLS, 4))


def step(state, action):
    y, x = divmod(state, COLS)
    dy, dx = [(-1, 0), (0, 1), (1, 0), (0, -1)][action]
    y = min(max(y + dy - WIND[x], 0), ROWS - 1)
    x = min(max(x + dx, 0), COLS - 1)
    next_state = y * COLS + x
    return next_state, 5.0 if next_state == GOAL else -1.0, next_state == GOAL


def eps_greedy(state):
    if np.random.random() < eps:
        return np.random.randint(4)
    return np.random.choice(np.flatnonzero(Q[state] == Q[state].max()))


for ep in range(500):
    S, A, R = [START], [eps_greedy(START)], [0.0]
    T = float("inf")
    t = 0
    while True:
        if t < T:
            s_next, reward, done = step(S[t], A[t])
            S.append(s_next)
            R.append(reward)
            if done:
                T = t + 1
            else:
                A.append(eps_greedy(s_next))
        tau = t - n + 1
        if tau >= 0:
            G = 0.0
            for i in range(tau + 1, min(tau + n, T) + 1):
                G += gamma ** (i - tau - 1) * R[i]
            if tau + n < T:
                G += gamma**n * Q[S[tau + n], A[tau + n]]
            Q[S[tau], A[tau]] += alpha * (G - Q[S[tau], A[tau]])
        if tau == T - 1:
            break
        t += 1
    if ep % 100 == 0:
        print("episode", ep, "took", T, "steps")
