"""A robot learns to reach the loading dock on a wet floor."""

import random

MOVES = {"north": (-1, 0), "south": (1, 0), "west": (0, -1), "east": (0, 1)}


class Warehouse:
    def reset(self):
        self.pos = (random.randrange(3), 0)
        self.clock = 0
        return self.pos

    def step(self, move):
        d_row, d_col = MOVES[move]
        if random.random() > 0.1:  # otherwise the wheels spin
            self.pos = (min(3, max(0, self.pos[0] + d_row)), min(4, max(0, self.pos[1] + d_col)))
        self.clock += 1
        docked = self.pos == (3, 4)
        reward = 12 if docked else -4 if self.pos in [(1, 2), (3, 2)] else -1
        return self.pos, reward, docked, self.clock >= 30


learning_rate = 0.25
discount = 0.9
epsilon = 0.6
q = {(r, c): dict.fromkeys(MOVES, 0.0) for r in range(4) for c in range(5)}
floor = Warehouse()

for _shift in range(800):
    here = floor.reset()
    while True:
        if random.random() < epsilon:
            move = random.choice(list(MOVES))
        else:
            move = max(q[here], key=q[here].get)
        there, reward, docked, battery_flat = floor.step(move)
        goal = reward
        if not docked:
            goal += discount * max(q[there].values())
        q[here][move] = (1 - learning_rate) * q[here][move] + learning_rate * goal
        if docked or battery_flat:
            break
        here = there
    epsilon = max(0.05, epsilon * 0.99)

for r in range(4):
    print([max(q[r, c], key=q[r, c].get) for c in range(5)])
