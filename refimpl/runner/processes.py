"""A process together with all that it started: what they use, and how to end them."""

import os
import signal
import time
from contextlib import suppress
from math import inf

import psutil

from refimpl.errors import InputError

TICK = 0.1  # seconds between looks at a process
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Meter:
    """Counts the seconds spent computing or asleep since it was made, and the most bytes held.

    Time spent waiting for a processor is left out, so a busy machine does not stretch the count.
    Above `limit` bytes, the pages that its forks share are counted once.
    """

    def __init__(self, pid: int, limit: float = inf) -> None:
        self.pid, self.limit, self.seconds, self.bytes = pid, limit, 0.0, 0
        self.ended = False
        self._looked = time.monotonic()
        self._computed, _ = self._measure()

    def look(self) -> None:
        now = time.monotonic()
        computed, busy = self._measure()
        if computed > self._computed:
            self.seconds += computed - self._computed
        elif not busy:
            self.seconds += min(now - self._looked, 2 * TICK)  # we may have been held up ourselves
        self._looked, self._computed = now, computed

    def _measure(self) -> tuple[float, bool]:
        computed, held, busy = 0.0, 0, False
        for process in (family := _family(self.pid)):
            with suppress(psutil.Error), process.oneshot():
                computed += sum(process.cpu_times()[:4])  # its own, and its finished children's
                held += process.memory_info().rss
                busy |= process.status() in BUSY
                self.ended |= process.pid == self.pid and process.status() == psutil.STATUS_ZOMBIE
        if held > self.limit:  # forks share most of their pages, which is slow to find out
            held = 0
            for process in family:
                with suppress(psutil.Error):
                    memory = process.memory_full_info()
                    held += memory.rss if process.pid == self.pid else memory.uss
        self.bytes = max(self.bytes, held)
        return computed, busy


def kill_family(pid: int) -> None:
    """Kill a process that leads a session, its descendants, and the orphans in their groups."""
    for member in {pid, *(process.pid for process in _family(pid))}:
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError, PermissionError):
                kill(member, signal.SIGKILL)


def ending(status: int) -> str:
    """How a process ended, from a status that is negative for a signal."""
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def require_posix() -> None:
    if os.name != "posix":
        raise InputError("this needs POSIX processes: use WSL, or call refimpl.check from Python")


def _family(pid: int) -> list[psutil.Process]:
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []
