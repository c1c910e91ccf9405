"""Follows a program's loops: in the program itself to find sweeps, and in a copy to probe one."""

import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from time import process_time
from types import FrameType, FunctionType
from typing import Any, Self

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.runner.planning.parked import Parked
from refimpl.runner.planning.probes import Probe
from refimpl.runner.planning.rewrite import Site
from refimpl.runner.planning.sweeps import Ending, Sweep, Tables, changed, swept, tables_in_sight
from refimpl.runner.planning.tables import Policy, Slot, follow, plain, reachable
from refimpl.runner.watch.loops import Halt
from refimpl.runner.watch.names import setting_named
from refimpl.runner.watch.values import NUMBERS, callers

LOOKS = 6  # at one loop, while nothing changes in it
SETTLING = 200  # laps between two looks at whether its values still get anywhere
MOST_RUNS, MOST_REPEATS = 8, 3
SLOW_SECONDS = 0.1  # for one sweep, beyond which it is thinned
KEPT = (1, 7, 49, 343, 2401)  # the laps that a thinned loop over states still makes
PLAY_SECONDS = 0.3  # for a loop that plays episodes and plans nothing
PLANNER = re.compile(r"(?!.*(print|plot|show|draw|test|save))\w*(value|policy)_?iter\w*", re.I)


class Loop:
    """One execution of a `for` or a `while`."""

    laps, started, change = 0, 0.0, math.inf
    ran_out = holds = stalled = finished = halted = thinned = False
    sweep: Sweep | None = None
    early: Parked | None = None  # the program as it stood when the first lap began
    values: Floats | None = None
    before: Tables | None = None
    chosen: dict[int, Any]  # the policies as they were when it began

    def __init__(self, watcher: "Watcher", site: int, frame: FrameType) -> None:
        self.watcher, self.site, self.frame = watcher, site, frame

    def __enter__(self) -> Self:
        self.watcher.running.append(self)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.halted = error is Halt
        self.watcher.ended(self, error is None)

    def lap(self) -> bool:
        """Called as each lap begins. True ends the loop."""
        self.laps += 1
        if self.watcher.probe:
            return self.watcher.probed(self)
        return (not self.watcher.sweeping and self.watcher.watched(self)) or bool(
            self.sweep and self.watcher.noted(self)
        )

    def goes_on(self) -> bool:
        probe = self.watcher.probe
        return bool(probe and self.laps <= probe.unbroken and self is not self.watcher.target)

    def may_stop(self) -> bool:
        """A probe notes that the sweep would stop, and goes on until it has its new values."""
        watcher, probe = self.watcher, self.watcher.probe
        if not probe or probe.choosing or self not in (watcher.target, watcher.around):
            return True
        probe.answer.stopped |= self is watcher.target
        return False


