"""Any declared rater model in NumPyro, for timing.

It is given the identified form, which suits NUTS: abilities with a fixed SD where a slope takes up the unit,
zero-sum effects, and non-centred effects where levels have few ratings. So it has the same likelihood and
learned spreads as panelwise's, without the hyperparameters that only set the origin and the unit.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist


def numpyro_model(design):
    model, count = design.model, len(design.ratings)

    def scalars(effect, levels):
        name, prior, slopes = effect.name, effect.prior, model.of_kind("slope")
        fixed = effect == model.effects[0] and slopes
        sd = (
            1.0
            if fixed
            else jnp.sqrt(numpyro.sample(f"{name}_variance", dist.InverseGamma(prior.shape, prior.scale)))
        )
        centred = count / levels > 40
        raw = numpyro.sample(f"{name}_raw", dist.ZeroSumNormal(sd if centred else 1.0, (levels,)))
        free = name == model.origin or effect in slopes[:1]
        return (raw if centred else raw * sd) + (
            numpyro.sample(f"{name}_mean", dist.Normal(0, 2)) if free else 0
        )

    def vectors(effect, term):
        prior, shape = effect.prior, (term.levels, term.width)
        if effect.centred:
            mean = numpyro.sample("steps_mean", dist.ZeroSumNormal(prior.mean_sd, shape[1:])) + term.centre
            sd = jnp.sqrt(numpyro.sample("steps_variance", dist.InverseGamma(prior.shape, prior.scale)))
            if count / term.levels <= 40:
                return mean + sd * numpyro.sample(
                    "steps_raw", dist.ZeroSumNormal(1.0, shape[1:]).expand(shape[:1])
                )
            flat = dist.ImproperUniform(dist.constraints.zero_sum(1), shape[:1], shape[1:])
            values = numpyro.sample("steps_raw", flat)
            numpyro.factor(
                "steps_prior",
                dist.ZeroSumNormal(sd, shape[1:], validate_args=False).log_prob(values - mean).sum(),
            )
            return values
        mean = numpyro.sample("steps_mean", dist.Normal(term.centre, prior.mean_sd))
        root = np.eye(term.width) / np.sqrt(2 * prior.scale)
        factor = numpyro.sample(
            "steps_factor", dist.WishartCholesky(2 * prior.shape + term.width - 1, scale_tril=root)
        )
        support = dist.constraints.ordered_vector if term.ordered else dist.constraints.real_vector
        values = numpyro.sample("steps_raw", dist.ImproperUniform(support, shape[:1], shape[1:]))
        spread = term.levels * jnp.log(jnp.diag(factor)).sum() - (((values - mean) @ factor) ** 2).sum() / 2
        numpyro.factor("steps_prior", spread)
        if effect.name != model.origin:
            numpyro.factor("steps_origin", -0.5 * mean.mean() ** 2 / 0.1**2)
        return values

    def run():
        sums = dict.fromkeys(["location", "slope", "step_scale"], 0.0)
        for effect in model.effects:
            term, index = design.parts[effect.name][0].term, design.levels(effect.facet).index
            if effect.kind == "steps":
                steps, step_level = numpyro.deterministic(effect.name, vectors(effect, term)), index
            else:
                values = numpyro.deterministic(effect.name, scalars(effect, term.levels))[index]
                sums[effect.kind] += (
                    -values if effect.kind == "location" and effect != model.effects[0] else values
                )
        slope, location = jnp.exp(sums["slope"]), sums["location"]
        if model.link == "cumulative":
            padded = jnp.pad(steps, ((0, 0), (1, 1)), constant_values=(-100, 100))
            lower, upper = (
                jax.nn.sigmoid(slope * (location - padded[step_level, design.category + side]))
                for side in (0, 1)
            )
            numpyro.factor("ratings", jnp.log(lower - upper).sum())
        else:
            totals = jnp.pad(jnp.cumsum(steps, axis=1), ((0, 0), (1, 0))).T[:, step_level]
            logits = slope * (
                np.arange(len(totals))[:, None] * location - jnp.exp(sums["step_scale"]) * totals
            )
            chosen = np.arange(len(totals))[:, None] == design.category
            numpyro.factor("ratings", (jax.nn.log_softmax(logits, axis=0) * chosen).sum())

    return run
