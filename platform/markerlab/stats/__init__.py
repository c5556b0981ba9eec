"""Statistics as pure functions of arrays. Outcomes are 1 for a case and 0 for a control."""

from markerlab.stats.calibration import calibration_curve, calibration_intercept, calibration_slope, oe_ratio
from markerlab.stats.classification import (
    accuracy,
    brier,
    likelihood_ratio,
    net_benefit,
    npv,
    ppv,
    sensitivity,
    specificity,
)
from markerlab.stats.curves import (
    Band,
    average_precision,
    distribution,
    precision_band,
    roc_band,
    sensitivity_at,
    specificity_at,
)
from markerlab.stats.development import auc_632_plus, riley_sample_size, stability
from markerlab.stats.discrimination import auc, auc_difference, roc_curve, youden_cutoff
from markerlab.stats.estimate import Estimate
from markerlab.stats.groups import anova, compare_counts, mann_whitney, scheffe
from markerlab.stats.multiplicity import after_selection, holm, permutation_p, simultaneous_tail
from markerlab.stats.pooling import Pooled, across_folds, random_effects
from markerlab.stats.reclassification import clinical_nri, nri, reclassification_tables

__all__ = [
    "Band",
    "Estimate",
    "Pooled",
    "accuracy",
    "across_folds",
    "after_selection",
    "anova",
    "auc",
    "auc_632_plus",
    "auc_difference",
    "average_precision",
    "brier",
    "calibration_curve",
    "calibration_intercept",
    "calibration_slope",
    "clinical_nri",
    "compare_counts",
    "distribution",
    "holm",
    "likelihood_ratio",
    "mann_whitney",
    "net_benefit",
    "npv",
    "nri",
    "oe_ratio",
    "permutation_p",
    "ppv",
    "precision_band",
    "random_effects",
    "reclassification_tables",
    "riley_sample_size",
    "roc_band",
    "roc_curve",
    "scheffe",
    "sensitivity",
    "sensitivity_at",
    "simultaneous_tail",
    "specificity",
    "specificity_at",
    "stability",
    "youden_cutoff",
]
