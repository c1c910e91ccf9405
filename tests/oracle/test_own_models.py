"""Planners in the forms that people write, each with wrong twins."""

import json
from pathlib import Path
from textwrap import indent

import pytest

from refimpl.oracle.planned import check_planners, check_running
from refimpl.oracle.planned.backups import SLIPS
from refimpl.oracle.planned.checking import GUIDE
from refimpl.oracle.repair.safeguards import vouches
from refimpl.runner.source import read_source

TABLE = """
import gymnasium as gym
import numpy as np

P = gym.make("FrozenLake-v1").unwrapped.P
gamma = 0.9
V = np.zeros(16)
while True:
    delta = 0
    for s in range(16):
        best = -np.inf
        for a in range(4):
            q = 0
            for p, ahead, r, done in P[s][a]:
                q += p * (r + gamma * V[ahead])
            best = max(best, q)
        delta = max(delta, abs(best - V[s]))
        V[s] = best
    if delta < 1e-8:
        break
policy = {}
for s in range(16):
    worth = [sum(p * (r + gamma * V[n]) for p, n, r, _ in P[s][a]) for a in range(4)]
    policy[s] = int(np.argmax(worth))
"""

COSTLY = TABLE.replace(
    "gamma = 0.9",
    "P = [[[(p, n, r - (not d), d) for p, n, r, d in P[s][a]] for a in P[s]] for s in P]\n"
    "gamma = 0.9",
)

GRID = """
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0), (0, 0)]

class Grid:
    def outcome(self, place, move):
        x, y = place[0] + move[0], place[1] + move[1]
        if not (0 <= x < 4 and 0 <= y < 3):
            return place, -1
        return (x, y), {(3, 2): 1, (1, 1): -2, (2, 2): -1}.get((x, y), 0)

class Planner:
    def __init__(self, grid):
        self.grid, self.gamma = grid, 0.8
        self.places = [(x, y) for y in range(3) for x in range(4)]
        self.v, self.policy = [0] * 12, [4] * 12

    def worth(self, s, a):
        (x, y), reward = self.grid.outcome(self.places[s], MOVES[a])
        return reward + self.gamma * self.v[4 * y + x]

    def solve(self):
        stable = False
        while not stable:
            for _ in range(80):
                self.v = [self.worth(s, self.policy[s]) for s in range(12)]
            stable = True
            for s in range(12):
                best = max(range(5), key=lambda a: round(self.worth(s, a), 6))
                stable = stable and best == self.policy[s]
                self.policy[s] = best

Planner(Grid()).solve()
"""

INLINE = """
def main(discount=0.9):
    V = [[0.0] * 4 for _ in range(3)]
    for sweep in range(300):
        for i in range(3):
            for j in range(4):
                if (i, j) == (2, 3):
                    continue
                around = [(max(i - 1, 0), j), (min(i + 1, 2), j)]
                around += [(i, max(j - 1, 0)), (i, min(j + 1, 3))]
                V[i][j] = max(-1 + discount * V[k][m] for k, m in around)
    policy = [["?"] * 4 for _ in range(3)]
    for i in range(3):
        for j in range(4):
            ways = {"up": V[max(i - 1, 0)][j], "down": V[min(i + 1, 2)][j]}
            ways |= {"left": V[i][max(j - 1, 0)], "right": V[i][min(j + 1, 3)]}
            policy[i][j] = max(ways, key=ways.get)

main()
"""

ARRAYS = """
import numpy as np

random = np.random.default_rng(1)
P = random.dirichlet(np.ones(5), (3, 5))
R = random.normal(size=(3, 5))

def value_iteration(P, R, gamma):
    v = np.zeros(5)
    while True:
        new = (R + gamma * P @ v).max(axis=0)
        if np.abs(new - v).max() < 1e-9:
            return new
        v = new

value_iteration(P, R, 0.95)
"""

SOLVED = (
    ARRAYS[: ARRAYS.index("def ")]
    + """
gamma, policy, states = 0.9, np.zeros(5, int), np.arange(5)
while True:
    v = np.linalg.solve(np.eye(5) - gamma * P[policy, states], R[policy, states])
    new_policy = (R + gamma * P @ v).argmax(axis=0)
    if (new_policy == policy).all():
        break
    policy = new_policy
"""
)

