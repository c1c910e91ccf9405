"""Model files, in the format that their suffix names."""

import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from refimpl.errors import InputError
from refimpl.files import model_csv, model_json
from refimpl.files.building import build
from refimpl.files.formats import MAX_MODEL_BYTES, other_format
from refimpl.files.source import naming, read_text
from refimpl.files.transitions import Settings
from refimpl.mdp import MDP
from refimpl.mdp.arrays import owners
from refimpl.output import whole_file

_FORMATS = {".json": model_json, ".csv": model_csv, ".tsv": model_csv}


def read_model(path: str | os.PathLike[str], gamma: float | None = None) -> MDP:
    """Read a JSON or CSV list of transitions. `gamma` replaces the file's own discount."""
    with naming(file := Path(path)):
        return _read(file, gamma)


def write_model(mdp: MDP, path: str | os.PathLike[str]) -> None:
    """Write a model as .json or .csv, whole or not at all, so that `read_model` gives it back."""
    file = Path(path)
    if file.suffix.lower() not in (".json", ".csv"):
        raise InputError(f"cannot write {file}: a model is written as .json or .csv")
    names = _pair_names(mdp)
    with whole_file(file) as draft:
        try:
            with draft.open("w", encoding="utf-8", newline="") as text:
                _format(file).write(text, _rows(mdp, names), _settings(mdp))
            # The reader tidies names, orders them and has limits. Only it can say what survives.
            _require_same(names, _pair_names(_read(draft, None)))
        except (InputError, UnicodeError) as error:
            raise InputError(f"cannot write {file}, as it would not read back: {error}") from None


def _format(file: Path) -> ModuleType:
    if file.suffix.lower() not in _FORMATS:
        raise other_format(file, "a model must be a .json or .csv file")
    return _FORMATS[file.suffix.lower()]


def _read(file: Path, gamma: float | None) -> MDP:
    listed, settings = _format(file).read(read_text(file, MAX_MODEL_BYTES))
    if gamma is not None:
        settings.gamma = gamma
    return build(listed, settings)


def _pair_names(mdp: MDP) -> list[tuple[str, str]]:
    return [
        (mdp.state_name(state), mdp.action_name(state, action))
        for state, count in enumerate(mdp.action_counts.tolist())
        for action in range(count)
    ]


def _require_same(written: list[tuple[str, str]], read: list[tuple[str, str]]) -> None:
    for before, after in zip(written, [*read, None], strict=False):
        if before != after:
            raise InputError(
                f"state {before[0]!r}, action {before[1]!r} would change its name or its number"
            )


def _rows(mdp: MDP, names: list[tuple[str, str]]) -> Iterator[tuple[Any, ...]]:
    states = mdp.state_names or range(mdp.n_states)
    actions = [action if mdp.action_names else int(action) for _, action in names]
    pair = owners(mdp.first_outcome)
    return zip(
        map(states.__getitem__, owners(mdp.first_pair)[pair].tolist()),
        map(actions.__getitem__, pair.tolist()),
        map(states.__getitem__, mdp.next_state.tolist()),
        mdp.probability.tolist(),
        mdp.reward.tolist(),
        mdp.terminated.tolist(),
        strict=True,
    )


def _settings(mdp: MDP) -> Settings:
    if (mdp.start == 1 / mdp.n_states).all():
        return Settings(mdp.gamma, None, mdp.grid)
    start = [(mdp.state_name(s), float(mdp.start[s])) for s in np.flatnonzero(mdp.start).tolist()]
    return Settings(mdp.gamma, start, mdp.grid)
