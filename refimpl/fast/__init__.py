"""Speed from the same source.

`flat` rewrites a method, with all that it calls, as one function of plain variables and lists.
Python runs that about twice as fast, and numba can compile it. The arithmetic is untouched,
so the results are the same to the last bit.
"""

import os
from importlib.util import find_spec


def available() -> bool:
    """Whether numba is installed and not turned off by REFIMPL_FAST=0. This does not import it."""
    return os.environ.get("REFIMPL_FAST") != "0" and find_spec("numba") is not None


def worthwhile(work: float, enough: float) -> bool:
    """Whether to use numba: for enough work to repay its start, or for any with REFIMPL_FAST=1."""
    return (work >= enough or os.environ.get("REFIMPL_FAST") == "1") and available()
