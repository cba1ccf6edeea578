"""Each person's mean over the tasks, from their works' grades, and its correction by staff marks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from panelwise.arrays import Floats, Integers
from panelwise.ranking.regression import CoefficientGroup, Spread, balanced_normals, regress

# The SDs are in units of the spread of the works' grades or marks. The marks soon outweigh them.
_NOISE, _OFFSET, _TASK = Spread(0.6, 0.7), Spread(0.3, 1.0), Spread(0.25, 0.7)
_NOISE_WITHIN = Spread(0.8, 0.7)
# These are weights: of the grade, of the person's mean grade, and of a rater's departure from the grade.
_SLOPE, _BETWEEN, _TRUST = Spread(0.5), Spread(0.45, 0.6), Spread(0.15, 0.6)
# For raters who have nothing to do with the staff: their weights, the persons' offsets, and the chance.
_IDLE, _LEVEL, _UNRELATED = Spread(0.01), Spread(1.0, 0.7), 1 / 3
# A person's worst works lie about 2.5 of the rest's SDs below them. The 90% interval then reaches that far.
_FAILED = 1.5
_TASKS_AT_ONCE = 4096


@dataclass(frozen=True)
class Works:
    """The works that were graded. A person may lack some tasks."""

    person: Integers
    task: Integers
    grade: Floats
    variance: Floats
    """The grade's posterior variance."""
    departures: Floats
    """Works × raters of how far a rater's total is above what the grade leads one to expect, or 0."""
    floor: float
    ceiling: float
    """The lowest and highest mean over the tasks."""

    @property
    def persons(self) -> int:
        return int(self.person.max()) + 1

    @property
    def tasks(self) -> int:
        return int(self.task.max()) + 1

    @property
    def counts(self) -> Integers:
        return np.bincount(self.person)

    def means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.person, values) / self.counts)


@dataclass(frozen=True)
class Means:
    """Persons × draws of the mean over these tasks and over new ones."""

    these: Floats
    new: Floats | None
    noise: Floats
    """The variance of one further mark of each person, about their mean."""
    doubt: Floats
    """The variance of the part of each person's mean that marks would settle."""
    weights: Floats | None = None
    """With marks, the weight of the grade and then of each rater's departure."""


@dataclass(frozen=True)
class _Additive:
    """Values as a person's level, a task's effect and a remainder."""

    levels: Floats
    effects: Floats
    remainders: Floats
    variance: float
    """Of a remainder."""

    @classmethod
    def of(cls, works: Works, values: Floats) -> "_Additive":
        """Tasks are compared only within persons, so that a track of strong papers does not look easy."""
        from scipy.sparse.linalg import LinearOperator, cg

        def by_task(values: Floats) -> Floats:
            return np.asarray(np.bincount(works.task, values - works.means(values)[works.person]), float)

        shape = works.tasks, works.tasks
        normal = LinearOperator(
            shape, lambda effects: by_task(effects[works.task]) + 1e-6 * effects, dtype=float
        )
        effects = cg(normal, by_task(values), rtol=1e-8, atol=1e-10)[0]
        effects -= effects.mean()
        levels = works.means(values - effects[works.task])
        remainders = values - levels[works.person] - effects[works.task]
        free = len(values) - works.persons - works.tasks + 1
        return cls(levels, effects, remainders, float(remainders @ remainders / free) if free > 0 else 0.0)


def mean_grades(works: Works, own: Floats, generator: np.random.Generator) -> Means:
    """`own` is persons × draws of the mean over each person's own works."""
    parts, counts = _Additive.of(works, works.grade), works.counts
    hidden = works.means(works.variance)
    lacking = (parts.variance + hidden) * (1 / counts - 1 / works.tasks) * (counts.max() > 1)
    these = (
        own + (parts.levels - works.means(works.grade))[:, None] + _noise(lacking, own.shape[1], generator)
    )
    new = None
    if counts.max() > 1:
        new = these + _other_tasks(works, parts, own.shape[1], generator)
        new += _noise(hidden / works.tasks, own.shape[1], generator)
    unit = _unit(works, np.full(len(works.grade), np.nan))
    noise = (_NOISE.usual * unit) ** 2 + hidden
    doubt = these.var(axis=1) + (_OFFSET.usual * unit) ** 2
    return Means(_on_scale(works, these), None if new is None else _on_scale(works, new), noise, doubt)


