"""Logs the answers of a program's environment, and adds noise to their rewards."""

import inspect
import re
import sys
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from enum import Enum
from functools import cache
from random import Random
from types import FrameType
from typing import Any, NamedTuple, Self

import numpy as np

from refimpl.runner.errors import is_users
from refimpl.runner.watch import names
from refimpl.runner.watch.choices import Choices
from refimpl.runner.watch.loops import Halt, Loops
from refimpl.runner.watch.outcomes import (
    FLAGS,
    items_of,
    number_in,
    read_outcome,
    replaced,
    reward_among,
)
from refimpl.runner.watch.records import Choice, Key, Noise, Observation, Plan, Step
from refimpl.runner.watch.rewrite import UNUSED, Returns, Site
from refimpl.runner.watch.values import NUMBERS, PLAIN, attributes, callers, flat, unwrapped

FEW = 30  # steps, which may be calls that only look like one
LOOSE = 500  # rewards set for each step taken, or with none, after which no more are expected


class Reward(float):
    """Computes as the noisy reward, and compares as the program's own, so its branches hold."""

    own: Any  # a number, or a member of an enum of numbers

    @classmethod
    def of(cls, noisy: float, own: Any) -> Self:
        reward = cls(noisy)
        reward.own = own
        if isinstance(own, Enum):
            vars(reward).update(name=own.name, value=cls.of(noisy, own.value))
        return reward

    def __hash__(self) -> int:
        return hash(self.own)

    def __bool__(self) -> bool:
        return bool(self.own)

    def __eq__(self, other: Any) -> Any:
        return self.own == other

    def __ne__(self, other: Any) -> Any:
        return self.own != other

    def __lt__(self, other: Any) -> Any:
        return self.own < other

    def __le__(self, other: Any) -> Any:
        return self.own <= other

    def __gt__(self, other: Any) -> Any:
        return self.own > other

    def __ge__(self, other: Any) -> Any:
        return self.own >= other


class Move(NamedTuple):
    """A call that took an action and gave no reward. It is `alone` if its lap had no other."""

    lap: tuple[Any, int]
    alone: bool
    before: dict[Hashable, Hashable]
    action: Key
    given: Key
    choice: Choice | None
    result: Key

    def fill(self, step: Step) -> None:
        step.before, step.action = self.before, self.action
        step.given, step.choice = self.given, self.choice


