"""Reviewers' written comments, and which of them their authors may see."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from panelwise.classroom.members import Members
from panelwise.classroom.sheets import REVIEW, WORK, Sheet, in_order
from panelwise.messages import Message
from panelwise.options.declaration import Source
from panelwise.tables.reading import Reading
from panelwise.tables.text import folded, yes_no

_KEYS = [*REVIEW, "criterion"]
# Shorter pieces of a name, and shorter numbers, occur in ordinary sentences.
_LEAST_LETTERS, _LEAST_DIGITS = 2, 4
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


def screened_comments(members: Members, excluded: pl.DataFrame | None) -> pl.DataFrame:
    """Each comment, with `names_reviewer` and `withheld`. The person is the work's author, who may be a team.

    A comment that holds its reviewer's name is withheld until the teacher has seen it, and so is one from
    a review that an appeal excluded.
    """
    ratings = members.ratings
    if ratings.comments.is_empty():
        flags = dict.fromkeys(["names_reviewer", "withheld"], pl.Boolean)
        return pl.DataFrame(schema=dict.fromkeys([*_KEYS, "comment"], pl.String) | flags)
    table = members.authored(ratings.comments).unique().sort(pl.all())
    table = table.group_by(_KEYS, maintain_order=True).agg(pl.col("comment").str.join("\n"))
    clues = _clues(table["rater"].unique().to_list(), ratings.names, ratings.emails)
    named = [_holds_any(text, clues[rater]) for rater, text in table["rater", "comment"].rows()]
    table = table.with_columns(names_reviewer=pl.Series(named, dtype=pl.Boolean))
    out = (table.clear() if excluded is None else excluded).select(*REVIEW, out=True)
    table = table.join(out, REVIEW, "left").with_columns(
        withheld=pl.col("names_reviewer") | pl.col("out").is_not_null()
    )
    return in_order(table.drop("out"), *_KEYS).sort("names_reviewer", descending=True, maintain_order=True)


def read_decisions(source: Source, comments: pl.DataFrame, members: Members) -> tuple[pl.DataFrame, Reading]:
    """The comments, with the teacher's `withheld` and wording from an edited comments.csv."""
    roles = dict.fromkeys([*_KEYS, "comment"], ()) | {"withheld": ("withhold", "hide", "hidden", "非公開")}
    sheet = Sheet.read(source, "withhold", roles, ["person", "rater"])
    cells = sheet.table["withheld"]
    # A list with no such column is a list of the comments to withhold.
    said = pl.Series([yes_no(text or "no") if cells.count() else True for text in cells], dtype=pl.Boolean)
    sheet.refuse(
        said.is_null(), Message("comments.not_yes_or_no", "{cell:quoted} is neither yes nor no."), "withheld"
    )
    table = sheet.table.select(
        "row",
        sheet.spelled("person", members.names),
        sheet.tasks(members.ratings.facet("task").names),
        sheet.spelled("rater", comments["rater"].unique()),
        chosen=sheet.spelled("criterion", comments["criterion"].unique()),
        wording=sheet.table["comment"],
        decided=said,
    )
    # A row with neither a criterion nor a comment stands for all that the reviewer wrote on that work.
    whole = pl.col("chosen").is_null() & pl.col("wording").is_null()
    matched = (
        members.authored(table)
        .join(comments, REVIEW)
        .filter(whole | (pl.col("chosen").fill_null("") == pl.col("criterion")))
    )
    sheet.refuse(
        said & ~table["row"].is_in(matched["row"].implode()),
        Message(
            "comments.unknown", "{cell:quoted} wrote no such comment. Check the person, task and criterion."
        ),
        "rater",
    )
    decisions = matched.group_by(_KEYS).agg(pl.col("decided").any(), pl.col("wording").sort_by("row").last())
    # Reading a table folds line breaks into spaces, which is no edit.
    edited = pl.col("wording").str.replace_all(r"\s+", " ") != pl.col("comment").str.replace_all(r"\s+", " ")
    table = comments.join(decisions, _KEYS, "left", maintain_order="left").with_columns(
        comment=pl.when(edited).then("wording").otherwise("comment"),
        withheld=pl.coalesce("decided", "withheld"),
    )
    return table.drop("decided", "wording"), sheet.reading


def feedback_texts(students: pl.DataFrame, comments: pl.DataFrame) -> pl.Series:
    """For each row of `students`, the comments that they may see as one text, not in the reviewers' order."""
    line = (
        pl.when(pl.col("criterion") == "")
        .then("comment")
        .otherwise(pl.format("{}: {}", "criterion", "comment"))
    )
    shown = comments.filter(~pl.col("withheld")).sort("criterion", "comment")
    texts = shown.group_by(WORK).agg(feedback=line.str.join("\n")).rename({"person": "author"})
    return students.join(texts, ["author", "task"], "left", maintain_order="left")["feedback"]


def _clues(raters: list[str], names: Mapping[str, str], emails: Mapping[str, str]) -> dict[str, set[str]]:
    """The words that would give each rater away: their id, address and name, whole and in parts."""
    wholes = {
        rater: {
            folded(text)
            for text in (rater, names.get(rater), emails.get(rater, "").partition("@")[0])
            if text
        }
        for rater in raters
    }
    parts = {
        rater: {part for text in wholes[rater] for part in re.findall(r"[^\W_]+", text.partition("@")[0])}
        for rater in raters
    }
    # A word that many raters share, such as "student" in "student 12", is nobody's name.
    counts = Counter(part for found in parts.values() for part in found)
    common = {part for part, count in counts.items() if count > max(2, len(raters) / 2)}
    return {rater: set(filter(_is_telling, wholes[rater] | (parts[rater] - common))) for rater in raters}


def _is_telling(clue: str) -> bool:
    if re.search(f"[{_UNSPACED}]", clue):
        return len(clue) > 1
    return len(clue) >= (_LEAST_DIGITS if clue.isdecimal() else _LEAST_LETTERS)


def _holds_any(text: str, clues: set[str]) -> bool:
    plain = folded(text)
    return any(_holds(text, plain, clue) for clue in clues)


def _holds(text: str, plain: str, clue: str) -> bool:
    """Japanese has no spaces between words. In other scripts, Ann is not in "planning"."""
    if re.search(f"[{_UNSPACED}]", clue):
        return clue.replace(" ", "") in plain.replace(" ", "")
    # Names as short as An and Do are also common words, which only the capital tells from them.
    text, clue = (text, clue.title()) if len(clue) == _LEAST_LETTERS and clue.isalpha() else (plain, clue)
    letter = rf"[^\W_{_UNSPACED}]"
    return clue in text and re.search(f"(?<!{letter}){re.escape(clue)}(?!{letter})", text) is not None
