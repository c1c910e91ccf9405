"""What a report on a watched program says, beyond pass and fail."""

import json

import pytest

from refimpl.errors import InputError
from refimpl.oracle.repair.safeguards import vouches
from refimpl.oracle.watched import check_watched
from refimpl.runner.source import read_source
from tests.watched.watching import PROGRAMS, said, watched


def test_each_run_of_a_file_is_judged_and_its_evaluations_are_not():
    report = watched("two_learners")
    assert (report.verdict, report.algorithm) == ("pass", "sarsa, q-learning")


def test_a_wrong_run_after_a_right_one_fails():
    assert watched("two_learners", ("row.max()", "row.max() ** 2")).verdict == "fail"


def test_a_right_form_of_another_algorithm_fails_and_is_told_which():
    report = watched("lake", algorithm="sarsa")
    assert report.verdict == "fail"
    assert "a right form of q-learning" in said(report)


def test_a_failure_has_the_first_wrong_update_with_its_arithmetic():
    report = watched("lake", ("- Q[state, action])", "+ Q[state, action])"))
    example = report.counterexample
    assert example.entry.startswith("Q[") and example.expected != example.received
    assert "0.2 × (" in example.arithmetic[-1]
    location = json.loads(report.to_json())["location"]
    assert location == {"path": str(PROGRAMS / "lake.py"), "line": 15, "cell": None}


def test_the_same_seed_gives_the_same_report():
    assert str(watched("lake", seed=3)) == str(watched("lake", seed=3))


ONE_FLAG = ("gamma * Q[following]", "gamma * (not done) * Q[following]")


def test_an_assumption_that_its_environment_breaks_is_a_condition():
    report = watched("lake", ONE_FLAG)
    assert (report.verdict, report.fault) == ("conditional", "truncation-as-termination")
    assert watched("lake", ONE_FLAG, assume="no-time-limits").passed


def test_an_assumption_that_its_environment_satisfies_is_granted():
    assert watched("lake", ONE_FLAG, ('"FrozenLake-v1")', '"FrozenLake-v1").unwrapped')).passed


def test_a_table_that_does_not_start_at_zero_needs_a_terminal_mask():
    report = watched("lake", ("np.zeros((16, 4))", "np.random.rand(16, 4)"))
    assert (report.verdict, report.fault) == ("conditional", "no-terminal-mask")


def test_a_mistake_at_a_goal_that_a_short_run_never_reaches_is_found():
    report = watched(
        "car", ("        future = 0", "        if arrived:\n            break\n        future = 0")
    )
    assert (report.verdict, report.fault) == ("fail", "terminal-step-skipped")


def test_rows_that_are_one_list_fail():
    report = watched("recorded_grid", ("[[0.0] * 5 for _ in range(9)]", "[[0.0] * 5] * 9"))
    assert report.verdict == "fail"
    assert "one object" in said(report)


def test_swapped_weights_are_not_taken_for_another_step_size():
    edits = ("(1 - lr) * table[s][a] + lr *", "lr * table[s][a] + (1 - lr) *"), ("lr=0.5", "lr=0.1")
    assert watched("old_taxi", *edits).verdict == "fail"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lake", "γ = 0.95, and α = 0.2, constant. That does not meet the Robbins–Monro"),
        ("inline_walk", "like 1/N^0.70 of an entry's visits N. Kept up, that meets"),
    ],
)
def test_the_step_sizes_are_described(name, words):
    assert words in said(watched(name))


def test_inverted_exploration_fails():
    report = watched("lake", ("random() < epsilon", "random() > epsilon"))
    assert (report.verdict, report.fault) == ("fail", "epsilon-inverted")


def test_an_epsilon_that_is_the_chance_of_being_greedy_passes():
    edits = ("random() < epsilon", "random() > epsilon"), ("0.3", "0.9"), ("0.999", "1")
    assert watched("lake", *edits).passed


def test_exploration_that_dies_before_any_reward_is_reported():
    report = watched("lake", ("epsilon *= 0.999", "epsilon *= 0.5"))
    assert "Exploration died" in said(report)


