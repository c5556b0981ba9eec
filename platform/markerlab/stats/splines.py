"""Restricted cubic splines, with the knots and the scaling of Harrell's rms."""

import numpy as np

from markerlab.arrays import Floats

PILE = 0.05  # this share of the values at one end, as at a detection limit, moves a knot


def spline_knots(values: Floats, count: int) -> Floats:
    """Knots at evenly spaced quantiles. Tied ones merge; if fewer than three are left, there are none."""
    x = np.sort(values)
    distinct, times = np.unique(x, return_counts=True)
    if len(distinct) - 2 <= count:
        return distinct[1:-1] if len(distinct) >= 5 else np.empty(0)
    piled = times >= PILE * len(x)
    low, high = piled[[0, -1]] & (not piled[1:-1].any())
    ends = distinct[[1, -2]][[low, high]]  # beside a pile, the knot is the next value
    x = x[(x > distinct[1] if low else True) & (x < distinct[-2] if high else np.isfinite(x))]
    count, outer = count - len(ends), 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    knots = np.quantile(x, np.linspace(outer if count > 2 else 0.5, 1 - outer, count))
    if 5 <= len(x) < 100:
        knots[0] = knots[0] if low else x[4]
        knots[-1] = knots[-1] if high else x[-5]
    merged = np.unique(np.r_[ends, knots])
    return merged if len(merged) >= 3 else np.empty(0)


def cubes(x: Floats, knots: Floats) -> Floats:
    """max(x - knot, 0)^3 for each knot, continued straight beyond the last.

    A restricted spline is straight there anyway, and this spares it the cancelling of huge terms.
    """
    inside = np.minimum(x, knots[-1])[:, None]
    past = np.maximum(inside - knots, 0)
    return np.asarray(past**2 * (past + 3 * (x[:, None] - inside)))


def restriction(knots: Floats) -> Floats:
    """The matrix that turns k columns of `cubes` into the spline's k - 2 nonlinear terms."""
    free, (before, last) = knots[:-2], knots[-2:]
    tails = np.array([free - last, before - free]) / (last - before)
    return np.asarray(np.vstack([np.eye(len(free)), tails]) / (last - knots[0]) ** 2)


def spline_basis(x: Floats, knots: Floats) -> Floats:
    """x, then the nonlinear terms, if there are knots."""
    return np.c_[x, cubes(x, knots) @ restriction(knots)] if len(knots) else x[:, None]
