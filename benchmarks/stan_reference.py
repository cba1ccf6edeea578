"""Remake the tests' outside answer for uto-ueno, with CmdStan: python -m benchmarks.stan_reference"""

from pathlib import Path

import numpy as np
import polars as pl
from arviz_stats.base import array_stats

import panelwise as pw
from benchmarks.peers.uto_ueno import prepare, run_cmdstan

FOLDER = Path(__file__).parents[1] / "tests" / "ratings" / "reference"


def summarise(draws):
    """Each parameter's posterior mean and SD, with their Monte Carlo errors."""
    tables = []
    for name, values in draws.items():
        values = np.asarray(values, float).reshape(*values.shape[:2], -1)
        mean, sd = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
        errors = [array_stats.mcse(moment, 0, 1, method="mean") for moment in (values, (values - mean) ** 2)]
        columns = {"mean": mean, "sd": sd, "mean_error": errors[0], "sd_error": errors[1] / (2 * sd)}
        tables.append(pl.DataFrame(columns).select(pl.lit(name).alias("name"), pl.all()))
    return pl.concat(tables)


if __name__ == "__main__":
    table = pw.simulate_ratings(persons=25, tasks=3, reviews=4, seed=11).ratings
    FOLDER.mkdir(exist_ok=True)
    table.write_csv(FOLDER / "simulated_ratings.csv")
    summarise(run_cmdstan(prepare(table), 20_000, 1)[0]).write_csv(FOLDER / "stan.csv", float_precision=5)
