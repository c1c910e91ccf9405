"""A mouse looks for cheese and avoids the trap (Sarsa)."""

import random

LAYOUT = ["S..#", ".#..", "..T.", "#..C"]
MOVES = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
ALPHA, GAMMA, EPSILON = 0.25, 0.9, 0.15


class Maze:
    def reset(self):
        self.cell, self.clock = (0, 0), 0
        return self.cell

    def step(self, move):
        row, col = self.cell[0] + MOVES[move][0], self.cell[1] + MOVES[move][1]
        if 0 <= row < 4 and 0 <= col < 4 and LAYOUT[row][col] != "#":
            self.cell = (row, col)
        self.clock += 1
        tile = LAYOUT[self.cell[0]][self.cell[1]]
        reward = {"C": 10, "T": -10}.get(tile, -1)
        return self.cell, reward, tile in "CT", self.clock >= 20


Q = {(r, c): dict.fromkeys(MOVES, 2.0) for r in range(4) for c in range(4)}


def decide(cell):
    if random.random() < EPSILON:
        return random.choice(list(MOVES))
    top = max(Q[cell].values())
    return random.choice([m for m in MOVES if Q[cell][m] == top])


maze = Maze()
for _ in range(600):
    here = maze.reset()
    move = decide(here)
    while True:
        there, reward, terminated, truncated = maze.step(move)
        next_move = decide(there)
        target = reward
        if not terminated:
            target += GAMMA * Q[there][next_move]
        Q[here][move] += ALPHA * (target - Q[here][move])
        if terminated or truncated:
            break
        here, move = there, next_move

print(Q[0, 0])
