"""The values that γ, α, ε, λ and n may have, taken from the program's own variables."""

from dataclasses import dataclass
from typing import Literal

from refimpl.oracle.watched.runs import Run
from refimpl.runner.watch.names import is_plainly, setting_named

LONGEST_WAIT = 64  # that is taken for n, unless a variable says so
MOST = 12  # values to try for one setting


@dataclass(frozen=True)
class Rate:
    """A step size or an ε.

    It is a `constant`; a `variable` that may change; one over the updates of each `entry`, its
    `visits` so far, or those of the `current` one; or `free`, which is any number in (0, 1] that
    never rises for an entry. A `stored` ε is the variable as it was at the next state's last visit.
    """

    kind: Literal["constant", "variable", "stored", "entry", "visits", "current", "free"]
    name: str = ""
    value: float = 1.0
    rises: bool = False

    @property
    def counts(self) -> bool:
        return self.kind in ("entry", "visits")

    @property
    def free(self) -> bool:
        return self.kind == "free"

    def at(self, run: Run, t: int, visits: int = 1) -> float:
        if self.kind in ("variable", "stored"):
            then = run.last_visits[t] if self.kind == "stored" else t
            idle = self.rises and then < run.first_change  # it began at 0
            return run.settings(then).get(self.name, 0 if idle else self.value)
        return 1 / visits if self.kind == "current" else self.value


def rates(run: Run, setting: str) -> list[Rate]:
    """The variables that are named like a setting, the nearest first."""
    history: dict[str, list[float]] = {}
    for t in range(len(run.transitions)):
        for name, value in run.settings(t).items():
            if setting_named(name) == setting:
                history.setdefault(name, []).append(value)
    found = [
        Rate(
            "variable" if len(set(values)) > 1 else "constant",
            name,
            values[0],
            values[0] < values[-1],
        )
        for name, values in history.items()
        if 0 <= min(values) <= max(values) <= 1
    ]
    known = {rate.value for rate in found}
    for name, value in run.table.numbers:
        if setting_named(name) == setting and name not in history and value not in known:
            found += [Rate("constant", f"{name} (elsewhere)", value)] * (0 <= value <= 1)
            known.add(value)
    if claims(found):  # a coordinate `y` that happens to be 1 must not excuse a missing γ
        found = [rate for rate in found if rate.value != 1 or is_plainly(rate.name)]
    return sorted(found, key=lambda rate: not is_plainly(rate.name))


def claims(named: list[Rate]) -> list[Rate]:
    """Those whose name leaves no doubt, and which the code that writes the table can see."""
    return [rate for rate in named if is_plainly(rate.name) and " " not in rate.name]


def others(run: Run, setting: str, named: list[Rate]) -> list[float]:
    """The other numbers that could be this setting.

    Where a variable plainly holds it, a constant in the code does not count: then `gamma = 0.9`
    with an update that does not discount is wrong, and not a right update with γ = 1.
    """
    numbers = [
        value
        for name, value in [("", 1.0), *run.table.numbers]
        if 0 < value <= 1
        and not (is_plainly(name) and setting_named(name) != setting)
        and not (claims(named) and (not name or value == 1))
    ]
    return list(dict.fromkeys(sorted(numbers, key=lambda x: round(x, 5) != x)))[:MOST]


def horizons(run: Run) -> list[int]:
    """The values of n: how long the first update of an episode waits, and variables named so."""
    named = [int(x) for name, x in run.table.numbers if setting_named(name) == "n" and 1 <= x < 999]
    seen = [n for n in (run.wait, run.wait - 1) if 1 < n <= LONGEST_WAIT or n in named]
    return list(dict.fromkeys([*seen, *named[:3]]))
