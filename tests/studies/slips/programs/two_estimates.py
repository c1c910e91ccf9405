import numpy as np


def double_q_learning(env, num_episodes, alpha=0.1, gamma=0.99, epsilon=0.1, seed=None):
    """Returns the mean of the two tables."""
    rng = np.random.default_rng(seed)
    shape = (env.observation_space.n, env.action_space.n)
    q1 = np.zeros(shape)
    q2 = np.zeros(shape)

    for _ in range(num_episodes):
        s, _ = env.reset()
        while True:
            if rng.random() < epsilon:
                a = int(rng.integers(shape[1]))
            else:
                a = int(np.argmax(q1[s] + q2[s]))
            s_new, r, terminated, truncated, _ = env.step(a)

            learner, critic = (q1, q2) if rng.random() < 0.5 else (q2, q1)
            a_star = np.argmax(learner[s_new])
            bootstrap = 0.0 if terminated else critic[s_new, a_star]
            learner[s, a] += alpha * (r + gamma * bootstrap - learner[s, a])

            if terminated or truncated:
                break
            s = s_new

    return (q1 + q2) / 2
