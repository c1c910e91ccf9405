"""One small learner, written with the habits of real programs. Each has a wrong twin."""

import pytest

from refimpl.oracle.watched import check_watched
from refimpl.runner.source import read_source
from tests.watched.watching import CORRIDOR, corridor, said, watched

CALL, START = "s2, r, done = step(s, a)", "\ntrain()"
BOX = "class Pay:\n    def __init__(self, value):\n        self.value = value\n\ndef step"
HABITS = {
    "names of its own": [("Q", "guess"), ("step", "go"), (" r,", " got,"), ("(r +", "(got +")],
    "a score": [("step", "go"), ("reward", "x"), (" r,", " score,"), ("(r +", "(score +")],
    "a boxed reward": [("def step", BOX), ("float(", "Pay("), ("(r +", "(r.value +")],
    "an inline reward": [
        (CALL, "s2 = max(s + 2 * a - 1, 0); done = s2 == 4; r = 1 if done else 0")
    ],
    "no reward": [(CALL, "s2 = max(s + 2 * a - 1, 0); done = s2 == 4"), ("(r +", "(-1 +")],
    "a step that returns its state and action": [
        ("return s2, reward,", "return s, a, s2, reward,"),
        (CALL, "_, _, s2, r, done = step(s, a)"),
    ],
    "a large array": [
        ("[[0.0, 0.0] for _ in range(5)]", "__import__('numpy').zeros((10**7, 2))"),
    ],
    "a broken picture": [
        ("def step", "def render(Q):\n    print(Q.shape)\n\ndef step"),
        ("s = s2", "s = s2; render(Q)"),
    ],
    "a state in two parts": [
        ("return s2, reward,", "return s2 % 2, (s2 // 2,), reward,"),
        (CALL, "odd, half, r, done = step(s, a); s2 = odd + 2 * half[0]"),
    ],
    "a random number that is used twice": [
        ("random.randrange(2) if random.random() <", "int(2 * x / epsilon) if x <"),
        ("            a = ", "            x = random.random()\n            a = "),
    ],
    "a step size that rises from 0": [
        ("for _ in range(30):", "for k in range(60):\n        alpha = k / 100"),
    ],
    "one index for both": [
        ("[[0.0, 0.0] for _ in range(5)]", "[0.0] * 10"),
        ("max(Q[s2])", "max(Q[2 * s2], Q[2 * s2 + 1])"),
        ("Q[s][", "Q[2 * s + "),
    ],
    "a warm-up": [
        ("for _ in range(30)", "for k in range(200)"),
        ("if random.random() <", "if k < 40 or random.random() <"),
    ],
    "a total named reward": [
        ("s, done = 0,", "s, reward, done = 0, 0,"),
        (CALL, f"{CALL}; reward += r"),
    ],
    "a sweep from 0": [
        (START, "\nfor alpha in (0, 0.2, 0.4):\n    [train(alpha) for _ in range(999)]")
    ],
    "a pool": [
        (START, "\nimport multiprocessing\nmultiprocessing.Pool(2).map(train, [0.3] * 999)")
    ],
    "an annotated store": [
        ("Q[s][a] += alpha", "Q[s][a]: float = Q[s][a] + alpha"),
    ],
    "half precision": [
        ("[[0.0, 0.0] for _ in range(5)]", "__import__('numpy').zeros((5, 2), 'f2')"),
    ],
    "a reward that is picked from the result": [
        ("def step", "def step(s, a):\n    return (*ahead(s, a),)\n\ndef ahead"),
        (CALL, "reward = step(s, a)[1]; s2 = max(s + 2 * a - 1, 0); done = s2 == 4"),
        ("(r +", "(reward +"),
    ],
    "a comprehension": [
        ("a = random.randrange(2) if", "a = random.choice([a for a in (0, 1)]) if")
    ],
    "records": [
        ("[0.0, 0.0]", "[{'count': 0, 'value': 0.0} for _ in 'lr']"),
        ("max(Q[s2])", "max(x['value'] for x in Q[s2])"),
        ("Q[s][1] >= Q[s][0]", "Q[s][1]['value'] >= Q[s][0]['value']"),
        ("Q[s][a]", "Q[s][a]['value']"),
        ("s = s2", "Q[s][a]['count'] += 1; s = s2"),
    ],
}


