"""Repairs a program that is watched. A draft is first watched for only a few steps."""

import ast
import linecache
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from importlib.machinery import SourceFileLoader
from itertools import count
from math import inf
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple
from unittest.mock import patch

import gymnasium

from refimpl.algorithms import ALGORITHMS, Trait
from refimpl.errors import InputError
from refimpl.oracle.algorithms import PLANNERS
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.repair.blame import place_of, suspect
from refimpl.oracle.repair.code import Draft, parts, reads, targets
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.reporting import explained
from refimpl.oracle.repair.safeguards import faulted
from refimpl.oracle.repair.tape import Tape, halt_when
from refimpl.oracle.repair.tracing import Trace
from refimpl.oracle.report.report import Report, gravity
from refimpl.oracle.watched import acting
from refimpl.oracle.watched.episodes import story_of
from refimpl.oracle.watched.linear import ENOUGH, LINEAR
from refimpl.oracle.watched.readings import readings
from refimpl.oracle.watched.replay import Outcome
from refimpl.oracle.watched.runs import DOUBLE, DYNA
from refimpl.oracle.watched.search import Search
from refimpl.oracle.watched.stretches import stretches
from refimpl.oracle.watched.verdicts import judge
from refimpl.runner.errors import is_users
from refimpl.runner.guard import TICK, Guard, Problem
from refimpl.runner.isolation import Limits, run_isolated
from refimpl.runner.scratch import original_of
from refimpl.runner.source import Source, locate
from refimpl.runner.statements import Place, callees
from refimpl.runner.watch import Observation, Plan, names
from refimpl.runner.watch.loops import Halt
from refimpl.runner.watch.session import Session

Recheck = Callable[[Source, int], Report]

STEPS = (12, 60, 300, 1500)  # to watch: the fewest that show the fault
NEARLY = 0.1  # the least that a draft counts as wrong, if it is wrong at all
ALIKE = 3  # drafts of a planner with the same results, after which no more are checked
LOOKS = 80  # at the stack of a planner, after which it is taken to hang
SECONDS_A_STEP = 0.002  # after which a draft is taken to hang
WORLD = re.compile(r"(?i)env|step|reset|next_?state|transition|outcome|dynamics|reward|terminal")
LEARNING = re.compile(r"(?i)gamma|disc|γ|alpha|eps|polic|values|\b[quv](_\w+)?\[")


