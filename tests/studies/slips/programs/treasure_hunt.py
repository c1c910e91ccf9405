"""On-policy first-visit Monte Carlo control in a little cave."""

import random

DIRECTIONS = {"N": (0, -1), "S": (0, 1), "W": (-1, 0), "E": (1, 0)}
gamma = 0.9
eps = 0.25


class Cave:
    def reset(self):
        self.spot = (0, 0)
        return self.spot

    def step(self, direction):
        if random.random() < 0.2:
            direction = random.choice("NSWE")
        dx, dy = DIRECTIONS[direction]
        self.spot = (min(max(self.spot[0] + dx, 0), 2), min(max(self.spot[1] + dy, 0), 2))
        if self.spot == (2, 2):
            return self.spot, 10, True
        if self.spot == (2, 0):
            return self.spot, -5, True
        return self.spot, -1, False


value = {((x, y), d): 0.0 for x in range(3) for y in range(3) for d in DIRECTIONS}
visits = dict.fromkeys(value, 0)


def pick(spot):
    if random.random() < eps:
        return random.choice(list(DIRECTIONS))
    return max(DIRECTIONS, key=lambda d: value[spot, d])


cave = Cave()
for _ in range(5000):
    pairs, rewards = [], []
    spot, over = cave.reset(), False
    while not over:
        direction = pick(spot)
        next_spot, reward, over = cave.step(direction)
        pairs.append((spot, direction))
        rewards.append(reward)
        spot = next_spot

    G = 0
    for t in range(len(pairs) - 1, -1, -1):
        G = gamma * G + rewards[t]
        pair = pairs[t]
        if pair not in pairs[:t]:
            visits[pair] += 1
            value[pair] += (G - value[pair]) / visits[pair]

print({d: round(value[(0, 0), d], 2) for d in DIRECTIONS})
