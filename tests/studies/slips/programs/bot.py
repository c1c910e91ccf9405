import random
from collections import defaultdict


class QLearningBot:
    def __init__(self, n_actions, learning_rate, discount_factor, epsilon):
        self.n_actions = n_actions
        self.lr = learning_rate
        self.gamma = discount_factor
        self.epsilon = epsilon
        self.q_values = defaultdict(lambda: [0.0] * n_actions)

    def best_actions(self, obs):
        row = self.q_values[obs]
        return [i for i, value in enumerate(row) if value == max(row)]

    def get_action(self, obs):
        if random.uniform(0, 1) < self.epsilon:
            return random.randrange(self.n_actions)
        return random.choice(self.best_actions(obs))

    def state_value(self, obs):
        return max(self.q_values[obs])

    def update(self, obs, action, reward, terminated, next_obs):
        bootstrap = (not terminated) * self.state_value(next_obs)
        difference = reward + self.gamma * bootstrap - self.q_values[obs][action]
        self.q_values[obs][action] += self.lr * difference
