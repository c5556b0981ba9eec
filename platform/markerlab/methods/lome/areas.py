"""Total-area scaling, in passes that never copy the spectra. A gap is NaN."""

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.compiled import kernel


@kernel
def _per_area(spectrum: Floats, profile: Floats) -> float:
    """1 / area, where area = sum of |x| / (1 - the gaps' usual share of it); NaN if there is no area.

    `profile` holds each ion's usual share. An empty one turns the scaling off.
    """
    if not len(profile):
        return 1.0
    area, covered = 0.0, 1.0
    for ion in range(len(spectrum)):
        if np.isnan(spectrum[ion]):
            covered -= profile[ion]
        else:
            area += abs(spectrum[ion])
    return covered / area if area > 0 and covered > 1e-9 else np.nan


@kernel
def subject_means(X: Floats, order: Ints, ends: Ints, profile: Floats) -> Floats:
    """Each subject's mean scaled spectrum. Subject s has the rows order[ends[s - 1]:ends[s]]."""
    means, start = np.zeros((len(ends), X.shape[1])), 0
    for subject in range(len(ends)):
        total, count = means[subject], np.zeros(X.shape[1])
        for row in order[start : ends[subject]]:
            spectrum = X[row]
            factor = _per_area(spectrum, profile)
            for ion in range(len(spectrum)):
                value = spectrum[ion] * factor
                total[ion] += 0.0 if np.isnan(value) else value
                count[ion] += 0.0 if np.isnan(value) else 1.0
        total /= count
        start = ends[subject]
    return means


@kernel
def discriminant_scores(X: Floats, profile: Floats, ions: Ints, centre: Floats, slope: Floats) -> Floats:
    """DS = sum over `ions` of slope * (x / area - centre), to which a gap adds nothing."""
    scores = np.empty(len(X))
    for row in range(len(X)):
        factor = _per_area(X[row], profile)
        score = 0.0 * factor
        for ion in ions:
            if not np.isnan(X[row, ion]):
                score += slope[ion] * (X[row, ion] * factor - centre[ion])
        scores[row] = score
    return scores
