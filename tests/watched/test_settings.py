"""α and γ may be kept anywhere. Wherever they are, a wrong update still fails."""

import pytest

from tests.watched.watching import corridor, said

SETTINGS = {
    "a class": ("class Config:\n    alpha, gamma = 0.25, 0.85", "Config.alpha", "Config.gamma"),
    "a module": ("import config", "config.alpha", "config.gamma"),
    "a list": ("numbers = [0.25, 0.85]", "numbers[0]", "numbers[1]"),
    "percentages": ("PARTS = 25, 85", "PARTS[0] / 100", "PARTS[1] / 100"),
    "text": (
        "texts = {'rate': '.25', 'keep': '.85'}",
        "float(texts['rate'])",
        "float(texts['keep'])",
    ),
}
QUICK = ("a class", "percentages")


def kept_in(place):
    definition, alpha, gamma = SETTINGS[place]
    return [
        ("def train(alpha=0.3, gamma=0.9, ", f"{definition}\ndef train("),
        ("alpha * (r + gamma", f"{alpha} * (r + {gamma}"),
    ]


@pytest.mark.parametrize(
    "place", [pytest.param(x, marks=[pytest.mark.slow] * (x not in QUICK)) for x in SETTINGS]
)
def test_settings_are_found_or_measured(tmp_path, place):
    (tmp_path / "config.py").write_text("alpha, gamma = 0.25, 0.85")
    report = corridor(tmp_path, kept_in(place))
    assert report.passed, report
    assert "γ = 0.85" in said(report)
    assert corridor(tmp_path, [*kept_in(place), ("max(Q[s2])", "min(Q[s2])")]).verdict == "fail"


@pytest.mark.slow
def test_a_named_discount_is_not_replaced_by_a_measured_one(tmp_path):
    edits = [*kept_in("a class"), ("Config.gamma", "Config.gamma**2")]
    assert corridor(tmp_path, edits).verdict == "fail"


@pytest.mark.parametrize(("setting", "fault"), [("1", None), ("0.9", "discount-ignored")])
def test_a_discount_that_nothing_reads_is_ignored_unless_it_is_1(tmp_path, setting, fault):
    edits = [("gamma=0.9, ", ""), ("gamma * ", ""), ("def step", f"gamma = {setting}\ndef step")]
    report = corridor(tmp_path, edits)
    assert (report.passed, report.fault) == (not fault, fault), report
