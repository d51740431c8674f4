"""The best way for every node to hang from exactly one other (Chu, Liu and Edmonds).

networkx has it too, but takes seconds for a heart.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

ROOT = -1


def best_arcs(children: np.ndarray, parents: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each node, its arc in the forest of the highest total score. Each needs an arc to ROOT on offer."""
    arcs, rounds = np.arange(len(scores)), []
    while True:
        count = children.max() + 1
        by_score = np.lexsort((-scores, children))
        best = by_score[np.searchsorted(children[by_score], np.arange(count))]
        hanging = np.flatnonzero(parents[best] != ROOT)
        choices = coo_array((np.ones(len(hanging)), (hanging, parents[best][hanging])), (count, count))
        groups, merged = connected_components(choices, connection="strong")
        if groups == count:
            break
        # Each cycle becomes one node. An arc into it is worth what it gains over the arc that it replaces.
        rounds.append((arcs, children, arcs[best]))
        scores = scores - scores[best][children]
        children, parents = merged[children], np.append(merged, ROOT)[parents]
        between = children != parents
        arcs, children, parents, scores = arcs[between], children[between], parents[between], scores[between]

    chosen = arcs[best]
    for arcs, children, greedy in reversed(rounds):
        greedy[children[np.searchsorted(arcs, chosen)]] = chosen
        chosen = greedy
    return chosen


def parents_first(parents: np.ndarray) -> list[int]:
    """The nodes of a forest, each after the one that it hangs from."""
    below: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for node, parent in enumerate(parents.tolist()):
        below[parent].append(node)
    order = below[ROOT]
    for node in order:
        order.extend(below[node])
    return order
