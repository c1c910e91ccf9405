"""How a model whose states are the cells of a grid is drawn."""

from dataclasses import dataclass

CELLS = {
    ".": "open",
    "S": "start",
    "G": "goal",
    "H": "hole",
    "T": "target",
    "X": "forbidden",
    "C": "cliff",
    "#": "wall",
}
FROZEN = "F"  # an open cell in a map of FrozenLake
ENDING_CELLS = "GH"
VACANT_CELLS = "GHC#"  # an agent never acts in these


@dataclass(frozen=True)
class Grid:
    """One character of `CELLS` a state, row after row, and one arrow an action."""

    rows: tuple[str, ...]
    arrows: str = "↑→↓←○"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def cells(self) -> str:
        """The character of each state."""
        return "".join(self.rows)
