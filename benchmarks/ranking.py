"""The accuracy and calibration of `rank`. Run `python -m benchmarks.ranking STUDY [--data FOLDER]`.

The studies `summeval`, `humans` and `peers` need the folder of real data sets.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import kendalltau

import panelwise as pw
from benchmarks.judge_panels import Judges
from benchmarks.judge_panels import simulate as judged
from panelwise.classroom.inputs import read_class
from panelwise.classroom.points import review_totals
from panelwise.options.classroom import ClassOptions
from panelwise.ranking.rater_model import fit_for_ranking
from panelwise.ranking.ratings import score_ratings, work_grades
from panelwise.ranking.simulation import Population, simulate
from panelwise.ranking.standings import interval
from panelwise.tables.read import read_ratings


def show(rows: list[dict], *by: str) -> None:
    means = pl.DataFrame(rows).group_by(by, maintain_order=True).mean()
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        float_precision=3,
        tbl_rows=-1,
        fmt_str_lengths=60,
        tbl_cols=-1,
        tbl_width_chars=200,
    ):
        print(means.with_columns(pl.col("^.*rmse$").sqrt()))


def summeval(data: Path, runs: int) -> None:
    """Error in the systems' mean totals. `unrelated` deals the experts' marks to the wrong systems."""
    room = read_class(read_ratings(data / "ratings/summeval.csv"), ClassOptions())
    totals = review_totals(room.ratings, {})
    estimates, weights = fit_for_ranking(room.ratings, {}, totals, room.ranges, 1)
    graded = work_grades(estimates, weights)
    experts = pl.read_csv(data / "ratings/summeval.truth.csv")
    experts = experts.group_by("person", "task").agg(mark=pl.col("score").sum() / 3).sort("person", "task")
    persons, rows = room.ratings.facet("person").names, []
    for case in "as it is", "unrelated":
        for each in 5, 10:
            for run in range(runs):
                generator, marks = np.random.default_rng([each, run]), experts
                if case == "unrelated":
                    marks = marks.with_columns(
                        pl.col("person").replace(persons, generator.permutation(persons))
                    )
                drawn = marks[generator.permutation(len(marks))].group_by("person").head(each)
                scores = score_ratings(estimates, graded, totals, room.ranges, drawn)
                truth, alone = (
                    np.array(
                        [
                            dict(table.group_by("person").agg(pl.col("mark").mean()).rows())[name]
                            for name in persons
                        ]
                    )
                    for table in (marks, drawn)
                )
                low, high = interval(scores.these)
                errors = {
                    "alone_rmse": np.mean((alone - truth) ** 2),
                    "rmse": np.mean((scores.means - truth) ** 2),
                }
                rows.append(
                    {
                        "case": case,
                        "marks": each,
                        **errors,
                        "covered": np.mean((low <= truth) & (truth <= high)),
                    }
                )
    show(rows, "case", "marks")


def useless(_: Path, runs: int) -> None:
    """The error as a share of the marks' own, where a few systems differ greatly and judges cannot see it."""
    rows = []
    for case, panel in ("pure noise", [Judges(noise=1.5, slope=0)] * 3), ("another order", [Judges()] * 3):
        for systems in 3, 6:
            errors = []
            for run in range(runs):
                if run % 30 == 0:
                    room = read_class(read_ratings(judged(panel, run, systems, 60)[0]), ClassOptions())
                    totals = review_totals(room.ratings, {})
                    estimates, weights = fit_for_ranking(room.ratings, {}, totals, room.ranges, 1)
                    graded = work_grades(estimates, weights)
                generator = np.random.default_rng([systems, run])
                truth = generator.normal(generator.uniform(2, 9, (systems, 1)), 1, (systems, 60)).clip(1, 10)
                marks = graded[0].select("person", "task", mark=truth.ravel())
                drawn = marks[generator.permutation(len(marks))].group_by("person").head(5)
                scores, target = (
                    score_ratings(estimates, graded, totals, room.ranges, drawn),
                    truth.mean(axis=1),
                )
                alone = drawn.group_by("person").agg(pl.mean("mark")).sort("person")["mark"].to_numpy()
                low, high = interval(scores.these)
                errors += zip(
                    (scores.means - target) ** 2,
                    (alone - target) ** 2,
                    (low < target) & (target < high),
                    strict=True,
                )
            ours, theirs, covered = np.mean(errors, axis=0)
            rows.append(
                {"judges": case, "systems": systems, "share": (ours / theirs) ** 0.5, "covered": covered}
            )
    show(rows, "judges", "systems")


def coverage(_: Path, runs: int) -> None:
    """How often 90% intervals hold the truth, in simulated pairs, beside plain Bradley-Terry's."""
    shapes = {
        "40 works, 40 peers, 400 pairs": (40, 40, 1, 400),
        "8 systems, 4 judges, 30 prompts, 4,000 pairs": (8, 4, 30, 4000),
        "30 systems, 3 judges, 300 prompts, 3,000 pairs": (30, 3, 300, 3000),
        "40 systems, 5 judges, 100 prompts, 50,000 pairs": (40, 5, 100, 50_000),
    }
    rows = []
    for name, shape in shapes.items():
        for run in range(runs):
            drawn = simulate(*shape, Population(), np.random.default_rng(run))
            found, naive = (
                result.ranking.join(drawn.persons, "person", suffix="_true")
                for result in (
                    pw.rank(drawn.pairs),
                    pw.rank(drawn.pairs.drop("task", strict=False), plain=True),
                )
            )
            rank, row = pl.col("score_true").rank(descending=True), {"shape": name}
            row["new"] = found.select(pl.col("score_true").is_between("low", "high").mean()).item()
            these = ("these_low", "these_high") if "these_low" in found.columns else ("low", "high")
            row["these"] = found.select(pl.col("score_on_these").is_between(*these).mean()).item()
            row["ranks"] = found.select(rank.is_between("rank_low", "rank_high").mean()).item()
            row["plain, independent"] = naive.select(
                pl.col("score_true").is_between("low", "high").mean()
            ).item()
            rows.append(row)
    show(rows, "shape")


