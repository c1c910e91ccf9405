"""The search for a reading of the code under which it runs, and for the algorithm that it is."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from refimpl.errors import InputError, require_known
from refimpl.oracle.algorithms import LEARNERS, NAMES, PLANNERS, RETURNS, SPECS
from refimpl.oracle.arrays.reading import Reading
from refimpl.oracle.binding import Bound, bound
from refimpl.oracle.binding.reading import own_parameters
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.harness import has_answer, probes
from refimpl.oracle.judge.diagnosis import Diagnosis
from refimpl.oracle.judge.questions import Values
from refimpl.oracle.judge.readings import reading_of
from refimpl.oracle.judge.trial import Trial
from refimpl.oracle.probes.groups import BASICS
from refimpl.oracle.report.report import gravity
from refimpl.runner.guard import Guard
from refimpl.runner.isolation import time_spent

MOST_READINGS = 160  # each costs a few probes, and most stop at the first
PATIENCE = 0.4  # of the time limit, after which only the plainest reading is tried
SAMPLES = 4
RUNS = float(SAMPLES)


@dataclass
class Subject:
    """Code, with what its author says of it."""

    code: Any
    given: Mapping[str, str]
    assumed: frozenset[str]
    seed: int
    guard: Guard
    layout: str | None = None
    precision: str | None = None
    left_out: frozenset[str] = frozenset()  # groups of probes
    _read: dict[str, Reading] = field(default_factory=dict)
    _found: dict[str, tuple[Bound, bool]] = field(default_factory=dict)

    def trial(self, candidate: Any, algorithm: str) -> Trial:
        self.guard.hurried = self.guard.timed_out = False
        if algorithm in RETURNS:
            if algorithm not in self._read:
                options = self.layout, self.precision, self.guard, self.given
                self._read[algorithm] = reading_of(self.code, algorithm, *options)
            candidate = self._read[algorithm]
        if isinstance(candidate, Bound):
            assumed = self.assumed | candidate.assumed
            return Trial(candidate, algorithm, assumed, self.guard, candidate.fit, self.left_out)
        return Trial(candidate, algorithm, self.assumed, self.guard, left_out=self.left_out)

    def adapter(self, algorithm: str) -> tuple[Bound, bool]:
        """The plainest reading that answers a few probes, or with False the one that gets furthest.

        Raises `InputError` if there is none under which the code can be called.
        """
        if algorithm not in self._found:
            self._found[algorithm] = self._search(algorithm)
        return self._found[algorithm]

    def rivals(self, adapter: Bound) -> Iterator[Bound]:
        """The readings that differ in what one thing means, and are right on the basic probes."""
        for given in _varied(adapter.reading.given, adapter.reading.meanings):
            rival = bound(self.code, adapter.algorithm, given)
            if (
                self._score(rival) == RUNS
                and self._glance(rival, rival.algorithm).verdict != "fail"
            ):
                yield rival

    def nearest(self, names: Iterable[str], faulty: bool = True) -> tuple[str, bool] | None:
        """The algorithm that the basic probes show it to be or, with False, to be nearest to.

        `faulty=False` is quicker, and serves where only the first kind of answer is of use.
        """
        ranks, unfit = {}, set[str]()
        for name in names:
            if name in unfit:
                continue
            candidate = self.code
            with suppress(InputError):
                if self.adapter(name)[1]:
                    candidate = self.adapter(name)[0]
            with suppress(InputError):
                found = self._glance(candidate, name, faulty)
                if found.verdict == "pass":
                    return name, True
                if all(run.problem for run in found.runs):
                    unfit.update(of_a_kind(name))
                    continue
                misses = sum(found.verdict_on(run) != "pass" for run in found.runs)
                ranks[name] = gravity(found.verdict), found.explanation is None, misses
        name = min(ranks, key=ranks.__getitem__, default="")
        return (name, ranks[name][0] < gravity("fail")) if name else None

    def roles(self) -> set[str | None]:
        methods = inspect.getmembers(self.code, inspect.isfunction) * inspect.isclass(self.code)
        functions = [self.code, *(method for _, method in methods)]
        return {role_of(p.name) for function in functions for p in own_parameters(function)}

    def _glance(self, candidate: Any, algorithm: str, faulty: bool = True) -> Diagnosis:
        """Its values on the basic probes alone."""
        trial = self.trial(candidate, algorithm)
        played = trial.probe(self.seed, [BASICS], faulty)
        return Diagnosis(Values(), trial.scope, played, faulty=faulty)

    def _search(self, algorithm: str) -> tuple[Bound, bool]:
        """Goes on from the readings that got furthest, and of those from the plainest."""
        first = dict(self.given)
        queue, seen, errors = [(0.0, first)], [first], []
        best: tuple[float, Bound] | None = None
        for _ in range(MOST_READINGS):
            if not queue or (best and (best[0] == RUNS or time_spent() > PATIENCE)):
                break
            _, given = queue.pop(0)
            try:
                adapter = bound(self.code, algorithm, given)
            except InputError as error:
                errors.append(error)
                continue
            if (score := self._score(adapter)) > (best[0] if best else -1):
                best = score, adapter
            others = [o for o in _varied(given, adapter.reading.forms) if o not in seen]
            seen += others
            queue += [(score, other) for other in others]
            queue.sort(key=lambda item: (-item[0], len(item[1])))
        if best is None:
            raise errors[0]
        reading = best[1].reading
        for word in self.given.keys() - {"env-api", "table-in", "two-tables"}:
            require_known("name to bind", word, sorted({*reading.words, *reading.forms}))
        return best[1], best[0] == RUNS

    def _score(self, adapter: Bound) -> float:
        """One for each probe in a row that it answers, and a part of one for the steps it takes."""
        score = 0.0
        try:
            trial = self.trial(adapter, adapter.algorithm)
            cases = filter(has_answer, probes(trial.scope, self.seed, [BASICS]))
            for run in map(trial.play, islice(cases, SAMPLES)):
                if run is None or (run.problem and run.problem.kind == "hang"):
                    return RUNS  # the full check knows what to make of that
                if run.problem:
                    return score + min(trial.caller.progress(), 3) / 4
                score += 1
        except InputError:  # such as for playing too few episodes, which is nearly running
            return score + 0.9
        return score


def suiting(names: Iterable[str], roles: set[str | None]) -> list[str]:
    """The algorithms that can use a λ or an n among `roles`. Those that need more, last."""
    taken = roles & {"lam", "n"}
    known = [name for name in names if name in NAMES]
    able = [name for name in known if taken <= SPECS[name].settings] or known
    return sorted(able, key=lambda name: len(SPECS[name].settings & {"lam", "n"} - taken))


def likely(names: Iterable[str], roles: set[str | None]) -> list[str]:
    """Those of the algorithms that have a λ or an n just where `roles` has, the commonest first."""
    usual = ["q-learning", "sarsa", "expected-sarsa", "sarsa-lambda", "td-lambda", "td0"]
    able = [n for n in names if SPECS[n].settings & {"lam", "n"} == roles & {"lam", "n"}]
    if not roles & {"epsilon", "policy"}:  # a behaviour that is only guessed takes seconds to fit
        able = [name for name in able if "behaviour" not in SPECS[name].settings]
    return sorted(able, key=lambda name: [*usual, name].index(name))


def of_a_kind(algorithm: str) -> list[str]:
    """The other algorithms that take the same input and give the same table."""
    kind = next(kind for kind in (LEARNERS, RETURNS, PLANNERS) if algorithm in kind)
    alike = (n for n in NAMES if SPECS[n].values_actions == SPECS[algorithm].values_actions)
    return [name for name in alike if name in kind and name != algorithm]


def _varied(given: Mapping[str, str], options: Mapping[str, Any]) -> list[dict[str, str]]:
    """Each way to answer one more of these questions otherwise."""
    return [{**given, t: x} for t, others in options.items() if t not in given for x in others]
