"""Searches over a directed graph that is given as its edges, tail → head."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_matrix

from refimpl.mdp.arrays import Flags, Ints


def reached(sources: Flags, tail: NDArray[Any], head: NDArray[Any]) -> Flags:
    """The nodes that some source leads to, the sources among them."""
    root, first = len(sources), np.flatnonzero(sources)
    edges = graph(root + 1, np.append(tail, np.full(len(first), root)), np.append(head, first))
    return np.asarray(csgraph.breadth_first_order(edges, root)[1][:-1] >= 0)


def components(size: int, tail: NDArray[Any], head: NDArray[Any]) -> Ints:
    """A label for each node, shared by the nodes that reach each other."""
    labels = csgraph.connected_components(graph(size, tail, head), connection="strong")[1]
    return labels.astype(np.int64)


def closed(label: Ints, tail: NDArray[Any], head: NDArray[Any]) -> Flags:
    """The nodes whose component no edge leaves."""
    return ~np.isin(label, label[tail[label[tail] != label[head]]])


def graph(size: int, tail: NDArray[Any], head: NDArray[Any], length: Any = None) -> Any:
    edges = (tail.astype(np.int32), head.astype(np.int32))
    return csr_matrix((np.ones(len(tail)) if length is None else length, edges), (size, size))


def places(order: Ints) -> Ints:
    """Where each node stands in an order of them all."""
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return place
