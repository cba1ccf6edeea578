"""Work out from a design how to sample it: its blocks, and the moves that leave its likelihood unchanged."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Integers
from panelwise.ratings.declaration import ITEM, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.levels import Levels
from panelwise.ratings.passes import Passes
from panelwise.sampling.hierarchy import Block, Hierarchy, Rescaling, Shift, Term

# With more ratings than this to a level, the conjugate update of an SD mixes well on its own.
_WELL_MEASURED = 64
# A block with more levels is updated in pieces, which share their scratch and keep it in the cache.
_PIECE = 16_384
# Further moves for some levels pay only where those hold a small share of a large table's ratings.
_MANY_RATINGS, _FEW_UNBOUNDED = 2000, 0.1


def assemble(design: Design, *, standardised: bool = True) -> Hierarchy:
    passes, rescalings = Passes(design), _rescalings(design)
    stretched = _poorly_measured(design, rescalings)
    # The spreads' passes serve the first block too, and cost least if it holds what they stretch.
    together = list(_proposed_together(design).items())
    together.sort(
        key=lambda block: (-(held := len({*block[1]} & {*stretched})), len(block[0]) if held else 0)
    )
    blocks, spreads = [], None
    if stretched:
        whole, (levels, effects) = design.levels(()), together.pop(0)
        own, wider = passes.likelihoods(levels.index, effects, stretched)
        blocks.append(Block(_groups(design, effects, levels), levels.counts(), own))
        spreads = Block(_groups(design, stretched, whole), whole.counts(), wider)
    for levels, effects in together:
        pieces = np.arange(len(levels)) // _PIECE
        blocks += [
            _block(design, passes, levels, effects, pieces == piece) for piece in range(pieces[-1] + 1)
        ]
    unbounded = list(_unbounded(design, passes))
    if standardised:
        return Hierarchy(design.layout, blocks, _shifts(design), rescalings, spreads, unbounded)
    # A shift of one term alone only centres steps.
    shifts = [replace(shift, pin="") if len(shift.signs) > 1 else shift for shift in _shifts(design)]
    return Hierarchy(design.layout, blocks, shifts, [], spreads, unbounded)


def _block(
    design: Design, passes: Passes, levels: Levels, effects: list[Effect], chosen: NDArray[np.bool_]
) -> Block:
    """The block of these effects at the chosen levels."""
    group = np.where(chosen, np.cumsum(chosen, dtype=np.int32) - 1, -1)
    groups = {term: group[level] for term, level in _groups(design, effects, levels).items()}
    return Block(groups, levels.counts()[chosen], passes.likelihood(group[levels.index], effects))


def _unbounded(design: Design, passes: Passes) -> Iterator[Block]:
    """Works with only top or only bottom scores. Of hundreds, one would otherwise hold up the whole run."""
    for effect in _free(design, [effect for effect in design.model.effects if effect.outliers]):
        levels = design.levels(effect.facet)
        chosen = np.logical_or(*design.extreme_ends(levels))
        if len(design.ratings) >= _MANY_RATINGS and 0 < chosen[levels.index].mean() <= _FEW_UNBOUNDED:
            yield _block(design, passes, levels, [effect], chosen)


def _terms(design: Design, effect: Effect) -> list[Term]:
    return [part.term for part in design.parts[effect.name]]


def _free(design: Design, effects: list[Effect]) -> list[Effect]:
    return [effect for effect in effects if all(term.frozen is None for term in _terms(design, effect))]


def _groups(design: Design, effects: list[Effect], grouping: Levels) -> dict[Term, Integers]:
    return {
        part.term: grouping.index[design.levels(effect.facet).example[part.levels[: part.term.levels]]]
        for effect in effects
        for part in design.parts[effect.name]
    }


def _proposed_together(design: Design) -> dict[Levels, list[Effect]]:
    """Effects that split the ratings alike make one block."""
    together: dict[Levels, list[Effect]] = {}
    for effect in design.model.effects:
        if not all(term.frozen is not None and term.frozen.all() for term in _terms(design, effect)):
            levels = design.grouping(effect)
            together.setdefault(next(filter(levels.same_as, together), levels), []).append(effect)
    return together


def _poorly_measured(design: Design, rescalings: list[Rescaling]) -> list[Effect]:
    return [
        effect
        for effect in _free(design, list(design.model.effects))
        if effect.prior.sd is None
        and (effect.kind != "steps" or effect.centred)
        and len(design.ratings) < _WELL_MEASURED * len(design.levels(effect.facet))
        # Stretching a floating unit is the same as changing the slopes, which their own block does.
        and not any(
            rescaling.floating and rescaling.unit in _terms(design, effect) for rescaling in rescalings
        )
    ]


def _shifts(design: Design) -> list[Shift]:
    model = design.model
    locations = _free(design, [effect for effect in model.of_kind("location", "steps") if not effect.centred])
    slopes = _free(design, model.of_kind("slope"))
    # Anchors set the origin, so then it is what is being measured that floats.
    anchored = len(_free(design, model.of_kind("location", "steps"))) < len(
        model.of_kind("location", "steps")
    )
    origin = next((effect for effect in locations if anchored or effect.name == model.origin), None)
    shifts = []
    for effect in locations:
        if origin and effect != origin:
            pin = "population" if effect == model.effects[0] else "sample" if _is_centred(effect) else ""
            shifts.append(_shift(design, effect, origin, None, pin))  # type: ignore[arg-type]
    # These come second, since only the shift of a whole term takes its reported mean along.
    for one, other in combinations(locations, 2):
        shared = tuple(column for column in one.facet if column in other.facet)
        one, other = (other, one) if one == origin else (one, other)
        if one.shared or other.shared:
            if shared == ITEM and len(design.scales) > 1:
                shifts.append(_shift(design, one, other, design.grouping(model.steps), ""))
        elif len(design.levels(shared)) > 1:
            within = other == origin and shared == other.facet and _is_centred(one)
            shifts.append(_shift(design, one, other, design.levels(shared), "sample" if within else ""))
    if model.steps.centred and _free(design, [model.steps]):
        # Centring hides each vector's mean from the likelihood, and their prior's mean too.
        steps = _terms(design, model.steps)
        shifts += [Shift({term: 1}, pin="population") for term in steps]
        shifts += [Shift({term: 1}, {term: np.arange(term.levels)}, "sample") for term in steps]
    return shifts + [_shift(design, slope, slopes[0], None, "sample") for slope in slopes[1:]]


def _is_centred(effect: Effect) -> bool:
    """Parts of one person's result are reported about their population's mean, and others about their own."""
    return "person" not in effect.facet


def _shift(
    design: Design,
    one: Effect,
    other: Effect,
    within: Levels | None,
    pin: Literal["", "sample", "population"],
) -> Shift:
    sign = 1 if design.model.effects[0] in (one, other) else -1
    signs = dict.fromkeys(_terms(design, one), 1) | dict.fromkeys(_terms(design, other), sign)
    return Shift(signs, _groups(design, [one, other], within) if within else None, pin)


def _rescalings(design: Design) -> list[Rescaling]:
    model, rescalings = design.model, []
    plain, slopes = model.of_kind("location", "steps"), _free(design, model.of_kind("slope"))
    if slopes and _free(design, plain) == plain:
        stretched, slope = (
            [term for effect in plain for term in _terms(design, effect)],
            _terms(design, slopes[0])[0],
        )
        floating = stretched[0].prior.sd is None and slope.prior.mean_sd > 0
        rescalings.append(Rescaling(stretched, slope, stretched[0], floating))
        if model.steps.spaced:
            # The items' slopes may be held tightly, so the unit also has to move against the raters'.
            rescalings += [Rescaling(stretched, _terms(design, other)[0]) for other in slopes[1:]]
    if _free(design, [model.steps]):
        for step_scale in _free(design, model.of_kind("step_scale")):
            rescalings.append(
                Rescaling(_terms(design, model.steps), _terms(design, step_scale)[0], pivoted=model.pivoted)
            )
    return rescalings
