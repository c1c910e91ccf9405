"""Has a program's pools of workers do their tasks in this process, where they can be watched."""

import concurrent.futures
import multiprocessing
from collections.abc import Callable, Iterable
from typing import Any

from refimpl.runner.stand_ins import Inert
from refimpl.runner.watch.loops import Loops


def serialise_pools(loops: Loops) -> None:
    class Pool(Inert):
        def __init__(self, *_: object, **__: object) -> None:
            super().__init__(
                "it computes with the result of a worker, which a check does not start"
            )

        def starmap(self, task: Callable[..., Any], calls: Iterable[Any], *_: object) -> list[Any]:
            return [task(*arguments) for arguments in loops.each(0, calls)]

        def map(self, task: Callable[..., Any], *lists: Any, **_: object) -> list[Any]:
            return self.starmap(
                task, zip(*(x for x in lists if not isinstance(x, int)), strict=False)
            )

        def submit(self, task: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
            (done := concurrent.futures.Future[Any]()).set_result(task(*arguments, **options))
            return done

        def __exit__(self, *_: object) -> None:
            """Errors go on."""

        imap = imap_unordered = map

    vars(multiprocessing)["Pool"] = vars(concurrent.futures)["ProcessPoolExecutor"] = Pool
