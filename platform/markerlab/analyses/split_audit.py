import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence
from markerlab.arrays import Flags, Ints

COLUMNS = [
    "design",
    "splits",
    "trained_on",
    "tested_on",
    "fewest_test_cases",
    "on_both_sides",
    "external_in_training",
]


def _span(counts: Ints) -> str:
    return " to ".join(dict.fromkeys([f"{counts.min():,}", f"{counts.max():,}"]))


class SplitAudit(Analysis):
    name = "split_audit"
    title = "Split audit"
    caption = (
        "Subjects, counted again from the rows of every split. All methods had these splits, and "
        "manifest.json has their checksums. The last two columns must be zero."
    )
    order = 900
    always = True
    shown = ("split_audit",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, sample = evidence.setup, evidence.setup.sample
        subject = sample.origin.subject

        def among(rows: Ints) -> Flags:
            return np.bincount(subject[rows], minlength=subject.max() + 1) > 0

        case, external, rows = among(np.flatnonzero(sample.y)), among(setup.final.test), []
        for design, layout in setup.layouts.items():
            sides = ((among(split.train), among(split.test)) for split in layout.splits)
            counts = [list(map(np.count_nonzero, (a, b, b & case, a & b, a & external))) for a, b in sides]
            train, test, cases, both, leaked = np.array(counts).T
            rows.append(
                (design, len(train), _span(train), _span(test), cases.min(), both.sum(), leaked.sum())
            )
        return {self.name: pd.DataFrame(rows, columns=COLUMNS)}
