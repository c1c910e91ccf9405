"""Gives one run of training its report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from refimpl.algorithms import ALGORITHMS, Spec, Trait, having
from refimpl.experience import episodes
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.faults import FAULTS, Fault
from refimpl.oracle.report.report import Finding, Mistake, Report, Verdict, worst
from refimpl.oracle.watched import acting, schedules
from refimpl.oracle.watched.episodes import Story
from refimpl.oracle.watched.examples import example_of
from refimpl.oracle.watched.linear import LINEAR, UNREAD, has_features, judge_linear
from refimpl.oracle.watched.readings import readings
from refimpl.oracle.watched.replay import Outcome
from refimpl.oracle.watched.runs import DOUBLE, DYNA, UNKNOWN
from refimpl.oracle.watched.search import Search
from refimpl.oracle.watched.stretches import Stretch
from refimpl.runner.statements import Place
from refimpl.runner.watch import Observation, names
from refimpl.runner.watch.records import Table

ENOUGH = 30  # right updates, below which a pass would rest on too little
NO_TERMINATION = "Terminations: none was reached."
NO_SHORT_EPISODE = "Episodes shorter than n: none was."
CONFUSED = ("sarsa", "q-learning", "mc-every-visit")  # what a slip turns another algorithm into
CUT = FAULTS["truncation-as-termination"]


@dataclass(frozen=True)
class Judged:
    """The report on one run. `algorithm` in it is the one that the run is nearest to."""

    report: Report
    place: Place
    stretch: Stretch
    outcome: Outcome | None = None
    fitted: bool = False  # a linear rule gives its updates

    @property
    def explained(self) -> bool:
        return self.fitted or bool(self.outcome and not self.outcome.slips)

    @property
    def scant(self) -> bool:
        """Whether nothing was wrong, but too little was seen."""
        return self.explained and self.report.findings[0].verdict == "inconclusive"


def judge_run(
    stretch: Stretch,
    story: Story,
    seen: Observation,
    wanted: str | None,
    assumed: frozenset[str],
    blames: bool,
    hint: Spec | None,
) -> Judged | None:
    place, name = seen.sites[max(stretch.sites)], stretch.table.name
    blank = Report("inconclusive", wanted or "unknown", "", "watched")
    if stretch.table.shares_rows and stretch.table.holds_values:
        detail = (
            f"The rows of `{name}` are one object, so an update of one state changes them all. "
            "Make a new row for each state: `[[0] * n for _ in range(m)]`, not `[[0] * n] * m`."
        )
        return Judged(
            replace(
                blank, verdict="fail", findings=(Finding("values", "fail", detail),), location=place
            ),
            place,
            stretch,
        )
    claims = _claims(stretch.table)
    wanted = wanted or next(iter(claims), None)
    if (linear := judge_linear(stretch, story, seen, place, wanted, assumed)) is not None:
        return Judged(linear, place, stretch, fitted=True)
    if wanted in LINEAR or has_features(stretch):
        report = replace(blank, findings=(Finding("values", "inconclusive", UNREAD),))
        named = stretch.table.holds_values or names.WEIGHTS.fullmatch(name)
        return Judged(report, place, stretch) if named else None
    meant = wanted or next(iter(claimed(place.path.stem)), "")
    runs = readings(stretch, story)
    runs = [run for run in runs if wanted and run.method == wanted] or runs
    found = (
        (search := Search(runs, blames)).best(
            ALGORITHMS.get("q-learning" if meant in (DYNA, DOUBLE) else meant)
        )
        if runs
        else None
    )
    if found and found[0].slips and _is_foreign(found[0], meant, stretch.table):
        found = None
    if found is None:
        what = (
            "no known algorithm changes those entries at those times"
            if runs
            else "its entries could not be matched to the states"
        )
        detail = f"`{name}` changes at {place} as steps are taken, but {what}."
        report = replace(blank, findings=(Finding("values", "inconclusive", detail),))
        return (
            Judged(report, place, stretch)
            if stretch.table.holds_values and stretch.gradual
            else None
        )
    outcome, plain = search.leaning(found, hint) if hint and not meant else found
    sums = outcome.theory.spec.has(Trait.MONTE_CARLO)  # whose first values are those of a mean
    if outcome.slips and not stretch.table.holds_values and (sums or not outcome.right):
        return None
    theory = outcome.theory
    faults = [fault for form in theory.faults for fault in FAULTS.values() if form in fault.forms]
    undeclared = [fault for fault in faults if fault.assumption not in assumed]
    report = replace(
        blank,
        algorithm=theory.run.method or theory.spec.name,
        variants=tuple(
            form.detail
            for form in theory.variants
            if form.detail and not outcome.slips and _matters(form, outcome, search)
        ),
        assumed=tuple(
            fault.assumption for fault in faults if fault.assumption in assumed and fault.assumption
        ),
    )
    if outcome.slips or undeclared:
        grave = [
            form
            for form in theory.faults
            if not any(form in f.forms and f.assumption for f in faults)
        ]
        if grave:  # the first wrong update is one that no assumption excuses
            plain = search.play(
                replace(theory, faults=tuple(f for f in theory.faults if f not in grave))
            )
        report = _faulty(report, plain, undeclared, story, seen)
    if not outcome.slips and report.verdict != "fail":
        report = _supported(report, outcome, search, place, seen.sites)
    if report.passed and CUT.assumption not in assumed and _may_cut_returns(outcome, search):
        detail = "No return goes on beyond a step at which its episode was cut short."
        findings = (Finding("episodes", "conditional", detail), *report.findings)
        report = replace(
            report,
            verdict="conditional",
            findings=findings,
            mistakes=(Mistake.of(CUT),),
            location=place,
        )
    callers = {story.steps[time].caller for time in stretch.times}
    if meant == DYNA and report.algorithm == "q-learning" and len(callers) > 1:
        report = replace(report, algorithm=DYNA)  # it plans with the environment as its model
    if (
        claims
        and not outcome.slips
        and report.algorithm in CONFUSED
        and report.algorithm not in claims
    ):
        detail = f"Its name says {claims[0]}, but its updates are those of {report.algorithm}."
        findings = (Finding("algorithm", "fail", detail), *report.findings)
        report = replace(
            report, verdict="fail", algorithm=claims[0], findings=findings, location=place
        )
    return Judged(report, place, stretch, outcome)


def _may_cut_returns(outcome: Outcome, search: Search) -> bool:
    """An action that is still worth 0 lets a cut return pass for one that bootstraps."""
    theory, run = outcome.theory, outcome.theory.run
    cuts = (t for t, time in enumerate(run.times) if run.observed[time].truncated)
    learns = any(run.changes[t] and not run.transitions[t].terminated for t in cuts)
    sums = theory.spec.has(Trait.MONTE_CARLO) and not theory.faults
    return sums and learns and search.explains(replace(theory, faults=CUT.forms))


def _is_foreign(outcome: Outcome, meant: str, table: Table) -> bool:
    """Saved-up one-step updates, or sweeps between episodes, change what Monte Carlo would."""
    sweeps = any(claimed(title) == ["optimal-values"] for title in table.titles[:1])
    other = sweeps or meant in having(Trait.ONE_STEP)
    return other and outcome.theory.spec.has(Trait.MONTE_CARLO)


def _claims(table: Table) -> list[str]:
    """The algorithms that its functions and classes are named for, unless a switch chooses one."""
    named = [name for title in table.titles if title[0] != "'" for name in claimed(title)]
    words = {name for title in table.titles if title[0] == "'" for name in claimed(title)}
    chosen = any(table.switches) or words.difference(named)
    return [] if chosen else [name for name in named if name in ALGORITHMS]


def _matters(form: object, outcome: Outcome, search: Search) -> bool:
    """Whether the run tells this variant from the others of its choice."""
    return not any(map(search.explains, search.rivals(outcome.theory, form)))


def _faulty(
    report: Report, plain: Outcome, faults: list[Fault], story: Story, seen: Observation
) -> Report:
    verdict: Verdict = "conditional" if faults and all(f.assumption for f in faults) else "fail"
    mistakes = sorted(map(Mistake.of, faults), key=lambda each: bool(each.assumption))
    run, slip = plain.theory.run, plain.slips[0]
    sites = (c.site for t in range(slip.t, len(run.changes)) for c in run.changes[t] if c.learned)
    place = seen.sites[next(sites) if slip.site is None else slip.site]
    detail = f"The first wrong update is of {run.entry(*slip.entry)}, at {_named(place)}."
    if slip.site is None and not faults and run.cells[slip.entry[0]][slip.entry[1]] is None:
        detail = (  # as when a model is built by calling `step`
            f"Some steps are followed by no update of `{run.table.name}`, and match none of its "
            "entries, so its training could not be told from its other uses of the environment."
        )
        return replace(report, findings=(Finding("values", "inconclusive", detail),))
    if slip.site is None:
        detail = f"An update of {run.entry(*slip.entry)} is due and is not made at {_named(place)}."
    return replace(
        report,
        verdict=verdict,
        findings=(Finding("values", verdict, detail),),
        mistakes=tuple(mistakes),
        counterexample=example_of(plain, slip, story),
        location=place,
    )


def _named(place: Place) -> str:
    return f"{place.path.name}, {place}"


def _supported(
    report: Report, outcome: Outcome, search: Search, place: Place, sites: dict[int, Place]
) -> Report:
    """Add what was seen of a run with no wrong update, or say that it was too little."""
    theory = outcome.theory
    updates = f"{outcome.right:,} updates of `{theory.run.table.name}` at {_named(place)}"
    # A control: the same run must refute another γ, or the later values never counted.
    if (
        outcome.right < max(ENOUGH, 4 * outcome.unjudged)
        or not outcome.alphas
        or len({step.state for step in theory.run.transitions} - {UNKNOWN}) < 2
        or search.explains(replace(theory, gamma=abs(theory.gamma - 0.5) or 1))
    ):
        detail = f"{updates} fit, but they are too few or too plain to rule out mistakes."
        return replace(
            report,
            verdict="inconclusive",
            findings=(Finding("values", "inconclusive", detail),),
            counterexample=None,
        )
    findings = list(report.findings or [Finding("values", "pass", f"All {updates} are right.")])
    mistakes = list(report.mistakes)
    if theory.run.has_actions:
        acted = acting.exploration(outcome)
        findings.append(Finding("actions", acted.verdict, f"{acted.detail}.", acted.partial))
        if acted.verdict == "fail":
            location = place if acted.site is None else sites[acted.site]
            report = replace(report, location=location, counterexample=None)
        if fault := FAULTS.get(acted.fault):
            mistakes.insert(0, Mistake.of(fault))
    findings += [*schedules.planning(theory.run), *schedules.endings(outcome)]
    findings += [*schedules.averaging(outcome), *schedules.forgetting(theory.run)]
    findings += schedules.horizon(outcome)
    if findings[-1].verdict == "fail" and not report.location:
        report = replace(report, location=place)
    seen = [f"γ = {theory.gamma:.6g}"]
    seen += [f"λ = {theory.lam:.6g}"] * ("lam" in theory.spec.settings)
    seen += [f"n = {theory.n}"] * ("n" in theory.spec.settings)
    notes = [f"Seen: {', '.join(seen)}, and {schedules.step_sizes(outcome)}."]
    if theory.run.reward:
        notes.append(f"It makes its own reward in `{theory.run.reward}`, and was judged on that.")
    return replace(
        report,
        verdict=worst(finding.verdict for finding in findings),
        findings=tuple(findings),
        mistakes=tuple(mistakes),
        unchecked=tuple(_unreached(outcome, search)),
        notes=tuple(notes),
    )


def _unreached(outcome: Outcome, search: Search) -> Iterator[str]:
    theory, steps = outcome.theory, outcome.theory.run.transitions
    if not any(step.terminated for step in steps):
        yield NO_TERMINATION
    if not any(step.truncated and not step.terminated for step in steps):
        yield "Episodes that are cut short: none was."
    if "lam" in theory.spec.settings and not theory.lam:
        yield "Traces: λ was 0."
    if theory.spec.has(Trait.N_STEP) and min(map(len, episodes(steps))) >= theory.n > 1:
        yield NO_SHORT_EPISODE
    pair = {"sarsa", "q-learning"}
    for other in pair - {theory.spec.name} if theory.spec.name in pair else ():
        if search.explains(replace(theory, spec=ALGORITHMS[other], variants=())):
            yield f"What tells it from {other}: every action that mattered was greedy."
