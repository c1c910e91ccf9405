"""A list of transitions between named states and its settings, which both model formats hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from refimpl.files.names import Place
from refimpl.mdp import Grid
from refimpl.mdp.arrays import Flags, Floats, Ints

COLUMNS = ("state", "action", "next_state", "probability", "reward", "terminated")
BLOCK = 250  # transitions that a reader holds as objects at a time: few enough for the cache


@dataclass
class Settings:
    gamma: float | None = None
    start: list[tuple[str, float]] | None = None
    grid: Grid | None = None


@dataclass
class Transitions:
    """One entry a transition. States and actions are indices into the lists of names."""

    states: list[str]
    actions: list[str]
    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminated: Flags
    place: Place

    @classmethod
    def joined(
        cls, states: list[str], actions: list[str], blocks: list[Any], place: Place
    ) -> "Transitions":
        """From blocks that each hold an array for each of `COLUMNS`."""
        columns = map(np.concatenate, zip(*blocks, strict=True))
        return cls(states, actions, place=place, **dict(zip(COLUMNS, columns, strict=True)))
