"""How far any vector v can be from the true values v*. Every solver's answer is judged here.

Suppose that w ≥ 0 and c ≥ 0 satisfy, with drift(s, a) = w(s) - γ E[w(S') | s, a],

    q(s, a) - v(s) ≤ c · drift(s, a)   for every pair, and
    v(s) - q(s, a) ≤ c · drift(s, a)   for the greedy pairs, whose drift is positive.

Then T(v + cw) ≤ v + cw and T(v - cw) ≥ v - cw, and since T is monotone, |v* - v| ≤ cw.
With w = 1 this is the familiar max |Tv - v| / (1 - γ). Where that is too weak, as at γ = 1, w is
the longest that an episode can be expected to last under actions that might be optimal.
Where that too is astronomical, v* is enclosed by the values of one policy and of an easier model.
"""

import math
from contextlib import suppress

import numpy as np

from refimpl.mdp.arrays import EPSILON
from refimpl.mdp.graphs import components
from refimpl.solvers.backup import Backup
from refimpl.solvers.bellman import ROUNDOFF, Bellman
from refimpl.solvers.episodic import Reduction
from refimpl.solvers.failures import Endless, numbered_as
from refimpl.solvers.improvement import first_policy, improve
from refimpl.solvers.structure import edges

ROUND_UP = 1 + 8 * EPSILON  # covers the arithmetic of the bound itself
PLATEAU = 256  # times the noise: neighbours whose values are this close count as level


def least_drift(bellman: Bellman) -> float:
    """A lower bound on every pair's drift when w = 1."""
    return max(bellman.leak_range[0] * (1 - bellman.precision) - ROUNDOFF, 0.0)


def bound_by_discount(backup: Backup) -> float:
    drift = least_drift(backup.bellman)
    return ROUND_UP * backup.residual / drift if drift > 0 else math.inf


def bound_by_duration(backup: Backup) -> float:
    """At γ = 1 this also proves that every endless policy loses without bound, or raises."""
    counting = backup.bellman.paying(1.0)
    if not math.isfinite(backup.residual):
        return math.inf
    gain = backup.advantage + backup.noise
    rivals = gain >= 0
    rivals[backup.greedy] = True
    while True:
        pairs = np.flatnonzero(rivals)
        with numbered_as(pairs):
            start = np.searchsorted(pairs, backup.greedy)
            w = improve(counting.restricted(rivals), start, negligible=0.25)[1].v
        steps = Backup(counting, w)
        drift = 1 - steps.advantage - 2 * steps.noise
        slowest = drift[rivals].min()
        if not slowest > 0:  # which also shows that w is positive
            return math.inf
        c = ROUND_UP * backup.residual / slowest
        overlooked = ~rivals & ~(gain < ROUND_UP * c * np.minimum(drift, 0))
        if not overlooked.any():
            return float(ROUND_UP * c * w.max())
        rivals |= overlooked


def bound_by_merging(backup: Backup) -> float:
    """At γ = 1, for values so low that the greedy policy gains on them in every state.

    Merging states only adds to an agent's options, so v* is at most the values of a model with one
    state for each plateau of v. Nothing can dawdle on a plateau there, so duration bounds those
    values. It also shows that no endless policy gains, so the greedy one ends, and earns v or more.
    """
    bellman, v = backup.bellman, backup.v
    if not (backup.advantage > backup.noise)[backup.greedy].all():
        return math.inf
    _, tail, head = edges(bellman)
    level = np.abs(v[tail] - v[head]) <= PLATEAU * backup.noise.max()
    links = np.array([tail[level], head[level]])
    plateau = components(len(v), links.ravel(), links[::-1].ravel())
    easier = Reduction(bellman.merged(np.arange(len(bellman.reward)), plateau)[0])
    with suppress(Endless):  # merging has closed a cycle that loses nothing
        above = improve(easier.reduced, first_policy(easier.reduced))[1]
        gap = np.abs(above.v[easier.merged[plateau]] - v).max()
        return float(np.fmin(ROUND_UP * (gap + bound_by_duration(above)), math.inf))  # never NaN
    return math.inf
