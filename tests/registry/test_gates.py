import numpy as np
import pandas as pd
import pytest

from markerlab.registry.gates import Gate, default_gates

COLUMNS = ["design", "site", "metric", "estimate", "lower", "upper"]
METRICS = pd.DataFrame(
    [
        ("cv", "", "auc", 0.8, 0.7, 0.9),
        ("cv", "A", "auc", 0.9, 0.8, 0.95),
        ("cv", "B", "auc", 0.6, 0.5, 0.7),
        ("cv", "", "brier", np.nan, np.nan, np.nan),
        ("cv", "A", "sensitivity", 0.9, 0.8, 1),
        ("cv", "B", "sensitivity", np.nan, np.nan, np.nan),
    ],
    columns=COLUMNS,
)
GAINS = pd.DataFrame([("cv", "", "auc", 0.05, -0.01, 0.1)], columns=COLUMNS).assign(compared_to="mayo")


@pytest.mark.parametrize(
    ("settings", "value", "passed"),
    [
        ({"at_least": 0.8}, 0.8, True),
        ({"above": 0.8}, 0.8, False),
        ({"bound": "lower", "at_least": 0.75}, 0.7, False),
        ({"site": "worst", "at_least": 0.7}, 0.6, False),
        ({"site": "worst", "at_most": 0.95}, 0.9, True),
        ({"over": "mayo", "above": 0}, 0.05, True),
        ({"over": "mayo", "bound": "lower", "above": 0}, -0.01, False),
        ({"over": "size", "above": 0}, None, False),
        ({"metric": "brier", "at_most": 1}, None, False),
        ({"metric": "sensitivity", "site": "worst", "at_least": 0}, None, False),
        ({"design": "remote", "at_least": 0}, None, False),
    ],
)
def test_a_gate_reads_its_figure_and_missing_evidence_fails(settings, value, passed):
    verdict = Gate(**{"design": "cv"} | settings).judge(METRICS, GAINS)
    assert (verdict.value, verdict.passed) == (value, passed)


@pytest.mark.parametrize(
    ("auc", "slope", "oe", "passed"),
    [
        (0.51, (0.5, 0.9), (1.2, 1.6), True),
        (0.5, (0.9, 1.1), (0.9, 1.1), False),
        (0.7, (0.3, 0.7), (0.9, 1.1), False),
        (0.7, (0.9, 1.1), (1.3, 1.6), False),
    ],
)
def test_the_default_wants_more_than_chance_and_calibration_not_clearly_off(auc, slope, oe, passed):
    rows = [("auc_adjusted", auc, 1), ("calibration_slope", *slope), ("oe_ratio", *oe)]
    metrics = pd.DataFrame([("cv", "", name, 1, *bounds) for name, *bounds in rows], columns=COLUMNS)
    assert all(gate.judge(metrics, GAINS).passed for gate in default_gates("cv", shifted=False)) is passed
