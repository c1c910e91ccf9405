"""Undiscounted problems, reduced to ones in which going on for ever always shows in the reward.

States among which an agent can wander for ever at no reward, a free region, all have one value, so
they merge into one state. Where the episode could never end anyway, as in an absorbing state,
resting in a free region counts as ending it.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import diags

from refimpl.mdp.arrays import Floats, Ints, first_true
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.failures import IDLING, Endless, numbered_as
from refimpl.solvers.structure import end_components, sealed, way_out


class Reduction:
    """`reduced` has the state `merged[s]` for s, and its pair k is the original `pairs[k]`."""

    def __init__(self, bellman: Bellman) -> None:
        self.original = bellman
        self.free, self.merged = end_components(bellman, bellman.magnitude == 0)
        if not self.free.any():
            self.merged, self.pairs = np.arange(bellman.n_states), np.arange(len(self.free))
            self.reduced = bellman
        else:
            resting = self.free & sealed(bellman)[bellman.state]
            exits = np.where(resting, 1.0, bellman.ending)
            moves = diags(1.0 - resting).tocsr() @ bellman.transition
            kept = np.flatnonzero(~self.free | resting)
            ended = replace(bellman, transition=moves, ending=exits)
            self.reduced, self.pairs = ended.merged(kept, self.merged)

    def policy(self, chosen: Ints) -> Ints:
        """The original pairs: within a free region, head for the state whose pair was chosen."""
        if not self.free.any():
            return chosen
        taken = np.zeros(len(self.free))
        taken[self.pairs[chosen]] = 1
        return way_out(self.original, self.free | (taken > 0), taken)

    def any_policy(self) -> Ints:
        """Original pairs that are sure to end the episode or to come to rest."""
        with numbered_as(self.pairs):
            chosen = way_out(self.reduced, np.ones(len(self.pairs), np.bool_), self.reduced.ending)
        return self.policy(chosen)

    def require_no_idling(self, v: Floats, bound: float) -> None:
        """Refuse values, of the original states, that wandering for ever would beat."""
        if (pair := first_true(self.free & (v[self.original.state] < -bound))) is not None:
            raise Endless(pair, IDLING)
