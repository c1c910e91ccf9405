"""A failure gives the line at fault, and a patch that undoes the slip."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import refimpl
from tests.oracle.subjects.repairable import (
    DECAY,
    FIRST_VISITS,
    LAKE,
    LEARN,
    LOOP,
    PLANNER,
    RETURNS,
    ROWS,
    SCRIPT,
    TRACES,
    UPDATE,
    WHOLE,
)

pytestmark = pytest.mark.usefixtures("patching")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def slipped(program, *changes):
    for right, wrong in zip(changes[::2], changes[1::2], strict=True):
        assert program.count(right) == 1
        program = program.replace(right, wrong)
    return program


def check(program, *changes, **options):
    (path := Path("mine.py").absolute()).write_text(slipped(program, *changes))
    name, algorithm = WHOLE[program]
    return refimpl.check(runpy.run_path(str(path))[name], algorithm, **options)


def apply(patch, name="mine.py"):
    subprocess.run(["patch", "-p0", "--binary"], input=patch.encode(), check=True)
    return Path(name).read_bytes().decode()


def case(name, program, right, wrong, line, slow=True):
    return pytest.param(program, right, wrong, line, id=name, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(
    ("program", "right", "wrong", "line"),
    [
        case("a name", UPDATE, "[next_state]", "[state]", 2, slow=False),
        case("a missing factor", UPDATE, "gamma * future", "future", 3, slow=False),
        case("a stale buffer", RETURNS, "advantages + values", "stored + values", 9, slow=False),
        case(
            "one row for all",
            LOOP,
            ROWS,
            "[[0.0] * env.action_space.n] * env.observation_space.n",
            4,
        ),
        case("the choice of action", LOOP, "< epsilon", "> epsilon", 9),
        case(
            "only the current entry",
            TRACES,
            "table += self.alpha * error * self.trace",
            "table[state] += self.alpha * error * self.trace[state]",
            11,
        ),
        case("a hang", PLANNER, "V - before", "V + before", 16),
    ],
)
def test_the_patch_undoes_the_slip(program, right, wrong, line):
    report = check(program, right, wrong)
    assert report.location == (Path("mine.py").absolute(), line, None)
    assert Path("mine.py").read_text() == slipped(program, right, wrong)
    assert apply(report.patch) == program


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "right", "wrong", "shown"),
    [
        (
            PLANNER,
            "np.zeros(len(P))",
            "np.zeros(len(P), dtype=int)",
            "+ V = np.zeros(len(P)) ",
        ),
        (PLANNER, "V, gamma)", "V)", "gamma=gamma)"),
        (
            PLANNER,
            "in outcomes:",
            "in outcomes[:1]:",
            "+ for p, after, reward, terminated in outcomes:",
        ),
        (PLANNER, "= 1e-10", "= 1e-10 * (1 - gamma) / gamma", "| threshold = 1e-10 * (1 - gamma)"),
        (
            FIRST_VISITS,
            "pair not in self.pairs",
            "state not in self.states",
            "| if state not in self.states",
        ),
        (LOOP, "            state = after\n", "", "+ state = after"),
        (TRACES, LEARN + DECAY, DECAY + LEARN, "+ self.trace *= self.gamma * self.lam"),
    ],
    ids=[
        "integers",
        "γ not passed",
        "one outcome",
        "a threshold of 0",
        "visits by state",
        "a state that stays",
        "a trace decayed early",
    ],
)
def test_the_report_leads_to_the_mistake(program, right, wrong, shown):
    text = " ".join(str(check(program, right, wrong)).split())
    assert shown in text
    assert "policy that ends" not in text


@pytest.mark.slow
def test_an_update_from_the_autoreset_step_is_shown():
    extra = "                Q[after][action] -= alpha * Q[after][action]\n"
    report = check(LOOP, "                break\n", f"{extra}                break\n")
    assert report.excerpt.lines == (extra.rstrip(),)


@pytest.mark.slow
def test_a_planner_with_no_policy_gets_no_advice_on_policies():
    report = check(PLANNER, "= 1e-10", "= 1e-10 * (1 - gamma)", patch=False)
    assert report.excerpt.lines == ("    while True:",)
    assert all("policy" not in mistake.fix for mistake in report.mistakes)


@pytest.mark.slow
def test_a_change_that_leaves_the_code_conditional_is_no_patch(monkeypatch):
    monkeypatch.setattr("refimpl.oracle.repair.search.SECONDS", 4)
    careless = (" * (not terminated)", "", "terminated or truncated", "terminated")
    report = check(LOOP, *careless, "max(Q[after])", "min(Q[after])")
    assert (report.location.line, report.patch) == (12, None)
    assert report.fix.needs
    assert "so it is no patch" in " ".join(str(report).split())


def test_an_edit_that_mends_a_part_gives_the_line(monkeypatch):
    monkeypatch.setattr("refimpl.oracle.repair.search.SECONDS", 1.5)
    clipped = ("reward + gamma", "min(5, max(-5, min(9, reward))) + gamma")
    report = check(UPDATE, *clipped, "[next_state]", "[state]")
    assert report.location.line == 2  # and neither the line of the target nor that of the store
    assert "an edit of it mends a part" in report.notes[0]
    assert report.patch is None


def test_another_variant_gets_a_line():
    every_visit = ("if pair not in self.pairs:", "if pair:")
    report = check(FIRST_VISITS, *every_visit, variant="first-visit")
    assert (report.verdict, report.location.line) == ("fail", 18)


def test_a_search_that_breaks_says_so_and_keeps_the_verdict(monkeypatch):
    monkeypatch.setattr("refimpl.oracle.repair.search.neighbours", None)
    report = check(UPDATE, "max(", "min(")
    assert (report.verdict, report.location.line) == ("fail", 3)  # where the target is worked out
    assert "ended in TypeError" in report.notes[-1]


def test_a_fault_is_not_named_where_the_code_lacks_its_mark(cli):
    Path("mine.py").write_text(slipped(SCRIPT, "max(Q[after])", "max(Q[after]) * done"))
    data = cli("check", "q-learning", "mine.py", "--json").json
    assert (data["fault"], data["location"]["line"]) == (None, 14)


@pytest.mark.slow
def test_no_patch_changes_the_environment(cli, monkeypatch):
    """Clipped rewards would go unseen if the environment paid less."""
    monkeypatch.setattr("refimpl.oracle.repair.search.SECONDS", 3)
    paid = ("import random\n", "import random\ncost = 1.0\n", "-1.0, state", "-cost, state")
    clipped = ("reward + gamma", "float(np.clip(reward, -0.6, 0.6)) + gamma")
    Path("mine.py").write_text("import numpy as np\n" + slipped(SCRIPT, *paid, *clipped))
    data = cli("check", "q-learning", "mine.py", "--json").json
    assert (data["verdict"], data["location"]["line"]) == ("fail", 16)
    assert "\n-cost" not in (data["patch"] or "")


def test_the_line_is_the_slips_own_in_a_statement_of_several():
    spread = ("reward + gamma * future", "(\n        reward\n        - gamma * future\n    )")
    report = check(UPDATE, *spread)
    assert (report.location.line, report.excerpt.first) == (5, 3)


def test_two_slips_get_two_edits():
    report = check(UPDATE, "max(", "min(", "(target - ", "(target + ")
    assert apply(report.patch) == UPDATE


def test_without_the_search_the_place_is_where_the_entry_was_written():
    report = check(UPDATE, "reward + gamma", "reward - gamma", patch=False)
    assert (report.location.line, report.patch) == (4, None)
    assert report.excerpt.values["alpha"] == "0.5"


def test_the_place_is_not_the_adapters():
    Path("mine.py").write_text(slipped(UPDATE, "max(", "min("))
    update = runpy.run_path(str(Path("mine.py").absolute()))["update"]
    code = update.__code__

    def adapter(table, state, action, reward, next_state, terminated, alpha, gamma):
        update(table, state, action, reward, next_state, terminated, alpha, gamma)

    assert apply(refimpl.check(adapter, "q-learning").patch) == UPDATE
    assert update.__code__ is code


@pytest.mark.slow
def test_every_wrong_entry_is_shown():
    shared = "[[0.0] * env.action_space.n] * env.observation_space.n"
    example = check(LOOP, "            state = after\n", "", patch=False).counterexample
    assert example.others
    assert "Q(1, " in str(check(LOOP, ROWS, shared, patch=False))


def test_shrinking_keeps_a_value_that_tells_the_cause():
    example = check(RETURNS, "advantages + values", "stored + values", patch=False).counterexample
    assert example.received == example.case.initial[example.transitions[0].state] != 0


@pytest.mark.slow
def test_no_patch_takes_away_a_parameters_effect():
    bonus = ("alpha, gamma):", "alpha, gamma, bonus=0.25):", "reward +", "reward + bonus +")
    with pytest.MonkeyPatch.context() as limits:
        limits.setattr("refimpl.oracle.repair.search.SECONDS", 1.5)
        report = check(UPDATE, *bonus)
    assert (report.verdict, report.patch) == ("fail", None)


def test_no_patch_returns_one_value_in_place_of_the_table(cli):
    Path("mine.py").write_text("""\
