"""PCA-DA, the loop that finds set A0, and Algorithm 1. `Z` has a Pareto-scaled row for each subject."""

import numpy as np
from scipy.linalg import eigh

from markerlab.arrays import Flags, Floats, Ints

MOST_ROUNDS = 20
FEWEST_OF_A_CLASS = 3
FEWEST_CANDIDATES = 4
TYPICAL_TERM = 0.1


def _solve_on_leading(scatter: Floats, target: Floats, components: int) -> Floats:
    size = len(scatter)
    values, vectors = eigh(scatter, subset_by_index=(max(size - components, 0), size - 1), check_finite=False)
    real = values > 1e-10 * max(values[-1], 0)
    return np.asarray(vectors[:, real] @ (target @ vectors[:, real] / values[real]))


def pca_da(Z: Floats, gram: Floats | None, case: Flags, rows: Flags, components: int) -> Floats:
    """Fisher's direction on the leading principal components of these rows, as a weight per ion.

    With two classes it is parallel to the regression of the class on the components. `gram` = Z Z' spares
    every round a decomposition of the ions, when they outnumber the subjects.
    """
    target = case[rows] - case[rows].mean()
    components = max(min(components, len(target) - 2), 1)
    if gram is None:
        centred = Z[rows] - Z[rows].mean(axis=0)
        return _solve_on_leading(centred.T @ centred, target @ centred, components)
    own = gram[np.ix_(rows, rows)]
    own -= own.mean(axis=0)
    own -= own.mean(axis=1, keepdims=True)
    by_subject = np.zeros(len(Z))
    by_subject[rows] = _solve_on_leading(own, target, components)
    return by_subject @ Z


def midpoint(values: Floats, case: Flags, rows: Flags) -> Floats:
    """Halfway between the class means of these rows."""
    cases, controls = rows & case, rows & ~case
    return np.asarray((cases / cases.sum() + controls / controls.sum()) / 2 @ values)


def find_a0(Z: Floats, case: Flags, components: int) -> tuple[Flags, Floats]:
    """Drop the misclassified and refit, until there are none. Gives those who are left, and their weights."""
    gram = Z @ Z.T if Z.shape[1] > len(Z) else None
    right = np.ones(len(Z), dtype=bool)
    for _ in range(MOST_ROUNDS):
        a0 = right
        weights = pca_da(Z, gram, case, a0, components)
        score = Z @ weights
        right = a0 & ((score > midpoint(score, case, a0)) == case)
        if (right == a0).all() or np.bincount(case[right], minlength=2).min() < FEWEST_OF_A_CLASS:
            break
    return a0, weights


def unit_of_score(terms: Floats) -> float:
    """What to multiply the weights by, so that the terms that are not all zero have a typical size."""
    squares = np.einsum("ij,ij->j", terms, terms) / len(terms)
    return TYPICAL_TERM / float(np.sqrt(squares[squares > 0].mean())) if squares.any() else 1.0


def algorithm_1(terms: Floats, min_term: float, min_share: float) -> Ints:
    """The ions whose term exceeds `min_term` in over `min_share` of A0; or, if too few do, the largest."""
    often = ((terms > min_term) | (terms < -min_term)).sum(axis=0) > min_share * len(terms)
    if often.sum() < FEWEST_CANDIDATES:
        size = np.abs(terms).mean(axis=0)
        largest = np.lexsort((-size, ~often))[:FEWEST_CANDIDATES]
        often[largest[size[largest] > 0]] = True
    return np.flatnonzero(often)
