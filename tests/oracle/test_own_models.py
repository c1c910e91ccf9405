"""A planner that runs on its own model passes, and its wrong twins do not."""

import json
import re
from pathlib import Path
from textwrap import indent

import pytest

from refimpl.oracle.planned import check_planners, check_running
from refimpl.oracle.planned.backups import SLIPS
from refimpl.oracle.planned.checking import GUIDE
from refimpl.oracle.repair.safeguards import vouches
from refimpl.runner.source import read_source
from tests.oracle.subjects.planners import (
    ARRAYS,
    EVALUATION,
    GRID,
    INLINE,
    LEARNER,
    ONLY_Q,
    RIGHT,
    ROOM,
    SHOP,
    SLIPPERY,
    SOLVED,
    SWEEPS_BY_STEPS,
    TABLE,
    TWICE,
    WRONG,
)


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("", "", "pass"), ("max(Q", "min(Q", "fail"), ("[0.0, 0.0]", "[1.0, 1.0]", "conditional")],
)
def test_a_sweep_that_calls_step_is_not_taken_for_a_learner(tmp_path, old, new, verdict):
    text = SWEEPS_BY_STEPS.replace(old, new)
    assert check_running(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("threshold", "verdict"), [("1e-6", "pass"), ("2e-3", "conditional")])
def test_its_last_values_have_to_be_near_the_exact_ones(tmp_path, threshold, verdict):
    text = re.sub(r"delta < [\de.-]+", f"delta < {threshold}", TABLE.replace("= 0.9", "= 0.99"))
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("weight", "verdict"), [("", "pass"), ("**2", "fail")])
def test_a_class_may_hold_the_table_and_the_discount(tmp_path, weight, verdict):
    text = f"""
class Walk:
    gamma, V = 0.85, [0.0] * 8
for _ in range(200):  # value iteration
    for s in range(7):
        Walk.V[s] = max(-1 + Walk.gamma{weight} * Walk.V[ahead] for ahead in (max(s - 1, 0), s + 1))
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("pick", "passes"), [("max", True), ("min", False)])
def test_a_policy_iteration_that_outlasts_the_time_is_judged_by_its_rounds(tmp_path, pick, passes):
    text = f"""
from time import process_time
def policy_iteration(gamma=0.9, size=60):
    V, policy = [0.0] * size, [0] * size
    worth = lambda s, a: (s + a == size - 1) + gamma * V[s + a]
    while True:
        while True:
            delta = 0
            for s in range(size - 1):
                old, V[s] = V[s], worth(s, policy[s])
                delta = max(delta, abs(old - V[s]))
            if delta < 1e-9: break
        before = policy[:]
        for s in range(size - 1):
            policy[s] = {pick}((0, 1), key=lambda a: worth(s, a))
        if policy == before: return
        while sum(policy) == 5 and not min(V[:9]) and process_time() < 30: pass
policy_iteration()
"""
    report = check_planners(source_of(tmp_path, text))
    assert report.passed == passes, report
    assert ("still improving" in words(report)) == passes


@pytest.mark.slow
@pytest.mark.parametrize(("pick", "verdict"), [("max", "pass"), ("min", "fail")])
def test_a_policy_may_list_only_the_actions_that_it_takes(tmp_path, pick, verdict):
    text = f"""
def step(s, a): return min(max(s + (a == "R") - (a == "L"), 0), 7), -1
def worth(s, a, gamma=0.9): return step(s, a)[1] + gamma * V[step(s, a)[0]]
V, policy = [0.0] * 8, dict()
for _ in range(200):  # value iteration
    for s in range(7):
        V[s] = max(worth(s, a) for a in "RLS")
for s in range(7):
    policy[s] = dict.fromkeys({pick}("RLS", key=lambda a: worth(s, a)), 1.0)
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("weight", "verdict"), [("gamma", "pass"), ("gamma**2", "fail")])
def test_a_flag_that_comes_first_in_an_outcome_is_no_probability(tmp_path, weight, verdict):
    text = f"""
def transform(s, a): return (True, s, 0) if s == 7 else (s + a == 7, s + a, float(s + a == 7))
V, gamma = [0.0] * 8, 0.9
for _ in range(200):  # value iteration
    for s in range(8):
        V[s] = max(r + {weight} * V[ahead] for _, ahead, r in (transform(s, a) for a in (0, 1)))
"""
    assert check_planners(source_of(tmp_path, text)).verdict == verdict
