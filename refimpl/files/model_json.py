"""A model as JSON: settings, and a list of transitions."""

import re
from collections.abc import Iterator
from typing import Any, TextIO, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType

from refimpl.errors import InputError
from refimpl.files.formats import MAX_TRANSITIONS, MODEL_FORMAT, VERSION, require_format
from refimpl.files.names import Codes, tidy
from refimpl.files.source import not_json, parse_json
from refimpl.files.transitions import BLOCK, COLUMNS, Settings, Transitions
from refimpl.mdp import Grid

Label = str | int | float
T = TypeVar("T")
_TRANSITION = f"A transition has {', '.join(COLUMNS)}"
_LAYOUT = 'Write {"gamma": 0.9, "transitions": [...]}. ' + _TRANSITION


class _Transition(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    state: Label
    action: Label
    next_state: Label | None
    probability: float | UnsetType = UNSET
    reward: float
    terminated: bool | UnsetType = UNSET


class _Grid(msgspec.Struct, forbid_unknown_fields=True):
    rows: tuple[str, ...]
    arrows: str


class _Version(msgspec.Struct):
    format: str | UnsetType = UNSET
    version: float | UnsetType = UNSET


class _Model(_Version, forbid_unknown_fields=True, kw_only=True):
    transitions: list[msgspec.Raw]
    description: str | UnsetType = UNSET
    gamma: float | UnsetType = UNSET
    start: Label | dict[str, float] | UnsetType = UNSET
    grid: _Grid | UnsetType = UNSET


def read(text: str) -> tuple[Transitions, Settings]:
    if (count := text.count("{")) > MAX_TRANSITIONS:
        raise InputError(f"the file has {count:,} objects, and the limit is {MAX_TRANSITIONS:,}")
    declared = _decode(text, _Version)  # first, since a later version may have other fields
    require_format(MODEL_FORMAT, _or(declared.format, MODEL_FORMAT), _or(declared.version, VERSION))
    model = _decode(text, _Model)
    if not model.transitions:
        raise InputError("the list of transitions is empty")
    states, actions = Codes(), Codes()
    keys, blocks = _count_keys(model), []
    for first in range(0, len(model.transitions), BLOCK):
        state, action, next_state, probability, reward, terminated = zip(
            *_rows(model.transitions[first : first + BLOCK], first), strict=True
        )
        keys += len(COLUMNS) * len(state) - probability.count(UNSET) - terminated.count(UNSET)
        blocks.append(
            (
                states.of(state),
                actions.of(action),
                states.of(next_state),
                np.array([1.0 if p is UNSET else p for p in probability]),
                np.array(reward),
                np.array([ends is True for ends in terminated]),
            )
        )
    if text.count(":") > keys:
        parse_json(text)  # the fast decoder lets a repeated key win, and this one refuses it
    listed = Transitions.joined(
        ["" if label is None else tidy(label) for label in states.labels()],
        [tidy(label) for label in actions.labels()],
        blocks,
        lambda index: f"transitions[{index}]",
    )
    start = model.start if isinstance(model.start, dict) else {str(model.start): 1.0}
    return listed, Settings(
        _or(model.gamma, None),
        None if model.start is UNSET else list(start.items()),
        None if model.grid is UNSET else Grid(model.grid.rows, model.grid.arrows),
    )


def write(file: TextIO, rows: Iterator[tuple[Any, ...]], settings: Settings) -> None:
    """One transition a line, so that files can be read and diffed."""
    head = {
        "format": MODEL_FORMAT,
        "version": VERSION,
        "gamma": settings.gamma,
        "start": settings.start and dict(settings.start),
        "grid": settings.grid and _Grid(settings.grid.rows, settings.grid.arrows),
    }
    file.write("{\n")
    file.writelines(f'  "{key}": {_line(v)},\n' for key, v in head.items() if v is not None)
    lines = (_line(dict(zip(COLUMNS, row, strict=True))) for row in rows)
    file.write(f'  "transitions": [\n    {next(lines)}')
    file.writelines(f",\n    {line}" for line in lines)
    file.write("\n  ]\n}\n")


def _line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _or(value: Any, default: Any) -> Any:
    return default if value is UNSET else value


def _count_keys(model: _Model) -> int:
    """The keys outside the list of transitions."""
    own = sum(value is not UNSET for value in msgspec.structs.astuple(model))
    start = len(model.start) if isinstance(model.start, dict) else 0
    return own + start + (0 if model.grid is UNSET else len(_Grid.__struct_fields__))


def _rows(block: list[msgspec.Raw], first: int) -> Iterator[tuple[Any, ...]]:
    decode = msgspec.json.Decoder(_Transition).decode
    for index, raw in enumerate(block, first):
        try:
            yield msgspec.structs.astuple(decode(raw))
        except msgspec.DecodeError as error:
            raise _invalid(error, f"transitions[{index}]") from None


def _invalid(error: msgspec.DecodeError, within: str = "") -> InputError:
    reason, _, path = str(error).partition(" - at `$")
    place = (within + path.rstrip("`")).lstrip(".") or "not a model"
    reason = repr(reason[:200])[1:-1].replace("`", "'")  # it may quote a key of the file's
    if " field " in reason and not path:
        reason += f". {_TRANSITION if within else _LAYOUT}"
    return InputError(f"{place}: {reason}")


def _decode(text: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None
    except msgspec.DecodeError as error:
        data = text.encode()
        found = re.search(r"malformed: (.*) \(byte (\d+)\)", str(error))
        reason, at = (found[1], int(found[2])) if found else ("it ends early", len(data))
        before, after = (part.decode(errors="ignore") for part in (data[:at], data[at : at + 99]))
        raise not_json(before, after, reason) from None
