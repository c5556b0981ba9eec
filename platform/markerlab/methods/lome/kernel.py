"""Algorithm 2. `terms` has a row for each ion and a column for each subject, of whom the `cases` come first.

A branch's score is the sum of its ions' terms, and above zero is positive. Its merit is sensitivity +
specificity, times cases times controls: an integer, so that ties are exact.
"""

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.compiled import kernel


@kernel
def _positives(score: Floats, term: Floats) -> int:
    count = 0
    for subject in range(len(score)):
        count += score[subject] + term[subject] > 0
    return count


@kernel
def merit(score: Floats, term: Floats, cases: int) -> int:
    """Priority 1, of score + term."""
    controls = len(score) - cases
    cleared = controls - _positives(score[cases:], term[cases:])
    return _positives(score[:cases], term[:cases]) * controls + cleared * cases


@kernel
def ion_wise(terms: Floats, cases: int) -> tuple[Ints, Ints]:
    """Each ion's own sensitivity and specificity, times cases times controls."""
    controls, nothing = terms.shape[1] - cases, np.zeros(terms.shape[1])
    sensitivity, specificity = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    for ion in range(len(terms)):
        sensitivity[ion] = _positives(terms[ion][:cases], nothing) * controls
        specificity[ion] = (controls - _positives(terms[ion][cases:], nothing)) * cases
    return sensitivity, specificity


@kernel
def gap(score: Floats, term: Floats, cases: int) -> float:
    """Priority 3, of score + term: the lowest true positive less the highest true negative, if both exist."""
    lowest, highest = np.inf, -np.inf
    for value in score[:cases] + term[:cases]:
        lowest = min(lowest, value if value > 0 else np.inf)
    for value in score[cases:] + term[cases:]:
        highest = max(highest, value if value <= 0 else -np.inf)
    return lowest - highest if lowest - highest < np.inf else -np.inf


@kernel
def _add(total: Floats, score: Floats, term: Floats) -> None:
    for subject in range(len(score)):
        total[subject] = score[subject] + term[subject]


@kernel
def grow(terms: Floats, cases: int, score: Floats, sensitive: Ints, specific: Ints) -> list[int]:
    """Step (iii): the ions that join a group with this score, as both lists are gone through in step.

    Of the branches {}, {Sns}, {Spc} and {Sns, Spc}, in order of size, a later one must have more merit.
    So priority 3 can only decide between the middle two.
    """
    joined = []
    trial = np.zeros(len(score))
    best = merit(score, trial, cases)
    for step in range(max(len(sensitive), len(specific))):
        sns = sensitive[step] if step < len(sensitive) else -1
        spc = specific[step] if step < len(specific) else -1
        with_sns = merit(score, terms[sns], cases) if sns >= 0 else -1
        with_spc = merit(score, terms[spc], cases) if spc >= 0 else -1
        with_both = -1
        if sns >= 0 and spc >= 0:
            _add(trial, score, terms[sns])
            with_both = merit(trial, terms[spc], cases)
        top = max(with_sns, with_spc, with_both)
        if top <= best:
            continue
        if with_sns == with_spc == top:
            take_sns = gap(score, terms[sns], cases) >= gap(score, terms[spc], cases)
            take_spc = not take_sns
        else:
            take_sns, take_spc = with_spc < top, with_sns < top
        for ion, taken in ((sns, take_sns), (spc, take_spc)):
            if taken:
                _add(score, score, terms[ion])
                joined.append(ion)
        best = top
    return joined


@kernel
def start(terms: Floats, cases: int, ions: Ints, score: Floats) -> list[int]:
    """Step (ii): the best combination of these few ions, whose sum is left in `score`.

    In a full tie the first wins, counting in binary with the first ion as the lowest bit.
    """
    chosen, best, nothing = 0, (-1, 0, 0.0), np.zeros(len(score))
    for bits in range(1, 1 << len(ions)):
        size, trial = 0, np.zeros(len(score))
        for place in range(len(ions)):
            if bits >> place & 1:
                size += 1
                _add(trial, trial, terms[ions[place]])
        own = merit(trial, nothing, cases)
        if own >= best[0]:
            priorities = (own, -size, gap(trial, nothing, cases))
            if priorities > best:
                chosen, best = bits, priorities
                _add(score, trial, nothing)
    return [ions[place] for place in range(len(ions)) if chosen >> place & 1]
