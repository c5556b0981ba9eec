"""Statistics as pure functions of arrays. Outcomes are 1 for a case and 0 for a control."""

from markerlab.stats.classification import brier, sensitivity, specificity
from markerlab.stats.discrimination import auc, auc_difference, roc_curve, youden_cutoff
from markerlab.stats.estimate import Estimate
from markerlab.stats.pooling import Pooled, across_folds, random_effects

__all__ = [
    "Estimate",
    "Pooled",
    "across_folds",
    "auc",
    "auc_difference",
    "brier",
    "random_effects",
    "roc_curve",
    "sensitivity",
    "specificity",
    "youden_cutoff",
]
