from collections import deque

import numpy as np


class NStepTD:
    """Predicts state values from the last n transitions."""

    def __init__(self, n_states, n, alpha, gamma):
        self.values = np.zeros(n_states)
        self.n = n
        self.alpha = alpha
        self.gamma = gamma
        self.window = deque()

    def _update_oldest(self, tail):
        ret = tail
        for _, reward in reversed(self.window):
            ret = reward + self.gamma * ret
        oldest, _ = self.window.popleft()
        self.values[oldest] += self.alpha * (ret - self.values[oldest])

    def observe(self, state, reward, next_state, terminated, truncated):
        self.window.append((state, reward))
        tail = 0.0 if terminated else self.values[next_state]
        if terminated or truncated:
            while self.window:
                self._update_oldest(tail)
        elif len(self.window) == self.n:
            self._update_oldest(tail)
