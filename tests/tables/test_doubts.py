"""Each kind of doubt, on simulated tables, and its absence from ordinary ones."""

import gzip
import json

import numpy as np
import polars as pl
import pytest

import panelwise as pw
from tests.tables.helpers import advised, doubts, read_ratings, read_responses

FIRST = [
    "Ann",
    "Anna",
    "Ben",
    "Chen",
    "Dara",
    "Eli",
    "Femi",
    "Hana",
    "Jon",
    "Jan",
    "Mia",
    "Mio",
    "Sara",
    "Sarah",
]
LAST = ["Lee", "Li", "Berg", "Sato", "Saito", "Khan", "Diaz"]


def peer_class(seed=1, size=20, reviews=3, low=1, high=5, criteria=("Idea", "Style", "Cost")):
    """A row for each review, by students whose names are often alike."""
    random = np.random.default_rng(seed)
    names = random.choice([f"{first} {last}" for first in FIRST for last in LAST], size, replace=False)
    person = np.repeat(np.arange(size), reviews)
    rater = (person + np.tile(np.arange(1, reviews + 1), size)) % size
    level = random.normal(0.65, 0.15, size)[person] + random.normal(0, 0.1, size)[rater]
    scores = {
        name: (low + (high - low) * np.clip(level + random.normal(0, 0.12, len(level)), 0, 1)).round()
        for name in criteria
    }
    return pl.DataFrame({"person": names[person], "rater": names[rater], **scores})


@pytest.mark.parametrize(("low", "high"), [(1, 3), (1, 5), (0, 10), (0, 20), (0, 100)])
@pytest.mark.parametrize("criteria", [("score",), ("Idea", "Style", "Cost")])
def test_ordinary_classes_raise_no_doubt(low, high, criteria):
    for seed in range(8):
        table = peer_class(seed, (6, 12, 30, 60)[seed % 4], 2 + seed % 3, low, high, criteria)
        table = table.with_columns(
            Section=pl.col("person").rank("dense") % 2, Comments=pl.lit("Fine"), Status=pl.lit("Submitted")
        )
        assert len(read_ratings(table)) == len(table) * len(criteria)


@pytest.mark.parametrize(
    "extra",
    [
        {"Seat": pl.col("rater").rank("dense") % 4 + 1},
        {"Cohort code": pl.col("person").rank("dense") % 3},
        {"Intake": pl.lit(3)},
        {"Length": pl.int_range(pl.len()).shuffle(1) * 7 + 300},
        {"Confidence": pl.col("Idea").shuffle(1)},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_no_column_joins_the_grade_for_being_numeric(extra):
    table = peer_class().with_columns(**extra)
    assert advised(read_ratings, table).facet("criterion").names == ["Cost", "Idea", "Style"]
    assert len(advised(read_ratings, table, -1).facet("criterion")) == 4


@pytest.mark.parametrize(("top", "slip"), [(5, 6), (5, 7), (10, 11)])
def test_a_lone_score_just_past_a_crowded_end(top, slip):
    frame = peer_class(size=60, high=top, criteria=["score"])
    crowded = frame.with_columns(pl.col("score").add(top // 4).clip(1, top))
    first = pl.when(pl.int_range(pl.len()) == 0).then(slip).otherwise("score").alias("score")
    assert advised(read_ratings, crowded.with_columns(first)).score.max() == top
    # Where few reach 5, a 6 is the tail of a longer scale.
    assert read_ratings(frame.with_columns(first.clip(1, top + 1))).score.max() == top + 1


def test_an_option_whose_name_is_a_plural_ending(saved):
    rows = "".join(f"q,r{at},{size},20,50,30\n" for at, size in enumerate("SMLM"))
    found = read_responses(saved("question,respondent,answer,predicted_S,predicted_M,predicted_L\n" + rows))
    assert sorted(found.predicted[0]) == pytest.approx([0.2, 0.3, 0.5])


def test_all_doubts_come_at_once():
    table = peer_class().with_columns(Track=pl.col("person").rank("dense") % 2, status=pl.lit("done"))
    table[0, "status"], table[4, "Idea"], table[9, "person"] = "draft", 44, table["person"][9] + "e"
    assert len(doubts(read_ratings, table)) == 4
    ratings = advised(read_ratings, table)
    assert (len(ratings), len(ratings.facet("person"))) == (59 * 3 - 1, 20)


@pytest.mark.parametrize(("high", "factor"), [(10, 10), (100, 0.1), (10, 0.1)])
def test_a_rater_on_another_scale(high, factor):
    table = peer_class(reviews=4, low=0, high=high, criteria=["score"])
    own = pl.col("rater") == table["rater"][0]
    other = table.with_columns(score=pl.when(own).then(pl.col("score") * factor).otherwise("score").round(6))
    assert advised(read_ratings, other).score.tolist() == pytest.approx(read_ratings(table).score.tolist())


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"meta": {"call": {"error": None}}}, {"meta": {"call": {"error": "HTTP 429"}}}),
        ({"response": {"status": "ok"}}, {"response": {"status": "rate_limited"}}),
        ({"result": {"isValid": True}}, {"result": {"isValid": False}}),
        ({"finish_reason": "stop"}, {"finish_reason": "length"}),
    ],
)
def test_a_failure_at_any_depth(saved, good, bad):
    calls = [
        {
            "model": model,
            "judge": judge,
            "prompt": at,
            "score": at % 4 + 1,
            **(bad if at == model == 0 else good),
        }
        for model in range(3)
        for judge in "xy"
        for at in range(4)
    ]
    path = saved("\n".join(map(json.dumps, calls)))
    assert [len(advised(read_ratings, path, choice)) for choice in (0, 1)] == [22, 24]


