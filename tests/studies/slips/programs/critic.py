"""Backward-view TD(lambda). Only the states seen in this episode carry a trace."""

import numpy as np


class TDLambdaCritic:
    def __init__(self, num_states, alpha, gamma, lambda_):
        self.alpha = alpha
        self.gamma = gamma
        self.lambda_ = lambda_
        self.V = np.zeros(num_states)
        self.traces = {}

    def td_error(self, state, reward, next_state, terminated):
        if terminated:
            return reward - self.V[state]
        return reward + self.gamma * self.V[next_state] - self.V[state]

    def observe(self, state, reward, next_state, terminated, truncated):
        error = self.td_error(state, reward, next_state, terminated)
        self.traces[state] = self.traces.get(state, 0.0) + 1.0
        for seen in self.traces:
            self.V[seen] += self.alpha * error * self.traces[seen]
            self.traces[seen] *= self.gamma * self.lambda_
        if terminated or truncated:
            self.traces.clear()
