"""Runs a program under watch, in a process of its own."""

import ast
import builtins
import signal
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from random import Random
from types import CodeType, SimpleNamespace
from typing import cast

import numpy as np

from refimpl.runner.errors import describe_error
from refimpl.runner.guard import seeded
from refimpl.runner.instrumented import instrument
from refimpl.runner.isolation import Ended, Limits, run_isolated, seconds_left
from refimpl.runner.source import Source, locate
from refimpl.runner.watch import names
from refimpl.runner.watch.edges import Edges
from refimpl.runner.watch.loops import Halt, Loops
from refimpl.runner.watch.pools import serialise_pools
from refimpl.runner.watch.records import Observation, Plan
from refimpl.runner.watch.rewrite import WATCHER, Returns, Rewriter, Site, learns
from refimpl.runner.watch.steps import Steps
from refimpl.runner.watch.tables import Tables
from refimpl.runner.windows import events

TRAINED = 4  # times at which a table has changed: more than filling it in takes


def observe(source: Source, plan: Plan) -> Observation:
    """Run a script or a notebook as it is, and say what its environment and its tables did."""
    limits = Limits(seconds=3 * plan.seconds)
    plan = replace(plan, seconds=min(plan.seconds, max(seconds_left() / 3, 0.1)))  # to judge it too
    seen = run_isolated(lambda _: Session(plan).run(source), limits, source.path.parent)
    return Observation(errors=[f"its process {seen.how}"]) if isinstance(seen, Ended) else seen


class Session:
    """Changes the process that it runs in for good. It reuses what an `earlier` one compiled."""

    def __init__(self, plan: Plan, earlier: "Session | None" = None) -> None:
        self.plan, self.seen = plan, Observation()
        self.sites: list[Site] = earlier.sites if earlier else []
        self.returns: Returns = earlier.returns if earlier else {}
        self.compiled: dict[object, CodeType] = earlier.compiled if earlier else {}
        self.tables = Tables(self.seen, self.sites, plan.focus)
        self.loops = Loops(self.seen, plan.steps, partial(self.tables.retire, TRAINED), plan.judged)
        self.steps = Steps(self.seen, self.sites, self.returns, self.loops, plan)
        self.definitions: dict[str, list[ast.AST]] = {}

    def run(self, source: Source) -> Observation:
        self._install()
        rewritten = instrument(self._rewrite, self.plan.seconds, self.compiled, self._index)
        module, statements = source.module(main=True), list(source.statements)
        with seeded(self.plan.seed):
            for statement in statements:
                self._index(statement.node)
            for k, statement in enumerate(statements):
                if statement.error:
                    self.seen.errors.append(statement.error)
                    continue
                if self._has_trained() and not self._trains(statement.node):
                    if not any(self._trains(later.node) for later in statements[k:]):
                        break
                    if isinstance(statement.node, ast.Expr):
                        continue
                try:
                    rewritten(statement).run(module)
                except Halt:
                    self.seen.halted = True
                    self.seen.stops.append(len(self.seen.steps))
                    self.seen.errors.append(f"it was still at {statement.place} when time ran out")
                    break
                except BaseException as error:
                    self.seen.stops.append(len(self.seen.steps))
                    self.seen.errors.append(describe_error(error))
        signal.setitimer(signal.ITIMER_PROF, 0)
        self.tables.retire(1)
        self.seen.tables = [table for table in self.seen.tables if table.final and table.writes]
        written = {write.site for table in self.seen.tables for write in table.writes}
        choices = (step.choice for step in self.seen.steps if step.choice)
        chosen = {site for c in choices for site in (c.site, c.maximum, c.draw) if site is not None}
        self.seen.sites = {
            site: locate(*self.sites[site][:2])
            for site in written | chosen | set(self.seen.rounded)
        }
        placed = cache(lambda caller: tuple(locate(*frame) for frame in caller))
        for step in self.seen.steps:
            step.caller = placed(step.caller)
        return self.seen

    def _install(self) -> None:
        offered = (
            (self.tables, ("pen", "mark", "rebound", "keep", "compare")),
            (self.steps.choices, ("epsilon", "coin", "toss", "best", "draw")),
            (self.steps, ("call", "reward", "price", "target")),
            (self.loops, ("loop", "each", "sweep", "excused")),
        )
        hooks = {name: getattr(owner, name) for owner, methods in offered for name in methods}
        vars(builtins)[WATCHER] = SimpleNamespace(**hooks)
        random = Random(self.plan.seed + 1)
        vars(np.random.bit_generator)["randbits"] = random.getrandbits  # for unseeded generators
        serialise_pools(self.loops)
        events.each = partial(self.loops.each, 0)
        if self.plan.edges:
            Edges(self.loops, random, self.plan.familiar_ends).install()

    def _rewrite(self, tree: ast.Module, filename: str) -> ast.Module:
        return cast(ast.Module, Rewriter(filename, self.sites, self.returns).visit(tree))

    def _index(self, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                self.definitions.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.ClassDef):
                makers = [part for part in node.body if getattr(part, "name", "") == "__init__"]
                self.definitions.setdefault(node.name, []).extend(makers)

    def _has_trained(self) -> bool:
        return any(len(table.settings) >= TRAINED for table in self.seen.tables)

    def _trains(self, node: ast.AST) -> bool:
        """Whether a statement may reach both a step and a store of something computed."""
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return False
        reached, named = list(ast.walk(node)), set[str]()
        for part in reached:
            name = getattr(part, "id", None) or getattr(part, "attr", "")
            if name not in named:
                named.add(name)
                reached += (x for found in self.definitions.get(name, ()) for x in ast.walk(found))
        stepping = (names.STEP, names.MOVE, names.PLAIN_REWARD)
        steps = named & self.returns.keys() or any(p.fullmatch(x) for x in named for p in stepping)
        return any(map(learns, reached)) or (_stores(reached) and bool(steps))


def _stores(nodes: Iterable[ast.AST]) -> bool:
    for node in nodes:
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.AugAssign(value=ast.BinOp(op=ast.Mult())):
                return True
    return False
