"""What a sweep should give on a model that can be seen, and what usual slips give instead."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.mdp.arrays import Flags, Floats
from refimpl.oracle.planned.models import Model


class Slip(NamedTuple):
    """`term` is what an outcome adds, from its probability, its reward, and γ times the next
    state's value and its own state's."""

    name: str
    title: str
    term: Callable[["Backup", Floats, Floats, Floats, Floats], Floats]


def _edge(backup: "Backup", end: int) -> Flags:
    """Each action's first outcome with 1, or its last with -1."""
    return np.asarray(backup.model.pair != np.roll(backup.model.pair, end))


RIGHT = Slip("", "", lambda b, p, r, v, own: p * (r + v))
ONE_OUTCOME = "planner-reads-one-outcome", "Only one outcome of an action counts"
UNWEIGHED = "planner-reward-not-weighed", "The probability does not weigh the reward"
NO_CHANCES = Slip(
    "planner-omits-chances", "It leaves the probabilities out", lambda b, p, r, v, own: r + v
)
WHOLE_REWARD = Slip(*UNWEIGHED, lambda b, p, r, v, own: r + p * v)
SLIPS: tuple[Slip, ...] = (
    Slip(
        "planner-discounts-reward",
        "It discounts the reward too",
        lambda b, p, r, v, own: p * (b.gamma * r + v),
    ),
    Slip("planner-omits-reward", "It leaves the reward out", lambda b, p, r, v, own: p * v),
    Slip("planner-subtracts-reward", "It subtracts the reward", lambda b, p, r, v, o: p * (v - r)),
    Slip(
        "planner-backs-up-own-value",
        "It backs up the state's own value",
        lambda b, p, r, v, own: p * (r + own),
    ),
    NO_CHANCES,
    WHOLE_REWARD,
    Slip(*UNWEIGHED, lambda b, p, r, v, own: _edge(b, -1) * r + p * v),
    Slip(*UNWEIGHED, lambda b, p, r, v, own: _edge(b, 1) * r + p * v),
    Slip(
        "planner-value-not-weighed",
        "The probability weighs only the reward",
        lambda b, p, r, v, own: p * r + v,
    ),
)
SLIPS += tuple(
    Slip(*ONE_OUTCOME, lambda b, *terms, end=end, term=each.term: _edge(b, end) * term(b, *terms))
    for end in (1, -1)
    for each in (RIGHT, NO_CHANCES, WHOLE_REWARD)
)


@dataclass(frozen=True, eq=False)
class Backup:
    """One way to back values up on a model.

    Attributes:
        ends: The outcomes after which it counts no value.
        sign: 1 where more is better, and -1 for costs.
        idle: The worth of an action that has no outcome.
    """

    model: Model
    gamma: float
    ends: Flags
    sign: int = 1
    idle: float = 0.0
    slip: Slip = RIGHT

    def q(self, values: Floats) -> Floats:
        m, size = self.model, len(self.model.pairs)
        ahead, own = values[m.next_state] * ~self.ends, values[m.state[m.pair]] * ~self.ends
        terms = self.slip.term(self, m.probability, m.reward, self.gamma * ahead, self.gamma * own)
        return np.where(
            np.bincount(m.pair, m.probability, size), np.bincount(m.pair, terms, size), self.idle
        )

    def best(self, values: Floats) -> Floats:
        """The best action's worth in each state, and -inf (inf, for costs) where there is none."""
        best = np.full(len(values), -np.inf)
        np.fmax.at(best, self.model.state, self.sign * self.q(values))
        return np.asarray(self.sign * best)

    def beyond(self, values: Floats, results: Floats) -> Floats:
        """How far each result lies outside the range of its actions' worths, or else inside it."""
        low, high = (replace(self, sign=sign).best(values) for sign in (-1, 1))
        return np.asarray(np.maximum(low - results, results - high))

    def mean(self, tables: Floats, results: Floats, swept: Flags) -> Floats:
        """The results of the one policy whose backups of these tables come nearest to `results`."""
        from scipy.optimize import nnls  # here, since few checks need scipy and it loads slowly

        q, fitted = np.nan_to_num([self.q(table) for table in tables]), results.copy()
        heavy = 1e3 * np.abs(tables).max()  # holds the sum of the probabilities at 1
        for s in np.flatnonzero(swept):
            own = q[:, self.model.state == s]
            with suppress(RuntimeError):
                policy, _ = nnls(
                    np.vstack([own, np.full(own.shape[1], heavy)]), np.append(results[:, s], heavy)
                )
                fitted[:, s] = own @ policy
        return fitted

    def equation(self, values: Floats, s: int) -> Iterator[str]:
        m, q = self.model, self.q(values)
        ahead = np.where(self.ends, 0, values[m.next_state])
        for k in np.flatnonzero(m.state == s)[:8]:
            own = (m.pair == k) & (m.probability > 0)
            outcomes = zip(m.probability[own], m.reward[own], ahead[own], strict=True)
            terms = [f"{p:.4g} × ({r:.6g} + {self.gamma:.6g} × {v:.6g})" for p, r, v in outcomes]
            shown = " + ".join(terms[:3] + ["…"] * (len(terms) > 3)) or "no outcome"
            yield f"action {', '.join(map(repr, m.pairs[k][1]))}: {shown} = {q[k]:.6g}"

    def exact(self, values: Floats, swept: Flags) -> Floats | None:
        """The optimal values, if there are any, with the entries that are not swept as given."""
        from refimpl.solvers import ToleranceError, solve

        m = self.model
        kept = swept[m.state[m.pair]] & (m.probability > 0)
        pair, ahead, ends = m.pair[kept], m.next_state[kept], self.ends[kept]
        reward = self.sign * (m.reward[kept] + self.gamma * values[ahead] * ~(ends | swept[ahead]))
        number, action = np.cumsum(swept) - 1, np.zeros(len(m.pairs), int)
        for s in np.flatnonzero(swept):
            own = np.unique(pair[m.state[pair] == s])
            action[own] = np.arange(len(own))
        with suppress(InputError, ToleranceError):
            outcomes = m.probability[kept], number[ahead].clip(0), reward, ends | ~swept[ahead]
            exact = values.copy()
            exact[swept] = (
                self.sign
                * solve(
                    MDP.from_outcomes(number[m.state[pair]], action[pair], *outcomes, self.gamma)
                ).v
            )
            return exact
        return None


def right_backups(model: Model, gammas: list[float], swept: Flags, sign: int) -> Iterator[Backup]:
    """It may heed the flags, know the terminal states, or rely on their entries staying zero."""
    masks = model.terminated, ~swept[model.next_state], np.zeros_like(model.terminated)
    distinct = {mask.tobytes(): mask for mask in masks}.values()
    idles = [0.0, np.nan][
        : 1 + (np.bincount(model.pair, model.probability, len(model.pairs)) == 0).any()
    ]
    return (Backup(model, *x) for x in product(gammas, distinct, [sign], idles))


def slips(backup: Backup) -> Iterator[Backup]:
    return (replace(backup, slip=slip) for slip in SLIPS)
