"""Judges the choice of actions: that exploring goes by ε, and that all else is greedy."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import log, sqrt
from typing import NamedTuple

from refimpl.algorithms import Trait
from refimpl.oracle.report.report import Verdict
from refimpl.oracle.watched import settings
from refimpl.oracle.watched.replay import ROUNDING, SIGMAS, UNLIKELY, Outcome
from refimpl.oracle.watched.runs import Run
from refimpl.oracle.watched.settings import Rate
from refimpl.runner.watch.names import is_plainly
from refimpl.runner.watch.records import Choice

NARROW = "With probability ε, draw among all the actions"
DOUBT = 4.6  # -log of a chance of 1 in 100, which is too small for a pass
FEWEST = 50  # choices between actions of different value, below which no rate is judged
SHORTFALL = 0.7  # of the exploring that is due, which hidden illegal actions hardly explain
STRAYS = 8  # choices that should be greedy and are not, which near ties may explain
TIES = 0.02  # the same, as a share
COARSE = 0.05  # that a rounded random number may add to the chance of a coin
STRAYING = 0.1  # the share of them that a stored policy's lag may explain


class Acting(NamedTuple):
    """A verdict, with the site of the code to blame and the name of a catalogued fault."""

    verdict: Verdict
    detail: str
    site: int | None = None
    fault: str = ""
    partial: bool = False


class Pick(NamedTuple):
    """An action taken where the table preferred some.

    Attributes:
        spurned: The actions that it did not prefer. `others` is their share.
        fresh: None if the action was also the state's last on this side of the coin, as a stored
            policy would have it. Otherwise whether it has been the best at any time since.
    """

    t: int
    greedy: bool
    others: float
    spurned: list[int]
    choice: Choice | None
    fresh: bool | None


def epsilons(run: Run) -> list[Rate]:
    """The variables that plainly hold ε."""
    return [rate for rate in settings.rates(run, "epsilon") if is_plainly(rate.name)]


def course(run: Run, epsilon: Rate) -> list[float]:
    """ε at each step. A step with no write has that of the next write."""
    values, value = [], None
    for t in reversed(range(len(run.transitions))):
        value = run.settings(t).get(epsilon.name, value)
        values.append(epsilon.value if value is None else value)
    return values[::-1]


def exploration(outcome: Outcome) -> Acting:
    """The verdict on the choice of actions. Illegal actions may be hidden, so both are tried."""
    run = outcome.theory.run.source or outcome.theory.run
    off_policy = outcome.theory.spec.has(Trait.GREEDY_TARGET | Trait.OFF_POLICY)
    strays, readings, meant, exploring = _read(run)
    if strays > TIES:  # a step may be seen after its next action is chosen, or before its own
        for shifted in _shifted(run):
            if (other := _read(shifted))[0] < strays / 5 and len(other[2]) > len(meant) / 2:
                run, (strays, readings, meant, exploring) = shifted, other
    # Any behaviour serves an off-policy method, unless it is said to be ε-greedy.
    free = off_policy and not epsilons(run) and all(p.choice and p.choice.weighted for p in meant)
    first = [pick for pick in meant if not pick.t or run.transitions[pick.t - 1].ended]
    found = None if free else _misses_the_best(run, _without(meant, first))
    if not outcome.theory.spec.has(Trait.MONTE_CARLO):  # which may use exploring starts
        found = found or _starts_badly(run, first)
    shown = off_policy or len(meant) >= FEWEST / 2
    found = found or _neglected(run, exploring) or _biased(run)
    found = found or _by_rate(outcome, run, readings, off_policy, shown)
    return (found.verdict == "pass" and _unheeded(run)) or found


def draws_unbidden(run: Run) -> bool:
    """Whether it takes a worse action at random on both sides of a coin against ε."""
    picks = (p for p in _picks(run, False) if _is_drawn(p) and not p.greedy)
    return len({p.choice.side for p in picks if p.choice and p.choice.epsilon is not None}) > 1


def _read(run: Run) -> tuple[float, list[list[Pick]], list[Pick], list[Pick]]:
    """The share of strays, the picks in both readings, and the two sides in the better one."""
    readings = [_picks(run, masked) for masked in (False, True)]
    sides = (_sides(run, picks) for picks in readings)
    meant, exploring = min(sides, key=lambda both: _share(not pick.greedy for pick in both[0]))
    return _share(not pick.greedy for pick in meant), readings, meant, exploring


def _shifted(run: Run) -> Iterator[Run]:
    """With each choice taken to be for the step after, and then for the step before."""
    steps, choices = run.observed, [step.choice for step in run.observed]
    late = [None if step.begins else c for step, c in zip(steps, [None, *choices], strict=False)]
    for moved in (late, [*choices[1:], None]):
        pairs = zip(steps, moved, strict=True)
        yield replace(run, observed=[replace(step, choice=choice) for step, choice in pairs])


def _without(picks: Sequence[Pick], others: Sequence[Pick]) -> list[Pick]:
    times = {pick.t for pick in others}
    return [pick for pick in picks if pick.t not in times]


def _starts_badly(run: Run, first: Sequence[Pick]) -> Acting | None:
    """An episode's first action may be drawn at random, but not be one chosen for another state."""
    chosen = [p for p in first if p.choice and p.choice.looked and p.choice.draw is None]
    strays = [pick for pick in chosen if not pick.greedy]
    if len(strays) <= max(STRAYS / 2, len(chosen) / 3):
        return None
    said = (
        f"{len(strays):,} of {len(chosen):,} episodes that were meant to begin greedily "
        "did not. Choose the first action after each reset, from the state that it returns"
    )
    return Acting("fail", said, strays[0].choice and strays[0].choice.maximum)


