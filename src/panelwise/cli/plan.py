"""`panelwise plan`."""

from pathlib import Path

import panelwise
from panelwise.cli.running import Output, run


def plan(
    roster: Path,
    /,
    *,
    reviews: int,
    tasks: str | None = None,
    common: int = 0,
    keep: Path | None = None,
    team: str | None = None,
    team_work: bool = False,
    repeat_pairs: bool = False,
    person: str | None = None,
    seed: int = 1,
    output: Output = Output(),
) -> int:
    """Say who reviews whom: evenly, connected, and with no self, teammate, mutual or repeated pairs.

    Parameters
    ----------
    roster
        The class list, perhaps with the columns team, submitted and task.
    reviews
        How many reviews each student gives on each task.
    tasks
        How many tasks there are, or their names with commas between.
    common
        How many more works, on each task, everyone reviews.
    keep
        An earlier plan.csv, to mend for late or missing work. What it assigned stays.
    team
        The roster's column of teams, if it is not headed team or group.
    team_work
        Each team hands in one work.
    repeat_pairs
        Let a student review the same person on several tasks, as a small class must.
    person
        The roster's column of ids.
    seed
        The seed for random numbers.
    """
    return run(
        lambda: panelwise.plan(
            roster,
            reviews=reviews,
            tasks=tasks,
            common=common,
            keep=keep,
            team=team,
            team_work=team_work,
            repeat_pairs=repeat_pairs,
            person=person,
            seed=seed,
        ),
        output,
    )
