"""Hints that students favoured each other, in pairs or as a group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Indices, Mask, stable_order
from panelwise.classroom.sheets import REVIEW, WORK
from panelwise.ratings.diagnostics.consensus import Consensus, fit_consensus

# An honest class shows a pair about this often. Groups are held to a stricter level, being more numerous.
_FALSE_PAIRS, _FALSE_GROUPS = 0.1, 0.0005
_LEAST_FAVOUR = 1.5
# A group hides its own favours, since they raise the standard that each is judged by. So the search starts
# from cycles of reviews that are only this many SDs too kind.
_STARTS = (1.5, 1.0, 0.6, 0.3)
_LARGEST_GROUP, _MOST_STARTS = 10, 20
# Among so many possible groups some are a little kind by chance, so a group's favour must be large: this many
# SDs of the noise.
_LEAST_GROUP_FAVOUR = 2.5
_WORTH_IMPROVING = 3.0
# A score this far up the range that its task's scores cover is a top one.
_TOP = 0.93
_FALSE_CLOSED_GROUPS = 0.02

_SCHEMA = pl.Schema(
    {"one": pl.String, "other": pl.String, "one_gave_extra": pl.Float64, "other_gave_extra": pl.Float64}
    | {"reviews": pl.Int64, "group": pl.String}
)
_WORKS = pl.Schema(dict.fromkeys(WORK, pl.String) | dict.fromkeys(["without", "without_sd"], pl.Float64))


@dataclass(frozen=True)
class Favours:
    """What was found. It is for the teacher only, and changes no mark."""

    pairs: pl.DataFrame
    """Two students, the extra points that each gave the other, and any larger group that both are in."""
    groups: list[list[str]]
    """The members of each group of three or more."""
    works: pl.DataFrame
    """The person and task of each work that such a group favoured, the most favoured first.

    `without` is the total that the outsiders' reviews suggest, and `without_sd` its SD, infinite with none.
    """

    @classmethod
    def none(cls) -> "Favours":
        return cls(_SCHEMA.to_frame(), [], _WORKS.to_frame())


def find_favours(consensus: Consensus, direction: int = 1) -> Favours:
    """Students who scored each other far better than the other reviews did, their own leniency aside."""
    reviews = consensus.reviews
    # Grouping and joining a million names is several times slower than doing so by their numbers.
    names = pl.concat([reviews["person"], reviews["rater"]]).unique().sort()
    person, rater = (
        reviews[column].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
        for column in ("person", "rater")
    )
    groups = _GroupSearch(consensus, person, rater).groups()
    number = np.full(len(names), -1)
    for place, members in enumerate(groups):
        number[members] = place
    inside = (number[person] >= 0) & (number[person] == number[rater]) & (person != rater)
    if groups:
        totals = reviews.select(*REVIEW, "total")
        consensus = fit_consensus(totals, peers=True, direction=direction, ignored=inside)
    points = consensus.residual * consensus.unit
    z = consensus.residual / np.sqrt(consensus.variance)

    def by_pair(chosen: Mask) -> pl.DataFrame:
        columns = {"person": person, "rater": rater, "z": z, "points": points}
        given = {name: values[chosen] for name, values in columns.items()}
        return _by_pair(pl.DataFrame(given | {"group": number[person[chosen]]}))

    alone = _returned(person, rater, consensus.compared & ~inside & (person != rater))
    pairs = _mutual(by_pair(alone)).sort("one", "other")
    members_named, works = [names.gather(members).to_list() for members in groups], _WORKS.to_frame()
    if groups:
        in_groups = by_pair(inside)
        labels = pl.Series(["; ".join(members) for members in members_named]).gather(in_groups["group"])
        pairs = pl.concat([in_groups.with_columns(group=labels).sort("group", "one", "other"), pairs])
        works = _favoured_works(consensus, inside)
    pairs = pairs.with_columns(one=names.gather(pairs["one"]), other=names.gather(pairs["other"]))
    return Favours(pairs.select(_SCHEMA.names()).cast(_SCHEMA), members_named, works)


def _favoured_works(consensus: Consensus, inside: Mask) -> pl.DataFrame:
    return (
        consensus.reviews.with_columns(
            points=consensus.residual * consensus.unit,
            without=consensus.in_points(consensus.view),
            without_sd=np.where(
                consensus.compared, np.sqrt(consensus.view_variance) * consensus.unit, np.inf
            ),
        )
        .filter(inside)
        .group_by(WORK, maintain_order=True)
        .agg(pl.col("points").sum(), pl.col("without", "without_sd").mean())
        .sort("points", descending=True, maintain_order=True)
        .drop("points")
    )


def _returned(person: Indices, rater: Indices, chosen: Mask) -> Mask:
    """Those of the chosen reviews whose author also gave one of them to their rater."""
    size = max(person.max(), rater.max()) + 1
    keys, back = (rater * size + person)[chosen], (person * size + rater)[chosen]
    returned = np.zeros(len(chosen), bool)
    returned[chosen] = pl.Series(keys).is_in(pl.Series(back).implode()).to_numpy()
    return returned


def _by_pair(given: pl.DataFrame) -> pl.DataFrame:
    """One row for each two students of whom either reviewed the other."""
    forward = pl.col("rater") < pl.col("person")
    sides = {"one": forward, "other": ~forward}
    return given.group_by(
        one=pl.min_horizontal("rater", "person"), other=pl.max_horizontal("rater", "person")
    ).agg(
        *(pl.when(side).then("points").mean().alias(f"{name}_gave_extra") for name, side in sides.items()),
        *(
            ((pl.col("z") * side).sum() / side.sum().sqrt()).alias(f"{name}_z")
            for name, side in sides.items()
        ),
        pl.col("group").first(),
        reviews=pl.len(),
    )


def _mutual(mutual: pl.DataFrame) -> pl.DataFrame:
    """Each side must be further out than chance would put both sides of any of the class's mutual pairs."""
    least = max(_LEAST_FAVOUR, -NormalDist().inv_cdf(math.sqrt(_FALSE_PAIRS / max(len(mutual), 1))))
    found = mutual.filter(pl.min_horizontal("one_z", "other_z") >= least)
    return found.with_columns(group=pl.lit(None, pl.String))


