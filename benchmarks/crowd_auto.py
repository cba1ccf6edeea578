"""Measure `auto` on real and simulated surveys. Both shaped it, so these are development figures.

python -m benchmarks.crowd_auto [SECTION ...] [--data FOLDER]
"""

import argparse
import time
from dataclasses import astuple, fields, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.crowd_simulations import confused, copiers, knowers, workers
from benchmarks.crowd_studies import STUDIES, load, show
from panelwise.crowds.choices.auto.constants import Constants
from panelwise.crowds.choices.auto.method import auto
from panelwise.crowds.methods import run_method, survey_of
from panelwise.crowds.possible_worlds.model import Variant
from panelwise.crowds.possible_worlds.simulate import simulate_survey
from panelwise.crowds.truth import match_truth
from panelwise.options.crowds import MethodOptions
from panelwise.tables.read import read_responses

OTHERS = ["wilkening_states", "martinie_exp1", "martinie_exp3a", "palley_ncaa_r64"]
VOTES = ["votes_duck", "votes_rte", "votes_product", "votes_dog"]
TWO_OPTIONS = [*STUDIES, *OTHERS, "rutchick_nfl", *VOTES[:3]]
NUMBERS = ["palley_calories", "palley_coins_symmetric"]
# The real studies were built to mislead the majority. These simulated ones, as one subject, were not.
WORLDS = {"worlds": {}, "noisy worlds": {"heavy_noise": True}, "biased worlds": {"bias": 0.25}}
# Other seeds than those on which designs and constants were compared.
FRESH = range(10_000, 12_000)
GRID = [Constants(*values) for values in product((0.8, 0.9, 1), (0.05, 0.15, 0.45), (0.04, 0.075, 0.15))]


def subject(name):
    return next((shared for shared in ("states", "art_", "worlds") if shared in name), name).rstrip("_")


def case(table, truth):
    """A survey, and each of its questions' truth."""
    return _matched(survey_of(read_responses(table)), truth.cast(pl.String))


def _matched(survey, truth):
    return survey, match_truth([survey], truth, "the truth")[0][0].values


@cache
def study(data, name, swapped=False):
    if name in WORLDS:
        return possible_worlds(200, seed=2, **WORLDS[name])
    return case(*load(data, name, swapped))


def marks(answers, truth):
    """Rows of: error (a tie costs its share), Brier score and stated probability, for each question."""
    right = np.arange(answers.leaders().shape[1]) == truth[:, None]
    error = 1 - (answers.leaders() & right).sum(1) / answers.leaders().sum(1)
    chances = np.full(right.shape, np.nan) if answers.probabilities is None else answers.probabilities
    chances = chances if answers.scored is None else answers.scored
    return np.array([error, ((chances - right) ** 2).sum(1) / 2, chances.max(1)])


def run(method, cases):
    return np.hstack([marks(run_method(method, survey, MethodOptions()), truth) for survey, truth in cases])


@cache
def scored(data, name, constants, swapped=False):
    survey, truth = study(data, name, swapped)
    return marks(auto(survey, MethodOptions(), constants), truth)


def on_grid(data, name, constants):
    """Constants that do nothing without predictions are fixed, so that such fits are not repeated."""
    if name in VOTES:
        constants = replace(constants, discount=1, common_knowledge=1)
    return scored(data, name, constants)


@cache
def chosen(data, without=None):
    """The constants with the lowest Brier score, each subject but one counting equally."""
    subjects = {}
    for name in [*STUDIES, *OTHERS, *VOTES, *WORLDS]:
        if subject(name) != without:
            subjects.setdefault(subject(name), []).append(name)

    def brier(constants):
        return sum(
            np.hstack([on_grid(data, name, constants) for name in names])[1].mean()
            for names in subjects.values()
        )

    return min(GRID, key=brier)


def interval(parts, statistic, style):
    """A statistic with its 95% interval, resampling questions within each part."""
    generator = np.random.default_rng(1)
    again = [
        statistic(np.hstack([generator.choice(part, part.shape[1], axis=1) for part in parts]))
        for _ in range(2000)
    ]
    low, high = np.quantile(again, [0.025, 0.975])
    return f"{statistic(np.hstack(parts)):{style}} ({low:{style}} to {high:{style}})"


def errors(found):
    return found[0].sum()


def brier(found):
    return found[1].mean()


def right_when_sure(found):
    return 1 - found[0, found[2] >= 0.9].mean()


