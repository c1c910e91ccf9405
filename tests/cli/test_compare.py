from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "docs/examples/files"
COMMUTE, LEARNED = EXAMPLES / "commute.csv", EXAMPLES / "commute-q.csv"
WALK = np.array([0, 1, 2, 3, 4, 5, 0]) / 6


def test_report(cli):
    done = cli("compare", COMMUTE, LEARNED)
    assert done.status == 1
    assert done.out.startswith("fail: the largest error against q* at γ = 0.95")
    assert "not optimal in 2 of 3 reachable states" in done.out


def test_json(cli):
    record = cli("compare", COMMUTE, LEARNED, "--json", "--worst", 1).json
    # v*(jam) = -25 by the detour; waiting once is worth -15 + 0.95 · 0.5 · -25.
    worst = {"state": "jam", "action": "wait", "value": -24.2, "exact": -26.875, "error": 2.675}
    assert record["worst"] == [pytest.approx(worst)]
    assert record["mistakes"][1] == {
        "state": "jam",
        "greedy": ["wait"],
        "optimal": ["detour"],
        "cost": pytest.approx(1.875),
    }
    walking = -10 + 0.95 * -14.5 / (1 - 0.095)
    driving = -18 + 0.95 * 0.4 * -15 / (1 - 0.475)
    assert record["loss"]["start"] == pytest.approx(walking - driving)
    assert (record["version"], record["verdict"], record["unreachable"]) == (1, "fail", ["office"])


def test_options_choose_the_target(cli, tmp_path):
    np.save(table := tmp_path / "v.npy", WALK)
    assert cli("compare", "walk5", table).status == 0
    assert cli("compare", "walk5", table, "--gamma", 0.99).status == 1
    assert cli("compare", "walk5", table, "--gamma", 0.99, "--tolerance", 0.1).status == 0
    (policy := tmp_path / "policy.csv").write_text(
        "state,action\nhome,walk\nstation,taxi\njam,wait"
    )
    for option, target in [
        (("--policy", policy), "the given policy's q"),
        (("--epsilon", 0.3), "the best 0.3-greedy q"),
    ]:
        assert cli("compare", COMMUTE, LEARNED, "--json", *option).json["target"] == target


def test_names_stay_text_in_the_terminal_and_the_plot(cli, tmp_path):
    name = "[bold]$\\x$ <a> :smile:"
    model, table, plot = (tmp_path / file for file in ("m.csv", "q.csv", "map.svg"))
    model.write_text(COMMUTE.read_text().replace("jam", name).replace("wait", "$\\y$"))
    table.write_text(LEARNED.read_text().replace("jam", name).replace("wait", "$\\y$"))
    done = cli("compare", model, table, "--plot", plot)
    assert (done.status, done.err) == (1, "")
    assert name in done.out
    assert "[bold]$\\x$ &lt;a&gt; :smile:" in plot.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("walk5", "absent.npy"), "cannot read absent.npy"),
        (("q.npy", "walk5"), "the problem comes first: refimpl compare walk5 q.npy"),
        ((COMMUTE, LEARNED, "--policy", "random"), "a policy is 'uniform' or a file"),
        (("walk5", LEARNED), "line 2: there is no state 'home'"),
        ((COMMUTE, LEARNED, "--plot", "absent/map.png"), "there is no folder absent"),
    ],
)
def test_bad_input(cli, arguments, message):
    done = cli("compare", *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
