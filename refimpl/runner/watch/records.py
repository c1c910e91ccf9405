"""What watching a program gives: plain data, with no opinion on whether it is right."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from refimpl.runner.statements import Place
from refimpl.runner.watch.names import is_values

Key = tuple[Hashable, ...]  # a state, an action or an index, flattened into plain values


class Noise(Enum):
    """Which rewards are made to differ from all others, so that no mistake hides behind a zero."""

    ALL = auto()
    PAID = auto()  # those that are not zero, and an episode's last; each keeps its sign
    NONE = auto()


@dataclass(frozen=True)
class Plan:
    """How to watch.

    Attributes:
        edges: Reach the ends of Gymnasium's episodes, and both sides of ε, sooner than it would.
        inline: The environment is no function: each setting of a variable `reward` is a step,
            and so is a target that follows a move which gave no reward.
        steps: Enough for one run of training.
        seconds: Of processor time for the whole program, after which it is stopped where it is.
        focus: The file whose learning matters. Runs that learn in another are cut very short.
        judged: So are the runs of these methods, as a `Table` names them.
    """

    seed: int = 0
    noise: Noise = Noise.ALL
    edges: bool = True
    inline: bool = False
    familiar_ends: bool = False  # a termination names a state that the program has acted in
    steps: int = 1500
    seconds: float = 8.0
    focus: Path | None = None
    judged: frozenset[Key] = frozenset()


class Choice(NamedTuple):
    """The random event that decided an action: a coin, or a draw with weights.

    Attributes:
        side: How the coin fell, or whether the draw gave one of the likeliest actions.
        maximum: The site of the call such as `argmax` that came next, or else of the last before.
        epsilon: The variable named like ε that the coin was tossed against.
        bare: It was compared as ε or 1 - ε, and not as a factor of some schedule.
        forced: The watcher decided how the coin fell.
        again: Another coin came before it since the last step.
        looked: A call such as `argmax` came after the coin, and before any other draw.
        draw: The site of the first random draw after the coin.
        weighted: For a draw with weights, the position drawn and those of the likeliest.
    """

    site: int
    side: bool
    maximum: int | None
    epsilon: float | None = None
    bare: bool = False
    forced: bool = False
    again: bool = False
    looked: bool = False
    draw: int | None = None
    weighted: tuple[int, Key] | None = None


@dataclass(slots=True)
class Step:
    """One answer of the environment.

    Attributes:
        caller: The lines that led to the call. Training and evaluation differ in it.
        reset: A reset came before it. `relooped` is the same for a new pass of the loop around it.
        before: The call's arguments and its object's attributes, among which the state may be.
        given: Its arguments other than the action.
        named: Where no next state is returned, the variables named like the state and the action.
        start: What the reset before it returned.
        reward: As the program got it, with the noise. `own_reward` is without.
        terminated: None if the environment has no flag for it.
        mask: `info["action_mask"]`, which marks the legal actions of the next state.
    """

    caller: tuple[Any, ...]
    reset: bool
    relooped: bool
    before: dict[Hashable, Hashable] = field(default_factory=dict)
    given: Key = ()
    named: tuple[Key | None, Key | None] = (None, None)
    start: Key | None = None
    action: Key | None = None
    next_state: Key | None = None
    reward: float = 0.0
    own_reward: float = 0.0
    terminated: bool | None = None
    truncated: bool = False
    mask: Key | None = None
    choice: Choice | None = None

    @property
    def begins(self) -> bool:
        return self.reset or self.relooped


class Write(NamedTuple):
    """One entry of a table changed, when `time` steps had been taken. A new one has no `old`."""

    time: int
    cell: Key
    old: float | None
    new: float
    site: int
    number: int  # of the writes to all tables before it


@dataclass
class Table:
    """A collection of numbers that the program changes.

    Attributes:
        learned: A statement moves its entries by a step size.
        after: The last time before it appeared at which another was stored in, unlogged or by
            the same statement.
        final: Each entry as it was last. Of a large array, only the rows that changed.
        rest: What the other entries hold, or NaN if they differ.
        settings: By the time of a write, the variables in sight that are named like a setting.
        numbers: All numbers in sight of one write, the nearest first.
        switches: The flags and functions that were passed to the functions that write it.
        titles: The names of those functions and of their classes, then the words in sight, quoted.
        method: All in sight that may choose the algorithm. Runs that agree in it are repeats.
        shares_rows: Several of its rows are one object.
        tail: How many parts its last index has, as an action such as `(0, -1)` has two.
    """

    name: str
    learned: bool = False
    after: int = 0
    writes: list[Write] = field(default_factory=list)
    final: dict[Key, float] = field(default_factory=dict)
    rest: float = 0.0
    settings: dict[int, dict[str, float]] = field(default_factory=dict)
    numbers: list[tuple[str, float]] = field(default_factory=list)
    switches: Key = ()
    titles: list[str] = field(default_factory=list)
    method: Key = ()
    shares_rows: bool = False
    tail: int = 1

    @property
    def holds_values(self) -> bool:
        return is_values(self.name, self.learned)


@dataclass
class Observation:
    """One run of a program.

    Attributes:
        sites: The place of each statement that a `Write` or a `Choice` refers to.
        written: How many writes were logged.
        method: That of the table of values that was written last.
        learned: When values were last written by the file in focus (True), and by any other.
        loose_rewards: How often a reward was set or read before any step was taken.
        rounded: The site of each store of a fraction in a table of values that holds integers.
        stops: The times at which a loop was made to stop.
        halted: It was stopped where it was, before its last run of training had ended.
        errors: What went wrong in the top-level statements that did not finish.
        meddling: What was done to its environment, beyond the noise, in words.
    """

    steps: list[Step] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    sites: dict[int, Place] = field(default_factory=dict)
    written: int = 0
    method: Key = ()
    learned: Counter[bool] = field(default_factory=Counter)
    loose_rewards: int = 0
    rounded: list[int] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)
    halted: bool = False
    errors: list[str] = field(default_factory=list)
    meddling: dict[str, Any] = field(default_factory=dict)
