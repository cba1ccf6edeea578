"""A plan of reviews over all tasks, from a roster and perhaps an earlier plan."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace

import polars as pl

from panelwise.classroom.assignment import Pair, Task, assign, links, mend, round_a_circle
from panelwise.classroom.roster import Roster
from panelwise.classroom.sheets import Sheet
from panelwise.errors import InputError
from panelwise.tables.text import counted, id_key, quoted, yes_no


@dataclass
class Round:
    """One task, with its names and its pairs."""

    name: str
    task: Task
    work_names: list[str]
    pairs: list[Pair] = field(default_factory=list)
    common: list[Pair] = field(default_factory=list)
    """The further reviews of the works that everyone marks."""
    kept: frozenset[Pair] = frozenset()

    @property
    def where(self) -> str:
        return f"On {quoted(self.name)}"


def rounds_of(roster: Roster, labels: list[str], tasks: list[str], *, team_work: bool) -> list[Round]:
    """Each task's teams and the works that were handed in."""
    rows = pl.DataFrame([roster.student, roster.column("task"), roster.column("team"), roster.submitted])
    # One group for the whole class is a section, not a team.
    if rows["team"].n_unique() == 1:
        if team_work:
            raise roster.sheet.error(
                "--team-work needs a column of teams. Head it team, or name it with --team."
            )
        rows = rows.with_columns(team=pl.lit(None, pl.String))
    usual = dict(rows.sort("team", descending=True).select("student", "team").rows())
    keys = {name: id_key(name) for name in rows["task"].drop_nulls().unique()}
    rounds = []
    for name in tasks:
        here = rows.filter(
            pl.col("task").is_null()
            | pl.col("task").is_in([task for task in keys if keys[task] == id_key(name)])
        )
        team = usual | dict(here.drop_nulls("team").select("student", "team").rows())
        # The flag keeps a team called 7 apart from student 7, who has none.
        units = [(team[at] or label, team[at] is None) for at, label in enumerate(labels)]
        number = {unit: at for at, unit in enumerate(sorted(set(units)))}
        teams = [number[unit] for unit in units]
        absent = set(here.filter(~pl.col("submitted"))["student"])
        works = sorted({teams[at] if team_work else at for at in range(len(labels)) if at not in absent})
        work_names = [unit for unit, _ in number] if team_work else labels
        if len(set(work_names)) < len(work_names):
            raise roster.sheet.error("a team has the name of a student with no team. Rename the team.")
        rounds.append(Round(name, Task(teams, works, team_work), work_names))
    return rounds


def take_over(rounds: list[Round], earlier: Sheet, labels: list[str]) -> int:
    """Put an earlier plan's pairs in the rounds. Return how many have lost their work or their rater."""
    table = earlier.table.with_columns(
        earlier.spelled("rater", labels),
        earlier.spelled("person", {name for one in rounds for name in one.work_names}),
        earlier.tasks([one.name for one in rounds]),
    )
    earlier.refuse(table["task"].is_null(), "say which task this review is for.", "task")
    student, total = {label: at for at, label in enumerate(labels)}, 0
    for one in rounds:
        work = {one.work_names[at]: at for at in one.task.works}
        rows = table.filter(task=one.name).select("rater", "person", "common").unique().sort(pl.all()).rows()
        total += len(rows)
        for rater, person, common in rows:
            if rater in student and person in work:
                (one.common if yes_no(common or "") else one.pairs).append((student[rater], work[person]))
        one.kept = frozenset([*one.pairs, *one.common])
    if not (kept := sum(len(one.kept) for one in rounds)):
        raise earlier.error(
            "none of its reviews fits this roster. Give the same ids, and --team-work if you did."
        )
    return total - kept


def fill(rounds: list[Round], reviews: int, common: int, seed: int, *, repeat_pairs: bool) -> None:
    """Give every round its pairs, keeping those that it has."""
    dice = random.Random(seed)
    for one in rounds:
        _refuse_the_impossible(one, reviews, common, 1 if repeat_pairs else len(rounds))
    for one in [one for one in rounds if one.kept]:
        task = replace(one.task, barred=() if repeat_pairs else _pairs_elsewhere(one, rounds))
        one.pairs += mend(task, one.pairs, reviews, one.common, dice)
    fresh = [one for one in rounds if not one.kept]
    # Best of all, nobody reviews on one task someone who reviews them on another.
    standards = ["never mutual"] * _is_roomy(rounds, reviews) + ["new"] + ["any"] * repeat_pairs
    if not any(_try(fresh, rounds, reviews, standard, dice) for standard in standards):
        cure = "" if repeat_pairs or len(rounds) == 1 else ", or allow --repeat-pairs"
        raise InputError(
            f"No even plan with {counted(reviews, 'review')} each was found: the teams and the rule against "
            f"mutual pairs leave too few choices. Ask for fewer --reviews{cure}."
        )
    for one in rounds:
        _add_common(one, common, dice)
        if (one.kept and reviews > 1) or one.common:
            task = replace(one.task, barred=() if repeat_pairs else _pairs_elsewhere(one, rounds))
            one.pairs += links(task, one.pairs + one.common)


