"""Targets for the critic in my actor-critic project."""


def lambda_returns(rewards, next_values, terminated, truncated, gamma, lam):
    """The lambda-return of every step of a rollout, which may hold several episodes.

    next_values[i] is the estimate for the state that step i led to.
    """
    last = len(rewards) - 1
    targets = []
    for i in range(last, -1, -1):
        if terminated[i]:
            ahead = 0.0
        elif truncated[i] or i == last:
            ahead = next_values[i]
        else:
            ahead = (1 - lam) * next_values[i] + lam * targets[-1]
        targets.append(rewards[i] + gamma * ahead)
    targets.reverse()
    return targets