def _sides(run: Run, picks: Sequence[Pick]) -> tuple[list[Pick], list[Pick]]:
    """The picks that were meant to be greedy, and those that a coin against ε meant to explore.

    The first are a draw's favourites, or the side of a coin that looks for a maximum or finds it.
    """
    sides = defaultdict[int, tuple[list[Pick], list[Pick]]](lambda: ([], []))
    for pick in picks:
        if pick.choice:
            sides[pick.choice.site][pick.choice.side].append(pick)
    meant, exploring = list[Pick](), list[Pick]()
    for both in sides.values():
        choices = [(p.choice, p.t) for side in both for p in side if p.choice]
        if choices[0][0].weighted:
            meanings = {(c.weighted[0], _action(run, t)) for c, t in choices if c.weighted}
            meant += both[True] * (len(meanings) == len(dict(meanings)))  # it draws the action
            continue
        looks = [_share(p.choice.looked for p in side if p.choice) for side in both]
        sure = [(_share(not _is_drawn(p) for p in s), _share(p.greedy for p in s)) for s in both]
        named, plain = choices[0][0].epsilon is not None, abs(looks[0] - looks[1]) > 0.8
        if all(both) and (named or plain):
            side = looks[1] > looks[0] if plain else sum(sure[1]) > sum(sure[0])
            meant += [pick for pick in both[side] if not _is_drawn(pick)]
            exploring += both[not side] * named
    return sorted(meant, key=lambda pick: pick.t), exploring


def _is_drawn(pick: Pick) -> bool:
    """Whether chance had a part before any look at the table, as with noise or an empty row."""
    return bool(pick.choice and pick.choice.draw is not None and not pick.choice.looked)


def _misses_the_best(run: Run, meant: Sequence[Pick]) -> Acting | None:
    """A stored policy may lag behind the table, but it never turns to an action that is worse."""
    strays = [pick for pick in meant if not pick.greedy]
    if len(strays) <= max(STRAYS, TIES * len(meant)):
        return None
    choices = [pick.choice for pick in strays if pick.choice]
    turns = [pick.fresh for pick in meant if pick.fresh is not None]
    turned = turns.count(False) > max(STRAYS / 2, STRAYING * len(turns))
    looked = _share(choice.looked for choice in choices) > 0.9
    constant = len({_action(run, pick.t) for pick in meant}) == 1 and epsilons(run)
    taken = run.entry(*run.transitions[strays[0].t][:2])
    said = (
        f"{len(strays):,} of {len(meant):,} actions that were meant to be greedy were not the best "
        f"in the table. The first was that of {taken}"
    )
    if turned or looked or constant:
        sites = Counter(c.site if c.maximum is None else c.maximum for c in choices)
        return Acting("fail", said, sites.most_common(1)[0][0])
    if choices[0].weighted or len(strays) < STRAYING * len(meant):
        return None
    return Acting("inconclusive", f"{said}. Its policy may be a fixed one")