ONLY_Q = """
from collections import defaultdict

GAMMA = 0.7
WORLD = {
    "home": {"rest": [(1, "home", 0)], "go": [(0.6, "work", 1), (0.4, "lost", -1)]},
    "work": {"rest": [(1, "home", 2)], "go": [(0.5, "work", 3), (0.5, "lost", 0)]},
    "lost": {"rest": [(1, "lost", -1)], "go": [(0.3, "home", -2), (0.7, "lost", -2)]},
}
Q = defaultdict(float)
for _ in range(100):
    for s, actions in WORLD.items():
        for a, outcomes in actions.items():
            Q[s, a] = sum(p * (r + GAMMA * max(Q[n, b] for b in WORLD[n])) for p, n, r in outcomes)
"""

EVALUATION = """
import numpy as np

def step(state, action):
    return min(max(state + action, 0), 6), -1.0 - (action > 0)

def evaluate(gamma=0.9):
    values = np.zeros(7)
    change = 1
    while change > 1e-6:
        old = values.copy()
        for s in range(1, 7):
            total = 0
            for action, chance in ((-1, 0.7), (1, 0.3)):
                ahead, reward = step(s, action)
                total += chance * (reward + gamma * old[ahead])
            values[s] = total
        change = np.abs(values - old).sum()
    return values

def study(gamma=0.9):
    return evaluate(gamma)

study()
"""

SLIPPERY = """
# Value iteration on a grid
EXITS, gamma = {(0, 3): 1, (1, 3): -1}, 0.9
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
V = {(i, j): 0.0 for i in range(3) for j in range(4)}

def move(cell, way):
    ahead = cell[0] + MOVES[way][0], cell[1] + MOVES[way][1]
    ahead = ahead if ahead in V else cell
    return ahead, EXITS.get(ahead, -0.04)

def worth(cell, aim):
    total = 0
    for p, way in ((0.8, aim), (0.1, (aim + 1) % 4), (0.1, (aim - 1) % 4)):
        ahead, reward = move(cell, way)
        total += p * (reward + gamma * V[ahead])
    return total

for sweep in range(100):
    for cell in V.keys() - EXITS:
        V[cell] = max(worth(cell, aim) for aim in range(4))
"""

SHOP = """
from math import exp, factorial
GAMMA, SIZE = 0.8, 400
POISSON = [exp(-3) * 3**n / factorial(n) for n in range(9)]

def worth(stock, order, V):
    total = -1.5 * order
    for asked, p in enumerate(POISSON):
        sold = min(asked, stock + order)
        for spoilt in range(200):
            left = min(max(stock + order - sold - spoilt % 2, 0), SIZE - 1)
            total += p / 200 * (2 * sold + GAMMA * V[left])
    return total

V, policy, stable = [0.0] * SIZE, [2] * SIZE, False
while not stable:
    for sweep in range(12):
        for stock in range(SIZE):
            V[stock] = worth(stock, policy[stock], V)
    old = list(policy)
    for stock in range(SIZE):
        policy[stock] = max(range(4), key=lambda order: worth(stock, order, V))
    stable = old == policy
"""

LEARNER = """
import gymnasium as gym, random
env, Q, alpha = gym.make("CliffWalking-v1"), np.zeros((48, 4)), 0.5
for episode in range(300):  # Q-learning, to set against value iteration
    (s, _), over = env.reset(), False
    while not over:
        a = random.randrange(4) if random.random() < 0.1 else int(Q[s].argmax())
        ahead, reward, over, _, _ = env.step(a)
        Q[s, a] += alpha * (reward + 0.9 * Q[ahead].max() * (not over) - Q[s, a])
        s = ahead
"""

