"""What a NumPyro model may be made of."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
import tracery
from densities import assert_matches
from jax import lax
from jax.experimental.ode import odeint
from numpyro import deterministic, factor, plate, sample
from numpyro.contrib.control_flow import scan
from numpyro.infer.util import potential_energy


def weighed(function, *shapes):
    """A model in whose density every element of the function's result counts."""

    def model():
        inputs = [sample(f"x{i}", dist.Normal().expand(x)) for i, x in enumerate(shapes)]
        value = jnp.ravel(function(*inputs))
        value = jnp.concatenate([value.real, value.imag])
        factor("f", value @ np.cos(np.arange(value.size)))

    return model


@jax.custom_vjp
def steep(x, count):
    """Its derivative is not that of its body."""
    return jnp.sin(x) * count, x.sum()


steep.defvjp(lambda x, n: (steep(x, n), x), lambda x, seeds: (3 * x * seeds[0] - seeds[1], None))


def predators(rates, start):
    def change(z, t, rates):
        return jnp.stack([z[0] * (rates[0] - z[1]), z[1] * (z[0] - rates[1]) + 0.1 * t])

    return odeint(change, jnp.exp(start), jnp.arange(4.0), jnp.exp(rates), rtol=1e-9, atol=1e-9)


def grouped(x, kernel):
    return lax.conv_general_dilated(
        *(x, kernel, (2, 1), ((1, 2), (0, -1)), (1, 2), (2, 1), ("NHWC", "HWIO", "NCHW")),
        feature_group_count=2,
    )


def spiral(x):
    turn = jnp.exp(1j * x[0]) / (2 + 1j * x[1]) ** 2
    last, path = lax.scan(lambda z, shock: (z * turn + shock,) * 2, 1j * x[2], x)
    return jnp.where(x > 0, jnp.sqrt(path), jnp.log(path.conj())) + jnp.abs(last) + path @ path


EDGES = np.array([0.0, -0.0, 1, -8, np.nextafter(8, 0), 1.7e308, 2.3e-308, np.inf, -np.inf])
CASES = {
    "custom_vjp": (lambda x: steep(x, 2)[0] * steep(x**2, 1)[1], (3,)),
    "mapped custom_vjp": (jax.vmap(lambda x: steep(x, 2)[0]), (2, 3)),
    "convolve": (lambda x, y: jnp.convolve(x, y, "same") + jnp.correlate(x, x, "same"), (7,), (3,)),
    "grouped": (grouped, (2, 6, 4, 4), (2, 3, 2, 6)),
    "its gradient": (
        jax.grad(lambda k, x: jnp.sin(grouped(x, k)).sum()),
        (2, 3, 2, 6),
        (2, 6, 4, 4),
    ),
    "pooling": (lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (1, 2), "SAME"), (3, 5)),
    "fft": (lambda x: jnp.fft.fft(x) + jnp.fft.ifft(x * (1 + 2j)), (2, 60)),
    "of a prime": (lambda x: jnp.fft.irfft(jnp.fft.rfft(x) ** 2, 37), (37,)),
    "of a plane": (lambda x: jnp.fft.irfft2(jnp.fft.rfft2(x) * jnp.fft.fft2(x)[:, :4]), (5, 6)),
    "fftconvolve": (lambda x, y: jax.scipy.signal.fftconvolve(x, y), (20,), (5,)),
    "signs": (lambda x: jax.scipy.special.gamma(3 * x) + jnp.copysign(x, x[::-1]), (6,)),
    "exponents": (
        lambda x: x * sum(jnp.frexp(lax.stop_gradient(x) * np.logspace(-300, 300, 9))),
        (9,),
    ),
    "bits": (lambda x: x * (lax.bitcast_convert_type(x / x * EDGES, jnp.int64) % 1009), (9,)),
    "top_k": (lambda x: sum(lax.top_k(x, 2)), (2, 5)),
    "complex numbers": (spiral, (4,)),
}


@pytest.mark.parametrize("name", CASES)
def test_function_matches_jax(name):
    assert_matches(weighed(*CASES[name]))


@pytest.mark.parametrize("case", [(predators, (2,), (2,)), (jax.vmap(predators), (3, 2), (3, 2))])
def test_odeint_matches_jax_to_its_tolerance(case):
    assert_matches(weighed(*case), tolerance=1e-7)


def test_a_partial_centring_is_no_param_to_fit():
    @numpyro.handlers.reparam(config={"x": numpyro.infer.reparam.LocScaleReparam()})
    def model():
        sample("x", dist.Normal(0, sample("scale", dist.HalfNormal())))

    assert_matches(model)


