"""What a teacher can say about a class. Imports nothing heavy: `--help` needs it."""

from typing import TypedDict


class ClassOptions(TypedDict, total=False):
    """Options for a class.

    Parameters
    ----------
    staff
        A file of staff marks. They stand as their works' grades, and move the rest to the staff's standard.
    roster
        The class list, perhaps with the columns team, submitted and task. Everyone on it gets a row.
    team
        The column, in the roster or the ratings, that says who shares one work and one grade.
    criterion_weights
        What each criterion's points are multiplied by, such as "Method=2,Figures=0.5". The rest count once.
    time_for
        How many works you have time to mark yourself, for regrade.csv.
    pass_mark
        The lowest passing grade. Works that could fall on either side come early in regrade.csv.
    plan
        The plan.csv that says which reviews were assigned.
    reviews
        How many reviews each student owed on each task, where there is no plan.
    appeals
        A file of excluded reviews and overridden grades: person, task, rater, grade and reason.
    freeze
        The grades.csv that you released. Its grades stay, but for new appeals and staff marks.
    moodle
        Moodle's list of participants, to write moodle_import.csv.
    canvas
        Canvas's gradebook export, to fill in as canvas_import.csv.
    assignment
        The gradebook column to fill, or one for each task, such as "task1=Essay,task2=Report".
    out_of
        The full marks of your ratings, to rescale grades to Canvas's points.
    excel
        Also write the workbook grades.xlsx.
    """

    staff: str
    roster: str
    team: str
    criterion_weights: str
    time_for: int
    pass_mark: float
    plan: str
    reviews: int
    appeals: str
    freeze: str
    moodle: str
    canvas: str
    assignment: str
    out_of: float
    excel: bool
