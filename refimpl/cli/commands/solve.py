"""`refimpl solve`: the optimal values and actions of a problem."""

from typing import Annotated

import typer

from refimpl.cli.terminal import Gamma, Json, Problem, console, print_json

Epsilon = Annotated[float, typer.Option(help="Find the best ε-greedy policy with this ε.")]
Tolerance = Annotated[
    float | None,
    typer.Option(help="The largest error to accept.", show_default="1e-9, if rounding allows"),
]


def command(
    problem: Problem,
    gamma: Gamma = None,
    epsilon: Epsilon = 0.0,
    tolerance: Tolerance = None,
    as_json: Json = False,
) -> None:
    """Print a problem's optimal values and policy."""
    from refimpl.cli.solution_view import as_record, show
    from refimpl.problems import load
    from refimpl.solvers import solve

    mdp = load(problem, gamma)
    solution = solve(mdp, epsilon, tolerance)
    if as_json:
        print_json(as_record(problem, mdp, epsilon, solution))
    else:
        show(console(), problem, mdp, epsilon, solution)
