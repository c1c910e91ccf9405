"""Exercise 3b. The table is a list of rows, one for each state."""


def best_value(row):
    best = float("-inf")
    for k in range(len(row)):
        if row[k] > best:
            best = row[k]
    return best


def q_learning_update(q, state, action, reward, next_state, done, lr, discount):
    """Move q[state][action] towards its target, in place.

    `done` says that next_state is terminal.
    """
    current = q[state][action]
    estimate = reward
    if not done:
        estimate = reward + discount * best_value(q[next_state])
    difference = estimate - current
    q[state][action] = current + lr * difference
