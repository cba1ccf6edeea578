"""One block's update: evaluate, propose, evaluate, accept; and the tuning of its proposals."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from panelwise.arrays import Integers
from panelwise.sampling import langevin
from panelwise.sampling.hierarchy import Block, Layout, Likelihood, Records, Term, blank_density
from panelwise.sampling.lanes import Rows, zeros
from panelwise.sampling.random import Stream

Scratch = Callable[..., Rows]
"""Gives room of some shape, whose contents need not outlast one update."""

# About what one observation tells of a parameter. Tuning soon replaces it.
_FIRST_CURVATURE = 0.7
_MANY_LEVELS = 15
# So many levels, of up to so many parameters, earn a kernel for their own shape.
_WORTH_COMPILING, _UNROLLED = 100, 8


class Proposals:
    """The proposals' settings for levels that have the same terms."""

    def __init__(
        self, dimensions: Records, places: Integers, sizes: Integers, scratch: Scratch = zeros
    ) -> None:
        levels, size = len(places), len(dimensions)
        self.curvature = ((_FIRST_CURVATURE * sizes + 1)[:, None, None] * np.eye(size)).astype(np.float32)
        shape = size, int(dimensions[0]["scalars"]), bool(dimensions[0]["ordered"])
        small = size <= 2 and shape[1] == size and levels > 1
        self.update = langevin.compiled(
            shape if small or (size <= _UNROLLED and levels >= _WORTH_COMPILING) else None
        )
        self.secants = np.zeros((levels, 2, size, size))
        steps, places = np.ones(levels, np.float32), np.ascontiguousarray(places, np.uint32)
        memory = scratch(levels, langevin.REMEMBERED + size), scratch(levels, size)
        work = (zeros(rows * size) for rows in (langevin.CHUNK, 1, 1, 2, 1, size))
        self.arguments = dimensions, places, self.curvature, steps, self.secants, *memory, *work

    def learn_curvature(self) -> None:
        """Solve H·(ΣΔxΔxᵀ)·H = ΣΔgΔgᵀ, which is exact for a normal conditional and always positive."""
        size = self.curvature.shape[1]
        secants = self.secants + np.tril(self.secants, -1).swapaxes(2, 3)
        ridge = 1e-6 * np.einsum("lsii->lsi", secants) + 1e-20
        moves, changes = (secants + ridge[..., None] * np.eye(size)).swapaxes(0, 1)
        if size == 1:
            self.curvature[:] = np.sqrt(changes / moves)
        else:
            root = np.linalg.cholesky(moves)
            values, vectors = np.linalg.eigh(root.mT @ changes @ root)
            axes = np.linalg.solve(root.mT, vectors)
            self.curvature[:] = axes * np.sqrt(np.abs(values))[:, None] @ axes.mT
        # A little more on the diagonal keeps float32 factorisations positive.
        self.curvature += 1e-4 * self.curvature * np.eye(size, dtype=np.float32)
        self.secants *= 0.1


class Update:
    """The Metropolis-Hastings update of one block, whose proposals share their passes over the data."""

    def __init__(
        self, proposals: list[Proposals], density: Rows, likelihood: Likelihood, stream: Stream
    ) -> None:
        self.proposals, self._likelihood, self._stream = proposals, likelihood, stream
        self.density = density

    def __call__(
        self,
        state: Rows,
        gradient: Rows,
        phase: int,
        caution: float,
        evaluated: bool = False,
        move: int = langevin.STEPPING,
    ) -> None:
        """`evaluated` says that the gradient and `density` already hold the current state's."""
        density, stream = self.density, self._stream
        for proposing in (True, False):
            if not (proposing and evaluated):
                self._likelihood(state, gradient, density)
            for some in self.proposals:
                some.update(
                    proposing, phase, caution, move, state, gradient, density, stream, *some.arguments
                )


def block_updates(layout: Layout, blocks: list[Block], unit: int, stream: Stream) -> list[Update]:
    """`unit` is the row of the unit's precision. Blocks take turns, so they can share their scratch."""

    @cache
    def shared(kind: int, *shape: int) -> Rows:
        return zeros(*shape)

    density = cache(blank_density)
    return [
        Update(
            list(_proposals(layout, block, unit, shared)), density(len(block.sizes)), block.likelihood, stream
        )
        for block in blocks
    ]


def _proposals(layout: Layout, block: Block, unit: int, scratch: Scratch) -> Iterator[Proposals]:
    """Sort a block's groups by which terms are free in them."""
    terms = sorted(block.groups, key=lambda term: term.width)
    level = np.full((len(terms), len(block.sizes)), -1)
    pattern = np.zeros(len(block.sizes), np.intp)
    for place, term in enumerate(terms):
        free = np.flatnonzero((block.groups[term] >= 0) & (True if term.frozen is None else ~term.frozen))
        level[place, block.groups[term][free]] = free
        pattern = np.unique(2 * pattern + (level[place] >= 0), return_inverse=True)[1]
    for kind in range(pattern.max() + 1):
        groups = np.flatnonzero(pattern == kind)
        present = {
            term: levels[groups] for term, levels in zip(terms, level, strict=True) if levels[groups[0]] >= 0
        }
        if present:
            rows = [
                layout.rows(term).start + levels[:, None] * term.width + np.arange(term.width)
                for term, levels in present.items()
            ]
            yield Proposals(
                _dimensions(layout, list(present), unit),
                np.column_stack([*rows, groups]),
                block.sizes[groups],
                partial(scratch, kind),
            )


def _dimensions(layout: Layout, terms: list[Term], unit: int) -> Records:
    # An isotropic vector's elements have independent priors, so they count as scalars.
    scalars = sum(term.width for term in terms if term.width == 1 or term.isotropic)
    ordered = terms[-1].ordered and terms[-1].width > 1
    size = sum(term.width for term in terms)
    # A slope counts from its prior's mean, which must then be fixed or well known.
    slopes = [
        place
        for place, term in enumerate(terms)
        if term.logarithmic and (not term.prior.mean_sd or term.levels >= _MANY_LEVELS)
    ]
    dimensions: list[tuple[int, ...]] = []
    for term in terms:
        record = layout.record(term)
        for element in range(term.width):
            is_gap = term.ordered and term.width > 1 and len(dimensions) != (scalars + size) // 2
            unitless = term.logarithmic or is_gap
            own_unit, sharpened = (layout.one, False) if unitless else (unit, bool(slopes))
            precision = record["precision"] + element * (term.width + term.isotropic)
            own = (record[name] - record["stride"] * record["first"] for name in ("offsets", "weights"))
            rows = record["mean"] + element, precision, *own, record["stride"], record["mixture"], own_unit
            dimensions.append((*rows, scalars, ordered, slopes[0] if slopes else 0, sharpened))
    return np.array(dimensions, langevin.DIMENSION)
