import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence
from markerlab.arrays import Floats, Ints
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Fit, Split
from markerlab.stats.discrimination import concordance


def _auc(sample: Sample, rows: Ints, score: Floats) -> float:
    """`rows` has a row of each subject that `score` is for."""
    known = ~np.isnan(score)
    return concordance(sample.y[rows[known]] == 1, score[known], sample.origin.site[rows[known]])


def _subjects(sample: Sample, rows: Ints) -> Ints:
    return rows[sample.origin.rows(rows).first]


def _optimism(sample: Sample, split: Split, fit: Fit) -> float:
    """A fit's AUC on its own bootstrap sample, less that on all the subjects."""
    drawn, left = _subjects(sample, split.train), _subjects(sample, split.test)
    times = np.bincount(split.train)[drawn]
    own = _auc(sample, drawn.repeat(times), fit.train_score.repeat(times))
    return own - _auc(sample, np.r_[drawn, left], np.r_[fit.train_score, fit.score])


class Optimism(Analysis):
    name = "optimism"
    title = "Bootstrap estimates of the AUC"
    caption = (
        "The out-of-bag figure is the one to quote. The apparent one is on the final model's own training "
        "subjects. The optimism-corrected and .632+ figures stay too high for a method that can learn its "
        "subjects by heart, such as a forest."
    )
    order = 32
    always = True
    shown = ("optimism",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        sample, final, rows = evidence.setup.sample, evidence.setup.final, []
        for (method, design), measured in evidence.measured.items():
            fits, splits = evidence.fits[method], evidence.setup.layouts[design].splits
            auc = next(one.figure for one in measured if one.metric == "auc")
            if all(split.score_train for split in splits) and auc.defined:
                apparent = _auc(sample, _subjects(sample, final.train), fits[final].train_score)
                corrected = apparent - np.nanmean([_optimism(sample, split, fits[split]) for split in splits])
                blend = stats.auc_632_plus(apparent, auc.estimate)
                rows.append(
                    (method, auc.estimate, auc.lower, auc.upper, blend, np.clip(corrected, 0, 1), apparent)
                )
        columns = ["method", "out_of_bag", "lower", "upper", "632_plus", "optimism_corrected", "apparent"]
        return {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}
