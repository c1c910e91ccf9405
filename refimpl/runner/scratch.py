"""A throw-away copy of the user's folder, with the rest of the file system in reach around it.

The copy stands at its own path below a temporary root. The folders above it are real too, and all
else in them is a link to the original, so `../lib` is found. Before Python writes through a link,
`make_private` puts a copy in its place.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from refimpl.runner.errors import Refused

MAX_MEGABYTES = 256
MAX_FILES = 20_000
FOLDERS_ABOVE = 3  # in which a module or a file is also looked for

_root: Path | None = None  # once this process has moved into a copy
_start: Path | None = None  # where it worked before


def enter(folder: Path, temporary: Path) -> None:
    """Copy `folder` into the empty `temporary`, and work there for the rest of this process."""
    global _root, _start
    files, _start = _to_copy(folder), _start or Path.cwd()
    earlier, _root = _root, temporary.resolve() / "root"
    if earlier:  # a copy of a copy imports from itself
        sys.path[:] = [entry.replace(str(earlier), str(_root), 1) for entry in map(str, sys.path)]
    _root.symlink_to("/")
    make_private(copy_of(folder))
    for path in files:
        with suppress(PermissionError, FileNotFoundError):  # the code could not read it either
            make_private(copy_of(path))
    os.chdir(copy_of(folder))
    os.environ["HOME"] = str(copy_of(Path.home()))
    os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(dir=_root)


def copy_of(path: Path) -> Path:
    """Where an absolute path of the user's is found in the copy, if this process works in one."""
    return path if _root is None or path.is_relative_to(_root) else _root / path.relative_to("/")


def original_of(path: Path) -> Path:
    """The user's own path for one in the copy. Any other is returned as it is."""
    path = Path(os.path.normpath(path))
    return "/" / path.relative_to(_root) if _root and path.is_relative_to(_root) else path


def entered() -> bool:
    """Whether this process works in a copy."""
    return _root is not None


def work_from(folder: Path) -> None:
    """Say where the user works, for a process that was started elsewhere, as on a cluster."""
    global _start
    _start = folder


def relative(path: Path) -> Path:
    """One of the user's paths, from the folder that they work in if it lies below that."""
    start = _start or Path.cwd()
    return path.relative_to(start) if path.is_relative_to(start) else path


def bring_near(path: Path) -> None:
    """A script may be meant to run from a folder above. Link what it would have found there."""
    if path.is_absolute() or not path.parts or os.path.lexists(path.parts[0]):
        return
    above = original_of(Path.cwd()).parents[:FOLDERS_ABOVE]
    if folder := next((each for each in above if os.path.lexists(each / path)), None):
        Path(path.parts[0]).symlink_to(folder / path.parts[0])


def make_private(path: Path) -> None:
    """Make sure that writing to this absolute path changes no original, or raise `Refused`."""
    if not _is_inside(path):
        raise Refused(f"a check may not change {path}, which is outside the code's own folder")
    for link, following in zip(reversed([path, *path.parents]), [*path.parts[1:], ""], strict=True):
        if _is_inside(link) and link.is_symlink():
            _replace(link, link.resolve(), following)


def _is_inside(path: Path) -> bool:
    return _root is not None and Path(os.path.normpath(path)).is_relative_to(_root)


def _replace(link: Path, target: Path, following: str) -> None:
    """A file becomes a copy, and a folder becomes a real one that is full of links."""
    if target.is_file() and target.stat().st_size > MAX_MEGABYTES * 2**20:
        raise Refused(f"a check may not change {target}, and it is too large to copy")
    link.unlink()
    if target.is_dir():
        link.mkdir()
        listable = os.access(target, os.R_OK)  # a folder of homes may only be passed through
        for entry in target.iterdir() if listable else [target / following]:
            (link / entry.name).symlink_to(entry)
    elif target.is_file():
        shutil.copyfile(target, link)


def _to_copy(folder: Path) -> list[Path]:
    paths, size = [], 0
    for path in _contents(folder):
        paths.append(path)
        size += path.stat().st_size
        if size > MAX_MEGABYTES * 2**20 or len(paths) > MAX_FILES:
            raise Refused(
                f"the code runs in a copy of its folder, and {folder} holds more than the limit of "
                f"{MAX_MEGABYTES} MB or {MAX_FILES:,} files (reached at {path.relative_to(folder)})"
                ". Put the code and what it needs in a folder of their own"
            )
    return paths


def _contents(folder: Path) -> Iterator[Path]:
    """Tools' folders and notebooks are large, and only Python writes them, so they stay links."""
    with suppress(PermissionError):
        for path in folder.iterdir():
            if path.is_symlink() or path.suffix == ".ipynb":
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and not _is_a_tools(path):
                yield path
                yield from _contents(path)


def _is_a_tools(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    hidden = folder.name.startswith((".", "__pycache__", "node_modules"))
    return hidden or any(os.path.lexists(folder / mark) for mark in marks)
