"""The arguments and options of `refimpl check`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _in_panel(panel: str, words: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=words, rich_help_panel=panel, **more)


Candidates = Annotated[
    list[str],
    typer.Argument(
        metavar="[ALGORITHM] FILE[:NAME]...",
        help="What it should be, such as q-learning, if you wish to say. Then scripts, notebooks, "
        "file.py:function or module:function; a path may have wildcards. Or -- and then a program "
        "with its arguments.",
    ),
]
For = Annotated[
    str | None,
    typer.Option(
        "--for",
        metavar="PROBLEM",
        help="Assume what holds in this problem: a built-in name, a Gymnasium id or a file.",
    ),
]
Variant = Annotated[
    str | None, typer.Option(metavar="NAME", help="Insist on a variant, such as first-visit.")
]
Bind = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=ROLE", help="Say what a name in the code is, as in g=gamma. May be repeated."
    ),
]
Assume = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="What holds in all your problems: zero-terminal-rows, no-time-limits, "
        "redrawn-next-action, discounted, caps-not-reached, deterministic-env, no-free-cycles, "
        "large-values, no-negative-values, next-step-autoreset, padding-only, nothing-masked or "
        "detached-values. May be repeated.",
    ),
]
Arguments = Annotated[
    str,
    typer.Option("--args", metavar="TEXT", help='The script\'s command line, as in "--size 8".'),
]
Answers = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="TEXT", help="An answer for input(). May be repeated."),
]
OldGym = Annotated[bool, typer.Option("--old-gym", help="Insist on the API of Gym before 0.26.")]
NoShrink = Annotated[
    bool, typer.Option("--no-shrink", help="Show the shortest probe that failed, as it is.")
]

Layout = Annotated[
    str | None,
    _in_panel("Return functions", "TB for batches with time first, BT for batch first."),
]
Precision = Annotated[
    str | None, _in_panel("Return functions", "bfloat16 or float16, if it works in one of them.")
]
Patch = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the patch to this file. Your code is never changed."),
]
NoPatch = Annotated[bool, typer.Option("--no-patch", help="Do not search for a patch.")]

Timeout = Annotated[
    float | None, _in_panel("Limits", "Seconds that a call may go without an answer or a step.")
]
TimeLimit = Annotated[
    float | None,
    _in_panel(
        "Limits",
        "Seconds that a candidate may compute or sleep in all.",
        show_default="60, or 3600 with --convergence",
    ),
]
MemoryLimit = Annotated[int, _in_panel("Limits", "Megabytes that a candidate may hold.")]

Jobs = Annotated[
    int | None,
    _in_panel("Batches", "Candidates to check at once.", min=1, show_default="all cores"),
]
Junit = Annotated[Path | None, _in_panel("Batches", "Write the results as JUnit XML to this file.")]
Csv = Annotated[Path | None, _in_panel("Batches", "Write the results as CSV to this file.")]

Assignment = Annotated[
    Path | None, _in_panel("Grading", "A TOML file that says what every submission must be.")
]
Html = Annotated[
    Path | None,
    _in_panel("Grading", "Write a page of the class, grouped by mistake, to this file."),
]
Feedback = Annotated[
    Path | None, _in_panel("Grading", "Write a feedback file for each submission in this folder.")
]
SharePatch = Annotated[
    bool, _in_panel("Grading", "Put each patch in its feedback file.", "--share-patch")
]

Convergence = Annotated[
    bool, _in_panel("Convergence", "Judge a loop by where its table goes.", "--convergence")
]
Problem = Annotated[
    str | None,
    _in_panel("Convergence", "A built-in name, Gymnasium id or file, in place of the probes."),
]
Gamma = Annotated[
    float | None, _in_panel("Convergence", "The discount, in place of the problem's own.")
]
Epsilon = Annotated[
    float | None, _in_panel("Convergence", "The ε to give the loop, or the one that it ends with.")
]
Tolerance = Annotated[
    float | None,
    _in_panel("Convergence", "As a fraction of the value scale.", show_default="0.01"),
]
Budget = Annotated[
    int | None, _in_panel("Convergence", "Roughly the most steps that one run may take.", min=1)
]
