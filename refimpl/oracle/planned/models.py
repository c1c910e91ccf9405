"""Reads a program's model apart from its planner. There may be several readings, or none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Flags, Floats, Ints
from refimpl.runner.planning import Sweep
from refimpl.runner.planning.probes import Answer, outcomes_in
from refimpl.runner.planning.tables import snapshot
from refimpl.runner.watch.records import Key
from refimpl.runner.watch.values import flat, parts

Cells = dict[Key, float]
Pair = tuple[Key, Key]  # a state and an action
Outcomes = dict[Pair, list[tuple[Any, Key, Any, Any]]]  # probability, next state, reward, end
ACTION_PARTS = 4  # a longer argument is the table of values, which no model takes
REWARDS = re.compile(r"r|r_?s\w*|r_\w+|\w*(reward|cost)\w*", re.I)


@dataclass(frozen=True, eq=False)
class Model:
    """Outcomes as flat arrays, with each state numbered as its entry in the planner's table.

    Attributes:
        whole: It lists probabilities, rewards and ends, so the planner has nothing to add.
        listed: It lists probabilities and rewards, so the planner has only ends to add.
        pairs: The program's own state and action, for each element of `state`.
        pair: For each outcome, the number of its pair.
    """

    name: str
    whole: bool
    listed: bool
    pairs: list[Pair]
    state: Ints
    pair: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Flags


def readings(sweep: Sweep, spied: Answer, swept: Flags) -> Iterator[Model]:
    """Each way to read what the sweep uses as a model of all the states that it updates."""
    words = spied.words | ({"P"} if "step" in spied.words else set())  # what Gym's `step` reads
    used = {".".join(route): x for route, x in sweep.in_sight.items() if route[-1] in words}
    found = [(name, _listed(table)) for name, table in used.items()]
    found += [(f"{name}()", each) for name, calls in spied.calls.items() for each in _called(calls)]
    laid_out = [(name, *each) for name, listed in found for each in _layouts(listed)]
    for name, told, outcomes in [*laid_out, *_tabulated(used, len(sweep.slot.keys[0]))]:
        sums = np.array([sum(o[0] for o in listed) for listed in outcomes.values()])
        if sums.any() and np.all((abs(sums - 1) < 0.02) | (sums == 0)):
            rows = [
                (k, *o[:2], float(o[2]), bool(o[3]))
                for k, listed in enumerate(outcomes.values())
                for o in listed
            ]
            pair, p, ahead, reward, end = zip(*rows, strict=True)
            for cell in _encodings({*ahead, *(s for s, _ in outcomes)}, sweep.slot.keys):
                state = np.array([cell[s] for s, _ in outcomes])
                if np.isin(np.flatnonzero(swept), state).all() and min(p) >= 0:
                    columns: Any = map(np.array, (pair, p, [cell[s] for s in ahead], reward, end))
                    yield Model(name, told == 2, told > 0, list(outcomes), state, *columns)


def _listed(table: Any) -> dict[Pair, list[Key]]:
    """From `P[s][a]` or `P[s, a]`, which holds an outcome or a list of them."""
    found = {}
    for key, row in parts(table):
        paired = isinstance(key, tuple) and len(key) == 2 and not isinstance(row, dict)
        for (s, a), listed in [(key, row)] if paired else (((key, a), x) for a, x in parts(row)):
            if not isinstance(listed, tuple | list):
                return {}
            found[flat(s), flat(a)] = outcomes_in(listed)
    return found


def _called(calls: dict[tuple[Key, ...], Any]) -> Iterator[dict[Pair, list[Key]]]:
    """Of the arguments that vary, one is the action and the rest are the state."""
    if None not in calls.values():
        varying = [k for k, column in enumerate(zip(*calls, strict=False)) if len(set(column)) > 1]
        for action in (k for k in varying[::-1] if len(next(iter(calls))[k]) <= ACTION_PARTS):
            yield {
                (sum((given[k] for k in varying if k != action), ()), given[action]): listed
                for given, listed in calls.items()
            }


def _layouts(listed: dict[Pair, list[Key]]) -> Iterator[tuple[int, Outcomes]]:
    """An outcome has a next state and a reward, perhaps a probability (1), and a flag last (2)."""
    every = [outcome for outcomes in listed.values() for outcome in outcomes]
    if len(set(map(len, every))) != 1 or not (width := len(next(iter(listed))[0])):
        return
    if all(outcome and isinstance(outcome[0], bool) for outcome in every):  # its flag comes first
        listed = {pair: [(*o[1:], o[0]) for o in outcomes] for pair, outcomes in listed.items()}
        every = [(*o[1:], o[0]) for o in every]
    flagged = len(every[0]) == width + 3 or isinstance(every[0][-1:] and every[0][-1], bool)
    weighted = len(every[0]) - width - flagged == 2
    if len(every[0]) - width - flagged not in (1, 2):
        return
    for order in permutations("psr" if weighted else "sr"):
        at = {field: k + (width - 1) * ("s" in order[:k]) for k, field in enumerate(order)}
        if all(
            isinstance(o[k], int | float) for o in every for field, k in at.items() if field != "s"
        ):
            yield (
                weighted * (1 + flagged),
                {
                    pair: [
                        (
                            o[at["p"]] if weighted else 1,
                            o[at["s"] : at["s"] + width],
                            o[at["r"]],
                            flagged and o[-1],
                        )
                        for o in outcomes
                    ]
                    for pair, outcomes in listed.items()
                },
            )


def _tabulated(used: dict[str, Any], width: int) -> Iterator[tuple[str, int, Outcomes]]:
    """From a table of probabilities, or of next states, and another of rewards."""
    tables = {name: cells for name, x in used.items() if (cells := snapshot(x))}
    rewards = {name: x for name, x in tables.items() if REWARDS.fullmatch(name.split(".")[-1])}
    rewards |= {
        f"{name}` of `{k}": x
        for name, cells in tables.items()
        for k, x in _expected(cells, rewards)
    }
    for name, cells in tables.items():
        if "next" in name.lower():
            cells = {(*key, int(x)): 1 for key, x in cells.items()}
        for w, action_first in [(w, first) for w in {1, width} for first in (False, True)]:
            ahead = defaultdict(list)
            for key, p in cells.items() if name not in rewards else ():
                if p and len(key) > 2 * w:
                    pair = (
                        (key[-2 * w : -w], key[: -2 * w]) if action_first else (key[:w], key[w:-w])
                    )
                    ahead[pair].append((p, key[-w:]))
            for other, paid in rewards.items() if ahead else ():
                for form in ("sa", "as", "san", "asn", "s", "n"):
                    keys = {
                        (s, a, n): sum(map({"s": s, "a": a, "n": n}.__getitem__, form), ())
                        for (s, a), listed in ahead.items()
                        for _, n in listed
                    }
                    known = sum(key in paid for key in keys.values())
                    if known == len(keys) or (
                        isinstance(used.get(other), dict) and known >= len(paid) / 2
                    ):
                        yield (
                            f"{name}` and `{other}",
                            0,
                            {
                                pair: [
                                    (p, n, paid.get(keys[*pair, n], 0), False) for p, n in listed
                                ]
                                for pair, listed in ahead.items()
                            },
                        )


def _expected(chances: Cells, rewards: dict[str, Cells]) -> Iterator[tuple[str, Cells]]:
    """Mean rewards, if the last index of `chances` picks a reward from a list."""
    for name, listed in rewards.items():
        if {key[-1:] for key in chances} == listed.keys() and min(map(len, chances)) > 2:
            means: Cells = defaultdict(float)
            for key, p in chances.items():
                means[key[:-1]] += p * listed[key[-1:]]
            yield name, means


def _encodings(states: set[Key], keys: Sequence[Key]) -> Iterator[dict[Key, int]]:
    """A state is its entry's key or comes in the same order, with its parts either way round."""
    position, found = {key: k for k, key in enumerate(keys)}, []
    for way in (1, -1):
        turned = {s: s[::way] for s in states}
        if all(s in position for s in turned.values()):
            found.append({s: position[key] for s, key in turned.items()})
        elif len(states) == len(keys) and len({tuple(map(type, s)) for s in states}) == 1:
            found.append({s: k for k, s in enumerate(sorted(states, key=turned.__getitem__))})
    return (cell for k, cell in enumerate(found) if cell not in found[:k])
