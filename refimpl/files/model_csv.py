"""A model as CSV: settings, a header, and one transition a row."""

import csv
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any, TextIO

import numpy as np

from refimpl.errors import InputError
from refimpl.files.formats import MODEL_FORMAT, VERSION
from refimpl.files.names import Codes, Place, folded, heading, tidy
from refimpl.files.numbers import Numbers, number
from refimpl.files.sheets import Row, Sheet, escape, require_declared_format, unescape
from refimpl.files.transitions import BLOCK, COLUMNS, Settings, Transitions
from refimpl.mdp import Grid
from refimpl.mdp.arrays import Flags, Ints

_REQUIRED = ("state", "action", "next_state", "reward")
_SETTINGS = {
    **{key: key for key in ("gamma", "start", "grid", "arrows")},
    **dict.fromkeys(("γ", "discount", "discount factor"), "gamma"),
    **dict.fromkeys(("start state", "initial state"), "start"),
}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0", ""), False),
}
_TITLE_ROWS = 1000


def read(text: str) -> tuple[Transitions, Settings]:
    sheet = Sheet(text)
    rows = sheet.rows()
    above, header = _find_header(rows)
    body = _Body(header, Numbers(sheet.separator))
    while block := list(islice(rows, BLOCK)):
        body.add(block)
    return body.finish(), _settings(above)


def write(file: TextIO, rows: Iterator[tuple[Any, ...]], settings: Settings) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows([("# format", MODEL_FORMAT, VERSION), ("# gamma", settings.gamma)])
    writer.writerows(("# start", escape(name), p) for name, p in settings.start or ())
    if settings.grid:
        writer.writerow(("# grid", *settings.grid.rows))
        writer.writerow(("# arrows", escape(settings.grid.arrows)))
    writer.writerow(COLUMNS)
    writer.writerows(
        (escape(str(s)), escape(str(a)), escape(str(to)), p, r, "true" if ends else "false")
        for s, a, to, p, r, ends in rows
    )


def _find_header(rows: Iterator[Row]) -> tuple[list[Row], Row]:
    above: list[Row] = []
    titles: list[tuple[list[str], Row]] = []
    for row in rows:
        key, values = row.setting()
        if key != "start" or len(values) > 2:  # there may be one start line for each state
            found = {heading(cell[:80]) for cell in row.cells[:200]}
            titles.append(([name for name in _REQUIRED if name not in found], row))
            if not titles[-1][0] or len(titles) > _TITLE_ROWS:
                break
        above.append(row)
    require_declared_format(MODEL_FORMAT, above)
    if all(lacking and row.is_comment for lacking, row in titles):
        raise InputError("the file has no transitions")
    lacking, row = min(titles, key=lambda title: (len(title[0]), title[1].is_comment))
    if lacking:
        raise InputError(
            f"line {row.line}: the header has no column {', '.join(lacking)}. It reads "
            f"{','.join(row.cells)!r:.80}; a full one is {','.join(COLUMNS)!r}"
        )
    return above, row


