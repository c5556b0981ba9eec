"""The low-mass-ion discriminant equation (Lee et al., 2014)."""

from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats, Ints, read_only
from markerlab.errors import FitError, listing
from markerlab.methods.binary import BinaryClassifier
from markerlab.methods.declaration import Method, Preprocessing, between
from markerlab.methods.lome.areas import discriminant_scores, subject_means
from markerlab.methods.lome.grouping import algorithm_2, assemble
from markerlab.methods.lome.weighting import algorithm_1, find_a0, midpoint, unit_of_score
from markerlab.splits import Origin, holdout

STAGES = ("all_ions", "algorithm_1", "algorithm_2")


def _for_kernels(X: Floats) -> Floats:
    return read_only(np.ascontiguousarray(X))  # one type of array, so one compilation


def _observed_mean(values: Floats, gaps: Flags) -> Floats:
    """By column, where gaps have been set to zero."""
    return np.asarray(values.sum(axis=0) / np.maximum(len(values) - gaps.sum(axis=0), 1))


class LOME(BinaryClassifier):
    """A sum of weighted, scaled intensities of a few ions, which is positive above zero.

    After `fit`: `weights_` of all ions; the positions of Algorithm 1's `candidates_`; Algorithm 2's
    `groups_`, best first, of which `n_groups_` are assembled; and `features_`, the ions of the equation.
    `group_performance_` has each group's training sensitivity and specificity, alone and with all better.
    `decision_function` scores spectra; a subject's score is the mean over replicates.
    """

    _allows_gaps = True

    def __init__(
        self,
        n_components: int = 20,
        min_term: float = 0.1,
        min_share: float = 0.5,
        a2_share: float = 0.5,
        n_groups: int | None = None,
        stage: str = "algorithm_2",
        total_area: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.min_term = min_term
        self.min_share = min_share
        self.a2_share = a2_share
        self.n_groups = n_groups
        self.stage = stage
        self.total_area = total_area
        self.random_state = random_state

    def _check_settings(self) -> None:
        if self.stage not in STAGES:
            raise FitError(f"`stage` must be one of {listing(STAGES)}.")
        counts: list[Any] = [self.n_components, 1 if self.n_groups is None else self.n_groups]
        if not all(isinstance(count, Integral) for count in counts) or min(counts) < 1:
            raise FitError("`n_components` and `n_groups` must be whole numbers, 1 or more.")
        if not (self.min_term >= 0 and 0 <= self.min_share < 1 and 0 < self.a2_share < 1):
            raise FitError("`min_term` must be 0 or more, and `min_share` and `a2_share` between 0 and 1.")

    def _area_scaled(self, X: Floats, origin: Origin) -> tuple[Floats, Flags]:
        """Each subject's mean spectrum, with zero in its gaps; and the gaps."""
        rows = _for_kernels(X), np.argsort(origin.index, kind="stable"), np.bincount(origin.index).cumsum()
        self.profile_: Floats = np.full(X.shape[1] if self.total_area else 0, 1 / X.shape[1])
        means = subject_means(*rows, self.profile_)
        means[gaps := np.isnan(means)] = 0
        if self.total_area and means.any():
            usual = _observed_mean(np.abs(means) if means.min() < 0 else means, gaps)
            self.profile_ = usual / usual.sum()
            if np.isnan(X.min()):  # only the area of a spectrum with gaps depends on the profile
                means = subject_means(*rows, self.profile_)
                means[gaps := np.isnan(means)] = 0
        return means, gaps

    def fit(self, X: ArrayLike, y: ArrayLike, origin: Origin | None = None) -> Self:
        values, case = self._training_data(X, y)
        self._check_settings()
        origin = origin or Origin.independent(len(case))
        Z, gaps = self._area_scaled(values, origin)
        first = origin.first
        if (empty := gaps.all(axis=1)).any():
            Z, gaps, first = Z[~empty], gaps[~empty], first[~empty]
        case = case[first]
        if case.all() or not case.any():
            raise FitError("Every spectrum of one class is empty or all zero. Check the intensities.")

        Z -= (mean := _observed_mean(Z, gaps))
        Z[gaps] = 0
        variance = np.einsum("ij,ij->j", Z, Z) / np.maximum(len(Z) - gaps.sum(axis=0), 1)
        root_sd = np.where(variance > 0, variance, 1) ** 0.25
        Z /= root_sd

        rng = np.random.default_rng(self.random_state)
        a1, _ = holdout(case.astype(int), origin.rows(first), self.a2_share, rng)
        a0 = np.zeros(len(Z), dtype=bool)
        a0[a1], weights = find_a0(Z[a1], case[a1], self.n_components)
        # Each ion is centred between the classes, so zero is the cutoff of any set of ions.
        Z -= (middle := midpoint(Z, case, a0))
        Z[gaps] = 0
        Z *= weights
        unit = unit_of_score(in_a0 := Z[a0])
        self.weights_ = weights * unit
        self.centre_, self.slope_ = mean + middle * root_sd, self.weights_ / root_sd
        self.set_sizes_ = [len(a1), len(Z) - len(a1), int(a0.sum())]
        self.candidates_ = algorithm_1(in_a0, self.min_term / unit, self.min_share)

        terms = np.ascontiguousarray(Z[:, self.candidates_][np.argsort(~case, kind="stable")].T)
        groups = algorithm_2(terms, int(case.sum()))
        best, self.group_performance_ = assemble(terms, int(case.sum()), groups)
        self.groups_ = [self.candidates_[group].tolist() for group in groups]
        self.n_groups_ = min(self.n_groups or best, len(groups))
        self.features_ = self._ions(self.stage)
        return self

    def _ions(self, stage: str) -> Ints:
        assembled = sorted(ion for group in self.groups_[: self.n_groups_] for ion in group)
        by_stage: list[Any] = [np.flatnonzero(self.weights_), self.candidates_, assembled]
        return np.array(by_stage[STAGES.index(stage)], dtype=np.intp)

    def at_stage(self, stage: str) -> Self:
        """The same fit, with the ions of another stage."""
        other = copy(self)
        other.stage, other.features_ = stage, self._ions(stage)
        return other

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each spectrum's discriminant score; NaN for one without any area."""
        values = _for_kernels(self._scoring_data(X))
        return discriminant_scores(values, self.profile_, self.features_, self.centre_, self.slope_)

    def get_support(self) -> Flags:
        return np.isin(np.arange(self.n_features_in_), self.features_)


def _ranking(lome: LOME) -> Ints:
    """The equation's ions, then the other candidates, then the rest; each by weight."""
    candidate = np.isin(np.arange(lome.n_features_in_), lome.candidates_)
    return np.argsort(np.lexsort((-np.abs(lome.weights_), ~candidate, ~lome.get_support()))) + 1


METHOD = Method(
    "lome",
    LOME,
    __name__,
    space={"n_components": between(2, 60, log=True), "min_term": between(0.02, 0.3, log=True)},
    preprocessing=Preprocessing(impute=False, scale="none"),
    cutoff=0.0,
    weights=lambda lome: np.where(lome.get_support(), lome.weights_, 0),
    selected=LOME.get_support,
    ranking=_ranking,
    whole_panel=lambda size: {"stage": "all_ions"},
    notes=lambda lome: [] if len(lome.features_) else ["no ion varies, so the score is constant"],
)
