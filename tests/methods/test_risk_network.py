from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from threadpoolctl import threadpool_limits

from markerlab import stats
from markerlab.errors import FitError
from markerlab.methods import Logistic
from markerlab.methods.risk_network import RiskNetwork
from markerlab.methods.risk_network.kernel import cost_and_gradient, in_blocks
from tests.cohorts import ROOT, simulated, write_study
from tests.evidence import evidence_of

PARAMS = {"risk_network": {"max_epochs": 300}}


def rows(n, features=13, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, features))
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), rng.random(n) < expit(4 * X[:, 0] - 3)


def first_layers(widths, seed):
    rng = np.random.default_rng(seed)
    return [np.vstack([rng.uniform(-1, 1, (a, b)), np.ones(b)]) for a, b in pairwise(widths)]


def forward(layers, X):
    outputs = [X]
    for layer in layers:
        outputs.append(expit(outputs[-1] @ layer[:-1] + layer[-1]))
    return outputs


def summed_cost(layers, X, y, squared=False):
    risk = forward(layers, X)[-1][:, 0]
    return ((risk - y) ** 2 / 2 if squared else -np.log(np.where(y, risk, 1 - risk))).sum()


def plain_descent(X, y, epochs, penalty, momentum, seed):
    """The paper's text with a penalty and momentum, in double precision."""

    def cost(layers):
        return (summed_cost(layers, X, y) + penalty / 2 * sum((w[:-1] ** 2).sum() for w in layers)) / len(y)

    layers, rate = first_layers([X.shape[1], 12, 12, 1], seed), 10
    costs, before = [cost(layers)], layers
    for _ in range(epochs):
        *inputs, risk = forward(layers, X)
        error, moved = risk - y[:, None], []
        for layer, last, below in zip(layers[::-1], before[::-1], inputs[::-1], strict=True):
            gradient = np.vstack([below.T @ error + penalty * layer[:-1], error.sum(axis=0)]) / len(y)
            moved.insert(0, layer - rate * gradient + momentum * (layer - last))
            error = error @ layer[:-1].T * below * (1 - below)
        before = layers
        layers, rate = (moved, rate * 1.01) if cost(moved) < costs[-1] else (layers, rate * 0.95)
        costs.append(cost(layers))
    return layers, costs


@given(st.lists(st.integers(1, 13), min_size=2, max_size=4), st.sampled_from([2, 64, 1025]), st.booleans())
def test_gradients_match_finite_differences(widths, n, squared):
    (X, y), layers = rows(n, widths[0]), first_layers([*widths, 1], n)
    flat = np.concatenate(layers, axis=None)
    cost, gradient = cost_and_gradient(flat, np.array([*widths, 1]), *in_blocks(X, y), squared)
    differences = []
    for layer in layers:
        for at in np.ndindex(layer.shape):
            sides = []
            for move in (1e-5, -2e-5):
                layer[at] += move
                sides.append(summed_cost(layers, X, y, squared))
            layer[at] += 1e-5
            differences.append((sides[0] - sides[1]) / 2e-5)
    assert cost == approx(summed_cost(layers, X, y, squared), rel=1e-5)
    assert gradient == approx(differences, rel=1e-4, abs=1e-6 * n)


@pytest.mark.parametrize(("penalty", "momentum"), [(0, 0), (0.5, 0.9)])
def test_the_first_epochs_match_plain_numpy_with_steps_undone(penalty, momentum):
    X, y = rows(3000)
    network = RiskNetwork(max_epochs=60, penalty=penalty, momentum=momentum, random_state=3).fit(X, y)
    layers, costs = plain_descent(X, y, 60, network.penalty_, momentum, 3)
    assert 5 < (np.diff(costs) == 0).sum() < 55
    assert (np.diff(network.costs_) == 0).tolist() == (np.diff(costs) == 0).tolist()
    assert network.n_epochs_ == 60 and network.costs_ == approx(costs, rel=1e-4)
    assert network.predict_proba(X)[:, 1] == approx(forward(layers, X)[-1][:, 0], abs=1e-3)


