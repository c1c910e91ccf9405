"""n-step TD prediction: how well does a tightrope walker do from each position?"""

import numpy as np

LENGTH = 10
n = 4
alpha = 0.1
gamma = 0.9


def step(position):
    position += 1 if np.random.random() < 0.6 else -1
    if position == LENGTH:
        return position, 3.0, True
    if position == 0:
        return position, -2.0, True
    return position, -0.1, False


V = np.full(LENGTH + 1, 0.5)

for _ in range(1000):
    states = [LENGTH // 2]
    rewards = [0.0]  # so that rewards[t] is R_t
    T = float("inf")
    t = 0
    while True:
        if t < T:
            next_state, reward, done = step(states[t])
            states.append(next_state)
            rewards.append(reward)
            if done:
                T = t + 1
        tau = t - n + 1
        if tau >= 0:
            G = 0.0
            for i in range(tau + 1, min(tau + n, T) + 1):
                G += gamma ** (i - tau - 1) * rewards[i]
            if tau + n < T:
                G += gamma**n * V[states[tau + n]]
            V[states[tau]] += alpha * (G - V[states[tau]])
        if tau == T - 1:
            break
        t += 1

print(np.round(V[1:LENGTH], 2))