@pytest.mark.parametrize("habit", HABITS)
def test_it_passes_and_its_twin_fails(tmp_path, habit):
    report = corridor(tmp_path, HABITS[habit])
    assert (report.verdict, report.algorithm) == ("pass", "q-learning"), report
    report = corridor(tmp_path, [*HABITS[habit], ("gamma * ", "")])
    assert (report.verdict, report.fault) == ("fail", "discount-ignored"), report


@pytest.mark.parametrize("entry", ["Q[s][1 - a]", "Q[s2][a]"])
def test_an_update_that_lands_beside_its_entry_fails(tmp_path, entry):
    assert corridor(tmp_path, [("Q[s][a] +=", f"{entry} +=")]).verdict == "fail"


@pytest.mark.parametrize(("when", "verdict"), [("True", "pass"), ("random.random() < 0.9", "fail")])
def test_a_move_whose_target_is_never_worked_out_is_a_step_too(tmp_path, when, verdict):
    edits = [
        ("reward = float(s2 == 4)\n    return s2, reward, s2 == 4", "return s2"),
        ("def step(s, a):", "def step(s, action):\n    a = action"),
        (CALL, "s2 = step(s, a); done = s2 == 4"),
        ("Q[s][a] += alpha * (r +", f"if done or {when}: Q[s][a] += alpha * (-1 +"),
    ]
    assert corridor(tmp_path, edits).verdict == verdict


@pytest.mark.parametrize(("best", "verdict"), [("max", "pass"), ("min", "fail")])
def test_the_reward_may_be_a_call_within_the_target(tmp_path, best, verdict):
    edits = [(CALL, "s2 = max(s + 2 * a - 1, 0); done = s2 == 4"), ("(r +", "(float(done) +")]
    assert corridor(tmp_path, [*edits, ("max(Q", f"{best}(Q")]).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("later", "verdict"), [("rate * G", "pass"), ("rate * rate * G", "fail")])
def test_the_discount_may_be_known_only_to_a_helper(tmp_path, later, verdict):
    helper = f"""def returns(paid, rate=0.8):
    G = 0
    return [G := r + {later} for r in paid[::-1]][::-1]

def train(alpha=0.3, """
    learn = """pairs.append((s, a)); paid.append(r)
            for (x, b), G in zip(pairs, returns(paid)) if done else ():
                Q[x][b] += alpha * (G - Q[x][b])"""
    edits = [
        ("def train(alpha=0.3, gamma=0.9, ", helper),
        ("s, done = 0, False", "s, done, pairs, paid = 0, False, [], []"),
        ("Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])", learn),
    ]
    assert corridor(tmp_path, edits).verdict == verdict


@pytest.mark.parametrize(("best", "verdict"), [("max", "pass"), ("min", "fail")])
def test_the_reward_may_be_shaped_within_the_target(tmp_path, best, verdict):
    edits = [(" r,", " reward,"), ("(r +", "(reward - 0.1 +"), ("max(Q", f"{best}(Q")]
    assert corridor(tmp_path, edits).verdict == verdict


def test_exploring_that_leaves_out_the_best_action_fails(tmp_path):
    edits = [
        ("[0.0, 0.0] for _ in range(5)", "[-9.0, -8.0, 0.0 if s % 2 else -99.0] for s in range(6)"),
        ("int(Q[s][1] >= Q[s][0])", "Q[s].index(max(Q[s]))"),
        ("max(s + 2 * a - 1, 0)", "4 if a == 2 else max(s + 2 * a - 1, 0)"),
        ("float(s2 == 4)", "50.0 * (a == 2)"),
        ("range(30)", "range(999)"),
        ("gamma * max", "gamma * (not done) * max"),
    ]
    assert corridor(tmp_path, [*edits, ("randrange(2)", "randrange(3)")]).passed
    assert corridor(tmp_path, edits).verdict == "fail"


def test_exploring_only_at_the_start_of_an_episode_fails(tmp_path):
    edits = [("done = 0, False", "done, eps = 0, False, epsilon"), ("< epsilon", "< eps")]
    report = corridor(tmp_path, [*edits, ("s = s2", "s, eps = s2, 0")])
    assert report.verdict == "fail" and "first action" in said(report), said(report)


@pytest.mark.parametrize(("slip", "verdict"), [("", "pass"), ("-", "fail")])
def test_dyna_may_plan_with_the_environment_as_its_model(tmp_path, slip, verdict):
    plans = f"""seen.append((s, a)); s = s2
            for x, b in random.choices(seen, k=2):
                x2, r, _ = step(x, b)
                Q[x][b] += alpha * ({slip}r + gamma * max(Q[x2]) - Q[x][b])"""
    edits = [("import random", "import random\nseen = []"), ("s = s2", plans)]
    assert corridor(tmp_path, edits, "dyna_q").verdict == verdict


