"""How trouble in users' code is put into words."""

import sys
import traceback
from pathlib import Path

from refimpl.errors import InputError
from refimpl.output import printable

QUOTED = 200  # characters of a line
STANDARD_LIBRARY = str(Path(traceback.__file__).parent) + "/"
PACKAGE = str(Path(__file__).parents[1]) + "/"


class Refused(InputError, PermissionError):
    """The code tried something that a check does not allow. That is no verdict on it.

    It is an `OSError` too, so that a library which can do without carries on.
    """


def is_users(filename: str) -> bool:
    """Whether code with this filename is the user's own, and not Python's, a library's or ours."""
    compiled = filename.endswith(".pyx")  # whose path is that of its build
    theirs = filename.startswith((STANDARD_LIBRARY, PACKAGE, "<")) or "-packages/" in filename
    return not (compiled or theirs)


def describe_error(error: BaseException) -> str:
    """The exception, and the innermost place that is the user's own, or else a library's."""
    if isinstance(error, SyntaxError) and error.filename:
        line = f", line {error.lineno}" if error.lineno else ""
        text = f": {error.text.strip()[:120]!r}" if error.text else ""
        return f"{type(error).__name__} in {Path(error.filename).name}{line} ({error.msg}){text}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(PACKAGE)]
    lines = traceback.format_exception_only(error)  # notes may follow, as JAX adds them
    words = next(line for line in lines if not line.startswith(" ")).strip()[:300]
    if isinstance(error, InputError):
        words = str(error)
    elif frames and _is_about_arguments(error, frames[-1]):
        words = "it needs other command-line arguments: give them with --args"
    for frame in ([frame for frame in theirs if is_users(frame.filename)] or theirs)[-1:]:
        words += f" ({Path(frame.filename).name}, line {frame.lineno}, in {frame.name})"
    if isinstance(error, ModuleNotFoundError):
        words += f". Is it installed where refimpl is, in {sys.prefix}?"
    return words


def _is_about_arguments(error: BaseException, frame: traceback.FrameSummary) -> bool:
    parsing = isinstance(error, SystemExit) and frame.filename.endswith("argparse.py")
    return parsing or (isinstance(error, IndexError) and "argv[" in (frame.line or ""))


def quote(line: bytes | str) -> str:
    """The start of a line that a program wrote, safe to print."""
    start = line[: 4 * QUOTED]
    text = (start if isinstance(start, str) else start.decode(errors="replace")).strip()
    return f"`{printable(text[:QUOTED])}{'…' * (len(text) > QUOTED)}`"
