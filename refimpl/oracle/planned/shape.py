"""What holds of a right sweep on any model.

Each new value is a maximum or a fixed mean of terms r + Σ w·V, whose weights w are not negative
and sum to γ, or to less where the episode ends.
"""

import re
from dataclasses import dataclass
from math import isqrt

import numpy as np

from refimpl.mdp.arrays import Flags, Floats
from refimpl.oracle.planned.trials import HUGE, SETTLED, Objection, Trials, speaks
from refimpl.runner.planning.rewrite import DISCOUNT
from refimpl.runner.source import Source
from refimpl.runner.watch.names import setting_named
from refimpl.runner.watch.values import NUMBERS, parts

NEAR = 2e-3  # three thirds written as 0.333 still make a whole
TAIL = 0.03  # of a distribution that has no last outcome, which has to be cut off somewhere
BESIDE_ENDS = 12  # states, all of which may lead to an end in a small problem
ENDS, ENDLESS = "(?i)done|termin|bust", "(?i)poisson|factorial"
FLOORED = "maximum-starts-at-zero"
GRID = r"(?i)(?<!mesh)(?<!\.)grid|maze|wall|网格"
BLIND = (
    "It would stop while values are still {}. On its own model it stops after the same sweep as a "
    "right test would. Test the absolute change."
)


@dataclass(frozen=True)
class Shape:
    """What the sweep is, as far as its results alone show.

    Attributes:
        weights: For each entry, the sum of the weights of the values that it is made from.
        bend: 1 for a maximum, -1 for a minimum, 0 for a fixed mean and None for anything else.
        lowest: The new values when the old ones are far below zero.
        floor: The number below which no new value falls, or -inf.
        named: The discounts in sight, by their names.
    """

    weights: Floats
    gamma: float
    bend: int | None
    lowest: Floats
    floor: float
    named: dict[str, float]


def shape_of(trials: Trials, source: Source) -> Shape:
    step = np.round(HUGE * trials.scale)
    weights = np.array([trials.on(table + step) for table in trials.huge]) - trials.huge_results
    weights = weights.max(axis=0) / step
    numbers = [(".".join(route), x) for route, x in trials.sweep.in_sight.items()]
    numbers += [
        (f"{name}.{k}", x)
        for name, held in numbers
        if isinstance(held, dict) and len(held) < 40
        for k, x in parts(held)
    ]
    numbers = [
        (k, float(x))
        for k, x in [*numbers, *trials.sweep.first.numbers]
        if isinstance(x, NUMBERS) and 0 < x <= 1
    ]
    named = {name: x for name, x in numbers if DISCOUNT.fullmatch(name.split(".")[-1])}
    measured = float(weights[trials.swept].max())
    for gamma in (*named.values(), 1) if speaks(ENDLESS, source) else ():
        if (1 - TAIL) * gamma < measured < gamma - NEAR and abs(measured - gamma**2) > 1e-6:
            trials.notes.append(f"It cuts a tail of {1 - measured / gamma:.2%} off its outcomes.")
            weights, measured = weights * gamma / measured, gamma
    nearest = min([1.0, *(x for _, x in numbers)], key=lambda x: abs(x - measured))
    halves = [
        trials.on((a + b) / 2) for a, b in zip(trials.tables[:4], trials.tables[1:], strict=False)
    ]
    bulge = (trials.results[:4] + trials.results[1:5]) / 2 - halves
    middle = trials.on(trials.huge.mean(axis=0))  # of two tables that favour opposite actions
    bulge = np.vstack([bulge, (trials.huge_results.mean(axis=0) - middle) / HUGE])
    bends = bool(trials.worst(bulge)), bool(trials.worst(-bulge))
    lowest = trials.on(-trials.huge[0])
    floors = lowest[trials.swept]
    return Shape(
        weights,
        nearest if abs(nearest - measured) < NEAR else measured,
        None if all(bends) else bends[0] - bends[1],
        lowest,
        float(floors[0]) if np.ptp(floors) == 0 and len(floors) > 1 else -np.inf,
        named,
    )