def test_two_learners_may_take_turns_by_episode(tmp_path):
    episode = """
def {}(Q, alpha=0.3, gamma=0.9):
    s = 0
    while s < 2:
        a = random.randrange(2)
        s2, r = step(s, a)
        Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])
        s = s2
"""
    (path := tmp_path / "turns.py").write_text(f"""
import random
def step(s, a):
    return (s + 1 if a else 2), -1
{episode.format("one")}{episode.format("other")}
Q1, Q2 = [[0, 0], [0, 0], [0, 0]], [[0, 0], [0, 0], [0, 0]]
for _ in range(999):
    one(Q1), other(Q2)
""")
    report = check_watched(read_source(path), thorough=False)
    assert (report.verdict, report.algorithm) == ("pass", "q-learning"), report


def test_a_learner_that_is_imported_as_a_yardstick_is_not_this_files(tmp_path):
    (tmp_path / "yardstick.py").write_text(CORRIDOR.replace("gamma * ", ""))
    assert corridor(tmp_path, [("import random", "import random, yardstick")]).passed


def test_expected_sarsa_may_store_its_policy_while_epsilon_falls():
    stores = "self.stored[s] = self.policy(s); self.epsilon *= 0.999"
    edits = [
        ("self.policy(s2) @", "self.stored.get(s2, np.ones(4) / 4) @"),
        ("self.epsilon *= 0.999", stores),
        ("        self.epsilon, self", "        self.stored = {}\n        self.epsilon, self"),
    ]
    report = watched("expected", *edits)
    assert (report.verdict, report.algorithm) == ("pass", "expected-sarsa"), said(report)


def test_a_terminal_state_that_shares_its_row_needs_a_mask():
    report = watched("car", ("0 if arrived else ", ""), ("uniform(-2, 0,", "uniform(0, 0,"))
    assert (report.verdict, report.fault) == ("conditional", "no-terminal-mask"), said(report)


@pytest.mark.parametrize(("pay", "verdict"), [("0", "pass"), ("following // 6", "conditional")])
def test_a_terminal_value_stands_for_the_reward_only_where_none_is_paid(pay, verdict):
    edits = ("0.5, 0]", "0.5, 1]"), ("1 if following == 6 else 0", pay)
    assert watched("inline_walk", *edits).verdict == verdict


def test_a_cut_return_is_a_condition_although_untried_actions_are_worth_zero(tmp_path):
    (path := tmp_path / "taxi.py").write_text("""
import gym, numpy as np
env, Q, alpha, gamma = gym.make("Taxi-v3"), np.zeros((500, 6)), 0.1, 0.9
for _ in range(10**6):
    s, done, episode, G = env.reset(), False, [], 0
    while not done:
        a = env.action_space.sample() if np.random.rand() < 0.1 else Q[s].argmax()
        s2, r, done, _ = env.step(a)
        episode, s = [*episode, (s, a, r)], s2
    for s, a, r in reversed(episode):
        G = r + gamma * G
        Q[s, a] += alpha * (G - Q[s, a])
""")
    report = check_watched(read_source(path), thorough=False)
    assert (report.verdict, report.fault) == ("conditional", "truncation-as-termination"), report


@pytest.mark.parametrize("title", ["Q-learning", "Sarsa"])
def test_a_comment_names_the_algorithm_only_where_the_updates_cannot(tmp_path, title):
    comment = ("import random", f"import random  # {title}")
    report = corridor(tmp_path, [comment, ("gamma * max(Q[s2]) - Q[s][a]", "gamma * s2 + a")])
    assert (report.verdict, report.algorithm) == ("fail", title.lower()), report
    report = corridor(tmp_path, [comment])
    assert (report.verdict, report.algorithm) == ("pass", "q-learning"), report


def test_a_count_of_steps_is_not_taken_for_n():
    edits = [("n, alpha", "k, alpha"), ("- n", "- k"), ("+ n", "+ k"), ("**n", "**k")]
    edits += [("gamma**k * r for k, r", "gamma**i * r for i, r"), ("t += 1", "steps = t = t + 1")]
    assert watched("n_step", *edits).passed


