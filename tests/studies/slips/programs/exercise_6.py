"""Exercise 6: Q-learning without numpy."""

import random


def argmax(numbers):
    """Index of the largest number, with ties broken at random."""
    top = max(numbers)
    return random.choice([i for i, x in enumerate(numbers) if x == top])


def q_learning(env, n_episodes=500, lr=0.1, discount_factor=0.99, eps=0.1):
    num_states = env.observation_space.n
    num_actions = env.action_space.n
    table = [[0.0] * num_actions for _ in range(num_states)]
    lengths = []

    for _ in range(n_episodes):
        cur, _ = env.reset()
        steps = 0
        over = False
        while not over:
            explore = random.random() < eps
            choice = random.randrange(num_actions) if explore else argmax(table[cur])
            nxt, reward, terminated, truncated, _ = env.step(choice)
            over = terminated or truncated

            best_next = 0.0 if terminated else max(table[nxt])
            td_error = reward + discount_factor * best_next - table[cur][choice]
            table[cur][choice] += lr * td_error

            cur = nxt
            steps += 1
        lengths.append(steps)

    return table, lengths
