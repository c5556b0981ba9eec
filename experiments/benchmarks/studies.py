"""Whole studies, from process start to report, beside a plain nested search. Needs MARKERLAB_DATA.

Both sides make the same number of fits on two cores. Each study starts in an empty workspace.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import best_time, report

HERE = Path(__file__).resolve().parent
TREES = 30
PEER = "`cross_val_score(GridSearchCV(...), n_jobs=2)`"
PLANS = {
    "logistic": ({"search": {"trials": 20}}, 10),
    "forest": (
        {
            "params": {"n_estimators": TREES},
            "search": {"trials": 20, "space": {"max_features": {"low": 0.05, "high": 0.6}}},
        },
        5,
    ),
}


def plain(name):
    import numpy as np
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    table = pd.read_csv(Path(os.environ["MARKERLAB_DATA"], "nodules_4sites/nodules.csv"))
    model, grid, scoring = {
        "logistic": (LogisticRegression(), {"model__C": np.logspace(-4, 2, 20)}, "neg_log_loss"),
        "forest": (
            RandomForestClassifier(TREES, random_state=0),
            {"model__max_features": np.linspace(0.05, 0.6, 20)},
            "roc_auc",
        ),
    }[name]
    steps = [("impute", SimpleImputer(strategy="median")), ("scale", StandardScaler()), ("model", model)]
    search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=5)
    outer = RepeatedStratifiedKFold(n_splits=5, n_repeats=PLANS[name][1], random_state=0)
    print(
        cross_val_score(
            search, table.iloc[:, 3:].to_numpy(), table["y"], scoring="roc_auc", cv=outer, n_jobs=2
        ).mean()
    )


def timed(*arguments, **options):
    return best_time(lambda: subprocess.check_output([sys.executable, *arguments], **options), 1)


def study(name, workers):
    """The time and the AUC, and the time of an unchanged rerun."""
    method, repeats = PLANS[name]
    plan = {
        "name": name,
        "contract": str(HERE.parents[1] / "data_contracts/nodules_4sites.yaml"),
        "data": "${MARKERLAB_DATA}/nodules_4sites/nodules.csv",
        "contrasts": {"cancer": {"case": 1, "control": 0}},
        "methods": {name: method},
        "validation": {"cv": {"folds": 5, "repeats": repeats}},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(plan))
        first, again = (
            timed("-m", "markerlab", "run", "study.yaml", f"--workers={workers}", cwd=folder)[0]
            for _ in range(2)
        )
        metrics = pd.read_csv(Path(folder, "results", name, "metrics.csv"))
    return first, metrics.query("metric == 'auc_pooled'")["estimate"].item(), again


def main(names):
    print(f"--help: {timed('-m', 'markerlab', '--help')[0]:.2f} s")
    for name in names:
        (ours, auc, again), (theirs, expected) = study(name, 2), timed(__file__, "plain", name)
        assert abs(auc - float(expected)) < 0.02
        report(f"tuned {name}, AUC {auc:.3f}", ours, f"{PEER}, AUC {float(expected):.3f}", theirs)
        print(f"an unchanged rerun: {again:.1f} s")
        if name == "forest":
            report("the same on two workers", ours, "one worker", study(name, 1)[0])


if __name__ == "__main__":
    plain(sys.argv[2]) if sys.argv[1:2] == ["plain"] else main(sys.argv[1:] or PLANS)
