"""A saved fit as JSON. docs/saved-fits.md defines the format, and every version of it must stay readable."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.ratings.curves import Curves
from panelwise.ratings.declaration import ITEM, PERSON, RATER, WORK, Effect, Model
from panelwise.ratings.linking.names import Names
from panelwise.ratings.linking.saved import STAFF_EVIDENCE, EffectLevels, Record
from panelwise.ratings.scales import MAX_CATEGORIES, Scale
from panelwise.sampling.priors import Prior
from panelwise.tables.limits import FILE_BYTES

FILE_NAME = "fit.json"
FORMAT, VERSION = "panelwise-fit", 2
# What version 2 added to an effect. A model that needs none of it is still written as version 1.
_SWITCHES = "sections", "track_record", "spaced"
_ADDED = "outliers", *_SWITCHES
_LARGEST = 1e4
_MOST_EFFECTS = 64
_SIGNS_OF_DAMAGE = (
    InputError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def to_json(record: Record) -> str:
    model, curves = record.model, record.curves
    scale_of = {item: number for number, scale in enumerate(record.scales) for item in scale.items}
    document = {
        "format": FORMAT,
        "version": VERSION if any(map(_added_fields, model.effects)) else 1,
        "model": model.name,
        "estimator": record.estimator,
        "converged": record.converged,
        "link": model.link,
        "origin": model.origin,
        "smooth_scales": model.smooth_scales,
        "scales": [{"scores": scale.scores.tolist(), "cuts": scale.cuts.tolist()} for scale in record.scales],
        "curve_range": [curves.low, curves.high],
        "items": [
            {"task": item[0], "criterion": item[1], "scale": scale_of[item], "stated": stated, "curve": curve}
            for item, stated, curve in zip(record.items, record.stated, _rounded(curves.scores), strict=True)
        ],
        "effects": [
            {name: getattr(effect, name) for name in ("name", "kind", "facet", "centred")}
            | _added_fields(effect)
            | {"prior": asdict(effect.prior), "groups": list(map(_group_fields, record.groups[effect.name]))}
            for effect in model.effects
        ],
        "criterion_weights": record.weights,
        "staff": [] if record.staff is None else record.staff.to_dicts(),
    }
    if record.lower_is_better:
        document["lower_is_better"] = True
    if record.severity:
        document["severity"] = {rater: round(value, 6) for rater, value in record.severity.items()}
    if record.standard_error is not None:
        document["standard_error"] = record.standard_error
    lines = (f'"{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_record(path: Path) -> Record:
    """Open a saved fit, or refuse it with the reason."""
    cure = Message("saved.cure", "Give the fit.json that came with the grades, or grade those ratings again.")
    try:
        if path.stat().st_size > FILE_BYTES:
            raise ValueError("it is too large")
        document = json.loads(path.read_bytes())
        _require(
            isinstance(document, dict) and document.get("format") == FORMAT, "it is another kind of file"
        )
        _require(type(document["version"]) is int and document["version"] >= 1, "it has no version")
        if document["version"] <= VERSION:
            return _record(document, str(path))
    except OSError as error:
        raise InputError(
            Message(
                "saved.unreadable",
                "Cannot read {file}: {error}. {cure}",
                file=path,
                error=error.strerror,
                cure=cure,
            )
        ) from None
    except _SIGNS_OF_DAMAGE as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200].rstrip(".")
        raise InputError(
            Message(
                "saved.damaged",
                "{file} is damaged, or is not a saved fit ({reason}). {cure}",
                file=path,
                reason=reason,
                cure=cure,
            )
        ) from None
    raise InputError(
        Message(
            "saved.newer",
            "{file} is a saved fit of version {version}, and this panelwise reads up to version {newest}. "
            "Upgrade panelwise.",
            file=path,
            version=document["version"],
            newest=VERSION,
        )
    )


def prior_from(fields: dict[str, Any]) -> Prior:
    """A prior as JSON or TOML holds it."""
    if isinstance(fields.get("mean"), list):
        fields = fields | {"mean": tuple(fields["mean"])}
    return Prior(**fields)


def _added_fields(effect: Effect) -> dict[str, Any]:
    return {name: getattr(effect, name) for name in _ADDED if getattr(effect, name)}


def _group_fields(group: EffectLevels) -> dict[str, Any]:
    population = group.population and {"mean": _rounded(group.population.mean), "sd": group.population.sd}
    if population and group.outliers:
        population["outliers"] = group.outliers
    errors = np.where(np.isfinite(group.errors), group.errors.round(6), None).tolist()  # type: ignore[call-overload]
    return {
        "population": population,
        "levels": group.levels,
        "values": _rounded(group.values),
        "errors": errors,
    }


def _rounded(values: Any) -> Any:
    return np.round(values, 6).tolist()


def _record(document: dict[str, Any], name: str) -> Record:
    model, entries = _model(document), document["items"]
    _require(document["estimator"] in ("mcmc", "jmle"), "its estimator is unknown")
    rasch = model.link == "adjacent" and not model.of_kind("slope", "step_scale")
    _require(document["estimator"] == "mcmc" or rasch, "JMLE cannot fit its model")
    items = [_names([entry["task"], entry["criterion"]], 2) for entry in entries]
    members: dict[int, list[Names]] = {number: [] for number in range(len(document["scales"]))}
    for item, entry in zip(items, entries, strict=True):
        members[entry["scale"]].append(item)
    scales = [_scale(fields, members[number], model) for number, fields in enumerate(document["scales"])]
    _require(len(set(items)) == len(items) and (len(scales) == 1 or model.steps.facet == ITEM), "items clash")
    stated = [
        entry["stated"] and tuple(_numbers(entry["stated"], (2,), np.inf).tolist()) for entry in entries
    ]
    low, high = _numbers(document["curve_range"], (2,)).tolist()
    curves = _numbers([entry["curve"] for entry in entries], (len(items), len(entries[0]["curve"])), np.inf)
    _require(low < high and curves.shape[1] > 1, "its curves are empty")
    groups = {}
    for effect, fields in zip(model.effects, document["effects"], strict=True):
        steps = [scale for scale in scales if scale.width] if effect.kind == "steps" else [None]
        groups[effect.name] = [
            _group(group, effect, scale, model, document["estimator"])
            for group, scale in zip(fields["groups"], steps, strict=True)
        ]
    how = document["estimator"], document["converged"] is True
    weights = {criterion: float(weight) for criterion, weight in document["criterion_weights"].items()}
    _require(all(0 <= weight < np.inf for weight in weights.values()), "a weight is out of range")
    staff = _staff(document["staff"], {task for task, _ in items}) if document["staff"] else None
    record = Record(
        model, *how, groups, scales, items, stated, Curves(low, high, curves), name, weights, staff
    )
    severity = document.get("severity", {})
    severity = dict(zip(severity, _numbers(list(severity.values()), (len(severity),)).tolist(), strict=True))
    error = document.get("standard_error")
    return replace(
        record,
        lower_is_better=document.get("lower_is_better") is True,
        severity=severity,
        standard_error=None if error is None else float(_numbers(error, ())),
    )


def _staff(works: list[dict[str, Any]], tasks: set[str]) -> pl.DataFrame:
    rows = []
    for work in works:
        person, task, subset, *numbers, mark = (work[column] for column in STAFF_EVIDENCE)
        *numbers, number = _numbers([*numbers, 0 if mark is None else mark], (len(numbers) + 1,), np.inf)
        _require(0 <= subset < 2**31 and work["unit"] > 0, "a staff mark is out of range")
        rows.append((*_names([person, task], 2), int(subset), *numbers, None if mark is None else number))
    table = pl.DataFrame(rows, STAFF_EVIDENCE, orient="row")
    _require(table["mark"].count() and tasks <= set(table["task"]), "the staff's standard is incomplete")
    return table


def _model(document: dict[str, Any]) -> Model:
    effects = []
    for fields in document["effects"]:
        _require(
            fields["kind"] in ("location", "slope", "steps", "step_scale"), "an effect's kind is unknown"
        )
        facet, prior = _names(fields["facet"], len(fields["facet"])), prior_from(fields["prior"])
        effect = Effect(str(fields["name"]), fields["kind"], facet, prior, fields["centred"] is True)
        outliers = fields.get("outliers")
        switches: dict[str, Any] = {name: fields.get(name) is True for name in _SWITCHES}
        effects.append(
            replace(effect, outliers=outliers if outliers == "learned" else _share(outliers), **switches)
        )
        _require(_suits_its_kind(effects[-1], document["link"]), f"{effect.name} is of the wrong kind")
    smooth = document["smooth_scales"] is True
    model = Model(str(document["model"]), document["link"], tuple(effects), str(document["origin"]), smooth)
    sound = (
        model.link in ("cumulative", "adjacent")
        and len({effect.name for effect in effects}) == len(effects) <= _MOST_EFFECTS
        and len(model.of_kind("steps")) == 1
        and (effects[0].kind, effects[0].facet) in [("location", PERSON), ("location", WORK)]
    )
    _require(sound, "its effects do not make a model")
    return model


def _suits_its_kind(effect: Effect, link: str) -> bool:
    allowed = {
        "outliers": effect.kind == "location",
        "sections": effect.outliers == "learned" and effect.facet in (PERSON, WORK),
        "track_record": (effect.kind, effect.facet) == ("slope", RATER),
        "spaced": effect.kind == "steps",
    }
    return all(link == "cumulative" and allowed[name] for name in _added_fields(effect))


def _share(value: Any) -> float | None:
    _require(value is None or 0 < value < 1, "a share of outliers is out of range")
    return None if value is None else float(value)


def _scale(fields: dict[str, Any], items: list[Names], model: Model) -> Scale:
    scores = _numbers(fields["scores"], (len(fields["scores"]),), np.inf)
    scale = Scale(tuple(items), scores, _numbers(fields["cuts"], (len(scores) - 1,), MAX_CATEGORIES))
    plain = np.array_equal(scale.cuts, np.arange(len(scale.cuts)))
    spanning = plain or (model.link == "cumulative" and scale.cuts[0] == 0 and scale.cuts[-1] % 1 == 0)
    _require(
        spanning and (np.diff(scores) > 0).all() and (np.diff(scale.cuts) > 0).all(), "a scale is disordered"
    )
    return scale


def _group(
    fields: dict[str, Any], effect: Effect, scale: Scale | None, model: Model, estimator: str
) -> EffectLevels:
    levels, width = (
        [_names(level, len(effect.facet)) for level in fields["levels"]],
        scale.width if scale else 1,
    )
    values = _numbers(fields["values"] or np.empty((0, width)), (len(levels), width))
    errors = np.array(fields["errors"], float).reshape(values.shape)
    _require(len(set(levels)) == len(levels), f"{effect.name} has a level twice")
    _require(model.link == "adjacent" or (np.diff(values) >= 0).all(), "thresholds are out of order")
    _require(not (scale and effect.facet == ITEM) or set(levels) == set(scale.items), "items lack steps")
    if estimator == "jmle":
        return EffectLevels(levels, values, errors, None)
    mean = tuple(_numbers(fields["population"]["mean"], (width,)).tolist())
    population = Prior(mean=mean, mean_sd=0, sd=float(fields["population"]["sd"]))
    return EffectLevels(
        levels,
        values,
        errors,
        population,
        _share(fields["population"]["outliers"]) if effect.outliers else None,
    )


def _names(names: Any, count: int) -> Names:
    sound = isinstance(names, list) and len(names) == count and all(isinstance(name, str) for name in names)
    _require(sound, "a name is not text")
    return tuple(names)


def _numbers(values: Any, shape: tuple[int, ...], limit: float = _LARGEST) -> Floats:
    numbers = np.array(values, float)
    _require(
        numbers.shape == shape and (np.abs(numbers) < limit).all(), "numbers are missing or out of range"
    )
    return numbers


def _require(condition: Any, reason: str) -> None:
    if not condition:
        raise ValueError(reason)