RIGHT = {
    "table": (TABLE, "value iteration", "the backup of `P` with γ = 0.9,"),
    "grid": (GRID, "policy iteration", "the backup of `Grid.outcome()` with γ = 0.8,"),
    "inline": (INLINE, "value iteration", "a Bellman backup with γ = 0.9,"),
    "arrays": (ARRAYS, "value iteration", "the backup of `P` and `R` with γ = 0.95,"),
    "solved": (SOLVED, "policy iteration", "the backup of `P` and `R` with γ = 0.9,"),
    "only Q": (ONLY_Q, "value iteration", "a Bellman backup with γ = 0.7,"),
    "slippery": (SLIPPERY, "value iteration", "a Bellman backup with γ = 0.9,"),
    "evaluation": (EVALUATION, "policy evaluation", "the backup of `step()` with γ = 0.9,"),
}

# The program, the slip, the words of the report, and the start of the line that it points at.
WRONG = [
    (TABLE, "q += p *", "q = p *", "Only one outcome", "V[s] = best"),
    (
        TABLE,
        "q += p * (r + gamma",
        "q += p * gamma * (r + 1",
        "discounts the reward",
        "V[s] = best",
    ),
    (COSTLY, "best = -np.inf", "best = 0", "starts at", "V[s] = best"),
    (COSTLY, "best = -np.inf", "best = V[s]", "not the backup", "V[s] = best"),
    (COSTLY, "abs(best - V[s])", "best - V[s]", "still changing", "V[s] = best"),
    (SOLVED, "np.eye(5) - gamma", "np.eye(5) - gamma**2", "weigh 0.81", "v = np.linalg"),
    (SOLVED, "argmax", "argmin", "not greedy", "new_policy ="),
    (TABLE, "in range(4):", "in range(3):", "not the backup", "V[s] = best"),
    (
        TABLE,
        "    for s in range(16):",
        "    for s in range(1, 16):",
        "never worked out",
        "V[s] = best",
    ),
    (TABLE, "np.argmax", "np.argmin", "not the best", "policy[s] ="),
    (EVALUATION, "old[ahead]", "old[s]", "own value", "values[s] ="),
    (GRID, "best = max(", "best = min(", "not greedy", "self.policy[s] = best"),
    (GRID, "stable and best ==", "best ==", "stops before", "self.v = ["),
    (INLINE, "max(ways", "min(ways", "not greedy by its own sweep", "policy["),
    (INLINE, "discount * V", "V", "weigh 1 in all", "V[i][j] ="),
    (
        INLINE,
        "max(-1 + discount * V[k][m] for k, m in around)",
        "max(-3, *(-1 + discount * V[k][m] for k, m in around))",
        "below -3",
        "V[i][j] =",
    ),
    (INLINE, "[[0.0] * 4 for _ in range(3)]", "[[0.0] * 4] * 3", "one object", "V[i][j] ="),
    (ARRAYS, "R + gamma * P @ v", "gamma * (R + P @ v)", "discounts the reward", "new = ("),
    (ARRAYS, "v).max(axis=0)", "v)[-1]", "best action's value", "new = ("),
    (ARRAYS, "np.abs(new - v).max()", "np.ptp(new - v)", "still changing", "new = ("),
    (ONLY_Q, "p * (r + GAMMA", "p * (r + GAMMA * GAMMA", "weigh 0.49", "Q[s, a] ="),
    (SLIPPERY, "= move(cell, way)", "= move(cell, way)[0], move(cell, aim)[1]", "mixes", "V[cell]"),
    (SLIPPERY, "total += p", "total += (ahead != cell) * p", "should stay put", "V[cell]"),
    (SLIPPERY, "gamma * V", "(gamma if way == aim else 1) * V", "weigh 0.92", "V[cell]"),
    (SLIPPERY, "(0.8, aim)", "(0.6, aim)", "weigh 0.72", "V[cell]"),
    (
        SLIPPERY,
        "move(cell, way)\n",
        "move(cell, __import__('random').randrange(4))\n",
        "draws",
        "V[",
    ),
    (EVALUATION, "np.zeros(7)", "np.zeros(7, int)", "integers", "values[s] ="),
    (EVALUATION, "evaluate(gamma)\n", "evaluate()\n", "does not pass `gamma`", "return evaluate()"),
]


def source_of(tmp_path, text):
    (path := tmp_path / "plan.py").write_text(text)
    return read_source(path)


