import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from panelwise.tables.ratings import Ratings
from panelwise.tables.subsets import subsets


def ratings(triples, **fields):
    table = pl.DataFrame(
        [tuple(map(str, triple)) for triple in triples], ["person", "task", "rater"], orient="row"
    )
    return Ratings(table, **fields)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=50))
def test_subsets_agree_with_scipy_and_the_links_join_them(pairs):
    triples = [(person, "", rater) for person, rater in pairs]
    found = subsets(ratings(triples))
    persons, raters = zip(*pairs, strict=True)
    graph = coo_array(([1] * len(pairs), (persons, [31 + rater for rater in raters])), shape=(62, 62))
    theirs = connected_components(graph, directed=False)[1][list(persons)]
    assert len(found) == len(set(theirs)) == len(set(zip(theirs, found.index, strict=True)))
    assert len(found.links) == len(found) - 1
    assert len(subsets(ratings(triples + found.links.rows()))) == 1


def test_a_person_links_tasks_and_a_work_does_not():
    table = ratings([("a", 1, "x"), ("b", 1, "x"), ("a", 2, "y")])
    assert len(subsets(table)) == 1
    by_work = subsets(table, "work")
    assert (by_work.persons, by_work.raters, by_work.links.rows()) == (
        [["a", "b"], ["a"]],
        [["x"], ["y"]],
        [("a", "2", "x")],
    )


def test_no_link_is_a_self_rating():
    links = subsets(ratings([("b", "", "a"), ("c", "", "a"), ("a", "", "d")], same_people=True)).links
    assert links.rows() == [("b", "", "d")]
