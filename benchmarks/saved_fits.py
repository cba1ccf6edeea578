"""How often 90% intervals hold the truth for work scored with a saved fit.

Run `python -m benchmarks.saved_fits [CLASSES]`. A score is the work's quality, plus the rater's lean, plus
noise, on 0-20. The same raters score the saved works and then 100 new ones.
"""

import sys
import tempfile

import numpy as np
import polars as pl

import panelwise as pw

# Raters, saved works, reviews of each saved work and of each new one, and the options.
CASES = {
    "40 raters, 3 saved ratings each": (40, 40, 3, 3, {}),
    "The same, with one review of new work": (40, 40, 3, 1, {}),
    "10 raters, 6 saved ratings each": (10, 20, 3, 3, {}),
    "The same, under many-facet": (10, 20, 3, 3, {"model": "many-facet"}),
    "10 raters, 60 saved ratings each": (10, 200, 3, 3, {}),
    "20 raters, 12 saved ratings each, under JMLE": (20, 30, 8, 4, {"estimator": "jmle"}),
}
NOISE, LEAN, TOP = 1.4, 1.8, 20


def scores(means):
    return np.round(np.clip(means, 0, TOP))


def sitting(generator, leans, works, reviews):
    """The ratings, and the score that each work can expect from the raters as a whole."""
    quality, names = generator.normal(11, 2.5, works), [f"w{number}" for number in range(works)]
    raters = np.argsort(generator.random((works, len(leans))))[:, :reviews]
    given = scores(generator.normal(quality[:, None] + leans[raters], NOISE))
    truth = scores(quality[:, None] + generator.normal(generator.choice(leans, 4000), NOISE)).mean(axis=1)
    ratings = {"person": np.repeat(names, reviews), "rater": [f"r{one}" for one in raters.ravel()]}
    return pl.DataFrame(ratings | {"score": given.ravel()}), pl.DataFrame({"person": names, "truth": truth})


def coverage(raters, works, reviews, later_reviews, options, seed):
    """Of the saved works' own intervals, and of the new works'."""
    generator = np.random.default_rng(seed)
    leans = generator.normal(0, LEAN, raters)
    (saved, truth), (new, new_truth) = (
        sitting(generator, leans, *shape) for shape in ((works, reviews), (100, later_reviews))
    )
    with tempfile.TemporaryDirectory() as folder:
        first = pw.grade(saved, scale=f"0-{TOP}", **options)
        first.save(folder, report=False)
        later = pw.load(folder).score(new, scale=f"0-{TOP}")
    inside = pl.col("truth").is_between("low", "high").mean()
    pairs = (first, truth), (later, new_truth)
    return [result.grades.join(known, "person").select(inside).item() for result, known in pairs]


def main(classes=20):
    print("| Saved fit | Its own works, % | New works, % |\n|---|---|---|")
    for name, case in CASES.items():
        found = 100 * np.array([coverage(*case, seed) for seed in range(int(classes))])
        errors = found.std(axis=0, ddof=1) / len(found) ** 0.5
        cells = (f"{mean:.1f} ± {error:.1f}" for mean, error in zip(found.mean(axis=0), errors, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