def words(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize(("text", "method", "said"), RIGHT.values(), ids=RIGHT)
def test_a_right_planner_passes_and_is_named(tmp_path, text, method, said):
    report = check_running(source_of(tmp_path, text))
    assert (report.verdict, report.variants) == ("pass", (method,)), report
    assert said in words(report)
    assert ("could not be read apart" in words(report)) == ("a Bellman backup" in said)


def slips():
    """Each program's first slip is in the quick suite."""
    firsts = {row[0]: row for row in reversed(WRONG)}.values()
    slow = [pytest.mark.slow]
    return [pytest.param(*row, id=row[2], marks=[] if row in firsts else slow) for row in WRONG]


@pytest.mark.parametrize(("text", "old", "new", "said", "line"), slips())
def test_a_slip_fails_at_its_line(tmp_path, text, old, new, said, line):
    assert old in text
    text = text.replace(old, new)
    report = check_planners(source_of(tmp_path, text))
    assert report.verdict == "fail", report
    assert said in words(report)
    assert text.splitlines()[report.location.line - 1].strip().startswith(line), report


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("best = -np.inf", "best = 0", "below 0"), ("abs(best - V[s])", "best - V[s]", "falling")],
)
def test_a_slip_that_needs_negative_values_is_only_noted_where_there_are_none(
    tmp_path, old, new, said
):
    report = check_running(source_of(tmp_path, TABLE.replace(old, new)))
    assert (report.verdict, report.assumed) == ("pass", ("no-negative-values",))
    assert said in words(report) and report.location is None


@pytest.mark.parametrize("model", ["outcome", pytest.param("hidden", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("pick", "verdict"), [("worth(s, a)", "pass"), ("rash(s, a)", "fail")])
def test_an_improvement_after_every_sweep_is_tried_on_other_values(tmp_path, pick, verdict, model):
    """Without γ, the improvement ends with the same policy on its own model."""
    text = (
        GRID[: GRID.index("    def solve")]
        + f"""
    def rash(self, s, a):
        (x, y), reward = self.grid.outcome(self.places[s], MOVES[a])
        return reward + self.v[4 * y + x]

    def solve(self):
        for lap in range(100):
            self.v = [self.worth(s, self.policy[s]) for s in range(12)]
            self.policy = [max(range(5), key=lambda a: self.{pick}) for s in range(12)]

Planner(Grid()).solve()
"""
    )
    if model == "hidden":  # an iterator cannot be read without using it up
        text = text.replace("place, -1", "iter((place, -1))").replace("y), 0)", "y), 0)))")
        text = text.replace("return (x, y),", "return iter(((x, y),")
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("", "", "pass"), ("= max(range", "= min(range", "fail"), ("GAMMA * V", "V", "fail")],
)
def test_a_slow_planner_is_judged_on_a_few_states(tmp_path, old, new, verdict):
    report = check_planners(source_of(tmp_path, SHOP.replace(old, new)))
    assert report.verdict == verdict, report
    assert ("Most of its states" in words(report)) == report.passed


def test_a_policy_that_cannot_be_pickled_is_judged(tmp_path):
    made = "from collections import defaultdict\npolicy = defaultdict(lambda: 0)"
    report = check_planners(source_of(tmp_path, TABLE.replace("policy = {}", made)))
    assert report.passed and "policy: pass" in words(report), report


@pytest.mark.slow
def test_an_improvement_that_the_evaluation_ignores_fails(tmp_path):
    text = GRID.replace("self.worth(s, self.policy[s])", "self.worth(s, 4)")
    assert check_planners(source_of(tmp_path, text)).verdict == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(("pick", "verdict"), [("argmax", "pass"), ("argmin", "fail")])
def test_one_loop_may_improve_whenever_its_values_have_settled(tmp_path, pick, verdict):
    text = (
        SOLVED[: SOLVED.index("while")]
        + f"""
v = np.zeros(5)
while True:
    old, v = v, R[policy, states] + gamma * P[policy, states] @ v
    if np.abs(v - old).max() < 1e-9:
        last, policy = policy, (R + gamma * P @ v).{pick}(axis=0)
        if (last == policy).all():
            break
"""
    )
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
def test_value_iteration_passes_where_actions_differ_only_in_their_rewards(tmp_path):
    text = ARRAYS.replace("\nR = ", "\nP[:] = P[0]\nR = ")
    report = check_planners(source_of(tmp_path, text))
    assert (report.verdict, report.variants) == ("pass", ("value iteration",)), report


