"""`refimpl check FILE`, with and without an algorithm."""

import json

import gymnasium
import pytest

from refimpl.oracle.assumptions import satisfied_by
from tests.binding.programs import PROGRAMS

CLIFF = max(name for name in gymnasium.registry if name.startswith("CliffWalking-"))
UPDATE = PROGRAMS["an update that returns the new value"]
TD = PROGRAMS["a policy that is a function"]
RUNS_IT = """
import gymnasium as gym
td_zero(gym.make("FrozenLake-v1"), np.zeros(16), lambda s: random.randrange(4), 10**9, 0.1, 0.9)
"""


def test_the_worst_verdict_in_a_file_stands_unless_an_algorithm_picks_one(cli, tmp_path):
    path = TD.written(tmp_path)
    path.write_text(path.read_text() + UPDATE.text.replace("HERE", UPDATE.wrong))
    ran = cli("check", str(path), "--json")
    assert (ran.status, ran.json["algorithm"]) == (1, "sarsa")
    assert "td_zero as td0: pass; update_sarsa as sarsa: fail" in ran.json["notes"][-1]
    assert cli("check", "td0", str(path)).status == 0


def test_a_script_that_runs_its_function_is_watched(cli, tmp_path):
    path = TD.written(tmp_path)
    path.write_text(path.read_text() + RUNS_IT)
    ran = cli("check", str(path), "--json")
    assert (ran.status, ran.json["shape"], ran.json["algorithm"]) == (0, "watched", "td0")


def test_work_in_a_module_beside_the_script_is_its_code_too(cli, tmp_path):
    UPDATE.written(tmp_path, right=False, name="rules.py")
    (tmp_path / "main.py").write_text("from rules import update_sarsa")
    assert cli("check", str(tmp_path / "main.py")).status == 1


@pytest.mark.slow
def test_a_class_of_files_goes_through_the_same_door(cli, tmp_path):
    UPDATE.written(tmp_path, name="a.py")
    UPDATE.written(tmp_path, right=False, name="b.py")
    (tmp_path / "c.py").write_text("def greet(name): print(name)")
    rows = cli("check", str(tmp_path / "*.py"), "--json", "--jobs", "1").json["results"]
    assert [row["verdict"] for row in rows] == ["pass", "fail", "inconclusive"]
    assert "It defines greet" in rows[2]["report"]["notes"][-1]


def test_a_problem_grants_what_holds_in_it(cli, tmp_path):
    path = PROGRAMS["synonyms, the old API, a dict and a tuple"].written(tmp_path)
    assert cli("check", str(path), "--for", CLIFF).status == 0
    assert (
        cli("check", str(path), "--for", "FrozenLake-v1", "--json").json["verdict"] == "conditional"
    )


def test_a_goal_that_does_not_absorb_is_no_zero_row_to_a_planner():
    assert "zero-terminal-rows" in satisfied_by(CLIFF)
    assert "zero-terminal-rows" not in satisfied_by(CLIFF, planning=True)
    assert "zero-terminal-rows" in satisfied_by("FrozenLake-v1", planning=True)


@pytest.mark.parametrize(("variant", "status"), [("every-visit", 0), ("first-visit", 1), ("x", 2)])
def test_a_variant_can_be_insisted_on(cli, tmp_path, variant, status):
    path = PROGRAMS["a class that trains"].written(tmp_path)
    ran = cli("check", str(path), "--assume", "no-time-limits", "--variant", variant)
    assert ran.status == status


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("over or cut", "over and cut"), ("random.random() <", "random.random() >")],
)
def test_watching_on_our_problem_does_not_acquit_what_the_probes_saw(cli, tmp_path, right, wrong):
    program = PROGRAMS["a table passed in, a schedule and four actions"]
    text = program.text.replace("np.random.rand()", "random.random()").replace(right, wrong)
    assert cli("check", program._replace(text=text).written(tmp_path), "--no-shrink").status != 0


@pytest.mark.parametrize(("right", "status"), [(True, 0), (False, 1)])
def test_a_module_that_cannot_be_bound_is_watched_as_its_script_runs_it(
    cli, tmp_path, right, status
):
    odd = TD._replace(text=TD.text.replace("n_episodes", "rounds"), wrong="-gamma")
    path = odd.written(tmp_path, right, "rules.py")
    (tmp_path / "main.py").write_text(f"from rules import *{RUNS_IT}")
    assert cli("check", path).status == status


