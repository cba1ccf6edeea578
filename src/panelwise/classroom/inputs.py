"""All that the teacher said about the class, read and checked before anything is fitted."""

from dataclasses import dataclass, field, replace

import polars as pl

from panelwise.classroom.appeals import Appeals, joined, read_appeals, with_course_overrides
from panelwise.classroom.comments import read_decisions, screened_comments
from panelwise.classroom.course import LONE_TASK, REVIEWING_PARTS, CourseRules, course_rules, read_factors
from panelwise.classroom.members import Members, members, without
from panelwise.classroom.points import Weights, grade_ranges, item_ranges, named_weights, read_weights
from panelwise.classroom.release import Release, read_release
from panelwise.classroom.reviewing import read_plan
from panelwise.classroom.roster import Roster
from panelwise.classroom.sheets import REVIEW, WORK
from panelwise.classroom.staff import staff_totals
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.classroom import ClassOptions
from panelwise.options.declaration import Source
from panelwise.options.reading import FileOptions
from panelwise.tables.ratings import Ratings
from panelwise.tables.read import read_staff
from panelwise.tables.reading import Facet, Reading

# Points by which a mark may pass the raters' highest, on however short a scale.
_STAFF_LEEWAY = 10

NEEDS_WEIGHTS = Message(
    "course.needs_weights",
    "{--contribution} and {--missing-work} act on the course mark. Ask for one with {--task-weights}.",
)


@dataclass(frozen=True, eq=False)
class Classroom:
    options: ClassOptions
    members: Members
    """The students, and their works' ratings before any appeal."""
    ratings: Ratings
    """The ratings to fit."""
    weights: Weights
    items: pl.DataFrame
    """Each task and criterion's floor and ceiling."""
    ranges: pl.DataFrame
    """Each task's lowest and highest grade."""
    staff_marks: pl.DataFrame | None = None
    """Each staff-marked work's `mark`."""
    appeals: Appeals | None = None
    released: pl.DataFrame | None = None
    plan: pl.DataFrame | None = None
    comments: pl.DataFrame = field(default_factory=pl.DataFrame)
    """See `screened_comments`."""
    course: CourseRules | None = None
    readings: tuple[Reading, ...] = ()
    """How each side table was read."""

    @property
    def grade_range(self) -> tuple[float, float]:
        """Where a pass mark or a cut score may lie."""
        return min(0, *self.ranges["floor"]), max(self.ranges["ceiling"])


def read_class(ratings: Ratings, options: ClassOptions, saved_weights: Weights | None = None) -> Classroom:
    """Join the ratings with the roster, staff marks, appeals, release and plan."""
    if options.plan is not None and options.reviews is not None:
        raise InputError(
            Message(
                "class.plan_and_reviews",
                "{--plan} already says how many reviews each student owed. Leave out {--reviews}.",
            )
        )
    roster, readings = None, []
    if options.roster is not None:
        roster = Roster(options.roster, "roster", team=options.team, task=ratings.reading.columns.get("task"))
        readings.append(roster.sheet.reading)
    students = members(ratings, roster, options.team, options.team_tasks)
    given = saved_weights if options.criterion_weights is None else options.criterion_weights
    usual = ratings.course.weights if ratings.course else {}
    weights = read_weights(given, students.ratings) if given else usual
    items = item_ranges(students.ratings)
    room = Classroom(options, students, students.ratings, weights, items, grade_ranges(items, weights))
    _check_pass_mark(room)
    if options.staff is not None:
        marks, reading = _read_staff(options.staff, room, ratings.facet("person").names)
        room, readings = replace(room, staff_marks=marks), [*readings, reading]
    if options.appeals is not None:
        appeals = read_appeals(options.appeals, students, room.ranges)
        room, readings = replace(room, appeals=appeals), [*readings, appeals.reading]
    if ratings.course and ratings.course.overrides:
        room = replace(room, appeals=with_course_overrides(room.appeals, students, room.ranges))
    if options.freeze is not None:
        release = read_release(options.freeze, students, listed=roster is not None)
        room, readings = _with_release(room, release), [*readings, release.reading]
    if room.appeals and len(room.appeals.exclusions):
        reason = Message("dropped.appealed", "excluded in the appeals file")
        room = replace(room, ratings=without(room.ratings, room.appeals.exclusions, reason))
    if options.plan is not None:
        plan, reading = read_plan(options.plan, students)
        room, readings = replace(room, plan=plan), [*readings, reading]
    elif options.reviews is None and students.ratings.allocations is not None:
        plan = students.authored(students.ratings.allocations).group_by(REVIEW).agg(pl.col("done").any())
        room = replace(room, plan=plan)
    comments = screened_comments(students, room.appeals.exclusions if room.appeals else None)
    if options.withhold is not None:
        comments, reading = read_decisions(options.withhold, comments, students)
        readings.append(reading)
    course, course_readings = _read_course(room)
    return replace(room, comments=comments, course=course, readings=(*readings, *course_readings))


