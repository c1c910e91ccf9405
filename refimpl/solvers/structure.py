"""What the graph of a model says about ending, whatever the sizes of its numbers."""

from typing import Any

import numpy as np
from scipy.sparse import csgraph

from refimpl.mdp.arrays import Flags, Ints, first_true, owners
from refimpl.mdp.graphs import closed, components, graph, reached
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.failures import FREE_CYCLE, NO_WAY_OUT, Endless


def edges(bellman: Bellman) -> tuple[Ints, Ints, Ints]:
    """The pair, the state and the successor of every transition that does not terminate."""
    pair = owners(bellman.transition.indptr)
    return pair, bellman.state[pair], bellman.transition.indices.astype(np.int64)


def end_components(bellman: Bellman, allowed: Flags) -> tuple[Flags, Ints]:
    """The allowed pairs that an agent can repeat for ever, and a label for each state.

    States share a label if those pairs lead from each to the other with certainty.
    """
    pair, tail, head = edges(bellman)
    kept = allowed & (bellman.ending == 0)
    while True:
        pair, tail, head = (part[kept[pair]] for part in (pair, tail, head))
        label = components(bellman.n_states, tail, head)
        leaving = pair[label[tail] != label[head]]
        if len(leaving) == 0:
            return kept, label
        _drop(bellman, kept, leaving.tolist(), pair, head)


def _drop(bellman: Bellman, kept: Flags, doomed: list[int], pair: Ints, head: Ints) -> None:
    """Drop the doomed pairs, and in turn each pair that can enter a state with none left."""
    order = np.argsort(head)
    entering = pair[order].tolist()
    first = np.searchsorted(head[order], np.arange(bellman.n_states + 1)).tolist()
    left = np.bincount(bellman.state[kept], minlength=bellman.n_states).tolist()
    owner = bellman.state.tolist()
    while doomed:
        if kept[dropped := doomed.pop()]:
            kept[dropped] = False
            left[state := owner[dropped]] -= 1
            if left[state] == 0:
                doomed += entering[first[state] : first[state + 1]]


def sealed(bellman: Bellman) -> Flags:
    """The states of the classes that no action leaves and in which none terminates."""
    _, tail, head = edges(bellman)
    label = components(bellman.n_states, tail, head)
    return closed(label, tail, head) & ~np.isin(label, label[bellman.state[bellman.ending > 0]])


def always_ends(bellman: Bellman, policy: Ints) -> bool:
    moves = bellman.transition[policy]
    return bool(reached(bellman.ending[policy] > 0, moves.indices, owners(moves.indptr)).all())


def require_ending(bellman: Bellman, policy: Ints) -> None:
    """Refuse a policy that was chosen for its value and yet goes on for ever."""
    if not always_ends(bellman, policy):
        chosen = bellman.rearranged(policy, np.ones_like(policy))
        raise Endless(policy[sealed(chosen).argmax()], FREE_CYCLE)


def way_out(bellman: Bellman, allowed: Flags, exits: Any) -> Ints:
    """A policy of allowed pairs that is sure to leave, where `exits` is each pair's chance to.

    Each state takes the likeliest step on a shortest path, where a step of probability p counts
    as 1/p, so that the policy does not rely on luck.
    """
    end = bellman.n_states
    pair, _, head = edges(bellman)
    leaving = np.flatnonzero(exits)
    pair, head = np.append(pair, leaving), np.append(head, np.full(len(leaving), end))
    chance = np.append(bellman.transition.data, exits[leaving])
    steps = np.flatnonzero(allowed[pair])
    steps = steps[np.argsort(-chance[steps], kind="stable")]
    links, likeliest = np.unique(
        bellman.state[pair[steps]] * (end + 1) + head[steps], return_index=True
    )
    steps = steps[likeliest]
    lengths = 1 / np.maximum(chance[steps], 1e-100)
    backwards = graph(end + 1, head[steps], bellman.state[pair[steps]], lengths)
    towards = csgraph.dijkstra(backwards, indices=[end], return_predecessors=True)[1][0, :end]
    if (towards < 0).any():
        stuck = first_true(sealed(bellman)[bellman.state])
        raise Endless(stuck or 0, NO_WAY_OUT)
    return np.asarray(pair[steps[np.searchsorted(links, np.arange(end) * (end + 1) + towards)]])
