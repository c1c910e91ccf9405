"""Course code in each usual form. Each has a right and a wrong text for the place marked HERE."""

from typing import NamedTuple


class Program(NamedTuple):
    algorithm: str
    text: str
    right: str
    wrong: str
    assume: tuple = ()

    def written(self, folder, right=True, name="homework.py"):
        code = self.text.replace("HERE", self.right if right else self.wrong)
        (path := folder / name).write_text(f"import random\nimport numpy as np\n{code}")
        return path


CHOOSE = """
def choose(row, eps):
    return random.randrange(len(row)) if random.random() < eps else int(np.argmax(row))
"""

PROGRAMS = {
    "synonyms, the old API, a dict and a tuple": Program(
        "q-learning",
        CHOOSE
        + """
from collections import defaultdict
def train(env, num_episodes, discount_factor=1.0, lr=0.5, eps=0.1):
    Q, lengths = defaultdict(lambda: np.zeros(env.nA)), []
    for _ in range(num_episodes):
        s, done = env.reset(), False
        while not done:
            a = choose(Q[s], eps)
            s2, r, done, _ = env.step(a)
            Q[s][a] += lr * (r + discount_factor * (not done) * HERE - Q[s][a])
            s = s2
        lengths.append(1)
    return lengths, Q
""",
        "max(Q[s2])",
        "min(Q[s2])",
        ("no-time-limits",),
    ),
    "a table passed in, a schedule and four actions": Program(
        "sarsa-lambda",
        """
def pick(Q, s, epsilon):
    return np.random.randint(4) if np.random.rand() < epsilon else np.argmax(Q[s])
def sarsa_lambtha(env, Q, lambtha, episodes=5000, max_steps=100, alpha=0.1, gamma=0.99,
                  epsilon=1, min_epsilon=0.1, epsilon_decay=0.05):
    start = epsilon
    for k in range(episodes):
        E, s = np.zeros_like(Q), env.reset()[0]
        a = pick(Q, s, epsilon)
        for _ in range(max_steps):
            s2, r, over, cut, _ = env.step(a)
            a2 = pick(Q, s2, epsilon)
            E[s, a] += 1
            Q += alpha * (r + gamma * Q[s2, a2] * (not over) - Q[s, a]) * E
            E *= HERE
            s, a = s2, a2
            if over or cut:
                break
        epsilon = min_epsilon + (start - min_epsilon) * np.exp(-epsilon_decay * k)
""",
        "gamma * lambtha",
        "lambtha",
    ),
    "a policy that is a function": Program(
        "td0",
        """
def td_zero(env, V, policy, n_episodes, learning_rate, gamma):
    for _ in range(n_episodes):
        s, over, cut = env.reset()[0], False, False
        while not (over or cut):
            s2, r, over, cut, _ = env.step(policy(s))
            V[s] += learning_rate * (r + HERE * V[s2] * (not over) - V[s])
            s = s2
    return V
""",
        "gamma",
        "1",
    ),
    "globals for the environment and the table": Program(
        "q-learning",
        CHOOSE
        + """
q_table = np.zeros((16, 4))
EPISODES, GAMMA = 100_000, 0.9
def learn(alpha=0.5):
    for _ in range(EPISODES):
        s, over, cut = env.reset()[0], False, False
        while not (over or cut):
            a = choose(q_table[s], 0.3)
            s2, r, over, cut, _ = env.step(a)
            q_table[s, a] += alpha * (r + GAMMA * (not over) * q_table[HERE].max() - q_table[s, a])
            s = s2
""",
        "s2",
        "s",
    ),
    "one episode a call, coordinates and three items": Program(
        "q-learning",
        CHOOSE
        + """
def q_learning_episode(env, Q, alpha, gamma, epsilon):
    (x, y), done = env.reset(), False
    while not done:
        a = choose(Q[x, y], epsilon)
        (u, v), r, done = env.step(a)
        Q[x, y][a] += alpha * (r + gamma * (not done) * max(Q[u, v]) HERE Q[x, y][a])
        x, y = u, v
""",
        "-",
        "+",
    ),
    "a step size that falls": Program(
        "q-learning",
        CHOOSE
        + """
def q_learning(env, episodes, gamma):
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    for k in range(1, episodes + 1):
        alpha, epsilon = 1 / k**0.6, 1 / k**0.2
        s, over, cut = env.reset()[0], False, False
        while not (over or cut):
            a = choose(Q[s], epsilon)
            s2, r, over, cut, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * (not over) * HERE - Q[s, a])
            s = s2
    return Q
""",
        "Q[s2].max()",
        "Q[s].max()",
    ),
    "a start state and a first ε of its own": Program(
        "q-learning",
        CHOOSE
        + """
def q_learning(env, Q, episodes, alpha, gamma, epsilon, min_epsilon=0.1, decay=0.01):
    for k in range(episodes):
        env.reset()
        s = 0
        while True:
            a = choose(Q[s], epsilon)
            s2, r, over, cut, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * (not over) * HERE - Q[s, a])
            s = s2
            if over or cut:
                break
        epsilon = min_epsilon + (1 - min_epsilon) * np.exp(-decay * k)
""",
        "Q[s2].max()",
        "Q[s2].min()",
    ),
    "two tables": Program(
        "double-q-learning",
        """
class DoubleQ:
    def __init__(self, nS, nA, alpha, gamma):
        self.first, self.second = np.zeros((2, nS, nA))
        self.alpha, self.gamma = alpha, gamma
    def learn(self, s, a, r, s2, done):
        A, B = random.sample([self.first, self.second], 2)
        A[s, a] += self.alpha * (r + self.gamma * (not done) * HERE[s2, A[s2].argmax()] - A[s, a])
""",
        "B",
        "A",
    ),
    "an update that returns the new value": Program(
        "sarsa",
        """
def update_sarsa(alpha, gamma, Q, s, a, r, s_, a_):
    return Q[s][a] + alpha * (r + gamma * Q[s_][HERE] - Q[s][a])
""",
        "a_",
        "a",
    ),
    "an agent that chooses and learns": Program(
        "q-learning",
        """
class Agent:
    def __init__(self, n_obs, num_actions, learning_rate, discount, epsilon):
        self.visits, self.q = np.zeros((n_obs, num_actions)), np.zeros((n_obs, num_actions))
        self.lr, self.discount, self.epsilon = learning_rate, discount, epsilon
    def get_action(self, obs):
        if random.random() HERE self.epsilon:
            return random.randrange(self.q.shape[1])
        return int(np.argmax(self.q[obs]))
    def update(self, obs, action, reward, terminated, next_obs):
        target = reward + self.discount * (not terminated) * self.q[next_obs].max()
        self.q[obs, action] += self.lr * (target - self.q[obs, action])
""",
        "<",
        ">",
    ),
    "an agent that is given its legal actions": Program(
        "q-learning",
        """
class Base:
    def __init__(self, actionFn=None, alpha=0.5, gamma=1):
        self.legal, self.alpha, self.gamma = actionFn, alpha, gamma
class QLearner(Base):
    def __init__(self, **options):
        super().__init__(**options)
        self.values = {}
    def update(self, state, action, nextState, reward):
        best = max([self.values.get((nextState, a), 0) for a in self.legal(nextState)] HERE [0])
        old = self.values.get((state, action), 0)
        self.values[state, action] = old + self.alpha * (reward + self.gamma * best - old)
""",
        "or",
        "+",
    ),
    "a class that trains": Program(
        "mc-control",
        CHOOSE
        + """
class MonteCarloAgent:
    def __init__(self, env, gamma=0.9, epsilon=0.1):
        self.env, self.gamma, self.epsilon = env, gamma, epsilon
        self.N, self.Q = np.zeros((2, env.observation_space.n, env.action_space.n))
    def fit(self, n_episodes):
        for _ in range(n_episodes):
            s, done, seen, G = self.env.reset(), False, [], 0
            while not done:
                a = choose(self.Q[s], self.epsilon)
                s2, r, done, _ = self.env.step(a)
                seen.append((s, a, r))
                s = s2
            for s, a, r in HERE:
                G = r + self.gamma * G
                self.N[s, a] += 1
                self.Q[s, a] += (G - self.Q[s, a]) / self.N[s, a]
""",
        "reversed(seen)",
        "seen",
        ("no-time-limits",),
    ),
    "RL-Glue": Program(
        "sarsa",
        CHOOSE
        + """
class SarsaAgent:
    def agent_init(self, info):
        self.q = np.zeros((info["num_states"], info["num_actions"]))
        self.step, self.discount, self.eps = info["step_size"], info["discount"], info["epsilon"]
    def agent_start(self, state):
        self.last = state, choose(self.q[state], self.eps)
        return self.last[1]
    def agent_step(self, reward, state):
        last, action = self.last, self.agent_start(state)
        self.q[last] += self.step * (reward + self.discount * self.q[self.last] - self.q[last])
        return action
    def agent_end(self, reward):
        HERE
""",
        "self.q[self.last] += self.step * (reward - self.q[self.last])",
        "pass",
    ),
    "a planner that takes env and returns the policy first": Program(
        "optimal-values",
        """
def value_iteration(env, theta=1e-7, discount_factor=0.9):
    V = np.zeros(env.nS)
    while True:
        Q = np.array([[sum(p * (r + discount_factor * V[z] * (not end)) for p, z, r, end in HERE)
                       for a in range(env.nA)] for s in range(env.nS)])
        if np.abs(Q.max(1) - V).max() < theta:
            return np.eye(env.nA)[Q.argmax(1)], V
        V = Q.max(1)
""",
        "env.P[s][a]",
        "env.P[s][a][:1]",
        ("no-free-cycles",),
    ),
    "settings in one object, spaces, and a step as a tuple": Program(
        "q-learning",
        """
class Learner:
    def __init__(self, state_space, action_space, cfg):
        self.q, self.cfg, self.rate = np.zeros((state_space.n, action_space.n)), cfg, cfg["lr"]
    def learn(self, transition):
        s, a, r, z, done = transition
        ahead = self.cfg.gamma * self.q[HERE].max() * (not done)
        self.q[s, a] += self.rate * (r + ahead - self.q[s, a])
""",
        "z",
        "s",
    ),
    "a dict of pairs that is read by get": Program(
        "sarsa",
        """
def sarsa_update(Q, s, a, r, s2, a2, done, alpha, gamma):
    old, ahead = Q.get((s, a), 0.0), 0 if done else Q.get((s2, HERE), 0.0)
    Q[s, a] = old + alpha * (r + gamma * ahead - old)
""",
        "a2",
        "a",
    ),
    "an agent that remembers what it did": Program(
        "q-learning",
        CHOOSE
        + """
class QLearner:
    def __init__(self, n_states, n_actions, alpha, gamma, epsilon):
        self.q = np.zeros((n_states, n_actions))
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon
    def act(self, observation):
        self.last = observation, choose(self.q[observation], self.epsilon)
        return self.last[1]
    def observe(self, observation, reward, done):
        ahead = self.gamma * self.q[HERE].max() * (not done)
        self.q[self.last] += self.alpha * (reward + ahead - self.q[self.last])
""",
        "observation",
        "self.last[0]",
    ),
    "an agent that is given a whole episode": Program(
        "mc-control",
        """
class MonteCarloControl:
    def __init__(self, n_states, n_actions, gamma, alpha):
        self.q, self.gamma, self.alpha = np.zeros((n_states, n_actions)), gamma, alpha
    def update(self, episode):
        G = 0
        for s, a, r in HERE:
            G = r + self.gamma * G
            self.q[s, a] += self.alpha * (G - self.q[s, a])
""",
        "episode[::-1]",
        "episode",
    ),
    "a planner that takes sizes and an action for each state": Program(
        "policy-evaluation",
        """
def policy_evaluation(P, nS, nA, policy, gamma, tol):
    V = np.zeros(nS)
    while True:
        new = [sum(p * (r + gamma * V[z] * (not end)) for p, z, r, end in P[s][HERE])
               for s in range(nS)]
        if np.abs(new - V).max() < tol:
            return new
        V = np.array(new)
""",
        "policy[s]",
        "0",
    ),
}