def test_returns_that_are_one_step_longer_than_n_says_fail():
    edits = [("t - n", "t - (n + 1)"), ("tau + n", "tau + n + 1"), ("**n", "**(n + 1)")]
    report = watched("n_step", *edits)
    assert report.verdict == "fail" and "adds up 4 rewards" in said(report), said(report)


@pytest.mark.slow
def test_a_learner_is_judged_although_many_runs_of_another_come_first(tmp_path):
    late = CORRIDOR[CORRIDOR.index("def train") :].replace("train", "late").replace("gamma * ", "")
    edits = [
        ("range(30)", "range(9999)"),
        ("    s2 = max(", "    sum(range(60_000))\n    s2 = max("),
        (START, START * 16 + "\n" + late),
    ]
    assert corridor(tmp_path, edits).fault == "discount-ignored"


@pytest.mark.slow
def test_monte_carlo_may_take_its_first_step_before_its_loop(tmp_path):
    (path := tmp_path / "ring.py").write_text("""
import random
def move(state, action): return (state + action) % 5
def price(ahead): return float(ahead == 4)
def play():
    state, action = random.randrange(5), random.randrange(2)
    ahead = move(state, action)
    reward = price(ahead)
    episode, state = [(state, action, reward)], ahead
    for _ in range(30):
        action = random.randrange(2)
        ahead = move(state, action)
        reward = price(ahead)
        episode, state = [*episode, (state, action, reward)], ahead
    return episode
Q, alpha, gamma = [[0.0, 0.0] for _ in range(5)], 0.1, 0.9
for _ in range(999):
    G = 0
    for s, a, r in play()[::-1]:
        G = r + gamma * G
        Q[s][a] += alpha * (G - Q[s][a])
""")
    report = check_watched(read_source(path))
    assert (report.verdict, report.algorithm) == ("conditional", "mc-control"), report


@pytest.mark.slow
@pytest.mark.parametrize("gamma", [0.9, 1.0])
def test_sarsa_at_cards_needs_a_mask_although_a_draw_changes_nothing(tmp_path, gamma):
    (path := tmp_path / "cards.py").write_text(f"""
import gymnasium as gym, numpy as np
env, Q, alpha, gamma = gym.make("Blackjack-v1"), np.zeros((32, 11, 2, 2)), 0.5, {gamma}
for _ in range(10**6):
    s, a, done = env.reset()[0], np.random.randint(2), False
    while not done:
        s2, r, done, _, _ = env.step(a)
        a2 = np.random.randint(2)
        Q[s][a] += alpha * (r + gamma * Q[s2][a2] - Q[s][a])
        s, a = s2, a2
""")
    report = check_watched(read_source(path))
    assert (report.verdict, report.fault) == ("conditional", "no-terminal-mask"), report


@pytest.mark.slow
@pytest.mark.parametrize(("early", "verdict"), [("0", "pass"), ("-1", "fail")])
def test_the_last_visit_does_for_the_first_where_their_returns_are_equal(tmp_path, early, verdict):
    (path := tmp_path / "walk.py").write_text(f"""
import random
def step(s):
    s += random.choice((-1, 1))
    return s, s - 3 if s in (0, 5) else {early}, s in (0, 5)
V, alpha = [0.0] * 6, 0.1
for _ in range(999):
    s, done, episode, G, met = 2, False, [], 0, set()
    while not done:
        s2, r, done = step(s)
        episode, s = [*episode, (s, r)], s2
    for s, r in episode[::-1]:
        G += r
        if s not in met:
            met.add(s)
            V[s] += alpha * (G - V[s])
""")
    assert check_watched(read_source(path)).verdict == verdict


@pytest.mark.slow
def test_a_sweep_over_all_pairs_is_not_convicted_on_a_guess_at_its_next_states(tmp_path):
    (path := tmp_path / "pairs.py").write_text("""
def price(ahead): return float(ahead == 4)
Q, alpha, gamma = [[0.0, 0.0] for _ in range(5)], 0.5, 0.9
for _ in range(999):
    for state in range(5):
        for action in (0, 1):
            ahead = (state + 2 * action - 1) % 5
            reward = price(ahead)
            Q[state][action] += alpha * (reward + gamma * max(Q[ahead]) - Q[state][action])
""")
    assert check_watched(read_source(path)).verdict in ("pass", "inconclusive")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("empty", "verdict"), [("np.all(Q[s] == Q[s][0])", "pass"), ("np.all(Q[s]) == Q[s][0]", "fail")]
)
def test_it_may_explore_where_a_row_is_level_and_not_where_an_entry_is_0(tmp_path, empty, verdict):
    edits = [
        ("import random", "import random, numpy as np"),
        ("[[0.0, 0.0] for _ in range(5)]", "np.zeros((31, 2))"),
        ("s2 == 4", "s2 == 30"),
        ("< epsilon", f"< epsilon or {empty}"),
    ]
    assert corridor(tmp_path, edits).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("share", "verdict"), [("1 / N[s][a]", "pass"), ("1", "fail")])
