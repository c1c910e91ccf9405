"""Replays a run with a reference rule, and compares each update with the program's.

After each comparison the rule's table takes the program's values. So every update is judged from
the table as it stood, and one wrong update does not spoil the next.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from math import inf, isnan, sqrt
from typing import Any, NamedTuple

from refimpl.algorithms import Trait
from refimpl.experience import Transition
from refimpl.oracle.reference.tolerance import FLOAT32
from refimpl.oracle.watched.runs import Change
from refimpl.oracle.watched.theories import Theory

Entry = tuple[int, int]
ROUNDING = 16 * FLOAT32  # of the numbers in one update, since any of them may be a float32
SIGMAS = 6  # a count this far from its mean comes by chance about once in 10⁹
UNLIKELY = SIGMAS**2 / 2  # of an event expected so often, none comes about once in 10⁸ runs
AHEAD, FEW = 64, 4  # stores
LEAST_GAMMA = 0.05  # an update that does not bootstrap at all is no discounting
TELLING = 50  # times the rounding: a smaller change is no evidence


class Slip(NamedTuple):
    """An entry that is not what the rule gives. Without a `site`, the program left it alone."""

    t: int
    entry: Entry
    old: float
    expected: Any
    received: float
    site: int | None


@dataclass
class Outcome:
    """How a theory fared.

    Attributes:
        right: The changes that it explains, of those that are large enough to tell.
        shared: The entries that both changed. `apart` are those that only one did, unless the
            program only mistook the action or took the next state for the state.
        stores: How often the rule stored a value. `writes` is the same for the program.
        draws: Of the next actions that were hidden (True) and that were taken in their place
            (False), how many were the best (1), the worst (-1) or neither (0).
        alphas: The step size of each right change, with its step and its entry.
    """

    theory: Theory
    right: int = 0
    shared: int = 0
    apart: int = 0
    stores: int = 0
    writes: int = 0
    unjudged: int = 0
    draws: Counter[tuple[bool, int]] = field(default_factory=Counter)
    slips: list[Slip] = field(default_factory=list)
    alphas: list[tuple[int, Entry, float]] = field(default_factory=list)

    @property
    def fits(self) -> bool:
        """Whether the program changes about the same entries at the same times."""
        return self.shared > 2 * self.apart

    @property
    def drawn_alike(self) -> bool:
        """Whether the hidden next actions could have come from the policy that acts."""
        counts = [(self.draws[True, rank], self.draws[False, rank]) for rank in (-1, 0, 1)]
        return all(abs(hidden - taken) <= SIGMAS * sqrt(hidden + taken) for hidden, taken in counts)

    @property
    def convicts(self) -> bool:
        """Whether its slips are the program's, and not a sign that the run was misread."""
        return self.fits and self.theory.run.sure and self.writes < 1.5 * self.stores


class _Row(list[Any]):
    """Notes each entry that the rule stores in, with the value that it had."""

    replay: "Replay"
    s: int | None

    def __setitem__(self, a: Any, value: Any) -> None:
        for k in range(len(self))[a] if isinstance(a, slice) else (a,):
            entry = (k, 0) if self.s is None else (self.s, k)
            self.replay.stored.setdefault(entry, [self[k], 0, self.replay.t])[1] += 1
        self.replay.unchecked += 1
        super().__setitem__(a, value)