def mean_marks(works: Works, marks: Floats, draws: int, generator: np.random.Generator) -> Means:
    """The mean of the marks that staff would give. `marks` is NaN for a work that they did not mark.

    A mark is a level, plus weights times the grade, the person's mean grade and each rater's departure,
    plus offsets for the person and the task. The person's mean has a weight of its own because raters may
    tell persons apart better, or worse, than they tell one person's works apart.
    """
    from scipy import sparse

    marked, parts, counts = np.flatnonzero(~np.isnan(marks)), _Additive.of(works, works.grade), works.counts
    repeated, unit, centre = counts.max() > 1, _unit(works, marks), works.grade.mean()
    # Where persons differ greatly, the whole spread says little of how one person's works do.
    within = _unit(works, marks, parts.levels) if repeated else unit
    between = (parts.levels - parts.levels.mean()) * repeated
    features = np.column_stack(
        [np.ones(len(marks)), works.grade - centre, between[works.person], works.departures]
    )
    # A work whose grade is less sure is also further from its mark.
    spread = (1 + works.variance / max(works.variance.mean(), 1e-12)) / 2
    offset, owner = np.unique(works.person[marked], return_inverse=True)
    tasks, task = np.unique(works.task[marked], return_inverse=True)
    owners = sparse.csr_array((np.ones(len(marked)), (owner, np.arange(len(marked)))))
    blocks = [
        CoefficientGroup(1, Spread(3 * unit)),
        CoefficientGroup(1, _SLOPE, mean=1),
        CoefficientGroup(1, _BETWEEN),
        CoefficientGroup(works.departures.shape[1], _TRUST),
        CoefficientGroup(len(offset) if repeated else 0, _scaled(_OFFSET, unit)),
    ]
    design = sparse.hstack([sparse.csr_array(features[marked]), owners.T[:, : blocks[-1].size]], format="csr")
    groups = (task, _scaled(_TASK, within)) if repeated else None
    # Raters may also have nothing to do with the staff. Persons then differ by their offsets alone, which
    # can be put to the test only if most of them have marks.
    idle = [CoefficientGroup(block.size, _IDLE) for block in blocks[1:-1]]
    unrelated = [blocks[0], *idle, CoefficientGroup(blocks[-1].size, _scaled(_LEVEL, unit))]
    fit = regress(
        design,
        marks[marked] - centre,
        1 / spread[marked],
        blocks,
        _scaled(_NOISE_WITHIN if repeated else _NOISE, within),
        draws,
        generator,
        groups,
        (unrelated, _UNRELATED) if repeated and 2 * len(offset) > works.persons else None,
    )

    weights, offsets = np.concatenate(fit.coefficients[:-1]), np.zeros((works.persons, draws))
    if repeated:
        offsets = fit.spreads[-1] * balanced_normals(generator, *offsets.shape)
        offsets[offset] = fit.coefficients[-1]
    typical = np.column_stack([works.means(column) for column in features.T])
    typical[:, 1] = parts.levels - centre
    level = centre + typical @ weights + offsets
    # A mark stands: it replaces its work's prediction, and leaves that work no noise.
    given = np.bincount(owner)
    surprise = (owners @ (marks[marked] - centre))[:, None] - (owners @ features[marked]) @ weights
    surprise -= given[:, None] * offsets[offset]
    noise = works.means(spread)[:, None] * fit.noise**2
    total = works.tasks if repeated else 1
    unmarked = total - np.bincount(works.person[marked], minlength=works.persons)
    these = level + np.sqrt(noise * unmarked[:, None]) / total * balanced_normals(generator, *level.shape)
    these[offset] += surprise / total
    if repeated:
        by_task = sparse.csr_array((np.ones(len(marked)), (owner, task))) @ fit.groups
        unseen = np.sqrt(works.tasks - len(tasks)) * fit.group_spread * generator.standard_normal(draws)
        these += (fit.groups.sum(axis=0) + unseen) / total
        these[offset] -= by_task / total
        lacking = _noise(parts.variance * (1 / counts - 1 / total), draws, generator) * weights[1]
        these += lacking
        predicted = _Additive.of(works, features @ weights.mean(axis=1))
        new = level + lacking + _other_tasks(works, predicted, draws, generator)
        new = _on_scale(works, new + (these.mean(axis=1) - new.mean(axis=1))[:, None])
    trust = np.delete(weights.mean(axis=1), [0, 2])
    doubt = (these - these.mean(axis=0) * repeated).var(axis=1)
    return Means(_on_scale(works, these), new if repeated else None, noise.mean(axis=1), doubt, trust)


