"""Sifts the edits of a watched program by runs of only a few steps."""

from collections.abc import Callable
from functools import cache, partial
from math import inf
from typing import NamedTuple

from refimpl.algorithms import ALGORITHMS, Trait
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.repair.blame import is_near
from refimpl.oracle.repair.code import Draft
from refimpl.oracle.repair.safeguards import faulted
from refimpl.oracle.repair.tape import Tape, halt_when
from refimpl.oracle.report.report import Report
from refimpl.oracle.watched import acting
from refimpl.oracle.watched.episodes import story_of
from refimpl.oracle.watched.readings import readings
from refimpl.oracle.watched.replay import Outcome
from refimpl.oracle.watched.runs import DOUBLE, DYNA
from refimpl.oracle.watched.search import Search
from refimpl.oracle.watched.stretches import stretches
from refimpl.runner.watch import Observation, names

Run = Callable[..., Observation]

STEPS = (12, 60, 300, 1500)  # to watch: the fewest that show the fault
MOVED = 2  # lines, by which an edit may move a statement
NEARLY = 0.1  # the least that a draft counts as wrong, if it is wrong at all


class Glance(NamedTuple):
    """The right rule that fits a short run best, the settings as it began, and the other rules."""

    outcome: Outcome
    settings: dict[str, float]
    rivals: list[Outcome]
    seen: Observation

    @property
    def is_wrong(self) -> bool:
        outcome = self.outcome
        acts = outcome.theory.run.has_actions
        return bool(outcome.slips) or (acts and acting.exploration(outcome).verdict != "pass")

    @property
    def share(self) -> float:
        """That of its updates which are wrong."""
        return len(self.outcome.slips) / (self.outcome.right + len(self.outcome.slips) or 1)

    @property
    def lapse(self) -> float:
        """The step of its first wrong update."""
        return min((slip.t for slip in self.outcome.slips), default=inf)

    @property
    def extent(self) -> tuple[float, float, float]:
        """The steps, the episodes that they ended, and how often the table was made."""
        run = self.outcome.theory.run
        made = sum(table.name == run.table.name for table in self.seen.tables)
        return len(run.transitions), sum(step.ended for step in run.transitions), made

    @property
    def sides(self) -> int:
        """The number of ways in which its own coins fell. With one, it always or never explores."""
        return len({c.side for step in self.seen.steps if (c := step.choice) and not c.forced})

    @property
    def endings(self) -> set[tuple[bool, bool]]:
        return {(step.terminated, step.truncated) for step in self.outcome.theory.run.transitions}


