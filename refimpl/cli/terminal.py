"""What the commands share: options, consoles, progress and exit status."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

BAD_INPUT = 2

Problem = Annotated[
    str,
    typer.Argument(
        help="A built-in name such as zhao or cliff, a Gymnasium id, or a .json, .csv or .txt file."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Gamma = Annotated[float | None, typer.Option(help="The discount, in place of the problem's own.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")
]


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text stays text: style it with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def progress() -> "Progress":
    """A progress bar on standard error that shows only in a terminal and leaves nothing behind."""
    from rich import progress as bars

    errors = console(stderr=True)
    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )


def print_json(value: object) -> None:
    """Print strict JSON: NaN and infinities become null."""
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def exit_status(verdicts: Iterable[str]) -> int:
    seen = set(verdicts)
    if seen & {"fail", "conditional"}:
        return 1
    return 3 if "inconclusive" in seen else 0
