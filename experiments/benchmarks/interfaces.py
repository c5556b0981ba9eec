"""Each feature as a whole process, from the command line and from Python, on small and large simulated data.

`serving` times the third interface, HTTP.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from serving import save_plain_model
from timing import PEERS, whole_process

from markerlab.csvfile import write_csv

CONTRACT = """{name: sim, subject: id, unique: id, site: site, outcome: {column: y, levels: [0, 1]},
groups: {m: {match: 'm*', min: -9, max: 9, max_missing: 0.1}}}"""
STUDY = """{name: sim, contract: contract.yaml, data: FILE, contrasts: {main: {case: 1, control: 0}},
methods: {logistic: {search: {trials: 20}}}, validation: {cv: {repeats: 2}}}"""
MODEL = "results/sim/models/main/logistic"


def cohort(rows, markers=20, seed=0):
    rng, file = np.random.default_rng(seed), Path(f"{rows}x{markers}-{seed}.csv")
    X = rng.normal(size=(rows, markers)).round(4)
    keys = {"id": [f"P{n}" for n in range(rows)], "site": rng.choice(list("ABCD"), rows)}
    keys["y"] = (X[:, 0] + rng.logistic(size=rows) > 0).astype(int)
    X[rng.random(X.shape) < 0.02] = np.nan
    write_csv(pd.concat([pd.DataFrame(keys), pd.DataFrame(X).add_prefix("m")], axis=1), file)
    return file


def spectra(count, points=40_000):
    rng, mass = np.random.default_rng(0), np.linspace(1000, 10_000, points)
    shapes = np.exp(-(((mass - rng.uniform(1100, 9900, (60, 1))) / 2) ** 2))
    names = [f"spectrum{n}.txt" for n in range(count)]
    for name in names:
        intensity = 2e5 / mass + rng.lognormal(4, 0.3, len(shapes)) @ shapes + rng.normal(size=points)
        write_csv(pd.DataFrame({"mz": mass.round(4), "intensity": intensity.round(2)}), Path(name))
    write_csv(pd.DataFrame({"file": names}), sheet := Path(f"sheet{count}.csv"))
    return sheet


def command(*arguments):
    return whole_process("-m", "markerlab", *arguments)


def row(feature, size, ours, theirs=None):
    beside = f"{theirs} | {theirs.seconds / ours.seconds:.1f}x" if theirs else "|"
    print(f"| {feature} | {size} | {ours} | {beside} |", flush=True)


def size_of(file):
    return " x ".join(f"{int(n):,}" for n in file.stem.partition("-")[0].split("x"))


def intake():
    for file in (cohort(500), cohort(500_000), cohort(1000, 1000)):
        row(
            "`check`",
            size_of(file),
            command("check", "contract.yaml", file),
            whole_process(PEERS / "check.py", file),
        )
        roles = "--outcome", "y", "--case", "1", "--subject", "id", "--site", "site"
        row("`init`", size_of(file), command("init", file, *roles, "--dir", file.stem))
    for count in (20, 500):
        row("`peaks`", f"{count} x 40,000", command("peaks", spectra(count), "--out", f"peaks{count}.csv"))


def studies():
    for file in (cohort(50_000), cohort(500)):
        Path("study.yaml").write_text(STUDY.replace("FILE", file.name))
        theirs = whole_process(PEERS / "search.py", file, "logistic", 2)
        script = "import markerlab; markerlab.run('study.yaml')"
        for interface, arguments in (
            ("`run`", ("-m", "markerlab", "run", "study.yaml")),
            ("`markerlab.run`", ("-c", script)),
        ):
            for folder in ("workspace", "results"):
                shutil.rmtree(folder, ignore_errors=True)
            row(interface, size_of(file), whole_process(*arguments), theirs)


def models():
    if not Path(MODEL).exists():
        Path("study.yaml").write_text(STUDY.replace("FILE", cohort(500).name))
        command("run", "study.yaml")
    table = pd.read_csv(cohort(500))
    plain = save_plain_model(table.iloc[:, 3:], table["y"])
    for file in (cohort(500, seed=1), cohort(500_000, seed=1)):
        theirs, out = (
            whole_process(PEERS / "predict.py", plain, file, "scores.csv"),
            ("--out", "scores.csv", "--force"),
        )
        row("`predict FOLDER`", size_of(file), command("predict", MODEL, file, *out), theirs)
        row("`predict NAME`", size_of(file), command("predict", "sim/1", file, *out), theirs)
        row(
            "`mlflow.pyfunc`",
            size_of(file),
            whole_process(PEERS / "predict.py", MODEL, file, "scores.csv"),
            theirs,
        )
        write_csv(pd.read_csv(file).assign(site=file.stem), file)
        row("`validate`", size_of(file), command("validate", MODEL, file, "--out", f"{file.stem}.json"))
    row("`pool`", "2 sites", command("pool", *Path().glob("*.json")))
    for name, *arguments in (
        ["models"],
        ["compare"],
        ["promote", "sim/1", "--override", "benchmark"],
        ["history", "sim"],
    ):
        row(f"`{name}`", "1 model", command(name, *arguments))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("contract.yaml").write_text(CONTRACT)
        for benchmark in (intake, studies, models):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark()
