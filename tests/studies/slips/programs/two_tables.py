import numpy as np


def behaviour(first, second, state, epsilon):
    combined = first[state] + second[state]
    if np.random.random() < epsilon:
        return np.random.randint(len(combined))
    return int(combined.argmax())


def double_q_learning(env, num_episodes, alpha, gamma, epsilon):
    """Section 6.7: one table picks the next action, and the other one values it."""
    shape = (env.observation_space.n, env.action_space.n)
    Q1 = np.zeros(shape)
    Q2 = np.zeros(shape)

    for _ in range(num_episodes):
        s, _ = env.reset()
        while True:
            a = behaviour(Q1, Q2, s, epsilon)
            sp, r, terminated, truncated, _ = env.step(a)
            carry = 0.0 if terminated else gamma
            if np.random.random() < 0.5:
                a_star = Q1[sp].argmax()
                Q1[s, a] += alpha * (r + carry * Q2[sp, a_star] - Q1[s, a])
            else:
                a_star = Q2[sp].argmax()
                Q2[s, a] += alpha * (r + carry * Q1[sp, a_star] - Q2[s, a])
            if terminated or truncated:
                break
            s = sp

    return Q1, Q2
