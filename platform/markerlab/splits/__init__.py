"""Splitting by subject, stratified by outcome and site. Every level of nesting uses these functions."""

from markerlab.cohort.cohort import Origin
from markerlab.splits.stratified import Rows, folds, holdout, inner_folds, resample, shuffled

__all__ = ["Origin", "Rows", "folds", "holdout", "inner_folds", "resample", "shuffled"]
