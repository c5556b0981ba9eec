"""The 200 x 500 evaluation against a scikit-learn loop, on simulated test sets of the paper's size.

Neither side includes the model fits. The loop is timed on one split and multiplied by 200.
"""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab.stats.at_prevalence import Draws

rng, case = np.random.default_rng(0), np.arange(152) < 86
risks = expit(rng.normal(size=(200, 152)) + case - 1.2)
splits = [(Draws.of(case, 33, 67, 500, rng), risk) for risk in risks]


def at_once(draws, risk):
    found = draws.ranking(risk, risk)
    youden = found["sensitivity"] + found["specificity"] - 1
    return found["auc"], found["average_precision"], youden, draws.calibration(risk)[0]


def loop(draws, risk):
    for rows in np.hstack([draws.cases, draws.controls]):
        y, p = case[rows], risk[rows]
        false, true, _ = roc_curve(y, p)
        slope = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(logit(p)[:, None], y)
        yield roc_auc_score(y, p), average_precision_score(y, p), max(true - false), slope.coef_[0, 0]


with threadpool_limits(1):
    ours, found = best_time(lambda: [at_once(*split) for split in splits], 1)
    theirs, expected = best_time(lambda: list(loop(*splits[0])), 1)
np.testing.assert_allclose(np.transpose(found[0]), expected, atol=1e-5)
report("200 x 500 samples of 100, simulated", ours, "scikit-learn loop, one split x 200", 200 * theirs)