def bands(parts):
    """Stated probability, hit rate and share of answers from 50%, 70% and 90% up. Parts count equally."""
    found = np.hstack(parts)
    weights = np.hstack([np.full(part.shape[1], 1 / part.shape[1] / len(parts)) for part in parts])
    band = np.digitize(found[2], [0.7, 0.9])
    shares = np.bincount(band, weights)
    return np.column_stack(
        [np.bincount(band, weights * row) / shares for row in (found[2], 1 - found[0])] + [shares]
    )


def brief(found):
    return f"{errors(found):g}" + ("" if np.isnan(brier(found)) else f" / {brier(found):.3f}")


def sure(found):
    count = np.count_nonzero(found[2] >= 0.9)
    return f"{right_when_sure(found):.0%} of {count}" if count else ""


def constants(data):
    """Choose the constants without one subject, and score that subject with them."""
    rows, held_out = [], {}
    for name in [*STUDIES, *OTHERS, *VOTES]:
        held_out[name] = scored(data, name, chosen(data, subject(name)))
    for left in [*dict.fromkeys(map(subject, held_out)), None]:
        rows.append([left or "none", *map(str, astuple(chosen(data, left)))])
    rows.append(["(shipped)", *map(str, astuple(Constants()))])
    show("Constants chosen", ["Without", *(field.name for field in fields(Constants))], rows)
    spread = [sum(errors(on_grid(data, name, setting)) for name in STUDIES) for setting in GRID]
    least, middle, most = np.quantile(spread, [0, 0.5, 1])
    print(f"\nThe seven studies, at {len(GRID)} settings: {least:g} to {most:g} errors, median {middle:g}.")
    print(f"Each with constants chosen without it: {brief(np.hstack([held_out[name] for name in STUDIES]))}.")


def studies(data):
    plain, swapped = ([scored(data, name, Constants(), swap) for name in STUDIES] for swap in (False, True))
    gains = [
        run("surprisingly-popular", [study(data, name)]) - found
        for name, found in zip(STUDIES, plain, strict=True)
    ]
    rows = [
        ["Errors", interval(plain, errors, ".0f")],
        ["Fewer than surprisingly popular", interval(gains, errors, ".1f")],
        ["Brier score", interval(plain, brier, ".3f")],
        ["Errors, half the labels swapped", interval(swapped, errors, ".0f")],
    ]
    show("The 490 questions", ["Measure", "auto (95% interval)"], rows)
    parts = [scored(data, name, Constants()) for name in TWO_OPTIONS]
    rows = [[f"{figure:.1%}" for figure in band] for band in bands(parts)]
    show("Calibration on all real two-option sets", ["Stated", "Right", "Share of answers"], rows)
    print(f"\nMean Brier score: {np.mean(list(map(brier, parts))):.4f}")


def forecasts(data):
    rows = []
    for name in ("rutchick_nfl", "palley_ncaa_r64"):
        survey, truth = study(data, name)
        told = [marks(auto(survey, MethodOptions(forecasts=flag)), truth) for flag in (False, True)]
        rows.append([name, *map(brief, [run("majority", [(survey, truth)]), *told])])
    show("Forecasts: errors / Brier score", ["Data", "Majority", "auto", "auto --forecasts"], rows)


def ordinary(data):
    """Simulated crowds that mostly know the answers, and some that fall into traps."""
    rows, wide = [], {"know": (0.2, 1)}
    for name, crowd in {
        "80-100% of 30 know": {},
        "ten people": {"people": 10},
        "three people": {"people": 3},
        "a single question": {"questions": 1},
        "four options": {"options": 4},
        "40% spammers": {"spammers": 0.4},
        "the majority overestimated": {"overestimate": 0.15},
        "20-100% of 30 know": wide,
        "20-100%, ten people": {"people": 10, **wide},
        "20-100%, three people": {"people": 3, **wide},
        "20-100%, four options": {"options": 4, **wide},
        "20-100%, 40% spammers": {"spammers": 0.4, **wide},
        "20-100%, overestimated": {"overestimate": 0.15, **wide},
        "20-100%, half are traps": {"traps": 0.5, **wide},
        "a single trap": {"traps": 1, "questions": 1},
    }.items():
        cases = [
            case(*knowers(seed=seed, **crowd)) for seed in FRESH[: 1000 if "questions" in crowd else 100]
        ]
        found = [run(method, cases) for method in ("majority", "surprisingly-popular", "auto")]
        rows.append([name, *(f"{one[0].mean():.1%}" for one in found), f"{brier(found[-1]):.3f}"])
    show("Wrong answers", ["Survey", "Majority", "Surprisingly popular", "auto", "auto's Brier score"], rows)


