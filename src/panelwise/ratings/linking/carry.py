"""Lay a saved fit over new ratings: to score them with all of it, or to anchor chosen elements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from panelwise.errors import InputError
from panelwise.ratings.declaration import ITEM, RATER, Effect, Model
from panelwise.ratings.design import Anchors, Design
from panelwise.ratings.levels import Levels
from panelwise.ratings.linking.measures import facet_column, with_lone_item
from panelwise.ratings.linking.names import Names, respelled, spellings
from panelwise.ratings.linking.plan import Plan
from panelwise.ratings.linking.saved import Record
from panelwise.ratings.models import RASCH_MODELS
from panelwise.ratings.prediction import Floats
from panelwise.ratings.scales import Scale, find_scales, observed_scales
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings
from panelwise.tables.text import counted, listed, quoted

Held = dict[str, dict[Names, Sequence[float]]]


def carry_over(record: Record, ratings: Ratings, choices: Sequence[str] = ()) -> Plan:
    """With no `choices`, hold everything but the persons. A choice is a facet, or facet=element."""
    _check_facets(record, ratings)
    model, items = record.model, Levels.of(ratings, ITEM)
    place = {item: number for number, item in enumerate(respelled(record.items, ITEM, ratings))}
    new_items = [item for item in items.names() if item not in place]
    if new_items and not choices:
        raise InputError(
            f"{record.name} has not seen the task or criterion {listed(map(_label, new_items))}, so it "
            f"cannot score it. It has {listed(map(_label, record.items))}. Correct the name, or link the "
            "sittings by what they share, as with --anchor raters."
        )
    known = _known_levels(record, ratings)
    held = _chosen(known, choices, record, ratings) if choices else _all_but_persons(known, model)
    scales, kept_items = _scales(record, items, held, place)
    scores = _on_saved_scales(record, items, scales, kept_items, place)
    rasch = model.name in RASCH_MODELS
    if record.estimator == "mcmc" and not (choices and rasch):
        model = model.with_priors(_priors(record, held, scoring=not choices))
    anchors: Anchors = with_lone_item(held, model, ratings)
    snapped = replace(ratings, table=ratings.table.with_columns(score=scores))
    design = Design(model, snapped, scales=scales, anchors=anchors)
    # Only the categories come from the nearest saved scores. Raw means keep the scores as given.
    design.ratings = ratings
    same_tasks = not new_items and all(
        len(held.get(effect.name, ())) == len(design.levels(effect.facet))
        for effect in model.effects
        if _of_tasks(effect) and (effect.kind != "steps" or design.widths.all())
    )
    curves = record.curves.scores[[place.get(item, 0) for item in items.names()]]
    standard = replace(record.curves, scores=curves) if same_tasks or not choices else None
    warnings = _warnings(record, design, known, bool(choices), int((scores != ratings.score).sum()))
    return Plan(design, record.estimator, standard, bool(choices) and rasch, tuple(warnings))


def _of_tasks(effect: Effect) -> bool:
    return set(effect.facet) <= set(ITEM)


def _label(level: Names) -> str:
    return " / ".join(filter(None, level))


def _check_facets(record: Record, ratings: Ratings) -> None:
    used = {column for effect in record.model.effects for column in effect.facet} - {"person", "rater", *ITEM}
    if missing := sorted(used.difference(ratings.further)):
        raise InputError(
            f"{record.name} has the further facet {listed(missing)}, which these ratings lack. Add the "
            "column, and name it with --facets."
        )


def _known_levels(record: Record, ratings: Ratings) -> Held:
    """The saved values of the levels that these ratings have."""
    known: Held = {}
    for effect in record.model.effects:
        groups = record.groups[effect.name]
        present = set(Levels.of(ratings, effect.facet).names())
        levels = respelled((level for group in groups for level in group.levels), effect.facet, ratings)
        values = (row for group in groups for row in group.values.tolist())
        known[effect.name] = {
            level: row for level, row in zip(levels, values, strict=True) if level in present
        }
    return known


def _all_but_persons(known: Held, model: Model) -> Held:
    return {effect.name: known[effect.name] for effect in model.effects if "person" not in effect.facet}


def _chosen(known: Held, choices: Sequence[str], record: Record, ratings: Ratings) -> Held:
    held: Held = {}
    for choice in choices:
        word, one, element = (part.strip() for part in choice.partition("="))
        column = facet_column(word, ratings, "--anchor")
        name = spellings({element}, column, ratings).get(element)
        found: Held = {}
        for effect in record.model.effects:
            # Tasks and criteria go together, and the same rater on another task is still the same rater.
            if (
                _of_tasks(effect)
                if column in ITEM
                else effect.facet[-1:] == (column,) or effect.facet[:1] == (column,)
            ):
                at = effect.facet.index(column) if column in effect.facet else None
                found[effect.name] = {
                    level: values
                    for level, values in known[effect.name].items()
                    if not one or not effect.facet or (at is not None and level[at] == name)
                }
        if not any(level for levels in found.values() for level in levels):
            raise InputError(
                f"--anchor {quoted(choice)} holds nothing: {record.name} and {ratings.reading.name} have no "
                f"such {column} in common. Check the names."
            )
        held |= {effect: held.get(effect, {}) | levels for effect, levels in found.items() if levels}
    return held


def _scales(
    record: Record, items: Levels, held: Held, place: dict[Names, int]
) -> tuple[list[Scale], set[Names]]:
    """Held steps keep their saved scale, and the rest get their own. Also the items on a saved one."""
    model, names = record.model, items.names()
    own = observed_scales if record.estimator == "jmle" else find_scales
    steps = held.get(model.steps.name, {})
    if model.steps.facet != ITEM:
        return (
            ([replace(record.scales[0], items=tuple(names))], set(names))
            if steps
            else (own(model, items), set())
        )
    scale_of = {item: scale for scale in record.scales for item in scale.items}
    saved = {item: scale_of[record.items[place[item]]] for item in names if item in place}
    # An item that never varied has no steps to hold, and keeps its one score where all else is held.
    complete = len(saved) == len(names) and all(item in steps or not saved[item].width for item in names)
    kept = set(names) if complete else set(steps)
    scales = [
        replace(scale, items=tuple(item for item in names if item in kept and saved[item] is scale))
        for scale in record.scales
    ]
    if not complete:
        scales += [
            replace(scale, items=tuple(item for item in scale.items if item not in kept))
            for scale in own(model, items)
        ]
    return [scale for scale in scales if scale.items], kept


def _on_saved_scales(
    record: Record, items: Levels, scales: list[Scale], kept: set[Names], place: dict[Names, int]
) -> Floats:
    """Each score, or the nearest on its saved scale. One beyond the scale's ends is refused."""
    ratings, scores = items.ratings, items.ratings.score.copy()
    scale_of = {item: scale for scale in scales for item in scale.items}
    by_item = np.split(np.argsort(items.index, kind="stable"), np.cumsum(items.counts())[:-1])
    for item, rows in zip(items.names(), by_item, strict=True):
        if item not in kept:
            continue
        seen, stated = scale_of[item].scores, record.stated[place[item]] if item in place else None
        low, high = stated or ratings.scale(*item) or seen[[0, -1]]
        if len(beyond := scores[rows][(scores[rows] < low) | (scores[rows] > high)]):
            cure = (
                "Use the same scale"
                if stated
                else "Use the same scale, or state it with --scale if it is wider"
            )
            raise InputError(
                f"{ratings.reading.name} has the score {beyond[0]:g}{f' for {quoted(_label(item))}' * any(item)}, "
                f"but in {record.name} scores run from {low:g} to {high:g}. {cure}."
            )
        scores[rows] = seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, scores[rows], side="right")]
    return scores


