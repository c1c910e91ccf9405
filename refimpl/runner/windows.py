"""Takes the place of tkinter, for programs that train in a window or keep their state in one."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from refimpl.runner.stand_ins import Inert

STARTS = re.compile(r"train|learn|start|run|solve|iterat", re.I)  # on a button
MOST_EVENTS = 20_000  # since a timer may set itself again for ever


class Events:
    """What a window would do once it is open. A watcher may end `each`, as it ends any loop."""

    def __init__(self) -> None:
        self.timers, self.buttons = deque[Callable[[], object]](), deque[Callable[[], object]]()
        self.each: Callable[[Iterable[Any]], Iterable[Any]] = iter

    def run(self) -> None:
        """Timers fire without delay. When none is left, the next button is pressed."""
        while self.timers or self.buttons:
            if not self.timers:
                self.buttons.popleft()()
            for timer in self.each(islice(self._due(), MOST_EVENTS)):
                timer()
            self.timers.clear()

    def _due(self) -> Iterator[Callable[[], object]]:
        while self.timers:
            yield self.timers.popleft()


events = Events()


class Widget(Inert):
    """The package, and any part of a window. It holds what is put in it, and shows nothing."""

    def __init__(self, *_: object, **options: Any) -> None:
        super().__init__("it computes with a result of tkinter, which a check does not run")
        self.__value__: Any = options.get("value", options.get("from_", self))
        self.__variable__ = options.get("textvariable", options.get("variable", self))
        self.__items__: dict[int, Any] = {}
        if callable(command := options.get("command")) and STARTS.search(str(options.get("text"))):
            events.buttons.append(command)

    def __call__(self, *_: Any, **options: Any) -> Any:
        return Widget(**options)

    def __getattr__(self, name: str) -> Any:
        return self._create if name.startswith("create_") else super().__getattr__(name)

    def after(self, _: int, timer: Any = None, *arguments: Any) -> None:
        events.timers.extend([partial(timer, *arguments)] if timer else [])

    def mainloop(self, *_: object) -> None:
        events.run()

    def set(self, value: Any, *_: object) -> None:
        self.__variable__.__value__ = value

    def insert(self, _: object, text: Any = "", *__: object, **___: object) -> None:
        self.set(str(text))

    def get(self, *_: object) -> Any:
        return self.__variable__.__value__

    def _create(self, *place: Any, **_: object) -> int:
        self.__items__[item := len(self.__items__) + 1] = place
        return item

    def coords(self, item: Any, *place: Any) -> Any:
        """An item that is named by a tag has no known place."""
        if item not in self.__items__:
            return self
        self.__items__[item] = place or self.__items__[item]
        return np.ravel(self.__items__[item]).astype(float).tolist()

    def move(self, item: Any, right: Any, down: Any) -> None:
        if item in self.__items__:
            self.__items__[item] = np.reshape(self.coords(item), (-1, 2)) + np.array([right, down])