@pytest.mark.parametrize(("weight", "status"), [("gamma * (1 - dones[t])", 0), ("gamma", 1)])
def test_a_named_return_is_found_by_what_the_function_takes(cli, tmp_path, weight, status):
    (path := tmp_path / "sums.py").write_text(f"""
def plot(rewards): print(rewards)
def accumulate(rewards, dones, gamma):
    sums = [0.0] * (len(rewards) + 1)
    for t in reversed(range(len(rewards))):
        sums[t] = rewards[t] + {weight} * sums[t + 1]
    return sums[:-1]
""")
    assert cli("check", "discounted-return", str(path), "--no-patch").status == status


def test_the_error_that_ended_a_scripts_own_run_is_named_first(cli, tmp_path):
    (path := tmp_path / "plan.py").write_text("""
import argparse
def value_iteration(env): return env.layout
parser = argparse.ArgumentParser()
parser.add_argument("maze")
value_iteration(parser.parse_args().maze)
""")
    ran = cli("check", str(path), "--json")
    assert ran.json["verdict"] == "inconclusive"
    assert "give them with --args" in ran.json["notes"][0]


@pytest.mark.parametrize(("weight", "status"), [("gamma", 0), ("gamma**2", 1)])
def test_a_module_is_watched_as_a_script_in_another_folder_runs_it(cli, tmp_path, weight, status):
    for folder in ("solvers", "examples"):
        (tmp_path / folder).mkdir()
    (path := tmp_path / "solvers" / "ring.py").write_text(f"""
def settle(pay, gamma):
    V = [0.0] * len(pay)
    for sweep in range(150):
        V = [max(pay[n] + {weight} * V[n] for n in (s - 1, s)) for s in range(len(pay))]
""")
    driver = "from solvers.ring import settle\nsettle([1, 0, 3, 2], 0.8)"
    (tmp_path / "examples" / "go.py").write_text(driver)
    assert cli("check", str(path), "--no-patch").status == status


@pytest.mark.parametrize(
    ("options", "verdict"),
    [((), "conditional"), (("--assume", "zero-terminal-rows"), "pass")],
)
@pytest.mark.slow
def test_a_problem_of_ours_grants_no_assumption(cli, tmp_path, options, verdict):
    path = PROGRAMS["a start state and a first ε of its own"].written(tmp_path)
    path.write_text(path.read_text().replace(" * (not over)", ""))
    ran = cli("check", str(path), "--json", "--no-patch", *options)
    assert (ran.json["shape"], ran.json["verdict"]) == ("watched", verdict)


AGENT = """
class {name}:
    def __init__(self, layout, lr):
        self.q, self.lr = {{s: [0.0, 0.0] for s in layout.cells}}, lr
    def learn(self, state, action, reward, next_state, done):
        ahead = 0 if done else 0.9 * {target}
        self.q[state][action] += self.lr * (reward + ahead - self.q[state][action])
"""
TRAINS_THE_OTHER = """
import random
from ours import Ours
from other import Other
class Hall:
    cells = range(6)
    def step(self, state, action):
        state = max(0, state + 2 * action - 1)
        return state, -1, state == 5
hall = Hall()
agent = Other(hall, 0.5)
for episode in range(60):
    state, done = 0, False
    while not done:
        action = random.randrange(2)
        next_state, reward, done = hall.step(state, action)
        agent.learn(state, action, reward, next_state, done)
        state = next_state
"""


