from fractions import Fraction
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from markerlab.methods import WDA


def plain_wda(X, y, max_features):
    """(position, sign, cutoff, weight) of each kept feature, in exact arithmetic."""
    found = []
    for position, x in enumerate(X.T):
        ill, well = (x[(y == level) & ~np.isnan(x)] for level in (1, 0))
        if not (len(ill) and len(well)):
            continue
        auc = Fraction(int(sum(np.sign(a - b) + 1 for a in ill for b in well)), 2 * len(ill) * len(well))
        sign, oriented = (1, auc) if auc >= Fraction(1, 2) else (-1, 1 - auc)
        if oriented > Fraction(6, 10):
            options = []
            for cutoff in ((a + b) / 2 for a, b in pairwise(sorted({*ill, *well}))):
                hits, alarms = (Fraction(int((sign * v > sign * cutoff).sum()), len(v)) for v in (ill, well))
                options.append((hits - alarms, hits, cutoff))
            found.append((-oriented, position, sign, max(options)[2], float(oriented) - 0.55))
    return [entry[1:] for entry in sorted(found)[:max_features]]


@given(st.integers(0, 10_000), st.integers(1, 8), st.sampled_from([0, 0.3]), st.sampled_from([3, 1000]))
def test_matches_a_plain_version_with_ties_and_gaps(seed, max_features, gaps, distinct):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.integers(0, 2, 14)]
    X = np.where(rng.random((16, 8)) < gaps, np.nan, rng.integers(0, distinct, (16, 8)))
    wda, expected = WDA(max_features).fit(X, y), plain_wda(X, y, max_features)
    assert np.c_[wda.features_, wda.signs_, wda.cutoffs_, wda.weights_] == approx(
        np.reshape(expected, (-1, 4))
    )
    scores = [sum(w for j, sign, cut, w in expected if sign * row[j] > sign * cut) for row in X]
    assert wda.score_samples(X) == approx(scores)


def test_a_cutoff_separates_neighbouring_floats_in_either_direction():
    low, high = 0.3, np.nextafter(0.3, 1)
    X = np.array([[low, high], [high, low]])
    assert WDA().fit(X, [0, 1]).score_samples(X) == approx([0, 0.9])
