import gymnasium as gym
import numpy as np

rng = np.random.default_rng(7)


def epsilon_greedy(row, epsilon):
    if rng.uniform() < epsilon:
        return int(rng.integers(len(row)))
    return int(rng.choice(np.flatnonzero(row == row.max())))


def run_episode(env, Q, alpha, gamma, lam, epsilon):
    E = np.zeros_like(Q)
    S, _ = env.reset()
    A = epsilon_greedy(Q[S], epsilon)
    length, over = 0, False
    while not over:
        S_, R, terminated, truncated, _ = env.step(A)
        A_ = epsilon_greedy(Q[S_], epsilon)
        delta = R + gamma * Q[S_, A_] * (1 - terminated) - Q[S, A]
        E[S, A] += 1
        Q += alpha * delta * E
        E *= gamma * lam
        S = S_
        A = A_
        length += 1
        over = terminated or truncated
    return length


if __name__ == "__main__":
    # Sarsa(lambda) with accumulating traces
    cliff = gym.make("CliffWalking-v1", max_episode_steps=80)
    weights = np.full((cliff.observation_space.n, cliff.action_space.n), -5.0)
    lengths = []
    for _ in range(500):
        lengths.append(run_episode(cliff, weights, alpha=0.1, gamma=0.97, lam=0.7, epsilon=0.1))
    print(f"shortest episode: {min(lengths)} steps")
