"""The learning rule of my Sarsa agent. The table is a dict keyed by (state, action)."""


def sarsa_update(Q, state, action, reward, next_state, next_action, terminated, alpha, gamma):
    """Move Q(state, action) towards the one-step target, in place.

    `next_action` is the action that the agent will really take.
    """
    pair = (state, action)
    next_pair = (next_state, next_action)
    estimate = Q[pair]

    target = reward
    if not terminated:
        following = Q[next_pair]
        target += gamma * following

    surprise = target - estimate
    Q[pair] = estimate + alpha * surprise
    return Q
