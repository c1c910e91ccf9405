"""Code that the command loads runs as it stands, and leaves the world as it was."""

import socket
import sys
from importlib.util import find_spec

import pytest

from refimpl import InputError
from refimpl.oracle.sources import load
from refimpl.runner.isolation import Limits, run_isolated
from refimpl.runner.source import locate, read_source
from tests.batch.submissions import notebook

without_gym = pytest.mark.skipif(bool(find_spec("gym")), reason="an installed gym is left alone")


@pytest.fixture
def course(tmp_path):
    """A course's folder, with a library and results beside the homework's own folder."""
    files = {"hw/config.json": "own", "hw/data/q.txt": "q", "out/marks.csv": "marks"}
    for name, text in {**files, "lib/grid.py": "SIZE = 6\ndef fail(): 1 / 0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "hw" / "linked").symlink_to("../out")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def call(course, body, top=""):
    """What a function with this body returns under the command. No file may change."""
    path = course / "hw" / "mine.py"
    path.write_text(f"import os, sys\n{top}\ndef f():\n    {body}\n")
    before = contents(course)
    try:
        return run_isolated(lambda _: load(f"{path}:f")(), Limits(20), path.parent)
    finally:
        assert contents(course) == before


@pytest.mark.parametrize(
    ("body", "due"),
    [
        ("return open('config.json').read()", "own"),
        ("return open(os.path.dirname(os.path.realpath(__file__)) + '/a', 'w').write('ab')", 2),
        ("os.mkdir('results'); return os.path.isdir('results')", True),
        ("os.remove('data/q.txt'); return os.listdir('data')", []),
        ("sys.path.append('..'); from lib.grid import SIZE; return SIZE", 6),
        ("print('!', file=open(p := '../out/marks.csv', 'a')); return open(p).read()", "marks!\n"),
        ("open('linked/marks.csv', 'w'); return open('linked/marks.csv').read()", ""),
        ("os.rename('../out/marks.csv', 'm'); return os.listdir('../out')", []),
        ("import shutil; shutil.rmtree('../lib'); return os.path.exists('../lib')", False),
        ("return open('../lib/../out/marks.csv', 'w').write('a')", 1),
        ("os.chdir('../out'); return open('marks.csv', 'w').write('a')", 1),
        ("from . import data; from lib import grid; return grid.SIZE", 6),
        ("import tempfile; return tempfile.TemporaryFile().write(b'a')", 1),
    ],
)
def test_it_works_on_a_copy_of_its_folder_and_of_those_around_it(course, body, due):
    assert call(course, body) == due


@pytest.mark.parametrize("change", ["open({!r}, 'w')", "os.remove({!r})", "os.chmod({!r}, 0)"])
def test_a_change_by_an_absolute_path_is_refused(course, change):
    with pytest.raises(InputError, match=r"may not change .*marks\.csv"):
        call(course, change.format(str(course / "out" / "marks.csv")))


def test_a_folder_beyond_the_limit_is_named_and_a_virtual_environment_does_not_count(course):
    (course / "hw" / "venv").mkdir()
    (course / "hw" / "venv" / "pyvenv.cfg").touch()
    (path := course / "hw" / "mine.py").write_text("")
    with (course / "hw" / "venv" / "weights.bin").open("wb") as file:
        file.truncate(2**30)  # sparse
    assert run_isolated(lambda _: 6, Limits(), path.parent) == 6
    (course / "hw" / "venv" / "pyvenv.cfg").unlink()
    with pytest.raises(InputError, match=r"limit of \d+ MB.*weights\.bin.*folder of their own"):
        run_isolated(lambda _: 6, Limits(), path.parent)


@pytest.mark.parametrize(
    "body",
    [
        "import socket; socket.socket().connect(('127.0.0.1', {port}))",
        "import http.client as h; h.HTTPConnection('127.0.0.1', {port}, timeout=1).connect()",
    ],
)
def test_no_connection_is_made(course, body):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(InputError, match="uses the network"):
            call(course, body.format(port=server.getsockname()[1]))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("import subprocess; subprocess.run(['touch', 'x'])", "starts the program touch"),
        ("os.kill(os.getpid(), 9)", "signals a process"),
        ("return int(input('Episodes?'))", "asks for input"),
        ("import absent.nn as nn; nn.Linear(1)", "needs absent.nn.*No module named 'absent'"),
        ("from absent import SIZE; return SIZE * 2", "needs absent"),
        ("from math import tau, nothing; return nothing()", "needs nothing, which math does not"),
        ("import tkinter; return tkinter.Canvas().coords(1)[0] > 0", "result of tkinter"),
        ("import gymnasium; gymnasium.make('Absent-v0')", "needs the environment Absent-v0"),
    ],
)
def test_what_it_needs_and_cannot_have_is_named(course, body, words):
    with pytest.raises(InputError, match=words):
        call(course, body)


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("from time import sleep", "sleep(999); input('Press Enter')"),
        ("", "os.system(f'touch {os.path.realpath(\"linked\")}/x')"),
        ("import math, absent", "math.exp(0)"),
        ("from absent import Net\nclass A(Net): pass", "assert not isinstance(A, Net)"),
        ("try:\n    import absent\nexcept ImportError:\n    absent = None", "assert not absent"),
        ("import matplotlib.pyplot as plt", "_, (a, b) = plt.subplots(2); a.plot(); plt.pause(99)"),
        ("from torch.utils.tensorboard import SummaryWriter", "SummaryWriter().add_scalar('r', 1)"),
        (
            "from numba import njit",
            "assert njit(cache=True)(lambda: 6)() == njit(lambda: 6)() == 6",
        ),
        ("from tkinter import *", "Canvas(Tk(), anchor=NW).pack()"),
        ("import tkinter as tk\nclass A(tk.Tk): pass", "A().title('maze'); A().mainloop()"),
        ("import pygame, cv2", "[*pygame.event.get()]; assert cv2.waitKey(0) & 255 != 113"),
        ("sys.modules['tqdm'] = None\nfrom tqdm import trange", "assert sum(trange(4)) == 6"),
        ("from tqdm.notebook import tqdm", "assert list(tqdm(k for k in (1, 2))) == [1, 2]"),
        ("import subprocess\nsubprocess.run(['touch', 'x'])\nsys.exit()", "pass"),
        ("import numpy as np", "np.zeros(2, np.int) + np.Inf"),
    ],
)
def test_what_it_can_do_without_is_passed_over(course, top, body):
    assert call(course, f"{body}; return 6", top) == 6


