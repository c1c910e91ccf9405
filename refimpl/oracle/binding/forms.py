"""The forms in which code expects its environment, states, table and policy, and gives a table."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np

from refimpl.oracle.candidate.answers import read_table
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.converters import OldGymEnv
from refimpl.runner.guard import Stopped

SIDE = 3  # of the square in which states lie as coordinates: few grids are smaller
APIS = ("gymnasium", "old-gym", "three-items", "old-reset")
LABELS: dict[str, Callable[[int], Hashable]] = {
    "numbers": int,
    "coordinates": lambda state: divmod(state, SIDE),
    "strings": str,
}
SETS: dict[str, Callable[[list[Any]], Any]] = {  # of states or of actions
    "list": list,
    "space": lambda items: gymnasium.spaces.Discrete(len(items)),
    "count": len,
}


class World(gymnasium.Env[Any, int]):
    """An environment in the code's API and with its kind of state, under all the usual names."""

    def __init__(self, env: Any, api: str, labels: Sequence[Hashable]) -> None:
        self._env, self._api, self._labels = env, api, labels
        self._inner = env if api in ("gymnasium", "old-reset") else OldGymEnv(env)
        self._sizes = Sizes(len(labels), int(env.action_space.n))
        self.env, self.action_space = self, env.action_space

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sizes if hasattr(self._sizes, name) else self._inner, name)

    def __deepcopy__(self, _: object) -> "World":
        return self

    def reset(self, **options: Any) -> Any:
        state, info = self._env.reset(**options)
        return (self._labels[state], info) if self._api == "gymnasium" else self._labels[state]

    def step(self, action: int) -> Any:
        state, *rest = self._inner.step(action)
        return (self._labels[state], *rest)[: 3 if self._api == "three-items" else None]

    def render(self, *_: object, **__: object) -> None:
        """There is nothing to draw."""


class Sizes:
    """An environment that has only its sizes, under each name that code looks for."""

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.n_states, self.observation_space = n_states, gymnasium.spaces.Discrete(n_states)
        self.n_actions, self.action_space = n_actions, gymnasium.spaces.Discrete(n_actions)

    def __getattr__(self, name: str) -> Any:
        if (role := role_of(name)) not in ("n_states", "n_actions"):
            raise AttributeError(f"the environment has no attribute {name!r}")
        return vars(self)[role]


def model_env(P: Any) -> Sizes:
    """What a planner reads from an environment."""
    env = Sizes(len(P), len(P[0]))
    vars(env).update(P=P, env=env, unwrapped=env)
    return env


def _pairs(table: Any, labels: Sequence[Hashable]) -> dict[Any, float]:
    return {(s, a): x for s, row in zip(labels, table, strict=True) for a, x in enumerate(row)}


TABLES: dict[str, Callable[[Any, Sequence[Hashable]], Any]] = {
    "array": lambda table, _: table,
    "dict": lambda table, labels: dict(zip(labels, table, strict=True)),
    "lists": lambda table, _: table.tolist(),
    "dict-of-pairs": lambda table, labels: defaultdict(float, _pairs(table, labels)),
    "dict-of-dicts": lambda table, labels: {
        label: dict(enumerate(row)) for label, row in zip(labels, table, strict=True)
    },
}


def _draw(chances: Any) -> int:
    return int(np.searchsorted(np.cumsum(chances)[:-1], np.random.random(), side="right"))


POLICIES: dict[str, Callable[[dict[Hashable, Any]], Any]] = {
    "probabilities": lambda rows: np.array(list(rows.values())),
    "function-to-action": lambda rows: lambda state: _draw(rows[state]),
    "function-to-probabilities": lambda rows: rows.__getitem__,
    "actions": lambda rows: np.argmax(list(rows.values()), axis=1),
    "dict-of-dicts": lambda rows: {state: dict(enumerate(row)) for state, row in rows.items()},
}


def epsilon_greedy(epsilon: float) -> Callable[..., int]:
    """A policy for a control loop, which passes it the table and the state among other things."""

    def policy(*arguments: Any) -> int:
        table = next(x for x in arguments if isinstance(x, np.ndarray | Mapping))
        row = table[next(x for x in arguments if isinstance(x, Integral))]
        explores = np.random.random() < epsilon
        return int(np.random.randint(len(row)) if explores else np.argmax(row))

    return policy


def numbered(table: Any, labels: Sequence[Hashable]) -> Any:
    """The rows of these states, by number. A table of fixed size may have more."""
    if hasattr(table, "loc"):
        table = dict(zip(table.index, table.to_numpy(), strict=True))
    if not isinstance(table, Mapping):
        with suppress(IndexError, TypeError, ValueError):
            array = np.asarray(table)
            return np.array([array[label] for label in labels])  # type: ignore[call-overload]
        return table
    numbers = {key: state for state, label in enumerate(labels) for key in (str(label), label)}
    rows: dict[Any, Any] = {}
    for key, value in table.items():
        if key in numbers:
            rows[numbers[key]] = value
        elif isinstance(key, tuple) and key[-1] is not None:
            states = [numbers[part] for part in (key[0], key[:-1]) if part in numbers]
            rows |= {(state, key[-1]): value for state in states}
    # With both kinds of key, it was handed a dict of the other kind, and `get` found nothing there.
    return rows if len(set(map(type, rows))) < 2 else None


def as_table(answer: Any, labels: Sequence[Hashable], shape: tuple[int, ...]) -> Any:
    """The answer as an array, or None if it is no table of this shape."""
    with suppress(Stopped):
        return read_table(numbered(answer, labels), shape)
    return None