def test_an_evaluation_that_maximises_is_no_policy_iteration(tmp_path):
    best = "max(self.worth(s, a) for a in range(5))"
    text = GRID.replace("self.worth(s, self.policy[s])", best).replace("solve", "policy_iteration")
    report = check_planners(source_of(tmp_path, text))
    assert report.verdict == "fail" and "not policy iteration" in words(report)


def test_ignoring_the_end_of_an_episode_fails_only_where_it_matters(tmp_path):
    """The cliff's goal is no absorbing state, so without the flag the walk costs 1/(1 - γ)."""
    text = TABLE.replace("FrozenLake", "CliffWalking").replace("16", "48")
    report = check_planners(source_of(tmp_path, text))
    example = report.counterexample
    assert (report.verdict, report.fault) == ("fail", "planner-ignores-terminated")
    assert (example.expected, example.received) == pytest.approx((-1, -10))


def test_a_goal_that_pays_for_staying_is_no_end_of_the_task(tmp_path):
    text = GRID.replace("return place, -1", "return place, -1, False")
    text = text.replace("y), 0)", "y), 0), (x, y) == (3, 2)").replace("reward =", "reward, _ =")
    report = check_planners(source_of(tmp_path, text))
    assert report.passed and "pays for staying" in words(report), report


@pytest.mark.slow
def test_a_model_that_is_changed_afterwards_is_read_as_it_was(tmp_path):
    assert check_planners(source_of(tmp_path, ARRAYS + "R += 1")).passed


def test_a_sweep_that_changes_nothing_does_not_pass(tmp_path):
    """On other values, a maximum that takes in the old value looks like a free way to stay."""
    text = """
V = [0.0] * 5
while True:
    old, V = V, [max(V[s], -1 + V[s - 1], -1 + V[(s + 1) % 5]) if s else 0.0 for s in range(5)]
    if V == old:
        break
"""
    assert not check_planners(source_of(tmp_path, text)).passed


ROOM = """
EXITS, gamma = {3: 1.0, 7: -1.0}, 0.9

def outcomes(cell, move):
    ahead = [(0.8, min(max(cell + move, 0), 7)), (0.2, cell)]
    return [(p, n, EXITS.get(n, -0.5)) for p, n in ahead]

U = [0.0] * 8
for sweep in range(200):
    for cell in range(8):
        if cell in EXITS:
            continue
        best = float("-inf")
        for move in (-1, 1):
            best = max(best, sum(p * (r + gamma * U[n]) for p, n, r in outcomes(cell, move)))
        U[cell] = best
"""


@pytest.mark.parametrize(
    ("old", "new", "verdict", "said"),
    [
        ("", "", "pass", "are meant to: U[3], U[7]."),
        ("continue", "if cell == 7: break\n            continue", "pass", "U[3], U[7]."),
        ("continue", "break", "inconclusive", "U[4] is never worked out"),
        ("sum(p * (r", "max(p * (r", "fail", "U["),
        ("cell in EXITS", "cell not in EXITS", "inconclusive", "more states for ends"),
    ],
)
def test_states_that_are_left_out_must_look_like_ends(tmp_path, old, new, verdict, said):
    report = check_planners(source_of(tmp_path, ROOM.replace(old, new)))
    assert report.verdict == verdict and said in words(report), report


@pytest.mark.slow
def test_a_break_fails_if_it_cuts_off_a_state_that_can_be_reached(tmp_path):
    text = ROOM.replace("continue", "break").replace("(-1, 1)", "(-1, 2)")
    report = check_planners(source_of(tmp_path, text))
    assert report.verdict == "fail" and "U[4] is never worked out" in words(report), report


@pytest.mark.slow
def test_a_patch_may_not_leave_out_a_state_that_was_worked_out(tmp_path):
    wrong = ROOM.replace('float("-inf")', "0.0")
    hidden = ROOM.replace("cell in EXITS", "cell in EXITS or cell == 0")
    failed, *drafts = (check_planners(source_of(tmp_path, x)) for x in (wrong, ROOM, hidden))
    assert failed.verdict == "fail" and all(draft.passed for draft in drafts)
    assert [vouches(draft, {}, failed) for draft in drafts] == [True, False]


