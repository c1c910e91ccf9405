"""First-visit Monte Carlo control for a game of minigolf."""

import random
from collections import defaultdict

CLUBS = (1, 2, 4)
gamma = 0.95
eps = 0.2


def step(distance, club):
    """A stroke rolls about as far as its strength, and may overshoot the hole."""
    left = min(abs(distance - CLUBS[club] - random.choice((-1, 0, 0, 1))), 9)
    reward = 5.0 if left == 0 else -1.0
    return left, reward, left == 0


def pick_club(distance):
    if random.random() > eps:
        return max(range(len(CLUBS)), key=lambda c: Q[distance, c])
    return random.randrange(len(CLUBS))


def play_hole():
    strokes = []
    distance, done = random.randint(3, 9), False
    while not done:
        club = pick_club(distance)
        left, reward, done = step(distance, club)
        strokes.append((distance, club, reward))
        distance = left
    return strokes


Q = defaultdict(float)
N = defaultdict(int)

for _ in range(5000):
    episode = play_hole()
    pairs = [(s, a) for s, a, _ in episode]
    G = 0.0
    for t in range(len(episode) - 1, -1, -1):
        s, a, r = episode[t]
        G = gamma * G + r
        if (s, a) not in pairs[:t]:
            N[s, a] += 1
            Q[s, a] += (G - Q[s, a]) / N[s, a]

for d in range(1, 10):
    print(d, [round(Q[d, k], 2) for k in range(len(CLUBS))])
