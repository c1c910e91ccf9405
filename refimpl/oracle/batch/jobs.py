"""One candidate to check, how to check it, and what came of it."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any

from refimpl.errors import InputError, require_count
from refimpl.files.source import naming
from refimpl.oracle.algorithms import algorithm_called
from refimpl.oracle.assumptions import assumptions_named, satisfied_by
from refimpl.oracle.checking import check
from refimpl.oracle.findings.variants import require_variant
from refimpl.oracle.repair import finished
from refimpl.oracle.report.report import Finding, Report
from refimpl.oracle.sources import Program, check_source, load
from refimpl.output import printable
from refimpl.runner import guard
from refimpl.runner.isolation import Ended, Limits, Tell, run_isolated
from refimpl.runner.scratch import work_from
from refimpl.runner.source import read_source
from refimpl.runner.specs import is_file, split

TIME_LIMIT = 60.0
CONVERGENCE_TIME_LIMIT = 3600.0
MEMORY_LIMIT = 2048


@dataclass(frozen=True)
class Settings:
    """The options of `check`, and the limits on one candidate with all that it starts.

    Attributes:
        convergence: To judge by `check_convergence` instead: its `mdp`, `epsilon`, `tolerance`
            and `budget`, or `{}` for the defaults.
        time_limit: Seconds spent computing or asleep. Waiting for a processor does not count.
            By default 60, or 3600 with `convergence`.
        memory_limit: Megabytes resident at once, the checker's own included.
        arguments: The command line of a file that is checked, or of the script that runs it.
        answers: What its calls of `input` return, in order.
    """

    algorithm: str | None = None
    seed: int = 0
    assume: str | Sequence[str] = ()
    old_gym: bool = False
    timeout: float | None = None
    shrink: bool = True
    convergence: Mapping[str, Any] | None = None
    time_limit: float | None = None
    memory_limit: float = MEMORY_LIMIT
    layout: str | None = None
    precision: str | None = None
    problem: str | None = None
    variant: str | None = None
    bind: Mapping[str, str] | None = None
    patch: bool = True
    arguments: Sequence[str] = ()
    answers: Sequence[str] = ()

    def __post_init__(self) -> None:
        """A mistake here is the caller's, and must not be charged to each candidate."""
        if self.algorithm is not None:
            object.__setattr__(self, "algorithm", algorithm_called(self.algorithm))
        require_variant(self.variant)
        granted = satisfied_by(self.problem)
        require_count("seed", self.seed)
        assumptions_named(self.assume)
        for name in ("timeout", "time_limit", "memory_limit"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise InputError(f"the {name.replace('_', ' ')} must be above 0, not {value!r}")
        if self.convergence is not None and (self.assume or granted):
            raise InputError("a check of convergence takes no assumptions")
        if self.convergence is not None and (self.variant or self.bind or not self.algorithm):
            raise InputError("a check of convergence needs an algorithm, and no variant or binding")

    @property
    def options(self) -> dict[str, Any]:
        """Those that are for `check`."""
        others = ("algorithm", "convergence", "time_limit", "memory_limit", "arguments", "answers")
        return {name: value for name, value in vars(self).items() if name not in others}

    @property
    def seconds(self) -> float:
        """The time limit in force."""
        default = TIME_LIMIT if self.convergence is None else CONVERGENCE_TIME_LIMIT
        return self.time_limit or default


@dataclass(frozen=True)
class Result:
    """What became of one candidate.

    Attributes:
        report: None if the candidate could not be loaded or called.
        problem: Why there is no report, or why its process was ended.
        stop: `time-limit`, `memory-limit` or `crash`, if its process did not finish.
    """

    candidate: str
    report: Report | None = None
    problem: str | None = None
    stop: str | None = None

    @property
    def verdict(self) -> str:
        """The report's verdict, or `error`."""
        return "error" if self.report is None else self.report.verdict

    @property
    def fault(self) -> str | None:
        """The name of the recognised mistake."""
        return None if self.report is None else self.report.fault


@dataclass(frozen=True)
class Job:
    """`source` is a file, a function, or a program and its arguments. Paths start at `folder`."""

    source: str | tuple[str, ...]
    settings: Settings
    folder: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        return printable(self.source if isinstance(self.source, str) else shlex.join(self.source))

    def run(self, abandoned: Callable[[], bool] = bool) -> Result:
        """Load and check the candidate in a process of its own, within the limits."""
        settings = self.settings
        limits = Limits(settings.seconds, settings.memory_limit)
        try:
            result = run_isolated(self._load_and_check, limits, self._home(), abandoned)
        except InputError as error:
            return Result(self.name, problem=printable(str(error)))
        if not isinstance(result, Ended):
            return result
        cause, how, shape = result
        if isinstance(shape, Result):  # the verdict was in, and only the search was cut short
            return shape
        if shape is None:
            return Result(self.name, None, f"while it was loading, its process {how}.", cause)
        # That shows no wrong learning: right code may be slow, or crash in a library.
        advice = "" if cause == "crash" else f" If it is meant to need more, raise --{cause}."
        findings = (Finding("process", "inconclusive", problem := f"Its process {how}.{advice}"),)
        report = Report(
            "inconclusive",
            settings.algorithm or "unknown",
            self.name,
            shape,
            settings.seed,
            findings,
        )
        return Result(self.name, report, problem, cause)

    def _home(self) -> Path | None:
        """The folder to copy. A program is the user's own command, and runs where it was given."""
        if not isinstance(self.source, str):
            return None
        place, _ = split(self.source)
        if not is_file(place):
            return self.folder
        with naming(Path(place)):
            return (self.folder / place).resolve(strict=True).parent

    def _load_and_check(self, tell: Tell) -> Result:
        work_from(self.folder)
        if self.settings.convergence is None:
            guard.TIMEOUT = inf  # a busy machine stretches its clock, and not the parent's meter
        with guard.seeded(self.settings.seed):
            report, spec = self._check(lambda: tell("stopped"))
        findings = tuple(replace(f, detail=printable(f.detail)) for f in report.findings)
        report = self._with_own_example(replace(report, findings=findings), spec)
        report = replace(report, candidate=self.name)
        tell(Result(self.name, replace(report, pending=None)))
        return Result(self.name, finished(report, self.settings.patch))

    def _check(self, loaded: Callable[[], None]) -> tuple[Report, str | list[str]]:
        """The report, and the function or program that it is about."""
        settings = self.settings
        stands = isinstance(self.source, str) and is_file(split(self.source)[0])
        stands &= settings.convergence is None
        if (settings.arguments or settings.answers) and not stands:
            raise InputError("--args and --input are for the exact check of a script or a notebook")
        if not isinstance(self.source, str):
            if settings.old_gym:
                raise InputError(
                    "the old Gym API is for Python loops; a program uses the protocol's"
                )
            with Program(self.source, settings.timeout) as program:
                loaded()
                return self._judged(program, timeout=inf), list(
                    self.source
                )  # it keeps its own time
        place, name = split(self.source)
        if stands:
            words, answers = tuple(settings.arguments), tuple(settings.answers)
            source = replace(read_source(place, self.folder), arguments=words, answers=answers)
            with naming(Path(place)):
                report = check_source(source, settings.algorithm, name, loaded, **settings.options)
            return report, f"{place}:{report.candidate}"
        if not name:
            raise InputError(f"a check of convergence needs a function, as in {place}:train")
        notes: list[str] = []
        candidate = load(self.source, notes.append, self.folder)
        loaded()
        report = self._judged(candidate)
        return replace(report, notes=(*report.notes, *notes)), self.source

    def _judged(self, candidate: Callable[..., Any], **changes: Any) -> Report:
        settings, options = self.settings, self.settings.options | changes
        if settings.convergence is None or settings.algorithm is None:
            options["patch"] = None
            return check(candidate, settings.algorithm, **options)
        from refimpl.oracle.statistical import check_convergence

        options = {name: options[name] for name in ("seed", "old_gym", "timeout")}
        options |= {**settings.convergence, "jobs": 1}  # the limits are for one process
        return check_convergence(candidate, settings.algorithm, **options)

    def _with_own_example(self, report: Report, spec: str | list[str]) -> Report:
        """The snippet fetches the candidate, so that it runs as it stands; its words are safe."""
        if (example := report.counterexample) is None:
            return report
        snippet, maker = example.snippet, "load" if isinstance(spec, str) else "Program"
        if called := re.search(r"rerun\((\w+)", snippet):
            imports, _, rest = snippet.partition("\n")
            fetch = f"from refimpl.oracle.sources import {maker}\n{called[1]} = {maker}({spec!r})"
            snippet = f"{imports}\n{fetch}\n{rest}"
        problem = example.problem and printable(example.problem)
        return replace(report, counterexample=replace(example, snippet=snippet, problem=problem))
