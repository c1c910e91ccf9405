"""Which build of the loop a run is handed to, and with what budget and random numbers."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from refimpl import InputError, fast, learn
from refimpl.convergence.probes import ladder, triangle
from refimpl.fast import flat
from refimpl.learners import Training, builds
from refimpl.learners.sampler import Sampler
from refimpl.step_sizes import Schedule


def test_prefetching_gives_the_generators_own_numbers_and_puts_back_the_rest():
    generator, stream = np.random.default_rng(0), np.random.default_rng(0).random(3002).tolist()
    for start, stop in ((0, 0), (0, 3000), (3000, 3001)):
        with builds.prefetched(generator) as draws:
            assert [next(draws) for _ in range(start, stop)] == stream[start:stop]
    assert generator.random() == stream[3001]


@pytest.fixture
def handed(monkeypatch):
    """The stretches that each build is given. Stand-ins count them, in episodes of 1,000 steps."""
    calls = []

    def count(build, sampler, steps, last_step, last_episode, draws):
        calls.append((build, steps))
        end = sampler.steps + steps
        sampler.steps = min(end, 1000 * last_episode) if last_episode > 0 else end
        sampler.episodes = sampler.steps // 1000

    def build(name):
        def run(method, steps, *arguments, room=None):
            # A trace list takes a new entry and its rotated head; a full table may be pending.
            assert room is None or room >= 2 * steps + method.__self__.first_pair[-1]
            count(name, method.__self__, steps, *arguments)

        return run

    monkeypatch.setattr(fast, "available", lambda: True)
    monkeypatch.setattr(Sampler, "run", lambda *arguments: count("plain", *arguments))
    monkeypatch.setattr(flat, "run", build("flat"))
    compiled = SimpleNamespace(run=build("numba"))
    monkeypatch.setitem(sys.modules, "refimpl.fast.compiled", compiled)
    monkeypatch.setattr(fast, "compiled", compiled, raising=False)
    return calls


class Own(Schedule):
    pass


def custom(visit):
    return 0.1


FLAT = 1000 + triangle().n_pairs
LONG = 2_000_000


@pytest.mark.parametrize(
    ("settings", "stretches"),
    [
        ({"steps": 0}, []),
        ({"episodes": 0}, []),
        ({"steps": FLAT - 1}, [("plain", FLAT - 1)]),
        ({"steps": FLAT}, [("flat", FLAT)]),
        ({"steps": LONG - 1}, [("flat", LONG - 1)]),
        ({"steps": LONG}, [("numba", LONG)]),
        ({"steps": 2**22 + 1}, [("numba", 2**22), ("numba", 1)]),
        ({"steps": LONG, "compiled": False}, [("flat", LONG)]),
        ({"steps": LONG, "record": True}, [("flat", LONG)]),
        ({"steps": LONG, "alpha": custom, "epsilon": 0.1}, [("flat", LONG)]),
        ({"steps": LONG, "alpha": 0.1, "epsilon": custom}, [("flat", LONG)]),
        ({"steps": LONG, "alpha": Own(1)}, [("flat", LONG)]),
        ({"steps": 1, "compiled": True}, [("numba", 1)]),
        ({"steps": 1, "episodes": 1, "compiled": True}, [("numba", 1)]),
        ({"episodes": 1}, [("plain", FLAT)]),
        ({"episodes": 3}, [("plain", FLAT), ("flat", FLAT), ("flat", 2 * FLAT)]),
        ({"episodes": LONG, "steps": 5}, [("plain", 5)]),
        ({"episodes": LONG, "steps": LONG}, [("numba", LONG)]),
    ],
)
def test_a_build_is_started_only_for_a_run_that_repays_it(handed, settings, stretches):
    learn(triangle(), "sarsa", **settings)
    assert handed == stretches


def test_a_run_of_many_episodes_is_compiled_once_it_proves_long(handed):
    learn(triangle(), "sarsa", episodes=5000)
    assert handed[-1][0] == "numba"
    assert LONG <= sum(steps for _, steps in handed[:-1]) < 2 * LONG


def test_copying_a_large_table_is_spread_over_a_longer_stretch(handed, monkeypatch):
    monkeypatch.setattr(builds, "STRETCH", 1)
    learn(triangle(), "sarsa", steps=400, compiled=True)
    assert handed == [("numba", 64 * 6), ("numba", 16)]


@pytest.mark.parametrize(("episodes", "budget"), [(1, 10**7), (20_000, 1000 * 20_000)])
def test_episodes_alone_get_the_documented_budget_of_steps(episodes, budget, monkeypatch):
    given = []
    monkeypatch.setattr(builds, "run", lambda sampler, steps, *_: given.append(steps))
    learn(triangle(), "sarsa", episodes=episodes)
    assert given == [budget]


def test_only_the_steps_of_this_call_count(handed):
    run = Training(triangle(), "sarsa").advance(LONG * 5)
    handed.clear()
    run.advance(5).advance(episodes=1)
    assert handed == [("plain", 5), ("plain", FLAT)]


def test_without_numba_nothing_is_compiled(handed, monkeypatch):
    monkeypatch.setattr(fast, "available", lambda: False)
    learn(ladder(), "sarsa", steps=LONG)
    assert handed == [("flat", LONG)]
    with pytest.raises(InputError, match="needs the fast extra"):
        learn(ladder(), "sarsa", steps=1, compiled=True)
