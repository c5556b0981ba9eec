"""Bootstrap SVM-RFE (Rai et al., 2022)."""

import copy
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError
from markerlab.methods.binary import BinaryClassifier, weighted_sum
from markerlab.methods.boot_svm_rfe.elimination import fit_svm
from markerlab.methods.boot_svm_rfe.significance import (
    bootstrap_positions,
    decoy_test,
    hochberg,
    mean_rank_score,
    published_test,
)
from markerlab.methods.declaration import Method, Params, between
from markerlab.splits import Origin

FALSE_DISCOVERY_RATE = 0.1
MOST_FEATURES = 25_000  # a ranking's time grows with their square
MOST_COST = 1000.0  # beyond it, rounding swamps the solver's tolerance
_COUNTS = {"n_bootstraps": (1, 10_000), "n_features": (1, MOST_FEATURES), "n_decoys": (0, 1000)}


def _standardised(values: Floats) -> tuple[Floats, Floats, Floats]:
    centre, varies = values.mean(axis=0), np.ptp(values, axis=0) > 0
    factor = np.divide(1, values.std(axis=0), out=np.zeros(len(centre)), where=varies)
    return (values - centre) * factor, centre, factor


class BootSVMRFE(SelectorMixin, BinaryClassifier):  # type: ignore[misc]
    """Ranks features by SVM-RFE on bootstrap samples of subjects; a linear SVM uses the best `n_features`.

    Features are standardised first. `balanced` gives the two classes equal total cost. After `fit`:

    - `ranking_` (1 is best) and `rank_score_`, the mean over samples that it sorts;
    - `published_p_values_` and, by Hochberg, `published_adjusted_p_values_`. Noise often passes this test;
    - `decoy_p_values_`, `decoy_q_values_` and `significant_`, from `n_decoys` shuffled copies of the
      features, at a false discovery rate of 0.1. With `n_decoys=0` they are NaN, NaN and False;
    - `support_`, and `coef_` and `intercept_` in the units of X.
    """

    def __init__(
        self,
        n_bootstraps: int = 500,
        C: float = 1.0,
        n_features: int = 10,
        n_decoys: int = 25,
        balanced: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_bootstraps = n_bootstraps
        self.C = C
        self.n_features = n_features
        self.n_decoys = n_decoys
        self.balanced = balanced
        self.random_state = random_state

    def _problem(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The checked values, each row's class as +1 or -1, and its cost."""
        for name, (low, high) in _COUNTS.items():
            if not (isinstance(count := getattr(self, name), Integral) and low <= int(count) <= high):
                raise FitError(f"`{name}` must be a whole number from {low} to {high:,}.")
        if not (isinstance(self.C, Real) and 0 < self.C <= MOST_COST):
            raise FitError(f"`C` must be above 0 and at most {MOST_COST:,.0f}.")
        if not isinstance(self.balanced, bool):
            raise FitError("`balanced` must be true or false.")
        values, case = self._training_data(X, y)
        if values.shape[1] > MOST_FEATURES:
            raise FitError(
                f"Boot-SVM-RFE ranks at most {MOST_FEATURES:,} features, and there are {values.shape[1]:,}. "
                "Give it fewer."
            )
        share = case.mean() if self.balanced else 0.5
        return values, np.where(case, 1.0, -1.0), self.C / (2 * np.where(case, share, 1 - share))

    def fit(self, X: ArrayLike, y: ArrayLike, origin: Origin | None = None) -> Self:
        values, sign, cost = self._problem(X, y)
        origin = origin or Origin.independent(len(sign))
        if len(origin.subject) != len(sign):
            raise FitError(f"`origin` has {len(origin.subject)} rows and X has {len(sign)}. Give one each.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        problem = _standardised(values)[0], sign, cost, origin
        positions = bootstrap_positions(*problem, self.n_bootstraps, rng)
        self.rank_score_ = mean_rank_score(positions)
        self.ranking_ = np.argsort(np.argsort(-self.rank_score_, kind="stable")) + 1
        self.published_p_values_ = published_test(positions)
        self.published_adjusted_p_values_ = hochberg(self.published_p_values_)
        self.decoy_p_values_ = self.decoy_q_values_ = np.full(len(self.ranking_), np.nan)
        if self.n_decoys:
            self.decoy_p_values_ = decoy_test(*problem, self.n_decoys, rng)
            self.decoy_q_values_ = false_discovery_control(self.decoy_p_values_)
        self.significant_ = self.decoy_q_values_ <= FALSE_DISCOVERY_RATE
        return self._fit_panel(values, sign, cost)

    def _fit_panel(self, values: Floats, sign: Floats, cost: Floats) -> Self:
        self.support_ = self.ranking_ <= self.n_features
        panel, centre, factor = _standardised(values[:, self.support_])
        weights, intercept = fit_svm(panel, sign, cost)
        self.coef_ = np.zeros((1, len(self.support_)))
        self.coef_[0, self.support_] = weights * factor
        self.intercept_ = np.array([intercept - (weights * factor) @ centre])
        return self

    def retuned(self, params: Params, X: ArrayLike, y: ArrayLike) -> Self | None:
        """What `fit` on the same rows would give for `params`, if they leave the ranking as it is."""
        own = self.get_params()
        if any(value != own[name] for name, value in params.items() if name != "n_features"):
            return None
        other: Self = copy.copy(self).set_params(**params)
        return other._fit_panel(*other._problem(X, y))

    def decision_function(self, X: ArrayLike) -> Floats:
        return weighted_sum(self._scoring_data(X), self.coef_[0]) + float(self.intercept_[0])

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_


def _details(fitted: BootSVMRFE) -> dict[str, Floats | Flags]:
    published = ("rank_score", "published_p_values", "published_adjusted_p_values")
    decoy = ("decoy_p_values", "decoy_q_values", "significant") if fitted.n_decoys else ()
    return {name.removesuffix("_values"): getattr(fitted, f"{name}_") for name in (*published, *decoy)}


_CONSTANT = "the SVM puts everyone in the larger class, so the score is constant; try `balanced: true`"

METHOD = Method(
    "boot_svm_rfe",
    BootSVMRFE,
    __name__,
    space={"n_features": between(1, 30, log=True)},
    selected=BootSVMRFE.get_support,
    notes=lambda fitted: [] if fitted.coef_.any() else [_CONSTANT],
    unless_final={"n_decoys": 0},
    retune=BootSVMRFE.retuned,
    details=_details,
    ranking=lambda fitted: fitted.ranking_,
    whole_panel=lambda size: {"n_features": size, "n_bootstraps": 1},
)
