"""Canvas rubric assessments, joined to the assignment's peer reviews."""

from collections.abc import Iterable
from typing import Any

from panelwise.tables.formats.records import Records, whole_letters
from panelwise.tables.ledger import Ledger
from panelwise.tables.marks import Marks


def recognises(records: Records) -> bool:
    return any(_is_rubric(record) or _is_review(record) for record in list(records.values())[:1])


def partner(name: str) -> str:
    """The file that goes with `name`, if the two differ only in the words rubric and peer_reviews."""
    return (
        name.replace("rubric", "peer_reviews") if "rubric" in name else name.replace("peer_reviews", "rubric")
    )


def is_whole(records: Records) -> bool:
    return any(map(_is_rubric, records.values())) and any(map(_is_review, records.values()))


def read(records: Records, ledger: Ledger) -> Marks:
    """A mark for each criterion of each assessment. An assessment's row is its place in the rubric's list."""
    if not is_whole(records):
        raise ledger.error(
            "Canvas keeps the scores in the rubric and their authors in the list of peer reviews. Give "
            "both files."
        )
    try:
        return _join(records, ledger)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ledger.error(
            f"the Canvas data is incomplete ({error}). Save the rubric again with "
            "include[]=assessments&style=full, and the peer reviews as they come."
        ) from None


def _join(records: Records, ledger: Ledger) -> Marks:
    reviews = {row: record for row, record in records.items() if _is_review(record)}
    authors = {review["asset_id"]: review["user_id"] for review in reviews.values()}
    found, scales, done = [], {}, set()
    for row, rubric in records.items():
        if not _is_rubric(rubric):
            continue
        criteria = {
            criterion["id"]: criterion
            for criterion in rubric["data"]
            if not criterion.get("ignore_for_scoring")
        }
        titles = [_text(criterion["description"]) for criterion in criteria.values()]
        names = {
            key: title if titles.count(title) == 1 else f"{title} {key}"
            for key, title in zip(criteria, titles, strict=True)
        }
        ours = _latest(enumerate(rubric["assessments"], row), authors, ledger)
        assignments = {assessment.get("rubric_association_id") for _, assessment in ours}
        for place, assessment in ours:
            task = _text(rubric["title"])
            if len(assignments) > 1:
                task += f" {assessment['rubric_association_id']}"
            author, assessor = _text(authors[assessment["artifact_id"]]), _text(assessment["assessor_id"])
            done.add((assessment["artifact_id"], assessor))
            points = {part["criterion_id"]: part.get("points") for part in assessment["data"]}
            for key, name in names.items():
                found.append(
                    (
                        place,
                        [
                            author,
                            task,
                            name,
                            assessor,
                            _text(points.get(key)),
                            f"{name}, {author} by {assessor}",
                        ],
                    )
                )
                if (top := float(criteria[key]["points"])) > 0:
                    scales[task, name] = (0.0, top)
        ledger.rows_read += len(rubric["assessments"])
    for row, review in reviews.items():
        if (review["asset_id"], review["assessor_id"]) not in done:
            who = f"{_text(review['user_id'])} by {_text(review['assessor_id'])}"
            ledger.drop_one(row, who, "", "assigned, but the rubric was not filled in")
    ledger.notes.append("Read as Canvas rubric assessments. People go by their Canvas user ids.")
    marks = Marks.of(["person", "task", "criterion", "rater", "score", "header"], found)
    marks.scales, marks.same_people = scales, True
    students = {_text(review[role]) for review in reviews.values() for role in ("user_id", "assessor_id")}
    marks.teachers = frozenset(marks["rater"].used()).difference(students)
    return marks


def _latest(
    assessments: Iterable[tuple[int, Any]], authors: dict[str, str], ledger: Ledger
) -> list[tuple[int, Any]]:
    """This assignment's assessments, with one for each assessor and submission."""
    latest: dict[tuple[str, str], tuple[int, Any]] = {}
    for place, assessment in sorted(assessments, key=lambda pair: int(pair[1].get("artifact_attempt") or 0)):
        key = assessment["artifact_id"], assessment["assessor_id"]
        if key[0] not in authors or assessment.get("artifact_type", "Submission") != "Submission":
            reason = "of a submission that is not in the peer reviews, such as another assignment's"
            ledger.drop_one(place, f"assessment {_text(assessment.get('id'))}", "", reason)
            continue
        if key in latest:
            earlier, replaced = latest[key]
            ledger.drop_one(earlier, f"assessment {_text(replaced.get('id'))}", "", "of an earlier attempt")
        latest[key] = place, assessment
    return list(latest.values())


def _text(value: object) -> str:
    return "" if value is None else whole_letters(str(value))


def _is_rubric(record: dict[str, Any]) -> bool:
    return "points_possible" in record and isinstance(record.get("data"), list)


def _is_review(record: dict[str, Any]) -> bool:
    return {"assessor_id", "asset_id", "user_id"} <= record.keys()