class _GroupSearch:
    """Groups whose reviews of each other call for an extra term in the consensus model.

    The evidence is that term's t statistic. It sets those reviews against what outsiders give the members,
    and against what the members give outsiders.
    """

    def __init__(self, consensus: Consensus, person: Indices, rater: Indices) -> None:
        self._consensus, self._person, self._rater = consensus, person, rater
        self._size = int(max(person.max(), rater.max())) + 1
        self._precision = 1 / consensus.variance
        self._pull = consensus.residual * self._precision
        self._degrees = max(float(np.sum(consensus.noise * self._precision)), 2.0)
        self._order = stable_order(rater)
        self._starts = np.r_[0, np.cumsum(np.bincount(rater, minlength=self._size))]
        self._tested: dict[frozenset[int], tuple[float, float]] = {}

    def groups(self) -> list[list[int]]:
        from scipy.special import stdtrit

        least = -stdtrit(self._degrees - 1, _FALSE_GROUPS / len(self._person))
        starts = sorted(sorted(set(self._cycles()), key=sorted), key=self._evidence, reverse=True)
        improved = sorted({self._improved(start) for start in starts[:_MOST_STARTS]}, key=sorted)
        found = sorted(self._closed(), key=min)
        for group in sorted(improved, key=self._evidence, reverse=True):
            evidence, favour = self._test(group)
            clear = len(group) > 2 and evidence >= least and favour >= _LEAST_GROUP_FAVOUR
            if clear and all(map(group.isdisjoint, found)):
                found.append(group)
        return [sorted(group) for group in found]

    def _closed(self) -> Iterator[frozenset[int]]:
        """Groups that gave only top scores, and that no outsider reviewed or could contradict."""
        score, task = pl.col("score"), self._consensus.reviews["task"]
        place = ((score - score.min()) / (score.max() - score.min())).over("task").fill_nan(0)
        top = (
            pl.DataFrame({"task": task, "score": self._consensus.score})
            .select(place >= _TOP)
            .to_series()
            .to_numpy()
        )
        only_top = np.bincount(self._person, ~top, self._size) == 0
        for group in self._strongly_connected(only_top[self._person]):
            received = np.isin(self._person, list(group))
            if 2 < len(group) <= _LARGEST_GROUP and group.issuperset(self._rater[received].tolist()):
                # One work's reviews go together, so only half of them count as chances of their own.
                chance = ((top[~received].sum() + 1) / (np.sum(~received) + 1)) ** (received.sum() / 2)
                if chance * self._size / len(group) < _FALSE_CLOSED_GROUPS:
                    yield group

    def _cycles(self) -> Iterator[frozenset[int]]:
        """Small sets of students in which kind reviews lead from each one to every other."""
        z, score = self._pull / np.sqrt(self._precision), self._consensus.score
        for kind in [z > start for start in _STARTS] + [score >= np.quantile(score, 0.9)]:
            yield from self._strongly_connected(kind)

    def _strongly_connected(self, chosen: Mask) -> Iterator[frozenset[int]]:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        arrows = np.ones(chosen.sum(), bool), (self._rater[chosen], self._person[chosen])
        graph = sparse.csr_array(arrows, (self._size, self._size))
        label = connected_components(graph, connection="strong")[1]
        sizes = np.bincount(label)
        order, ends = np.argsort(label, kind="stable"), np.cumsum(sizes)
        for small in np.flatnonzero((sizes > 1) & (sizes <= 2 * _LARGEST_GROUP)):
            yield frozenset(order[ends[small] - sizes[small] : ends[small]].tolist())

    def _improved(self, group: frozenset[int]) -> frozenset[int]:
        """Add or drop one student at a time, for as long as that strengthens the evidence."""
        best = self._evidence(group)
        while best > _WORTH_IMPROVING and len(group) <= _LARGEST_GROUP:
            written = self._written_by(group)
            favoured = self._person[written[self._pull[written] > 0]].tolist()
            changed = [group ^ {student} for student in sorted(group.union(favoured))]
            evidence = [self._evidence(other) for other in changed]
            if max(evidence) <= best:
                break
            group, best = changed[int(np.argmax(evidence))], max(evidence)
        return group if len(group) <= _LARGEST_GROUP else frozenset()

    def _written_by(self, group: frozenset[int]) -> Indices:
        return np.concatenate(
            [self._order[self._starts[one] : self._starts[one + 1]] for one in sorted(group)]
        )

    def _evidence(self, group: frozenset[int]) -> float:
        evidence, favour = self._test(group)
        return evidence if favour >= _LEAST_FAVOUR else 0.0

    def _test(self, group: frozenset[int]) -> tuple[float, float]:
        """The term's t statistic, and its size in SDs of the noise."""
        if group not in self._tested:
            self._tested[group] = self._term(group) if len(group) > 1 else (0.0, 0.0)
        return self._tested[group]

    def _term(self, group: frozenset[int]) -> tuple[float, float]:
        written = self._written_by(group)
        inside = written[[person in group for person in self._person[written].tolist()]]
        inside = inside[self._person[inside] != self._rater[inside]]
        # Everyone must both give and receive.
        if min(len(set(side[inside].tolist())) for side in (self._person, self._rater)) < len(group):
            return 0.0, 0.0
        error = self._information(inside) ** -0.5
        z = self._pull[inside].sum() * error
        # The favours themselves have inflated the estimate of the noise.
        t = float(z * math.sqrt((self._degrees - 1) / max(self._degrees - z**2, 0.1 * self._degrees)))
        return t, t * error / math.sqrt(self._consensus.noise)

    def _information(self, inside: Indices) -> float:
        """What these reviews tell of a term that they share. Those of one work or one rater tell less."""
        consensus, precision = self._consensus, self._precision[inside]
        information = precision.sum()
        for index, variance in (
            (consensus.work, consensus.quality_variance),
            (consensus.rater, consensus.leniency_variance),
        ):
            # Two residuals are each judged against the other, so they correlate negatively.
            loading: Floats = precision * np.sqrt(variance[inside] / (1 - variance[inside] * precision))
            level = np.unique(index[inside], return_inverse=True)[1]
            information -= np.sum(np.bincount(level, loading) ** 2) - np.sum(loading**2)
        return float(max(information, 0.2 * precision.sum()))
