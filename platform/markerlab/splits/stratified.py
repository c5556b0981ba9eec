import numpy as np

from markerlab.arrays import Flags, Ints
from markerlab.cohort.cohort import Origin
from markerlab.errors import FitError

Rows = tuple[Ints, Ints]
"""Training rows and test rows."""


def _deck(y: Ints, origin: Origin, rng: np.random.Generator) -> Ints:
    """The subjects in order of outcome, then site, shuffled within each."""
    first = origin.first
    return np.lexsort((rng.random(len(first)), origin.site[first], y[first]))


def _rows(tested: Flags, origin: Origin) -> Rows:
    test = tested[origin.index]
    return np.flatnonzero(~test), np.flatnonzero(test)


def folds(y: Ints, origin: Origin, k: int, rng: np.random.Generator) -> list[Rows]:
    """Deal the subjects into k folds. Each has a case and a control if there are k of each."""
    fold = np.argsort(_deck(y, origin, rng)) % k
    return [_rows(fold == number, origin) for number in range(k)]


def holdout(y: Ints, origin: Origin, test_share: float, rng: np.random.Generator) -> Rows:
    """Hold out a share of each class, taken evenly across the sites; both sides get each class."""
    deck, outcome = _deck(y, origin, rng), y[origin.first]
    tested = np.zeros(len(deck), dtype=bool)
    for level in (0, 1):
        members = deck[outcome[deck] == level]
        size = min(max(round(test_share * len(members)), 1), len(members) - 1)
        tested[members[((np.arange(size) + rng.random()) * len(members) / size).astype(int)]] = True
    return _rows(tested, origin)


def inner_folds(y: Ints, origin: Origin, k: int, rng: np.random.Generator) -> list[Rows]:
    """Folds inside a training set: k, or fewer when a class has fewer subjects."""
    controls, cases = np.bincount(y[origin.first], minlength=2)
    if min(cases, controls) < 2:
        raise FitError(f"An inner split needs 2 cases and 2 controls, and there are {cases} and {controls}.")
    return folds(y, origin, int(min(k, cases, controls)), rng)


def resample(y: Ints, origin: Origin, rng: np.random.Generator) -> Rows:
    """Draw subjects with replacement, within outcome and site. The test rows are of those not drawn."""
    stratum = (2 * origin.site.astype(int) + y)[origin.first]
    size = np.bincount(stratum)
    drawn = np.argsort(stratum, kind="stable")[(size.cumsum() - size)[stratum] + rng.integers(size[stratum])]
    times = np.bincount(drawn, minlength=len(stratum))[origin.index]
    return np.repeat(np.arange(len(y)), times), np.flatnonzero(times == 0)


def shuffled(y: Ints, origin: Origin, rng: np.random.Generator) -> Ints:
    """Each row's outcome, after the subjects of each site have exchanged theirs at random."""
    site, outcome = origin.site[origin.first], y[origin.first]
    outcome[np.argsort(site, kind="stable")] = outcome[np.lexsort((rng.random(len(site)), site))]
    return outcome[origin.index]
