from collections.abc import Sequence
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


def pool_sites(metric: Metric, sites: Sequence[Estimate], dependence: float = 0) -> Estimate:
    """The random-effects summary of one figure per site: shares on the logit scale, ratios on the log scale.

    `dependence` is for sites that trained each other's models. One fixed model needs none.
    """
    if metric.scale != "ratio":
        return metric.clipped(
            random_effects(sites, proportion=metric.scale == "share", dependence=dependence)
        )
    logs = [Estimate.wald(float(np.log(site.estimate)), site.se / site.estimate) for site in sites]
    pooled = random_effects(logs, proportion=False, dependence=dependence)
    points = [pooled.estimate, pooled.lower, pooled.upper, *pooled.prediction]
    estimate, lower, upper, low, high = np.exp(points).tolist()
    return replace(pooled, estimate=estimate, lower=lower, upper=upper, prediction=(low, high))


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

    def inflation(self, folds: list[Predictions]) -> float:
        return 1.0

    def combine(self, metric: Metric, folds: list[Predictions]) -> Estimate:
        sites = [metric.measure(fold) for fold in folds]
        return sites[0] if len(sites) == 1 else pool_sites(metric, sites, metric.dependence)
