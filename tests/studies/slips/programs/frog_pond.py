"""First-visit Monte Carlo prediction: what is each lily pad worth to a frog that hops at random?"""

import random
from collections import defaultdict

PADS = 7
FLIES = [0, 1, 0, 3, 0, 2, 0]
gamma = 0.9


def step(pad, hop):
    landing = pad + hop
    if landing < 0:
        return landing, -5.0, True
    if landing >= PADS:
        return landing, 8.0, True
    return landing, FLIES[landing] - 0.5, False


def play_episode():
    pads, rewards = [], []
    pad = random.randrange(PADS)
    done = False
    while not done:
        hop = random.choice([-1, 1, 2])
        landing, reward, done = step(pad, hop)
        pads.append(pad)
        rewards.append(reward)
        pad = landing
    return pads, rewards


V = defaultdict(float)
visits = defaultdict(int)

for _ in range(3000):
    pads, rewards = play_episode()
    G = 0.0
    for t in range(len(pads) - 1, -1, -1):
        G = rewards[t] + gamma * G
        s = pads[t]
        if s not in pads[:t]:
            visits[s] += 1
            V[s] += (G - V[s]) / visits[s]

for s in sorted(V):
    print(f"pad {s}: {V[s]:.2f}")
