"""Check `possible-worlds` where its posterior is sharpest: when everyone predicts the same share.

python -m benchmarks.possible_worlds_sharp

The check is importance sampling in float64, made for this one case. It shares no code with the model.
"""

import numpy as np
import polars as pl
from scipy.special import expit, log_expit, logsumexp, ndtr

import panelwise as pw
from benchmarks.crowd_studies import ALONE, show

# Votes for no, votes for yes, and the share of yes that everyone predicts.
CASES = [(3, 4, 0.7), (0, 6, 0.5), (14, 26, 0.75), (1750, 3250, 0.75), (500, 4500, 1.0)]


def table(no, yes, share):
    columns = {"respondent": range(no + yes), "answer": [0] * no + [1] * yes}
    return pl.DataFrame({"question": "q", **columns, "predicted_share": share})


def signal_model(first, belief):
    """From the first signal's overall chance and each signal's belief in yes: Ψ, S's first row, and O's."""
    prior = first * belief[0] + (1 - first) * belief[1]
    by_world = first * np.array([(1 - belief[0]) / (1 - prior), belief[0] / prior])
    return prior, by_world, by_world[0] + belief * (by_world[1] - by_world[0])


def log_weights(no, yes, share, world, rng, size=100_000):
    # Beliefs: often close to even, and mostly on opposite sides.
    strength = np.minimum(0.5 * np.exp(rng.logistic(size=(2, size))), 30)
    sides = np.array([[-1, 1], [-1, -1], [1, 1]])[rng.choice(3, size, p=[0.8, 0.1, 0.1])].T
    log_odds, split = sides * strength, sides[0] != sides[1]
    belief = expit(log_odds)
    weight = np.log(belief * (1 - belief) * (strength + 0.5) ** 2 / 0.5).sum(0) - np.log(0.1 + 0.7 * split)

    # The noise: close above its floor.
    excess = np.exp(rng.logistic(size=size))
    noise = 0.01 + 0.01 * excess / (no + yes)
    weight += 2 * np.log1p(excess)

    # The first signal's chance: close to where the mean prediction is the one that was made.
    low, high = np.zeros(size), np.ones(size)
    for _ in range(14):
        _, by_world, other = signal_model(middle := (low + high) / 2, belief)
        above = other[1] + by_world[world] * (other[0] - other[1]) > 1 - share
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    width, aimed = 2 * noise / np.sqrt(no + yes), 0.8 * split
    first = np.where(rng.random(size) < aimed, middle + width * rng.standard_cauchy(size), rng.random(size))
    weight -= np.log(1 - aimed + aimed * width / np.pi / (width**2 + (first - middle) ** 2))

    possible = (
        (first > 0) & (first < 1) & (log_odds[0] < log_odds[1]) & (noise < 0.5) & (strength < 30).all(0)
    )
    first, noise, weight = first[possible], noise[possible], weight[possible]
    log_odds, belief = log_odds[:, possible], belief[:, possible]
    prior, by_world, other = signal_model(first, belief)
    weight += np.log(first * (1 - first) / (1 - prior if world else prior))  # The Jacobian, times Ψ.
    centre = (log_odds[0] > 0) * other + (log_odds[1] > 0) * (1 - other)
    chance = np.clip([by_world[world], 1 - by_world[world]], 1e-300, 1)
    shared = np.log(chance / (noise * (ndtr((1 - centre) / noise) - ndtr(-centre / noise))))
    shared -= ((share - centre) / noise) ** 2 / 2
    pull = rng.gamma(3, 3, len(first)) * log_odds
    for side, count in ((-1, no), (1, yes)):
        weight += count * np.logaddexp(*(shared + log_expit(side * pull)))
    return logsumexp(weight)


def main(batches=40):
    rng, rows = np.random.default_rng(1), []
    for case in CASES:
        count = batches * 3 if sum(case[:2]) > 100 else batches // 2
        evidence = np.array([[log_weights(*case, world, rng) for world in (0, 1)] for _ in range(count)])
        evidence = np.exp(evidence - evidence.max())
        chance = evidence[:, 1].sum() / evidence.sum()
        error = np.linalg.norm(evidence[:, 1] - chance * evidence.sum(1)) / evidence.sum()
        fits = [pw.aggregate(table(*case), method=ALONE, seed=seed) for seed in (1, 2, 3)]
        ours = ", ".join(f"{fit.options['probability'][1]:.3f}" for fit in fits)
        rows.append([*case, f"{chance:.3f} ± {error:.3f}", ours])
    show("Probability of yes", ["No", "Yes", "Predicted", "Importance sampling", "Three seeds"], rows)


if __name__ == "__main__":
    main()
