"""The paper's gradient descent, which adapts its rate and undoes a step that does not lower the cost."""

from collections.abc import Callable

import numpy as np

from markerlab.arrays import Floats

FIRST_RATE, FASTER, SLOWER = 10.0, 1.01, 0.95
PATIENCE = 100


def descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    weights: Floats,
    max_epochs: int,
    tol: float,
    momentum: float,
) -> tuple[Floats, Floats]:
    """The last weights, and the cost at the start and after each epoch.

    It ends early once PATIENCE epochs have together lowered the cost by less than the share `tol`.
    """
    rate, step = FIRST_RATE, np.zeros_like(weights)
    cost, gradient = objective(weights)
    costs = [cost]
    for epoch in range(1, max_epochs + 1):
        step = momentum * step - rate * gradient
        trial, slope = objective(weights + step)
        if trial < cost:
            weights, cost, gradient, rate = weights + step, trial, slope, rate * FASTER
        else:
            step, rate = np.zeros_like(step), rate * SLOWER
        costs.append(cost)
        if epoch >= PATIENCE and cost < costs[0] and costs[-1 - PATIENCE] - cost < tol * cost:
            break
    return weights, np.array(costs)
