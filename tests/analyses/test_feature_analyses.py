"""The analyses of features and of panels, run in this process."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import mannwhitneyu, norm, spearmanr, zscore
from sklearn.metrics import roc_auc_score

from markerlab.analyses import ANALYSES
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.label_noise import randomised
from markerlab.analyses.panels import Ranked
from markerlab.analyses.robustness import decay, losses_borne
from markerlab.analyses.single_features import aucs_and_z
from markerlab.engine.task import perform
from markerlab.errors import PlanError
from markerlab.methods import METHODS
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe
from markerlab.study.prepared import Prepared
from tests.cohorts import as_sample, simulated, write_study

BOOT = {"params": {"n_bootstraps": 5, "n_features": 3, "n_decoys": 0}}
QUICK = {"folds": 3, "repeats": 1}


def analysed(frame, name, settings, *, draw=False, **plan):
    """The analysis's tables, and the evidence, for the first contrast."""
    prepared = Prepared.load(write_study(frame, analyses={name: settings}, **plan))
    work, analysis = prepared.work[0], prepared.study.analyses[name]
    for job in work.jobs.values():
        for key, task in job.tasks.items():
            fit = perform(task, job.sample)
            job.fits[key] = replace(fit, probed=json.loads(json.dumps(fit.probed)))
    tables = analysis.tables(evidence := work.evidence, work.extra(name))
    if draw:
        analysis.draw(tables, canvas := Canvas(Path("figures"), list(work.setup.recipes)))
        assert canvas.drawn
    return tables, evidence


def test_panel_size_rises_to_the_planted_markers_for_methods_of_every_kind():
    methods = {
        "boot_svm_rfe": BOOT,
        "wda": {},
        "logistic": {},
        "svm": {},
        "column": {"params": {"column": "m0"}},
    }
    methods["ensemble"] = {"members": ["wda", "logistic"]}
    tables, evidence = analysed(
        simulated(300, 6, effect=1.5),
        "panel_size",
        {"sizes": [1, 2, 50], **QUICK},
        methods=methods,
        draw=True,
    )
    auc = tables["panel_size"].pivot_table("auc", "method", "size")
    assert set(auc.index) == set(methods) - {"column"} and list(auc) == [1, 2, 6]
    assert auc.loc["logistic", [1, 2]].tolist() == approx(norm.cdf([1.5 / 2**0.5, 1.5]), abs=0.04)
    assert (auc[2] > auc[1] + 0.03).all()
    whole = next(one for one in evidence.measured["logistic", "cv"] if one.metric == "auc")
    assert auc.loc["logistic", 6] == approx(whole.figure.estimate)


def test_only_the_papers_protocol_flatters_pure_noise():
    settings = {"sizes": [10], "folds": 4, "repeats": 1}
    methods = {"wda": {}, "boot_svm_rfe": {"params": {**BOOT["params"], "n_features": 10}}, "linear": {}}
    tables, _ = analysed(simulated(120, 500, effect=0, sites=1), "paper_protocol", settings, methods=methods)
    table = tables["paper_protocol"]
    leaking = table["protocol"].str.startswith("optimistic")
    assert leaking.tolist() == [False, True] * 4 and set(table["method"]) == {"wda", "boot_svm_rfe"}
    assert table.loc[~leaking, "auc"].mean() == approx(0.5, abs=0.1)
    assert table.loc[leaking, "auc"].min() > 0.68


def test_a_selecting_method_keeps_the_whole_of_a_panel_larger_than_its_own():
    sample = as_sample(simulated(60, 8))
    ranked = Ranked.fit(Recipe(METHODS["boot_svm_rfe"], sample.table.names, BOOT["params"]), sample, 0)
    assert set(ranked.selected) == set(ranked.order[:3])
    assert ranked.refit(ranked.order[:6], sample, 0).estimator.support_.sum() == 6


def test_a_category_is_one_feature_of_a_panel():
    frame = simulated(150, 3, effect=0)
    frame["kind"] = np.where(frame["y"] == 1, "a", np.resize(["b", "c"], 150))
    contract = {"columns": {"kind": {"type": "category", "before_diagnosis": True}}}
    tables, _ = analysed(frame, "panel_size", {"sizes": [1], **QUICK}, contract=contract, methods={"wda": {}})
    assert tables["panel_size"][["auc", "accuracy"]].to_numpy().tolist() == [[1, 1]]


