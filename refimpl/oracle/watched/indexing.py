"""Finds which entry of a table stands for each step's state and action.

Nothing is assumed of the encoding. Several guesses are made from the order of the writes, and each
is turned into a function of the state and the action. The replay then shows which is true.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, product
from math import inf
from statistics import median_low
from typing import Any, NamedTuple

from refimpl.runner.watch.records import Key

Guess = Sequence[Key | None]  # a cell for each step


class Visit(NamedTuple):
    """A step, with the cells that changed before the next one, in order, and by how much."""

    episode: int
    state: Key | None
    action: Key | None
    next_state: Key | None
    written: list[Key]
    amounts: list[float]


@dataclass(frozen=True)
class Index:
    """Each step's row and column, and the row of its next state. None is unknown.

    `axes` are the parts of a cell that stand for the action. State values have none. It is `sure`
    if it is a function of the state, or the state is known and each step's own write showed it.
    With two tables in one, `layers` are their first indices and `turns` say which one each step
    updates.
    """

    axes: tuple[int, ...]
    rows: tuple[Key | None, ...]
    columns: tuple[Key | None, ...]
    next_rows: tuple[Key | None, ...]
    sure: bool
    apart: bool = False  # a step does not begin where the last one ended
    layers: Key = ()
    turns: tuple[int, ...] = ()


def split(cell: Key, axes: tuple[int, ...]) -> tuple[Key, Key]:
    """A cell's row and its column."""
    if not axes:
        return cell, ()
    first, after = (axes[0] % len(cell), axes[-1] % len(cell) + 1) if cell else (0, 0)
    return cell[:first] + cell[after:], cell[first:after]


def indexes(visits: Sequence[Visit], tail: int) -> list[Index]:
    """The indexes under which the cells that change are mostly ones that were visited, best first.

    `tail` is how many of a cell's last parts seem to be the action. For state values it is 0.
    """
    episodes = [list(group) for _, group in groupby(visits, lambda visit: visit.episode)]
    written = {cell for visit in visits for cell in visit.written}
    guesses = [
        [_spelled(visit, written) for visit in visits],
        [next(iter(visit.written), None) for visit in visits],
        list(_at_once(visits)),
        _in_order(list(visits), backward=False),
        *_by_rank(visits, written),
        [cell for episode in episodes for cell in _alone(episode)],
        [cell for episode in episodes for cell in _in_order(episode, backward=False)],
        [cell for episode in episodes for cell in _in_order(episode, backward=True)],
        [cell for each in episodes for cell in _in_order(each[::-1], backward=False)[::-1]],
    ]
    found = dict.fromkeys(index for guess in guesses for index in _fitted(visits, guess, tail))
    # This guess would hide a visit that is never updated, so it only suggests a function.
    delayed = [cell for episode in episodes for cell in _from_first(episode)]
    found |= dict.fromkeys(index for index in _fitted(visits, delayed, tail) if index.sure)
    known = [index for index in found if index.rows.count(None) < len(visits) / 5]
    scores = {index: _overlap(visits, index) for index in known}
    least = max(0.5, max(scores.values(), default=0) - 0.1)
    likely = [index for index in known if scores[index] >= least]
    return sorted(likely, key=lambda index: (not index.sure, -_likeness(visits, index)))


def _spelled(visit: Visit, written: set[Key]) -> Key | None:
    if visit.state is None:
        return None
    return next(
        (c for c in (visit.state + (visit.action or ()), visit.state) if c in written), None
    )


def _at_once(visits: Sequence[Visit]) -> Iterator[Key | None]:
    """The cell that changes right after the step. Of several, the one whose trace has risen.

    All other traces fall by one factor, so the changes of their cells keep their proportions.
    """
    earlier: dict[Key, float] = {}
    for visit in visits:
        now = dict(zip(visit.written, visit.amounts, strict=True))
        growth = {c: abs(x / earlier[c]) if earlier.get(c) else inf for c, x in now.items()}
        usual = median_low(growth.values() or [0])
        new = [cell for cell, x in growth.items() if x == inf]
        yield next(iter(new), None) or max(now, key=lambda c: abs(growth[c] - usual), default=None)
        earlier = now or earlier


