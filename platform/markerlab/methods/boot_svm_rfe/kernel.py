"""The linear hinge-loss SVM with a free intercept, solved exactly by an active-set method on its dual.

With z_i = y_i x_i and Q = ZZ', the dual is: minimise a'Qa / 2 - sum(a), for 0 <= a_i <= cost_i and y'a = 0.
Then w = Z'a, and a row's slack is r_i = z_i w + y_i b - 1. At the optimum r_i >= 0 where a_i < cost_i, and
r_i <= 0 where a_i > 0. The basis is a set of independent rows that are held on the margin (r_i = 0). Each
pivot moves one offending row's a_i while the basis makes up for it, so a good start needs few pivots.

`rows` is Z for tall data and Q for wide data (`gram`). Either way `total` = rows' a: it is w or Qa. R is the
upper Cholesky factor of Q + yy' on the basis, in the corner of a larger array.

These kernels share one file because numba's cache does not notice a change to a callee in another.
"""

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.compiled import kernel, vector_kernel
from markerlab.errors import FitError

TOLERANCE = 1e-9
"""The most by which a row may break the conditions above."""
ROUNDS_PER_ROW = 200
NEGLIGIBLE = 1e-9
"""Weights of standardised features that are closer than this differ only by rounding."""


@kernel
def _span(start: int, stop: int) -> range:
    """Unsigned indices need no check for counting from the end, so their loops are vectorised."""
    return range(np.uint64(start), np.uint64(stop))


@kernel
def _forward(R: Floats, x: Floats) -> None:
    """Replace x by the solution of R'u = x."""
    for i in range(len(x)):
        x[i] = value = x[i] / R[i, i]
        for j in _span(i + 1, len(x)):
            x[j] -= value * R[i, j]


@kernel
def _backward(R: Floats, x: Floats) -> None:
    """Replace x by the solution of Ru = x."""
    for i in range(len(x) - 1, -1, -1):
        x[i] = value = x[i] / R[i, i]
        for j in range(i):
            x[j] -= value * R[j, i]


@kernel
def _append(R: Floats, members: Ints, size: int, member: int, column: Floats, squared_diagonal: float) -> int:
    for i in range(size):
        R[i, size] = column[i]
    R[size, size], members[size] = np.sqrt(squared_diagonal), member
    return size + 1


@kernel
def _remove(R: Floats, members: Ints, size: int, position: int) -> int:
    """Close the gap, and restore the triangle by Givens rotations."""
    for i in range(size):
        for j in _span(max(position, i - 1), size - 1):
            R[i, j] = R[i, j + np.uint64(1)]
    for i in range(position, size - 1):
        members[i] = members[i + 1]
        length = np.sqrt(R[i, i] ** 2 + R[i + 1, i] ** 2)
        cosine, sine = R[i, i] / length, R[i + 1, i] / length
        for j in _span(i, size - 1):
            upper, lower = R[i, j], R[i + 1, j]
            R[i, j], R[i + 1, j] = cosine * upper + sine * lower, cosine * lower - sine * upper
    return size - 1


@vector_kernel
def _dot(first: Floats, second: Floats) -> float:
    """BLAS is slow to call for so little, and a sum that may be reordered is vectorised too."""
    product = 0.0
    for j in range(len(first)):
        product += first[j] * second[j]
    return product


@kernel
def _entry(rows: Floats, gram: bool, first: int, second: int) -> float:
    """Of Q."""
    return float(rows[first, second] if gram else _dot(rows[first], rows[second]))


@kernel
def _border(rows: Floats, gram: bool, y: Floats, R: Floats, basis: Ints, row: int) -> tuple[Floats, float]:
    """The row's column of R, and its squared distance from the basis's span."""
    column = np.empty(len(basis))
    for k, member in enumerate(basis):
        column[k] = _entry(rows, gram, row, member) + y[row] * y[member]
    _forward(R, column)
    own = _entry(rows, gram, row, row) + 1
    distance = own - _dot(column, column)
    return column, distance if distance > 1e-13 * own and len(basis) < len(R) else 0.0


@kernel
def _direction(R: Floats, signs: Floats, pull: Floats, imbalance: float) -> tuple[Floats, float]:
    """Solve R'R d + signs * shift = -R' pull, with signs' d = -imbalance, in place of `signs`.

    Gives d, and the curvature that keeping y'a = 0 adds along it.
    """
    _forward(R, signs)
    excess = imbalance - _dot(signs, pull)
    shift = excess / _dot(signs, signs)
    for k in range(len(signs)):
        signs[k] = -pull[k] - shift * signs[k]
    _backward(R, signs)
    return signs, float(shift * excess)


@kernel
def _advance(
    rows: Floats, cost: Floats, a: Floats, total: Floats, moved: Ints, direction: Floats, step: float
) -> tuple[float, int]:
    """Go as far towards `step` as the bounds allow. Gives how far, and which of `moved` stopped it, or -1."""
    blocker = -1
    for k, row in enumerate(moved):
        room = cost[row] - a[row] if direction[k] > 0 else a[row]
        if abs(direction[k]) > 1e-13 and room < step * abs(direction[k]):
            step, blocker = room / abs(direction[k]), k
    for k, row in enumerate(moved):
        value = min(max(a[row] + step * direction[k], 0.0), cost[row])
        if k == blocker:
            value = cost[row] if direction[k] > 0 else 0.0
        change, a[row] = value - a[row], value
        for j in range(len(total)):
            total[j] += change * rows[row, j]
    return step, blocker