class Watcher:
    index = np.s_

    def __init__(self, sites: list[Site]) -> None:
        self.sites, self.running, self.sweeps = sites, list[Loop](), list[Sweep]()
        self.looks = Counter[object]()
        self.understood: set[str] = set()  # the functions within which a sweep ran
        self.doubts: dict[str, tuple[list[Loop], Tables]] = {}
        self.sweeping: Loop | None = None
        self.policies: dict[int, Any] = {}
        self.informed: dict[int, bool] = {}
        self.latest: Ending | None = None
        self.slow: set[str] = set()  # what the thinned loops go over
        self.looked = 0.0  # when it last spent time of its own
        self.probe: Probe | None = None  # this and the rest are set only in a copy
        self.parked: Parked
        self.target: Loop
        self.around: Loop | None = None

    def loop(self, site: int) -> Loop:
        return Loop(self, site, sys._getframe(1))

    def chose(self, site: int, policy: Any) -> None:
        """Keep a policy that is written during a sweep, or by code that uses the last values."""
        if site not in self.informed and not self.probe:
            frame, ending = sys._getframe(1), self.latest
            used = _with_helpers(self.sites[site].words, frame)
            self.informed[site] = bool(self.sweeping) or bool(
                ending and any(route[0] in used for route in ending.copies(frame))
            )
        wanted = site in self.probe.choosing if self.probe else self.informed[site]
        if wanted and isinstance(policy, dict | list | np.ndarray):
            self.policies[site] = policy

    def pause(self, last: bool) -> None:
        """Between top-level statements, a copy answers unless its policies are still to come."""
        if self.probe and (last or self.probe.choosing <= self.policies.keys()):
            self.parked.answer(self._chosen() if self.probe.choosing else None)

    def _chosen(self) -> dict[int, Policy]:
        return {site: plain(policy) for site, policy in self.policies.items()}

    def skips(self, loop: Loop) -> bool:
        """Once a first sweep proves slow, all loops over the same states leave most of them out."""
        states = self.sites[loop.site].states
        if not (states in self.slow or self.probe or self.sweeping):
            loop.started = loop.started or process_time()
            late = process_time() > max(loop.started, self.looked) + SLOW_SECONDS
            if late and loop.laps > KEPT[1]:
                first = (x for x in self.running if x.laps == 1 and x.before and not x.holds)
                self.slow.update(states for x in first if not self.sites[x.site].states)
        for outer in self.running if states in self.slow else ():
            outer.thinned = not self.sites[outer.site].states
        return states in self.slow and loop.laps not in KEPT

    def returning(self) -> bool:
        own = [loop for loop in reversed(self.running) if loop.frame is sys._getframe(1)]
        if not all(loop.may_stop() for loop in own):
            return False
        for loop in own:
            self.ended(loop, True)
        return True

    def paid(self, reward: Any, discounted: bool) -> Any:
        if not (self.probe and self.probe.bonus and isinstance(reward, (*NUMBERS, np.ndarray))):
            return reward
        self.probe.answer.discounts_reward |= discounted
        return reward + self.probe.bonus

    def equations(self, a: Any, b: Any) -> tuple[Any, Any, Any, bool]:
        """M and c of the sweep v = c + M v that solves a v = b, its start, and if it settles."""
        solution, sign = np.linalg.solve(a, b), np.sign(np.trace(a))
        flow = np.eye(len(a)) - sign * np.asarray(a)
        if abs(np.linalg.eigvals(flow)).max() > 0.9995:
            return flow, b, solution, False
        return flow, sign * np.asarray(b), 0 * solution, True

    def storing(self, site: int, holder: Any, index: Any) -> None:
        assert self.probe
        if not (self.probe.tables or self.probe.choosing):
            self.probe.storing(site, holder, index, [(x.site, x.laps) for x in self.running])

    def close(self) -> None:
        """Give the policies that were chosen since a sweep last began to the loop that ran it."""
        if self.latest:
            self.latest.policies = self._chosen()
        self.latest, self.policies, self.informed = None, {}, {}

    def watched(self, loop: Loop) -> bool:
        """Look at the first two laps of a loop that repeats. End one that only plays episodes."""
        site = self.sites[loop.site]
        if loop.holds or not site.repeats:
            return False
        if loop.laps > 2:
            loop.started = loop.started or (site.plays and process_time())
            return site.plays and process_time() > loop.started + PLAY_SECONDS
        around = self.running[-2] if len(self.running) > 1 else None
        known = [x for x in self.sweeps if around and (x.site, x.around) == (loop.site, around)]
        if loop.laps == 1 and any(sweep.site == loop.site for sweep in self.sweeps):
            self.close()  # what it chooses now is for another run, followed or not
            for outer in self.running[:-1]:
                outer.holds = True
        if loop.laps == 2:
            self._forget(loop)
            self._examine(loop)
        elif known:
            self._begin(loop, known[0])
        elif "reset" not in site.words and self.looks[key := _key(loop)] < LOOKS:
            self.looks[key] += 1
            loop.before = tables_in_sight(loop.frame) if len(self.sweeps) < MOST_RUNS else {}
            loop.chosen = deepcopy(self.policies)
            if loop.before and site.stops:
                loop.early = self._park(loop)
            self.looked = process_time()
        return False

    def noted(self, loop: Loop) -> bool:
        """Keep the values. End the loop if they stand still, or would never settle."""
        assert loop.sweep
        slot, last = loop.sweep.slot, loop.values
        loop.values = slot.read(follow(loop.frame, slot.route))
        if last is not None and not loop.laps % SETTLING:
            change, site = float(abs(loop.values - last).max()), self.sites[loop.site]
            endless = loop.laps >= 5 * SETTLING and not change < loop.change
            loop.change, counted = change, site.counts or site.capped
            loop.stalled = endless and not counted
            return loop.stalled or (counted and not change)
        return loop.sweep.first.sampled

    def _forget(self, loop: Loop) -> None:
        if loop.early:
            loop.early.close()
        loop.early = None

    def _examine(self, loop: Loop) -> None:
        """Make it a sweep if it is one. A loop that stops at once may keep no new values."""
        if not (before := loop.before):
            return
        now = tables_in_sight(loop.frame, None if loop.early else before)
        routes = changed(before, now, bool(loop.early))
        if not routes or not (parked := loop.early or self._park(loop)):
            return
        loop.early, around = None, [None, *self.running][self.running.index(loop)]
        self.looks[_key(loop)] += LOOKS // MOST_REPEATS - 1
        site = self.sites[loop.site]
        for route in routes:
            slot = Slot(route, tuple(now[route]))
            news = [before[route].get(key) != x for key, x in now[route].items()]
            if first := swept(parked, slot, None if loop.thinned else news):
                first.note(loop.frame.f_code, site.words)
                if first.sampled and not _may_plan(loop, site, first.words):
                    continue
                self.sweeps.append(
                    Sweep(loop.site, self.sites, slot, parked, first, self.sweeps, around)
                )
                self.sweeps[-1].look(loop.frame)
                self.sweeps[-1].thinned = loop.thinned
                self.policies = loop.chosen
                self._begin(loop, self.sweeps[-1])
                return
        parked.close()

    def _begin(self, loop: Loop, sweep: Sweep) -> None:
        self.close()
        self.sweeping, loop.sweep = loop, sweep
        for outer in self.running:
            outer.holds = True
        self.understood.update(frame.f_code.co_name for frame in callers(loop.frame))

    def ended(self, loop: Loop, well: bool) -> None:
        if loop not in self.running:
            return
        if loop.early and well and not (self.probe or loop.holds or loop.ran_out):
            first = loop.before or {}
            self._examine(loop)
            if sweep := loop.sweep:
                loop.values = np.array([first[sweep.slot.route].get(k, 0) for k in sweep.slot.keys])
        if not self.probe:
            self._forget(loop)
        self.running.remove(loop)
        loop.finished = well
        if probe := self.probe:
            if probe.choosing:
                return
            if loop.site in probe.levels and not any(x.site in probe.levels for x in self.running):
                probe.take_up()
            if loop is self.around or (loop is self.target and (probe.tables or not well)):
                self.parked.answer(None)
            if loop is self.target:
                self.parked.answer(
                    probe.finish(follow(loop.frame, probe.slot.route), not loop.ran_out)
                )
        elif sweep := loop.sweep:
            self.sweeping = None
            if loop.values is not None and (loop.stalled or not well):
                sweep.endings.append(Ending(loop.values, loop.values, loop.laps, False, False))
                sweep.endless |= loop.stalled and not loop.change
            elif loop.values is not None:
                values = sweep.slot.read(follow(loop.frame, sweep.slot.route))
                self.latest = Ending(
                    values, loop.values, loop.laps, loop.ran_out or not loop.change
                )
                sweep.endings.append(self.latest)
                if not sweep.at_end:
                    sweep.at_end = self._park(loop, sweep)
        elif not self.sweeping and PLANNER.fullmatch(name := loop.frame.f_code.co_name):
            outermost = not any(x.frame is loop.frame for x in self.running)
            if outermost and name not in self.understood:
                self.doubts[name] = list(self.running), tables_in_sight(loop.frame)

    def unexplained(self) -> dict[str, Tables]:
        """The functions that are named like a planner and ran no sweep, with their last tables."""
        return {
            name: tables
            for name, (around, tables) in self.doubts.items()
            if name not in self.understood and not any(loop.sweep for loop in around)
        }

    def _park(self, loop: Loop, ended: Sweep | None = None) -> Parked | None:
        """The parked program, or None in a copy of it, which then begins its probe."""
        parked = Parked()
        if not (probe := parked.question):
            return parked
        self.probe, self.parked, self.target = probe, parked, loop
        random.seed(probe.seed)
        np.random.seed(probe.seed)
        if ended:
            self.around, self.policies, values = ended.around, {}, probe.tables.pop(0)
            for route in ended.endings[-1].copies(loop.frame):
                ended.slot.write(follow(loop.frame, route), values)
        else:
            probe.put(follow(loop.frame, probe.slot.route))
        for _, x in reachable(loop.frame) if probe.seed else ():
            if isinstance(x, random.Random | np.random.Generator | np.random.RandomState):
                x.random()
        if probe.spying:
            sys.setprofile(probe.spy)
        return None

    def probed(self, loop: Loop) -> bool:
        probe = self.probe
        assert probe
        if probe.choosing:
            if loop.site in probe.until or (self.sites[loop.site].plays and self.policies):
                self.pause(True)
        elif loop.site in probe.levels:
            probe.set_aside()
        elif loop.site == self.target.site:
            self.target, table = loop, follow(loop.frame, probe.slot.route)
            if not probe.tables:
                self.parked.answer(probe.finish(table, False))
            probe.put(table)
        return False


def _may_plan(loop: Loop, site: Site, words: set[str]) -> bool:
    """A loop that draws samples is most likely a learner's."""
    named = any(PLANNER.fullmatch(frame.f_code.co_name) for frame in callers(loop.frame))
    return (named or not site.plays) and "alpha" not in map(setting_named, words)


def _with_helpers(words: Iterable[str], frame: FrameType) -> set[str]:
    """These names, and those in the global functions that they lead to."""
    found = list(words)
    for word in found:  # which grows
        if isinstance(helper := frame.f_globals.get(word), FunctionType):
            codes = [helper.__code__, *helper.__code__.co_consts]
            found += {x for code in codes for x in getattr(code, "co_names", ())} - {*found}
    return set(found)


def _key(loop: Loop) -> object:
    """The loop and the calls that led to it."""
    return loop.site, tuple((x.f_code, x.f_lineno) for x in callers(loop.frame))
