"""Planners in the forms that people write, and the slips that make their wrong twins."""

TABLE = """
import gymnasium as gym
import numpy as np

P = gym.make("FrozenLake-v1").unwrapped.P
gamma = 0.9
V = np.zeros(16)
while True:
    delta = 0
    for s in range(16):
        best = -np.inf
        for a in range(4):
            q = 0
            for p, ahead, r, done in P[s][a]:
                q += p * (r + gamma * V[ahead])
            best = max(best, q)
        delta = max(delta, abs(best - V[s]))
        V[s] = best
    if delta < 1e-8:
        break
policy = {}
for s in range(16):
    worth = [sum(p * (r + gamma * V[n]) for p, n, r, _ in P[s][a]) for a in range(4)]
    policy[s] = int(np.argmax(worth))
"""

COSTLY = TABLE.replace(
    "gamma = 0.9",
    "P = [[[(p, n, r - (not d), d) for p, n, r, d in P[s][a]] for a in P[s]] for s in P]\n"
    "gamma = 0.9",
)

GRID = """
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0), (0, 0)]

class Grid:
    def outcome(self, place, move):
        x, y = place[0] + move[0], place[1] + move[1]
        if not (0 <= x < 4 and 0 <= y < 3):
            return place, -1
        return (x, y), {(3, 2): 1, (1, 1): -2, (2, 2): -1}.get((x, y), 0)

class Planner:
    def __init__(self, grid):
        self.grid, self.gamma = grid, 0.8
        self.places = [(x, y) for y in range(3) for x in range(4)]
        self.v, self.policy = [0] * 12, [4] * 12

    def worth(self, s, a):
        (x, y), reward = self.grid.outcome(self.places[s], MOVES[a])
        return reward + self.gamma * self.v[4 * y + x]

    def solve(self):
        stable = False
        while not stable:
            for _ in range(80):
                self.v = [self.worth(s, self.policy[s]) for s in range(12)]
            stable = True
            for s in range(12):
                best = max(range(5), key=lambda a: round(self.worth(s, a), 6))
                stable = stable and best == self.policy[s]
                self.policy[s] = best

Planner(Grid()).solve()
"""

INLINE = """
def main(discount=0.9):
    V = [[0.0] * 4 for _ in range(3)]
    for sweep in range(300):
        for i in range(3):
            for j in range(4):
                if (i, j) == (2, 3):
                    continue
                around = [(max(i - 1, 0), j), (min(i + 1, 2), j)]
                around += [(i, max(j - 1, 0)), (i, min(j + 1, 3))]
                V[i][j] = max(-1 + discount * V[k][m] for k, m in around)
    policy = [["?"] * 4 for _ in range(3)]
    for i in range(3):
        for j in range(4):
            ways = {"up": V[max(i - 1, 0)][j], "down": V[min(i + 1, 2)][j]}
            ways |= {"left": V[i][max(j - 1, 0)], "right": V[i][min(j + 1, 3)]}
            policy[i][j] = max(ways, key=ways.get)

main()
"""

ARRAYS = """
import numpy as np

random = np.random.default_rng(1)
P = random.dirichlet(np.ones(5), (3, 5))
R = random.normal(size=(3, 5))

def value_iteration(P, R, gamma):
    v = np.zeros(5)
    while True:
        new = (R + gamma * P @ v).max(axis=0)
        if np.abs(new - v).max() < 1e-9:
            return new
        v = new

value_iteration(P, R, 0.95)
"""

SOLVED = (
    ARRAYS[: ARRAYS.index("def ")]
    + """
gamma, policy, states = 0.9, np.zeros(5, int), np.arange(5)
while True:
    v = np.linalg.solve(np.eye(5) - gamma * P[policy, states], R[policy, states])
    new_policy = (R + gamma * P @ v).argmax(axis=0)
    if (new_policy == policy).all():
        break
    policy = new_policy
"""
)

ONLY_Q = """
from collections import defaultdict

GAMMA = 0.7
WORLD = {
    "home": {"rest": [(1, "home", 0)], "go": [(0.6, "work", 1), (0.4, "lost", -1)]},
    "work": {"rest": [(1, "home", 2)], "go": [(0.5, "work", 3), (0.5, "lost", 0)]},
    "lost": {"rest": [(1, "lost", -1)], "go": [(0.3, "home", -2), (0.7, "lost", -2)]},
}
Q = defaultdict(float)
for _ in range(100):
    for s, actions in WORLD.items():
        for a, outcomes in actions.items():
            Q[s, a] = sum(p * (r + GAMMA * max(Q[n, b] for b in WORLD[n])) for p, n, r in outcomes)
"""

