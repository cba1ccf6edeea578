"""A hierarchical model as the sampler sees it: groups of parameters, their layout, and how they can move."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Integers
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.sampling.lanes import LN2, Rows, zeros
from panelwise.sampling.priors import Prior

Records: TypeAlias = Any
"""A structured array, whose fields kernels read by name."""

Likelihood: TypeAlias = Callable[[Rows, Rows, Rows], None]
"""Given the state, add to the gradient and write each group's likelihood. A group has two rows: whole powers
of two, as integer bits, and the remaining factor. That keeps a million ratings exact enough in float32."""


def blank_density(groups: int) -> Rows:
    """Room for the groups' likelihoods. That of a group without observations stays 1."""
    density = zeros(groups, 2)
    density[:, 1] = 1
    return density


def log_density(density: Rows) -> Rows:
    twos = density[:, 0].view(np.int32).astype(np.float32)
    return np.asarray(twos * np.float32(LN2) + np.log(density[:, 1]))


@dataclass(frozen=True, eq=False)
class Term:
    """Levels × width parameters that share one normal prior."""

    name: str
    prior: Prior
    start: NDArray[np.float64]
    """A rough first guess, levels × width."""
    ordered: bool = False
    logarithmic: bool = False
    """Whether it is a log scale, which a change of unit shifts instead of stretching."""
    frozen: NDArray[np.bool_] | None = None
    """The levels that keep their first guess."""
    isotropic: bool = False
    """Whether a vector's elements are independent with one variance, in place of a full covariance."""
    pattern: NDArray[np.float64] | None = None
    """A vector's fixed covariance, in place of the prior's `sd` for each element alone."""
    mixture: Literal["learned"] | float | None = None
    """Lets a scalar term have outliers: see `mixture.py`. A number fixes their share."""
    sections: Integers | None = None
    """With a learned mixture, each level's section."""

    @property
    def levels(self) -> int:
        return int(self.start.shape[0])

    @property
    def width(self) -> int:
        return int(self.start.shape[1])

    @property
    def centre(self) -> NDArray[np.float64]:
        """The hyperprior's mean. A vector's default gives its categories equal shares."""
        if self.pattern is not None and not isinstance(self.prior.mean, tuple):
            return np.full(self.width, self.prior.mean)
        if not isinstance(self.prior.mean, tuple):
            cuts = np.arange(1, self.width + 1)
            return np.asarray(self.prior.mean + np.log(cuts / cuts[::-1]))
        if len(self.prior.mean) != self.width:
            raise InputError(
                Message(
                    "priors.mean_length",
                    "The prior mean of {effect} needs 1 or {count} numbers.",
                    effect=self.name,
                    count=self.width,
                )
            )
        return np.array(self.prior.mean)


@dataclass(frozen=True)
class Block:
    """Terms that are proposed together. Their groups of observations are independent given the rest."""

    groups: dict[Term, Integers]
    """For each term, the group of each level, or -1 to leave it out. A group has at most one vector term."""
    sizes: Integers
    """The number of observations in each group."""
    likelihood: Likelihood


@dataclass(frozen=True)
class Shift:
    """Adding an amount to these terms, with these signs, leaves the likelihood as it is."""

    signs: dict[Term, int]
    groups: dict[Term, Integers] | None = None
    """Each level's group, where every group can shift by its own amount."""
    pin: Literal["", "sample", "population"] = ""
    """Which mean of the first term is 0 in a reported draw."""


@dataclass(frozen=True)
class Rescaling:
    """Stretching some terms, and shifting the log scale `slope` against them, changes no likelihood."""

    stretched: list[Term]
    slope: Term
    unit: Term | None = None
    """The term whose population SD is 1 in a reported draw. Without one, the slope's mean is 0."""
    floating: bool = False
    """Whether only hyperpriors hold the unit, so that proposals have to follow it."""
    pivoted: bool = False
    """Whether each vector stretches about its middle element, and leaves its prior where it is."""