def test_every_wrong_backup_is_explained_where_its_report_points():
    page, anchor = GUIDE.split("/#")
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8")
    section = text.lower().split(f"# {anchor.replace('-', ' ')}\n")[1]
    assert all(f"`{slip.name}`" in section for slip in SLIPS)


@pytest.mark.slow
def test_too_few_sweeps_are_conditional(tmp_path):
    source = source_of(tmp_path, ONLY_Q.replace("range(100)", "range(3)"))
    assert check_planners(source).verdict == "conditional"
    assert check_planners(source, assume="caps-not-reached").passed


@pytest.mark.slow
@pytest.mark.parametrize(("sweeps", "verdict"), [(100, "conditional"), (2000, "pass")])
def test_sweeps_that_change_little_may_still_be_too_few(tmp_path, sweeps, verdict):
    """After 100 sweeps one more adds 0.6%, and 0.99¹⁰⁰ = 37% of each value is still missing."""
    text = f"""
gamma, V = 0.99, [0.0] * 4
for sweep in range({sweeps}):
    V = [1 + gamma * (V[s - 1] + V[(s + 1) % 4]) / 2 for s in range(4)]  # the Bellman equation
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("arriving", "verdict"), [("-0.04", "pass"), ("", "conditional")])
def test_a_prize_may_be_the_goals_value_unless_it_is_a_reward_too(tmp_path, arriving, verdict):
    text = SLIPPERY.replace("(i, j): 0.0", "(i, j): EXITS.get((i, j), 0.0)")
    text = text.replace("EXITS.get(ahead, -0.04)", arriving) if arriving else text
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("change", "verdict"), [("old - new", "pass"), ("new - old", "fail")])
def test_a_test_for_stopping_must_see_the_way_that_its_values_go(tmp_path, change, verdict):
    text = f"""
import numpy as np
gamma, new, delta = 0.9, np.zeros(4), 1
while delta > 1e-6:
    old, new = new, -1 + gamma * (np.roll(new, 1) + np.roll(new, -1)) / 2
    delta = max({change})
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


def test_a_glimpse_of_its_first_sweeps_is_no_fault(tmp_path):
    text = INLINE.replace("discount=0.9", "laps, discount=0.9").replace("range(300)", "range(laps)")
    assert check_planners(source_of(tmp_path, text.replace("main()", "main(2)\nmain(300)"))).passed


def test_a_float32_entry_that_is_left_out_is_not_taken_for_a_swept_one(tmp_path):
    text = INLINE.replace("[[0.0] * 4 for _ in range(3)]", "np.zeros((3, 4), np.float32)")
    report = check_planners(
        source_of(tmp_path, "import numpy as np" + text.replace("-1 +", "-70.1 +"))
    )
    assert report.passed, report


def test_a_coarse_threshold_beside_a_fine_one_is_no_fault(tmp_path):
    head, loop = TABLE.partition("policy = {}")[0].split("V = np.zeros(16)")
    body = indent("V = np.zeros(16)" + loop.replace("1e-8", "theta"), "    ")
    text = f"{head}def plan(theta):\n{body}plan(0.2)\n"
    assert check_planners(source_of(tmp_path, text)).verdict == "conditional"
    assert check_planners(source_of(tmp_path, text + "plan(1e-8)")).passed


@pytest.mark.parametrize(
    "edits",
    [
        [("self.policy[s] = best", "self.policy[s] = best\n                break")],
        [
            ("s, self.policy[s])", "s, 1)"),
            ("while not stable:", "for lap in range(5):  # of policy iteration"),
        ],
    ],
    ids=["only the first state improves", "the evaluation ignores the policy"],
)
def test_policy_iteration_that_hardly_improves_does_not_pass(tmp_path, edits):
    text = GRID
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    report = check_planners(source_of(tmp_path, text))
    assert not report.passed, report


