"""NumPyro models to import.

`harvest` and `primitives` are in the golden files of version 1 in tests/exchange, with `by_jax` of
each. Run from the project's root, this writes that of version 2.
"""

import jax
import jax.numpy as jnp
import jax.scipy.special as special
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import lax
from jax.flatten_util import ravel_pytree
from numpyro import deterministic, factor, plate, sample
from numpyro.contrib.control_flow import scan
from numpyro.distributions import constraints
from numpyro.infer.util import constrain_fn, initialize_model, potential_energy
from tracery_from_numpyro import save_program

HARVEST = {
    "field": np.array([0, 0, 1, 2, 2, 1]),
    "rain": np.array([0.3, 1.2, 0.8, 2.0, 1.1, 0.1]),
    "crop": np.array([1.1, 2.3, 0.9, 4.2, 3.0, 0.2]),
}


def harvest(field=HARVEST["field"], rain=HARVEST["rain"], crop=HARVEST["crop"]):
    slope = sample("slope", dist.Normal(0, 2))
    noise = sample("noise", dist.HalfNormal(1))
    with plate("field", 3):
        level = sample("level", dist.Normal(0, 1))
        deterministic("wet", level + slope)
    with plate("row", len(crop)):
        sample("crop", dist.Normal(level[field] + slope * rain, noise), obs=crop)


@jax.custom_jvp
def rounded(x, scale):
    """Its derivative is not that of its body."""
    return jnp.round(x * scale)


rounded.defjvp(lambda at, by: (rounded(*at), by[0] * at[1] + jnp.sin(at[0]) * by[1]))