def sarsa_update(Q, state, action, reward, next_state, next_action, terminated, alpha, gamma):
    pair = (state, action)
    next_pair = (next_state, next_action)
    old = Q[pair]
    error = reward + gamma * Q[next_pair] * (not terminated) - old
    Q[next_pair] = old + alpha * error
    return Q
""")
    assert "+    Q[pair] = old" in cli("check", "sarsa", "mine.py", "--json").json["patch"]


def test_the_command_writes_a_patch_for_the_file_as_it_is_saved(cli):
    def saved(program):
        return "\ufeff" + program.rstrip().replace("\n", "\r\n")

    Path("my code.py").write_bytes(saved(slipped(UPDATE, "+=", "-=")).encode())
    data = cli("check", "q-learning", "my code.py:update", "--json", "--patch", "fix.diff").json
    assert data["location"] == {"path": str(Path("my code.py").absolute()), "line": 4, "cell": None}
    assert Path("fix.diff").read_bytes().decode() == data["patch"]
    assert apply(data["patch"], "my code.py") == saved(UPDATE)


@pytest.mark.slow
def test_the_command_can_leave_the_search_out(cli):
    Path("mine.py").write_text(slipped(UPDATE, "+=", "-="))
    assert (
        cli("check", "q-learning", "mine.py:update", "--json", "--no-patch").json["patch"] is None
    )
    assert cli("check", "mine.py", "--patch", "mine.py").status == 2


def test_a_watched_notebook_gets_its_cell_and_a_patch_of_its_json(cli):
    def notebook(program):
        start, _, rest = program.partition("\nalpha")
        texts = [
            ("markdown", "# Mine"),
            ("code", start),
            ("code", f"%matplotlib inline\nalpha{rest}"),
        ]
        cells = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in texts]
        return json.dumps({"cells": cells}, indent=1)

    Path("mine.ipynb").write_text(notebook(slipped(SCRIPT, "Q[after]", "Q[state]")))
    data = cli("check", "q-learning", "mine.ipynb", "--json").json
    assert (data["location"]["cell"], data["location"]["line"]) == (3, 9)
    assert apply(data["patch"], "mine.ipynb") == notebook(SCRIPT)


@pytest.mark.slow
def test_no_patch_passes_by_training_less(cli):
    program = """\
