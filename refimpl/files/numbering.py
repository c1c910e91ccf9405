"""The numbers that the named states and actions of a model file get."""

import re

import numpy as np

from refimpl.errors import InputError
from refimpl.files.formats import MAX_ENTRIES
from refimpl.files.names import folded, numeral
from refimpl.files.transitions import Transitions
from refimpl.mdp.arrays import Flags, Ints, first_true, offsets

FINAL_ACTION = "end"
_EMPTY = "is empty; each row needs its own, even where it repeats the one above"
_GAPS = {"nan", "n/a", "inf", "null"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def number_states(listed: Transitions) -> tuple[list[str], Ints, Ints]:
    """The states in their order, and each transition's state and next state."""
    _require_names(listed, "state", listed.states, listed.state)
    blank = np.array([not name for name in listed.states])[listed.next_state]
    if (bad := first_true(blank & ~listed.terminated)) is not None:
        raise InputError(f"{listed.place(bad)}: the next state is empty, but terminated is false")
    next_state = np.where(blank, listed.state, listed.next_state)
    _require_names(listed, "next state", listed.states, next_state)
    states, number, _ = _ordered(listed.states, listed.state, next_state)
    state, next_state = number[listed.state], number[next_state]
    _refuse_lookalikes(listed, "state", states, state, next_state)
    return states, state, next_state


def _ordered(names: list[str], leading: Ints, others: Ints) -> tuple[list[str], Ints, bool]:
    """Distinct names in order, the position of each given name, and whether they are numerals.

    The order is that of first appearance, but numerical if all that `leading` uses are numerals.
    """
    used = np.append(leading, others)
    first = np.full(len(names), len(used))
    np.minimum.at(first, used, np.arange(len(used)))
    codes = np.argsort(first)[: np.count_nonzero(first < len(used))].tolist()
    names = [names[code] for code in codes]
    n_leading = np.count_nonzero(first < len(leading))
    numbered = all(numeral(name) is not None for name in names[:n_leading])
    order = names
    if numbered:
        values = [numeral(name) for name in names]
        names = [name if n is None else str(n) for name, n in zip(names, values, strict=True)]
        order = [*map(str, sorted(n for n in values if n is not None)), *names]
    position = {name: index for index, name in enumerate(dict.fromkeys(order))}
    number = np.zeros(len(first), np.int64)
    number[codes] = [position[name] for name in names]
    return list(position), number, numbered


def number_actions(
    listed: Transitions, state: Ints, acts: Flags
) -> tuple[Ints, Ints, list[str] | None]:
    """Each transition's action, each state's count of them, and their names."""
    _require_names(listed, "action", listed.actions, listed.action)
    names, number, numbered = _ordered(listed.actions, listed.action, listed.action[:0])
    _refuse_lookalikes(listed, "action", names, number[listed.action])
    keys, first, pair = np.unique(
        state * len(names) + number[listed.action], return_index=True, return_inverse=True
    )
    owner, name = np.divmod(keys, len(names))
    counts = np.bincount(owner, minlength=len(acts))
    if len(acts) * counts.max() > MAX_ENTRIES:
        raise InputError(
            f"{len(acts):,} states × {counts.max():,} actions is past the limit, {MAX_ENTRIES:,}"
        )
    rank = name if numbered else first
    if not numbered and counts.max() == len(names):  # a state that has them all sets the order
        rank = first[owner == counts.argmax()][name]
    order = np.lexsort((rank, owner))
    action = np.empty(len(keys), np.int64)
    action[order] = np.arange(len(keys)) - offsets(counts)[owner]
    counts[~acts] = len(names) if (counts[acts] == len(names)).all() else 1
    by_action = np.zeros(counts.max(), np.int64)
    by_action[action] = name
    if (by_action[action] == name).all():
        return action[pair], counts, unless_numbers([names[code] for code in by_action])
    by_pair = np.full(counts.sum(), FINAL_ACTION, object)
    by_pair[offsets(counts)[owner] + action] = np.array(names, object)[name]
    return action[pair], counts, list(by_pair)


def unless_numbers(names: list[str]) -> list[str] | None:
    return None if all(name == str(index) for index, name in enumerate(names)) else names


def _require_names(listed: Transitions, kind: str, names: list[str], codes: Ints) -> None:
    if "" in names or _UNPRINTABLE.search("".join(names)):
        wrong = np.array([not name or bool(_UNPRINTABLE.search(name)) for name in names])
        if (bad := first_true(wrong[codes])) is not None:
            name = names[codes[bad]]
            reason = f"{name!r:.80} has a control character" if name else _EMPTY
            raise InputError(f"{listed.place(bad)}: the {kind} {reason}")


def _refuse_lookalikes(listed: Transitions, kind: str, names: list[str], *columns: Ints) -> None:
    """'Left' among 'left's, or 'NaN' among numbers, is a slip far more often than a new name."""

    def place(name: str) -> str:
        uses = np.any([column == names.index(name) for column in columns], axis=0)
        return listed.place(int(uses.argmax()))

    spellings: dict[str, str] = {}
    for name in names:
        letter = len(name) == 1 and name.isalpha()  # 'a' and 'A' are often meant to differ
        if not letter and (other := spellings.setdefault(folded(name), name)) != name:
            raise InputError(
                f"{place(name)}: the {kind} {name!r:.80} is nearly {other!r:.80} "
                f"({place(other)}); spell them alike, or make them differ more"
            )
    for gap in sorted(spellings.keys() & _GAPS):
        if len(names) > 1 and all(numeral(name) is not None for name in spellings.keys() - _GAPS):
            raise InputError(
                f"{place(spellings[gap])}: the {kind} {spellings[gap]!r} is not a number"
            )
