"""The default's CPU time for each rating, beside the usual shape's: python -m benchmarks.rating_shapes"""

import time
from dataclasses import replace

import numpy as np
import polars as pl

import panelwise as pw
from benchmarks.hard_classes import FIVE_POINTS
from benchmarks.rating_accuracy import DATA


def peers(students, tasks):
    kind = replace(FIVE_POINTS, students=students, reviews=4)
    return pl.concat(kind.simulate(task)[0].with_columns(task=task) for task in range(tasks))


def crossed(persons, tasks, criteria, raters, top):
    """Every rater scores every work on every criterion, from 1 to `top`."""
    generator = np.random.default_rng(0)
    person, task, criterion, rater = np.indices((persons, tasks, criteria, raters)).reshape(4, -1)
    level = generator.normal(0, 0.6, persons)[person] + generator.normal(0, 0.3, raters)[rater]
    level += generator.normal(0, 0.6, (tasks, criteria))[task, criterion]
    level += generator.normal(0, 0.6, (persons, tasks))[person, task] + generator.normal(0, 0.6, len(level))
    ids = {"person": person, "task": task, "criterion": criterion, "rater": rater}
    table = pl.DataFrame(ids | {"score": np.clip(np.round(top * (0.65 + level / 5)), 1, top)})
    return table.with_columns(pl.format(f"{column} {{}}", column).alias(column) for column in ids)


def main():
    shapes = {
        "300 peers × 4 tasks × 4 reviews": peers(300, 4),
        "4 systems × 300 prompts × 4 judges, on 1-5": crossed(4, 300, 1, 4, 5),
        "The same on 1-10": crossed(4, 300, 1, 4, 10),
        "30 persons × 3 raters × 60 criteria": crossed(30, 1, 60, 3, 5),
        "8 systems × 2,000 prompts × 4 judges": crossed(8, 2000, 1, 4, 5),
    }
    if DATA.is_dir():
        shapes |= {f"`{name}`": DATA / f"{name}.csv" for name in ("summeval", "conquest_writing")}
    print("| Shape | Ratings | CPU s | For each rating, against the first | Sweeps |\n|---|---|---|---|---|")
    usual = None
    for name, source in shapes.items():
        # The first call loads or compiles the kernels.
        pw.grade(source)
        began = time.process_time()
        fit = pw.grade(source)
        seconds, count = time.process_time() - began, len(fit.ratings)
        usual = usual or seconds / count
        sweeps = f"{fit.summary['sweeps']:,}" if fit.summary["converged"] else "not converged"
        print(
            f"| {name} | {count:,} | {seconds:.1f} | {seconds / count / usual:.1f}× | {sweeps} |", flush=True
        )


if __name__ == "__main__":
    main()
