def blend(one_step, longer, weight):
    return (1 - weight) * one_step + weight * longer


def lambda_returns(rewards, next_values, terminated, truncated, discount, lam):
    """The lambda-return of every step, worked out from the back.

    next_values[k] is the critic's estimate for the state that step k led to.
    """
    last = len(rewards) - 1
    out = []
    for k in reversed(range(len(rewards))):
        if terminated[k]:
            rest = 0.0
        elif truncated[k] or k == last:
            rest = next_values[k]
        else:
            rest = blend(next_values[k], out[-1], lam)
        out.append(rewards[k] + discount * rest)
    out.reverse()
    return out
