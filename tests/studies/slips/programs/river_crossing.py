"""n-step Sarsa for crossing a river on stepping stones."""

import numpy as np

WIDTH = 8
n = 3
alpha, gamma, epsilon = 0.2, 0.9, 0.1


class River:
    """Wade back, wade on or jump. A jump is quicker, but the current may take you."""

    def reset(self):
        self.stone = 0
        return self.stone

    def step(self, action):
        move = (-1, 1, 2)[action]
        if action == 2 and np.random.rand() < 0.3:
            move = -2
        self.stone = int(np.clip(self.stone + move, 0, WIDTH))
        across = self.stone == WIDTH
        return self.stone, 4.0 if across else -1.0, across


def eps_greedy(row):
    if np.random.rand() < epsilon:
        return np.random.randint(len(row))
    return np.random.choice(np.flatnonzero(row == row.max()))


env = River()
Q = np.zeros((WIDTH + 1, 3))
for _ in range(600):
    S = [env.reset()]
    A = [eps_greedy(Q[S[0]])]
    R = [0.0]
    T = float("inf")
    t = 0
    while True:
        if t < T:
            s_next, reward, done = env.step(A[t])
            S.append(s_next)
            R.append(reward)
            if done:
                T = t + 1
            else:
                A.append(eps_greedy(Q[s_next]))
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

print(Q.argmax(axis=1))
