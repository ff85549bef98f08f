"""JAX programs, by name."""

import sys

import jax
import jax.numpy as jnp
from bits import indices, normal, print_bits


def segment_sum():
    values, segments = jnp.asarray(normal(1 << 20)), jnp.asarray(indices(1000, 1 << 20))
    add_up = jax.jit(lambda values, segments: jax.ops.segment_sum(values, segments, 1000))
    sums = add_up(values, segments).block_until_ready()  # launch: segment_sum
    print_bits(sums * 2)


def gradient_descent():
    def loss(weight, x):
        return jax.nn.logsumexp(jnp.tanh(x @ weight), axis=-1).mean()

    step = jax.jit(lambda weight, x: weight - jax.grad(loss)(weight, x), donate_argnums=0)
    weight, x = jax.random.normal(jax.random.key(0), (64, 64)), jnp.asarray(normal(256, 64))
    for _ in range(5):
        weight = step(weight, x)
    print_bits(weight * 2)


def log_of_negative():
    values = jnp.asarray(normal(1 << 16)) + 2
    logs = jnp.log(values).block_until_ready()  # launch: log_of_negative
    print_bits(logs * 2)


assert jax.default_backend() == "gpu"
globals()[sys.argv[1]]()
