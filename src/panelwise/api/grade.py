"""`grade`: ratings to fair grades."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from panelwise.api.compare import compare_models
from panelwise.api.from_project import reads_projects
from panelwise.api.groups import Groups, groupable, run_groups, side_tables
from panelwise.api.result import Result
from panelwise.classroom.comments import feedback_texts
from panelwise.classroom.course import course_marks
from panelwise.classroom.final import final_grades
from panelwise.classroom.fit_warnings import fit_warnings
from panelwise.classroom.inputs import read_class
from panelwise.classroom.release import as_released
from panelwise.classroom.review_checks import check_reviews, compare_reviews
from panelwise.memory import trim
from panelwise.messages import Message
from panelwise.options.declaration import part, takes
from panelwise.options.ratings import MODELS, GradeOptions, ModelOptions
from panelwise.options.reading import RatingOptions
from panelwise.options.study import StudyOptions
from panelwise.ratings.comparison.choice import Priors
from panelwise.ratings.declaration import ITEM, WORK
from panelwise.ratings.diagnostics.diagnosis import Diagnosis
from panelwise.ratings.estimation import ModelInputs, estimate, read_model
from panelwise.ratings.linking.file import FILE_NAME, to_json
from panelwise.ratings.linking.saved import Record
from panelwise.ratings.periods import reading_options, with_time_as_facet
from panelwise.ratings.study.rater_study import study_raters
from panelwise.ratings.study.request import plan_study
from panelwise.report.files import Content
from panelwise.report.gradebooks import Gradebook, HandBack, read_gradebooks
from panelwise.report.terminal import grade as terminal
from panelwise.report.workbook import workbook
from panelwise.results.grade import GradeResult
from panelwise.tables.read import read_ratings
from panelwise.tables.splitting import Split

# These tables name persons, whose ids hold only within a group.
_DIVIDED = ("staff", "roster", "plan", "appeals", "freeze", "withhold", "contribution")
# A gradebook may list anyone.
_SHARED = ("moodle", "canvas")
# Hints of favours stay out: a workbook gets passed around.
_SHEETS = ("grades", "course", "regrade", "reviewing", "persons", "raters", "tasks", "dropped")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grading(GradeResult, Result):
    gradebooks: list[Gradebook]
    hand_back: HandBack
    excel: bool

    def __str__(self) -> str:
        return terminal.text(self)

    def what_to_open(self) -> Message | None:
        return terminal.what_to_open(self) if self.summary["converged"] else None

    def warnings(self) -> list[Message]:
        warnings = super().warnings()
        for book in self.gradebooks:
            warnings += [
                *(warning for reading in book.readings for warning in reading.warnings),
                *book.warnings,
            ]
        if self.gradebooks and not self.estimates.summary()["converged"]:
            warnings.append(
                Message(
                    "grade.no_import_file", "No file for Moodle or Canvas is written until the fit converges."
                )
            )
        return warnings

    def workbook(self) -> bytes:
        """The main tables as an Excel workbook."""
        tables = self.tables() | {"dropped": self.reading.dropped}
        return workbook({name: tables[name] for name in _SHEETS if name in tables})

    def _saved_fit(self) -> dict[str, Content]:
        # A saved fit has categories for each item, and cannot hold a rater's own.
        if self.estimates.design.scale_facet != ITEM:
            return {}
        weights, staff = dict(self.classroom.weights), self.final.staff_evidence
        return {FILE_NAME: to_json(replace(Record.of(self.estimates), weights=weights, staff=staff))}

    def _files(self, report: bool) -> dict[str, Content]:
        # The saved fit, the diagnostics and the report each need much memory, so they take turns.
        saved = self._saved_fit()
        self.tables()
        converged = self.summary["converged"]
        if not self.study:
            self.diagnosis.drop_residuals()
        files = super()._files(report) | saved
        trim()
        # An import file goes to students as it is, with no room for a warning.
        for book in self.gradebooks if converged else ():
            files[book.file_name] = book.file(self.hand_back)
        if self.excel:
            files["grades.xlsx"] = self.workbook()
        return files


@groupable
@takes(GradeOptions)
@reads_projects
def grade(options: GradeOptions) -> Grading | Groups:
    """
    Returns
    -------
    The tables `grades`, `persons`, `raters` and `tasks`, a `summary`, and `save` to write them.
    """
    with as_released(options) as options:
        model = read_model(part(options, ModelOptions))
        if model.saved and model.saved.record.lower_is_better:
            options = replace(options, lower_is_better=True)
        return _grade(options, model) if options.by is None else _grade_groups(options, options.by, model)


def _grade(options: GradeOptions, model: ModelInputs) -> Grading:
    scorer = model.scoring_with
    reading = part(options, RatingOptions)
    ratings = read_ratings(options.ratings, reading_options(reading), scorer is None)
    ratings = with_time_as_facet(ratings, reading, options.period)
    room = read_class(ratings, options, scorer.weights_for(ratings) if scorer else None)
    gradebooks = read_gradebooks(options, room)
    fitted, request = plan_study(
        part(options, StudyOptions),
        room.ratings,
        room.grade_range,
        options.pass_mark,
        peers=room.members.peers,
        jmle=options.estimator == "jmle",
    )

    estimates = estimate(fitted, model, options.seed)
    compared = compare_reviews(room)
    final = final_grades(estimates, room, compared.favours.works, model.saved, scoring=scorer is not None)
    review_checks = check_reviews(estimates, room, compared, final)
    diagnosis = Diagnosis(estimates, final.peer_grades, review_checks.flags)
    study = course = None
    if request:
        study = study_raters(
            request, estimates, diagnosis, final.grades, review_checks.totals, room.staff_marks
        )
    if room.course:
        course = course_marks(
            final.students,
            review_checks.reviewing,
            room.ranges,
            room.course,
            ratings.direction,
            one_ability=all(effect.facet != WORK for effect in estimates.design.model.effects),
        )
    comparison = None
    if options.compare:
        # Priors for one model's effects do not suit the others.
        priors: Priors = "fixed" if model.priors == "fixed" else "learned"
        comparison = compare_models(room.ratings, MODELS, priors, options.pool_tasks, options.seed)

    readings = *room.readings, *(reading for book in gradebooks for reading in book.readings)
    grades = final.grades
    if options.feedback:
        grades = grades.with_columns(feedback_texts(final.students, room.comments))
    hand_back = HandBack(grades, review_checks.reviewing, course)
    importable = gradebooks if estimates.summary()["converged"] else []
    return Grading(
        reading=room.ratings.reading,
        side_paths=(*model.paths, *(path for reading in readings for path in reading.paths)),
        classroom=room,
        estimates=estimates,
        final=final,
        review_checks=review_checks,
        diagnosis=diagnosis,
        study=study,
        course_marks=course,
        comparison=comparison,
        fit_warnings=list(fit_warnings(estimates, room, final, scoring=scorer is not None)),
        seed=options.seed,
        gradebooks=gradebooks,
        hand_back=hand_back,
        import_steps=[step for book in importable for step in book.instructions(hand_back)],
        excel=options.excel,
    )


def _grade_groups(options: GradeOptions, by: str, model: ModelInputs) -> Groups:
    split = Split(options.ratings, by, reading_options(part(options, RatingOptions)))
    own: dict[str, Any] = side_tables(split, {name: getattr(options, name) for name in _DIVIDED})
    shared = {name: split.whole(source) for name in _SHARED if (source := getattr(options, name)) is not None}
    jobs = {
        name: partial(_grade, replace(options, **(own[name] | shared | {"ratings": rows})), model)
        for name, rows in split.parts.items()
    }
    return run_groups(
        split, jobs, ("grades", "course", "comments", "persons", "raters", "tasks"), model.paths
    )
