"""Repairs code that is called. A draft runs by lending its code to the live functions.

So whatever stands between the oracle and the faulty function needs no rebuilding: an adapter, a
closure, a decorator, an instance, or the state of a notebook.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import CO_NEWLOCALS
from itertools import count, islice
from random import Random
from types import CodeType, FunctionType
from typing import NamedTuple

from refimpl.errors import InputError
from refimpl.oracle.algorithms import RETURNS
from refimpl.oracle.arrays.tensors import uncompiled
from refimpl.oracle.assumptions import ABOUT_CASES
from refimpl.oracle.case import Case, Run
from refimpl.oracle.harness import admit, broken_by, harness_of, has_answer
from refimpl.oracle.judge.diagnosis import Diagnosis, Explanation
from refimpl.oracle.judge.examination import Examination
from refimpl.oracle.judge.trial import Trial
from refimpl.oracle.repair.blame import suspect
from refimpl.oracle.repair.code import Draft, code_of
from refimpl.oracle.repair.reporting import explained, is_placed, located
from refimpl.oracle.repair.tracing import Trace
from refimpl.oracle.report.report import Report
from refimpl.runner.guard import Guard

Recheck = Callable[[int], tuple[Report, Examination]]

PROBES = 16  # short ones, each of which also gives some still simpler cases
SHORT = 30
REREADINGS = 10
FIRST = 3  # failing cases, of which an edit must mend one
LOOKS = 30  # at the stack of a traced call that is known to hang


def explain_call(
    trial: Trial,
    found: Examination,
    run: Run | None,
    check: Recheck,
    report: Report,
    seconds: float,
) -> Report:
    """The report with the place at which `run` went wrong, and any patch found in the time."""
    if not (runs := found.gravest.runs):
        return report
    shown = run or runs[len(runs) // 2]
    visit = suspect(_trace(trial, shown, report, {}), report)
    report = located(report, visit) if is_placed(report) else report
    if not visit or (run is None and report.verdict != "inconclusive"):  # or only another variant
        return report

    @contextmanager
    def subject() -> Iterator[Called]:
        with Guard() as guard:
            guard.hurried = True
            yield Called(report, trial, found, shown, check, guard)

    compiled = trial.scope.frame.get("compiled")  # what JAX compiled takes no edit
    return explained(report, subject, seconds) if seconds and not compiled else report


def _trace(trial: Trial, run: Run, report: Report, draft: Draft) -> Trace:
    trace = Trace(draft, report.counterexample.received if report.counterexample else None)
    with Guard() as guard:
        guard.patience = LOOKS if run.problem else guard.patience
        guard.timeout = trial.guard.timeout
        if not trial.guard.timed_out:
            with uncompiled(), trace.recording():
                harness_of(run.given).run(trial.caller, run.given, guard)
    trace.unlooped.clear()  # the problem is ours, and so are the loops around its calls
    return trace


class Witness(NamedTuple):
    """A case, and for each subject the rules of which a run on it must follow one."""

    case: Case
    standards: list[tuple[Diagnosis, list[Explanation]]]


class Called:
    """Changes the functions of the process that it runs in for good."""

    def __init__(
        self,
        report: Report,
        trial: Trial,
        found: Examination,
        run: Run,
        recheck: Recheck,
        guard: Guard,
    ) -> None:
        self.report, self.trial, self.recheck, self.guard = report, trial, recheck, guard
        self.seeds, standards = count(report.seed + 1), _standards(found)
        self.known = [Witness(case, standards) for case in (run.given, *_simple(found, run))]
        self.failed: dict[tuple[str, ...], list[Witness]] = {}  # by each draft that was traced
        self.lent: dict[str, str] = {}
        self.rereadings = REREADINGS * (report.algorithm in RETURNS and bool(report.variants))
        gc.unfreeze()  # or the functions that came with the fork would not be listed
        self.functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        gc.freeze()
        self.borrowers = cache(self._borrowers)

    def trace(self, draft: Draft, report: Report) -> Trace:
        self._lend(draft)
        failed = self.failed[tuple(draft.values())] = list(filter(self._fails, self.known))
        if not failed:
            return Trace(draft)
        trace, longer = (
            _trace(self.trial, self._run(failed[k].case), report, draft) for k in (0, -1)
        )
        for scope, kinds in longer.kinds.items():  # it reaches more of the code
            trace.kinds[scope] = kinds | trace.kinds[scope]
        return trace

    def wrong(self, draft: Draft, base: Draft) -> float | None:
        before = self.failed[tuple(base.values())]
        try:
            self._lend(draft)
            if self._was_misread():
                return 0
            if not self._mends_one(before[:FIRST]):
                return None
            wrong = 0
            for witness in filter(self._fails, self.known):
                wrong += 1
                if not any(witness is other for other in before):
                    return None  # it breaks what was right
        except (SyntaxError, ValueError, InputError):
            return None
        return wrong / len(self.known)

    def confirm(self, draft: Draft) -> Report:
        try:
            self._lend(draft)
            report, found = self.recheck(next(self.seeds))
        except (SyntaxError, ValueError, InputError):
            return self.report
        worst = found.gravest
        runs = (run for run in worst.runs if worst.verdict_on(run) == report.verdict != "pass")
        new = [Witness(run.given, _standards(found)) for run in islice(runs, 2)]
        self.known += new
        for failed in self.failed.values():
            failed += new
        return report

    def _run(self, case: Case) -> Run:
        return harness_of(case).run(self.trial.caller, case, self.guard)

    def _was_misread(self) -> bool:
        """Whether it passes when read anew. A wrong return function may suggest other flags."""
        self.rereadings -= 1
        return self.rereadings >= 0 and self.recheck(next(self.seeds))[0].passed

    def _mends_one(self, witnesses: list[Witness]) -> bool:
        for witness in witnesses:
            run = self._run(witness.case)
            if run.problem or not self._fails(witness, run):
                return not run.problem
        return False

    def _fails(self, witness: Witness, run: Run | None = None) -> bool:
        run = run or self._run(witness.case)
        return bool(run.misfit or run.problem) or any(
            all(diagnosis.refutes(run, rule) for rule in rules)
            for diagnosis, rules in witness.standards
        )

    def _lend(self, draft: Draft) -> None:
        for filename in {*self.lent, *draft}:
            text = draft.get(filename) or code_of(filename, {}).text
            if self.lent.get(filename) != text:
                codes, self.lent[filename] = _compiled(text, filename), ""
                for function, k in self.borrowers(filename):
                    if codes[k].co_freevars != function.__code__.co_freevars:
                        raise ValueError("it would need another closure")
                    function.__code__ = codes[k]
                self.lent[filename] = text

    def _borrowers(self, filename: str) -> list[tuple[FunctionType, tuple[str, int]]]:
        """The live functions of a file, each with the key of its code."""
        codes = _compiled(code_of(filename, {}).text, filename)
        keys = {(code.co_qualname, code.co_firstlineno): key for key, code in codes.items()}
        live = ((each, each.__code__) for each in self.functions)
        found = [
            (function, keys[place])
            for function, code in live
            if code.co_filename == filename
            and (place := (code.co_qualname, code.co_firstlineno)) in keys
        ]
        for function, _ in found:  # a helper that the slip left unused may not have been loaded
            for (name, _), code in codes.items():
                if name.isidentifier() and code.co_flags & CO_NEWLOCALS:
                    function.__globals__.setdefault(name, FunctionType(code, function.__globals__))
        return found


def _compiled(text: str, filename: str) -> dict[tuple[str, int], CodeType]:
    """The functions' code, by name and by how many of that name come before."""
    found: dict[tuple[str, int], CodeType] = {}
    codes = [compile(text, filename, "exec", dont_inherit=True)]
    for code in codes:
        codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
        found[next(key for k in count() if (key := (code.co_qualname, k)) not in found)] = code
    return found


def _standards(found: Examination) -> list[tuple[Diagnosis, list[Explanation]]]:
    return [(each, each.standards()) for each in dict.fromkeys([found.diagnoses[0], found.gravest])]


def _simple(found: Examination, run: Run) -> list[Case]:
    """Short cases that rely on no convention but those that `run` does.

    Random simplifications make some that show only one of two faults.
    """
    scope, random = found.gravest.scope, Random(0)
    scope = scope.granting(set(ABOUT_CASES) - broken_by(scope, run.given))
    short = [run.given for run in found.gravest.runs if 1 < run.given.size <= SHORT]
    cases = []
    for case in random.sample(short, min(PROBES, len(short))):
        cases.append(case := admit(scope, case))
        for _ in range(2):
            for edits in harness_of(case).edits:
                case = admit(scope, random.choice([*islice(edits(case), 12)] or [case]))
            cases.append(case)
    return sorted(filter(has_answer, dict.fromkeys(cases)), key=lambda case: case.size)
