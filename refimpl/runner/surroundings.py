"""What users' code may do in its process. This contains accidents, and is no security sandbox."""

import builtins
import getpass
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from refimpl.runner import scratch
from refimpl.runner.errors import Refused
from refimpl.runner.imports import redirect_imports
from refimpl.runner.stand_ins import ask

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Audit events that change files: where each has its paths, and a folder's descriptor if any.
CHANGES: dict[str, tuple[tuple[int, int | None], ...]] = {
    "os.chmod": ((0, 2),),
    "os.link": ((0, 2), (1, 3)),
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.rmdir": ((0, 1),),
    "os.symlink": ((1, 2),),
    "os.truncate": ((0, None),),
    "os.utime": ((0, 3),),
    "shutil.rmtree": ((0, 1),),
    "sqlite3.connect": ((0, None),),
}
PROGRAMS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.system", "webbrowser.open"}
LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
CONNECTIONS = {"socket.connect", "socket.sendto", "socket.sendmsg", "socket.bind"}

_thread = threading.local()


def confine(folder: Path, temporary: Path) -> None:
    """For the rest of this process, work in a copy of `folder` and leave the world alone."""
    _thread.copying = True
    scratch.enter(folder, temporary)
    _thread.copying = False
    for display in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(display, None)
    os.environ.update(MPLBACKEND="agg", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    if "matplotlib" in sys.modules:
        sys.modules["matplotlib"].use("agg")
    sys.dont_write_bytecode = True
    vars(time)["sleep"] = vars(os)["system"] = vars(sys)["breakpointhook"] = lambda *_, **__: 0
    vars(builtins)["input"] = vars(getpass)["getpass"] = ask
    redirect_imports()
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & WRITING:
            _before_change(arguments[0], with_folders=True)
        elif not isinstance(arguments[0], int):
            scratch.bring_near(Path(os.fsdecode(arguments[0])))
    elif event in CHANGES:
        for path, folder in CHANGES[event]:
            if folder is None or arguments[folder] in (None, -1):
                _before_change(arguments[path])
    elif event == "os.chdir":
        with suppress(Refused):  # by a link, it would leave the copy
            _before_change(arguments[0])
    elif event in PROGRAMS:
        raise Refused(f"it starts the program {arguments[0]}, and a check starts none")
    elif event in LOOKUPS or (event in CONNECTIONS and isinstance(arguments[1], tuple)):
        raise Refused("it uses the network, and a check allows no connection")
    elif event in ("os.kill", "os.killpg") and arguments[1] and not _is_ours(arguments[0]):
        raise Refused("it signals a process that it did not start, and a check forbids that")


def _is_ours(pid: int) -> bool:
    return any(child.pid == pid for child in psutil.Process().children(recursive=True))


def _before_change(path: Any, with_folders: bool = False) -> None:
    """An empty folder for results is seldom handed in, so one that is missing can be made."""
    if isinstance(path, int) or getattr(_thread, "copying", False):
        return
    if not (name := os.fsdecode(path)).startswith("/dev/"):
        _thread.copying = True  # copying raises these events too
        try:
            scratch.make_private(Path(name).absolute())
            if with_folders:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
        finally:
            _thread.copying = False