def others(data):
    baselines = pl.read_csv(data.parent / "reference" / "vote_baselines.csv", infer_schema_length=None)
    rows = []
    for name in [*STUDIES, *OTHERS, *VOTES]:
        rivals, found = baselines.filter(dataset=name), scored(data, name, Constants())
        best = f"{found.shape[1] - rivals['correct'].max():g}"
        if rivals["brier"].count():
            best += f" / {rivals['brier'].min():.3f}"
        rows.append(
            [
                name,
                found.shape[1],
                brief(run("majority", [study(data, name)])),
                best,
                brief(found),
                sure(found),
            ]
        )
    header = ["Data", "Questions", "Majority", "Best of the others", "auto", "Right when 90% sure"]
    show("Errors / Brier score", header, rows)
    rows = []
    for name in NUMBERS:
        (survey, truth), rivals = study(data, name), baselines.filter(dataset=name)
        figures = [rivals.filter(method="mean")["rmse"][0], rivals["rmse"].min()]
        rmse, held = number_marks(run_method("auto", survey, MethodOptions()), truth)
        rows.append([name, *(f"{figure:.3g}" for figure in [*figures, rmse]), f"{held:.0%}"])
    show("Numbers: RMSE", ["Data", "Mean", "Best of the others", "auto", "In the 90% interval"], rows)


def number_marks(answers, truth):
    """The RMSE and the intervals' coverage, over the truths that are not NaN."""
    asked = ~np.isnan(truth)
    return np.sqrt(np.mean((answers.estimates - truth)[asked] ** 2)), in_interval(answers, truth)[
        asked
    ].mean()


def in_interval(answers, truth):
    return (answers.low <= truth) & (truth <= answers.high)


def compare(title, groups, methods):
    rows = []
    for name, cases in groups.items():
        cells = ["" if cases[0][0].lacks(method) else brief(run(method, cases)) for method in methods]
        found = run("auto", cases)
        rows.append([name, found.shape[1], *cells, brief(found), sure(found)])
    show(
        f"{title}: errors / Brier score",
        ["Survey", "Questions", *methods, "auto", "Right when 90% sure"],
        rows,
    )