def _neglected(run: Run, exploring: Sequence[Pick]) -> Acting | None:
    """Whether there is an action that exploring never picks, even where it is legal."""
    due, example = defaultdict[object, float](float), dict[object, tuple[int, int]]()
    actions = {step[:2]: _action(run, t) for t, step in enumerate(run.transitions)}
    drawn = {_action(run, pick.t) for pick in exploring}
    choices = (pick.choice for pick in exploring if pick.choice)
    sites = Counter(choice.site if choice.draw is None else choice.draw for choice in choices)
    untied = [p for p in exploring if len(p.spurned) + 1 == len(run.start[0])]
    among_all = sum(p.greedy for p in untied) > max(STRAYS, STRAYING * len(untied))
    for pick in exploring:
        s = run.transitions[pick.t].state
        for a in run.taken[s] if among_all else run.taken[s].intersection(pick.spurned):
            due[actions[s, a]] -= log(1 - 1 / len(run.start[s]))
            example[actions[s, a]] = s, a
    for action, surprise in due.items():
        if surprise > DOUBT and action not in drawn:
            s, a = example[action]
            said = f"Exploring never picks the action of {run.entry(s, a)}. {NARROW}"
            verdict: Verdict = "fail" if surprise > UNLIKELY else "inconclusive"
            last = verdict == "fail" and action == (len(run.start[s]) - 1,)
            fault = "last-action-never-explored" * last
            return Acting(verdict, said, sites.most_common(1)[0][0], fault)
    return None


def _biased(run: Run) -> Acting | None:
    """The rarer side of a coin against ε must come about as often as ε says."""
    own = [c for t in run.times if (c := run.observed[t].choice) and c.bare and not c.forced]
    for site in dict.fromkeys(coin.site for coin in own):
        coins = [coin for coin in own if coin.site == site]
        epsilon = [coin.epsilon or 0 for coin in coins]
        chances = [min(x + COARSE, 1) for x in epsilon]
        true, spread = sum(coin.side for coin in coins), sqrt(sum(p * (1 - p) for p in chances))
        rarer, due = min(true, len(coins) - true), sum(0.5 - abs(0.5 - x) for x in epsilon)
        # By Chernoff's bound, a quarter of what is due has a chance below exp(-0.4 × due).
        if rarer > sum(chances) + SIGMAS * spread + 2 or (rarer < due / 4 and 0.4 * due > UNLIKELY):
            said = (
                f"{_described(epsilon)}, but the comparison with it "
                f"was true in {true / len(coins):.0%} of {len(coins):,} draws. Compare ε with a "
                "number that is uniform between 0 and 1"
            )
            sifted = _share(coin.again for coin in coins) > COARSE  # as until an action is legal
            return Acting("inconclusive" if sifted else "fail", said, site)
    return None


def _unheeded(run: Run) -> Acting | None:
    """Chance may alter an action on its way to the environment, but both must change together."""
    steps = zip((run.observed[time] for time in run.times), run.transitions, strict=True)
    moves = [(seen.action, seen.given, *step[:2]) for seen, step in steps]
    if not moves[0][0] or len({move[:3] for move in moves}) > len(set(moves)) / (1 + TIES):
        return None  # what the environment was given tells the action
    changes = [(a[3] != b[3], a[0] != b[0]) for a, b in pairwise(moves)]
    kept, changed = ([got for chosen, got in changes if chosen == x] for x in (False, True))
    margin = 1.5 * sqrt(1 / max(len(kept), 1) + 1 / max(len(changed), 1))  # 3 standard errors
    said = "The environment was not given the actions that were updated"
    return None if _share(changed) - _share(kept) > margin else Acting("inconclusive", said)


