"""The backward view of TD(λ): each TD error reaches earlier entries through their traces.

A trace here includes the step size of the visit that left it. For a constant step it is α times
the textbook's E(s); for any other it keeps the forward and backward views equal.
"""

from dataclasses import dataclass, field

from refimpl.learners.base import Learner, Number, OnPolicy
from refimpl.learners.waiting import Offline


@dataclass
class Traced(Learner):
    """Keeps traces, and a list of the entries that have one, so that a step visits only those."""

    lam: Number
    negligible: float = 0  # drop a trace below this fraction of α; 0 keeps arithmetic exact
    traces: list[Number] = field(init=False)
    active: list[int] = field(init=False, default_factory=list)
    is_active: list[bool] = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.traces = [0] * len(self.table)
        self.is_active = [False] * len(self.table)

    def mark(self, entry: int, trace: Number) -> None:
        if not self.is_active[entry]:
            self.is_active[entry] = True
            self.active.append(entry)
        self.traces[entry] = trace

    def credit(self, error: Number) -> None:
        """V(s) ← V(s) + δ trace(s)."""
        table, traces = self.table, self.traces
        for entry in self.active:
            table[entry] += error * traces[entry]

    def decay(self, alpha: Number) -> None:
        """trace(s) ← γ λ trace(s)."""
        traces, factor = self.traces, self.gamma * self.lam
        for entry in self.active:
            traces[entry] *= factor
        self.drop_faded(alpha)

    def drop_faded(self, alpha: Number) -> None:
        """The head of the list is dropped if it has faded, and else goes to the back."""
        entry = self.active.pop(0)
        if self.negligible and self.traces[entry] <= self.negligible * alpha:
            self.drop(entry)
        else:
            self.active.append(entry)

    def drop(self, entry: int) -> None:
        self.traces[entry], self.is_active[entry] = 0, False

    def end_episode(self) -> None:
        while len(self.active) > 0:
            self.drop(self.active.pop())


@dataclass
class TDLambda(Traced):
    """V ← V + δ · trace, where a visit adds to its entry's trace, or replaces it.

    Sutton (1988); replacing traces: Singh and Sutton (1996).
    """

    replacing: bool = False

    def update(self, entry: int, reward: Number, next_value: Number, ended: bool) -> None:
        error = reward + self.gamma * next_value - self.table[entry]
        alpha = self.step_size(entry)
        self.mark(entry, alpha if self.replacing else self.traces[entry] + alpha)
        self.credit(error)
        if ended:
            self.end_episode()
        else:
            self.decay(alpha)


@dataclass
class OfflineTDLambda(TDLambda, Offline):
    """TD(λ) with the increments summed and applied when the episode ends."""

    def credit(self, error: Number) -> None:
        for entry in self.active:
            self.defer(entry, error * self.traces[entry])

    def end_episode(self) -> None:
        Traced.end_episode(self)
        self.apply()


class SarsaLambda(OnPolicy, TDLambda):
    """TD(λ) on state–action pairs, with δ = R + γ Q(S', A') - Q(S, A). Rummery (1995)."""


@dataclass
class TrueOnlineTDLambda(Traced):
    """The online λ-return algorithm at the cost of TD(λ). Van Seijen and Sutton (2014)."""

    old_value: Number = field(init=False, default=0)  # V(S) as it was a step ago

    def update(self, entry: int, reward: Number, next_value: Number, ended: bool) -> None:
        error = reward + self.gamma * next_value - self.table[entry]
        shift = self.shift(entry)
        alpha = self.step_size(entry)
        self.mark(entry, (1 - alpha) * self.traces[entry] + alpha)  # the dutch trace
        self.credit(error + shift)
        self.table[entry] -= alpha * shift
        self.old_value = next_value
        if ended:
            self.end_episode()
        else:
            self.decay(alpha)

    def shift(self, entry: int) -> Number:
        """How far V(S) has moved since the last step bootstrapped from it."""
        return self.table[entry] - self.old_value if len(self.active) > 0 else 0
