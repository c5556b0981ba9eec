import numpy as np
from pytest import approx
from sklearn.metrics import roc_auc_score

from tests.cohorts import simulated, write_study
from tests.evidence import written

METHODS = {"m0": {"use": "column", "params": {"column": "m0"}}}


def test_a_subgroup_counts_those_scored_and_has_no_auc_or_curve_under_five(tmp_path):
    frame = simulated(120, sites=2)
    frame["stage"] = np.where(frame["y"] == 1, "late", None)
    outside = frame.query("site == 'B' and y == 1").index
    frame.loc[outside[:4], "stage"], frame.loc[outside[4:7], "m0"] = "early", np.nan
    study = write_study(
        frame,
        contract={"columns": {"stage": {"type": "category", "role": "annotation"}}},
        methods=METHODS,
        validation={"external": {"sites": ["B"]}},
        analyses={"subgroups": {"by": ["stage"]}},
    )
    tables = written(study, tmp_path / "out").tables
    figures = tables["tables/subgroups"].set_index(["subgroup", "metric"])
    early, late = figures.loc["early", "auc"], figures.loc["late", "auc"]
    assert np.isnan(early["estimate"]) and early["note"] == "under 5 cases or controls"
    assert figures.loc[("early", "sensitivity"), "lower"] < 0.52  # Wilson's, for 4 of 4
    rest = frame.query("site == 'B' and stage != 'early'").dropna(subset="m0")
    assert (late["cases"], late["estimate"]) == approx(
        (len(outside) - 7, roc_auc_score(rest["y"], rest["m0"]))
    )
    assert set(tables["tables/subgroup_roc"]["subgroup"]) == {"late"}


def test_performance_at_a_prevalence_is_drawn(tmp_path):
    settings = {"prevalence": 0.1, "repeats": 3, "samples": 20}
    written(write_study(simulated(), methods=METHODS, analyses={"at_prevalence": settings}), tmp_path / "out")
    drawing = (tmp_path / "out/figures/main/at_prevalence.svg").read_text()
    assert all(f">{label}<" in drawing for label in ("m0", "Average precision", "Sensitivity at its cutoff"))
