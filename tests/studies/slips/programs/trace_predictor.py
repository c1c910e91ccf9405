class TDLambdaPredictor:
    """Estimates state values online. Only the states seen in this episode keep a trace."""

    def __init__(self, num_states, lr, discount, lam):
        self.lr = lr
        self.discount = discount
        self.lam = lam
        self.values = [0.0] * num_states
        self.traces = {}

    def td_error(self, s, r, s_next, terminated):
        if terminated:
            return r - self.values[s]
        return r + self.discount * self.values[s_next] - self.values[s]

    def learn(self, s, r, s_next, terminated, truncated):
        error = self.td_error(s, r, s_next, terminated)
        self.traces[s] = self.traces.get(s, 0.0) + 1.0

        for visited, credit in self.traces.items():
            self.values[visited] += self.lr * error * credit
            self.traces[visited] = credit * self.discount * self.lam

        if terminated or truncated:
            self.traces.clear()