class _Body:
    """The rows below the header, turned into arrays a block at a time."""

    def __init__(self, header: Row, numbers: Numbers) -> None:
        self.header, self.numbers = header, numbers
        self.width = len(header.trimmed())
        self.position: dict[str, int] = {}
        headings = [heading(cell) for cell in header.trimmed()]
        lacking = [name for name in COLUMNS if name not in headings]
        for index, name in enumerate(headings):
            where = f"line {header.line}: the column {header.cells[index]!r:.80}"
            if name in self.position:
                raise InputError(f"{where} is a second column for {name}")
            if name in COLUMNS:
                self.position[name] = index
            elif name in _SETTINGS:
                raise InputError(f"{where} belongs above the header: '# {_SETTINGS[name]},...'")
            elif near := get_close_matches(name[:80], lacking, n=1, cutoff=0.7):
                raise InputError(f"{where} is unknown. Did you mean {near[0]!r}?")
        # Without a terminated column, an unknown one that holds only flags may be meant as it.
        unknown = [i for i, name in enumerate(headings) if name and name not in COLUMNS]
        self.suspects = {i: set[str]() for i in unknown if "terminated" in lacking}
        self.states, self.actions = Codes(), Codes()
        self.lines: list[Ints] = []
        self.blocks: list[tuple[Any, ...]] = []

    def add(self, block: list[Row]) -> None:
        lines = [row.line for row in block]
        if any(len(cells) != self.width or cells[0][:1] == "#" for _, cells in block):
            block = [Row(row.line, self._fitted(row)) for row in block]
        columns = list(zip(*(cells for _, cells in block), strict=True))
        for index, seen in self.suspects.items():
            seen.update(folded(cell.strip()) for cell in columns[index] if len(seen) < 20)

        def column(name: str, absent: str = "") -> tuple[Sequence[str], Place]:
            given = name in self.position
            cells = columns[self.position[name]] if given else [absent] * len(lines)
            return cells, lambda index: f"line {lines[index]}, column {name}"

        self.lines.append(np.array(lines))
        self.blocks.append(
            (
                self.states.of(column("state")[0]),
                self.actions.of(column("action")[0]),
                self.states.of(column("next_state")[0]),
                self.numbers.read(*column("probability", "1")),
                self.numbers.read(*column("reward")),
                _flags(*column("terminated")),
            )
        )

    def _fitted(self, row: Row) -> list[str]:
        if row.is_comment:
            raise InputError(
                f"line {row.line} starts with #: comments and settings go above the header, "
                "and a name is written '#name"
            )
        row.require_width(self.width)
        return row.cells[: self.width]

    def finish(self) -> Transitions:
        if not self.blocks:
            raise InputError(f"there are no transitions below the header (line {self.header.line})")
        for index, seen in self.suspects.items():
            if seen <= _FLAGS.keys() and any(_FLAGS[flag] for flag in seen):
                raise InputError(
                    f"line {self.header.line}: the column {self.header.cells[index]!r:.80} holds "
                    "flags; name it 'terminated' if they end the episode, or else remove it"
                )
        self.numbers.finish()
        lines = np.concatenate(self.lines)
        states, actions = (
            [unescape(tidy(label)) for label in codes.labels()]
            for codes in (self.states, self.actions)
        )
        return Transitions.joined(states, actions, self.blocks, lambda i: f"line {lines[i]}")


def _flags(cells: Sequence[str], place: Place) -> Flags:
    meaning = {cell: _FLAGS.get(folded(cell.strip())) for cell in dict.fromkeys(cells)}
    for cell, flag in meaning.items():
        if flag is None:
            raise InputError(f"{place(cells.index(cell))}: {cell!r:.40} is not true, false, 1 or 0")
    return np.fromiter(map(meaning.__getitem__, cells), np.bool_, len(cells))


def _settings(above: list[Row]) -> Settings:
    given: dict[str, list[str]] = {}
    start: list[tuple[str, float]] = []
    for row in above:
        word, values = row.setting()
        if (key := _SETTINGS.get(word.replace("_", " "))) is None:
            if meant := _setting_meant(word, values):
                raise InputError(f"line {row.line}: write this setting as '# {meant},VALUE'")
            continue
        if key in given:
            raise InputError(f"line {row.line}: {key} is set twice")
        if key == "start":
            probability = number(values[1]) if len(values) == 2 else 1.0
            if len(values) not in (1, 2) or probability is None:
                raise InputError(f"line {row.line}: start takes a state, then its probability")
            start.append((unescape(values[0]), probability))
            continue
        if not values or (key != "grid" and len(values) > 1):
            raise InputError(f"line {row.line}: {key} takes one value, not {len(values)}")
        if key == "gamma" and number(values[0]) is None:
            raise InputError(f"line {row.line}: gamma is {values[0]!r:.40}, not a number")
        given[key] = values
    arrows = map(unescape, given.get("arrows", ()))
    return Settings(
        number(given["gamma"][0]) if "gamma" in given else None,
        start or None,
        Grid(tuple(given["grid"]), *arrows) if "grid" in given else None,
    )


def _setting_meant(word: str, values: list[str]) -> str | None:
    """The setting behind '# strat,home' or '# start home', which must not pass for a title."""
    words = word[:80].replace(",", " ").replace(";", " ").split()
    if 2 <= len(words) + len(values) <= 3 and words:
        for near in get_close_matches(words[0], ("gamma", "start"), n=1, cutoff=0.8):
            return near
    return None
