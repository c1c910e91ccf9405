"""Where learning ends if the same experience is presented again and again."""

from collections.abc import Callable

import sympy

from proofs.claims import Claim, Claims, Term
from proofs.histories import History, every_history, histories
from proofs.induction import by_induction, total
from proofs.symbols import T, alpha, gamma, m
from proofs.theorem import Control, Part, Theorem
from refimpl.returns import discounted_return

BATCH_LONGEST = 4  # solving gives fractions of polynomials, and cancelling those is slow
SUMMED = "A sweep sums the increments of the whole batch, and then applies them."
SOLVABLE = (
    r"$\gamma<1$, or the targets lead from each visited state to a termination, or to a state that "
    "the batch never updates."
)
NOT_THE_LIMIT = (
    "The table that a sweep leaves alone is proved. That sweeps with a small enough α approach it "
    "is cited: Sutton and Barto, section 6.3."
)

# For one state: 1 if step t leaves it, and else 0.
visited = sympy.Function("x")


def model_backup(history: History, table: list[Term]) -> list[Term]:
    """r + γ P V in the model that counting gives. A state never left keeps its value."""
    backed_up = list(table)
    for state in {step.state for step in history.steps}:
        steps = [history.steps[t] for t in history.visits(state)]
        arrivals = [step.next_state for step in steps if not step.terminated]
        later = sum(arrivals.count(z) * value / len(steps) for z, value in enumerate(table))
        reward = sum(step.reward for step in steps) / len(steps)
        backed_up[state] = reward + history.unknowns.gamma * later
    return backed_up


def mean_returns(history: History, table: list[Term]) -> list[Term]:
    """The mean of the returns that follow each state. A state never left keeps its value."""
    returns = discounted_return(*history.with_numbers(history.unknowns.rewards, table).arrays())
    seen = [[returns[t] for t in history.visits(state)] for state in range(len(table))]
    return [sum(g) / len(g) if g else value for g, value in zip(seen, table, strict=True)]


def settles_at(algorithm: str, fit: Callable[[History, list[Term]], list[Term]]) -> Claims:
    for history in histories(BATCH_LONGEST, fractions=True):
        given, answer = history.unknowns, history.run(algorithm)
        yield from history.same(answer, fit(history, answer), "V")
        yield from history.same(history.swept(algorithm, answer), answer, "after a sweep, V")
        towards_fit = [
            value + given.alpha * len(history.visits(state)) * (fitted - value)
            for state, (value, fitted) in enumerate(
                zip(given.values, fit(history, given.values), strict=True)
            )
        ]
        yield from history.same(history.swept(algorithm, given.values), towards_fit)


def certainty_in_general() -> Claims:
    """One state's increments over T steps among m states; arrived(t, z) is 1 if t led to z."""
    reward, value, arrived = (sympy.Function(name) for name in ("R", "V", "y"))
    own = sympy.Symbol("v")

    def errors(steps: Term) -> Term:
        def error(t: Term) -> Term:
            return reward(t) + gamma * total(lambda z: arrived(t, z) * value(z), 0, m - 1) - own

        return total(lambda t: visited(t) * error(t), 0, steps - 1)

    def from_counts(steps: Term) -> Term:
        def count(of: Term) -> Term:
            return total(lambda t: visited(t) * of(t), 0, steps - 1)

        later = total(lambda z: count(lambda t: arrived(t, z)) * value(z), 0, m - 1)
        return count(reward) + gamma * later - count(lambda _: 1) * own

    yield from by_induction("a state's summed TD errors", errors, from_counts, T, 0)


CERTAINTY = Theorem(
    slug="batch-td",
    title="Batch TD is certainty equivalence",
    statement=r"Let $\hat r$ and $\hat P$ be the mean rewards and the transition frequencies of "
    r"the batch, and $N(s)$ its visit counts. A sweep of TD(0) adds $$\alpha N(s)\,(\hat r+\gamma"
    r"\hat PV-V)(s),$$ and so leaves alone exactly the values of the model $(\hat r,\hat P)$.",
    assumptions=(SUMMED, SOLVABLE),
    steps=(
        r"Group the TD errors of $s$ by their next state. By induction on the batch, they sum to "
        r"the rewards, plus $\gamma\sum_zN(s,z)V(z)$, less $N(s)V(s)$.",
        r"Divide by $N(s)$. The sum is 0 exactly if the model's Bellman equation holds at $s$.",
    ),
    algorithms=("batch-td", "td0"),
    general=Part("Any number of steps and of states, by induction.", certainty_in_general),
    on_code=Part(
        f"The sweep and the answer of `batch-td`, on {every_history(BATCH_LONGEST)}.",
        lambda: settles_at("batch-td", model_backup),
    ),
    controls=(
        Control("Batch TD gives the mean returns.", lambda: settles_at("batch-td", mean_returns)),
    ),
    limits=NOT_THE_LIMIT,
)


def least_squares_in_general() -> Claims:
    returns, guess = sympy.Function("G"), sympy.Symbol("v")

    def over_visits(quantity: Term) -> Term:
        return total(lambda t: visited(t) * quantity(returns(t)), 0, T - 1)

    def loss(estimate: Term) -> Term:
        return over_visits(lambda g: (g - estimate) ** 2)

    case, count = "any number of returns", over_visits(lambda _: 1)
    best = over_visits(lambda g: g) / count
    sweep = over_visits(lambda g: alpha * (g - guess))
    yield Claim(case, "the excess loss", loss(guess) - loss(best), count * (guess - best) ** 2)
    yield Claim(case, "a sweep", sweep, -alpha / 2 * sympy.diff(loss(guess), guess))
    yield Claim(case, "a sweep", sweep, alpha * count * (best - guess))


LEAST_SQUARES = Theorem(
    slug="batch-mc",
    title="Batch Monte Carlo is least squares",
    statement=r"A sweep of Monte Carlo is a gradient step on $L(V)=\sum_t(G_t-V(S_t))^2$. It "
    r"leaves alone exactly the mean returns $\bar G$, and $$L(V)-L(\bar G)=\sum_sN(s)\,"
    r"(V(s)-\bar G(s))^2\ge0.$$",
    assumptions=(
        SUMMED,
        "Every visit counts.",
        SOLVABLE,
        "The returns are held fixed. Those of a truncated episode end in the answer's own value at "
        "the cut.",
    ),
    steps=(
        r"The increments of $s$ sum to $\alpha N(s)(\bar G(s)-V(s))$, which is "
        r"$-\frac\alpha2\,\partial L/\partial V(s)$.",
        r"Expand the squares around $\bar G(s)$. The cross terms sum to 0.",
    ),
    algorithms=("batch-mc", "mc-every-visit"),
    general=Part("A closed form, for any number of returns.", least_squares_in_general),
    on_code=Part(
        f"The sweep and the answer of `batch-mc`, on {every_history(BATCH_LONGEST)}.",
        lambda: settles_at("batch-mc", mean_returns),
    ),
    controls=(
        Control(
            "Batch MC gives the values of the counted model.",
            lambda: settles_at("batch-mc", model_backup),
        ),
    ),
    limits=NOT_THE_LIMIT,
)