def explain_watched(source: Source, recheck: Recheck, report: Report, seconds: float) -> Report:
    """The report with the source at its place, and with a patch if one is found in the time."""
    kind = Planning if report.algorithm in PLANNERS else Watched
    subject = (Linear if report.algorithm in LINEAR else kind)(source, report, recheck)
    return explained(report, lambda: nullcontext(subject), seconds, source.path.parent)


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
        steps: The fewest to plan for, in each run of training, so that the fault shows.
        before: What is wrong then, or None if a glance cannot tell.
        runs: Those before the faulty one, after which nothing is watched.
        lead_in: The steps between the last stop and the faulty run.
    """

    def __init__(self, program: "Watched", base: Draft, report: Report) -> None:
        self.program, self.base, self.report = program, base, report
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
        if not self.tape.may_mend(self.program.watch(draft, self.steps, self.tape.follow)):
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

        return self.program.watch(draft, steps, partial(halt_when, enough), seconds)

    def _glance(self, draft: Draft, steps: int) -> Glance | None:
        seen = self.watch(draft, steps)
        glances, story = [], story_of(seen.steps) if seen.steps else None
        for stretch in stretches(seen, story) if story else ():
            assert story is not None
            at_fault = any(_is_near(seen.sites[k], self.report.location) for k in stretch.sites)
            runs = (at_fault or stretch.table.holds_values) and readings(stretch, story)
            if runs and (method := self.report.algorithm) in (DYNA, DOUBLE):
                plain = runs * ("algorithm" in faulted(self.report))
                runs = [run for run in runs if run.method == method] or plain
            titles = [self.program.source.path.stem, *stretch.table.titles[:1]]
            search = runs and Search(runs, blames=False)
            if search and (outcome := _plainest(search, self.report, titles)):
                settings = next(iter(stretch.table.settings.values()))
                rivals = list(search.played.values())
                glances.append((at_fault, Glance(outcome, settings, rivals, seen)))
        return max(glances, key=lambda x: (x[0], x[1].is_wrong))[1] if glances else None


class Watched:
    """Runs the program in this very process, which must be a confined one."""

    def __init__(self, source: Source, report: Report, recheck: Recheck) -> None:
        self.source, self.report, self.recheck = source, report, recheck
        self.seeds, self.inline, self.patience = count(report.seed + 1), False, Plan.seconds
        self.session: Session | None = None
        self.screens: dict[tuple[str, ...], Screen] = {}

    def trace(self, draft: Draft, report: Report) -> Trace:
        if not draft:
            self.source.module()  # which puts its text where tracebacks find it
            seen = self.watch(draft, STEPS[0])  # which imports what it needs
            self.inline, started = bool(seen.loose_rewards and not seen.steps), process_time()
            self.watch(draft, STEPS[0])
            self.patience = 0.05 + 3 * (process_time() - started)
        self.screens[tuple(draft.values())] = screen = Screen(self, draft, report)
        slips = screen.before.outcome.slips if screen.before else []
        trace = Trace(draft, slips[0].received if slips else None)
        with trace.recording(lambda: bool(self.session and self.session.steps.rank)):
            watch = screen.watch if screen.steps <= STEPS[1] else self.watch  # others end elsewhere
            watch(draft, min(screen.steps, STEPS[1]), seconds=Plan.seconds)
        _fix_the_world(trace, report)
        return trace

    def wrong(self, draft: Draft, base: Draft) -> float | None:
        return self.screens[tuple(base.values())].wrong(draft)

    def confirm(self, draft: Draft) -> Report:
        """In a process of its own, as a check does less once the time of its process is short."""
        with self._edited(draft) as source, suppress(InputError):
            check = partial(self.recheck, source, next(self.seeds))
            report = run_isolated(lambda _: replace(check(), pending=None), Limits(), None)
            if isinstance(report, Report):
                return report
        return self.report

    def watch(
        self, draft: Draft, steps: int, cut: Callable[[Observation], Any] = id, seconds: float = 0
    ) -> Observation:
        """`cut` is shown the observation first, and may have the run halted."""
        seconds = seconds or self.patience + SECONDS_A_STEP * steps
        plan = Plan(self.report.seed, edges=steps > STEPS[1], steps=steps, seconds=seconds)
        self.session = session = Session(replace(plan, inline=self.inline), self.session)
        cut(session.seen)
        with suppress(InputError, Halt), self._edited(draft) as source, _restored():
            session.run(source)
        return session.seen

    @contextmanager
    def _edited(self, draft: Draft) -> Iterator[Source]:
        """The edited source. Meanwhile its helper modules are read from the draft too."""
        source, helpers, read = self.source, dict[Path, str](), SourceFileLoader.get_data
        for filename, text in draft.items():
            if (place := locate(filename, 1)).path == source.path:
                source = source.edited(text, place.cell)
            else:
                helpers[place.path] = text

        def get_data(loader: SourceFileLoader, path: str) -> bytes:
            return helpers.get(original_of(Path(path)), "").encode() or read(loader, path)

        with patch.object(SourceFileLoader, "get_data", get_data):
            yield source


class Linear(Watched):
    """Features show only in a run that is long enough to fit a rule to, so each draft gets one."""

    def wrong(self, draft: Draft, base: Draft) -> float | None:
        name, steps = self.report.algorithm, 2 * ENOUGH
        for each in judge(self.watch(draft, steps), name, frozenset(), blames=False):
            if each.fitted and each.report.verdict not in ("fail", "conditional"):
                (before,) = judge(self.watch(base, steps), name, frozenset(), False)[:1] or [each]
                old, new = (next(iter(x.stretch.table.settings.values())) for x in (before, each))
                kept = filter(names.is_plainly, old.keys() & new.keys())
                return 0 if all(old[name] == new[name] for name in kept) else None
        return None


class Planning(Watched):
    """A planner has no short run. A draft that ends with new results is given the whole check."""

    def trace(self, draft: Draft, report: Report) -> Trace:
        self.source.module()
        with (trace := Trace(draft)).recording():
            self._runs(draft, LOOKS)
        if start := suspect(trace, report):  # what builds the model must stay as it is
            begun = trace.earliest.get(start.statement, 0)
            over = (v for v in trace.visits if trace.latest[v.statement] < begun)
            trace.fixed = {v.statement for v in over if trace.lines[v.statement] > 1}
        _fix_the_world(trace, report)
        started = process_time()
        self.errors = self._runs(draft, LOOKS)
        self.met = Counter([repr(self.results)])
        self.looks = min(LOOKS, 5 + int(3 * (process_time() - started) / TICK))
        return trace

    def wrong(self, draft: Draft, base: Draft) -> float | None:
        if not self._runs(draft, self.looks) <= self.errors - {"hang"}:
            return None
        self.met[results := repr(self.results)] += 1
        if self.met[results] > ALIKE and len(self.met) > 1:  # or else its results are out of sight
            return None
        self.checked = super().confirm(draft)
        # Its end and its policy are judged only once its sweep is right.
        on = not base and self.report.counterexample and _stage(self.checked) > _stage(self.report)
        return 0 if on or gravity(self.checked.verdict) < gravity("inconclusive") else None

    def confirm(self, draft: Draft) -> Report:
        return self.checked  # it is asked of the draft that `wrong` has just had

    def _runs(self, draft: Draft, looks: int) -> set[str]:
        """What goes wrong in a plain run. After so many `looks` at a statement, it hangs."""
        problems, self.results = set(), list[object]()
        with suppress(InputError), self._edited(draft) as source, _restored(), Guard() as guard:
            guard.patience, module = looks, source.module(main=True)
            vars(module)["print"] = lambda *shown, **_: self.results.extend(shown)
            for statement in source.statements:
                try:
                    result = guard.call(partial(statement.run, module), self.report.seed)
                except InputError as error:
                    result = Problem("crash", str(error))
                if result and result.kind == "hang":
                    return {"hang"}
                problems |= {re.sub(r"\d", "", result.message)} if result else set()
            kept = (x for name, x in vars(module).items() if role(name) in ("Q", "Q2", "p"))
            self.results += filter(lambda x: not callable(x), kept)
            return problems
        return {"not Python"}


def _is_near(one: Place, other: Place | None) -> bool:
    """An edit may move a statement by a line or two."""
    return any(one._replace(line=one.line + k) == other for k in range(-2, 3))


def _stage(report: Report) -> int:
    return 2 if "policy" in faulted(report) else int(report.fault == "planner-stops-early")


def _fix_the_world(trace: Trace, report: Report) -> None:
    """It is what ran within a step, unless the update did, and all that made it so."""
    ran = {visit.statement: visit for visit in trace.visits}
    if any(place_of(ran[s]) == report.location for s in trace.fixed & ran.keys()):
        trace.fixed = set()
    called = (node.func for s in ran for node in parts(s) if isinstance(node, ast.Call))
    read = {
        ast.unparse(f.value) for f in called if isinstance(f, ast.Attribute) and f.attr == "step"
    }
    read |= {name for statement in trace.fixed for name in reads(statement)}
    once = (s for s, v in ran.items() if not v.code.is_looped(s) or "make" in callees(parts(s)))
    makers = {s for s in once if read.intersection(map(ast.unparse, targets(s)))}
    used = callees(node for statement in makers for node in parts(statement))
    held = {(x, s in trace.fixed) for s, v in ran.items() for x in v.code.around(s)}
    named = ((x, steps) for x, steps in held if isinstance(x, ast.FunctionDef | ast.ClassDef))
    world = (x for x, steps in named if steps or x.name in used or WORLD.search(x.name))
    plain = (ast.walk(x) for x in world if not LEARNING.search(ast.unparse(x)))
    trace.fixed |= makers | {
        node for nodes in plain for node in nodes if isinstance(node, ast.stmt)
    }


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


@contextmanager
def _restored() -> Iterator[None]:
    """Undoes what a session does to its process, and forgets the user's modules."""
    hooked = {SourceFileLoader: "get_code", gymnasium: "make", gymnasium.wrappers.TimeLimit: "step"}
    loaded = set(sys.modules)
    with ExitStack() as exits:
        for owner, name in hooked.items():
            exits.enter_context(patch.object(owner, name, getattr(owner, name)))
        exits.enter_context(patch.object(sys, "path", sys.path[:]))
        exits.enter_context(patch.dict(linecache.cache))
        yield
    for name in sys.modules.keys() - loaded:
        if is_users(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "<"):
            del sys.modules[name]
