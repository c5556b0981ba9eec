"""A support vector machine, with a radial kernel by default."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, LinearSVC

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError
from markerlab.methods.binary import BinaryClassifier, weighted_sum
from markerlab.methods.declaration import Method, between, linear_weights
from markerlab.methods.pieces import in_pieces

KERNELS = ("rbf", "linear", "poly", "sigmoid")
MOST_OF_A_CLASS = 10_000


class SVM(BinaryClassifier):
    """scikit-learn's `SVC` on up to `exact_rows` rows, beyond which its time grows too fast.

    On more, it is a linear machine with squared hinge loss on Nystroem's approximation of the kernel from
    `landmarks` rows. That learns from at most 10,000 random rows of each class. Unless `class_weight` is
    given, the classes weigh the same there, since a rare class would otherwise be ignored.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        exact_rows: int = 10_000,
        landmarks: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.exact_rows = exact_rows
        self.landmarks = landmarks
        self.random_state = random_state

    def _approximate(self, values: Floats, case: Flags) -> None:
        rng = np.random.default_rng(self.random_state)
        rows = np.concatenate([rng.permutation(np.flatnonzero(c))[:MOST_OF_A_CLASS] for c in (case, ~case)])
        X, y = values[rows], self.classes_[case[rows].astype(int)]
        named = {"scale": 1 / (X.shape[1] * (values.var() or 1)), "auto": 1 / X.shape[1]}
        gamma = named.get(str(self.gamma), self.gamma)
        self.shape_ = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        basis = Nystroem(
            self.kernel,
            n_components=min(self.landmarks, len(X)),
            random_state=self.random_state,
            **self.shape_,
        )
        # The rows weigh as much in all as twice the rarer class, so C means what it would on a balanced set.
        even = {label: np.bincount(case[rows]).min() / (y == label).sum() for label in self.classes_}
        machine = LinearSVC(
            C=self.C, class_weight=self.class_weight or even, dual=False, intercept_scaling=10
        )
        machine.fit(basis.fit_transform(X), y)
        self.landmarks_, self.intercept_ = basis.components_, float(machine.intercept_[0])
        self.dual_coef_ = machine.coef_[0] @ basis.normalization_

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, case = self._training_data(X, y)
        if self.kernel not in KERNELS:
            raise FitError(f"The 'kernel' parameter must be one of {', '.join(KERNELS)}.")
        self.exact_ = None
        if len(case) > self.exact_rows:
            self._approximate(values, case)
        else:
            shared = {name: value for name, value in self.get_params().items() if name in SVC().get_params()}
            self.exact_ = SVC(**shared).fit(values, self.classes_[case.astype(int)])
        return self

    def _margin(self, values: Floats) -> Floats:
        similarity = pairwise_kernels(values, self.landmarks_, self.kernel, filter_params=True, **self.shape_)
        return weighted_sum(similarity, self.dual_coef_) + self.intercept_

    def decision_function(self, X: ArrayLike) -> Floats:
        values = self._scoring_data(X)
        return in_pieces(self.exact_.decision_function if self.exact_ else self._margin, values)


METHOD = Method(
    "svm",
    SVM,
    __name__,
    space={"C": between(0.01, 100.0, log=True), "gamma": between(1e-5, 1.0, log=True)},
    embeds_rows=lambda estimator, X: True,  # support vectors and landmarks are training rows
    weights=lambda machine: linear_weights(machine.exact_),
    notes=lambda machine: [] if machine.exact_ else ["the kernel is approximated, as there are many rows"],
)