def _priors(record: Record, held: Held, *, scoring: bool) -> dict[str, Prior]:
    """Scoring takes every saved population. Linking takes the raters', and learns the others again."""
    model, priors = record.model, {}
    for effect in model.effects:
        first = record.groups[effect.name][0].population
        assert first
        if effect.kind == "steps" and effect.facet == ITEM and scoring:
            # Every item's steps are held, so nothing follows from their prior.
            priors[effect.name] = Prior(mean_sd=0, sd=2)
        elif scoring or ("rater" in effect.facet and (effect.kind != "steps" or effect.name in held)):
            priors[effect.name] = first
    if not scoring:
        measured = model.effects[0]
        population = record.groups[measured.name][0].population
        assert population
        priors[measured.name] = (
            Prior(mean_sd=2, shape=1, scale=0.2) if _links_persons(model, held) else population
        )
    return priors


def _links_persons(model: Model, held: Anchors) -> bool:
    """Outside the Rasch models, only tasks or persons in common can tell how two classes compare."""
    return any(
        held.get(effect.name) for effect in model.effects if _of_tasks(effect) or "person" in effect.facet
    )


def _warnings(record: Record, design: Design, known: Held, linking: bool, moved: int) -> list[str]:
    model, warnings = record.model, []
    if not record.converged:
        warnings.append(f"{record.name} had not converged, so do not rely on what is carried over from it.")
    if moved:
        warnings.append(
            f"{counted(moved, 'rating')} had a score that nobody gave in {record.name}. The model counts "
            "each as the nearest score that was given."
        )
    tasks = set(design.ratings.facet("task").names)
    rated = set(design.levels(ITEM).names())
    saved_items = respelled(record.items, ITEM, design.ratings)
    if not linking and (skipped := [item for item in saved_items if item[0] in tasks and item not in rated]):
        warnings.append(
            f"Nobody rated {listed(map(_label, skipped))}, so these grades are sums of fewer criteria than those "
            f"of {record.name}."
        )
    seen = {
        level[-1] for effect in model.effects if effect.facet[-1:] == RATER for level in known[effect.name]
    }
    if not linking and (new := [name for name in design.ratings.facet("rater").names if name not in seen]):
        rule = "taken to be like its raters, until their ratings say otherwise"
        if record.estimator == "jmle":
            rule = "measured from the works that they share with its raters, or else taken to be average"
        warnings.append(f"Raters who are not in {record.name} are {rule}: {listed(new)}.")
    if linking and model.name not in RASCH_MODELS and not _links_persons(model, design.anchors):
        warnings.append(
            "With no task or person anchored, these persons are taken to be as able as the saved ones on "
            "average. To compare the two sittings, anchor tasks or persons too."
        )
    return warnings
