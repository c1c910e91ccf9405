import numpy as np


class ExpectedSarsaAgent:
    def __init__(self, n_states, n_actions, alpha=0.1, gamma=0.99, epsilon=0.1, seed=0):
        self.n_actions = n_actions
        self.alpha = alpha
        self.gamma = gamma
        self.epsilon = epsilon
        self.rng = np.random.default_rng(seed)
        self.Q = np.zeros((n_states, n_actions))

    def _probabilities(self, state):
        """Epsilon-greedy, with the greedy share split between tied actions."""
        is_best = self.Q[state] == self.Q[state].max()
        probs = np.full(self.n_actions, self.epsilon / self.n_actions)
        probs[is_best] += (1 - self.epsilon) / is_best.sum()
        return probs

    def select_action(self, state):
        if self.rng.random() < self.epsilon:
            return int(self.rng.integers(0, self.n_actions))
        row = self.Q[state]
        return int(self.rng.choice(np.where(row == row.max())[0]))

    def update(self, state, action, reward, next_state, terminated, truncated):
        if terminated:
            target = reward
        else:
            expectation = np.dot(self._probabilities(next_state), self.Q[next_state])
            target = reward + self.gamma * expectation
        self.Q[state, action] += self.alpha * (target - self.Q[state, action])