def test_a_helper_is_usable_though_it_imports_what_is_missing(course):
    (course / "hw" / "tools.py").write_text(
        "import absent, matplotlib\nmatplotlib.use('TkAgg')\ndef six(): return 6"
    )
    assert call(course, "return six()", "from tools import six") == 6


@without_gym
@pytest.mark.parametrize("name", ["FrozenLake-v0", "Taxi-v2", "Taxi-v3", "CliffWalking-v0"])
def test_old_gym_and_its_retired_ids_work(course, name):
    top = f"import gym\nenv = gym.make({name!r}, render_mode='human').env"
    body = "env.seed(0); s = env.reset(); env.render(); t, r, done, _ = env.step(0); "
    assert call(course, body + "return t in [o[1] for o in env.P[s][0]] and t < env.nS", top)


@without_gym
def test_each_file_gets_the_api_that_it_is_written_for(course):
    (course / "hw" / "older.py").write_text("def go(e):\n    s, r, d, _ = e.step(2)\n    return s")
    top = "import gym, older\nenv = gym.make('FrozenLake-v1', is_slippery=False)"
    body = "s, _ = env.reset(); t, _, _, _, _ = env.step(2); return s, t, older.go(env)"
    assert call(course, body, top) == (0, 1, 2)  # two steps to the right


@without_gym
def test_a_model_built_on_gyms_discrete_base_class_steps(course):
    top = "from gym.envs.toy_text import discrete\nP = {1: {0: [(1.0, 0, 6, True)]}}"
    body = "env = discrete.DiscreteEnv(2, 1, P, [0, 1]); return env.reset(), env.step(0)[:3]"
    assert call(course, body, top) == (1, (0, 6, True))


