"""Grid worlds, drawn as text."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from refimpl.errors import InputError, require_known, require_unit
from refimpl.files.source import naming, read_text
from refimpl.mdp import MDP, Grid
from refimpl.mdp.arrays import Flags, Ints
from refimpl.mdp.layout import CELLS, ENDING_CELLS, FROZEN, VACANT_CELLS

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1), "stay": (0, 0)}
STAY = 4
MAX_CELLS = 1_000_000
MAX_BYTES = 8 * MAX_CELLS


def grid(
    text: str | Sequence[str],
    gamma: float = 0.9,
    *,
    step: float = 0.0,
    boundary: float | None = None,
    goal: float = 1.0,
    hole: float = 0.0,
    target: float = 1.0,
    forbidden: float = -1.0,
    cliff: float = -100.0,
    slip: float = 0.0,
    stay: bool = False,
) -> MDP:
    """A grid world with one state a character, row after row, as text or as a list of rows.

    A move pays by the cell that it lands in: `step` for `.` or `F` (open) and `S` (start), `goal`
    for `G` and `hole` for `H`, which end the episode, `target` for `T`, `forbidden` for `X`, and
    `cliff` for `C`, which sends the agent back to the first `S`. A move off the grid or into `#`
    leaves the agent in place and pays `boundary`, or if that is None, as if it had landed where it
    stands. Spaces are ignored.

    The actions are up, right, down, left and, with `stay`, staying put. With probability `slip` a
    move veers to one side or the other. With no `S`, an episode may start in any cell.
    """
    require_unit("slip", slip)
    layout = Grid(_rows(text.splitlines() if isinstance(text, str) else text))
    cells = np.array(list(layout.cells))
    vacant = np.isin(cells, list(VACANT_CELLS))
    starts = cells == "S" if "S" in layout.cells else ~vacant
    if vacant.all():
        raise InputError("the grid has no cell to stand in")
    if "C" in layout.cells and "S" not in layout.cells:
        raise InputError("a grid with a cliff (C) needs a start (S) to return to")

    prizes = {"G": goal, "H": hole, "T": target, "X": forbidden, "C": cliff}
    pays = np.select([cells == cell for cell in prizes], list(prizes.values()), step)
    n_actions = STAY + bool(stay)
    state, action, veer = np.indices((len(cells), n_actions, 3 if slip else 1)).reshape(3, -1)
    move = np.where(action == STAY, STAY, (action + np.array([0, 1, -1])[veer]) % 4)
    landing, blocked = _landing(layout, cells == "#", state, move)
    reward = pays[landing] if boundary is None else np.where(blocked, boundary, pays[landing])
    next_state = np.where(cells[landing] == "C", starts.argmax(), landing)
    certain = vacant[state] | (action == STAY)
    return MDP.from_outcomes(
        state,
        action,
        np.where(certain, veer == 0, np.where(veer == 0, 1 - slip, slip / 2)),
        np.where(vacant[state], state, next_state),
        np.where(vacant[state], 0.0, reward),
        vacant[state] | np.isin(cells, list(ENDING_CELLS))[landing],
        gamma,
        start=starts / starts.sum(),
        action_names=list(MOVES)[:n_actions],
        grid=layout,
    )


def _rows(lines: Sequence[str]) -> tuple[str, ...]:
    rows: list[str] = []
    for number, line in enumerate(lines, 1):
        row = "".join(line.split()).replace(FROZEN, ".")
        if strange := set(row) - set(CELLS):
            raise InputError(f"line {number}: {_not_a_cell(min(strange, key=row.index), line)}")
        if row and rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {number} has {len(row)} cells, but the first row {len(rows[0])}"
            )
        if row:
            rows.append(row)
        if len(rows) * len(row) > MAX_CELLS:
            raise InputError(f"a grid may have at most {MAX_CELLS:,} cells")
    if not rows:
        raise InputError("the grid is empty")
    return tuple(rows)


def _not_a_cell(character: str, line: str) -> str:
    legend = ", ".join(f"{cell} {meaning}" for cell, meaning in CELLS.items())
    hint = ""
    if line.count(",") + line.count(";") + line.count("\t") > 2 and character.isalpha():
        hint = ". A .txt file is a drawing; give a list of transitions the suffix .csv"
    elif any(map(str.isdigit, line)) and character.isalpha():
        hint = ". A setting is written as in step = -1"
    return f"{character!r} is not a cell ({legend}){hint}"


def _landing(layout: Grid, walls: Flags, state: Ints, move: Ints) -> tuple[Ints, Flags]:
    """Where each move ends, and whether an edge or a wall stopped it."""
    width = layout.shape[1]
    barriers = np.pad(walls.reshape(layout.shape), 1, constant_values=True)
    down, right = np.array(list(MOVES.values())).T
    row, column = state // width + down[move], state % width + right[move]
    blocked = barriers[row + 1, column + 1]
    return np.where(blocked, state, row * width + column), blocked


def read_grid(path: str | os.PathLike[str], gamma: float | None = None) -> MDP:
    """A grid from a UTF-8 file, in which lines such as `step = -1` set the options of `grid`."""
    with naming(Path(path)):
        lines = read_text(Path(path), MAX_BYTES).splitlines()
        settings: dict[str, Any] = {}
        for index, line in enumerate(lines):
            if "=" in line:
                try:
                    _read_setting(line, settings)
                except InputError as error:
                    raise InputError(f"line {index + 1}: {error}") from None
                lines[index] = ""
        if gamma is not None:
            settings["gamma"] = gamma
        return grid(lines, **settings)


def _read_setting(line: str, settings: dict[str, Any]) -> None:
    name, text = (part.strip().lower() for part in line.split("=", 1))
    require_known("setting", name[:40], list(signature(grid).parameters)[1:])
    if name in settings:
        raise InputError(f"{name} is set twice")
    with suppress(KeyError, ValueError):
        settings[name] = {"true": True, "false": False}[text] if name == "stay" else float(text)
    if not math.isfinite(settings.get(name, math.nan)):
        wanted = "true or false" if name == "stay" else "a number such as -0.5"
        raise InputError(f"{name} must be {wanted}, not {text[:40]!r}")
