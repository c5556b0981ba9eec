from pathlib import Path

import numpy as np
import pandas as pd
from pytest import approx

from markerlab.analyses.canvas import Canvas
from markerlab.stats.agreement import icc
from tests.cohorts import cli, simulated, write_study
from tests.evidence import fitted


def test_the_intraclass_correlation_is_shrout_and_fleisss():
    ratings = [9, 2, 5, 8, 6, 1, 3, 2, 8, 4, 6, 8, 7, 1, 2, 6, 10, 5, 6, 9, 6, 2, 4, 7]
    scores = pd.DataFrame({"subject": np.arange(24) // 4, "score": ratings})
    assert icc(scores[["score"]].to_numpy(), scores["subject"].to_numpy())[0] == approx(0.17, abs=0.005)


def test_a_panel_with_replicates_is_analysed_and_keeps_its_peak_definitions():
    frame = simulated(120, 8, effect=2.5, replicates=2)
    frame["y"] = np.where(frame["y"], "crc", np.array(["well", "other", "unseen"])[frame.index // 2 % 3])
    frame = frame.rename(columns={f"m{n}": f"mz{n + 1}00.0000_100ppm_list" for n in range(8)})
    study = write_study(
        frame.assign(site="A"),
        contract={"outcome": {"column": "y", "levels": ["crc", "well", "other", "unseen"]}},
        contrasts={"main": {"case": ["crc"], "control": ["well", "other", "unseen"]}},
        methods={"lome": {"equations": {"healthy": ["well"], "others": ["other"]}}},
        analyses={
            "lome_stages": {},
            "lome_ions": {"masses": {"near": 100.005, "also": 199.99, "far": 100.02}},
            "score_by": {"by": ["y"]},
            "replicate_agreement": {},
        },
    )
    prepared, tables = fitted(study), {}
    evidence = (work := prepared.work[0]).evidence
    for name, analysis in prepared.study.analyses.items():
        tables |= analysis.tables(evidence, work.extra(name))
        analysis.draw(tables, Canvas(Path("figures"), ["lome"]))
    last = tables["lome_stages"].query("equation == 'all' and stage == 'Algorithm 2'").set_index("metric")
    headline = {one.metric: one.figure.estimate for one in evidence.measured["lome", "cv"]}
    assert last["estimate"].to_dict() == approx({metric: headline[metric] for metric in last.index})
    assert headline["auc"] > 0.85
    assert set() < set(tables["lome_matches"]["match"]) <= {"near", "also"}
    by_class = tables["score_by"].set_index("level")
    assert by_class.loc["crc", "positive"] == approx(headline["sensitivity"])
    assert by_class.loc["unseen", "positive"] < 0.4
    assert (tables["replicate_agreement"]["estimate"] > 0.9).all()  # the replicates are nearly identical


def test_new_spectra_reach_a_decision_through_the_registered_model(scheduler):
    frame = simulated(40, 4, effect=2)
    for row in frame.itertuples():
        np.savetxt(f"{row.id}.txt", np.c_[[100, 200, 300, 400], np.exp([row.m0, row.m1, row.m2, row.m3])])
    frame[["id", "site", "y"]].assign(file=frame["id"] + ".txt").to_csv("sheet.csv", index=False)
    assert cli("peaks", "sheet.csv", "--out", "table.csv", "--peak-lists").status == 0
    study = write_study(pd.read_csv("table.csv"), contract={"ignore": ["file"]}, methods={"lome": {}})
    assert cli("run", study, "--scheduler", scheduler).status == 0
    Path("new.csv").write_text("id,site,file\nP0003,A,P0003.txt\n")
    assert cli("peaks", "new.csv", "--out", "one.csv", "--peak-lists", "--like", "trial/1").status == 0
    for name in ("one", "table"):
        assert cli("predict", "trial/1", f"{name}.csv", "--out", f"{name}_scores.csv").status == 0
    assert pd.read_csv("one_scores.csv")["score"][0] == approx(pd.read_csv("table_scores.csv")["score"][3])
