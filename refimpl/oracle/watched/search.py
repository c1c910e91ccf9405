"""Finds the theory that explains the most of a run. Right ones are tried before wrong ones."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import inf, isclose
from typing import Any

from refimpl.algorithms import ALGORITHMS, Spec, Trait
from refimpl.errors import InputError
from refimpl.oracle.faults import FAULTS, Form
from refimpl.oracle.watched import settings
from refimpl.oracle.watched.replay import UNLIKELY, Outcome, Replay, mending_discounts
from refimpl.oracle.watched.runs import Run
from refimpl.oracle.watched.settings import Rate
from refimpl.oracle.watched.theories import CHOICES, GREEDY, LEGAL_ONLY, Theory

PATIENCE = 8  # wrong steps, after which a theory is given up
OPENING = 120  # transitions, within which most theories are given up
LONG_FIT = 10 * PATIENCE  # right updates
BUDGET = 250_000  # of work, which takes some seconds
MOST_FAULTS = 3
QUADRATIC = "online-lambda-return"  # slow to replay, and true online TD(λ) makes the same updates
BORROWED = "another-algorithms-target"
FREE = Rate("free")
NOT_FAULTS_HERE = (
    "another-algorithm",
    "initial-table-ignored",
)  # the search itself tries other algorithms


class Search:
    """Over the readings of one run. Unless it `blames`, it tries only the harmless faults."""

    def __init__(self, runs: Sequence[Run], blames: bool) -> None:
        self.runs, self.blames = runs, blames
        self.named = {
            name: settings.rates(runs[0], name) for name in ("gamma", "alpha", "epsilon", "lam")
        }
        self.horizons = settings.horizons(runs[0])
        self.work, self.budget = 0, BUDGET  # steps replayed and entries stored
        self.played: dict[Any, Outcome] = {}

    def best(self, wanted: Spec | None) -> tuple[Outcome, Outcome] | None:
        """The best outcome, and the best of the same algorithm without a fault.

        None if no algorithm changes the entries that the program changes.
        """
        specs = [
            spec
            for spec in ALGORITHMS.values()
            if not spec.has(Trait.BATCH | Trait.RANDOM | Trait.LINEAR)
        ]
        specs = [spec for spec in specs if spec is wanted or spec.name != QUADRATIC]
        if not self.named["lam"]:  # a forward view costs much where episodes are long
            specs = [spec for spec in specs if spec is wanted or not spec.has(Trait.FORWARD_VIEW)]
        specs.sort(key=lambda spec: spec is not wanted)
        found: list[Outcome] = []
        for spec in specs:
            starts = [self.play(theory) for theory in self._starts(spec)]
            if any(start.shared for start in starts):
                found.append(start := max(starts, key=_merit))
                if _is_clean(start):
                    return self._unless_redrawn(start, wanted)
        # A next action that is drawn unseen is Sarsa's, unless another was meant.
        meant = [o for o in found if o.theory.spec is (wanted or ALGORITHMS["sarsa"])]
        for wide in (False, True):
            for k, start in self._likeliest(found, wanted):
                found[k] = self._climb(start, wide)
                if _is_clean(found[k]):
                    return self._unless_redrawn(found[k], wanted)
        if self.work > self.budget:  # a right form may not have been tried
            return None
        likeliest = [start for _, start in self._likeliest(found, wanted)]
        near = [o for o in likeliest[:2] if 2 * o.right + LONG_FIT >= likeliest[0].right]
        suspects = [o for o in likeliest if any(o is x for x in near) or o.theory.spec is wanted]
        if wanted and wanted.faults:  # its own faults may make it look like another algorithm's
            suspects.sort(key=lambda o: o.theory.spec is not wanted)
        for loose in (False, True):
            if loose:  # with its own settings first, since others may fit a few steps by chance
                climbed = [o for o in found for x in meant if o.theory.spec is x.theory.spec]
                suspects = meant + climbed + suspects
            tries = (self._blame(tied, loose) for each in suspects for tied in self._tied(each))
            if faulty := _simplest(filter(_is_clean, tries), wanted):
                self.budget += BUDGET  # for the plays that word the report
                return faulty, self.play(replace(faulty.theory, faults=()))
        self.budget += BUDGET
        fitting = [start for start in likeliest if start.convicts] or list(self._by_returns(found))
        # An off-policy method may have policies that no theory has. Only a long fit rules that out.
        fitting = [
            s for s in fitting if s.right > LONG_FIT or not _has(Trait.OFF_POLICY, s, wanted)
        ]
        if not self.named["epsilon"]:  # a mean over a policy that is out of sight may be right
            fitting = [s for s in fitting if not _has(Trait.EXPECTED_TARGET, s, wanted)]
        if not fitting:
            return None
        start = next(
            (s for s in fitting if s.theory.spec is wanted and 2 * s.right >= fitting[0].right),
            fitting[0],
        )
        return start, start

    def leaning(self, found: tuple[Outcome, Outcome], hint: Spec) -> tuple[Outcome, Outcome]:
        """Wrong code is often as near to one algorithm as to another. Then the hint decides."""
        if found[0].theory.spec is hint or not (mistakes := _mistakes(found[0])):
            return found
        other = self.best(hint) or found
        alike = other[0].theory.spec is hint and 0 < _mistakes(other[0]) <= mistakes
        return other if alike else found

    def _by_returns(self, found: list[Outcome]) -> Iterator[Outcome]:
        """Wrong returns at every visit explain nothing, but they match the writes."""
        for start in (o.theory for o in found if o.fits and o.theory.spec.has(Trait.MONTE_CARLO)):
            theory = replace(start, rate=self._values(start.spec, wide=False)["rate"][0])
            others = (other for form in theory.variants for other in self.rivals(theory, form))
            yield from (o for o in map(self.play, others) if o.convicts and o.slips)

    def _unless_redrawn(self, clean: Outcome, wanted: Spec | None) -> tuple[Outcome, Outcome]:
        """Sarsa that draws again and hardly explores makes the updates of Q-learning."""
        self.budget += BUDGET
        if wanted and wanted.name == "sarsa" and clean.theory.spec.name == "q-learning":
            sarsa = replace(clean.theory, spec=wanted, variants=_usual(wanted))
            redrawn = self.play(replace(sarsa, faults=FAULTS["next-action-drawn-twice"].forms))
            if _is_clean(redrawn) and redrawn.draws[False, -1] + redrawn.draws[False, 0] < UNLIKELY:
                plain = self.play(sarsa)
                return redrawn if plain.slips else plain, plain
        return clean, clean

    def explains(self, theory: Theory) -> bool:
        try:
            return not Replay(theory).play(1).slips
        except (ZeroDivisionError, InputError):  # an unknown row, or a weight with no value
            return False

    def rivals(self, theory: Theory, form: object) -> Iterator[Theory]:
        """The same theory with each other variant in place of this one."""
        k = theory.variants.index(form)
        for other in _choices(theory.spec)[k]:
            if other.detail != theory.variants[k].detail:
                yield replace(
                    theory, variants=(*theory.variants[:k], other, *theory.variants[k + 1 :])
                )

    def _suited(self, spec: Spec) -> list[Run]:
        runs = [run for run in self.runs if run.has_actions == spec.values_actions]
        return runs if spec.name in GREEDY else [r for r in runs if not (r.method or r.apart)]

    def _tied(self, outcome: Outcome) -> Iterator[Outcome]:
        """The readings that fare as well, of which only one may show a fault."""
        yield outcome
        for run in self._suited(outcome.theory.spec):
            alike = run is not outcome.theory.run and run.changes is outcome.theory.run.changes
            if alike and self.play(replace(outcome.theory, run=run)).right == outcome.right:
                yield self.play(replace(outcome.theory, run=run))

    def _likeliest(self, found: list[Outcome], wanted: Spec | None) -> list[tuple[int, Outcome]]:
        ranked = sorted(enumerate(found), key=lambda pair: _merit(pair[1]), reverse=True)
        return [
            (k, o) for place, (k, o) in enumerate(ranked) if place < 3 or o.theory.spec is wanted
        ]

    def play(self, theory: Theory) -> Outcome:
        key = (
            *(value for name, value in vars(theory).items() if name in Theory.__dataclass_fields__),
        )
        if key not in self.played:
            try:
                outcome = self._replayed(theory, PATIENCE, OPENING)
                ended = len(outcome.slips) >= PATIENCE or len(theory.run.transitions) <= OPENING
                outcome = outcome if ended else self._replayed(theory, PATIENCE)
                redraws = any(form.loose for form in theory.faults)
                self.played[key] = (
                    Outcome(theory) if redraws and not outcome.drawn_alike else outcome
                )
            except (ArithmeticError, IndexError, ValueError):  # a fault that could not run here
                self.played[key] = Outcome(theory)
        return self.played[key]

    def _replayed(self, theory: Theory, patience: int, until: int | None = None) -> Outcome:
        if self.work > self.budget:
            return Outcome(theory)
        outcome = (replay := Replay(theory, until=until)).play(patience)
        self.work += replay.t + outcome.stores // 2
        return outcome

    def _against(self, theory: Theory, best: Outcome) -> Outcome:
        """Where a long fit is to be bettered, only what mends its first slip is played on."""
        if best.right > LONG_FIT and best.slips and theory.run is best.theory.run:
            with suppress(ArithmeticError, IndexError, ValueError):
                first = self._replayed(theory, 1).slips
                if first and first[0].t <= best.slips[0].t:
                    return Outcome(theory)
        return self.play(theory)

    def _starts(self, spec: Spec) -> Iterator[Theory]:
        runs = self._suited(spec)
        values = self._values(spec, wide=False)
        if not (runs and all(values.values())):
            return
        first = {name: options[0] for name, options in values.items()}
        theory = Theory(runs[0], spec, variants=_usual(spec), **first)
        options = product(_by_index(runs), values["n"][:2])
        theory = max(
            (self.play(replace(theory, run=run, n=n)) for run, n in options), key=_merit
        ).theory
        if not self.play(theory).shared:
            return
        for gamma, rate in product(values["gamma"][:2], values["rate"]):
            yield (option := replace(theory, gamma=gamma, rate=rate))
            if _is_clean(self.play(option)):
                return

    def _values(self, spec: Spec, wide: bool) -> dict[str, list[Any]]:
        """What each setting may be: a variable named like it, or with `wide` any number."""

        def numbers(setting: str, usual: list[float]) -> list[float]:
            named = self.named[setting]
            more = settings.others(self.runs[0], setting, named) if wide else []
            usual = [] if settings.claims(named) else usual
            values = [rate.value for rate in named if rate.value or settings.claims([rate])]
            return list(dict.fromkeys(values + usual + more))

        def rates(setting: str) -> list[Rate]:
            more = [
                x for x in numbers(setting, []) if x not in [r.value for r in self.named[setting]]
            ]
            return self.named[setting] + [Rate("constant", value=x) for x in more]

        counted = [Rate("entry"), Rate("current" if spec.has(Trait.TRACES) else "visits")]
        weighs = "behaviour" in spec.settings  # then a free α would hide a wrong weight
        return {
            "gamma": numbers("gamma", [1.0]),
            "rate": [rate for rate in rates("alpha") if rate.value]
            + counted
            + [Rate("constant")] * (not self.named["alpha"])
            + [FREE] * (wide and not weighs),
            "epsilon": [rate for rate in rates("epsilon") if rate.value]
            + [replace(x, kind="stored") for x in self.named["epsilon"] if x.kind == "variable"]
            + [Rate("constant", value=1.0 if weighs else 0.1)]
            if "target" in spec.settings
            else [Rate("constant")],
            "lam": numbers("lam", [0.5]) if "lam" in spec.settings else [0.5],
            "n": self.horizons if "n" in spec.settings else [1],
        }

    def _climb(self, best: Outcome, wide: bool) -> Outcome:
        """Change one thing at a time, while that explains more."""
        while not _is_clean(best):
            before = best
            for change in self._changes(best.theory, wide):
                variants = list(best.theory.variants)
                if "variant" in change:
                    k, variants[k] = change.pop("variant")
                outcome = self._against(
                    replace(best.theory, variants=tuple(variants), **change), best
                )
                if _merit(outcome) > _merit(best) and self._is_fair(outcome, best):
                    best = outcome
                if _is_clean(best):
                    break
            if best is before:
                break
        return best

    def _changes(self, theory: Theory, wide: bool) -> Iterator[dict[str, Any]]:
        yield from ({"run": run} for run in self._suited(theory.spec))
        for k, choice in enumerate(_choices(theory.spec)):
            yield from ({"variant": (k, form)} for form in choice)
        for name, values in self._values(theory.spec, wide).items():
            yield from ({name: value} for value in values)
        if wide:  # γ may show only once something else is right too
            gammas = self._values(theory.spec, wide)["gamma"]
            seconds: list[dict[str, Any]] = [
                *[{"rate": FREE}] * ("behaviour" not in theory.spec.settings),
                *[{"variant": (-1, LEGAL_ONLY)}] * (theory.spec.name in GREEDY),
            ]
            seconds += [seconds[0] | seconds[1]] if seconds[1:] else []
            yield from ({"gamma": gamma, **second} for second in seconds for gamma in gammas)
            yield from self._measured(theory)

    def _measured(self, theory: Theory) -> Iterator[dict[str, Any]]:
        """An α or a γ that no variable in sight is named for is read off the updates."""
        free = not (self.named["alpha"] or "behaviour" in theory.spec.settings)
        first = self.play(replace(theory, rate=FREE)).alphas[:1] if free else []
        for rate in (theory.rate, *(Rate("constant", value=alpha) for *_, alpha in first)):
            outcome = self.play(replace(theory, rate=rate))
            yield {"rate": rate}
            if outcome.slips and outcome.fits and not self.named["gamma"]:
                twice = [x * x for _, x in theory.run.table.numbers if 0 < x < 1]  # a mistake
                for gamma in mending_discounts(outcome):
                    if not any(isclose(gamma, x, abs_tol=1e-3) for x in twice):
                        yield {"rate": rate, "gamma": gamma}

    def _is_fair(self, outcome: Outcome, exact: Outcome) -> bool:
        """A free α may not excuse rare slips of a known one, nor stand in for a named one."""
        if not outcome.theory.rate.free:
            return True
        firsts = {entry: t for t, entry, _ in outcome.alphas[::-1]}  # where 1/N is constant too
        alphas = [alpha for t, entry, alpha in outcome.alphas if t != firsts[entry]]
        usual = [isclose(alpha, alphas[0], rel_tol=0.01) for alpha in alphas]
        steady = sum(usual) > 0.9 * len(usual) > 2 * PATIENCE
        lapses = steady and usual != sorted(usual, reverse=True)
        named = [rate for rate in settings.claims(self.named["alpha"]) if rate.kind == "constant"]
        slipped = exact.slips[0].t if exact.slips else 0
        recovers = not exact.theory.rate.free and sum(
            t > slipped for t, *_ in exact.alphas
        ) > 10 * len(exact.slips)
        return not (recovers or lapses or (steady and named)) and (
            not outcome.slips or outcome.right > LONG_FIT
        )

    def _blame(self, best: Outcome, loose: bool) -> Outcome:
        """Add the faults that explain the most, one at a time."""
        forms = list(_faults(best.theory.spec, loose, self.blames))
        for _ in range(MOST_FAULTS):
            theory, before = best.theory, best
            for form in (form for form in forms if form not in theory.faults):
                outcome = self._against(replace(theory, faults=(*theory.faults, form)), before)
                if _is_clean(outcome):
                    return outcome
                best = max(best, outcome, key=_merit)
            if best is before:
                break
            gammas = self._values(theory.spec, wide=True)["gamma"]  # a fault may have hidden γ
            best = max(
                best, *(self.play(replace(best.theory, gamma=x)) for x in gammas), key=_merit
            )
            if _is_clean(best := self._climb(best, wide=False)):
                break
        return best


def _by_index(runs: Iterable[Run]) -> Iterable[Run]:
    """The first reading of each index."""
    return {id(run.changes): run for run in list(runs)[::-1]}.values().__reversed__()


def _choices(spec: Spec) -> list[list[Form]]:
    found = ([form for form in choice if spec.name in form.where] for choice in CHOICES)
    return [choice for choice in found if len(choice) > 1]


def _usual(spec: Spec) -> tuple[Form, ...]:
    return tuple(choice[0] for choice in _choices(spec))


def _faults(spec: Spec, loose: bool, grave: bool) -> Iterator[Form]:
    for fault in FAULTS.values():
        tried = fault.name not in NOT_FAULTS_HERE and (grave or fault.assumption)
        for form in fault.forms if tried else ():
            usable = (form.rewrite or form.mixin) and "loop" in (form.shapes or {"loop"})
            if spec.name in form.where and usable and form.loose <= loose:
                yield form


def _simplest(explanations: Iterable[Outcome], wanted: Spec | None) -> Outcome | None:
    """A mistake may only be what makes one algorithm act as another, which needs none."""
    found = []
    for outcome in explanations:
        found.append(outcome)
        borrows = any(form in outcome.theory.faults for form in FAULTS[BORROWED].forms)
        if _mistakes(outcome) + borrows < 2 or outcome.theory.spec is wanted:
            break
    return min(found, key=_mistakes, default=None)


def _mistakes(outcome: Outcome) -> float:
    """How many grave faults explain it."""
    grave = (form for fault in FAULTS.values() if not fault.assumption for form in fault.forms)
    return inf if outcome.slips else sum(form in outcome.theory.faults for form in grave)


def _is_clean(outcome: Outcome) -> bool:
    return outcome.right > 0 and not outcome.slips


def _merit(outcome: Outcome) -> tuple[bool, bool, int, int, bool]:
    return _is_clean(outcome), outcome.fits, outcome.right, -len(outcome.slips), outcome.convicts


def _has(trait: Trait, outcome: Outcome, wanted: Spec | None) -> bool:
    return any(spec.has(trait) for spec in (outcome.theory.spec, wanted) if spec)
