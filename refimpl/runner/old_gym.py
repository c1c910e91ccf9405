"""Gymnasium as older course code expects it: named `gym`, with retired ids and the old API."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

from refimpl.runner.errors import Refused
from refimpl.runner.gym_apis import Made, in_either_api, inner_attribute, renewed


def gym_module(name: str) -> Any:
    """What stands for a module of `gym` or `gymnasium`. For one that is gone, its parent does."""
    package, _, inner = name.partition(".")
    setattr(gymnasium.Wrapper, "__getattr__", inner_attribute)  # noqa: B010
    try:
        return _Module(package, import_module(f"gymnasium.{inner}".rstrip(".")))
    except ModuleNotFoundError:
        return gym_module(name.rpartition(".")[0])


class _Module(ModuleType):
    def __init__(self, package: str, real: ModuleType) -> None:
        super().__init__(real.__name__)
        self._package, self._real = package, real

    def __getattr__(self, name: str) -> Any:
        if name == "make":
            return partial(_make, self._package == "gym")
        if name in ("Monitor", "RecordVideo"):
            return lambda env, *_, **__: env
        if name in RETIRED and self._package == "gym":
            return RETIRED[name]
        if name == "registry" and self._package == "gym":
            return _Registry(gymnasium.registry)
        if name == "RecordEpisodeStatistics":
            return partial(_recording, self._package == "gym")
        if name == "register":
            return _register
        if not hasattr(self._real, name):
            if name in ("discrete", "DiscreteEnv"):
                return SimpleNamespace(DiscreteEnv=DiscreteEnv) if name.islower() else DiscreteEnv
            with suppress(ImportError):
                import_module(f"{self.__name__}.{name}")
        found = getattr(self._real, name)
        if self._package == "gym" and gymnasium.Env in getattr(found, "__mro__", ()):
            return in_either_api(found)
        return _Module(self._package, found) if isinstance(found, ModuleType) else found


def _recording(old: bool, env: Any, deque_size: int = 100, **options: Any) -> Any:
    length = options.pop("buffer_length", deque_size)  # its name since Gymnasium 1.0
    return Made(gymnasium.wrappers.RecordEpisodeStatistics(env, length, **options), old, False)


def _register(id: str, entry_point: Any = None, **options: Any) -> None:
    if isinstance(entry_point, str) and entry_point.startswith("gym."):
        entry_point = "gymnasium" + entry_point.removeprefix("gym")
    if "timestep_limit" in options:
        options["max_episode_steps"] = options.pop("timestep_limit")

    def create(**settings: Any) -> Any:
        creator = load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
        return renewed(creator(**settings))

    gymnasium.register(id, create, **{**options, "disable_env_checker": True})


def current_id(id: str) -> str:
    """Today's version of an environment, if this one has been retired."""
    versions = (x for x in gymnasium.registry if x.startswith(id.rpartition("-v")[0] + "-v"))
    return id if id in gymnasium.registry else max(versions, default=id)


def _make(old: bool, id: Any, *arguments: Any, **options: Any) -> Any:
    """A retired id gives today's version, and nothing is rendered."""
    id = current_id(id) if isinstance(id, str) else id
    mode = options.pop("render_mode", None)
    halfway = options.pop("new_step_api", False)
    try:
        return Made(gymnasium.make(id, *arguments, **options), old, halfway, mode)
    except gymnasium.error.Error as error:
        raise Refused(f"it needs the environment {id}: {error}") from None


class OldEnv(gymnasium.Env[Any, Any]):
    """Up to version 0.9, an environment defined `_step` and `_reset`, and Gym called them."""

    def __init_subclass__(cls) -> None:
        for name in ("step", "reset", "seed", "render"):
            if f"_{name}" in vars(cls) and name not in vars(cls):
                setattr(cls, name, vars(cls)[f"_{name}"])


class DiscreteEnv(gymnasium.Env[int, int]):
    """The base class that Gym once had for a model `P` with start probabilities `isd`."""

    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space: Any = gymnasium.spaces.Discrete(nS)
        self.action_space: Any = gymnasium.spaces.Discrete(nA)
        self.s, self.lastaction = self._draw(isd), None

    def reset(self) -> Any:  # type: ignore[override]
        self.s = self._draw(self.isd)
        return self.s

    def step(self, action: Any) -> Any:
        outcomes = self.P[self.s][action]
        chance, self.s, reward, done = outcomes[self._draw([outcome[0] for outcome in outcomes])]
        self.lastaction = action
        return self.s, reward, done, {"prob": chance}

    def _draw(self, chances: Any) -> int:
        return int(np.random.choice(len(chances), p=np.divide(chances, np.sum(chances))))


class _Generator(np.random.Generator):
    """Gym's generators also answered to the names of `RandomState`."""

    randint = np.random.Generator.integers

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)


class _Registry(dict[str, Any]):
    env_specs = gymnasium.registry


RETIRED = {
    "Env": OldEnv,
    "np_random": lambda seed=None: (_Generator(np.random.PCG64(seed)), seed),
    "set_level": lambda _: None,
}
