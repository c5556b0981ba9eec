"""The network of Hart et al., "A multi-parameterized artificial neural network for lung cancer risk
prediction" (2018)."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from markerlab.arrays import Flags, Floats, Ints
from markerlab.errors import FitError
from markerlab.methods.binary import RiskClassifier
from markerlab.methods.declaration import Method, Preprocessing, between, one_of
from markerlab.methods.pieces import in_pieces
from markerlab.methods.risk_network.descent import descend
from markerlab.methods.risk_network.kernel import cost_and_gradient, in_blocks

COSTS = ("cross_entropy", "squared_error")
MOST_LAYERS, MOST_UNITS = 10, 1000
FLAT = 0.05
"""The SD of the training rows' log odds below which the penalty has left no network to speak of."""
EASING = (1, 1 / 4, 1 / 16)


class RiskNetwork(RiskClassifier):
    """Sigmoid layers of the `hidden` widths, on inputs scaled to 0-1, trained on all rows in each epoch.

    The cost is a mean over rows. `penalty` / 2 times the squared weights is added to the rows' sum; the paper
    has none, and overfits. A penalty that flattens the network is eased, and the fit starts again. Each step
    carries on the share `momentum` of the last. `penalty=0, momentum=0` is the paper's descent exactly.

    After `fit`: `layers_` (a matrix each, with the biases in the last row), `penalty_`, `n_epochs_`, and
    `costs_`, the cost at the start and after each epoch.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (12, 12),
        *,
        max_epochs: int = 1500,
        tol: float = 1e-5,
        penalty: float = 0.5,
        momentum: float = 0.9,
        cost: str = "cross_entropy",
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.max_epochs = max_epochs
        self.tol = tol
        self.penalty = penalty
        self.momentum = momentum
        self.cost = cost
        self.random_state = random_state

    def _check_settings(self) -> None:
        widths = np.ravel(np.array(self.hidden, dtype=object))
        if not 0 < len(widths) <= MOST_LAYERS or not all(
            isinstance(width, Integral) and 0 < int(width) <= MOST_UNITS for width in widths
        ):
            raise FitError(
                f"`hidden` must list 1 to {MOST_LAYERS} widths of 1 to {MOST_UNITS:,}, such as [12, 12]."
            )
        if not (isinstance(self.max_epochs, Integral) and self.max_epochs > 0):
            raise FitError("`max_epochs` must be a whole number, 1 or more.")
        for name, limit in (("tol", 1), ("penalty", np.inf), ("momentum", 1)):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) < limit):
                raise FitError(f"`{name}` must be a number, at least 0 and below {limit}.")
        if self.cost not in COSTS:
            raise FitError(f"`cost` must be {' or '.join(COSTS)}.")

    def _train(self, blocks: tuple[Floats, Floats], widths: Ints, rows: int) -> None:
        rng, squared = np.random.default_rng(self.random_state), self.cost == "squared_error"
        first = [np.vstack([rng.uniform(-1, 1, shape), np.ones(shape[1])]) for shape in pairwise(widths)]
        decay = self.penalty_ * np.concatenate([np.arange(a.size) < a[:-1].size for a in first])  # no bias

        def objective(weights: Floats) -> tuple[float, Floats]:
            cost, gradient = cost_and_gradient(weights, widths, *blocks, squared)
            return (cost + (decay * weights**2).sum() / 2) / rows, (gradient + decay * weights) / rows

        weights, self.costs_ = descend(
            objective, np.concatenate(first, axis=None), self.max_epochs, self.tol, self.momentum
        )
        parts = np.split(weights, np.cumsum([layer.size for layer in first[:-1]]))
        self.layers_ = [part.reshape(layer.shape) for part, layer in zip(parts, first, strict=True)]
        self.n_epochs_ = len(self.costs_) - 1

    def _blocks(self, values: Floats, case: Flags) -> tuple[Floats, Floats]:
        self.low_, span = values.min(axis=0), np.ptp(values, axis=0)
        self.factor_ = np.divide(1, span, out=np.zeros(len(span)), where=span > 0)
        return in_blocks((values - self.low_) * self.factor_, case)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, case = self._training_data(X, y)
        self._check_settings()
        blocks, widths = self._blocks(values, case), np.r_[values.shape[1], np.ravel(self.hidden), 1]
        for share in EASING:
            self.penalty_ = share * self.penalty
            self._train(blocks, widths, len(case))
            if not self.penalty or in_pieces(self._log_odds, values).std() > FLAT:
                break
        return self

    def _log_odds(self, values: Floats) -> Floats:
        outputs = np.ascontiguousarray((values - self.low_) * self.factor_)
        for layer in self.layers_:  # not BLAS, so that equal rows get equal scores
            sums = np.einsum("ij,jk->ik", outputs, layer[:-1]) + layer[-1]
            outputs = expit(sums)
        return np.asarray(sums[:, 0])

    def decision_function(self, X: ArrayLike) -> Floats:
        return in_pieces(self._log_odds, self._scoring_data(X))


METHOD = Method(
    "risk_network",
    RiskNetwork,
    __name__,
    space={
        "hidden": one_of(*([width, width] for width in (6, 10, 11, 12, 13, 20))),  # those the paper tried
        "penalty": between(0.05, 2.0, log=True),
    },
    preprocessing=Preprocessing(categories="frequency", scale="range"),
    notes=lambda network: (
        ["the penalty flattened the network, so it was eased"] * (network.penalty_ < network.penalty)
    ),
)
