"""A table as Python or JSON holds it: an array, lists, dicts, records or a data frame."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from refimpl.errors import InputError
from refimpl.files.entries import Entries
from refimpl.files.formats import TABLE_FORMAT, VERSION, require_format
from refimpl.files.labels import Label
from refimpl.files.names import heading, tidy
from refimpl.files.source import parse_json
from refimpl.mdp import MDP
from refimpl.mdp.arrays import Floats, as_floats

_Entry = tuple[Label, Label | None, Any]
_NOT_FINITE = {"nan", "inf", "-inf", "infinity", "-infinity"}  # strict JSON has them only as text
# JSON keys are text, so Python's (state, action) is saved as str() shows it.
_PART = r"(?:(?:np\.u?int\d+\()?(\d+)\)?|'([^']+)')"
_PAIR = re.compile(rf"\({_PART}, ?{_PART}\)")


def parse(text: str, mdp: MDP, choices: bool) -> Entries | Floats:
    data = parse_json(text)
    if isinstance(data, dict) and (
        isinstance(data.get("format"), str) or isinstance(data.get("values"), list | dict)
    ):
        require_format(TABLE_FORMAT, data.get("format", TABLE_FORMAT), data.get("version", VERSION))
        if "values" not in data or data.keys() - {"format", "version", "description", "values"}:
            raise InputError(
                "a table has the key 'values', and may have format, version, description"
            )
        data = data["values"]
    return gather(data, mdp, choices)


def gather(data: Any, mdp: MDP, choices: bool) -> Entries | Floats:
    """With `choices`, a state's single item is the action that it takes."""
    if hasattr(data, "iloc"):  # pandas: as an array it would lose its labels
        data = data.iloc[:, 0] if len(getattr(data, "columns", ())) == 1 else data
        if not all(axis.is_unique for axis in data.axes):
            raise InputError("the table repeats a label in its index or its columns")
        data = data.to_dict("index") if hasattr(data, "columns") else data.to_dict()
    if hasattr(data, "detach"):
        data = data.detach().cpu()
    if isinstance(data, Mapping):
        return _entries(_keyed(data.items(), mdp), choices)
    if not isinstance(data, list | tuple):
        if not hasattr(data, "__array__"):
            parts = " or ".join(f".{part}" for part in ("table", "q", "v") if hasattr(data, part))
            found = f"a {type(data).__name__}; give its {parts}" if parts else f"{data!r:.80}"
            raise InputError(f"a table is an array, a list or a dict, not {found}")
        return as_floats("the table", data)
    if data and all(isinstance(item, Mapping) and "state" in _fields(item) for item in data):
        return _entries(map(_record, data), choices)
    if (array := _regular(data)) is not None:
        return array
    if len(data) != mdp.n_states:
        raise InputError(f"the table has {len(data)} rows, but there are {mdp.n_states} states")
    return _entries(_keyed(enumerate(data), mdp), choices)


def _regular(data: Any) -> Floats | None:
    try:
        array = np.array(data, object)  # as text, one long string would widen every item
    except ValueError:
        return None
    if array.ndim > 3 or not all(map(_is_number, {type(x): x for x in array.flat}.values())):
        return None
    return as_floats("the table", array)


def _is_number(item: object) -> bool:
    return item is None or (isinstance(item, Real) and not isinstance(item, bool))


def _label(key: object) -> Label:
    if isinstance(key, Integral):
        return int(key)
    return tidy(f"{key:.15g}" if isinstance(key, float) else key)


def _keyed(items: Iterable[tuple[Any, Any]], mdp: MDP) -> Iterator[_Entry]:
    lengths, names = set(mdp.action_counts.tolist()), set(mdp.state_names or ())
    for key, item in items:
        if isinstance(key, str) and key not in names and (pair := _PAIR.fullmatch(key)):
            key = tuple(filter(None, pair.groups()))
        state = _label(key)
        if isinstance(key, tuple) and len(key) == 2:
            yield _label(key[0]), _label(key[1]), item
        elif isinstance(item, Mapping):
            yield from ((state, _label(action), value) for action, value in item.items())
        elif isinstance(item, list | tuple) or (hasattr(item, "ndim") and item.ndim > 0):
            if len(item) not in lengths:
                whole = "; if it is the table, save it alone" * (len(item) == mdp.n_states)
                raise InputError(
                    f"[{key!r:.80}] has {len(item)} values, not {mdp.n_actions}{whole}"
                )
            yield from ((state, action, value) for action, value in enumerate(item))
        else:
            yield state, None, item


def _fields(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {heading(str(key)): value for key, value in record.items()}


def _record(record: Mapping[Any, Any]) -> _Entry:
    fields = _fields(record)
    state = _label(fields.pop("state"))
    action = _label(fields.pop("action")) if "action" in fields else None
    values = [fields[name] for name in ("q", "value", "probability") if name in fields]
    if len(values) > 1 or (not values and action is None):
        raise InputError(f"state {state!r:.80}: a record needs one 'value', not {record!r:.80}")
    return (state, action, values[0]) if values else (state, None, str(action))


def _entries(found: Iterator[_Entry], choices: bool) -> Entries:
    items = [
        (state, _label(value), 1.0) if choices and action is None else (state, action, value)
        for state, action, value in found
    ]

    def place(index: int) -> str:
        return "".join(f"[{label!r:.80}]" for label in items[index][:2] if label is not None)

    actions = [action for _, action, _ in items if action is not None]
    if 0 < len(actions) < len(items):
        single = next(index for index, item in enumerate(items) if item[1] is None)
        raise InputError(f"{place(single)} is one value, but other states have one for each action")
    values = np.empty(len(items))
    for index, (_, _, value) in enumerate(items):
        try:
            if isinstance(value, bool) or (
                isinstance(value, str) and value.casefold() not in _NOT_FINITE
            ):
                raise TypeError
            values[index] = math.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{place(index)}: {value!r:.40} is not a number") from None
    return Entries([state for state, _, _ in items], actions or None, values, place)
