"""Rows compared with each other: copies, replicates, and sites' scales and codes."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from markerlab.arrays import Flags, Floats, Ints
from markerlab.cohort.cohort import Origin
from markerlab.cohort.identity import repeats

_ENOUGH_ROWS = 2000
_CHANCE = 1e-3  # of any false alarm in a cohort whose sites are alike


def copies(values: Floats, subject: Ints) -> tuple[Flags, Flags]:
    """Rows that equal another subject's beyond any chance, and those where chance is only unlikely.

    The evidence is the rarity of the shared values, so that two people who both answered
    'no' to everything are not taken for one.
    """
    certain, likely = np.zeros((2, len(values)), dtype=bool)
    weights = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) | np.uint64(1)
    digest = np.zeros(len(values), dtype=np.uint64)
    step = max(100_000 // max(values.shape[1], 1), 1)
    for start in range(0, len(values), step):
        bits = np.ascontiguousarray(values[start : start + step]).view(np.uint64)
        digest[start : start + step] = (bits ^ (bits >> np.uint64(32))) @ weights
    rows = np.flatnonzero(repeats(digest))
    rows = rows[pd.Series(subject[rows]).groupby(digest[rows]).transform("nunique").to_numpy() > 1]
    if not len(rows):
        return certain, likely
    evidence, first = np.zeros(len(rows)), ~pd.Index(digest).duplicated()
    for column in values.T:
        distinct, counts = np.unique(column[first & ~np.isnan(column)], return_counts=True)
        if len(distinct):
            count = counts[np.searchsorted(distinct, column[rows]).clip(max=len(distinct) - 1)]
            usual = np.isnan(column[rows]) | (4 * count > counts.sum())
            evidence -= np.where(usual, 0, np.log10((count + 1) / (counts.sum() + 1)))
    surprise = evidence - 2 * np.log10(len(values))  # any pair of rows might have matched
    certain[rows], likely[rows] = surprise > 4, (surprise > 0) & (surprise <= 4)
    return certain, likely


def variation(values: Floats, origin: Origin) -> Floats:
    """The coefficient of variation over each row's replicates; NaN for a lone one."""
    by_subject = pd.Series(values).groupby(origin.subject)
    return np.asarray(by_subject.transform("std") / by_subject.transform("mean").abs())


def strays(values: Floats, origin: Origin) -> Flags:
    """Replicates that differ as much as two subjects do, in a cohort whose replicates mostly agree."""
    ranks = pd.DataFrame(values[:, :: max(values.shape[1] // 500, 1)]).rank(pct=True).to_numpy()
    later = np.flatnonzero(origin.first[origin.index] != np.arange(len(values)))
    flagged = np.zeros(len(values), dtype=bool)
    if ranks.shape[1] >= 5 and len(later) >= 5:
        apart = pd.DataFrame(np.abs(ranks[later] - ranks[origin.first[origin.index[later]]])).mean(axis=1)
        # Two independent ranks lie a third apart on average.
        far = later[(apart > max(0.25, 3 * apart.median())).to_numpy()]
        flagged = np.isin(origin.subject, origin.subject[far])
    return flagged


def _quantiles(values: Floats) -> Floats:
    """Each column's 10th, 25th, 50th, 75th and 90th percentile; NaN with under ten values."""
    ordered, known = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    at = np.round(np.outer([0.1, 0.25, 0.5, 0.75, 0.9], np.maximum(known - 1, 0))).astype(int)
    return np.where(known >= 10, np.take_along_axis(ordered, at, axis=0), np.nan)


def site_quantiles(values: Floats, site: Ints) -> dict[int, Floats]:
    """The percentiles at each site of ten or more rows, largest first. A lone site has none."""
    codes = np.argsort(-(sizes := np.bincount(site)), kind="stable")[: np.count_nonzero(sizes >= 10)]
    if len(codes) < 2:
        return {}
    by_site = np.split(
        np.argsort(site.astype(np.min_scalar_type(len(sizes))), kind="stable"), np.cumsum(sizes)
    )
    return {int(c): _quantiles(values[by_site[c][:: sizes[c] // _ENOUGH_ROWS + 1]]) for c in codes}


def missing_codes(
    values: Floats, site: Ints, quantiles: Mapping[int, Floats]
) -> Iterator[tuple[int, int, Flags]]:
    """The site, column and rows, where most rows hold one value that lies clear of other sites' values."""
    if not quantiles:
        return
    codes, own = np.array(list(quantiles)), np.array(list(quantiles.values()))
    low, high, continuous = own[:, 0], own[:, 4], (np.diff(own, axis=1) > 0).all(axis=1)
    floor, ceiling, others = 2 * low - high, 2 * high - low, np.count_nonzero(~np.isnan(low), axis=0) - 1
    for code, (first, _, usual, _, last) in quantiles.items():
        clear = continuous & ((usual < floor) | (usual > ceiling))
        heaped = (usual == first) | (usual == last)
        for column in np.flatnonzero(heaped & (2 * clear.sum(axis=0) >= np.maximum(others, 1))):
            from scipy.stats import hypergeom

            # In a sparse table, some column of a small site is mostly zeros by chance.
            known, same = ~np.isnan(values[:, column]), values[:, column] == usual[column]
            here = known & (site == code)
            both = here | known & np.isin(site, codes[clear[:, column]])
            chance = hypergeom.sf(same[here].sum() - 1, both.sum(), same[both].sum(), here.sum())
            if chance * low.size < _CHANCE:
                yield code, int(column), here & same


def other_scales(quantiles: Mapping[int, Floats]) -> Iterator[tuple[int, int, float]]:
    """The site, column and ratio of medians, where a site's values lie apart from the middle site's."""
    if not quantiles:
        return
    own = np.array(list(quantiles.values()))
    own[np.broadcast_to(~(own[:, :1] > 0), own.shape)] = np.nan  # a ratio needs positive values
    usable = np.count_nonzero(~np.isnan(own[:, 2]), axis=0)
    middle = np.take_along_axis(np.argsort(own[:, 2], axis=0), (usable // 2)[None], axis=0)[0]
    middle = np.where(usable == 2, np.isnan(own[:, 2]).argmin(axis=0), middle)  # of two, the larger
    usual = own[middle, :, np.arange(own.shape[2])].T
    for code, here in zip(quantiles, own, strict=True):
        ratio = here[2] / usual[2]
        fold = np.maximum(ratio, 1 / ratio)
        clear = (here[0] > usual[4]) | (here[4] < usual[0])
        apart = (here[1] > usual[3]) | (here[3] < usual[1])
        for column in np.flatnonzero((clear & (fold >= 2)) | (apart & (fold >= 8))):
            yield code, int(column), float(ratio[column])
