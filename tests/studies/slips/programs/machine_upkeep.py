"""When should a wearing machine be serviced or replaced? Policy iteration."""

WEAR = range(6)
CHOICES = ["run", "service", "replace"]
GAMMA = 0.9
THETA = 1e-9


def outcomes(wear, choice):
    """A list of (probability, next wear, profit)."""
    if choice == "replace":
        return [(1.0, 0, -24.0)]
    if choice == "service":
        return [(0.6, max(wear - 1, 0), -7.0), (0.4, wear, -9.0)]
    return [(0.55, wear, 5.0 - 3 * wear), (0.45, min(wear + 1, 5), 2.0 - 3 * wear)]


def lookahead(wear, choice, V):
    total = 0.0
    for prob, after, profit in outcomes(wear, choice):
        total += prob * (profit + GAMMA * V[after])
    return total


def evaluate(policy, V):
    while True:
        delta = 0.0
        for wear in WEAR:
            before = V[wear]
            V[wear] = lookahead(wear, policy[wear], V)
            delta = max(delta, abs(before - V[wear]))
        if delta < THETA:
            break


def improve(policy, V):
    stable = True
    for wear in WEAR:
        scores = {choice: lookahead(wear, choice, V) for choice in CHOICES}
        best = max(scores, key=scores.get)
        if best != policy[wear]:
            stable = False
        policy[wear] = best
    return stable


V = dict.fromkeys(WEAR, 0.0)
policy = dict.fromkeys(WEAR, "run")
converged = False
while not converged:
    evaluate(policy, V)
    converged = improve(policy, V)

for wear in WEAR:
    print(wear, policy[wear], round(V[wear], 2))