def _by_rate(
    outcome: Outcome, run: Run, readings: list[list[Pick]], off_policy: bool, shown: bool
) -> Acting:
    """Whether ε accounts for the actions that were not greedy, where no coin was forced.

    Unless it is `shown` to act on its table, it has to be greedy more often than by chance.
    """
    choices = [run.observed[time].choice for time in run.times]
    compared = [choice and choice.epsilon for choice in choices]
    begin = next((t for t, x in enumerate(compared) if x is not None), 0)  # after any warm-up
    late = ([pick for pick in picks if pick.t >= begin] for picks in readings)
    own = ([p for p in picks if not (p.choice and p.choice.forced)] for picks in late)
    if not (readings := [picks for picks in own if len(picks) >= FEWEST]):
        return Acting("pass", "Too few choices were made to tell how it explores", partial=True)
    courses = [course(run, rate) for rate in epsilons(run)]
    coins = [choice for choice in choices if choice and choice.epsilon is not None]
    if tossed := len(coins) > 0.75 * (len(choices) - begin):
        filled = accumulate(compared, lambda a, b: a if b is None else b, initial=coins[0].epsilon)
        courses = [[x or 0 for x in filled][1:]]
    site = Counter(coin.site for coin in coins).most_common(1)[0][0] if tossed else None
    fitting = [picks for picks in readings if any(_allows(picks, values) for values in courses)]
    picks = fitting[0] if fitting else max(readings, key=lambda x: _share(p.greedy for p in x))
    explored = sum(not pick.greedy for pick in picks)
    seen = f"{explored / len(picks):.0%} of {len(picks):,} actions were not greedy"

    def allowed(values: Sequence[float]) -> bool:
        return any(_allows(picks, values) for picks in readings)

    weighed = course(run, outcome.theory.epsilon)
    if "behaviour" in outcome.theory.spec.settings and not allowed(weighed):
        return Acting("fail", f"Its weights are those for {_described(weighed)}, but {seen}")
    ended = any(step.ended for step in run.transitions[:-1])  # after which ε may fall
    if tossed and ended and min(courses[0]) == 1 and not off_policy and allowed(courses[0]):
        said = f"ε stayed 1 in all {len(choices):,} steps, so it never acted on what it learned"
        return Acting("inconclusive", f"{said}. Control needs an ε that is below 1, or falls", site)
    for values in filter(allowed, courses):
        if _only_at_starts(run, values) and not outcome.theory.spec.has(Trait.MONTE_CARLO):
            said = f"ε is {max(values):.4g} for an episode's first action, and 0 for all the others"
            return Acting("fail", f"{said}. Use ε for each action that is taken", site)
        return Acting("pass", f"{_described(values)}, and {seen}, which fits")
    for values in (values for values in courses if allowed([1 - x for x in values])):
        if 0.5 <= values[0] <= values[-1] and (values[0] < 1 or not tossed):
            return Acting("pass", f"{_described(values)}, which is its chance of being greedy")
        if tossed:
            said = f"{_described(values)}, but {seen}: it explores with probability 1 - ε"
            return Acting("fail", said, site, "epsilon-inverted")
    if tossed and all(coin.bare for coin in coins):
        due = min(sum(courses[0][pick.t] * pick.others for pick in picks) for picks in readings)
        if due > UNLIKELY * (1 + explored):
            said = f"{_described(courses[0])}, but {seen}: it hardly ever explores"
            return Acting("fail", f"{said}. {NARROW}", site)
        if explored < SHORTFALL * due and len(coins) > 0.95 * len(choices):
            said = f"{_described(courses[0])}, but {seen}: it explores less often than ε says"
            return Acting("fail", f"{said}. {NARROW}", site)
    dues = [sum(values[pick.t] * pick.others for pick in picks) for values in courses]
    if not (explored or coins) and min(dues, default=0) > UNLIKELY:
        return Acting("inconclusive", f"{_described(courses[0])}, but {seen}: it never explored")
    if not explored and sum(pick.others for pick in picks if _is_drawn(pick)) > DOUBT:
        return Acting("inconclusive", f"It draws an action at random, but {seen}")
    by_table = not any(pick.choice and pick.choice.weighted for pick in picks)
    beyond = courses and explored > sum(courses[0][pick.t] for pick in picks)
    if beyond and by_table and not off_policy:
        said = f"{_described(courses[0])}, but {seen}, which is more than ε allows"
        return Acting("inconclusive", said)
    chooses = _share(bool(c and c.maximum is not None) for c in choices) > 0.5
    if chooses and not shown and _allows(picks, [1.0] * len(choices)):
        return Acting("inconclusive", f"{seen}, as by chance, so it was not seen to use its table")
    return Acting("pass", f"{seen}. No variable named ε accounts for that", partial=True)