def with_unseen(
    means: Means, works: Works, leaning: Floats, failed: Floats, generator: np.random.Generator
) -> Means:
    """Add two errors that no number of tasks averages out.

    `leaning` is the variance for resting on these few raters. `failed` is the share of each person's works
    that could not be scored, negative where lower is better. As likely as not, those were the worse ones.
    """
    if not (leaning.any() or failed.any()):
        return means
    draws, spread = (
        means.these.shape[1],
        np.sqrt(_Additive.of(works, works.grade).variance + works.variance.mean()),
    )
    worse = np.maximum(_noise(np.full(len(failed), (_FAILED * spread) ** 2), draws, generator), 0)
    errors = generator.permuted(_noise(leaning, draws, generator) - failed[:, None] * worse, axis=1)
    new = None if means.new is None else _on_scale(works, means.new + errors)
    return replace(means, these=_on_scale(works, means.these + errors), new=new, doubt=means.doubt + leaning)


def _other_tasks(works: Works, parts: _Additive, draws: int, generator: np.random.Generator) -> Floats:
    """Draws of how far the means over endless tasks are from those over these, as in a paired t interval."""
    from scipy import sparse

    count = works.tasks
    # Those who lack tasks have had that doubt added already, so their remainders are scaled up to all.
    scaled = parts.remainders * np.sqrt(count / works.counts)[works.person]
    remainders: Any = sparse.csc_array((scaled, (works.person, works.task)))
    total = np.zeros((works.persons, draws // 2))
    for start in range(0, count, _TASKS_AT_ONCE):
        part = slice(start, start + _TASKS_AT_ONCE)
        normals = generator.standard_normal((len(parts.effects[part]), draws // 2))
        total += remainders[:, part] @ normals + parts.effects[part] @ normals
    total /= np.sqrt(count * generator.chisquare(count - 1, draws // 2))
    return np.concatenate([total, -total], axis=1)


def _noise(variances: Floats, draws: int, generator: np.random.Generator) -> Floats:
    return np.sqrt(np.maximum(variances, 0))[:, None] * balanced_normals(generator, len(variances), draws)


def _unit(works: Works, marks: Floats, levels: Floats | None = None) -> float:
    """The spread of the marks, where the grades' spread counts as four more of them.

    With the persons' `levels`, it is the spread within a person.
    """
    marked = ~np.isnan(marks)
    grades = works.grade if levels is None else works.grade - levels[works.person]
    owner = np.unique(works.person[marked] * (levels is not None), return_inverse=True)[1]
    means = np.bincount(owner, marks[marked]) / np.bincount(owner)
    squares = 4 * (grades.var() + works.variance.mean()) + np.sum((marks[marked] - means[owner]) ** 2)
    free = 4 + len(owner) - len(means)
    return float(max(np.sqrt(squares / free), (works.ceiling - works.floor) / 50, 1e-6))


def _scaled(spread: Spread, unit: float) -> Spread:
    return Spread(spread.usual * unit, spread.doubt)


def _on_scale(works: Works, draws: Floats) -> Floats:
    return np.clip(draws, works.floor, works.ceiling)
