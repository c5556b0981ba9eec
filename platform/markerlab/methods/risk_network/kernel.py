"""One pass of backpropagation: the summed cost of all rows, and its gradient.

A layer is a matrix W with a column per unit, whose last row holds the biases. With a row of ones under
each layer's inputs A, its outputs are sigmoid(W' A). If D is the cost's derivative by W' A, the gradient
is A D', and the layer below has the derivative (W D) * A * (1 - A). All layers lie in one flat array.

Rows go through in blocks that stay in the processor's cache, in single precision. The blocks' sums are
added in double precision and in order. The C library's exp and log do not vectorise, so series stand in.
Matrices are padded and multiplied in tiles of 4 x 4, which stay in registers: BLAS is slower at this size.
"""

import numpy as np

from markerlab.arrays import Flags, Floats, Ints
from markerlab.compiled import vector_kernel

BLOCK = 1024
single = np.float32
Four = tuple[np.float32, np.float32, np.float32, np.float32]
ONE, ZERO = single(1), single(0)
_EXP = tuple(single(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_ATANH = tuple(single(1 / odd) for odd in (13, 11, 9, 7, 5, 3, 1))
REACH = single(30)  # a sigmoid is flat by here, and products of smaller numbers underflow, which is slow
NEGLIGIBLE = 1e-12  # likewise for a weight that has decayed


def in_blocks(X: Floats, case: Flags) -> tuple[Floats, Floats]:
    """Inputs by block, feature and row; each row's sign: 1 for a case, -1 for a control, 0 for padding."""
    size = min(BLOCK, len(X) + -len(X) % 64)
    inputs = np.ones((-(-len(X) // size), X.shape[1] + 4 - X.shape[1] % 4, size), single)
    for block, start in zip(inputs, range(0, len(X), size), strict=True):
        block[: X.shape[1], : len(X) - start] = X[start : start + size].T
    signs = np.pad(np.where(case, ONE, -ONE), (0, -len(X) % size))
    return inputs, signs.reshape(-1, size)


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """2^n exp(r), where r = x - n log 2 is small."""
    x = min(max(x, -REACH), REACH)
    n = np.floor(x * single(1.442695041) + single(0.5))
    r, series = x - n * single(0.6931471806), ZERO
    for coefficient in _EXP:
        series = series * r + coefficient
    return single(series * np.int32((np.int32(n) + 127) << 23).view(np.float32))


@vector_kernel
def _log1p(x: np.float32) -> np.float32:
    """2 atanh(x / (2 + x)), for x from 0 to 1."""
    s, series = x / (single(2) + x), ZERO
    for coefficient in _ATANH:
        series = series * max(s * s, single(1e-12)) + coefficient
    return single(2) * s * series


@vector_kernel
def _squash(values: Floats) -> None:
    flat = values.reshape(-1)
    for i in range(len(flat)):
        flat[i] = ONE / (ONE + _exp(-flat[i]))


@vector_kernel
def _times_slope(derivatives: Floats, outputs: Floats) -> None:
    flat, output = derivatives.reshape(-1), outputs.reshape(-1)
    for i in range(len(flat)):
        flat[i] *= output[i] * (ONE - output[i])


@vector_kernel
def _cost(log_odds: Floats, signs: Floats, squared: bool, derivatives: Floats) -> float:
    total = 0.0
    for row in range(len(signs)):
        wrong = -signs[row] * log_odds[row]  # the log odds of the other class
        tail = _exp(-abs(wrong))
        error = (ONE if wrong > 0 else tail) / (ONE + tail)
        cost = single(0.5) * error * error if squared else max(wrong, ZERO) + _log1p(tail)
        total += float(abs(signs[row]) * cost)
        derivatives[row] = -signs[row] * (error * error * (ONE - error) if squared else error)
    return total


@vector_kernel
def _four(matrix: Floats, first: int, column: int) -> Four:
    return (
        matrix[first, column],
        matrix[first + 1, column],
        matrix[first + 2, column],
        matrix[first + 3, column],
    )


@vector_kernel
def _dot(a: Four, b: Four, start: np.float32) -> np.float32:
    return start + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@vector_kernel
def _add(total: Four, a: Four, times: np.float32) -> Four:
    return total[0] + a[0] * times, total[1] + a[1] * times, total[2] + a[2] * times, total[3] + a[3] * times


@vector_kernel
def _product(W: Floats, A: Floats, out: Floats) -> None:
    """out = W' A, in as many rows as W has columns."""
    out.reshape(-1)[: W.shape[1] * A.shape[1]] = 0
    for j in range(0, W.shape[1], 4):
        o0, o1, o2, o3 = out[j], out[j + 1], out[j + 2], out[j + 3]
        for k in range(0, W.shape[0], 4):
            w0, w1, w2, w3 = _four(W, k, j), _four(W, k, j + 1), _four(W, k, j + 2), _four(W, k, j + 3)
            for row in range(A.shape[1]):
                a = _four(A, k, row)
                o0[row], o1[row] = _dot(w0, a, o0[row]), _dot(w1, a, o1[row])
                o2[row], o3[row] = _dot(w2, a, o2[row]), _dot(w3, a, o3[row])


@vector_kernel
def _accumulate(A: Floats, D: Floats, gradient: Floats) -> None:
    """gradient += A D'."""
    for k in range(0, len(A), 4):
        for j in range(0, len(D), 4):
            g0 = g1 = g2 = g3 = ZERO, ZERO, ZERO, ZERO
            for row in range(A.shape[1]):
                a, d = _four(A, k, row), _four(D, j, row)
                g0, g1, g2, g3 = _add(g0, d, a[0]), _add(g1, d, a[1]), _add(g2, d, a[2]), _add(g3, d, a[3])
            for i in range(4):
                gradient[k, j + i] += g0[i]
                gradient[k + 1, j + i] += g1[i]
                gradient[k + 2, j + i] += g2[i]
                gradient[k + 3, j + i] += g3[i]


@vector_kernel
def _padded(matrix: Floats) -> Floats:
    rows, columns = matrix.shape
    whole = np.zeros((rows + -rows % 4, columns + -columns % 4), single)
    for k in range(rows):
        for j in range(columns):
            whole[k, j] = matrix[k, j] if abs(matrix[k, j]) > NEGLIGIBLE else 0
    return whole


@vector_kernel
def cost_and_gradient(
    weights: Floats, widths: Ints, inputs: Floats, signs: Floats, squared: bool
) -> tuple[float, Floats]:
    """`widths` count the inputs, each hidden layer's units, and the one output."""
    size, depth = signs.shape[1], len(widths) - 1
    forward, backward, start = [], [], 0
    for k in range(depth):
        layer = weights[start : start + (widths[k] + 1) * widths[k + 1]].reshape(-1, widths[k + 1])
        forward.append(_padded(layer))
        backward.append(_padded(layer[:-1].T))
        start += layer.size
    sums = [np.zeros(layer.shape) for layer in forward]
    outputs = [np.zeros((width + 4 - width % 4, size), single) for width in widths]
    derivatives = [np.zeros((layer.shape[1], size), single) for layer in forward]
    total = 0.0
    for block in range(len(inputs)):
        outputs[0] = inputs[block]
        for k in range(1, depth + 1):
            _product(forward[k - 1], outputs[k - 1], outputs[k])
            if k < depth:
                _squash(outputs[k][: widths[k]])
                outputs[k][widths[k]] = 1
        total += _cost(outputs[depth][0], signs[block], squared, derivatives[-1][0])
        for k in range(depth - 1, -1, -1):
            _accumulate(outputs[k], derivatives[k], sums[k])
            if k:
                _product(backward[k], derivatives[k], derivatives[k - 1])
                _times_slope(derivatives[k - 1], outputs[k])
    gradient = [
        sums[k][i, j] for k in range(depth) for i in range(widths[k] + 1) for j in range(widths[k + 1])
    ]
    return total, np.array(gradient)
