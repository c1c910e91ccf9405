"""Right programs, as text, into which the tests of patches put their slips."""

from pathlib import Path

LAKE = (Path(__file__).parents[3] / "docs/examples/frozen_lake.py").read_text()
UPDATE = """\
def update(table, state, action, reward, next_state, terminated, alpha, gamma):
    future = 0.0 if terminated else max(table[next_state])
    target = reward + gamma * future
    table[state][action] += alpha * (target - table[state][action])
"""
LOOP = """\
import random

def train(env, episodes, alpha, gamma, epsilon):
    Q = [[0.0] * env.action_space.n for _ in range(env.observation_space.n)]
    for _ in range(episodes):
        state, _ = env.reset()
        while True:
            action = Q[state].index(max(Q[state]))
            if random.random() < epsilon:
                action = random.randrange(env.action_space.n)
            after, reward, terminated, truncated, _ = env.step(action)
            target = reward + gamma * max(Q[after]) * (not terminated)
            Q[state][action] += alpha * (target - Q[state][action])
            state = after
            if terminated or truncated:
                break
    return Q
"""
TRACES = """\
import numpy as np

class Agent:
    def __init__(self, n_states, alpha, gamma, lam):
        self.table, self.trace = np.zeros(n_states), np.zeros(n_states)
        self.alpha, self.gamma, self.lam = alpha, gamma, lam

    def observe(self, state, reward, next_state, terminated, truncated):
        error = reward + self.gamma * self.table[next_state] * (not terminated) - self.table[state]
        self.trace[state] += 1
        self.table += self.alpha * error * self.trace
        self.trace *= self.gamma * self.lam
        if terminated or truncated:
            self.trace[:] = 0
"""
FIRST_VISITS = """\
import numpy as np

class Agent:
    def __init__(self, n_states, n_actions, gamma):
        self.table, self.counts = np.zeros((2, n_states, n_actions))
        self.gamma, self.states, self.pairs, self.rewards = gamma, [], [], []

    def observe(self, state, action, reward, terminated):
        self.states.append(state)
        self.pairs.append((state, action))
        self.rewards.append(reward)
        total = 0.0
        while terminated and self.pairs:
            state, pair = self.states.pop(), self.pairs.pop()
            total = self.rewards.pop() + self.gamma * total
            if pair not in self.pairs:
                self.counts[pair] += 1
                self.table[pair] += (total - self.table[pair]) / self.counts[pair]
"""
RETURNS = """\
import numpy as np

def returns(rewards, values, next_values, terminated, truncated, gamma, lam):
    stored, advantages, last = np.zeros(len(rewards)), np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        delta = rewards[t] + gamma * next_values[t] * (not terminated[t]) - values[t]
        last = delta + gamma * lam * last * (not (terminated[t] or truncated[t]))
        advantages[t] = last
    return advantages + values
"""
PLANNER = """\
import numpy as np

def backup(outcomes, V, gamma=0.9):
    total = 0.0
    for p, after, reward, terminated in outcomes:
        total += p * (reward + gamma * V[after] * (not terminated))
    return total

def plan(P, gamma):
    V = np.zeros(len(P))
    threshold = 1e-10
    while True:
        before = V.copy()
        for s in range(len(P)):
            V[s] = max(backup(P[s][a], V, gamma) for a in range(len(P[s])))
        if np.abs(V - before).max() < threshold:
            return V
"""
SCRIPT = """\
import random

def step(state, action):
    state = max(0, state + (1 if action else -1))
    return state, -1.0, state == 4

alpha, gamma, epsilon = 0.2, 0.9, 0.3
Q = [[0.0, 0.0] for _ in range(5)]
for episode in range(500):
    state, done = 0, False
    while not done:
        action = random.randrange(2) if random.random() < epsilon else Q[state].index(max(Q[state]))
        after, reward, done = step(state, action)
        target = reward + gamma * max(Q[after])
        Q[state][action] += alpha * (target - Q[state][action])
        state = after
"""
DECAY = "        self.trace *= self.gamma * self.lam\n"
LEARN = "        self.table += self.alpha * error * self.trace\n"
ROWS = "[[0.0] * env.action_space.n for _ in range(env.observation_space.n)]"
WHOLE = {
    UPDATE: ("update", "q-learning"),
    LOOP: ("train", "q-learning"),
    TRACES: ("Agent", "td-lambda"),
    FIRST_VISITS: ("Agent", "mc-control"),
    RETURNS: ("returns", "lambda-return"),
    PLANNER: ("plan", "optimal-values"),
}