class Screen:
    """Tells from short runs whether an edit of a wrong draft is any better than that draft.

    Attributes:
        run: Watches a draft for so many steps. `stem` is the name of its file.
        steps: The fewest to plan for, in each run of training, so that the fault shows.
        before: What is wrong then, or None if a glance cannot tell.
        runs: Those before the faulty one, after which nothing is watched.
        lead_in: The steps between the last stop and the faulty run.
    """

    def __init__(self, run: Run, stem: str, base: Draft, report: Report) -> None:
        self.run, self.stem, self.base, self.report = run, stem, base, report
        self.runs, self.lead_in, self.least = inf, 0, inf
        self.own = cache(partial(self._glance, base))
        self.steps, self.before = self._showing()
        wrong, glance = self.before, self.own(self.steps)
        seen = glance.seen if glance else self.watch(base, self.steps)
        self.tape = Tape.of(seen, [wrong.outcome, *wrong.rivals] if wrong else [])
        writes = (write for table in seen.tables for write in table.writes)
        faulty = (w.time - 1 for w in writes if seen.sites[w.site] == report.location)
        if (start := wrong.outcome.theory.run.times[0] if wrong else next(faulty, -1)) >= 0:
            earlier = [stop for stop in seen.stops if stop <= start]
            self.runs, self.lead_in = len(earlier), start - max(earlier, default=0)
            self.least = 2 * (self.tape.end - start) if wrong else STEPS[1]

    def wrong(self, draft: Draft) -> float | None:
        if not self.tape.may_mend(self.run(draft, self.steps, self.tape.follow)):
            return None
        before, evades = self.before, True
        for steps in sorted({self.steps, max(self.steps, STEPS[2])}):
            if (now := self._glance(draft, steps)) is None:
                if self.tape.lenient and steps < STEPS[2]:
                    continue  # it may be too short to read
                return None
            evades = bool(evades and before and _evades(now, before))
            if not now.outcome.right or (now.is_wrong and (evades or not before)):
                return None
            if now.is_wrong:  # other steps alone may change the share
                own, least = self.own(steps) or now, NEARLY if self.tape.strayed else 1 - NEARLY
                if _trains_less(now, own):
                    return None
                if now.share < own.share / 2:
                    return max(least, now.share / own.share)
                return 0.5 if self.tape.strayed and now.lapse > own.lapse else None
        assert now
        before = self.own(steps) or before
        evades = evades or bool(before and now.sides < before.sides)
        return None if evades or _trains_less(now, before) else 0

    def _showing(self) -> tuple[int, Glance | None]:
        # A short run may be misread, so it must not fault values that the long run found right.
        judged = (f for f in self.report.findings if f.subject in ("values", "algorithm"))
        right = all(finding.verdict == "pass" for finding in judged)
        for steps in STEPS if self.report.verdict != "inconclusive" else STEPS[:2]:
            if (seen := self.own(steps)) is None and steps > STEPS[0]:
                return STEPS[0], None
            if seen and seen.is_wrong and not (right and seen.outcome.slips):
                return steps, seen
        return min(steps, STEPS[2]), None

    def watch(self, draft: Draft, steps: int, seconds: float = 0) -> Observation:
        """Ends at an update, since a program may learn only when an episode is over."""

        def enough(seen: Observation) -> bool:
            taken = len(seen.steps) - max(seen.stops, default=0) - self.lead_in
            long = taken > max(steps, self.least) and _trained(seen) == len(seen.steps)
            return len(seen.stops) + long > self.runs

        return self.run(draft, steps, partial(halt_when, enough), seconds)

    def _glance(self, draft: Draft, steps: int) -> Glance | None:
        seen = self.watch(draft, steps)
        glances, story = [], story_of(seen.steps) if seen.steps else None
        for stretch in stretches(seen, story) if story else ():
            assert story is not None
            places = (seen.sites[site] for site in stretch.sites)
            at_fault = any(is_near(place, self.report.location, MOVED) for place in places)
            runs = (at_fault or stretch.table.holds_values) and readings(stretch, story)
            if runs and (method := self.report.algorithm) in (DYNA, DOUBLE):
                plain = runs * ("algorithm" in faulted(self.report))
                runs = [run for run in runs if run.method == method] or plain
            titles = [self.stem, *stretch.table.titles[:1]]
            search = runs and Search(runs, blames=False)
            if search and (outcome := _plainest(search, self.report, titles)):
                settings = next(iter(stretch.table.settings.values()))
                rivals = list(search.played.values())
                glances.append((at_fault, Glance(outcome, settings, rivals, seen)))
        return max(glances, key=lambda x: (x[0], x[1].is_wrong))[1] if glances else None


def _evades(seen: Glance, before: Glance) -> bool:
    """Whether it has changed a setting, or no longer meets the kind of step that went wrong."""
    shared = filter(names.is_plainly, seen.settings.keys() & before.settings.keys())
    if any(seen.settings[name] != before.settings[name] for name in shared):
        return True
    steps = (before.outcome.theory.run.transitions[slip.t] for slip in before.outcome.slips)
    kinds = {(step.terminated, step.truncated) for step in steps}
    return bool(kinds) and kinds.isdisjoint(seen.endings)


def _trained(seen: Observation) -> int:
    """The steps that were taken before a table last changed."""
    return max((table.writes[-1].time for table in seen.tables if table.writes), default=0)


def _trains_less(now: Glance, before: Glance | None) -> bool:
    """Whether it hides the fault by forgetting its table, or by giving up early or at each step."""
    (steps, episodes, tables), (old_steps, old_episodes, old_tables) = (
        (now.extent, before.extent) if before else (now.extent, (STEPS[2], STEPS[2] / 2, inf))
    )
    early = episodes < old_episodes and steps < min(old_steps, STEPS[2]) / 2
    return (
        early or tables > old_tables or (steps < 1.5 * episodes and old_steps >= 1.5 * old_episodes)
    )


def _plainest(search: Search, report: Report, titles: list[str]) -> Outcome | None:
    """The only faults tried are the harmless ones, and only if the verdict is graver than that.

    A slip may bring it nearer to another algorithm than to the one that its `titles` claim.
    """
    titles = [] if "algorithm" in faulted(report) else titles
    meant = [report.algorithm, *(name for title in titles for name in claimed(title)[:1])]
    plain = ("q-learning" if name in (DYNA, DOUBLE) else name for name in meant)
    specs = [ALGORITHMS[name] for name in dict.fromkeys(plain) if name in ALGORITHMS]
    specs = [spec for spec in specs if not spec.has(Trait.LINEAR)] or [ALGORITHMS["q-learning"]]
    starts = [search.play(theory) for spec in specs for theory in search._starts(spec)]
    if not starts:
        return None
    best = max(starts, key=lambda outcome: (not outcome.slips, outcome.right))
    best = search._climb(best, wide=not (search.named["alpha"] and search.named["gamma"]))
    excused = report.verdict == "fail" and best.right > len(best.slips) > 0
    return search._blame(best, loose=False) if excused else best