def test_a_frame_maps_back_to_the_users_own_file_cell_and_line_in_edited_text(course):
    path = course.resolve() / "hw" / "work.ipynb"
    path.write_text(notebook("import sys; sys.path.append('../lib')", "1"))
    source = read_source(path).edited("\n!pip install a \\\n  b\nimport grid\n%time grid.fail()", 2)

    def places(_):
        module = source.module(main=True)
        with pytest.raises(ZeroDivisionError) as raised:
            for statement in source.statements:
                statement.run(module)
        assert sys.modules["__main__"] is module
        return [locate(e.frame.code.raw.co_filename, e.lineno + 1) for e in raised.traceback[-2:]]

    helper = course.resolve() / "lib" / "grid.py"
    assert run_isolated(places, Limits(), path.parent) == [(path, 5, 2), (helper, 2, None)]


def test_a_wrapper_shows_the_attributes_of_what_it_wraps(course):
    top = "import gymnasium as gym\nclass Shown(gym.Wrapper): pass"
    body = "env = Shown(gym.make('FrozenLake-v1')); return env.nrow, len(env.P), hasattr(env, 'no')"
    assert call(course, body, top) == (4, 16, False)


CORRIDOR = """
class Corridor(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(3)
    def reset(self): return gym.utils.seeding.np_random(0)[0].randint(1)
    def step(self, a): return a - 1, 0, False, {}
gym.logger.set_level(40)
gym.envs.register('Corridor-v0', Corridor, max_episode_steps=9)
assert 'Corridor-v0' in gym.envs.registry.env_specs
"""


@without_gym
@pytest.mark.parametrize(
    "made",
    [
        "gym.Wrapper(gym.make('FrozenLake-v1', is_slippery=False))",
        "gym.wrappers.TimeLimit(gym.make('FrozenLake-v1', is_slippery=False).env, 9)",
        "gym.envs.toy_text.FrozenLakeEnv(is_slippery=False)",
        "gym.make('Corridor-v0')",
        "gym.make('Corridor-v0').unwrapped",
    ],
)
def test_the_old_api_holds_however_the_environment_is_made(course, made):
    top = f"import gym\n{CORRIDOR}\nenv = {made}"
    assert call(course, "s = env.reset(); t, _, _, _ = env.step(2); return s, t", top) == (0, 1)


@without_gym
def test_the_new_step_api_of_gym_0_25_comes_with_the_old_reset(course):
    top = "import gym\nenv = gym.make('FrozenLake-v1', is_slippery=False, new_step_api=True)"
    assert call(course, "s = env.reset(); t, _, _, _, _ = env.step(2); return s, t", top) == (0, 1)


def test_what_python_has_retired_works(course):
    top = "import random\nfrom collections import Iterable"
    body = "return random.sample({3: 0}.keys(), 1), isinstance([], Iterable)"
    assert call(course, body, top) == ([3], True)


def test_a_frame_of_integers_widens_to_take_a_fraction(course):
    top = "import pandas as pd\nQ = pd.DataFrame(0, index=[0], columns=['up'])"
    assert call(course, "Q.loc[0, 'up'] += 0.5; return Q.ix[0, 'up']", top) == 0.5


def test_an_import_may_start_at_the_root_of_a_repository(course):
    path = course / "hw" / "data" / "deep.py"
    path.write_text("from lib.grid import SIZE\ndef f(): return SIZE")
    assert run_isolated(lambda _: load(f"{path}:f")(), Limits(20), path.parent) == 6


def test_pictures_and_statistics_are_kept_as_in_older_gymnasium(course):
    top = "import gymnasium as gym\nenv = gym.make('FrozenLake-v1', render_mode='rgb_array')"
    body = "kept = gym.wrappers.RecordEpisodeStatistics(env, deque_size=7).return_queue; "
    assert call(course, body + "return kept.maxlen, env.render().ndim", top) == (7, 3)