_TERM_FIELDS = [
    *((name, np.int64) for name in ("first", "levels", "width", "mean", "covariance", "precision", "centre")),
    *((name, np.int64) for name in ("mixture", "offsets", "weights", "stride")),
    *((name, np.bool_) for name in ("learns_mean", "learns_variance", "isotropic")),
    *((name, np.bool_) for name in ("learns_mixture", "has_sections", "patterned")),
    *((name, np.float64) for name in ("mean_precision", "degrees", "scatter")),
]


class Layout:
    """Where everything lies in the state.

    The reported rows come first: each term's parameters, mean and covariance (the lower triangle, by rows),
    which are `judged` for convergence, and then each mixture's two hyperparameters on the scales of their
    priors. Those matter only through the parameters. Then come some constants, and each
    term's precision matrix, hyperprior mean, and levels' offsets and weights. Without a mixture those two
    have a stride of 0, and point at the constants 0 and 1.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = list(terms)
        self.table: Records = np.zeros(len(terms), np.dtype(_TERM_FIELDS, align=True))
        self.size = 0
        for term, record in zip(terms, self.table, strict=True):
            prior, width = term.prior, term.width
            record["levels"], record["width"], record["isotropic"] = term.levels, width, term.isotropic
            record["learns_mean"], record["learns_variance"] = prior.mean_sd > 0, prior.sd is None
            record["mean_precision"] = prior.mean_sd**-2 if prior.mean_sd else 0
            record["degrees"], record["scatter"] = 2 * prior.shape + width - 1, 2 * prior.scale
            if term.isotropic:
                # Each element has its share of the one hyperprior, so sums over elements serve both kinds.
                record["degrees"], record["scatter"] = 2 * prior.shape / width, 2 * prior.scale / width
            record["first"] = self._reserve(term.levels * width)
            record["mean"] = self._reserve(width)
            record["covariance"] = self._reserve(width * (width + 1) // 2)
            record["stride"], record["learns_mixture"] = bool(term.mixture), term.mixture == "learned"
            record["has_sections"], record["patterned"] = term.sections is not None, term.pattern is not None
        self.judged = self.size
        for term, record in zip(terms, self.table, strict=True):
            record["mixture"] = self._reserve(2 if term.mixture else 0)
        self.reported = self.size
        self.zero, self.one = self._reserve(1), self._reserve(1)
        for term, record in zip(terms, self.table, strict=True):
            record["precision"], record["centre"] = self._reserve(term.width**2), self._reserve(term.width)
            record["offsets"] = self._reserve(term.levels) if term.mixture else self.zero
            record["weights"] = self._reserve(term.levels) if term.mixture else self.one
        self.far_below, self.far_above = self._reserve(2), self._reserve(2)

    def _reserve(self, rows: int) -> int:
        self.size += rows
        return self.size - rows

    def blank_state(self) -> Rows:
        """Zeros, but for the constants."""
        state = zeros(self.size)
        state[self.one], state[self.far_below :], state[self.far_above :] = 1, -1e6, 1e6
        return state

    def record(self, term: Term) -> Any:
        return self.table[self.terms.index(term)]

    def records(self, terms: Iterable[Term]) -> Records:
        return self.table[[self.terms.index(term) for term in terms]]

    def rows(self, term: Term, part: Literal["first", "mean", "covariance", "mixture"] = "first") -> slice:
        """The rows of a term's parameters, or of one kind of its hyperparameters."""
        width, start = term.width, int(self.record(term)[part])
        lengths = {"first": term.levels * width, "mean": width, "covariance": width * (width + 1) // 2}
        return slice(start, start + lengths.get(part, 2 if term.mixture else 0))


@dataclass(frozen=True)
class Hierarchy:
    """Everything that `Gibbs` needs to sample a model."""

    layout: Layout
    blocks: list[Block]
    shifts: list[Shift] = field(default_factory=list)
    rescalings: list[Rescaling] = field(default_factory=list)
    spreads: Block | None = None
    """Scalar or isotropic terms that say little of each level, and so also move with their SD.

    They are one group, but the likelihood is by the first block's groups, and gives its gradient too."""
    unbounded: list[Block] = field(default_factory=list)
    """The few levels whose likelihood is flat on one side. They get more chances to be outliers or not."""
