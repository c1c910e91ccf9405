"""A program with features of its own gets a verdict only if its updates show what they are."""

from pathlib import Path

import pytest

from refimpl.oracle.watched import check_watched
from refimpl.runner.source import read_source

TILES = read_source(Path(__file__).parent / "programs" / "tiles.py")
RIDGES = read_source(Path(__file__).parent / "programs" / "ridges.py")
TRACES = ("0.95, 0\n", "0.95, 0.8\n")
LAMBDA = ("0.9, 0.0\n", "0.9, 0.7\n")
SKIPS_CUTS = ("w += alpha * delta * z", "w += alpha * delta * z * (terminated or not truncated)")
DUTCH = (
    "z[active(s, a)] = 1",
    "z[active(s, a)] += 1 - alpha * z[active(s, a)].sum(); q = w[active(s, a)].sum()",
)
TRUE_ONLINE = [
    TRACES,
    DUTCH,
    ("    a = choose(s)\n", "    a, old = choose(s), 0\n"),
    (
        "w += alpha * delta * z",
        "w += alpha * (delta + q - old) * z; w[active(s, a)] -= alpha * (q - old); old = later",
    ),
]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def checked(edits, algorithm=None, program=TILES):
    text = program.cells[None]
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return check_watched(program.edited(text), algorithm, thorough=False), text.splitlines()


@pytest.mark.parametrize(
    "edits",
    [[TRACES, SKIPS_CUTS], slow([TRACES]), slow([]), slow([TRACES, ("a)] = 1", "a)] += 1")])],
    ids=str,
)
def test_tile_coding_passes_with_and_without_traces(edits):
    report, _ = checked(edits)
    assert (report.verdict, report.algorithm) == ("pass", "linear-sarsa"), report


@pytest.mark.parametrize(
    ("edits", "fault"),
    [
        ([("gamma * later", "later")], "discount-ignored"),
        slow([("w += alpha", "w -= alpha"), ("0.1, 0.95", "0.001, 0.95")], "td-error-sign"),
        slow([("later - w[active", "later - gamma * w[active")], None),
        slow([TRACES, ("z *= gamma * lam", "z *= lam")], "discount-ignored"),
        slow([TRACES, ("np.zeros(w.shape)", "globals().get('z', 0 * w)")], "trace-not-reset"),
    ],
    ids=str,
)
def test_a_wrong_rule_fails_at_its_line(edits, fault):
    report, lines = checked(edits, "linear-sarsa")
    assert (report.verdict, report.fault) == ("fail", fault), report
    assert "alpha * delta * z" in lines[report.location.line - 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "edits",
    [
        [("z[active(s, a)]", "z[active(s2, a2)]")],
        [("w[active(s2, a2)]", "w[active(s2, a)]")],
    ],
    ids=str,
)
def test_other_slips_do_not_pass(edits):
    assert not checked(edits, "linear-sarsa")[0].passed


def test_a_missing_terminal_mask_shows_although_the_goal_has_no_weights_yet():
    report, _ = checked([("0 if terminated else ", "")])
    assert (report.verdict, report.fault) == ("conditional", "no-terminal-mask"), report


@pytest.mark.slow
def test_true_online_sarsa_with_tiles_is_told_from_dutch_traces_alone():
    name = "true-online-sarsa-lambda"
    report, _ = checked(TRUE_ONLINE)
    assert (report.verdict, report.algorithm) == ("pass", name), report
    assert checked([TRACES, DUTCH], name)[0].verdict == "fail"


@pytest.mark.parametrize(("edits", "name"), [([], "linear-td0"), ([LAMBDA], "linear-td-lambda")])
def test_prediction_with_fourier_features_passes(edits, name):
    report, _ = checked(edits, program=RIDGES)
    assert (report.verdict, report.algorithm) == ("pass", name), report


@pytest.mark.parametrize(
    ("edits", "fault"),
    [
        ([("gamma * w @", "w @")], "discount-ignored"),
        ([(" - w @ phi(s)", ""), ("0.02", "0.001")], "estimate-not-subtracted"),
        ([("0 if done else ", "")], None),
        ([LAMBDA, ("gamma * lam * z", "lam * z")], "discount-ignored"),
        ([LAMBDA, ("False, np.zeros(4)", "False, globals().get('z', 0 * w)")], "trace-not-reset"),
    ],
    ids=str,
)
def test_wrong_prediction_fails_at_its_update(edits, fault):
    report, lines = checked(edits, program=RIDGES)
    assert (report.verdict, report.fault) == ("fail", fault), report
    assert "alpha * delta * z" in lines[report.location.line - 1]
