"""Reads a stretch as a textbook table and its transitions, in each way that may be true."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import isfinite, nan, prod
from statistics import mode

from refimpl.experience import Transition
from refimpl.oracle.watched.episodes import Story
from refimpl.oracle.watched.indexing import Index, Visit, indexes, split
from refimpl.oracle.watched.masks import legal_actions
from refimpl.oracle.watched.runs import UNKNOWN, Change, Run
from refimpl.oracle.watched.stretches import Stretch
from refimpl.runner.watch import names
from refimpl.runner.watch.records import Key

ROUND = 50  # a limit on steps is usually a multiple of this
FEW_STEPS = 9  # of a problem whose episodes may all end after as many


def readings(stretch: Stretch, story: Story) -> list[Run]:
    """The likeliest come first."""
    visits = []
    for t, time in enumerate(stretch.times):
        step, writes = story.steps[time], stretch.writes.get(t, ())
        own = [write for write in writes if write.site in stretch.sites]
        written = [w.cell for w in own], [w.new - (w.old or 0) for w in own]
        seen = story.episode[time], story.states[time], step.action, step.next_state
        visits.append(Visit(*seen, *written))
    tail = 0 if names.STATE_VALUES.fullmatch(stretch.table.name) else stretch.table.tail
    found = indexes(visits, tail)[:3]
    layered = _layered(visits, tail)
    named = [story.steps[time].named for time in stretch.times]
    if all(state for state, _ in named):  # which may already be the next state, so it comes last
        told = [v._replace(state=s, action=a) for v, (s, a) in zip(visits, named, strict=True)]
        late = [  # and then it names the state of the next step
            v._replace(state=u.state if u.episode == v.episode else None, next_state=v.state)
            for u, v in pairwise([told[0]._replace(state=None), *told])
        ]
        layered += [index for index in _layered(told, tail) if index not in layered]
        for each in (told, late):
            found += [index for index in indexes(each, tail)[:1] if index not in found]
    if not any(visit.next_state for visit in visits) and any(map(_sweeps, found)):
        found = [replace(index, sure=False) for index in found]
    runs = []
    for index in layered + found:
        numbered = [
            _Numbering(stretch, story, index, filled).run(story) for filled in (True, False)
        ]
        for run in numbered[: 1 + (numbered[0].cells != numbered[1].cells)]:
            for ended in _endings(run, story):
                ways = (_late, _backward, _lagging, _planning, _shaped)
                made = (each for way in ways for each in way(ended))
                runs += [ended, *(replace(each, source=ended) for each in made)]
    return runs


def _sweeps(index: Index) -> bool:
    """Whether entries come in a fixed order, so that a step is not from where the last led."""
    cells = list(zip(index.rows, index.columns, strict=True))
    lap = len(set(cells))
    return lap < len(cells) / 2 and cells[lap:] == cells[:-lap]


def _layered(visits: list[Visit], tail: int) -> list[Index]:
    """For two tables in one, of which each step updates either: their first index says which."""
    cells = [visit.written[0] for visit in visits if visit.written]
    layers = tuple(dict.fromkeys(cell[0] for cell in cells if len(cell) > 2))
    if len(layers) != 2 or sum(a[0] != b[0] for a, b in pairwise(cells)) < len(cells) / 3:
        return []
    plain = [visit._replace(written=[cell[1:] for cell in visit.written]) for visit in visits]
    turns = tuple(layers.index(visit.written[0][0]) if visit.written else 0 for visit in visits)
    return [replace(i, layers=layers, turns=turns) for i in indexes(plain, tail or 1)[:1] if i.axes]


class _Numbering:
    """Numbers the rows as states. With `filled`, an action that a row lacks has the value 0."""

    def __init__(self, stretch: Stretch, story: Story, index: Index, filled: bool) -> None:
        self.stretch, self.index, self.filled = stretch, index, filled
        self.values = dict(stretch.table.final)
        for write in stretch.table.writes[::-1]:
            made = write.old is None and write.site not in stretch.sites
            self.values[write.cell] = write.new if made else write.old or 0.0
        self.values |= {write.cell: write.new for write in stretch.writes.get(-1, ())}
        self.stored = defaultdict[Key, dict[Key, Key]](dict)
        for cell in self.values:
            row, column = split(cell, index.axes)
            self.stored[row][column] = cell
        self.every = list(dict.fromkeys(column for row in self.stored.values() for column in row))
        self.shape = [len(set(axis)) for axis in zip(*self.stored, strict=False)]
        if prod(self.shape) != len(self.stored) or (0,) * len(self.shape) not in self.stored:
            self.shape = []  # it is no array
        self.numbers: dict[Key | None, int] = {}
        self.columns: list[dict[Key, int]] = []
        self.cells: list[list[Key | None]] = []
        self.allowed = legal_actions(story, stretch.times, index)
        self.state(None)

    def state(self, row: Key | None, turn: int | None = None) -> int:
        if row and row not in self.stored and len(row) == len(self.shape):
            row = tuple(  # a negative index counts from the end
                k + n if isinstance(k, int) and k < 0 else k
                for k, n in zip(row, self.shape, strict=True)
            )
        if row is not None and turn is not None:
            row = (self.index.layers[turn], *row)
        if row not in self.numbers:
            own = {} if row is None else self.stored.get(row, {})
            columns = self.every if self.filled or not own else own
            legal = [c for c in columns if isfinite(self.values.get(own.get(c, ()), 0))]
            if allowed := self.allowed.get(row and row[bool(self.index.turns) :]):
                legal = [c for c in legal if c in allowed]
            self.numbers[row] = len(self.cells)
            self.columns.append({column: a for a, column in enumerate(legal or self.every)})
            self.cells.append(
                [None if row is None else own.get(c, row + c) for c in self.columns[-1]]
            )
        return self.numbers[row]

    def entry(self, cell: Key) -> tuple[int, int]:
        row, column = split(cell, self.index.axes)
        return (s := self.state(row)), self.columns[s].get(column, 0)

    def run(self, story: Story) -> Run:
        index, stretch, times = self.index, self.stretch, self.stretch.times
        turns = index.turns or [None] * len(times)
        states = list(map(self.state, index.rows, turns))
        actions = [
            self.columns[s].get(c or (), 0) for s, c in zip(states, index.columns, strict=True)
        ]
        transitions, partners = [], {}
        for t, time in enumerate(times):
            goes_on = not story.last[time] and t + 1 < len(times) and not index.apart
            row, turn = index.rows[t + 1] if goes_on else index.next_rows[t], turns[t]
            s2 = states[t + 1] if goes_on and turn is None else self.state(row, turn)
            if turn is not None:
                partners[s2] = self.state(row, 1 - turn)
                partners[states[t]] = self.state(index.rows[t], 1 - turn)
            step = Transition(states[t], actions[t], story.steps[time].reward, s2)
            transitions.append(step._replace(next_action=actions[t + 1]) if goes_on else step)
        entries = {
            cell: self.entry(cell)
            for cell in {w.cell: 0 for ws in stretch.writes.values() for w in ws}
        }
        changes = [
            [
                Change(*entries[write.cell], write.new, write.site, write.site in stretch.sites)
                for write in stretch.writes.get(t, ())
                if write.old is not None or write.site in stretch.sites
            ]
            for t in range(len(times))
        ]
        rest = stretch.table.rest
        start = [[self.values.get(c, rest) if c else nan for c in row] for row in self.cells]
        run = Run(
            stretch.table, bool(index.axes), start, self.cells, tuple(transitions), changes, times
        )
        return replace(
            run, partners=partners, sure=index.sure, apart=index.apart, observed=story.steps
        )


def _endings(run: Run, story: Story) -> Iterator[Run]:
    """The run with its flags. Where the environment leaves them open, in each fair way.

    An end with no flag may be a termination or the loop's own cap. A flag after which the program
    steps on may be heeded or not.
    """
    lengths = Counter(story.episode[time] for time in run.times)
    longest, live = max(lengths.values()), {step.state for step in run.transitions}
    ties = sum(length == longest for length in lengths.values())
    unflagged = story.steps[run.times[0]].terminated is None
    alone = ties == 1 or (unflagged and ties < len(lengths) / 10)
    regular = (
        ties >= max(len(lengths) - 1, 3) and longest > FEW_STEPS
    )  # as where nothing terminates
    pairs = list(zip(run.transitions, run.times, strict=True))
    passing = [(step[:2], step.next_state) for step, time in pairs if not story.last[time]]
    passing = [move for move in passing if UNKNOWN not in (move[0][0], move[1])]
    leads_to = {} if alone or len(dict(passing)) < len(set(passing)) else dict(passing)

    idle = _after_the_end(run, story) if unflagged else ()

    # One flag may stand for a time limit too. Then only the longest episodes end in live states.
    known = live - {UNKNOWN}
    timed = {x for s, x in pairs if story.steps[x].terminated and s.next_state in known}
    if (len(timed) < 2 and longest % ROUND) or any(
        lengths[story.episode[x]] < longest for x in timed
    ):
        timed = set()

    unheeded = sum(bool(story.steps[x].terminated) and not story.last[x] for x in run.times)
    unheeded = unheeded > 2 * len(lengths)  # as in a task that goes on at its goal

    def flagged(step: Transition, time: int, way: str) -> Transition:
        seen, last = story.steps[time], story.last[time]
        if seen.terminated or seen.truncated:
            cut = (way != "heeded" and time in timed) or (way == "cut" and unheeded)
            flags = (False, True) if cut else (bool(seen.terminated), seen.truncated)
            return (
                Transition(*step[:4], *flags, step.next_action) if last or way == "heeded" else step
            )
        if not last:
            return step
        capped = lengths[story.episode[time]] == longest and not (way == "ended" and alone)
        if time in idle:
            return step._replace(truncated=True)
        if capped and step.next_state == UNKNOWN:  # elsewhere the same move may go on
            step = step._replace(next_state=leads_to.get(step[:2], UNKNOWN))
        may_go_on = seen.terminated is not None or step.next_state in live or (capped and regular)
        cut = may_go_on and (capped or way == "cut")
        return step._replace(terminated=not cut, truncated=cut)

    ways = ("usual", "cut", "heeded", "ended")
    found = (
        tuple(flagged(*pair, way) for pair in zip(run.transitions, run.times, strict=True))
        for way in ways
    )
    for steps in dict.fromkeys(found):
        ends = zip(steps, run.times, strict=True)
        own = (time for step, time in ends if step.truncated and not story.steps[time].truncated)
        yield replace(
            run, transitions=steps, cap=min((lengths[story.episode[t]] for t in own), default=0)
        )


def _after_the_end(run: Run, story: Story) -> set[int]:
    """The times of the steps from a terminal state, if each episode takes one and ignores it."""
    last = [t for t, time in enumerate(run.times) if t and story.last[time]]
    ends = {run.transitions[t].state for t in last}
    paid = [story.steps[time].own_reward for time in run.times]
    acted = sum(step.state in ends for step in run.transitions[1:])
    if not last or acted > len(last) or any(run.changes[t] for t in last):
        return set()
    arrived = all(paid[t - 1] != mode(paid) for t in last[:9])
    anyhow = len({run.transitions[t][:2] for t in last}) > 2 * len(ends)
    return {run.times[t] for t in last} if arrived or anyhow else set()


def _late(run: Run) -> Iterator[Run]:
    """If one-step updates wait: for the next step, or until a whole record has been made."""
    waiting = deque((t, change) for t, changes in enumerate(run.changes) for change in changes)
    due = [
        [waiting.popleft()[1]]
        if waiting and waiting[0][0] >= t and waiting[0][1][:2] == step[:2]
        else []
        for t, step in enumerate(run.transitions)
    ]
    if not waiting and due != run.changes:
        # A wrong update that waits for its episode's end may as well be a wrong Monte Carlo one.
        plain = max(map(len, run.changes)) <= 2 or len(run.changes[-1]) > len(due) / 2
        yield replace(run, changes=due, sure=run.sure and plain)


def _backward(run: Run) -> Iterator[Run]:
    """If one-step updates wait for the episode's end, and are then made from the last step back."""
    order, due, begin = list[int](), list[list[Change]](), 0
    for t, changes in enumerate(run.changes):
        back = range(t, begin - 1, -1)
        if changes and [c[:2] for c in changes] != [run.transitions[k][:2] for k in back]:
            return
        if changes:
            order, due, begin = [*order, *back], due + [[c] for c in changes], t + 1
    if order != sorted(order):
        steps, times = zip(*((run.transitions[t], run.times[t]) for t in order), strict=True)
        yield replace(run, transitions=steps, times=list(times), changes=due, sure=False)


