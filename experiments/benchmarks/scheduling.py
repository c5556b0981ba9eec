"""What the driver and the scheduler spend on each fit, at 10,000 and 100,000 trivial fits."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from markerlab.engine import backlog
from markerlab.engine.cluster import Cluster
from markerlab.engine.dispatch import dispatch
from markerlab.engine.store import Store
from markerlab.study.prepared import Prepared

STUDY = """{name: sim, contract: contract.yaml, data: data.csv, contrasts: {main: {case: 1, control: 0}},
methods: {column: {params: {column: m}}}, validation: {cv: {folds: 10, repeats: REPEATS}}}"""


def measure(fits, batch_seconds):
    """CPU milliseconds per fit in this process, which holds both the driver and the scheduler."""
    backlog.BATCH_SECONDS = batch_seconds
    Path("study.yaml").write_text(STUDY.replace("REPEATS", str(fits // 10)))
    with Cluster([], 2) as cluster:
        cluster.connect()
        start = time.process_time()
        jobs = Prepared.load(Path("study.yaml")).jobs
        planned = time.process_time()
        dispatch(backlog.Backlog(jobs), cluster, Store(Path(f"fits{fits}")), lambda left: None)
        done = time.process_time()
    assert sum(len(job.fits) for job in jobs) == fits + 1
    return (planned - start) / fits * 1000, (done - planned) / fits * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        pd.DataFrame({"y": np.arange(100) % 2, "m": np.random.default_rng(0).normal(size=100)}).to_csv(
            "data.csv", index=False
        )
        Path("contract.yaml").write_text(
            "{name: simulated, outcome: {column: y, levels: [0, 1]}, columns: {m: {}}}"
        )
        usual = backlog.BATCH_SECONDS
        for fits, batch_seconds, how in (
            (10_000, usual, "in batches"),
            (100_000, usual, "in batches"),
            (2000, 1e-6, "one Dask task each"),
        ):
            planning, running = measure(fits, batch_seconds)
            print(f"| {fits:,} fits, {how} | {planning:.3f} ms | {running:.3f} ms |", flush=True)
