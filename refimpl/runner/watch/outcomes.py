"""Takes apart what a step returns: its reward, its flags and its next state."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np

from refimpl.runner.watch import names
from refimpl.runner.watch.records import Step
from refimpl.runner.watch.values import NUMBERS, attributes, flat

FLAGS = (bool, np.bool_)


def number_in(value: Any) -> Any:
    """A reward may be the member of an enum, or an object that holds only its value."""
    return value.value if isinstance(value, Enum) or [*attributes(value)] == ["value"] else value


def items_of(result: Any, results: Sequence[str]) -> list[tuple[str, Any]]:
    """The parts of a result, each with the name that it has or is given."""
    if len(results) == 1 and names.STATE.fullmatch(results[0]):
        return [(results[0], result)]
    if isinstance(result, dict):
        return [(str(name), value) for name, value in result.items()]
    values = list(result) if isinstance(result, tuple | list) else [result]
    labels = results if len(results) == len(values) else getattr(result, "_fields", ())
    return list(zip(labels or [""] * len(values), values, strict=False))


def reward_among(items: list[tuple[str, Any]], rank: int) -> int | None:
    """The item that is named like a reward, or else a step's last number before its flags."""
    numbers = [
        k
        for k, (name, value) in enumerate(items)
        if isinstance(number_in(value) if names.REWARD.fullmatch(name) else value, NUMBERS)
        and not _is_flag(name, value)
    ]
    for k, (name, value) in enumerate(items):
        row = rank < 3 and f"c{name[1:]}" in dict(items)  # as in `r, c = f()`
        if names.REWARD.fullmatch(name) and (k in numbers or value is None) and not row:
            return k
    if rank < 3 or len(items) < 2 or not numbers:
        return None
    return max(
        numbers, key=lambda k: (len(items) > 3 and k == 1, isinstance(items[k][1], float), k)
    )


def _is_flag(name: str, value: Any) -> bool:
    named = names.FLAG.fullmatch(name) and isinstance(value, NUMBERS) and value in (0, 1)
    return isinstance(value, FLAGS) or bool(named)


def read_outcome(step: Step, ahead: list[tuple[str, Any]], behind: list[tuple[str, Any]]) -> None:
    """The flags and the next state, from what a step returned before the reward and after it."""
    items = ahead + behind
    for k, (name, value) in enumerate(items[:2]):  # a step that chooses may return (s, a, s') too
        states = (x for x, _ in items[k + 1 :] if names.STATE.fullmatch(x))
        if names.PLAIN_ACTION.fullmatch(name) and any(states):
            step.action, step.given = flat(value), flat(items[0][1]) if k else step.given
            items = items[k + 1 :]
            break
    flags = [bool(value) for name, value in items if _is_flag(name, value)]
    rest = [value for name, value in items if not _is_flag(name, value)]
    if rest and not flags:  # a state may say so itself
        own = attributes(rest[0]).items()
        flags = [bool(x) for name, x in own if names.FLAG.fullmatch(name) and _is_flag(name, x)][:1]
    if rest and rest[0] is None and not flags:  # there is no next state
        flags = [True]
    if flags:
        cut = any(isinstance(info, dict) and info.get("TimeLimit.truncated") for info in rest)
        step.terminated, step.truncated = flags[0] and not cut, cut or any(flags[1:2])
    for info in rest[1:]:
        if isinstance(info, dict) and hasattr(info.get("action_mask"), "__len__"):
            step.mask = tuple(map(bool, info["action_mask"]))
    if rest:
        more = (v for v in rest[1:] if isinstance(v, NUMBERS) or any(v is x for _, x in ahead))
        step.next_state = flat([rest[0], *more])


def replaced(result: Any, position: int, value: Any) -> Any:
    if isinstance(result, dict):
        return result | {list(result)[position]: value}
    if not isinstance(result, tuple | list):
        return value
    items = [*result[:position], value, *result[position + 1 :]]
    return getattr(type(result), "_make", type(result))(items)