def _only_at_starts(run: Run, epsilon: Sequence[float]) -> bool:
    """Whether ε is 0 within episodes, and comes back as they begin. At 1 it is exploring starts."""
    back = [t for t in range(1, len(epsilon)) if epsilon[t]]
    starts = all(run.transitions[t - 1].ended and not epsilon[t - 1] for t in back)
    return starts and len(back) > 2 and max(epsilon) < 1


def _action(run: Run, t: int) -> object:
    """As the environment got it, or else as the table has it."""
    return run.observed[run.times[t]].action or run.transitions[t].action


def _share(flags: Iterable[bool]) -> float:
    counts = Counter(flags)
    return counts[True] / max(counts.total(), 1)


def _described(values: Sequence[float]) -> str:
    if min(values) == max(values):
        return f"ε = {values[0]:.4g}"
    return f"ε went from {values[0]:.4g} to {values[-1]:.4g} in {len(values):,} steps"


def _allows(picks: Sequence[Pick], epsilon: Sequence[float]) -> bool:
    """Whether ε, over all actions or over the others, may give the early picks and the later."""
    for part in (picks[: len(picks) // 3], picks[len(picks) // 3 :]):
        count = sum(not pick.greedy for pick in part)
        least = [epsilon[pick.t] * pick.others for pick in part]
        most = [epsilon[pick.t] for pick in part]
        below, above = (SIGMAS * sqrt(sum(p * (1 - p) for p in x)) + 2 for x in (least, most))
        if not sum(least) - below <= count <= sum(most) + above:
            return False
    return True


def _picks(run: Run, masked: bool) -> list[Pick]:
    """An action is greedy if it is best before or after the last update, since either may be used.

    With `masked`, an action that is never taken in a state counts as illegal there.
    """
    table, picks, earlier = [row[:] for row in run.start], [], set[int]()
    # By state and side of the coin: what was last chosen, and the actions that were best since.
    history = defaultdict[int, dict[bool, tuple[object, set[int]]]](dict)

    def ranked(s: int) -> tuple[set[int], list[int]]:
        other = run.partners.get(s, s)
        legal = run.taken[s] | run.taken[other] if masked else range(len(table[s]))
        best = set[int]()
        for one, two in {(s, other), (s, s), (other, other)}:  # of two tables: the sum, or either
            pairs = enumerate(zip(table[one], table[two], strict=False))
            row = {a: x + y for a, (x, y) in pairs if a in legal}
            top = max(row.values(), default=0)
            best |= {a for a, value in row.items() if not value < top - ROUNDING * abs(top)}
        return best, [a for a in row if a not in best]

    for t, step in enumerate(run.transitions):
        (best, worse), choice = ranked(step.state), run.observed[run.times[t]].choice
        greedy, fresh = step.action in best | earlier, None
        if choice:
            chosen = choice.weighted[1] if choice.weighted else step.action
            last, since = history[step.state].get(choice.side, (chosen, best))
            fresh = None if chosen == last else step.action in since
            history[step.state][choice.side] = chosen, best | earlier
        if worse:
            picks.append(
                Pick(t, greedy, len(worse) / (len(worse) + len(best)), worse, choice, fresh)
            )
        earlier = set() if step.ended else ranked(step.next_state)[0]
        for change in run.changes[t]:
            table[change.s][change.a] = change.new
        for s in {run.partners.get(c.s, c.s) for c in run.changes[t]} | {
            c.s for c in run.changes[t]
        }:
            for _, since in history[s].values():
                since |= ranked(s)[0]
    return picks
