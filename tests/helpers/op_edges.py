"""Writes op_edges.txt: the values and slopes of the elementwise ops at their edges, by mpmath.

    python tests/helpers/op_edges.py > tests/helpers/op_edges.txt

An op has a line with its name, arity and absolute tolerance, and then a line for each point: the
arguments, the value, and the slope in each argument. A slope of `any` is not checked.
"""

import math
from itertools import product

import mpmath as mp

INF, NAN, ANY = math.inf, math.nan, None
BELOW_ONE = 1 - 2**-53
SMALL = [1e-300, 1e-10, 0.3]
POSITIVE = [*SMALL, 1.0, 2.5, 40.0, 1e10, 1e300]
CHANCES = [*SMALL, 0.5, 0.5 + 1e-12, 0.9, BELOW_ONE]


def both_signs(points):
    return [0.0, *points, *(-x for x in points)]


LINE = both_signs([*SMALL, 2.5, 20.0, 300.0])
UNIT = both_signs([*SMALL, 0.9, BELOW_ONE])


def slope(f, at, k):
    step = mp.mpf(10) ** -min(40, mp.mp.dps // 3) * (min(abs(at[k]), 1) or mp.mpf("1e-300"))
    up, down = ([*at[:k], at[k] + by, *at[k + 1 :]] for by in (step, -step))
    return (f(*up) - f(*down)) / (2 * step)


def op(name, f, points, ends=(), digits=700, absolute=1e-300):
    """The `ends` are whole rows: limits, by hand, and points outside the domain."""
    rows = list(ends)
    with mp.workdps(digits):
        for point in points:
            at = [mp.mpf(x) for x in (point if isinstance(point, tuple) else [point])]
            rows.append([*at, f(*at), *(slope(f, at, k) for k in range(len(at)))])
    arity = len(rows[0]) // 2
    if arity == 1:
        rows.append([NAN, NAN, ANY])
    print(name, arity, absolute)
    for row in rows:
        print(" ", *("any" if x is ANY else repr(float(x)) for x in row))


def limits(low, high):
    return [(-INF, low, 0), (INF, high, 0)]


def outside(*points):
    return [(x, NAN, ANY) for x in points]


def inverse(f, level, low, high):
    """Where the increasing `f` has the given level."""
    with mp.workdps(20):
        for _ in range(30):
            middle = (mp.mpf(low) + high) / 2
            low, high = (middle, high) if f(middle) < level else (low, middle)
    return mp.findroot(lambda x: f(x) - level, (low, high), verify=False)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def log_ndtr(x):
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def ndtri_exp(log_p):
    return inverse(lambda x: -mp.log(-log_ndtr(x)), -mp.log(-log_p), -2e5, 40)


def elementary():
    at_zero = [(0, -INF, INF), (INF, INF, 0), *outside(-1)]
    op("sqrt", mp.sqrt, [5e-324, *POSITIVE], [(0, 0, INF), (INF, INF, 0), *outside(-1)])
    op("exp", mp.exp, [*LINE, 709.7, -800.0], [(-INF, 0, 0), (INF, INF, INF)])
    op("expm1", mp.expm1, [*LINE, 709.7], [(-INF, -1, 0), (INF, INF, INF)])
    op("log", mp.log, [*POSITIVE, BELOW_ONE], at_zero)
    op("log2", lambda x: mp.log(x, 2), POSITIVE, at_zero)
    op("log10", mp.log10, POSITIVE, at_zero)
    op("log1p", mp.log1p, [*UNIT, 1e300], [(-1, -INF, INF), (INF, INF, 0), *outside(-2)])
    op(
        "log1mexp",
        lambda x: mp.log(-mp.expm1(x)),
        [-x for x in [*SMALL, 0.7, 40.0, 600.0]],
        [(0, -INF, -INF), (-INF, 0, 0), *outside(1)],
    )
    op("sigmoid", sigmoid, [*LINE, 800.0, -800.0], limits(0, 1))
    op("log_sigmoid", lambda x: mp.log(sigmoid(x)), [*LINE, -800.0], [(-INF, -INF, 1), (INF, 0, 0)])
    op("softplus", lambda x: mp.log1p(mp.exp(x)), [*LINE, 800.0], [(-INF, 0, 0), (INF, INF, 1)])
    op("logit", lambda p: mp.log(p / (1 - p)), CHANCES, [(0, -INF, INF), (1, INF, INF)])
    for name in ("sin", "cos", "tan"):
        op(name, getattr(mp, name), [*LINE, math.pi, math.pi / 2, 1e22], outside(INF))
    op("atan", mp.atan, [*LINE, 1e100, 1e300], limits(-math.pi / 2, math.pi / 2))
    op("asin", mp.asin, UNIT, [(-1, -math.pi / 2, INF), (1, math.pi / 2, INF), *outside(2)])
    op("acos", mp.acos, UNIT, [(-1, math.pi, -INF), (1, 0, -INF), *outside(2, -2)])
    op("sinh", mp.sinh, [*LINE, 710.3, -710.3], [(-INF, -INF, INF), (INF, INF, INF)])
    op("cosh", mp.cosh, [*LINE, 710.3, -710.3], [(-INF, INF, ANY), (INF, INF, ANY)])
    op("tanh", mp.tanh, LINE, limits(-1, 1))
    op("atanh", mp.atanh, UNIT, [(-1, -INF, INF), (1, INF, INF), *outside(2)])


def binary():
    op(
        "pow",
        mp.power,
        product([1e-100, 0.3, 1.0, 1e100], [-2.5, 0.0, 0.5, 1.0, 2.0]),
        [
            (0, 0.5, 0, INF, 0),
            (0, 1, 0, 1, 0),
            (0, 2, 0, 0, 0),
            (0, 0, 1, 0, ANY),
            (-2, 3, -8, 12, ANY),
            (-2, 0.5, NAN, ANY, ANY),
            (INF, -2, 0, 0, 0),
        ],
    )
    op(
        "logaddexp",
        lambda x, y: mp.log(mp.exp(x) + mp.exp(y)),
        [(0.0, 0.0), (0.0, -50.0), (-800.0, -801.0), (800.0, 1.0), (1e300, 1e300)],
        [
            (-INF, 2, 2, 0, 1),
            (2, -INF, 2, 1, 0),
            (-INF, -INF, -INF, ANY, ANY),
            (INF, INF, INF, ANY, ANY),
            (INF, -INF, INF, 1, 0),
            (NAN, INF, NAN, ANY, ANY),
            (-INF, NAN, NAN, ANY, ANY),
        ],
    )
    op("xlogy", lambda x, y: x * mp.log(y), [(0.0, 2.0), (3.0, 1e-300)], [(0, 0, 0, -INF, 0)])
    op("xlog1py", lambda x, y: x * mp.log1p(y), [(3.0, 1e-300)], [(0, -1, 0, -INF, 0)])
    op(
        "floor_divide",
        lambda x, y: mp.floor(x / y),
        [(1.0, 0.1), (-7.0, 2.0), (7.0, -2.0), (-1e-20, 3.0)],
        [(-1, INF, -1, 0, 0), (1, INF, 0, 0, 0), (1, 0, INF, 0, 0)],
    )
    op("remainder", mp.fmod, [(1.0, 0.1), (-7.0, 2.0), (7.0, -2.0)], [(1, INF, 1, 1, 0)])


def error_functions():
    line = both_signs([*SMALL, 2.5, 20.0])
    op("erf", mp.erf, line, limits(-1, 1))
    op("erfc", mp.erfc, line, limits(2, 0))
    op(
        "erfcx",
        lambda x: mp.exp(x * x) * mp.erfc(x),
        [*line, 24.9, 25.1, 1e3, 1e9, 1e100],
        [(INF, 0, 0), (-INF, INF, -INF)],
    )
    op("erfinv", mp.erfinv, UNIT, [(-1, -INF, INF), (1, INF, INF), *outside(2)], digits=400)
    op("ndtr", mp.ncdf, [*line, -37.0], limits(0, 1))
    op("log_ndtr", log_ndtr, [*line, 37.0, -1e3, -1e100], [(-INF, -INF, INF), (INF, 0, 0)])
    op(
        "ndtri",
        lambda p: ndtri_exp(mp.log(p)),
        [p for p in CHANCES if p != 0.5],
        [(0, -INF, INF), (0.5, 0, math.sqrt(2 * math.pi)), (1, INF, INF), *outside(2)],
        digits=120,
    )
    op(
        "ndtri_exp",
        ndtri_exp,
        [-1e-300, -1e-10, -0.3, -2.5, -699.0, -701.0, -1e10],
        [(0, INF, INF), (-INF, -INF, ANY), *outside(1)],
        digits=60,
    )


def gamma_functions():
    def lgamma(x):
        return mp.re(mp.loggamma(x))

    line = [1e-100, 1e-10, 0.3, 1.0, 2.0, 7.9, 40.0, 1e10, 1e100, -0.3, -7.25, -150.5]
    rough = {"digits": 200, "absolute": 1e-13}
    op("lgamma", lgamma, line, [(0, INF, -INF), (-3, INF, ANY), (INF, INF, INF)], **rough)
    op("digamma", mp.digamma, line, [(0, -INF, INF), (INF, INF, 0), *outside(-3)], **rough)
    op("trigamma", lambda x: mp.psi(1, x), line, [(0, INF, -INF), (INF, 0, 0)], digits=160)
    sizes = [1e-10, 0.5, 31.0, 1e15]
    op(
        "log_rising_factorial",
        lambda x, n: lgamma(x + n) - lgamma(x),
        product(sizes, sizes),
        [
            (0, 0, 0, 0, ANY),
            (0, 2, -INF, INF, ANY),
            (INF, 2, INF, 0, INF),
            (40, INF, INF, ANY, INF),
        ],
        **rough,
    )
    op(
        "betaln",
        lambda a, b: lgamma(a) + lgamma(b) - lgamma(a + b),
        product(sizes, sizes),
        [(0, 2, INF, -INF, ANY), (INF, 2, -INF, 0, ANY)],
        **rough,
    )


def log_tails(log_density, x, mode, spread, end):
    """The lower and the upper one, of a narrow bell, by quadrature away from its mode."""
    side = 1 if x > mode else -1
    width = min(spread, 1 / abs(mp.diff(log_density, x)))
    room = (end - x if side > 0 else x) / width
    cuts = sorted({min(cut, room) for cut in (0, 2, 6, 16, 40, 100)})
    start = log_density(x)
    area = mp.quad(
        lambda u: mp.exp(log_density(x + side * width * u) - start), cuts, method="gauss-legendre"
    )
    own = start + mp.log(width * area)
    return (own, mp.log1p(-mp.exp(own)))[::-side]


def from_smaller(lower, upper):
    return (mp.log(lower), mp.log1p(-lower)) if lower < upper else (mp.log1p(-upper), mp.log(upper))


def gamma_tails(a, x):
    if a < 500:
        return from_smaller(*(mp.gammainc(a, *ends, regularized=True) for ends in [(0, x), (x,)]))
    scale = mp.loggamma(a)
    return log_tails(lambda t: (a - 1) * mp.log(t) - t - scale, x, a - 1, mp.sqrt(a), mp.inf)


def beta_tails(a, b, x):
    if max(a, b) < 500:
        with mp.extradps(int(-mp.log10(x))):
            sides = [(a, b, 0, x), (b, a, 0, 1 - x)]
            return from_smaller(*(mp.betainc(*side, regularized=True) for side in sides))
    n = a + b
    scale = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(n)
    return log_tails(
        lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - scale,
        x,
        (a - 1) / (n - 2),
        mp.sqrt(a * b / n**3),
        1,
    )


def incomplete_functions():
    few = {"digits": 45}
    bell = [(a, a + z * a**0.5) for a in (1e4, 1e7, 1e9, 1e15) for z in (-6, 0.5, 20)]
    points = [*product([1e-4, 0.5, 1.0, 40.0], [1e-30, 0.7, 45.0]), *bell]
    far = [(2.0, 1e15), (1e6, 1e5), (1e6, 3e6), (1e12, 1e11)]
    op(
        "gammainc",
        lambda a, x: mp.exp(gamma_tails(a, x)[0]),
        [(2.5, 1e-100), (2.5, 1.2)],
        [(0.5, 0, 0, 0, INF), (1, 0, 0, 0, 1), (2, 0, 0, 0, 0), (2, INF, 1, 0, 0)]
        + [(0, 0, NAN, ANY, ANY), (1, -1, NAN, ANY, ANY)],
        **few,
    )
    op(
        "gammaincc",
        lambda a, x: mp.exp(gamma_tails(a, x)[1]),
        [(2.5, 600.0)],
        [(0.5, 0, 1, 0, -INF), (1, 0, 1, 0, -1), (2, 0, 1, 0, 0), (2, INF, 0, 0, 0)],
        **few,
    )
    for name, side, ends in [
        ("log_gammainc", 0, [(1, 0, -INF, ANY, INF), (2, INF, 0, 0, 0)]),
        ("log_gammaincc", 1, [(2, INF, -INF, ANY, -1)]),
    ]:
        op(name, lambda a, x, side=side: gamma_tails(a, x)[side], points + far, ends, digits=66)

    def gamma_quantile(a, p, side):
        sign = 1 - 2 * side
        level = sign * mp.log(p)
        return mp.exp(inverse(lambda t: sign * gamma_tails(a, mp.exp(t))[side], level, -600, 8))

    levels = list(product([0.5, 40.0], [1e-100, 0.3, 1 - 1e-12]))
    op(
        "gammaincinv",
        lambda a, p: gamma_quantile(a, p, 0),
        levels,
        [(0.5, 0, 0, 0, 0), (1, 0, 0, 0, 1), (2, 0, 0, 0, INF), (2, 1, INF, ANY, INF)],
        digits=75,
    )
    op(
        "gammainccinv",
        lambda a, q: gamma_quantile(a, q, 1),
        levels,
        [(2, 1, 0, 0, -INF)],
        digits=75,
    )

    points = [
        (*shapes, x)
        for shapes in [(0.01, 0.5), (1.0, 1.0), (2.5, 4.0), (40.0, 0.5)]
        for x in (1e-30, 0.3, 1 - 1e-10)
    ]
    points += [(1e6, 3e6, 0.25 + z * 2e-4) for z in (-6, 0.5, 20)]
    points += [(1e10, 1e10, 0.50001), (3.0, 1e12, 5e-12), (1e6, 1e6, 0.1), (1e6, 1e6, 0.9)]
    op(
        "betainc",
        lambda a, b, x: mp.exp(beta_tails(a, b, x)[0]),
        [(2.5, 4.0, 0.3)],
        [(0.5, 3, 0, 0, 0, 0, INF), (1, 3, 0, 0, 0, 0, 3), (2, 3, 0, 0, 0, 0, 0)]
        + [(3, 1, 1, 1, 0, 0, 3), (3, 2, 1, 1, 0, 0, 0), (2, 3, 1.5, NAN, ANY, ANY, ANY)],
        **few,
    )
    op(
        "betaincc",
        lambda a, b, x: mp.exp(beta_tails(a, b, x)[1]),
        [(2.5, 4.0, 0.3)],
        [(3, 0.5, 1, 0, 0, 0, -INF), (3, 1, 1, 0, 0, 0, -3), (1, 3, 0, 1, 0, 0, -3)],
        **few,
    )
    for name, side, end in [
        ("log_betainc", 0, (1, 3, 0, -INF, ANY, ANY, INF)),
        ("log_betaincc", 1, (3, 1, 1, -INF, ANY, ANY, -INF)),
    ]:
        op(name, lambda a, b, x, side=side: beta_tails(a, b, x)[side], points, [end], digits=54)
    op(
        "betaincinv",
        lambda a, b, p: sigmoid(
            inverse(lambda t: beta_tails(a, b, sigmoid(t))[0], mp.log(p), -100, 30)
        ),
        [(2.5, 4.0, 1e-50), (2.5, 4.0, 0.3), (0.5, 40.0, 0.999)],
        [(1, 2, 0, 0, 0, 0, 0.5), (2, 2, 0, 0, 0, 0, INF), (2, 2, 1, 1, 0, 0, INF)],
        **few,
    )


def bessel_functions():
    line = both_signs([1e-100, 1e-10, 9e-4, 0.3, 45.0])
    op("i0", lambda x: mp.besseli(0, x), [*line, 713.0], [(-INF, INF, ANY), (INF, INF, ANY)])
    op("i1", lambda x: mp.besseli(1, x), [*line, 713.0], [(-INF, -INF, ANY), (INF, INF, ANY)])
    for order in (0, 1):
        op(
            f"i{order}e",
            lambda x, order=order: mp.besseli(order, x) * mp.exp(-abs(x)),
            [*line, 900.0, 3e3, 1e15],
            [(INF, 0, 0)],
        )
    op(
        "iv",
        mp.besseli,
        product([0.5, 2.5], [1e-100, 9e-4, 0.3, 45.0]),
        [(0.5, 0, 0, 0, INF), (1, 0, 0, 0, 0.5), (2, 0, 0, 0, 0), (1, -1, NAN, ANY, ANY)],
        digits=60,
    )
    op(
        "log_ive",
        lambda order, x: mp.log(mp.besseli(order, x, maxterms=10**6, maxprec=10**5)) - x,
        [*product([0.5, 30.0], [1e-300, 0.3, 480.0, 520.0]), (600.0, 2.0), (600.0, 3e3)],
        [(0, 0, 0, ANY, -1), (1, 0, -INF, ANY, INF), (1, INF, -INF, ANY, 0)],
        digits=60,
    )


if __name__ == "__main__":
    elementary()
    binary()
    error_functions()
    gamma_functions()
    incomplete_functions()
    bessel_functions()
