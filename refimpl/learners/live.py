"""A live Gymnasium environment as a world for the sampler. It needs no model."""

import math
from itertools import product
from typing import Any

from refimpl.errors import InputError, require_count
from refimpl.mdp import MDP
from refimpl.mdp.simulator import Draws


class LiveWorld:
    """Numbers the observations of a Discrete space, or of a tuple of them in row-major order."""

    def __init__(self, env: Any, max_steps: int | None) -> None:
        if max_steps is not None:
            require_count("max_steps", max_steps, least=1)
        self.env, self.max_steps = env, max_steps
        space = env.observation_space
        self.composite = isinstance(getattr(space, "spaces", None), tuple)
        parts = space.spaces if self.composite else [space]
        observations = product(*(_values(part, "observation") for part in parts))
        self.states = {key: state for state, key in enumerate(observations)}
        self.actions = _values(env.action_space, "action")
        self.seeded = False
        self.clock = 0

    def blank_model(self) -> MDP:
        """A model with the same states and actions, against which to check tables and policies."""
        row = [[(1.0, 0, 0.0, True)]] * len(self.actions)
        return MDP.from_table([row] * len(self.states), gamma=0.0)

    def reset(self, draws: Draws) -> int:
        seed = None if self.seeded else int(next(draws) * 2**32)
        self.seeded, self.clock = True, 0
        return self._state(self.env.reset(seed=seed)[0])

    def step(self, state: int, action: int, draws: Draws) -> tuple[int, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.env.step(self.actions[action])
        if not math.isfinite(reward):
            raise InputError(f"state {state}, action {action}: the reward is {reward}")
        self.clock += 1
        # A terminal observation is never looked up, and may lie outside the space.
        next_state = self._state(observation, state if terminated else None)
        truncated = truncated or self.clock == self.max_steps
        return next_state, float(reward), bool(terminated), bool(truncated)

    def _state(self, observation: Any, default: int | None = None) -> int:
        key = tuple(map(int, observation)) if self.composite else (int(observation),)
        state = self.states.get(key, default)
        if state is None:
            raise InputError(f"the observation {observation!r} is outside the observation space")
        return state


def _values(space: Any, kind: str) -> range:
    if not (hasattr(space, "n") and hasattr(space, "start")):
        raise InputError(f"a table needs a Discrete {kind} space, not {space}")
    return range(int(space.start), int(space.start + space.n))