def require_discount(trials: Trials, shape: Shape, in_notebook: bool) -> None:
    """The weights sum to the program's own γ."""
    s, gamma = int(np.where(trials.swept, shape.weights, -np.inf).argmax()), shape.gamma
    near = [x for name, x in shape.named.items() if name.split(".")[0] in trials.sweep.own]
    words = trials.sweep.first.words
    used = [x for name, x in shape.named.items() if name.split(".")[-1] in words]
    named = near or used or list(shape.named.values())
    if any(abs(x - gamma) < NEAR for x in shape.named.values()):
        return
    written = gamma == 1 or any(x == gamma for _, x in trials.sweep.first.numbers)
    held = any(isinstance(x, NUMBERS) and x == gamma for x in trials.sweep.in_sight.values())
    if (written or held) and not near and (gamma < 1 or not named):
        return
    due = named[0] if named else 1.0
    exact = (written or abs(gamma - due**2) < NEAR) and (near or used or not in_notebook)
    # A step size keeps some of the old value. Ends take weight from some states, not most alike.
    over = gamma > due and "alpha" not in map(setting_named, words)
    alike = (abs(shape.weights - gamma) < NEAR)[trials.swept]
    sweeps = abs(gamma - due ** np.arange(3, 200)).min() < 1e-6  # a lap may make several
    under = gamma < (1 - TAIL) * due and alike.sum() >= max(6, len(alike) / 2) and not sweeps
    certain = not 0 < gamma <= 1 or (named and exact) or (used and (over or under))
    said = f"where γ is {due:.6g}" if named else "which is no γ that it names"
    detail = f"The next values weigh {gamma:.4g} in all, {said}."
    working = ("when 1 is added to every value, a sweep raises this one by γ",)
    entry = f"rise of {trials.entry(s)}"
    raise Objection("fail" if certain else "inconclusive", detail, entry, due, gamma, working)


def require_bellman(trials: Trials, shape: Shape, source: Source) -> None:
    """All else that can be asked of a sweep whose model cannot be seen."""
    tables, result = trials.tables[:5], trials.results[:5]
    some = (trials.drawn(0, 1) * (trials.random.random(len(x)) < 0.3) for x in tables)
    results = np.array([trials.on(table + rise) for table, rise in zip(tables, some, strict=True)])
    if at := trials.worst(result - results):
        detail = "A new value falls when some values are raised, so one has a negative weight."
        raise trials.wrong(
            detail, at[1], result[at], results[at], "it should be at least as large as before"
        )
    _require_rewards(trials, shape)
    if shape.bend is None:
        raise Objection("inconclusive", "Its new values are neither a maximum nor a fixed mean.")
    full = abs(shape.weights - shape.gamma) < NEAR
    if np.isfinite(shape.floor):  # adding to every value lifts the backups clear of it
        lifted = (
            trials.on(trials.own + (step := np.round(HUGE * trials.scale))) - shape.gamma * step
        )
        if at := trials.worst((shape.floor - lifted) * full, 0.01 * trials.scale):
            detail = f"No new value can fall below {shape.floor:g}."
            s, working = at[1], "a sweep on its own last values"
            raise trials.wrong(detail, s, lifted[s], shape.floor, working, fault=FLOORED)
    if (leaks := trials.swept & ~full).any():
        _require_ends(trials, shape, leaks, source)


def _require_ends(trials: Trials, shape: Shape, leaks: Flags, source: Source) -> None:
    """Weight is lost only to ends: those that it has a flag for, or leaves out and never reads."""
    on_grid = speaks(GRID, source) and not speaks("(?i)dealer", source)  # cards bust at the edges
    corners = _open_corners(trials) if on_grid else []
    spills = len(corners) > 1 and leaks[corners].all()
    others = np.where(trials.swept, trials.huge[0], 3 * trials.huge[0])
    reads = trials.worst(abs(trials.on(others) - trials.huge_results[0]))
    flagged = any(re.search(ENDS, word) for word in trials.sweep.first.words)
    everywhere = leaks.sum() > max(BESIDE_ENDS, trials.swept.sum() / 2)
    if spills or reads or ((trials.swept.all() or everywhere) and not flagged):
        s = corners[0] if spills else int(leaks.argmax())
        detail = f"In {trials.entry(s)} the next values weigh {shape.weights[s]:.4g}, not γ = "
        why = "A move off the grid should stay put." if spills else "No end was seen to explain it."
        raise Objection("fail" if spills else "inconclusive", f"{detail}{shape.gamma:.6g}. {why}")


