"""Sections: groups that mostly review among themselves, found from who rated whom and never from the scores.

Where classes are streamed, or students review their equals, a section's works are alike. A model that takes
them for a random sample of the class would call the raters of a weak section harsh.
"""

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Integers, commonest, numbered
from panelwise.ratings.declaration import RATER
from panelwise.ratings.levels import Levels
from panelwise.sampling.kernels import kernel
from panelwise.tables.column import distinct

# With fewer raters, nothing but the prior could tell a weak section from harsh raters.
_FEWEST_RATERS = 3
_MOST_PASSES = 8


def find_sections(subjects: Levels) -> Integers | None:
    """The section of each work or person: that of most of its raters. None if the class is one section."""
    ratings = subjects.ratings
    raters = Levels.of(ratings, RATER)
    subject, rater = np.divmod(distinct(subjects.index * len(raters) + raters.index), len(raters))
    if len(raters) < 2 * _FEWEST_RATERS or 2 * len(subject) > len(subjects) * len(raters):
        return None
    links = [(subject + len(raters), rater)]
    if ratings.same_people:
        as_rater = {name: place for place, name in enumerate(ratings.facet("rater").names)}
        persons = ratings.facet("person")
        author = np.array([as_rater.get(name, -1) for name in persons.names])[persons.index[subjects.example]]
        links.append((np.flatnonzero(author >= 0) + len(raters), author[author >= 0]))
    community = _communities(*np.concatenate(links, axis=1))[: len(raters)]
    community[np.bincount(community)[community] < _FEWEST_RATERS] = -1
    sections = commonest(subject, community[rater] + 1)
    return numbered(sections) if np.ptp(sections) else None


def _communities(first: Integers, second: Integers) -> NDArray[np.intp]:
    """Each node's community in the graph with these edges, by the Louvain method."""
    community = np.arange(max(first.max(), second.max()) + 1)
    while True:
        moved = _merged(community[first], community[second], community.max() + 1)
        if moved.max() + 1 == len(moved):
            return community
        community = moved[community]


def _merged(first: Integers, second: Integers, count: int) -> NDArray[np.intp]:
    """One round: the community of each of `count` nodes. An edge weighs as often as it is listed."""
    edges, weights = np.unique(np.r_[first * count + second, second * count + first], return_counts=True)
    starts = np.searchsorted(edges, np.arange(count + 1) * count)
    edges %= count
    degrees = np.bincount(first, minlength=count) + np.bincount(second, minlength=count) + 0.0
    moved, shares = np.arange(count), degrees / degrees.sum()
    _move_nodes(starts, edges, weights, shares, degrees, np.zeros(count), moved)
    return numbered(moved)


@kernel
def _move_nodes(
    starts: Integers,
    others: Integers,
    weights: Integers,
    shares: NDArray[np.float64],
    totals: NDArray[np.float64],
    ties: NDArray[np.float64],
    community: Integers,
) -> None:
    """Move each node in turn to the neighbouring community where modularity gains most.

    `shares` are the nodes' shares of all edge weight, and `totals` the communities' degrees.
    """
    for _ in range(_MOST_PASSES):
        for node in range(len(community)):
            degree = 0.0
            for edge in range(starts[node], starts[node + 1]):
                degree += weights[edge]
                if others[edge] != node:
                    ties[community[others[edge]]] += weights[edge]
            best = community[node]
            totals[best] -= degree
            most = ties[best] - shares[node] * totals[best]
            for edge in range(starts[node], starts[node + 1]):
                near = community[others[edge]]
                gain = ties[near] - shares[node] * totals[near]
                ties[near] = 0.0
                if gain > most + 1e-9:
                    best, most = near, gain
            community[node] = best
            totals[best] += degree