def test_an_unsupported_primitive_is_named_with_its_line():
    def model():
        factor("f", jnp.tan(1j * sample("x", dist.Normal())).real)

    line = model.__code__.co_firstlineno + 1
    with pytest.raises(tracery.ModelError, match=rf"'tan'.*complex.*test_imports.py:{line}"):
        tracery.sample(model)


READINGS = np.array([0.3, 1.9, -0.4, 2.2])


def mixture():
    centres = sample("centres", dist.Normal().expand([3]))
    share = sample("share", dist.Beta(2, 2))
    noisy = sample("noisy", dist.Bernoulli(share), infer={"enumerate": "parallel"})
    with plate("row", 4):
        kind = sample("kind", dist.Categorical(logits=centres * noisy))
        sample("y", dist.Normal(deterministic("centre", centres[kind]), 1 + noisy), obs=READINGS)


def hidden_markov():
    stay = sample("stay", dist.Beta(2, 2).expand([2]))
    level = sample("level", dist.Normal())

    def step(state, y):
        state = sample("state", dist.Bernoulli(stay[state]))
        sample("y", dist.Normal(level * state), obs=y)
        return state, None

    scan(step, jnp.zeros((), int), READINGS)


def two_chains():
    moves = sample("moves", dist.Normal().expand([3, 3]))

    def step(state, y):
        with plate("chain", 2):
            state = sample("state", dist.Categorical(logits=moves[state]))
            sample("y", dist.Normal(state), obs=y)
        return state, None

    scan(step, jnp.zeros(2, int), READINGS.reshape(2, 2))


def counts():
    chance = sample("chance", dist.Uniform())
    with plate("row", 2):
        sample("y", dist.Normal(sample("count", dist.Binomial(3, chance))), obs=READINGS[:2])


@pytest.mark.parametrize(
    ("model", "states"),
    [
        (mixture, {"noisy": (2, ()), "kind": (3, (4,))}),
        (hidden_markov, {"state": (2, (4,))}),
        (two_chains, {"state": (3, (2, 2))}),
        (counts, {"count": (4, (2,))}),
    ],
)
def test_discrete_latents_are_summed_out(model, states):
    choices = [
        [np.reshape(x, shape) for x in itertools.product(range(count), repeat=int(np.prod(shape)))]
        for count, shape in states.values()
    ]
    every = [np.stack(column) for column in zip(*itertools.product(*choices), strict=True)]

    def by_brute_force(free):
        def joint(*values):
            fixed = numpyro.handlers.substitute(model, dict(zip(states, values, strict=True)))
            return -potential_energy(fixed, (), {}, free)

        return jax.nn.logsumexp(jax.vmap(joint)(*every))

    assert_matches(model, by_brute_force)


def test_a_fit_has_no_site_that_changes_with_the_states():
    fit = tracery.sample(mixture, chains=1, posterior_predictive=True)
    assert set(fit["posterior"].data_vars) == {"centres", "share"}
    assert "summed out" in fit.attrs["why_no_log_likelihood"]
    assert set(np.unique(fit["posterior_predictive"]["kind"])) == {0, 1, 2}


FAMILIES = {
    "normal": lambda a: dist.Normal(a, 2),
    "student": lambda a: dist.StudentT(9, a),
    "gamma": lambda a: dist.Gamma(a / 4, 2),
    "beta": lambda a: dist.Beta(a, 3),
    "laplace": lambda a: dist.Laplace(a),
    "poisson": lambda a: dist.Poisson(a),
    "large poisson": lambda a: dist.Poisson(30 * a),
    "binomial": lambda a: dist.Binomial(200, logits=a / 4),
    "bernoulli": lambda a: dist.Bernoulli(logits=a),
    "negative binomial": lambda a: dist.NegativeBinomial2(a, 3),
    "uniform counts": lambda a: dist.DiscreteUniform(0, 6),
    "dirichlet": lambda a: dist.Dirichlet(a * np.array([1.0, 2.0])),
    "multinomial": lambda a: dist.Multinomial(5, logits=a * np.array([0.0, 0.3])),
    "correlated": lambda a: dist.MultivariateNormal(a * np.ones(2), np.array([[2, 1], [1, 1.0]])),
}


def test_draws_have_their_distributions_moments():
    def model():
        a = 2 + 0 * sample("x", dist.Normal())
        for name, family in FAMILIES.items():
            with plate("row", 5):
                sample(name, family(a))

    drawn = tracery.predict(model, None, draws=4000)["prior_predictive"]
    for name, family in FAMILIES.items():
        draws, known = drawn[name].values.reshape(20_000, -1), family(2.0)
        assert (draws.dtype.kind == "i") == known.support.is_discrete, name
        error = np.sqrt(known.variance / len(draws))
        assert (abs(draws.mean(0) - known.mean) < 4.5 * error).all(), name
        assert draws.var(0) == pytest.approx(np.ravel(known.variance), rel=0.1), name
