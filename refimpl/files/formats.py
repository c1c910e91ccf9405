"""The formats' names, their version and their limits."""

from pathlib import Path

from refimpl.errors import InputError

VERSION = 1
MODEL_FORMAT = "refimpl-model"
TABLE_FORMAT = "refimpl-table"

MAX_MODEL_BYTES = 2**29
MAX_TRANSITIONS = 5_000_000
MAX_ENTRIES = 20_000_000  # states × actions, the size of every Q table made for the model


def require_format(wanted: str, found: object, version: object) -> None:
    if found != wanted:
        raise InputError(f"the format is {found!r:.80}, not {wanted!r}")
    if version not in (VERSION, str(VERSION)):
        shown = f"{version!r:.40}".strip("'").removesuffix(".0") or "missing"
        raise InputError(
            f"the file has format version {shown}, and this refimpl reads version {VERSION}; "
            "a later version needs a later refimpl"
        )


def other_format(path: Path, due: str) -> InputError:
    workbook = path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers")
    return InputError(due + "; save the sheet as 'CSV UTF-8'" * workbook)
