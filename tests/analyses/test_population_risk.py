import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from markerlab.errors import PlanError
from tests.cohorts import simulated, write_study
from tests.evidence import evidence_of, written

FRAME = simulated(6000, sites=1, prevalence=0.1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("population")
    path = write_study(
        FRAME,
        folder,
        methods={"logistic": {"bands": {"share": 0.05}}, "linear": {}},
        validation={"holdout": {"repeats": 1}, "bootstrap": {"samples": 3}},
        analyses=["training", "cutoff_curves"],
    )
    result = written(path, folder / "out")
    predictions = pd.read_csv(folder / "out/predictions.csv").query("method == 'logistic'")
    return result, predictions.query("design == 'holdout'")


def test_held_out_subjects_are_banded_by_their_own_fits_limits(study):
    result, predictions = study
    evidence, table = result.evidence[0], result.tables["tables/risk_bands"]
    low, high = evidence.fits["logistic"][evidence.setup.layouts["holdout"].splits[0]].bands
    assert set(table["method"]) == {"logistic"}
    assert table.groupby(["design", "subjects"])["estimate"].sum().tolist() == approx([1] * 4)
    shares = table.query("design == 'holdout'").set_index(["subjects", "metric"])
    cases, controls = (predictions.loc[predictions["outcome"] == level, "risk"] for level in (1, 0))
    for key, wrong in ((("cases", "low"), cases < low), (("controls", "high"), controls > high)):
        expected = wrong.mean(), *proportion_confint(wrong.sum(), len(wrong), method="wilson"), len(wrong)
        assert shares.loc[key, ["estimate", "lower", "upper", "n"]].tolist() == approx(expected)
        assert wrong.mean() == approx(0.05, abs=0.04)


def test_training_figures_are_the_final_models_on_its_own_subjects(study):
    result, predictions = study
    evidence = result.evidence[0]
    fit = evidence.fits["logistic"][evidence.setup.final]
    figures = (
        result.tables["tables/training"].set_index(["method", "subjects", "metric"])["estimate"].to_dict()
    )
    own = [figures["logistic", "training (optimistic)", name] for name in ("auc", "sensitivity")]
    assert own == approx(
        [roc_auc_score(FRAME["y"], fit.train_score), (fit.train_score[FRAME["y"] == 1] > fit.cutoff).mean()]
    )
    held_out = roc_auc_score(predictions["outcome"], predictions["score"])
    assert figures["logistic", "repeated holdout", "auc"] == approx(held_out)


def test_the_curves_count_risks_at_round_cutoffs(study):
    result, predictions = study
    curve = result.tables["tables/cutoff_curves"].query("method == 'logistic' and subjects == 'held out'")
    positive = predictions["risk"].to_numpy()[:, None] >= curve["cutoff"].to_numpy()
    case = predictions["outcome"].to_numpy() == 1
    assert curve["sensitivity"].tolist() == approx(positive[case].mean(axis=0))
    assert curve["specificity"].tolist() == approx(1 - positive[~case].mean(axis=0))
    assert len(curve) > 30 and all(float(f"{cutoff:.2g}") == cutoff for cutoff in curve["cutoff"])
    drawn = {figure.name for section in result.sections for figure in section.figures}
    assert {"cutoff_curves", "cumulative_risk", "training_roc"} <= drawn


def test_every_design_keeps_a_case_on_both_sides_at_the_papers_prevalence():
    designs = {
        "cv": {"repeats": 2},
        "holdout": {"repeats": 3},
        "leave_site_out": {},
        "external": {"sites": ["D"]},
        "bootstrap": {"samples": 5},
        "permutation": {"samples": 2},
    }
    frame = simulated(20_000, 2, sites=4, prevalence=0.0013)
    evidence = evidence_of(write_study(frame, methods=["logistic"], validation=designs))
    setup = evidence.setup
    for layout in (*setup.layouts.values(), *setup.shuffles.values()):
        for split in layout.splits:
            y = setup.sample.y if split.outcome is None else split.outcome
            assert y[split.train].any() and y[split.test].any()
    for measured in evidence.measured.values():
        assert measured[0].figure.lower < 0.841 < measured[0].figure.upper  # Phi(1)
    brier = next(m.figure for m in evidence.measured["logistic", "cv"] if m.metric == "brier")
    assert brier.se == approx(np.sqrt(0.0013 / len(setup.final.train)), rel=0.2)  # nearly the prevalence's
    assert np.isfinite(evidence.shuffled_aucs["logistic", "permutation"]).all()
    assert setup.limits == (0.001, 0.01)


@pytest.mark.parametrize(
    ("design", "setting"),
    [("bootstrap", "samples"), ("permutation", "samples"), ("cv", "repeats"), ("holdout", "repeats")],
)
def test_a_design_too_large_for_memory_is_refused_with_the_most_that_fit(design, setting):
    study = write_study(FRAME, validation={"cv": {"repeats": 1}} | {design: {setting: 9000}})
    with pytest.raises(PlanError, match=f"Set `{setting}` to 8,333 or fewer"):
        evidence_of(study)