class Steps:
    """A step is a call that returns a reward. With `inline`, so is setting a variable `reward`."""

    def __init__(
        self, seen: Observation, sites: list[Site], returns: Returns, loops: Loops, plan: Plan
    ) -> None:
        self.seen, self.sites, self.loops, self.plan = seen, sites, loops, plan
        self.returns = returns
        self.random = Random(plan.seed)
        self.choices = Choices(seen, Random(plan.seed + 2), plan.edges)
        self.rank = 0  # of the call in progress: a step's own helpers are not steps
        self.moved: Move | None = None
        self.prices: set[int] = set()  # the sites of the look-ups that were steps
        self.reset: list[Any] = []  # what resets have returned since the last step
        self.last: tuple[Any, ...] = (None, None, None, None)  # its loop, lap, site and frame

    def call(self, site: int, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        _, _, name, results, _ = self.sites[site]
        if name in self.returns and not (
            len(results) > 1 and any(map(names.REWARD.fullmatch, results))
        ):
            results = self.returns[name]
        rank, outer, count = _rank(name), self.rank, len(self.seen.steps)
        if not rank:
            result = function(*args, **kwargs)
            if not outer and (result is not None or names.NEW_EPISODE.fullmatch(name)):
                agents = result is None or any(map(names.ACTION.fullmatch, results[:1]))
                self.reset.append((name, None if agents else flat(result)))
            return result
        code = getattr(function, "__code__", None)
        learns = any(isinstance(value, Reward) for value in args)
        rewarded = any(map(names.REWARD.fullmatch, results))
        if (
            learns
            or rank < outer
            or (rank == 1 and not (rewarded and code and is_users(code.co_filename)))
        ):
            return function(*args, **kwargs)
        owner = getattr(function, "__self__", None)
        given = dict(zip(_parameters(function), args, strict=False)) | kwargs
        before = _variables(given) | _variables(attributes(unwrapped(owner)), ".")
        action, state = _action_and_rest(given)
        choice = self.choices.latest  # before the environment tosses coins of its own
        stateless = not (count and self.seen.steps[-1].next_state)
        named = _named(sys._getframe(1)) if stateless else (None, None)  # the call may change them
        pays = action is not None and (rank == 3 or rewarded)
        self.rank = rank if rank > 1 and pays and results != UNUSED else outer
        try:
            result = function(*args, **kwargs)
        finally:
            self.rank = outer
        items = items_of(result, results)
        if len(self.seen.steps) > count:
            return result
        standard = len(items) > 3 and not (code and is_users(code.co_filename))
        if (paying := 1 if standard and rank == 3 else reward_among(items, rank)) is None:
            if rank > 1 and action and any(results) and any(map(names.ACTION.fullmatch, given)):
                lap = self.loops.position()
                alone = not self.moved or self.moved.lap != lap
                if alone and self.moved and state == self.moved.result != self.moved.given:
                    self._pass_over(self.moved, sys._getframe(1))
                self.moved = Move(lap, alone, before, action, state, choice, flat(result))
            return result
        if isinstance(items[paying][1], Reward):  # it was only remembered, as by a model
            return result
        if state and self._repeats(state, action, items[paying][1]):
            last = self.seen.steps[-1]
            return replaced(result, paying, Reward.of(last.reward, items[paying][1]))
        step = self._begin(site, sys._getframe(1))
        step.before, step.action, step.given, step.choice = before, action, state, choice
        read_outcome(step, items[:paying], items[paying + 1 :])
        if step.next_state is None:
            step.named = named
            self._join_move(step)
        return replaced(result, paying, self._pay(step, items[paying][1]))

    def reward(self, site: int, value: Any) -> Any:
        """A program that sets its own reward after a step is judged on that reward."""
        if isinstance(value, Reward) or not isinstance(value, NUMBERS):
            return value
        name, frame = self.sites[site].name, sys._getframe(1)
        loop, lap, source, stepped = self.last
        plain = names.PLAIN_REWARD.fullmatch(name)
        if stepped is frame and (loop, lap) == self.loops.position():
            results = self.sites[source].results
            paid = filter(names.REWARD.fullmatch, results)
            total = not set(paid).isdisjoint(self.sites[site].results)  # as in `reward += r`
            if name in results or (plain and not total):
                if not self.plan.inline and value != self.seen.steps[-1].reward:
                    self.seen.meddling["reward"] = self.sites[site].line
                return self._pay(self.seen.steps[-1], value)
        elif self.plan.inline and plain and self.loops.running:
            outer = loop in self.loops.running[:-1] and loop.laps == lap and stepped is frame
            if outer and not self.seen.steps[-1].own_reward and not self._learned():
                self.seen.steps.pop()  # it was only the `reward = 0` before an episode's loop
            step = self._begin(site, frame)
            step.named = _named(frame)
            self._join_move(step)
            return self._pay(step, value)
        elif plain:
            return self._loose(value)
        return value

    def price(self, site: int, value: Any) -> Any:
        """Where nothing else is a step, looking up a reward is, after chance has had a part."""
        steps = self.seen.steps
        if not isinstance(value, NUMBERS) or (steps and self.last[2] not in self.prices):
            return value
        if steps and self.last[:2] == self.loops.position():  # it is looked up again
            same = value == steps[-1].own_reward
            return Reward.of(steps[-1].reward, value) if same else value
        if not (self.choices.drawn and self.loops.running):
            return value
        if not self.plan.inline:
            return self._loose(value)
        self.prices.add(site)
        step = self._begin(site, frame := sys._getframe(1))
        step.named = _named(frame)
        return self._pay(step, value)

    def target(self, site: int, value: Any) -> Any:
        """The first term of a target stands for the reward, where nothing else has."""
        lap = self.loops.position()
        moved = self.moved if self.moved and self.moved.lap == lap else None
        if isinstance(value, Reward) or not isinstance(value, NUMBERS) or self.last[:2] == lap:
            return value
        if not (moved or (self.choices.drawn and self.sites[site].learns)):
            return value
        if not self.plan.inline:
            return self._loose(value)
        self._join_move(step := self._begin(site, frame := sys._getframe(1)))
        step.next_state, step.named = moved.result if moved else None, _named(frame)
        if not moved and (ahead := _plain(frame, names.PLAIN_NEXT_STATE)[0]):
            step.given, step.action, step.next_state = step.named[0] or (), step.named[1], ahead
        return self._pay(step, value)

    def _join_move(self, step: Step) -> None:
        """A reward belongs to the one move that came before it in the same lap."""
        moved, self.moved, tossed = self.moved, None, step.choice
        if moved and moved.lap == self.loops.position() and moved.alone:
            moved.fill(step)
            self.choices.latest = None if tossed is step.choice else tossed  # Sarsa's next action

    def _pass_over(self, move: Move, frame: FrameType) -> None:
        """A lap that moved on and worked out no target is a step too, and lacks its update."""
        loop, lap = move.lap
        if move.alone and self.last[:2] == (loop, lap - 1) and self.last[3] is frame:
            earlier, self.last = self.seen.steps[-1], (loop, lap, *self.last[2:])
            if earlier.next_state == move.given:
                move.fill(step := Step(earlier.caller, False, False, next_state=move.result))
                self.seen.steps.append(step)
                self._pay(step, earlier.own_reward)

    def _loose(self, value: Any) -> Any:
        """A reward outside any step. After many, it is time to watch in the other way."""
        if len(self.seen.steps) < FEW:
            self.seen.loose_rewards += 1
            moves = self.moved is None and any(s.results and _rank(s.name) == 3 for s in self.sites)
            if self.seen.loose_rewards == LOOSE * max(len(self.seen.steps), 1) and not moves:
                raise Halt
        return value

    def _begin(self, site: int, frame: FrameType) -> Step:
        loop, lap = self.loops.position()
        earlier, _, source, stepped = self.last
        # An episode's loop may be in a function, which is called again or takes turns with another.
        turn = earlier and earlier not in self.loops.running and stepped is not frame
        again = loop is not earlier and bool(self.plan.inline or site == source or turn)
        resets = [result for name, result in self.reset if names.NEW_EPISODE.fullmatch(name)]
        caller = tuple((f.f_code.co_filename, f.f_lineno) for f in callers(frame))[
            self.plan.inline :
        ]
        afresh = len(self.seen.steps) == max(self.seen.stops, default=0)  # as another run begins
        step = Step(caller, bool(resets) or afresh, again)
        step.start = next(filter(None, [*(x for _, x in self.reset), *resets][::-1]), None)
        step.choice, self.choices.latest = self.choices.latest, None
        self.choices.drawn = False
        self.reset, self.last = [], (loop, lap, site, frame)
        self.seen.steps.append(step)
        return step

    def _repeats(self, state: Key, action: Key | None, reward: Any) -> bool:
        """Whether the last step is asked for again, as in `step(s, a)[0]` and `step(s, a)[1]`."""
        if self.last[:2] != self.loops.position() or not self.seen.steps or reward is None:
            return False
        last = self.seen.steps[-1]
        same = (last.given, last.action, last.own_reward) == (state, action, reward)
        return same and self.last[0] is not None and not self._learned()

    def _learned(self) -> bool:
        """Whether a table of values has changed since the last step."""
        tables = (table for table in self.seen.tables if table.holds_values)
        return any(len(self.seen.steps) in table.settings for table in tables)

    def _stays(self, step: Step) -> bool:
        earlier = step.start if step.begins else self.seen.steps[-2].next_state
        return step.next_state in (step.given, (earlier or ())[: len(step.next_state or ())])

    def _pay(self, step: Step, value: Any) -> Any:
        if value is None:
            return None
        own = step.reward = step.own_reward = float(number_in(value))
        if step.terminated and not own and self._stays(step):
            return value  # a terminal state's row stays zero only while it pays nothing
        if self.plan.noise is Noise.ALL:
            # Below zero on average, so that a greedy agent is not drawn into a loop.
            step.reward += self.random.uniform(-0.5, 0.25)
        elif self.plan.noise is Noise.PAID and (own or step.terminated):
            step.reward = (own or 1) * self.random.uniform(0.5, 1.5)
        if step.reward == own:
            return value
        if isinstance(value, (Enum, *NUMBERS)):
            return Reward.of(step.reward, value if isinstance(value, Enum) else own)
        (boxed := copy(value)).value = Reward.of(step.reward, own)
        return boxed


@cache
def _rank(name: str) -> int:
    """How surely a function of this name is a step. A reset has 0."""
    if names.STEP.fullmatch(name):
        return 3
    return 2 if names.MOVE.fullmatch(name) else 0 if names.RESET.fullmatch(name) else 1


def _parameters(function: Any) -> Sequence[str]:
    code = getattr(function, "__code__", None)
    own = code.co_varnames[inspect.ismethod(function) : code.co_argcount] if code else ()
    return own or ("action",)


def _variables(values: Any, prefix: str = "") -> dict[Hashable, Hashable]:
    return {
        (prefix + name, k): part
        for name, value in values.items()
        if not prefix or type(value) in PLAIN or _is_small(value)
        for k, part in enumerate(flat(value))
    }


def _named(frame: FrameType) -> tuple[Key | None, Key | None]:
    state, action = _plain(frame, names.PLAIN_STATE, names.PLAIN_ACTION)
    return state, action


def _plain(frame: FrameType, *kinds: re.Pattern[str]) -> list[Key | None]:
    """The value of the variable in reach that is named most plainly as each of these."""
    own = frame.f_locals
    near = {**attributes(own.get("self")), **own}
    found = (names.likeliest(kind, tuple(near)) for kind in kinds)
    return [None if name is None else flat(near[name]) for name in found]


def _is_small(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return len(value) <= 4
    return isinstance(value, np.generic | np.ndarray) or "state" in type(value).__name__.lower()


def _action_and_rest(given: dict[str, Any]) -> tuple[Key | None, Key]:
    """The argument that is named like an action, or else the last one, and the others."""
    plain = [n for n, x in given.items() if names.ACTION.fullmatch(n) or not isinstance(x, FLAGS)]
    action = next(filter(names.ACTION.fullmatch, plain), plain[-1] if plain else None)
    rest = flat([given[name] for name in plain if name != action])
    return None if action is None else flat(given[action]), rest
