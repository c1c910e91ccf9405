"""Targets for the critic of my A2C."""


def n_step_returns(rewards, next_values, terminated, truncated, gamma, n):
    """Up to n rewards from each step on, then the critic's value of where that leads."""
    length = len(rewards)
    targets = []
    for start in range(length):
        total = 0.0
        weight = 1.0
        stop = min(start + n, length)
        for k in range(start, stop):
            total += weight * rewards[k]
            weight *= gamma
            if terminated[k] or truncated[k]:
                break
        # k is now the last step whose reward was counted
        if not terminated[k]:
            total += weight * next_values[k]
        targets.append(total)
    return targets
