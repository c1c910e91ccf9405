"""Ends a program's loops once enough has been seen, so that it goes on to what it does next."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from time import process_time
from typing import Any, Self

from refimpl.runner.watch.records import Key, Observation

WRITES = 20  # that cost as much to watch as a step
SECONDS = 1.5  # of processor time, after which a loop has run long enough
EPISODES = 8  # that a loop should reach, even if they take several times the steps
STRETCH = 4
LONGEST = 6000  # steps, to which a run may be stretched
LOOK_EVERY = 64  # laps of a loop that takes no steps
IDLE = 5  # times fewer steps for a loop that learns nothing after one that did, or only repeats
REPEATS = 2  # runs of one method, after which the rest are brief
SWEEP = 120  # values of a setting; more are a schedule
RUNS = 4  # of a loop over runs, which may each be another algorithm


class Halt(BaseException):
    """Ends the watching. It is no `Exception`, so that the program's handlers let it through."""


@dataclass
class Loops:
    """The loops that are running, the innermost last. `steps` are enough for one run."""

    seen: Observation
    steps: int
    retire: Callable[[bool], None]
    judged: frozenset[Key]
    running: list["Loop"] = field(default_factory=list)
    stopped_at: int | None = None
    idle_laps: int = 0
    waiting: tuple[int, float, float] = (-1, 0, 0)  # after which step, since when, and for how long
    ended: Counter[Key] = field(default_factory=Counter)  # runs, by method

    def loop(self) -> "Loop":
        return Loop(self, len(self.seen.steps), len(self.seen.stops), self.seen.written)

    def each(self, _: int, items: Iterable[Any]) -> Iterator[Any]:
        """The items of a loop that is no statement, until enough has been seen."""
        with self.loop() as loop:
            for item in loop.over(items, False):
                if loop.enough():
                    return
                yield item

    def sweep(self, _: int, values: Iterable[Any]) -> Iterable[Any]:
        """The values of a setting, from a third of the way. The first is often 0."""
        first = list(islice(rest := iter(values), SWEEP))
        k = (len(first) + 1) // 3 * (len(first) < SWEEP)
        return chain(first[k:], first[:k], rest)

    def excused(self) -> bool:
        """Whether to pass over the error that is being handled.

        What follows a loop that was stopped often fails for that reason, as a plot of too few
        episodes does, and may stand before another run of training.
        """
        stopped = self.stopped_at == len(self.seen.steps)
        if stopped and self.running and self.running[-1].first_step == self.stopped_at:
            self.running[-1].failed = True  # it may be learning from a record that was cut short
            self.retire(True)
        return stopped or (bool(self.seen.steps) and isinstance(sys.exception(), OSError))

    def idle(self) -> None:
        """Called at each lap that follows no step. If that goes on for long, those loops end."""
        self.idle_laps += 1
        if self.idle_laps % LOOK_EVERY:
            return
        time, since, patience = self.waiting
        if time != len(self.seen.steps):
            self.waiting = len(self.seen.steps), process_time(), SECONDS
        elif process_time() - since > patience:
            self.waiting, self.stopped_at = (time, process_time(), max(patience / 2, 0.2)), time
            for loop in self.running:
                loop.failed |= loop.first_step == time and loop.laps > 1
            self.seen.stops.append(time)
            self.retire(True)

    def position(self) -> tuple["Loop | None", int]:
        return (self.running[-1], self.running[-1].laps) if self.running else (None, 0)


@dataclass(eq=False, slots=True)
class Loop:
    """One execution of a `for` or a `while`."""

    loops: Loops
    first_step: int
    stops: int
    written: int
    laps: int = 0
    resets: int = 0
    length: int | None = None
    whole: bool = False  # nothing but its length ends it
    started: float = 0.0
    failed: bool = False

    def __enter__(self) -> Self:
        self.loops.running.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.loops.running.remove(self)

    def over(self, items: Any, whole: bool) -> Any:
        self.whole = whole and isinstance(items, range)
        self.length = len(items[: sys.maxsize]) if isinstance(items, range) else None
        return items

    def enough(self) -> bool:
        """Called as each lap begins."""
        self.laps += 1
        seen = self.loops.seen
        if not (steps := len(seen.steps) - self.first_step):
            self.loops.idle()
            return self.failed
        if len(seen.stops) > self.stops:
            repeats = (self.length or 0) > RUNS
            return self.laps > (2 if repeats else RUNS) or steps > 2 * RUNS * self.loops.steps
        inside = steps < self.laps + 2  # one episode
        if not inside and seen.written == self.written:  # an evaluation, which spoils no run
            done = steps > self.loops.steps / (IDLE if seen.stops else 1)
            self.loops.stopped_at = len(seen.steps) if done else self.loops.stopped_at
            return done
        if inside and self.whole and seen.written == self.written and steps > self.loops.steps / 2:
            self.loops.stopped_at = len(seen.steps)  # a record of fixed length may as well be short
            return True
        self.started = self.started or process_time()
        self.resets += inside and seen.steps[-1].reset  # one loop may run through many episodes
        patient = (self.resets if inside else self.laps) <= EPISODES
        work = max(steps, (seen.written - self.written) / WRITES)
        spent = max(work / self.loops.steps, (process_time() - self.started) / SECONDS)
        share = 1 / IDLE if self.loops.ended[seen.method] >= REPEATS else 1
        astray = seen.learned[True] <= self.first_step < seen.learned[False]
        if astray or seen.method in self.loops.judged:
            share, patient = 1 / IDLE**2, False
        if spent < share * (max(1, min(STRETCH, LONGEST / self.loops.steps)) if patient else 1):
            return False
        self.loops.ended[seen.method] += 1
        seen.stops.append(len(seen.steps))
        self.loops.stopped_at = len(seen.steps)
        self.loops.retire(False)
        return True
