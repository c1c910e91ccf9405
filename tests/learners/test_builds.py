"""The sampler's loop as written, flattened and compiled: when each runs, and that they agree."""

import sys
from dataclasses import asdict, dataclass
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from refimpl import InputError, fast, learn
from refimpl.convergence.probes import ladder, triangle
from refimpl.fast import flat
from refimpl.learners import ALGORITHMS, Training, builds
from refimpl.learners.sampler import Sampler
from refimpl.problems import load, random_mdp
from refimpl.step_sizes import Schedule, harmonic, polynomial, rescaled_linear
from tests.learners.histories import RAGGED

ONLINE = [name for name in ALGORITHMS if not name.startswith("batch")]
MODELS = {
    "ragged": RAGGED,
    "sure outcomes, with ties": load("zhao-path"),
    "rows too long to unroll": random_mdp(12, 11, 10, gamma=0.9),
}
needs_numba = pytest.mark.skipif(not fast.available(), reason="needs the fast extra")


def settings_of(name, variety):
    """Between them, the varieties take each branch that flattening decides beforehand."""
    algorithm = ALGORITHMS[name]
    settings = {"max_steps": 30, "exploring_starts": variety != 1, "initial": 1}
    if name in ONLINE:
        settings["alpha"] = [polynomial(0.7), 0.25, rescaled_linear(3)][variety]
    if algorithm.values_actions:
        settings["epsilon"] = [polynomial(0.3), 0.2, harmonic()][variety]
    flags = algorithm.settings & {"replacing", "first_visit"}
    return {**settings, **dict.fromkeys(flags, variety == 1)}


def state_after(model, name, settings, **build):
    """All that a run holds, after stops in mid-episode and at the ends of episodes."""
    run = Training(model, name, **settings).advance(701, **build).advance(7, compiled=False)
    return asdict(run.advance(episodes=5, **build).advance(11, finish=True, **build).sampler)


def flattening(monkeypatch):
    monkeypatch.setattr(builds, "WORTH_FLATTENING", -(10**9))


@pytest.mark.parametrize(("variety", "model"), [*enumerate(MODELS)])
@pytest.mark.parametrize("name", ALGORITHMS)
def test_flattened_runs_are_identical_to_the_last_bit(name, variety, model, monkeypatch):
    run = MODELS[model], name, settings_of(name, variety)
    as_written = state_after(*run)
    flattening(monkeypatch)
    assert state_after(*run) == as_written


@needs_numba
@pytest.mark.parametrize("name", ONLINE)
def test_compiled_runs_are_identical_to_the_last_bit(name, monkeypatch):
    monkeypatch.setattr(builds, "STRETCH", 1)  # so that state crosses many returns to Python
    variety = ONLINE.index(name) % 3
    run = [*MODELS.values()][variety], name, settings_of(name, variety)
    assert state_after(*run, compiled=True) == state_after(*run, compiled=False)


@pytest.mark.parametrize("name", ["q-learning", "td-lambda"])
def test_a_run_that_moves_up_through_the_builds_draws_the_same_numbers(name, monkeypatch):
    as_written = learn(RAGGED, name, episodes=60, max_steps=30)
    monkeypatch.setattr(builds, "WORTH_FLATTENING", 100)
    monkeypatch.setattr("refimpl.learners.training.WORTH_COMPILING", 400)
    mixed = learn(RAGGED, name, episodes=60, max_steps=30)
    assert mixed.steps > 1000
    assert asdict(mixed.sampler) == asdict(as_written.sampler)


@dataclass
class OwnSchedule:
    scale: float

    def __call__(self, visit):
        return self.scale / visit


class Halved(Schedule):
    def at(self, n):
        return super().at(n) / 2


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (RAGGED, {"record": True}),
        (RAGGED, {"alpha": OwnSchedule(0.5), "epsilon": lambda visit: 1 / visit}),
        (RAGGED, {"alpha": Halved(1, power=1), "epsilon": Halved(1)}),
        (RAGGED, {"policy": RAGGED.uniform_policy()}),
        (gymnasium.make("Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3"), {"gamma": 1}),
    ],
)
def test_a_users_own_parts_are_called_by_the_flat_loop(problem, settings, monkeypatch):
    as_written = learn(problem, "expected-sarsa", steps=300, **settings).table
    flattening(monkeypatch)
    assert np.array_equal(learn(problem, "expected-sarsa", steps=300, **settings).table, as_written)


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
        return lambda method, *arguments, room=0: count(name, method.__self__, *arguments)

    monkeypatch.setattr(fast, "available", lambda: True)
    monkeypatch.setattr(Sampler, "run", lambda *arguments: count("plain", *arguments))
    monkeypatch.setattr(flat, "run", build("flat"))
    compiled = SimpleNamespace(run=build("numba"))
    monkeypatch.setitem(sys.modules, "refimpl.fast.compiled", compiled)
    monkeypatch.setattr(fast, "compiled", compiled, raising=False)
    return calls


def custom(visit):
    return 0.1


FLAT = 10_000 + triangle().n_pairs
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
        ({"steps": LONG, "alpha": Halved(1)}, [("flat", LONG)]),
        ({"steps": 1, "compiled": True}, [("numba", 1)]),
        ({"episodes": 1}, [("plain", FLAT)]),
        ({"episodes": 30}, [("plain", FLAT), ("flat", FLAT), ("flat", 2 * FLAT)]),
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