def test_learns_an_interaction_that_logistic_cannot():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 4))
    y = rng.random(4000) < np.where(X[:, 0] == X[:, 1], 0.9, 0.1)
    network, logistic = (
        stats.auc(y[2000:], estimator.fit(X[:2000], y[:2000]).decision_function(X[2000:])).estimate
        for estimator in (RiskNetwork(random_state=0), Logistic())
    )
    assert network == approx(0.9, abs=0.02) and logistic < 0.56


def test_stops_when_the_cost_has_settled_and_momentum_gets_there_sooner():
    X, y = rows(500, 3)
    plain, quick = (RiskNetwork(max_epochs=20_000, momentum=m, random_state=0).fit(X, y) for m in (0, 0.9))
    assert quick.n_epochs_ < plain.n_epochs_ < 20_000
    assert quick.costs_[-1] == approx(plain.costs_[-1], rel=0.005)


def test_a_penalty_that_flattens_a_small_cohorts_network_is_eased():
    train, test = (simulated(n, 10, effect=1.2, seed=n) for n in (60, 3000))
    network = RiskNetwork(random_state=0).fit(train.filter(like="m"), train["y"])
    assert network.penalty_ < 0.5
    assert stats.auc(test["y"], network.decision_function(test.filter(like="m"))).estimate > 0.8


def test_a_seed_gives_the_same_numbers_on_any_threads_and_equal_rows_tie():
    X, y = rows(5000)
    scores = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            network = RiskNetwork(max_epochs=50, random_state=1).fit(X, y)
            scores.append(network.decision_function(np.tile(X[:7], (300, 1))))
    np.testing.assert_array_equal(*scores)
    assert len(set(scores[0])) == 7


@pytest.mark.parametrize(
    "bad",
    [
        *({"hidden": widths} for widths in ([], [0], [2.5], "12", [10**6], [[1], 2])),
        {"max_epochs": 0},
        {"tol": "small"},
        {"penalty": -1},
        {"momentum": 1},
        {"cost": "hinge"},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(FitError, match=next(iter(bad))):
        RiskNetwork(**bad).fit(*rows(20))


def test_widths_are_searched():
    search = {"trials": 4, "folds": 2, "space": {"hidden": [[3], [6, 6]]}}
    methods = {"risk_network": {"params": PARAMS["risk_network"], "search": search}}
    evidence = evidence_of(write_study(simulated(), methods=methods, validation={"holdout": {"repeats": 1}}))
    trials = evidence.fits["risk_network"][evidence.setup.final].trials
    assert {tuple(trial["params"]["hidden"]) for trial in trials} == {(3,), (6, 6)}


def test_survey_years_combine_and_a_later_one_is_external(data, tmp_path):
    survey = pd.read_csv(data / "nhis_2017/sample_adult.csv.gz", dtype=str)
    for year in (2015, 2016, 2017):  # thirds of the one year at hand stand for three
        part = survey[year % 3 :: 3].assign(SRVY_YR=year)
        part.rename(columns={"DIBEV1": "DIBEV"} if year < 2016 else {}).to_csv(f"{year}.csv", index=False)
    (tmp_path / "study.yaml").write_text(f"""
        name: years
        contract: {ROOT / "data_contracts/nhis_2017.yaml"}
        data: [{{path: 2015.csv, site: "2015"}}, {{path: 2016.csv, site: "2016"}},
               {{path: 2017.csv, site: "2017"}}]
        contrasts: {{cancer: {{case: [1], control: [0]}}}}
        methods: {{risk_network: {{params: {{max_epochs: 400}}}}}}
        validation: {{external: {{sites: ["2017"]}}}}
    """)
    evidence = evidence_of("study.yaml")
    sample, final = evidence.setup.sample, evidence.setup.final
    assert sample.sites == ("2015", "2016", "2017") and sample.counts(np.arange(23_700)) == (45, 23_655)
    assert set(sample.origin.site[final.test]) == {2} and set(sample.origin.site[final.train]) == {0, 1}
    assert len(evidence.fits["risk_network"][final].details["feature"]) == 13
    assert evidence.measured["risk_network", "external"][0].figure.estimate > 0.7
