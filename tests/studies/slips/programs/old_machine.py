"""When should a worn machine be serviced or replaced? Solved by policy iteration."""

WEAR = range(7)
CHOICES = ["run", "service", "replace"]
GAMMA = 0.9
THETA = 1e-8


def outcomes(wear, choice):
    """A list of (probability, next wear, profit)."""
    if choice == "run":
        return [(0.6, wear, 8 - 2 * wear), (0.4, min(wear + 1, 6), 5 - 3 * wear)]
    if choice == "service":
        return [(0.7, max(wear - 2, 0), -6), (0.3, wear, -9)]
    return [(1.0, 0, -22)]


def backup(wear, choice, value):
    total = 0.0
    for prob, after, profit in outcomes(wear, choice):
        total += prob * (profit + GAMMA * value[after])
    return total


def evaluate(plan, value):
    while True:
        biggest = 0.0
        for wear in WEAR:
            before = value[wear]
            value[wear] = backup(wear, plan[wear], value)
            biggest = max(biggest, abs(value[wear] - before))
        if biggest < THETA:
            return value


def improve(plan, value):
    stable = True
    for wear in WEAR:
        scores = {choice: backup(wear, choice, value) for choice in CHOICES}
        best = max(scores, key=scores.get)
        if best != plan[wear]:
            stable = False
        plan[wear] = best
    return stable


policy = dict.fromkeys(WEAR, "run")
V = dict.fromkeys(WEAR, 0.0)
converged = False
while not converged:
    V = evaluate(policy, V)
    converged = improve(policy, V)

for level in WEAR:
    print(level, policy[level], round(V[level], 2))