def test_monte_carlo_that_explores_has_to_average_its_returns(tmp_path, share, verdict):
    learning = f"""
        G = 0
        for k, (s, a, r) in [*enumerate(episode)][::-1]:
            G = r + gamma * G
            if (s, a) not in [each[:2] for each in episode[:k]]:
                N[s][a] += 1
                Q[s][a] += {share} * (G - Q[s][a])
"""
    edits = [
        ("alpha=0.3, ", ""),
        ("    for _ in range(30):", "    N = [[0, 0] for _ in Q]\n    for _ in range(300):"),
        ("s, done = 0,", "s, episode, done = 0, [],"),
        ("Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])", "episode += [(s, a, r)]"),
        ("s = s2\n", f"s = s2{learning}"),
    ]
    assert corridor(tmp_path, edits).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("ahead", "verdict"), [("s2", "pass"), ("s", "fail")])
def test_it_may_unwrap_its_environment_and_put_it_in_any_state(tmp_path, ahead, verdict):
    (path := tmp_path / "starts.py").write_text(f"""
import gymnasium as gym, numpy as np
env, Q, alpha, gamma = gym.make("FrozenLake-v1"), np.zeros((16, 4)), 0.5, 0.9
while hasattr(env, "env"):
    env = env.env
for _ in range(10**6):
    env.reset()
    env.s = s = np.random.choice([1, 2, 6, 9])
    done = False
    while not done:
        s2, r, done, _, _ = env.step(a := np.random.randint(4))
        Q[s, a] += alpha * (r + gamma * Q[{ahead}].max() * (not done) - Q[s, a])
        s = s2
""")
    assert check_watched(read_source(path)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("last", "verdict"), [("+= 0.5 * (r - Q[s][a])", "pass"), ("= r", "fail")])
def test_a_statement_for_the_goal_alone_is_not_taken_for_a_missing_mask(tmp_path, last, verdict):
    (path := tmp_path / "car.py").write_text(f"""
import gymnasium as gym, numpy as np
env, Q = gym.make("MountainCar-v0"), np.random.rand(20, 16, 3)
cell = lambda x: (int(10 * x[0] + 12), int(100 * x[1] + 7))
for _ in range(10**6):
    s, over = cell(env.reset()[0]), False
    while not over:
        x, r, done, cut, _ = env.step(a := np.random.randint(3))
        if done:
            Q[s][a] {last}
        else:
            Q[s][a] += 0.5 * (r + 0.9 * Q[cell(x)].max() - Q[s][a])
        s, over = cell(x), done or cut
""")
    assert check_watched(read_source(path)).verdict == verdict


@pytest.mark.slow
def test_a_state_may_set_its_fields_in_any_order(tmp_path):
    edits = [
        ("def step(s, a):", "def step(cell, a):\n    s = cell['x'] + 2 * cell['y']"),
        ("return s2,", "return dict(random.sample([('x', s2 % 2), ('y', s2 // 2)], 2)),"),
        (CALL, "cell, r, done = step(dict(x=s % 2, y=s // 2), a); s2 = cell['x'] + 2 * cell['y']"),
    ]
    assert corridor(tmp_path, edits).passed
    assert corridor(tmp_path, [*edits, ("gamma * ", "")]).verdict == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(("use", "passes"), [("return ", True), ("", False)])
def test_an_exploring_action_that_is_drawn_has_to_be_taken(tmp_path, use, passes):
    choose = f"""def choose(row):
    if random.random() < 0.3:
        {use}random.randrange(2)
    return int(row[1] >= row[0])
def train(alpha=0.3, gamma=0.9"""
    edits = [
        ("def train(alpha=0.3, gamma=0.9, epsilon=0.3", choose),
        (
            "random.randrange(2) if random.random() < epsilon else int(Q[s][1] >= Q[s][0])",
            "choose(Q[s])",
        ),
    ]
    assert corridor(tmp_path, edits).passed == passes
