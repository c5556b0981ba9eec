import runpy

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from markerlab import stats
from markerlab.analyses.optimism import Optimism
from markerlab.analyses.permutation_test import PermutationTest
from markerlab.engine.task import Split
from markerlab.errors import PlanError
from markerlab.study import tables
from markerlab.study.prepared import Prepared
from markerlab.validation import DESIGNS
from tests.cohorts import ROOT, as_sample, simulated, write_study
from tests.evidence import evidence_of

CV = {"cv": {"folds": 3, "repeats": 1}}


def lay_out(design, sample):
    rows = np.arange(len(sample.y))
    return DESIGNS[design](samples=20).lay_out(sample, Split(rows, rows[:0]), np.random.default_rng(0)).splits


def test_the_bootstrap_draws_whole_subjects_within_outcome_and_site():
    sample = as_sample(simulated(60, replicates=3))
    subject, stratum = sample.origin.subject, 2 * sample.origin.site + sample.y
    splits = lay_out("bootstrap", sample)
    for split in splits:
        times = np.bincount(split.train, minlength=180).reshape(60, 3)
        assert (times == times[:, :1]).all() and times.max() > 1
        assert set(subject[split.test]) == set(range(60)) - set(subject[split.train])
        assert (np.bincount(stratum[split.train]) == np.bincount(stratum)).all()
    assert np.mean([len(split.test) / 180 for split in splits]) == approx(0.9**10, abs=0.03)


def test_a_shuffle_moves_whole_subjects_outcomes_within_site():
    sample = as_sample(simulated(60, replicates=2))
    for split in (split for split in lay_out("permutation", sample) if split.repeat):
        assert (split.outcome[::2] == split.outcome[1::2]).all() and (split.outcome != sample.y).any()
        assert (
            np.bincount(sample.origin.site, split.outcome) == np.bincount(sample.origin.site, sample.y)
        ).all()


def test_shuffled_fits_give_a_p_value_and_nothing_else():
    designs = CV | {"permutation": {"samples": 9, "folds": 2}}
    methods = {"wda": {"search": {"trials": 2, "folds": 2}}}
    evidence = evidence_of(write_study(simulated(90, effect=1.5), methods=methods, validation=designs))
    rows = tables.metrics(evidence).query("design == 'permutation'")
    assert rows[["metric", "estimate", "n"]].to_numpy().tolist() == [["p_value", 0.1, 90]]
    assert PermutationTest().tables(evidence, {})["permutation"]["shuffled_mean"].item() == approx(
        0.5, abs=0.08
    )
    assert all(len(fit.trials) == 2 for fit in evidence.shuffled_fits["wda"].values())
    assert list(evidence.folds) == [("wda", "cv")] and len(evidence.selections("wda")) == 3


def test_a_score_that_only_tells_sites_apart_is_not_significant():
    frame = simulated(120, effect=0, sites=2)
    frame["y"] = ((frame["site"] == "A") ^ (frame.index % 10 < 2)).astype(int)
    frame["m0"] = (frame["site"] == "A").astype(int)
    methods = {"old": {"use": "column", "params": {"column": "m0"}}}
    study = write_study(frame, methods=methods, validation=CV | {"permutation": {"samples": 5}})
    assert tables.metrics(evidence_of(study)).query("metric == 'p_value'")["estimate"].item() == 1


def test_on_noise_a_forest_is_at_chance_out_of_bag_though_its_other_figures_are_not():
    methods = {
        "forest": {"params": {"n_estimators": 10}},
        "old": {"use": "column", "params": {"column": "m0"}},
    }
    frame = simulated(100, 10, effect=0, sites=1, replicates=2)
    evidence = evidence_of(write_study(frame, methods=methods, validation={"bootstrap": {"samples": 10}}))
    forest, old = Optimism().tables(evidence, {})["optimism"].to_dict("records")
    assert forest["lower"] < 0.5 < forest["upper"] and forest["out_of_bag"] == approx(0.5, abs=0.1)
    assert forest["apparent"] > 0.99 and forest["optimism_corrected"] > 0.7

    subjects = frame.groupby("id")[["y", "m0"]].mean()
    drawn = [
        subjects.loc[frame["id"].iloc[split.train]] for split in evidence.setup.layouts["bootstrap"].splits
    ]
    apparent = roc_auc_score(subjects["y"], subjects["m0"])
    optimism = np.mean([roc_auc_score(own["y"], own["m0"]) for own in drawn]) - apparent
    assert (old["apparent"], old["optimism_corrected"]) == approx((apparent, apparent - optimism))


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"validation": ["permutation"]}, "measures no performance"),
        (
            {"validation": ["cv", "permutation"], "primary": {"design": "permutation"}},
            "measures no performance",
        ),
        ({"primary": {"metric": "calibration_slope"}}, "neither high nor low"),
    ],
)
def test_what_cannot_rank_methods_is_not_primary(plan, words):
    with pytest.raises(PlanError, match=words):
        Prepared.load(write_study(simulated(), **plan))


def adjusted(columns):
    methods = {f"test{k}": {"use": "column", "params": {"column": name}} for k, name in enumerate(columns)}
    rows = tables.metrics(evidence_of(write_study(simulated(), methods=methods))).query(
        "method == 'test0' and site == ''"
    )
    return rows.set_index("metric").loc[["auc", "auc_adjusted"], ["estimate", "lower"]].to_numpy()


def test_the_adjusted_bound_falls_with_each_distinct_rival():
    alone, copies, two, four = map(adjusted, (["m0"], ["m0", "m0"], ["m0", "m1"], ["m0", "m1", "m2", "m3"]))
    assert (alone[0] == alone[1]).all() and (copies == alone).all()
    assert four[1, 0] == alone[0, 0] and four[1, 1] < two[1, 1] < alone[0, 1]


def test_repeats_do_not_pass_for_more_subjects():
    frame = simulated(60, effect=9)
    methods = {"old": {"use": "column", "params": {"column": "m0"}}}
    rows = tables.metrics(
        evidence_of(write_study(frame, methods=methods, validation={"cv": {"repeats": 10}}))
    )
    found = rows.query("site == ''").set_index("metric")
    assert found.loc["ppv", "lower"] < stats.ppv(frame["y"], frame["y"]).lower
    assert found.loc["lr_positive", "estimate"] == approx(30.5 / 0.5)


def test_the_interval_for_held_out_sites_covers_chance_on_noise():
    found = runpy.run_path(ROOT / "experiments/intervals.py")["measure"](
        "leave_site_out, 8 sites", 0, 1, 1000
    )
    assert found["coverage"] >= 0.9 and found["width"] <= 1.5 and found["false"] <= 0.08