EVALUATION = """
import numpy as np

def step(state, action):
    return min(max(state + action, 0), 6), -1.0 - (action > 0)

def evaluate(gamma=0.9):
    values = np.zeros(7)
    change = 1
    while change > 1e-6:
        old = values.copy()
        for s in range(1, 7):
            total = 0
            for action, chance in ((-1, 0.7), (1, 0.3)):
                ahead, reward = step(s, action)
                total += chance * (reward + gamma * old[ahead])
            values[s] = total
        change = np.abs(values - old).sum()
    return values

def study(gamma=0.9):
    return evaluate(gamma)

study()
"""

SLIPPERY = """
# Value iteration on a grid
EXITS, gamma = {(0, 3): 1, (1, 3): -1}, 0.9
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
V = {(i, j): 0.0 for i in range(3) for j in range(4)}

def move(cell, way):
    ahead = cell[0] + MOVES[way][0], cell[1] + MOVES[way][1]
    ahead = ahead if ahead in V else cell
    return ahead, EXITS.get(ahead, -0.04)

def worth(cell, aim):
    total = 0
    for p, way in ((0.8, aim), (0.1, (aim + 1) % 4), (0.1, (aim - 1) % 4)):
        ahead, reward = move(cell, way)
        total += p * (reward + gamma * V[ahead])
    return total

for sweep in range(100):
    for cell in V.keys() - EXITS:
        V[cell] = max(worth(cell, aim) for aim in range(4))
"""

SHOP = """
from math import exp, factorial
GAMMA, SIZE = 0.8, 400
POISSON = [exp(-3) * 3**n / factorial(n) for n in range(9)]

def worth(stock, order, V):
    total = -1.5 * order
    for asked, p in enumerate(POISSON):
        sold = min(asked, stock + order)
        for spoilt in range(200):
            left = min(max(stock + order - sold - spoilt % 2, 0), SIZE - 1)
            total += p / 200 * (2 * sold + GAMMA * V[left])
    return total

V, policy, stable = [0.0] * SIZE, [2] * SIZE, False
while not stable:
    for sweep in range(12):
        for stock in range(SIZE):
            V[stock] = worth(stock, policy[stock], V)
    old = list(policy)
    for stock in range(SIZE):
        policy[stock] = max(range(4), key=lambda order: worth(stock, order, V))
    stable = old == policy
"""

LEARNER = """
import gymnasium as gym, random
env, Q, alpha = gym.make("CliffWalking-v1"), np.zeros((48, 4)), 0.5
for episode in range(300):  # Q-learning, to set against value iteration
    (s, _), over = env.reset(), False
    while not over:
        a = random.randrange(4) if random.random() < 0.1 else int(Q[s].argmax())
        ahead, reward, over, _, _ = env.step(a)
        Q[s, a] += alpha * (reward + 0.9 * Q[ahead].max() * (not over) - Q[s, a])
        s = ahead
"""

RIGHT = {
    "table": (TABLE, "value iteration", "the backup of `P` with γ = 0.9,"),
    "grid": (GRID, "policy iteration", "the backup of `Grid.outcome()` with γ = 0.8,"),
    "inline": (INLINE, "value iteration", "a Bellman backup with γ = 0.9,"),
    "arrays": (ARRAYS, "value iteration", "the backup of `P` and `R` with γ = 0.95,"),
    "solved": (SOLVED, "policy iteration", "the backup of `P` and `R` with γ = 0.9,"),
    "only Q": (ONLY_Q, "value iteration", "a Bellman backup with γ = 0.7,"),
    "slippery": (SLIPPERY, "value iteration", "a Bellman backup with γ = 0.9,"),
    "evaluation": (EVALUATION, "policy evaluation", "the backup of `step()` with γ = 0.9,"),
}