def _with_release(room: Classroom, release: Release) -> Classroom:
    """The release's staff marks and exclusions hold, beside any new ones."""
    if len(release.marks):
        marks = [release.marks] if room.staff_marks is None else [room.staff_marks, release.marks]
        room = replace(room, staff_marks=pl.concat(marks).unique(WORK, keep="first").sort(WORK))
    if len(release.exclusions):
        room = replace(room, appeals=joined(room.appeals, release.exclusions))
    return replace(room, released=release.grades)


def _read_course(room: Classroom) -> tuple[CourseRules | None, list[Reading]]:
    options = room.options
    if options.task_weights is None:
        if options.contribution is not None or options.missing_work != "leave":
            raise InputError(NEEDS_WEIGHTS)
        return None, []
    tasks = room.ranges["task"].to_list()
    weights = named_weights(
        "task_weights",
        options.task_weights,
        [task or LONE_TASK for task in tasks] + list(REVIEWING_PARTS),
        "task",
    )
    if tasks == [""] and LONE_TASK in weights:
        weights = {"": weights.pop(LONE_TASK)} | weights
    if options.contribution is None:
        return course_rules(weights, options.missing_work, None, room.items), []
    factors, reading = read_factors(options.contribution, room.members)
    return course_rules(weights, options.missing_work, factors, room.items), [reading]


def _read_staff(source: Source, room: Classroom, rated: list[str]) -> tuple[pl.DataFrame, Reading]:
    # Staff often mark the works that nobody reviewed, so every name in the class is a known one.
    everyone = Facet.of(pl.Series([*room.members.names, *rated]))
    like = replace(room.ratings).with_facets({"person": everyone})
    marks = read_staff(source, like, room.options if isinstance(room.options, FileOptions) else None)
    unknown = set(marks.facet("person").names).difference(everyone.names)
    if unknown and room.options.roster is not None:
        raise InputError(
            Message(
                "class.staff_strangers",
                "{file} marks {names:list}, whom the roster does not list. Write the ids as they are in the "
                "ratings.",
                file=marks.reading.name,
                names=sorted(unknown),
            )
        )
    totals = staff_totals(marks, room.items, room.weights, room.members.authored(marks.table))
    # The reader knows only each criterion's widest scale, which may be another task's.
    limit = pl.max_horizontal(2 * pl.col("ceiling"), pl.col("ceiling") + _STAFF_LEEWAY)
    slips = totals.join(room.ranges, "task").filter(pl.col("mark") > limit).sort("person", "task")
    if len(slips):
        raise InputError(
            Message(
                "class.staff_slip",
                "{file} gives {person:quoted} {mark:g} on {task:quoted}, where the raters' scores end at "
                "{ceiling:g}. Correct it, or state the scale with {--scale}.",
                file=marks.reading.name,
                **slips.row(0, named=True),
            )
        )
    return totals, marks.reading


def _check_pass_mark(room: Classroom) -> None:
    pass_mark, (least, high) = room.options.pass_mark, room.grade_range
    if pass_mark is not None and not least <= pass_mark <= high:
        raise InputError(
            Message(
                "class.pass_mark_outside",
                "{--pass-mark} {mark:g} is outside the grades' range, {low:g} to {high:g}. Give it in "
                "points.",
                mark=pass_mark,
                low=min(room.ranges["floor"]),
                high=high,
            )
        )
