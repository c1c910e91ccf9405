"""Expected Sarsa on the cliff."""

from collections import defaultdict

import gymnasium as gym
import numpy as np

ALPHA = 0.4
GAMMA = 0.97
EPSILON = 0.15

world = gym.make("CliffWalking-v1", max_episode_steps=120)
N_MOVES = world.action_space.n
Q = defaultdict(lambda: np.zeros(N_MOVES))


def move_probs(cell):
    probs = np.ones(N_MOVES) * EPSILON / N_MOVES
    probs[np.argmax(Q[cell])] += 1 - EPSILON
    return probs


def play_once():
    cell, _ = world.reset()
    total = 0
    while True:
        move = np.random.choice(N_MOVES, p=move_probs(cell))
        landed, r, at_goal, timed_out, _ = world.step(move)
        total += r
        backup = r
        if not at_goal:
            backup += GAMMA * np.dot(move_probs(landed), Q[landed])
        Q[cell][move] += ALPHA * (backup - Q[cell][move])
        if at_goal or timed_out:
            return total
        cell = landed


if __name__ == "__main__":
    totals = [play_once() for _ in range(800)]
    print(f"last 50 episodes: {np.mean(totals[-50:]):.1f}")
