"""Pairs each table with the steps that it learned from, which leaves evaluation runs out."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

from refimpl.oracle.watched.episodes import Story
from refimpl.runner.watch.records import Key, Observation, Table, Write

MOST_WRITES = 12_000  # of one run, once it has a few episodes
FEW_EPISODES = 3
FEWEST_ROWS = 5  # fewer may be the tables of learners that run side by side


@dataclass(frozen=True, eq=False)
class Stretch:
    """A table, with the numbers of the steps that it learned from.

    Attributes:
        sites: The statements that update it.
        writes: Those after each of its steps. Those before the first are under -1.
    """

    table: Table
    sites: frozenset[int]
    times: list[int]
    writes: Mapping[int, list[Write]]

    @property
    def gradual(self) -> bool:
        """Whether it changed at many times, as one that is only worked out at the end does not."""
        return len(self.writes) > 5

    @property
    def recorded(self) -> bool:
        """Whether it changed about once for each step, even if that was only after the last."""
        return 0.9 < sum(len(w) for t, w in self.writes.items() if t >= 0) / len(self.times) < 1.1


def stretches(seen: Observation, story: Story) -> list[Stretch]:
    """Those of the tables that change as steps are taken."""
    tables = list(_paired(list(_gathered(filter(_updating, seen.tables))), story))
    sites = [_updating(table) for table in tables]
    touched = [{story.episode[w.time - 1] for w in table.writes if w.time} for table in tables]
    found = []
    for table, own, episodes in zip(tables, sites, touched, strict=True):
        siblings = (theirs for other, theirs in zip(sites, touched, strict=True) if other & own)
        found.append(_stretch(table, own, set[int]().union(*siblings) - episodes, seen, story))
    return [_unfolded(stretch, story) for stretch in found if stretch.times]


def _updating(table: Table) -> frozenset[int]:
    """The statements that compute new values, and not those that fill in, clear or count."""
    changing = {w.site for w in table.writes if w.time and w.old is not None}
    changing &= {w.site for w in table.writes if w.new not in (0, (w.old or 0) + 1)}
    later = {w.site for w in table.writes if w.time > table.writes[0].time}
    return frozenset(changing & later or changing)


def _paired(tables: list[Table], story: Story) -> Iterator[Table]:
    """Two tables that take turns within episodes, or in one loop, become one with two layers."""
    sites = {id(table): _updating(table) for table in tables}
    times = {id(t): {w.time for w in t.writes if w.site in sites[id(t)]} for t in tables}
    paired: set[int] = set()
    for one, other in combinations(tables, 2):
        first, second = times[id(one)], times[id(other)]
        apart = sites[id(one)].isdisjoint(sites[id(other)])
        turns = sum(
            not story.last[t - 1] or (apart and story.steps[t - 1].caller == story.steps[t].caller)
            for t in first
            if t and t + 1 in second
        )
        alike = len(one.writes[-1].cell) == len(other.writes[-1].cell)
        alike &= one.holds_values == other.holds_values
        free = not {id(one), id(other)} & paired
        if turns > len(first) / 20 > len(first & second) and alike and free:
            paired |= {id(one), id(other)}
            name = one.name if one.name == other.name else f"[{one.name}, {other.name}]"
            yield replace(_stacked([one, other]), name=name)
    yield from (table for table in tables if id(table) not in paired)


def _gathered(tables: Iterable[Table]) -> Iterator[Table]:
    """Many rows that the same statements update by turns are one table, whoever holds them."""
    groups: list[list[Table]] = []
    latest: dict[str, tuple[list[Table], int]] = {}  # by name, a group and its last write's time
    for table in tables:
        group, until = latest.get(table.name, ([], 0))
        if table.writes[0].time >= until or len(table.writes[0].cell) > 1:
            groups.append(group := [])
        group.append(table)
        latest[table.name] = group, max(until, table.writes[-1].time)
    for group in groups:
        yield from [_stacked(group)] if len(group) >= FEWEST_ROWS else group


def _stacked(tables: list[Table]) -> Table:
    """One table, whose first index says which of these an entry belongs to."""
    each = list(enumerate(tables))
    writes = [w._replace(cell=(k, *w.cell)) for k, table in each for w in table.writes]
    return replace(
        tables[0],
        writes=sorted(writes, key=lambda write: (write.time, write.number)),
        final={(k, *cell): x for k, table in each for cell, x in table.final.items()},
        settings={time: found for table in tables for time, found in table.settings.items()},
    )


def _stretch(
    table: Table, sites: frozenset[int], theirs: set[int], seen: Observation, story: Story
) -> Stretch:
    updates = [write for write in table.writes if write.site in sites and write.time]
    first, episode = updates[0].time, story.episode
    ends = [*seen.stops, *_restarts(table, sites), updates[-1].time + 1]
    if len(updates) > MOST_WRITES:
        enough = bisect_right(episode, episode[first - 1] + FEW_EPISODES - 1)
        ends.append(max(updates[MOST_WRITES].time, enough) + 1)
    end = min(time for time in ends if time > first) - 1
    # Earlier episodes are its own too, back to the last sign of another run.
    rivals = (other for other in seen.tables if other.holds_values)
    others = [w.time for other in rivals for w in other.writes[-1:] if w.time < first]
    earliest = max([table.after, *others, *(stop for stop in seen.stops if stop < first)])
    begin = bisect_right(episode, episode[earliest - 1]) if earliest else 0
    begin = min(begin, episode.index(episode[first - 1]))
    callers = {story.steps[write.time - 1].caller for write in updates}
    episodes = {episode[t] for t in range(begin, end) if story.steps[t].caller in callers} - theirs
    times = [t for t in range(begin, end) if episode[t] in episodes]
    # A call that deals the first state, or prices a move for a model, only looks like a step.
    whole = any(story.steps[write.time - 1].next_state for write in updates)
    times = [
        t
        for t in times
        if story.steps[t].caller in callers
        or (story.states[t] is not None and (story.steps[t].next_state or not whole))
    ]
    writes = defaultdict[int, list[Write]](list)
    for write in table.writes:
        if write.time <= end:
            writes[bisect_right(times, write.time - 1) - 1].append(write)
    return Stretch(table, sites, times, writes)


def _unfolded(stretch: Stretch, story: Story) -> Stretch:
    """If each key is a state and an action in one, as in `Q[4 * s + a]`, they become its parts."""
    table, votes = stretch.table, set[tuple[Key, Key, Key]]()
    for t, time in enumerate(stretch.times if len(table.writes[-1].cell) == 1 else ()):
        state, action = story.states[time], story.steps[time].action
        own = [w.cell for w in stretch.writes.get(t, ()) if w.site in stretch.sites]
        votes |= {(own[0], state, action)} if own and state and action else set()
    pair_of = {cell: state + action for cell, state, action in votes}
    states, pairs = {vote[1] for vote in votes}, set(pair_of.values())
    unknown = any(x for cell, x in table.final.items() if cell not in pair_of)
    if unknown or not len(votes) == len(pair_of) == len(pairs) > 1.3 * len(states):
        return stretch

    def moved(writes: list[Write]) -> list[Write]:
        return [w._replace(cell=pair_of[w.cell]) for w in writes if w.cell in pair_of]

    final = {pair_of[cell]: x for cell, x in table.final.items() if cell in pair_of}
    table = replace(table, writes=moved(table.writes), final=final)
    return replace(stretch, table=table, writes={t: moved(w) for t, w in stretch.writes.items()})


def _restarts(table: Table, sites: frozenset[int]) -> Iterator[int]:
    """The times at which the table is found cleared, by statements or in a way that is not seen."""
    cleared = Counter(w.time for w in table.writes if w.site not in sites and w.old)
    few = min(4, len({w.cell for w in table.writes if w.site in sites}) - 1)  # or all that it has
    yield from (time for time, count in cleared.items() if count > few)
    values: dict[Key, float] = {}
    for write in table.writes:
        if write.old is not None and values.get(write.cell, write.old) != write.old == write.old:
            yield write.time
        values[write.cell] = write.new
