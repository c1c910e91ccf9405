import random


class QLearningPlayer:
    def __init__(self, num_states, num_actions, alpha=0.2, gamma=0.9, epsilon=0.1):
        self.actions = list(range(num_actions))
        self.alpha = alpha
        self.gamma = gamma
        self.epsilon = epsilon
        self.q_values = [[0.0] * num_actions for _ in range(num_states)]

    def get_value(self, state):
        return max(self.q_values[state])

    def best_actions(self, state):
        top = self.get_value(state)
        return [a for a in self.actions if self.q_values[state][a] == top]

    def choose_action(self, state):
        if random.random() < self.epsilon:
            return random.choice(self.actions)
        return random.choice(self.best_actions(state))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        future = 0.0 if terminated else self.get_value(next_state)
        sample = reward + self.gamma * future
        self.q_values[state][action] *= 1 - self.alpha
        self.q_values[state][action] += self.alpha * sample
