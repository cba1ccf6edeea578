"""What `plan` gains over random assignment on simulated classes, and how long it takes.

Run `python -m benchmarks.classroom_plan`.
"""

import time

import numpy as np
import polars as pl

import panelwise as pw

STUDENTS, REVIEWS, CLASSES = 60, 3, 40


def roster(size):
    return pl.DataFrame({"person": np.arange(size).astype(str)})


def planned(generator):
    table = pw.plan(roster(STUDENTS), REVIEWS, seed=int(generator.integers(2**31))).plan
    return table["rater"].cast(int).to_numpy(), table["person"].cast(int).to_numpy()


def raters_draw_works(generator):
    raters = np.repeat(np.arange(STUDENTS), REVIEWS)
    steps = [1 + generator.choice(STUDENTS - 1, REVIEWS, replace=False) for _ in range(STUDENTS)]
    return raters, (raters + np.concatenate(steps)) % STUDENTS


def works_draw_raters(generator):
    return raters_draw_works(generator)[::-1]


def outcome(design, seed):
    """Every design meets the same students. A work with no review is scored as if given the class mean."""
    generator = np.random.default_rng(seed)
    quality, severity = generator.normal(0, [[1], [0.6]], (2, STUDENTS))
    raters, works = design(generator)
    scores = np.clip(np.round(4 + generator.normal(quality[works] - severity[raters], 0.8)), 1, 7)
    ratings = pl.DataFrame({"person": works, "rater": raters, "score": scores})
    grades = pw.grade(ratings, same_people=True).grades.drop_nulls("grade")
    found = np.full(STUDENTS, grades["grade"].mean())
    found[grades["person"].cast(int).to_numpy()] = grades["grade"]
    pairs = set(zip(raters, works, strict=True))
    return (
        np.std(found - quality),
        np.mean(np.bincount(works, minlength=STUDENTS) < 2),
        np.bincount(raters).max(),
        sum(pair[::-1] in pairs for pair in pairs) / 2,
    )


def main():
    print("| Assignment | Error of grades | Works with under 2 reviews | Heaviest load | Mutual pairs |")
    print("|---|---|---|---|---|")
    designs = {
        "`plan`": planned,
        "Each rater draws 3 works": raters_draw_works,
        "Each work draws 3 raters": works_draw_raters,
    }
    for name, design in designs.items():
        error, *rest = np.array([outcome(design, seed) for seed in range(CLASSES)]).T
        cells = error.mean(), error.std() / CLASSES**0.5, *np.mean(rest, axis=1)
        print("| {} | {:.3f} ± {:.3f} | {:.0%} | {:.1f} | {:.1f} |".format(name, *cells), flush=True)
    print("\n| Students, in teams of 4, with 4 tasks of 4 reviews | CPU seconds |\n|---|---|")
    for size in 1_000, 10_000:
        students, start = roster(size).with_columns(team=np.arange(size) // 4), time.process_time()
        pw.plan(students, 4, tasks=4).tables()
        print(f"| {size:,} | {time.process_time() - start:.2f} |")


if __name__ == "__main__":
    main()
