"""Each example's data as its Stan program takes them. SciPy makes the bases and scales anew."""

import numpy as np
from scipy import interpolate, linalg, sparse


def population_pk(data):
    times, doses = data["times"], data["dose_times"]
    before = np.searchsorted(times, [*doses, np.inf], side="right")
    return data | {"S": len(data["dose"]), "T": len(times), "D": len(doses), "before": before}


def disease_map(data):
    areas, ends = len(data["y"]), (data["from"], data["to"])
    marks = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(areas, areas))
    laplacian = sparse.csgraph.laplacian((marks + marks.T).toarray())
    _, parts = sparse.csgraph.connected_components(marks, directed=False)
    units = np.ones(areas)
    for part in parts == 0, parts == 1:
        inverse = linalg.inv(laplacian[np.ix_(part, part)] + 1 / part.sum())
        units[part] = np.exp(-0.5 * np.log(np.diag(inverse) - 1 / part.sum()).mean())
    sizes = {"N": areas, "E": len(ends[0]), "sizes": np.bincount(parts)[:2]}
    return data | sizes | {"from": ends[0] + 1, "to": ends[1] + 1, "units": units}


def seasonal_trend(data):
    y = data["y"].astype(float)
    turns = [linalg.expm(np.array([[0, 1], [-1, 0]]) * k * np.pi / 6) for k in (1, 2)]
    transition = linalg.block_diag([[1, 1], [0, 1]], *turns)
    return {
        "T": len(y),
        "y": np.nan_to_num(y),
        "is_seen": 1 * np.isfinite(y),
        "transition": transition,
    }


def hilbert_gp(data):
    half_width = 0.75 * (data["end"] - data["start"])
    frequencies = np.arange(1, 31) * np.pi / (2 * half_width)
    from_edge = data["x"] - (data["start"] + data["end"]) / 2 + half_width
    basis = np.sin(np.outer(from_edge, frequencies)) / np.sqrt(half_width)
    return {"N": len(basis), "M": 30, "basis": basis, "frequencies": frequencies, "y": data["y"]}


def survival(data):
    knots = np.pad(data["knots"], 3, mode="edge")
    splines = interpolate.BSpline(knots, np.diag(4 / (knots[4:] - knots[:-4])), 3)
    x, events = data["x"], data["event"] == 1
    return {
        "N": len(x),
        "E": events.sum(),
        "K": x.shape[1],
        "M": len(knots) - 4,
        "x": x,
        "hazards": splines(data["time"][events]),
        "integrals": splines.antiderivative()(data["time"]),
        "x_of_events": x[events].sum(axis=0),
    }


def varying_slopes(data):
    dose, age, sex = data["dose"], data["age"], data["sex"]
    x = np.stack([dose, (age - age.mean()) / age.std(ddof=1), sex, dose * sex], axis=1)
    return data | {"N": len(x), "J": data["clinic"].max() + 1, "x": x, "clinic": data["clinic"] + 1}


def exact_gp(data):
    return data | {"N": len(data["x"])}


def external_simulator(data):
    return data


robertson = external_simulator
