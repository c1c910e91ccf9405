"""Runs the drafts of a watched program: a learner, a learner with features, or a planner."""

import ast
import linecache
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib.machinery import SourceFileLoader
from itertools import count
from pathlib import Path
from time import process_time
from typing import Any
from unittest.mock import patch

import gymnasium

from refimpl.errors import InputError
from refimpl.oracle.algorithms import PLANNERS
from refimpl.oracle.repair.blame import place_of, suspect
from refimpl.oracle.repair.code import Draft, parts, reads, targets
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.reporting import explained
from refimpl.oracle.repair.safeguards import faulted
from refimpl.oracle.repair.screen import STEPS, Screen
from refimpl.oracle.repair.tracing import Trace
from refimpl.oracle.report.report import Report, gravity
from refimpl.oracle.watched.linear import ENOUGH, LINEAR
from refimpl.oracle.watched.selection import judge
from refimpl.runner.errors import is_users
from refimpl.runner.guard import TICK, Guard, Problem
from refimpl.runner.isolation import Limits, run_isolated
from refimpl.runner.scratch import original_of
from refimpl.runner.source import Source, locate
from refimpl.runner.statements import callees
from refimpl.runner.watch import Observation, Plan, names
from refimpl.runner.watch.loops import Halt
from refimpl.runner.watch.session import Session

Recheck = Callable[[Source, int], Report]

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
        screen = Screen(self.watch, self.source.path.stem, draft, report)
        self.screens[tuple(draft.values())] = screen
        slips = screen.before.outcome.slips if screen.before else []
        trace = Trace(draft, slips[0].received if slips else None)
        with trace.recording(lambda: bool(self.session and self.session.steps.rank)):
            watch = screen.watch if screen.steps <= STEPS[1] else self.watch  # others end elsewhere
            watch(draft, min(screen.steps, STEPS[1]), seconds=Plan.seconds)
        if report.counterexample and report.counterexample.received != trace.wrong:
            for visit in trace.visits:  # the short run went wrong at another step
                visit.values.clear()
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
