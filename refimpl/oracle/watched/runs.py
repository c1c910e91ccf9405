"""A run of training as a textbook table and its transitions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from refimpl.algorithms import Trait, having
from refimpl.experience import Transition
from refimpl.runner.watch.records import Key, Step, Table

UNKNOWN = 0  # the state that stands for every row that could not be identified
(DYNA,), (DOUBLE,) = having(Trait.PLANNING), having(Trait.SEVERAL_TABLES)


class Change(NamedTuple):
    """A write, by state and action. One that is not `learned` only sets a value."""

    s: int
    a: int
    new: float
    site: int
    learned: bool


@dataclass(frozen=True, eq=False)
class Run:
    """One reading.

    Attributes:
        start: The table at first, a row a state. A row that could not be identified is NaN.
        cells: The program's own index of each entry.
        changes: The writes after each transition.
        times: The number of each transition's step, among all that were `observed`.
        sure: Whether the index is certain enough to convict on.
        apart: A step does not begin where the last one ended, so no next action is seen.
        cap: The length at which the loop leaves an episode of its own accord, or 0.
        reward: The variable that the rewards are read from, if not from the environment.
        recalls: For a planning update, the earlier transitions that it may repeat.
        partners: With two tables, the state that stands for each one's row in the other table.
        source: The reading that it is made from, in which the changes have their true times.
    """

    table: Table
    has_actions: bool
    start: list[list[float]]
    cells: list[list[Key | None]]
    transitions: tuple[Transition, ...]
    changes: list[list[Change]]
    times: list[int]
    observed: Sequence[Step] = ()
    sure: bool = True
    apart: bool = False
    cap: int = 0
    reward: str = ""
    recalls: Mapping[int, list[int]] = field(default_factory=dict)
    partners: Mapping[int, int] = field(default_factory=dict)
    source: "Run | None" = None

    @property
    def method(self) -> str | None:
        """The algorithm that Q-learning's update amounts to in this reading, if it is another."""
        return DOUBLE if self.partners else DYNA if self.recalls else None

    @cached_property
    def taken(self) -> dict[int, set[int]]:
        """The actions that were ever taken in each state."""
        taken = defaultdict[int, set[int]](set)
        for step in self.transitions:
            taken[step.state].add(step.action)
        return taken

    @cached_property
    def last_visits(self) -> list[int]:
        """For each transition, the last one before it that began in its next state."""
        latest, found = dict[int, int](), []
        for t, step in enumerate(self.transitions):
            found.append(latest.get(step.next_state, t))
            latest[step.state] = t
        return found

    @cached_property
    def closing(self) -> set[int]:
        """The statements that update only at a termination, where another does within episodes."""
        sites = {False: set[int](), True: set[int]()}
        for step, changes in zip(self.transitions, self.changes, strict=True):
            sites[step.terminated].update(change.site for change in changes if change.learned)
        return sites[True] - sites[False] if sites[False] else set()

    @cached_property
    def first_change(self) -> int:
        return next((t for t, changes in enumerate(self.changes) if changes), 0)

    @cached_property
    def rounding(self) -> float:
        """The error of a program that rounds its values to a few decimals, or to float16."""
        noisy = all(round(step.reward, 6) != step.reward for step in self.transitions[:20])
        values = [c.new for changes in self.changes[:300] for c in changes if c.learned]
        digits = next((k for k in range(6) if all(round(x, k) == x for x in values)), 0)
        if noisy and digits > 1:
            return 10.0**-digits
        with np.errstate(over="ignore"):
            halves = any(x % 1 for x in values) and np.array_equal(np.array(values, "f2"), values)
        largest = (abs(c.new) for changes in self.changes for c in changes)
        return 2 * float(np.finfo(np.float16).eps) * max(largest) if noisy and halves else 0

    @cached_property
    def wait(self) -> int:
        """The steps that an episode usually takes before its first update, or 0 if all of them."""
        waits, waited, learned = Counter[int](), 0, False
        for step, changes in zip(self.transitions, self.changes, strict=True):
            waited += 1
            if not (learned or step.ended) and any(change.learned for change in changes):
                waits[waited], learned = waits[waited] + 1, True
            if step.ended:
                waited, learned = 0, False
        return max(waits, key=waits.__getitem__, default=0)

    def settings(self, t: int) -> Mapping[str, float]:
        """The variables named like settings, as they stood at the write after transition `t`."""
        return self.table.settings.get(self.times[t] + 1, {})

    def entry(self, s: int, a: int) -> str:
        """An entry as the program would write it."""
        cell = self.cells[s][a]
        return f"{self.table.name}[{'?' if cell is None else ', '.join(map(repr, cell))}]"
