"""Policies that act on, and take expectations over, one state's row of action values.

A policy draws nothing itself: `choose` turns one uniform number in [0, 1) into an action.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

from refimpl.step_sizes import AnySchedule


def count_at_least(row: Sequence[Any], least: Any) -> int:
    count = 0
    for action in range(len(row)):
        if row[action] >= least:
            count += 1
    return count


def greedy(row: Sequence[Any], uniform: float) -> int:
    """One of the best actions, each as likely as the others."""
    best, chosen, ties = row[0], 0, 1
    for action in range(1, len(row)):
        value = row[action]
        if value > best:
            best, chosen, ties = value, action, 1
        elif value == best:
            ties += 1
    if ties > 1:
        for _ in range(min(int(uniform * ties), ties - 1)):
            chosen += 1
            while row[chosen] != best:
                chosen += 1
    return chosen


def epsilon_greedy(row: Sequence[Any], epsilon: Any) -> list[Any]:
    """Action probabilities: ε spread over all actions, the rest shared among the best."""
    best = max(row)
    share = (1 - epsilon) / count_at_least(row, best)
    return [epsilon / len(row) + (share if value == best else 0) for value in row]


def epsilon_greedy_value(best: Any, row: Sequence[Any], epsilon: Any) -> Any:
    """The mean of a row under `epsilon_greedy`: (1 - ε) max + ε mean."""
    total = row[0]
    for action in range(1, len(row)):  # `sum` rounds differently from one Python to the next
        total = total + row[action]
    return (1 - epsilon) * best + epsilon * total / len(row)


def thresholds(probabilities: Sequence[Any]) -> list[Any]:
    """Running sums for sampling. They close at 1, so rounding never picks an impossible item."""
    sums = list(accumulate(probabilities))
    return [1.0 if total == sums[-1] else total for total in sums]


@dataclass
class FixedPolicy:
    """Action probabilities that do not depend on the table, stored state after state."""

    first: Sequence[int]
    probability: Sequence[Any]
    threshold: Sequence[Any]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> Self:
        return cls(
            [0, *accumulate(map(len, rows))],
            [p for row in rows for p in row],
            [total for row in rows for total in thresholds(row)],
        )

    def choose(self, table: list[Any], state: int, uniform: float) -> int:
        first = self.first[state]
        return bisect_right(self.threshold, uniform, first, self.first[state + 1]) - first

    def expectation(self, row: list[Any], state: int) -> Any:
        first = self.first[state]
        total = self.probability[first] * row[0]
        for action in range(1, len(row)):
            total = total + self.probability[first + action] * row[action]
        return total


@dataclass
class EpsilonGreedy:
    """Greedy with ties broken at random, but uniform with probability ε.

    ε follows a schedule of each state's visit count. One that tends to 0 with a divergent sum is
    greedy in the limit with infinite exploration (GLIE).
    """

    first: Sequence[int]
    epsilon: AnySchedule
    visits: list[int] = field(init=False)
    favourite: list[int] = field(init=False)  # the last greedy action, which mostly still leads

    def __post_init__(self) -> None:
        self.visits = [0] * (len(self.first) - 1)
        self.favourite = [0] * len(self.visits)

    def choose(self, table: list[Any], state: int, uniform: float) -> int:
        if self.epsilon.varies:
            self.visits[state] += 1
        epsilon = self.epsilon.at(self.visits[state])
        row = table[self.first[state] : self.first[state + 1]]
        if uniform < epsilon:
            return int(uniform / epsilon * len(row))
        action = self.favourite[state]
        if count_at_least(row, row[action]) > 1:
            self.favourite[state] = action = greedy(row, (uniform - epsilon) / (1 - epsilon))
        return action

    def expectation(self, row: list[Any], state: int) -> Any:
        return epsilon_greedy_value(max(row), row, self.epsilon.at(self.visits[state] or 1))


Policy = FixedPolicy | EpsilonGreedy
