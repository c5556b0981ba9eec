"""Whole studies, from process start to report, beside a plain nested search. Needs MARKERLAB_DATA.

Both sides make the same number of fits on two cores. Each study starts in an empty workspace.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import PEERS, whole_process

DATA = Path(os.environ["MARKERLAB_DATA"], "nodules_4sites/nodules.csv")
SEARCHES = {
    "logistic": {"search": {"trials": 20}},
    "forest": {
        "params": {"n_estimators": 100},
        "search": {"trials": 20, "space": {"max_features": {"low": 0.05, "high": 0.6}}},
    },
}


def study(name, repeats, workers=2):
    """The run, its AUC, and an unchanged rerun."""
    plan = {
        "name": name,
        "contract": str(PEERS.parents[2] / "data_contracts/nodules_4sites.yaml"),
        "data": str(DATA),
        "contrasts": {"cancer": {"case": 1, "control": 0}},
        "methods": {name: SEARCHES[name]},
        "validation": {"cv": {"folds": 5, "repeats": repeats}},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(plan))
        command = "-m", "markerlab", "run", "study.yaml", f"--workers={workers}"
        first, again = (whole_process(*command, cwd=folder) for _ in range(2))
        metrics = pd.read_csv(Path(folder, "results", name, "metrics.csv"))
    return first, metrics.query("metric == 'auc_pooled'")["estimate"].item(), again


def beside_peer(name, repeats, rounds):
    """The two take turns, and the middle time of each counts."""
    turns = [
        (*study(name, repeats), whole_process(PEERS / "search.py", DATA, name, repeats))
        for _ in range(rounds)
    ]
    ours, aucs, reruns, theirs = zip(*turns, strict=True)
    ours, again, theirs = (
        sorted(runs, key=lambda run: run.seconds)[rounds // 2] for runs in (ours, reruns, theirs)
    )
    assert abs(aucs[0] - float(theirs.printed)) < 0.02
    print(
        f"| tuned `{name}`, 5 x {repeats} folds | {ours} | {theirs} | {theirs.seconds / ours.seconds:.2f}x "
        f"| {aucs[0]:.3f}, {float(theirs.printed):.3f} | {again.seconds:.1f} s |",
        flush=True,
    )


def two_workers():
    two, one = (study("forest", 20, workers)[0].seconds for workers in (2, 1))
    print(f"A forest study on two workers: {two:.1f} s; on one: {one:.1f} s; {one / two:.2f}x")


BENCHMARKS = {
    "logistic": lambda: beside_peer("logistic", 10, rounds=5),
    "forest": lambda: beside_peer("forest", 2, rounds=1),
    "workers": two_workers,
}

if __name__ == "__main__":
    print(f"--help: {whole_process('-m', 'markerlab', '--help').seconds:.2f} s")
    for chosen in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[chosen]()
