"""Each rule convicts a wrong program and spares the right ones that look most like it."""

import pytest

from tests.watched.watching import said, watched


def before(line, code):
    return line, f"{code}\n{line}"


def after(line, code):
    return line, f"{line}\n{code}"


TABLE, EPISODES = "Q = np.zeros((7, 2))", "for _ in range(5000):"
START, MOVE = "    state, done = 0, False", "        state = following"
UPDATE = "Q[state, action] += alpha * (target - Q[state, action])"
NO_ALPHA = ("alpha, gamma, epsilon = 0.5,", "gamma, epsilon =")
STORED = [NO_ALPHA, (UPDATE, "Q[state, action] = target")]
WINDY = ("(1 if action else -1)", "(1 if action else -1) * (random.random() < 0.7)")
INTEGERS = ("(7, 2))", "(7, 2), dtype=int)")
SMOOTH = """def smooth(values):
    for k in range(99):
        values[k % 7] += alpha * (k - values[0])"""


RUNS = (EPISODES, "for run, episode in np.ndindex(100, 10):\n    if not episode:\n        Q[:] = 0")


CONVICTED = {
    "wiped rows": (
        [before("        target =", "        if following == 3:\n            Q[following] = 0")],
        ("fail", "is set to 0 again"),
    ),
    "integer table": ([INTEGERS], ("fail", "holds integers")),
    "stored targets": ([WINDY, *STORED], ("fail", "though the outcomes are random")),
    "rare exploring": (
        [("random.randrange(2)", "random.choice([0, 1] + [Q[state].argmax()] * 6)")],
        ("fail", "less often than ε says"),
    ),
    "a coin that is hardly ever true": (
        [("random.random() <", "random.uniform(0, 20) <")],
        ("fail", "uniform between 0 and 1"),
    ),
    "unjudged learning": (
        [before(TABLE, f"{SMOOTH}\nsmooth(np.ones(7))")],
        ("inconclusive", "It also learns at line 20"),
    ),
}

SPARED = {
    "terminal row cleared": [
        (TABLE, "Q = np.random.rand(7, 2)"),
        before("        target =", "        if done:\n            Q[following] = 0"),
    ],
    "table reset between runs": [RUNS],
    "small table reset between runs": [RUNS, ("== 6", "== 2")],
    "whole numbers in an integer table": [INTEGERS, *STORED, ("= 0.9,", "= 1,")],
    "stored targets where nothing is random": STORED,
    "stored targets with a random restart": [
        *STORED,
        ("return following,", "return following if following < 6 else random.randrange(6),"),
        ("gamma * Q", "gamma * (not done) * Q"),
    ],
    "sample averages": [
        WINDY,
        NO_ALPHA,
        after(TABLE, "N = np.zeros((7, 2))"),
        (UPDATE, f"N[state, action] += 1; {UPDATE.replace('alpha *', '1 / N[state, action] *')}"),
    ],
    "exploring that falls": [after(MOVE, "        epsilon *= 0.997")],
    "exploring among legal actions": [
        ("(7, 2)", "(7, 6)"),
        ("(1 if action else -1)", "(1 if action % 2 else -1)"),
        ("random.randrange(2)", "random.choice([state % 5, state % 5 + 1])"),
        ("Q[state].argmax()", "state % 5 + Q[state, state % 5 : state % 5 + 2].argmax()"),
    ],
    "a statement for the last step": [
        (
            UPDATE,
            "if done:\n            Q[state, action] += alpha * (\n reward - Q[state, action])\n"
            f"        else:\n            {UPDATE}",
        )
    ],
    "learning that is never called": [before(TABLE, SMOOTH)],
}


@pytest.mark.parametrize(("edits", "expected"), CONVICTED.values(), ids=CONVICTED)
def test_a_rule_convicts_and_says_why(edits, expected):
    report = watched("corridor", *edits)
    assert report.verdict == expected[0] and expected[1] in said(report), report


@pytest.mark.parametrize("edits", SPARED.values(), ids=SPARED)
def test_a_right_program_that_looks_alike_passes(edits):
    report = watched("corridor", *edits)
    assert report.passed, report


@pytest.mark.slow
@pytest.mark.parametrize(("slippery", "verdict"), [(False, "pass"), (True, "fail")])
def test_hastened_ends_do_not_make_outcomes_random(slippery, verdict):
    lake = ('-v1"', f'-v1", is_slippery={slippery}')
    no_alpha = ("alpha, gamma, epsilon = 0.2,", "gamma, epsilon =")
    report = watched("lake", lake, no_alpha, ("+= alpha *", "+="))
    assert report.verdict == verdict, report


FORMS = {
    "enum rewards": [
        before("def step", "import enum\nPay = enum.Enum('Pay', {'GOAL': 10, 'MOVE': -1})"),
        ("10 if following == 6 else -1", "Pay.GOAL if following == 6 else Pay.MOVE"),
        ("reward + gamma", "reward.value + gamma"),
    ],
    "slippery actions": [
        ("= step(state, action)", "= step(state, action if next(grip) else 1 - action)"),
        before(TABLE, "grip = iter(np.random.rand(10**5) < 0.8)"),
    ],
    "backward replay": [
        after(START, "    record = []"),
        (MOVE, ""),
        before(
            "        target =",
            f"        record.append((state, action, reward, following))\n{MOVE}\n"
            "    for state, action, reward, following in reversed(record):",
        ),
    ],
    "one flag that is also a time limit": [
        after(START, "    clock = iter(range(1, 99))"),
        (", following == 6\n", ", following == 6 or next(clock) == 12\n"),
    ],
    "negative indices": [
        ("max(0, state + (", "min(0, state - ("),
        ("== 6", "== -6"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("edits", FORMS.values(), ids=FORMS)
def test_a_form_passes_and_fails_without_its_discount(edits):
    right = watched("corridor", *edits)
    assert (right.verdict, right.algorithm) == ("pass", "q-learning"), right
    wrong = watched("corridor", *edits, ("gamma * Q", "Q"), algorithm="q-learning")
    assert (wrong.verdict, wrong.fault) == ("fail", "discount-ignored"), wrong
