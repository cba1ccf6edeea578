"""A model laid over ratings: each effect's levels, and the rows of the state that each rating reads."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Integers
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.ratings.declaration import ITEM, Columns, Effect, Model
from panelwise.ratings.levels import Levels
from panelwise.ratings.scales import Scale, find_scales
from panelwise.ratings.sections import find_sections
from panelwise.ratings.track_records import TrackRecords
from panelwise.sampling.hierarchy import Layout, Term
from panelwise.tables.ratings import Ratings

# A first guess at the SD of scores on the latent scale, where thresholds are spaced as the scores are.
_LOGITS_PER_SD = 2.5

Anchors = Mapping[str, Mapping[tuple[str, ...], Sequence[float]]]
"""For an effect's name, the values at which to hold some levels, under their names. Slopes are logs."""


@dataclass(frozen=True)
class Part:
    """The levels of an effect that share a prior. Only steps have several: one for each scale."""

    term: Term
    levels: NDArray[np.intp]
    """With shared thresholds, all of these read the term's only level."""
    scale: Scale | None = None


class Design:
    def __init__(
        self,
        model: Model,
        ratings: Ratings,
        *,
        scales: list[Scale] | None = None,
        scale_facet: Columns = ITEM,
        anchors: Anchors | None = None,
    ) -> None:
        self.model, self.ratings, self.anchors = model, ratings, anchors or {}
        self._levels: dict[Columns, Levels] = {}
        self._rating_rows: dict[str, Integers] = {}
        items = self.levels(ITEM)
        self.scales = scales or find_scales(model, items)
        place = {item: number for number, scale in enumerate(self.scales) for item in scale.items}
        self.scale_facet, owners = scale_facet, self.levels(scale_facet)
        """What the scales' `items` are levels of. Under JMLE, raters may each have their own categories."""
        self.scale = np.array([place[owner] for owner in owners.names()])[owners.index]
        """Each rating's scale."""
        self.item_scale = self.scale[items.example]
        self.category = np.empty(len(ratings), np.int32)
        """Each rating's place among its scale's scores."""
        for number, scale in enumerate(self.scales):
            self.category[self.scale == number] = np.searchsorted(
                scale.scores, ratings.score[self.scale == number]
            )
        if not any(scale.width for scale in self.scales):
            raise InputError(
                Message(
                    "model.no_variation",
                    "In {file} no criterion's scores vary, so nobody can be told apart.",
                    file=ratings.reading.name,
                )
            )
        # `fit` works out these three, on its own copy of the design.
        self.track_records: TrackRecords | None = None
        self.own_slopes = np.zeros(len(ratings))
        """What each rating adds to its log slope: for its rater's record elsewhere, and their confidence."""
        self.confidence_weight: float | None = None
        """How many times the surest review counts as much as the least sure, where raters said."""
        self.parts = {effect.name: self._parts(effect) for effect in model.effects}
        self.layout = Layout([part.term for parts in self.parts.values() for part in parts])

    def levels(self, columns: Columns) -> Levels:
        if columns not in self._levels:
            self._levels[columns] = Levels.of(self.ratings, columns)
        return self._levels[columns]

    def grouping(self, effect: Effect) -> Levels:
        """The groups of ratings that read the same parameters of this effect."""
        if not effect.shared:
            return self.levels(effect.facet)
        return Levels(self.ratings, ITEM, self.scale, np.unique(self.scale, return_index=True)[1])

    def effect(self, name: str) -> Effect:
        return next(effect for effect in self.model.effects if effect.name == name)

    def level_rows(self, effect: Effect) -> Integers:
        """The first row of each level. Steps of a scale with a single score have none, and get row 0."""
        rows = np.zeros(len(self.levels(effect.facet)), np.int32)
        for part in self.parts[effect.name]:
            first = self.layout.rows(part.term).start
            rows[part.levels] = first + np.arange(part.term.levels) * part.term.width
        return rows

    def find_rating_rows(self, effect: Effect) -> Integers:
        """The first row that each rating reads of this effect."""
        return self.level_rows(effect)[self.levels(effect.facet).index]

    def rating_rows(self, effect: Effect) -> Integers:
        """The same, kept for next time. The sampler does without, since memory is tightest in a run."""
        if effect.name not in self._rating_rows:
            self._rating_rows[effect.name] = self.find_rating_rows(effect)
            self._rating_rows[effect.name].flags.writeable = False
        return self._rating_rows[effect.name]

    @cached_property
    def widths(self) -> NDArray[np.int32]:
        """Each rating's number of step parameters. With none, the rating says nothing about anyone."""
        return np.asarray(np.array([scale.width for scale in self.scales], np.int32)[self.scale])

    def extreme_ends(self, levels: Levels) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which levels have only their scales' top scores, and which only the bottom ones."""
        last = np.array([len(scale.scores) - 1 for scale in self.scales])[self.scale]
        top, bottom = (levels.mean((self.category == end) * 1.0) == 1 for end in (last, 0))
        return top, bottom

    def with_track_records(self, records: TrackRecords) -> "Design":
        """A copy whose raters have these records as their consistency, unless they are anchored."""
        design = copy(self)
        design.track_records, design.own_slopes = records, records.own
        design.parts = self.parts | {
            effect.name: [
                self._part(effect, np.arange(len(records.sd)), records.overall[:, None].copy(), None)
            ]
            for effect in self.model.effects
            if effect.track_record
        }
        design.layout = Layout([part.term for parts in design.parts.values() for part in parts])
        return design

    def _parts(self, effect: Effect) -> list[Part]:
        levels = self.levels(effect.facet)
        if effect.kind != "steps":
            start = self._rough_quality(levels) if effect == self.model.effects[0] else np.zeros(len(levels))
            return [self._part(effect, np.arange(len(levels)), start[:, None], None)]
        parts = []
        for number, scale in enumerate(self.scales):
            members = np.flatnonzero(self.scale[levels.example] == number)
            if scale.width and len(members):
                start = np.tile(self._rough_steps(number), (1 if effect.shared else len(members), 1))
                parts.append(self._part(effect, members, start, scale))
        return parts

    def _part(
        self, effect: Effect, members: NDArray[np.intp], start: NDArray[np.float64], scale: Scale | None
    ) -> Part:
        frozen = None
        if held := self.anchors.get(effect.name):
            keys = self.levels(effect.facet).names()
            frozen = np.array([keys[level] in held for level in members])
            for place in np.flatnonzero(frozen):
                start[place] = held[keys[members[place]]]
        ordered = effect.kind == "steps" and self.model.link == "cumulative"
        logarithmic = effect.kind in ("slope", "step_scale")
        frozen = frozen if frozen is not None and frozen.any() else None
        if effect.track_record:
            frozen = np.ones(len(members), bool)
        # Part of a full covariance would concern the mean of centred steps, which no rating can see.
        term = Term(effect.name, effect.prior, start, ordered, logarithmic, frozen, isotropic=effect.centred)
        if scale and effect.spaced and effect.prior.sd:
            term = replace(term, pattern=scale.threshold_covariance(effect.prior.sd))
        if effect.outliers:
            sections = find_sections(self.levels(effect.facet)) if effect.sections else None
            term = replace(term, mixture=effect.outliers, sections=sections)
        return Part(term, members, scale)

    def _rough_quality(self, levels: Levels) -> NDArray[np.float64]:
        items = self.levels(ITEM)
        gap = self.category - items.mean(self.category.astype(float))[items.index]
        rough = np.clip(levels.mean(gap / np.sqrt(items.mean(gap**2) + 1e-9)[items.index]), -3, 3)
        return 0.8 * _LOGITS_PER_SD * rough if self.model.steps.spaced else rough

    def _rough_steps(self, number: int) -> NDArray[np.float64]:
        scale = self.scales[number]
        counts = np.bincount(self.category[self.scale == number], minlength=len(scale.scores)) + 0.5
        if self.model.link == "adjacent":
            return np.asarray(-np.diff(np.log(counts)))
        below = np.cumsum(counts)[:-1] / counts.sum()
        if self.model.steps.spaced:
            scores = self.ratings.score[self.scale == number]
            return np.asarray(
                _LOGITS_PER_SD
                * (scale.knots() - scores.mean())
                / max(scores.std(), np.ptp(scale.scores) / 20)
            )
        return np.asarray(np.interp(np.arange(scale.width), scale.cuts, 1.3 * np.log(below / (1 - below))))
