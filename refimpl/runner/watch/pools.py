"""Has a program's threads and workers do their tasks one by one, where they can be watched."""

import concurrent.futures
import multiprocessing
import threading
from collections.abc import Callable, Iterable
from functools import partialmethod
from typing import Any

from refimpl.runner.errors import is_users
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

    for kind in (threading.Thread, multiprocessing.Process):
        setattr(kind, "start", partialmethod(_start, kind.start))  # noqa: B010
    vars(multiprocessing)["Pool"] = vars(concurrent.futures)["ProcessPoolExecutor"] = Pool


def _start(worker: Any, apart: Callable[[Any], None]) -> None:
    """A library's own threads still run apart."""
    code = getattr(worker._target or worker.run, "__code__", None)
    if code and is_users(code.co_filename):
        worker.join = lambda *_, **__: None
        worker.run()
    else:
        apart(worker)