def test_a_planner_that_is_not_understood_is_not_hidden_by_one_that_is(tmp_path):
    other = "def policy_iteration(V):\n for s in range(2): V[s] = 5\npolicy_iteration([0, 0])"
    report = check_planners(source_of(tmp_path, ARRAYS + other))
    assert report.verdict == "inconclusive"
    assert "`policy_iteration` ran too" in words(report)


def test_evaluation_alone_does_not_pass_as_optimal_values(tmp_path):
    assert (
        check_running(source_of(tmp_path, EVALUATION), "optimal-values").verdict == "inconclusive"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("", "", "pass"), ("gamma * P @ v", "P @ v * gamma**2", "fail"), ("- Q[s, a])", ")", "fail")],
)
def test_a_planner_and_a_learner_in_one_file_are_both_judged(tmp_path, old, new, verdict):
    report = check_running(
        source_of(tmp_path, (ARRAYS + LEARNER).replace(old, new)), thorough=False
    )
    assert report.verdict == verdict, report


def test_an_edited_notebook_is_checked_in_its_place(tmp_path):
    texts = INLINE.replace("discount * V", "V").rsplit("\n\n", 1)
    cells = [{"cell_type": "code", "source": text} for text in texts]
    (path := tmp_path / "plan.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    source = read_source(path)
    assert check_planners(source).location[1:] == (11, 1)
    assert check_planners(source.edited(texts[0].replace("-1 + V", "-1 + discount * V"), 1)).passed


TWICE = """
def plan(P):
    V, policy = [0.0] * 3, [0] * 3
    for sweep in range(150):
        for s in range(3):
            worth = [sum(p * (r + 0.8 * V[n]) for p, n, r, _ in P[s][a]) for a in range(2)]
            V[s] = max(worth)
            policy[s] = worth.index(max(worth))

for goal in (0, 2):
    ahead = [[max(s - 1, 0), min(s + 1, 2)] for s in range(3)]
    plan([[[(1.0, n, float(n == goal), False)] for n in row] for row in ahead])
"""


@pytest.mark.parametrize(("pick", "verdict"), [("index(max", "pass"), ("index(min", "fail")])
def test_each_run_of_a_planner_is_judged_on_its_own_policy(tmp_path, pick, verdict):
    report = check_planners(source_of(tmp_path, TWICE.replace("index(max", pick)))
    assert report.verdict == verdict, report


@pytest.mark.parametrize(("weight", "verdict"), [("gamma", "pass"), ("gamma**2", "fail")])
def test_values_in_a_column_are_stored_as_older_numpy_stored_them(tmp_path, weight, verdict):
    """`q` is only room to work in, and must not be taken for the table that is swept."""
    text = f"""
import numpy as np
gamma, v, q = 0.8, np.zeros((4, 1)), np.zeros(2)
for sweep in range(150):
    for s in range(4):
        for a, n in enumerate([max(s - 1, 0), min(s + 1, 3)]):
            q[a] = (n == 3) + {weight} * v[n]
        v[s] = float(q.max(keepdims=True))
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


SWEEPS_BY_STEPS = """
import random
def step(state, action):
    return min(max(state + action, 0), 4), -1.0
def value_iteration(gamma=0.9):
    V = [0.0] * 5
    for sweep in range(60):
        for s in range(4):
            best = -99
            for action in (-1, 0, 1):
                ahead, reward = step(s, action)
                best = max(best, reward + gamma * V[ahead])
            V[s] = best
def q_learning(alpha=0.5, gamma=0.9):
    Q = [[0.0, 0.0] for _ in range(5)]
    for episode in range(999):
        s = 0
        while s < 4:
            a = random.randrange(2)
            ahead, reward = step(s, 2 * a - 1)
            Q[s][a] += alpha * (reward + gamma * max(Q[ahead]) - Q[s][a])
            s = ahead
value_iteration()
q_learning()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("", "", "pass"), ("max(Q", "min(Q", "fail"), ("[0.0, 0.0]", "[1.0, 1.0]", "conditional")],
)
def test_a_sweep_that_calls_step_is_not_taken_for_a_learner(tmp_path, old, new, verdict):
    text = SWEEPS_BY_STEPS.replace(old, new)
    assert check_running(source_of(tmp_path, text)).verdict == verdict
