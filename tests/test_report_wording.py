"""What the report says in words must be true of the study, on simulated cohorts made to flatter it."""

import html
import re

import numpy as np
from sklearn.metrics import roc_auc_score

import markerlab
from markerlab.study.result import Result
from tests.cohorts import cli, simulated, write_study

M0 = {"use": "column", "params": {"column": "m0"}}


def words(result):
    page = (result.folder / "report.html").read_text("utf-8")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_only_the_subjects_that_a_figure_rests_on_are_counted(scheduler):
    frame = simulated(450, effect=1.5)
    frame.loc[(frame["site"] != "A") & (frame["y"] == 0), "y"] = 2  # only A sent controls
    frame[["m2", "m3"]] = np.exp(frame[["m2", "m3"]])
    frame.loc[:29, "m0"] = np.nan
    study = write_study(
        frame,
        contract={"outcome": {"column": "y", "levels": [0, 1, 2]}},
        methods={"logistic": {"log": ["m2", "m3"]}, "m0": M0},
        compare_to="m0",
    )
    text = words(markerlab.run(study, scheduler=scheduler))
    used, home = frame.query("y < 2"), frame.query("site == 'A'")["y"]
    for said in (
        f"The AUC rests on {len(home)} of the {len(used)} subjects: there is one class only at B, C.",
        f"Few events: the figure rests on {home.sum()} cases and {len(home) - home.sum()} controls",
        f"On the {used['m0'].count()} subjects that both scored, the AUC of logistic differs",
        "so it need not equal the difference of the two AUCs",
        f"The contrast main had 225 cases and {len(used) - 225} controls from 3 sites.",
        f"Rows left out: {450 - len(used)} from main (outcome not in this contrast)",
        "logistic (after a log transform of m2, m3), m0 (column: m0)",
        "main: y 1 against 0",
    ):
        assert said in text
    assert "not tested against each other" not in text


def test_sites_that_err_in_opposite_ways_do_not_pass_for_calibrated(scheduler):
    frame = simulated(900, effect=1.5)
    frame["m0"] += frame["site"].map({"A": -1.5, "B": 0, "C": 1.5})
    study = write_study(frame, methods={"m0": M0}, validation={"leave_site_out": {}})
    text = words(markerlab.run(study, scheduler=scheduler))
    assert re.search(r"Poor calibration at some sites: O:E is [^O]* at A, [^O]* at C, where", text)
    aucs = {site: roc_auc_score(rows["y"], rows["m0"]) for site, rows in frame.groupby("site")}
    low, _, high = sorted(aucs, key=aucs.get)
    assert f"By site it runs from {aucs[low]:.3f} at {low} to {aucs[high]:.3f} at {high}." in text
    assert "Too few held-out sites" not in text and "was picked" not in text


def test_one_lucky_external_site_shifted_risks_and_a_failed_comparator_are_told_as_such(scheduler):
    frame = simulated(300, effect=0.5)
    frame["m0"] += 3 * frame["y"] * (frame["site"] == "C")
    study = write_study(
        frame,
        methods={
            "m0": M0,
            "m1": M0 | {"params": {"column": "m1"}},
            "broken": {"use": "logistic", "params": {"C": -1}},
        },
        compare_to="broken",
        prevalence=0.01,
        validation={"external": {"sites": ["C"]}, "cv": {"repeats": 1}},
    )
    assert cli("run", study, "--scheduler", scheduler, "--out", "out").status == 1
    text = words(Result(study.parent / "out"))
    for said in (
        "By cross-validation, the AUC is only",
        "Too few held-out sites have an AUC to show how it varies between sites: C.",
        "the two were not tested against each other",
        "These failed, and have no result: broken in main.",
    ):
        assert said in text
    assert "O:E is" not in text and "paired tests" not in text
    assert re.search("broken +failed", cli("compare", "out").text)