def test_windows_fall_to_chance_past_the_planted_markers():
    settings = {"top": 7, "size": 2, "step": 2, **QUICK}
    tables, _ = analysed(simulated(300, 8, effect=1.5), "windows", settings, draw=True)
    windows, summary = tables["windows"], tables["windows_summary"].iloc[-1]
    assert windows[["first_rank", "last_rank"]].to_numpy().tolist() == [[1, 2], [3, 4], [5, 6]]
    assert windows["auc"].tolist() == approx([norm.cdf(1.5), 0.5, 0.5], abs=0.1)
    accuracy = windows["accuracy"].to_numpy()
    assert (summary["mean_accuracy"], summary["sd"]) == approx((accuracy.mean(), accuracy.std(ddof=1)))


def test_losing_features_matches_scoring_without_them_one_order_at_a_time():
    sample = as_sample(simulated(60, 4, sites=1, replicates=2))
    model = fit_model(Recipe(METHODS["logistic"], sample.table.names), sample, 0).model
    orders = np.random.default_rng(0).random((3, 4)).argsort()
    for order, aucs in zip(orders, decay(model, list(sample.table.names), sample, orders), strict=True):
        for lost, auc in enumerate(aucs):
            values = sample.table.values.copy()
            values[:, order < lost] = np.nan
            score = model.score(replace(sample.table, values=values), sample.origin)
            assert auc == approx(roc_auc_score(sample.y[::2], score))
    assert losses_borne(np.array([[1, 0.95, 0.89, 0.95], [1, 0.5, 1, 1], [1, 1, 1, 0.9]])).tolist() == [
        1,
        0,
        3,
    ]


def test_redundant_markers_are_robust_and_noise_has_no_robustness():
    frame = simulated(150, 6, effect=0)
    frame[["m0", "m1", "m2", "m3"]] += 6 * frame[["y"]].to_numpy()
    methods = {"wda": {}, "noise": {"use": "column", "params": {"column": "m5"}}}
    tables, _ = analysed(frame, "robustness", {"sizes": [1, 4], **QUICK}, methods=methods, draw=True)
    table = tables["robustness"]
    assert table["robustness_less_3_sd"].tolist() == approx([0, 3, np.nan], nan_ok=True)
    assert "chance" in table["note"].iloc[-1]


def test_auc_decays_in_line_with_the_share_of_randomised_labels():
    settings = {"shares": [0, 0.5, 1], "folds": 3, "repeats": 3}
    tables, _ = analysed(simulated(400, 3, effect=4), "label_noise", settings, draw=True)
    auc = tables["label_noise"].pivot_table("auc", "labels", "share")
    assert auc.loc["randomised"].tolist() == approx([1, 0.75, 0.5], abs=0.06)
    assert auc.loc["true", 0.5] > 0.95


def test_labels_are_randomised_by_subject_and_within_site():
    sample = as_sample(simulated(60, replicates=2))
    y = randomised(sample, 1, np.random.default_rng(0))
    assert (y[::2] == y[1::2]).all() and (y != sample.y).any()
    assert np.bincount(sample.origin.site, y).tolist() == np.bincount(sample.origin.site, sample.y).tolist()


def test_single_feature_figures_match_scipy_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    X, y = np.where(rng.random((40, 5)) < 0.2, np.nan, rng.integers(6, size=(40, 5))), np.arange(40) % 2
    auc, z = aucs_and_z(X, np.zeros(40, dtype=int), y[None])
    for j, x in enumerate(X.T):
        known = ~np.isnan(x)
        test = mannwhitneyu(
            x[known & (y == 1)], x[known & (y == 0)], use_continuity=False, method="asymptotic"
        )
        assert auc[0, j] == approx(roc_auc_score(y[known], x[known]))
        assert 2 * norm.sf(abs(z[0, j])) == approx(test.pvalue)


def test_only_planted_features_beat_the_shuffles_and_telling_sites_apart_earns_nothing():
    frame = simulated(200, 100, sites=1)
    frame["site"] = np.where((frame["y"] == 1) ^ (frame.index % 5 == 0), "A", "B")
    frame["m2"] += 5 * (frame["site"] == "A")
    table = analysed(frame, "feature_auc", {}, draw=True)[0]["feature_auc"]
    assert set(table.loc[table["familywise_p"] <= 0.05, "feature"]) == {"m0", "m1"}


@pytest.fixture
def awkward():
    frame = simulated(60, 5, replicates=2).assign(m3=1.0, m4=np.r_[[7.0] * 4, [np.nan] * 116])
    return frame.rename(columns={"m2": "m$x^$"})


def test_summaries_are_of_subjects_and_withheld_when_they_are_few(awkward):
    table = analysed(awkward, "feature_summary", {}, draw=True)[0]["feature_summary"]
    x = awkward[awkward["y"] == 1].groupby("id")["m0"].mean().to_numpy()
    row = table.query("feature == 'm0' and level == '1'").iloc[0]
    expected = [30, x.mean(), x.std(ddof=1), *(float(f"{q:.3g}") for q in np.percentile(x, [50, 75]))]
    assert row[["n", "mean", "sd", "median", "q3"]].tolist() == approx(expected)
    assert table.query("feature == 'm4'")[["mean", "median", "q1"]].isna().all(axis=None)


