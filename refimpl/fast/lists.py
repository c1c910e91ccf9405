"""Stand-ins for list operations, written out so that they can be inlined.

Indices are not checked and must not be negative.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class Span:
    """`items[start : start + size]`, not copied: a row of a table, or a list with room to grow."""

    items: Any
    start: int = field(init=False, default=0)
    size: int = field(init=False, default=0)

    def append(self, item: Any) -> None:
        if self.start + self.size == len(self.items):
            raise MemoryError("a compiled list outgrew its room")
        self.items[self.start + self.size] = item
        self.size += 1

    def pop(self, position: Literal[0] | None = None) -> Any:
        self.size -= 1
        item = self.items[self.start if position == 0 else self.start + self.size]
        if position == 0:
            self.start = self.start + 1 if self.size > 0 else 0
        return item

    def clear(self) -> None:
        self.size = 0


def largest(row: Any) -> Any:
    best = row[0]
    for k in range(1, len(row)):
        value = row[k]
        if value > best:
            best = value
    return best


def bisect_right(items: Any, value: float, low: int, high: int) -> int:
    """A few items are counted, not searched: a mispredicted branch costs more than all of them."""
    while high - low > 8:
        middle = (low + high) // 2
        low, high = (low, middle) if value < items[middle] else (middle + 1, high)
    position = low
    for k in range(low, high):
        position += items[k] <= value
    return position


def draw(generator: Any) -> Any:
    return generator.random()