@pytest.mark.slow
@pytest.mark.parametrize(("row", "status"), [("next_state", 0), ("state", 1)])
def test_an_agent_takes_the_place_of_the_one_that_a_notebook_trains(cli, tmp_path, row, status):
    (path := tmp_path / "ours.py").write_text(
        AGENT.format(name="Ours", target=f"max(self.q[{row}])")
    )
    (tmp_path / "other.py").write_text(AGENT.format(name="Other", target="min(self.q[next_state])"))
    cells = [{"cell_type": "code", "source": TRAINS_THE_OTHER}]
    (tmp_path / "train.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    ran = cli("check", str(path), "--json", "--no-patch")
    assert (ran.status, ran.json["notes"][0]) == (
        status,
        "`Ours` was watched as train.ipynb runs Other.",
    )


@pytest.mark.parametrize(("remark", "status"), [("", 0), ("# or the stochastic lake", 1)])
def test_a_planner_may_rely_on_sure_moves_unless_it_is_meant_for_more(
    cli, tmp_path, remark, status
):
    (path := tmp_path / "plan.py").write_text(f"""
import gymnasium
def value_iteration(P, gamma):
    V = [0.0] * len(P)
    for sweep in range(200):
        V = [max(P[s][a][0][2] + gamma * V[P[s][a][0][1]] for a in P[s]) for s in P]
    return V
value_iteration(gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped.P, 0.9)  {remark}
""")
    ran = cli("check", str(path), "--json", "--no-patch", "--no-shrink")
    assert ran.status == status
    assert ("wrong on other models" in ran.json["notes"][0]) == (status == 0)


@pytest.mark.parametrize(("best", "status"), [("max", 0), ("min", 1)])
def test_a_planner_is_found_by_what_it_takes(cli, tmp_path, best, status):
    (path := tmp_path / "plan.py").write_text(f"""
def one_step(P, V, s, gamma):
    return [sum(p * (r + gamma * V[n] * (not end)) for p, n, r, end in P[s][a]) for a in P[s]]
def solve(P, gamma, theta):
    V = [0.0] * len(P)
    while True:
        V, old = [{best}(one_step(P, V, s, gamma)) for s in P], V
        if max(abs(x - y) for x, y in zip(V, old)) < theta:
            return V
""")
    options = "--no-patch", "--no-shrink", "--assume", "discounted", "--assume", "caps-not-reached"
    assert cli("check", "optimal-values", str(path), *options).status == status


@pytest.mark.slow
@pytest.mark.parametrize(("weight", "status"), [("0.8", 0), ("1.1", 1)])
def test_a_function_that_nothing_calls_is_watched_in_its_twins_place(cli, tmp_path, weight, status):
    function = """
def {}(pay):
    V = [0.0] * len(pay)
    for sweep in range(150):
        V = [max(pay[n] + {} * V[n] for n in (s - 1, s)) for s in range(len(pay))]
"""
    text = function.format("value_iteration", 0.8) + function.format("value_iteration_2", weight)
    call = "open('results/log.txt', 'w').close() or value_iteration([1, 0, 3, 2])"
    (path := tmp_path / "plan.py").write_text(text + call)
    assert cli("check", str(path), "--no-patch").status == status
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("best", "status"), [("max", 0), ("min", 1)])
def test_a_class_that_nothing_runs_is_given_the_world_beside_it(cli, tmp_path, best, status):
    (tmp_path / "base.py").write_text("""
class Ring:
    size = 5
    def go(self, s, a): return (s + a) % 5, float((s + a) % 5 == 3)
class Solver:
    def __init__(self, env, gamma):
        self.env, self.gamma, self.v, self.policy = env, gamma, [0.0] * env.size, [1] * env.size
""")
    (path := tmp_path / "plan.py").write_text(f"""
from base import Solver
class PolicyIteration(Solver):
    def worth(self, s, a):
        ahead, reward = self.env.go(s, a)
        return reward + self.gamma * self.v[ahead]
    def policy_evaluation(self):
        for sweep in range(200):
            self.v = [self.worth(s, self.policy[s]) for s in range(5)]
    def iterate(self):
        for lap in range(8):
            self.policy_evaluation()
            self.policy = [{best}((-1, 1), key=lambda a: self.worth(s, a)) for s in range(5)]
""")
    assert cli("check", str(path), "--no-patch").status == status


@pytest.mark.slow
@pytest.mark.parametrize(("script", "verdict"), [("", "conditional"), ("import rules", "pass")])
def test_the_problem_of_its_script_grants_what_a_loop_needs(cli, tmp_path, script, verdict):
    path = PROGRAMS["synonyms, the old API, a dict and a tuple"].written(tmp_path, name="rules.py")
    run = "\nimport gym\nrules.train(gym.make('CliffWalking-v0'), 500)"
    (tmp_path / "main.py").write_text(script and script + run)
    assert cli("check", str(path), "--json", "--no-patch").json["verdict"] == verdict


@pytest.mark.parametrize(("weight", "status"), [("gamma", 0), ("1", 1)])
def test_steps_that_an_imported_base_class_takes_are_seen(cli, tmp_path, weight, status):
    (tmp_path / "base.py").write_text("""
import random
def step(s): return (s2 := s + random.choice((-1, 1))), float(s2 == 5), s2 in (0, 5)
class Walker:
    def walk(self):
        for _ in range(300):
            s, done = 2, False
            while not done:
                s2, reward, done = step(s)
                self.digest((s, reward, s2))
                s = s2
""")
    (tmp_path / "main.py").write_text("from agent import TDZero\nTDZero().walk()")
    (tmp_path / "agent.py").write_text(f"""
from base import Walker
class TDZero(Walker):
    V = [0.0] * 6
    def digest(self, seen, alpha=0.1, gamma=0.9):
        for s, r, s2 in [seen]:
            self.V[s] += alpha * (r + {weight} * self.V[s2] - self.V[s])
""")
    assert cli("check", tmp_path / "agent.py", "--no-patch").status == status