def elementwise_cases(v, whole):
    unit = jnp.tanh(v)
    return {
        "powers": v**3 + v**-2 + lax.rsqrt(v**2 + 1) + jnp.cbrt(v) + jnp.exp2(v) + 2.5**v,
        "angles": jnp.arcsin(unit) + jnp.arccos(unit) ** 2 + jnp.arctan2(v, v[::-1]),
        "hyperbolic": jnp.sinh(v) * jnp.cosh(v) + jnp.arcsinh(v) + jnp.arccosh(2 + v**2),
        "rounding": jnp.round(3 * v) + jnp.ceil(v) + lax.round(whole / 2) + jnp.sign(v),
        "integer_div": lax.div(whole, 2) + 10 * lax.rem(whole, -3) + 100 * (whole // 2) + ~whole,
        "real_rem": lax.rem(5 * v, 0.7) + (5 * v) % -0.9,
        "select": lax.select_n(jnp.int32(whole % 3), v, v**2, -v) + lax.clamp(-0.5, v, 0.5),
        "special": special.digamma(2 + unit) + special.i0e(v) + special.gammainc(2.0, 1 + unit),
        "softplus": jax.nn.softplus(v) + jnp.logaddexp(v, v[::-1]) + jnp.logaddexp(v, -jnp.inf),
        "logits": dist.Bernoulli(logits=-v).log_prob(np.array([0, 1, 1, 0])),
        "at_zero": special.xlogy(0 * whole, 0.0) + jax.nn.relu(v - lax.stop_gradient(v)),
        "tails": special.log_ndtr(3 * v) + special.logit(0.5 + unit / 3),
        "own_rule": rounded(v, v[0]),
        "mapped_rule": jax.vmap(jnp.logaddexp, (1, None), 1)(jnp.outer(v, v + 1), v),
    }


def shaping_cases(v, m):
    return {
        "pad": lax.pad(m, v[0], [(1, 0, 0), (-1, 2, 1)]),
        "slice": lax.slice(m, (0, 1), (3, 4), (2, 2)) + jnp.flip(m)[:2, :2],
        "pieces": jnp.stack(jnp.split(m, 2, 1), 1) + jnp.unstack(v)[1] + jnp.tile(v[:1], 2),
        "reshape": lax.reshape(m, (2, 6), (1, 0)),
        "empty": jnp.concatenate([v[:0] * 2, v]),
        "running": lax.cumsum(m, 1, True) + jnp.cumprod(m, 0) + lax.cummax(m, 1) - lax.cummin(m),
        "running_log": lax.cumlogsumexp(v),
        "reduced": m.prod(0) + m.argmax(0) + m.argmin() + (m > 0).any(0) + (m > -1).all(0),
        "sorted": jnp.stack(lax.sort((jnp.sign(m), -m, m**2), 1, num_keys=2)),
        "searched": jnp.interp(v, np.array([-1.0, 0.0, 2.0]), m[:, 0]),
    }


def indexing_cases(v, m, whole):
    rows = np.array([2, 0, 2, 7])
    inside = whole.clip(-4, 3)
    return {
        "gather": m[rows[:3]] + m[:, inside] + m[rows[:3], inside[:3], None],
        "gather_past_end": m.at[:, whole].get(mode="clip"),
        "gather_fill": m.at[whole, 1:3].get(mode="fill", fill_value=0.5),
        "gather_clip": jnp.take(v, rows, mode="clip"),
        "gather_batched": jnp.take_along_axis(m, jnp.argsort(-m, 1)[:, :2], 1),
        "scatter_add": m.at[rows, 1:].add(v[1:], mode="drop") + m.at[:, whole].add(v, mode="clip"),
        "scatter_set": m.at[whole % 5, 0].set(v[0], mode="drop")
        + m.at[1].set(v)
        + m.at[:, 1:3].subtract(v[2]),
        "scatter_mul": v.at[1].multiply(v[0]),
        "dynamic": lax.dynamic_slice(m, (whole[0] % 2, whole[1] % 2), (2, 3)) + v[inside[2]],
        "dynamic_update": lax.dynamic_update_slice(
            m, v.reshape(2, 2), (whole[1] % 2, whole[3] % 3)
        ),
    }


def linalg_cases(v, m):
    a = m @ m.T + np.eye(3)
    lower = jnp.linalg.cholesky(a)
    solve = lax.linalg.triangular_solve
    return {
        "products": jnp.einsum("ib,bj->jb", m, jnp.outer(v, v[:2])) + v @ v + (m @ v)[0],
        "triangles": solve(lower, m.T, lower=True, unit_diagonal=True).T
        + solve(lower.T, m, left_side=True, transpose_a=True),
        "sign": jnp.linalg.slogdet(m[:, :3])[0],
        "solved": jnp.linalg.solve(a, v[:3]) + jnp.linalg.inv(a) + jnp.linalg.slogdet(a)[1],
        "spectrum": jnp.linalg.eigvalsh(a) + jnp.diagonal(a) + jnp.linalg.det(m.T @ m + np.eye(4)),
    }


def control_cases(v, m, whole):
    def doublings(x):
        return lax.while_loop(lambda s: s[0] < 20, lambda s: (2 * s[0], s[1] + 1), (x, 0))[1]

    last, rows = lax.scan(lambda c, row: (jnp.sin(c) * row + v[0], c.sum()), v, m, reverse=True)
    return {
        "scan": last + rows[:, None],
        "fori": lax.fori_loop(0, 4, lambda i, x: x.at[i].add(x[i - 1] * v[i]), v),
        "while": doublings(lax.stop_gradient(v[0] ** 2) + 0.1) + doublings(1.0),
        "cond": lax.cond(v[0] > 0, lambda: jnp.sqrt(v[0]), lambda: jnp.log(-v[0])),
        "switch": lax.switch(whole[1], [jnp.sin, jnp.cos, jax.checkpoint(jnp.square)], v),
    }


def primitives():
    """Each case is a variable, and part of the density."""
    v = sample("v", dist.Normal().expand([4]))
    m = sample("m", dist.Normal().expand([3, 4]))
    whole = (5 * v).astype(int)
    cases = elementwise_cases(v, whole) | shaping_cases(v, m) | indexing_cases(v, m, whole)
    for name, value in (cases | linalg_cases(v, m) | control_cases(v, m, whole)).items():
        weights = np.cos(np.arange(value.size)).reshape(value.shape)
        factor(f"{name}_term", (weights * deterministic(name, value)).sum())


def continuous():
    a = sample("a", dist.Gamma(2, 2))
    for family in (
        *(dist.Beta, dist.InverseGamma, dist.Laplace, dist.Logistic, dist.Gumbel, dist.Weibull),
        *(dist.Pareto, dist.VonMises, dist.StudentT, dist.Kumaraswamy, dist.SoftLaplace),
    ):
        sample(family.__name__, family(a, a + 1))
    sample("above", dist.TruncatedNormal(a, low=0))
    sample("between", dist.TruncatedCauchy(a, low=-a, high=2))
    sample("soft", dist.ImproperUniform(constraints.softplus_positive, (), ()))


def multivariate():
    v = sample("v", dist.ZeroSumNormal(1.0, (3,)))
    weights = sample("weights", dist.Dirichlet(jnp.exp(v)))
    correlation = sample("correlation", dist.LKJ(3, 2.0))
    sample("x", dist.MultivariateNormal(v, scale_tril=sample("factor", dist.LKJCholesky(3, 2.0))))
    sample("y", dist.MultivariateNormal(v, precision_matrix=correlation))
    sample("scatter", dist.Wishart(5.0, correlation))
    sample("walk", dist.GaussianRandomWalk(weights[0], 4))
    sample("mixed", dist.MixtureSameFamily(dist.Categorical(weights), dist.Normal(v)))


def counts():
    a, p = sample("a", dist.Exponential(1)), sample("p", dist.Uniform(0, 1))
    cuts = sample("cuts", dist.ImproperUniform(constraints.ordered_vector, (), (3,)))
    likelihoods = (
        *(dist.Poisson(a), dist.Binomial(3, p), dist.Binomial(3, logits=a), dist.Geometric(p)),
        *(dist.Categorical(logits=cuts), dist.NegativeBinomial2(a, p), dist.BetaBinomial(a, p, 3)),
        *(dist.ZeroInflatedPoisson(p, a), dist.OrderedLogistic(a, cuts)),
        *(dist.Multinomial(3, logits=cuts), dist.DirichletMultinomial(jnp.exp(cuts), 3)),
    )
    for index, likelihood in enumerate(likelihoods):
        sample(f"y{index}", likelihood, obs=np.array([0, 1, 2]))


def state_space():
    memory = sample("memory", dist.Uniform(-1, 1))

    def step(level, reading):
        level = sample("level", dist.LogNormal(memory * jnp.log(level), 0.5))
        with numpyro.handlers.mask(mask=reading > 0):
            sample("reading", dist.Normal(level, 1), obs=reading)
        return level, None

    scan(step, 1.0, np.array([1.0, 0.0, 2.5, 1.5]))


MODELS = (harvest, primitives, continuous, multivariate, counts, state_space)


def by_jax(model, *arguments, points=3):
    """JAX's figures at seeded positions, laid out as a Target has them."""
    start = initialize_model(jax.random.key(0), model, model_args=arguments)
    latents = [name for name in start.model_trace if name in start.param_info.z]
    flat, unravel = ravel_pytree([start.param_info.z[name] for name in latents])

    def free(position):
        return dict(zip(latents, unravel(position), strict=True))

    def density(position):
        return -potential_energy(model, arguments, {}, free(position))

    @jax.jit
    def figures(position):
        values = constrain_fn(model, arguments, {}, free(position), return_deterministic=True)
        value, gradient = jax.value_and_grad(density)(position)
        values = {name: jnp.ravel(array).astype(float) for name, array in values.items()}
        return {"position": position, "log_density": value, "gradient": gradient, "values": values}

    positions = np.random.default_rng(1).uniform(-1, 1, (points, flat.size))
    return [jax.tree.map(lambda x: x.tolist(), figures(position)) for position in positions]


@jax.custom_vjp
def tripled_slope(x):
    return x


tripled_slope.defvjp(lambda x: (x, None), lambda _, seed: (3 * seed,))


def coin():
    """What version 2 adds: discrete states, a pullback, and draws."""
    shift = tripled_slope(sample("shift", dist.Normal()))
    with plate("toss", 2):
        side = sample("side", dist.Bernoulli(0.25))
        sample("count", dist.Poisson(jnp.exp(shift) * (1 + side)), obs=np.array([0, 0]))


if __name__ == "__main__":
    save_program("tests/exchange/golden/jax_coin_2.bin", coin)
