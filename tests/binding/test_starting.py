"""Scripts that need a command line, an answer, a file or a window before they train."""

import pytest

from tests.watched.watching import CORRIDOR

LIBRARY = CORRIDOR.removesuffix("train()\n").replace("def train(", "def train(size, ")
STARTS = {
    "an argument that argparse requires": (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('mode', choices=['play', 'train'])\n"
        "parser.add_argument('--size', type=int, required=True)\n"
        "if (given := parser.parse_args()).mode == 'train': train(given.size)"
    ),
    "a command in the README": "import sys\nif sys.argv[1] == 'go on': train(sys.argv[2])",
    "a file in the folder above": "train(open('data/size.txt').read())",
    "a timer": "import tkinter\nroot = tkinter.Tk()\nroot.after(9, train, 5)\nroot.mainloop()",
    "a button": (
        "from tkinter import *\nsize = IntVar(value=5)\n"
        "Button(text='Start', command=lambda: train(size.get() > 0))\nTk().mainloop()"
    ),
    "a thread": "import threading\nthreading.Thread(target=train, args=[5], daemon=True).start()",
    "a window that is never closed": (
        "import pygame\nif pygame.event.poll().type == pygame.QUIT: raise SystemExit\ntrain(5)"
    ),
}
QUICK = ("a command in the README",)
IN_WINDOW = """
import tkinter
canvas = tkinter.Canvas()
walker = canvas.create_oval(0, 0, 9, 9)
def step(s, a):
    canvas.coords(walker, 10 * s, 0, 10 * s + 9, 9)
    canvas.move(walker, 10 if a else -10 * (s > 0), 0)
    s2 = int(canvas.coords(walker)[0]) // 10
    return s2, float(s2 == 4), s2 == 4
train(5)
"""


def script(folder, start, right=True):
    """It cannot be called without its script, which alone gives `size` its meaning."""
    text = LIBRARY.replace("    Q = ", "    assert size\n    Q = ")
    (folder / "code").mkdir(exist_ok=True)
    (path := folder / "code/walk.py").write_text(
        (text if right else text.replace("max(Q[s2])", "min(Q[s2])")) + start
    )
    return str(path)


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[pytest.mark.slow] * (x not in QUICK)) for x in STARTS]
)
def test_a_script_is_started_as_its_author_would(cli, tmp_path, name):
    readme = "Run `python walk.py <mode>`:\r\n\r\n    $ python3 code/walk.py 'go on' 5 # é\r\n"
    (tmp_path / "README.md").write_bytes(readme.encode("cp1252"))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/size.txt").write_text("5")
    assert cli("check", script(tmp_path, STARTS[name])).status == 0
    assert cli("check", script(tmp_path, STARTS[name], right=False)).status == 1


@pytest.mark.slow
def test_an_environment_may_keep_its_state_on_a_canvas(cli, tmp_path):
    assert cli("check", script(tmp_path, IN_WINDOW)).status == 0


def test_arguments_and_answers_can_be_given(cli, tmp_path):
    start = "import sys\nif sys.argv[1:] == ['-m', 'a b']: input('Enter'); train(input() == 'yes')"
    path = script(tmp_path, start)
    unanswered = cli("check", path, "--args", "-m 'a b'", "--json")
    assert unanswered.json["verdict"] == "inconclusive"
    assert "--input" in " ".join(unanswered.json["notes"])
    assert cli("check", path, "--args", "-m 'a b'", "--input", "yes").status == 0


def test_arguments_that_cannot_be_split_are_bad_input(cli, tmp_path):
    assert cli("check", script(tmp_path, ""), "--args", "'open").status == 2


@pytest.mark.slow
@pytest.mark.parametrize(("lake", "verdict"), [("FrozenLake-v0", "pass"), ("My-v0", "conditional")])
def test_a_function_is_granted_what_holds_in_the_problem_of_its_file(cli, tmp_path, lake, verdict):
    (path := tmp_path / "rule.py").write_text(f"""
def make(): return gym.make("{lake}")
def q_learning(Q, state, action, reward, next_state, terminated, alpha, gamma):
    Q[state, action] += alpha * (reward + gamma * Q[next_state].max() - Q[state, action])
""")
    assert cli("check", str(path), "--json").json["verdict"] == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("default", "verdict"), [(0.9, "pass"), (0.1, "fail")])
def test_a_high_epsilon_may_be_the_chance_of_being_greedy(cli, tmp_path, default, verdict):
    (path := tmp_path / "agent.py").write_text(f"""
import numpy as np
def q_learning(env, episodes, alpha, gamma, epsilon={default}):
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    for _ in range(episodes):
        s, over = env.reset()[0], False
        while not over:
            a = Q[s].argmax() if np.random.rand() < epsilon else np.random.randint(Q.shape[1])
            s2, r, ended, cut, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * Q[s2].max() * (not ended) - Q[s, a])
            s, over = s2, ended or cut
    return Q
""")
    assert cli("check", str(path), "--json").json["verdict"] == verdict


@pytest.mark.slow
def test_a_file_whose_algorithms_are_mostly_unseen_does_not_pass(cli, tmp_path):
    others = "".join(
        f"def {name}(world, walls):\n    while True: world.step(walls.pop())\n"
        for name in ("sarsa", "monte_carlo")
    )
    path = script(tmp_path, f"{others}train(5)")
    assert cli("check", path, "--json").json["verdict"] == "inconclusive"
    assert cli("check", "q-learning", path).status == 0
