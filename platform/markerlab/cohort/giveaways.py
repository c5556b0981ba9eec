"""Columns that give the outcome away, such as a tumour's stage."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import gammaln

from markerlab.arrays import Floats, Ints
from markerlab.cohort.table import Table

MAX_CODES = 20
_CHANCE = 1e-3  # of any false alarm in a cohort of noise
STRAYS = 0.03  # a few slips do not hide a giveaway


def _log_choose(n: Floats, k: Floats) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _by_presence(values: Floats, level: Ints, site: Ints, bar: float) -> Iterator[tuple[int, int]]:
    """Columns that one level of the outcome lacks. Judged within sites, which differ in what they measure."""
    rows, holed = np.divmod(np.flatnonzero(np.isnan(values)), values.shape[1])
    columns = np.flatnonzero(np.bincount(holed))
    if not len(columns):
        return
    levels, sites = level.max() + 1, site.max() + 1
    cell, shape = level * sites + site, (levels, sites, -1)
    size = np.bincount(cell, minlength=levels * sites).reshape(shape).astype(float)
    gaps = np.bincount(cell[rows] * values.shape[1] + holed, minlength=size.size * values.shape[1])
    given = size - gaps.reshape(shape)[:, :, columns]
    total, present = size.sum(axis=0), given.sum(axis=0)
    for code, (own, held) in enumerate(zip(size, given, strict=True)):
        expected = (present * own / np.maximum(total, 1)).sum(axis=0)
        chance = (
            _log_choose(own, held) + _log_choose(total - own, present - held) - _log_choose(total, present)
        )
        for column in columns[(held.sum(axis=0) <= STRAYS * expected) & (chance.sum(axis=0) < bar)]:
            yield int(column), code


def _by_value(values: Floats, category: bool, level: Ints, bar: float) -> int | None:
    """The level that can be read off the column's values."""
    known = ~np.isnan(values)
    values, level = values[known], level[known]
    if not len(values) or np.ptp(values) > 100_000 or (values != np.round(values)).any():
        return None
    levels, codes = level.max() + 1, (values - values.min()).astype(int)
    counts = np.bincount(codes * levels + level, minlength=(codes.max() + 1) * levels).reshape(-1, levels)
    counts = counts[counts.any(axis=1)]
    if len(counts) > MAX_CODES and not category:
        return None
    rest, own = counts.sum(axis=1, keepdims=True) - counts, counts.sum(axis=0)
    mistakes = np.minimum(counts, rest).sum(axis=0)
    # Of all ways to deal out the level, at most 2^values follow the column.
    chance = (
        len(counts) * np.log(2) + mistakes * np.log(len(level)) - _log_choose(own * 0.0 + len(level), own)
    )
    read_off = (mistakes <= STRAYS * np.minimum(own, len(level) - own)) & (chance < bar)
    return int(np.flatnonzero(read_off)[-1]) if read_off.any() else None


def giveaways(table: Table, level: Ints, site: Ints, levels: Sequence[str]) -> dict[str, str]:
    """The reason against each such column. The table has a row per subject."""
    if not table.values.size:
        return {}
    bar = float(np.log(_CHANCE / len(table.names) / len(levels)))
    reasons = {
        table.names[column]: f"subjects with outcome '{levels[code]}' have no value in it, and others do"
        for column, code in _by_presence(table.values, level, site, bar)
    }
    some = np.nan_to_num(table.values[:: max(len(level) // 200, 1)])
    few = (np.diff(np.sort(some, axis=0), axis=0) != 0).sum(axis=0) <= MAX_CODES
    for name, whole, short in zip(table.names, (some == np.round(some)).all(axis=0), few, strict=True):
        if whole and (short or name in table.levels) and name not in reasons:
            code = _by_value(table.column(name), name in table.levels, level, bar)
            if code is not None:
                reasons[name] = f"its value tells whether the outcome is '{levels[code]}'"
    return reasons
