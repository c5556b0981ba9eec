"""Bootstrap AUCs without sorting again: a resample is a count for each subject.

With the controls in order of score, let C[k] be the total count of the first k. A case that beats `below`
controls and ties up to `through` wins (C[below] + C[through]) / 2 pairs each time that it is drawn.
"""

from collections.abc import Sequence

import numpy as np

from markerlab.arrays import Flags, Floats, Ints
from markerlab.compiled import kernel

MOST_SAMPLES = 1_000_000


@kernel
def _draw(counts: Ints, state: np.uint64) -> np.uint64:
    """Count as many uniform draws as there are entries. SplitMix64 gives two draws a step."""
    counts[:] = 0
    size, half = np.uint64(len(counts)), np.uint64(32)
    for left in range(len(counts), 0, -2):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        counts[((bits >> half) * size) >> half] += 1
        counts[((bits & np.uint64(0xFFFFFFFF)) * size) >> half] += left > 1
    return state


@kernel
def _pairs_won(order: Ints, below: Ints, through: Ints, samples: int, state: np.uint64) -> Floats:
    """The arguments, and the result, have a row per score."""
    cases, controls = np.empty(below.shape[1], np.int32), np.empty(order.shape[1], np.int32)
    running = np.zeros(len(controls) + 1, np.int64)
    won = np.empty((len(order), samples))
    for sample in range(samples):
        state = _draw(controls, _draw(cases, state))
        for score in range(len(order)):
            total = 0
            for k in range(len(controls)):
                total += controls[order[score, k]]
                running[k + 1] = total
            twice = 0
            for k in range(len(cases)):
                twice += cases[k] * (running[below[score, k]] + running[through[score, k]])
            won[score, sample] = twice / 2
    return won


def resampled_aucs(
    strata: Sequence[tuple[Flags, Flags]], scores: Sequence[Floats], samples: int, seed: int
) -> Floats:
    """A row per score and a column per sample. All scores get the same samples."""
    if not 2 <= samples <= MOST_SAMPLES:
        raise ValueError(f"Give from 2 to {MOST_SAMPLES:,} bootstrap samples, such as 2000, not {samples}.")
    table, won, pairs = np.array(scores), np.zeros((len(scores), samples)), 0
    states = np.random.SeedSequence(seed).generate_state(len(strata), np.uint64)
    for stratum, state in zip(strata, states, strict=True):
        # In order of score, so that memory is read in sequence and the order of the rows does not matter.
        ill, well = (table[:, rows][:, np.lexsort(table[::-1, rows])] for rows in stratum)
        places = [
            [np.searchsorted(others, own, side) for own, others in zip(ill, np.sort(well), strict=True)]
            for side in ("left", "right")
        ]
        order, below, through = (
            np.ascontiguousarray(part, np.uint32) for part in (np.argsort(well, kind="stable"), *places)
        )
        won += _pairs_won(order, below, through, samples, state)
        pairs += ill.shape[1] * well.shape[1]
    return won / pairs