class Replay:
    """One pass over a run. `number` converts the settings, to have the arithmetic written out."""

    def __init__(
        self, theory: Theory, number: Callable[[float], Any] = float, until: int | None = None
    ) -> None:
        self.theory, self.run, self.number = theory, theory.run, number
        self.rule, self.steps = theory.learner(number, until)
        self.outcome, self.t, self.scale = Outcome(theory), 0, 1e-9
        self.stored: dict[Entry, list[Any]] = {}  # old value, stores, step; since the last check
        self.unchecked = 0  # stores
        self.visits, self.ceilings = Counter[Entry](), dict[Entry, float]()
        if theory.rate.kind == "visits":
            vars(self.rule)["step_size"] = lambda s, a=0: 1 / self.visits[s, a]
        if self.run.has_actions:
            self.rows = [self._row(row, s) for s, row in enumerate(self.rule.table())]
            self.rule.table()[:] = self.rows
        else:
            self.rows = [self._row(self.rule.table(), None)]
            vars(self.rule)["V"] = self.rows[0]

    def play(self, patience: int) -> Outcome:
        """Stops once the program has been wrong after that many steps."""
        for t, step in enumerate(self.run.transitions[: len(self.steps)]):
            self.t, changes = t, self.run.changes[t]
            self.scale = max(self.scale, abs(step.reward))
            self.visits[step.state, step.action] += 1
            self.theory.prepare(self.rule, self.t, self.number)
            learned = {(c.s, c.a): c for c in changes if c.learned}
            self._take(c for c in changes if not c.learned and (c.s, c.a) != step[:2])
            unchecked = self.unchecked
            slips = self._learn(self.steps[self.t], learned)
            if learned:
                self.outcome.writes += 1 if self._is_near(learned) else len(changes)
                self.outcome.stores += sum(stores for _, stores, _ in self.stored.values())
                self._take(
                    Change(*entry, old, 0, False) for entry, (old, *_) in self.stored.items()
                )
                self._take(changes)
                self.stored.clear()
                self.unchecked = 0
            elif self._is_ahead(self.unchecked - unchecked):
                return Outcome(self.theory)
            if slips:
                self.outcome.slips.append(
                    min(slips, key=lambda slip: (slip.t, slip.entry != step[:2]))
                )
                if len(self.outcome.slips) >= patience:
                    break
        return self.outcome

    def _is_ahead(self, stores: int) -> bool:
        """Whether the rule has long been learning while the program has not."""
        early = self.theory.spec.has(Trait.MONTE_CARLO) and not self.run.transitions[self.t].ended
        if self.unchecked > 2 * len(self.run.transitions) or (early and stores > FEW):
            return True
        due = self.unchecked > AHEAD and not self.t % AHEAD and any(self.run.changes[self.t :])
        changes = (abs(self._get(entry) - old) for entry, (old, *_) in self.stored.items())
        return due and any(change > TELLING * ROUNDING * self.scale for change in changes)

    def _is_near(self, learned: dict[Entry, Change]) -> bool:
        """Whether the step's own entry is due, and one row changes: its state's, or the next's."""
        step, rows = self.run.transitions[self.t], {s for s, _ in learned}
        due = self.stored.keys() == {step[:2]} and self.theory.spec.has(Trait.ONE_STEP)
        return due and rows in ({step.state}, {step.next_state})

    def _learn(self, step: Transition | None, learned: dict[Entry, Change]) -> list[Slip]:
        """Apply the rule. If the step hides a choice, find one that gives what the program did."""
        recalled = [self.steps[t] for t in self.run.recalls.get(self.t, ())] or [step]
        options = [
            o
            for each in recalled
            if each
            for o in self.theory.options(self.rule, each, bool(learned))
        ]
        hidden = len(options) > 1
        if hidden:
            options = [next((o for o in options if self._would_explain(o, learned)), options[0])]
            self._count_draw(options[0])
        for option in options:
            self.rule.observe(option)
        if hidden and self.theory.rate.free:  # the wrong option may fit, with a smaller α
            return self._compare(learned, Outcome(self.theory), dict(self.ceilings))
        return self._compare(learned, self.outcome, self.ceilings) if learned else []

    def _count_draw(self, hidden: Transition) -> None:
        row, taken = self.rows[hidden.next_state], self.run.transitions[self.t].next_action
        moved = hidden.state != hidden.next_state  # or else the row changes between the two draws
        if moved and taken is not None and hidden.next_action is not None and taken < len(row):
            for is_hidden, a in ((True, hidden.next_action), (False, taken)):
                self.outcome.draws[is_hidden, (row[a] == max(row)) - (row[a] == min(row))] += 1

    def _would_explain(self, step: Transition, learned: dict[Entry, Change]) -> bool:
        rule, stored = self.rule, self.stored
        self.rule, self.stored = _twin(rule, step, self.theory.spec.has(Trait.ONE_STEP)), {}
        self.rule.observe(step)
        undo, self.stored = self.stored, self.stored | stored
        slips = self._compare(learned, Outcome(self.theory), dict(self.ceilings))
        self._take(Change(*entry, old, 0, False) for entry, (old, *_) in undo.items())
        self.rule, self.stored = rule, stored
        return not slips

    def _compare(
        self, learned: dict[Entry, Change], outcome: Outcome, ceilings: dict[Entry, float]
    ) -> list[Slip]:
        slips, rate, current = [], self.theory.rate, self.run.transitions[self.t][:2]
        alpha, scaled = rate.at(self.run, self.t, self.visits[current]), self.theory.scales
        unknown = any(isnan(old) for old, _, _ in self.stored.values())
        near = self._is_near(learned)
        for entry in self.stored.keys() | learned.keys():
            expected, change = self._get(entry), learned.get(entry)
            old, stores, t = self.stored.get(entry) or (expected, 0, self.t)
            received, site = (change.new, change.site) if change else (old, None)
            if isnan(expected) or (unknown and not stores):  # it rests on a row that is not known
                seen = self.run.observed[self.run.times[t]]
                idle = seen.reward == seen.own_reward  # without noise, it may rightly not change
                elsewhere = isnan(old) and (idle or learned.keys() - self.stored.keys())
                # A statement for terminations alone does not look at the next state's row.
                masked = self.theory.faults and site in self.run.closing and not isnan(old)
                if masked or not (change or elsewhere or (idle and not seen.reward)):
                    slips.append(Slip(t, entry, old, expected, received, site))
                continue
            bounded = True  # a free α explains any first update
            if rate.counts:
                alpha = 1 / max(self.visits[entry], 1)
            self.scale = max(self.scale, abs(received)) if abs(received) < inf else self.scale
            slack = ROUNDING * (abs(old) + abs(received)) + self.run.rounding
            if rate.free and stores:
                full = float(expected) - old
                repeated = stores > 1 and stores == sum(
                    c[:2] == entry for c in self.run.changes[self.t]
                )
                outcome.unjudged += repeated  # its changes cannot be told apart
                if repeated or abs(full) < TELLING * ROUNDING * self.scale:
                    continue
                alpha, blur = (received - old) / full, (slack + ROUNDING * self.scale) / abs(full)
                ceiling, bounded = ceilings.get(entry, 1.0), entry in ceilings
                if stores > 1:
                    alpha = 0
                elif alpha > 0 and alpha - blur <= ceiling:
                    ceilings[entry] = min(ceiling, alpha + blur)
                else:
                    alpha = ceiling
            if scaled:
                expected = old + self.number(alpha) * (expected - old)
            slack += ROUNDING * alpha * self.scale
            moves = abs(float(expected) - old) > slack
            alone = moves != bool(change) and (moves or abs(received - old) > slack)
            outcome.shared += moves and (near or bool(change))
            outcome.apart += alone and not near
            if not abs(float(expected) - received) <= slack:
                slips.append(Slip(t, entry, old, expected, received, site))
            elif abs(received - old) > TELLING * slack or (self.run.rounding and moves):
                outcome.right += bounded
                if entry == current or not self.theory.spec.has(Trait.TRACES):
                    outcome.alphas.append((t, entry, alpha))
        return slips

    def _row(self, values: list[Any], s: int | None) -> _Row:
        row = _Row(values)
        row.replay, row.s = self, s
        return row

    def _get(self, entry: Entry) -> Any:
        return self.rows[entry[0]][entry[1]] if self.run.has_actions else self.rows[0][entry[0]]

    def _take(self, changes: Iterable[Change]) -> None:
        for s, a, new, _, _ in changes:
            row, k = (self.rows[s], a) if self.run.has_actions else (self.rows[0], s)
            if not isnan(self.run.start[s][0]) or isnan(new):
                list.__setitem__(row, k, new)


def mending_discounts(outcome: Outcome) -> list[float]:
    """The γ at which its first wrong update would be right, if any: rounded, and as it is."""
    from scipy.optimize import brentq

    first = outcome.slips[0]

    def excess(gamma: float) -> float:
        slips = Replay(replace(outcome.theory, gamma=gamma), until=end).play(end).slips
        return next((float(x.expected) - x.received for x in slips if x[:2] == first[:2]), 0)

    changes = outcome.theory.run.changes
    end = 1 + next((t for t in range(first.t, len(changes)) if changes[t]), first.t)
    try:
        gamma = float(brentq(excess, LEAST_GAMMA, 1))
    except (ArithmeticError, IndexError, ValueError):
        return []
    return [round(gamma, 3), gamma]


def _twin(rule: Any, step: Transition, one_step: bool) -> Any:
    """A copy that shares only the table. A one-step rule touches one row of anything else."""
    twin = copy(rule)
    for name, value in vars(rule).items():
        if isinstance(value, list | set | dict) and value is not rule.table():
            vars(twin)[name] = value = copy(value)
            if isinstance(value, list) and value and isinstance(value[0], list):
                for s in (step.state,) if one_step else range(len(value)):
                    value[s] = value[s][:]
    return twin
