"""Joins observed steps into episodes, and works out the state that each step began in."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from refimpl.runner.watch.records import Key, Step

SAMPLE = 200  # of the steps, to find the variables that hold the state


@dataclass(frozen=True)
class Story:
    """For each step: its state if that can be told, its episode, and whether it is the last."""

    steps: Sequence[Step]
    states: list[Key | None]
    episode: list[int]
    last: list[bool]


@dataclass(frozen=True)
class Fixed:
    """A part of the state that never changes, such as the place of a goal."""

    part: Hashable


def story_of(steps: Sequence[Step]) -> Story:
    # A helper that loops once for each step says nothing of where episodes begin.
    passes = Counter((step.caller, step.relooped) for step in steps)
    within = {caller for caller, _ in passes if 20 * passes[caller, False] > passes[caller, True]}
    opening = (a.caller for a, b in pairwise(steps) if a.relooped and not b.relooped)
    within |= {caller for caller, n in Counter(opening).items() if 2 * n > passes[caller, True]}
    begins = [step.reset or (step.relooped and step.caller in within) for step in steps]
    by_caller: dict[Key, list[tuple[Step, Step]]] = {}
    for (one, step), first in zip(pairwise(steps), begins[1:], strict=True):
        if one.next_state and not (first or one.terminated):
            by_caller.setdefault(step.caller, []).append((one, step))
    holders = {
        caller: _holders(pairs[:: 1 + len(pairs) // SAMPLE]) for caller, pairs in by_caller.items()
    }
    reached = {step.next_state for step in steps}  # a step that is given its state may jump about
    told = sum(step.given in reached for step in steps if step.given) > 0.9 * len(steps)
    states: list[Key | None] = []
    episode, last = [0], list[bool]()
    for earlier, step, first in zip([None, *steps], steps, begins, strict=False):
        state = _held(step, holders.get(step.caller, [])) or (step.given if told else None) or None
        if earlier is not None:
            known = state is not None and earlier.next_state is not None
            jumps = state != earlier.next_state if known else bool(earlier.terminated)
            last.append(first or jumps)
            episode.append(episode[-1] + last[-1])
            if state is None and not last[-1]:
                state = earlier.next_state
        states.append(_without_result(step) if state is None else state)
    return Story(steps, states, episode, [*last, True])


def _holders(pairs: list[tuple[Step, Step]]) -> list[Hashable]:
    """For each part of a state, the variable that holds it when the next step begins."""
    found: list[Hashable] = []
    for k, part in enumerate(pairs[0][0].next_state or ()):
        parts = [(earlier.next_state or ())[k : k + 1] for earlier, _ in pairs]
        agree = defaultdict[Hashable, list[Key]](list)
        for own, (_, step) in zip(parts, pairs, strict=True):
            for name in (name for name, value in step.before.items() if own == (value,)):
                agree[name].append(own)
        name, hits = max(agree.items(), key=lambda each: len(each[1]), default=(None, []))
        if set(parts) == {(part,)}:
            found.append(Fixed(part))
        # An agent that is stuck agrees with any variable that happens to hold its one state.
        elif len(hits) >= 0.8 * len(pairs) and 2 * len(set(hits)) > len(set(parts)):
            found.append(name)
        else:
            return []
    return found


def _held(step: Step, holders: list[Hashable]) -> Key | None:
    varying = [name for name in holders if not isinstance(name, Fixed)]
    if varying and all(name in step.before for name in varying):
        return tuple(x.part if isinstance(x, Fixed) else step.before[x] for x in holders)
    return None


def _without_result(step: Step) -> Key | None:
    """The state of a step that follows none: from the reset, or from the call's arguments."""
    if step.next_state is None:
        return tuple(step.given) or None
    width = len(step.next_state)
    return step.start[:width] if step.start and len(step.start) >= width else None
