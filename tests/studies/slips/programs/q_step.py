"""Part (b): one Q-learning step on a table stored as nested lists."""


def highest(row):
    best = float("-inf")
    for entry in row:
        if entry > best:
            best = entry
    return best


def q_learning_update(q_table, state, action, reward, next_state, done, lr, gamma):
    """Move q_table[state][action] towards the target, in place."""
    estimate = q_table[state][action]
    if done:
        td_target = reward
    else:
        future = highest(q_table[next_state])
        td_target = reward + gamma * future
    correction = td_target - estimate
    q_table[state][action] = estimate + lr * correction