def reduced(data):
    """The seven studies with less to go on."""
    groups = {}
    for name in STUDIES:
        table, truth = load(data, name)
        place = pl.col("question").rank("dense")
        pieces = {
            "Each question alone": table.partition_by("question"),
            "Ten questions at a time": table.with_columns(part=place % (len(truth) // 10)).partition_by(
                "part", include_key=False
            ),
            "Five respondents, four times over": [
                table.filter((pl.col("respondent").rank("ordinal").over("question") - 1) // 5 == five)
                for five in range(4)
            ],
            "Votes only": [table.select("question", "respondent", "answer")],
        }
        for label, parts in pieces.items():
            groups.setdefault(label, []).extend(case(part, truth) for part in parts)
    compare("The seven studies, cut down", groups, ["majority", "surprisingly-popular"])


def possible_worlds(questions=1000, respondents=30, **options):
    made = simulate_survey(questions, respondents, **options)
    return _matched(survey_of(made.responses), made.questions)


def skewed(questions, seed):
    """A possible worlds survey in which 85% of the answers are yes, which its respondents do not foresee."""
    made = simulate_survey(4 * questions, 30, seed=seed)
    yes = pl.col("truth") == "yes"
    kept = made.questions.filter(
        pl.int_range(pl.len()).over(yes) < pl.when(yes).then(0.85).otherwise(0.15) * questions
    )
    return case(made.table.join(kept, on="question", how="semi"), kept.select("question", "truth"))


def simulated(data):
    def surveys(questions=50, respondents=30, **options):
        return [
            possible_worlds(questions, respondents, seed=seed, **options)
            for seed in FRESH[: 2000 // questions]
        ]

    groups = {
        "Possible worlds": surveys(),
        "each question alone": surveys(1),
        "ten questions at a time": surveys(10),
        "with five respondents": surveys(respondents=5),
        "with 85% yes": [skewed(100, seed) for seed in FRESH[:20]],
        "with expertise": surveys(variant=Variant(expertise=True)),
        "with confidence": surveys(variant=Variant(confidence=True)),
        "with four options": surveys(options=4),
        "with heavy noise": surveys(heavy_noise=True),
        "with a quarter of votes forced to yes": surveys(bias=0.25),
        "Votes, 3 a question": [case(*workers(1000, 60, 3, [0.5, 0.5], seed)) for seed in FRESH[:2]],
        "from workers seen twice each": [
            case(*workers(1000, 1500, 3, [0.5, 0.5], seed)) for seed in FRESH[:2]
        ],
        "5 a question, 5% yes": [case(*workers(1000, 60, 5, [0.95, 0.05], seed)) for seed in FRESH[:2]],
        "5 a question, five options": [case(*workers(1000, 60, 5, [0.2] * 5, seed)) for seed in FRESH[:2]],
        "four options, shared confusions": [case(*confused(500, 40, 5, 4, 50, seed)) for seed in FRESH[:4]],
        "four options, personal confusions": [case(*confused(500, 25, 5, 4, 2, seed)) for seed in FRESH[:4]],
        "Surveys of 5 × 5": [case(*workers(5, 5, 5, [0.5, 0.5], seed)) for seed in FRESH[:400]],
    }
    compare("Simulated surveys", groups, ["majority", "surprisingly-popular", "dawid-skene"])


def given_away(survey, truth, given):
    return run_method("auto", replace(survey, known=np.where(given, truth, np.nan)), MethodOptions())


def with_known(survey, truth, count, generator, draws):
    """Each question's mean marks when `count` others, drawn at random, are known. Numbers are marked by the
    squared error and by whether the interval holds."""
    found = []
    for _ in range(draws):
        given = generator.permutation(len(truth)) < count
        answers = given_away(survey, truth, given)
        if survey.kind == "numbers":
            rows = np.array([(answers.estimates - truth) ** 2, in_interval(answers, truth)])
        else:
            rows = marks(answers, truth)
        found.append(np.ma.masked_array(rows, np.broadcast_to(given, rows.shape)))
    # A question that every draw gave away is marked as if nothing were known.
    means = np.ma.stack(found).mean(0)
    return means.filled(with_known(survey, truth, 0, generator, 1)) if means.mask.any() else means.data


def known(data):
    """Give away some answers, and score the rest."""
    groups = {
        "The seven studies": STUDIES,
        **{name: [name] for name in [*OTHERS, "votes_rte", "votes_dog", *NUMBERS]},
    }
    groups = {label: [study(data, name) for name in names] for label, names in groups.items()}
    groups |= {
        "Simulated possible worlds": [possible_worlds(50, seed=seed) for seed in FRESH[:20]],
        "with 85% yes": [skewed(100, seed) for seed in FRESH[:10]],
        "with a quarter forced to yes": [possible_worlds(50, seed=seed, bias=0.25) for seed in FRESH[:20]],
        "Simulated votes, 60% copy one source": [case(*copiers(100, 15, 0.6, seed)) for seed in FRESH[:10]],
    }
    generator, rows = np.random.default_rng(FRESH[0]), []
    for label, cases in groups.items():
        draws = 40 if sum(len(truth) for _, truth in cases) < 500 else 8
        rows.append([label])
        for count, share in ((0, 0), (5, 0), (0, 0.2), (0, 0.5)):
            found = np.hstack(
                [
                    with_known(*one, count + share * len(one[1]), generator, draws if count or share else 1)
                    for one in cases
                ]
            )
            if label in NUMBERS:
                rows[-1].append(f"{found[0].mean() ** 0.5:.3g}, {found[1].mean():.0%}")
            else:
                rows[-1].append(f"{errors(found):.1f} / {brier(found):.3f}")
    show("Known answers: errors / Brier score", ["Data", "None known", "Five", "A fifth", "Half"], rows)


def speed(data):
    rows = []
    for questions in (1, 50, 500, 5000):
        survey, _ = possible_worlds(questions, 90, variant=Variant(expertise=True, confidence=True))
        start = time.process_time()
        answers = run_method("auto", survey, MethodOptions())
        rows.append([f"{questions:,} × 90", time.process_time() - start, answers.details["rounds"]])
    show("Speed", ["Questions × respondents", "CPU seconds", "Rounds"], rows)


SECTIONS = {
    section.__name__: section
    for section in (studies, others, forecasts, ordinary, reduced, simulated, known, constants, speed)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/votes")
    arguments = parser.parse_args()
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments.data)
