"""The values of one policy, from the linear system (I - γP) v = r."""

from inspect import signature
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import bicgstab

from refimpl.mdp.arrays import Floats, Ints
from refimpl.solvers.band import band_solver
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.elimination import Elimination, Solver
from refimpl.solvers.threads import one_thread

DENSE_STATES = 150  # up to here dense elimination is the quickest method of all
KRYLOV_STEPS = 120
KRYLOV_PRICE = 1000  # in sweeps, of so many steps for a solution and again for its refinement


def policy_values(bellman: Bellman, policy: Ints, refine: bool = True) -> Floats:
    """For one pair a state. Not finite where the system is singular as far as floats can tell."""
    reward, moves = bellman.reward[policy], bellman.discounted(policy)
    solve = _solver(moves)
    v = solve(reward)
    if not refine:
        return v
    centre = v.mean()  # about which the residual is computed best
    offset = v - centre
    return v + solve(reward + moves @ offset - bellman.leak[policy] * centre - offset)


@one_thread()
def fixed_point(moves: Any, constant: Floats) -> Floats:
    """The x that equals constant + moves · x, refined once."""
    solve = _solver(moves.tocsr())
    x = solve(constant)
    return x + solve(constant + moves @ x - x)


def _solver(moves: Any) -> Solver:
    if (size := moves.shape[0]) <= DENSE_STATES:
        factors, pivots, _ = lapack.dgetrf(np.eye(size) - moves.toarray())
        return lambda rhs: lapack.dgetrs(factors, pivots, rhs)[0]
    return band_solver(moves) or _Sparse(Elimination(moves))


class _Sparse:
    """Factors fill in where states mix quickly, and that is where Krylov methods converge."""

    def __init__(self, elimination: Elimination) -> None:
        self.elimination, self.system = elimination, elimination.system
        self.iterative = elimination.price > KRYLOV_PRICE

    def __call__(self, rhs: Floats) -> Floats:
        if self.iterative and (solution := self._iterate(rhs)) is not None:
            return solution
        self.iterative = False
        return self.elimination(rhs)

    def _iterate(self, rhs: Floats) -> Floats | None:
        if (scale := float(np.linalg.norm(rhs))) == 0:
            return rhs
        # A generic first guess keeps BiCGSTAB from breaking down on a sparse right-hand side.
        guess = np.cos(np.arange(len(rhs)))
        solution = bicgstab(self.system, rhs / scale, guess, maxiter=KRYLOV_STEPS, **_STOP)[0]
        missed = np.linalg.norm(rhs / scale - self.system @ solution)
        return scale * solution if missed <= 1e-8 else None


# scipy 1.12 renamed the relative tolerance.
_STOP: dict[str, Any] = {
    "rtol" if "rtol" in signature(bicgstab).parameters else "tol": 1e-9,
    "atol": 0,
}
