import polars as pl
import pytest

import panelwise as pw
from panelwise.cli import main


@pytest.mark.parametrize("options", [2, 4])
def test_what_is_simulated_can_be_evaluated(tmp_path, options):
    switches = [
        "--questions",
        "12",
        "--options",
        str(options),
        "--expertise",
        "--confidence",
        "--heavy-noise",
    ]
    assert main(["simulate", "responses", *switches, "--out", str(tmp_path)]) == 0
    result = pw.evaluate(tmp_path / "responses.csv", tmp_path / "truth.csv", methods="surprisingly-popular")
    assert result.evaluation["questions"][0] == 12
    assert result.dropped.is_empty()
    assert pl.read_csv(tmp_path / "true_respondents.csv")["expertise"].is_between(0, 1).all()


def test_bias_moves_votes_toward_yes():
    votes = pw.simulate_responses(questions=2000, respondents=2, bias=0.4).responses["answer"]
    assert (votes == "yes").mean() == pytest.approx(0.7, abs=4 * 0.46 / 2000**0.5)