KEEPS_TRACES = """
import numpy as np
class SarsaAgent:
    def __init__(self, env, alpha, gamma, lam):
        shape = env.observation_space.n, env.action_space.n
        self.Q, self.E = np.zeros(shape), np.zeros(shape)
        self.alpha, self.gamma, self.lam = alpha, gamma, lam
    def update(self, state, action, reward, terminated, next_state, next_action):
        later = 0 if terminated else self.gamma * self.Q[next_state, next_action]
        self.E[state, action] += 1
        self.Q += self.alpha * (reward + later - self.Q[state, action]) * self.E
        self.E *= self.gamma * self.lam
"""
CLEARS_TRACES = """
import gymnasium as gym
from agent import SarsaAgent
agent = SarsaAgent(env := gym.make("FrozenLake-v1"), 0.1, 0.9, 0.8)
for _ in range(999):
    agent.E *= {kept}
    s, a, done = env.reset()[0], env.action_space.sample(), False
    while not done:
        s2, r, ended, cut, _ = env.step(a)
        agent.update(s, a, r, ended, s2, a2 := env.action_space.sample())
        s, a, done = s2, a2, ended or cut
"""


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "verdict"), [(0, "pass"), (1, "fail")])
def test_an_agent_may_leave_its_traces_to_its_script(cli, tmp_path, kept, verdict):
    (path := tmp_path / "agent.py").write_text(KEEPS_TRACES)
    (tmp_path / "main.py").write_text(CLEARS_TRACES.format(kept=kept))
    assert cli("check", str(path), "--json", "--no-patch").json["verdict"] == verdict


@pytest.mark.slow
def test_its_script_does_not_excuse_an_agent_that_is_told_of_a_truncation(cli, tmp_path):
    text = KEEPS_TRACES.replace("reward, terminated,", "reward, terminated, truncated,")
    text = text.replace("if terminated", "if terminated or truncated")
    (path := tmp_path / "agent.py").write_text(
        f"{text}        self.E *= not (terminated or truncated)"
    )
    (tmp_path / "main.py").write_text(
        CLEARS_TRACES.format(kept=0).replace("ended, s2", "ended, cut, s2")
    )
    assert cli("check", str(path), "--json", "--no-patch").json["verdict"] == "conditional"


TWO_ACTIONS = """
import random
class Player:
    def __init__(self):
        self.q, self.alpha, self.gamma = {}, 0.1, 0.9
    def action(self, state):
        return random.randrange(2)
    def learn(self, state, action, reward, next_state, terminated):
        best = 0 if terminated else max(self.q.get((str(next_state), a), 0) for a in (0, 1))
        old = self.q.get((str(state), action), 0)
        self.q[str(state), action] = old + self.alpha * (reward + self.gamma * best - old)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("best", "right"), [("max", True), ("min", False)])
def test_an_agent_may_have_its_own_actions_and_words_for_keys(cli, tmp_path, best, right):
    (path := tmp_path / "player.py").write_text(TWO_ACTIONS.replace("max", best))
    assert cli("check", "q-learning", str(path), "--no-patch").status == (0 if right else 1)


@pytest.mark.slow
def test_the_error_that_ended_its_script_is_named(cli, tmp_path):
    (path := tmp_path / "plan.py").write_text("def value_iteration(maze): return maze.layout")
    (tmp_path / "main.py").write_text("import plan\nplan.value_iteration(input())")
    report = cli("check", str(path), "--json").json
    assert report["verdict"] == "inconclusive" and "asks for input" in report["notes"][0]


@pytest.mark.slow
def test_an_environment_has_its_sizes_under_any_usual_name(cli, tmp_path):
    text = KEEPS_TRACES.replace("observation_space.n", "state_size")
    text = text.replace("action_space.n", "action_count") + "        self.E *= not terminated"
    (path := tmp_path / "agent.py").write_text(text)
    assert cli("check", str(path), "--no-patch").status == 0
