"""Writes scipy_values.txt: log densities and log tails of the families that it names.

    python tests/distributions/scipy_values.py > tests/distributions/scipy_values.txt

A line has a family, the number of its parameters, those, a value, and then the log density, the
log cdf and the log survival function there. Densities are SciPy's; tails are their integrals by
QUADPACK. SciPy has no Wiener distribution, so its density is a sum over 401 mirror images.
"""

import math

import numpy as np
from scipy import integrate, stats


def wiener(boundary, non_decision, bias, drift):
    def logpdf(x):
        time = abs(x) - non_decision
        if time <= 0 or time > 6 * boundary**2:
            return -math.inf
        start, speed = (1 - bias, -drift) if x > 0 else (bias, drift)
        images = boundary * (start + 2 * np.arange(-200, 201))
        total = math.fsum(images * np.exp(-(images**2) / (2 * time)))
        if total <= 0:
            return -math.inf
        scale = 0.5 * math.log(2 * math.pi * time**3)
        return math.log(total) - scale - speed * boundary * start - speed**2 * time / 2

    reach = non_decision + 6 * boundary**2
    return logpdf, [-reach, -non_decision, non_decision, reach]


def of_scipy(make):
    def family(*parameters):
        frozen = make(*parameters)
        low, high = frozen.support()
        return frozen.logpdf, [low, *frozen.ppf([1e-14, 1e-6, 0.01, 0.5, 0.99]), high]

    return family


def von_mises(loc, concentration):
    mode = (loc + math.pi) % (2 * math.pi) - math.pi
    return stats.vonmises(concentration, loc).logpdf, [-math.pi, mode, math.pi]


def half_t(df, scale):
    return lambda x: stats.t(df, 0, scale).logpdf(x) + math.log(2), [0, scale, math.inf]


CASES = {
    "HalfStudentT": (half_t, [(3, 2), (40, 0.5)], [1e-7, 0.004, 1, 30]),
    "SkewNormal": (
        of_scipy(lambda loc, scale, shape: stats.skewnorm(shape, loc, scale)),
        [(0, 1, 0), (1, 2, 4), (0.1, 1, -0.7), (-0.31, 10, 200)],
        [-3, -0.3, 0.2, 9],
    ),
    "SkewStudentT": (
        of_scipy(stats.jf_skew_t),
        [(2, 2, 0, 1), (1.5, 6, 1, 2)],
        [-40, -0.5, 1, 25],
    ),
    "ExponentiallyModifiedNormal": (
        of_scipy(lambda loc, scale, rate: stats.exponnorm(1 / (scale * rate), loc, scale)),
        [(0, 1, 1), (0.4, 0.5, 0.1), (1, 2, 20)],
        [-4, 0.3, 2, 18],
    ),
    "GeneralizedExtremeValue": (
        of_scipy(lambda loc, scale, c: stats.genextreme(-c, loc, scale)),
        [(0, 1, 0), (1, 2, 0.3), (0, 2, -0.2), (0, 1, 1e-4)],
        [-2, 0.5, 9],
    ),
    "GeneralizedPareto": (
        of_scipy(lambda loc, scale, c: stats.genpareto(c, loc, scale)),
        [(0, 1, 0), (-1, 2, 0.3), (0, 2, -0.2)],
        [1e-3, 0.5, 9],
    ),
    "InverseGaussian": (
        of_scipy(lambda mean, shape: stats.invgauss(mean / shape, scale=shape)),
        [(1, 1), (2, 0.3), (1.1, 30)],
        [0.1, 1, 2.5, 20],
    ),
    "LogLogistic": (
        of_scipy(lambda scale, c: stats.fisk(c, scale=scale)),
        [(1, 2), (3, 7)],
        [0.01, 2, 50],
    ),
    "VonMises": (von_mises, [(0, 1), (2.5, 8), (-7, 60), (3, 0.01)], [-3, -0.7, 0.1, 2.9]),
    "Wiener": (
        wiener,
        [(1.5, 0.2, 0.5, 0), (1.2, 0.3, 0.3, 2.5), (2, 0.1, 0.8, -1)],
        [-1.4, -0.35, 0.33, 0.5, 1.3],
    ),
}


def log_mass(logpdf, cuts):
    pieces = zip(cuts, cuts[1:], strict=False)
    masses = [
        integrate.quad(lambda x: math.exp(logpdf(x)), a, b, epsabs=0, epsrel=1e-12, limit=500)[0]
        for a, b in pieces
    ]
    return math.log(sum(masses))


for name, (make, parameter_sets, values) in CASES.items():
    for parameters in parameter_sets:
        logpdf, cuts = make(*parameters)
        for x in values:
            if logpdf(x) < -600:
                continue
            near = [x + step for step in (-10, -1, -0.01, 0.01, 1, 10)]
            finer = sorted([*cuts, *(cut for cut in near if cuts[0] < cut < cuts[-1])])
            below = log_mass(logpdf, [*(cut for cut in finer if cut < x), x])
            above = log_mass(logpdf, [x, *(cut for cut in finer if cut > x)])
            print(name, len(parameters), *parameters, x, float(logpdf(x)), below, above)
