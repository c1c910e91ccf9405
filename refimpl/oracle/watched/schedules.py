"""Says in words how α went, and judges which steps were learned from."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from math import isclose, log
from statistics import linear_regression, median

from refimpl.algorithms import Trait
from refimpl.oracle.report.report import Finding
from refimpl.oracle.watched.replay import Outcome
from refimpl.oracle.watched.runs import Run
from refimpl.runner.watch.names import setting_named

FEWEST = 50  # events, below which nothing is said
ENDS = 3  # of episodes, to show how they end


def step_sizes(outcome: Outcome) -> str:
    """What α was, and whether it can meet the Robbins–Monro conditions."""
    alphas = [alpha for *_, alpha in outcome.alphas]
    if outcome.theory.rate.kind in ("entry", "visits", "current"):
        return "α = 1/N, where N counts visits, which meets the Robbins–Monro conditions"
    if isclose(min(alphas), max(alphas), rel_tol=1e-3):
        return (
            f"α = {median(alphas):.4g}, constant. That does not meet the Robbins–Monro conditions, "
            "so where the targets are random the values keep moving"
        )
    by_entry = defaultdict[object, list[float]](list)
    for _, entry, alpha in outcome.alphas:
        by_entry[entry].append(alpha)
    busiest, course = (
        max(by_entry.values(), key=len),
        f"α went from {alphas[0]:.4g} to {min(alphas):.4g}",
    )
    if isclose(alphas[len(alphas) * 3 // 4], alphas[-1]) and isclose(alphas[-1], min(alphas)):
        return f"{course} and stayed there, which does not meet the Robbins–Monro conditions"
    if len(busiest) < 16 or busiest[-1] > busiest[0] / 2 or busiest[-1] <= 0:
        return f"{course}, too slowly to tell whether it meets the Robbins–Monro conditions"
    late = range(len(busiest) // 2, len(busiest))
    power = -linear_regression([log(n + 1) for n in late], [log(busiest[n]) for n in late]).slope
    verdict = "meets" if 0.52 < power < 1.15 else "would not meet"
    return (
        f"{course}, lately like 1/N^{power:.2f} of an entry's visits N. "
        f"Kept up, that {verdict} the Robbins–Monro conditions"
    )


def averaging(outcome: Outcome) -> Iterator[Finding]:
    """Storing the target, which is α = 1, is right only where nothing is left to chance."""
    run, rate = outcome.theory.run, outcome.theory.rate
    steps = [run.observed[time] for time in run.times]
    whole = not rate.name and all(isclose(alpha, 1, rel_tol=1e-3) for *_, alpha in outcome.alphas)
    outcomes = ((s.terminated or s.next_state, s.own_reward) for s in steps)  # all ends are alike
    explores = outcome.theory.spec.has(Trait.MONTE_CARLO) and any(  # so that its returns vary
        step.choice and step.choice.epsilon for step in steps
    )
    pairs = zip((step[:2] for step in run.transitions), outcomes, strict=True)
    if whole and (explores or is_random(pairs)):
        said = "Each update replaces the estimate with one target, though the outcomes are random."
        yield Finding("step size", "fail", f"{said} Average the targets.")


def horizon(outcome: Outcome) -> Iterator[Finding]:
    """Its returns may be right for an n that is one more or less than its own variable says."""
    theory, run = outcome.theory, outcome.theory.run
    if not theory.spec.has(Trait.N_STEP):
        return
    met = {pair for t in range(len(run.times)) for pair in run.settings(t).items()}
    named = [(name, x) for name, x in met if setting_named(name) == "n"]
    changes = Counter(name for name, _ in named)  # a count of steps may be named like n
    fixed = {name: x for name, x in named if changes[name] == 1}
    for name, x in sorted(fixed.items()) if theory.n not in fixed.values() else ():
        if abs(x - theory.n) == 1 and " " not in name:
            said = f"`{name}` is {x:g}, but each return adds up {theory.n} rewards."
            yield Finding("values", "fail", said)


def forgetting(run: Run) -> Iterator[Finding]:
    """Each update may be right, while another statement keeps wiping out what was learned."""
    learned, wiped = set[tuple[int, int]](), list[tuple[int, int]]()
    for step, changes in zip(run.transitions, run.changes, strict=True):
        for s, a, new, _, learns in changes:
            if learns:
                learned.add((s, a))
            elif (s, a) in learned and not new and (s, a) != step[:2]:
                wiped.append((s, a))
    if len(wiped) >= FEWEST:
        said = f"What it has learned is set to 0 again {len(wiped):,} times"
        yield Finding("values", "fail", f"{said}, first in {run.entry(*wiped[0])}.")


def is_random(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether a state and an action often have more than one outcome."""
    outcomes = set(pairs)
    return len(outcomes) > 1.2 * len(dict(outcomes))


def planning(run: Run) -> Iterator[Finding]:
    """Updates that only repeat the step just taken are right ones, but they plan nothing."""
    pairs = [step[:2] for step in run.transitions]
    if len(run.recalls) >= FEWEST and all(pairs[t] == pairs[t - 1] for t in run.recalls):
        said = f"All {len(run.recalls):,} planning updates repeat the step just taken."
        yield Finding("planning", "fail", f"{said} Draw among all the pairs seen so far.")


def endings(outcome: Outcome) -> Iterator[Finding]:
    """Each update may be right, while the loop leaves its episodes one step after their end.

    The environment's flag shows that. Without one, it shows where γ = 1 and nothing terminates,
    since then the values have no limit.
    """
    run = outcome.theory.run.source or outcome.theory.run
    steps, seen = run.transitions, [run.observed[time] for time in run.times]
    going = {step.state for step in steps if not step.ended}
    last = [t for t, step in enumerate(steps[:-1]) if t and step.ended and not steps[t - 1].ended]
    if outcome.theory.gamma == 1 and not any(step.terminated for step in steps):
        late = [t for t in last if steps[t].state not in going and seen[t].terminated is None]
        late *= len({steps[t].state for t in late}) < len(late) / 2
    else:
        late = [t for t in last if seen[t - 1].terminated]
    if sum(bool(run.changes[t]) for t in late) >= max(ENDS, 0.9 * len(last)):
        entry = run.entry(*steps[late[0]][:2])
        said = f"Each episode goes on for one step after its end, and learns {entry} from it."
        yield Finding("episodes", "fail", f"{said} Test the new state for the end, not the old.")