def _try(fresh: list[Round], rounds: list[Round], reviews: int, standard: str, dice: random.Random) -> bool:
    for one in fresh:
        one.pairs = []
    for one in fresh:
        barred = set() if standard == "any" else _pairs_elsewhere(one, rounds)
        if standard == "never mutual":
            barred |= {(work, rater) for rater, work in barred}
        one.pairs = assign(replace(one.task, barred=barred), reviews, dice) or []
        if not one.pairs:
            break
    else:
        return True
    task = fresh[0].task
    is_plain = all(one.task == task and not one.kept for one in rounds) and not task.team_work
    if is_plain and len(task.works) == len(task.teams) and standard != "never mutual":
        circles = round_a_circle(task.teams, reviews, 1 if standard == "any" else len(rounds), dice) or []
        for turn, one in enumerate(rounds if circles else []):
            one.pairs = circles[turn % len(circles)]
        return bool(circles)
    return False


def _pairs_elsewhere(one: Round, rounds: list[Round]) -> set[Pair]:
    """The other tasks' pairs, with works numbered as in this one: teams may change between tasks."""
    number = {name: at for at, name in enumerate(one.work_names)}
    return {
        (rater, number[other.work_names[work]])
        for other in rounds
        if other is not one
        for rater, work in other.pairs
        if other.work_names[work] in number
    }


def _is_roomy(rounds: list[Round], reviews: int) -> bool:
    task = rounds[0].task
    others = len(task.teams) - max(Counter(task.teams).values())
    return len(rounds) > 1 and not task.team_work and 2 * reviews * len(rounds) < others


def _refuse_the_impossible(one: Round, reviews: int, common: int, tasks: int) -> None:
    task, students = one.task, len(one.task.teams)
    works, sizes = Counter(map(task.team_of, task.works)), Counter(task.teams)
    most = max(works.values(), default=0)
    besides = "their own and their teammates'" if most > 1 else "their own"
    if reviews + common > len(task.works) - most:
        raise InputError(
            f"{one.where}, some students have only {counted(len(task.works) - most, 'work')} to review "
            f"besides {besides}, and you asked for {reviews + common}. Ask for fewer."
        )
    if not task.team_work:
        authors = len(task.works)
        # Each two authors from different teams can have one review between them.
        couples = (authors**2 - sum(count**2 for count in works.values())) // 2
        if authors * reviews > couples:
            raise InputError(
                f"{one.where}, {counted(reviews, 'review')} each among {counted(authors, 'author')} would "
                f"make some review each other. Without mutual pairs there is room for {couples // authors} "
                "each."
            )
        if (choices := students - max(sizes.values())) < reviews * tasks:
            raise InputError(
                f"{counted(tasks, 'task')} of {counted(reviews, 'review')} need {reviews * tasks} different "
                f"people for each student, and some have only {choices}. Ask for fewer, or allow "
                "--repeat-pairs."
            )
    elif len(sizes) - 1 < reviews * tasks:
        raise InputError(
            f"{counted(tasks, 'task')} of {counted(reviews, 'review')} need {reviews * tasks} other teams, "
            f"and there are {len(sizes) - 1}. Ask for fewer, or allow --repeat-pairs."
        )
    each = students * reviews // len(task.works)
    for team, count in works.items():
        if count * each > (students - sizes[team]) * min(reviews, count):
            raise InputError(
                f"{one.where}, a team of {sizes[team]} needs {counted(count * each, 'review')} from the "
                f"other {counted(students - sizes[team], 'student')}, who cannot give so many. Split the "
                "team, or leave the column of teams out of the roster."
            )


def _add_common(one: Round, count: int, dice: random.Random) -> None:
    """Everyone who may reviews these works too. They are no part of the rule that pairs are new."""
    works = sorted({work for _, work in one.common})
    others = sorted(set(one.task.works).difference(works))
    chosen = {*one.pairs, *one.common}
    for work in works + dice.sample(others, max(count - len(works), 0)):
        for rater in range(len(one.task.teams)):
            if one.task.allows(rater, work, chosen):
                chosen.add((rater, work))
                one.common.append((rater, work))
