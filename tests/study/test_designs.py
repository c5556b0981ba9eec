import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import brier_score_loss, roc_auc_score

import markerlab
from markerlab.analyses import ANALYSES
from markerlab.analyses.analysis import Analysis
from markerlab.engine.task import Split, Task
from markerlab.model.predicting import predict_file
from markerlab.model.saving import unpack
from markerlab.study.run import MethodFailed
from markerlab.tracking.folder import read_files
from tests.cohorts import figure, simulated, write_study

ALL_DESIGNS = {
    "cv": {"folds": 3, "repeats": 2},
    "holdout": {"repeats": 2},
    "leave_site_out": {},
    "external": {"sites": ["D"]},
}


def test_every_design_gives_figures_that_follow_from_its_predictions(scheduler):
    frame = simulated(200, sites=4, replicates=2)
    frame["old"] = frame["m0"].where(frame["id"] >= "P0040")
    methods = {"logistic": {}, "old": {"use": "column", "params": {"column": "old"}}}
    contract = {"columns": {"old": {"role": "annotation"}}}
    study = write_study(frame, ".", contract, methods=methods, validation=ALL_DESIGNS, compare_to="old")
    result = markerlab.run(study, scheduler=scheduler)
    every = result.predictions
    own, old = (every[every["method"] == method].reset_index() for method in methods)

    keys = ["design", "repeat", "fold", "subject"]
    assert own[keys].equals(old[keys]) and not own.duplicated(keys).any()
    assert set(own.query("site == 'D'")["design"]) == {"external"}
    assert set(result.features["feature"]) == {"m0", "m1", "m2", "m3", "m4"}
    assert result.manifest["primary"]["design"] == "external"

    def same_site_auc(fold):
        sites = [site for _, site in fold.groupby("site")]
        pairs = [site["outcome"].sum() * (1 - site["outcome"]).sum() for site in sites]
        return np.average([roc_auc_score(site["outcome"], site["score"]) for site in sites], weights=pairs)

    for design in ("cv", "holdout", "external"):
        folds = [fold for _, fold in own[own["design"] == design].groupby(["repeat", "fold"])]
        expected = {
            "auc": same_site_auc,
            "auc_pooled": lambda fold: roc_auc_score(fold["outcome"], fold["score"]),
            "brier": lambda fold: brier_score_loss(fold["outcome"], fold["risk"]),
        }
        for metric, measure in expected.items():
            assert figure(result, "logistic", design, metric).estimate == approx(
                np.mean([*map(measure, folds)])
            )
    assert (figure(result, "logistic", "cv").n, figure(result, "old", "cv").n) == (150, 120)

    both = (own["design"] == "external") & old["score"].notna()
    gain = result.comparisons.query("design == 'external' and site == '' and metric == 'auc'").iloc[0]
    assert (gain.estimate, gain.n) == (approx(same_site_auc(own[both]) - same_site_auc(old[both])), 40)

    # What was validated externally is the saved model itself.
    model = unpack(read_files(result.folder / "models/main/logistic"), "")
    scored = predict_file(model, study.with_name("data.csv")).table.set_index("subject")
    external = own[own["design"] == "external"]
    assert model.trained_on.sites == ("A", "B", "C")
    assert list(scored.loc[external["subject"], "risk"]) == approx(list(external["risk"]))


def test_one_class_sites_are_reported_and_a_split_without_controls_is_skipped(scheduler):
    frame = simulated(150)
    mixed = frame.assign(y=frame["y"].where(frame["site"] != "C", 0))
    designs = {"leave_site_out": {}, "cv": {"folds": 3, "repeats": 1}}
    result = markerlab.run(write_study(mixed, validation=designs), scheduler=scheduler)
    for design in designs:
        blank = figure(result, "logistic", design, site="C")
        assert np.isnan(blank.estimate) and blank.note == "no cases"
        assert figure(result, "logistic", design, "specificity", "C")[["estimate", "lower"]].notna().all()

    lopsided = frame.assign(y=frame["y"].where(frame["site"] == "A", 1))
    result = markerlab.run(write_study(lopsided, validation=designs), scheduler=scheduler)
    assert "site A is not held out" in figure(result, "logistic", "leave_site_out").note


def test_wda_is_at_chance_on_wide_noise(scheduler):
    frame, cv = simulated(404, 3000, effect=0, sites=1), {"cv": {"folds": 5, "repeats": 2}}
    result = markerlab.run(write_study(frame.round(4), methods=["wda"], validation=cv), scheduler=scheduler)
    auc = figure(result, "wda", "cv")
    assert auc.estimate == approx(0.5, abs=0.07) and auc.lower < 0.5 < auc.upper


def test_a_tuned_forest_is_at_chance_on_replicated_noise(scheduler):
    frame = simulated(60, 20, effect=0, sites=1, replicates=5)
    forest = {"forest": {"params": {"n_estimators": 20}, "search": {"trials": 3, "folds": 3}}}
    result = markerlab.run(
        write_study(frame, methods=forest, validation={"cv": {"repeats": 2}}), scheduler=scheduler
    )
    auc = figure(result, "forest", "cv")
    assert auc.n == 60 and auc.estimate == approx(0.5, abs=0.15) and auc.lower < 0.5 < auc.upper
    assert result.table("tables/trials")["value"].mean() < 0.65  # leaking inner folds would score 1


class HalfTheRows(Analysis):
    name, title, caption, always = "half", "Half", "", True

    def tasks(self, setup):
        split = Split(setup.final.train[::2], setup.final.train[1::2])
        return {label: [Task(recipe, split, setup.seed)] for label, recipe in setup.recipes.items()}

    def tables(self, evidence, extra):
        return {"half": pd.DataFrame({"scored": [len(fit.score) for _, fit in extra["logistic"]]})}


def test_an_analysis_can_ask_for_more_fits_in_each_contrast(scheduler, monkeypatch):
    monkeypatch.setitem(ANALYSES, "half", HalfTheRows)
    frame = simulated()
    frame.loc[frame.query("y == 1").index[:20], "y"] = 2
    contrasts = {"early": {"case": [1], "control": [0]}, "any": {"case": [1, 2], "control": [0]}}
    contract = {"outcome": {"column": "y", "levels": [0, 1, 2]}}
    result = markerlab.run(write_study(frame, ".", contract, contrasts=contrasts), scheduler=scheduler)
    assert result.table("tables/half").to_numpy().tolist() == [["early", 50], ["any", 60]]
    assert [entry["model"] for entry in result.manifest["models"]] == ["trial.early/1", "trial.any/1"]
    assert (
        result.table("tables/flow").query("step == 'Left out: outcome not in this contrast'")["rows"].item()
        == 20
    )


class Broken(Analysis):
    name, title, caption, always = "broken", "Broken", "", True

    def tables(self, evidence, extra):
        raise KeyError("PLANTED")


def test_a_failing_analysis_fails_visibly_and_the_study_finishes(scheduler, monkeypatch):
    monkeypatch.setitem(ANALYSES, "broken", Broken)
    with pytest.warns(MethodFailed, match="main/broken"):
        result = markerlab.run(write_study(simulated()), scheduler=scheduler)
    report = (result.folder / "report.html").read_text()
    assert "main/broken failed" in report and "PLANTED" not in report and "ROC curves" in report
    assert "PLANTED" in (result.folder / "failures.txt").read_text()
