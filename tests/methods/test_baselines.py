import pandas as pd
import pytest
from pytest import approx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from markerlab.errors import FitError
from markerlab.methods import METHODS, ExistingTest, Logistic, Mayo
from markerlab.methods.external import holds_rows
from tests.cohorts import as_sample, simulated

FACTORS = ["smoker", "cancer_history", "spiculation", "upper_lobe"]


def arrays(features, n=80):
    sample = as_sample(simulated(n, features))
    return sample.table.values, sample.y


@pytest.mark.parametrize(("present", "published"), [(0, [0.03, 0.11, 0.30]), (1, [0.64, 0.86, 0.96])])
def test_mayo_gives_the_published_risks(present, published):
    X = pd.DataFrame({"age": 55, "diameter_mm": [10, 20, 30], **dict.fromkeys(FACTORS, present)})
    assert Mayo().fit(X, [0, 1, 0]).predict_proba(X)[:, 1] == approx(published, abs=0.006)


def test_mayo_refuses_a_risk_factor_coded_1_and_2():
    X = pd.DataFrame({"age": 55, "diameter_mm": 10, **dict.fromkeys(FACTORS, 0), "smoker": [1, 2]})
    with pytest.raises(FitError, match="`smoker` must be 0 or 1"):
        Mayo().fit(X, [0, 1]).predict_proba(X)


def test_an_existing_test_keeps_its_declared_direction():
    X, y = [[4.0], [3.0], [2.0], [1.0]], [0, 0, 1, 1]
    assert list(ExistingTest().fit(X, y).score_samples(X)) == [4, 3, 2, 1]
    assert list(ExistingTest(higher_is_case=False).fit(X, y).predict(X)) == y


@pytest.mark.parametrize("shape", [(5, 80), (150, 80), (260, 300)])
@pytest.mark.parametrize("C", [0.001, 1, 100])
def test_logistic_matches_scikit_learn(shape, C):
    X, y = arrays(*shape)
    expected = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(X, y).predict_proba(X)
    assert Logistic(C).fit(X, y).predict_proba(X) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("features", [5, 150])
def test_linear_is_least_squares(features):
    X, y = arrays(features)
    linear = METHODS["linear"].estimator(**METHODS["linear"].defaults).fit(X[:60], y[:60])
    expected = LinearRegression().fit(X[:60], 2 * y[:60] - 1).predict(X[60:])
    assert linear.decision_function(X[60:]) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("estimator", "embeds"),
    [
        (KNeighborsClassifier(), True),
        (make_pipeline(MinMaxScaler(), SVC()), True),
        (RandomForestClassifier(30, oob_score=True, random_state=0), True),
        (RandomForestClassifier(3, random_state=0), False),
        (GaussianNB(), False),
        (LogisticRegression(), False),
    ],
)
def test_rows_inside_a_foreign_classifier_are_found(estimator, embeds):
    X, y = arrays(5)
    assert holds_rows(estimator.fit(X, y), X) is embeds