def test_an_answer_key_is_no_respondent(saved):
    path = saved("name,Q1,Q2\nANSWER KEY,a,b\nAnn,a,a\nBob,b,b")
    assert advised(read_responses, path).respondent.names == ["Ann", "Bob"]
    assert len(advised(read_responses, path, 1).respondent) == 3


def test_a_matrix_must_say_which_way_it_runs(saved):
    assert advised(read_ratings, saved("Name,Oak,Elm\nAnn,1,2\nBob,3,4"), 1).facet("rater").names == [
        "Ann",
        "Bob",
    ]
    assert advised(read_responses, saved("id,ann,bob\n1,x,y\n2,y,y"), 1).respondent.names == ["ann", "bob"]


def test_a_column_of_texts_is_no_respondent(saved):
    path = saved("item,wording,ann,bob\n1,A fine day,pos,pos\n2,A dull day,neg,pos")
    assert advised(read_responses, path).respondent.names == ["ann", "bob"]


def test_labels_that_only_look_like_codes_raise_no_doubt(saved):
    for labels in ([-1, 1], [-2, -1, 0, 1, 2]):
        rows = [f"q,{at},{label}" for at, label in enumerate(labels * 2)]
        assert len(read_responses(saved("\n".join(["question,respondent,answer", *rows])))) == len(rows)


def test_paths_into_nested_json(saved):
    papers = [
        {
            "meta": {"title": title},
            "by": ["x", "v2"],
            "reviews": [{"who": who, "marks": {"all": at}} for at, who in enumerate("ab")],
        }
        for title in "PQ"
    ]
    path = saved(json.dumps(papers))
    ratings = read_ratings(
        path, person="meta.title", rater="reviews.who", score="reviews.marks.all", task="by.1"
    )
    assert ratings.table.select("person", "task", "rater", "score").rows()[:2] == [
        ("P", "v2", "a", 0),
        ("P", "v2", "b", 1),
    ]


def test_every_column_is_accounted_for(saved):
    path = saved(
        "First,Last,Reviewer,Reviewer name,Idea,Idea comment,Style,Total,Feedback,Comments to "
        "teacher,Seat,Reviewer confidence\n"
        "A,B,r1,Rae,1,Thin,2,3,Keep going,Copied?,1,high\nC,D,r2,Sol,4,,9,13,,,2,Low"
    )
    checked = pw.check(path, person=["First", "Last"], ignore="Seat", missing="9")
    assert checked.columns["role"].to_list() == [
        *["person", "person", "rater", "rater name", "score", "comment", "score", "total", "comment"],
        *["ignored", "ignored", "confidence"],
    ]
    assert checked.data.comments.rows() == [
        ("A / B", "", "r1", "Idea", "Thin"),
        ("A / B", "", "r1", "", "Keep going"),
    ]
    assert checked.data.names == {"r1": "Rae", "r2": "Sol"}
    assert checked.tidy["confidence"].to_list() == [4, 4, 2]


def test_comments_in_a_long_table(saved):
    path = saved("person,rater,criterion,score,comment\na,x,A,1,Good\na,x,B,2,Good\nb,x,A,3,Short\nb,x,B,4,")
    assert read_ratings(path).comments.select("person", "criterion", "comment").rows() == [
        ("a", "", "Good"),
        ("b", "A", "Short"),
    ]


def test_ids_are_in_natural_order():
    ids = ["Ann", "bo", "s2", "s10", "s10b"]
    table = pl.DataFrame({"person": ids[::-1], "rater": "r", "score": range(5)})
    assert read_ratings(table).facet("person").names == ids


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R data"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data"),
        (
            b"From: <Saved by Blink>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;",
            "single-file web archive",
        ),
        (b"bplist00\xd2\x01_\x10\x0fWebMainResource", "single-file web archive"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (b"s1,s2,4\ns2,s3,5\ns3,s1,2", "no header"),
        (
            b"First name,Last name,Email address,Quiz: One (Real),Course total (Real)\nA,B,a@x,1,1",
            "gradebook",
        ),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_is_named(saved, content, kind):
    with pytest.raises(pw.InputError, match=kind):
        read_ratings(saved(content))


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Ben Carter", "B. Carter"),
        ("Ben Carter", "Benjamin Carter"),
        ("S004", "S-4"),
        ("髙橋 花子", "高橋花子さん"),
    ],
)
def test_other_ways_to_mistype_a_name(name, typed):
    table = peer_class(criteria=["score"])
    table = table.with_columns(pl.col("person", "rater").replace(table["person"][0], name))
    table[0, "person"] = typed
    assert advised(read_ratings, table).table.equals(read_ratings(table, alias=f"{typed}={name}").table)
    assert len(advised(read_ratings, table, 1).facet("person")) == 21


def test_a_fact_about_each_person_shows_across_tasks():
    rows = [
        (f"s{at}", task, "r", at % 2, (at + task) % 5, at * task % 4) for at in range(9) for task in (1, 2, 3)
    ]
    table = pl.DataFrame(rows, ["person", "task", "rater", "Wing", "Idea", "Style"], orient="row")
    assert advised(read_ratings, table).facet("criterion").names == ["Idea", "Style"]


def test_a_grade_that_is_the_school_year():
    table = peer_class().with_columns(Grade=pl.col("person").rank("dense") % 2 + 9)
    assert len(advised(read_ratings, table).facet("criterion")) == 3