# The program, the slip, the words of the report, and the start of the line that it points at.
WRONG = [
    (TABLE, "q += p *", "q = p *", "Only one outcome", "V[s] = best"),
    (
        TABLE,
        "q += p * (r + gamma",
        "q += p * gamma * (r + 1",
        "discounts the reward",
        "V[s] = best",
    ),
    (COSTLY, "best = -np.inf", "best = 0", "starts at", "V[s] = best"),
    (COSTLY, "best = -np.inf", "best = V[s]", "not the backup", "V[s] = best"),
    (COSTLY, "abs(best - V[s])", "best - V[s]", "still changing", "V[s] = best"),
    (SOLVED, "np.eye(5) - gamma", "np.eye(5) - gamma**2", "weigh 0.81", "v = np.linalg"),
    (SOLVED, "argmax", "argmin", "not greedy", "new_policy ="),
    (TABLE, "in range(4):", "in range(3):", "not the backup", "V[s] = best"),
    (
        TABLE,
        "    for s in range(16):",
        "    for s in range(1, 16):",
        "never worked out",
        "V[s] = best",
    ),
    (TABLE, "np.argmax", "np.argmin", "not the best", "policy[s] ="),
    (EVALUATION, "old[ahead]", "old[s]", "own value", "values[s] ="),
    (GRID, "best = max(", "best = min(", "not greedy", "self.policy[s] = best"),
    (GRID, "stable and best ==", "best ==", "stops before", "self.v = ["),
    (INLINE, "max(ways", "min(ways", "not greedy by its own sweep", "policy["),
    (INLINE, "discount * V", "V", "weigh 1 in all", "V[i][j] ="),
    (
        INLINE,
        "max(-1 + discount * V[k][m] for k, m in around)",
        "max(-3, *(-1 + discount * V[k][m] for k, m in around))",
        "below -3",
        "V[i][j] =",
    ),
    (INLINE, "[[0.0] * 4 for _ in range(3)]", "[[0.0] * 4] * 3", "one object", "V[i][j] ="),
    (ARRAYS, "R + gamma * P @ v", "gamma * (R + P @ v)", "discounts the reward", "new = ("),
    (ARRAYS, "v).max(axis=0)", "v)[-1]", "best action's value", "new = ("),
    (ARRAYS, "np.abs(new - v).max()", "np.ptp(new - v)", "still changing", "new = ("),
    (ONLY_Q, "p * (r + GAMMA", "p * (r + GAMMA * GAMMA", "weigh 0.49", "Q[s, a] ="),
    (SLIPPERY, "= move(cell, way)", "= move(cell, way)[0], move(cell, aim)[1]", "mixes", "V[cell]"),
    (SLIPPERY, "total += p", "total += (ahead != cell) * p", "should stay put", "V[cell]"),
    (SLIPPERY, "gamma * V", "(gamma if way == aim else 1) * V", "weigh 0.92", "V[cell]"),
    (SLIPPERY, "(0.8, aim)", "(0.6, aim)", "weigh 0.72", "V[cell]"),
    (
        SLIPPERY,
        "move(cell, way)\n",
        "move(cell, __import__('random').randrange(4))\n",
        "draws",
        "V[",
    ),
    (EVALUATION, "np.zeros(7)", "np.zeros(7, int)", "integers", "values[s] ="),
    (EVALUATION, "evaluate(gamma)\n", "evaluate()\n", "does not pass `gamma`", "return evaluate()"),
]


ROOM = """
EXITS, gamma = {3: 1.0, 7: -1.0}, 0.9

def outcomes(cell, move):
    ahead = [(0.8, min(max(cell + move, 0), 7)), (0.2, cell)]
    return [(p, n, EXITS.get(n, -0.5)) for p, n in ahead]

U = [0.0] * 8
for sweep in range(200):
    for cell in range(8):
        if cell in EXITS:
            continue
        best = float("-inf")
        for move in (-1, 1):
            best = max(best, sum(p * (r + gamma * U[n]) for p, n, r in outcomes(cell, move)))
        U[cell] = best
"""

TWICE = """
def plan(P):
    V, policy = [0.0] * 3, [0] * 3
    for sweep in range(150):
        for s in range(3):
            worth = [sum(p * (r + 0.8 * V[n]) for p, n, r, _ in P[s][a]) for a in range(2)]
            V[s] = max(worth)
            policy[s] = worth.index(max(worth))

for goal in (0, 2):
    ahead = [[max(s - 1, 0), min(s + 1, 2)] for s in range(3)]
    plan([[[(1.0, n, float(n == goal), False)] for n in row] for row in ahead])
"""

SWEEPS_BY_STEPS = """
import random
def step(state, action):
    return min(max(state + action, 0), 4), -1.0
def value_iteration(gamma=0.9):
    V = [0.0] * 5
    for sweep in range(60):
        for s in range(4):
            best = -99
            for action in (-1, 0, 1):
                ahead, reward = step(s, action)
                best = max(best, reward + gamma * V[ahead])
            V[s] = best
def q_learning(alpha=0.5, gamma=0.9):
    Q = [[0.0, 0.0] for _ in range(5)]
    for episode in range(999):
        s = 0
        while s < 4:
            a = random.randrange(2)
            ahead, reward = step(s, 2 * a - 1)
            Q[s][a] += alpha * (reward + gamma * max(Q[ahead]) - Q[s][a])
            s = ahead
value_iteration()
q_learning()
"""