def test_similar_features_merge_first(awkward):
    awkward["m1"] = awkward["m0"] + awkward["m1"] / 5
    tables, _ = analysed(awkward, "feature_similarity", {}, draw=True)
    means = awkward.groupby("id")[["m0", "m1"]].mean()
    r = tables["feature_correlations"].set_index(["feature", "other"])["correlation"]["m0", "m1"]
    assert r == approx(spearmanr(means).statistic)
    assert tables["feature_dendrogram"].iloc[0].tolist() == approx([0, 1, 1 - r, 2])


def test_pca_counts_every_subject_in_a_coarse_grid(awkward):
    tables, _ = analysed(awkward, "pca", {}, draw=True)
    variances = np.linalg.svd(zscore(awkward.groupby("id")[["m0", "m1", "m$x^$"]].mean()))[1] ** 2
    assert tables["pca_variance"]["share"].tolist() == approx(variances[:2] / variances.sum())
    assert tables["pca"]["subjects"].sum() == 60
    assert set(tables["pca"]["pc1"]) <= set(np.arange(-2.625, 3, 0.75))


def test_significant_features_are_the_planted_ones():
    methods = {"boot_svm_rfe": {"params": {"n_bootstraps": 5}}, "untested": {"use": "boot_svm_rfe", **BOOT}}
    tables, _ = analysed(simulated(150, 6, effect=1.5), "significant_features", {}, methods=methods)
    (row,) = tables["significant_features"].to_dict("records")
    assert set(row["features"].split("; ")) == {"m0", "m1"}
    assert len(tables["feature_tests"]) == 12


def test_overlaps_group_features_by_the_contrasts_in_which_they_are_significant():
    hits = {"x": "abc", "y": "ab", "z": "ad"}
    rows = [(contrast, "boot", f, f in hits[contrast]) for contrast in hits for f in "abcde"]
    tests = pd.DataFrame(rows, columns=["contrast", "method", "feature", "significant"])
    canvas = Canvas(Path("figures"), ["boot"])
    table = ANALYSES["significant_features"]().across({"feature_tests": tests}, canvas)["feature_overlaps"]
    assert dict(table[["contrasts", "features"]].to_numpy()) == {
        "x; y; z": "a",
        "x; y": "b",
        "x": "c",
        "z": "d",
    }
    assert table["common_to_all"].tolist() == [True, False, False, False] and canvas.drawn


def test_the_scorecard_gives_the_final_models_scores_from_unlogged_values():
    frame = simulated(100, 3)
    frame[["m0", "m1", "m2"]] = np.exp(frame[["m0", "m1", "m2"]] * [1, -1, 1])
    tables, evidence = analysed(frame, "scorecard", {}, methods={"wda": {"log": ["m0"]}})
    rows = tables["scorecard"].itertuples()
    score = sum(row.weight * (row.sign * frame[row.feature] > row.sign * row.cutoff) for row in rows)
    assert score.tolist() == approx(evidence.fits["wda"][evidence.setup.final].train_score)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("panel_size", {"methods": ["logistc"]}, "logistic"),
        ("panel_size", {"sizes": [0]}, "sizes"),
        ("panel_size", {"folds": 100}, "100 folds need"),
        ("windows", {"size": 9}, "fewer than 9"),
        ("paper_protocol", {}, "selects no features"),
        ("pca", {"log": True}, "negative values"),
        ("feature_summary", {"features": ["n1"]}, "'n1' is no numeric feature"),
    ],
)
def test_a_bad_request_is_refused_before_any_fit(name, settings, message):
    with pytest.raises(PlanError, match=message):
        Prepared.load(write_study(simulated(), analyses={name: settings}))


def test_the_whole_panel_has_the_interval_of_the_studys_own_cross_validation():
    cv = {"folds": 3, "repeats": 3}
    tables, evidence = analysed(simulated(60), "panel_size", cv | {"sizes": [5]}, validation={"cv": cv})
    auc = evidence.measured["logistic", "cv"][0].figure
    found = tables["panel_size"].iloc[0][["auc", "auc_lower", "auc_upper"]]
    assert found.tolist() == approx([auc.estimate, auc.lower, auc.upper])


def test_the_papers_protocol_does_not_rescale_lome_on_its_selection():
    with pytest.raises(PlanError, match="area of all ions"):
        analysed(simulated(60), "paper_protocol", QUICK, methods={"lome": {}})