def agreement(found: pl.DataFrame, truth: pl.DataFrame) -> float:
    both = found.join(truth, "person", suffix="_true")
    return kendalltau(both["score"], both["score_true"]).statistic


def humans(data: Path, runs: int) -> None:
    """Kendall's tau with the order from the human votes that were not given to the method."""
    rows = []
    for name in "vicuna80", "llmfao":
        judged, votes = (pl.read_csv(data / f"pairs/{name}{part}.csv") for part in ("", ".human"))
        plain = pw.rank(judged, plain=True).ranking
        orders = {
            "win rate": plain.with_columns(score="raw_mean"),
            "plain": plain,
            "rank": pw.rank(judged).ranking,
        }
        truth = pw.rank(votes, plain=True).ranking
        rows += [
            {"set": name, "votes": 0, "method": key, "tau": agreement(order, truth)}
            for key, order in orders.items()
        ]
        for count in 100, 500:
            for run in range(runs):
                shuffled = votes[np.random.default_rng(run).permutation(len(votes))]
                given, truth = shuffled[:count], pw.rank(shuffled[count:], plain=True).ranking
                alone = truth.select("person").join(pw.rank(given, plain=True).ranking, "person", "left")
                orders = {
                    "judges alone": orders.get("judges alone", orders["rank"]),
                    "votes alone": alone.with_columns(pl.col("score").fill_null(0.5)),
                    "rank": pw.rank(judged, staff=given).ranking,
                }
                rows += [
                    {"set": name, "votes": count, "method": key, "tau": agreement(order, truth)}
                    for key, order in orders.items()
                ]
    show(rows, "set", "votes", "method")


def peers(data: Path, runs: int) -> None:
    """Whether learning each rater's habits spoils the order where each makes few comparisons."""
    rows = []

    def compare(name: str, pairs: pl.DataFrame, truth: pl.DataFrame) -> None:
        plain, full = (agreement(pw.rank(pairs, plain=it).ranking, truth) for it in (True, False))
        rows.append(
            {
                "set": name,
                "plain": plain,
                "rank": full,
                "better": float(full > plain),
                "worse": float(full < plain),
            }
        )

    totals = [
        pl.read_csv(data / f"ratings/auckland_peer{part}.csv", infer_schema_length=None)
        .group_by("person", "rater")
        .agg(pl.col("score").sum())
        .cast({"person": pl.String})
        for part in ("", ".truth")
    ]
    ranked = totals[0].select("rater", "person", rank=pl.col("score").rank(descending=True).over("rater"))
    compare("auckland_peer, as rankings", ranked, totals[1].group_by("person").agg(pl.col("score").mean()))
    votes = pl.read_csv(data / "pairs/llmfao.human.csv")
    for run in range(runs):
        shuffled = votes[np.random.default_rng(run).permutation(len(votes))]
        compare("llmfao, 1,000 crowd votes", shuffled[:1000], pw.rank(shuffled[1000:], plain=True).ranking)
        for name, sd in ("equal raters", 0.0), ("unequal raters", 0.6):
            population = Population(
                strength_sd=1.5, log_consistency_sd=sd, position_mean=0, position_sd=0, ties=0
            )
            drawn = simulate(60, 60, 1, 600, population, np.random.default_rng(run))
            compare(f"simulated, {name}", drawn.pairs, drawn.persons)
    show(rows, "set")


def confidence(_: Path, runs: int) -> None:
    """Papers with three reviews each, where a step in confidence divides the noise by e^effect."""
    rows = []
    for effect in 0.0, 0.25, 0.5:
        for run in range(runs):
            generator, paper = np.random.default_rng(run), np.repeat(np.arange(150), 3)
            quality, sure = generator.normal(size=150), generator.integers(1, 4, 450)
            reviewer = np.concatenate([generator.choice(40, 3, replace=False) for _ in range(150)])
            seen = 5 + 1.2 * quality[paper] + generator.normal(0, 0.6, 40)[reviewer]
            score = generator.normal(seen, 1.2 * np.exp(-effect * (sure - 2))).round().clip(1, 10)
            reviews = pl.DataFrame({"paper": paper + 100, "reviewer": reviewer, "score": score, "sure": sure})
            without, used = pw.rank(reviews.drop("sure"), top=30), pw.rank(reviews, top=30, confidence="sure")
            without, table = (one.ranking.sort("person") for one in (without, used))
            found = {"mean": table["raw_mean"], "rank": without["score"], "with confidence": table["score"]}
            best = quality >= np.sort(quality)[-30]
            right = np.r_[best[table["decision"] == "in"], ~best[table["decision"] == "out"]].mean()
            row = {name: np.corrcoef(values, quality)[0, 1] for name, values in found.items()}
            rows.append(
                {
                    "effect": effect,
                    **row,
                    "weight": used.summary["confidence_weight"],
                    "in or out, rightly": right,
                }
            )
    show(rows, "effect")


def main() -> None:
    studies = {study.__name__: study for study in (summeval, useless, coverage, humans, peers, confidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    studies[arguments.study](arguments.data, arguments.runs)


if __name__ == "__main__":
    main()
