import pytest

from benchmarks.calibration import CASES, ratings_counted_twice, worst, wrong_hyperprior, z_scores
from panelwise.ratings import assembly
from panelwise.sampling import blocks

REPLICATES = 60
# Over the 300 or so statistics of all cases, a right sampler passes this 99 times in 100 or more.
LIMIT = 4.8


@pytest.mark.parametrize("case", CASES)
def test_true_values_have_uniform_ranks(case):
    assert worst(z_scores(case, REPLICATES))[0] < LIMIT


def test_further_moves_for_works_at_the_scales_ends_keep_ranks_uniform(monkeypatch):
    monkeypatch.setattr(assembly, "_MANY_RATINGS", 1)
    monkeypatch.setattr(assembly, "_FEW_UNBOUNDED", 1)
    assert worst(z_scores("auto, sections", REPLICATES))[0] < LIMIT


@pytest.mark.parametrize("case", ["auto", "generalized-many-facet"])
def test_the_ways_of_large_tables_keep_ranks_uniform(monkeypatch, case):
    monkeypatch.setattr(assembly, "_PIECE", 12)
    monkeypatch.setattr(blocks, "_WORTH_COMPILING", 6)
    assert worst(z_scores(case, REPLICATES))[0] < LIMIT


@pytest.mark.parametrize("bug", [wrong_hyperprior, ratings_counted_twice])
def test_a_planted_bug_is_caught(bug):
    assert worst(z_scores("uto-ueno", REPLICATES, bug))[0] > LIMIT