def test_too_short_a_run_is_no_pass():
    report = watched(
        "frame",
        ("range(12)", "range(1)"),
        ("random.choice(list(MOVES))", '"south" if yard.cell[0] < 2 else "east"'),
    )
    assert report.verdict == "inconclusive"


def test_a_program_that_breaks_at_its_first_truncation_does_not_pass():
    report = watched("lake", ("        done = t", "        assert not truncated\n        done = t"))
    assert report.verdict == "inconclusive"
    assert "cut short" in report.findings[0].detail


def test_on_a_problem_that_is_not_its_own_a_loop_may_not_step_past_the_time_limit():
    report = watched("lake", ("terminated or truncated", "terminated"), thorough=False)
    assert (report.verdict, report.fault) == ("conditional", "truncation-ignored")


@pytest.mark.parametrize(("word", "verdict"), [("off-policy", "inconclusive"), ("weights", "fail")])
def test_n_step_updates_with_unknown_weights_may_be_importance_sampling(word, verdict):
    weighted = ("alpha * (G - Q.get(pairs[tau], 0))", f"G / (1 + G * G)  # {word}")
    assert watched("n_step", weighted, algorithm="n-step-sarsa", thorough=False).verdict == verdict


def test_a_program_that_cannot_run_says_what_was_missing():
    report = watched("lake", ("import numpy as np", "import no_such_package as np"))
    assert report.verdict == "inconclusive"
    assert "no_such_package" in said(report)


def test_an_unknown_algorithm_is_bad_input():
    with pytest.raises(InputError, match="q-learning"):
        watched("lake", algorithm="q-lerning")


def test_a_notebook_fails_at_its_cell_and_its_folder_is_left_alone(tmp_path):
    setup, training = (PROGRAMS / "lake.py").read_text().split("for _ in")
    cells = [
        "!pip install gymnasium",
        "Q = # your answer",
        setup + "np.save('start.npy', Q)",
        "for _ in" + training.replace("gamma * ", ""),
    ]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (path := tmp_path / "homework.ipynb").write_text(json.dumps(notebook))
    report = check_watched(read_source(path))
    assert (report.fault, report.location) == ("discount-ignored", (path, 9, 4))
    assert list(tmp_path.iterdir()) == [path]


def test_a_greedy_action_from_the_wrong_row_fails_although_epsilon_is_still_near_1():
    report = watched("lake", ("0.3", "1.0"), ("Q[state].argmax()", "Q[state].argmin()"))
    assert report.verdict == "fail"
    assert [finding.verdict for finding in report.findings] == ["pass", "fail"]


def test_a_run_is_held_to_the_algorithm_that_it_is_named_for():
    report = watched("recorded_grid", ("solve", "sarsa"))
    assert report.verdict == "fail"
    assert "its updates are those of q-learning" in said(report)


def test_a_state_that_is_never_advanced_fails():
    assert watched("lake", ("state = following", "pass")).verdict == "fail"


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (("env.action_space.sample()", "np.random.randint(0, 3)"), "never picks the action"),
        (("np.random.random()", "np.random.uniform(1, 2)"), "true in 0% of"),
    ],
)
def test_exploration_that_leaves_actions_out_fails(slip, words):
    report = watched("lake", slip, ("0.999", "1"))
    assert report.verdict == "fail"
    assert words in said(report)


@pytest.mark.parametrize("draw", ["normal(0, 1)", "randint(2)"])
def test_a_coin_that_is_not_uniform_fails(draw):
    report = watched("lake", ("random()", draw), ("0.3", "0.1"), ("0.999", "1"), thorough=False)
    assert report.verdict == "fail"
    assert "uniform between 0 and 1" in said(report)


@pytest.mark.slow
def test_a_patch_for_wrong_actions_must_have_its_actions_judged():
    failed = watched("lake", ("random() < epsilon", "random() > epsilon"), thorough=False)
    drafts = (watched("lake", ("< epsilon", x), thorough=False) for x in ("< epsilon", "< 2"))
    assert [vouches(draft, {}, failed) for draft in drafts] == [True, False]


