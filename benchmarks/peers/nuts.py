"""Time NumPyro's NUTS with its compilation left out."""

import time

import numpy as np

WARM_UP = 300


def run_nuts(model, draws, seed):
    """One chain's draws, each 1 × draw × …, and the CPU seconds of its warm-up and sampling."""
    import jax
    from numpyro.infer import NUTS, init_to_uniform

    kernel = NUTS(model, init_strategy=init_to_uniform(radius=0.5))
    state = kernel.init(jax.random.PRNGKey(seed), WARM_UP, None, (), {})

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, state.z

    chain = jax.jit(lambda state: jax.lax.scan(step, state, length=WARM_UP + draws)[1]).lower(state).compile()
    began = time.process_time()
    positions = jax.block_until_ready(chain(state))
    seconds = time.process_time() - began
    found = jax.vmap(kernel.postprocess_fn((), {}))(positions)
    return {name: np.asarray(values, float)[None, WARM_UP:] for name, values in found.items()}, seconds
