# TD(lambda): what is each square of a snakes-and-ladders board worth?
import random

SQUARES = 12
JUMPS = {3: 7, 8: 2, 10: 5}

alpha = 0.1
gamma = 0.95
lam = 0.7


def step(square):
    square += random.randint(1, 3)
    square = JUMPS.get(square, square)
    if square >= SQUARES:
        return SQUARES, 5.0, True
    return square, -1.0, False


V = [0.0] * (SQUARES + 1)

for _game in range(1000):
    z = [0.0] * (SQUARES + 1)
    here = 0
    finished = False
    while not finished:
        there, reward, finished = step(here)
        delta = reward + gamma * V[there] - V[here]
        z[here] += 1
        for i in range(SQUARES):
            V[i] += alpha * delta * z[i]
            z[i] *= gamma * lam
        here = there

for square, worth in enumerate(V):
    print(square, round(worth, 2))