def _by_rank(visits: Sequence[Visit], written: set[Key]) -> Iterator[Guess]:
    """An encoding such as `row * width + column` keeps the order of the states."""
    for order, with_action in product((1, -1), (True, False)):
        keys = [(v.state or ())[::order] + (v.action or ()) * with_action for v in visits]
        if len(set(keys)) == len(written):
            with suppress(TypeError):  # they have no order
                cell_of = dict(zip(sorted(set(keys)), sorted(written), strict=True))
                yield [cell_of[key] for key in keys]


def _alone(episode: list[Visit]) -> Guess:
    """An episode that changes one cell, and only at its end, was played for its first step."""
    cells = episode[-1].written
    alone = len(episode) == 1 or sum(len(visit.written) for visit in episode) == 1
    return [cells[0] if cells and alone else None, *[None] * (len(episode) - 1)]


def _from_first(episode: list[Visit]) -> Guess:
    """Cells change some steps after their visits. The episode's end may leave some out."""
    cells = [visit.written[0] for visit in episode if visit.written]
    waits = len(cells) > 1 and not episode[0].written and episode[0].state is not None
    return [*cells * waits, *[None] * len(episode)][: len(episode)]


def _in_order(episode: list[Visit], backward: bool) -> Guess:
    """Cells change in the order in which they were visited, or in the opposite one."""
    cells = [cell for visit in episode for cell in visit.written][:: -1 if backward else 1]
    if len(cells) == len(episode):
        return cells
    distinct = list(dict.fromkeys(cells))
    for width in (3, 2):  # by state and action, or by state
        keys = list(dict.fromkeys(visit[1:width] for visit in episode))
        if len(keys) == len(distinct):
            cell_of = dict(zip(keys, distinct, strict=True))
            return [cell_of[visit[1:width]] for visit in episode]
    return [None] * len(episode)