import random
import numpy as np

def step(state):
    state = max(0, state + random.choice([-1, 1]))
    return state, -1.0, state == 7

def train(episodes, alpha=0.1, gamma=0.9, lam=0.8):
    V, trace = np.zeros(8), np.zeros(8)
    for _ in range(episodes):
        state, done = 0, False
        while not done:
            after, reward, done = step(state)
            trace *= gamma * lam
            trace[state] += 1
            V += alpha * (reward + gamma * V[after] - V[state]) * trace
            state = after
    return V

train(200)
"""
    Path("mine.py").write_text(program)
    patch = cli("check", "td-lambda", "mine.py", "--json").json["patch"]
    added = [line for line in (patch or "").splitlines() if line.startswith("+ ")]
    assert all(line.lstrip("+ ").startswith("trace") for line in added)


def test_a_slip_that_hides_the_algorithm_is_patched_with_none_named(cli):
    right = "(target - Q[state, action])"
    Path("mine.py").write_text(slipped(LAKE, right, right[1:-1]))
    report = cli("check", "mine.py", "--json").json
    assert report["algorithm"] == "q-learning"
    assert f"+        Q[state, action] += alpha * {right}" in report["patch"]


@pytest.mark.slow
@pytest.mark.parametrize("slip", [("gamma * ", ""), (".max()", ".min()")])
def test_the_values_at_the_line_are_those_of_the_first_wrong_update(cli, slip):
    Path("mine.py").write_text(slipped(LAKE, *slip))
    report = cli("check", "q-learning", "mine.py", "--no-patch", "--json").json
    values, worked = report["excerpt"]["values"], report["counterexample"]["arithmetic"][-1]
    assert not values or f"= {values['Q[state, action]']} +" in worked


@pytest.mark.slow
def test_an_edit_that_forgets_the_table_gives_no_line(cli):
    Path("mine.py").write_text(LAKE)
    line = cli("check", "sarsa", "mine.py", "--json").json["location"]["line"]
    assert "target" in LAKE.splitlines()[line - 1]


@pytest.mark.slow
def test_a_function_in_a_running_notebook_gets_its_cell():
    program = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import refimpl", store_history=True)
shell.run_cell({slipped(UPDATE, "max(", "min(")!r}, store_history=True)
shell.run_cell("print(refimpl.check(update, 'q-learning'))", store_history=True)
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "At cell 2, line 2" in shown
    assert "+ " in shown and "else max(table[next_state])" in shown


@pytest.mark.slow
def test_a_script_with_features_gets_the_line_of_its_slip_and_a_patch(cli):
    right = (Path(__file__).parents[1] / "watched/programs/ridges.py").read_text("utf-8")
    Path("mine.py").write_text(slipped(right, "gamma * w @", "w @"))
    assert apply(cli("check", "linear-td0", "mine.py", "--json").json["patch"], "mine.py") == right
