"""Sites' summaries pooled, and kept with the model as evidence for gates."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import MlflowClient

from markerlab.cohort.contract import level_key
from markerlab.errors import DataError
from markerlab.registry.gates import REMOTE
from markerlab.registry.loading import load_model
from markerlab.registry.models import versions_with
from markerlab.registry.site_summary import COLUMNS, HIDDEN, SHARED, SiteSummary, Summary, tabulate
from markerlab.stats.estimate import Estimate
from markerlab.tracking.history import read_json
from markerlab.tracking.workspace import Workspace
from markerlab.validation.leave_site_out import pool_sites
from markerlab.validation.metrics import METRICS


@dataclass(frozen=True)
class Pooling:
    """`table` covers every site recorded so far, and `versions` are those that now have it as evidence."""

    table: pd.DataFrame
    versions: list[str]
    replaced: list[str]
    """The sites whose earlier summary no longer counts."""


def _table(sites: Sequence[SiteSummary]) -> pd.DataFrame:
    shown = [site for site in sites if site.n is not None]
    totals = sum(site.n or 0 for site in shown), sum(site.cases or 0 for site in shown)
    rows = []
    for name in SHARED:
        # A site hides a rate when it has few errors, so the remaining sites would be a biased sample.
        if any(site.figure(name).note == HIDDEN for site in shown):
            pooled = Estimate(note="a site hid this figure")
        else:
            # A few sites can agree by chance, which must not pass for more precision than their sizes give.
            pooled = pool_sites(METRICS[name], [site.figure(name) for site in sites], dependence=1)
        rows.append(("", name, pooled.estimate, pooled.lower, pooled.upper, *totals, pooled.note))
    return pd.concat([tabulate(sites), pd.DataFrame(rows, columns=COLUMNS)]).assign(design=REMOTE)


def _recorded(client: MlflowClient, versions: Sequence[Any]) -> list[SiteSummary]:
    """Each site's latest summary. All sites count, so that pooling only the good ones again gains nothing."""
    files = sorted((f.path, v.run_id) for v in versions for f in client.list_artifacts(v.run_id, REMOTE))
    summaries = [Summary.model_validate(read_json(client, run_id, path)) for path, run_id in files]
    return list({level_key(site.site): site for summary in summaries for site in summary.sites}.values())


def recorded_evidence(client: MlflowClient, version: Any, metrics: pd.DataFrame) -> pd.DataFrame:
    """A version's metrics, with the pooled ones added."""
    sites = _recorded(client, versions_with(client, version.tags["checksum"]))
    return pd.concat([metrics, _table(sites)]) if sites else metrics


def pool(paths: Sequence[Path], workspace: Workspace) -> Pooling:
    summaries = [(path, Summary.load(path)) for path in paths]
    checksum = summaries[0][1].model
    for path, summary in summaries:
        if summary.model != checksum:
            raise DataError(f"{path} is of another model than {paths[0]}. Pool each model's summaries apart.")
    with workspace.existing() as client:
        versions = versions_with(client, checksum)
    if not versions:
        raise DataError(
            f"{paths[0]} is of a model that is not registered in {workspace}. Pool where its study ran."
        )
    names = [f"{version.name}/{version.version}" for version in versions]
    model = load_model(names[0], workspace).model
    with workspace.existing() as client:
        known, fresh, given = _recorded(client, versions), list[SiteSummary](), set()
        for path, site in ((path, site) for path, summary in summaries for site in summary.sites):
            twins = [
                s.site
                for s in (*known, *fresh)
                if site.content and s.content == site.content and level_key(s.site) != level_key(site.site)
            ]
            if reason := site.overlap(model):
                raise DataError(f"{path} is not evidence: {reason}. Leave it out. Nothing was recorded.")
            if twins or level_key(site.site) in given:
                raise DataError(
                    f"{path} repeats site {[*twins, site.site][0]}. Give it once; a different site needs its "
                    "own name, from `validate --site`. Nothing was recorded."
                )
            given.add(level_key(site.site))
            fresh += [site] * (site not in known)
        if fresh:
            record = Summary(model=checksum, sites=fresh).model_dump(mode="json")
            client.log_dict(versions[0].run_id, record, f"{REMOTE}/{time.time_ns()}.json")
        earlier = {level_key(site.site) for site in known}
        replaced = [site.site for site in fresh if level_key(site.site) in earlier]
        return Pooling(_table(_recorded(client, versions)), names, replaced)
