"""Has a function or class watched on a problem of ours, where the probes cannot judge it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from refimpl.errors import InputError
from refimpl.oracle.algorithms import CONTROL
from refimpl.oracle.binding import agents, bound
from refimpl.oracle.binding.stepwise import Pupil
from refimpl.oracle.candidate.signature import parameters_of
from refimpl.runner.guard import Stopped
from refimpl.runner.loading import defining
from refimpl.runner.source import Source
from refimpl.runner.statements import Statement

PROBLEM = "FrozenLake-v1"
EPISODES = 400
SETTINGS = {
    "episodes": EPISODES,
    "alpha": 0.3,
    "gamma": 0.9,
    "epsilon": 0.6,
    "lam": 0.7,
    "n": 3,
    "seed": 0,
}
# Only steps that are taken in the file's own code are watched, so these lines count as part of it.
DRIVER = """
import gymnasium as _gymnasium
from refimpl.oracle.sources.rehearsal import rehearse as _rehearse
class _Stage(_gymnasium.Wrapper):
    def reset(self, **options):
        self.over = False
        return self.env.reset(**options)
    def step(self, action):
        assert not self.over, "it called step after the episode had terminated"
        outcome = self.env.step(action)
        self.over = outcome[2]
        return outcome
_rehearse({name}, {algorithm!r}, {binding!r}, _Stage, {ends_at_start})
"""


@dataclass(frozen=True)
class Rehearsal(Source):
    """The statements that define `name`, and then a call of it.

    With `ends_at_start`, a termination names the start state, whose row does not stay zero.
    """

    name: str
    algorithm: str
    binding: Mapping[str, str]
    ends_at_start: bool = False

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        text = DRIVER.format_map({**vars(self), "binding": dict(self.binding)})
        own = defining(Source(self.path, self.cells), self.name)
        return (*own, *Source(self.path, {None: text}).statements)


class _EndingAtStart(gymnasium.Wrapper[Any, Any, Any, Any]):
    def step(self, action: Any) -> Any:
        state, reward, terminated, truncated, info = self.env.step(action)
        return 0 if terminated else state, reward, terminated, truncated, info


def rehearse(
    code: Any, algorithm: str, binding: Mapping[str, str], stage: Any, ends_at_start: bool
) -> None:
    """Code that cannot be given an environment may make its own."""
    try:
        adapter = bound(code, algorithm, binding)
    except InputError:
        code()
        return
    env: Any = gymnasium.make(PROBLEM)
    n_states, n_actions = env.observation_space.n, env.action_space.n
    offered = {
        **SETTINGS,
        "env": (world := stage(_EndingAtStart(env) if ends_at_start else env)),
        "n_states": n_states,
        "n_actions": n_actions,
        "initial": np.zeros((n_states, n_actions) if algorithm in CONTROL else n_states),
        "policy": np.full((n_states, n_actions), 1 / n_actions),
    }
    asked = {p.name: offered[p.name] for p in parameters_of(adapter) if p.name in offered}
    with suppress(Stopped):  # its table is watched, so it need not be found afterwards
        if isinstance(made := adapter(**asked), Pupil):  # it chooses no actions
            agents.play(world, EPISODES, _actor(made, n_actions), made.observe, True)


def _actor(pupil: Pupil, n_actions: int) -> Callable[[int], Any]:
    """An agent that is not told what actions there are must not be shown others than its own."""
    told = {"env", "n_actions", "actions", "table"}.intersection(pupil.bound.taken())
    own = [getattr(x, name) for x in pupil.agent for name in agents.choosers(type(x))]
    return own[0] if own and not told else lambda _: np.random.randint(n_actions)
