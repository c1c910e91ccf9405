"""The sampler's loop as written, flattened and compiled: they agree."""

import pickle
from array import array
from dataclasses import asdict, dataclass

import gymnasium
import numpy as np
import pytest

from refimpl import MDP, fast, learn
from refimpl.learners import ALGORITHMS, Training, builds
from refimpl.learners.one_step import ExpectedSarsa
from refimpl.policies import EpsilonGreedy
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
    monkeypatch.setattr(builds, "WORTH_FLATTENING", 10**9)
    as_written = learn(RAGGED, name, episodes=60, max_steps=30)
    monkeypatch.setattr(builds, "WORTH_FLATTENING", 100)
    monkeypatch.setattr("refimpl.learners.training.WORTH_COMPILING", 400)
    mixed = learn(RAGGED, name, episodes=60, max_steps=30)
    assert mixed.steps > 1000
    assert asdict(mixed.sampler) == asdict(as_written.sampler)


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=needs_numba)])
def test_a_large_model_is_packed_and_sampled_alike(compiled, monkeypatch):
    listed = learn(RAGGED, "sarsa", steps=2000)
    monkeypatch.setattr("refimpl.mdp.simulator.LONG", len(RAGGED.reward))
    packed = learn(RAGGED, "sarsa", steps=2000, compiled=compiled)
    assert [type(run.sampler.world.reward) for run in (listed, packed)] == [list, array]
    assert np.array_equal(pickle.loads(pickle.dumps(packed)).table, listed.table)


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


@pytest.mark.parametrize(
    ("owner", "method"), [(ExpectedSarsa, "value"), (EpsilonGreedy, "expectation")]
)
def test_a_method_that_is_patched_after_a_first_run_takes_effect(owner, method, monkeypatch):
    """With every state worth 7, and α = 1, each pair is worth its reward and 0.5 × 7."""
    loop = MDP.from_table([[[(1.0, 0, 1.0, False)], [(1.0, 0, 2.0, False)]]], gamma=0.5)
    monkeypatch.setattr("refimpl.learners.training.WORTH_COMPILING", 2001)
    learn(loop, "expected-sarsa", steps=2000, alpha=1)
    monkeypatch.setattr(owner, method, lambda *_: 7)
    for steps in (2000, 2001):
        assert learn(loop, "expected-sarsa", steps=steps, alpha=1).table.tolist() == [[4.5, 5.5]]
