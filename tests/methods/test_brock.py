import pandas as pd
from pytest import approx
from scipy.special import logit

from markerlab.methods.brock import Brock

ABSENT = ["female", "family_history", "emphysema", "nonsolid", "part_solid", "upper_lobe", "spiculation"]
PARAMS = {"brock": {"age": "m0", "diameter_mm": "m1", "count": None, **dict.fromkeys(ABSENT)}}
CHECKED_PARAMS = {"brock": PARAMS["brock"] | {"age": 0, "diameter_mm": 0}}
WOMAN = dict.fromkeys(ABSENT, 0) | {"female": 1, "age": 62, "diameter_mm": 10, "count": 4}


def test_each_input_moves_the_reference_risk_by_its_published_coefficient():
    changes = [{}, {"age": 63}, {"count": 5}, {"diameter_mm": 2.5}, *({n: 1 - WOMAN[n]} for n in ABSENT)]
    X = pd.DataFrame([WOMAN | change for change in changes])
    risk = Brock().fit(X, X.index % 2).predict_proba(X)[:, 1]
    assert risk[0] == approx(0.0448547, abs=1e-7)
    published = [0.0287, -0.0824, -5.3854, -0.6011, 0.2961, 0.2953, -0.1276, 0.3770, 0.6581, 0.7729]
    assert logit(risk[1:]) - logit(risk[0]) == approx(published)


def test_a_subject_outside_the_range_is_scored_and_noted():
    X = pd.DataFrame([WOMAN, WOMAN | {"age": 40}, WOMAN | {"diameter_mm": 0}, WOMAN | {"diameter_mm": 30}])
    brock = Brock().fit(X, X.index % 2)
    assert (brock.predict_proba(X) > 0).all()
    assert {remark: rows.nonzero()[0].tolist() for remark, rows in brock.out_of_range(X).items()} == {
        "age is outside the Brock model's 50 to 75": [1],
        "diameter_mm is outside the Brock model's 1 to 30": [2],
    }
