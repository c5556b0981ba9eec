from dataclasses import replace

import numpy as np

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.errors import PlanError
from markerlab.stats.estimate import Estimate
from markerlab.stats.pooling import random_effects
from markerlab.validation.design import Design, Layout, shortage
from markerlab.validation.metrics import Metric
from markerlab.validation.predictions import Predictions


class LeaveSiteOut(Design):
    name = "leave_site_out"
    title = "leave-site-out validation"
    compares_across_sites = False

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        rows = final.train
        site = sample.origin.site[rows]
        if len(codes := np.unique(site)) < 2:
            raise PlanError(
                "There is only one site to develop on. Name the `site` column in the contract, give one "
                "file per site, or use `cv`."
            )
        splits, skipped = [], []
        for fold, code in enumerate(codes, 1):
            if reason := shortage(sample, rows[site != code]):
                skipped.append(f"site {sample.sites[code]} is not held out: {reason}")
            else:
                splits.append(Split(rows[site != code], rows[site == code], fold=fold))
        if not splits:
            raise PlanError(f"No site can be held out ({'; '.join(skipped)}). Use `cv`.")
        return Layout(splits, tuple(skipped))

    def combine(self, metric: Metric, folds: list[Predictions]) -> Estimate:
        if len(folds) == 1:
            return metric.measure(folds[0])
        pooled = random_effects([metric.measure(fold) for fold in folds], proportion=metric.within == (0, 1))
        lower, upper = np.clip([pooled.lower, pooled.upper], *metric.within).tolist()
        return replace(pooled, lower=lower, upper=upper)
