"""Algorithm 2's groups and their assembly. `terms` and `cases` are as in the kernel."""

import numpy as np

from markerlab.arrays import Floats
from markerlab.methods.lome.kernel import gap, grow, ion_wise, merit, start

Group = list[int]


def priorities(score: Floats, ions: int, cases: int) -> tuple[int, int, float]:
    """Greater is better: sensitivity + specificity, then fewer ions, then the gap."""
    nothing = np.zeros(len(score))
    return merit(score, nothing, cases), -ions, gap(score, nothing, cases)


def algorithm_2(terms: Floats, cases: int) -> list[Group]:
    """Disjoint groups of ions, best first. A first group is made even if a set has under two ions."""
    sensitivity, specificity = ion_wise(terms, cases)
    order = np.argsort(-(sensitivity + specificity), kind="stable")
    is_sensitive = (sensitivity > specificity)[order]
    sensitive, specific = order[is_sensitive], order[~is_sensitive]
    free = np.ones(len(terms), dtype=bool)
    found: list[tuple[tuple[int, int, float], Group]] = []
    while min(len(sensitive), len(specific)) >= 2 or (len(terms) and not found):
        score = np.zeros(terms.shape[1])
        group = start(terms, cases, np.concatenate([sensitive[:2], specific[:2]]), score)
        group += grow(terms, cases, score, sensitive[2:], specific[2:])
        found.append((priorities(score, len(group), cases), group))
        free[group] = False
        sensitive, specific = sensitive[free[sensitive]], specific[free[specific]]
    return [group for _, group in sorted(found, key=lambda one: one[0], reverse=True)]


def assemble(terms: Floats, cases: int, groups: list[Group]) -> tuple[int, Floats]:
    """How many of the best groups do best together; and each group's `group_performance_`."""
    total, ions, merged, figures = np.zeros(terms.shape[1]), 0, [], []
    for group in groups:
        own = terms[group].sum(axis=0)
        total, ions = total + own, ions + len(group)
        merged.append(priorities(total, ions, cases))
        figures.append([[(s[:cases] > 0).mean(), (s[cases:] <= 0).mean()] for s in (own, total)])
    return merged.index(max(merged)) + 1 if merged else 0, np.reshape(figures, (-1, 4))