@kernel
def _offence(slack: float, a: float, cost: float) -> float:
    return max(-slack if a < cost else 0.0, slack if a > 0 else 0.0)


@kernel
def _pivot(
    rows: Floats,
    gram: bool,
    y: Floats,
    cost: Floats,
    a: Floats,
    total: Floats,
    R: Floats,
    basis: Ints,
    size: int,
    row: int,
    slack: float,
) -> int:
    """Move a row until it joins the basis or meets a bound. Gives the basis's new size."""
    sign, direction = -np.sign(slack), np.empty(size + 1)
    while True:
        column, distance = _border(rows, gram, y, R, basis[:size], row)
        if size:
            response, stiffness = _direction(R, y[basis[:size]], column, y[row])
            curvature = distance + stiffness
            basis[size], direction[size] = row, sign
            for k in range(size):
                direction[k] = sign * response[k]
            wanted = abs(slack) / curvature if distance > 0 else np.inf
            step, blocker = _advance(rows, cost, a, total, basis[: size + 1], direction, wanted)
            if blocker == size:
                return size
            if blocker >= 0:
                slack += sign * step * curvature
                size = _remove(R, basis, size, blocker)
                continue
        return _append(R, basis, size, row, column, distance)


@kernel
def solve(rows: Floats, gram: bool, y: Floats, cost: Floats, a: Floats) -> float:
    """Improve a feasible `a` in place until it is optimal, and give the intercept."""
    n, width = rows.shape
    total, most = a @ rows, min(n, width + 1)
    R, basis, size = np.empty((most, most)), np.empty(most + 1, np.int64), 0
    for row in range(n):
        if 0 < a[row] < cost[row] or (row == n - 1 and size == 0):
            column, distance = _border(rows, gram, y, R, basis[:size], row)
            if distance > 1e-7:
                size = _append(R, basis, size, row, column, distance)
    for _ in range(ROUNDS_PER_ROW * n):
        slack = (total if gram else rows @ total) - 1
        intercept, worst, adrift = -slack[basis[0]] * y[basis[0]], 0.0, 0.0
        for row in range(n):
            slack[row] += y[row] * intercept
            worst = max(worst, _offence(slack[row], a[row], cost[row]))
        if worst <= TOLERANCE:
            return float(intercept)
        for row in basis[:size]:
            adrift = max(adrift, abs(slack[row]))
        if adrift > TOLERANCE / 4:  # a Newton step puts the basis back on the margin
            pull = slack[basis[:size]]
            _forward(R, pull)
            direction, _curvature = _direction(R, y[basis[:size]], pull, 0.0)
            _step, blocker = _advance(rows, cost, a, total, basis[:size], direction, 1.0)
            if blocker >= 0:
                size = _remove(R, basis, size, blocker)
            continue
        # Looking at every row costs more than a pivot, so one look serves all the worst offenders.
        for row in range(n):
            if _offence(slack[row], a[row], cost[row]) > worst / 2:
                anchor = basis[0]
                now = (total[row] if gram else rows[row] @ total) - 1
                now -= y[row] * y[anchor] * ((total[anchor] if gram else rows[anchor] @ total) - 1)
                if _offence(now, a[row], cost[row]) > worst / 2:
                    size = _pivot(rows, gram, y, cost, a, total, R, basis, size, row, now)
    raise FitError("The SVM did not converge. Use a smaller C.")


@kernel
def _weakest(Z: Floats, a: Floats, left: int) -> int:
    """Of the first `left` columns, the first with the least weight."""
    weights, support = np.zeros(left), np.flatnonzero(a)
    whole = len(support) // 4 * 4
    for k in range(0, whole, 4):  # four rows at a time makes fewer passes over the weights
        p, q, r, s = support[k], support[k + 1], support[k + 2], support[k + 3]
        ap, aq, ar, as_ = a[p], a[q], a[r], a[s]
        for j in range(left):
            weights[j] += (ap * Z[p, j] + aq * Z[q, j]) + (ar * Z[r, j] + as_ * Z[s, j])
    for i in support[whole:]:
        ai = a[i]
        for j in range(left):
            weights[j] += ai * Z[i, j]
    # Magnitudes order like their bits, and a minimum of integers is vectorised.
    bits = np.abs(weights).view(np.int64)
    least = bits[0]
    for j in range(left):
        least = min(least, bits[j])
    limit, weakest = np.array([least]).view(np.float64)[0] + NEGLIGIBLE, 0
    while abs(weights[weakest]) > limit:
        weakest += 1
    return weakest


@kernel
def eliminate(Z: Floats, y: Floats, cost: Floats) -> Ints:
    """Each column's position, 1 for the last one left. Z is used up."""
    n, features = Z.shape
    a, feature, position = np.zeros(n), np.arange(features), np.ones(features, np.int64)
    Q = Z @ Z.T if features > n else np.empty((0, 0))
    for left in range(features, 1, -1):
        solve(Q if left > n else Z[:, :left].copy(), left > n, y, cost, a)
        weakest = _weakest(Z, a, left)
        dropped = Z[:, weakest].copy()
        for i in range(n):
            Z[i, weakest], own = Z[i, left - 1], dropped[i]
            for k in range(len(Q)):
                Q[i, k] -= own * dropped[k]
        position[feature[weakest]] = left
        feature[weakest] = feature[left - 1]
    return position
