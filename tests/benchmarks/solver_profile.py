"""Where `solve` spends its time on one benchmark case.

OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.solver_profile FAMILY SIZE
"""

import sys
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

from refimpl import fast
from refimpl.solvers import sweeping
from refimpl.solvers.elimination import Elimination
from refimpl.solvers.sweep_run import Run
from tests.benchmarks.solver_cases import TUNED
from tests.benchmarks.solver_held_out import HELD_OUT
from tests.benchmarks.solvers import seconds, solve_with

# The rest is mostly the certificate.
PARTS = {
    "setting up": [(sweeping, "start")],
    "full sweeps": [(Run, "improve")],
    "cheap sweeps": [(Run, "evaluate")],
    "elimination": [
        (sweeping, "policy_values"),
        (Elimination, "__init__"),
        (Elimination.products, "func"),
        (Elimination, "__call__"),
    ],
}


def profile(mdp, compiled):
    spent = Counter()

    def timed(part, function):
        def call(*arguments, **settings):
            began = time.process_time()
            result = function(*arguments, **settings)
            spent[part] += time.process_time() - began
            return result

        return call

    with ExitStack() as patches:
        for part, places in PARTS.items():
            for owner, name in places:
                patches.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        total = seconds(partial(solve_with, mdp, compiled))
    return total, [*(spent[part] for part in PARTS), total - spent.total()]


def main(family, size):
    name, (_, make) = next(case for case in (TUNED | HELD_OUT).items() if family in case[0])
    mdp = make(int(size))
    print("| Case | States | Build |", *(f"{part} |" for part in [*PARTS, "the rest"]))
    for compiled, build in enumerate(["scipy", "numba"][: 1 + fast.available()]):
        total, parts = min(profile(mdp, compiled) for _ in range(7))
        print(f"| {name} | {mdp.n_states:,} | {build} |", *(f"{t / total:.0%} |" for t in parts))


if __name__ == "__main__":
    main(*sys.argv[1:])