def test_a_program_that_has_an_epsilon_and_never_explores_does_not_pass():
    report = watched("lake", ("np.random.random() < epsilon", "False"), thorough=False)
    assert report.verdict == "inconclusive"
    assert "never explored" in said(report)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [("(action + np.random.randint(-1, 2)) % 4", "pass"), ("1", "inconclusive")],
)
def test_the_action_that_is_taken_must_follow_the_one_that_is_updated(given, verdict):
    assert watched("lake", ("step(action)", f"step({given})"), thorough=False).verdict == verdict


def test_stepping_past_its_own_problems_time_limit_is_only_noted():
    report = watched("lake", ('-v1"', '-v1", max_episode_steps=5'), (" or truncated", ""))
    assert report.passed
    assert "ignores `truncated`" in said(report)


@pytest.mark.parametrize(("epsilon", "algorithm"), [("0.4", None), ("0.0001", "sarsa")])
def test_sarsa_that_draws_again_is_not_taken_for_q_learning(epsilon, algorithm):
    drawn = "q[random.randrange(2) if random.random() < epsilon else best, following]"
    edits = [
        ("q[:, following].max()", drawn.replace("best", "q[:, following].argmax()")),
        ("0.9, 0.4", f"0.9, {epsilon}"),
    ]
    report = watched("priced_corridor", *edits, algorithm=algorithm)
    assert (report.verdict, report.fault) == ("conditional", "next-action-drawn-twice")


CHOSEN_BY_A_DRAW = (
    "np.random.random() < epsilon",
    "np.random.choice([1, 0], p=[epsilon, 1 - epsilon])",
)


@pytest.mark.parametrize(("best", "verdict"), [("argmax", "pass"), ("argmin", "fail")])
def test_a_draw_with_the_weight_epsilon_is_a_coin(best, verdict):
    edits = CHOSEN_BY_A_DRAW, ("0.3", "1.0"), ("argmax", best)
    assert watched("lake", *edits, thorough=False).verdict == verdict


@pytest.mark.slow
def test_a_limit_that_its_own_problem_never_meets_is_no_condition():
    assert watched("lake", ONE_FLAG, ('-v1"', '-v1", max_episode_steps=5000')).passed


def test_every_visit_fails_where_the_file_speaks_of_first_visits():
    always = ("in states[:t]", "in []")
    assert watched("lists_of_returns", always).passed
    report = watched("lists_of_returns", always, ("import numpy", "# First-visit\nimport numpy"))
    assert (report.verdict, report.fault) == ("fail", "every-visit-as-first-visit")


def test_a_first_action_that_was_chosen_for_another_state_fails():
    assert watched("carried").passed
    report = watched("carried", ("    a = pick(s)\n", ""))
    assert report.verdict == "fail"
    assert "after each reset" in said(report)


DYNA_RUNS = """
import random

def step(s, a):
    s2 = max(s + 2 * a - 1, 0)
    return s2, float(s2 == 4), s2 == 4

def dyna_q(planning, alpha=0.3, gamma=0.9, epsilon=0.3):
    Q, model = [[0.0, 0.0] for _ in range(5)], {}
    for _ in range(40):
        s, done = 0, False
        while not done:
            a = random.randrange(2) if random.random() < epsilon else int(Q[s][1] >= Q[s][0])
            s2, r, done = step(s, a)
            Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])
            model[s, a], s = (r, s2), s2
            for _ in range(planning):
                (x, b), (r, x2) = random.choice(list(model.items()))
                Q[x][b] += alpha * (r + gamma * max(Q[x2]) - Q[x][b])

for planning in RUNS:
    dyna_q(planning)
"""


def test_a_step_that_is_asked_for_twice_is_one_step(tmp_path):
    twice = "s2, done = step(s, a)[::2]; r = step(s, a)[1]"
    text = DYNA_RUNS.replace("RUNS", "[2]").replace("s2, r, done = step(s, a)", twice)
    (path := tmp_path / "maze.py").write_text(text)
    assert check_watched(read_source(path)).passed


@pytest.mark.parametrize(("runs", "verdict"), [((0, 5), "pass"), ((0,), "fail")])
def test_a_run_without_planning_is_no_fault_beside_one_with_it(tmp_path, runs, verdict):
    (path := tmp_path / "maze.py").write_text(DYNA_RUNS.replace("RUNS", str(runs)))
    assert check_watched(read_source(path)).verdict == verdict
