"""What ten staff marks do for the other grades, and whether regrade.csv chooses them well.

Run `python -m benchmarks.classroom_staff`. The real class needs ../shared/data.
"""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import panelwise as pw
from panelwise.classroom.final import final_grades
from panelwise.classroom.inputs import read_class
from panelwise.classroom.review_checks import compare_reviews
from panelwise.options.classroom import ClassOptions

REAL = Path(__file__).parents[2] / "shared" / "data" / "ratings"
WORK = ["person", "task"]
MARKED = 10


def with_marks(fit, marks, **options):
    """The grades that these staff marks would give, without fitting again."""
    room = read_class(fit.ratings, ClassOptions(staff=marks, **options))
    with patch.object(fit.estimates, "grades", return_value=fit.final.peer_grades):
        return final_grades(fit.estimates, room, compare_reviews(room).favours.works).grades


def judged(fit, truth, chosen):
    """The RMSE and the 90% intervals' coverage on the works that the staff did not mark."""
    grades = with_marks(fit, truth.join(chosen, WORK, "semi")).filter(status="graded").join(truth, WORK)
    inside = pl.col("score").is_between(pl.col("low") - 1e-9, pl.col("high") + 1e-9)
    return grades.select(
        rmse=((pl.col("grade") - pl.col("score")) ** 2).mean().sqrt(), cover=inside.mean()
    ).row(0)


def study(fit, truth, choices):
    grades = fit.grades.join(truth, WORK)
    raw = grades.select(((pl.col("raw_mean") - pl.col("score")) ** 2).mean().sqrt()).item()
    random = np.array([judged(fit, truth, truth.sample(MARKED, seed=seed)) for seed in range(choices)])
    own = judged(fit, truth, fit.regrade)
    return raw, *random.mean(axis=0), *own, np.mean(random[:, 0] > own[0])


def real_class(name, staff_file, choices):
    fit = pw.grade(REAL / f"{name}.csv", time_for=MARKED)
    marks = pl.read_csv(REAL / staff_file).group_by("person", "rater").agg(pl.col("score").sum())
    truth = marks.group_by("person").agg(pl.col("score").mean(), task=pl.lit("")).sort("person")
    return study(fit, truth, choices)


def simulated_class(seed):
    """The staff's marks are the true grades, shifted and stretched by random amounts, plus noise."""
    generator = np.random.default_rng(seed)
    simulated = pw.simulate_ratings(persons=150, tasks=1, reviews=3, categories=7, model="auto", seed=seed)
    grade = simulated.grades["grade"].to_numpy()
    standard = (
        generator.normal(-0.4, 0.4) + grade.mean() + generator.lognormal(0, 0.2) * (grade - grade.mean())
    )
    truth = simulated.grades.select(*WORK, score=np.clip(generator.normal(standard, 0.3), 1, 7))
    return study(pw.grade(simulated.ratings, scale="1-7", time_for=MARKED), truth, 10)


def main():
    rows = {"30 simulated classes": np.mean([simulated_class(seed) for seed in range(30)], axis=0)}
    if REAL.is_dir():
        rows["auckland_peer"] = real_class("auckland_peer", "auckland_peer.truth.csv", 300)
    print(
        "| Class | Raw mean | 10 at random | Coverage | regrade.csv's 10 | Coverage | Random choices beaten |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, row in rows.items():
        print("| {} | {:.2f} | {:.3f} | {:.0%} | {:.3f} | {:.0%} | {:.0%} |".format(name, *row))


if __name__ == "__main__":
    main()
