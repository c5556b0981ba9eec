"""The ensemble beside its members, leaving each site out, on three public cohorts and three seeds.

The methods are those that `markerlab init` drafts, and are the same for every cohort. Needs MARKERLAB_DATA.
"""

import os
import tempfile
from pathlib import Path

import pandas as pd
import yaml

import markerlab

HERE = Path(__file__).resolve().parent
METHODS = {"logistic": {"search": {"trials": 15}}, "wda": {}, "forest": {}, "ensemble": {}}
COHORTS = {
    "nodules_4sites": yaml.safe_load((HERE / "nodules_4sites.yaml").read_text()),
    "heart_4sites": yaml.safe_load((HERE / "heart_4sites.yaml").read_text()),
    "crc_microbiome": {
        "data": ["${MARKERLAB_DATA}/crc_microbiome/abundance.csv.gz"],
        "contrasts": {"cancer": {"case": ["CRC"], "control": ["control"]}},
    },
}


def mean_site_aucs(name, seed):
    plan = {key: COHORTS[name][key] for key in ("data", "contrasts")}
    plan |= {"name": name, "contract": str(HERE.parent / f"data_contracts/{name}.yaml"), "seed": seed}
    Path("study.yaml").write_text(
        yaml.safe_dump(plan | {"methods": METHODS, "validation": ["leave_site_out"]})
    )
    sites = markerlab.run("study.yaml").metrics.query("metric == 'auc' and site != ''")
    return sites.groupby("method")["estimate"].mean()[list(METHODS)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        table = pd.DataFrame(
            {(name, seed): mean_site_aucs(name, seed) for name in COHORTS for seed in (1, 2, 3)}
        ).T
    table["gain on the best member"] = table["ensemble"] - table.drop(columns="ensemble").max(axis=1)
    print(table.round(3), table.groupby(level=0, sort=False).mean().round(3), sep="\n\n")