def _lagging(run: Run) -> Iterator[Run]:
    """If n-step updates wait until the step that they bootstrap from has been taken."""
    due = [list(changes) for changes in run.changes]
    for t, step in enumerate(run.transitions[:-1]):
        if not step.ended:
            due[t] += due[t + 1][:1]
            del due[t + 1][:1]
    lagging = replace(run, changes=due)
    if run.wait > 2 and lagging.wait == run.wait - 1:
        yield lagging


def _shaped(run: Run) -> Iterator[Run]:
    """If the code that writes the table was handed a reward of the program's own making.

    A running total or the reward before is no such thing, but a mistake.
    """
    paid = [step.reward for step in run.transitions]
    for name in [name for name in run.settings(0) if names.setting_named(name) == "reward"][:2]:
        own = [run.settings(t).get(name, reward) for t, reward in enumerate(paid)]
        differing = [t for t in range(1, len(own)) if own[t] != paid[t]]
        stale = sum(own[t] in (paid[t - 1], own[t - 1] + paid[t]) for t in differing)
        if stale < len(differing) / 2 and len(set(own)) > 1:
            steps = (step._replace(reward=x) for step, x in zip(run.transitions, own, strict=True))
            yield replace(run, transitions=tuple(steps), reward=name)


def _planning(run: Run) -> Iterator[Run]:
    """If the writes after a step's own are updates on transitions that were seen before."""
    learned = [[change for change in changes if change.learned] for changes in run.changes]
    own_first = sum(
        c[0][:2] == step[:2] for c, step in zip(learned, run.transitions, strict=True) if c
    )
    if (
        not run.has_actions
        or run.partners
        or own_first < 0.8 * len(learned)
        or sum(map(len, learned)) < 1.2 * own_first
    ):
        return
    steps, changes, times = list[Transition](), list[list[Change]](), list[int]()
    met, recalls = defaultdict[tuple[int, int], list[int]](list), dict[int, list[int]]()
    for step, time, writes in zip(run.transitions, run.times, learned, strict=True):
        met[step[:2]] = [len(steps), *met[step[:2]]]
        steps.append(step)
        changes.append(writes[:1])
        for write in writes[1:]:
            if known := met.get(write[:2]):
                recalls[len(steps)] = known
                steps.append(steps[known[0]])
                changes.append([])
            changes[-1].append(write)
        times += [time] * (len(steps) - len(times))
    yield replace(run, transitions=tuple(steps), changes=changes, times=times, recalls=recalls)
