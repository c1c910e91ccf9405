"""An order of the states in which one sweep carries news of termination a long way."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_matrix, csgraph

from refimpl.mdp.arrays import Floats, Ints, offsets
from refimpl.mdp.graphs import places
from refimpl.solvers.bellman import Bellman

CROWD = 100  # states; no lattice of up to three dimensions keeps trebling its reach so far


def mixes_quickly(bellman: Bellman) -> bool:
    """Whether each step trebles the states within reach of one, so that none is far from it."""
    moves, first = bellman.transition, bellman.choices.first
    reach = {bellman.n_states // 2}
    while (known := len(reach)) < CROWD:
        for state in list(reach):
            start, stop = moves.indptr[first[state]], moves.indptr[first[state + 1]]
            reach.update(moves.indices[start:stop].tolist())
        if len(reach) < 3 * known:
            return False
    return True


def distance_to(bellman: Bellman, exits: Floats) -> Ints:
    """In steps, with luck, to the pairs that `exits` rates highest. The unreachable come last.

    A state that nothing enters, such as a wall, has no news for others, so its pairs do not count.
    """
    moves, first, size = bellman.transition, bellman.choices.first, bellman.n_states
    backwards = csc_matrix((moves.data, moves.indices, moves.indptr[first]), (size, size)).tocsr()
    rating = bellman.choices.largest(exits) * (backwards.indptr[1:] > backwards.indptr[:-1])
    ends = np.flatnonzero(rating == rating.max())
    distance = csgraph.dijkstra(backwards, indices=ends, unweighted=True, min_only=True)
    return np.asarray(np.minimum(distance, distance[np.isfinite(distance)].max() + 1), np.int64)


class Sorted(NamedTuple):
    """An operator with its states in another order."""

    bellman: Bellman
    place: Ints  # the new number of each old state
    pairs: Ints  # the old number of each new pair


def sorted_by(bellman: Bellman, key: Ints) -> Sorted:
    order = np.argsort(key.astype(np.min_scalar_type(key.max())), kind="stable")  # a radix sort
    place, counts = places(order), bellman.choices.counts[order]
    pairs = np.repeat(bellman.choices.first[order] - offsets(counts)[:-1], counts)
    pairs += np.arange(len(pairs))
    return Sorted(bellman.rearranged(pairs, counts, place), place, pairs)
