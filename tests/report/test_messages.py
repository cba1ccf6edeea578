import ast
import re
from pathlib import Path

import polars as pl
import pytest

import panelwise as pw
from panelwise.report.messages import HOLE, forms, in_japanese

SAMPLES = Path(__file__).parents[1] / "tables" / "samples"
NAMES = ["canvas_api.rubric.json", "excel_ja_cp932.csv", "facets_inline.txt", "gforms_peer_ja.csv"]
NAMES += ["gforms_sp_ja.csv", "llm_judges.jsonl", "moodle_report.html", "qualtrics_sp_values.tsv"]


def test_each_translation_has_the_holes_of_its_form():
    for table in forms().values():
        for form, japanese in table.items():
            assert dict(HOLE.findall(form)).keys() == dict(HOLE.findall(japanese)).keys(), form


def test_each_form_is_still_something_that_the_code_says():
    """A reworded message would silently stay in English. Some are put together from several strings."""
    nodes = (ast.walk(ast.parse(path.read_bytes())) for path in Path(pw.__file__).parent.rglob("*.py"))
    texts = [node.value for tree in nodes for node in tree if isinstance(node, ast.Constant)]
    source = "\0".join(text for text in texts if isinstance(text, str))
    stale = []
    for form in forms()["any"]:
        clauses = [clause for text in HOLE.split(form)[::3] for clause in re.split(r"\(s\)|[.,:;] ", text)]
        if max(clauses, key=len).strip(" .").removeprefix("are ") not in source:
            stale.append(form)
    assert stale == []


@pytest.mark.parametrize("name", NAMES)
def test_all_that_is_said_of_a_sample_is_translated(name):
    checked = pw.check(SAMPLES / name)
    for message in [*checked.summary["notes"], *checked.summary["warnings"], *checked.dropped["reason"]]:
        assert not re.search(r"[a-z]+ [a-z]+", re.sub(r'".*?"|（.*?）', "", in_japanese(message))), message


def test_a_report_warns_in_japanese_and_keeps_names_as_typed():
    table = pw.simulate_ratings(persons=12, tasks=1, reviews=3).ratings.cast({"score": pl.String})
    table[0, "score"] = "<b>1 or {n} to 2</b>"
    fit = pw.grade(table, model="many-facet", estimator="jmle")
    warnings = (
        fit.files(language="ja")["report.html"].split('<aside class="warnings">')[1].split("</aside>")[0]
    )
    assert "1件の評点を除外しました：数値ではない（表 の" in warnings
    assert "&lt;b&gt;1 or {n} to 2&lt;/b&gt;" in warnings
    assert "JMLE found" not in warnings


@pytest.mark.parametrize("message", ['a.csv, row 3: give "this" or that, from 1 to 5.', "a: " * 600], ids=len)
def test_an_unknown_sentence_stays_whole(message):
    assert in_japanese(message) == message


def test_the_reason_for_an_appeal_stays_as_typed():
    assert in_japanese("excluded in the appeals file: blank") == "異議申し立てによる除外：blank"
