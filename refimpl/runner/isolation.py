"""Runs a function in a forked process, within limits, and leaves nothing of it behind."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import ceil, inf
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

from refimpl.errors import InputError
from refimpl.runner.errors import describe_error
from refimpl.runner.processes import TICK, Meter, ending, kill_family, require_posix
from refimpl.runner.surroundings import confine

T = TypeVar("T")
Tell = Callable[[Any], None]

MEGABYTE = 2**20
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes

_seconds = inf  # the time limit of this process


class Limits(NamedTuple):
    """For a process with all that it starts. Waiting for a processor does not count as time."""

    seconds: float = 60.0
    megabytes: float = 2048


class Ended(NamedTuple):
    """A process gave no result.

    Attributes:
        how: Words that follow "its process", such as "exited with status 0".
        told: The last thing that it passed to `tell`, or None.
    """

    cause: Literal["time-limit", "memory-limit", "crash"]
    how: str
    told: Any = None


def run_isolated(
    work: Callable[[Tell], T],
    limits: Limits,
    folder: Path | None,
    abandoned: Callable[[], bool] = bool,
) -> T | Ended:
    """What `work(tell)` returns in a forked process that has no terminal, input or output.

    Args:
        work: Its result must pickle. It may call `tell` to say how far it has come.
        limits: The process is killed once it is over one.
        folder: The process is confined to a throw-away copy of this folder. With None it keeps
            the surroundings of this process.
        abandoned: Once it returns True, `KeyboardInterrupt` is raised.

    Raises:
        InputError: `work` raised an exception, or the folder is too large to copy.
    """
    ours, theirs = Pipe()
    with ours, theirs, TemporaryDirectory(prefix=".refimpl-") as temporary:
        # An interrupt between the fork and the `try` would leave the child behind.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _interrupts())
        with warnings.catch_warnings(action="ignore"):  # of numpy's threads, which survive a fork
            pid = os.fork()
        if pid == 0:
            ours.close()
            _child(work, limits, folder, Path(temporary), theirs)
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
            meter = Meter(pid, limits.megabytes * MEGABYTE)
            heard = _follow(ours, meter, limits, abandoned)
        finally:
            kill_family(pid)
            _, status, usage = os.wait4(pid, 0)
    meter.bytes = max(meter.bytes, usage.ru_maxrss * PEAK_UNIT)  # a spike between two looks
    ended = _excess(meter, limits)
    if not ended and "error" in heard:
        raise InputError(heard["error"])
    if not ended and "result" in heard:
        result: T = heard["result"]
        return result
    ended = ended or Ended("crash", ending(os.waitstatus_to_exitcode(status)))
    return ended._replace(told=heard.get("told"))


def time_spent() -> float:
    """The share of its time limit that this process has used, with those that it started."""
    return sum(os.times()[:4]) / _seconds


def seconds_left() -> float:
    """Of this process's time limit."""
    return _seconds - sum(os.times()[:4])


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Make the first request to stop unwind as Ctrl-C does, so that processes are cleared away."""

    def interrupt(*_: object) -> NoReturn:
        for number in handlers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    heeded = [number for number in _interrupts() if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _interrupts() -> list[signal.Signals]:
    require_posix()
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def _child(
    work: Callable[[Tell], Any], limits: Limits, folder: Path | None, temp: Path, parent: Connection
) -> NoReturn:
    try:
        try:
            _detach(limits)
            if folder is not None:
                confine(folder.resolve(), temp)
            parent.send({"result": work(lambda news: parent.send({"told": news}))})
        except InputError as error:
            parent.send({"error": str(error)})
        except BaseException as error:
            parent.send({"error": f"the check ended in {describe_error(error)}"})
        parent.poll(None)  # while this process lives, the parent can find all that it started
    finally:
        os._exit(1)


def _detach(limits: Limits) -> None:
    import resource

    global _seconds
    _seconds = limits.seconds
    os.setsid()
    for number in _interrupts():
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    gc.freeze()  # a collection would copy every page that is shared with the parent
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = sys.stderr = os.fdopen(1, "w", encoding="utf-8", errors="replace", closefd=False)
    sys.argv = sys.argv[:1]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OverflowError):  # ends a hang even if the parent has been killed
        resource.setrlimit(resource.RLIMIT_CPU, (ceil(2 * limits.seconds) + 10,) * 2)


def _follow(
    child: Connection, meter: Meter, limits: Limits, abandoned: Callable[[], bool]
) -> dict[str, Any]:
    """What the child sends until it has finished, died or gone over a limit."""
    heard: dict[str, Any] = {}
    with suppress(EOFError, OSError):
        while heard.keys() <= {"told"} and not _excess(meter, limits):
            if abandoned():
                raise KeyboardInterrupt
            if child.poll(TICK):
                heard |= child.recv()
            elif meter.ended:  # something that it forked holds the pipe open
                break
            meter.look()
    return heard


def _excess(meter: Meter, limits: Limits) -> Ended | None:
    if meter.bytes > limits.megabytes * MEGABYTE:
        return Ended("memory-limit", f"went over the memory limit of {limits.megabytes:g} MB")
    if meter.seconds > limits.seconds:
        return Ended("time-limit", f"went over the time limit of {limits.seconds:g} s")
    return None