def _fitted(visits: Sequence[Visit], guess: Guess, tail: int) -> Iterator[Index]:
    pairs = [(visit, cell) for visit, cell in zip(visits, guess, strict=True) if cell]
    if len(pairs) < 5:
        return
    axes = _action_axes(pairs[:: 1 + len(pairs) // 400], tail)
    parts = [split(cell, axes) if cell else (None, None) for cell in guess]
    column_of, _ = _usual((v.action, split(cell, axes)[1]) for v, cell in pairs)
    columns = tuple(
        column if v.action is None and axes else column_of.get(v.action, v.action if axes else ())
        for v, (_, column) in zip(visits, parts, strict=True)
    )
    votes = [(v.state, split(cell, axes)[0]) for v, cell in pairs if v.state is not None]
    row_of, agreement = _usual(votes)
    direct = sum(visit.written == [cell] for visit, cell in pairs) > 0.9 * len(pairs)
    shifted = _shifted(votes)
    listed = agreement > 0.8 and not (shifted and all(shifted(s) == r for s, r in row_of.items()))
    functions: list[Any] = [shifted, row_of.get if listed else None]
    told = [v.state for v, _ in pairs if v.state is not None and v.next_state is not None]
    if not any(functions) and len(set(told)) < len(told) / 2:
        return  # states recur, and the rows do not follow them
    seen = bool(told) or len(row_of) > len(votes) / 2  # or else a name has misled
    for function in [f for f in functions if f] or functions[:1]:
        rows = tuple(
            function(v.state) if function and v.state is not None else row
            for v, (row, _) in zip(visits, parts, strict=True)
        )
        ahead = function or row_of.get
        next_rows = tuple(v.next_state and ahead(v.next_state) for v in visits)
        tested = function is shifted or len(row_of) < 0.9 * len(votes)  # some states recur
        index = Index(
            axes, rows, columns, next_rows, (direct and seen) or bool(function and tested)
        )
        yield replace(index, sure=False) if not told and _is_scattered(index) else index
        if direct and not told and len(set(rows) ^ set(columns)) < len(set(rows)) / 3:
            yield replace(index, next_rows=columns, apart=True)  # an action names the next state
        if direct and axes and _is_perturbed(visits, [column for _, column in parts]):
            own = tuple(column or usual for (_, column), usual in zip(parts, columns, strict=True))
            yield Index(axes, rows, own, next_rows, True)


def _is_scattered(index: Index) -> bool:
    """Whether each step may start anywhere, so that its row is not where the last one led."""
    moves = zip(zip(index.rows, index.columns, strict=True), index.rows[1:], strict=False)
    return _usual(moves)[1] < _usual((0, row) for row in index.rows)[1] + 0.15 < 0.5


def _is_perturbed(visits: Sequence[Visit], columns: Sequence[Key | None]) -> bool:
    """Whether the action that is seen is what chance made of the one chosen, as on slippery ice.

    To update the next action's column, the last one's or always the same is a mistake instead.
    """
    actions = [visit.action for visit in visits]
    shifted = (actions, actions[1:], [None, *actions], [0] * len(actions))
    pairs = ([(a, c) for a, c in zip(each, columns, strict=False) if c] for each in shifted)
    return any(actions) and all(_usual(each)[1] < 0.97 for each in pairs)


def _action_axes(pairs: list[tuple[Visit, Key]], tail: int) -> tuple[int, ...]:
    width = min(len(cell) for _, cell in pairs)

    def likeness(axes: tuple[int, ...]) -> float:
        both = [(visit.action, split(cell, axes)[1]) for visit, cell in pairs]
        return min(_usual(both)[1], _usual(pair[::-1] for pair in both)[1])

    options: list[tuple[int, ...]] = [(-k,) for k in range(1, width + 1)]
    best = max([*options, (-2, -1)] if width > 2 else options, key=likeness)
    if width > 1 and len({visit.action for visit, _ in pairs}) > 1 and likeness(best) > 0.9:
        return best
    states = [(visit.state, cell) for visit, cell in pairs if visit.state is not None]
    recurs = len(dict(states)) < len(states) / 2
    of_state = not tail or (recurs and _usual(states)[1] > 0.9)
    return () if of_state or width < 2 else tuple(range(-min(tail, width - 1), 0))


def _usual(pairs: Iterable[tuple[Any, Any]]) -> tuple[dict[Any, Any], float]:
    """The commonest second item for each first, and the share of the pairs that agree with it."""
    counts = Counter(pairs)
    usual = {first: second for (first, second), _ in counts.most_common()[::-1]}
    return usual, sum(counts[pair] for pair in usual.items()) / max(counts.total(), 1)


def _shifted(votes: list[tuple[Key, Key]]) -> Callable[[Any], Key | None] | None:
    """Each part of the row as a part of the state plus a constant, if most votes say so.

    This also gives the rows of states that were never updated.
    """
    tallies = defaultdict[int, Counter[tuple[int, int]]](Counter)
    for state, row in (sample := votes[:: 1 + len(votes) // 300]):
        for j, part in enumerate(row):
            for i, own in enumerate(state):
                if isinstance(own, int) and isinstance(part, int):
                    tallies[j][i, part - own] += 1
                elif own == part:
                    tallies[j][i, 0] += 1
            tallies[j][-1, 0] += 0
    best = [tally.most_common(1)[0] for tally in tallies.values()]
    if not best or any(count < 0.7 * len(sample) for _, count in best):
        return None

    def row_of(state: Any) -> Key | None:
        try:
            return tuple(state[i] + shift if shift else state[i] for (i, shift), _ in best)
        except (IndexError, TypeError):  # such as a word in place of a terminal state
            return None

    return row_of


def _likeness(visits: Sequence[Visit], index: Index) -> float:
    """How nearly the entries that each episode visits are the ones that it changes."""
    visited = {
        (v.episode, *pair) for v, *pair in zip(visits, index.rows, index.columns, strict=True)
    }
    cells = {(visit.episode, cell) for visit in visits for cell in visit.written}
    changed = {(episode, *split(cell, index.axes)) for episode, cell in cells}
    return len(visited & changed) / len(visited | changed)


def _overlap(visits: Sequence[Visit], index: Index) -> float:
    """The share of the cells changed in an episode that it had visited, or that none did yet."""
    visited: set[tuple[Key | None, Key | None]] = set()
    hits = total = 0
    for t, visit in enumerate(visits):
        visited.add((index.rows[t], index.columns[t]))
        changed = visit.written[:1] + visit.written[-1:]
        hits += sum(split(cell, index.axes) in visited for cell in changed)
        total += len(changed)
    return hits / max(total, 1)
