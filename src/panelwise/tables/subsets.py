"""Groups of ratings that share no rater, and so cannot be put on one scale."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.tables.ratings import Ratings


@dataclass(frozen=True)
class Subsets:
    """The connected subsets, numbered from 0 with the one of most ratings first."""

    index: NDArray[np.int32]
    """Each rating's subset."""
    persons: list[list[str]]
    raters: list[list[str]]
    links: pl.DataFrame
    """The fewest extra ratings (person, task, rater) that would join all subsets."""

    def __len__(self) -> int:
        return len(self.raters)


def subsets(ratings: Ratings, unit: Literal["person", "work"] = "person") -> Subsets:
    """Find the groups of raters that no chain of shared persons, or of shared works, connects.

    Parameters
    ----------
    unit
        What two raters must both have rated to be linked: one person, on any task, or one work.
    """
    person, rater = ratings.facet("person"), ratings.facet("rater")
    rated = ratings.combinations(("person", "task") if unit == "work" else ("person",))[0]
    # Every rater of a unit is tied to one of them, so that only raters need be nodes.
    delegate = np.empty(int(rated.max()) + 1, np.int32)
    delegate[rated] = rater.index
    root = roots(len(rater), rater.index, delegate[rated])[rater.index]
    sizes = np.bincount(root)
    number = np.empty(len(sizes), np.int32)
    number[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    index = number[root]
    if not index.any():
        return Subsets(
            index, [person.names], [rater.names], ratings.table[["person", "task", "rater"]].clear()
        )
    table = ratings.table.select("person", "task", "rater").with_columns(
        subset=index, person_place=person.index, rater_place=rater.index
    )
    return Subsets(index, _members(table, "person"), _members(table, "rater"), _links(table, ratings))


def _members(table: pl.DataFrame, role: str) -> list[list[str]]:
    members = table.unique(["subset", f"{role}_place"]).sort("subset", f"{role}_place")
    return members.group_by("subset", maintain_order=True).agg(role)[role].to_list()


def _links(table: pl.DataFrame, ratings: Ratings) -> pl.DataFrame:
    """The largest subset's best-known raters each take the best-known work of another subset."""
    raters = table.filter(subset=0)["rater"].value_counts().sort("count", "rater", descending=[True, False])
    names = raters["rater"].to_list()
    works = (
        table.filter(pl.col("subset") > 0)
        .group_by("subset", "person", "task")
        .len()
        .sort("subset", "len", "person", "task", descending=[False, True, False, False])
        .unique("subset", keep="first", maintain_order=True)
    )
    links = []
    for turn, (person, task) in enumerate(works.select("person", "task").iter_rows()):
        rater = names[turn % len(names)]
        if ratings.same_people and rater == person:
            if len(names) > 1:
                rater = names[(turn + 1) % len(names)]
            else:
                # The only rater on hand wrote this work, so the link runs the other way.
                rater = table.filter(person=person, task=task)["rater"][0]
                person, task = table.filter(subset=0).select("person", "task").row(0)
        links.append((person, task, rater))
    return pl.DataFrame(links, dict.fromkeys(["person", "task", "rater"], pl.String), orient="row")


def roots(nodes: int, one: NDArray[np.int32], other: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each node's lowest connected node, by hooking and pointer jumping. SciPy's is slow to import."""
    root = np.arange(nodes, dtype=np.int32)
    while (apart := one != other).any():
        one, other = one[apart], other[apart]
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(root, jumped := root[root]):
            root = jumped
        one, other = root[one], root[other]
    return root
