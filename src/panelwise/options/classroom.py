"""What a teacher can say about a class."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from panelwise.messages import Message
from panelwise.options.common import SeedOptions
from panelwise.options.declaration import Option, Options, Source
from panelwise.options.reading import RatingOptions

CriterionWeights = Annotated[
    str | Mapping[str, float] | None,
    Option(
        "Weights of the criteria",
        'What each criterion\'s points are multiplied by, such as "Method=2,Figures=0.5". The rest '
        "count once.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class ClassOptions(Options):
    """For the class whose ratings are graded."""

    title = Message("options.class", "The class")

    staff: Annotated[
        Source | None,
        Option(
            "Your own marks",
            "A file of staff marks. They stand as their works' grades, and move the rest to the staff's "
            "standard.",
            names="file",
        ),
    ] = None
    roster: Annotated[
        Source | None,
        Option(
            "Class list",
            "The class list, perhaps with the columns team, submitted and task. Everyone on it gets a row.",
            names="file",
        ),
    ] = None
    team: Annotated[
        str | None,
        Option(
            "Column of teams",
            "The column, in the roster or the ratings, that says who shares one work and one grade.",
        ),
    ] = None
    team_tasks: Annotated[
        Sequence[str],
        Option(
            "Team tasks",
            "The tasks on which a team shares one grade, where the ratings name its members and other tasks "
            "are individual.",
        ),
    ] = ()
    criterion_weights: CriterionWeights = None
    time_for: Annotated[
        int | None,
        Option(
            "Works you can mark yourself",
            "How many works to suggest for your own marking.",
            above=0,
        ),
    ] = None
    pass_mark: Annotated[
        float | None,
        Option(
            "Pass mark",
            "The lowest passing grade. Works that could fall on either side are suggested first for marking.",
        ),
    ] = None
    plan: Annotated[
        Source | None,
        Option("Review plan", "The plan.csv that says which reviews were assigned.", names="file"),
    ] = None
    reviews: Annotated[
        int | None,
        Option(
            "Reviews owed",
            "How many reviews each student owed on each task, where there is no plan.",
            above=0,
        ),
    ] = None
    appeals: Annotated[
        Source | None,
        Option(
            "Appeals",
            "A file of excluded reviews and overridden grades: person, task, rater, grade and reason.",
            names="file",
        ),
    ] = None
    freeze: Annotated[
        Source | None,
        Option(
            "Released grades",
            "The grades.csv that you released. Its grades stay, but for new appeals and staff marks, and its "
            "marks, weights, teams and model still hold.",
            names="file",
        ),
    ] = None
    withhold: Annotated[
        Source | None,
        Option(
            "Comments to withhold",
            "Your copy of comments.csv. Its column withheld says which comments students do not see, and its "
            "wording is what they do.",
            names="file",
        ),
    ] = None
    task_weights: Annotated[
        str | Mapping[str, float] | None,
        Option(
            "Weights for a course mark",
            'Each part of the course mark, such as "Essay=40,Project=50,reviewing=10". '
            '"review quality" may be a part too.',
        ),
    ] = None
    missing_work: Annotated[
        Literal["leave", "zero", "excuse"],
        Option(
            "Missing work",
            "In the course mark: leave the mark empty, count work that was not handed in as zero, or excuse "
            "what is missing.",
        ),
    ] = "leave"
    contribution: Annotated[
        Source | None,
        Option(
            "Contribution factors",
            "The contribution.csv whose factors multiply each team's grade in the course mark.",
            names="file",
        ),
    ] = None


@dataclass(frozen=True)
class ContributionOptions(RatingOptions):
    """Turn team members' ratings of each other into a factor on their team's mark."""

    ratings: Annotated[
        Source,
        Option(
            "Ratings", "The file in which members rate their teammates, and perhaps themselves.", names="file"
        ),
    ]
    _: KW_ONLY
    roster: Annotated[
        Source | None,
        Option(
            "Class list",
            "The class list, with each student's team. Without it, the ratings need a column of teams.",
            names="file",
        ),
    ] = None
    team: Annotated[
        str | None, Option("Column of teams", "The column of teams, if it is not headed team or group.")
    ] = None
    team_grades: Annotated[
        Source | None,
        Option("Teams' grades", "A file of team and grade, or a grades.csv from panelwise.", names="file"),
    ] = None
    method: Annotated[
        Literal["auto", "webpa"],
        Option("Method", "By default nobody's own ratings move their factor. In WebPA's formula they do."),
    ] = "auto"
    factor_weight: Annotated[
        float,
        Option(
            "Weight of contribution",
            "The share of the team's mark that depends on contribution, from 0 to 1.",
            least=0,
            most=1,
        ),
    ] = 1.0
    cap: Annotated[
        float | None,
        Option("Highest factor", "The highest factor. It is 1.5 by default, and WebPA has none.", least=1),
    ] = None
    out_of: Annotated[
        float | None,
        Option("Full marks", "The full marks of the teams' grades, which no grade may pass.", above=0),
    ] = None


@dataclass(frozen=True)
class PlanOptions(SeedOptions):
    """Say who reviews whom: evenly, connected, and with no self, teammate, mutual or repeated pairs."""

    roster: Annotated[
        Source,
        Option(
            "Class list", "The class list, perhaps with the columns team, submitted and task.", names="file"
        ),
    ]
    reviews: Annotated[
        int | None,
        Option(
            "Reviews",
            "How many reviews each student gives on each task, or each work gets from a panel. A mended plan "
            "keeps its number.",
            above=0,
        ),
    ] = None
    _: KW_ONLY
    tasks: Annotated[
        str | int | Sequence[str] | None,
        Option("Tasks", "How many tasks there are, or their names with commas between."),
    ] = None
    pairs: Annotated[
        bool,
        Option(
            "Compare pairs", "Plan {--reviews} comparisons of two works for each rater, for {panelwise rank}."
        ),
    ] = False
    common: Annotated[
        int,
        Option(
            "Works that everyone reviews", "How many more works, on each task, everyone reviews.", least=0
        ),
    ] = 0
    keep: Annotated[
        Source | None,
        Option(
            "Earlier plan",
            "An earlier plan.csv, to mend for late or missing work. What it assigned stays.",
            names="file",
        ),
    ] = None
    team: Annotated[
        str | None,
        Option(
            "Column of teams",
            "The roster's column of teams, if it is not headed team or group.",
            names="column",
        ),
    ] = None
    team_work: Annotated[bool, Option("Each team hands in one work", "Each team hands in one work.")] = False
    team_tasks: Annotated[
        Sequence[str],
        Option(
            "Team tasks", "The tasks on which each team hands in one work, where the others are individual."
        ),
    ] = ()
    within_teams: Annotated[
        bool, Option("Rate teammates", "Have each student rate their own team's members, for contribution.")
    ] = False
    raters: Annotated[
        Source | None,
        Option(
            "Separate panel",
            "A list of the examiners or committee members who rate, perhaps with the columns conflicts and "
            "team.",
            names="file",
        ),
    ] = None
    repeat_pairs: Annotated[
        bool,
        Option(
            "Allow repeated pairs",
            "Let a student review the same person on several tasks, as a small class must.",
        ),
    ] = False
    person: Annotated[str | None, Option("Column of ids", "The roster's column of ids.", names="column")] = (
        None
    )
