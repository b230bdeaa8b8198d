"""K-Means++ on the inputs, and again inside each cluster."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

ROOT = "root"
MANY_POINTS, MINI_BATCH = 20_000, 4096


class Node(NamedTuple):
    path: str  # "root", "2", "2.17"
    parent: int  # The parent's index in the tree's list of nodes; -1 for the root.
    centre: np.ndarray
    reach: float = 0.0  # The greatest distance from one of its training inputs to the nearest of its children.
    claims: tuple[str, ...] = ()  # A branch that an update grew takes all the inputs with one of these relations.

    @property
    def depth(self) -> int:
        return 0 if self.path == ROOT else self.path.count(".") + 1


def grow_tree(points: np.ndarray, branches: Sequence[int], seed: int) -> list[Node]:
    """The nodes, parents first. `branches` counts each level's nodes, which its parents share by size.

    A node is never split into more clusters than it has distinct points, and is a leaf if that leaves it only one.
    """
    from sklearn.cluster import KMeans, MiniBatchKMeans  # Slow to import, and not needed to generate.

    points = points.astype("float64")
    nodes = [Node(ROOT, -1, points.mean(axis=0))]
    level = {0: points}
    for total in branches:
        # Rounding makes one point of inputs that differ only in the order in which their means were summed.
        distinct = [len(np.unique(members.round(5), axis=0)) for members in level.values()]
        shares = share_out(total, [len(members) for members in level.values()], distinct)
        below = {}
        for (parent, members), count in zip(level.items(), shares, strict=True):
            if count == 1:
                below[parent] = members
                continue
            method = KMeans if len(members) < MANY_POINTS else partial(MiniBatchKMeans, batch_size=MINI_BATCH)
            kmeans = method(count, init="k-means++", n_init=4, random_state=seed).fit(members)
            nodes[parent] = nodes[parent]._replace(reach=float(kmeans.transform(members).min(axis=1).max()))
            prefix = f"{nodes[parent].path}." if parent else ""
            for label, centre in enumerate(kmeans.cluster_centers_):
                below[len(nodes)] = members[kmeans.labels_ == label]
                nodes.append(Node(f"{prefix}{label + 1}", parent, centre))
        level = {index: members for index, members in below.items() if len(members)}
    return nodes


def share_out(total: int, sizes: Sequence[int], caps: Sequence[int]) -> list[int]:
    """Share `total` in proportion to `sizes`, with at least one each and no more than each one's cap."""
    shares = [1] * len(sizes)
    for _ in range(min(total, sum(caps)) - len(sizes)):
        open_ones = (index for index, share in enumerate(shares) if share < caps[index])
        shares[max(open_ones, key=lambda index: sizes[index] / (shares[index] + 0.5))] += 1
    return shares