def _open_corners(trials: Trials) -> list[int]:
    """The corners of a grid of values that are not beside an entry that it leaves out."""
    cells, side = np.array(trials.sweep.slot.keys, object), isqrt(len(trials.own))
    if cells.shape == (side * side, 1):
        cells = np.array(list(np.ndindex(side, side)), object)
    if cells.shape[1:] != (2,) or set(map(type, cells.flat)) != {int}:
        return []
    corners = np.flatnonzero(((cells == cells.min(0)) | (cells == cells.max(0))).all(1))
    return [int(s) for s in corners if trials.swept[abs(cells - cells[s]).sum(1) <= 1].all()]


def _require_rewards(trials: Trials, shape: Shape) -> None:
    """When 1 is added to every reward, each new value rises by 1."""
    bonus = float(np.round(HUGE * trials.scale))
    if not (answer := trials.sweep.on(trials.tables[0], bonus=bonus)):
        return
    rise = np.where(trials.swept, (answer.values - trials.results[0]) / bonus, 0)
    s, slack = int(rise.argmax()), 20 / HUGE  # another action may be the best now
    discounted = answer.discounts_reward and shape.gamma < 1 and rise[s] > slack
    if discounted or rise[s] > 1 + slack:
        detail = "It discounts the reward too." if discounted else "The reward is not weighed."
        working = ("when 1 is added to every reward, a sweep raises this value by 1",)
        raise Objection("fail", detail, f"rise of {trials.entry(s)}", 1, rise[s].round(3), working)


def require_stopping(trials: Trials) -> None:
    """It does not stop while values are far from settled, whichever they are and whichever way."""
    sweep, far = trials.sweep, np.round(10 * HUGE * trials.scale)
    control = sweep.on(
        trials.huge[0] * trials.random.choice([-1, 1], len(trials.own)), in_order=True
    )
    if not control or (control.stopped and sweep.sites[sweep.site].capped):
        return  # it has run out of laps, whatever the values
    if sweep.endless:
        raise Objection("fail", "It never stops, though its values no longer change.")
    rank = np.cumsum(trials.swept) / trials.swept.sum()
    single = [np.arange(len(rank)) == s for s in np.flatnonzero(trials.swept)[[0, -1]]]
    pushes = [1, -1, -1 * (rank <= 0.5), -1 * (rank > 0.5), *single]
    changes = [ending.values - ending.previous for ending in sweep.endings]
    settled = not trials.worst(np.abs(changes), SETTLED * trials.scale)
    for push in (far * trials.swept * each for each in pushes):
        answer = sweep.on(table := trials.own + push, in_order=True)
        if answer and answer.stopped and np.isfinite(answer.values).all():
            due = trials.on(
                answer.values + trials.swept * trials.drawn(-1, 1)
            )  # lest it stop again
            at = trials.worst(abs(due - answer.values), 10 * trials.scale)
            way = -1 if push.max() > 0 else 1  # in which these values move
            note = BLIND.format("rising" if way > 0 else "falling")
            alike = all((way * x).max() <= (1 + NEAR) * (-way * x).max() for x in changes)
            alike &= bool(np.any(changes)) or (trials.rising and way < 0)  # or they were not kept
            if at and alike and settled and push[trials.swept].all():
                trials.notes.append(note)
            elif at and note not in trials.notes:
                s, got = at[1], answer.values[at[1]]
                detail = "It stops while values are still changing."
                start = f"it stops after one sweep from {trials.shown(table)}"
                working = start, "one more would give about the expected value"
                raise trials.wrong(detail, s, due[s], got, *working, fault="planner-stops-early")
